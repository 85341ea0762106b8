// Arrays and structs of descriptors: splitting them into a variable for each element, flattening arrays of arrays, and
// making their indices constant.
//
//     Texture2D t[2], binding 4               Texture2D "t[0]", binding 4;  Texture2D "t[1]", binding 5
//     fetch t[i]                        =>    switch i: case 1: fetch "t[1]"; default: fetch "t[0]"
#include "legal/legal.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "legal/resources.h"
#include "opt/passes.h"
#include "passes/common.h"

// Which aggregates of descriptors a pass is about.
enum { SIZED_ARRAYS = 1 << 0, STRUCTS = 1 << 1, NESTED_ARRAYS = 1 << 2 };

// An array of structs counts as a struct, as for spirv-opt.
static bool is_of_kind(const Inst *type, uint32_t kinds) {
    if (kinds & NESTED_ARRAYS) return type_is_array(type) && ir_ref(type, 0)->op == OpTypeArray;
    if (!type_is_aggregate(type) || !type_member_count(type)) return false;
    if (kinds & SIZED_ARRAYS && type->op == OpTypeArray) return true;
    type = type_innermost(type);
    return kinds & STRUCTS && type->op == OpTypeStruct && type->flags & FLAG_OPAQUE;
}

static bool is_candidate(const Module *module, const Inst *inst, uint32_t kinds) {
    return inst->op == OpVariable && type_pointee(inst->type) && is_of_kind(type_pointee(inst->type), kinds) &&
           is_descriptor(module, inst) &&
           (ir_literal(inst, 0) == StorageClassUniformConstant || !(type_pointee(inst->type)->flags & FLAG_OPAQUE));
}

static InstVector list_candidates(Module *module, uint32_t kinds) {
    InstVector candidates = {0};
    for (uint32_t i = 0; i < module->globals.count; i++)
        if (is_candidate(module, module->globals.items[i], kinds))
            VECTOR_PUSH(module->scratch, candidates, module->globals.items[i]);
    return candidates;
}

// The access chains into candidates.
static InstVector list_chains(Module *module, Function *function, uint32_t kinds) {
    InstVector chains = {0};
    if (!function->entry) return chains;
    cfg_update(module, function);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next)
            if (op_is_access_chain(inst->op) && is_candidate(module, pointer_root(inst), kinds))
                VECTOR_PUSH(module->scratch, chains, inst);
    return chains;
}

// Removes the code that was replaced, and fails if any that is left uses a candidate.
static void finish_function(Module *module, Function *function, uint32_t kinds) {
    localize_handles(module, function);
    sweep(module, function, false);
    cfg_update(module, function);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (const Inst *inst = function->order.items[i]->first; inst; inst = inst->next)
            for (uint32_t j = 0; j < inst->ref_count && !op_has(inst->op, TRAIT_DEBUG); j++)
                if (is_candidate(module, ir_ref(inst, j), kinds))
                    ir_fail_at(module, inst, HONE_ERROR_ILLEGAL,
                               "the descriptors in %s must be separated, but this uses several of them at once",
                               quoted_name(module, ir_ref(inst, j)));
}

// ---- Constant indices ----

// Makes a choice of the first index of `chain` that selects from a sized array of descriptors and is not known.
static bool choose_element(Module *module, Inst *chain, uint32_t kinds, Choice *choice) {
    Place place;
    if (!place_of_pointer(chain, &place) || !place_type(&place)) return false;
    const Inst *type = type_pointee(place.root->type);
    uint32_t level = 0;
    for (; level < place.depth && is_of_kind(type, kinds) && place.path[level].known; level++)
        type = type_member(type, type->op == OpTypeStruct ? place.path[level].number : 0);
    if (level == place.depth || !is_of_kind(type, kinds) || place.path[level].value->type->op != OpTypeInt)
        return false;

    const uint32_t count = type_member_count(type);
    if (count > UINT16_MAX / 2) ir_fail_operand_count(module); // a case takes two words
    ir_count_growth(module, count);
    Option *options = ARENA_ARRAY(module->scratch, Option, count);
    Inst *token = place.path[level].value;
    if (type_width(token->type) != 32) token = emit_as_u32(module, chain, token);
    *choice = (Choice){chain, token, options, .option_count = count};
    for (uint32_t key = 0; key < count; key++) {
        place.path[level] = index_known(key);
        options[key] = (Option){ir_allocate(module, OpAccessChain, chain->type, place.depth + 1U, 0), key};
        options[key].resource->refs[0] = place.root;
        for (uint32_t i = 0; i < place.depth; i++)
            options[key].resource->refs[i + 1] = index_value(module, place.path[i]);
    }
    return true;
}

