"""--legalize-hlsl on DXC's output; data/legalize/README.md describes the shaders."""

import re

import pytest

from execution import TOLERANCE, assert_same
from support import DATA, compile_glsl, disassemble, hone, optimise, read_table, runnable, spirv_opt, tool, validate

FOLDER = DATA / "legalize"
ROWS = {row["name"]: row for row in read_table(FOLDER / "expected.tsv")}
ONE_WORKGROUP = {"groups": (1, 1, 1), "extent": (8, 8), "tolerance": TOLERANCE}

# The runner has no pipeline for these.
CANNOT_RUN = {
    "amplification-payload",
    "domain-displacement",
    "geometry-stream-param",
    "hull-patch-param",
    "raytracing-payloads",
}


def names_of(*kinds: str) -> list[str]:
    return [name for name, row in ROWS.items() if row["kind"] in kinds]


def flags_of(name: str) -> list[str]:
    return ["--legalize-hlsl", *(flag for flag in ROWS[name]["extra_flags"].split() if flag != "-O")]


def legalized(name: str) -> bytes:
    return optimise(FOLDER / f"{name}.spv", *flags_of(name))


@pytest.mark.parametrize("more", ["-O", "-Os", "--preserve-interface --preserve-bindings"])
@pytest.mark.parametrize("name", names_of("ordinary", "hard"))
def test_output_is_valid(name, more):
    output = hone("opt", *flags_of(name), *more.split(), FOLDER / f"{name}.spv", "-o", "-", text=False).stdout
    validate(output)


@pytest.mark.parametrize("name", [name for name in names_of("ordinary") if name not in CANNOT_RUN])
def test_output_computes_what_spirv_opts_does(name):
    theirs = spirv_opt(
        FOLDER / f"{name}.spv", "--strip-nonsemantic", "--legalize-hlsl", *ROWS[name]["extra_flags"].split()
    )
    assert_same(runnable(theirs), runnable(legalized(name)), **ONE_WORKGROUP)


@pytest.mark.parametrize("twin", sorted((FOLDER / "twins").iterdir()), ids=lambda path: path.stem)
def test_hard_input_computes_what_its_twin_does(twin):
    assert_same(
        compile_glsl(twin.read_text(), twin.suffix[1:]),
        runnable(legalized(twin.stem)),
        seeds=(1, 2, 3),
        **ONE_WORKGROUP,
    )


def test_each_entry_point_has_its_own_static():
    functions = disassemble(legalized("hard-static-two-entry-points")).split("= OpFunction ")[1:]
    assert [re.findall(r"%g\w+Sky", text) for text in functions] == [["%gDaySky"], ["%gCaveSky"]]


CAUSES = {
    "bad-interpolate-computed": "'warped': only an input of the shader can be interpolated",
    "bad-runtime-sample-offset": "the texel offset 'offset' is not a constant",
    "bad-static-buffer-never-set": "the buffer 'sDebugLog' is used here but is never set",
    "bad-texture-in-groupshared": "'sTile' holds a texture, which cannot be kept in groupshared memory",
    "bad-texture-index-out-of-range": "'history[]' is used here but is never set, or its index is past the end",
    "bad-texture-never-set": "the texture 'm.glow' is used here but is never set",
}


@pytest.mark.parametrize("name", names_of("bad"))
def test_error_names_the_line_and_the_cause(name, tmp_path):
    message = hone("opt", "--legalize-hlsl", FOLDER / f"{name}.spv", "-o", tmp_path / "out.spv", status=2).stderr
    assert re.search(rf"{name}\.hlsl:{ROWS[name]['error_line']}:\d+: error: ", message), message
    assert CAUSES[name] in message
    assert not list(tmp_path.iterdir())


