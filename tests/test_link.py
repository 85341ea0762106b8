"""`hone link`: linked pipelines draw the same picture, with less code and fewer varyings."""

import json
import re
from dataclasses import dataclass

import pytest

from execution import TOLERANCE, assert_same
from support import (
    BUILD,
    DATA,
    assemble,
    body_opcodes,
    compile_glsl,
    count_instructions,
    disassemble,
    hone,
    optimise,
    run,
    validate,
)

SCENE = [DATA / "link" / "scene.vert.spv", DATA / "link" / "scene.frag.spv"]
HEAD = """#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
#define AT(n) layout(location = n)
"""


def vertex(declarations, body, *flags):
    attributes = "AT(0) in vec4 p; AT(1) in vec4 q;"
    source = f"{HEAD}{attributes}{declarations} void main() {{ gl_Position = p; {body} }}"
    return compile_glsl(source, "vert", *flags)


def fragment(declarations, colour, *flags):
    return compile_glsl(f"{HEAD}{declarations} AT(0) out vec4 o; void main() {{ o = {colour}; }}", "frag", *flags)


def pair(varyings, body, colour, *flags):
    """`varyings` declares them for both stages, with IO for `out` and `in`."""
    return [vertex(varyings.replace("IO", "out"), body, *flags), fragment(varyings.replace("IO", "in"), colour, *flags)]


@dataclass
class Linked:
    modules: list[bytes]
    report: dict

    def outputs(self, stage=0):
        """(components, locations)"""
        return tuple(self.report["stages"][stage]["outputs_after"].values())

    def text(self, stage=0):
        return disassemble(self.modules[stage])


def save(folder, modules):
    paths = [folder / f"stage {i}.spv" for i in range(len(modules))]
    for path, module in zip(paths, modules, strict=True):
        path.write_bytes(module)
    return paths


@pytest.fixture
def link(tmp_path):
    """Links, and checks all that must always hold."""

    def checked(modules, *flags, draw=True):
        paths = save(tmp_path, modules)
        report = hone("link", "--format=json", *flags, *paths, "--out-dir", tmp_path / "out").stdout
        outputs = [(tmp_path / "out" / path.name).read_bytes() for path in paths]
        for output in outputs:
            validate(output)
        if not any("DebugInfo" in disassemble(module) for module in modules):
            alone = [optimise(module, "-O", *(flag for flag in flags if flag != "--pack")) for module in modules]
            saved = [count_instructions(a) - count_instructions(b) for a, b in zip(alone, outputs, strict=True)]
            assert (sum(saved) if "--pack" in flags else min(saved)) >= 0
        if draw:
            assert_same(modules, outputs, tolerance=0 if "--strict-float" in flags else TOLERANCE)
        return Linked(outputs, json.loads(report))

    return checked


@pytest.fixture
def refusal(tmp_path):
    def message(modules):
        result = hone("link", *save(tmp_path, modules), "--out-dir", tmp_path / "out", status=2)
        assert not (tmp_path / "out").exists()
        return result.stderr

    return message


def test_the_report_and_the_order_of_the_stages(tmp_path):
    assert hone("link", "--pack", *SCENE, "--out-dir", tmp_path / "a").stdout.splitlines() == [
        "scene.vert.spv: outputs of the vertex stage: components 12 -> 4, locations 5 -> 1",
        "unused attribute: location 1 'normal'",
        "unused descriptor: set 0, binding 1 'Lighting'",
    ]
    hone("link", "--pack", *reversed(SCENE), "--out-dir", tmp_path / "b")
    outputs = [(tmp_path / "a" / path.name).read_bytes() for path in SCENE]
    assert outputs == [(tmp_path / "b" / path.name).read_bytes() for path in SCENE]
    assert_same(SCENE, outputs, tolerance=TOLERANCE)


