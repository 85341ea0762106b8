// DXC can lower EvaluateAttribute* and GetAttributeAtVertex only if shuffles and constant lanes alone lie between the
// operand and a parameter of the entry point.
//
//     store %copy, %tint                       %t = insertelement %tint, %fog, 3
//     store %copy[3], %fog               =>    %r = EvaluateAttributeCentroid %t
//     %r = EvaluateAttributeCentroid (load %copy)
#include "analysis/cfg.h"
#include "dxil/edit.h"
#include "legal/interpolants.h"

enum { HL_EVALUATE_AT_SAMPLE = 15, HL_EVALUATE_SNAPPED = 17, HL_GET_AT_VERTEX = 19 };
enum { HL_FIRST_OPERAND = 2 }; // among the refs of a call, after the callee and the opcode

// A function's annotation has one node for its result and then {direction, properties, ...} for each parameter.
enum {
    FUNCTION_ANNOTATIONS = 1,
    PARAMETER_DIRECTION = 0,
    PARAMETER_PROPERTIES = 1,
    DIRECTION_OUT = 1,
    SEMANTIC_TAG = 4
};

static bool calls(const Module *module, const Inst *inst, HighLevelGroup group) {
    return inst->op == OpDxilIntrinsic && inst->ref_count > HL_FIRST_OPERAND &&
           dxil_function(module, call_target(inst))->group == group;
}

static Inst *interpolant_of(Module *module, const Inst *inst) {
    if (!calls(module, inst, HL_INTRINSIC)) return NULL;
    const uint32_t opcode = dxil_opcode(inst);
    const bool evaluates =
        (opcode >= HL_EVALUATE_AT_SAMPLE && opcode <= HL_EVALUATE_SNAPPED) || opcode == HL_GET_AT_VERTEX;
    return evaluates ? ir_ref(inst, HL_FIRST_OPERAND) : NULL;
}

// ---- Inputs ----

// An input matrix keeps a type of its own until DXC lowers the signature, and is read through calls.
static Inst *matrix_root(const Module *module, const Inst *value) {
    return calls(module, value, HL_MATRIX_ACCESS) ? pointer_root(ir_ref(value, HL_FIRST_OPERAND)) : NULL;
}

static bool is_input(Module *module, const Inst *root) {
    const Inst *matrix = matrix_root(module, root);
    if (matrix) root = matrix;
    return root->op == OpFunctionParameter && root->flags & FLAG_INPUT;
}

static const Metadata *annotation_of(const Module *module, const Function *function) {
    const Metadata *lists = metadata_named(module, "dx.typeAnnotations");
    for (uint32_t i = 0; i < metadata_count(lists); i++) {
        const Metadata *list = metadata_operand(module, lists, i);
        if (metadata_integer(metadata_operand(module, list, 0), 0) != FUNCTION_ANNOTATIONS) continue;
        for (uint32_t k = 1; k < metadata_count(list); k += 2)
            if (metadata_value(metadata_operand(module, list, k)) == function->inst)
                return metadata_operand(module, list, k + 1);
    }
    return NULL;
}

// Does an instruction do more with the pointer in an operand than read through it?
static bool may_write(const Module *module, const Inst *inst, uint32_t operand) {
    if (calls(module, inst, HL_MATRIX_ACCESS)) return false;
    return !op_has(inst->op, TRAIT_DEBUG) && (operand || (inst->op != OpLoad && !op_is_access_chain(inst->op)));
}