static void make_indices_constant(Module *module, Function *function, uint32_t kinds) {
    if (narrow_loads(module, function)) sweep(module, function, false);
    for (uint32_t level = 0; level < MAX_PLACE_DEPTH; level++) {
        const InstVector chains = list_chains(module, function, kinds);
        ChoiceVector choices = {0};
        for (uint32_t i = 0; i < chains.count; i++) {
            Choice choice;
            if (choose_element(module, chains.items[i], kinds, &choice)) VECTOR_PUSH(module->scratch, choices, choice);
        }
        if (!choices.count) return;
        dispatch_choices(module, function, choices);
        sweep(module, function, false);
    }
}

// ---- Splitting ----

typedef struct Splitter {
    Module *module;
    uint32_t kinds;
    uint32_t mark; // of the variables whose note is an array of their pieces
    InstVector wholes;
} Splitter;

// A buffer takes one. Recursion is as deep as the type, so at most MAX_TYPE_DEPTH.
static uint32_t count_bindings(const Inst *type) {
    if (type->op == OpTypeArray) return type_member_count(type) * count_bindings(ir_ref(type, 0));
    return type->op == OpTypeStruct && type->flags & FLAG_OPAQUE ? type->extent.leaves : 1;
}

static void name_piece(Module *module, const Inst *whole, uint32_t index, Inst *piece) {
    const Inst *type = type_pointee(whole->type);
    const char *name = name_of(module, whole, NO_MEMBER);
    if (!name) return;
    const char *member = type->op == OpTypeStruct ? name_of(module, type, index) : NULL;
    Text text = {0};
    if (member)
        text_append(module->scratch, &text, "%s.%s", name, member);
    else
        text_append(module->scratch, &text, type->op == OpTypeStruct ? "%s.%u" : "%s[%u]", name, index);
    name_set(module, piece, NO_MEMBER, text.items);
}

static Inst *make_piece(Module *module, const Inst *whole, uint32_t index) {
    const Inst *type = type_pointee(whole->type);
    Inst *piece = copy_variable(module, whole, type_member(type, index));
    name_piece(module, whole, index, piece);

    // The elements of an array of input attachments take consecutive indices too.
    static const uint32_t consecutive[] = {DecorationBinding, DecorationInputAttachmentIndex};
    uint32_t before = type->op == OpTypeArray ? index * count_bindings(ir_ref(type, 0)) : 0;
    for (uint32_t i = 0; type->op == OpTypeStruct && i < index; i++) before += count_bindings(ir_ref(type, i));
    for (size_t i = 0; i < COUNT_OF(consecutive); i++)
        if (is_decorated(module, whole, consecutive[i]))
            set_decoration(module, piece, consecutive[i],
                           decoration_value(module, whole, NO_MEMBER, consecutive[i], 0) + before);

    for (uint32_t next = type->op == OpTypeStruct ? type->annotations : 0; next;) {
        const Annotation each = module->annotations.items[next];
        next = each.next;
        if (each.op == OpMemberDecorate && each.words[0] == index)
            decoration_add(module, piece, NO_MEMBER, (Literals){each.words + 1, each.word_count - 1U});
    }
    return piece;
}

static Inst *piece_of(Splitter *splitter, Inst *whole, uint32_t index);