def test_the_example():
    output = run(BUILD / "example-link", *SCENE).stdout
    assert "5 -> 1 output locations" in output
    assert "unused attribute: normal" in output


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (("AT(2) out vec2 a;", "AT(2) in vec4 a;"), "reads vec4 'a', but the vertex stage writes vec2 'a'"),
        (("AT(2) out ivec4 a;", "AT(2) in vec4 a;"), "reads vec4 'a', but the vertex stage writes ivec4 'a'"),
        (("AT(2) out uint a;", "AT(2) flat in int a;"), "reads int 'a', but the vertex stage writes uint 'a'"),
        (("AT(1) out vec4 a;", "AT(2) in vec4 a;"), "reads vec4 'a', but the vertex stage writes nothing there"),
    ],
)
def test_stages_that_do_not_match(refusal, stages, message):
    text = refusal([vertex(stages[0], ""), fragment(stages[1], "vec4(a)")])
    assert f"stage 1.spv: error: location 2 does not match: the fragment stage {message}" in text


def test_what_is_not_a_pipeline(refusal):
    first, last = (path.read_bytes() for path in SCENE)
    control = compile_glsl(f"{HEAD}layout(vertices = 3) out; void main() {{}}", "tesc")
    assert "from 2 to 5 stages" in refusal([first])
    assert "two vertex stages" in refusal([first, last, first])
    assert "a fragment stage cannot follow a tessellation control stage" in refusal([first, control, last])
    assert "stage 1.spv: error: the module is not a stage" in refusal([first, compile_glsl(f"{HEAD}void main() {{}}")])
    assert "stage 0.spv: error: the module is truncated" in refusal([first[:42], last])
    sized = pair("layout(constant_id = 0) const int N = 2; AT(0) IO vec4 a[N];", "a[0] = q;", "a[0]")
    assert "freeze the specialisation constants" in refusal(sized)


def test_a_failed_write_leaves_every_stage_as_it_was(tmp_path):
    (tmp_path / SCENE[0].name).write_text("old")
    (tmp_path / SCENE[1].name).mkdir()
    assert "cannot write" in hone("link", *SCENE, "--out-dir", tmp_path, status=2).stderr
    assert (tmp_path / SCENE[0].name).read_text() == "old"


