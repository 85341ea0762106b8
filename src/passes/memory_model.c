// --upgrade-memory-model moves a GLSL450 module to the Vulkan memory model, in which each access says what the
// Coherent and Volatile decorations said.
//
//     OpDecorate %p Coherent
//     OpStore %p %x             =>    OpStore %p %x MakePointerAvailable|NonPrivatePointer %QueueFamily
#include "passes/common.h"

enum { COHERENT = 1, VOLATILE = 2 };

// The note of a pointer, an image or a type.
typedef struct Heritage {
    uint32_t qualifiers; // for a type, those on any member
    InstVector heirs;    // what has all of them too
} Heritage;

typedef struct Upgrade {
    Module *module;
    uint32_t mark;
    InstVector pending; // whose heirs have yet to get their qualifiers
} Upgrade;

// ---- Who has which qualifiers ----

static uint32_t qualifiers(const Upgrade *upgrade, const Inst *inst) {
    return inst && inst->mark == upgrade->mark ? ((const Heritage *)inst->note.data)->qualifiers : 0;
}

static Heritage *heritage_of(const Upgrade *upgrade, Inst *inst) {
    if (inst->mark != upgrade->mark) inst->note.data = ARENA_ZEROED(upgrade->module->scratch, Heritage, 1);
    inst->mark = upgrade->mark;
    return inst->note.data;
}

static void qualify(Upgrade *upgrade, Inst *inst, uint32_t more) {
    if (!(more & ~qualifiers(upgrade, inst))) return;
    heritage_of(upgrade, inst)->qualifiers |= more;
    VECTOR_PUSH(upgrade->module->scratch, upgrade->pending, inst);
}

static uint32_t decorated(const Module *module, const Inst *inst, uint32_t member) {
    if (!(inst->flags & FLAG_VOLATILE)) return 0;
    return (decoration_find(module, inst, member, DecorationCoherent) ? COHERENT : 0U) |
           (decoration_find(module, inst, member, DecorationVolatile) ? VOLATILE : 0U);
}

static bool is_reference(const Inst *type) { return type->flags & FLAG_OPAQUE || type->op == OpTypePointer; }

static void qualify_by_path(Upgrade *upgrade, Inst *chain, uint32_t first_index) {
    const Inst *type = type_pointee(ir_ref(chain, 0)->type);
    for (uint32_t i = first_index; type && i < chain->ref_count; i++) {
        uint32_t index = 0;
        if (type->op == OpTypeStruct && constant_index(ir_ref(chain, i), &index))
            qualify(upgrade, chain, decorated(upgrade->module, type, index));
        type = type_member(type, index);
    }
}

static void add_heir(const Upgrade *upgrade, Inst *source, Inst *heir) {
    if (!is_reference(source->type) && !op_declares_type(source->op)) return;
    Heritage *heritage = heritage_of(upgrade, source);
    VECTOR_PUSH(upgrade->module->scratch, heritage->heirs, heir);
}

static void note_sources(Upgrade *upgrade, Inst *inst) {
    qualify(upgrade, inst, decorated(upgrade->module, inst, inst->op == OpTypeStruct ? ANY_MEMBER : NO_MEMBER));
    if (op_is_access_chain(inst->op)) qualify_by_path(upgrade, inst, 1);
    if (inst->op == OpPtrAccessChain || inst->op == OpInBoundsPtrAccessChain) qualify_by_path(upgrade, inst, 2);
    if (inst->op == OpFunctionCall) {
        const InstVector params = call_target(inst)->params;
        for (uint32_t i = 0; i < params.count; i++) add_heir(upgrade, ir_ref(inst, i + 1), params.items[i]);
    } else if (inst->op == OpReturnValue) {
        add_heir(upgrade, ir_ref(inst, 0), inst->block->function->inst);
    } else if (inst->op == OpStore && is_reference(ir_ref(inst, 1)->type)) {
        add_heir(upgrade, ir_ref(inst, 1), pointer_root(ir_ref(inst, 0)));
    }
    if (inst->op == OpTypeStruct || type_is_array(inst) || is_reference(inst->type))
        for (uint32_t i = 0; i < inst->ref_count; i++) add_heir(upgrade, ir_ref(inst, i), inst);
}

