"""Inlining over structured control flow."""

import re

import pytest

from programs import checked, glsl, spirv
from support import assemble, body_opcodes, compile_glsl, disassemble, hone, optimise

CALLEES = {
    "both arms return": "if (v > 3) return v * b[1]; else return v / 3;",
    "guard": "if (v > 3) return 1; b[64 + v]++; return v;",
    "in a loop": "for (int i = 0; i < v; i++) if (i * i > v) return i; return -1;",
    "in nested loops": "for (int i = 0; i < 4; i++) { for (int k = i; k < v; k++) if (k == 5) return i + k; v++; }"
    "return v;",
    "in a switch": "switch (v) { case 1: return 7; case 2: v++; case 3: if (v == 3) return 9; break; } return v;",
    "switch in a loop": "while (v < 9) { switch (v) { case 4: return 40; case 2: v += 3; continue; } v++; } return v;",
    "loop in a switch": "switch (v & 1) { case 1: for (int i = 0; i < v; i++) if (i == 4) return i; } return v;",
    "endless loop": "while (true) { if (v > 9) return v; v += 2; }",
    "before a subgroup sum": "for (int i = 0; i < 2; i++) if (v == i) return 0; return subgroupAdd(v);",
}
CALLERS = {
    "once": "b[o] = f(b[o] & 7);",
    "twice": "b[o] = f(b[o] & 7) + f(b[o + 1] & 7);",
    "in a loop's condition and step": "int n = 0; for (int i = b[o]; f(i & 7) != i && n < 4; i += f(n)) n++; b[o] = n;",
}


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("callee", CALLEES)
def test_returns_at_any_depth(callee, caller):
    opcodes = checked(glsl(CALLERS[caller], f"int f(int v) {{ {CALLEES[callee]} }}"))
    assert opcodes.count("OpFunction") == 1
    assert "OpVariable" not in opcodes


HALVE = """%halve = OpFunction %int {control} %unary
    %v = OpFunctionParameter %int
    %start = OpLabel
    %small = OpSLessThan %bool %v %c2
    OpSelectionMerge %rest None
    OpBranchConditional %small %early %rest
    %early = OpLabel
    OpReturnValue %c0
    %rest = OpLabel
    %half = OpSDiv %int %v %c2
    OpReturnValue %half
    OpFunctionEnd"""

SINGLE_BLOCK_LOOP = """OpBranch %loop
    %loop = OpLabel
    %left = OpPhi %int %x %entry %next %loop
    %steps = OpPhi %int %y %entry %more %loop
    %next = OpFunctionCall %int %halve %left
    %more = OpIAdd %int %steps %c1
    %again = OpSGreaterThan %bool %next %c0
    OpLoopMerge %done %loop None
    OpBranchConditional %again %loop %done
    %done = OpLabel
    %result = OpPhi %int %more %loop
    OpStore %px %result
    OpReturn"""


@pytest.mark.parametrize("flags", ["-O", "--inline-entry-points-exhaustive"])
def test_a_call_in_a_single_block_loop(flags):
    assert "OpFunctionCall" not in checked(spirv(SINGLE_BLOCK_LOOP, HALVE.format(control="None")), flags)


def test_dont_inline_is_honoured():
    assert "OpFunctionCall" in checked(spirv(SINGLE_BLOCK_LOOP, HALVE.format(control="DontInline")))


def test_a_kill_under_a_continue_construct_stays_in_a_function():
    source = """#version 450
        layout(location = 0) flat in int n; layout(location = 0) out int colour;
        int step_on(int i) { if (i == n - 2) discard; return i + 1; }
        void main() { for (int i = 0; i < n; i = step_on(i)) colour = i; }"""
    opcodes = body_opcodes(optimise(compile_glsl(source, "frag"), "-O"))
    assert opcodes[-4:] == ["OpFunction", "OpLabel", "OpKill", "OpFunctionEnd"]
    assert opcodes.count("OpFunction") == 2


