#include "spirv/decode.h"

void decode_tail(Reader *reader, Inst *inst, const uint32_t *words, uint32_t count) {
    VECTOR_RESERVE(reader->module->scratch, reader->literals, count);
    uint32_t literal_count = 0; // they wait aside until the number of refs is known
    Tail tail;
    tail_start(&tail, reader->module, inst);
    for (const uint32_t *end = words + count; words < end;) {
        if (tail_wants_id(&tail)) {
            inst->refs[inst->ref_count++] = find_operand(reader, *words++);
            tail_take_id(&tail);
            continue;
        }
        const bool is_string = *tail.letter == 's';
        const uint32_t taken = tail_take_literals(&tail, words, (uint32_t)(end - words));
        if (is_string && !ends_string(words[taken - 1])) reader_fail(reader, "a string has no end");
        copy_words(reader->literals.items + literal_count, words, taken);
        literal_count += taken;
        words += taken;
    }
    if (tail.required_end && tail.letter < tail.required_end) reader_fail(reader, "operands are missing");
    copy_words(ir_literals(inst), reader->literals.items, literal_count);
    inst->literal_count = (uint16_t)literal_count;
}

uint32_t decode_rare_opcode(Reader *reader) {
    const Module *module = reader->module;
    const uint32_t *words = reader->at;
    const uint32_t count = reader_word_count(reader, 1), op = words[0] & 0xFFFF;
    if (op >= OP_GLSL_BASE || !op_shapes[op].head)
        context_fail(module->context, HONE_ERROR_UNSUPPORTED, "unknown opcode %u at byte %zu", op,
                     (size_t)(words - reader->start) * 4);
    if (op != OpExtInst || count < 5 || reader_find(reader, words[3]) != module->ext_sets[EXT_GLSL]) return op;
    if (words[4] - 1 >= OP_GRAMMAR_END - OP_GLSL_BASE - 1)
        context_fail(module->context, HONE_ERROR_UNSUPPORTED, "unknown GLSL.std.450 instruction %u", words[4]);
    return OP_GLSL_BASE + words[4];
}

Inst *decode_any(Reader *reader, uint32_t op, uint32_t reach) {
    reader->suspect = false;
    return decode(reader, op, op_shapes[op], reach);
}
