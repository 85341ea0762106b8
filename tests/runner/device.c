/* The first Vulkan device that the loader offers, with every feature that it has. */
#include <string.h>

#include "runner.h"

VkDevice device;
static VkPhysicalDeviceMemoryProperties memory_properties;
static VkQueue queue;
static VkCommandPool command_pool;

typedef struct Owned {
    struct Owned *next;
    void *handle;
    Destroy destroy;
} Owned;

static Owned *owned;

void check(VkResult result, const char *call) {
    if (result == VK_ERROR_DEVICE_LOST) die("%s lost the device", call);
    if (result != VK_SUCCESS) cannot_run("%s returned %d", call, result);
}

void own(void *handle, Destroy destroy) {
    Owned *entry = NEW(Owned, 1);
    *entry = (Owned){owned, handle, destroy};
    owned = entry;
}

void release_objects(void) {
    vkResetCommandPool(device, command_pool, 0);
    for (; owned; owned = owned->next) owned->destroy(device, owned->handle, NULL);
}

#define FEATURES(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name
static const struct {
    const char *extension; /* NULL for core Vulkan */
    VkStructureType features;
} wanted[] = {
    {NULL, FEATURES(VULKAN_1_1_FEATURES)},
    {NULL, FEATURES(VULKAN_1_2_FEATURES)},
    {NULL, FEATURES(VULKAN_1_3_FEATURES)},
    {"VK_EXT_robustness2", FEATURES(ROBUSTNESS_2_FEATURES_EXT)},
    {"VK_EXT_mesh_shader", FEATURES(MESH_SHADER_FEATURES_EXT)},
    {"VK_EXT_shader_atomic_float", FEATURES(SHADER_ATOMIC_FLOAT_FEATURES_EXT)},
    {"VK_KHR_shader_maximal_reconvergence", FEATURES(SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR)},
    {"VK_KHR_shader_float_controls2", FEATURES(SHADER_FLOAT_CONTROLS_2_FEATURES_KHR)},
    {"VK_KHR_compute_shader_derivatives", FEATURES(COMPUTE_SHADER_DERIVATIVES_FEATURES_KHR)},
    {"VK_KHR_ray_query", FEATURES(RAY_QUERY_FEATURES_KHR)},
    {"VK_KHR_acceleration_structure", FEATURES(ACCELERATION_STRUCTURE_FEATURES_KHR)},
    {"VK_KHR_deferred_host_operations", 0},
};

static bool has_extension(VkPhysicalDevice physical, const char *name) {
    uint32_t count = 0;
    vkEnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    VkExtensionProperties *offered = NEW(VkExtensionProperties, count);
    vkEnumerateDeviceExtensionProperties(physical, NULL, &count, offered);
    for (uint32_t i = 0; i < count; i++)
        if (!strcmp(offered[i].extensionName, name)) return true;
    return false;
}

void open_device(void) {
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                                .pApplicationInfo = &application};
    VkInstance instance;
    VkPhysicalDevice physical;
    uint32_t count = 1;
    if (vkCreateInstance(&instance_info, NULL, &instance) ||
        vkEnumeratePhysicalDevices(instance, &count, &physical) < 0 || !count)
        die("no Vulkan 1.3 device: set VK_DRIVER_FILES");

    VkPhysicalDeviceFeatures2 features = {.sType = FEATURES(FEATURES_2)};
    const char *extensions[COUNT(wanted)];
    uint32_t extension_count = 0;
    for (uint32_t i = 0; i < COUNT(wanted); i++) {
        if (wanted[i].extension && !has_extension(physical, wanted[i].extension)) continue;
        if (wanted[i].extension) extensions[extension_count++] = wanted[i].extension;
        if (!wanted[i].features) continue;
        VkBaseOutStructure *link = pool_allocate(sizeof(VkPhysicalDeviceVulkan12Features)); /* the largest */
        *link = (VkBaseOutStructure){wanted[i].features, features.pNext};
        features.pNext = link;
    }
    vkGetPhysicalDeviceFeatures2(physical, &features);
    vkGetPhysicalDeviceMemoryProperties(physical, &memory_properties);

    const VkDeviceQueueCreateInfo queue_info = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                                .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo device_info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                            &features,
                                            .queueCreateInfoCount = 1,
                                            .pQueueCreateInfos = &queue_info,
                                            .enabledExtensionCount = extension_count,
                                            .ppEnabledExtensionNames = extensions};
    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    if (vkCreateDevice(physical, &device_info, NULL, &device) ||
        vkCreateCommandPool(device, &pool_info, NULL, &command_pool))
        die("cannot open the Vulkan device");
    vkGetDeviceQueue(device, 0, 0, &queue);
}

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags properties) {
    const VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                             .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    for (uint32_t type = 0; type < memory_properties.memoryTypeCount; type++) {
        if (!(needs.memoryTypeBits >> type & 1) || (~memory_properties.memoryTypes[type].propertyFlags & properties))
            continue;
        const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type};
        VkDeviceMemory memory;
        check(vkAllocateMemory(device, &info, NULL, &memory), "vkAllocateMemory");
        own(memory, (Destroy)vkFreeMemory);
        return memory;
    }
    cannot_run("no suitable memory");
}

