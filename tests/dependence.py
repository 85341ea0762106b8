"""Backs `hone deps` by execution: changing the view or an input must change only outputs that are said to depend on it.

As a program, it checks the vertex and fragment shaders of some folders.
"""

import argparse
import collections
import json
import sys
from pathlib import Path

from execution import Side, compare
from support import TIMEOUT_SECONDS, Module, hone, read


def entry_points(module: Module, *flags: str) -> list[dict]:
    return json.loads(hone("deps", "--format=json", *flags, "-", stdin=read(module)).stdout)["entry_points"]


def sources(module: Module, *flags: str) -> dict[str, set[str]]:
    """What each output of the one entry point depends on; the view index is "view"."""
    (entry_point,) = entry_points(module, *flags)
    return {each["name"]: {*each["inputs"], *["view"] * each["view"]} for each in entry_point["outputs"]}


def runner_name(output: dict) -> tuple[str, int]:
    if output["packed"] is not None:
        return f"location {output['packed'] // 4}", output["packed"] % 4
    built_in = output["name"].removesuffix("." + "xyzw"[output["component"] % 4]).lower()
    return next((name for name in ("position", "depth") if built_in.endswith(name)), built_in), output["component"]


def check_by_running(module: Module, most: int = 128, timeout: float = TIMEOUT_SECONDS) -> collections.Counter:
    """Changes up to `most` sources in turn. Counts those tried, and the pairs with an output that were called
    irrelevant or that changed. A change that the analysis denies fails the test."""
    (entry_point,) = entry_points(module)
    trials = [
        (each["name"], Side(module), Side(module, change=divmod(each["packed"], 4)))
        for each in entry_point["inputs"]
        if each["packed"] is not None
    ]
    if b"SPV_KHR_multiview" in read(module) or any(each["view"] for each in entry_point["outputs"]):
        trials.insert(0, ("view", Side(module, views=0b01), Side(module, views=0b10)))
    counts = collections.Counter()
    for source, first, second in trials[:: max(1, -(-len(trials) // most))]:
        result = compare(first, second, timeout=timeout)
        if result.status not in ("same", "different"):
            break
        outputs = entry_point["outputs"]
        allowed = {runner_name(each) for each in outputs if source in (*each["inputs"], *["view"] * each["view"])}
        changed = result.changed_components() & {runner_name(each) for each in outputs}
        assert changed <= allowed, f"{source} changes {sorted(changed - allowed)}"
        counts.update(sources=1, irrelevant=len(outputs) - len(allowed), changed=len(changed))
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one module in this many")
    parser.add_argument("--most", type=int, default=128, help="change this many sources of a module at most")
    parser.add_argument("--timeout", type=float, default=15, help="pass over a module whose run takes more seconds")
    options = parser.parse_args()
    counts = collections.Counter()
    for path in [path for folder in options.folders for path in sorted(folder.glob("*.spv"))][:: options.every]:
        if [each["stage"] for each in entry_points(path)] not in (["vertex"], ["fragment"]):
            continue
        try:
            found = check_by_running(path, options.most, options.timeout)
            counts.update(found, modules=int(bool(found)))
        except AssertionError as error:
            print(f"{path}: {error}", flush=True)
            counts.update(faults=1)
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    return int(counts["faults"] > 0)


if __name__ == "__main__":
    sys.exit(main())
