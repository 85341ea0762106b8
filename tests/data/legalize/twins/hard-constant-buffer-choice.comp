#version 460
layout(local_size_x = 8) in;
layout(binding = 0) uniform Warm { vec4 warm[4]; };
layout(binding = 1) uniform Cold { vec4 cold[4]; };
layout(binding = 2) buffer Tints { vec4 tints[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    tints[id] = (id > 3 ? cold[id & 3] : warm[id & 3]) - warm[(id + 1) & 3];
}
