"""Interpolation operands in SPIR-V are traced back to the shader's inputs."""

import pytest

from execution import assert_same
from support import DATA, body_opcodes, compile_glsl, disassemble, hone, optimise, runnable

FOLDER = DATA / "interpolation"
RECIPES = ["--legalize-interpolation", "--legalize-hlsl"]
RUN = {"tolerance": 1e-5, "integers": 3, "extent": (8, 8)}

# Each shader's inputs and result as legal GLSL. C, S and O interpolate at the centroid, a sample and an offset.
TWINS = {
    "array-constant-index": ("vec2 a; vec2 b", "C(b), S(a, 2)"),
    "array-input-dynamic-index": ("vec2 a[3]", "C(a[setting]), 0, 1"),
    "branch-copy-before": ("vec2 a; flat uint m", "m == 1 ? C(a) : S(a, int(m)), O(a, 3, 3)"),
    "branch-overwritten-elsewhere": ("vec2 a; flat uint m", "m > 2 ? vec4(0, 0, a * a) : vec4(C(a), a)"),
    "copy-chain": ("vec4 a", "S(a, gl_SampleID)"),
    "copy-debug-info": ("vec3 a", "S(a, 2).zx, a.y, 1"),
    "copy-precise": ("vec2 a", "C(a), 0, 1"),
    "copy-scalar": ("float a", "C(a)"),
    "direct": ("vec2 a", "C(a) + S(a, 1), O(a, -3, 2)"),
    "function-out-and-return": ("vec3 a; vec2 b", "C(a).xz, b"),
    "function-parameter": ("vec2 a; vec2 b", "O(a, 2, 2), O(b, -2, 5)"),
    "matrix-from-inputs": ("vec2 a; vec2 b", "S(a, 1).x, S(b, 1).y, b"),
    "matrix-row": ("mat3 a", "C(a[1]), 1"),
    "static-global": ("vec2 a", "S(a, 0), S(a, 3)"),
    "static-struct": ("vec4 a; float b", "C(a) * b"),
    "struct-member": ("vec3 a; vec2 b", "C(a), b.x"),
    "swizzle-overwrite": ("vec4 a; float b", "C(a).xyz, C(b)"),
    "swizzle-read": ("vec4 a", "O(a, 1, 7).zxxz"),
    "swizzle-write": ("vec2 a; float b", "C(a).y, C(b), C(a).x, b * 2"),
}


def twin_of(name: str) -> bytes:
    inputs, result = TWINS[name]
    declarations = [f"layout(location = {i}) in {each};" for i, each in enumerate(inputs.split(";"))]
    source = f"""#version 460
        #define C interpolateAtCentroid
        #define S interpolateAtSample
        #define O(input, x, y) interpolateAtOffset(input, vec2(x, y))
        {"".join(declarations)}
        layout(binding = 0) uniform Settings {{ uint setting; }};
        layout(location = 0) out vec4 target;
        void main() {{ target = vec4({result}); }}"""
    return compile_glsl(source, "frag")


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.spv") if not path.match("bad-*")))
def test_operand_is_traced_to_its_input(name):
    traced, legalized = (runnable(optimise(FOLDER / f"{name}.spv", recipe)) for recipe in RECIPES)
    if name != "vertex-function":  # the runner has no per-vertex inputs
        assert_same(traced, legalized, **RUN)
    if name in TWINS:
        assert_same(twin_of(name), legalized, **RUN)


def test_plain_optimisation_traces_too():
    """DXC asks for no legalisation when interpolation is all that needs it."""
    assert_same(twin_of("function-parameter"), runnable(optimise(FOLDER / "function-parameter.spv", "-O")), **RUN)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bad-arithmetic", "computed on line 4"),
        ("bad-array-choice", "chosen at run time, between 'in.var.FOG' and 'in.var.HEIGHT'"),
        ("bad-branch-choice", "'at': the input to interpolate is chosen at run time, between 'in.var.TEXCOORD0' and"),
        ("bad-constant-buffer", "read from 'Settings'"),
    ],
)
def test_untraceable_operand_is_an_error_at_its_line(name, cause, recipe):
    lines = (FOLDER / f"{name}.hlsl").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "// error" in text)
    message = hone("opt", recipe, FOLDER / f"{name}.spv", "-o", "-", status=2).stderr
    assert f"{name}.hlsl:{line}:" in message
    assert cause in message


@pytest.mark.parametrize("recipe", RECIPES)
def test_per_vertex_reads_end_on_the_input(recipe):
    text = disassemble(optimise(FOLDER / "vertex-function.spv", recipe))
    assert "OpLoad %_arr" not in text
    assert text.count("OpAccessChain %_ptr_Input_v2float %in_var_CORNER") >= 2


def test_what_no_interpolation_uses_stays():
    text = disassemble(optimise(FOLDER / "loop-copy-before.spv", "--legalize-interpolation"))
    assert "%sum = OpVariable" in text
    assert "%t = OpVariable" not in text


def test_module_without_interpolation_is_left_alone():
    module = DATA / "cases" / "call_tree_size.spv"
    assert body_opcodes(optimise(module, "--legalize-interpolation")) == body_opcodes(module)