@pytest.mark.json
class TestVertexAndFragment:
    @pytest.mark.parametrize(
        ("varyings", "body", "colour", "left", "gone"),
        [
            ("AT(0) IO vec4 a; AT(1) IO vec4 b;", "a = sin(q); b = q;", "b", (4, 1), "Sin"),
            ("AT(0) IO vec4 a;", "a = vec4(sin(q.x), q.y, exp(q.z), q.w);", "a.ywyw", (2, 1), "Sin|Exp"),
            ("AT(0) IO vec3 a;", "a.x = sin(q.x); a.z = q.y; a.y = q.x;", "vec4(a.z)", (1, 1), "Sin"),
            (
                "AT(0) IO vec2 a[3];",
                "a[0] = sin(q.xy); a[1] = p.xy; a[2] = q.zw;",
                "vec4(a[2], a[1].yy)",
                (3, 2),
                "Sin",
            ),
            ("AT(0) IO mat3 a;", "a = mat3(sin(exp(q.xyz)), q.yzw, exp(p.xyz));", "a[1].xyzz", (3, 1), "Sin|Exp"),
            (
                "IO V { AT(0) vec3 n; AT(2) flat int i; AT(5) noperspective vec2 t; } v;",
                "v.n = sin(q.xyz); v.i = int(q.x * 9); v.t = q.zw;",
                "vec4(v.t, v.i, 1)",
                (3, 2),
                "Sin",
            ),
            (
                "struct S { vec2 u; float w[2]; }; AT(1) IO S s;",
                "s = S(sin(exp(q.xy)), float[](exp(q.z), q.w));",
                "vec4(s.w[1])",
                (1, 1),
                "Sin|Exp",
            ),
            (
                "AT(0) flat IO dvec3 a; AT(2) IO float b;",
                "a = dvec3(sin(q.x), q.yz); b = q.w;",
                "vec4(a.yz, b, 1)",
                (5, 2),
                "Sin",
            ),
            ("AT(0) IO vec4 a[2]; AT(2) IO vec4 b;", "a[int(q.x > 0)] = sin(q); b = q;", "b", (4, 1), "Sin"),
            # Read back only for the sake of another dead output.
            (
                "AT(0) IO vec4 a; AT(1) IO vec4 b;",
                "a = q; if (p.x > 0) a.y = sin(q.x); b = a;",
                "vec4(1)",
                (0, 0),
                "Sin",
            ),
        ],
    )
    def test_what_is_not_read_goes(self, link, varyings, body, colour, left, gone):
        linked = link(pair(varyings, body, colour))
        assert linked.outputs() == left
        assert not re.search(gone, linked.text())

    def test_a_lane_that_would_cost_a_swizzle_stays_without_its_code(self, link):
        linked = link(pair("AT(0) IO vec4 a;", "vec4 v = q; v.w = sin(q.x); a = v * p;", "sqrt(abs(a)).xyzx"))
        assert "Sin" not in linked.text()

    def test_one_costly_varying_does_not_hold_back_the_others(self, link):
        linked = link(pair("AT(0) IO vec4 a; AT(1) IO vec4 b;", "a = q; b = p.wzyx;", "vec4(a.xy, b.xy)"))
        assert linked.outputs() == (6, 2)

    def test_packing_may_move_a_swizzle_to_the_writer(self, link):
        stages = pair("AT(0) IO vec4 a; AT(1) IO vec4 b;", "a = q; b = p;", "vec4(sin(a.xy), cos(b.zw))")
        assert link(stages, "--pack").outputs() == (4, 1)

    @pytest.mark.parametrize(("colour", "needed"), [("a[k]", 5), ("7 / k", 1), ("int(a.x)", 4), ("k + 1", 0)])
    def test_code_that_stays_is_given_nothing_that_makes_it_undefined(self, link, colour, needed):
        varyings = "AT(0) IO vec4 a; AT(1) flat IO int k;"
        stages = pair(varyings, "a = q; k = (int(q.x) & 1) + 1;", f"vec4({colour}); discard")
        components = link(stages, draw=False).outputs()[0]
        assert 0 < components <= needed if needed else components == 0

    def test_packing_never_takes_more_locations(self, link):
        varyings = "".join(f"layout(location = 0, component = {i}) IO float a{i}[3];" for i in range(3))
        body = "for (int i = 0; i < 3; i++) { a0[i] = p[i]; a1[i] = q[i]; a2[i] = p[i] * q[i]; } k = int(q.x) & 1;"
        stages = pair(varyings + "AT(12) flat IO int k;", body, "vec4(a0[k], a1[k], a2[k], 1)")
        assert link(stages, "--pack").outputs() == (10, 4)

    def test_a_block_may_be_per_vertex_by_its_members(self, link):
        block = """
            #extension GL_EXT_fragment_shader_barycentric : require
            AT(0) {} B {{ vec4 a; vec3 b; }} v{};"""
        writer = vertex(block.format("out", ""), "v.a = q; v.b = p.xyz;")
        reader = fragment(block.format("pervertexEXT in", "[3]"), "vec4(v[1].b.z, v[2].a.y, 0, 1)")
        assert link([writer, reader], draw=False).outputs() == (2, 2)
        members = "OpMemberDecorate %B 0 PerVertexKHR\nOpMemberDecorate %B 1 PerVertexKHR"
        reader = assemble(members.join(disassemble(reader).split("OpDecorate %v PerVertexKHR")))
        assert link([writer, reader], draw=False).outputs() == (2, 2)

    def test_an_input_that_is_never_read_needs_no_match(self, link):
        stages = [vertex("AT(0) out vec4 a;", "a = q;"), fragment("AT(0) in vec2 a; AT(3) in vec4 b;", "a.xyxy")]
        assert "Location 3" not in link(stages).text(1)

    def test_constants_go_forward_and_cut_off_what_they_guard(self, link):
        varyings = "AT(0) flat IO int mode; AT(1) IO vec4 a; AT(2) IO vec4 b; AT(3) IO vec2 c;"
        linked = link(pair(varyings, "mode = 2; a = sin(q); b = p; c = vec2(0.5, 2);", "mode == 1 ? a : b * c.y"))
        assert linked.outputs() == (4, 1)
        assert linked.report["unused_attributes"] == [{"location": 1, "name": "q", "by_linking": True}]

    @pytest.mark.parametrize(
        ("varyings", "body", "flags", "components"),
        [
            ("AT(0) IO vec2 a; AT(1) IO vec2 b;", "a = q.xy * 2; b = q.xy * 2;", [], 2),
            ("AT(0) IO vec2 a; AT(1) IO vec2 b;", "a = b = q.xy; if (p.x > 0) a = b = q.zw;", [], 2),
            ("AT(0) IO vec2 a; AT(1) IO vec2 b;", "a = b = q.xy; if (p.x > 0) a = q.zw;", [], 4),
            ("AT(0) IO vec2 a; AT(1) IO vec2 b;", "a = b = q.xy; if (p.x > 0) a = q.zw; else b = q.zw;", [], 4),
            ("AT(0) IO vec2 a; AT(1) flat IO vec2 b;", "a = b = q.xy;", [], 4),
            ("AT(0) IO vec2 a; AT(1) mediump IO vec2 b;", "a = q.xy; b = q.xy;", [], 4),
            ("AT(0) IO vec2 a; AT(1) IO vec2 b;", "a = q.xy; b = vec2(1); if (p.x > 0) b = vec2(2);", [], 4),
            ("AT(0) IO vec2 a; AT(1) sample IO vec2 b;", "a = q.xy; b = vec2(1);", [], 4),
            ("AT(0) IO vec2 a; AT(1) IO vec2 b;", "a = q.xy; b = vec2(0.3);", ["--strict-float"], 4),
            ("AT(0) IO vec2 a; AT(1) flat IO vec2 b;", "a = q.xy; b = vec2(0.3);", ["--strict-float"], 2),
        ],
    )
    def test_only_what_is_always_equal_is_merged(self, link, varyings, body, flags, components):
        assert link(pair(varyings, body, "vec4(a, b * 3)"), *flags).outputs()[0] == components

    def test_a_constant_that_would_unroll_a_loop_stays(self, link):
        loop = "vec4 f(vec4 v) { [[unroll]] for (int i = 0; i < n; i++) v = sin(v); return v; }"
        stages = [
            vertex("AT(0) out vec4 a; AT(1) out int n;", "a = q; n = 30;"),
            fragment(f"AT(0) in vec4 a; AT(1) flat in int n; {loop}", "f(a)"),
        ]
        assert "OpLoopMerge" in body_opcodes(link(stages).modules[1])

    def test_indexed_and_interpolated_inputs_keep_their_shape(self, link):
        varyings = "AT(0) IO vec4 a[2]; AT(2) IO vec4 b;"
        body = "a[0] = vec4(q.xy, sin(q.z), 0); a[1] = p; b = vec4(q.x, 1, exp(q.y), 0);"
        linked = link(
            pair(varyings, body, "vec4(a[int(gl_FragCoord.x) & 1].xy, interpolateAtCentroid(b).xy)"), "--pack"
        )
        assert linked.outputs() == (12, 3)

    def test_what_must_stay(self, link):
        outputs = """layout(location = 3, xfb_buffer = 0, xfb_offset = 0) out vec4 captured;
            AT(1) out float count; AT(2) out vec2 shaded; out float gl_ClipDistance[1];"""
        body = """captured = sin(q); gl_PointSize = exp(q.x); shaded = q.xy;
            count = 0; for (int i = 0; i < q.x * 3; i++) count += 1; gl_ClipDistance[0] = count;"""
        linked = link([vertex(outputs, body), fragment("AT(2) sample in vec2 shaded;", "vec4(1)")], "--pack")
        for kept in "Sin", "Exp", "%captured Location 3", "OpStore %count", "%shaded Location 0":
            assert kept in linked.text()
        assert "%shaded Location 0" in linked.text(1)

    def test_packing_respects_type_interpolation_and_precision(self, link):
        kinds = ["", "flat", "noperspective", "centroid", "mediump"]
        varyings = "".join(f"AT({i}) {k} IO vec3 v{i}; AT({i + 8}) {k} IO float f{i};" for i, k in enumerate(kinds))
        varyings += "AT(14) flat IO int n; AT(20) IO mat2 m;"
        body = (
            "".join(f"v{i} = q.xyz + {i}; f{i} = p.x * {i + 2};" for i in range(5)) + "n = int(q.w); m = mat2(q * p);"
        )
        colour = "".join(f"vec4(v{i}, f{i}) * {i + 1} + " for i in range(5)) + "vec4(m * v0.xy, n, 1)"
        linked = link(pair(varyings, body, colour), "--pack", "--strict-float")
        assert linked.outputs() == (25, 8)
        for text in linked.text(0), linked.text(1):
            places = dict(re.findall(r"OpDecorate %(\w+) Location (\d+)", text))
            assert all(places[f"v{i}"] == places[f"f{i}"] for i in range(5))

    def test_a_descriptor_that_another_stage_uses_is_not_reported(self, link):
        uniforms = "layout(binding = 0) uniform U { vec4 u; }; layout(set = 1, binding = 2) uniform W { vec4 w; };"
        linked = link(pair(f"{uniforms} AT(0) IO vec4 a;", "a = u;", "u"))
        assert linked.report["unused_descriptors"] == [{"set": 1, "binding": 2, "name": "W", "by_linking": False}]

    @pytest.mark.parametrize("flags", [["-Os"], ["--preserve-interface", "--preserve-bindings"], ["--strip-debug"]])
    def test_flags_apply_to_each_stage(self, link, flags):
        linked = link([path.read_bytes() for path in SCENE], *flags)
        assert linked.outputs() == (4, 2)
        assert ("%normal" in linked.text()) == ("--preserve-interface" in flags)

    def test_debug_information_stays_valid(self, link):
        stages = pair("AT(0) IO vec4 a; AT(1) IO vec4 b;", "a = sin(q); b = vec4(q.xy, exp(q.zw));", "b.xyxy", "-gV")
        assert link(stages, "--pack").outputs() == (2, 1)


