// Every kind of descriptor, with shared memory, a barrier and atomics.
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 16) in;
layout(constant_id = 3) const int ROUNDS = 2;
layout(constant_id = 4) const float GAIN = 1.5;
struct Item { vec3 place; uint weight; mat2x3 frame; };
layout(set = 0, binding = 0) uniform Settings { layout(row_major) mat4 view; ivec2 origin; } settings;
layout(set = 0, binding = 1) readonly buffer Items { Item items[]; };
layout(set = 1, binding = 0) buffer Results { uint total; vec4 results[]; };
layout(set = 1, binding = 1, rgba16f) uniform image2D picture;
layout(set = 1, binding = 2, r32ui) uniform uimageBuffer counts;
layout(set = 9, binding = 0) uniform texture2D layers[];
layout(set = 9, binding = 1) uniform sampler filtering;
layout(set = 9, binding = 2) uniform samplerCubeArray skies;
layout(set = 9, binding = 3) uniform isampler3D volume;
layout(set = 9, binding = 4) uniform sampler2DArrayShadow shadows;
layout(set = 9, binding = 5) uniform samplerBuffer table;
layout(set = 9, binding = 6) uniform sampler2DMS samples;
layout(push_constant) uniform Push { float bias; } push;
shared float partial[16];

void advance(inout Item item, int round) {
    if (item.weight == 3u) return;
    item.place += item.frame[round & 1];
}

void main() {
    uint lane = gl_LocalInvocationIndex, id = gl_GlobalInvocationID.x;
    Item item = items[id];
    for (int round = 0; round < ROUNDS; round++) advance(item, round);
    partial[lane] = item.place.x;
    barrier();
    vec4 sum = settings.view * vec4(item.place, partial[15u - lane]);
    sum += textureLod(nonuniformEXT(sampler2D(layers[item.weight], filtering)), item.place.xy, 0.5);
    sum += textureLod(skies, vec4(item.place, 1), 1) + vec4(texelFetch(volume, ivec3(settings.origin, lane & 3u), 0));
    sum += textureGather(shadows, item.place, 0.5) + texelFetch(table, int(id)) + texelFetch(samples, ivec2(lane), 1);
    results[id] = sum * GAIN + push.bias;
    imageStore(picture, ivec2(lane, gl_WorkGroupID.x), sum);
    imageAtomicAdd(counts, int(item.weight), 1u);
    atomicAdd(total, item.weight);
}
