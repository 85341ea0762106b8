// Many rules of SPIR-V and Vulkan can be judged only once the constants have values. Values that break one are refused.
//
//     uniform U { vec4 a[N]; layout(offset = 64) vec4 b; };      with N = 5, `a` runs into `b`
#include "passes/common.h"
#include "specialize/constants.h"

#define UNKNOWN 0                     // an operation that is left for the driver
#define ANY_LARGE ((uint64_t)1 << 32) // see spec_check_module

_Noreturn static void refuse(Module *module, const char *what, const Inst *inst, const char *fault) {
    context_fail(module->context, HONE_ERROR_ARGUMENT, "the specialisation constants give %s %%%u %s", what, inst->id,
                 fault);
}

static uint64_t size_from(const Inst *constant) {
    uint32_t size = 0;
    if (constant->op == OpSpecConstant) return ANY_LARGE;
    return constant_index(constant, &size) ? size : UNKNOWN;
}

// Is it an integer constant outside `least` to `most`?
static bool is_outside(const Inst *constant, uint64_t least, uint64_t most) {
    uint64_t bits = 0;
    if (constant->type->op != OpTypeInt || !constant_bits(constant, &bits)) return false;
    const bool is_negative = ir_literal(constant->type, 1) && bits >> (type_width(constant->type) - 1);
    return is_negative || bits < least || bits > most;
}

// ---- Single types ----

static bool has_length(const Inst *type) {
    return type->op == OpTypeArray || (type->op == OpTypeVectorIdEXT && !type->literal_count);
}

void spec_check_type(Module *module, const Inst *type) {
    enum { MOST_DIMENSIONS = 5, LAST_CLAMP_MODE = 4, ROWS = 2, COLUMNS };
    if (has_length(type) && is_outside(type->refs[1], 1, UINT64_MAX))
        refuse(module, type->op == OpTypeArray ? "array type" : "vector type", type, "a length below 1");
    if ((type->op == OpTypeCooperativeMatrixKHR || type->op == OpTypeCooperativeMatrixNV) &&
        (is_outside(type->refs[ROWS], 1, UINT32_MAX) || is_outside(type->refs[COLUMNS], 1, UINT32_MAX)))
        refuse(module, "matrix type", type, "no elements");
    if (type->op == OpTypeTensorLayoutNV &&
        (is_outside(type->refs[0], 1, MOST_DIMENSIONS) || is_outside(type->refs[1], 0, LAST_CLAMP_MODE)))
        refuse(module, "tensor layout", type, "a dimension or a clamp mode that does not exist");
    if (type->op != OpTypeTensorViewNV) return;
    const uint32_t dimensions = type->ref_count - 2U;
    bool fits = !is_outside(type->refs[0], dimensions, dimensions);
    for (uint32_t i = 2; i < type->ref_count; i++) fits = fits && !is_outside(type->refs[i], 0, dimensions - 1);
    if (!fits) refuse(module, "tensor view", type, "dimensions that its permutation does not fit");
}

// ---- Workgroups ----

// Its refs from `first` on are the sizes.
static void check_workgroup(Module *module, const Inst *sizes, uint32_t first) {
    if (sizes->ref_count != first + 3) return;
    uint64_t size[3];
    for (uint32_t i = 0; i < 3; i++) {
        if (is_outside(ir_ref(sizes, first + i), 1, UINT32_MAX))
            context_fail(module->context, HONE_ERROR_ARGUMENT,
                         "the specialisation constants give the workgroup a size below 1");
        size[i] = size_from(ir_ref(sizes, first + i));
        if (size[i] == ANY_LARGE) size[i] = 3;
    }
    for (uint32_t i = 0; i < module->modes.count; i++) {
        const Inst *mode = module->modes.items[i];
        if (!ir_is_live(mode) || (first && ir_ref(mode, 0) != ir_ref(sizes, 0))) continue;
        if ((ir_literal(mode, 0) == ExecutionModeDerivativeGroupQuadsKHR && (size[0] | size[1]) % 2) ||
            (ir_literal(mode, 0) == ExecutionModeDerivativeGroupLinearKHR && size[0] * size[1] * size[2] % 4))
            context_fail(module->context, HONE_ERROR_ARGUMENT,
                         "the specialisation constants give the workgroup a size that does not divide into quads");
    }
}

static void check_workgroups(Module *module) {
    bool overridden = false; // the built-in takes precedence over the modes
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Inst *inst = module->globals.items[i];
        if (inst->op != OpConstantComposite && inst->op != OpSpecConstantComposite) continue;
        if (!is_decorated(module, inst, DecorationBuiltIn)) continue;
        check_workgroup(module, inst, 0);
        overridden = true;
    }
    for (uint32_t i = 0; i < module->modes.count && !overridden; i++) {
        const Inst *mode = module->modes.items[i];
        if (mode->op == OpExecutionModeId && ir_literal(mode, 0) == ExecutionModeLocalSizeId)
            check_workgroup(module, mode, 1);
    }
}

// ---- What has grown into its neighbour ----

