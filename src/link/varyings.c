// Finds the varyings of a stage, lays their leaves out by Vulkan's rules, and pairs them with a neighbour's.
#include "link/link.h"

// The decoration of each QUALIFIER bit.
static const uint32_t qualifier_decorations[] = {DecorationFlat,
                                                 DecorationNoPerspective,
                                                 DecorationCentroid,
                                                 DecorationSample,
                                                 DecorationPatch,
                                                 DecorationPerPrimitiveEXT,
                                                 DecorationPerVertexKHR,
                                                 DecorationExplicitInterpAMD,
                                                 DecorationRelaxedPrecision,
                                                 DecorationInvariant};

#define NO_LOCATION UINT32_MAX

static uint32_t qualifiers_of(const Module *module, const Inst *inst, uint32_t member) {
    uint32_t qualifiers = member == NO_MEMBER && inst->flags & FLAG_RELAXED ? QUALIFIER_RELAXED : 0;
    for (uint32_t bit = 0; bit < COUNT_OF(qualifier_decorations); bit++)
        if (decoration_find(module, inst, member, qualifier_decorations[bit])) qualifiers |= 1U << bit;
    return qualifiers;
}

_Noreturn static void fail_varying(const Stage *stage, const Inst *variable, hone_status status, const char *cause) {
    const char *name = name_of(stage->module, variable, NO_MEMBER);
    context_fail(stage->module->context, status, "the %s stage's varying %%%u ('%s') %s", stage->name, variable->id,
                 name ? name : "", cause);
}

// Walks from the varying's type down to leaf `index`. `location` is the next free one, which a member may override.
static Leaf describe_leaf(const Stage *stage, Varying *varying, uint32_t index, uint32_t location) {
    Module *module = stage->module;
    Leaf leaf = {.varying = varying, .type = varying->type};
    leaf.qualifiers = qualifiers_of(module, varying->variable, NO_MEMBER);
    uint32_t component = decoration_value(module, varying->variable, NO_MEMBER, DecorationComponent, 0);
    while (type_is_aggregate(leaf.type) || leaf.type->op == OpTypeMatrix) {
        const Inst *whole = leaf.type;
        if (!type_member_count(whole))
            fail_varying(stage, varying->variable, HONE_ERROR_UNSUPPORTED,
                         "has no fixed size: freeze the specialisation constants first");
        const uint32_t member = member_with_leaf(whole, &index);
        leaf.type = type_member(whole, member);
        if (whole->op != OpTypeStruct) continue;
        if (!index) location = decoration_value(module, whole, member, DecorationLocation, location);
        component = decoration_value(module, whole, member, DecorationComponent, component);
        leaf.qualifiers |= qualifiers_of(module, whole, member);
        leaf.member = name_of(module, whole, member);
    }
    if (location == NO_LOCATION) fail_varying(stage, varying->variable, HONE_ERROR_INVALID, "has no location");
    if (!type_width(type_scalar(leaf.type)) || leaf_lanes(&leaf) > LEAF_LANES || component >= SLOTS_PER_LOCATION)
        fail_varying(stage, varying->variable, HONE_ERROR_INVALID, "cannot pass between stages");
    if (location >= MAX_LOCATIONS - 2)
        fail_varying(stage, varying->variable, HONE_ERROR_LIMIT, "is past the limit of 254 locations");
    leaf.slot = location * SLOTS_PER_LOCATION + component;
    return leaf;
}

static Varying *describe_varying(const Stage *stage, Inst *variable) {
    Module *module = stage->module;
    Varying *varying = ARENA_ZEROED(module->arena, Varying, 1);
    varying->variable = variable;
    varying->type = type_pointee(variable->type);
    if (has_vertex_array(module, variable, stage->model)) {
        varying->vertices = varying->type;
        varying->type = ir_ref(varying->vertices, 0);
    }
    varying->captured = is_decorated_anywhere(module, variable, DecorationOffset) ||
                        decoration_value(module, variable, NO_MEMBER, DecorationStream, 0) != 0;
    varying->leaf_count = leaves_in(varying->type);
    if (varying->leaf_count > MAX_LOCATIONS)
        fail_varying(stage, variable, HONE_ERROR_LIMIT, "is past the limit of 254 locations");
    varying->leaves = ARENA_ARRAY(module->arena, Leaf, varying->leaf_count);
    uint32_t location = decoration_value(module, variable, NO_MEMBER, DecorationLocation, NO_LOCATION);
    for (uint32_t i = 0; i < varying->leaf_count; i++) {
        varying->leaves[i] = describe_leaf(stage, varying, i, location);
        location = leaf_end_location(&varying->leaves[i]);
    }
    return varying;
}

