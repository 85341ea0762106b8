/* Builds one side's pipeline, and dispatches or draws it. */
#include <stdio.h>
#include <string.h>

#include "runner.h"

static VkShaderStageFlagBits stage_bit(SpvExecutionModel model) {
    if (model <= SpvExecutionModelGLCompute) return 1u << model;
    if (model == SpvExecutionModelTaskEXT) return VK_SHADER_STAGE_TASK_BIT_EXT;
    if (model == SpvExecutionModelMeshEXT) return VK_SHADER_STAGE_MESH_BIT_EXT;
    cannot_run("execution model %u", model);
}

/* A value is given as a number, and takes the type of the constant that has its id. */
static const VkSpecializationInfo *specialise(const Module *module, const json_t *values) {
    VkSpecializationInfo *info = NEW(VkSpecializationInfo, 1);
    VkSpecializationMapEntry *entries = NEW(VkSpecializationMapEntry, json_object_size(values));
    uint64_t *data = NEW(uint64_t, json_object_size(values));
    EACH_INSTRUCTION(in, module) {
        if (opcode(in) != SpvOpDecorate || in[2] != SpvDecorationSpecId) continue;
        char id[16];
        snprintf(id, sizeof id, "%u", in[3]);
        const json_t *value = json_object_get(values, id);
        uint32_t index = 0;
        while (index < info->mapEntryCount && entries[index].constantID != in[3]) index++;
        if (!value || index < info->mapEntryCount) continue;
        const uint32_t *type = module->definitions[module->definitions[in[1]][1]], size = scalar_size(scalar_of(type));
        data[index] = opcode(type) == SpvOpTypeFloat ? float_bits(json_number_value(value), 8 * size)
                                                     : (uint64_t)(json_integer_value(value) + json_is_true(value));
        entries[info->mapEntryCount++] = (VkSpecializationMapEntry){in[3], 8 * index, size};
    }
    *info = (VkSpecializationInfo){info->mapEntryCount, entries, sizeof(uint64_t) * info->mapEntryCount, data};
    return info;
}

static VkPipelineShaderStageCreateInfo create_stage(Words code, SpvExecutionModel model, const char *name) {
    const VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                           sizeof(uint32_t) * code.count, code.at};
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = stage_bit(model), .pName = name};
    CREATE(ShaderModule, &info, &stage.module);
    return stage;
}

static uint32_t create_stages(const Job *job, const Side *side, VkPipelineShaderStageCreateInfo *stages) {
    uint32_t count = 0;
    for (const Module *module = side->stages; count < side->stage_count; module++) {
        stages[count] =
            create_stage(with_exact_floats(module), module->entry_point[1], (const char *)(module->entry_point + 3));
        stages[count++].pSpecializationInfo = specialise(module, side->specialisation);
    }
    if (job->supplies_vertices)
        stages[count++] = create_stage(feeding_shader(job->inputs), SpvExecutionModelVertex, "main");
    if (job->captures_vertices)
        stages[count++] = create_stage(capturing_shader(job->outputs), SpvExecutionModelGeometry, "main");
    return count;
}

static VkPrimitiveTopology topology(const Job *job, const Side *side) {
    const Module *geometry = find_stage(side, SpvExecutionModelGeometry);
    if (find_stage(side, SpvExecutionModelTessellationControl)) return VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    if (!geometry)
        return job->captures_vertices ? VK_PRIMITIVE_TOPOLOGY_POINT_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    if (find_mode(geometry, SpvExecutionModeInputPoints)) return VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
    if (find_mode(geometry, SpvExecutionModeInputLines)) return VK_PRIMITIVE_TOPOLOGY_LINE_LIST;
    if (find_mode(geometry, SpvExecutionModeInputLinesAdjacency)) return VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY;
    if (find_mode(geometry, SpvExecutionModeTriangles)) return VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    return VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY;
}

static uint32_t patch_size(const Side *side) {
    const Module *control = find_stage(side, SpvExecutionModelTessellationControl);
    const uint32_t *vertices = control ? find_mode(control, SpvExecutionModeOutputVertices) : NULL;
    return vertices ? MAX(*vertices, 3) : 3;
}

#define STATE(name) VK_STRUCTURE_TYPE_PIPELINE_##name##_STATE_CREATE_INFO

