// Copies what the control-flow analyses know into the library's own types.
#include "analysis/call_graph.h"
#include "analysis/digraph.h"
#include "analysis/explain.h"
#include "analysis/quads.h"
#include "api/load.h"
#include "ir/annotations.h"

typedef struct Request {
    const void *input;
    size_t size;
    hone_cfg *cfg;
} Request;

static uint32_t id_of(const Block *block) { return block ? block->label->id : 0; }
static uint32_t merge_of(const Block *header) { return header ? id_of(block_merge(header)) : 0; }

static hone_ids successors_of(Module *module, const Block *block) {
    uint32_t *ids = ARENA_ARRAY(module->arena, uint32_t, block_successor_count(block));
    uint32_t count = 0;
    const uint32_t listed = ir_new_mark(module);
    for (uint32_t i = 0; i < block_successor_count(block); i++) {
        Inst *label = block_successor(block, i)->label;
        if (label->mark != listed) ids[count++] = label->id;
        label->mark = listed;
    }
    return (hone_ids){ids, count};
}

static uint32_t first_line(const Module *module, const Block *block) {
    for (const Inst *inst = block->first; inst; inst = inst->next)
        if (location_of(module, inst) && location_of(module, inst)->line) return location_of(module, inst)->line;
    return 0;
}

static void describe_constructs(const Block *block, hone_block *described) {
    if (block->merge) described->heads = block->last->op == OpSwitch ? HONE_HEADER_SWITCH : HONE_HEADER_SELECTION;
    if (block_is_loop(block)) described->heads = HONE_HEADER_LOOP;
    described->construct = id_of(block->construct);
    described->loop = id_of(block->loop);
    described->switch_header = id_of(block->switch_header);
    described->merge = merge_of(block->construct);
    described->loop_merge = merge_of(block->loop);
    described->loop_continue = block->loop ? id_of(block_continue(block->loop)) : 0;
    described->switch_merge = merge_of(block->switch_header);
    described->depth = block->depth;
    described->loop_depth = block->loop_depth;
    described->is_merge = block->is_merge;
    described->is_continue = block->is_continue;
    described->in_own_continue = block->in_own_continue;
    described->in_continue = block->in_continue;
}

static void describe_dominance(Module *module, const Block *block, Dominance post, hone_block *described) {
    const BlockVector order = block->function->order;
    described->reachable = 1;
    described->dominator = id_of(block->idom);
    if (post.parents[block->index] < order.count)
        described->post_dominator = id_of(order.items[post.parents[block->index]]);
    uint32_t *ids = ARENA_ARRAY(module->arena, uint32_t, list_size(post.frontiers, block->index));
    described->controllers.items = ids;
    FOR_LIST(decider, post.frontiers, block->index) {
        // A loop that never ends was given a way out, which is no branch.
        if (block_successor_count(order.items[*decider]) > 1)
            ids[described->controllers.count++] = id_of(order.items[*decider]);
    }
}

static hone_function describe_function(Module *module, Function *function, hone_wave_map waves) {
    const ArenaMark mark = arena_mark(module->scratch);
    const Dominance post = function_post_dominance(module, module->scratch, function, true);
    hone_block *blocks =
        ARENA_ZEROED(module->arena, hone_block, (size_t)function->order.count + function->blocks.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < function->order.count + function->blocks.count; i++) {
        const bool is_ordered = i < function->order.count;
        const Block *block = is_ordered ? function->order.items[i] : function->blocks.items[i - function->order.count];
        if (!is_ordered && block->index != NOT_ORDERED) continue;
        hone_block *described = &blocks[count++];
        described->id = id_of(block);
        described->line = first_line(module, block);
        described->wave_sensitive = waves.flags[described->id] != 0;
        described->successors = successors_of(module, block);
        if (is_ordered) describe_constructs(block, described);
        if (block->reachable) describe_dominance(module, block, post, described);
    }
    arena_release(module->scratch, mark);
    return (hone_function){function->inst->id, function_name(module, function), 0, blocks, count};
}

static void describe(hone_context *context, void *data) {
    const Request *request = data;
    Module *module = module_load(context, request->input, request->size);
    const CallGraph calls = call_graph_build(module, module->scratch, true);
    const hone_wave_map waves = quads_wave_map(module, module_queries(module));
    hone_function *functions = ARENA_ARRAY(module->arena, hone_function, module->functions.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < module->functions.count; i++) {
        if (!module->functions.items[i]->entry) continue;
        functions[count] = describe_function(module, module->functions.items[i], waves);
        functions[count++].called_from_continue = calls.nodes[i].called_from_continue;
    }
    *request->cfg = (hone_cfg){module->structured, functions, count};
}

hone_status hone_cfg_compute(hone_context *context, const void *input, size_t size, hone_cfg *cfg) {
    *cfg = (hone_cfg){0};
    return context_run(context, describe, &(Request){input, size, cfg});
}
