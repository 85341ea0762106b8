"""hone_prepare and hone_specialize, through the example program, against the driver's own specialising."""

import random
import struct

import pytest

from execution import TOLERANCE, Side, assert_same
from support import BUILD, body_opcodes, compile_glsl, count_instructions, disassemble, run, tool, validate

HEAD = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer B { int x[]; };
#define HERE x[gl_GlobalInvocationID.x]
"""

# Enough switches that no variants are made ahead of time.
MANY = "".join(f"layout(constant_id = {20 + i}) const bool M{i} = false;\n" for i in range(8))
USE_MANY = "".join(f"if (M{i}) x[{40 + i}] = 1;" for i in range(8))


def specialise(module, values, formats=None):
    """`formats` has struct's letter for each value that is not an int, a float or a bool."""
    words = []
    for key, value in values.items():
        letter = (formats or {}).get(key, "f" if isinstance(value, float) else "i")
        words.append(f"{key}:{struct.pack('>' + letter, value).hex()}")
    output = run(BUILD / "example-specialize", *words, stdin=module, text=False).stdout
    validate(output)
    assert "OpSpec" not in disassemble(output)
    return output


def check(module, values, formats=None):
    output = specialise(module, values, formats)
    assert_same(Side(module, spec=values), output, tolerance=TOLERANCE)
    return output


def peer_count(module, values):
    text = " ".join(f"{key}:{str(value).lower()}" for key, value in values.items())
    flags = [f"--set-spec-const-default-value={text}", "--freeze-spec-const", "--fold-spec-const-op-composite", "-O"]
    return count_instructions(tool("spirv-opt", *flags, "-", "-o", "-", stdin=module, text=False).stdout)


@pytest.fixture(params=["few constants", "many constants"])
def shader(request):
    many = request.param == "many constants"

    def build(declarations, body, *flags, **options):
        source = f"{HEAD}{MANY * many}{declarations}\nvoid main() {{ {body} {USE_MANY * many} }}"
        return compile_glsl(source, "comp", *flags, **options)

    return build


@pytest.mark.parametrize(
    ("type_name", "letter", "values"),
    [
        ("bool", "i", [True, False]),
        ("int8_t", "b", [-7, 100]),
        ("uint16_t", "H", [1, 40000]),
        ("int", "i", [0, -3, 12]),
        ("uint64_t", "Q", [(5 << 33) + 9]),
        ("float16_t", "e", [-2.5]),
        ("float", "f", [0.0, 1.0, 6.25]),
        ("double", "d", [1e5 + 0.125]),
    ],
)
def test_every_type(shader, type_name, letter, values):
    declaration = f"layout(constant_id = 0) const {type_name} K = {type_name}(2);"
    module = shader(declaration, f"HERE = 9 + int(mod(double({type_name}(HERE) == K) + double(K) * HERE, 1000003));")
    for value in values:
        check(module, {0: value}, {0: letter})


@pytest.mark.parametrize("target_env", ["vulkan1.1", "vulkan1.3"])
def test_array_lengths_and_workgroup_size(shader, target_env):
    declarations = """layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int N = 2;
        shared int tile[gl_WorkGroupSize.x];"""
    body = """int local[N * 2];
        for (int i = 0; i < N * 2; i++) local[i] = i * HERE;
        tile[gl_LocalInvocationIndex] = local[HERE % (N * 2)];
        barrier();
        HERE = tile[gl_WorkGroupSize.x - 1 - gl_LocalInvocationIndex];"""
    module = shader(declarations, body, target_env=target_env)
    for values in {0: 4, 1: 3}, {0: 1, 1: 1}, {}:
        check(module, values)
    for length in "00000000", "ffffffff":
        assert "length below 1" in run(BUILD / "example-specialize", f"1:{length}", stdin=module, status=1).stderr


@pytest.mark.parametrize(
    ("mark", "count", "loops"), [("[[unroll]]", 5, 0), ("[[unroll]]", 1, 0), ("", 5, 1), ("", 0, 0)]
)
def test_loops_go_if_they_are_marked_or_never_run(shader, mark, count, loops):
    body = f"int s = 1; {mark} for (int i = 0; i < N; i++) s += x[20 + i] * i; HERE = s + 100;"
    output = check(shader("layout(constant_id = 0) const int N = 2;", body), {0: count})
    assert body_opcodes(output).count("OpLoopMerge") == loops


@pytest.mark.parametrize("flags", [[], ["-g"], ["-gV"]])
def test_an_ubershader_keeps_only_what_is_chosen(shader, flags):
    declarations = "layout(constant_id = 0) const int MODE = 0; layout(constant_id = 1) const float GAIN = 1;"
    body = """float v = HERE;
        switch (MODE) { case 0: v = sin(v); break; case 1: v = exp(v); case -4: v = cos(v); break; default: v = -v; }
        HERE = int(v * GAIN * 4) + 100;"""
    module = shader(declarations, body, *flags)
    for mode, gain, kept in (
        (0, 2.5, {"Sin"}),
        (1, 1.0, {"Exp", "Cos"}),
        (-4, 3.0, {"Cos"}),
        (11, 3.0, set()),
        (1, 0.0, set()),
    ):
        output = check(module, {0: mode, 1: gain})
        assert {name for name in ("Sin", "Exp", "Cos") if f" {name} " in disassemble(output)} == kept
        assert flags or count_instructions(output) <= peer_count(module, {0: mode, 1: gain})


def test_an_undefined_operation_in_code_that_is_cut_off_does_no_harm(shader):
    module = shader("layout(constant_id = 0) const int N = 2;", "HERE += 100; if (N != 0) HERE += 12 / N;")
    check(module, {0: 0})


def random_statements(rng, depth, in_loop):
    def condition():
        static = rng.choice(["A", "!A", "N > 1", "(N & 1) != 0", "N == 2"])
        return rng.choice([static, static, f"{static} && (s & 2) != 0", "s % 3 == 1"])

    def block(looping=in_loop):
        return f"{{ {random_statements(rng, depth - 1, looping)} }}"

    def statement():
        i = f"i{depth}"
        kinds = [
            lambda: f"s = s * 3 + {rng.choice(['N', 't', '1'])};",
            lambda: f"t = {rng.choice(['N', 's', 't + 2'])};",
        ]
        kinds += [lambda: f"if ({condition()}) {rng.choice(['break;', 'continue;']) if in_loop else 'return s;'}"]
        if depth:
            kinds += [
                lambda: f"if ({condition()}) {block()}",
                lambda: f"if ({condition()}) {block()} else {block()}",
                lambda: f"switch (N) {{ case 0: {block()} case 2: {block()} break; default: {block()} }}",
                lambda: f"{rng.choice(['', '[[unroll]]'])} for (int {i} = 0; {i} < N; {i}++) {block(True)}",
                lambda: f"{{ int {i} = 0; do {block(True)} while (++{i} < 3 && {condition()}); }}",
                lambda: f"do {block(True)} while (N > 9);",
            ]
        return rng.choice(kinds)()

    return " ".join(statement() for _ in range(rng.randint(1, 3)))


@pytest.mark.parametrize("seed", range(5))
def test_random_control_flow(shader, seed):
    rng = random.Random(seed)
    code = random_statements(rng, 3, False) + random_statements(rng, 2, False)
    declarations = f"""layout(constant_id = 0) const bool A = false; layout(constant_id = 1) const int N = 1;
        int f(int s) {{ int t = 5; {code} return s + t; }}"""
    module = shader(declarations, "HERE = f(HERE) + 100;")
    for _ in range(2):
        check(module, {0: rng.random() < 0.5, 1: rng.randrange(4)})
