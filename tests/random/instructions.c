/* How the interpreter runs instructions on composites, memory, images and subgroups. */
#include <string.h>

#include "state.h"

uint32_t part_count(uint32_t type) {
    const uint32_t *in = definition(type);
    switch (opcode(in)) {
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: return in[3];
    case SpvOpTypeArray: return (uint32_t)value(in[3], 0)->bits;
    case SpvOpTypeRuntimeArray: return BUFFER_WORDS;
    case SpvOpTypeStruct: return length(in) - 2;
    default: return 0;
    }
}

uint32_t part_of(uint32_t type, uint32_t index) {
    return definition(type)[opcode(definition(type)) == SpvOpTypeStruct ? 2 + index : 2];
}

uint64_t defined_bits(uint32_t id, uint32_t lane, const char *role) {
    if (!value(id, lane)->defined) trap("an undefined %s, %%%u", role, id);
    return value(id, lane)->bits;
}

void copy_value(Cell *to, uint32_t id, uint32_t lane) { memmove(to, value(id, lane), sizeof(Cell) * m.slots[id].size); }

/* Where a part starts, in cells. In memory, offsets and strides apply, and a cell is four bytes. */
static uint32_t offset_of(uint32_t type, uint64_t index, bool in_memory) {
    if (index >= part_count(type)) trap("an index is out of range");
    if (opcode(definition(type)) != SpvOpTypeStruct) {
        const uint32_t packed = 4 * m.slots[part_of(type, 0)].size;
        return (uint32_t)index *
               (in_memory ? decoration_or(&m.module, type, NONE, SpvDecorationArrayStride, packed) : packed) / 4;
    }
    uint32_t packed = 0;
    for (uint32_t i = 0; i < index; i++) packed += 4 * m.slots[part_of(type, i)].size;
    return (in_memory ? decoration_or(&m.module, type, (uint32_t)index, SpvDecorationOffset, packed) : packed) / 4;
}

static uint32_t path_offset(uint32_t type, const uint32_t *path, uint32_t count) {
    uint32_t offset = 0;
    for (uint32_t i = 0; i < count; type = part_of(type, path[i++])) offset += offset_of(type, path[i], false);
    return offset;
}

static void transfer(uint32_t type, Cell *memory, Cell *cells, bool storing) {
    if (m.slots[type].size == 1 || !m.module.decorations[type].count) {
        memmove(storing ? memory : cells, storing ? cells : memory, sizeof(Cell) * m.slots[type].size);
        return;
    }
    for (uint32_t i = 0; i < part_count(type); i++)
        transfer(part_of(type, i), memory + offset_of(type, i, true), cells + offset_of(type, i, false), storing);
}

static Cell *target(uint32_t pointer, uint32_t lane) { return m.cells + defined_bits(pointer, lane, "pointer"); }

static void access(uint32_t pointer, uint32_t id, uint32_t mask, uint32_t lane, bool storing) {
    m.world->volatile_accesses[lane] += mask & SpvMemoryAccessVolatileMask;
    transfer(type_of(id), target(pointer, lane), value(id, lane), storing);
}

/* Reading out of range is what is undefined, so a bad index only makes the pointer undefined. */
static Cell access_chain(const uint32_t *in, uint32_t count, uint32_t lane) {
    Cell pointer = *value(in[0], lane);
    uint32_t type = pointee_type(&m.module, in[0]);
    for (uint32_t i = 1; i < count; i++) {
        const Cell index = *value(in[i], lane);
        if (!index.defined || index.bits >= part_count(type)) return (Cell){0};
        pointer.bits += offset_of(type, index.bits, true);
        type = part_of(type, (uint32_t)index.bits);
    }
    return pointer;
}

static Cell operate_on(uint32_t op, uint32_t width, Cell a, Cell b) {
    return operate(op, width, width, (Cell[4]){a, b}, 2);
}

static Cell dot(const Cell *a, uint32_t a_stride, const Cell *b, uint32_t count, uint32_t width) {
    Cell sum = {0, true};
    for (uint32_t i = 0; i < count; i++)
        sum = operate_on(SpvOpFAdd, width, sum, operate_on(SpvOpFMul, width, a[i * a_stride], b[i]));
    return sum;
}

