#include "ir/annotations.h"

#include "ir/types.h"

#include <stdarg.h>
#include <stdio.h>

const Annotation *decoration_find(const Module *module, const Inst *inst, uint32_t member, uint32_t decoration) {
    if (!(inst->flags & FLAG_DECORATED) || !may_have_decoration(module, decoration)) return NULL;
    for (uint32_t index = inst->annotations; index;) {
        const Annotation *each = &module->annotations.items[index];
        index = each->next;
        if (annotation_is_name(each) || annotation_decoration(each) != decoration) continue;
        const uint32_t own = annotation_member(each);
        if (own == member || (member == ANY_MEMBER && own != NO_MEMBER)) return each;
    }
    return NULL;
}

bool is_decorated_anywhere(const Module *module, const Inst *variable, uint32_t decoration) {
    const Inst *block = type_innermost(type_pointee(variable->type));
    return is_decorated(module, variable, decoration) ||
           (block && decoration_find(module, block, ANY_MEMBER, decoration));
}

uint32_t decoration_value(const Module *module, const Inst *inst, uint32_t member, uint32_t decoration,
                          uint32_t absent) {
    const Annotation *found = decoration_find(module, inst, member, decoration);
    const uint32_t position = member == NO_MEMBER ? 1 : 2;
    return found && position < found->word_count ? found->words[position] : absent;
}

void annotation_add(Module *module, Inst *inst, Annotation annotation) {
    inst->flags |= annotation_flags(&annotation);
    note_annotation(module, &annotation);
    annotation.next = inst->annotations;
    inst->annotations = module->annotations.count;
    VECTOR_PUSH(module->arena, module->annotations, annotation);
}

// Adds `words`, after the member's number if there is one.
static void add_words(Module *module, Inst *inst, uint16_t op, uint32_t member, Literals words) {
    const uint32_t first = member != NO_MEMBER;
    if (words.count > UINT16_MAX - 3) ir_fail_operand_count(module);
    uint32_t *all = ARENA_ARRAY(module->arena, uint32_t, first + words.count);
    all[0] = member;
    memcpy(all + first, words.items, words.count * sizeof(uint32_t));
    annotation_add(module, inst, (Annotation){.words = all, .op = op, .word_count = (uint16_t)(first + words.count)});
}

void decoration_add(Module *module, Inst *inst, uint32_t member, Literals words) {
    const uint16_t flag = member == NO_MEMBER ? decoration_flag(words.items[0]) : 0;
    inst->flags |= flag == FLAG_NO_CONTRACTION ? FLAG_NO_CONTRACTION | FLAG_EXACT : flag;
    if (!flag) add_words(module, inst, member == NO_MEMBER ? OpDecorate : OpMemberDecorate, member, words);
}

void annotations_filter(Module *module, Inst *inst, bool (*keep)(const Annotation *each, const void *data),
                        const void *data) {
    uint32_t index = inst->annotations;
    uint32_t last = 0;
    inst->annotations = 0;
    inst->flags &= (uint16_t) ~(FLAG_DECORATED | FLAG_BLOCK);
    while (index) {
        Annotation copy = module->annotations.items[index];
        index = copy.next;
        if (!keep(&copy, data)) continue;
        copy.next = 0;
        inst->flags |= annotation_flags(&copy);
        *(last ? &module->annotations.items[last].next : &inst->annotations) = module->annotations.count;
        last = module->annotations.count;
        VECTOR_PUSH(module->arena, module->annotations, copy);
    }
}

static bool is_other_decoration(const Annotation *each, const void *data) {
    const uint32_t *member_and_decoration = data;
    if (annotation_is_name(each) || annotation_decoration(each) != member_and_decoration[1]) return true;
    const uint32_t own = annotation_member(each);
    return member_and_decoration[0] == ANY_MEMBER ? own == NO_MEMBER : own != member_and_decoration[0];
}

void decoration_remove(Module *module, Inst *inst, uint32_t member, uint32_t decoration) {
    if (member == NO_MEMBER) inst->flags &= (uint16_t)~decoration_flag(decoration);
    if (decoration_find(module, inst, member, decoration))
        annotations_filter(module, inst, is_other_decoration, (const uint32_t[]){member, decoration});
}

static bool is_other_name(const Annotation *each, const void *member) {
    return !annotation_is_name(each) || annotation_member(each) != *(const uint32_t *)member;
}

