#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer A { float a[]; };
layout(binding = 1) buffer B { float b[]; };
layout(binding = 2) uniform Solver { uint iterations; };

void main() {
    uint lane = gl_LocalInvocationIndex, i = 0;
    for (; i <= (iterations & 7); ++i) {
        if (i % 2 == 0)
            b[lane] = 0.5 * (a[(lane + 7) & 7] + a[(lane + 1) & 7]);
        else
            a[lane] = 0.5 * (b[(lane + 7) & 7] + b[(lane + 1) & 7]);
        memoryBarrierBuffer();
        barrier();
    }
    if (i % 2 == 0)
        a[lane] -= 0.25;
    else
        b[lane] -= 0.25;
}
