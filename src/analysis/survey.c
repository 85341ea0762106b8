#include "analysis/survey.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "ir/types.h"

// A function whose calls are being followed.
typedef struct Pending {
    Function *function;
    uint32_t first_call, next_call;
} Pending;

typedef VECTOR(Pending) PendingVector;

// A variable is among the first instructions of its function, so its number leads to its origin.
static void note_uses(Survey *survey, const Inst *inst, uint32_t number_of_origin_0) {
    for (uint32_t i = inst->ref_count; i-- && !op_has(inst->op, TRAIT_DEBUG);) {
        const Inst *variable = ir_ref(inst, i);
        if (variable->op != OpVariable || !variable->block) continue;
        const uint32_t index = (uint32_t)variable->note.number - number_of_origin_0;
        if (index >= survey->origins.count || survey->origins.items[index].inst != variable) continue;
        Origin *origin = &survey->origins.items[index];
        if (!origin->is_used && inst->op == OpStore && i == 0) origin->scope = inst->block;
        if (origin->scope && !block_dominates(origin->scope, inst->block)) origin->scope = NULL;
        origin->is_used = true;
    }
}

static void number_function(Survey *survey, Function *function, PendingVector *stack, InstVector *calls) {
    Arena *scratch = survey->module->scratch;
    cfg_update(survey->module, function);
    VECTOR_PUSH(scratch, survey->functions, function);
    VECTOR_PUSH(scratch, *stack, (Pending){function, calls->count, calls->count});
    uint32_t number = survey->count;
    for (uint32_t i = 0; i < function->params.count; i++) function->params.items[i]->note.number = number++;
    const uint32_t number_of_origin_0 = number - survey->origins.count;
    const bool has_variables = is_variable(function->entry->first);
    for (uint32_t i = 0; i < function->order.count; i++) {
        const Block *block = function->order.items[i];
        for (Inst *inst = block->reachable ? block->first : NULL; inst; inst = inst->next) {
            inst->note.number = number++;
            if (calls_body(inst)) VECTOR_PUSH(scratch, *calls, inst);
            if (is_variable(inst) || inst->op >= OP_DIALECT_FIRST)
                VECTOR_PUSH(scratch, survey->origins, (Origin){.inst = inst});
            if (has_variables) note_uses(survey, inst, number_of_origin_0);
        }
    }
    const uint32_t count = number - survey->count;
    survey->routines[function->index] = (Routine){survey->count, count, .seen = true};
    survey->count = number;
}

static void follow_calls(Survey *survey, Function *root) {
    PendingVector stack = {0};
    InstVector calls = {0};
    number_function(survey, root, &stack, &calls);
    while (stack.count) {
        Pending *top = &VECTOR_LAST(stack);
        Routine *caller = &survey->routines[top->function->index];
        if (top->next_call == calls.count) {
            caller->finished = true;
            calls.count = VECTOR_POP(stack).first_call;
            continue;
        }
        const Inst *call = calls.items[top->next_call];
        const Routine *callee = &survey->routines[call_target(call)->index];
        if (!callee->seen) {
            number_function(survey, call_target(call), &stack, &calls);
            continue;
        }
        if (!callee->finished) ir_fail_at(survey->module, call, HONE_ERROR_INVALID, "this call is recursive");
        caller->expanded += callee->expanded;
        if (caller->expanded > UINT32_MAX) caller->expanded = UINT32_MAX;
        top->next_call++;
    }
}

Survey survey_create(Module *module, const Queries *queries, Interface *interface) {
    Survey survey = {.module = module, .queries = queries, .interface = interface};
    survey.routines = ARENA_ZEROED(module->scratch, Routine, module->functions.count);
    follow_calls(&survey, interface->roots[0]);
    Function *second = interface->roots[1];
    if (second && !survey.routines[second->index].seen) follow_calls(&survey, second);
    survey.sources.count = interface->inputs.count + 1;
    survey.outputs.count = interface->outputs.count + 1;
    const uint64_t expanded = survey.routines[interface->roots[0]->index].expanded;
    survey.expected = (uint32_t)(expanded > 8ULL * survey.count ? 8ULL * survey.count : expanded);
    return survey;
}

static void pass_through(Survey *survey) {
    const Interface *interface = survey->interface;
    uint32_t sources[HONE_VIEW_SCALARS] = {NO_NODE};
    for (uint32_t i = 0; i < interface->inputs.count; i++)
        if (interface->inputs.items[i].packed < HONE_VIEW_SCALARS)
            sources[interface->inputs.items[i].packed] = survey->sources.first + i;
    for (uint32_t i = 0; i < interface->outputs.count; i++) {
        const hone_scalar *output = &interface->outputs.items[i];
        if (output->packed < HONE_VIEW_SCALARS && !interface->elements.items[output->element].per_patch)
            graph_link(&survey->graph, survey->outputs.first + i, sources[output->packed]);
    }
}

void survey_start_graph(Survey *survey) {
    const uint32_t ends = survey->sources.count + survey->outputs.count;
    survey->graph = graph_create(survey->module->scratch, 3 * survey->expected + 2 * (survey->count + ends));
    survey->sources.first = graph_add(&survey->graph, NULL, ROLE_LINK, survey->sources.count);
    survey->outputs.first = graph_add(&survey->graph, NULL, ROLE_LINK, survey->outputs.count);
    if (survey->interface->passes_through) pass_through(survey);
}

void survey_note_dynamic(Survey *survey, const Port *port, uint32_t scalar) {
    if (port->kind == PORT_VIEW) return;
    Interface *interface = survey->interface;
    const ScalarVector *scalars = port->kind == PORT_INPUT ? &interface->inputs : &interface->outputs;
    const hone_scalar *indexed = &scalars->items[port->first + scalar];
    interface->elements.items[indexed->element].dynamic_mask |= 1U << indexed->component % 32;
}

Reached survey_reach(Survey *survey, const Access *access) {
    const Port *port = access->port;
    uint32_t row = 0;
    if (!access->row || constant_index(access->row, &row)) {
        const uint32_t scalar = row * port->columns + access->column;
        return row < port->count / port->columns ? (Reached){scalar, scalar + 1, false} : (Reached){0};
    }
    for (uint32_t scalar = access->column; scalar < port->count; scalar += port->columns)
        if (access->value || port->kind == PORT_INPUT) survey_note_dynamic(survey, port, scalar);
    return (Reached){access->column, port->count, true};
}
