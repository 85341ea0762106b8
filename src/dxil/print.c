// Prints what a DXIL module has beside its IR: the shader model, the signatures and the metadata.
#include "ir/print.h"
#include "dxil/module.h"

#define PRINT(...) text_append(module->arena, text, __VA_ARGS__)

static void print_element(Module *module, Text *text, const DxilElement *element) {
    print_quoted(module->arena, text, element->name);
    PRINT(" index %u, %ux%u", element->semantic_indices[0], element->rows, element->columns);
    if (element->start_row >= 0) PRINT(" at row %d column %d", element->start_row, element->start_column);
    if (element->stream) PRINT(", stream %u", element->stream);
    if (element->dynamic_mask) PRINT(", dynamic mask %u", element->dynamic_mask);
    PRINT("\n");
}

static void print_entry(Module *module, Text *text, const DxilEntry *entry) {
    const char *const kinds[] = {"input", "output", entry->stage == DXIL_MESH ? "primitive output" : "patch constant"};
    PRINT("; %s entry point %%%u", dxil_stage_name(entry->stage), entry->function->inst->id);
    print_quoted(module->arena, text, entry->name);
    PRINT("\n");
    for (uint32_t kind = 0; kind < DXIL_SIGNATURE_KINDS; kind++) {
        for (uint32_t i = 0; i < entry->signatures[kind].count; i++) {
            PRINT(";   %s %u:", kinds[kind], i);
            print_element(module, text, &entry->signatures[kind].elements[i]);
        }
    }
}

static void print_node(Module *module, Text *text, const Metadata *node) {
    if (node->code == METADATA_STRING) {
        print_quoted(module->arena, text, node->string);
    } else if (node->code == METADATA_VALUE) {
        PRINT(" %%%u", node->value->id);
    } else if (node->code == METADATA_NODE || node->code == METADATA_DISTINCT_NODE) {
        PRINT(" {");
        for (uint32_t i = 0; i < node->count; i++)
            PRINT(node->operands[i] ? "%s!%u" : "%snull", i ? " " : "", (uint32_t)node->operands[i] - 1);
        PRINT("}");
    } else {
        PRINT(" debug record %u:", node->code);
        for (uint32_t i = 0; i < node->count; i++) PRINT(" %llu", (unsigned long long)node->operands[i]);
    }
    PRINT("\n");
}

static void print_program(Module *module, Text *text) {
    const DxilProgram *program = dxil_program(module);
    if (!program->major) return;
    PRINT("\n; %s, shader model %u.%u%s\n", dxil_stage_name(program->stage), program->major, program->minor,
          program->high_level ? ", high-level" : "");
    for (uint32_t i = 0; i < program->entry_count; i++) print_entry(module, text, &program->entries[i]);
}

static void print_metadata(Module *module, Text *text) {
    const DxilModule *dxil = dxil_of(module);
    PRINT("\n");
    for (uint32_t i = 0; i < dxil->named_metadata.count; i++) {
        PRINT("metadata");
        print_quoted(module->arena, text, dxil->named_metadata.items[i].name);
        PRINT(" =");
        print_node(module, text, &dxil->named_metadata.items[i].nodes);
    }
    for (uint32_t i = 0; i < dxil->metadata.count; i++) {
        PRINT("!%u =", i);
        print_node(module, text, &dxil->metadata.items[i]);
    }
}

Text dxil_print(Module *module) {
    Text text = ir_print(module, dxil_op_spelling);
    print_program(module, &text);
    print_metadata(module, &text);
    return text;
}
