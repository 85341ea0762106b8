// Folds, reuses equal values and takes constant branches, in one walk in structured order.
//
//     a = x * 1.0;
//     if (true) b = x + y; else b = 0;      =>   t = x + y;
//     use(b, a + y);                             use(t, t);
#include "analysis/cfg.h"
#include "ir/edit_cfg.h"
#include "ir/hash.h"
#include "opt/fold.h"
#include "opt/memory.h"
#include "opt/passes.h"

enum { MAX_REFOLDS = 16, MAX_JOINED_CHAIN = 32 };

typedef struct Simplifier {
    Folder folder; // first, so that fold_emit can find the rest
    Module *module;
    Memory memory;
    Inst **values; // an open hash table of the instructions that later ones may reuse
    uint32_t value_count, value_mask;
    uint32_t has_user; // the mark of a value whose note is a slot like those of the table
    uint32_t live;     // Block.visit of the blocks that an edge still reaches
    bool branch_folded;
    Simplified result;
} Simplifier;

// ---- Value numbering ----

// The operands must be resolved. Their order does not count, so that commutative twins meet.
static ALWAYS_INLINE uint32_t hash_value(const Inst *inst) {
    uint32_t hash = inst->op;
    for (size_t i = 0; i < inst->ref_count; i++) hash += inst->refs[i]->id * (inst->refs[i]->id | 0x10001U);
    for (uint32_t i = 0; i < inst->literal_count; i++) hash = hash_mix(hash, ir_literal(inst, i));
    hash *= 0x9E3779B1U;
    return hash ^ hash >> 15;
}

static ALWAYS_INLINE bool is_same_value(const Inst *earlier, const Inst *inst) {
    if (earlier->op != inst->op) return false;
    if (is_operation(earlier, inst->op, inst->type, refs_from(inst, 0), literals_from(inst, 0))) return true;
    return op_has(inst->op, TRAIT_COMMUTATIVE) && inst->ref_count == 2 &&
           is_operation(earlier, inst->op, inst->type, REFS(inst->refs[1], inst->refs[0]), literals_from(inst, 0));
}

static ALWAYS_INLINE Inst **find_value(const Simplifier *simplifier, const Inst *inst) {
    for (uint32_t index = hash_value(inst);; index++) {
        Inst **slot = &simplifier->values[index & simplifier->value_mask];
        if (!*slot || is_same_value(*slot, inst)) return slot;
    }
}

static NEVER_INLINE void size_table(Simplifier *simplifier, uint32_t least) {
    Inst **old = simplifier->values;
    const uint32_t old_size = old ? simplifier->value_mask + 1 : 0;
    uint32_t size = 32;
    while (size < least) size *= 2;
    simplifier->values = ARENA_ZEROED(simplifier->module->scratch, Inst *, size);
    simplifier->value_mask = size - 1;
    for (uint32_t i = 0; i < old_size; i++)
        if (old[i]) *find_value(simplifier, old[i]) = old[i];
}

// Most numbers have one user, so each has a slot for its first one in its note, and only the others need hashing.
// Pointers and aggregates have other uses for their notes.
static ALWAYS_INLINE Inst **slot_for(Simplifier *simplifier, const Inst *inst) {
    if (inst->ref_count) {
        Inst *first = inst->refs[0], *last = inst->refs[inst->ref_count - (inst->op == OpPhi ? 2 : 1)];
        Inst *newest = !last->block || (first->block && first->id > last->id) ? first : last;
        if (newest->block && newest->type->op >= OpTypeBool && newest->type->op <= OpTypeVector) {
            const bool is_free = newest->mark != simplifier->has_user;
            if (is_free) newest->note.inst = NULL;
            newest->mark = simplifier->has_user;
            if (is_free || is_same_value(newest->note.inst, inst)) return &newest->note.inst;
        }
    }
    if (UNLIKELY(simplifier->value_count * 2 > simplifier->value_mask))
        size_table(simplifier, 4 * simplifier->value_mask);
    Inst **slot = find_value(simplifier, inst);
    simplifier->value_count += !*slot;
    return slot;
}