static void bitcast(Cell *out, Slot to, const Cell *in, Slot from) {
    const uint32_t step = MIN(to.width, from.width);
    for (uint32_t i = 0; i < to.size; i++) out[i] = (Cell){0, true};
    for (uint32_t bit = 0; bit < to.size * to.width; bit += step) {
        const Cell piece = in[bit / from.width];
        out[bit / to.width].bits |= (piece.bits >> bit % from.width & UINT64_MAX >> (64 - step)) << bit % to.width;
        out[bit / to.width].defined &= piece.defined;
    }
}

static void subgroup(SpvOp op, Cell *out, const uint32_t *in, uint32_t lane, Lanes lanes) {
    if (op == SpvOpGroupNonUniformBroadcastFirst) {
        copy_value(out, in[1], (uint32_t)__builtin_ctz(lanes));
    } else if (op == SpvOpGroupNonUniformBallot) {
        for (uint32_t i = 0; i < 4; i++) out[i] = (Cell){0, true};
        EACH_LANE(other, lanes) out->bits |= defined_bits(in[1], other, "vote") << other;
    } else {
        *out = (Cell){0, true};
        EACH_LANE(other, in[1] == SpvGroupOperationReduce ? lanes : lanes & ((2U << lane) - 1))
        *out = operate_on(op == SpvOpGroupNonUniformIAdd ? SpvOpIAdd : SpvOpBitwiseXor, 32, *out, *value(in[2], other));
    }
}

/* A texel is a hash of the image and of all operands. */
static void read_image(Cell *out, const uint32_t *in, uint32_t lane) {
    const Cell *where = value(in[1], lane);
    const uint64_t level = mix(defined_bits(in[0], lane, "image"), value(in[3], lane)->bits);
    const uint64_t hash = mix(mix(level, where[0].bits), where[1].bits);
    for (uint32_t i = 0; i < 4; i++)
        out[i] = (Cell){(uint32_t)mix(hash, i), where[0].defined && where[1].defined && value(in[3], lane)->defined};
}

static void componentwise(uint32_t op, uint32_t result, const uint32_t *in, uint32_t count, uint32_t lane) {
    if (!result || !count || count > 4) trap("the interpreter lacks opcode %u", op);
    for (uint32_t i = 0; i < m.slots[result].size; i++) {
        Cell operands[4] = {0};
        for (uint32_t k = 0; k < count; k++) operands[k] = value(in[k], lane)[m.slots[in[k]].size > 1 ? i : 0];
        Cell *out = value(result, lane) + i;
        if (op != SpvOpSelect) {
            *out = operate(op, m.slots[result].width, m.slots[in[0]].width, operands, count);
            continue;
        }
        *out = operands[operands[0].bits ? 1 : 2];
        out->defined &= operands[0].defined;
    }
}

