#!/usr/bin/env python3
"""Compares the CPU time of `hone deps` on DXIL files with that of llvm-dis, net of each program's start-up."""

import argparse
import os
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
    hone = [str(BUILD / "hone"), "deps", "--format=words"]
    commands = [["llvm-dis-14", "-o", os.devnull], hone, [*hone, "--policy=dxc"]]
    with tempfile.NamedTemporaryFile() as file:
        file.write(bitcode_of(path))
        file.flush()
        return [min(cpu_milliseconds([*command, file.name]) for _ in range(runs)) for command in commands]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=25, help="take the best of this many")
    arguments = parser.parse_args()
    start_up = measure(SMALLEST, arguments.runs)
    for path in arguments.files:
        peer, *own = (time - base for time, base in zip(measure(path, arguments.runs), start_up, strict=True))
        results = (
            f"{policy} {time:.2f} ms ({peer / time:.1f}x)" if time > 0 else f"{policy} too quick to time"
            for policy, time in zip(("sound", "dxc"), own, strict=True)
        )
        print(f"{path.name}: llvm-dis {peer:.2f} ms, {', '.join(results)}")


if __name__ == "__main__":
    main()