// For an instruction that `earlier` equals and dominates.
static bool still_holds(const Inst *earlier, const Inst *inst) {
    if (is_shared_fetch(inst)) return false;
    if (inst->op == OpImageTexelPointer) { // before legalisation, its variable may since have been given another image
        const uint32_t storage = type_storage_class(inst->refs[0]->type);
        return storage != StorageClassFunction && storage != StorageClassPrivate;
    }
    // Invocations leave a loop in different iterations, so a derivative from inside it says nothing about them outside.
    const Block *loop = op_has(inst->op, TRAIT_GRADIENT) ? block_own_loop(earlier->block) : NULL;
    return !loop || construct_contains(loop, inst->block);
}

// Returns an earlier instruction that computes the same, or else remembers this one.
static ALWAYS_INLINE Inst *number(Simplifier *simplifier, Inst *inst) {
    Inst **slot = slot_for(simplifier, inst);
    Inst *earlier = *slot;
    if (earlier && block_dominates(earlier->block, inst->block) && still_holds(earlier, inst)) return earlier;
    *slot = inst;
    return NULL;
}

// `kept` now serves the users of both, so it may take only the liberties that both allow.
static ALWAYS_INLINE Inst *merge_twins(Inst *inst, Inst *kept) {
    const uint16_t liberties = FLAG_RELAXED | FLAG_NO_SIGNED_WRAP | FLAG_NO_UNSIGNED_WRAP;
    const uint16_t demands = FLAG_NO_CONTRACTION | FLAG_EXACT | FLAG_NON_UNIFORM;
    kept->flags = (uint16_t)((kept->flags & (inst->flags | ~liberties)) | (inst->flags & demands));
    ir_replace(inst, kept);
    return kept;
}

static ALWAYS_INLINE Inst *replace(Inst *inst, Inst *value) {
    ir_keep_non_uniform(inst, value);
    ir_replace(inst, value);
    return value;
}

// ---- Instructions ----

// &(&p[a])[b] = &p[a][b]
static Inst *join_chains(Simplifier *simplifier, Inst *chain) {
    const Inst *base = chain->refs[0];
    const uint32_t count = base->ref_count + chain->ref_count - 1U;
    if (count > MAX_JOINED_CHAIN || base->flags & FLAG_DECORATED) return chain;
    const uint32_t op = base->op == chain->op ? chain->op : OpAccessChain;
    Inst *joined = ir_allocate(simplifier->module, op, chain->type, count, 0);
    for (uint32_t i = 0; i < count; i++)
        joined->refs[i] = i < base->ref_count ? ir_ref(base, i) : chain->refs[i - base->ref_count + 1];
    joined->flags = chain->flags | (base->flags & FLAG_NON_UNIFORM);
    joined->location = chain->location;
    ir_insert_before(chain, joined);
    ir_replace(chain, joined);
    return joined;
}

// Simplifies an instruction without effects, whose operands are resolved. Returns the value to use for it.
static ALWAYS_INLINE Inst *simplify_value(Simplifier *simplifier, Inst *inst) {
    if (UNLIKELY(inst->flags & FLAG_DECORATED)) return inst;
    if (op_is_access_chain(inst->op) || inst->op == OpCopyObject) {
        if (inst->ref_count == 1 && inst->type == inst->refs[0]->type) return replace(inst, inst->refs[0]);
        if (inst->op != OpCopyObject && op_is_access_chain(inst->refs[0]->op) && !inst->literal_count)
            inst = join_chains(simplifier, inst);
    } else {
        simplifier->folder.at = inst;
        for (uint32_t round = 0; round < MAX_REFOLDS; round++) {
            Inst *value = fold_inst(&simplifier->folder, inst);
            if (!value) break;
            if (value != inst) return replace(inst, value);
        }
    }
    Inst *earlier = number(simplifier, inst);
    return earlier ? merge_twins(inst, earlier) : inst;
}

Inst *fold_emit(Folder *folder, uint32_t op, Inst *type, Refs refs, Literals literals) {
    Inst *at = folder->at;
    Inst *inst = ir_emit(folder->module, at, op, type, refs, literals);
    inst->flags = at->flags & (type_scalar(type)->op == OpTypeBool ? FLAG_EXACT : FLAG_EXACT | FLAG_RELAXED);
    Inst *value = simplify_value((Simplifier *)folder, inst);
    folder->at = at;
    return value;
}

