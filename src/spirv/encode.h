// Turns one instruction into words. It is inlined in the loops that write most of a module.
#ifndef HONE_SPIRV_ENCODE_H
#define HONE_SPIRV_ENCODE_H

#include "spirv/writer.h"

static ALWAYS_INLINE void give_id(Writer *writer, Inst *inst) {
    inst->note.number = UNLIKELY(writer->options.keep_ids) ? inst->id : writer->next_id++;
    if (inst->annotations | (inst->flags & FLAG_DECORATIONS))
        VECTOR_PUSH(writer->module->scratch, writer->annotated, inst);
}

// Writes the operands from ref number `first` on, where ids and literals are mixed.
void encode_tail(Writer *writer, const Inst *inst, uint32_t first, uint32_t *words);

uint32_t glsl_import_id(Writer *writer);

// A result outside functions must have its id already.
static ALWAYS_INLINE void encode(Writer *writer, Section section, Inst *inst, uint32_t traits) {
    const OpShape *shape = &op_shapes[inst->op];
    const uint32_t ref_count = inst->ref_count, literal_count = inst->literal_count;
    uint32_t *start = writer_open(writer, section, inst->op, shape->head + ref_count + literal_count);
    uint32_t *words = start + 1;
    if (traits & SHAPE_TYPE) *words++ = writer_id(writer, inst->type);
    if (traits & SHAPE_RESULT) {
        if (!writer_has_id(writer, inst)) {
            give_id(writer, inst);
            inst->mark = writer->mark;
        }
        *words++ = (uint32_t)inst->note.number;
    }
    if (traits & SHAPE_TYPE && inst->op > OP_GLSL_BASE) {
        start[0] = (start[0] & 0xFFFF0000U) | OpExtInst;
        *words++ = glsl_import_id(writer);
        *words++ = (uint32_t)inst->op - OP_GLSL_BASE;
    }
    const bool is_mixed = literal_count && ref_count > shape->leading;
    const uint32_t leading = UNLIKELY(is_mixed) ? shape->leading : ref_count;
    uint32_t *ids = traits & SHAPE_LITERAL_FIRST ? words + literal_count : words;
    for (size_t i = 0; i < leading; i++) ids[i] = writer_id(writer, inst->refs[i]);
    if (UNLIKELY(is_mixed))
        encode_tail(writer, inst, leading, words + leading);
    else if (literal_count)
        copy_words(traits & SHAPE_LITERAL_FIRST ? words : words + ref_count, (const uint32_t *)(inst->refs + ref_count),
                   literal_count);
}

#endif
