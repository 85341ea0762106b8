#include "analysis/spots.h"

// A run of a function whose spots are being made.
typedef struct Frame {
    Function *function;
    uint32_t entry;  // its first spot
    uint32_t blocks; // where its blocks start in Expansion.ranges
    uint32_t block;  // the next one to make spots for
    Inst *call;      // in that block, which has just returned; or NULL
} Frame;

typedef struct Expansion {
    Arena *arena;
    Spots *spots;
    VECTOR(Frame) frames;
    ArcVector ranges; // the first and last spot of each block of each open frame
    ArcVector arcs;
    uint32_t returned_from; // the entry of the frame that was closed last
} Expansion;

static void open_frame(Expansion *expansion, Function *function) {
    const uint32_t entry = expansion->spots->all.count;
    if (entry) VECTOR_PUSH(expansion->arena, expansion->arcs, (Arc){entry - 1, entry});
    VECTOR_PUSH(expansion->arena, expansion->frames, (Frame){function, entry, expansion->ranges.count, 0, NULL});
    VECTOR_RESERVE(expansion->arena, expansion->ranges, function->order.count);
    expansion->ranges.count += function->order.count;
}

// Adds the edges of the top frame. Its returns lead to the next spot to be made.
static void close_frame(Expansion *expansion) {
    const Frame frame = VECTOR_POP(expansion->frames);
    const Arc *ranges = expansion->ranges.items + frame.blocks;
    for (uint32_t index = 0; index < frame.function->order.count; index++) {
        const Block *block = frame.function->order.items[index];
        if (!block->reachable) continue;
        for (uint32_t i = 0; i < block->pred_count; i++)
            VECTOR_PUSH(expansion->arena, expansion->arcs,
                        (Arc){ranges[block->preds[i]->index].to, ranges[index].from});
        if (block->idom) expansion->spots->all.items[ranges[index].from].top = ranges[block->idom->index].to;
        if (block_is_loop(block) && block_merge(block)->index != NOT_ORDERED)
            expansion->spots->all.items[ranges[index].from].loop_end = ranges[block_merge(block)->index].from;
        if (is_return(block->last))
            VECTOR_PUSH(expansion->arena, expansion->arcs, (Arc){ranges[index].to, expansion->spots->all.count});
    }
    expansion->ranges.count = frame.blocks;
    expansion->returned_from = frame.entry;
}

static void add_spot(Expansion *expansion, Spot spot, const Function *function) {
    spot.irreducible = function->irreducible;
    VECTOR_PUSH(expansion->arena, expansion->spots->all, spot);
}

static void expand(Expansion *expansion, Function *root) {
    open_frame(expansion, root);
    while (expansion->frames.count) {
        Frame *frame = &VECTOR_LAST(expansion->frames);
        if (frame->block == frame->function->order.count) {
            close_frame(expansion);
            continue;
        }
        const Block *block = frame->function->order.items[frame->block];
        Arc *range = &expansion->ranges.items[frame->blocks + frame->block];
        if (!frame->call) range->from = expansion->spots->all.count;
        if (!block->reachable) {
            frame->block++;
            continue;
        }
        Spot spot = {.first = frame->call ? frame->call->next : block->first, .call = frame->call};
        for (spot.last = spot.first; spot.last->next && !calls_body(spot.last);) spot.last = spot.last->next;
        range->to = expansion->spots->all.count;
        spot.top = spot.call ? expansion->returned_from : range->to;
        add_spot(expansion, spot, spot.call ? call_target(spot.call) : frame->function);
        frame->call = spot.last->next ? spot.last : NULL;
        if (frame->call)
            open_frame(expansion, call_target(spot.last));
        else
            frame->block++;
    }
    add_spot(expansion, (Spot){.top = expansion->returned_from}, root);
}

// Gives the current ballot to each spot from which `header` can be reached again.
static void mark_loop(Spots *spots, uint32_t header) {
    VECTOR_PUSH(spots->graph->arena, spots->pending, (Arc){.to = header});
    while (spots->pending.count) {
        const uint32_t spot = VECTOR_POP(spots->pending).to;
        FOR_LIST(before, spots->edges.predecessors, spot) {
            if (*before <= header || spots->votes[*before].ballot == spots->ballot) continue;
            spots->votes[*before].ballot = spots->ballot;
            VECTOR_PUSH(spots->graph->arena, spots->pending, (Arc){.to = *before});
        }
    }
}

// No branch decides whether the one way out of a loop runs, but they do decide which lanes take it together:
//
//     for (;;) if (WaveReadLaneFirst(id) == id) { colour = textures[id].Sample(s, uv); break; }
static void link_way_out(Spots *spots, uint32_t header) {
    const uint32_t end = spots->all.items[header].loop_end, *parents = spots->control.parents;
    spots->ballot++;
    if (!end && parents[header] <= spot_latch(spots, header)) mark_loop(spots, header);
    for (uint32_t at = parents[header]; at < spots->all.count; at = parents[at]) {
        if ((at < header || at >= end) && spots->votes[at].ballot != spots->ballot) return;
        graph_link(spots->graph, spot_control(spots, at), spot_control(spots, header));
    }
}