static void simplify_load(Simplifier *simplifier, Inst *load) {
    Inst *value = memory_load(&simplifier->memory, load);
    if (value && value->op == OpLoad && ir_ref(value, 0) == load->refs[0])
        merge_twins(load, value);
    else if (value)
        replace(load, value);
}

static void drop_dead_inputs(const Simplifier *simplifier, Inst *phi) {
    const uint32_t count = phi_count(phi);
    phi->ref_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Inst *edge = ir_ref(phi, 2 * i + 1);
        const Block *from = edge->block;
        const bool is_ahead = from->index >= phi->block->index;
        const bool still_leads_here = from->last->ref_count > 2 || block_successor(from, 0) == phi->block;
        if (is_ahead || (from->visit == simplifier->live && still_leads_here))
            phi_append(phi, ir_ref(phi, 2 * i), edge);
    }
}

static void simplify_phi(Simplifier *simplifier, Inst *phi) {
    if (simplifier->branch_folded) drop_dead_inputs(simplifier, phi);
    Inst *value = phi_sole_value(phi);
    if (value) {
        simplifier->result.addressing |= type_pointee(phi->type) != NULL;
        replace(phi, value);
        return;
    }
    ir_resolve_refs(phi);
    Inst *earlier = phi->flags & FLAG_DECORATED ? NULL : number(simplifier, phi);
    if (earlier && earlier->block == phi->block) merge_twins(phi, earlier);
}

// ---- Branches ----

bool has_early_exit(const Block *header) {
    const Block *merge = block_merge(header);
    for (uint32_t i = 0; i < merge->pred_count; i++) {
        const Block *from = merge->preds[i];
        if (from == header || !construct_contains(header, from)) continue;
        if (from->construct != header || from->merge) return true;
        for (uint32_t k = 0; k < block_successor_count(from); k++)
            if (construct_contains(header, block_successor(from, k))) return true;
    }
    return false;
}

// A loop must keep a back edge from its continue construct, so one that never repeats gets a new, unreachable one.
static bool retire_continue(Simplifier *simplifier, Block *loop) {
    const Block *target = block_continue(loop);
    const Block *from = target->preds[0];
    if (target != loop && (target->pred_count > 1 || (from != loop && (from->construct != loop || from->merge)) ||
                           block_successor_count(from) > 1))
        return false;
    loop->merge->refs[1] = cfg_create_stub(simplifier->module, loop->function)->label;
    return true;
}

static void take_branch(Simplifier *simplifier, Block *block, Inst *label) {
    const Inst *branch = block->last;
    Block *loop = block_own_loop(block);
    const bool drops_back_edge =
        loop && label != loop->label && (branch->refs[1] == loop->label || branch->refs[2] == loop->label);
    if (drops_back_edge && !retire_continue(simplifier, loop)) return;
    if (block->merge && !block_is_loop(block)) {
        if (has_early_exit(block)) return;
        block->merge = NULL;
    }
    cfg_set_terminator(simplifier->module, block, OpBranch, REFS(label), NO_LITERALS);
    simplifier->branch_folded = true;
}

static void simplify_conditional(Simplifier *simplifier, Block *block) {
    Inst *branch = block->last;
    if (branch->refs[0]->op == OpLogicalNot && !branch->literal_count) {
        Inst *taken = branch->refs[1];
        branch->refs[0] = ir_ref(branch->refs[0], 0);
        branch->refs[1] = branch->refs[2];
        branch->refs[2] = taken;
    }
    uint64_t condition = 0;
    if (constant_bits(branch->refs[0], &condition) || branch->refs[1] == branch->refs[2])
        take_branch(simplifier, block, branch->refs[condition ? 1 : 2]);
}

Inst *switch_target(const Inst *branch, uint64_t selector) {
    const Block *header = branch->block;
    for (uint32_t i = 0; header->merge && i < block_successor_count(header); i++) {
        const Block *target = block_successor(header, i);
        // A conditional may fall through without a merge of its own, but only to a block that is still a case.
        for (uint32_t k = 1; target != block_merge(header) && k < target->pred_count; k++)
            if (target->preds[k]->index < target->index && block_successor_count(target->preds[k]) > 1) return NULL;
    }
    const uint32_t width = type_width(branch->refs[0]->type);
    const uint32_t words = width > 32 ? 2 : 1;
    Inst *label = branch->refs[1];
    for (uint32_t i = 0; i + 2 < branch->ref_count && (i + 1) * words <= branch->literal_count; i++) {
        uint64_t value = ir_literal(branch, i * words);
        if (words == 2) value |= (uint64_t)ir_literal(branch, i * words + 1) << 32;
        if (width < 32) value &= (1U << width) - 1;
        if (value == selector) label = branch->refs[i + 2];
    }
    return label;
}

