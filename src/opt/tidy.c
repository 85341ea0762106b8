// Simplifies the shape of the control flow: joins blocks, turns small selections into selects, and removes constructs
// that nothing breaks out of.
//
//     switch (0) { default:
//         if (c) { r = a; break; }      =>   r = c ? a : b;
//         r = b; }
//
// One forward walk handles each construct on reaching its merge block. No edit moves a point where invocations rejoin.
// The analysis is that from before the walk: a block that has since been joined to another is found through its label.
#include "analysis/cfg.h"
#include "ir/edit_cfg.h"
#include "ir/types.h"
#include "opt/passes.h"

// How many instructions of a selection may run unconditionally, in place of the branch.
enum { MAX_SPECULATED = 4, MAX_FLATTENED = 64 };

typedef struct BlockState {
    Block *header;  // that this is the merge block of, for as long as it is
    bool dissolved; // it was a header, and what it enclosed now belongs to the construct around it
} BlockState;

typedef struct Tidier {
    Module *module;
    BlockState *blocks; // by index
    bool made_selects;
} Tidier;

static Block *current(const Block *block) { return ir_resolve(block->label)->block; }

static const Block *construct_of(const Tidier *tidier, const Block *block) {
    const Block *header = block->construct;
    while (header && tidier->blocks[header->index].dissolved) header = header->construct;
    return header;
}

// Is it outside every construct that `header` encloses?
static bool is_directly_in(const Tidier *tidier, const Block *block, const Block *header) {
    return block == header || (construct_of(tidier, block) == header && !current(block)->merge);
}

static void dissolve(Tidier *tidier, const Block *header, const Block *merge) {
    Block *block = current(header);
    block->merge = NULL;
    block->function->cfg_valid = false;
    if (block->last->op == OpSwitch)
        cfg_set_terminator(tidier->module, block, OpBranch, REFS(block->last->refs[1]), NO_LITERALS);
    tidier->blocks[merge->index].header = NULL;
}

// ---- Joining blocks ----

static bool rejoins_maximally(const Module *module) {
    for (uint32_t i = 0; i < module->modes.count; i++)
        if (module->modes.items[i]->op == OpExecutionMode &&
            ir_literal(module->modes.items[i], 0) == ExecutionModeMaximallyReconvergesKHR)
            return true;
    return false;
}

static bool is_merge_now(const Tidier *tidier, const Block *block) {
    return tidier->blocks[block->index].header != NULL;
}

static bool is_continue_now(const Block *block) {
    return block->loop && block_is_loop(current(block->loop)) && block_continue(current(block->loop)) == block;
}

static bool branches_to(const Block *block, const Block *target) {
    for (uint32_t i = 0; i < block_successor_count(block); i++)
        if (block_successor(block, i) == target) return true;
    return false;
}

static bool can_join(const Tidier *tidier, const Block *before, const Block *block) {
    if (before->last->op != OpBranch || block_is_loop(block) || is_merge_now(tidier, block)) return false;
    if (block_is_loop(before) && (block->merge || !block_successor_count(block))) return false;
    if (!is_continue_now(block)) return true;
    // A header may be its own continue target only if it is the whole loop.
    if (block_is_loop(before) && !branches_to(block, before)) return false;
    // `before` becomes the continue target, so it must be where the one path through the body ends.
    return !is_merge_now(tidier, before) &&
           (before == block->loop ||
            (before->pred_count == 1 && is_directly_in(tidier, block->preds[0], block->loop))) &&
           !rejoins_maximally(tidier->module);
}

static void join_to_predecessor(const Tidier *tidier, Block *block) {
    if (block->pred_count != 1 || current(block) != block) return;
    Block *before = current(block->preds[0]);
    if (can_join(tidier, before, block)) cfg_join(before, block);
}

// ---- Selections ----

static Inst *first_real(const Block *block) {
    Inst *inst = block->first;
    while (op_has(inst->op, TRAIT_DEBUG)) inst = inst->next;
    return inst;
}

static bool is_lone_arm(const Tidier *tidier, const Block *arm) {
    return arm->pred_count == 1 && !arm->merge && arm->last->op == OpBranch && !is_merge_now(tidier, arm) &&
           !arm->is_continue;
}

// Counts the instructions of an arm that could run unconditionally; far too many if one cannot.
static uint32_t speculation_cost(const Tidier *tidier, const Block *arm, const Block *merge) {
    if (arm == merge) return 0;
    if (!is_lone_arm(tidier, arm) || block_successor(arm, 0) != merge) return UINT16_MAX;
    uint32_t cost = 0;
    for (const Inst *inst = arm->first; inst != arm->last && cost <= MAX_FLATTENED; inst = inst->next)
        if (!op_has(inst->op, TRAIT_DEBUG)) // a decoration such as Uniform may hold only under the branch
            cost += op_has(inst->op, TRAIT_SPECULATABLE) && !(inst->flags & FLAG_DECORATED) ? 1 : UINT16_MAX;
    return cost;
}

