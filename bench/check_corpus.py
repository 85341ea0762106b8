#!/usr/bin/env python3
"""Runs `hone opt` on every module of a folder, validates each output, and compares sizes with spirv-opt's.

Exits 1 if hone fails on a module or writes an invalid one.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus import (
    BUILD,
    StepError,
    argument_parser,
    modules_in,
    print_list,
    print_size_comparison,
    run,
    run_script,
    size_of,
    validate,
)


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reference", type=Path, metavar="DIR", help="spirv-opt's outputs, under the same names")
    parser.add_argument("--target-env", default="vulkan1.3", help="what to validate for (default vulkan1.3)")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep hone's outputs, invalid ones too")
    arguments = parser.parse_args()
    modules = modules_in(arguments.folder, arguments.every)
    references = {path.name: path for path in modules_in(arguments.reference, 1)} if arguments.reference else {}
    if arguments.save:
        arguments.save.mkdir(parents=True, exist_ok=True)
        if any(arguments.save.samefile(kept) for kept in (arguments.folder, arguments.reference) if kept):
            parser.error("--save would overwrite the modules that are being read")

    def check(module: Path) -> bytes | StepError:
        try:
            output = run(BUILD / "hone", ["opt", *arguments.flags.split(), str(module), "-o", "-"], b"")
            if arguments.save:
                (arguments.save / module.name).write_bytes(output)
            validate(output, arguments.target_env)
        except StepError as error:
            return error
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = dict(zip(modules, pool.map(check, modules), strict=True))
    valid = {module.name: size_of(output) for module, output in outcomes.items() if isinstance(output, bytes)}
    # Smallest first: those make the best reproducers.
    failed = sorted((module for module in modules if module.name not in valid), key=lambda path: path.stat().st_size)
    print(f"{len(valid)} of {len(modules)} valid, {sum(size.instructions for size in valid.values())} instructions")
    print_list("failed", [f"{module.name}: {outcomes[module]!s}" for module in failed], arguments.top)
    if references:
        if unmatched := [name for name in valid if name not in references]:
            print_list("without a reference", unmatched, arguments.top)
        sizes = {name: (valid[name], size_of(path.read_bytes())) for name, path in references.items() if name in valid}
        print_size_comparison(sizes, arguments.top)
    return int(bool(failed))


if __name__ == "__main__":
    run_script(main)
