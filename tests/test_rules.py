"""Rules of SPIR-V and Vulkan that an otherwise sound rewrite can break."""

import re

import pytest

from programs import checked, glsl, spirv, spirv_text
from support import assemble, body_opcodes, compile_glsl, disassemble, optimise


def test_unrolling_leaves_no_negative_index():
    body = "int s = 0; [[unroll]] for (int i = 0; i < 3; i++) if (i > abs(b[o])) s += t[i - 1]; b[o] = s;"
    assert "OpLoopMerge" not in checked(glsl(body, "const int t[2] = int[](5, 7);"))


@pytest.mark.parametrize(
    ("small", "wide"), [("float16_t", "float"), ("f16vec2", "vec2"), ("int16_t", "int"), ("u8vec2", "uvec2")]
)
def test_a_type_that_is_only_for_storage_gets_no_phi(small, wide):
    source = f"""#version 460
        #extension GL_EXT_control_flow_attributes : require
        #extension GL_EXT_shader_16bit_storage : require
        #extension GL_EXT_shader_8bit_storage : require
        layout(binding = 0) uniform U {{ {small} given[4]; }};
        layout(binding = 1) buffer B {{ {wide} sum; int n; {small} last; }};
        void main() {{
            int i = 0;
            [[unroll]] for (;; i++) {{ sum += {wide}(given[i]); if (n == i) break; if (i == 2) break; }}
            last = given[i];
        }}"""
    assert "OpPhi" in body_opcodes(optimise(compile_glsl(source), "-O"))


WAITS = {
    "buffer": ("layout(binding = 0) coherent buffer F { int flag; };", "flag"),
    "image": ("layout(binding = 0, r32i) coherent uniform iimage2D flags;", "imageLoad(flags, ivec2(0)).x"),
}


@pytest.mark.parametrize("model", ["", "#pragma use_vulkan_memory_model"], ids=["GLSL450", "Vulkan"])
@pytest.mark.parametrize("name", WAITS)
def test_a_loop_that_waits_on_coherent_memory_stays(name, model):
    top, flag = WAITS[name]
    source = f"""#version 460
        #extension GL_KHR_memory_scope_semantics : require
        {model}
        {top}
        layout(binding = 1) buffer B {{ int done; }};
        void main() {{ while ({flag} == 0) {{}} done = 1; }}"""
    assert "OpLoopMerge" in body_opcodes(optimise(compile_glsl(source), "-O"))


@pytest.mark.parametrize(("qualifier", "reads"), [("coherent", 0), ("volatile", 1)])
def test_an_unused_image_read_stays_only_if_volatile(qualifier, reads):
    module = glsl("imageLoad(picture, ivec2(o));", f"layout(binding = 1, r32i) {qualifier} uniform iimage2D picture;")
    assert body_opcodes(optimise(module, "-O")).count("OpImageRead") == reads


def test_an_index_into_a_local_does_not_come_to_choose_a_buffer():
    top = "struct Pair { int x, y; }; layout(binding = 1) uniform U { int x, y; } u[2];"
    body = "Pair copy[2] = Pair[](Pair(u[0].x, u[0].y), Pair(u[1].x, u[1].y)); b[o] = copy[b[o] & 1].x;"
    listing = disassemble(optimise(glsl(body, top), "-O"))
    assert set(re.findall(r"OpAccessChain \S+ %u (\S+)", listing)) == {"%int_0", "%int_1"}


def test_a_speculated_sum_may_wrap():
    body = """%small = OpSLessThan %bool %x %c8
        OpSelectionMerge %end None
        OpBranchConditional %small %then %end
        %then = OpLabel
        %sum = OpIAdd %int %x %c8
        OpBranch %end
        %end = OpLabel
        %result = OpPhi %int %sum %then %y %entry
        OpStore %px %result
        OpReturn"""
    text = spirv_text(body).replace("OpMemberDecorate", "OpDecorate %sum NoSignedWrap\nOpMemberDecorate")
    text = text.replace("OpMemoryModel", 'OpExtension "SPV_KHR_no_integer_wrap_decoration"\nOpMemoryModel')
    listing = disassemble(optimise(assemble(text), "-O"))
    assert "OpSelect " in listing
    assert "NoSignedWrap" not in listing


