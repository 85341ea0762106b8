#include "ir/print.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"

typedef struct Printer {
    Module *module;
    const char *(*spell)(uint32_t op);
    Text text;
} Printer;

#define PRINT(printer, ...) text_append((printer)->module->arena, &(printer)->text, __VA_ARGS__)

static const char *spelling(const Printer *printer, uint32_t op) {
    const char *name = op >= OP_DIALECT_FIRST && printer->spell ? printer->spell(op) : op_spelling(op);
    if (name) return name;
    if (op == OpPureExtInst) return op_spelling(OpExtInst);
    return op == OpDebugDeclare ? "DebugDeclare" : op == OpDebugValue ? "DebugValue" : "Unknown";
}

void print_quoted(Arena *arena, Text *text, const char *string) {
    text_append(arena, text, " \"");
    for (const char *c = string; *c; c++) {
        const unsigned char byte = (unsigned char)*c;
        text_append(arena, text, byte < ' ' || byte == '"' || byte == '\\' || byte == 127 ? "\\x%02x" : "%c", byte);
    }
    text_append(arena, text, "\"");
}

static void print_words(Printer *printer, Literals words) {
    print_quoted(printer->module->arena, &printer->text, string_unpack(printer->module, words));
}

static const char *literal_spelling(const Inst *inst, uint32_t value) {
    switch (inst->op) {
    case OpCapability: return capability_spelling(value);
    case OpEntryPoint: return execution_model_spelling(value);
    case OpVariable:
    case OpTypePointer: return storage_class_spelling(value);
    case OpSpecConstantOp: return op_spelling(value);
    default: return NULL;
    }
}

// How many literals come before an instruction's text.
static uint32_t literals_before_text(const Inst *inst) {
    switch (inst->op) {
    case OpString:
    case OpExtension:
    case OpExtInstImport:
    case OpSourceContinued:
    case OpSourceExtension:
    case OpModuleProcessed: return 0;
    case OpEntryPoint: return 1;
    case OpSource: return 2;
    default: return inst->literal_count;
    }
}

static void print_annotations(Printer *printer, const Inst *inst) {
    for (size_t bit = 0; bit < COUNT_OF(flag_decorations); bit++)
        if (inst->flags >> bit & 1) PRINT(printer, " [%s]", decoration_spelling(flag_decorations[bit]));
    for (uint32_t index = inst->annotations; index;) {
        const Annotation each = printer->module->annotations.items[index];
        index = each.next;
        const uint32_t first = annotation_member(&each) != NO_MEMBER;
        PRINT(printer, " [");
        if (first) PRINT(printer, "%u: ", each.words[0]);
        if (annotation_is_name(&each)) {
            PRINT(printer, "name");
            print_words(printer, (Literals){each.words + first, each.word_count - first});
        } else {
            const char *name = decoration_spelling(each.words[first]);
            if (!name && printer->spell) name = printer->spell(each.words[first]);
            PRINT(printer, "%s", name ? name : "Decoration");
            for (uint32_t i = first + (name != NULL); i < each.word_count; i++) PRINT(printer, " %u", each.words[i]);
            for (uint32_t i = 0; each.ids && i < each.ids->ref_count; i++)
                PRINT(printer, " %%%u", ir_ref(each.ids, i)->id);
        }
        PRINT(printer, "]");
    }
}

static void print_inst(Printer *printer, const Inst *inst, const char *indent) {
    const Module *module = printer->module;
    const bool has_value = inst->type != module->no_type;
    PRINT(printer, "%s", indent);
    if (inst->id && (has_value || !inst->block)) PRINT(printer, "%%%u", inst->id);
    if (has_value) PRINT(printer, ": %%%u", inst->type->id);
    PRINT(printer, "%s%s", inst->id && (has_value || !inst->block) ? " = " : "", spelling(printer, inst->op));
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const Inst *ref = ir_ref(inst, i);
        const bool is_edge = inst->op == OpPhi && i % 2;
        PRINT(printer, is_edge ? " from %%%u" : " %%%u", is_edge ? ref->block->label->id : ref->id);
    }
    const uint32_t numbers = literals_before_text(inst);
    for (uint32_t i = 0; i < numbers && i < inst->literal_count; i++) {
        const char *name = i ? NULL : literal_spelling(inst, ir_literal(inst, 0));
        if (name)
            PRINT(printer, " %s", name);
        else
            PRINT(printer, inst->type->op == OpTypeFloat && !inst->ref_count ? " 0x%08x" : " %u", ir_literal(inst, i));
    }
    if (numbers < inst->literal_count) print_words(printer, literals_from(inst, numbers));
    print_annotations(printer, inst);
    const Location *location = inst->block ? location_of(module, inst) : NULL;
    if (location) PRINT(printer, "  ; %u:%u", location->line, location->column);
    PRINT(printer, "\n");
}

static void print_function(Printer *printer, Function *function) {
    PRINT(printer, "\n");
    print_inst(printer, function->inst, "");
    for (uint32_t i = 0; i < function->params.count; i++) print_inst(printer, function->params.items[i], "    ");
    if (!function->entry) return;
    cfg_update(printer->module, function);
    for (uint32_t i = 0; i < function->order.count; i++) {
        const Block *block = function->order.items[i];
        PRINT(printer, "  %%%u:", block->label->id);
        print_annotations(printer, block->label);
        PRINT(printer, block->reachable ? "\n" : "  ; unreachable\n");
        for (const Inst *inst = block->first; inst; inst = inst->next) {
            if (!inst->next && block->merge) print_inst(printer, block->merge, "    ");
            print_inst(printer, inst, "    ");
        }
    }
}

Text ir_print(Module *module, const char *(*spell)(uint32_t op)) {
    Printer printer = {.module = module, .spell = spell};
    PRINT(&printer, "; %s\n", module->dialect == DIALECT_SPIRV ? "SPIR-V" : "DXIL");
    const InstVector lists[] = {module->capabilities, module->extensions,   module->imports,
                                module->settings,     module->entry_points, module->modes,
                                module->sources,      module->processes,    module->globals};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (uint32_t k = 0; k < lists[i].count; k++)
            if (ir_is_live(lists[i].items[k])) print_inst(&printer, lists[i].items[k], "");
    for (uint32_t i = 0; i < module->functions.count; i++) print_function(&printer, module->functions.items[i]);
    return printer.text;
}
