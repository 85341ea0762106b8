#include "dxil/module.h"

const Metadata *metadata_named(const Module *module, const char *name) {
    const DxilModule *dxil = dxil_of(module);
    for (uint32_t i = 0; i < dxil->named_metadata.count; i++)
        if (!strcmp(dxil->named_metadata.items[i].name, name)) return &dxil->named_metadata.items[i].nodes;
    return NULL;
}

uint32_t metadata_count(const Metadata *node) {
    return node && (node->code == METADATA_NODE || node->code == METADATA_DISTINCT_NODE) ? node->count : 0;
}

const Metadata *metadata_operand(const Module *module, const Metadata *node, uint32_t index) {
    if (index >= metadata_count(node) || !node->operands[index]) return NULL;
    return &dxil_of(module)->metadata.items[node->operands[index] - 1];
}

const char *metadata_string(const Metadata *node) {
    return node && node->code == METADATA_STRING ? node->string : NULL;
}

Inst *metadata_value(const Metadata *node) { return node && node->code == METADATA_VALUE ? node->value : NULL; }

uint64_t metadata_integer(const Metadata *node, uint64_t absent) {
    const Inst *value = metadata_value(node);
    uint64_t bits = 0;
    return value && dxil_type_is_integer(value->type) && constant_bits(value, &bits) ? bits : absent;
}

const Metadata *metadata_tagged(const Module *module, const Metadata *list, uint32_t tag) {
    for (uint32_t i = 0; i + 1 < metadata_count(list); i += 2)
        if (metadata_integer(metadata_operand(module, list, i), UINT64_MAX) == tag)
            return metadata_operand(module, list, i + 1);
    return NULL;
}

// A kind's record is its number and then its name.
static bool kind_is(Record kind, uint32_t number, const char *name) {
    if (kind.count != strlen(name) + 1 || kind.operands[0] != number) return false;
    for (uint32_t i = 1; i < kind.count; i++)
        if (kind.operands[i] != (uint8_t)name[i - 1]) return false;
    return true;
}

const Metadata *metadata_attached(const Module *module, const Inst *inst, const char *kind) {
    const DxilModule *dxil = dxil_of(module);
    const Annotation *pairs = decoration_find(module, inst, NO_MEMBER, DECORATION_ATTACHMENTS);
    for (uint32_t i = 1; pairs && i < pairs->word_count; i += 2)
        for (uint32_t k = 0; k < dxil->metadata_kinds.count; k++)
            if (kind_is(dxil->metadata_kinds.items[k], pairs->words[i], kind))
                return &dxil->metadata.items[pairs->words[i + 1]];
    return NULL;
}

Inst *metadata_inst(Module *module, uint32_t index) {
    Metadata *node = &dxil_of(module)->metadata.items[index];
    if (node->inst) return node->inst;
    if (node->code != METADATA_STRING) {
        Inst *type = ir_intern(module, OpDxilTypeMetadata, NULL, NO_REFS, NO_LITERALS);
        return node->inst = ir_add_global(module, ir_create(module, OpDxilMetadata, type, NO_REFS, LITERALS(index)));
    }
    node->inst = ir_create(module, OpString, NULL, NO_REFS, string_pack(module, node->string));
    VECTOR_PUSH(module->arena, module->sources, node->inst);
    return node->inst;
}

Metadata metadata_record(Module *module, uint32_t code, const uint64_t *operands, uint32_t count) {
    return (Metadata){
        .operands = arena_copy(module->arena, operands, count * sizeof(uint64_t)), .count = count, .code = code};
}

uint32_t metadata_add(Module *module, Metadata node) {
    VECTOR_PUSH(module->arena, dxil_of(module)->metadata, node);
    return dxil_of(module)->metadata.count;
}
