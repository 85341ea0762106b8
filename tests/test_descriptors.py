"""The flags that split, flatten or switch on arrays and structs of descriptors, and the other single repairs."""

import re

import pytest

from execution import assert_same, execute
from support import DATA, assemble, body_opcodes, compile_glsl, disassemble, hone, optimise, spirv_opt

FOLDER = DATA / "legalize"

ARRAYS = """#version 460
#extension GL_EXT_samplerless_texture_functions : require
layout(binding = 0) buffer Results { vec4 results[]; };
layout(binding = 1) uniform Settings { uint which; };
layout(binding = 2) uniform texture2D pages[3];
layout(binding = 5) readonly buffer Table { vec4 rows[]; } tables[2];
void main() { results[gl_WorkGroupID.x] = %s; }
"""
CONSTANT = "texelFetch(pages[2], ivec2(1), 0) + tables[1].rows[which]"
VARIABLE = "texelFetch(pages[which % 3], ivec2(1), 0) + tables[which & 1].rows[0]"


def bindings_of(module: bytes) -> dict[str, int]:
    text = disassemble(module, raw_ids=True)
    names = dict(re.findall(r'OpName (%\d+) "(.*)"', text))
    bindings = re.findall(r"OpDecorate (%\d+) Binding (\d+)", text)
    return {names[variable]: int(binding) for variable, binding in bindings if names[variable]}


@pytest.mark.parametrize("flag", ["--descriptor-scalar-replacement", "--descriptor-array-scalar-replacement"])
def test_each_element_gets_its_own_binding(flag):
    module = compile_glsl(ARRAYS % CONSTANT)
    output = optimise(module, flag)
    assert bindings_of(output) == {"pages[2]": 4, "tables[1]": 6}
    assert_same(spirv_opt(module, flag), output)


def test_preserved_bindings_are_all_split_off():
    output = optimise(compile_glsl(ARRAYS % CONSTANT), "--descriptor-scalar-replacement", "--preserve-bindings", "-O")
    assert {"pages[0]": 2, "pages[1]": 3, "tables[0]": 5}.items() <= bindings_of(output).items()


def test_splitting_structs_leaves_arrays():
    output = optimise(compile_glsl(ARRAYS % CONSTANT), "--descriptor-composite-scalar-replacement")
    assert bindings_of(output)["pages"] == 2


@pytest.mark.parametrize("name", ["tex-global-struct", "tex-global-struct-array"])
def test_members_get_the_bindings_that_spirv_opt_gives(name):
    module = (FOLDER / f"{name}.spv").read_bytes()
    flags = ["--legalize-hlsl", "--descriptor-composite-scalar-replacement", "--eliminate-dead-code-aggressive"]
    assert bindings_of(optimise(module, *flags)) == bindings_of(spirv_opt(module, *flags))


def test_variable_index_becomes_a_switch():
    module = compile_glsl(ARRAYS % VARIABLE)
    output = optimise(module, "--replace-desc-array-access-using-var-index")
    assert body_opcodes(output).count("OpImageFetch") == 3
    assert not re.search(r"OpAccessChain \S+ %(pages|tables) %\d", disassemble(output))
    assert_same(module, output, seeds=range(1, 5))


def test_variable_index_does_not_stop_splitting():
    module = compile_glsl(ARRAYS % VARIABLE)
    switched = optimise(module, "--replace-desc-array-access-using-var-index")
    theirs = spirv_opt(switched, "--descriptor-scalar-replacement")
    assert_same(theirs, optimise(module, "--descriptor-scalar-replacement"), seeds=range(1, 5))


def test_index_past_the_last_descriptor_is_an_error():
    module = compile_glsl(ARRAYS % "texelFetch(pages[which * 0 + 3], ivec2(1), 0)")
    result = hone("opt", "-O", "--descriptor-scalar-replacement", "-", "-o", "-", stdin=module, status=2)
    assert "'pages' has 3 descriptors, so there is none at index 3" in result.stderr


@pytest.mark.parametrize("flag", ["--legalize-multidim-array", "--legalize-hlsl"])
def test_arrays_of_arrays_are_flattened(flag):
    flat = ARRAYS.replace("pages[3]", "pages[6]") % "texelFetch(pages[(which & 1) * 3 + 2], ivec2(1), 0)"
    nested = ARRAYS.replace("pages[3]", "pages[2][3]") % "texelFetch(pages[which & 1][2], ivec2(1), 0)"
    assert_same(compile_glsl(flat), optimise(compile_glsl(nested), flag), seeds=(1, 2, 3, 4))


def test_split_input_attachments_take_consecutive_indices():
    source = """#version 450
        layout(input_attachment_index = 1, binding = 4) uniform subpassInput layers[3];
        layout(location = 0) out vec4 colour;
        void main() { colour = subpassLoad(layers[0]) + subpassLoad(layers[2]); }"""
    text = disassemble(optimise(compile_glsl(source, "frag"), "--descriptor-scalar-replacement"))
    assert sorted(re.findall(r"%layers_(\d)_ InputAttachmentIndex (\d)", text)) == [("0", "1"), ("2", "3")]


