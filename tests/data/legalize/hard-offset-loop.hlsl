// dxc -spirv -fcgl -Vd -fspv-target-env=vulkan1.3 -T ps_6_0 -E main -fspv-debug=line
Texture2D<float4> gScene;
SamplerState gPoint;
cbuffer Filter { int gSkipped; };
[[vk::constant_id(0)]] const int kReach = 2;

[noinline] float4 tap(float2 uv, int2 offset) { return gScene.SampleLevel(gPoint, uv, 0, offset); }

float4 main(float2 uv : TEXCOORD0) : SV_Target {
  float4 sum = tap(uv, int2(kReach, 0));
  for (int x = -1; x <= 1; ++x) {
    switch (gSkipped % 4 + x) {
    case 1: continue;
    case 2: sum *= 0.5; break;
    }
    sum += tap(uv, int2(x, 1));
  }
  return sum;
}
