/* Random values of any type: leaves, composites, choices and calls. */
#include "generator.h"

enum { MAX_COST = 6000 }; /* of a function, in expressions that it may evaluate */

uint32_t index_below(uint32_t count, uint32_t depth) {
    return OP(UMod, g.word, expression(g.word, depth), number(count));
}

static uint32_t construct(Type *type, uint32_t depth) {
    if (type->count > MAX_LISTED) return any_constant(type);
    Words parts = {0};
    for (uint32_t i = 0; i < type->count; i++) {
        const bool pair = type->kind == VECTOR && i + 2 <= type->count && type->count > 2 && one_in(4);
        words_add(&parts, expression(pair ? composite_type(VECTOR, type->parts[0], 2) : part_type(type, i), depth));
        i += pair;
    }
    return define(&g.builder, &g.builder.code, SpvOpCompositeConstruct, type->id, parts);
}

static uint32_t leaf(Type *type) {
    if (one_in(with(WITH_CONSTANTS) ? 2 : 6)) return any_constant(type);
    const uint32_t choice = roll(8);
    const Item *item = choice < 5 ? choose(choice < 3 ? &g.registers : &g.values, type, false) : NULL;
    if (item) return item->id;
    Item place;
    if (choice < 7 && choose_place(&place, type, false, 1)) return load(place);
    if (type->kind < VECTOR) return from_word(type, input_word());
    return type->leaves > 4 && one_in(2) ? any_constant(type) : construct(type, 0);
}

/* Appends to `path` the indices of a part of `type`, and returns that part's type. */
static Type *choose_part(Type *type, Words *path) {
    do {
        const uint32_t index = roll(MIN(type->count, MAX_LISTED));
        words_add(path, index);
        type = part_type(type, index);
    } while (type->count && one_in(2));
    return type;
}

static uint32_t extract(Type *type, uint32_t depth) {
    for (uint32_t tries = 0; tries < 6; tries++) {
        Type *from = any_type();
        Words operands = LIST(0);
        if (!from->count || choose_part(from, &operands) != type) continue;
        const uint32_t whole = operands.at[0] = expression(from, depth);
        if (from->kind == VECTOR && one_in(4))
            return OP(VectorExtractDynamic, type, whole, index_below(from->count, depth));
        return define(&g.builder, &g.builder.code, SpvOpCompositeExtract, type->id, operands);
    }
    return leaf(type);
}

static uint32_t insert(Type *type, uint32_t depth) {
    Words operands = LIST(0, 0);
    Type *part = choose_part(type, &operands);
    operands.at[1] = expression(type, depth);
    operands.at[0] = expression(part, depth);
    if (type->kind == VECTOR && one_in(4))
        return OP(VectorInsertDynamic, type, operands.at[1], operands.at[0], index_below(type->count, depth));
    const uint32_t changed = define(&g.builder, &g.builder.code, SpvOpCompositeInsert, type->id, operands);
    if (!one_in(2)) return changed;
    Words next = LIST(0, changed, operands.at[2]); /* again into the same member */
    part = part_type(type, operands.at[2]);
    if (part->count) part = choose_part(part, &next);
    next.at[0] = expression(part, 0);
    return define(&g.builder, &g.builder.code, SpvOpCompositeInsert, type->id, next);
}

static uint32_t fill_undefined(Type *type) {
    uint32_t value =
        define(&g.builder, one_in(2) ? &g.builder.code : &g.builder.globals, SpvOpUndef, type->id, (Words){0});
    for (uint32_t i = 0, first = roll(type->count); i < type->count; i++) {
        const uint32_t index = (first + i) % type->count;
        value = OP(CompositeInsert, type, expression(part_type(type, index), 0), value, index);
    }
    return value;
}

static uint32_t shuffle(Type *type, uint32_t depth) {
    Type *left = one_in(2) ? type : composite_type(VECTOR, type->parts[0], 2 + roll(3));
    Type *right = one_in(2) ? left : type;
    Words operands = LIST(expression(left, depth));
    words_add(&operands, left == right && one_in(2) ? operands.at[0] : expression(right, depth));
    for (uint32_t i = 0; i < type->count; i++) words_add(&operands, roll(left->count + right->count));
    if (!one_in(6)) return define(&g.builder, &g.builder.code, SpvOpVectorShuffle, type->id, operands);
    const uint32_t hole = roll(type->count);
    operands.at[2 + hole] = NONE;
    const uint32_t partial = define(&g.builder, &g.builder.code, SpvOpVectorShuffle, type->id, operands);
    return OP(CompositeInsert, type, expression(type->parts[0], 0), partial, hole);
}

static uint32_t select_value(Type *type, uint32_t depth) {
    const uint32_t condition = expression(g.minor >= 4 && one_in(2) ? g.boolean : shaped_like(type, g.boolean), depth);
    const uint32_t yes = expression(type, depth), no = expression(type, depth);
    return OP(Select, type, condition, yes, no);
}

