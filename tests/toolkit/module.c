#define SPV_ENABLE_UTILITY_CODE
#include "module.h"

#include <stdio.h>

extern void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType); /* NOLINT: emits the inline */

uint32_t result_position(SpvOp op) {
    bool has_result, has_type;
    SpvHasResultAndType(op, &has_result, &has_type);
    return (uint32_t)has_result + (uint32_t)has_type;
}

bool module_index(Module *module, Words words) {
    if (words.count < 5 || words.at[0] != SpvMagicNumber || words.at[3] > 1 << 23) return false;
    const uint32_t bound = words.at[3];
    *module = (Module){words, bound, NEW(uint32_t *, bound), NEW(Words, bound), NULL};
    EACH_INSTRUCTION(in, module) {
        const uint32_t start = (uint32_t)(in - words.at), position = result_position(opcode(in));
        const bool decorates = opcode(in) == SpvOpDecorate || opcode(in) == SpvOpMemberDecorate;
        if (length(in) <= position || length(in) > words.count - start) return false;
        if ((position && in[position] >= bound) || (decorates && (length(in) < 3 || in[1] >= bound))) return false;
        if (position) module->definitions[in[position]] = in;
        if (decorates) words_add(&module->decorations[in[1]], start);
        if (opcode(in) == SpvOpEntryPoint && !module->entry_point) module->entry_point = in;
    }
    return module->entry_point != NULL;
}

Words read_words(const char *path) {
    Words words = {0};
    FILE *file = fopen(path, "rb");
    if (!file) return words;
    uint32_t chunk[4096];
    for (size_t count; (count = fread(chunk, sizeof(uint32_t), COUNT(chunk), file)) > 0;)
        words_append(&words, chunk, (uint32_t)count);
    fclose(file);
    return words;
}

void write_words(const char *path, Words words) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(words.at, sizeof(uint32_t), words.count, file) != words.count || fclose(file))
        die("cannot write %s", path);
}

uint32_t *find_decoration(const Module *module, uint32_t id, uint32_t member, SpvDecoration decoration) {
    const Words list = module->decorations[id];
    for (uint32_t i = 0; i < list.count; i++) {
        uint32_t *in = module->words.at + list.at[i];
        if (opcode(in) == SpvOpDecorate && member == NONE && in[2] == decoration) return in + 3;
        if (opcode(in) == SpvOpMemberDecorate && in[2] == member && in[3] == decoration) return in + 4;
    }
    return NULL;
}

uint32_t decoration_or(const Module *module, uint32_t id, uint32_t member, SpvDecoration decoration,
                       uint32_t fallback) {
    const uint32_t *operands = find_decoration(module, id, member, decoration);
    return operands ? *operands : fallback;
}

uint32_t pointee_type(const Module *module, uint32_t pointer) {
    return module->definitions[module->definitions[pointer][1]][3];
}

Words module_insert(const Module *module, SpvOp before, Words more) {
    const uint32_t *in = module->words.at + 5, *end = module->words.at + module->words.count;
    while (in < end && opcode(in) != before) in += length(in);
    Words result = {0};
    words_append(&result, module->words.at, (uint32_t)(in - module->words.at));
    words_append(&result, more.at, more.count);
    words_append(&result, in, (uint32_t)(end - in));
    return result;
}
