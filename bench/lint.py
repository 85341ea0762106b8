#!/usr/bin/env python3
"""Compares the CPU time of `hone lint` on SPIR-V files with that of spirv-lint, net of each program's start-up."""

import argparse

from corpus import BUILD, DEPS, cpu_milliseconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--runs", type=int, default=9, help="take the best of this many")
    arguments = parser.parse_args()

    def net(program: str, *words: str) -> float:
        busy, idle = (
            min(cpu_milliseconds([program, *each], (0, 1)) for _ in range(arguments.runs))
            for each in (words, ["--version"])
        )
        return busy - idle

    peer = sum(net(str(DEPS / "tools" / "bin" / "spirv-lint"), file) for file in arguments.files)
    print(f"spirv-lint: {peer:.1f} ms")
    for flags in ([], ["--enable=divergent-gradient"]):
        own = net(str(BUILD / "hone"), "lint", "-j1", *flags, *arguments.files)
        print(f"{' '.join(['hone lint', *flags])}: {own:.1f} ms ({peer / own:.0f}x)")


if __name__ == "__main__":
    main()
