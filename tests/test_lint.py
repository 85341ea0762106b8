"""`hone lint`: the labelled shaders, uniformity, and the formats."""

import json
import os
import pty
import re
import subprocess

import pytest

import bitcode
from support import DATA, HONE, compile_glsl, hone, optimise, read_table

WAVE = DATA / "wave"
LABELLED = [
    (path, row["true_lines"])
    for row in read_table(WAVE / "expected.tsv")
    for path in (WAVE / f"{row['name']}.dxil", WAVE / f"{row['name']}.spv")
    if path.exists()
]


def findings(module: bytes, *flags: str) -> list[dict]:
    result = hone("lint", "--format=json", *flags, "-", stdin=module, status=None)
    found = json.loads(result.stdout)["findings"]
    assert result.returncode == int(bool(found)), result.stderr
    return found


@pytest.mark.parametrize(("path", "lines"), LABELLED, ids=[path.name for path, _ in LABELLED])
def test_the_labelled_lines_are_reported(path, lines):
    assert ",".join(str(each["line"]) for each in findings(path.read_bytes())) == lines


HEAD = """#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_AMD_texture_gather_bias_lod : require
#extension GL_AMD_shader_explicit_vertex_parameter : require
#extension GL_NV_shader_texture_footprint : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) in vec2 uv; layout(location = 1) flat in int id; layout(location = 0) out vec4 o;
layout(location = 2) in Light { float near; flat float far; } lights[2];
layout(location = 6) __explicitInterpAMD in float corner;
layout(binding = 0) uniform sampler2D t; layout(binding = 1) uniform sampler2DArray layers;
layout(binding = 2) uniform samplerCube cube; layout(binding = 3) uniform U { int count; float gains[4]; };
layout(binding = 4) buffer B { uint counter; float cells[]; };
float slope(float x) { return dFdx(x); }
#define WAVE subgroupAdd(uv.x)
#define SAMPLE o += texture(t, uv)
"""


def fragment(body: str, *flags: str) -> bytes:
    return compile_glsl(f"{HEAD}void main() {{\n{body}\n}}", "frag", *flags)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("o = texture(cube, vec3(uv, WAVE));", "Sample's coordinate"),
        ("o = textureProj(t, vec3(uv, WAVE));", "'s coordinate"),
        ("o.xy = textureQueryLod(t, uv * WAVE);", "'s coordinate"),
        ("o.x = slope(subgroupQuadSwapDiagonal(WAVE));", "'s argument"),
        ("if (subgroupElect()) return; SAMPLE;", "whether Sample runs"),
        ("for (int i = 0; i < count; i++) { o.y = slope(o.x); o.x = WAVE; }", "'s argument"),
        ("gl_TextureFootprint2DNV f; o.x = float(textureFootprintNV(t, vec2(WAVE), 1, true, f));", "'s coordinate"),
        ("gl_TextureFootprint2DNV f; o.x = float(textureFootprintLodNV(t, vec2(WAVE), 0, 1, true, f));", None),
        ("o = textureGather(t, vec2(WAVE), 0, 1.0);", "'s coordinate"),
        ("o = textureGather(t, vec2(WAVE), 0);", None),
        ("o = texture(layers, vec3(uv, WAVE), WAVE);", None),
        ("o = textureGrad(t, vec2(WAVE), uv, uv) + textureLod(t, vec2(WAVE), 0);", None),
        ("o.x = slope(subgroupQuadSwapDiagonal(uv.x)) + WAVE;", None),
        ("o.x = slope(subgroupAdd(uv).x * 0 + 1) * 0;", "'s argument"),
        ("vec2 v = vec2(WAVE); v.x = uv.x; o.x = slope(v.x);", None),
        ("if (subgroupElect()) counter = 1; o.x = slope(cells[id]);", None),
        ("o.x = slope(cells[0]); cells[0] = WAVE;", None),
    ],
)
def test_wave_gradient(body, expected):
    messages = [each["message"] for each in findings(fragment(body))]
    assert len(messages) == bool(expected)
    assert all(expected in message for message in messages)


