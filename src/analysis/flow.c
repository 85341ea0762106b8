// Walks the spots in order, and joins values and memory where paths meet.
#include "analysis/flow_state.h"

// What a spot leaves to its successors.
typedef struct Exit {
    State state;
    Value returned;
    State open; // of a loop's header
} Exit;

typedef struct Walk {
    Flow *flow;
    Exit *exits;         // by spot
    uint32_t *positions; // by the number of a terminator: where its spot is among the current join's predecessors
    uint32_t *inputs;    // room for those of any join
} Walk;

// `phi` may be a call, whose returns meet.
static Tree join_inputs(Walk *walk, uint32_t spot, const Inst *phi, Tree open) {
    const Literals inputs = {walk->inputs, spot_predecessors(&walk->flow->spots, spot).count};
    const Join join = {.spot = spot, .phi = phi, .is_wide = spot_is_wide(&walk->flow->spots, spot)};
    return tree_join(&walk->flow->forest, &join, phi->type, inputs, open);
}

// Joins the slots and the phis. At a loop's header they are open already, and this closes them.
static State join(Walk *walk, uint32_t spot, bool closes) {
    Flow *flow = walk->flow;
    const Literals preds = spot_predecessors(&flow->spots, spot);
    Inst *first = flow->spots.all.items[spot].first;
    for (uint32_t i = 0; first && first->op == OpPhi && i < preds.count; i++) {
        const Inst *terminator = flow->spots.all.items[preds.items[i]].last;
        if (terminator) walk->positions[terminator->note.number] = i;
    }
    for (Inst *phi = first; phi && phi->op == OpPhi; phi = phi->next) {
        memset(walk->inputs, 0, preds.count * sizeof(uint32_t));
        for (uint32_t i = 0; i < phi_count(phi); i++) {
            const Block *from = phi_block(phi, i);
            const uint32_t position = from->reachable ? walk->positions[from->last->note.number] : preds.count;
            if (position < preds.count) walk->inputs[position] = tree_of(flow, phi_value(phi, i));
        }
        const Tree joined = join_inputs(walk, spot, phi, closes ? tree_of(flow, phi) : NO_NODE);
        *value_of(flow, phi) = (Value){joined, NO_PLACE};
    }
    for (uint32_t i = 0; i < preds.count; i++) walk->inputs[i] = walk->exits[preds.items[i]].state;
    const Join here = {spot, first && !first->prev ? first->block : NULL, NULL, spot_is_wide(&flow->spots, spot)};
    return slots_join(&flow->slots, &here, (Literals){walk->inputs, preds.count}, walk->exits[spot].open);
}

static void probe_result(Flow *flow, Inst *inst) {
    if (!flow->probe_results) return;
    const Probe probe = {inst, whole_of(flow, inst), flow->control};
    VECTOR_PUSH(flow->graph->arena, flow->probes.results, probe);
}

static void enter(Walk *walk, uint32_t index) {
    Flow *flow = walk->flow;
    const Spot *spot = &flow->spots.all.items[index];
    const Literals preds = spot_predecessors(&flow->spots, index);
    flow->control = spot_control(&flow->spots, index);
    const bool runs_on = preds.count == 1 && preds.items[0] == index - 1 &&
                         list_size(flow->spots.edges.successors, index - 1) == 1; // nothing else needs the state
    flow->slots.epoch += !runs_on;
    if (spot_latch(&flow->spots, index) != NO_VERTEX) {
        flow->state = walk->exits[index].open = slots_open(&flow->slots);
        for (Inst *phi = spot->first; phi->op == OpPhi; phi = phi->next)
            *value_of(flow, phi) = (Value){tree_open(&flow->forest, phi->type), NO_PLACE};
    } else if (preds.count == 1 && (!spot->first || spot->first->op != OpPhi)) {
        flow->state = walk->exits[preds.items[0]].state;
    } else if (index) {
        flow->state = join(walk, index, false);
    }
    if (!spot->call) return;
    for (uint32_t i = 0; i < preds.count; i++) walk->inputs[i] = walk->exits[preds.items[i]].returned.tree;
    const Tree result = join_inputs(walk, index, spot->call, NO_NODE);
    *value_of(flow, spot->call) =
        (Value){result, preds.count == 1 ? walk->exits[preds.items[0]].returned.place : NO_PLACE};
    probe_result(flow, spot->call);
}

