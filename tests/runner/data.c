/* Seeded data. A scalar's value depends on its resource and offset alone, never on what else a module declares. */
#include <string.h>

#include "runner.h"

enum { RUNTIME_ELEMENTS = 256, MAX_BLOCK_BYTES = 1 << 22 };

uint32_t scalar_size(Scalar scalar) {
    static const uint8_t sizes[] = {
        [BYTE] = 1,    [INT8] = 1,    [INT16] = 2,  [INT32] = 4,   [INT64] = 8,  [FLOAT16] = 2,
        [FLOAT32] = 4, [FLOAT64] = 8, [UNORM8] = 1, [UNORM16] = 2, [ADDRESS] = 8};
    return sizes[scalar];
}

Scalar scalar_of(const uint32_t *type) {
    if (opcode(type) == SpvOpTypePointer) return ADDRESS;
    if (opcode(type) == SpvOpTypeBool) return INT32;
    if (opcode(type) != SpvOpTypeInt && opcode(type) != SpvOpTypeFloat)
        cannot_run("a type with opcode %u", opcode(type));
    const bool is_float = opcode(type) == SpvOpTypeFloat;
    switch (type[2]) {
    case 16: return is_float ? FLOAT16 : INT16;
    case 32: return is_float ? FLOAT32 : INT32;
    case 64: return is_float ? FLOAT64 : INT64;
    default: return INT8;
    }
}

Data new_data(uint32_t size) { return (Data){NEW(uint8_t, size), NEW(uint8_t, size), size}; }

Seed derive(Seed seed, uint64_t part) { return (Seed){mix(seed.key, part), seed.integers}; }

void put_scalar(Data data, uint32_t offset, Scalar scalar, uint64_t bits) {
    if (offset + scalar_size(scalar) > data.size) return;
    memcpy(data.bytes + offset, &bits, scalar_size(scalar));
    data.scalars[offset] = (uint8_t)scalar;
}

static void put_float(Data data, uint32_t offset, Scalar scalar, double value) {
    put_scalar(data, offset, scalar, float_bits(value, 8 * scalar_size(scalar)));
}

static double unit_interval(uint64_t random) { return (double)(random >> 11) * 0x1p-53; }

/* Integers are small and floats mostly positive, so that indexes, loop counts, roots and powers make sense. */
void put_random(Data data, uint32_t offset, Scalar scalar, Seed seed) {
    const uint64_t random = mix(seed.key, offset);
    if (scalar >= FLOAT16 && scalar <= FLOAT64)
        put_float(data, offset, scalar, (0.05 + 1.2 * unit_interval(random)) * (random % 16 ? 1 : -1));
    else
        put_scalar(data, offset, scalar, scalar >= INT8 && scalar <= INT64 ? random % seed.integers : random);
}

Data random_data(uint32_t size, Scalar scalar, Seed seed) {
    const Data data = new_data(size);
    for (uint32_t offset = 0; offset < size; offset += scalar_size(scalar)) put_random(data, offset, scalar, seed);
    return data;
}

typedef struct Filler {
    Data data;
    const Module *module;
    Seed seed;
    uint32_t matrix_stride;
    bool row_major;
} Filler;

/* Matrices are near the identity, so that what they transform stays on the screen. */
static uint32_t fill_matrix(const Filler *filler, const uint32_t *type, uint32_t offset) {
    const uint32_t *column = filler->module->definitions[type[2]];
    const Scalar scalar = scalar_of(filler->module->definitions[column[2]]);
    const uint32_t vectors = filler->row_major ? column[3] : type[3], lanes = filler->row_major ? type[3] : column[3];
    for (uint32_t vector = 0; vector < vectors; vector++)
        for (uint32_t lane = 0; lane < lanes; lane++) {
            const uint32_t at = offset + vector * filler->matrix_stride + lane * scalar_size(scalar);
            put_float(filler->data, at, scalar,
                      (vector == lane) + 0.2 * unit_interval(mix(filler->seed.key, at)) - 0.1);
        }
    return offset + vectors * filler->matrix_stride;
}

static uint32_t fill(Filler *filler, uint32_t id, uint32_t offset) {
    const Module *module = filler->module;
    const uint32_t *type = module->definitions[id];
    uint32_t end = offset;
    switch (opcode(type)) {
    case SpvOpTypeVector:
        for (uint32_t lane = 0; lane < type[3]; lane++) end = fill(filler, type[2], end);
        return end;
    case SpvOpTypeMatrix: return fill_matrix(filler, type, offset);
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: {
        const uint32_t count = opcode(type) == SpvOpTypeArray ? array_length(module, type) : RUNTIME_ELEMENTS;
        const uint32_t stride = decoration_or(module, id, NONE, SpvDecorationArrayStride, 16);
        if (offset + (uint64_t)count * stride > MAX_BLOCK_BYTES) cannot_run("a buffer is too large");
        for (uint32_t i = 0; i < count && filler->data.size; i++) fill(filler, type[2], offset + i * stride);
        return offset + count * stride;
    }
    case SpvOpTypeStruct:
        for (uint32_t member = 0; member + 2 < length(type); member++) {
            filler->matrix_stride = decoration_or(module, id, member, SpvDecorationMatrixStride, 16);
            filler->row_major = find_decoration(module, id, member, SpvDecorationRowMajor) != NULL;
            const uint32_t start = offset + decoration_or(module, id, member, SpvDecorationOffset, 0);
            const uint32_t member_end = fill(filler, type[2 + member], start);
            end = MAX(end, member_end);
        }
        return end;
    default:
        put_random(filler->data, offset, scalar_of(type), filler->seed);
        return offset + scalar_size(scalar_of(type));
    }
}

uint32_t fill_block(Data data, const Module *module, uint32_t type, Seed seed) {
    return fill(&(Filler){data, module, seed, 16, false}, type, 0);
}
