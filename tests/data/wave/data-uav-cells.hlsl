// -T ps_6_0 -E main
struct Pair { float a; float b; };
RWStructuredBuffer<Pair> pairs;
RWByteAddressBuffer raw;
RWTexture2D<float2> image;

float4 main(float2 uv : TEXCOORD0, nointerpolation uint id : ID) : SV_Target {
  float sum = WaveActiveSum(uv.x);
  pairs[id].a = sum;
  raw.Store2(4, asuint(float2(uv.y, sum)));
  image[uint2(id, 0)] = float2(sum, 1);
  float4 c = 0;
  c.x += ddx(pairs[id].b);
  c.y += ddx(asfloat(raw.Load(4)));
  c.z += ddx(image[uint2(id, 1)].y);
  c.x += ddy(pairs[0].a); // sensitive
  c.y += ddy(asfloat(raw.Load(8))); // sensitive
  c.z += ddy(image[uint2(id, 2)].x); // sensitive
  c.w += ddy(asfloat(raw.Load(id * 4))); // sensitive
  return c;
}
