// Lines and scopes become each instruction's location, so that no pass has to step round them.
#include "spirv/reader.h"

static Inst *require_string(const Reader *reader, Inst *inst) {
    if (inst->op != OpString) reader_fail(reader, "id %u is not a string", inst->id);
    return inst;
}

static void set_line(Reader *reader, Inst *file, uint32_t line, uint32_t column, Inst *debug_line) {
    reader->place.file = file;
    reader->place.line = line;
    reader->place.column = column;
    reader->place.debug_line = debug_line;
    reader->place_changed = true;
}

void read_line(Reader *reader, const Inst *inst) {
    if (inst->op == OpNoLine)
        set_line(reader, NULL, 0, 0, NULL);
    else
        set_line(reader, require_string(reader, inst->refs[0]), ir_literal(inst, 0), ir_literal(inst, 1), NULL);
}

// Operands count from 1: the set is the first ref.
static Inst *require_record(const Reader *reader, const Inst *inst, uint32_t operand) {
    if (operand >= inst->ref_count) reader_fail(reader, "operands are missing");
    Inst *record = ir_ref(inst, operand);
    if (!is_debug_record(reader->module, record) || record->block || record == inst)
        reader_fail(reader, "id %u is not a declaration of debug information", record->id);
    return record;
}

static void read_debug_line(Reader *reader, Inst *inst) {
    const Inst *source = require_record(reader, inst, 1);
    if (inst->ref_count != 6 || source->ref_count < 2) reader_fail(reader, "operands are missing");
    for (uint32_t i = 2; i < inst->ref_count; i++)
        if (inst->refs[i]->block || inst->refs[i]->op == OpPlaceholder)
            return; // known only at run time: not a location
    uint32_t line = 0;
    uint32_t column = 0;
    constant_index(inst->refs[2], &line);
    constant_index(inst->refs[4], &column);
    set_line(reader, require_string(reader, ir_ref(source, 1)), line, column, inst);
}

Inst *read_debug_record(Reader *reader, Inst *inst) {
    const uint32_t number = ir_literal(inst, 0);
    switch (number) {
    case ExtDebugScope:
    case ExtDebugNoScope:
        reader->place.scope = number == ExtDebugScope ? require_record(reader, inst, 1) : NULL;
        reader->place.inlined_at = inst->ref_count > 2 ? require_record(reader, inst, 2) : NULL;
        reader->place_changed = true;
        return NULL;
    case ExtDebugLine: read_debug_line(reader, inst); return NULL;
    case ExtDebugNoLine: set_line(reader, NULL, 0, 0, NULL); return NULL;
    case ExtDebugFunctionDefinition: reader->function->debug_function = require_record(reader, inst, 1); return NULL;
    case ExtDebugDeclare:
    case ExtDebugValue:
        require_record(reader, inst, 1);
        require_record(reader, inst, 3);
        inst->op = number == ExtDebugDeclare ? OpDebugDeclare : OpDebugValue;
        inst->ref_count--;
        inst->literal_count = 0;
        memmove(inst->refs, inst->refs + 1, inst->ref_count * sizeof(Inst *));
        return inst;
    default: // a declaration that strayed into a function
        if (reader->suspect) VECTOR_PUSH(reader->module->scratch, reader->module_checks, inst);
        inst->location = 0;
        ir_add_global(reader->module, inst);
        return NULL;
    }
}
