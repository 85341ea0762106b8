// Turns locations back into lines and scopes, and writes the records that describe variables.
#include "spirv/writer.h"

// `set_of` is any record of the set.
static void write_record(Writer *writer, const Inst *set_of, uint32_t number, Refs operands) {
    Module *module = writer->module;
    uint32_t *words = writer_open(writer, SECTION_FUNCTIONS, OpExtInst, 5 + operands.count);
    words[1] = writer_id(writer, set_of->type);
    words[2] = writer->options.keep_ids ? module->next_id++ : writer->next_id++;
    words[3] = writer_id(writer, set_of->refs[0]);
    words[4] = number;
    for (uint32_t i = 0; i < operands.count; i++) words[5 + i] = writer_id(writer, operands.items[i]);
}

static bool is_same_line(const Location *a, const Location *b) {
    if (a->file != b->file || a->line != b->line || a->column != b->column) return false;
    if (!a->debug_line || !b->debug_line) return a->debug_line == b->debug_line;
    return memcmp(a->debug_line->refs, b->debug_line->refs, a->debug_line->ref_count * sizeof(Inst *)) == 0;
}

static void change_line(Writer *writer, Section section, const Location *wanted) {
    Location *place = &writer->place;
    if (is_same_line(place, wanted)) return;
    if (place->debug_line && !wanted->debug_line) write_record(writer, place->debug_line, ExtDebugNoLine, NO_REFS);
    if (place->file && !place->debug_line && (!wanted->file || wanted->debug_line))
        writer_open(writer, section, OpNoLine, 1);
    if (wanted->debug_line) {
        write_record(writer, wanted->debug_line, ExtDebugLine, refs_from(wanted->debug_line, 1));
    } else if (wanted->file) {
        uint32_t *words = writer_open(writer, section, OpLine, 4);
        words[1] = writer_id(writer, wanted->file);
        words[2] = wanted->line;
        words[3] = wanted->column;
    }
    *place =
        (Location){wanted->file, wanted->line, wanted->column, wanted->debug_line, place->scope, place->inlined_at};
}

void write_line(Writer *writer, Section section, uint32_t location) {
    const Location *wanted = &writer->module->locations.items[location];
    if (!wanted->debug_line) change_line(writer, section, wanted);
    writer->location = UINT32_MAX;
}

void write_location(Writer *writer, uint32_t location) {
    const Location *wanted = &writer->module->locations.items[location];
    Location *place = &writer->place;
    if (place->scope != wanted->scope || place->inlined_at != wanted->inlined_at) {
        Inst *const operands[] = {wanted->scope, wanted->inlined_at};
        if (wanted->scope)
            write_record(writer, wanted->scope, ExtDebugScope, (Refs){operands, wanted->inlined_at ? 2 : 1});
        else if (place->scope)
            write_record(writer, place->scope, ExtDebugNoScope, NO_REFS);
        place->scope = wanted->scope;
        place->inlined_at = wanted->inlined_at;
    }
    change_line(writer, SECTION_FUNCTIONS, wanted);
    writer->location = location;
}

void write_debug_value(Writer *writer, const Inst *inst) {
    const uint32_t source = ir_ref(inst, 1)->op;
    // After inlining, a parameter may be an access chain, which cannot be declared.
    if (inst->op == OpDebugDeclare && source != OpVariable && source != OpFunctionParameter) return;
    write_record(writer, ir_ref(inst, 0), inst->op == OpDebugDeclare ? ExtDebugDeclare : ExtDebugValue,
                 refs_from(inst, 0));
}

void write_function_definition(Writer *writer, const Function *function) {
    write_record(writer, function->debug_function, ExtDebugFunctionDefinition,
                 REFS(function->debug_function, function->inst));
}

// Types, scopes, local variables and expressions matter only to the records that mention them.
bool is_debug_root(const Inst *record) {
    const uint32_t number = ir_literal(record, 0);
    return number == ExtDebugCompilationUnit || number == ExtDebugGlobalVariable ||
           (number > ExtDebugExpression && number != ExtDebugTypeMatrix);
}

// Debug information keeps no function or variable alive.
void forget_dropped_code(Writer *writer, Inst *record) {
    for (uint32_t i = 1; i < record->ref_count; i++) {
        const Inst *ref = ir_ref(record, i);
        const bool is_code = ref->op == OpFunction || ref->op == OpVariable || ref->op == OpNop;
        if (is_code && !writer_has_id(writer, ref))
            record->refs[i] =
                ir_intern(writer->module, OpExtInst, record->type, REFS(record->refs[0]), LITERALS(ExtDebugInfoNone));
    }
}
