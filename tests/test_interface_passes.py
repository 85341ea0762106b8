"""The passes that change a shader's samplers, bindings, inputs and outputs."""

import re

import pytest

from execution import assert_same
from support import assemble, compile_glsl, disassemble, hone, optimise

HEADER = """#version 460
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_samplerless_texture_functions : enable
"""
COLOR = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color;"


def glsl(source, stage="frag", *flags, **options):
    return compile_glsl(HEADER + source, stage, *flags, **options)


def decorations(module, kind):
    return {name: int(value) for name, value in re.findall(rf"OpDecorate %(\w+) {kind} (\d+)", disassemble(module))}


# ---- Samplers ----

SEPARATE = """layout(binding = 0) uniform texture2D picture{0};
layout(binding = 0) uniform sampler own{0};
layout(binding = 1) uniform texture2D other;
"""


@pytest.mark.parametrize(("size", "index"), [("", ""), ("[2]", "[1]")])
@pytest.mark.parametrize("flags", [(), ("-gVS",)])
def test_an_image_and_its_sampler_are_combined(size, index, flags):
    code = f"color = texture(sampler2D(picture{index}, own{index}), uv) + texelFetch(picture{index}, ivec2(0), 0);"
    module = glsl(f"{SEPARATE.format(size)} {COLOR} void main() {{ {code} }}", "frag", *flags, target_env="vulkan1.2")
    output = optimise(module, "--convert-to-sampled-image", "3:3 0:0")
    assert decorations(output, "Binding") == {"picture": 0, "other": 1}
    assert "OpSampledImage" not in disassemble(output)
    twin = f"layout(binding = 0) uniform sampler2D picture{size}; layout(binding = 1) uniform texture2D other;"
    code = f"color = texture(picture{index}, uv) + texelFetch(picture{index}, ivec2(0), 0);"
    assert_same(glsl(f"{twin} {COLOR} void main() {{ {code} }}"), output)


@pytest.mark.parametrize("pair", ["other, own[0]", "picture[1], own[0]"])
def test_a_sampler_that_serves_another_image_stays(pair):
    module = glsl(f"{SEPARATE.format('[2]')} {COLOR} void main() {{ color = texture(sampler2D({pair}), uv); }}")
    output = optimise(module, "--convert-to-sampled-image=0:0")
    assert "own" in decorations(output, "Binding")
    assert "OpSampledImage" in disassemble(output)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("layout(binding = 0) uniform sampler s; void main() {}", "the sampler at 0:0 has no image"),
        ("layout(binding = 0, r32f) uniform image2D i; void main() {}", "cannot be combined"),
        ("layout(binding = 0) uniform texture2D t; void f(texture2D p) {} void main() { f(t); }", "legalise first"),
    ],
)
def test_what_cannot_be_combined_is_named(source, message):
    assert message in hone("opt", "--convert-to-sampled-image=0:0", "-o", "-", stdin=glsl(source), status=2).stderr


COMBINED = """layout(binding = 0) uniform sampler2D one;
layout(binding = 1) uniform sampler2D many[2];
vec4 fetch(float scale, sampler2D s, vec2 at) { return texture(s, at) * scale + textureSize(s, 0).x; }
void main() { color = fetch(2, one, uv) + fetch(3, many[1], uv) + texture(many[nonuniformEXT(int(uv.x > 0.5))], uv); }
"""


@pytest.mark.parametrize("flags", [(), ("-gVS",)])
def test_combined_samplers_are_split(flags):
    module = glsl(COLOR + COMBINED, "frag", *flags, target_env="vulkan1.2")
    output = optimise(module, "--split-combined-image-sampler")
    text = disassemble(output)
    assert decorations(output, "Binding") == {"one_image": 0, "one_sampler": 0, "many_image": 1, "many_sampler": 1}
    assert text.count("OpFunctionParameter") == 4
    joined_in_main = re.search(r"(%\w+) = OpSampledImage", text)[1]
    assert f"OpDecorate {joined_in_main} NonUniform" in text


def test_splitting_and_combining_again_keeps_the_result():
    module = glsl(COLOR + "layout(binding = 2) uniform sampler2D s[2]; void main() { color = texture(s[1], uv); }")
    output = optimise(module, "--split-combined-image-sampler", "--convert-to-sampled-image=0:2")
    assert decorations(output, "Binding") == {"s_image": 2}
    assert_same(module, output)


# ---- Bindings ----

SETS = """layout(binding = 0) uniform sampler2D a;
layout(binding = 1) uniform sampler2D b;
layout(binding = 7) uniform U { vec4 far; } u;
layout(set = 1, binding = 0) uniform V { vec4 apart; } v;
void main() { color = texture(a, uv) + texture(b, uv) + u.far + v.apart; }
"""


def test_conflicts_ripple_upwards_within_a_set():
    output = optimise(glsl(COLOR + SETS), "--split-combined-image-sampler", "--resolve-binding-conflicts")
    expected = {"a_image": 0, "a_sampler": 1, "b_image": 2, "b_sampler": 3, "u": 7, "v": 0}
    assert decorations(output, "Binding") == expected


