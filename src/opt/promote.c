// Turns local variables into SSA values, splitting aggregates on the way. slots.c decides which.
//
//     s.x = 1; s.y = b;
//     if (c) s.x = a;          =>   if (c) {}
//     use(s.x + s.y);               use(phi(a, 1) + b);
//
// Phis are planned at the iterated dominance frontiers of the stores, and only those that a load needs are added.
#include "analysis/cfg.h"
#include "ir/edit_cfg.h"
#include "opt/debug_info.h"
#include "opt/slots.h"

typedef struct PlannedPhi {
    Inst *phi;
    Slot *slot;
    struct PlannedPhi *next;
    Inst *declare; // of the source variable, if there is debug information
} PlannedPhi;

typedef struct BlockState {
    BlockList *frontier;
    PlannedPhi *phis;
    const Slot *has_phi_of, *queued_for;
    uint32_t undo_count; // on entering the block
    bool feeds_phis;
} BlockState;

typedef struct Undo {
    Slot *slot;
    Inst *value;
} Undo;

typedef struct Promoter {
    Slots slots;
    Module *module;
    BlockState *blocks; // by index
    VECTOR(Undo) undo;
    BlockVector queue;
    InstVector needed_phis;
    uint32_t planned; // the mark of a phi that nothing needs yet
} Promoter;

static void list_add(Arena *arena, BlockList **list, Block *block) {
    BlockList *entry = ARENA_ARRAY(arena, BlockList, 1);
    *entry = (BlockList){block, *list};
    *list = entry;
}

// ---- Planning phis ----

static void find_frontiers(Promoter *promoter) {
    const BlockVector order = promoter->slots.function->order;
    for (uint32_t i = 1; i < order.count; i++) {
        Block *join = order.items[i];
        for (uint32_t k = 0; join->pred_count > 1 && k < join->pred_count; k++)
            for (const Block *block = join->preds[k]; block != join->idom; block = block->idom) {
                BlockList **frontier = &promoter->blocks[block->index].frontier;
                if (*frontier && (*frontier)->block == join) break;
                list_add(promoter->module->scratch, frontier, join);
            }
    }
}

static void note_store(Promoter *promoter, Slot *slot, Block *block) {
    if (slot->mode == SLOT_SPLIT)
        for (Slot *child = slot->first_child; child; child = child->next_sibling) note_store(promoter, child, block);
    else if (slot->mode == SLOT_VALUE && slot->is_read && (!slot->stored_in || slot->stored_in->block != block))
        list_add(promoter->module->scratch, &slot->stored_in, block);
}

static void plan_phi(Promoter *promoter, Slot *slot, Block *block) {
    Inst *phi = ir_allocate(promoter->module, OpPhi, slot->type, 2 * block->pred_count, 0);
    phi->ref_count = 0;
    phi->block = block;
    phi->mark = promoter->planned;
    if (type_width(type_scalar(slot->type))) phi->flags = slot->local->variable->flags & FLAG_RELAXED;
    for (uint32_t i = 0; !promoter->blocks[block->index].phis && i < block->pred_count; i++)
        promoter->blocks[block->preds[i]->index].feeds_phis = true;
    PlannedPhi *planned = ARENA_ARRAY(promoter->module->scratch, PlannedPhi, 1);
    *planned = (PlannedPhi){phi, slot, promoter->blocks[block->index].phis, NULL};
    promoter->blocks[block->index].phis = planned;
}

static void enqueue(Promoter *promoter, const Slot *slot, Block *block) {
    if (promoter->blocks[block->index].queued_for == slot) return;
    promoter->blocks[block->index].queued_for = slot;
    VECTOR_PUSH(promoter->module->scratch, promoter->queue, block);
}

// A block such that only those which it strictly dominates can need a phi for the variable.
static const Block *phi_scope(const Promoter *promoter, const Local *local) {
    if (local->first_store) return local->first_store;
    if (!promoter->module->structured) return promoter->slots.function->entry;
    const Block *scope = local->scope; // any loop around it can carry a value from one iteration to the next
    while (scope->loop) scope = scope->loop;
    return block_is_loop(scope) ? scope->idom : scope;
}

static void plan_phis_of(Promoter *promoter, Slot *slot, const Block *scope) {
    if (slot->mode == SLOT_SPLIT)
        for (Slot *child = slot->first_child; child; child = child->next_sibling) plan_phis_of(promoter, child, scope);
    for (const BlockList *store = slot->stored_in; store; store = store->next) enqueue(promoter, slot, store->block);
    while (promoter->queue.count) {
        const Block *block = VECTOR_POP(promoter->queue);
        for (const BlockList *each = promoter->blocks[block->index].frontier; each; each = each->next) {
            Block *join = each->block;
            BlockState *state = &promoter->blocks[join->index];
            if (state->has_phi_of == slot || join == scope || !block_dominates(scope, join)) continue;
            state->has_phi_of = slot;
            plan_phi(promoter, slot, join);
            enqueue(promoter, slot, join);
        }
    }
}

