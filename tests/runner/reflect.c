/* Finds the descriptors, push constants and outer interface of both sides. */
#include <string.h>

#include "runner.h"

#define FAMILY(spirv, vulkan, scalar, channels) [SpvImageFormat##spirv] = {VK_FORMAT_##vulkan, scalar, channels}
#define INTEGERS(spirv, vulkan, scalar, channels)                                                                      \
    FAMILY(spirv##i, vulkan##_SINT, scalar, channels), FAMILY(spirv##ui, vulkan##_UINT, scalar, channels)
#define NORMALISED(spirv, vulkan, scalar, channels)                                                                    \
    FAMILY(spirv, vulkan##_UNORM, scalar, channels), FAMILY(spirv##Snorm, vulkan##_SNORM, scalar, channels)
#define SIZES(spirv, bits8, bits16, bits32, channels)                                                                  \
    INTEGERS(spirv##8, bits8, INT8, channels), INTEGERS(spirv##16, bits16, INT16, channels),                           \
        INTEGERS(spirv##32, bits32, INT32, channels), NORMALISED(spirv##8, bits8, UNORM8, channels),                   \
        NORMALISED(spirv##16, bits16, UNORM16, channels), FAMILY(spirv##16f, bits16##_SFLOAT, FLOAT16, channels),      \
        FAMILY(spirv##32f, bits32##_SFLOAT, FLOAT32, channels)

const Format formats[SpvImageFormatR64i + 1] = {
    SIZES(R, R8, R16, R32, 1),
    SIZES(Rg, R8G8, R16G16, R32G32, 2),
    SIZES(Rgba, R8G8B8A8, R16G16B16A16, R32G32B32A32, 4),
    INTEGERS(R64, R64, INT64, 1),
    FAMILY(R11fG11fB10f, B10G11R11_UFLOAT_PACK32, INT32, 1),
    FAMILY(Rgb10A2, A2B10G10R10_UNORM_PACK32, INT32, 1),
    FAMILY(Rgb10a2ui, A2B10G10R10_UINT_PACK32, INT32, 1),
};

const Module *find_stage(const Side *side, SpvExecutionModel model) {
    for (uint32_t i = 0; i < side->stage_count; i++)
        if (side->stages[i].entry_point[1] == model) return &side->stages[i];
    return NULL;
}

const uint32_t *find_mode(const Module *module, SpvExecutionMode mode) {
    EACH_INSTRUCTION(in, module) {
        if (opcode(in) == SpvOpExecutionMode && in[2] == mode) return in + 3;
    }
    return NULL;
}

uint32_t array_length(const Module *module, const uint32_t *array) {
    const uint32_t *count = module->definitions[array[3]];
    return opcode(count) == SpvOpConstant || opcode(count) == SpvOpSpecConstant ? count[3] : RUNTIME_DESCRIPTORS;
}

static SpvImageFormat widest_format(const uint32_t *scalar) {
    if (opcode(scalar) == SpvOpTypeFloat) return SpvImageFormatRgba32f;
    return opcode(scalar) == SpvOpTypeInt && scalar[3] ? SpvImageFormatRgba32i : SpvImageFormatRgba32ui;
}

static void describe_image(const Module *module, const uint32_t *image, bool has_sampler, ResourceKey *key) {
    const bool storage = image[7] == 2;
    key->dimension = image[3];
    key->arrayed = image[5];
    key->multisampled = image[6];
    key->format = image[8] && storage ? image[8] : widest_format(module->definitions[image[2]]);
    if (key->dimension == SpvDimBuffer)
        key->descriptor = storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    else if (key->dimension == SpvDimSubpassData)
        key->descriptor = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    else if (has_sampler)
        key->descriptor = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    else
        key->descriptor = storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

static void add_layout(Resource *resource, const Module *module, uint32_t block) {
    const uint32_t size = fill_block((Data){0}, module, block, (Seed){0, 1});
    resource->size = MAX(resource->size, MAX(size, 16));
    if (resource->module) return;
    resource->module = module;
    resource->block = block;
}

static void add_descriptor(Job *job, const Module *module, const uint32_t *variable) {
    uint32_t *set = find_decoration(module, variable[2], NONE, SpvDecorationDescriptorSet);
    uint32_t *binding = find_decoration(module, variable[2], NONE, SpvDecorationBinding);
    if (!set || !binding) cannot_run("a resource has no set or binding");

    const uint32_t *type = module->definitions[pointee_type(module, variable[2])];
    uint64_t count = 1;
    for (; opcode(type) == SpvOpTypeArray || opcode(type) == SpvOpTypeRuntimeArray; type = module->definitions[type[2]])
        count *= opcode(type) == SpvOpTypeArray ? array_length(module, type) : RUNTIME_DESCRIPTORS;
    if (count > 1024) cannot_run("a descriptor array is too long");

    ResourceKey key = {.set = *set, .binding = *binding};
    switch (opcode(type)) {
    case SpvOpTypeStruct: {
        const bool storage = variable[3] == SpvStorageClassStorageBuffer ||
                             find_decoration(module, type[1], NONE, SpvDecorationBufferBlock);
        key.descriptor = storage ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
        break;
    }
    case SpvOpTypeSampler: key.descriptor = VK_DESCRIPTOR_TYPE_SAMPLER; break;
    case SpvOpTypeImage: describe_image(module, type, false, &key); break;
    case SpvOpTypeSampledImage: describe_image(module, module->definitions[type[2]], true, &key); break;
    case SpvOpTypeAccelerationStructureKHR: key.descriptor = VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR; break;
    default: cannot_run("a resource of a type with opcode %u", opcode(type));
    }

    uint32_t index = 0;
    while (index < job->resource_count && memcmp(&job->resources[index].key, &key, sizeof key) != 0) index++;
    if (index == MAX_RESOURCES) cannot_run("too many resources");
    job->resource_count = MAX(job->resource_count, index + 1);
    Resource *resource = &job->resources[index];
    resource->key = key;
    resource->count = MAX(resource->count, (uint32_t)count);
    if (opcode(type) == SpvOpTypeStruct) add_layout(resource, module, type[1]);
    *set = 0;
    *binding = FIRST_BINDING + index;
}

/* Marks the components that a value of type `id` takes from `location` on. Returns the next free location. */
static uint32_t add_slots(Slot *slots, const Module *module, uint32_t id, uint32_t location, uint32_t component) {
    const uint32_t *type = module->definitions[id];
    if (opcode(type) == SpvOpTypeStruct) {
        for (uint32_t member = 0; member + 2 < length(type); member++) {
            if (decoration_or(module, id, member, SpvDecorationBuiltIn, NONE) == SpvBuiltInPosition)
                slots[POSITION] = (Slot){15, SpvImageFormatRgba32f, 32};
            location = decoration_or(module, id, member, SpvDecorationLocation, location);
            component = decoration_or(module, id, member, SpvDecorationComponent, 0);
            location = add_slots(slots, module, type[2 + member], location, component);
        }
        return location;
    }
    if (opcode(type) == SpvOpTypeArray || opcode(type) == SpvOpTypeMatrix) {
        const uint32_t count = opcode(type) == SpvOpTypeArray ? array_length(module, type) : type[3];
        for (uint32_t i = 0; i < count; i++) location = add_slots(slots, module, type[2], location, component);
        return location;
    }
    if (location == NONE) return NONE;
    if (location >= MAX_LOCATIONS) cannot_run("location %u is too high", location);
    const bool is_vector = opcode(type) == SpvOpTypeVector;
    const uint32_t *scalar = is_vector ? module->definitions[type[2]] : type;
    const uint32_t mask = ((1u << (is_vector ? type[3] : 1)) - 1) << component;
    slots[location] = (Slot){slots[location].mask | mask, widest_format(scalar), 8 * scalar_size(scalar_of(scalar))};
    if (slots[location].width == 64) cannot_run("a 64-bit input or output");
    return location + 1;
}

static void add_interface(Slot *slots, const Module *module, uint32_t variable) {
    if (decoration_or(module, variable, NONE, SpvDecorationBuiltIn, NONE) == SpvBuiltInPosition)
        slots[POSITION] = (Slot){15, SpvImageFormatRgba32f, 32};
    if (find_decoration(module, variable, NONE, SpvDecorationPerVertexKHR)) cannot_run("a per-vertex input");
    add_slots(slots, module, pointee_type(module, variable),
              decoration_or(module, variable, NONE, SpvDecorationLocation, NONE),
              decoration_or(module, variable, NONE, SpvDecorationComponent, 0));
}

static void reflect_stage(Job *job, const Module *module) {
    const SpvExecutionModel model = module->entry_point[1];
    const bool is_first = model == (job->supplies_vertices ? SpvExecutionModelFragment : SpvExecutionModelVertex);
    const bool is_last = model == (job->captures_vertices ? SpvExecutionModelVertex : SpvExecutionModelFragment);
    EACH_INSTRUCTION(in, module) {
        if (opcode(in) != SpvOpVariable) continue;
        if (in[3] == SpvStorageClassUniformConstant || in[3] == SpvStorageClassUniform ||
            in[3] == SpvStorageClassStorageBuffer)
            add_descriptor(job, module, in);
        if (in[3] == SpvStorageClassPushConstant) add_layout(&job->push_constants, module, pointee_type(module, in[2]));
        if (in[3] == SpvStorageClassInput && is_first) add_interface(job->inputs, module, in[2]);
        if (in[3] == SpvStorageClassOutput && is_last) add_interface(job->outputs, module, in[2]);
    }
}

void reflect(Job *job) {
    const Side *first = &job->sides[0];
    const bool alone = first->stage_count == 1, has_fragment = find_stage(first, SpvExecutionModelFragment) != NULL;
    job->computes = alone && find_stage(first, SpvExecutionModelGLCompute);
    job->supplies_vertices = alone && has_fragment;
    job->captures_vertices = alone && find_stage(first, SpvExecutionModelVertex);
    if (!job->computes && !job->captures_vertices && !has_fragment)
        cannot_run("only a compute shader, a vertex shader, or a pipeline that ends in a fragment shader can run");
    for (const Side *side = first; side < first + 2; side++)
        for (uint32_t i = 0; i < side->stage_count; i++) reflect_stage(job, &side->stages[i]);
}
