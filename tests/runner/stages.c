/* The stages that let a vertex or a fragment shader run alone. */
#include "runner.h"

/* One component of a slot, as an interface variable of its own. */
typedef struct Component {
    uint32_t type, wide_type;
    SpvOp convert;
} Component;

static Component component_of(Builder *b, Slot slot) {
    if (slot.format == SpvImageFormatRgba32f) {
        const uint32_t wide = TYPE(b, SpvOpTypeFloat, 32);
        return (Component){TYPE(b, SpvOpTypeFloat, slot.width), wide, SpvOpFConvert};
    }
    const uint32_t is_signed = slot.format == SpvImageFormatRgba32i, wide = TYPE(b, SpvOpTypeInt, 32, is_signed);
    return (Component){TYPE(b, SpvOpTypeInt, slot.width, is_signed), wide, is_signed ? SpvOpSConvert : SpvOpUConvert};
}

static uint32_t built_in(Builder *b, SpvBuiltIn which) {
    const uint32_t word = TYPE(b, SpvOpTypeInt, 32, 0), variable = global_variable(b, SpvStorageClassInput, word, 0);
    EMIT(&b->decorations, SpvOpDecorate, variable, SpvDecorationBuiltIn, which);
    return COMPUTE(b, SpvOpLoad, word, variable);
}

static uint32_t slot_variable(Builder *b, SpvStorageClass storage, uint32_t type, uint32_t location) {
    const uint32_t variable = global_variable(b, storage, type, 0);
    if (location == POSITION)
        EMIT(&b->decorations, SpvOpDecorate, variable, SpvDecorationBuiltIn, SpvBuiltInPosition);
    else
        EMIT(&b->decorations, SpvOpDecorate, variable, SpvDecorationLocation, location);
    return variable;
}

static uint32_t offset_by(Builder *b, SpvOp op, uint32_t value, uint32_t amount) {
    const uint32_t constant = uint_constant(b, amount);
    return COMPUTE(b, op, TYPE(b, SpvOpTypeInt, 32, 0), value, constant);
}

static uint32_t begin_stage(Builder *b) {
    EMIT(&b->capabilities, SpvOpCapability, SpvCapabilityFloat16);
    EMIT(&b->capabilities, SpvOpCapability, SpvCapabilityInt16);
    EMIT(&b->capabilities, SpvOpCapability, SpvCapabilityStorageInputOutput16);
    return begin_main(b);
}

Words feeding_shader(const Slot *slots) {
    Builder *b = NEW(Builder, 1);
    const uint32_t main = begin_stage(b), word = TYPE(b, SpvOpTypeInt, 32, 0),
                   buffer = word_buffer(b, VARYINGS_BINDING);
    const uint32_t base = offset_by(b, SpvOpIMul, built_in(b, SpvBuiltInVertexIndex), SLOT_WORDS);
    for (uint32_t location = 0; location <= POSITION; location++) {
        const Slot slot = location == POSITION ? (Slot){15, SpvImageFormatRgba32f, 32} : slots[location];
        if (!slot.mask) continue;
        const Component component = component_of(b, slot);
        Words lanes = {0};
        for (uint32_t lane = 0; lane < 4; lane++) {
            const uint32_t pointer = word_pointer(b, buffer, offset_by(b, SpvOpIAdd, base, 4 * location + lane));
            uint32_t value = COMPUTE(b, SpvOpLoad, word, pointer);
            if (component.wide_type != word) value = COMPUTE(b, SpvOpBitcast, component.wide_type, value);
            if (slot.width != 32) value = COMPUTE(b, component.convert, component.type, value);
            words_add(&lanes, value);
        }
        const uint32_t vector = TYPE(b, SpvOpTypeVector, component.type, 4);
        const uint32_t value = define(b, &b->code, SpvOpCompositeConstruct, vector, lanes);
        EMIT(&b->code, SpvOpStore, slot_variable(b, SpvStorageClassOutput, vector, location), value);
    }
    end_main(b);
    return finish_module(b, 3, SpvExecutionModelVertex, main);
}

