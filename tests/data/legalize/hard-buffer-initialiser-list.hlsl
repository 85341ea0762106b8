// dxc -spirv -fcgl -Vd -fspv-target-env=vulkan1.3 -T cs_6_0 -E main -fspv-debug=line
RWByteAddressBuffer gHeap;

struct Slice { RWByteAddressBuffer heap; uint start; };
static Slice sSlice;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  Slice slice = { gHeap, 16 };
  sSlice = slice;
  sSlice.heap.Store(sSlice.start + 4 * id, id + 100);
}
