// The edges that DXC's ViewID analysis follows, with its omissions and its false causes. There is one node for each
// instruction, which depends on its operands and on the branches that control its block:
//
//     a load     on every store to the variables that its pointer may come from
//     a call     on the callee's returns, while a parameter depends on nothing
//     a phi      on the branches around a block chosen for each constant input, and on none for other inputs
//     an output  on the stored value and the branches around the store, but not on its row
#include "analysis/deps.h"
#include "analysis/digraph.h"

// Which input of the current phi a block stands for.
typedef struct Claim {
    const Inst *phi, *value; // `value` is NULL where inputs clash
    bool climbed;            // its anchor has been found
} Claim;

typedef struct Builder {
    Survey *survey;
    Graph *graph;
    uint32_t mark;
    uint32_t insts, returns; // the nodes of instruction 0 and of function 0's result
    uint32_t *helpers;       // by instruction number: see helpers_of
    // Of the current function:
    uint32_t controls; // the node of block 0
    Claim *claims;     // by Block.index
    bool escapes;      // something other than a pointer is made from a pointer
} Builder;

enum { STORES_BEHIND, STORES_AHEAD, HELPER_COUNT };

static bool is_pointer(const Inst *value) { return value->type->op == OpTypePointer; }

static uint32_t node_of(const Builder *builder, const Inst *value) {
    return value->block && value->op != OpLabel ? builder->insts + (uint32_t)value->note.number : NO_NODE;
}

// Two nodes stand between a pointer and memory, so that there is no edge for each pair of a load and a store:
// STORES_BEHIND leads back to the pointer's variables, and STORES_AHEAD on through its users to the stores.
static uint32_t helpers_of(Builder *builder, Inst *value) {
    const bool known = value->block ? builder->helpers[value->note.number] != NO_NODE : value->mark == builder->mark;
    if (known) return value->block ? builder->helpers[value->note.number] : (uint32_t)value->note.number;
    const uint32_t first = graph_add(builder->graph, NULL, ROLE_LINK, HELPER_COUNT);
    if (value->block) {
        builder->helpers[value->note.number] = first;
    } else {
        value->mark = builder->mark;
        value->note.number = first;
    }
    graph_link(builder->graph, first + STORES_BEHIND, first + STORES_AHEAD);
    return first;
}

static void link_memory(Builder *builder, Inst *inst, uint32_t does) {
    const uint32_t node = node_of(builder, inst);
    const bool accesses = inst->ref_count && (inst->op == OpLoad || inst->op == OpStore || (does & DOES_ATOMIC));
    if (accesses && inst->op != OpStore)
        graph_link(builder->graph, node, helpers_of(builder, ir_ref(inst, 0)) + STORES_BEHIND);
    if (inst->op == OpLoad || inst->op == OpPhi || !(accesses || is_pointer(inst) || builder->escapes)) return;
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        Inst *operand = ir_ref(inst, i);
        if (!is_pointer(operand) && !(builder->escapes && node_of(builder, operand))) continue;
        const uint32_t from = helpers_of(builder, operand);
        graph_link(builder->graph, from + STORES_AHEAD, accesses ? node : helpers_of(builder, inst) + STORES_AHEAD);
        if (!accesses && is_pointer(operand))
            graph_link(builder->graph, helpers_of(builder, inst) + STORES_BEHIND, from + STORES_BEHIND);
    }
}

// Each input claims the dominators of its predecessor, in the order of the operands, until it meets another's claim.
static void claim_blocks(Builder *builder, const Inst *phi) {
    for (uint32_t i = 0; i < phi_count(phi); i++)
        if (phi_block(phi, i)->reachable)
            builder->claims[phi_block(phi, i)->index] = (Claim){phi, phi_value(phi, i), false};
    for (uint32_t i = 0; i < phi_count(phi); i++) {
        const Inst *value = phi_value(phi, i);
        const Block *block = phi_block(phi, i);
        while (block->idom && block != value->block && block != phi->block->idom) {
            block = block->idom;
            Claim *claim = &builder->claims[block->index];
            if (claim->phi == phi) {
                // Of two constants the first keeps the block.
                if (claim->value && claim->value != value && (claim->value->block || value->block)) claim->value = NULL;
                break;
            }
            *claim = (Claim){phi, value, false};
        }
    }
}

