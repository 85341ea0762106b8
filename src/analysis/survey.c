#include "analysis/survey.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"

// A function whose calls are being followed.
typedef struct Pending {
    Function *function;
    uint32_t first_call, next_call;
} Pending;

typedef VECTOR(Pending) PendingVector;

static void number_function(Survey *survey, Function *function, PendingVector *stack, InstVector *calls) {
    Arena *scratch = survey->module->scratch;
    cfg_update(survey->module, function);
    VECTOR_PUSH(scratch, survey->functions, function);
    VECTOR_PUSH(scratch, *stack, (Pending){function, calls->count, calls->count});
    uint32_t number = survey->count;
    for (uint32_t i = 0; i < function->params.count; i++) function->params.items[i]->note.number = number++;
    for (uint32_t i = 0; i < function->order.count; i++) {
        const Block *block = function->order.items[i];
        for (Inst *inst = block->reachable ? block->first : NULL; inst; inst = inst->next) {
            inst->note.number = number++;
            if (calls_body(inst)) VECTOR_PUSH(scratch, *calls, inst);
            if (is_variable(inst) || inst->op >= OP_DIALECT_FIRST) VECTOR_PUSH(scratch, survey->origins, inst);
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

// Room that is not used costs little, and growing copies everything.
static uint32_t expected_nodes(const Survey *survey) {
    const uint64_t expanded = survey->routines[survey->interface->roots[0]->index].expanded;
    const uint64_t instructions = expanded > 8ULL * survey->count ? 8ULL * survey->count : expanded;
    return (uint32_t)(3 * instructions) + 2 * (survey->count + survey->sources.count + survey->outputs.count);
}

Survey survey_create(Module *module, const Queries *queries, Interface *interface) {
    Survey survey = {.module = module, .queries = queries, .interface = interface};
    survey.routines = ARENA_ZEROED(module->scratch, Routine, module->functions.count);
    follow_calls(&survey, interface->roots[0]);
    Function *second = interface->roots[1];
    if (second && !survey.routines[second->index].seen) follow_calls(&survey, second);
    survey.sources.count = interface->inputs.count + 1;
    survey.outputs.count = interface->outputs.count + 1;
    survey.graph = graph_create(module->scratch, expected_nodes(&survey));
    survey.sources.first = graph_add(&survey.graph, NULL, ROLE_LINK, survey.sources.count);
    survey.outputs.first = graph_add(&survey.graph, NULL, ROLE_LINK, survey.outputs.count);
    return survey;
}

void survey_note_dynamic(Survey *survey, const Port *port, uint32_t scalar) {
    if (port->kind == PORT_VIEW) return;
    Interface *interface = survey->interface;
    const ScalarVector *scalars = port->kind == PORT_INPUT ? &interface->inputs : &interface->outputs;
    const hone_scalar *indexed = &scalars->items[port->first + scalar];
    interface->elements.items[indexed->element].dynamic_mask |= 1U << indexed->component % 32;
}
