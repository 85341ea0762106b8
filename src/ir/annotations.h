// Names, decorations, strings and source locations. None of them keeps an instruction alive.
#ifndef HONE_IR_ANNOTATIONS_H
#define HONE_IR_ANNOTATIONS_H

#include "ir/ir.h"

#define NO_MEMBER UINT32_MAX        // the instruction itself
#define ANY_MEMBER (UINT32_MAX - 1) // whichever member of a struct has one

// The decoration that each bit of FLAG_DECORATIONS stands for.
static const uint32_t flag_decorations[] = {DecorationRelaxedPrecision, DecorationNoContraction, DecorationNonUniform,
                                            DecorationNoSignedWrap, DecorationNoUnsignedWrap};

// The flag that stands for a decoration on an instruction itself; 0 for one that is kept in the side list.
static inline uint16_t decoration_flag(uint32_t decoration) {
    for (size_t bit = 0; bit < COUNT_OF(flag_decorations); bit++)
        if (flag_decorations[bit] == decoration) return (uint16_t)(1U << bit);
    return 0;
}

static inline bool annotation_is_name(const Annotation *each) { return each->op == OpName || each->op == OpMemberName; }

// The member that an annotation is about, or NO_MEMBER. When there is one, it is words[0].
static inline uint32_t annotation_member(const Annotation *each) {
    const bool on_member = each->op == OpMemberName || each->op == OpMemberDecorate ||
                           each->op == OpMemberDecorateString || each->op == OpMemberDecorateIdEXT;
    return on_member ? each->words[0] : NO_MEMBER;
}

// The decoration of an annotation that is not a name.
static inline uint32_t annotation_decoration(const Annotation *each) {
    return each->words[annotation_member(each) != NO_MEMBER];
}

// The flags that an annotation gives its instruction.
static inline uint16_t annotation_flags(const Annotation *each) {
    if (annotation_is_name(each)) return 0;
    const uint32_t decoration = annotation_decoration(each);
    if (decoration == DecorationVolatile) return FLAG_DECORATED | FLAG_VOLATILE | FLAG_READS_MATTER;
    return FLAG_DECORATED | (decoration == DecorationCoherent ? FLAG_VOLATILE : 0) |
           (each->ids ? FLAG_DECORATED_BY_ID : 0) | (decoration == DecorationBlock ? FLAG_BLOCK : 0);
}

static inline void note_annotation(Module *module, const Annotation *each) {
    if (!annotation_is_name(each)) module->decorations_seen |= (uint64_t)1 << annotation_decoration(each) % 64;
}

// False if nothing in the module has the decoration in its side list.
static inline bool may_have_decoration(const Module *module, uint32_t decoration) {
    return module->decorations_seen >> decoration % 64 & 1;
}

// Finds a decoration in the side list; NULL if it is absent. The pointer lasts until the next annotation is added.
const Annotation *decoration_find(const Module *module, const Inst *inst, uint32_t member, uint32_t decoration);

static inline bool is_decorated(const Module *module, const Inst *inst, uint32_t decoration) {
    return may_have_decoration(module, decoration) && decoration_find(module, inst, NO_MEMBER, decoration);
}

// Is it on a variable, or on any member of the block that the variable is or is an array of?
bool is_decorated_anywhere(const Module *module, const Inst *variable, uint32_t decoration);

// A decoration's first operand, or `absent`.
uint32_t decoration_value(const Module *module, const Inst *inst, uint32_t member, uint32_t decoration,
                          uint32_t absent);

// `words` are the decoration and its operands, as in LITERALS(DecorationLocation, 3).
void decoration_add(Module *module, Inst *inst, uint32_t member, Literals words);
void decoration_remove(Module *module, Inst *inst, uint32_t member, uint32_t decoration);

// Adds a copy of `annotation`, whose words must last as long as the module.
void annotation_add(Module *module, Inst *inst, Annotation annotation);

// Keeps only the annotations for which `keep` is true.
void annotations_filter(Module *module, Inst *inst, bool (*keep)(const Annotation *each, const void *data),
                        const void *data);

// The name of an instruction or of one of its members; NULL if it has none.
const char *name_of(Module *module, const Inst *inst, uint32_t member);
void name_set(Module *module, Inst *inst, uint32_t member, const char *name);

// Strings are packed as in SPIR-V: four bytes to a word, lowest first. Both results last as long as the module.
const char *string_unpack(Module *module, Literals words);
Literals string_pack(Module *module, const char *text);
bool string_starts_with(Literals words, const char *prefix);
bool string_equals(Literals words, const char *text);

static inline void module_append_capability(Module *module, Inst *inst) {
    module->capabilities_seen |= (uint64_t)1 << ir_literal(inst, 0) % 64;
    VECTOR_PUSH(module->arena, module->capabilities, inst);
}

bool module_lists_capability(const Module *module, uint32_t capability);

static inline bool module_has_capability(const Module *module, uint32_t capability) {
    return module->capabilities_seen >> capability % 64 & 1 && module_lists_capability(module, capability);
}

void module_add_capability(Module *module, uint32_t capability);
void module_add_extension(Module *module, const char *name);

uint32_t location_add(Module *module, Location location);

// The nearest source line of an instruction; NULL if it has none.
static inline const Location *location_of(const Module *module, const Inst *inst) {
    return inst->location && module->locations.items[inst->location].file ? &module->locations.items[inst->location]
                                                                          : NULL;
}

// Fails the call with a message that names the source line of `inst`, or else its function and id.
PRINTF_LIKE(4, 5)
_Noreturn void ir_fail_at(Module *module, const Inst *inst, hone_status status, const char *format, ...);

#endif
