"""Optimises each module of some folders, runs it before and after, and lists those that compute something else."""

import argparse
import collections
import sys
from pathlib import Path

from execution import TOLERANCE, compare
from support import hone


def check(path: Path, options: argparse.Namespace) -> tuple[str, str]:
    before = options.reference / path.name if options.reference else path
    optimised = hone("opt", *options.flags.split(), path, "-o", "-", text=False, status=None)
    if optimised.returncode:
        return "refused", optimised.stderr.strip()
    if not before.exists():
        return "unrunnable", "it has no reference"
    exact = "--strict-float" in options.flags and not options.reference
    result = compare(
        before, optimised.stdout, seed=options.seed, tolerance=0 if exact else TOLERANCE, timeout=options.timeout
    )
    if result.status == "different":
        return result.status, f"of {result.written} written: {result.differences}"
    return "silent" if result.status == "same" and not result.written else result.status, result.reason


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="modules, or folders of them")
    parser.add_argument("--flags", default="-O --strict-float", help="without --strict-float, floats get a tolerance")
    parser.add_argument("--reference", type=Path, help="a folder of modules to run in place of the inputs")
    parser.add_argument("--every", type=int, default=1, help="take one module in this many")
    parser.add_argument("--skip", type=int, default=0, help="leave out this many modules at the start")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each run")
    parser.add_argument("--verbose", action="store_true", help="also list the modules that show nothing")
    options = parser.parse_args()

    paths = [file for path in options.paths for file in (sorted(path.glob("*.spv")) if path.is_dir() else [path])]
    counts, faults = collections.Counter(), ("different", "broken", "refused")
    for path in paths[options.skip :: options.every]:
        status, detail = check(path, options)
        counts[status] += 1
        if status in faults or (options.verbose and status != "same"):
            print(f"{path}: {status}: {detail}", flush=True)
    print(", ".join(f"{count} {status}" for status, count in counts.most_common()))
    return int(any(counts[status] for status in faults))


if __name__ == "__main__":
    sys.exit(main())
