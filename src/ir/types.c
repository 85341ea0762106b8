#include "ir/types.h"

#include "ir/annotations.h"
#include "ir/intern.h"

void intern_grow(Module *module) {
    Inst **old = module->interned;
    const uint32_t old_size = old ? module->interned_mask + 1 : 0;
    const uint32_t size = old ? old_size * 4 : module->input_words < 1024 ? 128 : 512;
    module->interned = ARENA_ZEROED(module->arena, Inst *, size);
    module->interned_mask = size - 1;
    for (uint32_t i = 0; i < old_size; i++) {
        Inst *inst = old[i];
        if (!inst || !ir_is_live(inst)) continue;
        ir_resolve_refs(inst);
        *intern_find(module, inst->op, inst->type, refs_from(inst, 0), literals_from(inst, 0)) = inst;
    }
}

Inst *ir_intern_inst(Module *module, Inst *inst) {
    ir_resolve_refs(inst);
    return intern_resolved(module, inst);
}

Inst *ir_intern(Module *module, uint32_t op, Inst *type, Refs refs, Literals literals) {
    Inst *found = module->interned ? *intern_find(module, op, type ? type : module->no_type, refs, literals) : NULL;
    return found ? found : ir_intern_inst(module, ir_create(module, op, type, refs, literals));
}

static bool is_opaque_leaf(const Inst *type) {
    switch (type->op) {
    case OpTypePointer:
    case OpTypeUntypedPointerKHR: return ir_literal(type, 0) != StorageClassPhysicalStorageBuffer;
    case OpTypeImage:
    case OpTypeSampler:
    case OpTypeSampledImage:
    case OpTypeAccelerationStructureKHR:
    case OpTypeRayQueryKHR:
    case OpTypeHitObjectNV:
    case OpTypeHitObjectEXT: return true;
    default: return false;
    }
}

static NEVER_INLINE void measure_composite(Module *module, Inst *type) {
    const uint32_t kinds = type->op == OpTypeStruct ? type->ref_count : 1;
    uint64_t leaves = 0;
    uint32_t depth = 0;
    uint16_t flags = 0;
    for (uint32_t i = 0; i < kinds; i++) {
        const Inst *member = ir_ref(type, i);
        leaves += member->extent.leaves ? member->extent.leaves : 1;
        if (member->extent.depth >= depth) depth = member->extent.depth + 1U;
        flags |= member->flags;
    }
    type->flags |= flags & (FLAG_OPAQUE | FLAG_VOLATILE | FLAG_READS_MATTER);
    if (type->op != OpTypeStruct && type_member_count(type)) leaves *= type_member_count(type);
    if (depth > MAX_TYPE_DEPTH)
        context_fail(module->context, HONE_ERROR_LIMIT, "type %%%u is nested past the limit of %d levels", type->id,
                     MAX_TYPE_DEPTH);
    type->extent.leaves = leaves > UINT16_MAX ? UINT16_MAX : (uint16_t)leaves;
    type->extent.depth = (uint16_t)depth;
}

void type_measure(Module *module, Inst *type) {
    type->extent.leaves = 1;
    type->extent.depth = 0;
    if (type_is_aggregate(type) || type->op == OpTypeRuntimeArray || type->op == OpTypeMatrix) {
        measure_composite(module, type);
    } else if (is_opaque_leaf(type)) {
        type->flags |= FLAG_OPAQUE;
        module->has_handles |= type_is_handle(type);
        module->has_privates |= type_storage_class(type) == StorageClassPrivate;
    }
}

Inst *type_declare(Module *module, uint32_t op, Refs refs, Literals literals) {
    Inst *type = ir_create(module, op, NULL, refs, literals);
    type_measure(module, type);
    return ir_add_global(module, type);
}

Inst *type_void(Module *module) { return ir_intern(module, OpTypeVoid, NULL, NO_REFS, NO_LITERALS); }

