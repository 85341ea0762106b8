"""The passes that have a flag of their own, other than those about descriptors and stage interfaces."""

import lzma
import re

import pytest

from execution import assert_same
from support import DATA, EXAMPLE, assemble, body_opcodes, compile_glsl, disassemble, hone, optimise

COMPUTE = """
    OpCapability Shader
    {}
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    {}
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    {}
    %main = OpFunction %void None %action
    %start = OpLabel
    {}
    OpReturn
    OpFunctionEnd
"""


def compute(*, preamble="", annotations="", declarations="", code=""):
    return assemble(COMPUTE.format(preamble, annotations, declarations, code))


def glsl(source, stage="comp", *flags, **options):
    return compile_glsl("#version 460\n" + source, stage, *flags, **options)


def after(module, *flags):
    return disassemble(optimise(module, *flags))


# ---- Stripping ----


@pytest.mark.parametrize("flag", ["--strip-nonsemantic", "--strip-reflect"])
def test_reflection_is_stripped(flag):
    source = """RWStructuredBuffer<float> items;
    float4 main(float4 color : COLOR) : SV_Target { return color * items[items.IncrementCounter()]; }"""
    module = compile_glsl(source, "frag", "-D", "-e", "main", "-fhlsl_functionality1", "--auto-map-bindings")
    assert all(word in disassemble(module) for word in ("UserSemantic", "CounterBuffer", "GOOGLE"))
    text = after(module, flag)
    assert not re.search("UserSemantic|CounterBuffer|GOOGLE", text)
    assert "OpName" in text


def test_non_semantic_instructions_are_stripped_and_the_code_stays():
    source = """#extension GL_EXT_debug_printf : enable
    layout(binding = 0) buffer B { int x; };
    int twice(int a) { int b = a * 2; return b; }
    void main() { x = twice(x); debugPrintfEXT("%d", 1); }"""
    stripped = optimise(glsl(source, "comp", "-gVS"), "--strip-nonsemantic")
    assert not re.search("OpExtInst |NonSemantic|non_semantic", disassemble(stripped))
    assert_same(optimise(glsl(source), "--strip-nonsemantic"), stripped)


@pytest.mark.parametrize(("second_operand", "count"), [("%first", 1), ("%uint", 0)])
def test_only_a_cycle_needs_the_forward_reference_opcode(second_operand, count):
    module = compute(
        preamble='OpExtension "SPV_KHR_non_semantic_info"\n%set = OpExtInstImport "NonSemantic.Example"',
        declarations=f"%first = OpExtInst %void %set 1 %second\n%second = OpExtInst %void %set 1 {second_operand}",
    )
    text = after(module, "--fix-opextinst-opcodes")
    assert text.count("OpExtInstWithForwardRefsKHR") == text.count("SPV_KHR_relaxed_extended_instruction") == count


def test_a_debug_type_is_written_after_its_unknown_size():
    module = compute(
        preamble='%set = OpExtInstImport "OpenCL.DebugInfo.100"',
        annotations='%name = OpString "s"',
        declarations="""%none = OpExtInst %void %set DebugInfoNone
        %file = OpExtInst %void %set DebugSource %name
        %unit = OpExtInst %void %set DebugCompilationUnit 1 4 %file HLSL
        %type = OpExtInst %void %set DebugTypeComposite %name Structure %file 0 0 %unit %name %none FlagIsPublic
        %P = OpTypePointer Private %uint\n%v = OpVariable %P Private
        %global = OpExtInst %void %set DebugGlobalVariable %name %type %file 1 1 %unit %name %v FlagIsDefinition""",
    )
    text = after(module, "-O")
    assert text.index("DebugInfoNone") < text.index("DebugTypeComposite")


def test_decoration_groups_are_flattened():
    module = compute(
        annotations="OpDecorate %group RelaxedPrecision\n%group = OpDecorationGroup\nOpGroupDecorate %group %a %b",
        declarations="%one = OpConstant %uint 1",
        code="%a = OpIAdd %uint %one %one\n%b = OpIAdd %uint %a %one",
    )
    text = after(module, "--flatten-decorations")
    assert (text.count("RelaxedPrecision"), text.count("Group")) == (2, 0)


# ---- Members and loads ----


def member_names(text, struct):
    return re.findall(rf'OpMemberName %{struct} \d+ "(\w+)"', text)