static void plan_phis(Promoter *promoter) {
    const Slots *slots = &promoter->slots;
    find_frontiers(promoter);
    for (uint32_t i = 0; i < slots->accesses.count; i++) {
        const Access *access = &slots->accesses.items[i];
        if (access->inst->op != OpStore) continue;
        const Local *local = access->slot->local;
        if (local_needs_phis(local) && access->inst->block != local->first_store)
            note_store(promoter, access->slot->home, access->inst->block);
    }
    for (uint32_t i = 0; i < slots->locals.count; i++) {
        Local *local = slots->locals.items[i];
        if (local_needs_phis(local)) plan_phis_of(promoter, &local->slot, phi_scope(promoter, local));
    }
}

// ---- Reading and writing slots ----

static ALWAYS_INLINE void set_value(Promoter *promoter, Slot *slot, Inst *value) {
    VECTOR_PUSH(promoter->module->scratch, promoter->undo, (Undo){slot, slot->value});
    slot->value = value;
}

static ALWAYS_INLINE Inst *peek_value(const Promoter *promoter, const Slot *slot) {
    return slot->value ? ir_resolve(slot->value) : constant_undef(promoter->module, slot->type);
}

static ALWAYS_INLINE Inst *need(Promoter *promoter, Inst *value) {
    if (UNLIKELY(value->mark == promoter->planned)) {
        value->mark = 0;
        VECTOR_PUSH(promoter->module->scratch, promoter->needed_phis, value);
    }
    return value;
}

static Inst *read_slot(Promoter *promoter, Slot *slot, Inst *position) {
    Module *module = promoter->module;
    if (slot->mode == SLOT_VALUE) return need(promoter, peek_value(promoter, slot));
    if (slot->mode == SLOT_MEMORY) return ir_emit(module, position, OpLoad, slot->type, REFS(slot->value), NO_LITERALS);
    Inst *whole = ir_allocate(module, OpCompositeConstruct, slot->type, type_member_count(slot->type), 0);
    for (Slot *child = slot->first_child; child; child = child->next_sibling)
        whole->refs[child->index] = read_slot(promoter, child, position);
    whole->location = position->location;
    ir_insert_before(position, whole);
    return whole;
}

static Inst *member_of(Promoter *promoter, Inst *value, const Slot *member, Inst *position) {
    if (value->op == OpCompositeConstruct && value->ref_count == type_member_count(member->parent->type))
        return ir_ref(value, member->index);
    Inst *type = type_member(value->type, member->index); // before legalisation it may differ from the slot's
    return ir_emit(promoter->module, position, OpCompositeExtract, type ? type : member->type, REFS(value),
                   LITERALS(member->index));
}

static void write_slot(Promoter *promoter, Slot *slot, Inst *value, Inst *position) {
    if (slot->mode == SLOT_VALUE) {
        set_value(promoter, slot, value);
    } else if (slot->mode == SLOT_MEMORY) {
        ir_emit(promoter->module, position, OpStore, NULL, REFS(slot->value, value), NO_LITERALS);
    } else {
        for (Slot *child = slot->first_child; child; child = child->next_sibling)
            if (child->is_read) write_slot(promoter, child, member_of(promoter, value, child, position), position);
    }
}

// The indexes from `outer` down to `slot`, in `buffer`, which has room for one more.
static Literals path_between(const Slot *outer, const Slot *slot, uint32_t buffer[MAX_TYPE_DEPTH + 1]) {
    const uint32_t count = (uint32_t)(slot->depth - outer->depth);
    for (uint32_t i = count; i-- > 0; slot = slot->parent) buffer[i] = slot->index;
    return (Literals){buffer, count};
}

// Reads a part of a value. With `written`, replaces that part instead and returns the new whole.
static Inst *access_part(Promoter *promoter, const Access *access, Inst *written) {
    Module *module = promoter->module;
    Inst *at = access->inst;
    Inst *whole = read_slot(promoter, access->slot->home, at);
    uint32_t buffer[MAX_TYPE_DEPTH + 1];
    Literals path = path_between(access->slot->home, access->slot, buffer);
    Inst *lane = access->lane ? ir_resolve(access->lane) : NULL;
    const bool has_fixed_lane =
        lane && constant_index(lane, &buffer[path.count]) && buffer[path.count] < type_lanes(access->slot->type);
    path.count += has_fixed_lane;
    if (lane && !has_fixed_lane) {
        Inst *type = access->slot->type;
        Inst *vector = path.count ? ir_emit(module, at, OpCompositeExtract, type, REFS(whole), path) : whole;
        if (!written) return ir_emit(module, at, OpVectorExtractDynamic, at->type, REFS(vector, lane), NO_LITERALS);
        written = ir_emit(module, at, OpVectorInsertDynamic, type, REFS(vector, written, lane), NO_LITERALS);
        if (!path.count) return written;
    }
    return written ? ir_emit(module, at, OpCompositeInsert, whole->type, REFS(written, whole), path)
                   : ir_emit(module, at, OpCompositeExtract, at->type, REFS(whole), path);
}