static bool can_flatten(const Tidier *tidier, const Block *header, const Block *merge) {
    const uint32_t control = header->merge ? ir_literal(header->merge, 0) : 0;
    if (merge->pred_count != 2 || control & SelectionControlDontFlatten) return false;
    const uint32_t cost = speculation_cost(tidier, block_successor(header, 0), merge) +
                          speculation_cost(tidier, block_successor(header, 1), merge);
    if (cost > (control & SelectionControlFlatten ? MAX_FLATTENED : MAX_SPECULATED)) return false;
    for (const Inst *phi = merge->first; phi->op == OpPhi; phi = phi->next) {
        const Inst *scalar = type_scalar(phi->type);
        if ((!type_width(scalar) && scalar->op != OpTypeBool) || phi->flags & FLAG_DECORATED) return false;
    }
    return true;
}

static void make_select(Tidier *tidier, Inst *phi, Inst *branch, const Inst *true_edge) {
    Module *module = tidier->module;
    Inst *condition = ir_ref(branch, 0);
    const uint32_t lanes = type_lanes(phi->type);
    if (lanes > 1 && module->version < SPIRV_VERSION(1, 4)) {
        Inst *repeated[MAX_VECTOR_LANES];
        for (uint32_t i = 0; i < lanes; i++) repeated[i] = condition;
        Inst *type = type_vector(module, condition->type, lanes);
        condition = ir_emit(module, branch, OpCompositeConstruct, type, (Refs){repeated, lanes}, NO_LITERALS);
    }
    const uint32_t on_true = ir_ref(phi, 1) == true_edge ? 0 : 1;
    Inst *select = ir_emit(module, branch, OpSelect, phi->type,
                           REFS(condition, phi_value(phi, on_true), phi_value(phi, 1 - on_true)), NO_LITERALS);
    select->flags = phi->flags & (FLAG_RELAXED | FLAG_NON_UNIFORM | FLAG_EXACT);
    ir_replace(phi, select);
    tidier->made_selects = true;
}

static void flatten(Tidier *tidier, Block *original, Block *merge) {
    Block *header = current(original);
    Inst *branch = header->last;
    for (uint32_t i = 0; i < 2; i++) {
        Block *arm = block_successor(header, i);
        while (arm != merge && arm->first != arm->last) {
            Inst *inst = arm->first;
            ir_unlink(inst);
            inst->flags &= (uint16_t) ~(FLAG_NO_SIGNED_WRAP | FLAG_NO_UNSIGNED_WRAP); // the branch may be why it held
            if (!op_has(inst->op, TRAIT_DEBUG)) ir_insert_before(branch, inst);
        }
    }
    const Block *on_true = block_successor(header, 0);
    while (merge->first->op == OpPhi)
        make_select(tidier, merge->first, branch, on_true == merge ? branch : on_true->last);
    cfg_set_terminator(tidier->module, header, OpBranch, REFS(merge->label), NO_LITERALS);
    dissolve(tidier, original, merge);
    merge->preds[0] = original;
    merge->pred_count = 1;
}

// Makes the header branch straight to where an empty arm leads.
static void skip_arm(Block *original, Block *arm) {
    Block *header = current(original);
    Block *target = block_successor(arm, 0);
    cfg_retarget(header, arm, target);
    ir_forward(arm->last, header->last);
    ir_forward(arm->label, header->label);
}

static bool is_empty_arm(const Tidier *tidier, const Block *arm) {
    return is_lone_arm(tidier, arm) && first_real(arm) == arm->last;
}

static void tidy_selection(Tidier *tidier, Block *original, Block *merge) {
    const Block *header = current(original);
    if (can_flatten(tidier, header, merge)) {
        flatten(tidier, original, merge);
        return;
    }
    for (uint32_t i = 0; i < 2; i++) {
        Block *arm = block_successor(header, i);
        const Block *other = block_successor(header, 1 - i);
        if (!is_empty_arm(tidier, arm)) continue;
        const Block *target = block_successor(arm, 0);
        if (target == merge && other != merge && construct_contains(original, other)) {
            skip_arm(original, arm);
        } else if (other == merge && merge->pred_count == 1 && target->index > merge->index) { // if (c) break;
            skip_arm(original, arm);
            dissolve(tidier, original, merge);
            tidier->blocks[original->index].dissolved = true;
        }
        return;
    }
}

// ---- Scopes, and loops that never repeat ----

