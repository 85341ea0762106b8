/* Variables, buffers and images in a random program, and how a value gets into its results. */
#include "generator.h"

enum { RESULT_WORDS = 4, INPUT_WORDS = 8 }; /* for each lane */

static uint32_t untyped_local(uint32_t type, uint32_t initialiser) {
    const Words operands = {(uint32_t[]){SpvStorageClassFunction, initialiser}, initialiser ? 2 : 1, 0};
    return define(&g.builder, &g.locals, SpvOpVariable, pointer_type(SpvStorageClassFunction, type), operands);
}

Item local_variable(Type *type, uint32_t initialiser) {
    return (Item){type, untyped_local(type->id, initialiser), .storage = SpvStorageClassFunction, .whole = true};
}

static uint32_t stored_type(Item place) { return place.laid_out ? laid_out(place.type) : place.type->id; }

static Item chain(Item place, Type *type, Words indices) {
    Words operands = LIST(place.id);
    words_append(&operands, indices.at, indices.count);
    place.type = type;
    place.whole = false;
    const SpvOp op = with(WITH_ODD_SHAPES) && one_in(8) ? SpvOpInBoundsAccessChain : SpvOpAccessChain;
    place.id = define(&g.builder, &g.builder.code, op, pointer_type(place.storage, stored_type(place)), operands);
    return place;
}

Item element_of(Item place, uint32_t index) { return chain(place, part_type(place.type, index), LIST(number(index))); }

static bool holds(const Type *outer, const Type *type) {
    if (outer == type) return true;
    for (uint32_t i = 0; i < COUNT(outer->parts) && outer->parts[i]; i++)
        if (holds(outer->parts[i], type)) return true;
    return false;
}

/* Before SPIR-V 1.4 nothing converts an aggregate between its two layouts. */
static bool can_copy(Item place, const Type *type) { return !place.laid_out || type->kind < ARRAY || g.minor >= 4; }

static Item descend(Item place, const Type *wanted, uint32_t depth) {
    Words indices = {0};
    Type *type = place.type;
    while (wanted ? type != wanted : type->count && (!one_in(3) || !can_copy(place, type))) {
        uint32_t index = roll(one_in(8) ? type->count : MIN(type->count, MAX_LISTED));
        while (wanted && !holds(part_type(type, index), wanted)) index = (index + 1) % type->count;
        const bool dynamic = type->kind != STRUCT && depth && one_in(indices.count > 1 ? 2 : 4);
        words_add(&indices, dynamic ? index_below(type->count, depth - 1) : number(index));
        type = part_type(type, index);
        if (!one_in(4)) continue;
        place = chain(place, type, indices);
        indices.count = 0;
    }
    return indices.count ? chain(place, type, indices) : place;
}

bool choose_place(Item *place, const Type *type, bool writable, uint32_t depth) {
    for (uint32_t tries = 0; tries < 4; tries++) {
        const Item *root = choose(&g.places, NULL, writable);
        if (!root || (type && (!holds(root->type, type) || !can_copy(*root, type)))) continue;
        *place = descend(*root, type, depth);
        if (with(WITH_ODD_SHAPES) && one_in(16)) {
            place->id =
                COMPUTE(&g.builder, SpvOpCopyObject, pointer_type(place->storage, stored_type(*place)), place->id);
            place->whole = false;
        }
        return true;
    }
    return false;
}

static uint32_t access_mask(Item place) {
    const bool is_volatile = place.storage == SpvStorageClassStorageBuffer && !place.read_only && one_in(12);
    return is_volatile ? SpvMemoryAccessVolatileMask : SpvMemoryAccessMaskNone;
}

uint32_t load(Item place) {
    const uint32_t type = stored_type(place), mask = access_mask(place);
    const Words operands = {(uint32_t[]){place.id, mask}, mask ? 2 : 1, 0};
    const uint32_t value = define(&g.builder, &g.builder.code, SpvOpLoad, type, operands);
    return type == place.type->id ? value : OP(CopyLogical, place.type, value);
}

void store(Item place, uint32_t value) {
    const uint32_t type = stored_type(place), mask = access_mask(place);
    if (type != place.type->id) value = COMPUTE(&g.builder, SpvOpCopyLogical, type, value);
    emit_list(&g.builder.code, SpvOpStore, (Words){(uint32_t[]){place.id, value, mask}, mask ? 3 : 2, 0});
}

