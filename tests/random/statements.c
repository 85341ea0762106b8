/* Random statements. */
#include "generator.h"

enum { MAX_DEPTH = 4, MAX_REPEATS = 40, MAX_CODE_WORDS = 2500 };

void observe_scope(Scope scope) {
    const uint32_t places = g.places.count - scope.places, count = places + g.registers.count - scope.registers;
    const Dice outer = g.dice;
    for (uint32_t i = 0; i < count && g.block; i++) {
        const Item item = i < places ? g.places.at[scope.places + i] : g.registers.at[scope.registers + i - places];
        g.dice = (Dice){mix(outer.key, item.key), 0};
        if (item.laid_out || one_in(item.read_only ? 2 : 4) || is_cut(0)) continue;
        observe(item.type, i < places ? load(item) : item.id);
    }
    g.dice = outer;
}

void return_statement(void) {
    if (g.model == SpvExecutionModelFragment && one_in(4))
        emit_list(&g.builder.code, g.minor >= 6 ? SpvOpTerminateInvocation : SpvOpKill, (Words){0});
    else if (g.function->result)
        DO(ReturnValue, expression(g.function->result, 1));
    else
        emit_list(&g.builder.code, SpvOpReturn, (Words){0});
    g.block = 0;
}

static void fill(Item place) {
    if (!place.type->count || place.type->count > MAX_LISTED || !one_in(3)) {
        store(place, expression(place.type, 2));
        return;
    }
    for (uint32_t i = 0; i < place.type->count; i++) fill(element_of(place, i));
}

static void declaration(void) {
    Type *type = any_type();
    if (with(WITH_PHIS) && one_in(2) && g.registers.count < MAX_REGISTERS) {
        offer(&g.registers, (Item){.type = type, .id = expression(type, 2)});
        return;
    }
    const uint32_t initialiser = one_in(5) ? any_constant(type) : 0;
    Item variable = local_variable(type, initialiser);
    if (!initialiser) fill(variable);
    variable.read_only = one_in(6);
    offer(&g.places, variable);
}

/* Often the new value depends on the old one, so that no assignment on the way hides a fault. */
static uint32_t updated(Type *type, uint32_t old) {
    const uint32_t value = expression(type, 2);
    return old ? OP_AS(ONE_OF(SpvOpIAdd, SpvOpBitwiseXor, SpvOpISub), type, old, value) : value;
}

static void assignment(void) {
    Item *item = one_in(2) ? choose(&g.registers, NULL, true) : NULL, place, source;
    if (item) {
        Item *other = one_in(4) ? choose(&g.registers, item->type, true) : NULL;
        const uint32_t old = item->id;
        item->id = other ? other->id : updated(item->type, scalar_of(item->type)->kind == INT && one_in(2) ? old : 0);
        if (other) other->id = old;
    } else if (choose_place(&place, NULL, true, 2)) {
        if (one_in(6) && choose_place(&source, place.type, false, 1)) {
            if (place.laid_out || source.laid_out || one_in(2))
                store(place, load(source));
            else
                DO(CopyMemory, place.id, source.id);
            return;
        }
        store(place, updated(place.type, scalar_of(place.type)->kind == INT && one_in(2) ? load(place) : 0));
    }
}

static void barrier(void) {
    const uint32_t scope = number(SpvScopeWorkgroup);
    DO(ControlBarrier, scope, scope,
       number(SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask));
}

/* Each lane sets its own word of workgroup memory, and its neighbour changes that word. */
static void exchange(void) {
    const uint32_t type = pointer_type(SpvStorageClassWorkgroup, g.word->id), value = expression(g.word, 1);
    const uint32_t neighbour = OP(BitwiseXor, g.word, g.lane, number(1 + roll(LANES - 1)));
    const uint32_t own = COMPUTE(&g.builder, SpvOpAccessChain, type, g.shared, g.lane);
    g.function->has_barrier = true;
    DO(Store, own, value);
    barrier();
    const uint32_t other = COMPUTE(&g.builder, SpvOpAccessChain, type, g.shared, neighbour);
    DO(Store, other, OP(IAdd, g.word, OP(Load, g.word, other), value));
    barrier();
    observe(g.word, OP(Load, g.word, own));
}

/* All lanes add to one word after their own, in an order that does not matter. */
static void count_together(void) {
    const uint32_t value = expression(g.word, 1), total = word_pointer(&g.builder, g.results, number(4 * LANES));
    const uint32_t scope = number(SpvScopeDevice);
    OP(AtomicIAdd, g.word, total, scope, number(0), value);
}

static void split_block(void) {
    Target *rest = new_target();
    jump(rest);
    if (one_in(3) && !with(WITH_SUBGROUPS) && g.here.may_return) { /* a block that nothing reaches */
        DO(Label, g.block = new_id(&g.builder));
        DO(Store, word_pointer(&g.builder, g.results, g.lane), number(1));
        if (g.here.depth || one_in(2))
            emit_list(&g.builder.code, SpvOpUnreachable, (Words){0});
        else
            jump(rest);
    }
    begin_block(rest);
}

