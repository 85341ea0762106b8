// Names for the messages of check.c.
//
// Promotion leaves no trace of a variable, so a run that failed is repeated with each access told the names beforehand.
// A label is a member name, which code otherwise never has.
#include "legal/legal.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "legal/resources.h"

// Writes `variable.member[]` for the place that `pointer` leads to.
static void append_place(Module *module, Text *text, const Place *place, const char *name) {
    text_append(module->scratch, text, "'%s", strcmp(name, "param.this") == 0 ? "this" : name);
    const Inst *type = type_pointee(place->root->type);
    for (uint32_t i = 0; type && i < place->depth; i++) {
        const bool is_member = type->op == OpTypeStruct;
        const char *member = is_member ? name_of(module, type, place->path[i].number) : NULL;
        if (member || !is_member)
            text_append(module->scratch, text, member ? ".%s" : "[]", member); // else a base class
        type = type_member(type, is_member ? place->path[i].number : 0);
    }
    text_append(module->scratch, text, "'");
}

// `operand` is a pointer or a load from one.
static void label_operand(Module *module, Inst *access, uint32_t number, Inst *operand) {
    Place place;
    if (!place_of_pointer(operand->op == OpLoad ? ir_ref(operand, 0) : operand, &place) ||
        !type_pointee(place.root->type))
        return;
    const char *name = name_of(module, place.root, NO_MEMBER);
    if (!name || !*name) return;
    const ArenaMark start = arena_mark(module->scratch);
    Text text = {0};
    append_place(module, &text, &place, name);
    // After inlining, only a source line would tell where the access was.
    if (!location_of(module, access))
        text_append(module->scratch, &text, " (in %s)", quoted_name(module, access->block->function->inst));
    name_set(module, access, number, text.items);
    arena_release(module->scratch, start);
}

// DXC passes the operand of an interpolation through a temporary, shortly before it.
static Inst *written_operand(const Inst *interpolation) {
    const Inst *before = interpolation->prev;
    while (before && before->op != OpStore && !is_interpolation(before)) before = before->prev;
    const bool is_copy = before && before->op == OpStore && ir_ref(before, 0) == ir_ref(interpolation, 0) &&
                         ir_ref(before, 1)->op == OpLoad;
    return is_copy ? ir_ref(before, 1) : ir_ref(interpolation, 0);
}

static void label_function(Module *module, Function *function) {
    cfg_update(module, function);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            if (inst->op == OpStore || inst->op == OpReturnValue || inst->op == OpCompositeConstruct) continue;
            for (uint32_t j = 0; j < inst->ref_count && j < 2; j++)
                if (ir_ref(inst, j)->op == OpLoad && type_is_resource(ir_ref(inst, j)->type))
                    label_operand(module, inst, j, ir_ref(inst, j));
            if (is_interpolation(inst)) label_operand(module, inst, 0, written_operand(inst));
            if (variable_offset_of(inst)) label_operand(module, inst, OFFSET_LABEL, variable_offset_of(inst));
        }
}

void label_accesses(Module *module) {
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (module->functions.items[i]->entry) label_function(module, module->functions.items[i]);
}