static void leave(Walk *walk, uint32_t index, Inst *last) {
    Flow *flow = walk->flow;
    if (last->op == OpBranchConditional || last->op == OpSwitch) {
        graph_link(flow->graph, spot_decision(&flow->spots, index), whole_of(flow, ir_ref(last, 0)));
    } else if (is_return(last)) {
        if (last->ref_count) walk->exits[index].returned = *value_of(flow, ir_ref(last, 0));
        const NodeRange locals = flow->locals[last->block->function->index];
        flow->state = slots_clear(&flow->slots, flow->state, locals);
    } else if (calls_body(last)) {
        const InstVector params = call_target(last)->params;
        for (uint32_t i = 0; i < params.count && i + 1 < last->ref_count; i++) {
            const Value argument = *value_of(flow, ir_ref(last, i + 1));
            *value_of(flow, params.items[i]) = argument;
            probe_result(flow, params.items[i]);
        }
        return;
    } else if (last->op != OpBranch && last->op != OpUnreachable) {
        flow_run(flow, last);
    }
    probe_result(flow, last);
}

static void run_spot(Walk *walk, uint32_t index) {
    Flow *flow = walk->flow;
    const Spot *spot = &flow->spots.all.items[index];
    enter(walk, index);
    for (Inst *inst = spot->first; inst != spot->last; inst = inst->next) {
        if (op_has(inst->op, TRAIT_DEBUG)) continue;
        if (inst->op != OpPhi) {
            const Value value = flow_run(flow, inst);
            flow->values.items[inst->note.number] = value;
        }
        probe_result(flow, inst);
    }
    if (spot->last) leave(walk, index, spot->last);
    walk->exits[index].state = flow->state;
    FOR_LIST(header, flow->spots.edges.successors, index) {
        if (spot_latch(&flow->spots, *header) == index) join(walk, *header, true);
    }
}

static void walk_spots(Flow *flow) {
    Survey *survey = flow->survey;
    Arena *arena = flow->graph->arena;
    Walk walk = {.flow = flow,
                 .exits = ARENA_ZEROED(arena, Exit, flow->spots.all.count),
                 .positions = ARENA_ZEROED(arena, uint32_t, survey->count),
                 .inputs = ARENA_ARRAY(arena, uint32_t, flow->spots.all.count)};
    flow->values.count = survey->count;
    flow->values.capacity = survey->count + flow->module->globals.count;
    flow->values.items = ARENA_ZEROED(arena, Value, flow->values.capacity);
    VECTOR_START(arena, flow->forest.forks, survey->expected);
    VECTOR_START(arena, flow->forest.choices, survey->expected / 4);
    VECTOR_START(arena, flow->forest.choice_inputs, survey->expected / 2);
    VECTOR_START(arena, flow->slots.pages, survey->expected / 4);
    VECTOR_START(arena, flow->places, survey->expected / 4);
    flow->probes.origin = graph_add(flow->graph, NULL, ROLE_LINK, 1);
    flow->discards = graph_add(flow->graph, NULL, ROLE_LINK, 1);
    memory_start(flow);
    for (uint32_t index = 0; index < flow->spots.all.count; index++) run_spot(&walk, index);
    if (survey->interface->stage != HONE_STAGE_GEOMETRY) outputs_leave(flow, HONE_NONE, flow->discards);
    graph_link(flow->graph, survey_effects(survey), flow->discards);
    for (uint32_t i = 0; i < flow->forest.choices.count; i++) {
        const Choice choice = flow->forest.choices.items[i];
        if (choice_settle(&flow->forest, choice))
            spots_gate(&flow->spots, choice.spot, flow->forest.choice_inputs.items + choice.first, choice.node);
    }
}

// A walk that meets a pointer of unknown origin is repeated with coarser memory, unless none of that kind holds
// anything.
Probes flow_build(Survey *survey, Question question, bool probe_results) {
    const ArenaMark start = arena_mark(survey->module->scratch);
    for (uint32_t merged_kinds = 0;;) {
        survey_start_graph(survey);
        Flow flow = {.survey = survey,
                     .module = survey->module,
                     .graph = &survey->graph,
                     .question = question,
                     .spots = spots_create(survey),
                     .forest.graph = &survey->graph,
                     .slots.forest = &flow.forest,
                     .probe_results = probe_results,
                     .mark = ir_new_mark(survey->module),
                     .stray_kinds = merged_kinds,
                     .filled_kinds = merged_kinds | 1U << MEMORY_INPUT | 1U << MEMORY_PRIVATE};
        walk_spots(&flow);
        if ((flow.stray_kinds & flow.filled_kinds) == merged_kinds) return flow.probes;
        merged_kinds = flow.stray_kinds;
        arena_release(survey->module->scratch, start);
    }
}
