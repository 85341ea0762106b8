#!/usr/bin/env python3
"""Links the pipelines of a folder, and compares each with its stages optimised alone.

A pipeline is the files NAME.vert.spv, NAME.frag.spv and so on, or a row of the folder's expected.tsv and the module
that its `pairs_with` names. Exits 1 if an output is invalid, has more instructions, or draws another picture.
"""

import argparse
import csv
import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from corpus import BUILD, ROOT, StepError, argument_parser, modules_in, print_list, run, run_script, size_of, validate

STAGES = (".vert", ".tesc", ".tese", ".geom", ".task", ".mesh", ".frag")
FIGURES = ("instructions", "bytes", "components", "locations")


def pipelines_in(folder: Path) -> list[list[Path]]:
    if (table := folder / "expected.tsv").exists():
        with table.open(newline="") as file:
            rows = [row for row in csv.DictReader(file, delimiter="\t") if row.get("pairs_with")]
        return [[folder / f"{row[column]}.spv" for column in ("name", "pairs_with")] for row in rows]
    groups = defaultdict(list)
    for path in modules_in(folder, 1):
        if Path(path.stem).suffix in STAGES:
            groups[Path(path.stem).stem].append(path)
    return [paths for paths in groups.values() if len(paths) > 1]


def draw(alone: list[bytes], linked: list[bytes]) -> str:
    sys.path.append(str(ROOT / "tests"))
    execution = __import__("execution")
    for seed in range(1, 7):  # the seeded matrices may put every triangle off the screen
        result = execution.compare(alone, linked, seed=seed, tolerance=execution.TOLERANCE)
        if result.status != "same" or result.written:
            break
    if result.status in ("different", "broken"):
        raise StepError(f"the picture is {result.status}: {result.reason or result.differences}")
    return "not drawable" if result.status != "same" else "same picture" if result.written else "empty picture"


def check(paths: list[Path], arguments: argparse.Namespace, totals: Counter[str]) -> None:
    flags = arguments.flags.split()
    with tempfile.TemporaryDirectory() as folder:
        command = ["link", *flags, *["--pack"] * arguments.pack, "--format=json", "--out-dir", folder]
        report = json.loads(run(BUILD / "hone", [*command, *map(str, paths)], b""))
        linked = [Path(folder, path.name).read_bytes() for path in paths]
    alone = [run(BUILD / "hone", ["opt", *flags, str(path), "-o", "-"], b"") for path in paths]
    growth = []
    for first, second, stage in zip(alone, linked, report["stages"], strict=True):
        validate(second)
        growth.append(size_of(second).instructions - size_of(first).instructions)
        for when, module in ("before", first), ("after", second):
            figures = {**size_of(module)._asdict(), **stage[f"outputs_{when}"]}
            totals.update({f"{figure} {when}": figures[figure] for figure in FIGURES})
    totals["linked"] += 1
    for kind in "attributes", "descriptors":
        totals[f"{kind} freed"] += sum(item["by_linking"] for item in report[f"unused_{kind}"])
    if (sum(growth) if arguments.pack else max(growth)) > 0:
        raise StepError(f"the stages grow by {growth} instructions")
    if arguments.draw:
        totals[draw(alone, linked)] += 1


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pack", action="store_true", help="link with --pack")
    parser.add_argument("--draw", action="store_true", help="also compare pictures on lavapipe")
    arguments = parser.parse_args()
    totals: Counter[str] = Counter()
    refused: list[str] = []
    failed: list[str] = []
    for paths in pipelines_in(arguments.folder)[:: arguments.every]:
        try:
            check(paths, arguments, totals)
        except StepError as error:
            (refused if str(error).startswith("hone exited with 2") else failed).append(f"{paths[0].name}: {error}")
    for figure in FIGURES:
        before, after = totals.pop(f"{figure} before", 0), totals.pop(f"{figure} after", 0)
        print(f"{figure}: {before} alone, {after} linked ({after / max(before, 1) - 1:+.1%})")
    print(", ".join(f"{count} {what}" for what, count in totals.items()))
    print_list("refused", refused, arguments.top)
    print_list("failed", failed, arguments.top)
    return int(bool(failed))


if __name__ == "__main__":
    run_script(main)
