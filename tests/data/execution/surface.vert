// Only `shade.y` and the position depend on the view.
#version 450
#extension GL_EXT_multiview : require
layout(location = 0) in vec3 place;
layout(location = 2) in vec4 tint;
layout(location = 3) in uint material;
layout(location = 0) out vec3 shade;
layout(location = 1) flat out uint kind;
layout(binding = 0) uniform Camera { mat4 views[4]; };

float weight(uint count) {
    float sum = 0;
    for (uint i = 0;; i++) {
        if (i == count) return sum;
        sum += tint.w;
    }
}

void main() {
    gl_Position = views[gl_ViewIndex] * vec4(place * 2 - 1, 1);
    shade = vec3(tint.x, tint.y + float(gl_ViewIndex), weight(material));
    kind = material + 1u;
}
