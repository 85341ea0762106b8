/* Creates what the shaders are bound to, sets it to its initial data, and reads it back. */
#include <stdio.h>
#include <string.h>

#include "runner.h"

enum { IMAGE_SIZE = 16, TEXELS = 256, HEAP_BYTES = 1 << 16, DISTINCT_OBJECTS = 16, MAX_PUSH_BYTES = 256 };
enum { PUSH_KEY = 1 << 30, HEAP_KEY, VARYINGS_KEY };

static void create_data_buffer(Object *object, Data data) {
    object->data = data;
    object->staging = create_buffer(data.size);
}

/* Every buffer address points at the one heap, so that an optimiser that assumes them distinct is found out. */
static Data block_data(const Resource *resource, Seed seed, const Bindings *bindings) {
    const Data data = new_data((resource->size + 15) & ~15u);
    const VkBufferDeviceAddressInfo heap = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL,
                                            bindings->heap.staging.buffer};
    if (resource->module) fill_block(data, resource->module, resource->block, seed);
    for (uint32_t offset = 0; offset < data.size; offset++)
        if (data.scalars[offset] == ADDRESS) put_scalar(data, offset, ADDRESS, vkGetBufferDeviceAddress(device, &heap));
    return data;
}

static Data buffer_data(const Job *job, const Resource *resource, Seed seed, const Bindings *bindings) {
    char name[32];
    snprintf(name, sizeof name, "%u.%u", resource->key.set, resource->key.binding);
    const json_t *given = json_object_get(job->contents, name);
    if (!json_array_size(given)) return block_data(resource, seed, bindings);
    const Data data = new_data(4 * (uint32_t)json_array_size(given));
    for (uint32_t i = 0; i < data.size / 4; i++)
        put_scalar(data, 4 * i, INT32, (uint64_t)json_integer_value(json_array_get(given, i)));
    return data;
}

static void create_texture(Object *object, ResourceKey key, Seed seed) {
    const bool storage = key.descriptor == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    const bool attachment = key.descriptor == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    VkImageCreateInfo info = {.imageType = VK_IMAGE_TYPE_2D,
                              .extent = {IMAGE_SIZE, IMAGE_SIZE, 1},
                              .mipLevels = storage || attachment || key.multisampled ? 1 : 3,
                              .arrayLayers = key.arrayed ? 4 : 1,
                              .samples = key.multisampled ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT,
                              .usage = storage ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT};
    VkImageViewType view = key.arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
    if (attachment) info.usage |= VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
    if (key.dimension == SpvDim1D) {
        info.imageType = VK_IMAGE_TYPE_1D;
        info.extent.height = 1;
        view = key.arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
    } else if (key.dimension == SpvDim3D) {
        info.imageType = VK_IMAGE_TYPE_3D;
        info.extent.depth = 4;
        view = VK_IMAGE_VIEW_TYPE_3D;
    } else if (key.dimension == SpvDimCube) {
        info.flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
        info.arrayLayers = key.arrayed ? 12 : 6;
        view = key.arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
    }
    create_image(object, info, view, formats[key.format], seed);
}

/* Samplers differ from one another, so that using the wrong one shows. None jumps from texel to texel. */
static VkSampler create_sampler(ResourceKey key, Seed seed) {
    const bool integers = key.format == SpvImageFormatRgba32i || key.format == SpvImageFormatRgba32ui;
    const VkFilter filter = integers ? VK_FILTER_NEAREST : VK_FILTER_LINEAR;
    const VkSamplerCreateInfo info = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                      .magFilter = filter,
                                      .minFilter = filter,
                                      .mipmapMode =
                                          integers ? VK_SAMPLER_MIPMAP_MODE_NEAREST : VK_SAMPLER_MIPMAP_MODE_LINEAR,
                                      .addressModeU = (VkSamplerAddressMode)(seed.key % 3),
                                      .addressModeV = (VkSamplerAddressMode)(seed.key / 3 % 3),
                                      .compareOp = VK_COMPARE_OP_LESS,
                                      .minLod = (float)(seed.key / 9 % 16) / 64,
                                      .maxLod = VK_LOD_CLAMP_NONE};
    VkSampler sampler;
    CREATE(Sampler, &info, &sampler);
    return sampler;
}

/* What a descriptor of any type is written from. */
typedef struct Descriptor {
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo image;
    VkBufferView texels;
} Descriptor;