@pytest.mark.parametrize(
    "flag", ["--replace-desc-array-access-using-var-index", "--descriptor-scalar-replacement", "-O"]
)
def test_block_match_images_stay_decorated(flag):
    source = """#version 450
        #extension GL_QCOM_image_processing : require
        #extension GL_QCOM_image_processing2 : require
        layout(binding = 0) uniform Settings { uint which; };
        layout(binding = 1) uniform texture2D pictures[2];
        layout(binding = 3) uniform sampler samplers[2];
        layout(binding = 5) uniform sampler2D targets[2];
        layout(binding = 7) uniform sampler2DArray weights[2];
        layout(binding = 9) uniform sampler2D plain;
        layout(location = 0) out vec4 colour;
        void main() {
            const uvec2 at = uvec2(0), size = uvec2(4);
            colour = textureBlockMatchWindowSADQCOM(
                targets[which], at, sampler2D(pictures[which], samplers[1]), at, size);
            colour += textureWeightedQCOM(plain, vec2(0), weights[which]);
        }"""
    module = compile_glsl(source, "frag", target_env="vulkan1.2")
    assert "BlockMatchSamplerQCOM" in disassemble(optimise(module, flag))


@pytest.mark.parametrize("index", ["uint", "int8_t", "uint64_t"])
def test_a_switch_takes_any_index_and_storage_only_types(index):
    source = f"""#version 450
        #extension GL_EXT_shader_16bit_storage : require
        #extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
        #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
        #extension GL_EXT_shader_64bit_indexing : require
        layout(binding = 0) buffer Results {{ vec2 result; uint which; }};
        layout(binding = 1) readonly buffer Table {{ f16vec2 row; }} tables[130];
        void main() {{ result = vec2(tables[{index}(which)].row); }}"""
    output = optimise(compile_glsl(source), "--replace-desc-array-access-using-var-index")
    assert body_opcodes(output).count("OpLoad") == 131


COMPUTE = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%seven = OpConstant %uint 7
%block = OpTypeStruct %uint
%block_ptr = OpTypePointer StorageBuffer %block
%stored_ptr = OpTypePointer StorageBuffer %uint
%local_ptr = OpTypePointer Function %uint
%main_type = OpTypeFunction %void
%add_type = OpTypeFunction %void %local_ptr
%buffer = OpVariable %block_ptr StorageBuffer
%add = OpFunction %void DontInline %add_type
%number = OpFunctionParameter %local_ptr
%add_entry = OpLabel
%old = OpLoad %uint %number
%new = OpIAdd %uint %old %seven
OpStore %number %new
OpReturn
OpFunctionEnd
%main = OpFunction %void None %main_type
%entry = OpLabel
{}
OpReturn
OpFunctionEnd
"""


def result_of(module: bytes) -> int:
    return execute(module, groups=(1, 1, 1), buffers={"0.0": [5]})["0.0"][0]


def test_storage_class_follows_the_variable():
    module = assemble(COMPUTE.format("%at = OpAccessChain %local_ptr %buffer %zero\nOpStore %at %seven"))
    assert result_of(optimise(module, "--fix-storage-class")) == 7


@pytest.mark.parametrize(
    "flags",
    [["--fix-func-call-param"], ["--legalize-hlsl"], ["--legalize-hlsl", "--fix-func-call-param"]],
    ids=" ".join,
)
def test_part_of_a_buffer_as_an_argument(flags):
    module = assemble(
        COMPUTE.format("%at = OpAccessChain %stored_ptr %buffer %zero\n%r = OpFunctionCall %void %add %at")
    )
    assert result_of(optimise(module, *flags)) == 12


@pytest.mark.parametrize("flag", ["--dedupe-interlock-invocation", "--legalize-hlsl"])
def test_one_critical_section_covers_all(flag):
    source = """#version 460
        #extension GL_ARB_fragment_shader_interlock : require
        layout(binding = 0) buffer B { uint a, b, c, d; };
        void main() {
            a += 1; beginInvocationInterlockARB(); if (a > 1) { b = 2; } c = 3; endInvocationInterlockARB(); d = 4;
        }"""
    text = re.sub(r".*InvocationInterlockEXT\n", "", disassemble(compile_glsl(source, "frag")))
    text = re.sub(
        r"(OpStore \S+ %uint_[23]\n)", r"OpBeginInvocationInterlockEXT\n\1OpEndInvocationInterlockEXT\n", text
    )
    opcodes = body_opcodes(optimise(assemble(text), flag))
    order = [op[2:7] for op in opcodes if op in ("OpStore", "OpSelectionMerge") or "Interlock" in op]
    assert order == ["Store", "Begin", "Selec", "Store", "Store", "EndIn", "Store"]


def test_a_name_in_a_message_cannot_drive_the_terminal():
    module = compile_glsl(ARRAYS % "texelFetch(pages[which * 0 + 3], ivec2(1), 0)").replace(b"pages", b"\x1b[2J\n")
    result = hone("opt", "-O", "--descriptor-scalar-replacement", "-", "-o", "-", stdin=module, status=2)
    assert r"'\x1b[2J\x0a' has 3 descriptors" in result.stderr
