#!/usr/bin/env python3
"""Draws each module's time against its size, for hone and spirv-opt, from tables that `compare.py --tsv` wrote."""

import argparse
import csv
import sys
from math import log10
from pathlib import Path

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 400, 60, 700, 20, 355
WORDS = {100: "100", 1000: "1,000", 10_000: "10,000", 100_000: "100,000"}
TIMES = dict(enumerate(("1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms", "1 s", "10 s"), start=3))  # by log10 ns
SERIES = {"spirv-opt": ("#d95f02", 1500, 3e7), "hone": ("#1b6ca8", 20_000, 2e4)}  # colour, and where its name goes


def x_of(words: float) -> int:
    return round(LEFT + (RIGHT - LEFT) * (log10(words) - 1.5) / 4.2)


def y_of(ns: float) -> int:
    return round(BOTTOM - (BOTTOM - TOP) * (log10(ns) - 2.7) / 7.5)


def draw(rows: list[dict[str, str]]) -> list[str]:
    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for words, label in WORDS.items():
        parts.append(f'<path d="M{x_of(words)} {TOP}V{BOTTOM}" stroke="#ddd"/>')
        parts.append(f'<text x="{x_of(words)}" y="{BOTTOM + 16}" text-anchor="middle">{label}</text>')
    for power, label in TIMES.items():
        parts.append(f'<path d="M{LEFT} {y_of(10**power)}H{RIGHT}" stroke="#ddd"/>')
        parts.append(f'<text x="{LEFT - 6}" y="{y_of(10**power) + 4}" text-anchor="end">{label}</text>')
    parts.append(f'<text x="{(LEFT + RIGHT) // 2}" y="{HEIGHT - 8}" text-anchor="middle">Words of input</text>')
    for name, (colour, words, ns) in SERIES.items():
        points = {(x_of(int(row["words"])), y_of(int(row[f"{name}_ns"]))) for row in rows if row[f"{name}_ns"]}
        dots = "".join(f"M{x} {y}h0" for x, y in sorted(points))
        parts.append(f'<path d="{dots}" stroke="{colour}" stroke-width="3" stroke-linecap="round" opacity=".6"/>')
        parts.append(f'<text x="{x_of(words)}" y="{y_of(ns)}" fill="{colour}" font-size="16">{name}</text>')
    return parts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, metavar="TSV")
    rows: list[dict[str, str]] = []
    for table in parser.parse_args().tables:
        rows += csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines(), delimiter="\t")
    style = f'viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" font-family="sans-serif" font-size="12"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {style}>', *draw(rows), "</svg>", sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