def test_an_export_stays_and_an_unused_function_goes():
    library = assemble(f"""OpCapability Shader
        OpCapability Linkage
        OpMemoryModel Logical GLSL450
        OpDecorate %halve LinkageAttributes "halve" Export
        %bool = OpTypeBool
        %int = OpTypeInt 32 1
        %c0 = OpConstant %int 0
        %c2 = OpConstant %int 2
        %unary = OpTypeFunction %int %int
        {HALVE.format(control="None")}
        %unused = OpFunction %int None %unary
        %w = OpFunctionParameter %int
        %body = OpLabel
        OpReturnValue %w
        OpFunctionEnd""")
    text = disassemble(optimise(library, "-O", target_env="spv1.3"))
    assert text.count("OpFunction ") == 1
    assert '"halve" Export' in text


def test_recursion_is_an_error():
    recursive = HALVE.format(control="None").replace("OpSDiv %int %v %c2", "OpFunctionCall %int %halve %v")
    result = hone("opt", "-O", "-", "-o", "-", stdin=spirv(SINGLE_BLOCK_LOOP, recursive), status=2)
    assert "recursion" in result.stderr


def test_size_mode_keeps_a_large_function_and_inlines_a_small_one():
    top = """int counter;
        int small(int v) { return v + 1; }
        int large(int v) {
            for (int i = 0; i < v; i++) { if (b[i] > 3) counter += v * b[i + 1] / 5; v ^= i / 3; }
            return v;
        }"""
    calls = "".join(f"b[o + {i}] = large(small(b[o + {i}] & 3));" for i in range(6))
    opcodes = checked(glsl(f"counter = 1; {calls} b[o + 7] = counter;".replace("b[o", "b[64 + o"), top), "-Os")
    assert (opcodes.count("OpFunction"), opcodes.count("OpFunctionCall")) == (2, 6)


PARAMETERS = {
    "changed in a loop": ("inout int v, int w", "for (; v < w; v += 3) if (v == 4) return 1; return v;"),
    "changed on one path": ("inout int v, int w", "if (w > 2) return 7; v += w; return v;"),
    "only written": ("out int v, int w", "v = w * 2; if (w == 3) return 0; v++; return w;"),
    "both changed": ("inout int v, inout int w", "v += w; w ^= v; return v - w;"),
}


@pytest.mark.parametrize("case", PARAMETERS)
def test_each_copy_hands_back_what_it_did_to_its_parameters(case):
    parameters, body = PARAMETERS[case]
    caller = "int x = b[o] & 7, y = b[o + 1] & 7; int r = f(x, y); r += 16 * f(y, x); b[o] = r + 256 * x + 65536 * y;"
    assert "OpVariable" not in checked(glsl(caller, f"int f({parameters}) {{ {body} }}"))


@pytest.mark.parametrize("flags", [["-O"], ["-Os"], ["--inline-entry-points-exhaustive", "--ssa-rewrite", "-O"]])
@pytest.mark.parametrize("argument", ["%global", "%handed"])
def test_a_global_that_is_passed_by_reference_sees_the_callees_stores(flags, argument):
    """DXC passes it as it is, to a parameter that claims to point at a local."""
    functions = """%to_private = OpTypePointer Private %int
        %global = OpVariable %to_private Private
        %by_reference = OpTypeFunction %int %local
        %f = OpFunction %int None %by_reference
        %p = OpFunctionParameter %local
        %start = OpLabel
        OpStore %global %c3
        %seen = OpLoad %int %p
        OpReturnValue %seen
        OpFunctionEnd
        %twice = OpFunction %int None %by_reference
        %handed = OpFunctionParameter %local
        %begin = OpLabel
        OpStore %global %c1
        %first = OpFunctionCall %int %f ARGUMENT
        OpStore %global %c2
        %second = OpFunctionCall %int %f ARGUMENT
        %sum = OpIAdd %int %first %second
        OpReturnValue %sum
        OpFunctionEnd""".replace("ARGUMENT", argument)
    body = "%result = OpFunctionCall %int %twice %global\nOpStore %px %result\nOpReturn"
    assert re.search(r"OpStore %\w+ %int_6\b", disassemble(optimise(spirv(body, functions), *flags)))
