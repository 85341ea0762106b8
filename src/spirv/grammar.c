#include "spirv/grammar.h"

#include "ir/types.h"

typedef struct MaskShape {
    char name[32];
    uint32_t known_bits;
    uint16_t operands[32]; // for each bit, an offset in shape_letters
} MaskShape;

#include "spirv/shapes.inc"

ExtSet ext_set_of(const Module *module, const Inst *import) {
    uint32_t set = 0;
    while (set < EXT_OTHER && module->ext_sets[set] != import) set++;
    return (ExtSet)set;
}

_Noreturn static void fail_unknown(const Tail *tail, const char *kind, uint32_t value) {
    context_fail(tail->module->context, HONE_ERROR_UNSUPPORTED, "Op%s has an unknown %s operand, %#x",
                 op_spelling(tail->inst->op), kind, value);
}

static const char *extended_letters(const Tail *tail, uint32_t number) {
    const uint16_t *shapes = NULL;
    size_t count = 0;
    switch (ext_set_of(tail->module, tail->inst->refs[0])) {
    case EXT_OPENCL_STD: shapes = opencl_std_shapes, count = COUNT_OF(opencl_std_shapes); break;
    case EXT_OPENCL_DEBUG: shapes = opencl_debug_shapes, count = COUNT_OF(opencl_debug_shapes); break;
    case EXT_OLD_DEBUG: shapes = old_debug_shapes, count = COUNT_OF(old_debug_shapes); break;
    default: return "I";
    }
    if (number >= count) fail_unknown(tail, "instruction number", number);
    return shape_letters + shapes[number];
}

static size_t append_letters(char *letters, size_t length, const char *more) {
    while (*more) letters[length++] = *more++;
    letters[length] = '\0';
    return length;
}

// Goes on with `letters`, which are required, and then `rest`. The longest mask of the grammar needs about 30.
static void continue_with(Tail *tail, char *letters, size_t length, const char *rest) {
    tail->letter = memcpy(tail->expansion, letters, append_letters(letters, length, rest) + 1);
    tail->required_end = tail->letter + length;
}

void tail_expand(Tail *tail, uint32_t word) {
    char letters[sizeof(tail->expansion)];
    size_t length = 0;
    const char letter = *tail->letter;
    if (letter == 'X') {
        tail->letter = extended_letters(tail, word);
    } else if (letter == 'W') {
        length = append_letters(letters, 0, type_width(ir_ref(tail->inst, 0)->type) > 32 ? "li" : "i");
        continue_with(tail, letters, length, "W");
    } else if (letter == 'O') {
        const OpShape shape = op_shapes[word < OP_GLSL_BASE ? word : OpNop];
        const char *rest = shape.leading == NO_END ? "I" : shape_letters + shape.tail;
        if ((shape.traits & (SHAPE_TYPE | SHAPE_LITERAL_FIRST)) != SHAPE_TYPE || strpbrk(rest, "XWO"))
            fail_unknown(tail, "opcode", word);
        while (length < (shape.leading == NO_END ? shape.required : shape.leading)) letters[length++] = 'i';
        continue_with(tail, letters, length, rest);
    } else if (letter >= '0' && letter <= '9') {
        const MaskShape *mask = &mask_shapes[letter - '0'];
        if (word & ~mask->known_bits) fail_unknown(tail, mask->name, word & ~mask->known_bits);
        for (uint32_t bit = 0; word; bit++, word >>= 1)
            if (word & 1) length = append_letters(letters, length, shape_letters + mask->operands[bit]);
        continue_with(tail, letters, length, tail->letter + 1);
    } else {
        context_fail(tail->module->context, HONE_ERROR_INVALID, "Op%s has too many operands",
                     op_spelling(tail->inst->op));
    }
}
