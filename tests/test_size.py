"""What -O and -Os remove beyond the folding rules, each beside a shader in which it must stay."""

import pytest

from execution import assert_same
from support import body_opcodes, compile_glsl, optimise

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