def test_dead_members_go_and_the_others_keep_their_offsets():
    module = glsl("""struct Light { vec4 unused; float range; float spare; };
    layout(binding = 0) uniform U { mat4 dead; Light lights[2]; int gone; int index; };
    layout(binding = 1) buffer B { float never; float result; };
    void main() { result = lights[index & 1].range; }""")
    output = optimise(module, "--eliminate-dead-members")
    text = disassemble(output)
    assert [member_names(text, name) for name in ("Light", "U", "B")] == [
        ["range"],
        ["lights", "index"],
        ["never", "result"],
    ]
    assert "OpMemberDecorate %U 1 Offset 132" in text
    assert "OpMemberDecorate %Light 0 Offset 16" in text
    assert "MatrixStride" not in text


def test_values_lose_their_dead_members_too():
    module = glsl("""struct S { int a; int b; int c; };
    layout(binding = 0) buffer B { int x; };
    S pick(S s, bool first) { return first ? S(1, 2, 3) : s; }
    void main() { S s = S(x, x + 1, x + 2); x = pick(s, x > 3).c * 10 + pick(s, x <= 3).c; }""")
    output = optimise(module, "--eliminate-dead-members")
    assert member_names(disassemble(output), "S") == ["c"]
    assert_same(module, output)


def test_an_unused_matrix_of_one_row_or_column_is_dropped():
    source = """cbuffer Unused { float1x1 a; float1x3 b; float3x1 c; };
    float4 main() : SV_Target { return 1; }"""
    module = compile_glsl(source, "frag", "-D", "-e", "main", "--auto-map-bindings")
    assert "OpTypeMatrix" in disassemble(module)
    assert "OpTypeMatrix" not in after(module, "--legalize-hlsl")


def test_an_insert_into_a_dead_member_goes():
    module = compute(
        declarations="%S = OpTypeStruct %uint %uint\n%null = OpConstantNull %S\n%one = OpConstant %uint 1",
        code="""%a = OpCompositeInsert %S %one %null 1\n%b = OpCompositeInsert %S %one %a 0
        %c = OpCompositeExtract %uint %b 1""",
    )
    text = after(module, "--eliminate-dead-members")
    inserted = re.findall(r"(%\w+) = OpCompositeInsert .* 0$", text, re.MULTILINE)
    assert len(inserted) == text.count("OpCompositeInsert") == 1
    assert f"OpCompositeExtract %uint {inserted[0]} 0" in text


def test_what_is_seen_outside_keeps_its_members():
    module = glsl("layout(location = 0) out V { float a; float b; }; void main() { b = 1; }", "vert")
    assert member_names(after(module, "--eliminate-dead-members"), "V") == ["a", "b"]


@pytest.mark.parametrize(
    ("flag", "members", "loads"),
    [("", [1], 2), ("", [1, 1], 3), ("", [0, 1], 1), ("=1.1", [0, 1], 3), ("=.5", [1], 1), ("=0.51", [1, 1], 3)],
)
def test_a_load_is_reduced_below_the_threshold(flag, members, loads):
    module = compute(
        annotations="""OpDecorate %U Block\nOpMemberDecorate %U 0 Offset 0\nOpMemberDecorate %U 1 Offset 4
        OpDecorate %u DescriptorSet 0\nOpDecorate %u Binding 0""",
        declarations="%U = OpTypeStruct %uint %uint\n%P = OpTypePointer Uniform %U\n%u = OpVariable %P Uniform",
        code="%all = OpLoad %U %u\n"
        + "".join(f"%x{i} = OpCompositeExtract %uint %all {m}\n" for i, m in enumerate(members)),
    )
    text = after(module, "--reduce-load-size" + flag)
    assert text.count("OpLoad") == loads
    assert [int(m) for m in re.findall(r"OpAccessChain .* %int_(\d)", text)] == (members if loads > 1 else [])


# ---- Controls ----


@pytest.mark.parametrize("targets", ["%left %right", "%left %left"])
def test_maximal_reconvergence_is_refused_for_branches_that_it_forbids(targets):
    module = compute(
        declarations="%truth = OpTypeBool\n%maybe = OpSpecConstantTrue %truth",
        code=f"""OpSelectionMerge %end None\nOpBranchConditional %maybe {targets}
        %left = OpLabel\nOpBranch %join\n%right = OpLabel\nOpBranch %join
        %join = OpLabel\nOpBranch %end\n%end = OpLabel""",
    )
    result = hone("opt", "--modify-maximal-reconvergence=add", "-", "-o", "-", stdin=module, status=2)
    assert "does not allow the branches" in result.stderr