static void find_qualifiers(Upgrade *upgrade, InstVector list) {
    for (uint32_t i = 0; i < list.count; i++) note_sources(upgrade, list.items[i]);
    while (upgrade->pending.count) {
        const Heritage *heritage = VECTOR_POP(upgrade->pending)->note.data;
        for (uint32_t i = 0; i < heritage->heirs.count; i++)
            qualify(upgrade, heritage->heirs.items[i], heritage->qualifiers);
    }
}

// ---- Accesses ----

// Those of the memory that an access through `pointer` touches.
static uint32_t accessed(const Upgrade *upgrade, const Inst *pointer) {
    const uint32_t found = qualifiers(upgrade, pointer) | qualifiers(upgrade, type_pointee(pointer->type));
    switch (type_storage_class(pointer->type)) {
    case StorageClassWorkgroup: return found | COHERENT;
    case StorageClassUniform:
    case StorageClassStorageBuffer:
    case StorageClassPhysicalStorageBuffer: return found;
    case StorageClassUniformConstant: return 0; // they are the texels', not the handle's
    default: return found & VOLATILE;
    }
}

// The bits of a memory or image operand mask that stand for the qualifiers.
typedef struct MaskBits {
    uint32_t coherent, non_private, is_volatile;
} MaskBits;

static void set_operands(Module *module, Inst *access, uint32_t found, MaskBits bits, uint32_t scope) {
    if (access->literal_count && ir_literal(access, 0) & bits.coherent) found &= VOLATILE; // it has its own scope
    const uint32_t mask =
        (found & COHERENT ? bits.coherent | bits.non_private : 0U) | (found & VOLATILE ? bits.is_volatile : 0U);
    if (mask) add_access_bits(module, access, mask, found & COHERENT ? constant_u32(module, scope) : NULL);
}

// The pointer is the first ref.
static void upgrade_access(const Upgrade *upgrade, Inst *access, uint32_t coherence) {
    const Inst *pointer = ir_ref(access, 0);
    set_operands(upgrade->module, access, accessed(upgrade, pointer),
                 (MaskBits){coherence, MemoryAccessNonPrivatePointer, MemoryAccessVolatile},
                 type_storage_class(pointer->type) == StorageClassWorkgroup ? ScopeWorkgroup : ScopeQueueFamily);
}

static void upgrade_texel_access(const Upgrade *upgrade, Inst *access, uint32_t coherence) {
    set_operands(upgrade->module, access, qualifiers(upgrade, ir_ref(access, 0)),
                 (MaskBits){coherence, ImageOperandsNonPrivateTexel, ImageOperandsVolatileTexel}, ScopeQueueFamily);
}

static void emit_store(const Upgrade *upgrade, Inst *position, Inst *pointer, Inst *value, Literals access) {
    Inst *store = ir_emit(upgrade->module, position, OpStore, NULL, REFS(pointer, value), access);
    upgrade_access(upgrade, store, MemoryAccessMakePointerAvailable);
}

// A copy becomes a load and a store, each with its own operands.
static void upgrade_copy(const Upgrade *upgrade, Inst *copy) {
    Inst *target = ir_ref(copy, 0);
    Inst *source = ir_ref(copy, 1);
    if (!accessed(upgrade, target) && !accessed(upgrade, source)) return;
    if (!type_pointee(source->type) || copy->ref_count > 2)
        ir_fail_at(upgrade->module, copy, HONE_ERROR_UNSUPPORTED, "this copy cannot move to the Vulkan memory model");
    Literals writing = literals_from(copy, 0);
    Literals reading = writing;
    const uint32_t first_count = writing.count && writing.items[0] & MemoryAccessAligned ? 2 : 1;
    if (writing.count > first_count) {
        writing.count = first_count;
        reading = literals_from(copy, first_count);
    }
    Inst *load = ir_emit(upgrade->module, copy, OpLoad, type_pointee(source->type), REFS(source), reading);
    emit_store(upgrade, copy, target, load, writing);
    upgrade_access(upgrade, load, MemoryAccessMakePointerVisible);
    ir_remove(copy);
}