Words capturing_shader(const Slot *slots) {
    Builder *b = NEW(Builder, 1);
    const uint32_t main = begin_stage(b), word = TYPE(b, SpvOpTypeInt, 32, 0), buffer = word_buffer(b, CAPTURE_BINDING);
    EMIT(&b->capabilities, SpvOpCapability, SpvCapabilityGeometry);
    EMIT(&b->capabilities, SpvOpCapability, SpvCapabilityMultiView);
    EMIT(&b->modes, SpvOpExecutionMode, main, SpvExecutionModeInputPoints);
    EMIT(&b->modes, SpvOpExecutionMode, main, SpvExecutionModeOutputPoints);
    EMIT(&b->modes, SpvOpExecutionMode, main, SpvExecutionModeOutputVertices, 1);
    EMIT(&b->modes, SpvOpExecutionMode, main, SpvExecutionModeInvocations, 1);
    const uint32_t first_of_view = offset_by(b, SpvOpIMul, built_in(b, SpvBuiltInViewIndex), VERTICES);
    const uint32_t point = built_in(b, SpvBuiltInPrimitiveId), one = uint_constant(b, 1);
    const uint32_t base = offset_by(b, SpvOpIMul, COMPUTE(b, SpvOpIAdd, word, first_of_view, point), SLOT_WORDS);
    for (uint32_t location = 0; location <= POSITION; location++) {
        if (!slots[location].mask) continue;
        const Component component = component_of(b, slots[location]);
        const uint32_t vector = TYPE(b, SpvOpTypeVector, component.type, 4),
                       array = TYPE(b, SpvOpTypeArray, vector, one);
        const uint32_t variable = slot_variable(b, SpvStorageClassInput, array, location);
        const uint32_t whole = COMPUTE(b, SpvOpLoad, array, variable);
        for (uint32_t lane = 0; lane < 4; lane++) {
            if (!(slots[location].mask >> lane & 1)) continue;
            uint32_t value = COMPUTE(b, SpvOpCompositeExtract, component.type, whole, 0, lane);
            if (slots[location].width != 32) value = COMPUTE(b, component.convert, component.wide_type, value);
            if (component.wide_type != word) value = COMPUTE(b, SpvOpBitcast, word, value);
            const uint32_t pointer = word_pointer(b, buffer, offset_by(b, SpvOpIAdd, base, 4 * location + lane));
            EMIT(&b->code, SpvOpStore, pointer, value);
        }
    }
    end_main(b);
    return finish_module(b, 3, SpvExecutionModelGeometry, main);
}

static bool is_arithmetic(SpvOp op) {
    return (op >= SpvOpConvertFToU && op <= SpvOpFConvert) || (op >= SpvOpFNegate && op <= SpvOpDot) ||
           (op >= SpvOpFOrdEqual && op <= SpvOpFUnordGreaterThanEqual) || op == SpvOpSelect || op == SpvOpExtInst;
}

Words with_exact_floats(const Module *module) {
    Words decorations = {0};
    SpvOp first_type = SpvOpNop;
    EACH_INSTRUCTION(in, module) {
        if (opcode(in) == SpvOpCapability && in[1] == SpvCapabilityFloatControls2) return module->words;
        if (!first_type && opcode(in) >= SpvOpTypeVoid && opcode(in) <= SpvOpTypeForwardPointer)
            first_type = opcode(in);
        if (is_arithmetic(opcode(in)) && !find_decoration(module, in[2], NONE, SpvDecorationNoContraction))
            EMIT(&decorations, SpvOpDecorate, in[2], SpvDecorationNoContraction);
        /* The driver may lower the precision of one side and not of the other. */
        if (opcode(in) == SpvOpDecorate && in[2] == SpvDecorationRelaxedPrecision) in[2] = SpvDecorationNoContraction;
    }
    return module_insert(module, first_type, decorations);
}