// ---- Debug information ----

static void describe(Promoter *promoter, const Inst *declare, const Slot *slot, Inst *value, Inst *position) {
    uint32_t buffer[MAX_TYPE_DEPTH + 1];
    debug_emit_value(promoter->module, declare, position, value, path_between(&slot->local->slot, slot, buffer));
}

// A variable that is passed by address is declared again as each parameter, which matters only within that call.
static void describe_store(Promoter *promoter, const Slot *slot, Inst *value, Inst *store) {
    const Local *local = slot->local;
    describe(promoter, local->first_declare, slot, value, store);
    if (local->last_declare != local->first_declare && debug_same_frame(promoter->module, local->last_declare, store))
        describe(promoter, local->last_declare, slot, value, store);
}

static void describe_current(Promoter *promoter, Inst *declare, const Slot *slot) {
    if (slot->mode == SLOT_VALUE && slot->value) describe(promoter, declare, slot, ir_resolve(slot->value), declare);
    if (slot->mode != SLOT_SPLIT) return;
    for (const Slot *child = slot->first_child; child; child = child->next_sibling)
        describe_current(promoter, declare, child);
}

static void rename_declare(Promoter *promoter, Inst *declare, const Slot *slot) {
    if (!slot->parent && declare->op == OpDebugDeclare) {
        if (!slot->local->first_declare) slot->local->first_declare = declare;
        slot->local->last_declare = declare;
        describe_current(promoter, declare, slot);
    }
    ir_remove(declare);
}

// ---- Renaming ----

static void rename_load(Promoter *promoter, const Access *access) {
    Inst *load = access->inst;
    Slot *slot = access->slot;
    const bool is_part = access->lane || slot->mode == SLOT_INSIDE;
    Inst *value = is_part ? access_part(promoter, access, NULL) : read_slot(promoter, slot, load);
    if (is_part) value->flags = load->flags & FLAG_RELAXED;
    ir_keep_non_uniform(load, value);
    ir_replace(load, value);
}

static void rename_store(Promoter *promoter, const Access *access) {
    Inst *store = access->inst;
    Slot *slot = access->slot;
    Inst *value = ir_ref(store, 1);
    const bool is_part = access->lane || slot->mode == SLOT_INSIDE;
    Inst *whole = is_part ? access_part(promoter, access, value) : value;
    if (is_part) whole->flags = slot->local->variable->flags & FLAG_RELAXED;
    write_slot(promoter, slot->home, whole, store);
    if (UNLIKELY(slot->local->first_declare))
        describe_store(promoter, access->lane ? slot->home : slot, access->lane ? whole : value, store);
    ir_remove(store);
}

// Makes an access chain that leads into a part which became a variable start from that variable.
static void rebase_chain(Inst *chain, const Slot *base, const Slot *home) {
    if (base->depth >= home->depth) return;
    const uint32_t skipped = (uint32_t)(home->depth - base->depth);
    chain->ref_count = (uint16_t)(chain->ref_count - skipped);
    chain->refs[0] = home->value;
    for (uint32_t i = 1; i < chain->ref_count; i++) chain->refs[i] = chain->refs[i + skipped];
    if (chain->ref_count == 1) ir_replace(chain, home->value);
}

static void rename_access(Promoter *promoter, const Access *access) {
    Inst *inst = access->inst;
    const Slot *home = access->slot->home;
    if (home->mode == SLOT_MEMORY) {
        if (op_is_access_chain(inst->op)) rebase_chain(inst, access->base, home);
    } else if (inst->op == OpLoad) {
        rename_load(promoter, access);
    } else if (inst->op == OpStore) {
        rename_store(promoter, access);
    } else if (op_has(inst->op, TRAIT_DEBUG)) {
        rename_declare(promoter, inst, access->slot);
    } else {
        ir_remove(inst);
    }
}

static void feed_phis(Promoter *promoter, const Block *from, const Block *to) {
    for (const PlannedPhi *planned = promoter->blocks[to->index].phis; planned; planned = planned->next) {
        Inst *phi = planned->phi;
        if (phi->ref_count && phi->refs[phi->ref_count - 1] == from->last) return; // a second edge to the same block
        phi_append(phi, peek_value(promoter, planned->slot), from->last);
        Inst *sole = phi_count(phi) == to->pred_count ? phi_sole_value(phi) : NULL;
        if (sole && phi->mark != promoter->planned) need(promoter, sole);
        if (sole) ir_forward(phi, sole);
    }
}

