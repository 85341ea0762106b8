#version 460
layout(local_size_x = 8) in;
layout(binding = 1) buffer Reach { float reach[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    reach[id] = id > 3 ? id : 1;
}
