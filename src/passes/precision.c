// --relax-float-ops marks all 32-bit float operations RelaxedPrecision. --convert-relaxed-to-half computes those so
// marked in 16 bits, and converts each value once, where it is made, for the users that want the other width.
//
//     %c = OpFAdd %float %a %b (relaxed)         %h = OpFAdd %half (OpFConvert %a) (OpFConvert %b)
//     OpStore %out %c                      =>    OpStore %out (OpFConvert %h)
#include "passes/common.h"

#include "opt/fold.h"

static bool is_between(uint32_t op, uint32_t first, uint32_t last) { return op >= first && op <= last; }

static bool only_moves_lanes(uint32_t op) { return is_between(op, OpVectorExtractDynamic, OpTranspose) || op == OpPhi; }

static bool has_half_form(uint32_t op) {
    return only_moves_lanes(op) || is_between(op, OpFNegate, OpDot) || op == OpSelect ||
           is_between(op, OpFOrdEqual, OpFUnordGreaterThanEqual) || op == OpConvertSToF || op == OpConvertUToF ||
           is_between(op, OpGlslRound, OpGlslMatrixInverse) || is_between(op, OpGlslFMin, OpGlslFma) ||
           op == OpGlslLdexp || is_between(op, OpGlslLength, OpGlslRefract) || is_between(op, OpGlslNMin, OpGlslNClamp);
}

// Is it a scalar, vector or matrix of 32-bit floats?
static bool is_single(Inst *type) {
    type = type_scalar(type->op == OpTypeMatrix ? ir_ref(type, 0) : type);
    return type->op == OpTypeFloat && type_width(type) == 32;
}

static bool computes_in_single(const Inst *inst) {
    return is_single(is_between(inst->op, OpFOrdEqual, OpFUnordGreaterThanEqual) ? ir_ref(inst, 0)->type : inst->type);
}

void relax_float_ops(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    const InstVector list = list_code(module);
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *inst = list.items[i];
        const bool relaxes = has_half_form(inst->op) || inst->op == OpLoad || inst->op == OpFConvert ||
                             is_between(inst->op, OpImageSampleImplicitLod, OpImageRead);
        if (relaxes && computes_in_single(inst)) inst->flags |= FLAG_RELAXED;
    }
}

// ---- Converting ----

// The note of a float value, within one function.
typedef struct Widths {
    bool narrowed;
    Inst *twin; // the value in the width that it does not have
} Widths;

typedef struct Narrowing {
    Module *module;
    Function *function;
    uint32_t mark;
} Narrowing;

static Widths *widths_of(const Narrowing *narrowing, Inst *value) {
    if (value->mark != narrowing->mark) {
        value->mark = narrowing->mark;
        value->note.data = ARENA_ZEROED(narrowing->module->scratch, Widths, 1);
    }
    return value->note.data;
}

static bool is_narrowed(const Narrowing *narrowing, const Inst *value) {
    return value->mark == narrowing->mark && ((const Widths *)value->note.data)->narrowed;
}

static Inst *with_width(Module *module, Inst *type, uint32_t width) {
    const bool is_matrix = type->op == OpTypeMatrix;
    Inst *column = type_vector(module, type_float(module, width), type_lanes(is_matrix ? ir_ref(type, 0) : type));
    return is_matrix ? ir_intern(module, OpTypeMatrix, NULL, REFS(column), literals_from(type, 0)) : column;
}

static Inst *convert_column(Module *module, Inst *position, Inst *value, uint32_t width) {
    Inst *type = with_width(module, value->type, width);
    if (value->op == OpUndef) return constant_undef(module, type);
    Inst *converted = ir_emit(module, position, OpFConvert, type, REFS(value), NO_LITERALS);
    Inst *constant = is_constant(value) ? fold_evaluate(module, converted, &value) : NULL;
    if (constant) ir_remove(converted);
    return constant ? constant : converted;
}

static Inst *twin_of(const Narrowing *narrowing, Inst *value) {
    Module *module = narrowing->module;
    Widths *widths = widths_of(narrowing, value);
    if (widths->twin) return widths->twin;
    const uint32_t width = widths->narrowed ? 32 : 16;
    Inst *position = value->next;
    if (!value->block || value->op == OpPhi || value->op == OpFunctionParameter)
        position = block_first_code(value->block ? value->block : narrowing->function->entry);
    if (value->type->op != OpTypeMatrix) return widths->twin = convert_column(module, position, value, width);

    const uint32_t count = type_member_count(value->type);
    if (count > UINT8_MAX) ir_fail_at(module, value, HONE_ERROR_INVALID, "a matrix has %u columns", count);
    Inst **columns = ARENA_ARRAY(module->scratch, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        Inst *column = ir_emit(module, position, OpCompositeExtract, ir_ref(value->type, 0), REFS(value), LITERALS(i));
        columns[i] = convert_column(module, position, column, width);
    }
    Inst *type = with_width(module, value->type, width);
    return widths->twin = ir_emit(module, position, OpCompositeConstruct, type, (Refs){columns, count}, NO_LITERALS);
}

// A shuffle of relaxed values is as relaxed as they are. What takes an aggregate, a long vector or any
// other composite that cannot be converted keeps its type.
static bool may_narrow(const Inst *inst) {
    if (!inst->block || !has_half_form(inst->op) || !computes_in_single(inst)) return false;
    bool inherits = only_moves_lanes(inst->op);
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const Inst *operand = ir_ref(inst, i);
        const bool is_float = is_single(operand->type);
        if (!is_float && type_scalar(operand->type)->ref_count) return false;
        inherits &= !is_float || operand->flags & FLAG_RELAXED;
    }
    return inherits || inst->flags & FLAG_RELAXED;
}

static void narrow_function(Module *module, Function *function) {
    InstVector list = {0};
    list_function(module, function, &list);
    const Narrowing narrowing = {module, function, ir_new_mark(module)};
    for (uint32_t i = 0; i < list.count; i++) {
        if (!may_narrow(list.items[i])) continue;
        list.items[i]->flags |= FLAG_RELAXED;
        widths_of(&narrowing, list.items[i])->narrowed = true;
    }
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *inst = list.items[i];
        if (!is_narrowed(&narrowing, inst)) continue;
        module_add_capability(module, CapabilityFloat16);
        if (is_single(inst->type)) inst->type = with_width(module, inst->type, 16);
    }
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *user = list.items[i];
        for (uint32_t k = 0; k < user->ref_count && !is_debug_use(module, user); k++) {
            Inst *operand = ir_ref(user, k);
            const bool is_boolean = type_scalar(operand->type)->op == OpTypeBool;
            if (is_narrowed(&narrowing, user) ? is_single(operand->type)
                                              : is_narrowed(&narrowing, operand) && !is_boolean)
                user->refs[k] = twin_of(&narrowing, operand);
        }
    }
}

void convert_relaxed_to_half(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    for (uint32_t i = 0; i < module->functions.count; i++) narrow_function(module, module->functions.items[i]);
    const InstVector list = list_module(module);
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *inst = list.items[i];
        decoration_remove(module, inst, inst->op == OpTypeStruct ? ANY_MEMBER : NO_MEMBER, DecorationRelaxedPrecision);
    }
}