// An array of buffers names an array of counters, which names nothing; so each buffer gets the counter at its index.
static void pair_with_counter(Splitter *splitter, Inst *piece, uint32_t index) {
    Module *module = splitter->module;
    const Annotation *found = decoration_find(module, piece, NO_MEMBER, DecorationCounterBuffer);
    if (!found || !found->ids) return;
    Annotation named = *found;
    Inst *counters = ir_ref(named.ids, 0);
    if (!is_candidate(module, counters, splitter->kinds)) return;
    decoration_remove(module, piece, NO_MEMBER, DecorationCounterBuffer);
    if (index >= type_member_count(type_pointee(counters->type)) ||
        is_decorated(module, counters, DecorationCounterBuffer))
        return;
    named.ids = ir_create(module, OpNop, NULL, REFS(piece_of(splitter, counters, index)), NO_LITERALS);
    annotation_add(module, piece, named);
}

static Inst *piece_of(Splitter *splitter, Inst *whole, uint32_t index) {
    Module *module = splitter->module;
    if (whole->mark != splitter->mark) {
        whole->mark = splitter->mark;
        const uint32_t count = type_member_count(type_pointee(whole->type));
        if (count > module->context->limits.instructions) ir_count_growth(module, count);
        whole->note.data = ARENA_ZEROED(module->scratch, Inst *, count);
    }
    Inst **pieces = whole->note.data;
    if (!pieces[index]) {
        ir_count_growth(module, 1);
        pieces[index] = make_piece(module, whole, index);
        pair_with_counter(splitter, pieces[index], index);
        if (is_candidate(module, pieces[index], splitter->kinds))
            VECTOR_PUSH(module->scratch, splitter->wholes, pieces[index]);
    }
    return pieces[index];
}

static void move_to_piece(Splitter *splitter, Inst *chain) {
    Module *module = splitter->module;
    Place place;
    if (!place_of_pointer(chain, &place) || !place_type(&place)) return;
    for (; place.depth && place.path[0].known && is_candidate(module, place.root, splitter->kinds);
         place_drop(&place, 1)) {
        const uint32_t count = type_member_count(type_pointee(place.root->type));
        if (place.path[0].number >= count)
            ir_fail_at(module, chain, HONE_ERROR_ILLEGAL, "%s has %u descriptors, so there is none at index %u",
                       quoted_name(module, place.root), count, place.path[0].number);
        place.root = piece_of(splitter, place.root, place.path[0].number);
    }
    ir_replace(chain, place_emit_pointer(module, chain, &place));
}

static void split_descriptors(Module *module, const hone_options *options, uint32_t kinds) {
    const ArenaMark start = arena_mark(module->scratch);
    const FunctionVector functions = module->functions;
    Splitter splitter = {module, kinds, .wholes = list_candidates(module, kinds)};
    const uint32_t function_count = splitter.wholes.count ? functions.count : 0;
    for (uint32_t i = 0; i < function_count; i++)
        if (functions.items[i]->entry) make_indices_constant(module, functions.items[i], kinds);

    splitter.mark = ir_new_mark(module);
    for (uint32_t i = 0; i < function_count; i++) {
        const InstVector chains = list_chains(module, functions.items[i], kinds);
        for (uint32_t j = 0; j < chains.count; j++) move_to_piece(&splitter, chains.items[j]);
    }
    for (uint32_t i = 0; options->preserve_bindings && i < splitter.wholes.count; i++) {
        Inst *whole = splitter.wholes.items[i];
        for (uint32_t j = 0; j < type_member_count(type_pointee(whole->type)); j++) piece_of(&splitter, whole, j);
    }

    for (uint32_t i = 0; i < function_count; i++)
        if (functions.items[i]->entry) finish_function(module, functions.items[i], kinds);
    for (uint32_t i = 0; i < splitter.wholes.count; i++) splitter.wholes.items[i]->op = OpNop;
    arena_release(module->scratch, start);
}

// ---- Flattening ----

