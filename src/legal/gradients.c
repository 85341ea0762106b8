// A sample takes its level of detail from its neighbours, so it cannot move into a branch until it has been told.
//
//     sample %image, %uv, Bias %b       =>    %s = exp2 %b
//                                             sample %image, %uv, Grad (dpdx %uv * %s), (dpdy %uv * %s)
#include "legal/resources.h"

typedef struct SampleKind {
    uint16_t implicit, explicit;
    bool compares, projects;
} SampleKind;

static const SampleKind *kind_of(uint32_t op) {
    static const SampleKind kinds[] = {
        {OpImageSampleImplicitLod, OpImageSampleExplicitLod, false, false},
        {OpImageSampleDrefImplicitLod, OpImageSampleDrefExplicitLod, true, false},
        {OpImageSampleProjImplicitLod, OpImageSampleProjExplicitLod, false, true},
        {OpImageSampleProjDrefImplicitLod, OpImageSampleProjDrefExplicitLod, true, true},
        {OpImageSparseSampleImplicitLod, OpImageSparseSampleExplicitLod, false, false},
        {OpImageSparseSampleDrefImplicitLod, OpImageSparseSampleDrefExplicitLod, true, false},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].implicit == op) return &kinds[i];
    return NULL;
}

// How many lanes of the coordinate say where in the image; 0 if the type is not one that can be sampled.
static uint32_t spatial_lanes(const Inst *sampled_image) {
    const Inst *image = sampled_image->op == OpTypeSampledImage ? ir_ref(sampled_image, 0) : sampled_image;
    if (image->op != OpTypeImage) return 0;
    const uint32_t dim = ir_literal(image, 0);
    if (dim == Dim1D) return 1;
    return dim == Dim3D || dim == DimCube ? 3 : 2;
}

static Inst *emit_as_float32(Module *module, Inst *position, Inst *value) {
    Inst *type = type_vector(module, type_float(module, 32), type_lanes(value->type));
    return value->type == type ? value : ir_emit(module, position, OpFConvert, type, REFS(value), NO_LITERALS);
}

static Inst *emit_scaled(Module *module, Inst *position, Inst *value, Inst *factor) {
    const uint32_t op = value->type->op == OpTypeVector ? OpVectorTimesScalar : OpFMul;
    return ir_emit(module, position, op, value->type, REFS(value, factor), NO_LITERALS);
}

static Inst *emit_position(Module *module, Inst *sample, uint32_t lanes, bool projects) {
    static const uint32_t first_lanes[] = {0, 1, 2};
    Inst *scalar = type_float(module, 32);
    Inst *all = emit_as_float32(module, sample, ir_ref(sample, 1));
    if (type_lanes(all->type) == lanes) return all;
    Inst *position = lanes == 1 ? ir_emit(module, sample, OpCompositeExtract, scalar, REFS(all), LITERALS(0))
                                : ir_emit(module, sample, OpVectorShuffle, type_vector(module, scalar, lanes),
                                          REFS(all, all), (Literals){first_lanes, lanes});
    if (!projects) return position;
    enum { ONE = 0x3F800000 };
    Inst *divisor = ir_emit(module, sample, OpCompositeExtract, scalar, REFS(all), LITERALS(lanes));
    Inst *factor =
        ir_emit(module, sample, OpFDiv, scalar, REFS(constant_scalar(module, scalar, ONE), divisor), NO_LITERALS);
    return emit_scaled(module, sample, position, factor);
}

Inst *sample_with_gradients(Module *module, Inst *sample) {
    const SampleKind *kind = kind_of(sample->op);
    const uint32_t lanes = kind ? spatial_lanes(ir_ref(sample, 0)->type) : 0;
    if (!lanes) return sample;
    const uint32_t mask = sample->literal_count ? ir_literal(sample, 0) : 0;
    const uint32_t fixed = kind->compares ? 3 : 2, biased = mask & ImageOperandsBias;
    if (sample->ref_count < fixed + biased) return sample;

    Inst *position = emit_position(module, sample, lanes, kind->projects);
    Inst *across = ir_emit(module, sample, OpDPdx, position->type, REFS(position), NO_LITERALS);
    Inst *down = ir_emit(module, sample, OpDPdy, position->type, REFS(position), NO_LITERALS);
    if (biased) {
        Inst *bias = emit_as_float32(module, sample, ir_ref(sample, fixed));
        Inst *factor = ir_emit(module, sample, OpGlslExp2, bias->type, REFS(bias), NO_LITERALS);
        across = emit_scaled(module, sample, across, factor);
        down = emit_scaled(module, sample, down, factor);
    }

    Inst *result = ir_allocate(module, kind->explicit, sample->type, sample->ref_count - biased + 2, 1);
    for (uint32_t i = 0; i < fixed; i++) result->refs[i] = ir_ref(sample, i);
    result->refs[fixed] = across;
    result->refs[fixed + 1] = down;
    for (uint32_t i = fixed + biased; i < sample->ref_count; i++) result->refs[i - biased + 2] = ir_ref(sample, i);
    ir_literals(result)[0] = (mask - biased) | ImageOperandsGrad;
    result->flags = sample->flags;
    result->annotations = sample->annotations;
    result->location = sample->location;
    ir_insert_before(sample, result);
    ir_replace(sample, result);
    return result;
}
