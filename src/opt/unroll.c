// Fully unrolls the loops that are marked Unroll and whose trip count is known.
//
//     [[unroll]] for (i = 0; i < 2; i++) {        do {
//         if (a[i]) continue;                         switch (0) { default: if (a[0]) break; if (b[0]) goto end; }
//         if (b[i]) break;                  =>        switch (0) { default: if (a[1]) break; if (b[1]) goto end; }
//     }                                           } while (false); end:
//
// The wrappers keep the points where invocations rejoin; tidy removes those that nothing breaks out of.
#include "analysis/cfg.h"
#include "ir/clone.h"
#include "ir/edit_cfg.h"
#include "ir/repair_ssa.h"
#include "ir/types.h"
#include "opt/exits.h"
#include "opt/passes.h"
#include "opt/trip_count.h"

typedef struct Unrolling {
    Block *header;
    TripCount trips;
} Unrolling;

static Inst *phi_input(const Inst *phi, const Block *from) {
    uint32_t i = 0;
    while (phi_block(phi, i) != from) i++;
    return phi_value(phi, i);
}

// Does any invocation reach the continue target other than by falling off the end of the body?
static bool has_continues(const Block *header) {
    const Block *target = block_continue(header);
    if (target == header) return false;
    const Block *from = target->preds[0];
    return target->pred_count > 1 || (from != header && (from->construct != header || from->merge)) ||
           (block_successor_count(from) > 1 && block_successor(from, 0) != block_merge(header) &&
            block_successor(from, 1) != block_merge(header));
}

// A switch cannot be left for the end of another, which is what such a continue would have to become.
static bool continues_from_switch(const Block *header) {
    const Block *target = block_continue(header);
    for (uint32_t i = 0; target != header && i < target->pred_count; i++)
        if (target->preds[i]->switch_header && target->preds[i] != header) return true;
    return false;
}

static void continue_after_switches(Module *module, Function *function, Block *header) {
    Block *target = block_continue(header);
    demote_phis(module, target);
    Exits exits = exits_start(module, function, header, target);
    for (uint32_t i = 0; i < target->pred_count; i++)
        if (target->preds[i] != header) exits_add(&exits, target->preds[i]);
    exits_finish(&exits);
    ir_emit_store(module, block_first_code(header), exits.flag, constant_bool(module, false));
}

typedef struct Unroller {
    Module *module;
    Function *function;
    Block *header, *merge, *latch;
    Inst **carried; // what each phi of the header holds in the next copy
    InstVector exit_phis, old_inputs;
} Unroller;

// Makes room in the merge block's phis for every copy, and sets their inputs from the loop aside.
static void widen_exit_phis(Unroller *unroller, uint32_t copies) {
    Module *module = unroller->module;
    for (Inst *phi = unroller->merge->first; phi->op == OpPhi; phi = phi->next) {
        VECTOR_PUSH(module->scratch, unroller->old_inputs, ir_clone(module, phi));
        if ((uint64_t)phi->ref_count * copies > UINT16_MAX) ir_fail_operand_count(module);
        phi = phi_widen(module, phi, phi_count(phi) * copies); // the old inputs stay until cfg_prune
        VECTOR_PUSH(module->scratch, unroller->exit_phis, phi);
    }
}

// Copies the first `count` blocks of the loop, and returns the copy's first block.
static Block *copy_iteration(Unroller *unroller, Cloner cloner, uint32_t count) {
    const Block *header = unroller->header;
    uint32_t index = 0;
    for (Inst *phi = header->first; phi->op == OpPhi; phi = phi->next)
        clone_set(cloner, phi, unroller->carried[index++]);
    clone_blocks(cloner, unroller->function, unroller->function->order.items + header->index, count);
    index = 0;
    for (const Inst *phi = header->first; phi->op == OpPhi; phi = phi->next)
        unroller->carried[index++] = clone_of(cloner, phi_input(phi, unroller->latch));
    for (uint32_t i = 0; i < unroller->exit_phis.count; i++) {
        const Inst *old = unroller->old_inputs.items[i];
        for (uint32_t k = 0; k < phi_count(old); k++) {
            Inst *edge = clone_of(cloner, old->refs[2 * k + 1]);
            if (edge != ir_ref(old, 2 * k + 1))
                phi_append(unroller->exit_phis.items[i], clone_of(cloner, old->refs[2 * k]), edge);
        }
    }
    Block *first = clone_of_block(cloner, header);
    first->merge = NULL;
    return first;
}

