#include "builder.h"

#include <string.h>

void emit_list(Words *section, SpvOp op, Words operands) {
    words_add(section, (operands.count + 1) << SpvWordCountShift | op);
    words_append(section, operands.at, operands.count);
}

static void append_text(Words *words, const char *text) {
    const size_t size = strlen(text) + 1;
    words_append(words, memcpy(NEW(uint32_t, size / 4 + 1), text, size), (uint32_t)(size + 3) / 4);
}

void emit_text(Words *section, SpvOp op, Words operands, const char *text) {
    append_text(&operands, text);
    emit_list(section, op, operands);
}

uint32_t define(Builder *builder, Words *section, SpvOp op, uint32_t type, Words operands) {
    words_add(section, (operands.count + (type ? 3 : 2)) << SpvWordCountShift | op);
    if (type) words_add(section, type);
    const uint32_t id = new_id(builder);
    words_add(section, id);
    words_append(section, operands.at, operands.count);
    return id;
}

uint32_t intern(Builder *builder, SpvOp op, uint32_t type, Words operands) {
    const uint32_t head = type ? 3 : 2, first = (operands.count + head) << SpvWordCountShift | op;
    for (uint32_t at = 0; at < builder->globals.count; at += length(builder->globals.at + at)) {
        const uint32_t *in = builder->globals.at + at;
        if (in[0] != first || (type && in[1] != type)) continue;
        if (!operands.count || !memcmp(in + head, operands.at, sizeof(uint32_t) * operands.count)) return in[head - 1];
    }
    return define(builder, &builder->globals, op, type, operands);
}

uint32_t uint_constant(Builder *builder, uint32_t value) {
    return intern(builder, SpvOpConstant, TYPE(builder, SpvOpTypeInt, 32, 0), LIST(value));
}

uint32_t global_variable(Builder *builder, SpvStorageClass storage, uint32_t type, uint32_t initialiser) {
    const uint32_t pointer = TYPE(builder, SpvOpTypePointer, storage, type);
    const Words operands = {(uint32_t[]){storage, initialiser}, initialiser ? 2 : 1, 0};
    const uint32_t variable = define(builder, &builder->globals, SpvOpVariable, pointer, operands);
    words_append(&builder->interface, (uint32_t[]){variable, storage}, 2);
    return variable;
}

uint32_t word_buffer(Builder *builder, uint32_t binding) {
    const uint32_t word = TYPE(builder, SpvOpTypeInt, 32, 0);
    const uint32_t array = define(builder, &builder->globals, SpvOpTypeRuntimeArray, 0, LIST(word));
    const uint32_t block = define(builder, &builder->globals, SpvOpTypeStruct, 0, LIST(array));
    const uint32_t buffer = global_variable(builder, SpvStorageClassStorageBuffer, block, 0);
    EMIT(&builder->decorations, SpvOpDecorate, array, SpvDecorationArrayStride, 4);
    EMIT(&builder->decorations, SpvOpDecorate, block, SpvDecorationBlock);
    EMIT(&builder->decorations, SpvOpMemberDecorate, block, 0, SpvDecorationOffset, 0);
    EMIT(&builder->decorations, SpvOpDecorate, buffer, SpvDecorationDescriptorSet, 0);
    EMIT(&builder->decorations, SpvOpDecorate, buffer, SpvDecorationBinding, binding);
    return buffer;
}

uint32_t word_pointer(Builder *builder, uint32_t buffer, uint32_t index) {
    const uint32_t word = TYPE(builder, SpvOpTypeInt, 32, 0), zero = uint_constant(builder, 0);
    const uint32_t pointer = TYPE(builder, SpvOpTypePointer, SpvStorageClassStorageBuffer, word);
    return COMPUTE(builder, SpvOpAccessChain, pointer, buffer, zero, index);
}

uint32_t begin_main(Builder *builder) {
    const uint32_t nothing = intern(builder, SpvOpTypeVoid, 0, (Words){0});
    const uint32_t signature = TYPE(builder, SpvOpTypeFunction, nothing);
    const uint32_t main = COMPUTE(builder, SpvOpFunction, nothing, SpvFunctionControlMaskNone, signature);
    define(builder, &builder->code, SpvOpLabel, 0, (Words){0});
    return main;
}

void end_main(Builder *builder) {
    emit_list(&builder->code, SpvOpReturn, (Words){0});
    emit_list(&builder->code, SpvOpFunctionEnd, (Words){0});
}

Words finish_module(const Builder *builder, uint32_t minor, SpvExecutionModel model, uint32_t main) {
    Words entry = LIST(model, main), head = {0};
    append_text(&entry, "main");
    for (uint32_t i = 0; i < builder->interface.count; i += 2) {
        const uint32_t storage = builder->interface.at[i + 1];
        if (minor >= 4 || storage == SpvStorageClassInput || storage == SpvStorageClassOutput)
            words_add(&entry, builder->interface.at[i]);
    }
    EMIT(&head, SpvOpMemoryModel, SpvAddressingModelLogical, SpvMemoryModelGLSL450);
    emit_list(&head, SpvOpEntryPoint, entry);

    Words module = LIST(SpvMagicNumber, 0x10000 | minor << 8, 0, id_bound(builder), 0);
    EMIT(&module, SpvOpCapability, SpvCapabilityShader);
    const Words sections[] = {builder->capabilities, builder->extensions, builder->imports,     head,
                              builder->modes,        builder->strings,    builder->decorations, builder->globals,
                              builder->code};
    for (uint32_t i = 0; i < COUNT(sections); i++) words_append(&module, sections[i].at, sections[i].count);
    return module;
}
