"""`hone deps` against DXC's answers and the labelled shaders, and its formats."""

import json
import struct

import pytest

import bitcode
from dependence import entry_points, sources
from support import DATA, assemble, compile_glsl, hone, optimise, read_table, run

VIEWID = DATA / "viewid"
SHADERS = read_table(VIEWID / "expected.tsv")
STALE = sorted(VIEWID.glob("*.stale.dxil"))
BUILT_INS = {
    "SV_Position": "Position",
    "SV_RenderTargetArrayIndex": "Layer",
    "SV_Depth": "FragDepth",
    "SV_Coverage": "SampleMask",
    "SV_TessFactor": "TessLevelOuter",
    "SV_InsideTessFactor": "TessLevelInner",
}


def pairs(path, policy: str) -> dict[str, tuple[str, str]]:
    """Each dependence, spelt as in expected.tsv, with the names of its two ends."""
    (entry_point,) = entry_points(path, f"--policy={policy}")
    packed = {each["name"]: each["packed"] for each in entry_point["inputs"]} | {"view": "viewid"}
    return {
        f"{packed[source]}>{output['packed']}": (source, output["name"])
        for output in entry_point["outputs"]
        for source in [*output["inputs"], *["view"] * output["view"]]
        if output["packed"] is not None and packed[source] is not None
    }


@pytest.mark.parametrize("path", sorted(VIEWID.glob("*.dxil")), ids=lambda path: path.name)
def test_the_dxc_policy_gives_what_dxc_gave(path):
    for form in ("words", "sets"):
        expected = (VIEWID / f"{path.name.split('.')[0]}.{form}").read_text()
        assert hone("deps", "--policy=dxc", f"--format={form}", path).stdout == expected


@pytest.mark.parametrize("row", SHADERS, ids=lambda row: row["name"])
def test_the_sound_policy_adds_what_dxc_misses_and_can_say_why(row):
    path = VIEWID / f"{row['name']}.dxil"
    dxc, sound = pairs(path, "dxc"), pairs(path, "sound")
    assert sound.keys() == dxc.keys() | set(row["sound_adds"].split())
    for source, output in (sound[key] for key in sound.keys() - dxc.keys()):
        chain = hone("deps", "--why", output, "--from", source, path).stdout
        assert "reaches this read" in chain
        assert "DXC's rules" not in chain


@pytest.mark.parametrize("row", read_table(VIEWID / "spirv.tsv"), ids=lambda row: row["name"])
def test_spirv_outputs_depend_on_the_view_as_labelled(row):
    (entry_point,) = entry_points(VIEWID / f"{row['name']}.spv")
    views = {}
    for output in entry_point["outputs"]:
        name = entry_point["elements"][output["element"]]["name"].removeprefix("out.var.")
        views[name] = views.get(name, False) or output["view"]
    for column, expected in (("view_dependent", True), ("view_independent", False)):
        for semantic in filter(None, row[column].split(",")):
            assert views[BUILT_INS.get(semantic, semantic)] == expected, semantic


def test_check_passes_every_state_that_dxc_stored():
    good = [VIEWID / f"{row['name']}.dxil" for row in SHADERS]
    assert hone("deps", "--check", *good).stdout.count("is right for the dxc policy") == len(good)


@pytest.mark.parametrize("path", STALE, ids=lambda path: path.name)
def test_check_fails_a_stale_state(path):
    report = hone("deps", "--check", path, status=1).stdout
    assert "the metadata" in report
    assert "PSV0" in report


def test_check_names_the_scalars():
    report = hone("deps", "--check", VIEWID / "ps-early-return.stale.dxil", status=1).stdout
    assert "the metadata wrongly says that SV_Target0.w (output 3) depends on K0.y (input 1)" in report


def test_check_takes_either_policy_unless_one_is_named(tmp_path):
    stored, sound = VIEWID / "missed-eval.dxil", tmp_path / "sound.dxil"
    report = hone("deps", "--check", "--policy=sound", stored, status=1).stdout
    assert "gives the input BAND0 the dynamic-index mask 0, and the code 1" in report
    hone("deps", "--update", stored, "-o", sound)
    assert "right for the sound policy" in hone("deps", "--check", sound).stdout
    hone("deps", "--check", "--policy=dxc", sound, status=1)