@pytest.mark.parametrize(
    ("body", "diverges"),
    [
        ("if (uv.x > 0) SAMPLE;", True),
        ("if (gl_FragCoord.x > 9) o.x = slope(uv.y);", True),
        ("if (uv.x > 0) discard; SAMPLE;", True),
        ("for (int i = 0; i < count; i++) { SAMPLE; if (o.x > 1) break; }", True),
        ("int n = 0; if (uv.x > 0) n = 1; if (n == count) SAMPLE;", True),
        ("int n = 0; while (n < uv.x) n++; if (n == count) SAMPLE;", True),
        ("if (atomicAdd(counter, 1) > 0) SAMPLE;", True),
        ("if (gains[int(uv.x)] > 0) SAMPLE;", True),
        ("if (subgroupExclusiveAdd(1) > 0) SAMPLE;", True),
        ("if (subgroupShuffleUp(id, 1) > 0) SAMPLE;", True),
        ("if (subgroupShuffle(id, uint(uv.x)) > 0) SAMPLE;", True),
        ("if (subgroupClusteredAdd(uv.x, 2) > 0) SAMPLE;", True),
        ("if (subgroupShuffle(uv.x, 3) > subgroupClusteredAdd(uv.x, 4) + subgroupShuffleXor(id, 5)) SAMPLE;", False),
        ("if (lights[id].near > 0) SAMPLE;", True),
        ("if (lights[id].far > interpolateAtVertexAMD(corner, 1)) SAMPLE;", False),
        ("if (gl_SampleID > gl_SamplePosition.x) SAMPLE;", False),
        ("if (gl_SampleMaskIn[0] > 0) SAMPLE;", True),
        ("if (uv.x > 0) demote; SAMPLE;", False),
        ("if (uv.x > 0) o.x = 1; SAMPLE;", False),
        ("if (id > 0 && gl_FrontFacing && gains[id] > cells[id]) SAMPLE;", False),
        ("for (int i = 0; i < count; i++) SAMPLE;", False),
        ("if (subgroupQuadBroadcast(uv.x, 0) > WAVE) SAMPLE;", False),
        ("vec2 v = vec2(uv.x, count); if (v.y > 0) SAMPLE;", False),
        ("if (uv.x > 0) o = textureLod(t, uv, 0);", False),
    ],
)
def test_divergent_gradient(body, diverges):
    found = findings(fragment(body), "--enable", "divergent-gradient", "--disable=wave-gradient")
    assert [each["check"] for each in found] == ["divergent-gradient"] * diverges


@pytest.mark.parametrize("leave", ["break", "return"])
@pytest.mark.parametrize(
    ("condition", "check"), [("subgroupBroadcastFirst(id) == id", "wave"), ("o.y++ > uv.x", "divergent")]
)
def test_the_one_way_out_of_a_loop_is_inside_it(leave, condition, check):
    module = fragment(f"for (;;) if ({condition}) {{ SAMPLE; {leave}; }}\no.x += dFdx(uv.y);", "-g")
    found = findings(optimise(module, "-O"), "--enable=divergent-gradient")
    assert [(each["operation"], each["check"]) for each in found] == [("Sample", f"{check}-gradient")]


@pytest.mark.parametrize("targets", ["label %after, label %again", "label %again, label %after"])
def test_a_waterfall_loop_as_dxc_writes_it(targets):
    module = bitcode.assemble(f"""declare float @dx.op.unary.f32(i32, float)
        declare i1 @dx.op.waveIsFirstLane(i32)
        define void @f(i1 %break, float %x) {{
            br label %outer
            outer: br label %loop
            loop: %first = call i1 @dx.op.waveIsFirstLane(i32 110)
                  br i1 %first, label %inside, label %again
            inside: call float @dx.op.unary.f32(i32 83, float %x)
                    br i1 %break, {targets}
            again: br label %loop
            after: call float @dx.op.unary.f32(i32 84, float %x)
                   br i1 %break, label %outer, label %end
            end: ret void
        }}
        !dx.shaderModel = !{{!0}}
        !0 = !{{!"lib", i32 6, i32 3}}""")
    assert [each["operation"] for each in findings(module)] == ["ddx"]


def test_the_parameter_of_an_exported_function_can_differ_within_a_quad():
    module = bitcode.assemble("""declare float @dx.op.unary.f32(i32, float)
        define float @f(i1 %b, float %x) {
            br i1 %b, label %then, label %else
            then: %slope = call float @dx.op.unary.f32(i32 83, float %x)
                  ret float %slope
            else: ret float %x
        }
        !dx.shaderModel = !{!0}
        !0 = !{!"lib", i32 6, i32 3}""")
    assert [each["check"] for each in findings(module, "--enable=divergent-gradient")] == ["divergent-gradient"]


