"""The flags that set, freeze and fold specialisation constants."""

import re

import pytest

from execution import Side, assert_same
from support import BUILD, assemble, compile_glsl, disassemble, hone, optimise, run, tool, validate

TYPES = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"


def holding(type_name):
    return compile_glsl(
        f"{TYPES}layout(constant_id = 3) const {type_name} K = {type_name}(1);"
        "layout(binding = 0) buffer B { double x; }; void main() { x = double(K); }"
    )


def defaults(module):
    return re.findall(r"OpSpecConstant.*", disassemble(module))


@pytest.mark.parametrize(
    ("type_name", "values"),
    [
        ("bool", ["false", "true"]),
        ("int8_t", ["-128", "127", "0xff"]),
        ("uint16_t", ["65535"]),
        ("int", ["-2147483648", "0x80000000", "010", "+5"]),
        ("uint", ["4294967295"]),
        ("int64_t", ["-9223372036854775808", "4294967296"]),
        ("float16_t", ["-0.5", "65504"]),
        ("float", ["3", "-0", "1.25e3", ".1", "1.5E-07", "0x1.8p-1", "1.0000000596046448"]),
        ("double", ["0.1", "1e300"]),
    ],
)
def test_values_are_read_as_spirv_opt_reads_them(type_name, values):
    module = holding(type_name)
    for value in values:
        flag = f"--set-spec-const-default-value=99:1 3:{value}"
        theirs = tool("spirv-opt", flag, "-", "-o", "-", stdin=module, text=False).stdout
        assert defaults(optimise(module, flag)) == defaults(theirs) != [], value


def test_a_value_may_be_given_as_bits():
    output = optimise(holding("float"), "--set-spec-const-default-value", "3:bits=0x40200000")
    assert defaults(output)[0] == "OpSpecConstant %float 2.5"
    output = optimise(holding("bool"), "--set-spec-const-default-value", "3:0")
    assert defaults(output)[0] == "OpSpecConstantFalse %bool"


@pytest.mark.parametrize(
    ("type_name", "value"),
    [("bool", "yes"), ("int8_t", "128"), ("uint", "-1"), ("int", "1.5"), ("float", "1e39"), ("float", "1,5")],
)
def test_a_value_must_fit_its_type(type_name, value):
    result = hone("opt", f"--set-spec-const-default-value=3:{value}", "-o", "-", stdin=holding(type_name), status=2)
    assert f"'{value}' is not a value for specialisation constant 3" in result.stderr


@pytest.mark.parametrize("text", ["", "3", "3:", "x:1", "3:1 3:2", "3:1:2", "4294967296:1"])
def test_a_malformed_list_is_refused(text):
    result = hone("opt", f"--set-spec-const-default-value={text}", "-o", "-", status=2)
    assert "--set-spec-const-default-value" in result.stderr


DERIVED = f"""{TYPES}
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int N = 2;
layout(constant_id = 2) const bool ON = false;
layout(constant_id = 3) const float F = 1;
const ivec3 V = ivec3(N, N * 3 - 1, -N).zyx / 2;
const int64_t WIDE = int64_t(N) << 33;
layout(binding = 0) buffer B {{ int x[]; }};
void main() {{
    int local[N + 1];
    for (int i = 0; i <= N; i++) local[i] = i * V.y + V.x;
    uint at = gl_GlobalInvocationID.x;
    x[at] = local[uint(x[at]) % (N + 1)] + (ON && N > 3 ? int(WIDE >> 30) : 9) + int(F) + int(gl_WorkGroupSize.x);
}}"""


@pytest.mark.parametrize("target_env", ["vulkan1.1", "vulkan1.3"])
def test_freezing_equals_specialising_in_the_driver(target_env):
    module = compile_glsl(DERIVED, target_env=target_env)
    output = optimise(module, "--set-spec-const-default-value", "0:4 1:5 2:true 3:7.5", "--freeze-spec-const")
    assert "Spec" not in disassemble(output)
    assert_same(Side(module, spec={0: 4, 1: 5, 2: True, 3: 7.5}), output)


def test_an_array_must_keep_an_element():
    flags = ["--set-spec-const-default-value=1:-1", "--freeze-spec-const"]
    assert "length below 1" in hone("opt", *flags, "-o", "-", stdin=compile_glsl(DERIVED), status=2).stderr


