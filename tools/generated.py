"""What the generators share: writing their files, or with --check comparing them."""

import argparse
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def make_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date, and write nothing")
    return parser


def write_or_check(files: dict[str, str], check: bool) -> None:
    """`files` maps each path below the repository to its text."""
    for name, text in files.items():
        if not check:
            (ROOT / name).write_text(text, encoding="utf-8")
        elif (ROOT / name).read_text(encoding="utf-8") != text:
            sys.exit(f"{name} is out of date: run tools/{Path(sys.argv[0]).name}")
