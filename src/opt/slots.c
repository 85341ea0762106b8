#include "opt/slots.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "ir/hash.h"

// Splitting costs an instruction per leaf at each whole access. Past this many for each access, a wide aggregate stays
// one value, which inserts and extracts work on.
enum { SPLIT_COST_PER_ACCESS = 48 };

// Where an access chain points.
typedef struct Pointer {
    Slot *slot;
    Inst *lane;
} Pointer;

static Slot **find_child(const Slots *slots, const Slot *parent, uint32_t index) {
    for (uint32_t hash = hash_mix(parent->id, index) >> 8;; hash++) {
        Slot **entry = &slots->children[hash & slots->child_mask];
        if (!*entry || ((*entry)->parent == parent && (*entry)->index == index)) return entry;
    }
}

static void grow_children(Slots *slots) {
    Slot **old = slots->children;
    const uint32_t old_size = old ? slots->child_mask + 1 : 0;
    slots->child_mask = (old ? old_size * 4 : 64) - 1;
    slots->children = ARENA_ZEROED(slots->module->scratch, Slot *, slots->child_mask + 1);
    for (uint32_t i = 0; i < old_size; i++)
        if (old[i]) *find_child(slots, old[i]->parent, old[i]->index) = old[i];
}

Slot *slot_member(Slots *slots, Slot *parent, uint32_t index) {
    if (slots->child_count * 2 >= slots->child_mask) grow_children(slots);
    Slot **entry = find_child(slots, parent, index);
    if (*entry) return *entry;
    Slot *slot = *entry = ARENA_ARRAY(slots->module->scratch, Slot, 1);
    *slot = (Slot){.type = type_member(parent->type, index),
                   .local = parent->local,
                   .parent = parent,
                   .next_sibling = parent->first_child,
                   .id = slots->slot_count++,
                   .index = index,
                   .depth = (uint8_t)(parent->depth + 1)};
    slots->child_count++;
    return parent->first_child = slot;
}

// ---- Finding the accesses ----

static NEVER_INLINE void meet_variable(Slots *slots, Inst *variable) {
    variable->mark = slots->mark;
    variable->note.data = NULL;
    const Promotion promotion = slots->promotion;
    if (!is_local_variable(variable, promotion.privates) || (promotion.wanted && !promotion.wanted(variable))) return;
    Local *local = ARENA_ARRAY(slots->module->scratch, Local, 1);
    *local = (Local){.slot = {.type = type_pointee(variable->type), .local = local, .id = slots->slot_count++},
                     .variable = variable};
    variable->note.data = &local->slot;
    VECTOR_PUSH(slots->module->scratch, slots->locals, local);
}

static ALWAYS_INLINE Pointer pointer_of(Slots *slots, Inst *value) {
    if (value->op == OpVariable) {
        if (value->mark != slots->mark) meet_variable(slots, value);
        return (Pointer){value->note.data, NULL};
    }
    return value->mark == slots->mark ? *(const Pointer *)value->note.data : (Pointer){0};
}

static void escape(const Slots *slots, Slot *slot) {
    // Only shaders lack the arithmetic that could reach the rest of the variable from a pointer into it.
    if (!slots->module->structured) slot = &slot->local->slot;
    slot->escapes = true;
    while ((slot = slot->parent)) slot->escapes_inside = true;
}

static ALWAYS_INLINE void escape_operands(Slots *slots, const Inst *inst, uint32_t first) {
    for (uint32_t i = first; i < inst->ref_count; i++) {
        Slot *slot = pointer_of(slots, ir_ref(inst, i)).slot;
        if (UNLIKELY(slot)) escape(slots, slot);
    }
}

