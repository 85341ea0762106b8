#!/usr/bin/env python3
"""Times hone_specialize beside re-spirv, and compares the size of its outputs with spirv-opt's for the same values.

docs/specializing.md gives the method. Exits 1 if hone fails on a module or writes an invalid one.
"""

import random
import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

from corpus import (
    BUILD,
    Size,
    StepError,
    argument_parser,
    modules_in,
    positive,
    print_list,
    print_size_comparison,
    run_script,
    run_tool,
    size_of,
    validate,
)

HONE, PEER = "hone", "re-spirv"
SPEC_ID = re.compile(rb"\x47\x00\x04\x00.{4}\x01\x00\x00\x00", re.DOTALL)  # OpDecorate %any SpecId

Value = bool | int | float


@dataclass
class Row:
    name: str
    words: int
    prepare_ns: dict[str, int] = field(default_factory=dict)
    ns: dict[str, float] = field(default_factory=dict)  # the geometric mean over the sets of values


def defaults_of(module: bytes) -> dict[int, Value]:
    """The constants of 32 bits, by id."""
    text = run_tool("spirv-dis", ["-"], module).decode(errors="replace")
    defaults: dict[int, Value] = {}
    for name, number in re.findall(r"OpDecorate (%\S+) SpecId (\d+)", text):
        if found := re.search(rf"(?m)^ *{name} = OpSpecConstant(True|False| %u?int | %float )(\S*)", text):
            kind, value = found.groups()
            defaults[int(number)] = float(value) if "float" in kind else int(value) if "int" in kind else kind == "True"
    return defaults


def vary(default: Value, rng: random.Random) -> Value:
    if isinstance(default, bool):
        return rng.random() < 0.5
    if isinstance(default, float):
        return rng.choice([0.0, 1.0, default / 2, rng.randint(1, 64) / 8])
    return rng.randint(1 if default else 0, min(max(2 * default, 3), 64))  # it may be the length of an array


def word_of(value: Value) -> int:
    return int.from_bytes(struct.pack("<f", value), "little") if isinstance(value, float) else value & 0xFFFFFFFF


def measure(name: str, module: bytes, sets: list[dict[int, Value]], folder: Path) -> Row:
    for each in (HONE, PEER):
        (folder / each).mkdir()
    (folder / "in.spv").write_bytes(module)
    command = [str(BUILD / "hone-measure-specialize"), str(folder / "in.spv"), str(folder)]
    command += [" ".join(f"{key}:{word_of(value)}" for key, value in values.items()) for values in sets]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    row = Row(name, len(module) // 4)
    for each, prepare_ns, *times in (line.split("\t") for line in process.stdout.splitlines()):
        if times and "0" not in times:
            row.prepare_ns[each], row.ns[each] = int(prepare_ns), geometric_mean(map(int, times))
    if HONE not in row.ns:
        raise StepError(process.stderr.partition("\n")[0] or f"exit status {process.returncode}")
    return row


def reference_size(module: bytes, values: dict[int, Value]) -> Size:
    text = " ".join(f"{key}:{str(value).lower()}" for key, value in values.items())
    flags = [f"--set-spec-const-default-value={text}", "--freeze-spec-const", "--fold-spec-const-op-composite", "-O"]
    return size_of(run_tool("spirv-opt", ["--skip-validation", *flags, "-", "-o", "-"], module))


def print_times(rows: list[Row], top: int) -> None:
    both = sorted((row for row in rows if PEER in row.ns), key=lambda row: row.ns[PEER] / row.ns[HONE])
    for title, name, chosen in (("all", HONE, rows), ("both take", HONE, both), ("both take", PEER, both)):
        if chosen:
            prepare = geometric_mean(row.prepare_ns[name] for row in chosen) / 1000
            call = geometric_mean(row.ns[name] for row in chosen) / 1000
            print(f"{name}, the {len(chosen)} modules ({title}): {prepare:.0f} us to prepare, {call:.2f} us a call")
    if both:
        ratios = [row.ns[PEER] / row.ns[HONE] for row in both]
        total = sum(row.ns[PEER] for row in both) / sum(row.ns[HONE] for row in both)
        print(f"speed-up: geometric mean {geometric_mean(ratios):.2f}x, total {total:.2f}x")
        slow = [
            f"{row.name} ({row.words} words): {ratio:.2f}x, {row.ns[HONE] / 1000:.1f} us"
            for row, ratio in zip(both, ratios, strict=True)
            if ratio < 2
        ]
        print_list("under 2x", slow, top)


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--sets", type=positive, default=6, metavar="N", help="sets of values for each module")
    arguments = parser.parse_args()
    rows: list[Row] = []
    failed: list[str] = []
    sizes: dict[str, tuple[Size, Size]] = {}
    for path in (path for folder in arguments.folders for path in modules_in(folder, arguments.every)):
        if not SPEC_ID.search(path.read_bytes()):
            continue
        try:
            module = run_tool("spirv-opt", ["--skip-validation", *arguments.flags.split(), str(path), "-o", "-"], b"")
            if not (defaults := defaults_of(module)):
                continue
            rng = random.Random(path.name)
            sets = [defaults, *({k: vary(v, rng) for k, v in defaults.items()} for _ in range(arguments.sets - 1))]
            with tempfile.TemporaryDirectory() as folder:
                rows.append(measure(path.name, module, sets, Path(folder)))
                for index, values in enumerate(sets):
                    output = Path(folder, HONE, f"{index}.spv").read_bytes()
                    validate(output)
                    sizes[f"{path.name}, set {index}"] = size_of(output), reference_size(module, values)
        except StepError as error:
            failed.append(f"{path.name}: {error}")
    print_times(rows, arguments.top)
    print_size_comparison(sizes, arguments.top)
    larger = [
        f"{name}: {ours.instructions} against {theirs.instructions}"
        for name, (ours, theirs) in sizes.items()
        if ours.instructions > theirs.instructions and not theirs.rolled
    ]
    print_list("larger at all", larger, arguments.top)
    print_list("failed", failed, arguments.top)
    return int(bool(failed))


if __name__ == "__main__":
    run_script(main)
