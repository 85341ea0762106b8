// dxc -spirv -fcgl -Vd -fspv-target-env=vulkan1.2 -E main -T ps_6_6
RasterizerOrderedTexture2D<uint> counts;

void count(uint x) { counts[uint2(x, 0)] += 1; }

void main(uint x : INDEX) {
    if (x) count(x);
    count(2);
}
