// Names and decorations. They stay in the input's own words, and decoration groups are flattened.
#include "spirv/reader.h"

static ALWAYS_INLINE void attach(Reader *reader, uint32_t id, uint16_t op, Literals words, Inst *ids) {
    Module *module = reader->module;
    IdEntry *entry = reader_entry(reader, id);
    if (UNLIKELY(entry->inst && entry->inst->op != OpPlaceholder)) return; // too late
    const uint16_t flag = op == OpDecorate ? decoration_flag(words.items[0]) : 0;
    if (flag) {
        entry->flags |= flag == FLAG_NO_CONTRACTION ? FLAG_NO_CONTRACTION | FLAG_EXACT : flag;
        return;
    }
    VECTOR_RESERVE(module->arena, module->annotations, 1);
    Annotation *all = module->annotations.items;
    const uint32_t index = module->annotations.count++, last = entry->last_annotation;
    all[index] = (Annotation){words.items, ids, last ? all[last].next : index, op, (uint16_t)words.count};
    entry->flags |= annotation_flags(&all[index]);
    note_annotation(module, &all[index]);
    if (last) all[last].next = index;
    entry->last_annotation = index;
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
    attach(reader, id, decoration.op, (Literals){decoration.words, decoration.word_count}, decoration.ids);
}

static void apply_group(Reader *reader, uint32_t group_id, uint32_t id, uint32_t member) {
    if (id == group_id) reader_fail(reader, "a decoration group decorates itself");
    const IdEntry group = *reader_entry(reader, group_id);
    if (group.inst) reader_fail(reader, "id %u is not a decoration group", group_id);
    for (uint32_t index = group.last_annotation; index; index = index == group.last_annotation ? 0 : index) {
        index = reader->module->annotations.items[index].next;
        const Annotation each = reader->module->annotations.items[index];
        if (!annotation_is_name(&each) && annotation_member(&each) == NO_MEMBER)
            attach_to_member(reader, id, member, each);
    }
    for (size_t i = 0; i < COUNT_OF(flag_decorations); i++)
        if (group.flags & decoration_flag(flag_decorations[i]))
            attach_to_member(reader, id, member,
                             (Annotation){.words = &flag_decorations[i], .op = OpDecorate, .word_count = 1});
}

// The trailing ids of a decoration get a record of their own.
static Inst *take_ids(Reader *reader, const uint32_t *words, uint32_t count) {
    if (!count) reader_fail(reader, "operands are missing");
    Inst *ids = ir_allocate(reader->module, OpNop, NULL, count, 0);
    for (uint32_t i = 0; i < count; i++) ids->refs[i] = reader_find(reader, words[i]);
    VECTOR_PUSH(reader->module->scratch, reader->module_checks, ids);
    return ids;
}

static ALWAYS_INLINE void read_annotation(Reader *reader, uint16_t op) {
    const uint32_t *words = reader->at + 2;
    const uint32_t count = reader_word_count(reader, 1U + op_shapes[op].required) - 2;
    if (op == OpName || op == OpMemberName) {
        if (UNLIKELY(!ends_string(words[count - 1]))) reader_fail(reader, "a string has no end");
    } else if (UNLIKELY(reader->module->globals.count)) {
        reader_fail(reader, "a decoration comes after the first declaration");
    }
    const bool has_ids = op == OpDecorateId || op == OpMemberDecorateIdEXT;
    const uint32_t literals = !has_ids ? count : op == OpDecorateId ? 1 : 2;
    attach(reader, words[-1], op, (Literals){words, literals},
           has_ids ? take_ids(reader, words + literals, count - literals) : NULL);
}

static NEVER_INLINE void read_other(Reader *reader, uint16_t op) {
    const uint32_t *words = reader->at;
    const uint32_t count = reader_word_count(reader, 2);
    if (op == OpGroupDecorate)
        for (uint32_t i = 2; i < count; i++) apply_group(reader, words[1], words[i], NO_MEMBER);
    else if (op == OpGroupMemberDecorate)
        for (uint32_t i = 2; i + 1 < count; i += 2) apply_group(reader, words[1], words[i], words[i + 1]);
    else if (op != OpDecorationGroup)
        read_annotation(reader, op);
}

void read_annotations(Reader *reader) {
    for (; reader->at < reader->end; reader->at += reader->at[0] >> 16) {
        const uint16_t op = reader->at[0] & 0xFFFF;
        switch (op) { // each common opcode gets code of its own
        case OpName: read_annotation(reader, OpName); break;
        case OpMemberName: read_annotation(reader, OpMemberName); break;
        case OpDecorate: read_annotation(reader, OpDecorate); break;
        case OpMemberDecorate: read_annotation(reader, OpMemberDecorate); break;
        default:
            if (!op_is_annotation(op)) return;
            read_other(reader, op);
        }
    }
}