static void add_nodes(Spots *spots) {
    spots->nodes = graph_add(spots->graph, NULL, ROLE_LINK, 2 * spots->all.count);
    for (uint32_t spot = 0; spot < spots->all.count; spot++) {
        spots->graph->nodes.items[spot_decision(spots, spot)] = (Node){spots->all.items[spot].last, 0, ROLE_BRANCH};
        FOR_LIST(decider, spots->control.frontiers, spot) {
            graph_link(spots->graph, spot_control(spots, spot), spot_control(spots, *decider));
            graph_link(spots->graph, spot_control(spots, spot), spot_decision(spots, *decider));
        }
        if (spot_latch(spots, spot) != NO_VERTEX) link_way_out(spots, spot);
    }
}

Spots spots_create(Survey *survey) {
    Module *module = survey->module;
    Spots spots = {.graph = &survey->graph};
    Expansion expansion = {.arena = module->scratch, .spots = &spots};
    VECTOR_START(module->scratch, spots.all, survey->expected / 3);
    VECTOR_START(module->scratch, expansion.arcs, survey->expected / 2);
    for (size_t i = 0; i < COUNT_OF(survey->interface->roots) && survey->interface->roots[i]; i++) {
        Function *root = survey->interface->roots[i];
        const uint32_t limit = module->context->limits.instructions;
        if (survey->routines[root->index].expanded > (uint64_t)limit + survey->count)
            context_fail(module->context, HONE_ERROR_LIMIT,
                         "following each call would add instructions past the limit of %u", limit);
        expand(&expansion, root);
    }
    spots.edges = digraph_create(module->scratch, spots.all.count, expansion.arcs);
    spots.control = digraph_post_dominance(module->scratch, &spots.edges, true);
    spots.votes = ARENA_ZEROED(module->scratch, Vote, spots.all.count);
    add_nodes(&spots);
    return spots;
}

// ---- Which branches decide a choice ----
//
// Each edge sends its input up through the branches that it is control dependent on. A branch matters unless all that
// it leads to is the join, with one input:
//
//     x = a; if (p) { x = b; if (q) effect(); }        p gets a and b, and matters; q gets only b
//
// Only the last pass from Spot.top to the join counts, so loops on the way are not followed backwards: where an earlier
// pass changes a condition, the choice at that loop's header says so. Every branch behind a back edge matters.

#define DISPUTED UINT32_MAX

static void send_up(Spots *spots, uint32_t join, uint32_t top, Arc first, uint32_t choice) {
    Arena *arena = spots->graph->arena;
    VECTOR_PUSH(arena, spots->pending, first);
    while (spots->pending.count) {
        const Arc message = VECTOR_POP(spots->pending);
        const uint32_t branch = message.to;
        Vote *vote = &spots->votes[branch];
        const bool is_first = vote->ballot != spots->ballot;
        if (!is_first && (vote->input == message.from || vote->input == DISPUTED)) continue;
        *vote = (Vote){spots->ballot, is_first ? message.from : DISPUTED};
        const bool matters = vote->input == DISPUTED || spots->control.parents[branch] != join;
        if (matters && list_size(spots->edges.successors, branch) > 1)
            graph_link(spots->graph, choice, spot_decision(spots, branch));
        if (branch == top) continue;
        FOR_LIST(decider, spots->control.frontiers, branch) {
            if (top <= *decider && *decider < branch) VECTOR_PUSH(arena, spots->pending, (Arc){vote->input, *decider});
        }
    }
}

// Without `inputs`, each edge has one of its own.
static void link_deciders(Spots *spots, uint32_t join, const uint32_t *inputs, uint32_t choice) {
    const uint32_t *preds = spot_predecessors(spots, join).items, count = spot_predecessors(spots, join).count;
    bool entries_differ = false;
    for (uint32_t i = 1; i < count && preds[i] < join; i++) entries_differ |= !inputs || inputs[i] != inputs[0];
    spots->ballot++;
    for (uint32_t i = 0; i < count; i++) {
        if (spots->all.items[join].irreducible) { // no pass is the last one in any simple sense
            graph_link(spots->graph, choice, spot_control(spots, preds[i]));
            graph_link(spots->graph, choice, spot_decision(spots, preds[i]));
        } else if (preds[i] >= join) {
            send_up(spots, join, join, (Arc){DISPUTED, preds[i]}, choice);
        } else if (entries_differ) {
            send_up(spots, join, spots->all.items[join].top, (Arc){inputs ? inputs[i] : i, preds[i]}, choice);
        }
    }
}

void spots_gate(Spots *spots, uint32_t spot, const uint32_t *inputs, uint32_t choice) {
    if (list_size(spots->edges.predecessors, spot) > 2 && !spot_is_wide(spots, spot)) {
        link_deciders(spots, spot, inputs, choice);
        return;
    }
    uint32_t *gate = &spots->all.items[spot].gate; // all choices between two edges have the same deciders
    if (*gate == NO_NODE) link_deciders(spots, spot, NULL, *gate = graph_add(spots->graph, NULL, ROLE_LINK, 1));
    graph_link(spots->graph, choice, *gate);
}