GEOMETRY = f"""{HEAD}
layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
AT(0) in vec4 a[]; AT(1) in vec4 b[]; AT(2) in float c[];
AT(0) out vec4 x; AT(1) out vec4 y; AT(2) flat out float z; AT(3) flat out float late;
void main() {{
    for (int i = 0; i < 3; i++) {{
        gl_Position = gl_in[i].gl_Position;
        x = vec4(a[i].x * c[i], a[2 - i].y, exp(a[i].zw));
        y = b[i];
        z = c[0];
        late = a[i].x;
        EmitVertex();
    }}
}}"""

CONTROL = f"""{HEAD}
layout(vertices = 3) out;
AT(0) in vec4 a[]; AT(1) in vec4 b[]; AT(2) in float c[];
AT(0) out vec4 u[]; AT(1) out vec4 v[]; AT(2) out float shared_level[];
AT(3) patch out vec2 centre; AT(4) patch out float scale; AT(5) patch out float dead;
#define I gl_InvocationID
void main() {{
    gl_out[I].gl_Position = gl_in[I].gl_Position;
    u[I] = vec4(a[I].xy, exp(a[I].zw));
    v[I] = b[I];
    shared_level[I] = 2 + c[I];
    barrier();
    if (I == 0) {{
        centre = a[0].xy + a[1].xy;
        scale = 0.5;
        dead = exp(b[0].x);
        gl_TessLevelInner[0] = gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = shared_level[1];
    }}
}}"""

