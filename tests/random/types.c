/* The types and constants of a random program. */
#include <math.h>

#include "generator.h"

static Type *add_type(Type type) {
    if (g.type_count == MAX_TYPES) die("too many types");
    Type *added = NEW(Type, 1);
    *added = type;
    return g.types[g.type_count++] = added;
}

Type *scalar_type(Kind kind, uint32_t width, bool is_signed) {
    for (uint32_t i = 0; i < g.type_count; i++)
        if (g.types[i]->kind == kind && g.types[i]->width == width && g.types[i]->is_signed == is_signed)
            return g.types[i];
    const uint32_t id = kind == BOOL  ? intern(&g.builder, SpvOpTypeBool, 0, (Words){0})
                        : kind == INT ? TYPE(&g.builder, SpvOpTypeInt, width, is_signed)
                                      : TYPE(&g.builder, SpvOpTypeFloat, width);
    return add_type((Type){.kind = kind, .id = id, .width = width, .leaves = 1, .is_signed = is_signed});
}

Type *composite_type(Kind kind, Type *part, uint32_t count) {
    for (uint32_t i = 0; i < g.type_count; i++)
        if (g.types[i]->kind == kind && g.types[i]->parts[0] == part && g.types[i]->count == count) return g.types[i];
    const SpvOp op = kind == VECTOR ? SpvOpTypeVector : kind == MATRIX ? SpvOpTypeMatrix : SpvOpTypeArray;
    const uint32_t id =
        define(&g.builder, &g.builder.globals, op, 0, LIST(part->id, kind == ARRAY ? number(count) : count));
    return add_type((Type){kind, id, part->width, count, count * part->leaves, part->is_signed, {part}, 0});
}

Type *struct_type(Type *const *members, uint32_t count) {
    Type type = {.kind = STRUCT, .count = count};
    Words ids = {0};
    for (uint32_t i = 0; i < count; i++) {
        type.parts[i] = members[i];
        type.leaves += members[i]->leaves;
        words_add(&ids, members[i]->id);
    }
    type.id = define(&g.builder, &g.builder.globals, SpvOpTypeStruct, 0, ids);
    return add_type(type);
}

Type *shaped_like(const Type *shape, Type *scalar) {
    return shape->kind == VECTOR ? composite_type(VECTOR, scalar, shape->count) : scalar;
}

Type *interface_type(uint32_t depth, bool floats) {
    if (depth && one_in(2)) {
        Type *members[3] = {interface_type(depth - 1, floats)};
        const uint32_t count = 2 + roll(2);
        if (one_in(2)) return composite_type(ARRAY, members[0], count);
        for (uint32_t i = 1; i < count; i++) members[i] = interface_type(depth - 1, floats);
        return struct_type(members, count);
    }
    Type *scalar = floats && one_in(2) ? scalar_type(FLOAT, 32, false) : scalar_type(INT, 32, one_in(4));
    return one_in(2) ? scalar : composite_type(VECTOR, scalar, 2 + roll(3));
}

Type *any_type(void) { return g.palette[roll(g.palette_count)]; }

Type *any_scalar(Kind kind) {
    for (uint32_t tries = 0; tries < 4; tries++) {
        Type *type = scalar_of(any_type());
        if (type->kind == kind) return type;
    }
    return scalar_type(kind, 32, false);
}

static Type *new_scalar(void) {
    const Kind kind = with(WITH_FLOATS) && one_in(2) ? FLOAT : INT;
    uint32_t width = ONE_OF(8, 16, 32, 64);
    if (width < 32 && !with(WITH_NARROW)) width = 32;
    if (width > 32 && !with(WITH_WIDE)) width = 32;
    return kind == FLOAT ? scalar_type(FLOAT, MAX(width, 16), false) : scalar_type(INT, width, !one_in(3));
}

static Type *new_aggregate(void) {
    if (with(WITH_FLOATS) && one_in(5)) {
        Type *column = composite_type(VECTOR, scalar_type(FLOAT, 32, false), 2 + roll(2));
        return composite_type(MATRIX, column, 2 + roll(2));
    }
    if (one_in(8)) return composite_type(ARRAY, g.word, 50 + roll(50)); /* too wide to be split */
    Type *members[4] = {g.word, g.word, g.word, g.word};
    const uint32_t count = 1 + roll(4);
    for (uint32_t i = 0; i < count; i++) {
        members[i] = one_in(2) ? g.palette[g.palette_count - 1] : any_type();
        if (members[i]->leaves * count > 27) members[i] = g.word;
    }
    return one_in(2) ? composite_type(ARRAY, members[0], count) : struct_type(members, count);
}

