#version 450
layout(triangles) in;
layout(location = 0) in vec3 corner_shade[];
layout(location = 1) patch in uint patch_kind;
layout(location = 0) out vec3 shade;
layout(location = 1) flat out uint kind;

void main() {
    gl_Position = vec4(0);
    shade = vec3(0);
    for (int i = 0; i < 3; i++) {
        gl_Position += gl_in[i].gl_Position * gl_TessCoord[i];
        shade += corner_shade[i] * gl_TessCoord[i];
    }
    kind = patch_kind;
}
