"""Helpers that every test shares. A module is passed as bytes or as a Path, and comes back as bytes."""

import csv
import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
BUILD = Path(os.environ.get("HONE_BUILD", ROOT / "build")).resolve()
DEPS = Path(os.environ.get("HONE_DEPS", ROOT / ".deps")).resolve()
HONE = BUILD / "hone"
EXAMPLE = ROOT / "examples" / "lights.frag.spv"
CMAKE_CACHE = BUILD / "CMakeCache.txt"
SANITIZED = CMAKE_CACHE.exists() and "HONE_SANITIZE:BOOL=ON" in CMAKE_CACHE.read_text()
SANITIZE_FLAGS = ["-fsanitize=address,undefined"] if SANITIZED else []  # for a program that links the library
TIMEOUT_SECONDS = 300  # turns a hang into a failure; no test is about speed

Module = bytes | Path


def read(module: Module) -> bytes:
    return module.read_bytes() if isinstance(module, Path) else module


def run(*command, stdin: bytes = b"", status: int | None = 0, text: bool = True, **options):
    """Runs a program and checks its exit status (None takes any). stderr is str; so is stdout unless text=False."""
    words = [str(word) for word in command]
    result = subprocess.run(words, input=stdin, capture_output=True, timeout=TIMEOUT_SECONDS, check=False, **options)
    result.stderr = result.stderr.decode(errors="replace")
    output = result.stdout.decode(errors="replace")
    if text:
        result.stdout = output
    if status is not None and result.returncode != status:
        report = result.stderr + (output if text else "")
        raise AssertionError(f"{' '.join(words)} exited with {result.returncode}, not {status}:\n{report}")
    return result


def hone(*arguments, **options):
    """Runs the hone command; takes the options of run()."""
    return run(HONE, *arguments, **options)


def tool(name: str, *arguments, **options):
    """Runs glslang or one of SPIRV-Tools; takes the options of run()."""
    return run(DEPS / "tools" / "bin" / name, *arguments, **options)


def assemble(source: str, *flags: str, target_env: str = "vulkan1.1") -> bytes:
    arguments = ["--target-env", target_env, *flags, "-", "-o", "-"]
    return tool("spirv-as", *arguments, stdin=source.encode(), text=False).stdout


def compile_glsl(source: str, stage: str = "comp", *flags: str, target_env: str = "vulkan1.1") -> bytes:
    """Compiles without optimising. `stage` is glslang's file suffix; the flags "-D", "-e", NAME compile HLSL."""
    with tempfile.TemporaryDirectory() as folder:
        name = f"shader.{stage}"
        Path(folder, name).write_text(source)
        tool("glslang", "--target-env", target_env, "-Od", *flags, name, "-o", "out.spv", cwd=folder)
        return Path(folder, "out.spv").read_bytes()


def disassemble(module: Module, raw_ids: bool = False) -> str:
    flags = ["--raw-id"] if raw_ids else []
    return tool("spirv-dis", "--no-header", *flags, "-", stdin=read(module)).stdout


def validate(module: Module, target_env: str = "vulkan1.3") -> None:
    """Fails the test, with the validator's message, unless the module is valid."""
    tool("spirv-val", "--target-env", target_env, "--scalar-block-layout", "-", stdin=read(module))


def optimise(module: Module, *flags: str, target_env: str = "vulkan1.3") -> bytes:
    """Returns the output of `hone opt FLAGS`, having validated it."""
    output = hone("opt", *flags, "-", "-o", "-", stdin=read(module), text=False).stdout
    validate(output, target_env)
    return output


def spirv_opt(module: Module, *flags: str) -> bytes:
    """Returns the output of spirv-opt, which is not asked to validate its input."""
    return tool("spirv-opt", "--skip-validation", *flags, "-", "-o", "-", stdin=read(module), text=False).stdout


def runnable(module: Module) -> bytes:
    """Drops the unused capabilities that DXC always declares, and that the driver refuses."""
    return spirv_opt(module, "--trim-capabilities")


def body_opcodes(module: Module) -> list[str]:
    """The opcode names ("OpLoad") of all instructions from the first OpFunction on, in order."""
    names = re.findall(r"^\s*(?:%\d+ = )?(Op\w+)", disassemble(module, raw_ids=True), re.MULTILINE)
    return names[names.index("OpFunction") :] if "OpFunction" in names else []


def count_instructions(module: Module) -> int:
    """The number of function-body instructions, the measure of size that the benchmark reports."""
    return len(body_opcodes(module))


def read_table(path: Path) -> list[dict[str, str]]:
    """The rows of a tab-separated file that has a header line and no quoting."""
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
