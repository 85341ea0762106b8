#include "legal/layouts.h"

#include "ir/annotations.h"

// Each recursion in this file is as deep as a type, so at most MAX_TYPE_DEPTH.

static const Inst *find_within(const Module *module, const Inst *type, uint16_t flags, TypeTest *test,
                               uint32_t *budget) {
    if ((type->flags & flags) != flags || !*budget) return NULL;
    --*budget;
    const Inst *found = test(module, type) ? type : NULL;
    const uint32_t kinds = type->op == OpTypeStruct ? type->ref_count : type_is_array(type);
    for (uint32_t i = 0; !found && i < kinds; i++) found = find_within(module, ir_ref(type, i), flags, test, budget);
    return found;
}

const Inst *type_find(const Module *module, const Inst *type, uint16_t flags, TypeTest *test) {
    uint32_t budget = UINT16_MAX; // structs that share members can describe an exponential walk
    return find_within(module, type, flags, test, &budget);
}

static bool is_laid_out(const Module *module, const Inst *type) {
    if (type->op == OpTypeArray) return is_decorated(module, type, DecorationArrayStride);
    return type->op == OpTypeStruct && decoration_find(module, type, ANY_MEMBER, DecorationOffset);
}

// Up to SPIR-V 1.4, a layout is allowed and ignored anywhere.
bool has_layout(const Module *module, const Inst *type) {
    return module->version > SPIRV_VERSION(1, 4) && type_is_aggregate(type) && type_find(module, type, 0, is_laid_out);
}

static Inst *without_layout(Module *module, Inst *type) {
    if (!has_layout(module, type)) return type;
    ir_count_growth(module, type->ref_count);
    Inst **members = ARENA_ARRAY(module->scratch, Inst *, type->ref_count);
    for (uint32_t i = 0; i < type->ref_count; i++) members[i] = without_layout(module, ir_ref(type, i));
    return type_declare(module, type->op, (Refs){members, type->ref_count}, NO_LITERALS);
}

void drop_layout(Module *module, Inst *variable) {
    variable->type =
        type_pointer(module, ir_literal(variable, 0), without_layout(module, type_pointee(variable->type)));
}

static uint32_t scalar_size(const Inst *type) {
    if (type->op == OpTypeMatrix) type = ir_ref(type, 0);
    if (type->op == OpTypeVector || type->op == OpTypeVectorIdEXT) type = ir_ref(type, 0);
    return type_storage_class(type) == StorageClassPhysicalStorageBuffer ? 8 : type_width(type) / 8;
}

static bool has_8_bytes(const Module *module, const Inst *type) { return (void)module, scalar_size(type) == 8; }
static bool has_4_bytes(const Module *module, const Inst *type) { return (void)module, scalar_size(type) == 4; }
static bool has_2_bytes(const Module *module, const Inst *type) { return (void)module, scalar_size(type) == 2; }

uint32_t scalar_alignment(const Module *module, const Inst *type) {
    if (type_find(module, type, 0, has_8_bytes)) return 8;
    if (type_find(module, type, 0, has_4_bytes)) return 4;
    return type_find(module, type, 0, has_2_bytes) ? 2 : 1;
}

// ---- Converting ----

bool have_same_shape(const Inst *a, const Inst *b) {
    return a->op == b->op && type_is_aggregate(a) && type_member_count(a) &&
           type_member_count(a) == type_member_count(b);
}

bool differ_only_in_layout(Module *module, const Inst *a, const Inst *b) {
    if (a == b) return true;
    if (!have_same_shape(a, b)) return false;
    ir_count_growth(module, 1); // types that share members can describe an exponential walk
    for (uint32_t i = a->op == OpTypeArray ? 1 : type_member_count(a); i-- > 0;)
        if (!differ_only_in_layout(module, type_member(a, i), type_member(b, i))) return false;
    return true;
}

Inst *convert_layout(Module *module, Inst *position, Inst *value, Inst *type) {
    if (value->type == type || !have_same_shape(value->type, type)) return value;
    if (value->op == OpUndef || value->op == OpConstantNull)
        return ir_intern(module, value->op, type, NO_REFS, NO_LITERALS);
    if (module->dialect == DIALECT_SPIRV && module->version >= SPIRV_VERSION(1, 4) &&
        differ_only_in_layout(module, value->type, type))
        return ir_emit(module, position, OpCopyLogical, type, REFS(value), NO_LITERALS);

    const uint32_t count = type_member_count(type);
    ir_count_growth(module, count);
    Inst **members = ARENA_ARRAY(module->scratch, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        Inst *member =
            ir_emit(module, position, OpCompositeExtract, type_member(value->type, i), REFS(value), LITERALS(i));
        members[i] = convert_layout(module, position, member, type_member(type, i));
    }
    return ir_emit(module, position, OpCompositeConstruct, type, (Refs){members, count}, NO_LITERALS);
}