def test_folding_leaves_what_is_open_or_undefined():
    module = assemble("""
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %open SpecId 0
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %six = OpConstant %uint 6
        %open = OpSpecConstant %uint 1
        %square = OpSpecConstantOp %uint IMul %six %six
        %sum = OpSpecConstantOp %uint IAdd %square %open
        %undefined = OpSpecConstantOp %uint UDiv %six %zero
        %main = OpFunction %void None %fn
        %entry = OpLabel
        OpReturn
        OpFunctionEnd""")
    text = disassemble(optimise(module, "--fold-spec-const-op-composite"))
    assert re.findall(r"OpSpecConstantOp %uint (\w+ %\w+)", text) == ["IAdd %uint_36", "UDiv %uint_6"]


def test_types_that_become_equal_are_merged():
    source = """#version 450
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #pragma use_vulkan_memory_model
        layout(constant_id = 0) const uint N = 16;
        layout(binding = 0) buffer B { float x[]; };
        #define MATRIX(n) coopmat<float, gl_ScopeSubgroup, n, 16, gl_MatrixUseAccumulator>
        void main() {
            MATRIX(N) a = MATRIX(N)(1.0);
            MATRIX(16) b = MATRIX(16)(2.0);
            coopMatStore(a + a, x, 0, 16, 0);
            coopMatStore(b + b, x, 256, 16, 0);
        }"""
    module = compile_glsl(source, target_env="vulkan1.3")
    assert disassemble(module).count("OpTypeCooperativeMatrixKHR") == 2
    assert disassemble(optimise(module, "--freeze-spec-const")).count("OpTypeCooperativeMatrixKHR") == 1


SIZED = """#version 450
layout(constant_id = 0) const int N = 2;
layout(binding = 0) buffer Results { vec4 result; };
"""
FORBIDDEN = {
    "a size below 1": ("comp", "layout(local_size_x_id = 0) in; void main() { result.x = N; }", 1, 0),
    "does not divide into quads": (
        "comp",
        "#extension GL_KHR_compute_shader_derivatives : require\n"
        "layout(local_size_x_id = 0, local_size_y = 2, derivative_group_quadsKHR) in; void main() {}",
        4,
        3,
    ),
    "members that overlap": (
        "comp",
        "layout(binding = 1) uniform U { vec4 a[N]; layout(offset = 64) vec4 b; }; void main() { result = a[0] + b; }",
        4,
        5,
    ),
    "elements that overlap": (
        "comp",
        "struct S { vec4 a[N]; }; layout(binding = 1) uniform U { S s[3]; }; void main() { result = s[1].a[0]; }",
        2,
        3,
    ),
    "locations that another has": (
        "vert",
        "layout(location = 0) in vec4 a[N]; layout(location = 3) in vec4 b; void main() { result = a[0] + b; }",
        3,
        4,
    ),
}


@pytest.mark.parametrize("fault", FORBIDDEN)
def test_values_that_give_an_invalid_module_are_refused(fault):
    stage, source, allowed, forbidden = FORBIDDEN[fault]
    module = compile_glsl(SIZED + source, stage)
    optimise(module, f"--set-spec-const-default-value=0:{allowed}", "--freeze-spec-const")
    flags = [f"--set-spec-const-default-value=0:{forbidden}", "--freeze-spec-const"]
    assert fault in hone("opt", *flags, "-", "-o", "-", stdin=module, status=2).stderr
    validate(run(BUILD / "example-specialize", f"0:{allowed:08x}", stdin=module, text=False).stdout)
    assert fault in run(BUILD / "example-specialize", f"0:{forbidden:08x}", stdin=module, status=1).stderr


@pytest.mark.parametrize(
    ("value", "fault"),
    [(2, "no member at its index"), (4, "not the number of its members")],
    ids=["extract", "construct"],
)
def test_code_must_fit_the_new_length(value, fault):
    source = "void main() { vec4 a[3] = vec4[](result, result.yxzw, result.zxyw); result = a[2]; }"
    text = disassemble(compile_glsl(SIZED + source)).replace("%uint_3 = OpConstant", "%uint_3 = OpSpecConstant")
    if value == 2:
        text = re.sub(
            r"(%\d+) = OpCompositeConstruct (%_arr\S+).*",
            r"\1 = OpUndef \2\n%x = OpCompositeExtract %v4float \1 2",
            text,
        )
    optimise(assemble(text), "--freeze-spec-const")
    module = assemble(text.replace("OpSpecConstant %uint 3", f"OpSpecConstant %uint {value}"))
    assert fault in hone("opt", "--freeze-spec-const", "-", "-o", "-", stdin=module, status=2).stderr