// NULL if a length is not a constant, or the product is too large.
static Inst *flat_twin(Module *module, const Inst *variable) {
    const Inst *outer = type_pointee(variable->type);
    Inst *element = ir_ref(outer, 0);
    uint64_t length = outer->op == OpTypeArray ? type_member_count(outer) : 1;
    for (; element->op == OpTypeArray && length <= UINT32_MAX; element = ir_ref(element, 0))
        length *= type_member_count(element);
    if (!length || length > UINT32_MAX) return NULL;
    Inst *type =
        outer->op == OpTypeArray
            ? type_declare(module, OpTypeArray, REFS(element, constant_u32(module, (uint32_t)length)), NO_LITERALS)
            : type_declare(module, OpTypeRuntimeArray, REFS(element), NO_LITERALS);
    return copy_variable(module, variable, type);
}

// Gives row * length + column.
static Index emit_flat_index(Module *module, Inst *position, Index row, uint32_t length, Index column) {
    if (row.known && column.known) return index_known(row.number * length + column.number);
    Inst *type = type_int(module, 32, false);
    Inst *start =
        row.known ? constant_u32(module, row.number * length)
                  : ir_emit(module, position, OpIMul, type,
                            REFS(emit_as_u32(module, position, row.value), constant_u32(module, length)), NO_LITERALS);
    Inst *offset = emit_as_u32(module, position, index_value(module, column));
    return index_of(ir_emit(module, position, OpIAdd, type, REFS(start, offset), NO_LITERALS));
}

static void move_to_twin(Module *module, Inst *chain, uint32_t mark) {
    Place place;
    if (!place_of_pointer(chain, &place) || place.root->mark != mark || !place_type(&place)) return;
    for (const Inst *row = ir_ref(type_pointee(place.root->type), 0); row->op == OpTypeArray; row = ir_ref(row, 0)) {
        if (place.depth < 2) return; // a chain that goes on from this one will be moved
        place.path[1] = emit_flat_index(module, chain, place.path[0], type_member_count(row), place.path[1]);
        place_drop(&place, 1);
    }
    place.root = place.root->note.inst;
    ir_replace(chain, place_emit_pointer(module, chain, &place));
}

void flatten_descriptor_arrays(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    const ArenaMark start = arena_mark(module->scratch);
    const FunctionVector functions = module->functions;
    const InstVector variables = list_candidates(module, NESTED_ARRAYS);
    const uint32_t function_count = variables.count ? functions.count : 0, mark = ir_new_mark(module);
    Inst **twins = ARENA_ARRAY(module->scratch, Inst *, variables.count);
    for (uint32_t i = 0; i < variables.count; i++) {
        twins[i] = variables.items[i]->note.inst = flat_twin(module, variables.items[i]);
        if (twins[i]) variables.items[i]->mark = mark;
    }
    for (uint32_t i = 0; i < function_count; i++) {
        const InstVector chains = list_chains(module, functions.items[i], NESTED_ARRAYS);
        for (uint32_t j = 0; j < chains.count; j++) move_to_twin(module, chains.items[j], mark);
    }
    for (uint32_t i = 0; i < function_count; i++)
        if (functions.items[i]->entry) finish_function(module, functions.items[i], NESTED_ARRAYS);
    for (uint32_t i = 0; i < variables.count; i++)
        if (twins[i]) ir_forward(variables.items[i], twins[i]);
    arena_release(module->scratch, start);
}

// ---- The flags ----

void split_all_descriptors(Module *module, const hone_options *options, const char *argument) {
    (void)argument;
    split_descriptors(module, options, SIZED_ARRAYS | STRUCTS);
}

void split_descriptor_arrays(Module *module, const hone_options *options, const char *argument) {
    (void)argument;
    split_descriptors(module, options, SIZED_ARRAYS);
}

void split_descriptor_structs(Module *module, const hone_options *options, const char *argument) {
    (void)argument;
    split_descriptors(module, options, STRUCTS);
}

void switch_on_descriptor_indices(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    const ArenaMark start = arena_mark(module->scratch);
    for (uint32_t i = 0; i < module->functions.count; i++) {
        Function *function = module->functions.items[i];
        if (!function->entry) continue;
        make_indices_constant(module, function, SIZED_ARRAYS | STRUCTS);
        if (localize_handles(module, function)) sweep(module, function, false);
    }
    arena_release(module->scratch, start);
}