def test_maximal_reconvergence_is_refused_where_rays_are_traced():
    module = optimise(DATA / "legalize/raytracing-payloads.spv", "--legalize-hlsl")
    result = hone("opt", "--modify-maximal-reconvergence=add", "-", "-o", "-", stdin=module, status=2)
    assert "repacks invocations" in result.stderr


def test_what_takes_a_long_vector_is_not_converted_to_half():
    source = """#version 460
        #extension GL_EXT_long_vector : require
        layout(constant_id = 0) const int N = 6;
        layout(binding = 0) buffer B { float x; };
        void main() { x = length(vector<float, N>(x)) * x; }"""
    module = compile_glsl(source, target_env="vulkan1.3")
    text = disassemble(optimise(module, "--relax-float-ops", "--convert-relaxed-to-half"))
    assert "OpFMul %half" in text
    assert re.search(r"OpExtInst %float \S+ Length", text)


def test_dont_inline_is_removed():
    module = assemble(COMPUTE.format("", "", "", "").replace("%void None", "%void DontInline|Pure"))
    assert "OpFunction %void Pure " in after(module, "--remove-dont-inline")


def test_maximal_reconvergence_is_added_once_and_removed():
    added = optimise(compute(), "--modify-maximal-reconvergence=add", "--modify-maximal-reconvergence=add")
    assert disassemble(added).count("MaximallyReconvergesKHR") == 1
    assert optimise(added, "--modify-maximal-reconvergence=remove") == optimise(compute(), "--compact-ids")


# ---- Capabilities ----

SPECULATIVE = """
    OpCapability MinLod
    OpCapability StorageImageWriteWithoutFormat
    OpCapability StorageImageReadWithoutFormat
    OpCapability Float16
    OpCapability Int64
    OpCapability RayQueryKHR
    OpCapability GroupNonUniformVote
    OpCapability GroupNonUniformArithmetic
    OpCapability GroupNonUniformClustered
    OpCapability InterpolationFunction
    OpCapability FragmentShaderPixelInterlockEXT
    OpCapability FragmentShaderSampleInterlockEXT
    OpCapability StorageBuffer16BitAccess
    OpCapability UniformAndStorageBuffer16BitAccess
    OpCapability Geometry
    OpExtension "SPV_KHR_ray_query"
    OpExtension "SPV_EXT_fragment_shader_interlock"
"""


def capabilities(module):
    return set(re.findall(r"OpCapability (\w+)", disassemble(module)))


@pytest.mark.parametrize(
    ("extension", "declarations", "code"),
    [
        ("", "", ""),
        ("", "", "color = vec4(gl_PrimitiveID);"),
        ("", "layout(location = 0) in vec4 v;", "color = interpolateAtCentroid(v);"),
        ("", "layout(binding = 0) writeonly uniform image2D i;", "imageStore(i, ivec2(0), color);"),
        ("", "layout(binding = 0, rgba8) uniform image2D i;", "imageStore(i, ivec2(0), imageLoad(i, ivec2(1)));"),
        (
            "EXT_shader_image_load_formatted",
            "layout(binding = 0) uniform image2D i;",
            "color = imageLoad(i, ivec2(0));",
        ),
        (
            "ARB_sparse_texture_clamp",
            "layout(binding = 0) uniform sampler2D s;",
            "color = textureClampARB(s, vec2(0), 1);",
        ),
        ("ARB_gpu_shader_int64", "", "color.x = float(int64_t(color.y));"),
        ("KHR_shader_subgroup_basic", "", "color.x = float(subgroupElect());"),
        ("KHR_shader_subgroup_arithmetic", "", "color = subgroupAdd(color);"),
        ("KHR_shader_subgroup_clustered", "", "color = subgroupClusteredAdd(color, 2);"),
        ("EXT_shader_explicit_arithmetic_types", "layout(binding = 0) buffer B { float16_t h; };", "h *= h;"),
        ("EXT_shader_explicit_arithmetic_types", "layout(binding = 0) uniform U { float16_t h; };", "color.x = h * h;"),
        ("EXT_ray_query", "", "rayQueryEXT q; color.x = float(rayQueryProceedEXT(q));"),
        (
            "ARB_fragment_shader_interlock",
            "layout(pixel_interlock_ordered) in;",
            "beginInvocationInterlockARB(); endInvocationInterlockARB();",
        ),
    ],
)
def test_trimming_leaves_what_the_compiler_declares(extension, declarations, code):
    header = f"#extension GL_{extension} : require\n" if extension else ""
    source = f"{header}{declarations} layout(location = 0) out vec4 color; void main() {{ {code} }}"
    module = glsl(source, "frag", target_env="vulkan1.2")
    text = re.sub(r"(\s*OpCapability \w+)+", lambda found: found[0] + SPECULATIVE, disassemble(module), count=1)
    trimmed = optimise(assemble(text, target_env="vulkan1.2"), "--trim-capabilities")
    implied = {"GroupNonUniform", "StorageBuffer16BitAccess"}
    assert capabilities(trimmed) - implied == capabilities(module) - implied
    for name in ("SPV_KHR_ray_query", "SPV_EXT_fragment_shader_interlock"):
        assert (name in disassemble(trimmed)) == (name in disassemble(module))


