"""Below the limits of docs/limits.md hone works on a small stack; past them it refuses."""

import re
import resource
import struct

import pytest

import extreme_modules as extreme
from support import DATA, ROOT, assemble, hone, optimise

STACK_BYTES = 256 << 10
LONG = 6000  # at 48 bytes a frame, recursion this deep overflows the stack
ID_BOUND, NESTING, TYPE_DEPTH = 4_194_303, 1023, 255
COMMANDS = [["opt", flag, "-o", "-"] for flag in ("-O", "-Os", "--legalize-hlsl")] + [["deps"], ["lint"], ["cfg"]]


def small_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, STACK_BYTES))


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        *[(name, LONG) for name in ("sums", "squares", "selects", "inserts", "shuffles", "spec_operations")],
        *[(name, LONG) for name in ("pointer_copies", "local_pointer_copies", "pointer_types")],
        *[(name, LONG) for name in ("calls", "blocks", "selections", "loops", "endless_unrolling")],
        *[(name, NESTING) for name in ("nested_selections", "nested_loops")],
        *[(name, TYPE_DEPTH) for name in ("nested_types", "doubling_types")],
    ],
)
def test_depth_costs_no_stack(shape, size):
    module = assemble(getattr(extreme, shape)(size))
    for command in COMMANDS:
        hone(*command, "-", stdin=module, text=False, preexec_fn=small_stack)


@pytest.mark.parametrize(
    ("shape", "size", "message"),
    [
        ("nested_selections", NESTING + 1, f"control flow is nested past the limit of {NESTING}"),
        ("nested_loops", NESTING + 1, f"control flow is nested past the limit of {NESTING}"),
        ("nested_types", TYPE_DEPTH + 1, f"is nested past the limit of {TYPE_DEPTH}"),
        ("doubling_calls", 60, "would create more than the limit"),
        ("nested_unrolling", 30, "would create more than the limit"),
    ],
)
def test_past_a_limit_is_refused(shape, size, message):
    module = assemble(getattr(extreme, shape)(size))
    assert message in hone("opt", "-O", "-", "-o", "-", stdin=module, status=2).stderr


def with_bound(module: bytes, bound: int) -> bytes:
    return module[:12] + struct.pack("<I", bound) + module[16:]


def test_temporary_ids_do_not_count_against_the_bound():
    module = (DATA / "legalize/unroll-nested.spv").read_bytes()
    assert optimise(with_bound(module, ID_BOUND), "--legalize-hlsl") == optimise(module, "--legalize-hlsl")
    assert "past the limit" in hone("opt", "-", "-o", "-", stdin=with_bound(module, ID_BOUND + 1), status=2).stderr


def test_the_page_gives_the_defaults():
    source = (ROOT / "src/base/context.c").read_text()
    page = (ROOT / "docs/limits.md").read_text()
    defaults = re.findall(r"\.(\w+) = (?:\(size_t\))?(\d+)( << 20)?[,}]", source)
    assert len(defaults) == 5
    for name, value, mebibytes in defaults:
        assert f"| `{name}` | {int(value):,}{' MiB' if mebibytes else ''} |" in page
