"""Small compute shaders over one buffer of integers, and the check that optimising them changes no result."""

from execution import assert_same
from support import assemble, body_opcodes, compile_glsl, optimise


def glsl(body: str, top: str = "", *flags: str) -> bytes:
    """A shader whose main runs `body`, with the buffer's integers in `b` and this invocation's eight from `o` on."""
    source = f"""#version 460
        #extension GL_EXT_control_flow_attributes : require
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer B {{ int b[]; }};
        {top}
        void main() {{ int o = int(gl_GlobalInvocationID.x) * 8; {body} }}"""
    return compile_glsl(source, "comp", *flags)


def spirv_text(body: str, functions: str = "") -> str:
    """A shader whose main has the blocks `body`, entered with %x and %y loaded from the pointers %px and %py."""
    constants = "\n".join(f"%{i} = OpConstant %int {i}".replace("%", "%c", 1) for i in range(9))
    return f"""OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %id
        OpExecutionMode %main LocalSize 8 1 1
        OpDecorate %id BuiltIn GlobalInvocationId
        OpDecorate %pairs ArrayStride 8
        OpDecorate %B Block
        OpMemberDecorate %B 0 Offset 0
        OpDecorate %b DescriptorSet 0
        OpDecorate %b Binding 0
        %void = OpTypeVoid
        %bool = OpTypeBool
        %true = OpConstantTrue %bool
        %false = OpConstantFalse %bool
        %int = OpTypeInt 32 1
        %ivec2 = OpTypeVector %int 2
        %ivec3 = OpTypeVector %int 3
        {constants}
        %pairs = OpTypeRuntimeArray %ivec2
        %B = OpTypeStruct %pairs
        %to_B = OpTypePointer StorageBuffer %B
        %to_int = OpTypePointer StorageBuffer %int
        %to_id = OpTypePointer Input %ivec3
        %local = OpTypePointer Function %int
        %action = OpTypeFunction %void
        %unary = OpTypeFunction %int %int
        %b = OpVariable %to_B StorageBuffer
        %id = OpVariable %to_id Input
        {functions}
        %main = OpFunction %void None %action
        %entry = OpLabel
        %ids = OpLoad %ivec3 %id
        %index = OpCompositeExtract %int %ids 0
        %px = OpAccessChain %to_int %b %c0 %index %c0
        %py = OpAccessChain %to_int %b %c0 %index %c1
        %x = OpLoad %int %px
        %y = OpLoad %int %py
        {body}
        OpFunctionEnd"""


def spirv(body: str, functions: str = "") -> bytes:
    return assemble(spirv_text(body, functions))


def checked(module: bytes, *flags: str) -> list[str]:
    """Optimises, with -O unless other flags are given, and compares the results. Returns the output's opcodes."""
    output = optimise(module, *(flags or ["-O"]))
    assert_same(module, output, seeds=(1, 2))
    return body_opcodes(output)
