"""A local copy of an array is read from its source where that cannot change, and only there."""

import pytest

from execution import assert_same
from support import body_opcodes, compile_glsl, disassemble, optimise

SHADER = """#version 460
layout(binding = 0) buffer Results { uint results[8]; };
layout(binding = 1) uniform Constants { uint i, j; uint table[8]; uint grid[2][8]; };
layout(binding = 2) readonly buffer Inputs { uint inputs[8]; };
uint at(uint array[8], uint index) { return array[index]; }
void main() { %s }
"""


@pytest.mark.parametrize("target_env", ["vulkan1.1", "vulkan1.3"])
@pytest.mark.parametrize(
    ("body", "variables"),
    [
        ("uint c[8] = table; results[0] = c[i];", 0),
        ("results[0] = at(table, i) + at(inputs, j);", 0),
        ("uint c[8] = grid[i & 1]; uint d[8] = c; results[0] = d[j];", 0),
        ("uint c[8] = table; for (uint k = 0; k < i; k++) results[k] = c[k];", 0),
        ("uint c[8] = results; results[i] = 99; results[7 - i] = c[i];", 1),
        ("uint c[8] = table; c[j] = 99; results[0] = c[i] + c[j];", 1),
        ("uint c[8] = table; if (j > 3) c = inputs; results[0] = c[i];", 1),
        ("uint c[8] = grid[0]; for (uint k = 0; k < 2; k++) { results[k] = c[i]; c = grid[1 - k]; }", 1),
        ("uint c[8] = {3, 1, 4, 1, 5, 9, 2, 6}; results[0] = at(c, i) + at(c, j) * 10;", 1),
    ],
)
def test_copies(body, variables, target_env):
    module = compile_glsl(SHADER % body, target_env=target_env)
    output = optimise(module, "-O")
    assert body_opcodes(output).count("OpVariable") == variables
    assert_same(module, output, seeds=(1, 2), groups=(1, 1, 1))


@pytest.mark.parametrize(("result", "whole_loads"), [("c.values[7] + c.last", 0), ("SUM(0) + SUM(8) + SUM(16)", 1)])
def test_legalisation_loads_only_the_used_part_of_a_large_aggregate(result, whole_loads):
    module = compile_glsl(
        f"""#version 460
        #define PAIR(i) c.values[i] + c.values[i + 1]
        #define SUM(i) PAIR(i) + PAIR(i + 2) + PAIR(i + 4) + PAIR(i + 6)
        struct Large {{ uint values[24]; uint last; }};
        layout(binding = 0) buffer Data {{ uint result; Large large; }};
        void main() {{ Large c = large; large.last = 99; result = {result}; }}""",
        target_env="vulkan1.3",
    )
    output = optimise(module, "--legalize-hlsl")
    assert disassemble(output).count("OpLoad %Large") == whole_loads
    assert_same(module, output, groups=(1, 1, 1))
