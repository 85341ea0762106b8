#version 450
// Constants that round, overflow or are undefined. Made into inexact.spv by `glslang -V -Od`.
layout(binding = 0) buffer Data { double d[4]; float f[8]; };

void main() {
    double three = 3, tenth = 0.1;
    float zero = 0, x = 2.3;
    d[0] = 1 / three;
    d[1] = tenth + three;
    d[2] = sqrt(three) * tenth;
    d[3] = roundEven(three + tenth);
    f[0] = sin(x) + exp2(x) + roundEven(x);
    f[1] = 1 / zero;
    f[2] = zero / zero + log(-x);
    f[3] = clamp(clamp(f[4], f[5], f[6]), 0, f[7]);
    f[4] = min(max(f[4], 1 / zero), x);
}
