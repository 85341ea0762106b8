"""What withdraws Vulkan's float liberties, as docs/floats.md lists it. Adding zero is the rewrite that shows them."""

import pytest

from support import assemble, body_opcodes, compile_glsl, optimise

SHADER = """
OpCapability Shader
OpCapability Float64
{capabilities}
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main" %input %output
{modes}
OpDecorate %input Location 0
OpDecorate %output Location 0
{decorations}
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%double = OpTypeFloat 64
%no_liberties = OpConstant %uint 0
%all_liberties = OpConstant %uint 0x7000F
%zero = OpConstant %float 0
%in = OpTypePointer Input %float
%out = OpTypePointer Output %float
%input = OpVariable %in Input
%output = OpVariable %out Output
%main = OpFunction %void None %signature
%entry = OpLabel
%x = OpLoad %float %input
%sum = OpFAdd %float %x %zero
OpStore %output %sum
OpReturn
OpFunctionEnd
"""
CONTROLS_2 = 'OpCapability FloatControls2\nOpExtension "SPV_KHR_float_controls2"'
MODES = ["DenormPreserve", "DenormFlushToZero", "SignedZeroInfNanPreserve", "RoundingModeRTE", "RoundingModeRTZ"]


def keeps_sum(*flags, capabilities="", modes="", decorations="") -> bool:
    source = SHADER.format(capabilities=capabilities, modes=modes, decorations=decorations)
    return "OpFAdd" in body_opcodes(optimise(assemble(source, target_env="vulkan1.2"), "-O", *flags))


def test_the_default_takes_the_liberties_and_strict_float_does_not():
    assert not keeps_sum()
    assert keeps_sum("--strict-float")


@pytest.mark.parametrize("mode", MODES)
def test_an_execution_mode_binds_only_its_own_width(mode):
    capability = f"OpCapability {mode}"
    assert keeps_sum(capabilities=capability, modes=f"OpExecutionMode %main {mode} 32")
    assert not keeps_sum(capabilities=capability, modes=f"OpExecutionMode %main {mode} 64")
    assert not keeps_sum(capabilities=capability)


@pytest.mark.parametrize(
    ("default", "kept"),
    [
        ("%float %all_liberties", False),
        ("%float %no_liberties", True),
        ("%double %all_liberties", True),
    ],
)
def test_fast_math_default(default, kept):
    assert keeps_sum(capabilities=CONTROLS_2, modes=f"OpExecutionModeId %main FPFastMathDefault {default}") == kept


@pytest.mark.parametrize(
    ("decoration", "kept"),
    [
        ("%sum NoContraction", True),
        ("%output Invariant", True),
        ("%sum RelaxedPrecision", False),
        ("%sum FPFastMathMode None", True),
        ("%sum FPFastMathMode NotNaN|NotInf", True),
        ("%sum FPFastMathMode NotNaN|NotInf|NSZ|AllowRecip|AllowContract|AllowReassoc|AllowTransform", False),
    ],
)
def test_decorations(decoration, kept):
    assert keeps_sum(capabilities=CONTROLS_2, decorations=f"OpDecorate {decoration}") == kept


def test_invariance_spreads_through_calls_memory_and_branches_and_no_further():
    source = """#version 450
        layout(location = 0) in vec4 a;
        layout(location = 0) out float free;
        invariant gl_Position;
        vec4 scaled(vec4 v) { return v * 1.0; }
        void scale(inout vec4 v) { v = scaled(v); }
        void main() {
            vec4 kept[2] = vec4[](a, a);
            scale(kept[gl_VertexIndex]);
            if (a.x + 0.0 > a.y) gl_Position = kept[1];
            free = a.z - 0.0;
        }"""
    opcodes = body_opcodes(optimise(compile_glsl(source, "vert"), "-O"))
    assert {"OpVectorTimesScalar", "OpFAdd"} <= set(opcodes)
    assert "OpFSub" not in opcodes


def library(header: str, declarations: str, body: str, type: str = "%float") -> bytes:
    source = f"""OpCapability Linkage
        {header}
        OpDecorate %f LinkageAttributes "f" Export
        {declarations}
        %signature = OpTypeFunction {type} {type}
        %f = OpFunction {type} None %signature
        %x = OpFunctionParameter {type}
        %entry = OpLabel
        {body}
        OpReturnValue %result
        OpFunctionEnd"""
    return optimise(assemble(source, target_env="spv1.5"), "-O", target_env="spv1.5")


def test_a_kernel_has_no_liberties():
    header = "OpCapability Kernel\nOpCapability Addresses\nOpMemoryModel Physical64 OpenCL"
    module = library(header, "%float = OpTypeFloat 32\n%zero = OpConstant %float 0", "%result = OpFMul %float %x %zero")
    assert "OpFMul" in body_opcodes(module)


@pytest.mark.parametrize(
    ("capability", "extension", "type"),
    [
        ("BFloat16TypeKHR", "SPV_KHR_bfloat16", "16 BFloat16KHR"),
        ("Float8EXT", "SPV_EXT_float8", "8 Float8E4M3EXT"),
        ("Float8EXT", "SPV_EXT_float8", "8 Float8E5M2EXT"),
    ],
)
@pytest.mark.parametrize(
    "body",
    [
        "%result = OpFConvert %float %small_two",
        "%rounded = OpFConvert %small %two\n%result = OpFConvert %float %rounded",
    ],
)
def test_other_encodings_are_not_read_as_ieee(capability, extension, type, body):
    header = f"""OpCapability Shader\nOpCapability Float16\nOpCapability Int8\nOpCapability {capability}
        OpExtension "{extension}"\nOpMemoryModel Logical GLSL450"""
    declarations = f"""%float = OpTypeFloat 32\n%small = OpTypeFloat {type}
        %two = OpConstant %float 2.1\n%small_two = OpConstant %small 0x1p+1"""
    assert body_opcodes(library(header, declarations, body)).count("OpFConvert") == body.count("OpFConvert")


@pytest.mark.parametrize(
    ("precision", "factor", "products"), [("highp", 300, 1), ("mediump", 300, 2), ("highp", 1e30, 2)]
)
def test_constants_are_not_merged_out_of_range(precision, factor, products):
    source = f"""#version 310 es
        precision {precision} float;
        layout(location = 0) in float x;
        layout(location = 0) out float y;
        void main() {{ y = x * {float(factor)} * {float(factor)}; }}"""
    assert body_opcodes(optimise(compile_glsl(source, "frag"), "-O")).count("OpFMul") == products