def test_divergent_gradient_is_off_by_default_and_names_its_input():
    module = fragment("if (uv.y > 0) SAMPLE;")
    assert not findings(module)
    (finding,) = findings(module, "--enable=divergent-gradient")
    assert "the input uv.y can differ within a quad" in finding["chain"][0]["message"]


def test_divergent_gradient_reads_dxil_too():
    flags = ("--enable=divergent-gradient", "--disable=wave-gradient")
    assert [each["line"] for each in findings((WAVE / "clean-undecided-phi.dxil").read_bytes(), *flags)] == [11]
    assert not findings((WAVE / "miss-call-under-branch.dxil").read_bytes(), *flags)


@pytest.mark.parametrize("debug", ["-g", "-gVS"])
def test_copies_of_a_gradient_are_one_finding_with_its_source(debug):
    module = fragment("[[unroll]] for (int i = 0; i < 3; i++)\no.x += slope(WAVE + i) + slope(WAVE - i);", debug)
    for form in (module, optimise(module, "-O")):
        assert [each["source"] for each in findings(form)] == ["float slope(float x) { return dFdx(x); }"]


@pytest.mark.parametrize("suffix", ["dxil", "spv"])
def test_a_finding_reads_like_a_compilers(suffix):
    report = hone("lint", WAVE / f"miss-compute.{suffix}", status=1).stdout
    assert report.startswith(
        "miss-compute.hlsl:13:14: warning: Sample's coordinate depends on a wave operation [wave-gradient]\n"
        "   13 |   float4 a = albedo.Sample(smp, at - lo); // sensitive\n"
        "      |              ^\n"
        "miss-compute.hlsl:12:15: note: the wave operation is here\n"
    )
    assert re.search(r"hlsl:15:\d+: note: it reaches this write", report)


def test_without_lines_a_finding_names_the_function_and_instruction():
    report = hone("lint", "-", stdin=fragment("o.x = slope(WAVE);"), status=1).stdout
    assert re.match(r"<stdin>: in function 'slope', at DPdx %\d+: warning: ", report)


def test_a_long_chain_keeps_both_its_ends():
    (finding,) = findings(fragment("float x = WAVE;\n" + "x = sin(x);\n" * 300 + "o.x = dFdy(x);", "-g"))
    assert finding["chain"][0]["source"] == "float x = WAVE;"
    assert finding["chain"][1]["message"].startswith("after more steps")
    assert finding["chain"][-1]["line"] == finding["line"] - 1


def test_colour_is_for_a_terminal_only():
    path = WAVE / "data-read-first.dxil"
    assert "\x1b" not in hone("lint", path, status=1).stdout
    reader, terminal = pty.openpty()
    subprocess.run(
        [HONE, "lint", path], stdout=terminal, env={**os.environ, "TERM": "xterm", "NO_COLOR": ""}, check=False
    )
    assert b"\x1b[35mwarning:" in os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)


def test_sarif_has_the_findings_and_the_errors_of_a_folder(tmp_path):
    (tmp_path / "bad.spv").write_bytes(b"junk")
    (tmp_path / "no lines.spv").write_bytes(fragment("o.x = slope(WAVE);"))
    (tmp_path / "with.dxil").write_bytes((WAVE / "data-read-first.dxil").read_bytes())
    log = json.loads(hone("lint", "--format=sarif", ".", cwd=tmp_path, status=2).stdout)
    (run,) = log["runs"]
    assert log["version"] == "2.1.0"
    assert not run["invocations"][0]["executionSuccessful"]
    assert "bad.spv" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    bare, placed = (each["locations"][0]["physicalLocation"] for each in run["results"])
    assert bare["artifactLocation"]["uri"].endswith("no%20lines.spv")
    assert "region" not in bare
    assert (placed["artifactLocation"]["uri"], placed["region"]["startLine"]) == ("data-read-first.hlsl", 7)
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        assert "wave operation is here" in str(result["codeFlows"][0]["threadFlows"][0]["locations"][0])


def test_a_clean_module_prints_nothing_or_an_empty_document():
    path = WAVE / "clean-other-uav.spv"
    assert hone("lint", path).stdout == ""
    assert json.loads(hone("lint", "--format=sarif", path).stdout)["runs"][0]["results"] == []


def test_high_level_dxil_is_refused_and_not_called_clean():
    assert "high-level" in hone("lint", DATA / "interpolation" / "direct.before.bc", status=2).stderr