const char *name_of(Module *module, const Inst *inst, uint32_t member) {
    for (uint32_t index = inst->annotations; index;) {
        const Annotation *each = &module->annotations.items[index];
        index = each->next;
        if (is_other_name(each, &member)) continue;
        const uint32_t first = member != NO_MEMBER;
        return string_unpack(module, (Literals){each->words + first, each->word_count - first});
    }
    return NULL;
}

void name_set(Module *module, Inst *inst, uint32_t member, const char *name) {
    annotations_filter(module, inst, is_other_name, &member);
    add_words(module, inst, member == NO_MEMBER ? OpName : OpMemberName, member, string_pack(module, name));
}

static char string_byte(Literals words, size_t index) {
    return (char)(index / 4 < words.count ? words.items[index / 4] >> (index % 4 * 8) & 0xFF : 0);
}

const char *string_unpack(Module *module, Literals words) {
    char *text = arena_alloc(module->arena, (size_t)words.count * 4 + 1);
    for (size_t i = 0; i < words.count; i++) {
        const uint32_t word = words.items[i];
        memcpy(text + 4 * i,
               (uint8_t[]){(uint8_t)word, (uint8_t)(word >> 8), (uint8_t)(word >> 16), (uint8_t)(word >> 24)}, 4);
    }
    text[(size_t)words.count * 4] = '\0';
    return text;
}

Literals string_pack(Module *module, const char *text) {
    const size_t length = strlen(text);
    uint32_t *words = ARENA_ZEROED(module->arena, uint32_t, length / 4 + 1);
    for (size_t i = 0; i < length; i++) words[i / 4] |= (uint32_t)(unsigned char)text[i] << (i % 4 * 8);
    return (Literals){words, (uint32_t)(length / 4 + 1)};
}

bool string_starts_with(Literals words, const char *prefix) {
    for (uint32_t i = 0; i < words.count; i++)
        for (uint32_t word = words.items[i], k = 0; k < 4; k++, word >>= 8) {
            if (!*prefix) return true;
            if (*prefix++ != (char)word) return false;
        }
    return !*prefix;
}

bool string_equals(Literals words, const char *text) {
    return string_starts_with(words, text) && !string_byte(words, strlen(text));
}

bool module_lists_capability(const Module *module, uint32_t capability) {
    for (uint32_t i = 0; i < module->capabilities.count; i++) {
        const Inst *each = module->capabilities.items[i];
        if (each->op == OpCapability && ir_literal(each, 0) == capability) return true;
    }
    return false;
}

void module_add_capability(Module *module, uint32_t capability) {
    if (module_has_capability(module, capability)) return;
    module_append_capability(module, ir_create(module, OpCapability, NULL, NO_REFS, LITERALS(capability)));
}

void module_add_extension(Module *module, const char *name) {
    for (uint32_t i = 0; i < module->extensions.count; i++) {
        const Inst *each = module->extensions.items[i];
        if (each->op == OpExtension && string_equals(literals_from(each, 0), name)) return;
    }
    VECTOR_PUSH(module->arena, module->extensions,
                ir_create(module, OpExtension, NULL, NO_REFS, string_pack(module, name)));
}

uint32_t location_add(Module *module, Location location) {
    VECTOR_PUSH(module->arena, module->locations, location);
    return module->locations.count - 1;
}

void ir_fail_at(Module *module, const Inst *inst, hone_status status, const char *format, ...) {
    char cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);

    const Location *location = location_of(module, inst);
    if (location)
        context_fail(module->context, status, "%s:%u:%u: error: %s",
                     string_unpack(module, literals_from(location->file, 0)), location->line, location->column, cause);
    Text place = {0};
    if (inst->block) {
        const Inst *function = inst->block->function->inst;
        const char *name = name_of(module, function, NO_MEMBER);
        if (name)
            text_append(module->arena, &place, "in function '%s', ", name);
        else
            text_append(module->arena, &place, "in function %%%u, ", function->id);
    }
    text_append(module->arena, &place, "at %s", op_spelling(inst->op) ? op_spelling(inst->op) : "instruction");
    if (inst->id) text_append(module->arena, &place, " %%%u", inst->id);
    context_fail(module->context, status, "%s: %s", place.items, cause);
}
