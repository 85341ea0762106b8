// Derivatives, a sample, a kill in a callee, and outputs of two types and the depth.
#version 450
layout(location = 0) in vec3 shade;
layout(location = 1) flat in uint kind;
layout(location = 0) out vec4 colour;
layout(location = 2) out uvec2 identity;
layout(binding = 1) uniform sampler2D albedo;

vec4 cut(vec4 texel) {
    if (kind > 5u) discard;
    return texel;
}

void main() {
    vec4 sum = texture(albedo, shade.xy) + dFdx(shade.z);
    switch (kind) {
    case 1u: sum.x += 1;
    case 4u: sum.y *= 2; break;
    default: sum = cut(sum.wzyx);
    }
    colour = sum;
    identity = uvec2(kind, gl_FragCoord.x);
    gl_FragDepth = shade.x * 0.5;
}
