// dxc -spirv -fcgl -Vd -fspv-target-env=vulkan1.2 -E main -T ps_6_6
Texture2D picture;
SamplerState linear_sampler;
RWBuffer<uint> counts;

void count(RWBuffer<uint> buffer) { InterlockedAdd(buffer[0], 1); }

float4 main(float2 uv : UV) : SV_Target {
    count(counts);
    float4 sum = 0;
    [unroll] for (int x = 0; x < 2; x++) sum += picture.Sample(linear_sampler, uv, int2(x, 1));
    return sum;
}