static void rename_block(Promoter *promoter, const Block *block) {
    const Slots *slots = &promoter->slots;
    for (PlannedPhi *planned = promoter->blocks[block->index].phis; planned; planned = planned->next) {
        set_value(promoter, planned->slot, planned->phi);
        planned->declare = planned->slot->local->first_declare;
    }
    for (uint32_t i = slots->first_access[block->index]; i < slots->first_access[block->index + 1]; i++) {
        if (i + PREFETCH_AHEAD < slots->accesses.count) prefetch_inst(slots->accesses.items[i + PREFETCH_AHEAD].inst);
        if (slots->accesses.items[i].slot) rename_access(promoter, &slots->accesses.items[i]);
    }
    if (promoter->blocks[block->index].feeds_phis)
        for (uint32_t i = 0; i < block_successor_count(block); i++)
            feed_phis(promoter, block, block_successor(block, i));
}

// Walks the dominator tree in preorder, undoing a block's stores on leaving its subtree.
static void rename_all(Promoter *promoter) {
    const Function *function = promoter->slots.function;
    Block **preorder = ARENA_ARRAY(promoter->module->scratch, Block *, function->order.count);
    for (uint32_t i = 0; i < function->order.count; i++)
        if (function->order.items[i]->reachable)
            preorder[function->order.items[i]->dom_first] = function->order.items[i];
    const Block *previous = NULL;
    for (uint32_t i = 0; i < function->entry->dom_end; i++) {
        const Block *block = preorder[i];
        if (promoter->slots.any_phis && i + PREFETCH_AHEAD < function->entry->dom_end)
            prefetch_inst(preorder[i + PREFETCH_AHEAD]->last);
        for (; previous && previous != block->idom; previous = previous->idom)
            while (promoter->undo.count > promoter->blocks[previous->index].undo_count) {
                const Undo undo = VECTOR_POP(promoter->undo);
                undo.slot->value = undo.value;
            }
        promoter->blocks[block->index].undo_count = promoter->undo.count;
        rename_block(promoter, block);
        previous = block;
    }
}

static void add_needed_phis(Promoter *promoter) {
    while (promoter->needed_phis.count) {
        const Inst *phi = VECTOR_POP(promoter->needed_phis);
        for (uint32_t i = 0; phi->op == OpPhi && i < phi_count(phi); i++) need(promoter, phi_value(phi, i));
    }
    const BlockVector order = promoter->slots.function->order;
    const bool has_debug = promoter->module->locations.count > 1;
    for (uint32_t i = 0; i < order.count; i++) {
        const Block *block = block_at(order, i);
        Inst *code = promoter->blocks[i].phis ? block_first_code(block) : NULL;
        for (const PlannedPhi *planned = promoter->blocks[i].phis; planned; planned = planned->next) {
            Inst *phi = planned->phi;
            if (phi->op != OpPhi) continue;
            if (phi->mark != promoter->planned) {
                phi->location = code->location;
                ir_insert_before(block->first, phi);
            } else if (has_debug || planned->slot->local->first_declare) { // only debug records can mention it
                ir_forward(phi, constant_undef(promoter->module, phi->type));
            }
            if (planned->declare) describe(promoter, planned->declare, planned->slot, ir_resolve(phi), code);
        }
    }
}

Promoted promote(Module *module, Function *function, Promotion promotion) {
    cfg_prune(module, function);
    const ArenaMark scratch = arena_mark(module->scratch);
    Promoter promoter = {.slots = {module, function, .promotion = promotion}, .module = module};
    const Slots *slots = &promoter.slots;
    slots_find(&promoter.slots);
    if (slots->result.changed) {
        promoter.planned = ir_new_mark(module);
        promoter.blocks = ARENA_ZEROED(module->scratch, BlockState, function->order.count);
        VECTOR_START(module->scratch, promoter.undo, slots->accesses.count / 2);
        if (slots->any_phis) plan_phis(&promoter);
        Inst *start = NULL;
        for (uint32_t i = 0; i < slots->locals.count; i++) {
            Local *local = slots->locals.items[i];
            if (local->slot.mode == SLOT_MEMORY) continue;
            if (local->variable->ref_count) {
                if (!start) start = block_first_code(function->entry);
                write_slot(&promoter, &local->slot, ir_ref(local->variable, 0), start);
            }
            if (local->variable->block) ir_remove(local->variable);
        }
        rename_all(&promoter);
        if (slots->any_phis) add_needed_phis(&promoter);
    }
    arena_release(module->scratch, scratch);
    return slots->result;
}
