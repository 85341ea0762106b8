// dxc -spirv -fcgl -Vd -fspv-target-env=vulkan1.3 -T ps_6_0 -E main -fspv-debug=vulkan
struct Decal { Texture2D<float4> color; SamplerState smp; };
Decal gDecal;

float4 paint(Decal decal, float2 uv) { return decal.color.Sample(decal.smp, uv); }

float4 main(float2 uv : TEXCOORD0) : SV_Target { return paint(gDecal, uv); }
