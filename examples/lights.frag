// Shades a textured surface with four point lights.
// lights.frag.spv comes from: glslang -V -Od lights.frag -o lights.frag.spv
#version 450

struct Light {
    vec3 position;
    float range;
    vec3 color;
};

struct Surface {
    vec3 position;
    vec3 normal;
    vec3 albedo;
};

layout(set = 0, binding = 0) uniform Scene { Light lights[4]; } scene;
layout(set = 0, binding = 1) uniform sampler2D albedo_map;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

const bool GAMMA_CORRECT = true;

float falloff(float distance, float range) {
    float left = clamp(1.0 - distance / range, 0.0, 1.0);
    return left * left;
}

vec3 shade(Surface surface, Light light) {
    vec3 toward = light.position - surface.position;
    float facing = max(dot(normalize(surface.normal), normalize(toward)), 0.0);
    return surface.albedo * light.color * facing * falloff(length(toward), light.range);
}

vec3 encode(vec3 linear) {
    if (!GAMMA_CORRECT) return linear;
    return pow(linear, vec3(1.0 / 2.2));
}

void main() {
    Surface surface = Surface(position, normal, texture(albedo_map, uv).rgb);
    vec3 sum = vec3(0.0);
    for (int i = 0; i < 4; i++) sum += shade(surface, scene.lights[i]);
    color = vec4(encode(sum), 1.0);
}
