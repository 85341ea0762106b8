#!/usr/bin/env python3
"""Compares the CPU time of `hone deps` on DXIL files with that of llvm-dis, net of each program's start-up."""

import argparse
import os
import statistics
import struct
import tempfile
from pathlib import Path

from corpus import BUILD, ROOT, cpu_milliseconds

SMALLEST = ROOT / "tests" / "data" / "viewid" / "vs-empty.dxil"


def bitcode_of(path: Path) -> bytes:
    """llvm-dis reads no container."""
    data = path.read_bytes()
    if not data.startswith(b"DXBC"):
        return data
    offsets = struct.unpack_from(f"<{struct.unpack_from('<I', data, 28)[0]}I", data, 32)
    header = next(offset for offset in offsets if data[offset : offset + 4] == b"DXIL") + 16
    start, size = struct.unpack_from("<II", data, header + 8)
    return data[header + start : header + start + size]


def measure(path: Path, runs: int) -> list[float]:
    """Each run follows one on an empty shader, so that a change in the machine's load moves both."""
    hone = [str(BUILD / "hone"), "deps", "--format=words"]
    commands = [["llvm-dis-14", "-o", os.devnull], hone, [*hone, "--policy=dxc"]]
    with tempfile.TemporaryDirectory() as folder:
        empty, full = Path(folder, "empty.bc"), Path(folder, "full.bc")
        empty.write_bytes(bitcode_of(SMALLEST))
        full.write_bytes(bitcode_of(path))

        def net(command: list[str]) -> float:
            return -cpu_milliseconds([*command, str(empty)]) + cpu_milliseconds([*command, str(full)])

        rounds = [[net(command) for command in commands] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=25, help="take the median of this many")
    arguments = parser.parse_args()
    for path in arguments.files:
        peer, *own = measure(path, arguments.runs)
        results = (
            f"{policy} {time:.2f} ms ({peer / time:.1f}x)" if time > 0 else f"{policy} too quick to time"
            for policy, time in zip(("sound", "dxc"), own, strict=True)
        )
        print(f"{path.name}: llvm-dis {peer:.2f} ms, {', '.join(results)}")


if __name__ == "__main__":
    main()