/* `c ? a : b`, where one side may have been worked out before the branch. */
static uint32_t conditional(Type *type, uint32_t depth) {
    Target *merge = new_target(), *arms[2] = {new_target(), one_in(2) ? merge : new_target()};
    uint32_t values[2] = {0, arms[1] == merge ? expression(type, depth) : 0};
    const uint32_t condition = expression(g.boolean, depth), swapped = roll(2);
    uint32_t blocks[2] = {0, g.block};
    begin_selection(condition, arms[swapped], arms[!swapped], merge);
    for (uint32_t i = 0; i < 2 && arms[i] != merge; i++) {
        const Scope scope = open_scope();
        g.here.uniform = false;
        begin_block(arms[i]);
        values[i] = expression(type, depth);
        blocks[i] = g.block;
        jump(merge);
        close_scope(scope);
    }
    begin_block(merge);
    return OP(Phi, type, values[0], blocks[0], values[1], blocks[1]);
}

Function *choose_callee(const Type *result) {
    const uint64_t salt = roll_bits();
    Function *best = NULL;
    for (Function *callee = g.functions; callee < g.function; callee++) {
        if ((result && callee->result != result) || g.function->cost + callee->cost * g.here.repeats > MAX_COST)
            continue;
        if ((callee->tangled && !g.here.may_tangle) || (callee->has_barrier && !g.here.uniform)) continue;
        if (!best || mix(salt, callee->key) > mix(salt, best->key)) best = callee;
    }
    return best;
}

uint32_t call(Function *callee, uint32_t depth) {
    g.function->cost += callee->cost * g.here.repeats;
    g.function->tangled |= callee->tangled;
    g.function->has_barrier |= callee->has_barrier;
    Words operands = LIST(callee->id);
    Item copies[MAX_PARAMETERS] = {0}, originals[MAX_PARAMETERS];
    for (uint32_t i = 0; i < callee->parameter_count; i++) {
        Type *type = callee->parameters[i].type;
        if (!callee->parameters[i].whole) {
            words_add(&operands, expression(type, depth));
            continue;
        }
        const bool found = choose_place(&originals[i], type, true, depth);
        bool direct = found && originals[i].whole && originals[i].storage == SpvStorageClassFunction;
        for (uint32_t k = 1; k < operands.count && direct; k++) direct = operands.at[k] != originals[i].id;
        const Item argument = direct ? originals[i] : local_variable(type, 0);
        if (!direct) store(argument, found ? load(originals[i]) : expression(type, depth));
        if (!direct && found) copies[i] = argument;
        words_add(&operands, argument.id);
    }
    if (callee->takes_image) words_add(&operands, one_in(2) ? g.image : g.images[roll(2)]);
    const uint32_t type = callee->result ? callee->result->id : g.nothing;
    const uint32_t result = define(&g.builder, &g.builder.code, SpvOpFunctionCall, type, operands);
    for (uint32_t i = 0; i < callee->parameter_count; i++)
        if (copies[i].id) store(originals[i], load(copies[i]));
    return result;
}

static uint32_t compound(Type *type, uint32_t depth) {
    const uint32_t choice = roll(24);
    Function *callee = choice < 3 ? choose_callee(type) : NULL;
    Item place;
    if (callee) return call(callee, depth);
    if (choice == 3 && !g.here.one_block) return conditional(type, depth);
    if (choice == 4 && (type->kind <= VECTOR || g.minor >= 4)) return select_value(type, depth);
    if (choice == 5 && with(WITH_ODD_SHAPES)) return OP(CopyObject, type, expression(type, depth));
    if (choice == 6 && choose_place(&place, type, false, depth + 1)) return load(place);
    if (choice >= 7 && choice < 10) return extract(type, depth);
    if (type->kind < VECTOR || (type->kind == VECTOR && one_in(3))) return arithmetic(type, depth);
    if (type->kind == VECTOR && one_in(2)) return shuffle(type, depth);
    if (one_in(8) && type->count <= MAX_LISTED) return fill_undefined(type);
    return one_in(2) ? insert(type, depth) : construct(type, type->leaves > 3 ? depth / 2 : depth);
}

uint32_t expression(Type *type, uint32_t depth) {
    const Dice outer = enter_part();
    g.function->cost += g.here.repeats;
    uint32_t value;
    if (is_cut(0)) {
        value = type->kind < VECTOR && type->kind != FLOAT ? splat(type, 1) : any_constant(type);
    } else if (type->kind < VECTOR && is_cut(1)) {
        value = from_word(type, type == g.boolean ? g.lane : input_word());
    } else {
        value = depth && !one_in(5) ? compound(type, depth - 1) : leaf(type);
        offer(&g.values, (Item){.type = type, .id = value});
    }
    g.dice = outer;
    return value;
}