static void add_chain(Slots *slots, Inst *chain, Pointer pointer) {
    Slot *base = pointer.slot;
    bool known = true;
    for (uint32_t i = 1; i < chain->ref_count && known; i++) {
        const Inst *type = pointer.slot->type;
        uint32_t index = 0;
        const bool is_constant_index = constant_index(ir_ref(chain, i), &index);
        known = !pointer.lane && (is_constant_index ? index < type_member_count(type) : type->op == OpTypeVector);
        if (known && type->op == OpTypeVector)
            pointer.lane = ir_ref(chain, i);
        else if (known)
            pointer.slot = slot_member(slots, pointer.slot, index);
    }
    VECTOR_PUSH(slots->module->scratch, slots->accesses, (Access){chain, pointer.slot, .base = base});
    if (!known) {
        escape(slots, pointer.slot);
        return;
    }
    chain->mark = slots->mark;
    chain->note.data = ARENA_ARRAY(slots->module->scratch, Pointer, 1);
    *(Pointer *)chain->note.data = pointer;
}

// The lanes of a slot that `lane` selects: all for NULL, and none for an index that is not known.
static ALWAYS_INLINE uint32_t lane_mask(const Slot *slot, const Inst *lane) {
    uint32_t index = 0;
    if (!lane) return type_lanes(slot->type) < 32 ? (1U << type_lanes(slot->type)) - 1 : 0;
    return constant_index(lane, &index) && index < 32 ? 1U << index : 0;
}

static ALWAYS_INLINE void note_written(Slot *slot, const Inst *lane, const Block *block) {
    slot->written_lanes = (slot->written_in == block ? slot->written_lanes : 0) | lane_mask(slot, lane);
    slot->written_in = block;
}

// Has this block already written all that a load reads?
static ALWAYS_INLINE bool is_written_in(const Slot *slot, const Inst *lane, const Block *block) {
    const uint32_t lanes = lane_mask(slot, lane) ? lane_mask(slot, lane) : lane_mask(slot, NULL);
    if (slot->written_in == block && lanes && !(lanes & ~slot->written_lanes)) return true;
    while ((slot = slot->parent))
        if (slot->written_in == block) return true;
    return false;
}

// What such a block stores needs no phi.
static ALWAYS_INLINE bool dominates_the_rest(const Slots *slots, const Block *block) {
    return !block->construct && !block_is_loop(block) && slots->module->structured;
}

static ALWAYS_INLINE void add_access(Slots *slots, Inst *inst, Pointer pointer, bool is_store) {
    Slot *slot = pointer.slot;
    Local *local = slot->local;
    Block *block = inst->block;
    if (UNLIKELY(!access_is_plain(inst))) escape(slots, slot);
    const bool is_whole_store = is_store && !slot->parent && !pointer.lane;
    if (!local->scope) {
        local->scope = block;
        if (is_whole_store) local->first_store = block;
    }
    if (is_store && block != local->first_store && !dominates_the_rest(slots, block)) local->stored_elsewhere = true;
    while (!block_dominates(local->scope, block)) {
        local->scope = local->scope->idom;
        local->stored_elsewhere |= local->first_store != NULL;
        local->first_store = NULL;
    }
    if (is_store)
        note_written(slot, pointer.lane, block);
    else if (!local->read_across_blocks)
        local->read_across_blocks = !is_written_in(slot, pointer.lane, block);
    slot->accesses++;
    slot->is_read |= !is_store;
    for (Slot *outer = slot->parent; outer; outer = outer->parent) {
        outer->accesses_inside++;
        outer->stored_inside |= is_store;
    }
    VECTOR_PUSH(slots->module->scratch, slots->accesses, (Access){inst, slot, .lane = pointer.lane});
}

// Turns a plain copy that involves a local into a load and a store.
static Inst *expand_copy(Slots *slots, Inst *copy) {
    Inst *target = ir_ref(copy, 0);
    Inst *source = ir_ref(copy, 1);
    if (copy->literal_count || !type_pointee(source->type) || !type_pointee(target->type) ||
        (!pointer_of(slots, target).slot && !pointer_of(slots, source).slot))
        return copy;
    copy->op = OpStore;
    return copy->refs[1] = ir_emit(slots->module, copy, OpLoad, type_pointee(source->type), REFS(source), NO_LITERALS);
}