static VkResult create_graphics(const Job *job, const Side *side, VkGraphicsPipelineCreateInfo info,
                                VkPipeline *pipeline) {
    VkVertexInputAttributeDescription attributes[MAX_LOCATIONS];
    const VkVertexInputBindingDescription binding = {0, 4 * SLOT_WORDS, VK_VERTEX_INPUT_RATE_VERTEX};
    VkPipelineVertexInputStateCreateInfo input = {STATE(VERTEX_INPUT), NULL, 0, 1, &binding, 0, attributes};
    for (uint32_t location = 0; location < MAX_LOCATIONS && !job->supplies_vertices; location++)
        if (job->inputs[location].mask)
            attributes[input.vertexAttributeDescriptionCount++] = (VkVertexInputAttributeDescription){
                location, 0, formats[job->inputs[location].format].format, 16 * location};

    const uint32_t target_count = job->captures_vertices ? 0 : MAX_TARGETS;
    VkFormat target_formats[MAX_TARGETS];
    VkPipelineColorBlendAttachmentState blends[MAX_TARGETS];
    for (uint32_t i = 0; i < target_count; i++) {
        target_formats[i] = formats[job->outputs[i].format].format;
        blends[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = job->outputs[i].mask};
    }
    const VkViewport viewport = {0, 0, (float)job->extent[0], (float)job->extent[1], 0, 1};
    const VkRect2D scissor = {{0, 0}, {job->extent[0], job->extent[1]}};
    info.pNext = &(VkPipelineRenderingCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  NULL,
                                                  side->views,
                                                  target_count,
                                                  target_formats,
                                                  target_count ? VK_FORMAT_D32_SFLOAT : VK_FORMAT_UNDEFINED,
                                                  VK_FORMAT_UNDEFINED};
    info.pVertexInputState = &input;
    info.pInputAssemblyState =
        &(VkPipelineInputAssemblyStateCreateInfo){STATE(INPUT_ASSEMBLY), .topology = topology(job, side)};
    info.pTessellationState = &(VkPipelineTessellationStateCreateInfo){STATE(TESSELLATION), NULL, 0, patch_size(side)};
    info.pViewportState = &(VkPipelineViewportStateCreateInfo){STATE(VIEWPORT), NULL, 0, 1, &viewport, 1, &scissor};
    info.pRasterizationState =
        &(VkPipelineRasterizationStateCreateInfo){STATE(RASTERIZATION), .depthClampEnable = VK_TRUE,
                                                  .rasterizerDiscardEnable = job->captures_vertices, .lineWidth = 1};
    info.pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){STATE(MULTISAMPLE), .rasterizationSamples = 1};
    info.pDepthStencilState =
        &(VkPipelineDepthStencilStateCreateInfo){STATE(DEPTH_STENCIL), .depthTestEnable = VK_TRUE,
                                                 .depthWriteEnable = VK_TRUE, .depthCompareOp = VK_COMPARE_OP_ALWAYS};
    info.pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){STATE(COLOR_BLEND), .attachmentCount = target_count,
                                                                   .pAttachments = blends};
    return vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, pipeline);
}

static VkPipeline create_pipeline(const Job *job, const Side *side, VkPipelineLayout layout) {
    VkPipelineShaderStageCreateInfo stages[MAX_STAGES + 1];
    const uint32_t count = create_stages(job, side, stages);
    VkPipeline pipeline;
    if (job->computes) {
        const VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stages[0],
                                                  .layout = layout};
        check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline), "vkCreateComputePipelines");
    } else {
        const VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, .stageCount = count,
                                                   .pStages = stages, .layout = layout};
        check(create_graphics(job, side, info, &pipeline), "vkCreateGraphicsPipelines");
    }
    own(pipeline, (Destroy)vkDestroyPipeline);
    return pipeline;
}

static VkRenderingAttachmentInfo attachment(const Object *target) {
    return (VkRenderingAttachmentInfo){VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .imageView = target->view,
                                       .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
}

static void draw(VkCommandBuffer commands, const Job *job, const Side *side, const Bindings *bindings) {
    VkRenderingAttachmentInfo targets[MAX_TARGETS], depth = attachment(&bindings->depth);
    for (uint32_t i = 0; i < MAX_TARGETS; i++) targets[i] = attachment(&bindings->targets[i]);
    const VkRenderingInfo info = {VK_STRUCTURE_TYPE_RENDERING_INFO,
                                  NULL,
                                  0,
                                  {{0, 0}, {job->extent[0], job->extent[1]}},
                                  1,
                                  side->views,
                                  job->captures_vertices ? 0 : MAX_TARGETS,
                                  targets,
                                  &depth,
                                  NULL};
    vkCmdBeginRendering(commands, &info);
    if (find_stage(side, SpvExecutionModelMeshEXT)) {
        const PFN_vkCmdDrawMeshTasksEXT draw_mesh =
            (PFN_vkCmdDrawMeshTasksEXT)vkGetDeviceProcAddr(device, "vkCmdDrawMeshTasksEXT");
        if (!draw_mesh) cannot_run("the device has no mesh shaders");
        draw_mesh(commands, job->groups[0], job->groups[1], job->groups[2]);
    } else {
        vkCmdBindVertexBuffers(commands, 0, 1, &bindings->varyings.staging.buffer, &(VkDeviceSize){0});
        vkCmdDraw(commands, job->supplies_vertices ? 24 : VERTICES, 1, 0, 0);
    }
    vkCmdEndRendering(commands);
}

void execute(const Job *job, Side *side, const Bindings *bindings) {
    const VkPipelineBindPoint point = job->computes ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS;
    const Data push = bindings->push_constants.data;
    const double start = cpu_seconds();
    VkPipeline pipeline = create_pipeline(job, side, bindings->layout);
    side->compile_seconds = cpu_seconds() - start;

    VkCommandBuffer commands = begin_commands();
    vkCmdBindPipeline(commands, point, pipeline);
    vkCmdBindDescriptorSets(commands, point, bindings->layout, 0, 1, &bindings->set, 0, NULL);
    if (push.size) vkCmdPushConstants(commands, bindings->layout, VK_SHADER_STAGE_ALL, 0, push.size, push.bytes);
    if (job->computes)
        vkCmdDispatch(commands, job->groups[0], job->groups[1], job->groups[2]);
    else
        draw(commands, job, side, bindings);
    submit(commands);
    side->run_seconds = cpu_seconds() - start - side->compile_seconds;
}