// Modf and Frexp store through a pointer, and take no memory operands.
static void upgrade_second_result(const Upgrade *upgrade, Inst *inst, uint32_t struct_op) {
    Module *module = upgrade->module;
    Inst *pointer = ir_ref(inst, 1);
    Inst *second = type_pointee(pointer->type);
    if (!second || !accessed(upgrade, pointer)) return;
    Inst *type = type_declare(module, OpTypeStruct, REFS(inst->type, second), NO_LITERALS);
    Inst *both = ir_emit(module, inst, struct_op, type, REFS(ir_ref(inst, 0)), NO_LITERALS);
    Inst *stored = ir_emit(module, inst, OpCompositeExtract, second, REFS(both), LITERALS(1));
    const bool is_physical = type_storage_class(pointer->type) == StorageClassPhysicalStorageBuffer;
    emit_store(upgrade, inst, pointer, stored,
               is_physical ? LITERALS(MemoryAccessAligned, type_width(type_scalar(second)) / 8) : NO_LITERALS);
    ir_replace(inst, ir_emit(module, inst, OpCompositeExtract, inst->type, REFS(both), LITERALS(0)));
}

// ---- Barriers and atomics ----

// The ref `first` is the memory scope, and those after it are semantics. `strongest` is the most that they can order.
static void upgrade_order(Module *module, Inst *inst, uint32_t first, Literals strongest, bool is_volatile) {
    uint32_t scope = 0; // what GLSL450 calls the device is the queue family here
    if (constant_index(ir_ref(inst, first), &scope) && scope == ScopeDevice)
        inst->refs[first] = constant_u32(module, ScopeQueueFamily);
    for (uint32_t i = 0; i < strongest.count; i++) {
        uint32_t old = 0;
        if (!constant_index(ir_ref(inst, first + 1 + i), &old) && is_volatile)
            ir_fail_at(module, inst, HONE_ERROR_UNSUPPORTED, "memory semantics must be constant to be upgraded");
        uint32_t semantics = old | (is_volatile ? MemorySemanticsVolatile : 0U);
        if (old & MemorySemanticsSequentiallyConsistent) // which this model lacks
            semantics = (semantics & ~(uint32_t)MemorySemanticsSequentiallyConsistent) | strongest.items[i];
        if (semantics != old) inst->refs[first + 1 + i] = constant_u32(module, semantics);
    }
}

static void upgrade_barrier(Module *module, Inst *barrier, uint32_t strongest) {
    upgrade_order(module, barrier, barrier->op != OpMemoryBarrier, LITERALS(strongest), false);
}

static void upgrade_atomic(const Upgrade *upgrade, Inst *atomic) {
    const uint32_t strongest[] = {atomic->op == OpAtomicLoad    ? MemorySemanticsAcquire
                                  : atomic->op == OpAtomicStore ? MemorySemanticsRelease
                                                                : MemorySemanticsAcquireRelease,
                                  MemorySemanticsAcquire}; // a comparison that fails only reads
    upgrade_order(upgrade->module, atomic, 1, (Literals){strongest, atomic->op == OpAtomicCompareExchange ? 2 : 1},
                  accessed(upgrade, ir_ref(atomic, 0)) & VOLATILE);
}

