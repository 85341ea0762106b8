"""What the sound analysis follows: exact answers for small shaders, and execution for random ones."""

import random

import pytest

import bitcode
import dependence_programs
from dependence import check_by_running, entry_points, sources
from support import DATA, assemble, compile_glsl, optimise

HEAD = """#version 460
#extension GL_EXT_multiview : require
#define view gl_ViewIndex
"""
VERTEX = """layout(location = 0) in vec4 a; layout(location = 1) in vec4 b; layout(location = 2) in int i;
layout(location = 0) out vec2 o;
struct S { float m; vec2 v[2]; };
layout(binding = 0) buffer B { float first; float rest[]; };
layout(binding = 1) buffer C { float other; };
layout(binding = 1) buffer D { float alias; };
layout(binding = 2, r32f) uniform image2D image;
float global;
float twice(float x) { return x + x; }
void set(out float x, float y) { x = y; }
void keep(float x) { global = x; }
"""

# A body, and what o.x and o.y then depend on.
BODIES = [
    ("o = a.wz + b.xy;", "a.w b.x", "a.z b.y"),
    ("o = a.xy; o.y = 1;", "a.x", ""),
    ("o = a.xy; if (view == 1) o.y = 1;", "a.x", "a.y view"),
    ("o = view == 1 ? a.xy : a.xz;", "a.x", "a.y a.z view"),
    ("vec2 c = vec2(0, 1); if (view == 1) c = vec2(0, 2); o = c;", "", "view"),
    ("vec2 n = normalize(a.xy); o = n; if (view == 1) o.y = n.x;", "a.x a.y", "a.x a.y view"),
    ("o = mix(a.xy, b.xy, bvec2(i > 0, view > 0));", "a.x b.x i", "a.y b.y view"),
    ("o = mat2(a) * vec2(2, 3);", "a.x a.z", "a.y a.w"),
    ("o = vec2(2, 3) * mat2(a);", "a.x a.y", "a.z a.w"),
    ("o = (mat2(a) * mat2(b))[1];", "a.x a.z b.z b.w", "a.y a.w b.z b.w"),
    ("o = transpose(mat2(a))[0];", "a.x", "a.z"),
    ("o = outerProduct(a.xy, b.xy)[1];", "a.x b.y", "a.y b.y"),
    ("o = cross(a.xyz, b.xyz).xy;", "a.y a.z b.y b.z", "a.x a.z b.x b.z"),
    ("o.y = modf(a.x, o.x);", "a.x", "a.x"),
    ("o = vec2(a[i], b.x);", "a.x a.y a.z a.w i", "b.x"),
    ("S s = S(a.x, vec2[](a.yz, b.xy)); o = vec2(s.m, s.v[i].y);", "a.x", "a.z b.y i"),
    ("vec2 v[2] = vec2[](a.xy, a.zw); v[i].x = b.x; o = v[1];", "a.z b.x i", "a.w"),
    ("float v[500]; v[3] = a.x; o.x = v[3]; v[i] = a.y; o.y = v[3];", "a.x", "a.x a.y i"),
    ("float v[500]; v[3] = a.x; v[4] = a.y; v[20] = a.z; o = vec2(v[3], v[4]);", "a.x", "a.y a.z"),
    ("imageStore(image, ivec2(0), a); o = imageLoad(image, ivec2(1)).yw;", "a.y", "a.w"),
    ("float v[2] = float[](0, 0); o.x = v[i]; v[0] = view; o.y = v[i];", "i", "i view"),
    ("o = vec2(twice(a.x), twice(view));", "a.x", "view"),
    ("float x = a.x; set(x, a.y); o = vec2(x, 0);", "a.y", ""),
    ("global = 0; o.x = global; if (view == 0) keep(a.x); o.y = global;", "", "a.x view"),
    ("o = a.xy; for (int n = 0; n < i; n++) o.y += 1;", "a.x", "a.y i"),
    ("o = a.xy; for (int n = 0; n < i; n++) o = o.yx;", "a.x a.y i", "a.x a.y i"),
    ("o = a.xy; do { o.x = b.x * 2; } while (o.y++ < view);", "b.x", "a.y view"),
    ("o = a.xy; if (view == 0) return; o.y = 0;", "a.x", "a.y view"),
    ("o = a.xy; if (view == 0) { for (int n = 0; n < i; n++) first = o.x; }", "a.x", "a.y"),
    ("o = a.xy; switch (i) { case 0: o.x = 0; case 1: if (view == 0) first = 1; break; }", "a.x i", "a.y"),
    ("o = vec2(first, rest[0]); first = view;", "view", ""),  # another invocation may have written it
    ("if (view == 0) other = a.x; o = vec2(alias, first);", "a.x view", ""),
    (
        "o = b.xy; for (int n = 0; n < i; n++) { vec2 t = a.xy; if (n == view) t.y = 0; o = t; }",
        "a.x b.x i",
        "a.y b.y i view",
    ),
    ("float t; o = vec2(0); for (int n = 0; n < 9; n++) { if (n == view) t = a.x; o.x = t; }", "a.x view", ""),
    ("float t; o = vec2(0); for (int n = 0; n < 9; n++) { o.x = t; t = a.x; }", "a.x", ""),
    ("imageStore(image, ivec2(i), a.xxxx); o = vec2(imageLoad(image, ivec2(0)).x, imageSize(image).x);", "a.x i", ""),
]


