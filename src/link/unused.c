// Finds the vertex attributes and descriptors that the linked pipeline does without.
#include "link/link.h"

#include <stdlib.h>

void sight_resources(Sightings *sightings, const Stage *stage, bool linked) {
    Module *module = stage->module;
    const InstVector code = list_code(module);
    const uint32_t used = ir_new_mark(module);
    for (uint32_t at = 0; at < code.count; at++)
        for (uint32_t i = 0; i < code.items[at]->ref_count && !op_has(code.items[at]->op, TRAIT_DEBUG); i++)
            ir_ref(code.items[at], i)->mark = used;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Inst *variable = module->globals.items[i];
        if (!is_variable(variable)) continue;
        const bool is_attribute = stage->model == ExecutionModelVertex && ir_literal(variable, 0) == StorageClassInput;
        if (!decoration_find(module, variable, NO_MEMBER, is_attribute ? DecorationLocation : DecorationBinding))
            continue;
        const char *name = name_of(module, variable, NO_MEMBER);
        if ((!name || !*name) && type_pointee(variable->type)) // a block without an instance name
            name = name_of(module, type_pointee(variable->type), NO_MEMBER);
        const hone_unused what = {.name = name ? name : "",
                                  .location = decoration_value(module, variable, NO_MEMBER, DecorationLocation, 0),
                                  .set = decoration_value(module, variable, NO_MEMBER, DecorationDescriptorSet, 0),
                                  .binding = decoration_value(module, variable, NO_MEMBER, DecorationBinding, 0),
                                  .is_attribute = is_attribute};
        const bool is_used = variable->mark == used;
        const Sighting sighting = {what, sightings->count, is_used && !linked, is_used && linked};
        VECTOR_PUSH(module->arena, *sightings, sighting);
    }
}

static int compare_places(const hone_unused *a, const hone_unused *b) {
    if (a->is_attribute != b->is_attribute) return a->is_attribute ? -1 : 1;
    if (a->location != b->location) return a->location < b->location ? -1 : 1;
    if (a->set != b->set) return a->set < b->set ? -1 : 1;
    return (a->binding > b->binding) - (a->binding < b->binding);
}

static int compare_sightings(const void *left, const void *right) {
    const Sighting *a = left, *b = right;
    const int order = compare_places(&a->what, &b->what);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

void report_unused(Arena *arena, Sightings sightings, hone_link_result *result) {
    hone_unused *unused = ARENA_ARRAY(arena, hone_unused, sightings.count);
    result->unused = unused;
    if (sightings.count) qsort(sightings.items, sightings.count, sizeof(Sighting), compare_sightings);
    for (uint32_t i = 0; i < sightings.count;) {
        hone_unused what = sightings.items[i].what;
        bool used = false;
        for (; i < sightings.count && !compare_places(&what, &sightings.items[i].what); i++) {
            what.by_linking |= sightings.items[i].used_before;
            used |= sightings.items[i].used_after;
        }
        if (!used) unused[result->unused_count++] = what;
    }
}
