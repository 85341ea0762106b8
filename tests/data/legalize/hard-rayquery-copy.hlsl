// dxc -spirv -fcgl -Vd -fspv-target-env=vulkan1.3 -T cs_6_5 -E main -fspv-debug=line
RaytracingAccelerationStructure gScene;
RWStructuredBuffer<float> gReach;

struct Probe { RayQuery<RAY_FLAG_NONE> query; };

Probe probe(float start) {
  RayDesc ray = { float3(0, 0, 0), start, float3(0, 0, 1), 100 };
  Probe made;
  made.query.TraceRayInline(gScene, 0, 0xFF, ray);
  return made;
}

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  Probe near = probe(1), far = probe(id);
  Probe chosen = near;
  if (id > 3)
    chosen = far;
  gReach[id] = chosen.query.RayTMin();
}
