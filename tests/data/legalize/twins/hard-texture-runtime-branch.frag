#version 460
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 target;
layout(binding = 0) uniform texture2D intact;
layout(binding = 1) uniform texture2D damaged;
layout(binding = 2) uniform sampler linear;
layout(binding = 3) uniform Prop { float health; };

void main() {
    vec4 whole = texture(sampler2D(intact, linear), uv), broken = texture(sampler2D(damaged, linear), uv);
    target = health < 0.5 ? broken * vec4(tint.rgb * 0.75, tint.a) : whole * tint;
}