/* Passes a resource through a local variable, or a member of one, as an HLSL front end does. */
uint32_t through_alias(uint32_t type, uint32_t value) {
    if (!with(WITH_ALIASES) || one_in(2)) return value;
    uint32_t pointer;
    if (one_in(2)) {
        pointer = untyped_local(type, 0);
    } else {
        const uint32_t holder = untyped_local(TYPE(&g.builder, SpvOpTypeStruct, g.word->id, type), 0), one = number(1);
        pointer = COMPUTE(&g.builder, SpvOpAccessChain, pointer_type(SpvStorageClassFunction, type), holder, one);
    }
    DO(Store, pointer, value);
    return COMPUTE(&g.builder, SpvOpLoad, type, pointer);
}

static uint32_t lane_word(uint32_t buffer, uint32_t count) {
    const uint32_t row = roll(count);
    return word_pointer(&g.builder, buffer, row ? OP(IAdd, g.word, g.lane, number(row * LANES)) : g.lane);
}

uint32_t input_word(void) {
    const uint32_t pointer =
        one_in(4) ? word_pointer(&g.builder, g.inputs, number(roll(LANES))) : lane_word(g.inputs, INPUT_WORDS);
    return OP(Load, g.word, pointer);
}

/* One of two resources or pointers, chosen at run time and passed on through a variable. */
static uint32_t either(uint32_t type, uint32_t a, uint32_t b) {
    const uint32_t variable = untyped_local(type, 0);
    DO(Store, variable, a);
    Target *other = new_target(), *merge = new_target();
    begin_selection(from_word(g.boolean, g.lane), other, merge, merge);
    begin_block(other);
    DO(Store, variable, b);
    jump(merge);
    begin_block(merge);
    return COMPUTE(&g.builder, SpvOpLoad, type, variable);
}

uint32_t result_pointer(void) {
    const uint32_t pointer = lane_word(g.results, RESULT_WORDS);
    if (!with(WITH_POINTERS) || !one_in(4)) return pointer;
    const uint32_t other = lane_word(g.results, RESULT_WORDS);
    const uint32_t type = pointer_type(SpvStorageClassStorageBuffer, g.word->id);
    if (!g.here.one_block && one_in(2)) return either(type, pointer, other);
    return COMPUTE(&g.builder, SpvOpSelect, type, from_word(g.boolean, g.lane), pointer, other);
}

uint32_t image_texel(uint32_t depth) {
    Type *texel = composite_type(VECTOR, g.word, 4), *pair = composite_type(VECTOR, g.word, 2);
    Type *real = scalar_type(FLOAT, 32, false);
    const uint32_t where = OP(BitwiseAnd, pair, expression(pair, depth), splat(pair, 7));
    const uint32_t variable = one_in(2) ? g.image : g.images[roll(2)];
    uint32_t image = through_alias(g.image_type, COMPUTE(&g.builder, SpvOpLoad, g.image_type, variable));
    if (with(WITH_ALIASES) && !g.here.one_block && one_in(3))
        image = either(g.image_type, image, COMPUTE(&g.builder, SpvOpLoad, g.image_type, g.images[1]));
    uint32_t value;
    if (one_in(2)) {
        value = OP(ImageFetch, texel, image, where, SpvImageOperandsLodMask, number(0));
    } else {
        const uint32_t sampler =
            through_alias(g.sampler_type, COMPUTE(&g.builder, SpvOpLoad, g.sampler_type, g.sampler));
        const uint32_t both = COMPUTE(&g.builder, SpvOpSampledImage,
                                      TYPE(&g.builder, SpvOpTypeSampledImage, g.image_type), image, sampler);
        /* A call here makes the inliner split the block between the sampled image and its use. */
        const bool one_block = g.here.one_block;
        g.here.one_block = true;
        const uint32_t level = OP(ConvertUToF, real, index_below(4, depth));
        g.here.one_block = one_block;
        const uint32_t coordinates = OP(ConvertUToF, shaped_like(pair, real), where);
        value = OP(ImageSampleExplicitLod, texel, both, coordinates, SpvImageOperandsLodMask, level);
    }
    return OP(CompositeExtract, g.word, value, roll(4));
}

/* Some parts are left out, so that lanes and members can be dead. */
static uint32_t digest(Type *type, uint32_t value, uint32_t sum) {
    if (type->kind < VECTOR) {
        const uint32_t word = to_word(type, value);
        return OP(IAdd, g.word, OP(IMul, g.word, sum, number(31)), word);
    }
    for (uint32_t i = 0; i < type->count; i++) {
        const Dice outer = enter_part();
        if (roll(i < MAX_LISTED ? MIN(type->leaves, 8) : type->leaves) < 4 && !one_in(6) && !is_cut(0))
            sum = digest(part_type(type, i), OP(CompositeExtract, part_type(type, i), value, i), sum);
        g.dice = outer;
    }
    return sum;
}

void observe(Type *type, uint32_t value) {
    const uint32_t pointer = result_pointer();
    DO(Store, pointer, digest(type, value, OP(Load, g.word, pointer)));
}