def test_error_without_lines_names_the_function_and_the_value():
    source = disassemble(FOLDER / "bad-texture-never-set.spv", raw_ids=True)
    without_lines = re.sub(r".*Op(No)?Line.*\n", "", source).encode()
    module = tool("spirv-as", "--target-env", "vulkan1.3", "-", "-o", "-", stdin=without_lines, text=False).stdout
    assert "'m.glow' (in 'shade')" in hone("opt", "--legalize-hlsl", "-", "-o", "-", stdin=module, status=2).stderr


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("[loop] for (int x = 0; x < 2; x++) sum += image.Load(0, int2(x, 0));", "texel offset is not a constant"),
        ("Texture2D<float4> all[2]; sum = all[uint(sum.x)].Load(0);", "'all[]' is used here but is never set"),
    ],
)
def test_glslangs_output_gets_errors_too(body, cause):
    source = f"Texture2D<float4> image;\nfloat4 main(float4 sum : COLOR) : SV_Target {{\n{body}\nreturn sum; }}"
    module = compile_glsl(source, "frag", "-D", "-e", "main", "-g")
    message = hone("opt", "--legalize-hlsl", "-", "-o", "-", stdin=module, status=2).stderr
    assert "shader.frag:3:" in message
    assert cause in message


def test_struct_of_resources_says_which_flag_splits_it():
    message = hone("opt", "--legalize-hlsl", FOLDER / "tex-global-struct.spv", "-o", "-", status=2).stderr
    assert "--descriptor-composite-scalar-replacement" in message


@pytest.mark.parametrize(
    ("name", "maker"),
    [("nonuniform-texture", r"OpSampledImage"), ("nonuniform-buffer", r"OpAccessChain \S+ %gMeshData")],
)
def test_non_uniform_is_on_what_each_access_uses(name, maker):
    text = disassemble(legalized(name))
    resources = re.findall(rf"(%\d+) = {maker} ", text)
    assert len(resources) == 2
    assert set(resources) <= set(re.findall(r"OpDecorate (%\d+) NonUniform", text))


def repaired(name: str, *flags: str) -> str:
    return disassemble(optimise(FOLDER / "repairs" / f"{name}.spv", *flags))


def test_an_access_through_a_buffer_address_says_its_alignment():
    text = repaired("buffer-address", "--legalize-hlsl")
    assert set(re.findall(r"OpStore .* Aligned (\d+)", text)) == {"4", "8"}


def test_a_non_uniform_index_brings_its_capabilities():
    kinds = re.findall(
        r"OpCapability (\w+)ArrayNonUniformIndexing", repaired("non-uniform-parameter", "--legalize-hlsl")
    )
    assert sorted(kinds) == ["SampledImage", "StorageBuffer", "StorageTexelBuffer"]


def test_each_split_buffer_names_its_own_counter():
    text = repaired("counter-array", "--legalize-hlsl", "--descriptor-scalar-replacement")
    assert sorted(re.findall(r"%lists_(\d)_ CounterBuffer %counter_var_lists_(\d)_", text)) == [("0", "0"), ("1", "1")]


def test_critical_sections_are_lifted_out_of_calls():
    text = repaired("interlock-in-callee", "--dedupe-interlock-invocation")
    order = re.findall(r"Op(Begin|End)InvocationInterlock|OpFunctionCall %void %(src_main)", text)
    assert ["".join(each) for each in order] == ["Begin", "src_main", "End"]


@pytest.mark.parametrize(("index", "is_copied"), [("varies", True), ("constants.which", False)])
def test_push_constants_are_indexed_only_uniformly(index, is_copied):
    source = f"""#version 450
        layout(push_constant) uniform Constants {{ vec4 colours[4]; uint which; }} constants;
        layout(location = 0) flat in uint varies;
        layout(location = 0) out vec4 colour;
        void main() {{ vec4 copy[4] = constants.colours; colour = copy[{index}]; }}"""
    assert ("OpTypePointer Function" in disassemble(optimise(compile_glsl(source, "frag"), "-O"))) == is_copied