EVALUATION = f"""{HEAD}
layout(triangles) in;
AT(0) in vec4 u[]; AT(1) in vec4 v[]; AT(3) patch in vec2 centre; AT(4) patch in float scale;
AT(0) out vec4 a; AT(1) out vec4 b; AT(2) out float c;
#define MIX(p, q, r) (p * gl_TessCoord.x + q * gl_TessCoord.y + r * gl_TessCoord.z)
void main() {{
    gl_Position = MIX(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position);
    a = MIX(u[0], u[1], u[2]) + centre.xyxy;
    b = MIX(v[0], v[1], v[2]);
    c = scale;
}}"""

MESH = f"""{HEAD}#extension GL_EXT_mesh_shader : require
layout(local_size_x = 3) in; layout(triangles, max_vertices = 3, max_primitives = 1) out;
taskPayloadSharedEXT float shift;
AT(0) out vec4 a[]; AT(1) out vec4 b[]; AT(2) out float one[]; AT(3) out vec4 again[];
AT(4) perprimitiveEXT out vec2 tint[]; AT(5) perprimitiveEXT out float dead[];
void main() {{
    SetMeshOutputsEXT(3, 1);
    uint i = gl_LocalInvocationIndex;
    vec2 corner = vec2(i & 1, i >> 1) - shift;
    gl_MeshVerticesEXT[i].gl_Position = vec4(corner, 0.5, 1);
    a[i] = vec4(corner, exp(corner));
    again[i] = vec4(corner, exp(corner));
    b[i] = sin(corner.xyxy);
    one[i] = 1;
    if (i == 0) {{
        gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
        tint[0] = corner;
        dead[0] = sin(shift);
    }}
}}"""

