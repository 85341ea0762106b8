// Copies keep the ids of their originals, and so their places in the table of interned types and constants.
//
//     if (mode == 2) x = f(); else x = g();      =>   x = g();
//     use(x);                 (where mode is 1)       use(x);
#include "specialize/copy.h"

#include "opt/fold.h"
#include "opt/passes.h"
#include "passes/common.h"

// ---- Preparing ----

// Following a forwarding record shortens it, which is a write.
static void resolve_refs(Inst *inst) {
    if (inst) ir_resolve_refs(inst);
}

static void resolve_list(InstVector list) {
    for (uint32_t i = 0; i < list.count; i++) resolve_refs(list.items[i]);
}

void copy_prepare(Module *module) {
    const InstVector all = list_module(module);
    for (uint32_t i = 0; i < all.count; i++) {
        Inst *inst = all.items[i];
        resolve_refs(inst);
        if (!inst->block || inst != inst->block->last) continue;
        resolve_refs(inst->block->merge);
        inst->id = module->next_id++; // phis refer to terminators
    }
    resolve_list(module->entry_points);
    resolve_list(module->modes);
    resolve_list(module->sources);
    for (uint32_t i = 0; i < module->annotations.count; i++) resolve_refs(module->annotations.items[i].ids);
    for (uint32_t i = 0; i < module->locations.count; i++) resolve_refs(module->locations.items[i].debug_line);
}

// ---- Declarations ----

static ALWAYS_INLINE Inst *copy_inst(Copier *copier, const Inst *inst) {
    Inst *copy = arena_alloc(copier->to->arena,
                             sizeof(Inst) + inst->ref_count * sizeof(Inst *) + inst->literal_count * sizeof(uint32_t));
    *copy = *inst;
    copy->type = copy_of(copier, inst->type);
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        Inst *ref = copy_of(copier, inst->refs[i]);
        if (UNLIKELY(!ref)) VECTOR_PUSH(copier->to->scratch, copier->late, &copy->refs[i]);
        copy->refs[i] = ref ? ref : inst->refs[i];
    }
    for (uint32_t i = 0; i < inst->literal_count; i++) ir_literals(copy)[i] = ir_literal(inst, i);
    if (inst->id) copier->copies[inst->id] = copy;
    return copy;
}

static Inst *copy_outside_block(Copier *copier, const Inst *inst) {
    if (!inst) return NULL;
    Inst *copy = copy_inst(copier, inst);
    copy->block = NULL;
    return copy;
}

static InstVector copy_list(Copier *copier, InstVector list) {
    InstVector copies = {ARENA_ARRAY(copier->to->arena, Inst *, list.count + list.count / 4), 0,
                         list.count + list.count / 4};
    for (uint32_t i = 0; i < list.count; i++)
        if (ir_is_live(list.items[i])) copies.items[copies.count++] = copy_inst(copier, list.items[i]);
    return copies;
}

static Inst *copy_or_null(const Copier *copier, const Inst *original) {
    return original ? copy_of(copier, original) : NULL;
}

// What is still missing was cut off.
static void settle_late_refs(Copier *copier) {
    for (uint32_t i = 0; i < copier->late.count; i++) {
        Inst **ref = copier->late.items[i];
        Inst *copy = copy_of(copier, *ref);
        *ref = copy ? copy : constant_undef(copier->to, copy_of(copier, (*ref)->type));
    }
    copier->late.count = 0;
}

// Nothing changes an annotation in place, and a full vector moves when it grows, so most modules can share theirs.
static void copy_side_tables(Copier *copier) {
    const Module *from = copier->from;
    Module *to = copier->to;
    to->annotations.capacity = to->annotations.count;
    for (uint32_t i = 1; i < from->annotations.count; i++) {
        if (!from->annotations.items[i].ids) continue;
        VECTOR_RESERVE(to->arena, to->annotations, 1);
        to->annotations.items[i].ids = copy_outside_block(copier, from->annotations.items[i].ids);
    }
    to->locations.capacity = to->locations.count;
    for (uint32_t i = 1; i < from->locations.count; i++) {
        VECTOR_RESERVE(to->arena, to->locations, 1);
        Location *location = &to->locations.items[i];
        location->file = copy_or_null(copier, location->file);
        location->scope = copy_or_null(copier, location->scope);
        location->inlined_at = copy_or_null(copier, location->inlined_at);
        location->debug_line = copy_outside_block(copier, location->debug_line);
    }
}

