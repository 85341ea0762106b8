// Names and decorations. They stay in the input's own words, and decoration groups are flattened.
#include "spirv/reader.h"

static inline Pending *pending_for(Reader *reader, uint32_t id) {
    IdEntry *entry = reader_entry(reader, id);
    if (UNLIKELY(entry->inst && entry->inst->op != OpPlaceholder)) return &reader->pending.items[0]; // too late
    if (!entry->pending) {
        entry->pending = reader->pending.count;
        VECTOR_PUSH(reader->module->scratch, reader->pending, (Pending){0});
    }
    return &reader->pending.items[entry->pending];
}

static inline void attach(Reader *reader, uint32_t id, Annotation annotation) {
    Module *module = reader->module;
    Pending *pending = pending_for(reader, id);
    const uint16_t flag = annotation.op == OpDecorate ? decoration_flag(annotation.words[0]) : 0;
    if (flag) {
        pending->flags |= flag == FLAG_NO_CONTRACTION ? FLAG_NO_CONTRACTION | FLAG_EXACT : flag;
        return;
    }
    pending->flags |= annotation_flags(&annotation);
    *(pending->last ? &module->annotations.items[pending->last].next : &pending->first) = module->annotations.count;
    pending->last = module->annotations.count;
    annotation.next = 0;
    VECTOR_PUSH(module->arena, module->annotations, annotation);
}

// Gives `decoration` to a struct's member, or with NO_MEMBER to the id itself.
static void attach_to_member(Reader *reader, uint32_t id, uint32_t member, Annotation decoration) {
    if (member != NO_MEMBER) {
        uint32_t *words = ARENA_ARRAY(reader->module->arena, uint32_t, decoration.word_count + 1U);
        words[0] = member;
        memcpy(words + 1, decoration.words, decoration.word_count * sizeof(uint32_t));
        decoration.words = words;
        decoration.word_count++;
        decoration.op = decoration.op == OpDecorateString ? OpMemberDecorateString : OpMemberDecorate;
    }
    attach(reader, id, decoration);
}

static void apply_group(Reader *reader, uint32_t group_id, uint32_t id, uint32_t member) {
    if (id == group_id) reader_fail(reader, "a decoration group decorates itself");
    const Pending group = *pending_for(reader, group_id);
    for (uint32_t index = group.first; index; index = reader->module->annotations.items[index].next) {
        const Annotation each = reader->module->annotations.items[index];
        if (!annotation_is_name(&each) && annotation_member(&each) == NO_MEMBER)
            attach_to_member(reader, id, member, each);
    }
    for (size_t i = 0; i < COUNT_OF(flag_decorations); i++)
        if (group.flags & decoration_flag(flag_decorations[i]))
            attach_to_member(reader, id, member,
                             (Annotation){.words = &flag_decorations[i], .op = OpDecorate, .word_count = 1});
}

// Moves the trailing ids of a decoration into a record of their own.
static void take_ids(Reader *reader, Annotation *annotation, uint16_t literal_count) {
    Module *module = reader->module;
    annotation->ids = ir_allocate(module, OpNop, NULL, (uint32_t)annotation->word_count - literal_count, 0);
    for (uint32_t i = 0; i < annotation->ids->ref_count; i++)
        annotation->ids->refs[i] = reader_find(reader, annotation->words[literal_count + i]);
    annotation->word_count = literal_count;
    VECTOR_PUSH(module->scratch, reader->module_checks, annotation->ids);
}

void read_annotation(Reader *reader) {
    const uint32_t *words = reader->at;
    const uint16_t op = words[0] & 0xFFFF;
    const uint32_t count = words[0] >> 16;
    if (op == OpDecorationGroup) return;
    if (count <= op_shapes[op].required) reader_fail(reader, "operands are missing");
    if (op == OpGroupDecorate) {
        for (uint32_t i = 2; i < count; i++) apply_group(reader, words[1], words[i], NO_MEMBER);
        return;
    }
    if (op == OpGroupMemberDecorate) {
        for (uint32_t i = 2; i + 1 < count; i += 2) apply_group(reader, words[1], words[i], words[i + 1]);
        return;
    }
    Annotation annotation = {.words = words + 2, .op = op, .word_count = (uint16_t)(count - 2)};
    if (annotation_is_name(&annotation)) {
        if (words[count - 1] >> 24) reader_fail(reader, "a string has no end");
    } else if (reader->module->globals.count) {
        reader_fail(reader, "a decoration comes after the first declaration");
    }
    if (op == OpDecorateId || op == OpMemberDecorateIdEXT) take_ids(reader, &annotation, op == OpDecorateId ? 1 : 2);
    attach(reader, words[1], annotation);
}