def test_a_trimmed_capability_leaves_the_one_that_it_implied():
    module = assemble(COMPUTE.format("", "", "", "").replace("Capability Shader", "Capability Geometry"))
    assert capabilities(optimise(module, "--trim-capabilities")) == {"Shader"}
    module = assemble("OpCapability Tessellation\n" + disassemble(module))
    assert capabilities(optimise(module, "--trim-capabilities")) == {"Tessellation"}


@pytest.mark.parametrize(("flags", "stays"), [("0", False), ("gl_RayFlagsSkipAABBEXT", True), ("x", True)])
def test_primitive_culling_stays_while_ray_flags_may_need_it(flags, stays):
    source = f"""#extension GL_EXT_ray_query : require
    #extension GL_EXT_ray_flags_primitive_culling : require
    layout(primitive_culling);
    layout(binding = 0) uniform accelerationStructureEXT scene;
    layout(binding = 1) buffer B {{ uint x; }};
    void main() {{ rayQueryEXT q; rayQueryInitializeEXT(q, scene, {flags}, 1, vec3(0), 0, vec3(1), 1); }}"""
    trimmed = optimise(glsl(source, target_env="vulkan1.2"), "--trim-capabilities")
    assert ("RayTraversalPrimitiveCullingKHR" in capabilities(trimmed)) == stays


def test_trimming_judges_what_the_other_flags_leave():
    module = compute(preamble="OpCapability Float64", declarations="%double = OpTypeFloat 64")
    assert "Float64" in capabilities(optimise(module, "--trim-capabilities"))
    assert "Float64" not in capabilities(optimise(module, "--trim-capabilities", "--eliminate-dead-const"))


@pytest.mark.parametrize(("scope", "stays"), [("Device", True), ("QueueFamily", False)])
def test_the_device_scope_capability_stays_while_a_scope_needs_it(scope, stays):
    source = f"""#pragma use_vulkan_memory_model
    #extension GL_KHR_memory_scope_semantics : require
    layout(binding = 0) buffer B {{ uint x; }};
    void main() {{ atomicAdd(x, 1, gl_Scope{scope}, 0, 0); }}"""
    module = assemble("OpCapability VulkanMemoryModelDeviceScope\n" + disassemble(glsl(source)))
    assert ("VulkanMemoryModelDeviceScope" in capabilities(optimise(module, "--trim-capabilities"))) == stays


# ---- Volatile built-ins and the memory model ----


def reading_subgroup_size(stage):
    source = """#extension GL_EXT_ray_tracing : require
    #extension GL_KHR_shader_subgroup_basic : require
    layout(binding = 0) buffer B { uint x; };
    void main() { x = gl_SubgroupSize; }"""
    text = disassemble(glsl(source, stage, target_env="vulkan1.2"))
    return assemble(re.sub(r"OpDecorate \S+ (Volatile|Coherent)", "", text), target_env="vulkan1.2")


@pytest.mark.parametrize(("stage", "count"), [("rgen", 1), ("rahit", 0)])
def test_volatile_is_spread_to_variables_or_to_loads(stage, count):
    module = reading_subgroup_size(stage)
    flag = "--spread-volatile-semantics"
    assert after(module, flag, flag).count("OpDecorate %gl_SubgroupSize Volatile") == count
    upgraded = after(module, "--upgrade-memory-model", flag)
    assert upgraded.count("OpLoad %uint %gl_SubgroupSize Volatile") == upgraded.count("Volatile") == count


def accesses(text):
    """The operands after the pointer, value or coordinate of each access that has any."""
    return re.findall(r"(Op\w+) .* (\S*(?:Volatile|Make)\S*.*)", text)


