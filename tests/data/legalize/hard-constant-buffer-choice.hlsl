// dxc -spirv -fcgl -Vd -fspv-target-env=vulkan1.3 -T cs_6_0 -E main -fspv-debug=line
struct Palette { float4 colors[4]; };
ConstantBuffer<Palette> gWarm;
ConstantBuffer<Palette> gCold;
RWStructuredBuffer<float4> gTints;

[noinline] float4 colorOf(ConstantBuffer<Palette> palette, uint index) { return palette.colors[index & 3]; }

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  ConstantBuffer<Palette> palette = gWarm;
  if (id > 3)
    palette = gCold;
  gTints[id] = colorOf(palette, id) - colorOf(gWarm, id + 1);
}