def test_a_set_is_switched():
    output = optimise(glsl(COLOR + SETS), "--switch-descriptorset=0:5")
    assert decorations(output, "DescriptorSet") == {"a": 5, "b": 5, "u": 5, "v": 1}


# ---- Inputs and outputs ----


def interface(module):
    return re.search(r'OpEntryPoint .*"main"(.*)', disassemble(module))[1].replace("%", "").split()


def test_unused_interface_variables_leave_the_list():
    module = glsl(COLOR + "layout(location = 1) in vec4 idle; vec2 f() { return uv; } void main() { color.xy = f(); }")
    flag = "--remove-unused-interface-variables"
    assert sorted(interface(optimise(module, flag))) == ["color", "uv"]
    assert "idle" in interface(optimise(module, flag, "--preserve-interface"))


@pytest.mark.parametrize(("index", "length"), [("2", 3), ("7", 8), ("gl_VertexIndex & 1", 8)])
def test_a_vertex_input_loses_its_unused_end(index, length):
    module = glsl(f"layout(location = 0) in vec4 w[8]; void main() {{ gl_Position = w[{index}] + w[1]; }}", "vert")
    text = disassemble(optimise(module, "--eliminate-dead-input-components"))
    assert f"%w = OpVariable %_ptr_Input__arr_v4float_uint_{length} " in text


def test_structs_between_stages_are_cut_only_on_request():
    def members(module, flag):
        text = disassemble(optimise(module, flag, "--eliminate-dead-const"))
        return len(re.findall(r"OpMemberDecorate \S+ \d BuiltIn", text))

    reader = "layout(points) in; layout(points, max_vertices = 1) out; layout(location = 0) out vec4 p;"
    reader = glsl(reader + "void main() { p = gl_in[0].gl_Position; }", "geom")
    assert members(reader, "--eliminate-dead-input-components") == 4
    assert members(reader, "--eliminate-dead-input-components=any-stage") == 1
    assert members(glsl("void main() { gl_PointSize = 1; }", "vert"), "--eliminate-dead-output-components") == 2


@pytest.mark.parametrize(("live", "stores"), [("", 2), ("0", 3), ("2 900", 3), ("3", 2), ("4 1", 4)])
def test_only_stores_to_unread_locations_go(live, stores):
    source = """layout(location = 0) out vec4 first; layout(location = 1) out mat2 m;
    layout(location = 3) out float read_back; layout(location = 4) out float indexed[2];
    void main() {
        first = vec4(1); m = mat2(1); read_back = 2; indexed[gl_VertexIndex] = 3; gl_PointSize = read_back;
    }"""
    output = optimise(glsl(source, "vert"), f"--eliminate-dead-output-stores={live}")
    assert disassemble(output).count("OpStore") == stores


def test_arrays_and_matrices_are_split_at_the_same_locations():
    source = """layout(location = 1) flat in mat2 m[2];
    layout(location = 6) in vec2 whole[2];
    layout(location = 0) out vec4 targets[2];
    void main() {
        mat2 copy[2] = m;
        targets = vec4[](vec4(copy[1][0], m[0][1].y, 1), vec4(whole[int(m[0][0].x > 0)], 0, 1));
    }"""
    module = glsl(source)
    output = optimise(module, "--interface-variable-scalar-replacement")
    expected = {"m_0_0": 1, "m_0_1": 2, "m_1_0": 3, "m_1_1": 4, "whole": 6, "targets_0": 0, "targets_1": 1}
    assert decorations(output, "Location") == expected
    assert sorted(interface(output)) == sorted(expected)
    assert disassemble(output).count(" Flat") == 4
    assert_same(module, output)


def test_the_per_vertex_array_stays_around_each_piece():
    source = """layout(vertices = 3) out;
    layout(location = 0) in dvec4 wide[][2];
    layout(location = 0) out float o[][2];
    layout(location = 4) patch out float p[2];
    void main() { dvec4 all[32][2] = wide; o[gl_InvocationID] = float[](1, float(all[1][1].x)); p[1] = o[0][1]; }"""
    output = optimise(glsl(source, "tesc"), "--interface-variable-scalar-replacement")
    assert decorations(output, "Location") == {"wide_0": 0, "wide_1": 2, "o_0": 0, "o_1": 1, "p_0": 4, "p_1": 5}
    text = disassemble(output)
    assert re.search(r"%o_1 = OpVariable %_ptr_Output__arr_float_uint_3", text)
    assert "%p_1 = OpVariable %_ptr_Output_float" in text
    assert re.search(r"OpAccessChain %_ptr_Output_float %o_1 %int_0\n", text)


def test_a_variable_that_two_entry_points_list_is_split_in_both():
    text = disassemble(glsl("layout(location = 0) out vec4 c[2]; void main() { c[1] = vec4(1); }"))
    text = re.sub(r'OpEntryPoint .*"main".*', lambda line: line[0] + "\n" + line[0].replace('"main"', '"b"'), text)
    output = optimise(assemble(text), "--interface-variable-scalar-replacement")
    assert disassemble(output).count('" %c_0 %c_1') == 2
