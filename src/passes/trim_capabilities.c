// --trim-capabilities removes the capabilities that nothing in the module needs, and the extensions that only they
// need. It judges the ones that front ends declare just in case, which requirements.inc lists, and leaves all others.
//
//     OpCapability MinLod, and no sample has a MinLod operand    =>    (nothing)
#include "passes/common.h"

// Has a bit for each of judged_capabilities, or for each of judged_extensions.
typedef uint64_t Set;

#include "passes/requirements.inc"

#define STORAGE_16                                                                                                     \
    (NEEDS(StorageBuffer16BitAccess) | NEEDS(UniformAndStorageBuffer16BitAccess) | NEEDS(StoragePushConstant16) |      \
     NEEDS(StorageInputOutput16))

static Set capability_bit(uint32_t capability) {
    for (size_t i = 0; i < COUNT_OF(judged_capabilities); i++)
        if (judged_capabilities[i] == capability) return (Set)1 << i;
    return 0;
}

typedef struct Needs {
    Module *module;
    Set all;
    VECTOR(Set) choices;  // any one of each is enough
    uint32_t has_16_bits; // marks the types that hold a 16-bit number
} Needs;

static Set needs_of_16_bits(uint32_t storage) {
    switch (storage) {
    case StorageClassInput:
    case StorageClassOutput: return NEEDS(StorageInputOutput16);
    case StorageClassPushConstant: return NEEDS(StoragePushConstant16);
    case StorageClassUniform:
    case StorageClassStorageBuffer:
    case StorageClassShaderRecordBufferKHR:
    case StorageClassPhysicalStorageBuffer: return NEEDS(StorageBuffer16BitAccess);
    default: return 0;
    }
}

static Set needs_of_number(const Needs *needs, Inst *type) {
    const bool is_float = type->op == OpTypeFloat;
    if (type_width(type) == 64) return is_float ? NEEDS(Float64) : NEEDS(Int64);
    if (type_width(type) != 16) return 0;
    type->mark = needs->has_16_bits;
    if (module_has_capability(needs->module, is_float ? CapabilityFloat16 : CapabilityInt16) &&
        !module_has_capability(needs->module, CapabilityUntypedPointersKHR))
        return is_float ? NEEDS(Float16) : NEEDS(Int16);
    return STORAGE_16 | (is_float ? NEEDS(Float16) : NEEDS(Int16)); // those alone allow the type, or may be in use
}

static Set needs_of_declaration(const Needs *needs, Inst *inst) {
    enum { ARRAYED = 2, MULTISAMPLED, SAMPLED, STORAGE = 2 };
    switch (inst->op) {
    case OpTypeInt:
    case OpTypeFloat: return needs_of_number(needs, inst);
    case OpTypeImage:
        return ir_literal(inst, ARRAYED) && ir_literal(inst, MULTISAMPLED) && ir_literal(inst, SAMPLED) == STORAGE
                   ? NEEDS(ImageMSArray)
                   : 0;
    case OpTypePointer:
        return storage_class_needs(ir_literal(inst, 0)) |
               (ir_ref(inst, 0)->mark == needs->has_16_bits ? needs_of_16_bits(ir_literal(inst, 0)) : 0);
    case OpTypeUntypedPointerKHR: return storage_class_needs(ir_literal(inst, 0));
    case OpVariable: {
        const Inst *block = type_pointee(inst->type);
        if (ir_literal(inst, 0) != StorageClassUniform || !block || block->mark != needs->has_16_bits) return 0;
        if (is_decorated(needs->module, type_innermost(block), DecorationBufferBlock)) return 0;
        return NEEDS(UniformAndStorageBuffer16BitAccess);
    }
    default:
        for (uint32_t i = 0; i < inst->ref_count && op_declares_type(inst->op); i++)
            if (ir_ref(inst, i)->mark == needs->has_16_bits) inst->mark = needs->has_16_bits;
        return 0;
    }
}

static Set needs_of_image_access(const Inst *inst, const Inst *image) {
    enum { DIM = 0, FORMAT = 5 };
    Set set = inst->literal_count && ir_literal(inst, 0) & ImageOperandsMinLod ? NEEDS(MinLod) : 0;
    if (image->op != OpTypeImage || ir_literal(image, FORMAT) != ImageFormatUnknown) return set;
    if (inst->op == OpImageWrite) set |= NEEDS(StorageImageWriteWithoutFormat);
    if ((inst->op == OpImageRead || inst->op == OpImageSparseRead) && ir_literal(image, DIM) != DimSubpassData)
        set |= NEEDS(StorageImageReadWithoutFormat);
    return set;
}

// Scopes are ids, so this goes by what takes one, and by the values that are not known to be another scope.
static bool may_have_device_scope(const Inst *inst) {
    uint32_t first = inst->op == OpMemoryBarrier || inst->op == OpReadClockKHR ? 0 : 1;
    uint32_t end = first + 1;
    if (inst->op != OpControlBarrier && first && !op_has(inst->op, TRAIT_ATOMIC)) {
        if (!inst->literal_count || op_has(inst->op, TRAIT_NUMBERED | TRAIT_TERMINATOR | TRAIT_SUBGROUP)) return false;
        first = inst->op == OpStore ? 2 : 1;
        end = op_is_ext_inst(inst->op) ? 0 : inst->ref_count;
    }
    for (uint32_t i = first, scope = 0; i < end; i++) {
        const Inst *operand = ir_ref(inst, i);
        if (operand->block || operand->type->op != OpTypeInt) continue;
        if (!constant_index(operand, &scope) || scope == ScopeDevice) return true;
    }
    return false;
}

