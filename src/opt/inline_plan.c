// Decides which functions to inline: all for speed, and for size those that legality needs or that cost less that way.
#include "ir/types.h"
#include "legal/legalize.h"
#include "opt/inline.h"
#include "opt/passes.h"

// The calls to `caller` must have been inspected.
static void inspect_arguments(InlinePlan *plan, const Function *caller) {
    const bool caller_overlaps = plan->callees[caller->index].arguments_overlap;
    for (uint32_t i = 0; i < caller->calls.count; i++) {
        const Inst *call = caller->calls.items[i];
        if (!call_is_live(call)) continue;
        const Function *callee = call_target(call);
        Callee *facts = &plan->callees[callee->index];
        facts->arguments_overlap |= arguments_may_overlap(plan->module, call);
        for (uint32_t k = 0; k < callee->params.count; k++) {
            const Inst *argument = ir_ref(call, k + 1);
            const bool is_mistyped = argument->type != callee->params.items[k]->type; // DXC passes globals so
            const bool is_handed_on = caller_overlaps && pointer_root(ir_ref(call, k + 1))->op == OpFunctionParameter;
            facts->arguments_overlap |= is_mistyped || is_handed_on;
            facts->illegal_argument |= is_mistyped || (type_pointee(argument->type) && argument->op != OpVariable);
        }
    }
}

InlinePlan plan_start(Module *module, uint32_t engines) {
    InlinePlan plan = {module, .count = module->functions.count, .engines = engines};
    plan.graph = call_graph_build(module, module->arena, !(engines & (ENGINE_INLINE | ENGINE_DROP_UNUSED)));
    plan.callees = ARENA_ARRAY(module->arena, Callee, plan.count);
    for (uint32_t i = 0; i < plan.count; i++)
        plan.callees[i] = (Callee){.sites_left = plan.graph.nodes[i].call_sites + plan.graph.nodes[i].pinned};
    for (uint32_t i = plan.graph.callees_first.count; i-- > 0;)
        inspect_arguments(&plan, plan.graph.callees_first.items[i]);
    return plan;
}

static bool forbids_inlining(const Function *function) {
    return ir_literal(function->inst, 0) & FunctionControlDontInline;
}

Verdict plan_verdict(const InlinePlan *plan, const Function *function) {
    const CallNode *node = &plan->graph.nodes[function->index];
    if (!(plan->engines & ENGINE_INLINE) || !node->call_sites || function->is_entry_point ||
        (node->called_from_continue && !can_return_from_continue(function)))
        return VERDICT_KEEP;
    if (forbids_inlining(function)) return plan->engines & ENGINE_INTERPOLATION ? VERDICT_MEASURE : VERDICT_KEEP;
    if (node->call_sites == 1 && !node->pinned) return VERDICT_MOVE;
    return plan->engines & ENGINE_FOR_SIZE ? VERDICT_MEASURE : VERDICT_COPY;
}

// Estimates, in words. Accesses to parameters and Private variables mostly vanish on inlining.
static bool is_smaller_inlined(const Function *function, uint32_t sites) {
    enum { FUNCTION_WORDS = 20, PARAMETER_WORDS = 7, CALL_WORDS = 4, POINTER_ARGUMENT_WORDS = 12 };
    uint64_t body = 0;
    uint64_t vanishing = 0;
    for (uint32_t i = 0; i < function->order.count; i++) {
        body += i ? 4 : 0;
        for (const Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            if (op_has(inst->op, TRAIT_DEBUG) || is_return(inst)) continue;
            const bool is_access = inst->op == OpLoad || inst->op == OpStore || op_is_access_chain(inst->op);
            const Inst *root = is_access ? pointer_root(ir_ref(inst, 0)) : inst;
            const bool vanishes =
                is_access && (root->op == OpFunctionParameter || (!root->block && is_local_variable(root, true)));
            *(vanishes ? &vanishing : &body) += 3U + inst->ref_count + inst->literal_count + 2U * op_is_glsl(inst->op);
        }
    }
    uint64_t call = CALL_WORDS;
    for (uint32_t i = 0; i < function->params.count; i++)
        call += type_pointee(function->params.items[i]->type) ? POINTER_ARGUMENT_WORDS : 1;
    const uint64_t kept = body + vanishing + FUNCTION_WORDS + PARAMETER_WORDS * function->params.count + sites * call;
    return sites * body <= kept;
}

bool plan_accepts(const InlinePlan *plan, const Function *function) {
    if (plan->engines & ENGINE_INTERPOLATION &&
        (plan_of(plan, function)->illegal_argument || is_illegal_alone(plan->module, function)))
        return true;
    return !forbids_inlining(function) && is_smaller_inlined(function, plan_of(plan, function)->sites_left);
}
