"""The harness itself: it must notice a wrong result in any output, and say why a module cannot run."""

import pytest

from execution import TOLERANCE, Side, assert_same, compare, execute
from support import DATA, compile_glsl

PIPELINES = [
    "memory.comp",
    "surface.vert",
    "surface.frag",
    "surface.vert surface.frag",
    "surface.vert surface.geom surface.frag",
    "surface.vert surface.tesc surface.tese surface.frag",
    "surface.mesh surface.frag",
]


def shader(name, old="", new=""):
    source = (DATA / "execution" / name).read_text()
    assert old in source
    return compile_glsl(source.replace(old, new), name.split(".")[1], target_env="vulkan1.3")


def compute(body, declarations="layout(binding = 0) buffer B { uint word; float real; };"):
    return compile_glsl(f"#version 450\n{declarations}\nvoid main() {{ {body} }}")


@pytest.mark.parametrize(
    ("pipeline", "planted", "old", "new", "output"),
    [
        (0, "memory.comp", "15u - lane", "lane", "1.0"),
        (0, "memory.comp", "layers[item.weight]", "layers[0]", "1.0"),
        (0, "memory.comp", "push.bias", "0.0", "1.0"),
        (0, "memory.comp", "x), sum)", "x), sum.yxzw)", "1.1"),
        (0, "memory.comp", "weight), 1u", "weight), 2u", "1.2"),
        (1, "surface.vert", "i == count", "i >= count / 2u", "location 0"),
        (1, "surface.vert", "* 2 - 1", "* 2", "position"),
        (2, "surface.frag", "sum.x += 1;", "sum.x += 1; break;", "location 0"),
        (2, "surface.frag", "discard", "return texel", "location 2"),
        (2, "surface.frag", "shade.x * 0.5", "shade.y * 0.5", "depth"),
        (3, "surface.vert", "material + 1u", "material", "location 2"),
        (4, "surface.geom", "2 - i", "i", "location 0"),
        (5, "surface.tesc", "[2].x", "[1].x", "location 2"),
        (6, "surface.mesh", "corner.yzw", "corner.yzx", "location 0"),
    ],
)
def test_a_planted_miscompile_is_caught(pipeline, planted, old, new, output):
    names = PIPELINES[pipeline].split()
    right = [shader(name) for name in names]
    wrong = [shader(name, old, new) if name == planted else module for name, module in zip(names, right, strict=True)]
    assert_same(right, right)
    result = compare(right, wrong, tolerance=TOLERANCE)
    assert output in [difference["output"] for difference in result.differences], result


def test_dropping_a_resource_leaves_the_data_of_the_others_alone():
    declarations = "layout(binding = 4) buffer B { uint word; uint other; };"
    with_unused = compute("word = other + 9u;", "layout(binding = 0) buffer A { vec4 unused; };" + declarations)
    assert execute(with_unused)["0.4"] == execute(compute("word = other + 9u;", declarations))["0.4"]


def test_seeds_give_different_data():
    module = compute("word = 9u;")
    assert execute(module, seed=1)["0.0"] != execute(module, seed=2)["0.0"]


def test_given_words_replace_the_generated_ones():
    assert execute(compute("word += 5u;"), buffers={"0.0": [0xFFFFFFFE, 7]}, groups=(1, 1, 1))["0.0"] == [3, 7]


def test_a_tolerance_passes_rounding_and_nothing_else():
    exact, rounded, wrong = (compute(f"real *= {factor};") for factor in ("3.0", "3.00001", "3.1"))
    assert compare(exact, rounded).status == "different"
    assert compare(exact, rounded, tolerance=TOLERANCE).status == "same"
    assert compare(exact, wrong, tolerance=TOLERANCE).status == "different"
    assert compare(compute("word = 100000u;"), compute("word = 100001u;"), tolerance=TOLERANCE).status == "different"


def test_specialisation_values_take_the_type_of_their_constant():
    frozen = shader(
        "memory.comp", "ROUNDS = 2;\nlayout(constant_id = 4) const float GAIN = 1.5", "ROUNDS = 5; const float GAIN = 3"
    )
    assert_same(Side(shader("memory.comp"), spec={3: 5, 4: 3}), frozen)
    assert compare(shader("memory.comp"), frozen).status == "different"


def test_changing_the_view_changes_only_what_depends_on_it():
    module = shader("surface.vert")
    changed = compare(Side(module, views=0b01), Side(module, views=0b10)).changed_components()
    assert changed == {("location 0", 1)} | {("position", i) for i in range(4)}


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        ("surface.vert", (2, 3), {("location 0", 2)}),
        ("surface.vert", (2, 2), set()),
        ("surface.frag", (0, 2), {("location 0", i) for i in range(4)}),
    ],
)
def test_changing_an_input_changes_only_what_depends_on_it(name, change, expected):
    assert compare(shader(name), Side(shader(name), change=change)).changed_components() == expected


def test_a_shader_that_writes_nothing_proves_nothing():
    with pytest.raises(AssertionError, match="wrote nothing"):
        assert_same(compute(""), compute(""))


def test_the_reason_is_given_when_a_module_cannot_run():
    assert "ends in a fragment shader" in compare(shader("surface.tese"), shader("surface.tese")).reason
    assert "not a SPIR-V module" in compare(b"text", b"text").reason


def test_a_driver_crash_is_blamed_on_its_side_and_the_next_job_runs():
    pointers = """#extension GL_ARB_gpu_shader_int64 : require
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Cell { uint word; };"""
    sound, crashing = compute("word = 9u;"), compute("Cell cell = Cell(16ul); cell.word = 1u;", pointers)
    assert compare(crashing, sound).status == "unrunnable"
    assert compare(sound, crashing).status == "broken"
    assert_same(sound, sound)