static void execute_lane(SpvOp op, uint32_t result, const uint32_t *in, uint32_t count, uint32_t lane, Lanes lanes) {
    Cell *out = value(result, lane);
    const uint32_t size = m.slots[result].size, width = m.slots[result].width;
    switch (op) {
    case SpvOpVariable:
        memset(target(result, lane), 0, sizeof(Cell) * m.slots[pointee_type(&m.module, result)].size);
        if (count > 1) access(result, in[1], 0, lane, true);
        break;
    case SpvOpLoad: access(in[0], result, count > 1 ? in[1] : 0, lane, false); break;
    case SpvOpStore: access(in[0], in[1], count > 2 ? in[2] : 0, lane, true); break;
    case SpvOpCopyMemory:
        memmove(target(in[0], lane), target(in[1], lane), sizeof(Cell) * m.slots[pointee_type(&m.module, in[0])].size);
        break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: *out = access_chain(in, count, lane); break;
    case SpvOpAtomicIAdd:
    case SpvOpAtomicXor:
        *out = *target(in[0], lane);
        *target(in[0], lane) =
            operate_on(op == SpvOpAtomicXor ? SpvOpBitwiseXor : SpvOpIAdd, 32, *out, *value(in[3], lane));
        break;
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
    case SpvOpSampledImage:
    case SpvOpImage: copy_value(out, in[0], lane); break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpCompositeConstruct:
        for (uint32_t i = 0; i < count; out += m.slots[in[i++]].size) copy_value(out, in[i], lane);
        break;
    case SpvOpCompositeExtract:
        memcpy(out, value(in[0], lane) + path_offset(type_of(in[0]), in + 1, count - 1), sizeof(Cell) * size);
        break;
    case SpvOpCompositeInsert:
        copy_value(out, in[1], lane);
        copy_value(out + path_offset(type_of(result), in + 2, count - 2), in[0], lane);
        break;
    case SpvOpVectorExtractDynamic:
        *out = value(in[0], lane)[offset_of(type_of(in[0]), defined_bits(in[1], lane, "index"), false)];
        break;
    case SpvOpVectorInsertDynamic:
        copy_value(out, in[0], lane);
        copy_value(out + offset_of(type_of(in[0]), defined_bits(in[2], lane, "index"), false), in[1], lane);
        break;
    case SpvOpVectorShuffle:
        for (uint32_t i = 0, left = m.slots[in[0]].size; i < size; i++) {
            const uint32_t from = in[2 + i];
            out[i] = from == NONE  ? (Cell){0}
                     : from < left ? value(in[0], lane)[from]
                                   : value(in[1], lane)[from - left];
        }
        break;
    case SpvOpAny:
    case SpvOpAll:
        *out = (Cell){op == SpvOpAll, true};
        for (uint32_t i = 0; i < m.slots[in[0]].size; i++)
            *out = operate_on(op == SpvOpAll ? SpvOpLogicalAnd : SpvOpLogicalOr, 1, *out, value(in[0], lane)[i]);
        break;
    case SpvOpDot:
    case SpvOpVectorTimesMatrix:
        for (uint32_t i = 0, rows = m.slots[in[0]].size; i < size; i++)
            out[i] = dot(value(in[0], lane), 1, value(in[1], lane) + i * rows, rows, width);
        break;
    case SpvOpMatrixTimesVector:
        for (uint32_t i = 0; i < size; i++)
            out[i] = dot(value(in[0], lane) + i, size, value(in[1], lane), m.slots[in[1]].size, width);
        break;
    case SpvOpIAddCarry:
    case SpvOpISubBorrow:
    case SpvOpUMulExtended:
        for (uint32_t i = 0; i < size / 2; i++) {
            const uint32_t plain = op == SpvOpIAddCarry ? SpvOpIAdd : op == SpvOpISubBorrow ? SpvOpISub : SpvOpIMul;
            const Cell wide = operate_on(plain, 64, value(in[0], lane)[i], value(in[1], lane)[i]);
            out[i] = (Cell){(uint32_t)wide.bits, wide.defined};
            out[size / 2 + i] = (Cell){op == SpvOpISubBorrow ? wide.bits >> 63 : wide.bits >> 32, wide.defined};
        }
        break;
    case SpvOpBitcast: bitcast(out, m.slots[result], value(in[0], lane), m.slots[in[0]]); break;
    case SpvOpImageFetch:
    case SpvOpImageSampleExplicitLod: read_image(out, in, lane); break;
    case SpvOpGroupNonUniformBroadcastFirst:
    case SpvOpGroupNonUniformBallot:
    case SpvOpGroupNonUniformIAdd:
    case SpvOpGroupNonUniformBitwiseXor: subgroup(op, out, in, lane, lanes); break;
    case SpvOpExtInst:
        if (in[1] != GLSLstd450Modf) {
            componentwise(EXTENDED + in[1], result, in + 2, count - 2, lane);
            break;
        }
        componentwise(EXTENDED + GLSLstd450Trunc, result, in + 2, 1, lane);
        access(in[3], result, 0, lane, true);
        for (uint32_t i = 0; i < size; i++) out[i] = operate_on(SpvOpFSub, width, value(in[2], lane)[i], out[i]);
        break;
    default: componentwise(op, result, in, count, lane);
    }
}

void execute(SpvOp op, uint32_t result, const uint32_t *in, uint32_t count, Lanes lanes) {
    switch (op) {
    case SpvOpControlBarrier:
        if (lanes != (1U << LANES) - 1) trap("only some lanes reach a barrier");
        break;
    case SpvOpUndef:
    case SpvOpLine:
    case SpvOpNoLine: break;
    default: EACH_LANE(lane, lanes) execute_lane(op, result, in, count, lane, lanes);
    }
}
