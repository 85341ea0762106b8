// Removes whatever no effect depends on: instructions, vector lanes, stores to unread locals and whole constructs.
//
//     v.x = a; v.y = f(b);
//     for (...) sum += a;      =>   v.x = a;
//     out = v.x;                    out = v.x;
//
// One backward walk decides nearly everything. What a back edge or a construct revives goes through a work list.
// A loop that has no effect is removed, as if it always ended. One with no way out ends its entry point.
#include "analysis/cfg.h"
#include "ir/edit_cfg.h"
#include "opt/debug_info.h"
#include "opt/fold.h"
#include "opt/memory.h"
#include "opt/passes.h"

enum { ALL_LANES = 0xFFFF, MAX_STORE_ROUNDS = 4 };

typedef struct Sweeper {
    Module *module;
    bool privates;
    uint32_t wanted, passed; // marks: with either, the note holds the lanes that are needed
    uint32_t block_needed;   // Block.visit
    InstVector work;         // passed, and since found to be needed for more
    InstVector doubtful;     // not wholly needed when passed
    InstVector stores;       // to locals that had no reader when passed
    InstVector records;      // of debug information
    bool rewrote;
} Sweeper;

static ALWAYS_INLINE uint32_t lanes_of(const Sweeper *sweeper, const Inst *inst) {
    return inst->mark >= sweeper->wanted ? (uint32_t)inst->note.number : 0;
}

static ALWAYS_INLINE void need(Sweeper *sweeper, Inst *inst, uint32_t lanes) {
    if (inst->mark < sweeper->wanted) {
        inst->mark = sweeper->wanted;
        inst->note.number = lanes;
    } else if (lanes & ~inst->note.number) {
        inst->note.number |= lanes;
        if (inst->mark == sweeper->passed) VECTOR_PUSH(sweeper->module->scratch, sweeper->work, inst);
    }
}

// Whether a block runs matters, so the construct around it does.
static ALWAYS_INLINE void need_block(Sweeper *sweeper, Block *block) {
    if (block->visit == sweeper->block_needed) return;
    block->visit = sweeper->block_needed;
    if (block_is_loop(block)) need(sweeper, block->last, ALL_LANES);
    if (block->construct) need(sweeper, block->construct->last, ALL_LANES);
}

static void need_edges_into(Sweeper *sweeper, const Block *header, const Block *target) {
    for (uint32_t i = 0; i < target->pred_count; i++)
        if (construct_contains(header, target->preds[i])) need(sweeper, target->preds[i]->last, ALL_LANES);
}

static void need_shuffled(Sweeper *sweeper, const Inst *shuffle, uint32_t lanes) {
    const uint32_t first_lanes = type_lanes(ir_ref(shuffle, 0)->type);
    uint32_t both = 0;
    for (uint32_t i = 0; i < shuffle->literal_count && i < MAX_VECTOR_LANES; i++)
        if (lanes >> i & 1 && ir_literal(shuffle, i) < 2 * MAX_VECTOR_LANES) both |= 1U << ir_literal(shuffle, i);
    need(sweeper, ir_ref(shuffle, 0), both & ((1U << first_lanes) - 1));
    need(sweeper, ir_ref(shuffle, 1), both >> first_lanes & ALL_LANES);
}

static bool is_vector(const Inst *value) { return value->type->op == OpTypeVector; }

static uint32_t lane_bit(const Inst *inst) {
    return inst->literal_count == 1 && ir_literal(inst, 0) < MAX_VECTOR_LANES ? 1U << ir_literal(inst, 0) : ALL_LANES;
}

// For an instruction that gives a vector. Returns false if it needs all of every operand.
static bool need_operand_lanes(Sweeper *sweeper, const Inst *inst, uint32_t lanes) {
    if (inst->op == OpVectorShuffle && is_vector(ir_ref(inst, 0)) && is_vector(ir_ref(inst, 1))) {
        need_shuffled(sweeper, inst, lanes);
    } else if (inst->op == OpCompositeInsert && lane_bit(inst) != ALL_LANES) {
        need(sweeper, ir_ref(inst, 0), lanes & lane_bit(inst) ? ALL_LANES : 0);
        need(sweeper, ir_ref(inst, 1), lanes & ~lane_bit(inst) & ((1U << type_lanes(inst->type)) - 1));
    } else if (lanes != ALL_LANES && inst->op == OpCompositeConstruct) {
        for (uint32_t i = 0; i < inst->ref_count; i++) {
            Inst *part = ir_ref(inst, i);
            if (part->type->op == OpTypeVectorIdEXT) return false;
            const uint32_t own = lanes & ((1U << type_lanes(part->type)) - 1);
            need(sweeper, part, own && !is_vector(part) ? ALL_LANES : own);
            lanes >>= type_lanes(part->type);
        }
    } else if (lanes != ALL_LANES && (inst->op == OpPhi || op_has(inst->op, TRAIT_LANEWISE))) {
        for (uint32_t i = 0; i < inst->ref_count; i++)
            need(sweeper, ir_ref(inst, i), is_vector(ir_ref(inst, i)) ? lanes : ALL_LANES);
    } else {
        return false;
    }
    return true;
}