// The rarer ways to trace a ray are taken to cull.
static bool may_cull_primitives(const Inst *inst) {
    enum { SKIP_TRIANGLES = 0x100, SKIP_AABBS = 0x200 };
    if (inst->op == OpTraceRayKHR || inst->op == OpRayQueryInitializeKHR) {
        uint32_t flags = 0;
        return !constant_index(ir_ref(inst, inst->op == OpTraceRayKHR ? 1 : 2), &flags) ||
               flags & (SKIP_TRIANGLES | SKIP_AABBS);
    }
    for (uint32_t i = 0; i < inst->ref_count && !op_has(inst->op, TRAIT_REMOVABLE); i++)
        if (ir_ref(inst, i)->type->op == OpTypeAccelerationStructureKHR) return true;
    return false;
}

static Set needs_of_code(const Needs *needs, const Inst *inst) {
    Set set = may_cull_primitives(inst) ? NEEDS(RayTraversalPrimitiveCullingKHR) : 0;
    if (inst->ref_count && type_is_handle(ir_ref(inst, 0)->type))
        set |= needs_of_image_access(inst, ir_ref(inst, 0)->type);
    if (op_has(inst->op, TRAIT_SUBGROUP) && inst->literal_count && inst->op != OpGroupNonUniformBallotBitCount)
        set |= group_operation_needs(ir_literal(inst, 0));
    if (ir_literal(memory_model_of(needs->module), 1) == MemoryModelVulkan && may_have_device_scope(inst))
        set |= NEEDS(VulkanMemoryModelDeviceScope);
    return set;
}

static void note_needs(Needs *needs, Inst *inst) {
    const Module *module = needs->module;
    const Set choice = op_needs(inst->op);
    if (choice) VECTOR_PUSH(module->scratch, needs->choices, choice);
    needs->all |= inst->block ? needs_of_code(needs, inst) : needs_of_declaration(needs, inst);
    for (uint32_t index = inst->annotations; index; index = module->annotations.items[index].next) {
        const Annotation *each = &module->annotations.items[index];
        if (annotation_is_name(each)) continue;
        needs->all |= decoration_needs(annotation_decoration(each));
        if (annotation_decoration(each) == DecorationBuiltIn)
            needs->all |= built_in_needs(each->words[each->word_count - 1]);
    }
}

static Set find_needs(Module *module, Set declared) {
    const InstVector list = list_module(module);
    Needs needs = {.module = module, .has_16_bits = ir_new_mark(module)};
    needs.all = NEEDS(Shader) | addressing_model_needs(ir_literal(memory_model_of(module), 0));
    for (uint32_t i = 0; i < module->entry_points.count; i++)
        needs.all |= execution_model_needs(ir_literal(module->entry_points.items[i], 0));
    for (uint32_t i = 0; i < module->modes.count; i++)
        needs.all |= execution_mode_needs(ir_literal(module->modes.items[i], 0));
    for (uint32_t i = 0; i < list.count; i++) note_needs(&needs, list.items[i]);
    for (uint32_t i = 0; i < needs.choices.count; i++) // first those that leave no choice
        if (!(needs.choices.items[i] & (needs.choices.items[i] - 1))) needs.all |= needs.choices.items[i];
    for (uint32_t i = 0; i < needs.choices.count; i++)
        if (!(needs.choices.items[i] & needs.all & declared)) needs.all |= needs.choices.items[i];
    return needs.all;
}

static bool is_imported(const Module *module, const char *name) {
    for (uint32_t i = 0; i < module->imports.count; i++)
        if (string_equals(literals_from(module->imports.items[i], 0), name)) return true;
    return false;
}

void trim_capabilities(Module *module) {
    Set declared = 0;
    for (uint32_t i = 0; i < module->capabilities.count; i++)
        declared |= capability_bit(ir_literal(module->capabilities.items[i], 0));
    const Set needed = find_needs(module, declared);
    Set lost = 0;    // implied by one that goes
    Set implied = 0; // by one that stays
    for (uint32_t i = 0; i < module->capabilities.count; i++) {
        Inst *each = module->capabilities.items[i];
        const bool goes = each->op == OpCapability && capability_bit(ir_literal(each, 0)) & ~needed;
        *(goes ? &lost : &implied) |= capability_implies(ir_literal(each, 0));
        if (goes) each->op = OpNop;
    }
    for (size_t i = 0; i < COUNT_OF(judged_capabilities); i++)
        if ((lost & needed & ~implied) >> i & 1) module_add_capability(module, judged_capabilities[i]);
    Set extensions = 0;
    for (uint32_t i = 0; i < module->capabilities.count; i++)
        if (ir_is_live(module->capabilities.items[i]))
            extensions |= capability_extensions(ir_literal(module->capabilities.items[i], 0));
    for (size_t i = 0; i < COUNT_OF(judged_extensions); i++)
        if (!(extensions >> i & 1) && !is_imported(module, judged_extensions[i]))
            remove_extension(module, judged_extensions[i]);
}
