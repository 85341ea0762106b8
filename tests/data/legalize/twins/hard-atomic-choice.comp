#version 460
layout(local_size_x = 8) in;
layout(binding = 0, r32ui) uniform uimage2D evenHits;
layout(binding = 1, r32ui) uniform uimage2D oddHits;
layout(binding = 2) buffer EvenIds { uint evenIds[]; };
layout(binding = 3) buffer OddIds { uint oddIds[]; };
layout(binding = 4) buffer EvenCount { int evenCount; };
layout(binding = 5) buffer OddCount { int oddCount; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    if (id % 2 == 1) {
        imageAtomicAdd(oddHits, ivec2(id & 3, 0), id);
        oddIds[atomicAdd(oddCount, 1)] = id + 100;
    } else {
        imageAtomicAdd(evenHits, ivec2(id & 3, 0), id);
        evenIds[atomicAdd(evenCount, 1)] = id + 100;
    }
}