def test_qualifiers_move_to_the_accesses():
    module = glsl("""layout(binding = 0) buffer B { coherent int a; int plain; coherent volatile int b; };
    layout(binding = 1, r32i) coherent uniform iimage2D picture;
    shared int local;
    void main() {
        local = a;
        plain = b + imageLoad(picture, ivec2(0)).x;
        imageStore(picture, ivec2(1), ivec4(plain));
        a = local;
    }""")
    output = optimise(module, "--upgrade-memory-model")
    text = disassemble(output)
    assert "OpMemoryModel Logical Vulkan" in text
    assert accesses(text) == [
        ("OpLoad", "MakePointerVisible|NonPrivatePointer %uint_5"),
        ("OpStore", "MakePointerAvailable|NonPrivatePointer %uint_2"),
        ("OpLoad", "Volatile|MakePointerVisible|NonPrivatePointer %uint_5"),
        ("OpImageRead", "MakeTexelVisible|NonPrivateTexel %uint_5"),
        ("OpImageWrite", "MakeTexelAvailable|NonPrivateTexel %uint_5"),
        ("OpLoad", "MakePointerVisible|NonPrivatePointer %uint_2"),
        ("OpStore", "MakePointerAvailable|NonPrivatePointer %uint_5"),
    ]
    assert accesses(after(output, "--upgrade-memory-model")) == accesses(text)


def test_atomics_and_barriers_are_upgraded():
    module = glsl("layout(binding = 0) volatile buffer B { int a; }; void main() { atomicAdd(a, 7); memoryBarrier(); }")
    text = after(module, "--upgrade-memory-model")
    assert re.search(r"OpAtomicIAdd %int %\w+ %uint_5 %uint_32768 %int_7", text)
    assert "OpMemoryBarrier %uint_5" in text
    control = glsl("layout(vertices = 3) out; void main() { barrier(); }", "tesc")
    assert "OpControlBarrier %uint_2 %uint_2 %uint_4104" in after(control, "--upgrade-memory-model")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("OpMemoryBarrier %device %ordered", "OpMemoryBarrier %uint_5 %uint_264"),
        ("OpControlBarrier %group %device %ordered", "OpControlBarrier %uint_2 %uint_5 %uint_264"),
        ("%x = OpAtomicLoad %uint %a %device %ordered", "%uint_5 %uint_258"),
        ("OpAtomicStore %a %device %ordered %group", "%uint_5 %uint_260"),
        ("%x = OpAtomicIAdd %uint %a %device %ordered %group", "%uint_5 %uint_264"),
        (
            "%x = OpAtomicCompareExchange %uint %a %device %ordered %ordered %group %group",
            "%uint_5 %uint_264 %uint_258",
        ),
    ],
)
def test_sequential_consistency_becomes_acquire_and_release(code, expected):
    module = compute(
        declarations="""%P = OpTypePointer Workgroup %uint\n%a = OpVariable %P Workgroup
        %device = OpConstant %uint 1\n%group = OpConstant %uint 2\n%ordered = OpConstant %uint 0x110""",
        code=code,
    )
    assert expected in after(module, "--upgrade-memory-model")


def test_qualifiers_reach_the_end_of_a_long_chain_of_calls():
    depth = 500
    functions = [f"int f{i}(coherent iimage2D p) {{ return f{i + 1}(p); }}" for i in range(depth)]
    module = glsl(
        f"""#extension GL_EXT_shader_image_load_formatted : require
        layout(binding = 0) coherent uniform iimage2D picture; shared int result;
        int f{depth}(coherent iimage2D p) {{ return imageLoad(p, ivec2(0)).x; }} {" ".join(reversed(functions))}
        void main() {{ result = f0(picture); }}"""
    )
    undecorated = re.sub(r"OpDecorate %p(_\d+)? Coherent", "", disassemble(module))
    assert undecorated.count("Coherent") == 1
    text = after(assemble(undecorated), "--upgrade-memory-model")
    assert ("OpImageRead", "MakeTexelVisible|NonPrivateTexel %uint_5") in accesses(text)


def test_copies_and_second_results_become_loads_and_stores():
    module = compute(
        preamble='%glsl = OpExtInstImport "GLSL.std.450"',
        declarations="""%float = OpTypeFloat 32\n%half = OpConstant %float 0.5\n%P = OpTypePointer Workgroup %float
        %a = OpVariable %P Workgroup\n%b = OpVariable %P Workgroup""",
        code="%fraction = OpExtInst %float %glsl Modf %half %a\nOpCopyMemory %b %a",
    )
    text = after(module, "--upgrade-memory-model")
    assert [name for name, _ in accesses(text)] == ["OpStore", "OpLoad", "OpStore"]
    assert "ModfStruct" in text