@pytest.mark.parametrize(("body", "x", "y"), BODIES)
def test_each_scalar_depends_on_exactly_what_it_should(body, x, y):
    module = compile_glsl(f"{HEAD}{VERTEX}void main() {{ {body} }}", "vert")
    assert sources(module) == {"o.x": set(x.split()), "o.y": set(y.split())}


@pytest.mark.parametrize("exits", [8, 80])
@pytest.mark.parametrize("way", ["break", "continue", "return"])
def test_any_number_of_paths_may_meet(exits, way):
    steps = [f"if (a.x > {n}) {way};" for n in range(exits)]
    steps[exits // 2] = f"if (view == 1) {way}; v.x = b.x;"
    module = compile_glsl(
        f"""{HEAD}{VERTEX}void run(inout vec2 v) {{ do {{ {" ".join(steps)} }} while (false); }}
        void main() {{ o = a.zw; run(o); }}""",
        "vert",
    )
    assert sources(module) == {"o.x": {"a.x", "a.z", "b.x", "view"}, "o.y": {"a.w"}}


def stage(suffix: str, text: str) -> bytes:
    return compile_glsl(HEAD + text, suffix, target_env="vulkan1.3")


@pytest.mark.parametrize("discard", ["discard", "demote"])
def test_a_discard_counts_against_every_output(discard):
    module = stage(
        "frag",
        f"""#extension GL_EXT_demote_to_helper_invocation : require
        layout(location = 0) in vec2 k; layout(location = 0) out float o;
        void test() {{ if (k.y > view) {discard}; }}
        void main() {{ o = interpolateAtCentroid(k).x; test(); }}""",
    )
    assert sources(module) == {"o": {"k.x", "k.y", "view"}}


def test_an_input_attachment_is_read_in_the_layer_of_the_view():
    module = stage(
        "frag",
        """layout(binding = 0, input_attachment_index = 0) uniform subpassInput earlier;
        layout(binding = 1, r32f) uniform image2D image; layout(location = 0) out vec2 o;
        void main() { o = vec2(subpassLoad(earlier).x, imageLoad(image, ivec2(0)).x); }""",
    )
    assert sources(module) == {"o.x": {"view"}, "o.y": set()}


def test_a_matrix_load_reads_past_the_element_that_it_names():
    module = stage(
        "vert",
        """#extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        layout(binding = 0) buffer B { float cells[]; };
        layout(location = 0) in float a; layout(location = 0) out float o;
        void main() {
            coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA> m;
            cells[1] = a;
            coopMatLoad(m, cells, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
            o = m[1];
        }""",
    )
    assert sources(module) == {"o": {"a"}}


def test_an_emitted_vertex_has_the_outputs_of_its_own_stream_at_that_time():
    module = stage(
        "geom",
        """layout(lines) in; layout(points, max_vertices = 4) out;
        layout(location = 0) in vec3 k[];
        layout(location = 0, stream = 0) out float p; layout(location = 1, stream = 1) out float q;
        void main() {
            p = k[0].z; p = k[0].x; q = k[0].z; EmitStreamVertex(0);
            q = k[1].y; if (view == 0) EmitStreamVertex(1);
            p = k[0].z;
        }""",
    )
    assert sources(module) == {"p": {"k.x"}, "q": {"k.y", "view"}}


def test_a_choice_between_two_vertices_is_a_choice():
    module = stage(
        "tese",
        """layout(triangles) in;
        layout(location = 0) in float k[]; layout(location = 1) patch in float w[2]; layout(location = 0) out vec2 o;
        void main() { o = vec2(k[0], w[1]); if (view == 0) o.x = k[1]; }""",
    )
    assert sources(module) == {"o.x": {"k", "view"}, "o.y": {"w[1]"}}


def test_a_control_shader_sees_what_other_invocations_write():
    module = stage(
        "tesc",
        """layout(vertices = 2) out;
        layout(location = 0) out vec2 v[]; layout(location = 1) patch out float p;
        void main() { if (gl_InvocationID == 0) p = v[1].y; else v[gl_InvocationID] = vec2(0, view); }""",
    )
    assert {name for name, causes in sources(module).items() if "view" in causes} == {"v.y", "p"}


def test_scalars_are_named_and_placed():
    (entry_point,) = entry_points(
        stage(
            "vert",
            """struct S { float m; mat2 n; };
        layout(location = 1, component = 2) in vec2 a; layout(location = 2) in dvec3 d;
        layout(location = 4) in vec2 t[2];
        layout(location = 0) out Block { S s; layout(location = 7, component = 1) float f; } block;
        void main() { block.s.n[int(a.x)].y = t[int(d.z)].x; }""",
        )
    )
    places = {each["name"]: each["packed"] for each in entry_point["inputs"] + entry_point["outputs"]}
    assert places == {
        **{"a.x": 6, "a.y": 7, "d.x": 8, "d.y": 10, "d.z": 12, "t[0].x": 16, "t[0].y": 17, "t[1].x": 20, "t[1].y": 21},
        **{
            "block.s.m": 0,
            "block.s.n[0].x": 4,
            "block.s.n[0].y": 5,
            "block.s.n[1].x": 8,
            "block.s.n[1].y": 9,
            "block.f": 29,
        },
    }
    masks = {each["name"]: each["dynamic_index_mask"] for each in entry_point["elements"]}
    assert masks == {"a": 0, "d": 0, "t": 1, "block.s": 2, "block.f": 0}


def test_side_effects_have_causes_too():
    (entry_point,) = entry_points(stage("vert", VERTEX + "void main() { if (a.x > 0) rest[i] = b.y; o = a.zw; }"))
    assert set(entry_point["side_effects"]["inputs"]) == {"a.x", "i", "b.y"}


def test_the_view_index_may_be_a_member_of_a_block():
    module = assemble("""
        OpCapability Shader
        OpCapability MultiView
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main" %in %o
        OpName %o "o"
        OpDecorate %o Location 0
        OpDecorate %Block Block
        OpMemberDecorate %Block 0 BuiltIn VertexIndex
        OpMemberDecorate %Block 1 BuiltIn ViewIndex
        %void = OpTypeVoid
        %int = OpTypeInt 32 1
        %pair = OpTypeVector %int 2
        %entry = OpTypeFunction %void
        %Block = OpTypeStruct %int %int
        %In = OpTypePointer Input %Block
        %Out = OpTypePointer Output %pair
        %in = OpVariable %In Input
        %o = OpVariable %Out Output
        %main = OpFunction %void None %entry
        %start = OpLabel
        %both = OpLoad %Block %in
        %vertex = OpCompositeExtract %int %both 0
        %view = OpCompositeExtract %int %both 1
        %result = OpCompositeConstruct %pair %vertex %view
        OpStore %o %result
        OpReturn
        OpFunctionEnd""")
    assert sources(module) == {"o.x": {"VertexIndex"}, "o.y": {"view"}}


def test_a_pointer_chosen_at_run_time_reaches_both_buffers():
    module = assemble("""
        OpCapability Shader
        OpCapability VariablePointers
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main" %a %b %o
        OpName %a "a"
        OpName %b "b"
        OpName %o "o"
        %void = OpTypeVoid
        %bool = OpTypeBool
        %int = OpTypeInt 32 1
        %zero = OpConstant %int 0
        %entry = OpTypeFunction %void
        %B = OpTypeStruct %int
        %pB = OpTypePointer StorageBuffer %B
        %pint = OpTypePointer StorageBuffer %int
        %In = OpTypePointer Input %int
        %Out = OpTypePointer Output %int
        %a = OpVariable %In Input
        %b = OpVariable %In Input
        %o = OpVariable %Out Output
        %left = OpVariable %pB StorageBuffer
        %right = OpVariable %pB StorageBuffer
        %main = OpFunction %void None %entry
        %start = OpLabel
        %va = OpLoad %int %a
        %vb = OpLoad %int %b
        %p = OpAccessChain %pint %left %zero
        %q = OpAccessChain %pint %right %zero
        %test = OpIEqual %bool %va %zero
        %either = OpSelect %pint %test %p %q
        OpStore %either %vb
        %seen = OpLoad %int %q
        OpStore %o %seen
        OpReturn
        OpFunctionEnd""")
    assert sources(module) == {"o": {"a", "b"}}


# ---- Random programs ----


def masks(module) -> list[int]:
    found = sources(module)
    return [sum(1 << (8 if name == "view" else int(name[1])) for name in found[f"o{i}"]) for i in range(8)]


def test_no_dependence_that_a_run_shows_is_missed():
    seeds = range(30)
    denied = 0
    for seed, seen in zip(seeds, dependence_programs.observed(seeds), strict=True):
        module = compile_glsl(dependence_programs.as_glsl(seed), "vert")
        for found in (masks(module), masks(optimise(module, "-O"))):
            assert [real & ~mask for real, mask in zip(seen, found, strict=True)] == [0] * 8, f"seed {seed}"
            denied += sum(9 - mask.bit_count() for mask in found)
    assert denied > len(seeds) * 72, "it should deny more than half of all pairs"


@pytest.mark.parametrize(
    "name", ["execution/surface.vert", "execution/surface.frag", "viewid/vs-packed.spv", "viewid/vs-loop.spv"]
)
def test_on_vulkan_a_source_changes_only_what_depends_on_it(name):
    path = DATA / name
    counts = check_by_running(
        path if path.suffix == ".spv" else compile_glsl(path.read_text(), path.suffix[1:]), most=4
    )
    assert counts["changed"]


# ---- Any control flow, in DXIL ----

SIGNATURES = """
declare i32 @dx.op.loadInput.i32(i32, i32, i32, i8, i32)
declare void @dx.op.storeOutput.i32(i32, i32, i32, i8, i32)
!dx.shaderModel = !{!0}
!dx.entryPoints = !{!1}
!0 = !{!"vs", i32 6, i32 0}
!1 = !{void ()* @main, !"main", !2, null, null}
!2 = !{!3, !4, null}
!3 = !{!5}
!4 = !{!6}
!5 = !{i32 0, !"I", i8 5, i8 0, !7, i8 0, i32 6, i8 1, i32 0, i8 0, null}
!6 = !{i32 0, !"O", i8 5, i8 0, !8, i8 0, i32 1, i8 1, i32 0, i8 0, null}
!7 = !{i32 0, i32 1, i32 2, i32 3, i32 4, i32 5}
!8 = !{i32 0}
"""


HANDLES = """%Handle = type { i8* }
%Texel = type { i32, i32, i32, i32, i32 }
declare %Handle @dx.op.createHandle(i32, i8, i32, i32, i1) readonly
declare void @dx.op.bufferStore.i32(i32, %Handle, i32, i32, i32, i32, i32, i32, i8)
declare %Texel @dx.op.bufferLoad.i32(i32, %Handle, i32, i32) readonly
declare void @dx.op.tempRegStore.i32(i32, i32, i32)
declare i32 @dx.op.tempRegLoad.i32(i32, i32) readonly
define void @main() {
    %i0 = call i32 @dx.op.loadInput.i32(i32 4, i32 0, i32 0, i8 0, i32 undef)
    %i1 = call i32 @dx.op.loadInput.i32(i32 4, i32 0, i32 1, i8 0, i32 undef)
    BODY
    call void @dx.op.storeOutput.i32(i32 5, i32 0, i32 0, i8 0, i32 %result)
    ret void
}"""
STORE_AND_LOAD = """%to = call %Handle @dx.op.createHandle(i32 57, i8 1, i32 RANGE, i32 0, i1 false)
    %from = call %Handle @dx.op.createHandle(i32 57, i8 1, i32 1, i32 0, i1 false)
    call void @dx.op.bufferStore.i32(i32 69, %Handle %to, i32 0, i32 0, i32 %i0, i32 0, i32 0, i32 0, i8 15)
    %texel = call %Texel @dx.op.bufferLoad.i32(i32 68, %Handle %from, i32 0, i32 0)
    %result = extractvalue %Texel %texel, 0"""
THROUGH_A_REGISTER = """call void @dx.op.tempRegStore.i32(i32 1, i32 3, i32 %i0)
    %result = call i32 @dx.op.tempRegLoad.i32(i32 0, i32 3)"""


@pytest.mark.parametrize(
    ("body", "minor", "flags", "expected"),
    [
        (STORE_AND_LOAD.replace("RANGE", "0"), 6, 0, set()),
        (STORE_AND_LOAD.replace("RANGE", "0"), 7, 1 << 33, set()),
        (STORE_AND_LOAD.replace("RANGE", "0"), 7, 0, {"I0"}),  # -res-may-alias
        (STORE_AND_LOAD.replace("RANGE", "%i1"), 0, 0, {"I0", "I1"}),
        (THROUGH_A_REGISTER, 0, 0, {"I0"}),
    ],
    ids=["distinct", "promised", "may alias", "chosen range", "register"],
)
def test_a_write_reaches_the_dxil_memory_that_it_may(body, minor, flags, expected):
    metadata = SIGNATURES.replace("i32 6, i32 0", f"i32 6, i32 {minor}")
    metadata = metadata.replace("null, null}", f"null, !{{i32 0, i64 {flags}}}}}")
    assert sources(bitcode.assemble(HANDLES.replace("BODY", body) + metadata))["O0"] == expected


@pytest.mark.parametrize("policy", ["sound", "dxc"])
def test_a_hull_shader_without_a_function_copies_its_control_points(policy):
    source = """declare i32 @dx.op.loadOutputControlPoint.i32(i32, i32, i32, i8, i32)
        declare void @dx.op.storePatchConstant.i32(i32, i32, i32, i8, i32)
        define void @patch() {
            %point = call i32 @dx.op.loadOutputControlPoint.i32(i32 103, i32 0, i32 1, i8 0, i32 0)
            call void @dx.op.storePatchConstant.i32(i32 106, i32 0, i32 0, i8 0, i32 %point)
            ret void
        }
        !dx.shaderModel = !{!0}
        !dx.entryPoints = !{!1}
        !0 = !{!"hs", i32 6, i32 0}
        !1 = !{null, !"", !{!{!2}, !{!2}, !{!3}}, null, !{i32 3, !{void ()* @patch}}}
        !2 = !{i32 0, !"V", i8 5, i8 0, !{i32 0, i32 1}, i8 0, i32 2, i8 1, i32 0, i8 0, null}
        !3 = !{i32 0, !"P", i8 5, i8 0, !{i32 0}, i8 0, i32 1, i8 1, i32 0, i8 0, null}
        """
    assert sources(bitcode.assemble(source), f"--policy={policy}") == {"V0": {"V0"}, "V1": {"V1"}, "P0": {"V1"}}


def random_graph(seed: int) -> tuple[list[tuple[int, int]], list[int | None]]:
    """Block n of 1 to 6 branches on input n - 1 to any blocks, and may set the result. Block 7 returns it."""
    pick = random.Random(seed)
    edges = [(1, 1)] + [(pick.randrange(n + 1, 8), pick.randrange(1, 8)) for n in range(1, 7)]
    return edges, [0] + [pick.choice([None, None, 1, 2]) for _ in range(6)]


def as_llvm(edges, results) -> str:
    """The result goes through phis and not memory, which DXC's own rules would cover."""

    def incoming(block):
        return [n for n, targets in enumerate(edges) for target in (targets if n else targets[:1]) if target == block]

    def value(block):
        return results[block] if results[block] is not None else f"%r{block}" if incoming(block) else "undef"

    def phi(block):
        pairs = ", ".join(f"[{value(n)}, %b{n}]" for n in incoming(block))
        return f"%r{block} = phi i32 {pairs}\n" if pairs else ""

    text = "define void @main() {\nb0:\n"
    for n in range(1, 7):
        text += f"%i{n} = call i32 @dx.op.loadInput.i32(i32 4, i32 0, i32 {n - 1}, i8 0, i32 undef)\n"
        text += f"%c{n} = icmp ne i32 %i{n}, 0\n"
    text += "br label %b1\n"
    for n in range(1, 7):
        text += f"b{n}:\n{phi(n)}br i1 %c{n}, label %b{edges[n][0]}, label %b{edges[n][1]}\n"
    text += f"b7:\n{phi(7)}call void @dx.op.storeOutput.i32(i32 5, i32 0, i32 0, i8 0, i32 %r7)\n"
    return text + "ret void\n}" + SIGNATURES


def walk(edges, results, inputs: int) -> int | None:
    block, result = 1, 0
    for _ in range(7):
        result = results[block] or result
        block = edges[block][1 - (inputs >> block - 1 & 1)]
        if block == 7:
            return result
    return None  # it never ends


@pytest.mark.parametrize("seed", range(40))
def test_any_control_flow_graph_is_followed(seed):
    edges, results = random_graph(seed)
    runs = [walk(edges, results, inputs) for inputs in range(64)]
    real = {
        f"I{n}" for n in range(6) for inputs in range(64) if len({runs[inputs], runs[inputs ^ 1 << n]} - {None}) == 2
    }
    assert real <= sources(bitcode.assemble(as_llvm(edges, results)))["O0"]
