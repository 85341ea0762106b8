#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 target;
layout(binding = 0) uniform texture2D scene;
layout(binding = 1) uniform sampler point;
layout(binding = 2) uniform Filter { int skipped; };

#define TAP(x, y) textureLodOffset(sampler2D(scene, point), uv, 0, ivec2(x, y))
#define STEP(x) if (skipped % 4 + x != 1) target = target * (skipped % 4 + x == 2 ? 0.5 : 1) + TAP(x, 1)

void main() {
    target = TAP(2, 0);
    STEP(-1);
    STEP(0);
    STEP(1);
}
