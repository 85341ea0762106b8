#version 460
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0) uniform texture2D peel0;
layout(binding = 1) uniform texture2D peel1;
layout(binding = 2) uniform texture2D peel2;
layout(binding = 3) buffer Composite { vec4 composite[]; };

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID);
    vec4 peels[3] = {texelFetch(peel0, p, 0), texelFetch(peel1, p, 0), texelFetch(peel2, p, 0)};
    vec4 sum = vec4(0);
    for (int i = 0; i < 3 && !(sum.a > 0.7); ++i) sum += vec4(peels[i].rgb, 1.0) * peels[i].a * (1.0 - sum.a);
    composite[gl_LocalInvocationIndex] = sum;
}