// Rewrites the rarer ways to reach a local in terms of the usual ones. Returns the instruction to go on with.
static Inst *normalize(Slots *slots, Inst *inst) {
    if (inst->op == OpCopyMemory) return expand_copy(slots, inst);
    uint32_t element = 0;
    if ((inst->op != OpPtrAccessChain && inst->op != OpInBoundsPtrAccessChain) || inst->literal_count ||
        !pointer_of(slots, ir_ref(inst, 0)).slot || !constant_index(ir_ref(inst, 1), &element) || element)
        return inst;
    inst->op = inst->op == OpPtrAccessChain ? OpAccessChain : OpInBoundsAccessChain;
    inst->ref_count--;
    memmove(inst->refs + 1, inst->refs + 2, (inst->ref_count - 1U) * sizeof(Inst *));
    return inst;
}

// A debug record or a marker of a lifetime goes when its variable does. Returns its pointer; NULL for anything else.
static Inst *described_pointer(const Inst *inst) {
    if (inst->op == OpLifetimeStart || inst->op == OpLifetimeStop) return ir_ref(inst, 0);
    return op_has(inst->op, TRAIT_DEBUG) ? ir_ref(inst, 1) : NULL;
}

static void find_in_block(Slots *slots, const Block *block, InstVector *pointer_phis) {
    uint32_t others = 0;
    for (Inst *inst = block->first; inst; inst = inst->next) {
        prefetch_code(inst, 1);
        if (UNLIKELY(inst->op >= OpCopyMemory && inst->op <= OpInBoundsPtrAccessChain && !op_is_access_chain(inst->op)))
            inst = normalize(slots, inst);
        const uint32_t op = inst->op;
        if (op == OpLoad || op == OpStore || op_is_access_chain(op) || op == OpCopyObject) {
            const Pointer pointer = pointer_of(slots, ir_ref(inst, 0));
            if (op == OpStore) escape_operands(slots, inst, 1);
            if (!pointer.slot)
                others++;
            else if (op == OpLoad)
                add_access(slots, inst, pointer, false);
            else if (op == OpStore)
                add_access(slots, inst, pointer, true);
            else
                add_chain(slots, inst, pointer);
        } else if (UNLIKELY(described_pointer(inst))) {
            if (!type_pointee(described_pointer(inst)->type)) continue;
            VECTOR_PUSH(slots->module->scratch, slots->accesses, (Access){.inst = inst});
            slots->has_records = true;
        } else {
            others++;
            if (op == OpPhi && type_pointee(inst->type))
                VECTOR_PUSH(slots->module->scratch, *pointer_phis, inst); // an input may come later
            else
                escape_operands(slots, inst, 0);
        }
    }
    slots->function->size += others;
}

// Only after the walk, so that debug records have no say in the order of the locals, and with it that of the phis.
static void place_records(Slots *slots) {
    for (uint32_t i = 0; i < slots->accesses.count; i++) {
        Access *access = &slots->accesses.items[i];
        Inst *pointer = access->slot ? NULL : described_pointer(access->inst);
        if (pointer && pointer->mark == slots->mark) access->slot = pointer_of(slots, pointer).slot;
    }
}

// ---- Deciding ----

static bool wants_split(const Slot *slot) {
    if (slot->escapes_inside || slot->stored_inside) return true;
    // A phi of a whole struct or array would hide its members from every other pass.
    return type_is_aggregate(slot->type) && type_member_count(slot->type) && local_needs_phis(slot->local);
}