Copier copy_declarations(hone_context *context, const Module *from) {
    Module *to = arena_copy(&context->arena, from, sizeof(*from));
    to->context = context;
    to->arena = &context->arena;
    to->scratch = &context->scratch;
    to->block_count = to->block_pool_room = 0; // the pool is the original's, which other threads are copying too
    Copier copier = {from, to, .copies = ARENA_ZEROED(to->scratch, Inst *, from->next_id)};
    to->no_type = copier.copies[0] = copy_inst(&copier, from->no_type);
    to->no_type->type = to->no_type;

    to->capabilities = copy_list(&copier, from->capabilities);
    to->extensions = copy_list(&copier, from->extensions);
    to->imports = copy_list(&copier, from->imports);
    to->settings = copy_list(&copier, from->settings);
    to->sources = copy_list(&copier, from->sources);
    to->processes = copy_list(&copier, from->processes);
    to->globals = copy_list(&copier, from->globals);
    to->functions = (FunctionVector){0};
    for (uint32_t i = 0; i < from->functions.count; i++)
        function_create(to, copy_outside_block(&copier, from->functions.items[i]->inst));
    to->entry_points = copy_list(&copier, from->entry_points);
    to->modes = copy_list(&copier, from->modes);
    for (uint32_t i = 0; i < EXT_OTHER; i++) to->ext_sets[i] = copy_or_null(&copier, from->ext_sets[i]);
    to->interned = from->interned ? ARENA_ARRAY(to->arena, Inst *, from->interned_mask + 1) : NULL;
    for (uint32_t i = 0; from->interned && i <= from->interned_mask; i++)
        to->interned[i] = copy_or_null(&copier, from->interned[i]);
    copy_side_tables(&copier);
    settle_late_refs(&copier);
    return copier;
}

void copy_substitute(Copier *copier, const Inst *original, Inst *value) {
    if (!original->block) ir_forward(copy_of(copier, original), value);
    copier->copies[original->id] = value;
}

// ---- Code ----

static Block *block_copy(Copier *copier, Function *function, const Inst *label) {
    const Inst *copy = copy_of(copier, label);
    return copy ? copy->block : block_for_label(copier->to, function, copy_inst(copier, label));
}

// Does the copy of a terminator still lead to `target`?
static bool edge_remains(const Copier *copier, const Inst *edge, const Block *target) {
    const Inst *copy = copy_of(copier, edge);
    return copy && (copy->ref_count == edge->ref_count || ir_ref(copy, copy->ref_count - 1U)->block == target);
}

static void fill_phi(const Copier *copier, const Inst *phi, Inst *copy) {
    for (uint32_t i = 0; i < phi_count(phi); i++) {
        const Inst *edge = ir_ref(phi, 2 * i + 1);
        if (edge_remains(copier, edge, copy->block))
            phi_append(copy, copy_of(copier, phi_value(phi, i)), copy_of(copier, edge));
    }
}

// A phi that waits for a back edge is added to `waiting`. One with a single edge left becomes its input.
static void copy_phi(Copier *copier, Inst *phi, Block *block, InstVector *waiting) {
    Inst *copy = ir_allocate(copier->to, OpPhi, NULL, phi->ref_count, 0);
    *copy = *phi;
    copy->type = copy_of(copier, phi->type);
    copy->block = block;
    copy->ref_count = 0;
    const Block *home = phi->block;
    if (home->pred_count && home->preds[home->pred_count - 1]->index >= home->index)
        VECTOR_PUSH(copier->to->scratch, *waiting, phi);
    else
        fill_phi(copier, phi, copy);
    const bool is_needed = phi_count(copy) != 1 || phi->flags & FLAG_NON_UNIFORM;
    copier->copies[phi->id] = is_needed ? copy : copy->refs[0];
    if (is_needed) ir_append(block, copy);
}