Buffer create_buffer(uint32_t size) {
    const VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    Buffer result;
    VkMemoryRequirements needs;
    CREATE(Buffer, &info, &result.buffer);
    vkGetBufferMemoryRequirements(device, result.buffer, &needs);
    VkDeviceMemory memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    check(vkBindBufferMemory(device, result.buffer, memory, 0), "vkBindBufferMemory");
    check(vkMapMemory(device, memory, 0, size, 0, (void **)&result.memory), "vkMapMemory");
    return result;
}

void create_image(Object *object, VkImageCreateInfo info, VkImageViewType view, Format format, Seed seed) {
    info.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO;
    info.format = format.format;
    info.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    VkMemoryRequirements needs;
    CREATE(Image, &info, &object->image);
    vkGetImageMemoryRequirements(device, object->image, &needs);
    check(vkBindImageMemory(device, object->image, allocate(needs, 0), 0), "vkBindImageMemory");

    const VkImageAspectFlags aspect =
        format.format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    object->range = (VkImageSubresourceRange){aspect, 0, info.mipLevels, 0, info.arrayLayers};
    object->multisampled = info.samples != VK_SAMPLE_COUNT_1_BIT;
    const VkImageViewCreateInfo view_info = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = object->image,
                                             .viewType = view, .format = info.format,
                                             .subresourceRange = object->range};
    CREATE(ImageView, &view_info, &object->view);

    uint32_t size = 0;
    for (uint32_t level = 0; level < info.mipLevels; level++) {
        const VkExtent3D extent = {MAX(info.extent.width >> level, 1), MAX(info.extent.height >> level, 1),
                                   MAX(info.extent.depth >> level, 1)};
        object->levels[object->level_count++] =
            (VkBufferImageCopy){size, .imageSubresource = {aspect, level, 0, info.arrayLayers}, .imageExtent = extent};
        size += extent.width * extent.height * extent.depth * info.arrayLayers * format.channels *
                scalar_size(format.scalar);
    }
    object->data = random_data(size, format.scalar, seed);
    object->staging = create_buffer(size);
}

static void free_commands(VkDevice owner, void *handle, const VkAllocationCallbacks *allocator) {
    (void)allocator;
    vkFreeCommandBuffers(owner, command_pool, 1, &(VkCommandBuffer){handle});
}

VkCommandBuffer begin_commands(void) {
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = command_pool, .commandBufferCount = 1};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands;
    check(vkAllocateCommandBuffers(device, &info, &commands), "vkAllocateCommandBuffers");
    own(commands, free_commands);
    check(vkBeginCommandBuffer(commands, &begin), "vkBeginCommandBuffer");
    return commands;
}

void submit(VkCommandBuffer commands) {
    const VkMemoryBarrier everything = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                        VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &everything, 0, NULL, 0,
                         NULL);
    check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    check(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
    check(vkQueueWaitIdle(queue), "vkQueueWaitIdle");
}
