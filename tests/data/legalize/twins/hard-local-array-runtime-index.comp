#version 460
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0) uniform texture2D spring;
layout(binding = 1) uniform texture2D summer;
layout(binding = 2) uniform texture2D autumn;
layout(binding = 3) uniform texture2D winter;
layout(binding = 4) buffer Leaves { vec4 colors[]; };
layout(binding = 5) uniform Calendar { uint season; float progress; };

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID);
    vec4 all[4] = {texelFetch(spring, p, 0), texelFetch(summer, p, 0), texelFetch(autumn, p, 0), texelFetch(winter, p, 0)};
    colors[gl_LocalInvocationIndex] = mix(all[season & 3], all[(season + 1) & 3], progress);
}