static void unroll_loop(Module *module, Function *function, Unrolling loop) {
    Block *header = loop.header;
    Unroller unroller = {module, function, header, block_merge(header), .latch = header->preds[1]};
    uint32_t phis = 0;
    for (const Inst *phi = header->first; phi->op == OpPhi; phi = phi->next) phis++;
    unroller.carried = ARENA_ARRAY(module->scratch, Inst *, phis);
    phis = 0;
    for (const Inst *phi = header->first; phi->op == OpPhi; phi = phi->next)
        unroller.carried[phis++] = phi_input(phi, header->preds[0]);
    widen_exit_phis(&unroller, loop.trips.repeats + 1);

    const bool needs_scopes = has_continues(header);
    const Block *test = loop.trips.test;
    const bool ends_at_test =
        !test->in_own_continue && (test == header || !test->merge) &&
        (block_successor(test, 0) == unroller.merge || block_successor(test, 1) == unroller.merge);
    Block *start = NULL;
    Block *previous_latch = NULL;
    const Block *previous_first = NULL;
    for (uint32_t copy = 0; copy <= loop.trips.repeats; copy++) {
        const bool is_cut_short = copy == loop.trips.repeats && ends_at_test;
        const Cloner cloner = cloner_start(module);
        Block *first =
            copy_iteration(&unroller, cloner, (is_cut_short ? test->index + 1 : unroller.merge->index) - header->index);
        Block *way_in = first;
        if (is_cut_short) {
            cfg_set_terminator(module, clone_of_block(cloner, test), OpBranch, REFS(unroller.merge->label),
                               NO_LITERALS);
        } else if (needs_scopes) {
            way_in = block_create(module, function);
            cfg_append_scope(module, way_in, first, clone_of_block(cloner, block_continue(header)));
        }
        if (previous_latch) cfg_retarget(previous_latch, previous_first, way_in);
        if (!start) start = way_in;
        previous_latch = is_cut_short ? NULL : clone_of_block(cloner, unroller.latch);
        previous_first = first;
    }
    if (previous_latch) cfg_retarget(previous_latch, previous_first, cfg_create_stub(module, function));

    // The header stays, empty, to head a loop that runs once.
    const uint32_t location = header->last->location;
    for (uint32_t i = header->index; i < unroller.merge->index; i++) function->order.items[i]->reachable = false;
    header->first = header->last = NULL;
    cfg_append_branch(module, header, start)->location = location;
    cfg_set_merge(module, header, unroller.merge, cfg_create_stub(module, function));
}

static bool leaves_unrolled_loop(const Block *definer, const Block *user, const void *owners) {
    const Block *loop = ((Block *const *)owners)[definer->index];
    return loop && !construct_contains(loop, user);
}

// A loop without the mark goes only if it never repeats, which copies nothing twice.
static uint32_t repeat_limit(const Block *header) {
    return ir_literal(header->merge, 0) & LoopControlUnroll ? 1 << 16 : 1;
}

static bool has_one_back_edge(const Block *block) {
    return block->pred_count == 2 && block->preds[1]->index >= block->index;
}

static bool can_unroll(const Block *block) {
    return has_one_back_edge(block) && block_is_loop(block) && !loop_header_forks(block);
}

// What decides whether a loop runs is mostly near its header.
static ALWAYS_INLINE void prefetch_test(const Block *header) {
    for (intptr_t line = -24; line < 24; line++) PREFETCH((uintptr_t)header->last + (uintptr_t)(line * CACHE_LINE));
}

bool unroll(Module *module, Function *function) {
    cfg_prune(module, function);
    const BlockVector order = function->order;
    const ArenaMark scratch = arena_mark(module->scratch);
    VECTOR(Unrolling) loops = {0};
    Block **owners = NULL; // by block index: the loop to unroll that holds the block
    for (uint32_t i = order.count; i-- > 0;) {
        if (i >= 2 * PREFETCH_AHEAD && has_one_back_edge(order.items[i - 2 * PREFETCH_AHEAD]))
            prefetch_test(order.items[i - 2 * PREFETCH_AHEAD]);
        Unrolling loop = {.header = order.items[i]};
        if (!can_unroll(loop.header)) continue;
        const uint32_t end = block_merge(loop.header)->index;
        // A loop around one that is unrolled now, or that ends where such a one starts, waits for the next call.
        if ((loops.count && VECTOR_LAST(loops).header->index <= end) ||
            !count_trips(module, loop.header, repeat_limit(loop.header), &loop.trips))
            continue;
        if (continues_from_switch(loop.header)) continue_after_switches(module, function, loop.header);
        if (!owners) owners = ARENA_ZEROED(module->scratch, Block *, order.count);
        for (uint32_t k = i; k < end; k++) owners[k] = loop.header;
        VECTOR_PUSH(module->scratch, loops, loop);
    }
    if (!function->cfg_valid) { // some had to be prepared: the next call unrolls them all
        repair_ssa(module, function);
    } else if (loops.count) {
        demote_uses(module, function, leaves_unrolled_loop, owners);
        for (uint32_t i = 0; i < loops.count; i++) unroll_loop(module, function, loops.items[i]);
    }
    arena_release(module->scratch, scratch);
    return loops.count != 0;
}