TASK = f"""{HEAD}#extension GL_EXT_mesh_shader : require
taskPayloadSharedEXT float shift;
void main() {{ shift = 0.75; EmitMeshTasksEXT(1, 1, 1); }}"""


@pytest.mark.json
@pytest.mark.parametrize("flags", [[], ["--pack"]])
class TestChains:
    @staticmethod
    def first():
        return vertex("AT(0) out vec4 a; AT(1) out vec4 b; AT(2) out float c;", "a = q; b = sin(q); c = q.w * p.x;")

    @staticmethod
    def after_geometry():
        return fragment("AT(0) in vec4 x; AT(1) in vec4 y; AT(2) flat in float z;", "vec4(x.xy, z, 1)")

    def test_geometry(self, link, flags):
        linked = link([self.first(), compile_glsl(GEOMETRY, "geom"), self.after_geometry()], *flags)
        assert [linked.outputs(i)[0] for i in range(2)] == [3, 3]
        assert not re.search("Sin|Exp", linked.text(0) + linked.text(1))

    def test_the_last_stages_outputs_stay(self, link, flags):
        linked = link([self.first(), compile_glsl(GEOMETRY, "geom")], *flags, draw=False)
        assert "Sin" in linked.text(0)
        assert "%late Location 3" in linked.text(1)

    def test_all_five_stages(self, link, flags):
        middle = [compile_glsl(CONTROL, "tesc"), compile_glsl(EVALUATION, "tese"), compile_glsl(GEOMETRY, "geom")]
        linked = link([self.first(), *middle, self.after_geometry()], *flags)
        text = "".join(linked.text(i) for i in range(5))
        assert not re.search("Sin|Exp|%scale|%dead|%z ", text)
        assert "%shared_level" in linked.text(1)

    def test_task_and_mesh(self, link, flags):
        inputs = """#extension GL_EXT_mesh_shader : require
            AT(0) in vec4 a; AT(2) in float one; AT(3) in vec4 again; AT(4) perprimitiveEXT in vec2 tint;"""
        last = f"{HEAD}{inputs} AT(0) out vec4 o; void main() {{ o = vec4(a.xy + again.xy, tint) * one; }}"
        stages = [(TASK, "task"), (MESH, "mesh"), (last, "frag")]
        linked = link([compile_glsl(*stage, target_env="vulkan1.3") for stage in stages], *flags)
        assert linked.outputs(1) == (4, 2)
        assert not re.search("Sin|Exp", linked.text(1))