Side side_create(Stage *stage, uint32_t storage_class) {
    Module *module = stage->module;
    const Inst *entry = stage->module->entry_points.items[0];
    const uint32_t mark = ir_new_mark(module);
    Side side = {.stage = stage};
    for (uint32_t i = 1; i < entry->ref_count; i++) {
        Inst *variable = ir_ref(entry, i);
        if (variable->op != OpVariable || ir_literal(variable, 0) != storage_class || variable->mark == mark) continue;
        variable->mark = mark;
        if (is_decorated_anywhere(module, variable, DecorationBuiltIn)) continue;
        if (is_decorated_anywhere(module, variable, DecorationPassthroughNV) ||
            is_decorated_anywhere(module, variable, DecorationPerViewNV) ||
            is_decorated_anywhere(module, variable, DecorationPerTaskNV))
            fail_varying(stage, variable, HONE_ERROR_UNSUPPORTED, "is passed through, per view or per task");
        Varying *varying = describe_varying(stage, variable);
        VECTOR_PUSH(module->arena, side.varyings, varying);
        for (uint32_t k = 0; k < varying->leaf_count; k++) VECTOR_PUSH(module->arena, side.leaves, &varying->leaves[k]);
        if (side.leaves.count > 2 * MAX_LOCATIONS * SLOTS_PER_LOCATION)
            fail_varying(stage, variable, HONE_ERROR_INVALID, "overlaps others");
    }
    return side;
}

hone_varyings side_measure(const Side *side) {
    bool taken[2][MAX_LOCATIONS] = {0};
    hone_varyings size = {0};
    for (uint32_t i = 0; i < side->leaves.count; i++) {
        const Leaf *leaf = side->leaves.items[i];
        bool *locations = taken[(leaf->qualifiers & QUALIFIER_PATCH) != 0];
        size.components += leaf_slots(leaf);
        for (uint32_t location = leaf_location(leaf); location < leaf_end_location(leaf); location++) {
            size.locations += !locations[location];
            locations[location] = true;
        }
    }
    return size;
}

// ---- Matching ----

// As GLSL spells it, followed by the name if there is one.
static const char *spell_leaf(Module *module, const Leaf *leaf) {
    const Inst *scalar = type_scalar(leaf->type);
    const char *kind = scalar->op == OpTypeFloat ? "float" : ir_literal(scalar, 1) ? "int" : "uint";
    const uint32_t width = type_width(scalar);
    Text text = {0};
    if (leaf->qualifiers & QUALIFIER_PATCH) text_append(module->arena, &text, "patch ");
    if (leaf->type == scalar)
        text_append(module->arena, &text, width == 32 ? "%s" : "%s%u_t", kind, width);
    else if (width == 32)
        text_append(module->arena, &text, "%.*svec%u", *kind != 'f', kind, leaf_lanes(leaf));
    else
        text_append(module->arena, &text, "%c%uvec%u", *kind, width, leaf_lanes(leaf));
    const char *name = leaf->member ? leaf->member : name_of(module, leaf->varying->variable, NO_MEMBER);
    if (name && *name) text_append(module->arena, &text, " '%s'", name);
    if (leaf->slot % SLOTS_PER_LOCATION)
        text_append(module->arena, &text, " from component %u", leaf->slot % SLOTS_PER_LOCATION);
    return text.items;
}

static bool same_space(const Leaf *a, const Leaf *b) { return !((a->qualifiers ^ b->qualifiers) & QUALIFIER_PATCH); }

