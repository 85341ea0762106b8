// --eliminate-dead-members drops the struct members that no code names. The others keep their offsets.
//
//     uniform U { float a; float b; };          uniform U { layout(offset = 4) float b; };
//     ... = b;                            =>    ... = b;
//
// Liveness belongs to a type, not to a variable. Storage buffers, and whatever passes between stages, stay whole.
#include "ir/edit_cfg.h"
#include "passes/common.h"

#define DEAD UINT32_MAX

// The note of a struct, array or pointer type.
typedef struct Members {
    bool whole;
    uint32_t position[]; // of each member of a struct: DEAD or not at first, and then where it goes
} Members;

typedef struct Liveness {
    Module *module;
    uint32_t mark;
    InstVector pending;
    InstVector namers; // what names members by their position
} Liveness;

static Members *members_of(const Liveness *live, Inst *type) {
    if (type->mark != live->mark) {
        Members *members = arena_alloc(live->module->scratch, sizeof(Members) + type->ref_count * sizeof(uint32_t));
        members->whole = false;
        for (uint32_t i = 0; i < type->ref_count; i++) members->position[i] = DEAD;
        type->mark = live->mark;
        type->note.data = members;
    }
    return type->note.data;
}

// Is it a struct, or a type that may lead to one?
static inline bool may_have_members(const Inst *type) {
    if (type->op == OpTypePointer) type = ir_ref(type, 0);
    return type->op >= OpTypeArray && type->ref_count && op_declares_type(type->op);
}

static void keep_whole(Liveness *live, Inst *type) {
    for (;; type = VECTOR_POP(live->pending)) {
        Members *members = members_of(live, type);
        for (uint32_t i = 0; i < type->ref_count && !members->whole; i++) {
            members->position[i] = i;
            if (may_have_members(ir_ref(type, i))) VECTOR_PUSH(live->module->scratch, live->pending, ir_ref(type, i));
        }
        members->whole = true;
        if (!live->pending.count) return;
    }
}

// Follows the indices of an access chain, extract, insert or array length. Either notes each member as live or, with
// `renumbers`, gives its new position. Returns false at a member that is dead.
static bool follow_path(Liveness *live, Inst *inst, bool renumbers) {
    const bool is_chain = op_is_access_chain(inst->op);
    Inst *type = ir_ref(inst, inst->op == OpCompositeInsert)->type;
    if (type->op == OpTypePointer) type = type_pointee(type);
    for (uint32_t i = 0; type && i < (is_chain ? inst->ref_count - 1U : inst->literal_count); i++) {
        uint32_t index = 0;
        if (type->op == OpTypeStruct) {
            if (!is_chain) index = ir_literal(inst, i);
            if ((is_chain && !constant_index(ir_ref(inst, i + 1), &index)) || index >= type->ref_count)
                ir_fail_at(live->module, inst, HONE_ERROR_INVALID, "an index names no member of its struct");
            uint32_t *position = &members_of(live, type)->position[index];
            if (!renumbers)
                *position = index;
            else if (*position == DEAD)
                return false;
            else if (is_chain)
                inst->refs[i + 1] = constant_scalar(live->module, ir_ref(inst, i + 1)->type, *position);
            else
                ir_literals(inst)[i] = *position;
        }
        type = type_member(type, index);
    }
    return true;
}

static bool is_seen_outside(const Module *module, const Inst *variable) {
    const Inst *block = type_innermost(type_pointee(variable->type));
    if (!block || is_decorated(module, variable, DecorationLinkageAttributes)) return true;
    switch (ir_literal(variable, 0)) {
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassPushConstant: return false;
    case StorageClassUniform: return is_decorated(module, block, DecorationBufferBlock);
    case StorageClassWorkgroup: return is_decorated(module, block, DecorationBlock); // such blocks overlap
    default: return true;
    }
}

static ALWAYS_INLINE void note_uses(Liveness *live, Inst *inst) {
    switch (inst->op) {
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpCompositeExtract:
    case OpArrayLength:
        if (!may_have_members(ir_ref(inst, 0)->type)) return;
        follow_path(live, inst, false);
        VECTOR_PUSH(live->module->scratch, live->namers, inst);
        return;
    case OpCompositeInsert:
    case OpCompositeConstruct:
    case OpConstantComposite:
    case OpSpecConstantComposite:
        if (may_have_members(inst->type)) VECTOR_PUSH(live->module->scratch, live->namers, inst);
        return;
    case OpVariable:
        if (may_have_members(inst->type) && is_seen_outside(live->module, inst)) keep_whole(live, inst->type);
        return;
    case OpTypePointer:
        if (ir_literal(inst, 0) == StorageClassPhysicalStorageBuffer) keep_whole(live, inst);
        return;
    case OpLoad:
    case OpStore:
    case OpCopyMemory: // through an untyped pointer, the value's type is the layout
        if (type_pointee(ir_ref(inst, 0)->type) && (inst->op != OpCopyMemory || type_pointee(ir_ref(inst, 1)->type)))
            return;
        break;
    // These carry a value without looking into it.
    case OpConstant:
    case OpConstantNull:
    case OpUndef:
    case OpCopyObject:
    case OpPhi:
    case OpSelect:
    case OpFunctionCall:
    case OpReturnValue: return;
    default:
        if (op_declares_type(inst->op) || is_debug_use(live->module, inst)) return;
    }
    if (may_have_members(inst->type)) keep_whole(live, inst->type);
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        Inst *operand = ir_ref(inst, i);
        Inst *type = op_declares_type(operand->op) ? operand : operand->type;
        if (may_have_members(type)) keep_whole(live, type);
    }
}