Inst *type_bool(Module *module) { return ir_intern(module, OpTypeBool, NULL, NO_REFS, NO_LITERALS); }

Inst *type_int(Module *module, uint32_t width, bool is_signed) {
    return ir_intern(module, OpTypeInt, NULL, NO_REFS, LITERALS(width, is_signed));
}

Inst *type_float(Module *module, uint32_t width) {
    return ir_intern(module, OpTypeFloat, NULL, NO_REFS, LITERALS(width));
}

Inst *type_vector(Module *module, Inst *scalar, uint32_t lanes) {
    return lanes == 1 ? scalar : ir_intern(module, OpTypeVector, NULL, REFS(scalar), LITERALS(lanes));
}

Inst *type_pointer(Module *module, uint32_t storage_class, Inst *pointee) {
    return ir_intern(module, OpTypePointer, NULL, REFS(pointee), LITERALS(storage_class));
}

bool type_is_computable(const Module *module, Inst *type) {
    const Inst *scalar = type_scalar(type);
    if (type_width(scalar) == 8) return module_has_capability(module, CapabilityInt8);
    if (type_width(scalar) != 16) return true;
    return module_has_capability(module, scalar->op == OpTypeFloat ? CapabilityFloat16 : CapabilityInt16);
}

uint32_t type_member_count(const Inst *type) {
    uint32_t length = 0;
    switch (type->op) {
    case OpTypeStruct: return type->ref_count;
    case OpTypeVector:
    case OpTypeMatrix: return ir_literal(type, 0);
    case OpTypeArray: return constant_index(ir_ref(type, 1), &length) ? length : 0;
    default: return 0;
    }
}

Inst *type_member(const Inst *type, uint32_t index) {
    const uint32_t count = type_member_count(type);
    if (index < count) return ir_ref(type, type->op == OpTypeStruct ? index : 0);
    return !count && type_is_array(type) ? ir_ref(type, 0) : NULL;
}

Inst *constant_undef(Module *module, Inst *type) { return ir_intern(module, OpUndef, type, NO_REFS, NO_LITERALS); }

Inst *constant_null(Module *module, Inst *type) {
    if (type_width(type) || type->op == OpTypeBool) return constant_scalar(module, type, 0);
    return ir_intern(module, OpConstantNull, type, NO_REFS, NO_LITERALS);
}

Inst *constant_bool(Module *module, bool value) { return constant_scalar(module, type_bool(module), value); }

Inst *constant_u32(Module *module, uint32_t value) {
    return constant_scalar(module, type_int(module, 32, false), value);
}

uint64_t constant_pad_bits(const Inst *type, uint64_t bits) {
    const uint32_t width = type_width(type);
    if (width >= 64) return bits;
    const uint64_t unused = UINT64_MAX << width;
    const bool negative = type->op == OpTypeInt && ir_literal(type, 1) && (bits >> (width - 1) & 1);
    return negative ? bits | unused : bits & ~unused;
}

Inst *constant_scalar(Module *module, Inst *type, uint64_t bits) {
    const uint32_t width = type_width(type);
    if (!width) return ir_intern(module, bits & 1 ? OpConstantTrue : OpConstantFalse, type, NO_REFS, NO_LITERALS);
    bits = constant_pad_bits(type, bits);
    const uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    return ir_intern(module, OpConstant, type, NO_REFS, (Literals){words, width > 32 ? 2 : 1});
}

Inst *constant_member(Module *module, const Inst *composite, uint32_t index) {
    Inst *type = type_member(composite->type, index);
    if (!type) return NULL;
    switch (composite->op) {
    case OpConstantComposite: return index < composite->ref_count ? ir_ref(composite, index) : NULL;
    case OpConstantCompositeReplicateEXT: return ir_ref(composite, 0);
    case OpConstantNull: return constant_null(module, type);
    case OpUndef: return constant_undef(module, type);
    default: return NULL;
    }
}