// An output may have more lanes than its input.
static bool feeds(const Leaf *output, const Leaf *input) {
    const Inst *given = type_scalar(output->type), *taken = type_scalar(input->type);
    return output->slot == input->slot && same_space(output, input) && leaf_lanes(output) >= leaf_lanes(input) &&
           given->op == taken->op && given->literal_count == taken->literal_count &&
           !memcmp(ir_literals(given), ir_literals(taken), given->literal_count * sizeof(uint32_t));
}

_Noreturn static void fail_match(const Side *outputs, const Side *inputs, const Leaf *input) {
    const Leaf *near = NULL;
    for (uint32_t i = 0; i < outputs->leaves.count; i++) {
        const Leaf *output = outputs->leaves.items[i];
        const bool overlaps =
            output->slot < input->slot + leaf_slots(input) && input->slot < output->slot + leaf_slots(output);
        if (overlaps && (!near || !same_space(near, input))) near = output;
    }
    const Stage *writer = outputs->stage, *reader = inputs->stage;
    context_fail(reader->module->context, HONE_ERROR_INVALID,
                 "location %u does not match: the %s stage reads %s, but the %s stage writes %s", leaf_location(input),
                 reader->name, spell_leaf(reader->module, input), writer->name,
                 near ? spell_leaf(writer->module, near) : "nothing there");
}

void sides_match(const Side *outputs, const Side *inputs) {
    for (uint32_t i = 0; i < inputs->leaves.count; i++) {
        Leaf *input = inputs->leaves.items[i];
        for (uint32_t k = 0; k < outputs->leaves.count && !input->partner; k++) {
            Leaf *output = outputs->leaves.items[k];
            if (output->partner || !feeds(output, input)) continue;
            input->partner = output;
            output->partner = input;
        }
        if (input->live && !input->partner) fail_match(outputs, inputs, input);
    }
}

Varying *varying_twin(const Varying *output) {
    Varying *input = output->leaves[0].partner ? output->leaves[0].partner->varying : NULL;
    if (!input || input->leaf_count != output->leaf_count) return NULL;
    for (uint32_t i = 0; i < output->leaf_count; i++)
        if (output->leaves[i].partner != &input->leaves[i]) return NULL;
    return input;
}

// ---- Editing ----

// Either may be NULL. The writer drops an input or output that neither the list nor the code mentions.
static void edit_interface(Stage *stage, const Inst *removed, Inst *added) {
    const Inst *entry = stage->module->entry_points.items[0];
    InstVector refs = {0};
    for (uint32_t i = 0; i < entry->ref_count; i++)
        if (ir_ref(entry, i) != removed) VECTOR_PUSH(stage->module->scratch, refs, ir_ref(entry, i));
    if (added) VECTOR_PUSH(stage->module->scratch, refs, added);
    stage->module->entry_points.items[0] =
        ir_create(stage->module, OpEntryPoint, NULL, (Refs){refs.items, refs.count}, literals_from(entry, 0));
}

void varying_remove(Stage *stage, Varying *varying) {
    varying->removed = true;
    edit_interface(stage, varying->variable, NULL);
}

void varying_place(Module *module, Inst *variable, uint32_t slot) {
    decoration_remove(module, variable, NO_MEMBER, DecorationComponent);
    if (slot % SLOTS_PER_LOCATION) set_decoration(module, variable, DecorationComponent, slot % SLOTS_PER_LOCATION);
    set_decoration(module, variable, DecorationLocation, slot / SLOTS_PER_LOCATION);
}

Leaf *varying_add(Stage *stage, const Leaf *model, uint32_t lanes) {
    Module *module = stage->module;
    const Varying *old = model->varying;
    Inst *type = type_vector(module, type_scalar(model->type), lanes);
    Inst *variable = copy_variable(module, old->variable, old->vertices ? array_of(module, old->vertices, type) : type);
    const uint32_t missing = model->qualifiers & ~qualifiers_of(module, variable, NO_MEMBER);
    for (uint32_t bit = 0; bit < COUNT_OF(qualifier_decorations); bit++)
        if (missing >> bit & 1) decoration_add(module, variable, NO_MEMBER, LITERALS(qualifier_decorations[bit]));
    if (model->member) name_set(module, variable, NO_MEMBER, model->member);
    varying_place(module, variable, model->slot);
    edit_interface(stage, NULL, variable);
    return describe_varying(stage, variable)->leaves;
}
