/* hone-run: runs two versions of a shader or pipeline on the same generated data, and compares what they write. */
#ifndef RUNNER_H
#define RUNNER_H

#include <jansson.h>
#include <vulkan/vulkan.h>

#include "builder.h"

enum {
    MAX_STAGES = 6,
    MAX_RESOURCES = 256,
    MAX_LOCATIONS = 32,
    MAX_TARGETS = 8,
    MAX_VIEWS = 4,
    POSITION = MAX_LOCATIONS, /* the slot of the Position built-in, after those of the locations */
    SLOT_WORDS = 4 * (POSITION + 1),
    VERTICES = 48,
    RUNTIME_DESCRIPTORS = 16,
    /* The stages that the runner supplies use these bindings; those of the shader follow. */
    VARYINGS_BINDING = 0,
    CAPTURE_BINDING = 1,
    FIRST_BINDING = 2
};

/* ---- Data (data.c) ---- */

/* What the scalar that starts at a byte is. Bytes of no known type are compared one by one. */
typedef enum Scalar { BYTE, INT8, INT16, INT32, INT64, FLOAT16, FLOAT32, FLOAT64, UNORM8, UNORM16, ADDRESS } Scalar;

typedef struct Data {
    uint8_t *bytes;
    uint8_t *scalars; /* a Scalar per byte */
    uint32_t size;
} Data;

typedef struct Seed {
    uint64_t key;
    uint32_t integers; /* integers are below this */
} Seed;

uint32_t scalar_size(Scalar scalar);
Scalar scalar_of(const uint32_t *type);
Data new_data(uint32_t size);
Seed derive(Seed seed, uint64_t part);
void put_scalar(Data data, uint32_t offset, Scalar scalar, uint64_t bits);
void put_random(Data data, uint32_t offset, Scalar scalar, Seed seed);
Data random_data(uint32_t size, Scalar scalar, Seed seed);

/* Fills memory as a block of `type` lays it out. With no bytes in `data`, only measures. Returns the size. */
uint32_t fill_block(Data data, const Module *module, uint32_t type, Seed seed);

/* ---- What the modules need (reflect.c) ---- */

typedef struct Format {
    VkFormat format;
    Scalar scalar;
    uint32_t channels;
} Format;

typedef struct Buffer {
    VkBuffer buffer;
    uint8_t *memory;
} Buffer;

/* One buffer or image. `staging` holds `data` before a run, and the result after it. */
typedef struct Object {
    Data data;
    Buffer staging;
    VkImage image;
    VkImageView view;
    VkBufferImageCopy levels[4];
    uint32_t level_count;
    VkImageSubresourceRange range;
    bool multisampled;
} Object;

/* Variables share a resource when their keys are equal. Its index gives the binding that they are moved to. */
typedef struct ResourceKey {
    uint32_t set, binding, descriptor, dimension, arrayed, multisampled, format;
} ResourceKey;

typedef struct Resource {
    ResourceKey key;
    uint32_t count, size;
    const Module *module; /* with `block`, the first layout seen */
    uint32_t block;
    Object *objects;
} Resource;

/* The components at one location. */
typedef struct Slot {
    uint32_t mask;
    SpvImageFormat format; /* Rgba32f, Rgba32i or Rgba32ui */
    uint32_t width;
} Slot;

typedef struct Side {
    Module stages[MAX_STAGES];
    uint32_t stage_count;
    const json_t *specialisation;
    uint32_t views;   /* a mask; 0 draws without multiview */
    uint32_t changed; /* 4 * location + component of the input that gets other values, or NONE */
    double compile_seconds, run_seconds;
} Side;

typedef struct Job {
    Side sides[2];
    Seed seed;
    double tolerance;
    uint32_t groups[3], extent[2];
    const json_t *contents; /* words given for some buffers */
    Resource resources[MAX_RESOURCES], push_constants;
    uint32_t resource_count;
    Slot inputs[MAX_LOCATIONS + 1], outputs[MAX_LOCATIONS + 1]; /* of the whole pipeline */
    bool computes, supplies_vertices, captures_vertices;
} Job;

extern const Format formats[SpvImageFormatR64i + 1];

/* Gives up on the job, with a reason for the user. */
_Noreturn void cannot_run(const char *format, ...) __attribute__((format(printf, 1, 2)));

const Module *find_stage(const Side *side, SpvExecutionModel model);

/* The operands of an execution mode, or NULL. */
const uint32_t *find_mode(const Module *module, SpvExecutionMode mode);

/* The length of an array type, with specialisation constants at their defaults. */
uint32_t array_length(const Module *module, const uint32_t *array);

/* Adds what both sides use to `job`, and moves all their descriptors to set 0. */
void reflect(Job *job);

/* ---- Supplied stages (stages.c) ---- */

/* A vertex shader that reads SLOT_WORDS per vertex from VARYINGS_BINDING. */
Words feeding_shader(const Slot *slots);

/* A geometry shader that writes SLOT_WORDS per point and view to CAPTURE_BINDING. */
Words capturing_shader(const Slot *slots);

/* Forbids the driver to contract or reorder floats, which it would do differently for the two sides. */
Words with_exact_floats(const Module *module);

/* ---- The device (device.c) ---- */

extern VkDevice device;

void open_device(void);
void check(VkResult result, const char *call);

/* Calls vkCreateTYPE, and has release_objects destroy the result. */
#define CREATE(Type, info, out)                                                                                        \
    (check(vkCreate##Type(device, info, NULL, out), "vkCreate" #Type), own(*(out), (Destroy)vkDestroy##Type))
typedef void (*Destroy)(VkDevice, void *, const VkAllocationCallbacks *);
void own(void *handle, Destroy destroy);
void release_objects(void);

Buffer create_buffer(uint32_t size);

/* Creates `object`'s image, with data drawn from `seed`. */
void create_image(Object *object, VkImageCreateInfo info, VkImageViewType view, Format format, Seed seed);

VkCommandBuffer begin_commands(void);
void submit(VkCommandBuffer commands);

/* ---- Running (resources.c, pipeline.c) ---- */

typedef struct Bindings {
    VkPipelineLayout layout;
    VkDescriptorSet set;
    Object push_constants, heap, varyings, capture, targets[MAX_TARGETS], depth;
} Bindings;

typedef struct Output {
    char name[64];
    Data before, after;
    uint32_t channels; /* 0 unless it has components */
} Output;

typedef struct Outputs {
    Output *at;
    uint32_t count;
} Outputs;

void create_bindings(Job *job, Bindings *bindings);

/* Puts everything into its initial state, and later collects all that a shader can write. */
void upload(const Job *job, const Side *side, const Bindings *bindings);
Outputs download(const Job *job, const Side *side, const Bindings *bindings);

void execute(const Job *job, Side *side, const Bindings *bindings);

/* ---- Comparing (compare.c) ---- */

/* Adds "written" and "differences" to `report`. */
void compare(json_t *report, Outputs first, Outputs second, double tolerance);

/* The words of each output, by its name. */
json_t *dump_outputs(Outputs outputs);

#endif