def test_an_access_that_has_a_scope_keeps_it():
    module = compute(
        declarations="%P = OpTypePointer Workgroup %uint\n%a = OpVariable %P Workgroup\n%subgroup = OpConstant %uint 3",
        code="%x = OpLoad %uint %a MakePointerVisible|NonPrivatePointer %subgroup",
    )
    expected = [("OpLoad", "MakePointerVisible|NonPrivatePointer %uint_3")]
    assert accesses(after(module, "--upgrade-memory-model")) == expected


def test_an_old_version_cannot_be_upgraded():
    module = glsl("void main() {}", target_env="vulkan1.0")
    assert "SPIR-V 1.3" in hone("opt", "--upgrade-memory-model", "-o", "-", stdin=module, status=2).stderr


# ---- Precision ----

FLOATS = """layout(binding = 0) buffer B { mat2 m; vec2 v; float x; int n; };
void main() { float y = x > 0.5 ? sqrt(x) : float(n); v = m * v * 0.25 + y; n += 1; }"""


def test_only_float_operations_are_relaxed():
    text = after(glsl(FLOATS), "--relax-float-ops")
    relaxed = {re.search(rf"{value} = (Op\w+ %\w+)", text)[1] for value in re.findall(r"(%\w+) RelaxedPrecision", text)}
    assert {"OpLoad %float", "OpFOrdGreaterThan %bool", "OpExtInst %float", "OpFAdd %v2float"} <= relaxed
    assert not any("%int" in each or "OpVariable" in each for each in relaxed)


def test_relaxed_operations_become_half():
    module = glsl(FLOATS)
    output = optimise(module, "--relax-float-ops", "--convert-relaxed-to-half")
    text = disassemble(output)
    assert "OpMatrixTimesVector %v2half" in text
    assert "OpConstant %half 0x1p-2" in text
    assert not re.search(r"RelaxedPrecision|Op(FAdd|ExtInst) %(v2)?float", text)
    assert_same(module, output, tolerance=0.02)


def test_precise_operations_stay_single():
    source = """layout(binding = 0) buffer B { mediump float a; highp float b; };
    void main() { b = (a * a) + b; }"""
    output = optimise(compile_glsl("#version 310 es\n" + source), "--convert-relaxed-to-half")
    assert re.findall(r"Op(?:FMul|FAdd) %\w+", disassemble(output)) == ["OpFMul %half", "OpFAdd %float"]
    assert body_opcodes(output).count("OpFConvert") == 3


# ---- Ids ----


def test_canonical_ids_survive_an_edit_and_help_compression():
    body = "".join(f"v[{i % 7}] = sin(v[{i % 5}]) * {i}.5 + v[{i % 3}];" for i in range(60))
    source = "layout(binding = 0) buffer B {{ int n; float v[8]; }}; void main() {{ {} " + body + " }}"
    pair = [glsl(source.format(edit)) for edit in ("", "n = n * 3 + 1;")]

    def cost_of_second(flag):
        first, second = (optimise(module, flag) for module in pair)
        return len(lzma.compress(first + second)) - len(lzma.compress(first))

    assert cost_of_second("--canonicalize-ids") * 3 < cost_of_second("--compact-ids")
    assert_same(pair[1], optimise(pair[1], "--canonicalize-ids", "--strip-debug"))


def test_the_last_numbering_wins():
    dense, hashed = optimise(EXAMPLE, "--compact-ids"), optimise(EXAMPLE, "--canonicalize-ids")
    assert optimise(EXAMPLE, "--canonicalize-ids", "--compact-ids") == dense
    assert optimise(EXAMPLE, "--compact-ids", "--canonicalize-ids") == hashed != dense


# ---- All together ----


@pytest.mark.parametrize("path", sorted((DATA / "cases").glob("*.spv"))[::3], ids=lambda path: path.stem)
def test_the_passes_combine(path):
    flags = """--strip-nonsemantic --reduce-load-size=2 --eliminate-dead-members --split-combined-image-sampler
    --resolve-binding-conflicts --interface-variable-scalar-replacement --eliminate-dead-input-components=any-stage
    --eliminate-dead-output-components --remove-unused-interface-variables --spread-volatile-semantics --relax-float-ops
    --convert-relaxed-to-half --trim-capabilities --fix-opextinst-opcodes --canonicalize-ids"""
    output = optimise(path, *flags.split())
    assert body_opcodes(output).count("OpLabel") <= body_opcodes(path).count("OpLabel")