/* A program keeps to a few types, so that its values can meet. */
void choose_palette(void) {
    g.palette[g.palette_count++] = g.word = scalar_type(INT, 32, false);
    g.palette[g.palette_count++] = g.word;
    g.palette[g.palette_count++] = g.boolean = scalar_type(BOOL, 1, false);
    for (uint32_t left = roll(3); left; left--) g.palette[g.palette_count++] = new_scalar();
    for (uint32_t left = roll(3); left; left--) {
        Type *scalar = scalar_of(any_type()), *vector = composite_type(VECTOR, scalar, 2 + roll(3));
        g.palette[g.palette_count++] = vector;
    }
    for (uint32_t left = with(WITH_AGGREGATES) ? 1 + roll(3) : 0; left; left--) {
        Type *aggregate = new_aggregate();
        g.palette[g.palette_count++] = aggregate;
    }
}

uint32_t laid_out(Type *type) {
    if (type->kind < ARRAY) return type->id;
    if (type->laid_out) return type->laid_out;
    Words operands = {0};
    for (uint32_t i = 0; i < (type->kind == STRUCT ? type->count : 1); i++)
        words_add(&operands, laid_out(type->parts[i]));
    if (type->kind == ARRAY) words_add(&operands, number(type->count));
    const uint32_t id =
        define(&g.builder, &g.builder.globals, type->kind == ARRAY ? SpvOpTypeArray : SpvOpTypeStruct, 0, operands);
    if (type->kind == ARRAY) DECORATE(id, SpvDecorationArrayStride, 4 * type->parts[0]->leaves);
    for (uint32_t i = 0, offset = 0; type->kind == STRUCT && i < type->count; offset += 4 * type->parts[i++]->leaves)
        EMIT(&g.builder.decorations, SpvOpMemberDecorate, id, i, SpvDecorationOffset, offset);
    return type->laid_out = id;
}

uint32_t pointer_type(SpvStorageClass storage, uint32_t pointee) {
    return TYPE(&g.builder, SpvOpTypePointer, storage, pointee);
}

uint32_t splat(Type *type, uint64_t bits) {
    if (type->kind == VECTOR) {
        const uint32_t part = splat(type->parts[0], bits);
        return intern(&g.builder, SpvOpConstantComposite, type->id,
                      (Words){(uint32_t[]){part, part, part, part}, type->count, 0});
    }
    if (type->kind == BOOL)
        return intern(&g.builder, bits & 1 ? SpvOpConstantTrue : SpvOpConstantFalse, type->id, (Words){0});
    const uint32_t spare = 64 - type->width;
    bits = type->is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
    const Words words = {(uint32_t[]){(uint32_t)bits, (uint32_t)(bits >> 32)}, type->width > 32 ? 2 : 1, 0};
    return intern(&g.builder, SpvOpConstant, type->id, words);
}

uint32_t float_splat(Type *type, double value) { return splat(type, float_bits(value, type->width)); }

static uint64_t any_bits(const Type *type) {
    if (type->kind == FLOAT) {
        static const double edges[] = {0, -0.0, 1, -1, 2, 0.5, 3, 0.1, 1e8, INFINITY, -INFINITY, NAN};
        return float_bits(with(WITH_ANY_FLOATS) ? edges[roll(COUNT(edges))] : (double)roll(7) - 3, type->width);
    }
    const uint64_t power = (uint64_t)1 << roll(type->width), top = (uint64_t)1 << (type->width - 1);
    const uint64_t edges[] = {0, 1, UINT64_MAX, power, power - 1, top, top - 1, roll_bits()};
    return one_in(2) ? roll(6) : edges[roll(COUNT(edges))];
}

uint32_t any_constant(Type *type) {
    if (one_in(20)) return intern(&g.builder, SpvOpConstantNull, type->id, (Words){0});
    if (type->kind < VECTOR || (type->kind == VECTOR && one_in(2))) return splat(type, any_bits(scalar_of(type)));
    Words parts = {0};
    for (uint32_t i = 0; i < type->count; i++) words_add(&parts, any_constant(part_type(type, i)));
    return intern(&g.builder, SpvOpConstantComposite, type->id, parts);
}