/* A path that no lane takes, though only the device can know. */
static void impossible(void) {
    Target *never = new_target(), *merge = new_target();
    begin_selection(OP(UGreaterThan, g.boolean, g.lane, number(LANES)), never, merge, merge);
    begin_block(never);
    emit_list(&g.builder.code, SpvOpUnreachable, (Words){0});
    begin_block(merge);
}

/* A variable that is set under a condition, and later read under the same one. */
static void partly_set(void) {
    const Item variable = local_variable(any_type(), 0);
    const uint32_t condition = expression(g.boolean, 1);
    for (uint32_t reading = 0; reading < 2 && g.block; reading++) {
        Target *taken = new_target(), *merge = new_target();
        const Scope scope = open_scope();
        g.here.uniform = false;
        begin_selection(condition, taken, merge, merge);
        begin_block(taken);
        if (reading)
            observe(variable.type, load(variable));
        else
            store(variable, expression(variable.type, 1));
        jump(merge);
        close_scope(scope);
        begin_block(merge);
        g.here.depth++;
        if (!reading) statements(1);
        g.here.depth--;
    }
}

/* A variable of which one part is read only after an earlier iteration has set it. */
static void carried_over(Type *type) {
    const Item variable = local_variable(type, 0), was_set = local_variable(g.boolean, splat(g.boolean, 0));
    fill(element_of(variable, 0));
    Target *again = new_target(), *merge = new_target();
    begin_selection(load(was_set), again, merge, merge);
    begin_block(again);
    observe(part_type(type, 1), load(element_of(variable, 1)));
    jump(merge);
    begin_block(merge);
    fill(element_of(variable, 1));
    store(was_set, splat(g.boolean, 1));
}

/* An array that must stay in memory, inside structs that need not. */
static void buried_array(void) {
    Type *array = composite_type(ARRAY, g.word, 3), *inner = struct_type((Type *[]){g.word, array}, 2);
    Type *outer = struct_type((Type *[]){inner, g.word}, 2);
    const Item variable = local_variable(outer, 0);
    fill(variable);
    const uint32_t index = index_below(3, 1), zero = number(0), one = number(1);
    const uint32_t type = pointer_type(SpvStorageClassFunction, g.word->id);
    observe(g.word, OP(Load, g.word, COMPUTE(&g.builder, SpvOpAccessChain, type, variable.id, zero, one, index)));
    offer(&g.places, variable);
}

static void odd_statement(void) {
    Type *type = any_type();
    const uint32_t choice = roll(8);
    if (choice == 0)
        partly_set();
    else if (choice == 2 && g.here.counter && type->count > 1)
        carried_over(type);
    else if (choice == 1 && g.here.may_return)
        impossible();
    else if (choice == 3 && with(WITH_AGGREGATES) && one_in(2))
        buried_array();
    else if (with(WITH_ODD_SHAPES))
        (choice < 4 ? split_block : leave)();
}

static void simple_statement(void) {
    const uint32_t choice = roll(20);
    Function *callee = choice < 3 ? choose_callee(NULL) : NULL;
    Item place;
    if (callee) {
        const uint32_t result = call(callee, 1);
        if (callee->result && !one_in(4)) observe(callee->result, result);
    } else if (choice < 6) {
        Type *type = any_type();
        observe(type, expression(type, 3));
    } else if (choice < 9) {
        declaration();
    } else if (choice == 9 && choose_place(&place, NULL, false, 2)) {
        offer(&g.places, place);
    } else if (choice == 10 && with(WITH_SHARING)) {
        (g.here.uniform ? exchange : count_together)();
    } else if (choice == 11 && g.model == SpvExecutionModelFragment && g.minor >= 6 && g.here.depth > 1) {
        emit_list(&g.builder.code, SpvOpDemoteToHelperInvocation, (Words){0});
    } else {
        assignment();
    }
}

static void statement(void) {
    if (with(WITH_LINES) && one_in(2)) DO(Line, g.file, 1 + roll(99), 0);
    const bool nests = !g.here.one_block && g.here.depth < MAX_DEPTH && g.builder.code.count < MAX_CODE_WORDS;
    const uint32_t choice = roll(20);
    if (!nests || choice >= 10 || is_cut(1)) {
        simple_statement();
    } else if (choice >= 8) {
        odd_statement();
    } else {
        if (choice < 3 && g.here.repeats < MAX_REPEATS)
            loop_statement();
        else
            (choice < 5 && with(WITH_SWITCHES) ? switch_statement : if_statement)();
        if (g.here.may_return) g.here.uniform = false;
    }
}

void statements(uint32_t count) {
    const Dice list = enter_part();
    for (uint32_t i = 0; i < count && g.block; i++) {
        const Dice outer = enter_part();
        if (!is_cut(0)) statement();
        g.dice = outer;
    }
    g.dice = list;
}
