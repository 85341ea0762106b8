#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer Heap { uint heap[]; };

void main() { heap[4 + gl_GlobalInvocationID.x] = gl_GlobalInvocationID.x + 100; }