// Also names each input after its semantic, for messages alone.
static void mark_inputs(Module *module, const Function *function) {
    const Metadata *annotation = annotation_of(module, function);
    for (uint32_t i = 0; i < function->params.count; i++) {
        Inst *parameter = function->params.items[i];
        const Metadata *about = metadata_operand(module, annotation, i + 1);
        if (metadata_integer(metadata_operand(module, about, PARAMETER_DIRECTION), 0) != DIRECTION_OUT)
            parameter->flags |= FLAG_INPUT;
        const Metadata *properties = metadata_operand(module, about, PARAMETER_PROPERTIES);
        const char *semantic = metadata_string(metadata_tagged(module, properties, SEMANTIC_TAG));
        if (semantic && !name_of(module, parameter, NO_MEMBER)) name_set(module, parameter, NO_MEMBER, semantic);
    }
    FOR_EACH_INST(inst, function) {
        for (uint32_t i = 0; i < inst->ref_count; i++) {
            if (!type_pointee(ir_ref(inst, i)->type) || !may_write(module, inst, i)) continue;
            Inst *root = pointer_root(ir_ref(inst, i)), *matrix = matrix_root(module, root);
            if (is_input(module, root)) (matrix ? matrix : root)->flags &= (uint16_t)~FLAG_INPUT;
        }
    }
}

// ---- Rebuilding an operand ----

// Is `inst` an input, or made of the lanes of values that carry `direct`?
static bool is_direct(Module *module, const Inst *inst, uint32_t direct) {
    if (inst->op == OpLoad) return is_input(module, pointer_root(ir_ref(inst, 0)));
    if (inst->op != OpCompositeExtract && inst->op != OpCompositeInsert && inst->op != OpVectorShuffle)
        return is_input(module, inst);
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const Inst *operand = ir_ref(inst, i);
        if (type_is_aggregate(operand->type) || (operand->block && operand->mark != direct)) return false;
    }
    return true;
}

typedef struct Evaluation {
    Inst *call;
    Place *lanes;   // the scalar of an input that each lane copies
    bool is_direct; // DXC can follow the operand as it is
} Evaluation;

typedef VECTOR(Evaluation) Evaluations;

static Evaluations list_evaluations(Module *module, const Function *function) {
    const uint32_t direct = ir_new_mark(module);
    Evaluations found = {0};
    for (uint32_t i = 0; i < function->params.count; i++) function->params.items[i]->mark = direct;
    FOR_EACH_INST(inst, function) {
        if (is_direct(module, inst, direct)) inst->mark = direct;
        const Inst *operand = interpolant_of(module, inst);
        if (operand) VECTOR_PUSH(module->scratch, found, (Evaluation){inst, NULL, operand->mark == direct});
    }
    return found;
}

static _Noreturn void fail_too_early(Module *module, const Inst *call) {
    ir_fail_at(module, call, HONE_ERROR_UNSUPPORTED,
               "the operand to interpolate passes through a call, a matrix or a parameter that is written to; run hone "
               "in place of DXC's hlsl-dxil-legalize-eval-operations, when it has lowered those");
}

// Is an origin that is no input one that DXC's earlier passes would have seen through?
static bool hides_origin(const Module *module, const Inst *root) {
    if (root->op == OpVariable)
        return ir_literal(root, 0) == StorageClassFunction || ir_literal(root, 0) == StorageClassPrivate;
    const Inst *matrix = matrix_root(module, root);
    return root->op == OpFunctionParameter || root->op == OpFunctionCall || (matrix && matrix->op != OpDxilIntrinsic);
}

// A constant buffer is read through a pointer that calls derive from its variable, whose name suits a message.
static void name_after_resource(Module *module, Inst *root) {
    const Inst *source = root;
    while (source->op == OpDxilIntrinsic && source->ref_count > HL_FIRST_OPERAND)
        source = pointer_root(ir_ref(source, HL_FIRST_OPERAND));
    const char *name = source != root ? name_of(module, source, NO_MEMBER) : NULL;
    if (name) name_set(module, root, NO_MEMBER, name);
}

