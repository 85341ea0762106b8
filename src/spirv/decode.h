// Turns the words of one instruction into its record. It is inlined, so that where the opcode is known the compiler
// drops all that the opcode does not need.
#ifndef HONE_SPIRV_DECODE_H
#define HONE_SPIRV_DECODE_H

#include "spirv/reader.h"

// The arguments `op` and `shape`, as constants.
#define KNOWN(op) op, SHAPE_OF_##op

static ALWAYS_INLINE Inst *find_operand(Reader *reader, uint32_t id) {
    if (UNLIKELY(id >= reader->dense_count || reader->ids[id].reach < reader->reach))
        return reader_find_operand(reader, id);
    return reader->ids[id].inst;
}

static ALWAYS_INLINE Inst *find_type(Reader *reader, uint32_t id) {
    if (UNLIKELY(id >= reader->dense_count || reader->ids[id].reach != REACH_TYPE)) return reader_find_type(reader, id);
    return reader->ids[id].inst;
}

static ALWAYS_INLINE void take_annotations(const Reader *reader, const IdEntry *entry, Inst *inst) {
    inst->flags = entry->flags;
    if (!entry->last_annotation) return;
    Annotation *last = &reader->module->annotations.items[entry->last_annotation];
    inst->annotations = last->next;
    last->next = 0;
}

static ALWAYS_INLINE void define(Reader *reader, Inst *inst, uint32_t id, uint32_t reach) {
    IdEntry *entry = reader_entry(reader, id);
    inst->id = id;
    if (UNLIKELY(entry->inst))
        reader_resolve_placeholder(reader, entry, inst);
    else
        take_annotations(reader, entry, inst);
    entry->inst = inst;
    entry->reach = reach;
}

// Adds the operands after the leading ids. The record must have eight bytes for each.
void decode_tail(Reader *reader, Inst *inst, const uint32_t *words, uint32_t count);

// Makes the record of the instruction at the cursor, and defines its result.
static ALWAYS_INLINE Inst *decode(Reader *reader, uint32_t op, OpShape shape, uint32_t reach) {
    Module *module = reader->module;
    const uint32_t *start = reader->at;
    const uint32_t count = reader_word_count(reader, (uint32_t)shape.head + shape.required) - shape.head;
    const bool is_walked = count > shape.plain;
    if (UNLIKELY(is_walked && !(shape.traits & SHAPE_WALKED))) reader_fail_length(reader);
    Inst *type = shape.traits & SHAPE_TYPE ? find_type(reader, start[1]) : module->no_type;

    const bool literal_first = shape.traits & SHAPE_LITERAL_FIRST;
    const uint32_t ids = literal_first ? count - 1 : count < shape.leading ? count : shape.leading;
    const uint32_t *words = start + shape.head;
    Inst *inst = arena_alloc(module->arena, sizeof(Inst) + (count + (UNLIKELY(is_walked) ? count : ids)) * (size_t)4);
    *inst = (Inst){.type = type, .op = (uint16_t)op, .ref_count = (uint16_t)ids};
    for (size_t i = 0; i < ids; i++) inst->refs[i] = find_operand(reader, words[i + literal_first]);
    if (UNLIKELY(is_walked)) {
        decode_tail(reader, inst, words + ids, count - ids);
    } else if (ids < count) {
        if (shape.traits & SHAPE_TEXT && !ends_string(words[count - 1])) reader_fail(reader, "a string has no end");
        inst->literal_count = (uint16_t)(count - ids);
        copy_words((uint32_t *)(inst->refs + ids), literal_first ? words : words + ids, count - ids);
    }
    if (shape.traits & SHAPE_RESULT) define(reader, inst, start[shape.traits & SHAPE_TYPE ? 2 : 1], reach);
    return inst;
}

// The same, not inlined. It also starts Reader.suspect afresh.
Inst *decode_any(Reader *reader, uint32_t op, uint32_t reach);

uint32_t decode_rare_opcode(Reader *reader);

// The IR's opcode for the instruction at the cursor. Fails on one that the grammar lacks.
static inline uint32_t decode_opcode(Reader *reader) {
    const uint32_t op = reader->at[0] & 0xFFFF;
    return UNLIKELY(op >= OP_GLSL_BASE || !op_shapes[op].head || op == OpExtInst) ? decode_rare_opcode(reader) : op;
}

// Adds an instruction to a list of those to check, if it is suspect.
static ALWAYS_INLINE void check_later(Reader *reader, InstVector *checks, Inst *inst) {
    if (!UNLIKELY(reader->suspect)) return;
    VECTOR_PUSH(reader->module->scratch, *checks, inst);
    reader->suspect = false;
}

#endif
