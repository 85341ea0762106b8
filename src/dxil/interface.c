// Names and places each scalar of an entry point's signatures.
#include "dxil/dxil.h"
#include "dxil/queries.h"

enum { SEMANTIC_TARGET = 16, INTERPOLATION_CONSTANT = 1 };

// A system value shows its index only where it can have several.
static const char *row_name(Module *module, const DxilElement *element, uint32_t row) {
    const uint32_t index = element->semantic_indices[row];
    if (element->system_value && element->system_value != SEMANTIC_TARGET && element->rows == 1 && !index)
        return element->name;
    Text name = {0};
    text_append(module->arena, &name, "%s%u", element->name, index);
    return name.items;
}

static const char *scalar_name(Module *module, const char *row, uint32_t column) {
    const size_t length = strlen(row);
    char *name = memcpy(arena_alloc(module->arena, length + 3), row, length + 1);
    memcpy(name + length, (char[]){'.', "xyzw"[column % 4], '\0'}, 3);
    return name;
}

static void list_element(Module *module, Interface *interface, const DxilElement *element, DxilSignatureKind kind) {
    const bool is_output =
        kind == DXIL_OUTPUTS || (kind == DXIL_PATCH_CONSTANTS && interface->stage != HONE_STAGE_DOMAIN);
    ScalarVector *scalars = is_output ? &interface->outputs : &interface->inputs;
    const Port port = {.kind = is_output ? PORT_OUTPUT : PORT_INPUT,
                       .first = scalars->count,
                       .count = element->rows * element->columns,
                       .shared = is_output && interface->stage == HONE_STAGE_MESH,
                       .columns = element->columns};
    hone_element listed = {
        .is_output = is_output, .per_patch = kind == DXIL_PATCH_CONSTANTS, .stream = element->stream};
    for (uint32_t row = 0; row < element->rows; row++) {
        const char *name = row_name(module, element, row);
        if (!row) listed.name = name;
        const uint32_t start = 4 * ((uint32_t)element->start_row + row) + (uint32_t)element->start_column;
        for (uint32_t column = 0; column < element->columns; column++) {
            const hone_scalar scalar = {element->columns > 1 ? scalar_name(module, name, column) : name,
                                        interface->elements.count, column,
                                        element->start_row < 0 ? HONE_NONE : start + column};
            VECTOR_PUSH(module->arena, *scalars, scalar);
            if (!is_output)
                VECTOR_PUSH(module->arena, interface->varies, element->interpolation != INTERPOLATION_CONSTANT);
        }
    }
    VECTOR_PUSH(module->arena, interface->ports, port);
    VECTOR_PUSH(module->arena, interface->elements, listed);
}

Interface dxil_interface(Module *module, uint32_t index) {
    static const hone_stage stages[] = {HONE_STAGE_PIXEL, HONE_STAGE_VERTEX, HONE_STAGE_GEOMETRY, HONE_STAGE_HULL,
                                        HONE_STAGE_DOMAIN};
    const DxilEntry *entry = &dxil_program(module)->entries[index];
    Interface interface = {.name = entry->name,
                           .stage_name = dxil_stage_name(entry->stage),
                           .stage = entry->stage == DXIL_MESH ? HONE_STAGE_MESH : HONE_STAGE_OTHER,
                           .uses_view = dxil_program(module)->flags & DXIL_FLAG_VIEW_ID,
                           .index = index,
                           .passes_through = entry->passes_through,
                           .roots = {entry->function, entry->patch_constant_function}};
    if (entry->stage < COUNT_OF(stages)) interface.stage = stages[entry->stage];
    for (DxilSignatureKind kind = 0; kind < DXIL_SIGNATURE_KINDS; kind++)
        for (uint32_t i = 0; i < entry->signatures[kind].count; i++)
            list_element(module, &interface, &entry->signatures[kind].elements[i], kind);
    VECTOR_PUSH(module->arena, interface.ports, (Port){.kind = PORT_VIEW, .count = 1, .columns = 1});
    return interface;
}
