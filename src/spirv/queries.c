#include "spirv/queries.h"

#include "ir/annotations.h"
#include "ir/types.h"
#include "spirv/grammar.h"

static uint32_t count_entries(Module *module) { return module->entry_points.count; }

static bool is_exported(const Module *module, const Function *function) {
    return decoration_find(module, function->inst, NO_MEMBER, DecorationLinkageAttributes) != NULL;
}

// ---- Memory ----

static MemoryKind kind_of_class(uint32_t storage_class) {
    switch (storage_class) {
    case StorageClassInput: return MEMORY_INPUT;
    case StorageClassPushConstant:
    case StorageClassShaderRecordBufferKHR: return MEMORY_CONSTANT;
    case StorageClassWorkgroup:
    case StorageClassTaskPayloadWorkgroupEXT: return MEMORY_GROUP;
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassOutput:
    case StorageClassCallableDataKHR:
    case StorageClassRayPayloadKHR: return MEMORY_PRIVATE;
    default: return MEMORY_RESOURCE;
    }
}

static Storage stray_storage(const Inst *value) {
    const uint32_t storage_class = type_storage_class(value->type);
    const bool is_address = storage_class == StorageClassPhysicalStorageBuffer;
    return (Storage){.kind = kind_of_class(storage_class), .identity = is_address ? ALIASED_MEMORY : 0};
}

static Storage storage_of(const Module *module, const Inst *variable) {
    if (variable->op != OpVariable && variable->op != OpUntypedVariableKHR) return (Storage){.kind = MEMORY_NONE};
    const uint32_t storage_class = ir_literal(variable, 0);
    Storage storage = {.kind = kind_of_class(storage_class), .indirect = storage_class == StorageClassUniformConstant};
    if (storage.kind != MEMORY_GROUP && storage.kind != MEMORY_RESOURCE) return storage;
    const Inst *type = type_innermost(type_pointee(variable->type));
    enum { IMAGE_SAMPLED = 4 }; // the literal that is 1 for an image that is only sampled
    if (type &&
        (storage.indirect ? type->op == OpTypeImage ? ir_literal(type, IMAGE_SAMPLED) == 1 : type->op != OpTypeTensorARM
                          : storage_class == StorageClassUniform && type->flags & FLAG_BLOCK))
        storage.kind = MEMORY_CONSTANT;
    const uint32_t binding = decoration_value(module, variable, NO_MEMBER, DecorationBinding, HONE_NONE);
    if (decoration_find(module, variable, NO_MEMBER, DecorationAliased))
        storage.identity = ALIASED_MEMORY;
    else if (storage.kind == MEMORY_RESOURCE && binding != HONE_NONE)
        storage.identity =
            (uint64_t)decoration_value(module, variable, NO_MEMBER, DecorationDescriptorSet, 0) << 32 | (binding + 1);
    return storage;
}

// ---- Instructions ----

static uint32_t subgroup_does(const Inst *inst) {
    // A last operand that is a vector may be a mask of lanes.
    const Inst *last = inst->ref_count ? ir_ref(inst, inst->ref_count - 1U) : inst;
    const bool has_mask = inst->ref_count > 2 && last->type->op == OpTypeVector;
    const uint32_t lanewise = has_mask ? 0 : DOES_LANEWISE;
    switch (inst->op) {
    case OpGroupNonUniformQuadSwap: return DOES_QUAD | lanewise;
    case OpGroupNonUniformQuadBroadcast: return DOES_QUAD | DOES_AGREE | lanewise;
    case OpGroupNonUniformQuadAllKHR:
    case OpGroupNonUniformQuadAnyKHR: return DOES_QUAD | DOES_AGREE;
    case OpGroupNonUniformInverseBallot: return DOES_DIFFER;
    case OpGroupNonUniformElect:
    case OpGroupNonUniformPartitionEXT: return DOES_WAVE | DOES_DIFFER;
    case OpGroupNonUniformShuffle:
    case OpSubgroupShuffleINTEL: return DOES_WAVE | lanewise | (is_constant(last) ? DOES_AGREE : 0);
    case OpGroupNonUniformShuffleXor: // it takes a whole quad from one quad
    case OpSubgroupShuffleXorINTEL: return DOES_WAVE | lanewise;
    case OpGroupNonUniformShuffleUp:
    case OpGroupNonUniformShuffleDown:
    case OpGroupNonUniformRotateKHR:
    case OpSubgroupShuffleUpINTEL:
    case OpSubgroupShuffleDownINTEL: return DOES_WAVE | DOES_DIFFER | lanewise;
    default: break;
    }
    const uint32_t operation = inst->literal_count ? ir_literal(inst, 0) : GroupOperationReduce;
    uint32_t cluster = 0;
    const bool by_quads = operation == GroupOperationClusteredReduce && constant_index(last, &cluster) && cluster >= 4;
    return DOES_WAVE | lanewise | (operation == GroupOperationReduce || by_quads ? DOES_AGREE : DOES_DIFFER);
}

