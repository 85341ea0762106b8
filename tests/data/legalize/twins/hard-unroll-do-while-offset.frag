#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 target;
layout(binding = 0) uniform texture2D scene;
layout(binding = 1) uniform sampler point;

#define TAP(x) textureOffset(sampler2D(scene, point), uv, ivec2(x, 0))

void main() { target = TAP(0) + TAP(1) * 0.5 + TAP(2) * 0.25 + TAP(3) * 0.125; }