// A phi's operands include the edges that choose between its values.
static ALWAYS_INLINE void need_operands(Sweeper *sweeper, const Inst *inst, uint32_t lanes) {
    if (is_vector(inst)) {
        if (need_operand_lanes(sweeper, inst, lanes)) return;
    } else if (inst->op == OpCompositeExtract && is_vector(ir_ref(inst, 0))) {
        need(sweeper, ir_ref(inst, 0), lane_bit(inst));
        return;
    }
    for (uint32_t i = 0; i < inst->ref_count; i++) need(sweeper, ir_ref(inst, i), ALL_LANES);
}

static void follow(Sweeper *sweeper, const Inst *inst) {
    Block *block = inst->block;
    need_block(sweeper, block);
    need_operands(sweeper, inst, (uint32_t)inst->note.number);
    if (inst != block->last || !block->merge) return;
    need_edges_into(sweeper, block, block_merge(block));
    if (block_is_loop(block)) need_edges_into(sweeper, block, block_continue(block));
    for (uint32_t i = 0; inst->op == OpSwitch && i < block_successor_count(block); i++) // for fallthrough
        if (block_successor(block, i) != block_merge(block)) need_edges_into(sweeper, block, block_successor(block, i));
}

static bool has_effect(Sweeper *sweeper, Inst *inst) {
    if (inst->op == OpLoad || inst->op == OpImageRead || inst->op == OpImageSparseRead || is_shared_fetch(inst))
        return read_is_effect(inst);
    if (inst->op == OpStore) {
        const Inst *root = pointer_root(ir_ref(inst, 0));
        if (!is_contained_variable(root, sweeper->privates) || !access_is_plain(inst) || lanes_of(sweeper, root))
            return true;
        VECTOR_PUSH(sweeper->module->scratch, sweeper->stores, inst);
        return false;
    }
    if (op_has(inst->op, TRAIT_DEBUG)) VECTOR_PUSH(sweeper->module->scratch, sweeper->records, inst);
    return !op_has(inst->op, TRAIT_REMOVABLE);
}

static bool is_endless_loop(const Block *block) {
    return block_is_loop(block) && !block_merge(block)->reachable && block_continue(block)->reachable;
}

static void pass_terminator(Sweeper *sweeper, Block *block) {
    Inst *terminator = block->last;
    const bool is_effect = !block_successor_count(block) || !sweeper->module->structured ||
                           (is_endless_loop(block) && (!block->function->is_entry_point || block->in_continue));
    terminator->note.number = is_effect ? ALL_LANES : lanes_of(sweeper, terminator);
    terminator->mark = sweeper->passed;
    if (terminator->note.number) follow(sweeper, terminator);
}

static void follow_work(Sweeper *sweeper) {
    while (sweeper->work.count) follow(sweeper, VECTOR_POP(sweeper->work));
}

static uint32_t pass_block(Sweeper *sweeper, Block *block) {
    pass_terminator(sweeper, block);
    uint32_t needed = 0;
    for (Inst *inst = block->last->prev; inst; inst = inst->prev) {
        prefetch_code(inst, -1);
        uint32_t lanes = lanes_of(sweeper, inst);
        if (!lanes && has_effect(sweeper, inst)) lanes = ALL_LANES;
        inst->mark = sweeper->passed;
        inst->note.number = lanes;
        if (lanes != ALL_LANES || inst->op == OpCompositeInsert || inst->op == OpVectorShuffle)
            VECTOR_PUSH(sweeper->module->scratch, sweeper->doubtful, inst);
        if (!lanes) continue;
        needed++;
        if (UNLIKELY(inst->flags & FLAG_REGROUP)) regroup(sweeper->module, inst, sweeper->wanted);
        need_operands(sweeper, inst, lanes);
    }
    if (needed) need_block(sweeper, block);
    if (block_is_loop(block)) follow_work(sweeper); // while the loop is still in the cache
    return needed;
}

