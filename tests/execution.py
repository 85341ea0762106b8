"""Runs shaders on Vulkan, on seeded inputs, and compares two versions. docs/testing.md describes the data.

A shader is a module (bytes or Path), a list of modules that make a pipeline, or a Side.
"""

import atexit
import json
import os
import select
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from support import BUILD, DEPS, TIMEOUT_SECONDS, Module, read

RUNNER = Path(os.environ.get("HONE_RUNNER", BUILD / "hone-run"))
TOLERANCE = 1e-3  # for floats that were optimised under Vulkan's default rules


@dataclass
class Side:
    """A shader or pipeline, and what only this side of a comparison gets."""

    modules: Module | list[Module]
    spec: dict[int, int | float | bool] = field(default_factory=dict)  # values by SpecId
    views: int = 0  # the multiview mask, up to 0b1111; compare 0b01 with 0b10 to see what depends on the view
    change: tuple[int, int] | None = None  # the (location, component) of one input that gets other values


@dataclass
class Result:
    """`status` is "same", "different", "unrunnable" (the first side cannot run) or "broken" (the second cannot)."""

    status: str
    reason: str = ""
    written: int = 0  # how many scalars the first side changed, NaNs aside
    differences: list[dict] = field(default_factory=list)  # output, count, components (a mask), offset, first, second
    sides: list[dict] = field(default_factory=list)  # compile_seconds and run_seconds (CPU time), and outputs if dumped

    def changed_components(self) -> set[tuple[str, int]]:
        """The interface outputs that differ, such as ("location 1", 3) or ("position", 0)."""
        return {(d["output"], i) for d in self.differences for i in range(4) if d["components"] >> i & 1}


class Runner:
    """One hone-run process, started again after a crash or a hang."""

    def __init__(self):
        self.process = None
        atexit.register(self.stop)

    def start(self):
        environment = {
            "VK_DRIVER_FILES": str(next((DEPS / "lavapipe/share/vulkan/icd.d").glob("lvp_icd*.json"))),
            "LP_NUM_THREADS": "0",  # invocations run in one order, so atomics and overlapping stores repeat
            "LP_NATIVE_VECTOR_WIDTH": "256",  # subgroups of 8 on every CPU
            "GALLIVM_PERF": "nopt",  # compiles several times faster
            "MESA_SHADER_CACHE_DISABLE": "true",
            **os.environ,
            "ASAN_OPTIONS": "detect_leaks=0",  # the driver's
        }
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.errors}
        self.process = subprocess.Popen([RUNNER], env=environment, bufsize=0, **pipes)
        self.pending = b""

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.errors.close()
            self.process = None

    def next_line(self, timeout: float) -> dict:
        while b"\n" not in self.pending:
            if not select.select([self.process.stdout], [], [], timeout)[0]:
                self.stop()
                return {"reason": f"no answer in {timeout} seconds"}
            more = self.process.stdout.read(1 << 16)
            if not more:
                status = self.process.wait()
                self.errors.seek(0)
                message = self.errors.read().decode(errors="replace")[-400:].strip()
                self.stop()
                return {"reason": f"the driver ended with status {status}: {message}"}
            self.pending += more
        line, self.pending = self.pending.split(b"\n", 1)
        return json.loads(line)

    def ask(self, job: dict, timeout: float) -> Result:
        if not self.process:
            self.start()
        self.process.stdin.write(json.dumps(job).encode() + b"\n")
        sides = []
        while "run_seconds" in (line := self.next_line(timeout)):
            sides.append(line)
        if "reason" in line:
            return Result("broken" if sides else "unrunnable", line["reason"], sides=sides)
        return Result("different" if line["differences"] else "same", sides=sides, **line)


RUNNING = Runner()


def describe(shader, folder: Path) -> dict:
    side = shader if isinstance(shader, Side) else Side(shader)
    modules = side.modules if isinstance(side.modules, list) else [side.modules]
    folder.mkdir()
    paths = [folder / f"{i}.spv" for i in range(len(modules))]
    for path, module in zip(paths, modules, strict=True):
        path.write_bytes(read(module))
    changed = 4 * side.change[0] + side.change[1] if side.change else -1
    spec = {
        key: value - (1 << 64) if value >= 1 << 63 and isinstance(value, int) else value
        for key, value in side.spec.items()
    }
    return {"modules": [str(path) for path in paths], "spec": spec, "views": side.views, "changed": changed}


def compare(
    first,
    second,
    *,
    seed=1,
    tolerance=0.0,
    integers=8,
    groups=(2, 1, 1),
    extent=(32, 32),
    buffers=None,
    dump=False,
    timeout=TIMEOUT_SECONDS,
) -> Result:
    """Runs both shaders on the same data.

    tolerance: 0 compares bits; otherwise floats may differ by this much, relative to at least 1
    integers:  generated integers are below this
    groups:    the size of a dispatch or mesh draw;  extent: that of the picture
    buffers:   words for some buffers in place of generated data, as {"SET.BINDING": [word, ...]}
    """
    with tempfile.TemporaryDirectory() as folder:
        sides = [describe(first, Path(folder, "first")), describe(second, Path(folder, "second"))]
        job = {"sides": sides, "seed": seed, "tolerance": tolerance, "integers": integers, "groups": groups}
        return RUNNING.ask({**job, "extent": extent, "buffers": buffers or {}, "dump": dump}, timeout)


def execute(shader, **options) -> dict[str, list[int]]:
    """Runs one shader. Returns the words of each output: "SET.BINDING", "location N", "position" or "depth"."""
    result = compare(shader, [], dump=True, **options)
    assert result.status == "same", result.reason
    return result.sides[0]["outputs"]


def assert_same(first, second, *, seeds=(1,), **options) -> None:
    """Fails unless both shaders run, write something, and agree. Takes the options of compare()."""
    results = [compare(first, second, seed=seed, **options) for seed in seeds]
    for seed, result in zip(seeds, results, strict=True):
        assert result.status == "same", f"seed {seed}: {result.status}: {result.reason or result.differences}"
    assert any(result.written for result in results), "the shader wrote nothing, so the comparison shows nothing"
