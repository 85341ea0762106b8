#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Near { float nearError[]; };
layout(binding = 1) readonly buffer Far { float farError[]; };
layout(binding = 2) buffer Morph { float morph[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    morph[id] = farError[id] - 0.5 * nearError[id];
}