static void trace_lane(Tracer *tracer, const Inst *call, const Place *part, Place *input) {
    Module *module = tracer->module;
    const Origins *origins = trace_origins(tracer, part);
    for (uint32_t i = 0; i < origins->places.count; i++) {
        Inst *root = origins->places.items[i]->root;
        if (is_input(module, root)) continue;
        if (hides_origin(module, root)) fail_too_early(module, call);
        name_after_resource(module, root);
    }
    const char *fault = trace_interpolant(tracer, call, part, is_input, input);
    if (fault) ir_fail_at(module, call, HONE_ERROR_ILLEGAL, "%s", fault);

    Place whole = *input;
    const bool chooses_lane = whole.depth && !whole.path[--whole.depth].known;
    const Inst *root = input->root;
    const bool is_stale =
        root->op != OpFunctionParameter &&
        (!block_dominates(root->block, call->block) || (root->block == call->block && root->id > call->id) ||
         (root->block->index && root->block->index >= origins->first_loop));
    if (place_type(input) != type_scalar(part->root->type) || (!type_pointee(root->type) && input->depth > 1))
        ir_fail_at(module, call, HONE_ERROR_ILLEGAL, "the operand does not have its input's type");
    if (is_stale || (chooses_lane && (!type_pointee(root->type) || place_type(&whole)->op == OpTypeVector)))
        ir_fail_at(module, call, HONE_ERROR_ILLEGAL, "the component to interpolate is chosen at run time");
}

// A lane that is never set may have any value, so it takes that of one that is.
static void trace_evaluation(Tracer *tracer, Evaluation *evaluation) {
    Module *module = tracer->module;
    Inst *operand = ir_ref(evaluation->call, HL_FIRST_OPERAND);
    if (type_is_aggregate(operand->type) || type_pointee(operand->type)) fail_too_early(module, evaluation->call);
    const uint32_t count = type_lanes(operand->type);
    Place *lanes = evaluation->lanes = ARENA_ZEROED(module->scratch, Place, count);
    const Place *last_set = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const Place part = {.root = operand, .depth = operand->type->op == OpTypeVector, .path = {index_known(i)}};
        if (!trace_origins(tracer, &part)->places.count && (last_set || i + 1 < count)) continue;
        trace_lane(tracer, evaluation->call, &part, &lanes[i]);
        last_set = &lanes[i];
    }
    for (uint32_t i = 0; last_set && i < count; i++) {
        if (lanes[i].root) continue;
        lanes[i] = *last_set;
        evaluation->is_direct = false;
    }
}

static Inst *emit_input(Module *module, Inst *call, const Place *input) {
    if (type_pointee(input->root->type)) return place_emit_load(module, call, input);
    if (!input->depth) return input->root;
    return ir_emit(module, call, OpCompositeExtract, place_type(input), REFS(input->root),
                   LITERALS(input->path[0].number));
}

static void rebuild_operand(Module *module, const Evaluation *evaluation) {
    Inst *call = evaluation->call, *type = ir_ref(call, HL_FIRST_OPERAND)->type;
    Inst *operand = constant_undef(module, type);
    for (uint32_t i = 0; i < type_lanes(type); i++) {
        Inst *lane = emit_input(module, call, &evaluation->lanes[i]);
        operand = lane->type == type ? lane
                                     : ir_emit(module, call, OpCompositeInsert, type, REFS(lane, operand), LITERALS(i));
    }
    call->refs[HL_FIRST_OPERAND] = operand;
}

static void legalize_evaluations(Module *module, Function *function) {
    const ArenaMark start = arena_mark(module->scratch);
    const Edit edit = edit_begin(module, function);
    if (function->is_entry_point) mark_inputs(module, function);
    promote_interpolants(module, function, function->is_entry_point, interpolant_of, is_input);
    edit_unpin(&edit);
    const Evaluations evaluations = list_evaluations(module, function);
    Tracer tracer = tracer_create(module, function, function->is_entry_point);
    for (uint32_t i = 0; i < evaluations.count; i++) trace_evaluation(&tracer, &evaluations.items[i]);
    for (uint32_t i = 0; i < evaluations.count; i++)
        if (!evaluations.items[i].is_direct) rebuild_operand(module, &evaluations.items[i]);
    edit_end(module, &edit);
    arena_release(module->scratch, start);
}

static bool has_evaluation(Module *module, const Function *function) {
    FOR_EACH_INST(inst, function) {
        if (interpolant_of(module, inst)) return true;
    }
    return false;
}

void dxil_legalize_interpolation(Module *module) {
    if (!dxil_program(module)->high_level) return;
    pin_shared_statics(module);
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (has_evaluation(module, module->functions.items[i]))
            legalize_evaluations(module, module->functions.items[i]);
}