static bool is_other_group_operation(uint32_t op) {
    return (op >= OpGroupAll && op <= OpGroupSMax) ||
           (op >= OpSubgroupShuffleINTEL && op <= OpSubgroupShuffleXorINTEL) ||
           (op >= OpGroupIAddNonUniformAMD && op <= OpGroupSMaxNonUniformAMD) ||
           (op >= OpGroupIMulKHR && op <= OpGroupLogicalXorKHR);
}

static uint32_t extended_does(const Module *module, const Inst *inst) {
    const Literals set = literals_from(ir_ref(inst, 0), 0);
    if (string_equals(set, "SPV_AMD_shader_ballot")) return DOES_WAVE | DOES_DIFFER;
    if (string_equals(set, "SPV_AMD_shader_trinary_minmax")) return DOES_LANEWISE;
    if (is_debug_record(module, inst)) return 0;
    return inst->type->op == OpTypeVoid ? DOES_EFFECT : DOES_READ | DOES_WRITE;
}

// An attachment is read at the pixel's own position, and in the layer of its view.
enum { READS_ATTACHMENT = DOES_READ | DOES_DIFFER | DOES_VIEW };

static bool is_subpass_input(const Inst *image) {
    return image->type->op == OpTypeImage && ir_literal(image->type, 0) == DimSubpassData;
}

static bool has_image_operand(const Inst *inst, uint32_t mask) {
    return inst->literal_count && ir_literal(inst, 0) & mask;
}

static uint32_t what_it_does(const Module *module, const Inst *inst) {
    const uint32_t op = inst->op;
    if (op_has(op, TRAIT_GRADIENT)) return DOES_GRADIENT | (op >= OpDPdx && op <= OpFwidthCoarse ? DOES_LANEWISE : 0);
    if (op == OpGroupNonUniformBallotBitCount && ir_literal(inst, 0) != GroupOperationReduce) return DOES_DIFFER;
    if ((op == OpImageGather || op == OpImageSparseGather) && has_image_operand(inst, ImageOperandsBias))
        return DOES_GRADIENT;
    if (op_has(op, TRAIT_NUMBERED)) return shared_op_does(op);
    if (op_has(op, TRAIT_SUBGROUP) || is_other_group_operation(op)) return subgroup_does(inst);
    if (op_has(op, TRAIT_ATOMIC))
        return DOES_ATOMIC | DOES_DIFFER | (op == OpAtomicStore ? 0 : DOES_READ) |
               (op == OpAtomicLoad ? 0 : DOES_WRITE);
    switch (op) {
    case OpGlslInterpolateAtCentroid:
    case OpGlslInterpolateAtSample:
    case OpGlslInterpolateAtOffset: return DOES_LOAD;
    case OpGlslModf:
    case OpGlslFrexp: return DOES_WRITE;
    case OpImageWrite: return DOES_WRITE | DOES_EFFECT;
    case OpKill:
    case OpTerminateInvocation:
    case OpDemoteToHelperInvocation: return DOES_DISCARD;
    case OpEmitVertex:
    case OpEmitStreamVertex: return DOES_EMIT;
    case OpIsHelperInvocationEXT:
    case OpReadClockKHR: return DOES_DIFFER;
    case OpImageRead:
    case OpFragmentFetchAMD:
    case OpFragmentMaskFetchAMD: return is_subpass_input(ir_ref(inst, 0)) ? READS_ATTACHMENT : DOES_READ;
    case OpColorAttachmentReadEXT:
    case OpDepthAttachmentReadEXT:
    case OpStencilAttachmentReadEXT: return READS_ATTACHMENT;
    case OpImageSampleFootprintNV:
        return has_image_operand(inst, ImageOperandsLod | ImageOperandsGrad) ? 0 : DOES_GRADIENT;
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR: return extended_does(module, inst);
    default: break;
    }
    if (op_has(op, TRAIT_NO_WRITE)) return DOES_READ;
    return DOES_READ | DOES_WRITE | DOES_EFFECT;
}