// With two ways into its merge block, a scope is the selection that parts them.
static void make_selection(Tidier *tidier, Block *scope, Block *merge) {
    const Block *early = merge->preds[0];
    const Block *late = merge->preds[1];
    Block *fork = (Block *)construct_of(tidier, early);
    if (current(late)->last->op != OpBranch) return;
    if (fork == scope) { // the early way is a conditional break
        Block *exit = current(early);
        if (exit->merge || exit->last->op != OpBranchConditional || !is_directly_in(tidier, late, scope)) return;
        dissolve(tidier, scope, merge);
        cfg_set_merge(tidier->module, exit, merge, NULL);
        fork = exit;
    } else {
        if (current(early)->last->op != OpBranch || construct_of(tidier, fork) != scope) return;
        Block *header = current(fork);
        if (!header->merge || header->merge->op != OpSelectionMerge || header->last->op != OpBranchConditional) return;
        Block *rest = block_merge(header);
        const bool both_break = !rest->pred_count && is_directly_in(tidier, late, fork);
        const bool one_goes_on = rest->pred_count == 1 && is_directly_in(tidier, late, scope) &&
                                 (current(rest->preds[0]) == header || (is_directly_in(tidier, rest->preds[0], fork) &&
                                                                        current(rest->preds[0])->last->op == OpBranch));
        if (!both_break && !one_goes_on) return;
        dissolve(tidier, scope, merge);
        header->merge->refs[0] = merge->label;
        tidier->blocks[rest->index].header = NULL;
        join_to_predecessor(tidier, rest);
    }
    tidier->blocks[merge->index].header = fork;
    if (can_flatten(tidier, current(fork), merge)) flatten(tidier, fork, merge);
}

static void tidy_scope(Tidier *tidier, Block *scope, Block *merge) {
    Block *body = block_successor(current(scope), 0);
    if (merge->pred_count == 2) {
        make_selection(tidier, scope, merge);
    } else if (!merge->pred_count || (merge->pred_count == 1 && is_directly_in(tidier, merge->preds[0], scope) &&
                                      block_successor_count(current(merge->preds[0])) == 1)) {
        dissolve(tidier, scope, merge);
        tidier->blocks[scope->index].dissolved = true;
    }
    if (current(scope)->last->op == OpBranch && body != merge) join_to_predecessor(tidier, body);
}

// A scope needs no continue target. It cannot serve if a break comes from inside a switch.
static bool make_scope(const Tidier *tidier, Block *loop, const Block *merge) {
    if (loop->last->op != OpBranch) return false;
    for (uint32_t i = 0; i < merge->pred_count; i++)
        for (const Block *inner = merge->preds[i]->switch_header; inner && inner->loop == loop;
             inner = inner->switch_header)
            if (current(inner)->last->op == OpSwitch) return false;
    cfg_set_terminator(tidier->module, loop, OpSwitch, REFS(constant_u32(tidier->module, 0), loop->last->refs[0]),
                       NO_LITERALS);
    cfg_set_merge(tidier->module, loop, (Block *)merge, NULL);
    return true;
}

static bool never_repeats(const Block *loop) { return block_is_loop(loop) && !block_continue(loop)->reachable; }

static void tidy_construct(Tidier *tidier, Block *original, Block *merge) {
    if (never_repeats(current(original)) && make_scope(tidier, original, merge)) {
        tidy_scope(tidier, original, merge);
        join_to_predecessor(tidier, original);
    } else if (block_is_scope(current(original))) {
        tidy_scope(tidier, original, merge);
    } else if (block_is_loop(current(original))) {
        join_to_predecessor(tidier, block_continue(current(original))); // it may be one block by now
    } else if (current(original)->last->op == OpBranchConditional) {
        tidy_selection(tidier, original, merge);
    }
}

// Without merge instructions, a selection is a block that two ways from one conditional lead to.
static void tidy_unstructured(Tidier *tidier, Block *join) {
    if (join->pred_count != 2 || join->preds[1]->index >= join->index) return;
    for (uint32_t i = 0; i < 2; i++) {
        Block *fork = current(join->preds[i]);
        if (fork->last->op == OpBranch && fork->pred_count == 1) fork = current(fork->preds[0]);
        if (fork->last->op != OpBranchConditional || block_successor(fork, 0) == block_successor(fork, 1) ||
            !can_flatten(tidier, fork, join))
            continue;
        flatten(tidier, fork, join);
        return;
    }
}

bool tidy(Module *module, Function *function) {
    cfg_prune(module, function);
    const BlockVector order = function->order;
    function->entry->label->annotations = 0;
    if (order.count == 1) return false;
    const ArenaMark scratch = arena_mark(module->scratch);
    Tidier tidier = {module, .blocks = ARENA_ZEROED(module->scratch, BlockState, order.count)};
    for (uint32_t i = 0; i < order.count; i++) {
        Block *block = block_at(order, i);
        block->label->annotations = 0; // names such as "if.true" no longer describe it
        if (block->merge) tidier.blocks[block_merge(block)->index].header = block;
        if (tidier.blocks[i].header) tidy_construct(&tidier, tidier.blocks[i].header, block);
        if (!module->structured) tidy_unstructured(&tidier, block);
        if (block->pred_count == 1 && !never_repeats(current(block->preds[0]))) join_to_predecessor(&tidier, block);
    }
    arena_release(module->scratch, scratch);
    return tidier.made_selects;
}
