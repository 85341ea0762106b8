"""What the benchmark scripts share: running tools, finding modules, measuring their size, and comparing sizes."""

import argparse
import os
import subprocess
import sys
from array import array
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("HONE_BUILD", ROOT / "build"))
DEPS = Path(os.environ.get("HONE_DEPS", ROOT / ".deps"))
TIMEOUT_SECONDS = 60

MAGIC = 0x07230203
HEADER_WORDS = 5
OP_FUNCTION = 54
OP_LOOP_MERGE = 246
LOOP_CONTROL_UNROLL = 1


class StepError(Exception):
    """A program refused a module, crashed or hung."""


def run(program: Path, arguments: list[str], stdin: bytes) -> bytes:
    command = [str(program), *arguments]
    try:
        process = subprocess.run(command, input=stdin, capture_output=True, timeout=TIMEOUT_SECONDS, check=False)
    except subprocess.TimeoutExpired as error:
        raise StepError(f"{program.name} ran for over {TIMEOUT_SECONDS} s") from error
    if process.returncode:
        message = " ".join(process.stderr.decode(errors="replace").split())
        raise StepError(f"{program.name} exited with {process.returncode}: {message[:240]}")
    return process.stdout


def cpu_milliseconds(command: list[str], statuses: tuple[int, ...] = (0,)) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in statuses:
        sys.exit(f"{' '.join(command)} failed")
    return 1000 * (usage.ru_utime + usage.ru_stime)


def run_tool(name: str, arguments: list[str], stdin: bytes) -> bytes:
    return run(DEPS / "tools" / "bin" / name, arguments, stdin)


def validate(module: bytes, target_env: str = "vulkan1.3") -> None:
    run_tool("spirv-val", ["--target-env", target_env, "--scalar-block-layout", "-"], module)


class Size(NamedTuple):
    instructions: int  # from the first OpFunction on
    bytes: int
    rolled: int  # loops that are marked Unroll and still there


def size_of(module: bytes) -> Size:
    words = array("I", module)
    if words[0] != MAGIC:
        words.byteswap()
    instructions = rolled = 0
    at = HEADER_WORDS
    while at < len(words):
        length, opcode = divmod(words[at], 1 << 16)
        if length == 0:
            raise ValueError(f"the instruction at word {at} has no length")
        if instructions or opcode == OP_FUNCTION:
            instructions += 1
        if opcode == OP_LOOP_MERGE and words[at + 3] & LOOP_CONTROL_UNROLL:
            rolled += 1
        at += length
    return Size(instructions, len(module), rolled)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that every script has."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--flags", default="-O", help="the optimiser's flags, as in --flags='--legalize-hlsl -O'")
    parser.add_argument("--every", type=positive, default=1, metavar="N", help="take only every Nth module")
    parser.add_argument("--top", type=positive, default=10, metavar="N", help="list at most N files of each kind")
    return parser


def modules_in(folder: Path, every: int) -> list[Path]:
    modules = sorted(folder.glob("*.spv"))
    if not modules:
        raise FileNotFoundError(f"{folder}: not a folder with .spv files")
    return modules[::every]


def print_list(title: str, lines: list[str], top: int) -> None:
    print(f"{title}: {len(lines)}")
    for line in lines[:top]:
        print(f"  {line}")
    if len(lines) > top:
        print(f"  ... and {len(lines) - top} more")


def print_size_comparison(sizes: Mapping[str, tuple[Size, Size]], top: int, peer: str = "spirv-opt") -> None:
    """Compares (hone's, the peer's) sizes by file name. A rolled loop is small because work was left undone."""
    fair = {name: pair for name, pair in sizes.items() if not pair[1].rolled}
    print(f"sizes of {len(fair)} modules ({len(sizes) - len(fair)} left out: {peer} leaves an Unroll loop rolled)")
    for field in ("instructions", "bytes"):
        ours = sum(getattr(size, field) for size, _ in fair.values())
        theirs = sum(getattr(size, field) for _, size in fair.values())
        if theirs:
            print(f"  {field}: hone {ours}, {peer} {theirs} ({ours / theirs - 1:+.2%})")
    counts = [(name, ours.instructions, theirs.instructions) for name, (ours, theirs) in fair.items()]
    counts.sort(key=lambda row: row[2] - row[1])
    larger = [
        f"{name}: {ours} against {theirs}" for name, ours, theirs in counts if ours > max(theirs * 1.05, theirs + 4)
    ]
    print_list("more than 5% and 4 instructions larger", larger, top)


def run_script(main: Callable[[], int]) -> None:
    """Exits with the status that `main` returns, or with 2 and a message if a file or an argument is wrong."""
    try:
        sys.exit(main())
    except (OSError, ValueError) as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        sys.exit(2)