// The switch keeps its merge, since the case may break to it; tidy removes it if it can.
static void simplify_switch(Simplifier *simplifier, Block *block) {
    const Inst *branch = block->last;
    uint64_t selector = 0;
    if (branch->ref_count == 2 || !constant_bits(branch->refs[0], &selector)) return;
    Inst *label = switch_target(branch, selector);
    if (!label) return;
    cfg_set_terminator(simplifier->module, block, OpSwitch, REFS(branch->refs[0], label), NO_LITERALS);
    simplifier->branch_folded = true;
}

static void simplify_block(Simplifier *simplifier, Block *block) {
    if (block->pred_count && block->preds[block->pred_count - 1]->index >= block->index)
        memory_forget(&simplifier->memory);
    Inst *inst = block->first;
    for (; inst->op == OpPhi; inst = inst->next) simplify_phi(simplifier, inst);
    for (; inst; inst = inst->next) {
        prefetch_code(inst, 1);
        for (uint32_t i = 0; i < inst->ref_count; i++)
            if (inst->refs[i]->op == OpReplaced) {
                inst->refs[i] = ir_resolve(inst->refs[i]->replacement);
                if (op_is_access_chain(inst->op) && is_constant(inst->refs[i]))
                    simplifier->result.addressing |= is_local_variable(pointer_root(inst), true);
            }
        const uint32_t traits = op_traits[inst->op];
        if (traits & TRAIT_NUMBERED)
            simplify_value(simplifier, inst);
        else if (inst->op == OpLoad)
            simplify_load(simplifier, inst);
        else if (inst->op == OpStore)
            memory_store(&simplifier->memory, inst);
        else if (!(traits & (TRAIT_NO_WRITE | TRAIT_TERMINATOR)))
            memory_forget(&simplifier->memory);
    }
    if (block->last->op == OpBranchConditional) simplify_conditional(simplifier, block);
    if (block->last->op == OpSwitch) simplify_switch(simplifier, block);
    for (uint32_t i = 0; i < block_successor_count(block); i++) block_successor(block, i)->visit = simplifier->live;
}

// The walk met each loop's phis before the values on its back edge.
static void revisit_loops(Simplifier *simplifier, const Function *function) {
    for (uint32_t i = function->order.count; i-- > 1;) {
        const Block *block = function->order.items[i];
        if (block->pred_count > 1 && block->preds[block->pred_count - 1]->index < i) continue;
        for (Inst *phi = block->first; phi->op == OpPhi; phi = phi->next) {
            Inst *value = phi_sole_value(phi);
            if (!value) continue;
            replace(phi, value);
            simplifier->result.again = simplifier->result.addressing = true;
        }
    }
}

Simplified simplify(Module *module, Function *function) {
    cfg_prune(module, function);
    const ArenaMark scratch = arena_mark(module->scratch);
    Simplifier simplifier = {.folder.module = module, .module = module, .memory = memory_start(module)};
    simplifier.live = function->entry->visit = ir_new_mark(module);
    simplifier.has_user = ir_new_mark(module);
    size_table(&simplifier, function->size);
    for (uint32_t i = 0; i < function->order.count; i++) {
        Block *block = function->order.items[i];
        // In an irreducible graph an edge that is still ahead may be the only one to reach a block.
        if (function->irreducible) block->visit = simplifier.live;
        if (block->visit == simplifier.live) simplify_block(&simplifier, block);
    }
    arena_release(module->scratch, scratch);
    if (simplifier.branch_folded) cfg_prune(module, function);
    revisit_loops(&simplifier, function);
    simplifier.result.again |= simplifier.branch_folded;
    simplifier.result.addressing |= simplifier.branch_folded;
    return simplifier.result;
}
