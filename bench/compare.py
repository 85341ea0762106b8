#!/usr/bin/env python3
"""Times libhone beside libSPIRV-Tools-opt on folders of modules, and compares memory use and output size.

docs/performance.md gives the method. Exits 1 if hone fails on a module.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from corpus import (
    BUILD,
    Size,
    argument_parser,
    modules_in,
    positive,
    print_list,
    print_size_comparison,
    run_script,
    size_of,
)

HONE, PEER, RE_SPIRV = "hone", "spirv-opt", "re-spirv"
FIGURES = ("ns", "peak_bytes", *Size._fields)


class Result(NamedTuple):
    ns: int
    peak_bytes: int
    size: Size


@dataclass
class Row:
    """One module, with the result of each optimiser that succeeded on it."""

    path: Path
    words: int
    results: dict[str, Result] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.path.absolute().parent.name}/{self.path.name}"

    def ratio(self, peer: str, figure: str) -> float:
        return float(getattr(self.results[peer], figure) / getattr(self.results[HONE], figure))


def measure(rows: list[Row], flags: dict[str, str], runs: int, outputs: Path) -> None:
    """Fills in the results. If an optimiser brings the process down, a new one goes on from the next module."""
    for name in flags:
        (outputs / name).mkdir(parents=True, exist_ok=True)
    command = [str(BUILD / "hone-measure"), f"--runs={runs}", f"--save={outputs}"]
    command += [f"--{name}={text}" for name, text in flags.items()]
    while rows:
        paths = [str(row.path) for row in rows]
        process = subprocess.run([*command, "--", *paths], stdout=subprocess.PIPE, text=True, check=False)
        if process.returncode > 0:
            sys.exit(2)  # it has said why
        lines = process.stdout.splitlines()
        for index, line in enumerate(lines):
            row = rows[index // len(flags)]
            name, ns, peak_bytes, _ = line.split("\t", 3)
            if int(ns):
                size = size_of((outputs / name / row.path.name).read_bytes())
                row.results[name] = Result(int(ns), int(peak_bytes), size)
        done, culprit = divmod(len(lines), len(flags))
        if done < len(rows):
            print(f"{rows[done].path}: {list(flags)[culprit]} died of signal {-process.returncode}", file=sys.stderr)
        rows = rows[done + 1 :]


def write_table(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="") as file:
        columns = ["file", "words", *(f"{name}_{figure}" for name in (HONE, PEER) for figure in FIGURES)]
        writer = csv.DictWriter(file, columns, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        for row in rows:
            cells: dict[str, str | int] = {"file": row.key, "words": row.words}
            for name, (ns, peak_bytes, size) in row.results.items():
                cells.update(zip((f"{name}_{figure}" for figure in FIGURES), (ns, peak_bytes, *size), strict=True))
            writer.writerow(cells)


def recall_peer(path: Path, rows: list[Row]) -> None:
    """Takes spirv-opt's results from a table that write_table made."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        table = {cells.get("file"): cells for cells in csv.DictReader(file, delimiter="\t")}
    for row in rows:
        cells = table.get(row.key)
        if cells is None or int(cells["words"]) != row.words:
            raise ValueError(f"{path}: no figures for this version of {row.key}")
        if cells[f"{PEER}_ns"]:
            ns, peak_bytes, *size = (int(cells[f"{PEER}_{figure}"]) for figure in FIGURES)
            row.results[PEER] = Result(ns, peak_bytes, Size(*size))


def print_totals(name: str, rows: list[Row]) -> None:
    results = [row.results[name] for row in rows]
    ns = sum(result.ns for result in results)
    per_word = geometric_mean(row.results[name].ns / row.words for row in rows)
    print(
        f"{name:>9}: {ns / 1e6:.2f} ms, {ns / sum(row.words for row in rows):.1f} ns/word"
        f" (geometric mean {per_word:.1f}), peak {max(result.peak_bytes for result in results) / 2**20:.2f} MiB,"
        f" {sum(result.size.instructions for result in results)} instructions,"
        f" {sum(result.size.bytes for result in results)} bytes"
    )