// `outer_accesses` are those of the enclosing slots, which were split.
static SlotMode choose_mode(const Slots *slots, const Slot *slot, uint32_t outer_accesses) {
    if (slot->escapes) return SLOT_MEMORY;
    // DXIL allows no aggregate as a value.
    if (slots->module->dialect == DIALECT_DXIL && type_is_aggregate(slot->type)) return SLOT_SPLIT;
    if (!wants_split(slot)) return SLOT_VALUE;
    const uint64_t whole = (uint64_t)outer_accesses + slot->accesses + (slot->local->variable->ref_count != 0);
    const uint32_t leaves = slot->type->extent.leaves;
    const bool is_cheap = whole * leaves <= SPLIT_COST_PER_ACCESS * (whole + slot->accesses_inside);
    if ((is_cheap || slot->type->flags & FLAG_OPAQUE) && (leaves < UINT16_MAX || !whole)) return SLOT_SPLIT;
    return slot->escapes_inside ? SLOT_MEMORY : SLOT_VALUE;
}

static Inst *variable_for_part(Slots *slots, const Slot *slot) {
    Module *module = slots->module;
    const Inst *whole = slot->local->variable;
    Inst *variable = NULL;
    if (whole->block) {
        variable = ir_add_local(module, slots->function, slot->type);
    } else {
        Inst *type = type_pointer(module, StorageClassPrivate, slot->type);
        variable = ir_add_global(module, ir_create(module, OpVariable, type, NO_REFS, LITERALS(StorageClassPrivate)));
    }
    variable->flags = whole->flags & (FLAG_RELAXED | FLAG_TEMPORARY | FLAG_DECORATED);
    variable->annotations = whole->annotations;
    decoration_remove(module, variable, NO_MEMBER, DecorationNonWritable); // its initial value is stored
    return variable;
}

// Returns whether any part of the slot is read. Types are at most MAX_TYPE_DEPTH deep.
static bool decide(Slots *slots, Slot *slot, uint32_t outer_accesses) {
    const Slot *parent = slot->parent;
    const bool is_inside = parent && parent->mode != SLOT_SPLIT;
    slot->mode = (uint8_t)(is_inside ? SLOT_INSIDE : choose_mode(slots, slot, outer_accesses));
    slot->home = is_inside ? parent->home : slot;
    bool is_read = slot->is_read |= slot->escapes || (parent && parent->is_read);
    outer_accesses += slot->accesses;
    if (slot->mode == SLOT_MEMORY) {
        slot->value = parent ? variable_for_part(slots, slot) : slot->local->variable;
        slots->result.left_some = true;
    } else if (slot->mode == SLOT_VALUE) {
        slots->result.pointers |= (slot->type->flags & FLAG_OPAQUE) && !type_is_handle(slot->type);
    } else if (slot->mode == SLOT_SPLIT && is_read) {
        for (uint32_t i = type_member_count(slot->type); i-- > 0;) slot_member(slots, slot, i);
    }
    for (Slot *child = slot->first_child; child; child = child->next_sibling)
        is_read |= decide(slots, child, outer_accesses);
    return slot->is_read = is_read;
}

void slots_find(Slots *slots) {
    Arena *scratch = slots->module->scratch;
    const BlockVector order = slots->function->order;
    slots->mark = ir_new_mark(slots->module);
    slots->first_access = ARENA_ARRAY(scratch, uint32_t, order.count + 1);
    slots->function->size = 0;
    VECTOR_START(scratch, slots->accesses, 256);
    VECTOR_START(scratch, slots->locals, 64);
    InstVector pointer_phis = {0};
    for (uint32_t i = 0; i < order.count; i++) {
        slots->first_access[i] = slots->accesses.count;
        if (order.items[i]->reachable) find_in_block(slots, order.items[i], &pointer_phis);
    }
    slots->first_access[order.count] = slots->accesses.count;
    for (uint32_t i = 0; i < pointer_phis.count; i++) escape_operands(slots, pointer_phis.items[i], 0);
    if (slots->has_records) place_records(slots);
    for (uint32_t i = 0; i < slots->locals.count; i++) {
        Local *local = slots->locals.items[i];
        decide(slots, &local->slot, 0);
        if (local->slot.mode == SLOT_MEMORY) continue;
        slots->result.changed = true;
        slots->any_phis |= local_needs_phis(local);
    }
}