static void settle(Sweeper *sweeper) {
    for (uint32_t round = 1;; round++) {
        follow_work(sweeper);
        for (uint32_t i = 0; i < sweeper->stores.count; i++) {
            Inst *store = sweeper->stores.items[i];
            if (round >= MAX_STORE_ROUNDS || lanes_of(sweeper, pointer_root(ir_ref(store, 0))))
                need(sweeper, store, ALL_LANES);
        }
        if (!sweeper->work.count) return;
    }
}

// ---- Removing ----

static bool is_gone(const Sweeper *sweeper, const Inst *value) {
    return (value->op == OpVariable || value->block) && value->op != OpFunctionParameter && !lanes_of(sweeper, value);
}

// Lets go of the operands that fill only unused lanes.
static void narrow(Sweeper *sweeper, Inst *inst) {
    if (inst->op == OpCompositeInsert && is_vector(inst) && !(inst->note.number & lane_bit(inst))) {
        ir_replace(inst, ir_ref(inst, 1));
        sweeper->rewrote = true;
        return;
    }
    if (inst->op != OpCompositeInsert && inst->op != OpVectorShuffle && inst->op != OpCompositeConstruct) return;
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const Inst *operand = ir_ref(inst, i);
        if (!is_gone(sweeper, operand)) continue;
        inst->refs[i] = constant_undef(sweeper->module, operand->type);
        sweeper->rewrote = true;
    }
}

// A record must stay even if its value goes, or a debugger would show the value before it.
static void settle_record(Sweeper *sweeper, Inst *record) {
    Module *module = sweeper->module;
    const Inst *value = ir_ref(record, 1);
    bool is_lost = is_gone(sweeper, value) && type_pointee(value->type);
    for (uint32_t i = 3; i < record->ref_count; i++) is_lost |= is_gone(sweeper, ir_ref(record, i));
    if (!is_lost && !is_gone(sweeper, value) && value->op != OpUndef) return;
    if (!is_lost && (value->op != OpCompositeConstruct || !type_is_aggregate(value->type))) {
        // A type that holds a resource may not be legal even to declare.
        record->refs[1] =
            constant_undef(module, value->type->flags & FLAG_OPAQUE ? type_int(module, 32, false) : value->type);
        return;
    }
    for (uint32_t i = 0; !is_lost && i < value->ref_count; i++) { // its members may well live on
        debug_emit_value(module, record, record, ir_ref(value, i), LITERALS(i));
        VECTOR_PUSH(module->scratch, sweeper->records, record->prev);
    }
    ir_remove(record);
}

static void remove_dead_constructs(Sweeper *sweeper, Function *function) {
    for (uint32_t i = 0; i < function->order.count; i++) {
        Block *header = block_at(function->order, i);
        if (header->last->op == OpBranch && !header->merge) continue;
        if (!header->reachable || lanes_of(sweeper, header->last)) continue;
        if (!header->merge) { // both ways lead to one block
            cfg_set_terminator(sweeper->module, header, OpBranch, REFS(header->last->refs[1]), NO_LITERALS);
            continue;
        }
        Block *merge = block_merge(header);
        if (!merge->reachable && header->function->is_entry_point)
            cfg_set_terminator(sweeper->module, merge, OpReturn, NO_REFS, NO_LITERALS);
        cfg_set_terminator(sweeper->module, header, OpBranch, REFS(merge->label), NO_LITERALS);
        header->merge = NULL;
        i = merge->index - 1;
    }
}

bool sweep(Module *module, Function *function, bool privates) {
    cfg_prune(module, function);
    const ArenaMark scratch = arena_mark(module->scratch);
    Sweeper sweeper = {.module = module, .privates = privates, .block_needed = ir_new_mark(module)};
    sweeper.wanted = ir_new_mark(module);
    sweeper.passed = ir_new_mark(module);
    VECTOR_START(module->scratch, sweeper.doubtful, 64 + function->size / 2);
    VECTOR_START(module->scratch, sweeper.work, 16);
    function->size = 0;
    for (uint32_t i = function->order.count; i-- > 0;)
        if (function->order.items[i]->reachable) function->size += pass_block(&sweeper, function->order.items[i]) + 1;
    settle(&sweeper);

    for (uint32_t i = 0; i < sweeper.records.count; i++) settle_record(&sweeper, inst_at(sweeper.records, i));
    for (uint32_t i = 0; i < sweeper.doubtful.count; i++) {
        Inst *inst = inst_at(sweeper.doubtful, i);
        if (inst->note.number)
            narrow(&sweeper, inst);
        else if (!op_has(inst->op, TRAIT_DEBUG) && inst->op != OpNop)
            ir_remove(inst);
    }
    remove_dead_constructs(&sweeper, function);
    arena_release(module->scratch, scratch);
    return sweeper.rewrote;
}