@pytest.mark.parametrize("flags", [[], ["-O"]])
def test_reflection_stays_after_the_function_that_it_names(flags):
    module = assemble("""OpCapability Shader
        OpExtension "SPV_KHR_non_semantic_info"
        %set = OpExtInstImport "NonSemantic.ClspvReflection.5"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %name = OpString "main"
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %action = OpTypeFunction %void
        %main = OpFunction %void None %action
        %entry = OpLabel
        OpReturn
        OpFunctionEnd
        %kernel = OpExtInst %void %set Kernel %main %name
        %argument = OpExtInst %void %set ArgumentStorageBuffer %kernel %zero %zero %zero""")
    assert body_opcodes(optimise(module, *flags))[-3:] == ["OpFunctionEnd", "OpExtInst", "OpExtInst"]


def test_a_copy_of_a_read_only_buffer_outlives_a_store_through_an_address():
    source = """#version 460
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Address { int value; };
        layout(push_constant) uniform P { Address address; int i; };
        layout(binding = 0) readonly buffer B { int given[2]; };
        void main() { int copy[2] = given; address.value = 1; address.value += copy[i]; }"""
    assert "OpVariable" in body_opcodes(optimise(compile_glsl(source), "-O"))


def test_a_variable_that_another_starts_by_pointing_to_is_in_use():
    source = """OpCapability Shader
        OpCapability VariablePointers
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %target %holder
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %int = OpTypeInt 32 1
        %relaxed = OpConstant %int 0
        %one = OpConstant %int 1
        %to_int = OpTypePointer Workgroup %int
        %to_pointer = OpTypePointer Private %to_int
        %action = OpTypeFunction %void
        %target = OpVariable %to_int Workgroup
        %holder = OpVariable %to_pointer Private %target
        %count = OpFunction %void DontInline %action
        %start = OpLabel
        %pointer = OpLoad %to_int %holder
        %old = OpAtomicIIncrement %int %pointer %one %relaxed
        OpReturn
        OpFunctionEnd
        %main = OpFunction %void None %action
        %entry = OpLabel
        STORE
        %call = OpFunctionCall %void %count
        OpReturn
        OpFunctionEnd"""
    for stores in (0, 1):
        module = assemble(source.replace("STORE", "OpStore %target %one" * stores), target_env="vulkan1.3")
        assert body_opcodes(optimise(module, "-O")).count("OpStore") == stores


@pytest.mark.parametrize("selector", ["%y", "%c1"])
def test_a_conditional_may_fall_through_without_a_merge(selector):
    module = spirv(f"""OpSelectionMerge %end None
        OpSwitch {selector} %end 1 %first 2 %second
        %first = OpLabel
        %skip = OpSLessThan %bool %x %c4
        OpBranchConditional %skip %second %rest
        %rest = OpLabel
        OpStore %px %c0
        OpBranch %second
        %second = OpLabel
        OpStore %py %c8
        OpBranch %end
        %end = OpLabel
        OpReturn""")
    assert checked(module).count("OpStore") == 2


def test_a_coherent_parameter_makes_its_argument_coherent():
    source = """#version 450
        layout(binding = 0) writeonly uniform iimage2D picture;
        layout(binding = 1) buffer B { int result; };
        int peek(coherent writeonly iimage2D from) { return imageSize(from).x; }
        void main() { result = peek(picture); }"""
    assert "OpDecorate %picture Coherent" in disassemble(optimise(compile_glsl(source), "-O"))


def test_an_unused_block_that_turns_on_sample_shading_stays():
    source = """#version 450
        layout(location = 0) in Block { sample float unused; } varyings;
        layout(location = 0) out float colour;
        void main() { colour = varyings.unused * 0.0; }"""
    assert "%varyings = OpVariable" in disassemble(optimise(compile_glsl(source, "frag"), "-O"))