def test_check_reads_psv0_on_its_own():
    parts = bitcode.parts(VIEWID / "vs-stereo.dxil")
    parts["PSV0"] = bitcode.parts(VIEWID / "vs-stereo.stale.dxil")["PSV0"]
    report = hone("deps", "--check", "-", stdin=bitcode.join_parts(parts), status=1).stdout
    assert "PSV0 does not say that SV_Position.x (output 0) depends on the view index" in report
    assert "the metadata" not in report


def test_check_says_when_there_is_nothing_to_check():
    assert "nothing to check" in hone("deps", "--check", VIEWID / "vs-stereo.spv").stdout


def test_the_text_names_components_and_dynamic_indexes():
    lines = hone("deps", VIEWID / "ds-dynamic.dxil").stdout.splitlines()
    assert "  SV_Position.y <- W0.y, W1.y, WHICH0 (patch)" in lines
    assert "  the input W0 is indexed dynamically in .y" in lines
    assert "<- view, POSITION0.xyz\n" in hone("deps", VIEWID / "vs-stereo.dxil").stdout


WHY = """#version 450
#extension GL_EXT_multiview : require
layout(location = 0) in vec2 k;
layout(location = 0) out float shade;
void main() {
    float far = float(gl_ViewIndex) * 2.0;
    far = sin(far);
    far = cos(far);
    shade = k.x + far;
    if (gl_ViewIndex == 1)
        shade = 0.0;
}
"""


def test_why_takes_the_shortest_way_and_quotes_the_source():
    module = compile_glsl(WHY.replace("k.x + far", "k.x + tan(exp(log(far)))"), "vert", "-g")
    report = hone("deps", "--why=shade", "--from=view", "-", stdin=module).stdout
    assert "shader.vert:10:0: it decides this branch\n   10 |     if (gl_ViewIndex == 1)\n" in report
    assert "sin(far)" not in report


def test_why_admits_a_dependence_that_only_dxc_sees():
    assert "only by DXC's rules" in hone("deps", "--why=SV_Position", VIEWID / "vs-memory-order.dxil").stdout


@pytest.mark.parametrize("suffix", ["dxil", "spv"])
@pytest.mark.parametrize(
    ("name", "scalars"), [("SV_Position", 4), ("eyedir.Y", 1), ("EYEDIR0", 3), ("gl_Position.w", 1)]
)
def test_why_takes_a_name_as_a_user_would_type_it(suffix, name, scalars):
    report = hone("deps", "--why", name, "--from=view", VIEWID / f"vs-stereo.{suffix}").stdout
    assert report.count("depends on the view index") == scalars


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--why=EYE"], "no output is named 'EYE'"),
        (["--why=EYEDIR", "--from=nope"], "no input is named 'nope'"),
        (["--from=view"], "--from goes with --why"),
        (["--why=EYEDIR", "--format=dot"], "only the text format"),
        (["--update"], "--update and -o go together"),
    ],
)
def test_a_wrong_request_is_an_error(flags, message):
    assert message in hone("deps", *flags, VIEWID / "vs-stereo.dxil", status=2).stderr


def test_several_modules_make_one_json_array_even_if_one_is_bad(tmp_path):
    (tmp_path / "a.spv").write_bytes(b"junk")
    for name in ("vs-stereo.dxil", "vs-stereo.spv"):
        (tmp_path / name).write_bytes((VIEWID / name).read_bytes())
    result = hone("deps", "--format=json", tmp_path, status=2)
    assert [each["entry_points"][0]["stage"] for each in json.loads(result.stdout)] == ["vertex", "vertex"]
    assert "a.spv: error" in result.stderr


def test_a_name_stays_text_in_every_format():
    name = 'a"];\\N\x1b[2J\n<b>&lt;'
    module = compile_glsl(WHY.replace("shade", "x" * len(name)), "vert").replace(b"x" * len(name), name.encode())
    assert name in sources(module)
    assert "\x1b" not in hone("deps", "-", stdin=module).stdout
    graph = json.loads(
        run("dot", "-Tjson", stdin=hone("deps", "--format=dot", "-", stdin=module).stdout.encode()).stdout
    )
    drawn = [step["text"] for each in graph["objects"] for step in each.get("_ldraw_", []) if "text" in step]
    assert 'a"];\\N\\x1b[2J\\x0a<b>&lt;' in drawn
    assert len(graph["edges"]) == 2