static Descriptor create_descriptor(const Job *job, const Resource *resource, uint32_t element,
                                    const Bindings *bindings) {
    const ResourceKey key = resource->key;
    const Seed seed = derive(derive(derive(job->seed, key.set), key.binding), element);
    const Format format = formats[key.format];
    Object *object = &resource->objects[element];
    Descriptor descriptor = {.image.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    switch (key.descriptor) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
        create_data_buffer(object, buffer_data(job, resource, seed, bindings));
        break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: {
        create_data_buffer(object,
                           random_data(TEXELS * format.channels * scalar_size(format.scalar), format.scalar, seed));
        const VkBufferViewCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                             .buffer = object->staging.buffer, .format = format.format,
                                             .range = VK_WHOLE_SIZE};
        CREATE(BufferView, &info, &descriptor.texels);
        break;
    }
    case VK_DESCRIPTOR_TYPE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR: break;
    default: create_texture(object, key, seed);
    }
    if (key.descriptor == VK_DESCRIPTOR_TYPE_SAMPLER || key.descriptor == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
        descriptor.image.sampler = create_sampler(key, seed);
    descriptor.image.imageView = object->view;
    descriptor.buffer = (VkDescriptorBufferInfo){object->staging.buffer, 0, VK_WHOLE_SIZE};
    return descriptor;
}

static void write_descriptor(const Bindings *bindings, VkDescriptorSetLayoutBinding binding, uint32_t element,
                             const Descriptor *descriptor) {
    /* An acceleration structure is null: every ray misses. */
    const VkWriteDescriptorSetAccelerationStructureKHR scene = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, NULL, 1, &(VkAccelerationStructureKHR){0}};
    const bool is_scene = binding.descriptorType == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    const VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        is_scene ? &scene : NULL,
                                        bindings->set,
                                        binding.binding,
                                        element,
                                        1,
                                        binding.descriptorType,
                                        &descriptor->image,
                                        &descriptor->buffer,
                                        &descriptor->texels};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

static void create_set(const Job *job, const VkDescriptorSetLayoutBinding *list, Bindings *bindings) {
    const uint32_t count = FIRST_BINDING + job->resource_count;
    VkDescriptorPoolSize *sizes = NEW(VkDescriptorPoolSize, count);
    for (uint32_t i = 0; i < count; i++)
        sizes[i] = (VkDescriptorPoolSize){list[i].descriptorType, list[i].descriptorCount};
    const VkDescriptorSetLayoutCreateInfo set_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0,
                                                      count, list};
    const VkDescriptorPoolCreateInfo pool_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, count, sizes};
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    CREATE(DescriptorSetLayout, &set_info, &set_layout);
    CREATE(DescriptorPool, &pool_info, &pool);
    const VkDescriptorSetAllocateInfo allocation = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, pool, 1,
                                                    &set_layout};
    check(vkAllocateDescriptorSets(device, &allocation, &bindings->set), "vkAllocateDescriptorSets");

    const VkPushConstantRange range = {VK_SHADER_STAGE_ALL, 0, bindings->push_constants.data.size};
    if (range.size > MAX_PUSH_BYTES) cannot_run("%u bytes of push constants", range.size);
    const VkPipelineLayoutCreateInfo info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &set_layout, range.size > 0, &range};
    CREATE(PipelineLayout, &info, &bindings->layout);
}

static Scalar slot_scalar(Slot slot) { return formats[slot.format].scalar; }

static void create_targets(const Job *job, Bindings *bindings) {
    VkImageCreateInfo info = {.imageType = VK_IMAGE_TYPE_2D,
                              .extent = {job->extent[0], job->extent[1], 1},
                              .mipLevels = 1,
                              .arrayLayers = job->sides[0].views | job->sides[1].views ? MAX_VIEWS : 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT};
    create_image(&bindings->depth, info, VK_IMAGE_VIEW_TYPE_2D_ARRAY, (Format){VK_FORMAT_D32_SFLOAT, FLOAT32, 1},
                 job->seed);
    memset(bindings->depth.data.bytes, 0, bindings->depth.data.size);
    info.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    for (uint32_t location = 0; location < MAX_LOCATIONS; location++) {
        if (!job->outputs[location].mask) continue;
        if (location >= MAX_TARGETS) cannot_run("an output at location %u", location);
        Object *target = &bindings->targets[location];
        create_image(target, info, VK_IMAGE_VIEW_TYPE_2D_ARRAY, formats[job->outputs[location].format], job->seed);
        memset(target->data.bytes, 0x3b, target->data.size); /* the same for every view, and an unlikely result */
    }
}