static Access access_of(Module *module, const Interface *interface, const Inst *inst) {
    (void)module, (void)interface;
    Access access = {0};
    Inst *first = inst->ref_count ? ir_ref(inst, 0) : NULL;
    if (inst->op == OpEmitStreamVertex && !constant_index(ir_ref(inst, 0), &access.stream)) access.stream = HONE_NONE;
    if (first && (first->type->op == OpTypeImage || first->type->op == OpTypeTensorARM)) access.handle = first;
    if (access.handle && inst->op == OpImageWrite) access.stored = (Refs){inst->refs + 2, 1};
    access.by_cells =
        access.stored.count || (access.handle && inst->op == OpImageRead && inst->type->op == OpTypeVector);
    return access;
}

// An array's layer is not differentiated, but a projection's divisor is.
static Gradient gradient_of(const Module *module, const Inst *inst) {
    (void)module;
    if (inst->op >= OpDPdx && inst->op <= OpFwidthCoarse) return (Gradient){0, 1, UINT32_MAX, false};
    const Inst *image = ir_ref(inst, 0)->type;
    if (image->op == OpTypeSampledImage) image = ir_ref(image, 0);
    const uint32_t dim = image->op == OpTypeImage ? ir_literal(image, 0) : Dim3D;
    const bool projects = inst->op == OpImageSampleProjImplicitLod || inst->op == OpImageSampleProjDrefImplicitLod ||
                          inst->op == OpImageSparseSampleProjImplicitLod ||
                          inst->op == OpImageSparseSampleProjDrefImplicitLod;
    return (Gradient){1, 1, (dim == Dim1D ? 1U : dim == Dim3D || dim == DimCube ? 3U : 2U) + projects, true};
}

// ---- For people ----

// A gradient goes by the name that its author would know: the IR's, without "Image" and "ImplicitLod".
static const char *spelling_of(Module *module, const Inst *inst) {
    (void)module;
    if (inst->op == OpImageSampleImplicitLod) return "Sample";
    if (inst->op == OpImageSampleDrefImplicitLod) return "SampleDref";
    return op_spelling(inst->op) ? op_spelling(inst->op) : "instruction";
}

// The text that OpSource and OpSourceContinued give a file, or NULL.
static const char *plain_source(Module *module, const Inst *file) {
    enum { LANGUAGE_AND_VERSION = 2 };
    Text text = {0};
    for (uint32_t i = 0; i < module->sources.count; i++) {
        const Inst *piece = module->sources.items[i];
        const bool starts = piece->op == OpSource && piece->ref_count && ir_ref(piece, 0) == file &&
                            piece->literal_count > LANGUAGE_AND_VERSION;
        if (text.items && piece->op != OpSourceContinued) break;
        if (starts || text.items)
            text_append(module->arena, &text, "%s",
                        string_unpack(module, literals_from(piece, starts ? LANGUAGE_AND_VERSION : 0)));
    }
    return text.items;
}

static const char *source_of(Module *module, const Inst *file) {
    Text text = {0};
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Inst *record = module->globals.items[i];
        if (!is_debug_record(module, record) || record->ref_count < 2) continue;
        const Inst *last = ir_ref(record, record->ref_count - 1U);
        const bool starts =
            ir_literal(record, 0) == ExtDebugSource && record->ref_count == 3 && ir_ref(record, 1) == file;
        if (text.items && ir_literal(record, 0) != ExtDebugSourceContinued) break;
        if ((starts || text.items) && last->op == OpString)
            text_append(module->arena, &text, "%s", string_unpack(module, literals_from(last, 0)));
    }
    return text.items ? text.items : plain_source(module, file);
}

const Queries spirv_queries = {
    .entry_count = count_entries,
    .interface = spirv_interface,
    .is_exported = is_exported,
    .storage = storage_of,
    .stray_storage = stray_storage,
    .does = what_it_does,
    .access = access_of,
    .gradient = gradient_of,
    .spelling = spelling_of,
    .source = source_of,
};