def print_comparison(rows: list[Row], peer: str, top: int) -> None:
    total = sum(row.results[peer].ns for row in rows) / sum(row.results[HONE].ns for row in rows)
    mean = geometric_mean(row.ratio(peer, "ns") for row in rows)
    print(f"speed-up: geometric mean {mean:.1f}x, total {total:.1f}x")
    for row in sorted(rows, key=lambda row: row.ratio(peer, "ns"))[: min(top, 3)]:
        print(f"  worst: {row.ratio(peer, 'ns'):.1f}x on {row.path.name} ({row.words} words)")
    largest = max(rows, key=lambda row: row.words)
    print(f"memory: {peer} takes {largest.ratio(peer, 'peak_bytes'):.1f}x as much on the largest, {largest.path.name}")
    print_size_comparison({row.path.name: (row.results[HONE].size, row.results[peer].size) for row in rows}, top, peer)


def print_scaling(name: str, rows: list[Row]) -> None:
    """Where NAME.10.spv is NAME.1.spv at ten times the size, prints what the step costs."""
    results = {row.path.name: row.results[name] for row in rows if name in row.results}
    for file, small in results.items():
        shape = file.removesuffix(".1.spv")
        if large := results.get(f"{shape}.10.spv"):
            print(
                f"{name} at ten times the size, {shape + ':':<16} time {large.ns / small.ns:5.1f}x,"
                f" memory {large.peak_bytes / small.peak_bytes:5.1f}x ({large.ns / 1e6:.2f} ms)"
            )


def report(folder: Path, rows: list[Row], names: list[str], top: int) -> None:
    complete = [row for row in rows if len(row.results) == len(names)]
    print(f"== {folder}: {len(complete)} of {len(rows)} modules, {sum(row.words for row in complete)} words")
    for name in names:
        if failed := [row.path.name for row in rows if name not in row.results]:
            print_list(f"no result from {name}", failed, top)
    if complete:
        for name in names:
            print_totals(name, complete)
        if len(names) == 2:
            print_comparison(complete, names[1], top)
    for name in names:
        print_scaling(name, rows)


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--peer-flags", help="spirv-opt's flags, where they differ from hone's")
    parser.add_argument("--runs", type=positive, default=3, metavar="N", help="keep the best of N runs (default 3)")
    parser.add_argument("--tsv", type=Path, metavar="FILE", help="write each module's figures")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the outputs in DIR/FOLDER/OPTIMISER/")
    alone = parser.add_mutually_exclusive_group()
    alone.add_argument("--only", choices=(HONE, PEER), help="run one optimiser")
    alone.add_argument("--re-spirv", action="store_true", help="compare with re-spirv, with its inlining on")
    alone.add_argument("--baseline", type=Path, metavar="FILE", help="take spirv-opt's figures from an earlier --tsv")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if arguments.re_spirv and arguments.tsv:
        raise ValueError("--tsv has no columns for re-spirv")
    names = [arguments.only] if arguments.only else [HONE, RE_SPIRV if arguments.re_spirv else PEER]
    all_flags = {HONE: arguments.flags, PEER: arguments.peer_flags or arguments.flags, RE_SPIRV: ""}
    flags = {name: all_flags[name] for name in ([HONE] if arguments.baseline else names)}
    all_rows = []
    for folder in arguments.folders:
        rows = [Row(path, path.stat().st_size // 4) for path in modules_in(folder, arguments.every)]
        if arguments.baseline:
            recall_peer(arguments.baseline, rows)
        with tempfile.TemporaryDirectory() as scratch:
            measure(rows, flags, arguments.runs, (arguments.save or Path(scratch)) / folder.absolute().name)
        report(folder, rows, names, arguments.top)
        all_rows += rows
    if arguments.tsv:
        write_table(arguments.tsv, all_rows)
    return int(HONE in names and any(HONE not in row.results for row in all_rows))


if __name__ == "__main__":
    run_script(main)
