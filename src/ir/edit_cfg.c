#include "ir/edit_cfg.h"

#include "analysis/cfg.h"
#include "ir/types.h"

Inst *cfg_append_branch(Module *module, Block *block, Block *target) {
    Inst *branch = ir_create(module, OpBranch, NULL, REFS(target->label), NO_LITERALS);
    branch->location = block->last ? block->last->location : 0;
    ir_append(block, branch);
    block->function->cfg_valid = false;
    return branch;
}

Inst *cfg_set_terminator(Module *module, Block *block, uint32_t op, Refs refs, Literals literals) {
    Inst *old = block->last;
    Inst *terminator = ir_emit(module, old, op, NULL, refs, literals);
    ir_replace(old, terminator);
    block->function->cfg_valid = false;
    return terminator;
}

void cfg_set_merge(Module *module, Block *header, Block *merge, Block *continue_target) {
    header->merge = continue_target
                        ? ir_create(module, OpLoopMerge, NULL, REFS(merge->label, continue_target->label), LITERALS(0))
                        : ir_create(module, OpSelectionMerge, NULL, REFS(merge->label), LITERALS(0));
    header->function->cfg_valid = false;
}

void cfg_append_scope(Module *module, Block *header, Block *body, Block *merge) {
    ir_append(header, ir_create(module, OpSwitch, NULL, REFS(constant_u32(module, 0), body->label), NO_LITERALS));
    cfg_set_merge(module, header, merge, NULL);
}

void cfg_retarget(Block *block, const Block *from, Block *to) {
    Inst *terminator = block->last;
    for (uint32_t i = terminator_first_target(terminator); i < terminator->ref_count; i++)
        if (ir_ref(terminator, i) == from->label) terminator->refs[i] = to->label;
    block->function->cfg_valid = false;
}

Block *cfg_split(Module *module, Inst *first) {
    Block *head = first->block;
    Block *tail = block_create(module, head->function);
    tail->first = first;
    tail->last = head->last;
    head->last = first->prev;
    *(first->prev ? &first->prev->next : &head->first) = NULL;
    first->prev = NULL;
    for (Inst *inst = first; inst; inst = inst->next) {
        prefetch_code(inst, -1); // a block is split from its end to its start
        inst->block = tail;
    }
    if (!block_is_loop(head)) {
        tail->merge = head->merge;
        head->merge = NULL;
    }
    head->function->cfg_valid = false;
    return tail;
}

Block *cfg_split_merge(Module *module, Block *header) {
    Block *old = block_merge(header);
    Block *merge = block_create(module, header->function);
    Inst *branch = cfg_append_branch(module, merge, old);
    for (uint32_t i = 0; i < old->pred_count; i++)
        if (construct_contains(header, old->preds[i])) cfg_retarget(old->preds[i], old, merge);

    // Each phi is repeated in the new block for the moved edges, and keeps the others, such as a back edge.
    for (Inst *phi = old->first; phi->op == OpPhi; phi = phi->next) {
        Inst *moved = ir_clone(module, phi);
        ir_insert_before(branch, moved);
        const uint32_t count = phi_count(phi);
        moved->ref_count = phi->ref_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            Inst *value = ir_ref(phi, 2 * i);
            Inst *edge = ir_ref(phi, 2 * i + 1);
            const bool is_moved = edge->block->index == NOT_ORDERED || construct_contains(header, edge->block);
            phi_append(is_moved ? moved : phi, value, edge);
        }
        if (moved->ref_count) phi_append(phi, moved, branch);
    }
    header->merge->refs[0] = merge->label;
    merge->index = old->index; // keeps construct_contains working until the next analysis
    return merge;
}

Block *cfg_create_stub(Module *module, Function *function) {
    Block *stub = block_create(module, function);
    ir_append(stub, ir_create(module, OpUnreachable, NULL, NO_REFS, NO_LITERALS));
    return stub;
}

void cfg_split_loop_header(Module *module, Block *header) {
    const bool needs_merge = loop_header_forks(header);
    Block *rest = cfg_split(module, block_first_code(header));
    cfg_append_branch(module, header, rest);
    if (needs_merge) cfg_set_merge(module, rest, cfg_create_stub(module, header->function), NULL);
    if (block_continue(header) == header) header->merge->refs[1] = rest->label;
}

void cfg_join(Block *block, Block *next) {
    while (next->first->op == OpPhi) ir_replace(next->first, phi_value(next->first, 0));
    ir_remove(block->last);
    for (Inst *inst = next->first; inst; inst = inst->next) inst->block = block;
    next->first->prev = block->last;
    *(block->last ? &block->last->next : &block->first) = next->first;
    block->last = next->last;
    if (next->merge) block->merge = next->merge;
    ir_forward(next->label, block->label);
    block->function->cfg_valid = false;
}

static void drop_dead_inputs(Module *module, const Block *block) {
    const uint32_t visit = ir_new_mark(module);
    for (uint32_t i = 0; i < block->pred_count; i++) block->preds[i]->visit = visit;
    for (Inst *phi = block->first; phi->op == OpPhi; phi = phi->next) {
        uint16_t kept = 0;
        for (uint32_t i = 0; i < phi_count(phi); i++) {
            Inst *edge = ir_ref(phi, 2 * i + 1);
            if (edge->block->visit != visit || edge->block->last != edge) continue;
            phi->refs[kept++] = phi->refs[(size_t)2 * i];
            phi->refs[kept++] = edge;
        }
        phi->ref_count = kept;
    }
}

void cfg_prune(Module *module, Function *function) {
    cfg_update(module, function);
    if (function->is_pruned) return;
    for (uint32_t i = 0; i < function->order.count; i++) {
        Block *block = block_at(function->order, i);
        if (block->reachable) {
            for (const Inst *phi = block->first; phi->op == OpPhi; phi = phi->next)
                if (phi_count(phi) != block->pred_count) drop_dead_inputs(module, block);
        } else if (block->first->op != OpUnreachable) {
            if (block->merge || block_successor_count(block)) function->cfg_valid = false;
            block->first = block->last = block->merge = NULL;
            ir_append(block, ir_create(module, OpUnreachable, NULL, NO_REFS, NO_LITERALS));
        }
    }
    cfg_update(module, function);
    function->is_pruned = true;
}
