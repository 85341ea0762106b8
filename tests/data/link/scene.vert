#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(binding = 0) uniform Camera { mat4 projection; };
layout(binding = 1) uniform Lighting { mat3 rotation; };
layout(location = 0) out vec3 out_normal;
layout(location = 1) out vec2 out_uv;
layout(location = 2) out vec2 out_detail_uv;
layout(location = 3) out float out_alpha;
layout(location = 4) out vec4 out_place;

void main() {
    gl_Position = projection * position;
    out_normal = rotation * normal;
    out_uv = uv;
    out_detail_uv = uv;
    out_alpha = 1;
    out_place = vec4(position.x, sin(position.y), position.z, 1);
}
