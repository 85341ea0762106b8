// Emitting a vertex makes the outputs undefined, so the repeated store to `kind` must stay.
#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec3 corner_shade[];
layout(location = 1) in uint corner_kind[];
layout(location = 0) out vec3 shade;
layout(location = 1) flat out uint kind;

void corner(int i) {
    gl_Position = gl_in[i].gl_Position;
    shade = corner_shade[2 - i];
    kind = corner_kind[0];
    EmitVertex();
}

void main() {
    corner(0);
    corner(1);
    corner(2);
}