def test_spirv_has_dxcs_form_by_location_and_component():
    assert hone("deps", "--format=words", "-", stdin=compile_glsl(WHY, "vert")).stdout == "2 1 1 1 0\n"
    far = compile_glsl(WHY.replace("location = 0) out", "location = 32) out"), "vert")
    assert "location past 31" in hone("deps", "--format=sets", "-", stdin=far, status=2).stderr


def test_the_other_byte_order_and_stripped_names_give_the_same_answer():
    module = compile_glsl(WHY, "vert")
    count = len(module) // 4
    assert sources(struct.pack(f">{count}I", *struct.unpack(f"<{count}I", module))) == {"shade": {"view", "k.x"}}
    assert sources(optimise(module, "--strip-debug")) == {"location0": {"view", "location0.x"}}


def test_each_entry_point_has_its_own_answer():
    module = assemble(
        """
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %one "one" %a %b %o
        OpEntryPoint Vertex %two "two" %a %b %o
        OpName %a "a"
        OpName %b "b"
        OpDecorate %a Location 0
        OpDecorate %b Location 1
        OpDecorate %o Location 0
        %void = OpTypeVoid
        %float = OpTypeFloat 32
        %entry = OpTypeFunction %void
        %setter = OpTypeFunction %void %float
        %In = OpTypePointer Input %float
        %Out = OpTypePointer Output %float
        %a = OpVariable %In Input
        %b = OpVariable %In Input
        %o = OpVariable %Out Output
        %set = OpFunction %void None %setter
        %p = OpFunctionParameter %float
        %l = OpLabel
        OpStore %o %p
        OpReturn
        OpFunctionEnd
        """
        + "".join(
            f"""
        %{name} = OpFunction %void None %entry
        %l{name} = OpLabel
        %v{name} = OpLoad %float %{source}
        %c{name} = OpFunctionCall %void %set %v{name}
        OpReturn
        OpFunctionEnd
        """
            for name, source in (("one", "a"), ("two", "b"))
        )
    )
    assert {each["name"]: each["outputs"][0]["inputs"] for each in entry_points(module)} == {"one": ["a"], "two": ["b"]}


def test_calls_that_multiply_past_the_limit_are_refused():
    calls = "".join(f"float f{i + 1}(float x) {{ return f{i}(f{i}(x)); }}\n" for i in range(40))
    source = WHY.replace("void main", f"float f0(float x) {{ return x; }}\n{calls}void main").replace("sin", "f40")
    assert "past the limit" in hone("deps", "-", stdin=compile_glsl(source, "vert"), status=2).stderr


@pytest.mark.parametrize("decoration", ["OpDecorate %out BuiltIn TessLevelInner", "OpMemberDecorate %block 0 Patch"])
def test_an_output_can_be_per_patch_though_its_variable_is_not_decorated_so(decoration, tmp_path):
    is_block = "%block" in decoration
    path = tmp_path / "patch.spv"
    path.write_bytes(
        assemble(f"""OpCapability Tessellation
        OpMemoryModel Logical GLSL450
        OpEntryPoint TessellationControl %main "main" %out
        OpExecutionMode %main OutputVertices 3
        {decoration}
        {"OpDecorate %out Location 0" * is_block}
        OpDecorate %block Block
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %float = OpTypeFloat 32
        %int = OpTypeInt 32 0
        %two = OpConstant %int 2
        %block = OpTypeStruct %float
        %array = OpTypeArray {"%block" if is_block else "%float"} %two
        %pointer = OpTypePointer Output %array
        %out = OpVariable %pointer Output
        %main = OpFunction %void None %function
        %entry = OpLabel
        OpReturn
        OpFunctionEnd""")
    )
    (entry_point,) = entry_points(path)
    assert [each["per_patch"] for each in entry_point["elements"]] == [True]
    assert len(entry_point["outputs"]) == 2