static void link_phi(Builder *builder, Inst *phi) {
    const uint32_t node = node_of(builder, phi);
    bool claimed = false;
    for (uint32_t i = 0; i < phi_count(phi); i++) {
        Inst *value = phi_value(phi, i);
        const Block *anchor = phi_block(phi, i);
        if (!anchor->reachable) continue;
        graph_link(builder->graph, node, node_of(builder, value));
        if (is_pointer(phi) || (builder->escapes && value->block)) {
            const uint32_t from = helpers_of(builder, value), to = helpers_of(builder, phi);
            graph_link(builder->graph, from + STORES_AHEAD, to + STORES_AHEAD);
            graph_link(builder->graph, to + STORES_BEHIND, from + STORES_BEHIND);
        }
        if (value->block) continue;
        if (!claimed) claim_blocks(builder, phi);
        claimed = true;
        // The constant is taken to be assigned in the highest block that it holds. If that dominates the phi, it holds
        // all the way to the entry, which no branch controls.
        for (const Block *block = anchor; anchor && builder->claims[block->index].value == value; block = block->idom) {
            anchor = block == phi->block->idom || builder->claims[block->index].climbed ? NULL : block;
            builder->claims[block->index].climbed = true;
        }
        if (anchor) graph_link(builder->graph, node, builder->controls + anchor->index);
    }
}

static void link_port(Builder *builder, const Inst *inst) {
    Survey *survey = builder->survey;
    const Access access = survey->queries->access(survey->module, survey->interface, inst);
    if (!access.port || access.unseen_by_dxc) return;
    uint32_t node = node_of(builder, inst);
    if (access.value) {
        node = graph_add_effect(builder->graph, inst, ROLE_WRITE, node_of(builder, access.value),
                                builder->controls + inst->block->index);
    } else {
        builder->graph->nodes.items[node].role = ROLE_READ;
    }
    const Reached reached = survey_reach(survey, &access);
    for (uint32_t scalar = reached.first; scalar < reached.end; scalar += access.port->columns) {
        const uint32_t end = survey_port(survey, access.port) + scalar;
        graph_link(builder->graph, access.value ? end : node, access.value ? node : end);
    }
}

static void link_inst(Builder *builder, Inst *inst) {
    const Survey *survey = builder->survey;
    Graph *graph = builder->graph;
    const uint32_t node = node_of(builder, inst);
    Node *record = &graph->nodes.items[node];
    record->inst = inst;
    if (inst == inst->block->last && block_successor_count(inst->block)) record->role = ROLE_BRANCH;
    if (inst->op == OpStore) record->role = ROLE_WRITE;
    if (inst->op == OpLoad) record->role = ROLE_READ;
    if (graph->nodes.items[builder->controls + inst->block->index].edges)
        graph_link(graph, node, builder->controls + inst->block->index);
    if (inst->op == OpPhi) {
        record->role = ROLE_CHOICE;
        link_phi(builder, inst);
        return;
    }
    for (uint32_t i = 0; i < inst->ref_count; i++) graph_link(graph, node, node_of(builder, ir_ref(inst, i)));
    if (inst->op == OpReturnValue) graph_link(graph, builder->returns + inst->block->function->index, node);
    if (calls_body(inst)) graph_link(graph, node, builder->returns + call_target(inst)->index);

    const uint32_t does = inst->op >= OP_DIALECT_FIRST ? survey->queries->does(survey->module, inst) : 0;
    if (does & DOES_PORT) link_port(builder, inst);
    link_memory(builder, inst, does);
}

// DXC takes whatever is computed from a call's result for a use of the pointers that the call was given.
static bool has_escaping_pointer(const Function *function) {
    for (uint32_t index = 0; index < function->calls.count; index++) {
        const Inst *call = function->calls.items[index];
        for (uint32_t i = 1; call->type->op != OpTypeVoid && i < call->ref_count; i++)
            if (is_pointer(ir_ref(call, i))) return true;
    }
    return false;
}

static void link_function(Builder *builder, Function *function) {
    Module *module = builder->survey->module;
    const Dominance control = function_post_dominance(module, module->scratch, function, false);
    builder->controls = graph_add(builder->graph, NULL, ROLE_LINK, function->order.count);
    builder->claims = ARENA_ZEROED(module->scratch, Claim, function->order.count);
    builder->escapes = has_escaping_pointer(function);
    for (uint32_t index = 0; index < function->order.count; index++) {
        const Block *block = function->order.items[index];
        if (!block->reachable) continue;
        FOR_LIST(decider, control.frontiers, index) {
            const Inst *branch = function->order.items[*decider]->last;
            graph_link(builder->graph, builder->controls + index, node_of(builder, branch));
        }
        for (Inst *inst = block->first; inst; inst = inst->next)
            if (!op_has(inst->op, TRAIT_DEBUG)) link_inst(builder, inst);
    }
}

void dxc_edges_build(Survey *survey) {
    Module *module = survey->module;
    survey_start_graph(survey);
    Builder builder = {.survey = survey, .graph = &survey->graph, .mark = ir_new_mark(module)};
    builder.insts = graph_add(builder.graph, NULL, ROLE_VALUE, survey->count);
    builder.returns = graph_add(builder.graph, NULL, ROLE_CHOICE, module->functions.count);
    builder.helpers = ARENA_ZEROED(module->scratch, uint32_t, survey->count);
    for (uint32_t i = 0; i < survey->functions.count; i++) link_function(&builder, survey->functions.items[i]);
}