static void upgrade_inst(const Upgrade *upgrade, Inst *inst) {
    switch (inst->op) {
    case OpLoad:
    case OpCooperativeMatrixLoadKHR:
    case OpCooperativeMatrixLoadNV: upgrade_access(upgrade, inst, MemoryAccessMakePointerVisible); break;
    case OpStore:
    case OpCooperativeMatrixStoreKHR:
    case OpCooperativeMatrixStoreNV: upgrade_access(upgrade, inst, MemoryAccessMakePointerAvailable); break;
    case OpImageRead:
    case OpImageSparseRead: upgrade_texel_access(upgrade, inst, ImageOperandsMakeTexelVisible); break;
    case OpImageWrite: upgrade_texel_access(upgrade, inst, ImageOperandsMakeTexelAvailable); break;
    case OpCopyMemory:
    case OpCopyMemorySized: upgrade_copy(upgrade, inst); break;
    case OpGlslModf: upgrade_second_result(upgrade, inst, OpGlslModfStruct); break;
    case OpGlslFrexp: upgrade_second_result(upgrade, inst, OpGlslFrexpStruct); break;
    case OpMemoryBarrier:
    case OpControlBarrier: upgrade_barrier(upgrade->module, inst, MemorySemanticsAcquireRelease); break;
    case OpControlBarrierArriveINTEL: upgrade_barrier(upgrade->module, inst, MemorySemanticsRelease); break;
    case OpControlBarrierWaitINTEL: upgrade_barrier(upgrade->module, inst, MemorySemanticsAcquire); break;
    default:
        if (op_has(inst->op, TRAIT_ATOMIC)) upgrade_atomic(upgrade, inst);
    }
}

// A barrier in a tessellation control shader used to order its outputs without saying so.
static void order_outputs(Module *module, const Inst *entry) {
    enum { ORDERINGS = MemorySemanticsAcquire | MemorySemanticsRelease };
    const InstVector list = list_reached(module, entry, ir_new_mark(module));
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *barrier = list.items[i];
        uint32_t scope = 0;
        uint32_t semantics = 0;
        if (barrier->op != OpControlBarrier || !constant_index(ir_ref(barrier, 2), &semantics)) continue;
        if (constant_index(ir_ref(barrier, 1), &scope) && (scope == ScopeInvocation || scope == ScopeSubgroup))
            barrier->refs[1] = constant_u32(module, ScopeWorkgroup);
        semantics = (semantics & ~(uint32_t)ORDERINGS) | MemorySemanticsAcquireRelease | MemorySemanticsOutputMemory;
        barrier->refs[2] = constant_u32(module, semantics);
    }
}

void upgrade_memory_model(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    uint32_t *model = &ir_literals(memory_model_of(module))[1];
    if (*model == MemoryModelVulkan) return;
    if (*model != MemoryModelGLSL450 || module->version < SPIRV_VERSION(1, 3))
        context_fail(module->context, HONE_ERROR_UNSUPPORTED,
                     "--upgrade-memory-model needs the GLSL450 memory model and SPIR-V 1.3 or later");
    *model = MemoryModelVulkan;
    module_add_capability(module, CapabilityVulkanMemoryModel);
    if (module->version < SPIRV_VERSION(1, 5)) module_add_extension(module, "SPV_KHR_vulkan_memory_model");

    const InstVector list = list_module(module);
    Upgrade upgrade = {.module = module, .mark = ir_new_mark(module)};
    find_qualifiers(&upgrade, list);
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *inst = list.items[i];
        const uint32_t member = inst->op == OpTypeStruct ? ANY_MEMBER : NO_MEMBER;
        decoration_remove(module, inst, member, DecorationCoherent);
        decoration_remove(module, inst, member, DecorationVolatile);
        upgrade_inst(&upgrade, inst);
    }
    for (uint32_t i = 0; i < module->entry_points.count; i++) {
        const Inst *entry = module->entry_points.items[i];
        if (ir_is_live(entry) && ir_literal(entry, 0) == ExecutionModelTessellationControl)
            order_outputs(module, entry);
    }
}
