"""What promotion, simplification, the sweep, tidying and unrolling each achieve. Every shader is also executed."""

import pytest

from programs import checked, glsl, spirv

PAIR = "struct Pair { int first; ivec2 second; int rest[3]; };"

# The shader's body, its declarations, and how often each opcode must be left.
EXPECTATIONS = {
    "a struct is split": (
        "Pair p; p.first = b[o]; p.second = ivec2(1); if (b[o + 1] > 3) p.second.y = b[o + 2] / 3; Pair q = p;"
        "b[o] = q.first + q.second.y;",
        PAIR,
        {"OpVariable": 0},
    ),
    "only the indexed member stays in memory": (
        "Pair p = Pair(b[o], ivec2(2), int[](1, b[o + 1], 3)); p.rest[b[o + 2] & 1] = 9; p.first++;"
        "b[o] = p.first + p.rest[1];",
        PAIR,
        {"OpVariable": 1},
    ),
    "a lane chosen at run time needs no memory": (
        "ivec4 v = ivec4(b[o]); v[b[o + 1] & 3] = 50; b[o] = v[b[o + 2] & 3];",
        "",
        {"OpVariable": 0},
    ),
    "a private variable is promoted": (
        "total = b[o]; add(); add(); b[o] = total;",
        "int total; void add() { total += 3; }",
        {"OpStore": 1},
    ),
    "a variable that a loop writes back unchanged has no phi": (
        "int kept = b[o]; for (int i = 0; i < b[o + 1]; i++) keep(kept); b[o] = kept + 1;",
        "void keep(inout int v) { int copy = v; v = copy; }",
        {"OpPhi": 0, "OpLoopMerge": 0},
    ),
    "equal values are computed once": ("int x = b[o], y = b[o + 1]; b[o] = x * y + (y * x >> 1);", "", {"OpIMul": 2}),
    "a load is not reused across a store that may overlap": (
        "int x = b[o]; b[o + (b[o + 1] & 1)] = 20; b[o + 2] = x + b[o];",
        "",
        {"OpLoad": 4},
    ),
    "a load is not reused round a loop that writes": (
        "int x = b[o]; for (int i = 0; i < 3; i++) { x += b[o]; b[o] = i; } b[o + 1] = x;",
        "",
        {"OpLoad": 3},
    ),
    "constant branches go": (
        "int mode = 2; switch (mode) { case 1: b[o]++; case 2: b[o] += 5;"
        "case 3: if (mode < 0) b[o] = 0; break; default: b[o]--; }"
        "do { b[o + 1]++; } while (mode == 0);",
        "",
        {"OpLabel": 1},
    ),
    "unused lanes and loops go": (
        "ivec2 v = ivec2(b[o], 0); for (int i = 0; i < b[o + 1]; i++) v.y += bitCount(i);"
        "int a[4]; a[v.x & 3] = 1; b[o] = v.x + 1;",
        "",
        {"OpBitCount": 0, "OpVariable": 0},
    ),
    "a small selection becomes a select": (
        "int x = b[o]; if (x > 3) x += 2; else x = -x; b[o] = x;",
        "",
        {"OpSelect": 1, "OpLabel": 1},
    ),
    "a division is not speculated": ("int x = b[o], y = b[o + 1]; if (y != 0) x /= y; b[o] = x;", "", {"OpSelect": 0}),
    "DontFlatten is honoured": ("int x = b[o]; [[dont_flatten]] if (x > 3) x += 2; b[o] = x;", "", {"OpSelect": 0}),
    "an unmarked loop stays": ("for (int i = 0; i < 2; i++) b[o + i] += i + 1;", "", {"OpLoopMerge": 1}),
    "a loop of unknown length stays": (
        "[[unroll]] for (int i = 0; i < (b[o] & 3); i++) b[o + 1 + i]++;",
        "",
        {"OpLoopMerge": 1},
    ),
}


@pytest.mark.parametrize("name", EXPECTATIONS)
def test_what_is_left(name):
    body, top, expected = EXPECTATIONS[name]
    opcodes = checked(glsl(body, top))
    assert {opcode: opcodes.count(opcode) for opcode in expected} == expected


# Each indexes the local array `a` by its counter, so the array goes only if every loop is unrolled.
UNROLLED = {
    "no iterations": "for (int i = 3; i < 3; i++) x += a[i];",
    "downwards in steps": "for (int i = 3; i >= 0; i -= 2) x = x * 3 + a[i];",
    "by shifts": "for (uint i = 1u; i < 4u; i <<= 1) x = x * 3 + a[i];",
    "by a float": "for (float f = 0.0; f < 2.0; f += 0.5) x = x * 3 + a[int(f * 2.0)];",
    "test at the end": "do { x = x * 3 + a[n]; } while (++n < 4);",
    "test in the middle": "while (true) { x = x * 3 + a[n]; if (n == 2) break; n++; x++; }",
    "break": "for (; n < 4; n++) { if (a[n] > 5) break; x += a[n]; }",
    "continue": "for (int i = 0; i < 4; i++) { if (a[i] > 3) { if (x > 2) continue; x++; } x += subgroupAdd(a[i]); }",
    "continue from a switch": "for (int i = 0; i < 4; i++) { switch (a[i]) { case 1: x += 9; continue;"
    " case 2: switch (x & 1) { case 0: continue; } break; case 3: if (x > 4) continue; } if (x > 90) break; x *= 2; }",
    "return": "for (int i = 0; i < 4; i++) { if (a[i] == x) return; x += a[i]; }",
    "inner length from the outer counter": "for (int i = 0; i < 4; i++)"
    "[[unroll]] for (int k = 0; k <= i; k++) x = x * 2 + a[k];",
}


@pytest.mark.parametrize("name", UNROLLED)
def test_unrolling(name):
    start = "int a[4] = int[](b[o], b[o + 1], b[o + 2], b[o + 3]); int x = b[o + 4], n = 0;"
    assert "OpVariable" not in checked(glsl(f"{start} [[unroll]] {UNROLLED[name]} b[o] = x + 1; b[o + 1] = n;"))


def test_a_constant_selection_keeps_the_merge_that_an_early_exit_needs():
    body = """OpSelectionMerge %end None
        OpBranchConditional %true %then %end
        %then = OpLabel
        %skip = OpSLessThan %bool %x %y
        OpBranchConditional %skip %end %rest
        %rest = OpLabel
        OpStore %px %c8
        OpBranch %end
        %end = OpLabel
        OpReturn"""
    assert checked(spirv(body)).count("OpStore") == 1