// Sets the note of a resized type to the offset of its last element.
static void check_layout(Module *module, Inst *type, uint32_t resized) {
    if (type->op == OpTypeArray) {
        const uint64_t inner = type->refs[0]->mark == resized ? type->refs[0]->note.number : 0;
        const uint64_t length = size_from(type->refs[1]);
        const uint32_t stride = decoration_value(module, type, NO_MEMBER, DecorationArrayStride, 0);
        if (stride && inner >= stride) refuse(module, "array type", type, "elements that overlap");
        type->note.number = length > 1 && stride ? (length - 1) * stride + inner : inner;
    }
    for (uint32_t i = 0; type->op == OpTypeStruct && i < type->ref_count; i++) {
        if (type->refs[i]->mark != resized) continue;
        const uint64_t offset = decoration_value(module, type, i, DecorationOffset, ABSENT);
        if (offset == ABSENT) return;
        const uint64_t last = offset + type->refs[i]->note.number;
        if (last > type->note.number) type->note.number = last;
        for (uint32_t next = type->annotations; next; next = module->annotations.items[next].next) {
            const Annotation *each = &module->annotations.items[next];
            if (each->op == OpMemberDecorate && each->word_count > 2 && each->words[1] == DecorationOffset &&
                each->words[2] > offset && each->words[2] <= last)
                refuse(module, "struct type", type, "members that overlap");
        }
    }
}

static bool share_locations(const Module *module, const Inst *a, const Inst *b) {
    static const uint32_t dividers[] = {DecorationComponent, DecorationIndex};
    for (size_t i = 0; i < COUNT_OF(dividers); i++)
        if (decoration_value(module, a, NO_MEMBER, dividers[i], 0) !=
            decoration_value(module, b, NO_MEMBER, dividers[i], 0))
            return false;
    return b->op == OpVariable && ir_literal(a, 0) == ir_literal(b, 0) &&
           is_decorated(module, a, DecorationPatch) == is_decorated(module, b, DecorationPatch);
}

static void check_locations(Module *module, const Inst *entry, const Inst *variable) {
    const uint32_t storage = ir_literal(variable, 0);
    if (storage != StorageClassInput && storage != StorageClassOutput) return;
    const Inst *type = type_pointee(variable->type);
    if (has_vertex_array(module, variable, ir_literal(entry, 0))) type = ir_ref(type, 0);
    const uint64_t first = decoration_value(module, variable, NO_MEMBER, DecorationLocation, ABSENT);
    uint64_t count = type->extent.leaves;
    for (; type->op == OpTypeArray; type = ir_ref(type, 0))
        if (size_from(ir_ref(type, 1)) == ANY_LARGE) count = ANY_LARGE;
    for (uint32_t i = 1; i < entry->ref_count; i++) {
        const uint32_t other = decoration_value(module, ir_ref(entry, i), NO_MEMBER, DecorationLocation, 0);
        if (other > first && other < first + count && share_locations(module, variable, ir_ref(entry, i)))
            refuse(module, "variable", variable, "locations that another has");
    }
}

// ---- Code and constants that counted on another length ----

static uint64_t length_of(const Inst *type) {
    if (has_length(type)) return size_from(ir_ref(type, 1));
    return type->op == OpTypeVectorIdEXT ? ir_literal(type, 0) : type_lanes(type);
}

static void check_members(Module *module, const Inst *composite) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < composite->ref_count; i++) {
        const uint64_t lanes = composite->type->op == OpTypeArray ? 1 : length_of(ir_ref(composite, i)->type);
        if (lanes == UNKNOWN) return;
        count += lanes;
    }
    if (length_of(composite->type) != UNKNOWN && length_of(composite->type) != count)
        refuse(module, "the composite", composite, "a length that is not the number of its members");
}

static void check_path(Module *module, const Inst *inst, uint32_t resized) {
    const Inst *type = ir_ref(inst, inst->op == OpCompositeInsert)->type;
    for (uint32_t i = 0; type && type->mark == resized && i < inst->literal_count; i++) {
        const uint64_t length = has_length(type) ? length_of(type) : UNKNOWN;
        if (length != UNKNOWN && ir_literal(inst, i) >= (length == ANY_LARGE ? 2 : length))
            refuse(module, "the composite of", inst, "no member at its index");
        type = type_member(type, ir_literal(inst, i));
    }
}

static void check_bit_cast(Module *module, const Inst *cast) {
    const Inst *to = cast->type, *from = ir_ref(cast, 0)->type;
    if (to->op != OpTypeArray || from->op != OpTypeArray || !length_of(to) || !length_of(from)) return;
    if (length_of(to) == ANY_LARGE ||
        length_of(to) * type_width(ir_ref(to, 0)) != length_of(from) * type_width(ir_ref(from, 0)))
        refuse(module, "the bit cast", cast, "arrays of different sizes");
}

void spec_check_module(Module *module, uint32_t resized) {
    check_workgroups(module);
    if (!resized) return;
    const InstVector list = list_module(module);
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *inst = list.items[i];
        switch (inst->op) {
        case OpConstantComposite:
        case OpSpecConstantComposite:
        case OpCompositeConstruct:
            if (inst->type->mark == resized && has_length(inst->type)) check_members(module, inst);
            break;
        case OpCompositeExtract:
        case OpCompositeInsert: check_path(module, inst, resized); break;
        case OpBitCastArrayQCOM: check_bit_cast(module, inst); break;
        default:
            if (inst->mark == resized) check_layout(module, inst, resized);
        }
    }
    for (uint32_t i = 0; i < module->entry_points.count; i++) {
        const Inst *entry = module->entry_points.items[i];
        for (uint32_t k = 1; k < entry->ref_count; k++) {
            const Inst *variable = ir_ref(entry, k);
            if (variable->op == OpVariable && type_pointee(variable->type) &&
                type_pointee(variable->type)->mark == resized)
                check_locations(module, entry, variable);
        }
    }
}
