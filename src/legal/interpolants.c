#include "legal/interpolants.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "legal/copies.h"
#include "opt/fold.h"
#include "opt/passes.h"

// ---- Promoting ----

typedef struct Search {
    Module *module;
    InstVector pending, variables;
    uint32_t seen; // the mark of values that have been reached
} Search;

// The stores to one variable, Private ones included.
typedef struct Stores {
    InstVector items;
} Stores;

static void reach(Search *search, Inst *value) {
    if (value->mark == search->seen || (!value->block && value->op != OpVariable)) return;
    const bool is_stored = value->op == OpVariable && value->mark == search->seen - 1;
    const Stores *stores = is_stored ? value->note.data : NULL;
    value->mark = search->seen;
    if (value->op != OpVariable) VECTOR_PUSH(search->module->scratch, search->pending, value);
    if (!stores) return;
    VECTOR_PUSH(search->module->scratch, search->variables, value);
    for (uint32_t i = 0; i < stores->items.count; i++)
        VECTOR_PUSH(search->module->scratch, search->pending, stores->items.items[i]);
}

static void note_store(Module *module, uint32_t mark, Inst *store) {
    Inst *root = pointer_root(ir_ref(store, 0));
    const uint32_t storage = root->op == OpVariable ? ir_literal(root, 0) : NOT_A_POINTER;
    if (storage != StorageClassFunction && storage != StorageClassPrivate) return;
    if (root->mark != mark) root->note.data = ARENA_ZEROED(module->scratch, Stores, 1);
    root->mark = mark;
    Stores *stores = root->note.data;
    VECTOR_PUSH(module->scratch, stores->items, store);
}

// Marks all that the interpolants, or the indices that select them, are computed from, and lists its variables.
static Search find_feeding(Module *module, Function *function, InterpolantOf *interpolant_of) {
    const uint32_t stored = ir_new_mark(module);
    Search search = {.module = module, .seen = ir_new_mark(module)};
    InstVector interpolants = {0};
    cfg_update(module, function);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            if (inst->op == OpStore || inst->op == OpCopyMemory) note_store(module, stored, inst);
            Inst *interpolant = interpolant_of(module, inst);
            if (interpolant) VECTOR_PUSH(module->scratch, interpolants, interpolant);
        }
    for (uint32_t i = 0; i < interpolants.count; i++) reach(&search, interpolants.items[i]);
    while (search.pending.count) {
        const Inst *inst = VECTOR_POP(search.pending);
        for (uint32_t i = 0; i < inst->ref_count; i += inst->op == OpPhi ? 2 : 1) reach(&search, ir_ref(inst, i));
    }
    return search;
}

// An index such as `k + 1` is known once `k` has been promoted.
static void fold_indices(const Search *search, const Function *function) {
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            if (inst->mark != search->seen || !op_has(inst->op, TRAIT_NUMBERED)) continue;
            bool of_integers = inst->type->op == OpTypeInt && inst->ref_count;
            for (uint32_t k = 0; k < inst->ref_count; k++) {
                inst->refs[k] = ir_ref(inst, k);
                of_integers = of_integers && type_scalar(inst->refs[k]->type)->op == OpTypeInt;
            }
            Inst *known = of_integers ? fold_evaluate(search->module, inst, inst->refs) : NULL;
            if (known) ir_replace(inst, known);
        }
}

static bool is_wanted(const Inst *variable) { return variable->flags & FLAG_TEMPORARY; }

void promote_interpolants(Module *module, Function *function, bool privates, InterpolantOf *interpolant_of,
                          IsInput *is_input) {
    // A round may make an index constant, and so free an array for the next.
    enum { MAX_ROUNDS = 4 };
    for (uint32_t round = 0; round < MAX_ROUNDS; round++) {
        const ArenaMark start = arena_mark(module->scratch);
        const Search search = find_feeding(module, function, interpolant_of);
        const InstVector variables = search.variables;
        fold_indices(&search, function);
        for (uint32_t i = 0; i < variables.count; i++) variables.items[i]->flags |= FLAG_TEMPORARY;
        if (variables.count) {
            promote(module, function, (Promotion){privates, is_wanted});
            forward_copies(module, function, (Promotion){privates, is_wanted}, is_input);
        }
        for (uint32_t i = 0; i < variables.count; i++) variables.items[i]->flags &= (uint16_t)~FLAG_TEMPORARY;
        arena_release(module->scratch, start);
        if (!variables.count) return;
    }
}

// ---- Tracing ----

static const char *why_not_an_input(Module *module, const Inst *root) {
    Text text = {0};
    text_append(module->scratch, &text, "only an input of the shader can be interpolated, but this operand is ");
    if (!root->block && root->op != OpVariable) {
        text_append(module->scratch, &text, "a constant");
    } else if (root->type->op == OpTypePointer) {
        text_append(module->scratch, &text, "read from %s", quoted_name(module, root));
    } else {
        const Location *line = location_of(module, root);
        text_append(module->scratch, &text, "computed");
        text_append(module->scratch, &text, line ? " on line %u" : " by %%%u", line ? line->line : root->id);
    }
    return text.items;
}

static const char *why_chosen(Module *module, const Inst *one, const Inst *other) {
    if (one->id > other->id) return why_chosen(module, other, one);
    Text text = {0};
    text_append(module->scratch, &text, "the input to interpolate is chosen at run time, between ");
    if (one == other)
        text_append(module->scratch, &text, "parts of %s", quoted_name(module, one));
    else
        text_append(module->scratch, &text, "%s and %s", quoted_name(module, one), quoted_name(module, other));
    return text.items;
}

// After a loop has gone round, an index may no longer be the one that the input was read with.
static bool is_available(Index index, const Inst *user, const Origins *origins) {
    const Block *home = index.known ? NULL : index.value->block;
    return !home || (home->index < origins->first_loop && block_dominates(home, user->block));
}

const char *trace_interpolant(Tracer *tracer, const Inst *user, const Place *part, IsInput *is_input, Place *input) {
    Module *module = tracer->module;
    const Origins *origins = trace_origins(tracer, part);
    const Place *const *places = origins->places.items;
    if (!origins->places.count) return "the operand to interpolate is never set";
    for (uint32_t i = 0; i < origins->places.count; i++)
        if (!is_input(module, places[i]->root)) return why_not_an_input(module, places[i]->root);
    if (origins->places.count > 1) return why_chosen(module, places[0]->root, places[1]->root);
    *input = *places[0];
    for (uint32_t i = 0; i < input->depth; i++)
        if (!is_available(input->path[i], user, origins)) return why_chosen(module, input->root, input->root);
    return NULL;
}
