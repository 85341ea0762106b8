#!/usr/bin/env python3
"""Times lavapipe's pipeline creation and execution on the outputs that `compare.py --save` kept.

Each pair runs once untimed and then in both orders, since the second pipeline of a run finds warmer caches.
"""

import argparse
import os
import sys
from pathlib import Path
from statistics import geometric_mean

from corpus import ROOT, modules_in, positive

STEPS = {"compile_seconds": "pipeline creation", "run_seconds": "execution"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds hone/ and spirv-opt/")
    parser.add_argument("--every", type=positive, default=1, metavar="N", help="take only every Nth module")
    arguments = parser.parse_args()
    os.environ["GALLIVM_PERF"] = ""  # the tests turn the driver's own optimiser off
    sys.path.append(str(ROOT / "tests"))
    execution = __import__("execution")

    times: dict[str, list[tuple[float, float]]] = {step: [] for step in STEPS}
    for ours in modules_in(arguments.folder / "hone", arguments.every):
        theirs = arguments.folder / "spirv-opt" / ours.name
        if not theirs.exists():
            continue
        orders = ((theirs, ours), (ours, theirs), (theirs, ours))
        _, *runs = (execution.compare(*pair, extent=(128, 128), timeout=20) for pair in orders)
        if all(run.status in ("same", "different") for run in runs):
            for step, pairs in times.items():
                first, second = ([side[step] for side in run.sides] for run in runs)
                pairs.append((first[0] + second[1], first[1] + second[0]))
    for step, pairs in times.items():
        total = sum(pair[0] for pair in pairs) / sum(pair[1] for pair in pairs)
        mean = geometric_mean(pair[0] / pair[1] for pair in pairs)
        print(f"{STEPS[step]}, hone over spirv-opt, {len(pairs)} modules: geometric mean {mean:.2f}, total {total:.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
