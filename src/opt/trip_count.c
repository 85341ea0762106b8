#include "opt/trip_count.h"

#include "analysis/cfg.h"
#include "ir/clone.h"
#include "opt/fold.h"

enum { FEW_REPEATS = 64, MAX_BOUNDED_REPEATS = 1025, MAX_SLICE = 64, MAX_OPERANDS = 16 };

// The instructions that an exit test depends on, each after its operands but for the header's phis. The counterpart of
// each is its value in the iteration being run.
typedef struct Slice {
    Cloner values;
    const Block *header;
    Inst *items[MAX_SLICE];
    uint32_t count, visited;
} Slice;

static uint32_t back_input(const Inst *phi) { return phi_block(phi, 0)->index >= phi->block->index ? 0 : 1; }

// Recurses at most MAX_SLICE deep.
static bool add_to_slice(Slice *slice, Inst *inst) {
    if (is_constant(inst) || inst->op == OpUndef || inst->mark == slice->values.mark) return true;
    if (!inst->block || !construct_contains(slice->header, inst->block) || slice->visited++ == MAX_SLICE) return false;
    if (inst->op == OpPhi) {
        Inst *initial = inst->block == slice->header ? phi_value(inst, 1 - back_input(inst)) : NULL;
        if (!initial || !is_constant(initial)) return false;
        clone_set(slice->values, inst, initial);
    } else {
        if (!op_has(inst->op, TRAIT_NUMBERED) || inst->ref_count > MAX_OPERANDS) return false;
        for (uint32_t i = 0; i < inst->ref_count; i++)
            if (!add_to_slice(slice, ir_ref(inst, i))) return false;
        clone_set(slice->values, inst, inst);
    }
    slice->items[slice->count++] = inst;
    return true;
}

// A value that cannot be had stands for itself, and so spoils only what depends on it.
static void run_iteration(const Slice *slice) {
    for (uint32_t i = 0; i < slice->count; i++) {
        Inst *inst = slice->items[i];
        if (inst->op == OpPhi) continue;
        Inst *operands[MAX_OPERANDS];
        for (uint32_t k = 0; k < inst->ref_count; k++) operands[k] = clone_of(slice->values, inst->refs[k]);
        Inst *value = fold_evaluate(slice->values.module, inst, operands);
        clone_set(slice->values, inst, value ? value : inst);
    }
}

// Returns whether any phi changed.
static bool take_back_edge(const Slice *slice) {
    Inst *next[MAX_SLICE];
    bool changed = false;
    for (uint32_t i = 0; i < slice->count; i++) {
        Inst *inst = slice->items[i];
        next[i] = inst->op == OpPhi ? clone_of(slice->values, phi_value(inst, back_input(inst))) : NULL;
    }
    for (uint32_t i = 0; i < slice->count; i++) {
        if (!next[i]) continue;
        changed |= next[i] != slice->items[i]->note.inst;
        clone_set(slice->values, slice->items[i], next[i]);
    }
    return changed;
}

static bool run_test(Module *module, const Block *header, TripCount *trips, bool leaves_when, uint32_t limit) {
    Slice slice = {.values = cloner_start(module), .header = header};
    Inst *condition = ir_ref(trips->test->last, 0);
    if (!add_to_slice(&slice, condition)) return false;
    for (uint32_t i = 0; i < slice.count; i++)
        if (slice.items[i]->op == OpPhi && !add_to_slice(&slice, phi_value(slice.items[i], back_input(slice.items[i]))))
            return false;
    for (trips->repeats = 0; trips->repeats < limit; trips->repeats++) {
        // Loops that turn out to be too long count against no limit, so after enough work only short ones are tried.
        if (trips->repeats >= FEW_REPEATS && module->evaluated > module->context->limits.instructions) return false;
        module->evaluated += slice.count;
        run_iteration(&slice);
        uint64_t value = 0;
        if (!constant_bits(clone_of(slice.values, condition), &value)) return false;
        if ((value != 0) == leaves_when) return true;
        if (!take_back_edge(&slice)) return false;
    }
    return false;
}

bool count_trips(Module *module, const Block *header, uint32_t limit, TripCount *trips) {
    const Block *merge = block_merge(header);
    bool found = false;
    // With another way out the count is only a bound, and a distant one is no reason for that many copies.
    if (merge->pred_count > 1 && limit > MAX_BOUNDED_REPEATS) limit = MAX_BOUNDED_REPEATS;
    for (uint32_t i = 0; i < merge->pred_count; i++) {
        // The test is a conditional break, or the selection that has the break as one arm.
        const Block *way_out = merge;
        TripCount each = {.test = merge->preds[i]};
        if (each.test->last->op == OpBranch && each.test->pred_count == 1) {
            way_out = each.test;
            each.test = way_out->preds[0];
        }
        if (each.test->last->op != OpBranchConditional || (each.test != header && each.test->construct != header) ||
            !block_dominates(each.test, header->preds[1]))
            continue;
        if (!run_test(module, header, &each, block_successor(each.test, 0) == way_out, found ? trips->repeats : limit))
            continue;
        *trips = each;
        found = true;
    }
    return found;
}
