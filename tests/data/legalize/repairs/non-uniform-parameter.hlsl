// dxc -spirv -fcgl -Vd -fspv-target-env=vulkan1.2 -E main -T ps_6_6
[[vk::binding(0, 0)]] Texture2D textures[];
[[vk::binding(0, 1)]] ByteAddressBuffer buffers[];
[[vk::binding(0, 2)]] RWBuffer<uint> counts[];
[[vk::binding(0, 3)]] Buffer<float> plain[];

float4 look_up(uint i) {
    InterlockedAdd(counts[i][0], 1);
    return textures[i].Load(0) + buffers[i].Load(0) + plain[1][i];
}

float4 main(uint i : INDEX) : SV_Target { return look_up(NonUniformResourceIndex(i)); }
