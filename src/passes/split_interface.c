// --interface-variable-scalar-replacement splits the inputs and outputs that are arrays or matrices into a variable for
// each scalar or vector, at the same locations. Each round takes off one level.
//
//     layout(location = 2) in vec3 v[2];    =>    layout(location = 2) in vec3 v_0;
//                                                 layout(location = 3) in vec3 v_1;
//
// A variable stays whole if code indexes it at run time or passes its address on.
#include "passes/common.h"

#include <stdio.h>

enum { MOST_LOCATIONS = 1024 }; // far more than any device has

typedef struct Split {
    Inst *type;        // the array or matrix
    uint32_t vertices; // the length of the per-vertex array around it, or 0
    bool refused;
    Inst **pieces;
} Split;

// The note of a pointer that has not reached a piece yet.
typedef struct Whole {
    Split *split;
    Inst *vertex; // its index into the per-vertex array, once it has one
} Whole;

// 0 unless the type is a scalar, a vector, or a nest of arrays and matrices of a sane size.
static uint32_t location_count(Inst *type) {
    uint64_t count = 1;
    for (; (type->op == OpTypeArray || type->op == OpTypeMatrix) && count <= MOST_LOCATIONS; type = ir_ref(type, 0))
        count *= type_member_count(type);
    const uint32_t bits = type_width(type_scalar(type)) * type_lanes(type);
    return bits && count <= MOST_LOCATIONS ? (uint32_t)count * (bits > 128 ? 2 : 1) : 0;
}

static void set_whole(Module *module, Inst *pointer, uint32_t mark, Whole whole) {
    pointer->mark = mark;
    pointer->note.data = arena_copy(module->scratch, &whole, sizeof(whole));
}

static void consider(Module *module, Inst *variable, uint32_t model, uint32_t mark) {
    if (variable->op != OpVariable || variable->ref_count || !is_decorated(module, variable, DecorationLocation))
        return;
    const uint32_t storage = ir_literal(variable, 0);
    Split split = {.type = type_pointee(variable->type)};
    if (!split.type || (storage != StorageClassInput && storage != StorageClassOutput)) return;
    if (has_vertex_array(module, variable, model)) {
        split.vertices = type_member_count(split.type);
        split.refused = !split.vertices || split.vertices > MOST_LOCATIONS;
        split.type = ir_ref(split.type, 0);
    }
    split.refused |= (split.type->op != OpTypeArray && split.type->op != OpTypeMatrix) || !location_count(split.type) ||
                     is_decorated(module, variable, DecorationOffset) ||
                     is_decorated(module, variable, DecorationPerViewNV); // whose views take no locations
    if (variable->mark != mark) {
        set_whole(module, variable, mark, (Whole){arena_copy(module->scratch, &split, sizeof(split)), NULL});
    } else { // another entry point lists it too
        Split *known = ((Whole *)variable->note.data)->split;
        known->refused |= split.refused || known->type != split.type;
    }
}

// The operand of an access chain from `whole` that picks the piece.
static uint32_t piece_operand(const Whole *whole) { return whole->split->vertices && !whole->vertex ? 2 : 1; }

static void check_uses(Module *module, Inst *user, uint32_t mark) {
    for (uint32_t i = 0; i < user->ref_count && !is_debug_use(module, user); i++) {
        if (ir_ref(user, i)->mark != mark) continue;
        const Whole *whole = ir_ref(user, i)->note.data;
        uint32_t piece = 0;
        if (i || !op_is_access_chain(user->op))
            whole->split->refused |= i || (user->op != OpLoad && user->op != OpStore) || user->literal_count;
        else if (user->ref_count <= piece_operand(whole))
            set_whole(module, user, mark, (Whole){whole->split, user->ref_count > 1 ? ir_ref(user, 1) : whole->vertex});
        else
            whole->split->refused |= !constant_index(ir_ref(user, piece_operand(whole)), &piece) ||
                                     piece >= type_member_count(whole->split->type);
    }
}

static void make_pieces(Module *module, const Inst *variable, Split *split) {
    Inst *element = ir_ref(split->type, 0);
    Inst *type = split->vertices ? array_of(module, type_pointee(variable->type), element) : element;
    const uint32_t location = decoration_value(module, variable, NO_MEMBER, DecorationLocation, 0);
    ir_count_growth(module, type_member_count(split->type));
    split->pieces = ARENA_ARRAY(module->scratch, Inst *, type_member_count(split->type));
    for (uint32_t i = 0; i < type_member_count(split->type); i++) {
        char suffix[16];
        (void)snprintf(suffix, sizeof(suffix), "_%u", i);
        split->pieces[i] = copy_variable(module, variable, type);
        set_decoration(module, split->pieces[i], DecorationLocation, location + i * location_count(element));
        append_to_name(module, split->pieces[i], suffix);
    }
}