void create_bindings(Job *job, Bindings *bindings) {
    create_data_buffer(&bindings->heap, random_data(HEAP_BYTES, FLOAT32, derive(job->seed, HEAP_KEY)));
    create_data_buffer(&bindings->varyings, new_data(4 * SLOT_WORDS * VERTICES));
    create_data_buffer(&bindings->capture, new_data(4 * SLOT_WORDS * VERTICES * MAX_VIEWS));
    bindings->push_constants.data = block_data(&job->push_constants, derive(job->seed, PUSH_KEY), bindings);
    if (!job->computes && !job->captures_vertices) create_targets(job, bindings);

    VkDescriptorSetLayoutBinding *list = NEW(VkDescriptorSetLayoutBinding, FIRST_BINDING + job->resource_count);
    for (uint32_t i = 0; i < FIRST_BINDING + job->resource_count; i++) {
        list[i] = (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, NULL};
        if (i < FIRST_BINDING) continue;
        list[i].descriptorType = job->resources[i - FIRST_BINDING].key.descriptor;
        list[i].descriptorCount = job->resources[i - FIRST_BINDING].count;
    }
    create_set(job, list, bindings);
    for (uint32_t i = 0; i < FIRST_BINDING; i++) {
        const Object *own = i == VARYINGS_BINDING ? &bindings->varyings : &bindings->capture;
        write_descriptor(bindings, list[i], 0, &(Descriptor){.buffer = {own->staging.buffer, 0, VK_WHOLE_SIZE}});
    }
    for (uint32_t i = 0; i < job->resource_count; i++) {
        Resource *resource = &job->resources[i];
        Descriptor descriptors[DISTINCT_OBJECTS];
        resource->objects = NEW(Object, DISTINCT_OBJECTS);
        for (uint32_t element = 0; element < resource->count; element++) {
            if (element < DISTINCT_OBJECTS) descriptors[element] = create_descriptor(job, resource, element, bindings);
            write_descriptor(bindings, list[FIRST_BINDING + i], element, &descriptors[element % DISTINCT_OBJECTS]);
        }
    }
}

/* Eight triangles that tile the screen, each with a depth and a w of its own at each corner. */
static void put_position(Data data, uint32_t vertex) {
    static const uint8_t corners[6] = {0, 1, 2, 2, 1, 3};
    const uint32_t cell = vertex / 6, corner = corners[vertex % 6];
    const uint32_t column = cell % 2 + corner % 2, row = cell / 2 + corner / 2;
    const double w = 1 + 0.25 * (vertex % 3),
                 clip[4] = {(column - 1.0) * w, (row - 1.0) * w, 0.125 * (1 + vertex % 7), w};
    for (uint32_t lane = 0; lane < 4; lane++)
        put_scalar(data, 4 * (vertex * SLOT_WORDS + 4 * POSITION + lane), FLOAT32, float_bits(clip[lane], 32));
}

/* The vertex attributes, or the varyings of a fragment shader that runs alone. */
static Data vertex_data(const Job *job, const Side *side, uint32_t size) {
    const Data data = new_data(size);
    const Seed seed = derive(job->seed, VARYINGS_KEY);
    for (uint32_t vertex = 0; vertex < VERTICES; vertex++) {
        for (uint32_t word = 0; word < 4 * MAX_LOCATIONS; word++)
            put_random(data, 4 * (vertex * SLOT_WORDS + word), slot_scalar(job->inputs[word / 4]),
                       word == side->changed ? derive(seed, 1) : seed);
        put_position(data, vertex);
    }
    return data;
}

static void reset(VkCommandBuffer commands, const Object *object) {
    if (!object->data.size) return;
    memcpy(object->staging.memory, object->data.bytes, object->data.size);
    if (!object->image) return;
    const VkImageMemoryBarrier transition = {
        VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = object->image, .subresourceRange = object->range};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0,
                         NULL, 1, &transition);
    if (object->multisampled) /* which no copy can fill */
        vkCmdClearColorImage(commands, object->image, VK_IMAGE_LAYOUT_GENERAL, (const void *)object->data.bytes, 1,
                             &object->range);
    else
        vkCmdCopyBufferToImage(commands, object->staging.buffer, object->image, VK_IMAGE_LAYOUT_GENERAL,
                               object->level_count, object->levels);
}