def test_a_lane_of_a_cooperative_vector_keeps_its_width():
    source = """#version 450
        #extension GL_NV_cooperative_vector : require
        layout(binding = 0) buffer B { float f; int i; };
        void main() { f = (coopvecNV<float, 5>(f) + coopvecNV<float, 5>(1.0))[i]; }"""
    output = optimise(compile_glsl(source), "-O", "--relax-float-ops", "--convert-relaxed-to-half")
    assert "OpVectorExtractDynamic %float" in disassemble(output)


@pytest.mark.parametrize("flags", [["--inline-entry-points-exhaustive"], ["--scalar-replacement"], ["-O"]])
def test_nothing_stores_to_a_table_that_is_not_writable(flags):
    source = """#version 460
        layout(binding = 0) buffer B { int b[]; };
        int pick(int i) { const int rows[2][3] = {{4, 5, 6}, {7, 8, 9}}; return rows[i & 1][i & 2]; }
        void main() { const int rows[2][2] = {{1, 2}, {3, 4}}; b[0] = pick(b[1]) + rows[b[2] & 1][b[3] & 1]; }"""
    text = disassemble(compile_glsl(source, target_env="vulkan1.3"))
    text = re.sub(r"(OpAccessChain \S+ %indexable_0) \S+", r"\1 %int_1", text)  # so that one row can be split off
    module = assemble(text, target_env="vulkan1.3")
    listing = disassemble(optimise(module, *flags))
    tables = set(re.findall(r"OpDecorate (\S+) NonWritable", listing))
    assert tables
    assert not tables & set(re.findall(r"OpStore (\S+)", listing))
    checked(module, *flags)


@pytest.mark.parametrize("picked", ["%long %long 0 1 19", "%long %other 0 21 19"])
def test_lanes_of_a_long_vector_are_not_undefined(picked):
    declarations = "%wide = OpTypeVector %int 20"
    body = f"""%long = OpCompositeConstruct %wide {"%x %y " * 10}
        %other = OpIAdd %wide %long %long
        %three = OpVectorShuffle %ivec3 {picked}
        %last = OpCompositeExtract %int %three 2
        OpStore %px %last
        OpReturn"""
    header = 'OpCapability Shader\nOpCapability LongVectorEXT\nOpExtension "SPV_EXT_long_vector"'
    module = assemble(spirv_text(body, declarations).replace("OpCapability Shader", header), target_env="vulkan1.3")
    output = optimise(module, "-O")
    assert {"OpStore", "OpCompositeConstruct"} <= set(body_opcodes(output))
    assert not re.search(r"OpUndef %(?!int\b)", disassemble(output))


def test_a_value_that_is_uniform_only_under_its_branch_stays_there():
    body = """%same = OpIEqual %bool %x %c8
        OpSelectionMerge %end None
        OpBranchConditional %same %then %end
        %then = OpLabel
        %sum = OpIAdd %int %x %c1
        OpBranch %end
        %end = OpLabel
        %result = OpPhi %int %sum %then %y %entry
        OpStore %px %result
        OpReturn"""
    module = assemble(spirv_text(body).replace("OpDecorate %B", "OpDecorate %sum Uniform\nOpDecorate %B"))
    assert "OpBranchConditional" in checked(module)


def test_atomics_on_a_local_image_follow_its_assignments():
    source = """RWTexture2D<uint> first, second;
        [numthreads(1, 1, 1)] void main(uint2 at : SV_DispatchThreadID) {
            RWTexture2D<uint> image = first;
            InterlockedAdd(image[at], 1);
            image = second;
            InterlockedAdd(image[at], 2);
        }"""
    module = compile_glsl(source, "comp", "-D", "-e", "main", "--amb")
    listing = disassemble(optimise(module, "--legalize-hlsl", "-O"))
    assert re.findall(r"OpImageTexelPointer \S+ (\S+)", listing) == ["%first", "%second"]


