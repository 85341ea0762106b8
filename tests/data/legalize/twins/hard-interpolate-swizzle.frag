#version 460
layout(location = 0) in vec4 packedUv;
layout(location = 0) out vec4 target;
layout(binding = 0) uniform texture2D lightmap;
layout(binding = 1) uniform sampler linear;

void main() {
    target = vec4(texture(sampler2D(lightmap, linear), interpolateAtCentroid(packedUv).zw).rgb, packedUv.x);
}
