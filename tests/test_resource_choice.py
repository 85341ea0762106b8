"""A resource that is chosen at run time becomes an access in each branch."""

import pytest

from execution import assert_same
from resource_programs import resource_program
from support import DATA, body_opcodes, compile_glsl, optimise, spirv_opt


def compile_hlsl(source: str, stage: str, *flags: str) -> bytes:
    return compile_glsl(source, stage, "-D", "-e", "main", *flags)


@pytest.mark.parametrize("seed", range(6))
def test_random_program_computes_what_its_twin_does(seed):
    source = resource_program(seed)
    output = optimise(compile_hlsl(source, "comp"), "--legalize-hlsl")
    assert_same(compile_hlsl(source, "comp", "-DTWIN"), output, groups=(8, 1, 1))


def test_function_that_returns_an_image_is_inlined_by_plain_optimisation():
    twin = """#version 460
        #extension GL_EXT_samplerless_texture_functions : require
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer Source { uint source[16]; };
        layout(binding = 1) buffer Result { uint result[16]; };
        layout(binding = 2) uniform utexture2D day;
        layout(binding = 3) uniform utexture2D night;
        void main() {
            uint lane = gl_LocalInvocationIndex;
            ivec2 at = ivec2(lane, source[lane]) & 1;
            result[lane] = (source[0] & 1) == 1 ? texelFetch(day, at, 0).x : texelFetch(night, at, 0).x;
        }"""
    output = optimise(DATA / "cases" / "image_from_branches.spv", "-O")
    assert_same(compile_glsl(twin), output, seeds=(1, 2, 3, 4), groups=(1, 1, 1))


SAMPLING = """
[[vk::binding(0)]] Texture2D<float4> day;
[[vk::binding(1)]] Texture2D<float4> night;
[[vk::binding(2)]] SamplerState near;
[[vk::binding(3)]] SamplerState far;
float4 use(Texture2D<float4> t, SamplerState s, float2 uv) { return ACCESS; }
float4 main(float2 uv : TEXCOORD0, float4 position : SV_Position) : SV_Target {
    bool odd = (uint(position.x) & 1) != 0, low = (uint(position.y) & 1) != 0;
#ifdef TWIN
    float4 a = use(day, near, uv), b = use(day, far, uv), c = use(night, near, uv), d = use(night, far, uv);
    return odd ? (low ? d : c) : (low ? b : a);
#else
    Texture2D<float4> t = day;
    SamplerState s = near;
    if (odd) t = night;
    if (low) s = far;
    return use(t, s, uv);
#endif
}
"""


# The driver rounds a level of detail differently when it is given gradients, so the twin gives them too.
@pytest.mark.parametrize(
    ("access", "explicit"),
    [
        ("t.Sample(s, uv)", "t.SampleGrad(s, uv, ddx(uv), ddy(uv))"),
        ("t.Sample(s, uv, int2(1, -1))", "t.SampleGrad(s, uv, ddx(uv), ddy(uv), int2(1, -1))"),
        ("t.SampleBias(s, uv, -1)", "t.SampleGrad(s, uv, ddx(uv) / 2, ddy(uv) / 2)"),
        ("t.SampleLevel(s, uv, 1)", None),
        ("t.GatherGreen(s, uv)", None),
        ("t.CalculateLevelOfDetail(s, uv).xxxx", None),
    ],
)
def test_neighbours_may_choose_differently(access, explicit):
    source = SAMPLING.replace("ACCESS", access)
    output = optimise(compile_hlsl(source, "frag"), "--legalize-hlsl")
    twin = spirv_opt(compile_hlsl(SAMPLING.replace("ACCESS", explicit or access), "frag", "-DTWIN"), "--legalize-hlsl")
    assert_same(twin, output, tolerance=1e-4, extent=(8, 8))


@pytest.mark.parametrize(
    ("choice", "is_uniform"),
    [
        ("if (level > 2) t = night;", True),
        ("if (level > 2) { if (table[level] > 1) { t = night; log[0] = 1; } }", True),
        ("if (uv.x > 0.5) t = night;", False),
        ("if (table[uint(uv.x)] > 2) t = night;", False),
        ("if (uv.x > 0.5) { if (level > 2) { t = night; log[0] = 1; } }", False),
        ("for (float x = uv.x; x < 1; x += 0.1) t = night;", False),
    ],
)
def test_gradients_are_taken_before_the_branch_unless_all_choose_alike(choice, is_uniform):
    source = f"""
        Texture2D<float4> day : register(t0), night : register(t1);
        SamplerState near : register(s2);
        cbuffer Settings : register(b3) {{ uint level; uint table[4]; }};
        RWStructuredBuffer<uint> log : register(u4);
        float4 main(float2 uv : TEXCOORD0) : SV_Target {{
            Texture2D<float4> t = day;
            {choice}
            return t.Sample(near, uv);
        }}"""
    opcodes = body_opcodes(optimise(compile_hlsl(source, "frag"), "--legalize-hlsl"))
    assert opcodes.count("OpImageSampleImplicitLod" if is_uniform else "OpImageSampleExplicitLod") == 2
    if not is_uniform:
        assert "OpSwitch" in opcodes[opcodes.index("OpDPdy") : opcodes.index("OpImageSampleExplicitLod")]
