// dxc -spirv -fcgl -Vd -fspv-target-env=vulkan1.2 -E main -T cs_6_6 -fspv-reflect
RWStructuredBuffer<uint> lists[2];

[numthreads(1, 1, 1)]
void main() { lists[0][lists[1].IncrementCounter()] = 1; lists[1][0] = 2; }
