#include "opt/exits.h"

#include "ir/edit_cfg.h"
#include "ir/types.h"

Exits exits_start(Module *module, Function *function, const Block *loop, Block *target) {
    const uint32_t first = loop ? loop->index : 0;
    const uint32_t count = (loop ? block_merge(loop)->index : function->order.count) - first;
    return (Exits){module, function, loop, target, NULL, ARENA_ZEROED(module->scratch, Block *, count), first, count};
}

// The construct that a jump from `block` must break out of first; NULL if it can go straight to the target.
static Block *construct_to_leave(const Exits *exits, const Block *block) {
    return block->loop != exits->loop ? block->loop : block->switch_header;
}

static Block *landing_after(const Exits *exits, Block *header) {
    if (!header) return exits->target;
    Block **landing = &exits->landings[header->index - exits->first];
    if (!*landing) *landing = cfg_split_merge(exits->module, header);
    return *landing;
}

// The phis of a landing are new, so their notes are free to count the room that they have left.
static void add_undefined_inputs(Module *module, Block *landing, Inst *edge) {
    for (Inst *phi = landing->first; phi->op == OpPhi; phi = phi->next) {
        if (phi->note.number == 0) {
            const uint32_t room = phi_count(phi) + 1;
            phi = phi_widen(module, phi, room);
            phi->note.number = room;
        }
        phi->note.number--;
        phi_append(phi, constant_undef(module, phi->type), edge);
    }
}

// Whether the terminator of `block` takes the jump.
static Inst *jump_condition(const Exits *exits, const Block *block) {
    if (block->last->op != OpBranchConditional || block_successor(block, 0) == block_successor(block, 1))
        return constant_bool(exits->module, true);
    Inst *condition = ir_ref(block->last, 0);
    if (block_successor(block, 0) == exits->target) return condition;
    return ir_emit(exits->module, block->last, OpLogicalNot, condition->type, REFS(condition), NO_LITERALS);
}

void exits_add(Exits *exits, Block *block) {
    Module *module = exits->module;
    Block *header = construct_to_leave(exits, block);
    if (header) {
        if (!exits->flag) exits->flag = ir_add_temporary(module, exits->function, type_bool(module));
        ir_emit_store(module, block->last, exits->flag, jump_condition(exits, block));
    }
    Block *landing = landing_after(exits, header);
    bool is_new_edge = true;
    for (uint32_t i = 0; i < block_successor_count(block); i++) is_new_edge &= block_successor(block, i) != landing;
    if (block_successor_count(block))
        cfg_retarget(block, exits->target, landing);
    else
        cfg_set_terminator(module, block, OpBranch, REFS(landing->label), NO_LITERALS);
    if (is_new_edge) add_undefined_inputs(module, landing, block->last);
}

static void pass_on(const Exits *exits, const Block *header, Block *landing) {
    Module *module = exits->module;
    Block *next = landing_after(exits, construct_to_leave(exits, header));
    const Block *rest = block_successor(landing, 0);
    if (rest->reachable) {
        Inst *flag = ir_emit_load(module, landing->last, exits->flag);
        cfg_set_terminator(module, landing, OpBranchConditional, REFS(flag, next->label, rest->label), NO_LITERALS);
    } else {
        cfg_set_terminator(module, landing, OpBranch, REFS(next->label), NO_LITERALS);
    }
    add_undefined_inputs(module, next, landing->last);
}

void exits_finish(Exits *exits) {
    for (uint32_t i = exits->count; i-- > 0;) // inner constructs first
        if (exits->landings[i]) pass_on(exits, exits->function->order.items[exits->first + i], exits->landings[i]);
}
