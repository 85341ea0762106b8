"""Plants one fault at a time in the passes, and counts how many the random programs catch.

It needs a build with the tests, and changes no source file. The faults are in tests/data/random/planted.tsv.
"""

import argparse
import json
import shlex
import sys
import tempfile
from pathlib import Path

from support import BUILD, DATA, DEPS, ROOT, read_table, run


def link_generator(compiler: str, library: list[Path], program: Path) -> Path:
    """Links the objects of hone-random with another build of the library."""
    others = [BUILD / "tests/toolkit/libtoolkit.a", DEPS / "tools/lib/libSPIRV-Tools.so", "-lm"]
    search = f"-Wl,-rpath,{DEPS / 'tools/lib'}"
    run(compiler, *BUILD.glob("tests/random/**/*.o"), *library, *others, search, "-o", program)
    return program


def build_with(source: Path, text: str, folder: Path) -> Path:
    """Links hone-random with `text` in place of one file of the library."""
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    command = next(c["command"] for c in commands if c["file"] == str(source))
    compiler, *options = shlex.split(command[: command.index(" -o ")])
    (folder / source.name).write_text(text)
    options += ["-w", "-O0", "-include", BUILD / "hone_prefixes.h", "-I", source.parent]
    run(compiler, *options, "-c", folder / source.name, "-o", folder / "planted.o")
    return link_generator(compiler, [folder / "planted.o", BUILD / "libhone.a"], folder / "planted")


def try_fault(row: dict[str, str], count: int) -> tuple[str, str]:
    source = ROOT / "src" / row["file"]
    text = source.read_text()
    if row["right"] not in text:
        return "stale", "the file no longer has that text"
    with tempfile.TemporaryDirectory() as folder:
        program = build_with(source, text.replace(row["right"], row["wrong"], 1), Path(folder))
        result = run(program, "--count", count, "--stop", status=None)
    return ("caught", result.stdout.partition("\n")[0]) if result.returncode else ("missed", f"in {count} programs")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000, help="the most programs to try on each fault")
    parser.add_argument("rows", nargs="*", type=int, help="only these faults, counted from 1")
    options = parser.parse_args()
    verdicts = []
    for number, row in enumerate(read_table(DATA / "random/planted.tsv"), 1):
        if options.rows and number not in options.rows:
            continue
        verdict, detail = try_fault(row, options.count)
        verdicts.append(verdict)
        print(f"{number} {row['file']}: {verdict}: {detail}", flush=True)
    caught, missed = verdicts.count("caught"), verdicts.count("missed")
    print(f"{caught} caught, {missed} missed, {verdicts.count('stale')} stale")
    return int(caught < 9 * missed)


if __name__ == "__main__":
    sys.exit(main())