def test_halves_are_not_unpacked_against_their_denormal_mode():
    text = disassemble(glsl("uint tiny = 1u; b[o] = floatBitsToInt(unpackHalf2x16(tiny).x);"))
    assert "OpExtInst" not in body_opcodes(optimise(assemble(text), "-O"))
    text = text.replace("OpCapability Shader", "OpCapability Shader\nOpCapability DenormFlushToZero")
    text = text.replace("OpSource ", "OpExecutionMode %main DenormFlushToZero 16\nOpSource ")
    text = text.replace('"main" %gl_GlobalInvocationID', '"main" %gl_GlobalInvocationID %_')
    assert "OpExtInst" in body_opcodes(optimise(assemble(text, target_env="vulkan1.2"), "-O"))


def test_a_rounded_conversion_is_only_ever_stored():
    source = """#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(location = 0) in float given;
        layout(location = 0) out float16_t narrow;
        layout(location = 1) out float wide;
        void main() { narrow = float16_t(given); wide = float(narrow); }"""
    text = disassemble(compile_glsl(source, "frag"))
    (rounded,) = re.findall(r"(\S+) = OpFConvert %half", text)
    text = text.replace("OpDecorate", f"OpDecorate {rounded} FPRoundingMode RTZ\nOpDecorate", 1)
    assert body_opcodes(optimise(assemble(text), "-O")).count("OpFConvert") == 2


def test_an_address_inside_a_matrix_passes_through_no_phi():
    source = """#version 460
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_control_flow_attributes : require
        layout(buffer_reference, row_major) buffer Address { mat4 rows; vec4 sum; int last; };
        layout(push_constant) uniform P { Address at; };
        void main() {
            int i = 0;
            [[unroll]] for (;; i++) { at.sum += at.rows[i]; if (at.last == i) break; if (i == 2) break; }
            at.sum *= at.rows[i];
        }"""
    listing = disassemble(optimise(compile_glsl(source), "-O"))
    assert "OpPhi" in listing
    assert "OpPhi %_ptr" not in listing


@pytest.mark.parametrize(("decoration", "loads"), [("Restrict", 1), ("Aliased", 2)])
def test_an_aliased_uniform_buffer_is_read_again_after_a_store(decoration, loads):
    text = disassemble(glsl("b[0] = u.x; b[1] = u.x;", "layout(binding = 1) uniform U { int x; } u;"))
    text = text.replace("OpDecorate", f"OpDecorate %u {decoration}\nOpDecorate %_ {decoration}\nOpDecorate", 1)
    assert body_opcodes(optimise(assemble(text), "-O")).count("OpLoad") == loads


def test_a_loop_may_wait_on_a_coherent_resource_that_is_a_parameter():
    source = """globallycoherent RWTexture2D<uint> flags;
        RWByteAddressBuffer results;
        void wait(RWTexture2D<uint> on, uint i) { while (on[uint2(i, 0)] == 0) {} }
        [numthreads(1, 1, 1)] void main() { wait(flags, 0); wait(flags, 1); results.Store(0, 1); }"""
    module = compile_glsl(source, "comp", "-D", "-e", "main", "--amb")
    assert body_opcodes(optimise(module, "--legalize-hlsl", "-O")).count("OpLoopMerge") == 2


@pytest.mark.parametrize(("operands", "fetches"), [("", 1), ("NonPrivateTexel", 2), ("VolatileTexel", 3)])
def test_a_fetch_of_a_texel_that_may_change_is_repeated(operands, fetches):
    source = """#version 460
        #pragma use_vulkan_memory_model
        layout(binding = 0) uniform isamplerBuffer t;
        layout(binding = 1) buffer B { int x, y; };
        void main() { x = texelFetch(t, 0).x; texelFetch(t, 1); y = texelFetch(t, 0).x; }"""
    text = re.sub(r"(OpImageFetch .*)", rf"\1 {operands}", disassemble(compile_glsl(source)))
    assert body_opcodes(optimise(assemble(text), "-O")).count("OpImageFetch") == fetches
