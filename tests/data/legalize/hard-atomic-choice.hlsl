// dxc -spirv -fcgl -Vd -fspv-target-env=vulkan1.3 -T cs_6_0 -E main -fspv-debug=line
[[vk::binding(0)]] RWTexture2D<uint> gEvenHits;
[[vk::binding(1)]] RWTexture2D<uint> gOddHits;
[[vk::binding(2), vk::counter_binding(4)]] RWStructuredBuffer<uint> gEvenIds;
[[vk::binding(3), vk::counter_binding(5)]] RWStructuredBuffer<uint> gOddIds;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  RWTexture2D<uint> hits = gEvenHits;
  RWStructuredBuffer<uint> ids = gEvenIds;
  if (id & 1) {
    hits = gOddHits;
    ids = gOddIds;
  }
  InterlockedAdd(hits[uint2(id & 3, 0)], id);
  ids[ids.IncrementCounter()] = id + 100;
}