// Loads or stores all pieces for one vertex, or with NULL for none. Returns the value loaded if `stored` is NULL.
static Inst *access_pieces(Module *module, Inst *at, const Split *split, Inst *vertex, Inst *stored) {
    const uint32_t count = type_member_count(split->type);
    Inst *element = ir_ref(split->type, 0);
    ir_count_growth(module, 3 * (uint64_t)count);
    Inst **values = ARENA_ARRAY(module->scratch, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        Inst *pointer = split->pieces[i];
        if (vertex)
            pointer = ir_emit(module, at, OpAccessChain, type_pointer(module, ir_literal(pointer, 0), element),
                              REFS(pointer, vertex), NO_LITERALS);
        values[i] = stored ? ir_emit(module, at, OpCompositeExtract, element, REFS(stored), LITERALS(i))
                           : ir_emit(module, at, OpLoad, element, REFS(pointer), NO_LITERALS);
        if (stored) ir_emit(module, at, OpStore, NULL, REFS(pointer, values[i]), NO_LITERALS);
    }
    return stored ? NULL : ir_emit(module, at, OpCompositeConstruct, split->type, (Refs){values, count}, NO_LITERALS);
}

static Inst *access_vertices(Module *module, Inst *at, const Split *split, Inst *stored) {
    Inst **values = ARENA_ARRAY(module->scratch, Inst *, split->vertices);
    for (uint32_t i = 0; i < split->vertices; i++) {
        Inst *part = stored ? ir_emit(module, at, OpCompositeExtract, split->type, REFS(stored), LITERALS(i)) : NULL;
        values[i] = access_pieces(module, at, split, constant_u32(module, i), part);
    }
    return stored ? NULL
                  : ir_emit(module, at, OpCompositeConstruct, at->type, (Refs){values, split->vertices}, NO_LITERALS);
}

static void rewrite_use(Module *module, Inst *user, const Whole *whole) {
    const uint32_t operand = piece_operand(whole);
    if (user->op == OpLoad || user->op == OpStore) {
        Inst *stored = user->op == OpStore ? ir_ref(user, 1) : NULL;
        Inst *loaded = operand == 2 ? access_vertices(module, user, whole->split, stored)
                                    : access_pieces(module, user, whole->split, whole->vertex, stored);
        if (loaded)
            ir_replace(user, loaded);
        else
            ir_remove(user);
        return;
    }
    uint32_t piece = 0;
    constant_index(ir_ref(user, operand), &piece);
    Inst **refs = ARENA_ARRAY(module->scratch, Inst *, user->ref_count);
    uint32_t count = 0;
    refs[count++] = whole->split->pieces[piece];
    if (whole->split->vertices) refs[count++] = whole->vertex ? whole->vertex : ir_ref(user, 1);
    for (uint32_t i = operand + 1; i < user->ref_count; i++) refs[count++] = ir_ref(user, i);
    if (count == 1)
        ir_replace(user, refs[0]);
    else
        rebuild(module, user, (Refs){refs, count}, NO_LITERALS);
}

// The note of a pointer into a variable that is being split, or NULL.
static const Whole *whole_of(const Inst *pointer, uint32_t mark) {
    const Whole *whole = pointer->mark == mark ? pointer->note.data : NULL;
    return whole && !whole->split->refused ? whole : NULL;
}

static Inst *list_pieces(Module *module, const Inst *entry, uint32_t mark) {
    InstVector refs = {0};
    for (uint32_t i = 0; i < entry->ref_count; i++) {
        const Whole *whole = whole_of(ir_ref(entry, i), mark);
        for (uint32_t k = 0; k < (whole ? type_member_count(whole->split->type) : 1); k++)
            VECTOR_PUSH(module->scratch, refs, whole ? whole->split->pieces[k] : ir_ref(entry, i));
    }
    return ir_create(module, entry->op, NULL, (Refs){refs.items, refs.count}, literals_from(entry, 0));
}

static bool split_one_level(Module *module) {
    const InstVector list = list_module(module);
    const uint32_t mark = ir_new_mark(module);
    for (uint32_t i = 0; i < module->entry_points.count; i++) {
        const Inst *entry = module->entry_points.items[i];
        for (uint32_t k = 1; ir_is_live(entry) && k < entry->ref_count; k++)
            consider(module, ir_ref(entry, k), ir_literal(entry, 0), mark);
    }
    for (uint32_t i = 0; i < list.count; i++)
        if (list.items[i]->op != OpPhi) check_uses(module, list.items[i], mark);
    for (uint32_t i = 0; i < list.count; i++) // their inputs may come after them
        if (list.items[i]->op == OpPhi) check_uses(module, list.items[i], mark);

    InstVector replaced = {0};
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *inst = list.items[i];
        const Whole *own = whole_of(inst, mark);
        const Whole *used = inst->ref_count ? whole_of(ir_ref(inst, 0), mark) : NULL;
        if (own) VECTOR_PUSH(module->scratch, replaced, inst);
        if (own && !inst->block) make_pieces(module, inst, own->split);
        if (used && !own && !is_debug_use(module, inst)) rewrite_use(module, inst, used);
    }
    for (uint32_t i = 0; i < module->entry_points.count; i++)
        module->entry_points.items[i] = list_pieces(module, module->entry_points.items[i], mark);
    for (uint32_t i = 0; i < replaced.count; i++) {
        if (replaced.items[i]->block) ir_unlink(replaced.items[i]);
        ir_forward(replaced.items[i], whole_of(replaced.items[i], mark)->split->pieces[0]); // for debug records
    }
    return replaced.count > 0;
}

void split_interface(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    for (bool again = true; again;) {
        const ArenaMark scratch = arena_mark(module->scratch);
        again = split_one_level(module);
        arena_release(module->scratch, scratch);
    }
}
