#version 450
layout(vertices = 3) out;
layout(location = 0) in vec3 shade[];
layout(location = 1) in uint kind[];
layout(location = 0) out vec3 corner_shade[];
layout(location = 1) patch out uint patch_kind;

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    corner_shade[gl_InvocationID] = shade[gl_InvocationID];
    barrier();
    if (gl_InvocationID != 0) return;
    patch_kind = kind[0] + uint(corner_shade[2].x > 0.5);
    for (int i = 0; i < 3; i++) gl_TessLevelOuter[i] = 2;
    gl_TessLevelInner[0] = 3;
}
