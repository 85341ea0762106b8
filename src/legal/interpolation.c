// InterpolateAtCentroid, AtSample and AtOffset must be given a pointer to an input. HLSL lets a copy stand for it.
//
//     store %copy, (load %uv).zw              %all = InterpolateAtCentroid %uv
//     %r = InterpolateAtCentroid %copy  =>    %r = %all.zw
#include "legal/legal.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "legal/interpolants.h"

enum { MAX_LANES = 4 };

static bool is_input(Module *module, const Inst *root) {
    (void)module;
    return type_storage_class(root->type) == StorageClassInput;
}

static Inst *interpolated_value(Module *module, const Inst *inst) {
    (void)module;
    return is_interpolation(inst) && !type_pointee(ir_ref(inst, 0)->type) ? ir_ref(inst, 0) : NULL;
}

bool load_interpolants(Module *module, Function *function) {
    bool any = false;
    cfg_update(module, function);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            if (!is_interpolation(inst)) continue;
            Inst *operand = ir_ref(inst, 0);
            if (is_input(module, pointer_root(operand))) continue;
            any = true;
            if (type_pointee(operand->type)) inst->refs[0] = ir_emit_load(module, inst, operand);
        }
    return any;
}

void promote_interpolated(Module *module, Function *function, bool privates) {
    promote_interpolants(module, function, privates, interpolated_value, is_input);
}

// One lane of an operand: `lane` of the vector at `input`, or the scalar there. The root is NULL if it is never set.
typedef struct Lane {
    Place input;
    Index lane;
    Inst *result; // of interpolating the input
} Lane;

typedef struct Plan {
    Inst *inst;
    Lane lanes[MAX_LANES];
} Plan;

// Returns why there is no plan, or NULL.
static const char *make_plan(Tracer *tracer, Inst *inst, Plan *plan) {
    Inst *operand = ir_ref(inst, 0);
    const uint32_t count = type_lanes(operand->type);
    if (count > MAX_LANES || operand->type != inst->type || type_scalar(operand->type)->op != OpTypeFloat)
        return "only a float or a vector of floats can be interpolated";
    plan->inst = inst;
    for (uint32_t i = 0, unset = 0; i < count; i++) {
        Lane *lane = &plan->lanes[i];
        const Place part = {.root = operand, .depth = count > 1, .path = {index_known(i)}};
        lane->input.root = NULL;
        if (!trace_origins(tracer, &part)->places.count && ++unset < count) continue;
        const char *fault = trace_interpolant(tracer, inst, &part, is_input, &lane->input);
        if (fault) return fault;
        if (place_type(&lane->input) != type_scalar(operand->type)) return "the operand does not have its input's type";
        if (!lane->input.depth) continue;
        lane->lane = lane->input.path[--lane->input.depth];
        if (place_type(&lane->input)->op != OpTypeVector) lane->input.depth++;
    }
    return NULL;
}

static Inst *interpolate_input(Module *module, Plan *plan, uint32_t index) {
    const Place *input = &plan->lanes[index].input;
    for (uint32_t i = 0; i < index; i++)
        if (plan->lanes[i].input.root && place_equal(&plan->lanes[i].input, input)) return plan->lanes[i].result;
    Inst *result = ir_clone(module, plan->inst);
    result->type = place_type(input);
    result->refs[0] = place_emit_pointer(module, plan->inst, input);
    ir_insert_before(plan->inst, result);
    return result;
}

static Inst *emit_lane(Module *module, Inst *position, const Lane *lane) {
    Inst *scalar = type_scalar(position->type);
    if (!lane->result) return constant_undef(module, scalar);
    if (lane->result->type == scalar) return lane->result;
    return lane->lane.known
               ? ir_emit(module, position, OpCompositeExtract, scalar, REFS(lane->result), LITERALS(lane->lane.number))
               : ir_emit(module, position, OpVectorExtractDynamic, scalar, REFS(lane->result, lane->lane.value),
                         NO_LITERALS);
}

static void carry_out(Module *module, Plan *plan) {
    Inst *inst = plan->inst;
    const uint32_t count = type_lanes(inst->type);
    bool is_whole_input = true;
    for (uint32_t i = 0; i < count; i++) {
        Lane *lane = &plan->lanes[i];
        lane->result = lane->input.root ? interpolate_input(module, plan, i) : NULL;
        is_whole_input = is_whole_input && lane->result && lane->result == plan->lanes[0].result &&
                         lane->result->type == inst->type && (count == 1 || index_equal(lane->lane, index_known(i)));
    }
    Inst *values[MAX_LANES] = {plan->lanes[0].result};
    for (uint32_t i = 0; !is_whole_input && i < count; i++) values[i] = emit_lane(module, inst, &plan->lanes[i]);
    if (!is_whole_input && count > 1)
        values[0] = ir_emit(module, inst, OpCompositeConstruct, inst->type, (Refs){values, count}, NO_LITERALS);
    ir_replace(inst, values[0]);
}

void fix_interpolation(Module *module, Function *function) {
    const ArenaMark start = arena_mark(module->scratch);
    Tracer tracer = tracer_create(module, function, false);
    VECTOR(Plan) plans = {0};
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            if (!interpolated_value(module, inst)) continue;
            Plan plan;
            const char *fault = make_plan(&tracer, inst, &plan);
            const char *label = fault ? name_of(module, inst, 0) : NULL;
            if (label) ir_fail_at(module, inst, HONE_ERROR_ILLEGAL, "cannot interpolate %s: %s", label, fault);
            if (fault) ir_fail_at(module, inst, HONE_ERROR_ILLEGAL, "%s", fault);
            VECTOR_PUSH(module->scratch, plans, plan);
        }
    for (uint32_t i = 0; i < plans.count; i++) carry_out(module, &plans.items[i]);
    arena_release(module->scratch, start);
}
