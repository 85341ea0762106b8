#version 450
// Too many switches for variants to be made ahead of time, so each call copies the prepared code.
layout(constant_id = 10) const bool S0 = true;
layout(constant_id = 11) const bool S1 = true;
layout(constant_id = 12) const bool S2 = true;
layout(constant_id = 13) const bool S3 = true;
layout(constant_id = 14) const bool S4 = true;
layout(constant_id = 15) const bool S5 = true;
layout(constant_id = 16) const bool S6 = true;
layout(constant_id = 17) const bool S7 = true;
layout(constant_id = 18) const bool S8 = true;
layout(binding = 0) buffer B { int x[]; };

void main() {
    if (S0) x[0] = 1;
    if (S1) x[1] = 1;
    if (S2) x[2] = 1;
    if (S3) x[3] = 1;
    if (S4) x[4] = 1;
    if (S5) x[5] = 1;
    if (S6) x[6] = 1;
    if (S7) x[7] = 1;
    if (S8) x[8] = 1;
}