static void note_function(Liveness *live, Function *function) {
    if (is_decorated(live->module, function->inst, DecorationLinkageAttributes))
        keep_whole(live, ir_ref(function->inst, 0));
    if (!function->entry) return;
    cfg_prune(live->module, function);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next)
            if (!op_has(inst->op, TRAIT_LANEWISE)) note_uses(live, inst);
}

// Returns whether any member is dead.
static bool number_members(const Liveness *live, Inst *type) {
    uint32_t *position = members_of(live, type)->position;
    uint32_t count = 0;
    for (uint32_t i = 0; i < type->ref_count; i++)
        if (position[i] != DEAD) position[i] = count++;
    if (!count && type->ref_count) position[0] = count++; // few consumers take an empty struct
    return count < type->ref_count;
}

// `inst`, a struct type or a value of one, has a ref for each member and no literals.
static void drop_dead_refs(Inst *inst, const Members *members, uint32_t member_count) {
    uint16_t kept = 0;
    for (uint32_t i = 0; i < inst->ref_count && i < member_count; i++)
        if (members->position[i] != DEAD) inst->refs[kept++] = inst->refs[i];
    inst->ref_count = kept;
}

static void renumber(Liveness *live, Inst *inst) {
    if (inst->op != OpCompositeConstruct && inst->op != OpSpecConstantComposite && inst->op != OpConstantComposite) {
        if (!follow_path(live, inst, true) && inst->op == OpCompositeInsert) ir_replace(inst, ir_ref(inst, 1));
    } else if (inst->type->op == OpTypeStruct) {
        Inst *shorter = inst->op == OpConstantComposite ? ir_clone(live->module, inst) : inst; // that one is interned
        drop_dead_refs(shorter, members_of(live, inst->type), inst->type->ref_count);
        if (shorter->ref_count != inst->ref_count) ir_forward(inst, ir_intern_inst(live->module, shorter));
    }
}

static void shorten_struct(Module *module, Inst *type, const Members *members) {
    VECTOR(Annotation) kept = {0};
    for (uint32_t index = type->annotations; index; index = module->annotations.items[index].next) {
        Annotation each = module->annotations.items[index];
        const uint32_t member = annotation_member(&each);
        if (member != NO_MEMBER) {
            if (member >= type->ref_count || members->position[member] == DEAD) continue;
            uint32_t *words = arena_copy(module->arena, each.words, each.word_count * sizeof(uint32_t));
            words[0] = members->position[member];
            each.words = words;
        }
        VECTOR_PUSH(module->scratch, kept, each);
    }
    type->annotations = 0;
    while (kept.count) annotation_add(module, type, VECTOR_POP(kept));
    drop_dead_refs(type, members, type->ref_count);
}

void eliminate_dead_members(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    // With real addresses any member may be reached by arithmetic, and each one moves those after it.
    if (module_has_capability(module, CapabilityAddresses)) return;
    Liveness live = {.module = module, .mark = ir_new_mark(module)};
    InstVector aggregates = {0}, shortened = {0};
    VECTOR_START(module->scratch, aggregates, 16);
    VECTOR_START(module->scratch, live.namers, 64);
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Inst *inst = module->globals.items[i];
        if (inst->op == OpTypeStruct || type_is_array(inst))
            VECTOR_PUSH(module->scratch, aggregates, inst);
        else if (ir_is_live(inst))
            note_uses(&live, inst);
    }
    bool any_can_shrink = false;
    for (uint32_t i = 0; i < aggregates.count && !any_can_shrink; i++) {
        Inst *type = aggregates.items[i];
        any_can_shrink = type->op == OpTypeStruct && type->ref_count > 1 && !members_of(&live, type)->whole;
    }
    if (!any_can_shrink) return;
    for (uint32_t i = 0; i < module->functions.count; i++) note_function(&live, module->functions.items[i]);
    for (uint32_t i = 0; i < aggregates.count; i++)
        if (aggregates.items[i]->op == OpTypeStruct && number_members(&live, aggregates.items[i]))
            VECTOR_PUSH(module->scratch, shortened, aggregates.items[i]);
    if (!shortened.count) return;
    for (uint32_t i = 0; i < live.namers.count; i++) renumber(&live, live.namers.items[i]);
    for (uint32_t i = 0; i < shortened.count; i++)
        shorten_struct(module, shortened.items[i], members_of(&live, shortened.items[i]));
    for (uint32_t i = 0; i < aggregates.count; i++) {
        aggregates.items[i]->flags &= (uint16_t)~FLAG_OPAQUE;
        type_measure(module, aggregates.items[i]);
    }
}
