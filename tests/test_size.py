"""What -O and -Os remove beyond the folding rules, each beside a shader in which it must stay."""

import re

import pytest

from execution import assert_same
from support import assemble, body_opcodes, compile_glsl, disassemble, optimise

HEADER = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { int a[8]; int b[8]; };
"""


def opcodes(source: str, *flags: str) -> list[str]:
    return body_opcodes(optimise(compile_glsl(HEADER + source), *(flags or ["-O"])))


def test_a_store_of_an_undefined_value_goes():
    assert opcodes("void main() { int unset; a[0] = unset; b[0] = 1; }").count("OpStore") == 1


def test_a_workgroup_variable_that_nothing_reads_goes():
    assert (
        opcodes("shared int s[4]; void main() { s[gl_LocalInvocationIndex] = a[0]; barrier(); }").count("OpStore") == 0
    )


@pytest.mark.parametrize("flag", ["-O", "-Os", "--eliminate-dead-code-aggressive"])
def test_a_workgroup_variable_that_another_function_reads_stays(flag):
    source = """shared int s[4];
        int mixed(int k) { int sum = k; for (int i = 0; i < 4; i++) sum = (sum * 31 + s[i]) ^ (sum >> 3); return sum; }
        void main() {
            uint i = gl_LocalInvocationIndex;
            s[i] = a[i] + 1;
            barrier();
            b[i] = mixed(1) + mixed(a[4]) + mixed(a[5]) + mixed(a[6]);
        }"""
    module = compile_glsl(HEADER + source)
    assert_same(module, optimise(module, flag))


@pytest.mark.parametrize(("qualifier", "loads"), [("coherent", 0), ("volatile", 1)])
def test_an_unused_load_stays_only_if_volatile(qualifier, loads):
    source = f"layout(binding = 1) {qualifier} buffer Other {{ int c; }}; void main() {{ int unused = c; }}"
    assert opcodes(source).count("OpLoad") == loads


@pytest.mark.parametrize(("body", "loops"), [("", 0), ("b[0]++;", 1)])
def test_an_endless_loop_stays_only_if_it_has_an_effect(body, loops):
    found = opcodes(f"void main() {{ a[0] = 1; for (;;) {{ {body} }} }}")
    assert found.count("OpLoopMerge") == loops
    assert found.count("OpStore") == 1 + loops
    assert ("OpReturn" in found) == (not loops)


def test_a_loop_with_its_test_at_the_end_is_one_block():
    assert opcodes("void main() { int i = a[0]; do { i += 3; } while (i < 20); b[0] = i; }").count("OpLabel") == 3


# Too long to inline at three calls.
MIXER = "for (int i = 0; i < 3; i++) r = (r * 31 + a[i]) ^ (r >> 3) ^ (r * r + b[i]) ^ (r / 7 - a[i + 3]);"


def test_a_parameter_that_is_only_read_is_passed_by_value():
    module = compile_glsl(f"""{HEADER}
        struct Pair {{ int x; ivec2 y; }};
        int mixed(int k, Pair p, inout int calls) {{ int r = k + p.x * p.y.y; calls++; {MIXER} return r; }}
        void main() {{
            int calls = 0, sum = 0;
            Pair p = Pair(a[6], ivec2(1, a[7]));
            sum = mixed(1, p, calls) + mixed(a[0], p, calls) + mixed(a[1], Pair(2, ivec2(3)), calls);
            if (gl_GlobalInvocationID.x == 0) b[7] = sum + calls;
        }}""")
    small = optimise(module, "-Os")
    assert body_opcodes(small).count("OpFunctionCall") == 3
    assert body_opcodes(small).count("OpVariable") == 3  # for `calls`
    assert_same(module, small)


def test_a_parameter_that_another_can_change_stays_a_pointer():
    source = f"""{HEADER}
        int mixed(inout int written, inout int read) {{ written += 5; int r = read; {MIXER} return r; }}
        void main() {{
            int x = a[0], y = a[1];
            int sum = mixed(x, y) + mixed(y, x) + mixed(x, y);
            if (gl_GlobalInvocationID.x == 0) b[7] = sum;
        }}"""
    # glslang gives each argument a variable of its own, so make the calls pass the first one twice.
    text, calls = re.subn(r"(OpFunctionCall \S+ \S+) (\S+) \S+", r"\1 \2 \2", disassemble(compile_glsl(source)))
    assert calls == 3
    small = optimise(assemble(text), "-Os")
    assert body_opcodes(small).count("OpFunctionCall") == 3
    assert_same(assemble(text), small)


def test_a_function_that_is_left_with_one_call_is_inlined():
    module = compile_glsl(f"""{HEADER}
        int mixed(int r) {{ {MIXER} return r; }}
        void main() {{ bool twice = false; b[7] = mixed(a[0]); if (twice) b[6] = mixed(a[1]) + mixed(a[2]); }}""")
    assert "OpFunctionCall" not in body_opcodes(optimise(module, "-Os"))
