// Texel offsets. Only a gather can take one that is not a constant, so a loop whose counter gives one must be unrolled.
//
//     for (x = 0; x < 2; x++)                 sample %image, %uv, ConstOffset 0
//         sample %image, %uv, Offset x  =>    sample %image, %uv, ConstOffset 1
#include "legal/legal.h"

#include "ir/types.h"

// How many operands come before the image operands; 0 unless the opcode can take an offset.
static uint32_t fixed_operand_count(uint32_t op) {
    switch (op) {
    case OpImageSampleImplicitLod:
    case OpImageSampleExplicitLod:
    case OpImageSampleProjImplicitLod:
    case OpImageSampleProjExplicitLod:
    case OpImageSparseSampleImplicitLod:
    case OpImageSparseSampleExplicitLod:
    case OpImageFetch:
    case OpImageSparseFetch: return 2;
    case OpImageSampleDrefImplicitLod:
    case OpImageSampleDrefExplicitLod:
    case OpImageSampleProjDrefImplicitLod:
    case OpImageSampleProjDrefExplicitLod:
    case OpImageSparseSampleDrefImplicitLod:
    case OpImageSparseSampleDrefExplicitLod:
    case OpImageGather:
    case OpImageDrefGather:
    case OpImageSparseGather:
    case OpImageSparseDrefGather: return 3;
    default: return 0;
    }
}

// The Offset operand of an image access; NULL if `inst` has none.
static Inst **find_offset(const Inst *inst) {
    uint32_t position = inst->literal_count ? fixed_operand_count(inst->op) : 0;
    const uint32_t mask = position ? ir_literal(inst, 0) : 0;
    if (!(mask & ImageOperandsOffset) || mask & ImageOperandsConstOffset) return NULL;
    position += (mask & ImageOperandsBias ? 1U : 0U) + (mask & ImageOperandsLod ? 1U : 0U) +
                (mask & ImageOperandsGrad ? 2U : 0U);
    return position < inst->ref_count ? (Inst **)&inst->refs[position] : NULL;
}

static bool is_fixed(const Inst *value) { return !value->block && value->op != OpUndef; }

void repair_offset(Module *module, Inst *inst) {
    Inst **slot = find_offset(inst);
    if (!slot) return;
    Inst *offset = ir_resolve(*slot);
    if (offset->op == OpCompositeConstruct && offset->ref_count == type_lanes(offset->type)) {
        for (uint32_t i = 0; i < offset->ref_count; i++)
            if (!is_fixed(ir_ref(offset, i))) return;
        offset = ir_create(module, OpSpecConstantComposite, offset->type, refs_from(offset, 0), NO_LITERALS);
        *slot = ir_add_global(module, offset);
    }
    // The two operands stand at the same position.
    if (is_fixed(offset)) ir_literals(inst)[0] ^= ImageOperandsOffset | ImageOperandsConstOffset;
}

Inst *variable_offset_of(const Inst *inst) {
    const uint32_t op = inst->op;
    const bool is_gather =
        op == OpImageGather || op == OpImageDrefGather || op == OpImageSparseGather || op == OpImageSparseDrefGather;
    Inst **slot = is_gather ? NULL : find_offset(inst);
    return slot ? ir_resolve(*slot) : NULL;
}

bool unroll_for_offsets(Module *module, InstVector accesses) {
    const uint32_t seen = ir_new_mark(module);
    InstVector pending = {0};
    for (uint32_t i = 0; i < accesses.count; i++)
        VECTOR_PUSH(module->scratch, pending, variable_offset_of(accesses.items[i]));
    bool any = false;
    while (pending.count) {
        Inst *value = VECTOR_POP(pending);
        if (!value->block || value->mark == seen) continue;
        value->mark = seen;
        for (uint32_t i = 0; i < value->ref_count; i++) VECTOR_PUSH(module->scratch, pending, ir_ref(value, i));
        if (value->op != OpPhi || !block_is_loop(value->block)) continue;
        uint32_t *control = ir_literals(value->block->merge);
        if (*control & (LoopControlUnroll | LoopControlDontUnroll)) continue;
        *control |= LoopControlUnroll;
        any = true;
    }
    return any;
}