// The one target that is left of a branch on a constant, if the branch can simply become a jump; else NULL.
static Inst *sole_target(const Copier *copier, const Block *block) {
    const Inst *branch = block->last;
    uint64_t bits = 0;
    if (block_successor_count(block) < 2 || block->function->irreducible ||
        !constant_bits(copy_of(copier, branch->refs[0]), &bits))
        return NULL;
    if (branch->op == OpSwitch) return switch_target(branch, bits);
    const bool may_repeat =
        block_successor(block, 0)->index <= block->index || block_successor(block, 1)->index <= block->index;
    if (may_repeat || (block->merge && !block_is_loop(block) && has_early_exit(block))) return NULL;
    return ir_ref(branch, bits ? 1 : 2);
}

static void copy_terminator(Copier *copier, const Block *block, Block *copy) {
    const Inst *branch = block->last, *target = sole_target(copier, block);
    for (uint32_t i = 0; i < block_successor_count(block); i++)
        if (!target || block_successor(block, i) == target->block)
            block_copy(copier, copy->function, block_successor(block, i)->label)->reachable = true;
    if (block->merge && (!target || block_is_loop(block) || branch->op == OpSwitch)) {
        for (uint32_t i = 0; i < block->merge->ref_count; i++)
            block_copy(copier, copy->function, block->merge->refs[i]);
        copy->merge = copy_inst(copier, block->merge);
        copy->merge->block = copy;
    }
    Inst *end = NULL;
    if (!target)
        end = copy_inst(copier, branch);
    else if (branch->op == OpSwitch)
        end = ir_create(copier->to, OpSwitch, NULL, REFS(copy_of(copier, branch->refs[0]), copy_of(copier, target)),
                        NO_LITERALS);
    else
        end = ir_create(copier->to, OpBranch, NULL, REFS(copy_of(copier, target)), NO_LITERALS);
    end->location = branch->location;
    ir_append(copy, copier->copies[branch->id] = end);
}

static void copy_block(Copier *copier, const Block *block, Block *copy, InstVector *waiting) {
    Function *function = copy->function;
    Inst *inst = block->first;
    for (; inst->op == OpPhi; inst = inst->next) copy_phi(copier, inst, copy, waiting);
    for (; inst->next; inst = inst->next, function->size++) {
        if (inst->id && copy_of(copier, inst)) continue; // substituted
        Inst *same = copy_inst(copier, inst);
        const bool may_fold = op_has(same->op, TRAIT_NUMBERED) && same->ref_count && is_constant(same->refs[0]) &&
                              !(same->flags & FLAG_DECORATED);
        Inst *constant = may_fold ? fold_evaluate(copier->to, same, same->refs) : NULL;
        if (constant)
            copier->copies[inst->id] = constant;
        else
            ir_append(copy, same);
        if (same->op == OpFunctionCall) VECTOR_PUSH(copier->to->arena, function->calls, same);
    }
    copy_terminator(copier, block, copy);
}

static void copy_function(Copier *copier, const Function *from, Function *to) {
    to->is_entry_point = from->is_entry_point;
    to->address_taken = from->address_taken;
    to->debug_function = copy_or_null(copier, from->debug_function);
    to->params = copy_list(copier, from->params);
    if (!from->entry) return;
    to->entry = block_copy(copier, to, from->entry->label);
    to->entry->reachable = true;
    for (uint32_t i = 0; i < to->params.count; i++) to->params.items[i]->block = to->entry;
    InstVector waiting = {0};
    for (uint32_t i = 0; i < from->order.count; i++) {
        const Block *block = from->order.items[i];
        if (from->irreducible) block_copy(copier, to, block->label)->reachable = block->reachable;
        const Inst *label = copy_of(copier, block->label);
        if (label && label->block->reachable)
            copy_block(copier, block, label->block, &waiting);
        else if (label) // only a merge instruction names it
            ir_append(label->block, ir_create(copier->to, OpUnreachable, NULL, NO_REFS, NO_LITERALS));
    }
    for (uint32_t i = 0; i < waiting.count; i++) fill_phi(copier, waiting.items[i], copy_of(copier, waiting.items[i]));
}

void copy_code(Copier *copier) {
    const Module *from = copier->from;
    for (uint32_t i = 0; i < from->globals.count; i++) {
        Inst **copy = &copier->copies[from->globals.items[i]->id];
        if (*copy) *copy = ir_resolve(*copy);
    }
    for (uint32_t i = 0; i < from->functions.count; i++)
        copy_function(copier, from->functions.items[i], copier->to->functions.items[i]);
    settle_late_refs(copier);
}