void upload(const Job *job, const Side *side, const Bindings *bindings) {
    VkCommandBuffer commands = begin_commands();
    for (uint32_t i = 0; i < job->resource_count; i++)
        for (uint32_t element = 0; element < DISTINCT_OBJECTS; element++)
            reset(commands, &job->resources[i].objects[element]);
    for (uint32_t i = 0; i < MAX_TARGETS; i++) reset(commands, &bindings->targets[i]);
    reset(commands, &bindings->depth);
    reset(commands, &bindings->heap);
    reset(commands, &bindings->capture);
    const uint32_t size = bindings->varyings.data.size;
    memcpy(bindings->varyings.staging.memory, vertex_data(job, side, size).bytes, size);
    submit(commands);
}

static Output *read_back(Outputs *outputs, const Object *object) {
    if (object->image && !object->multisampled) {
        VkCommandBuffer commands = begin_commands();
        vkCmdCopyImageToBuffer(commands, object->image, VK_IMAGE_LAYOUT_GENERAL, object->staging.buffer,
                               object->level_count, object->levels);
        submit(commands);
    }
    Output *output = &outputs->at[outputs->count++];
    output->before = output->after = object->data;
    output->after.bytes = memcpy(NEW(uint8_t, object->data.size), object->staging.memory, object->data.size);
    return output;
}

/* Keeps the layers of the views that were drawn, in their order. */
static void keep_views(Output *output, uint32_t views) {
    if (!views) return;
    const uint32_t layer = output->after.size / MAX_VIEWS;
    output->after.size = 0;
    for (uint32_t view = 0; view < MAX_VIEWS; view++) {
        if (!(views >> view & 1)) continue;
        memmove(output->after.bytes + output->after.size, output->after.bytes + view * layer, layer);
        output->after.size += layer;
    }
}

static Output *read_captured(Outputs *outputs, const Job *job, const Object *capture, uint32_t location) {
    const uint32_t vertices = VERTICES * (job->sides[0].views | job->sides[1].views ? MAX_VIEWS : 1);
    Output *output = &outputs->at[outputs->count++];
    output->before = output->after = random_data(16 * vertices, slot_scalar(job->outputs[location]), job->seed);
    output->before.bytes = capture->data.bytes;
    for (uint32_t vertex = 0; vertex < vertices; vertex++)
        memcpy(output->after.bytes + 16 * vertex, capture->staging.memory + 4 * (vertex * SLOT_WORDS + 4 * location),
               16);
    return output;
}

Outputs download(const Job *job, const Side *side, const Bindings *bindings) {
    Outputs outputs = {NEW(Output, job->resource_count * DISTINCT_OBJECTS + MAX_LOCATIONS + 3), 0};
    for (const Resource *resource = job->resources; resource < job->resources + job->resource_count; resource++) {
        const ResourceKey key = resource->key;
        if (key.descriptor != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER && key.descriptor != VK_DESCRIPTOR_TYPE_STORAGE_IMAGE &&
            key.descriptor != VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER)
            continue;
        for (uint32_t element = 0; element < MIN(resource->count, DISTINCT_OBJECTS); element++) {
            Output *output = read_back(&outputs, &resource->objects[element]);
            snprintf(output->name, sizeof output->name, element ? "%u.%u[%u]" : "%u.%u", key.set, key.binding, element);
        }
    }
    for (uint32_t location = 0; location <= POSITION; location++) {
        if (!job->outputs[location].mask) continue;
        Output *output = job->captures_vertices ? read_captured(&outputs, job, &bindings->capture, location)
                                                : read_back(&outputs, &bindings->targets[location]);
        snprintf(output->name, sizeof output->name, location == POSITION ? "position" : "location %u", location);
        output->channels = 4;
        keep_views(output, side->views);
    }
    if (bindings->depth.image) {
        Output *output = read_back(&outputs, &bindings->depth);
        snprintf(output->name, sizeof output->name, "depth");
        keep_views(output, side->views);
    }
    Output *heap = read_back(&outputs, &bindings->heap);
    snprintf(heap->name, sizeof heap->name, "heap");
    return outputs;
}
