/* Random structured control flow, and the phis that carry registers through it. */
#include "generator.h"

Scope open_scope(void) { return (Scope){g.values.count, g.places.count, g.registers.count, g.here}; }

void close_scope(Scope scope) {
    g.values.count = scope.values;
    g.places.count = scope.places;
    g.registers.count = scope.registers;
    g.here = scope.here;
}

/* ---- Blocks ---- */

Target *new_target(void) {
    Target *target = NEW(Target, 1);
    *target = (Target){.id = new_id(&g.builder), .register_count = g.registers.count};
    return target;
}

void add_edge(Target *target) {
    const uint32_t stride = target->register_count + 1;
    if (target->edges.count && target->edges.at[target->edges.count - stride] == g.block) return;
    words_add(&target->edges, g.block);
    for (uint32_t i = 0; i < target->register_count; i++) words_add(&target->edges, g.registers.at[i].id);
}

void jump(Target *target) {
    if (!g.block) return;
    add_edge(target);
    DO(Branch, target->id);
    g.block = 0;
}

void branch(uint32_t condition, Target *yes, Target *no) {
    add_edge(yes);
    add_edge(no);
    if (with(WITH_ODD_SHAPES) && one_in(8))
        DO(BranchConditional, condition, yes->id, no->id, 3, 1);
    else
        DO(BranchConditional, condition, yes->id, no->id);
    g.block = 0;
}

void begin_block(Target *target) {
    DO(Label, target->id);
    const Words edges = target->edges;
    g.block = edges.count ? target->id : 0;
    if (!edges.count) {
        emit_list(&g.builder.code, SpvOpUnreachable, (Words){0});
        return;
    }
    const uint64_t needless = with(WITH_ODD_SHAPES) ? mix(g.dice.key, g.dice.rolls) : 1;
    for (uint32_t i = 0; i < target->register_count; i++) {
        Item *item = &g.registers.at[i];
        Words operands = {0};
        bool differ = needless % 8 == 0;
        for (uint32_t at = 0; at < edges.count; at += target->register_count + 1) {
            words_append(&operands, (uint32_t[]){edges.at[at + 1 + i], edges.at[at]}, 2);
            differ |= edges.at[at + 1 + i] != edges.at[1 + i];
        }
        item->id = differ ? define(&g.builder, &g.builder.code, SpvOpPhi, item->type->id, operands) : edges.at[1 + i];
    }
}

/* ---- Selections ---- */

void begin_selection(uint32_t condition, Target *yes, Target *no, Target *merge) {
    DO(SelectionMerge, merge->id, one_in(8) ? 1 + roll(2) : SpvSelectionControlMaskNone);
    branch(condition, yes, no);
}

static void nested_statements(uint32_t most) {
    const Scope scope = open_scope();
    g.here.depth++;
    statements(roll(most + 1));
    observe_scope(scope);
    close_scope(scope);
}

static Target *any_exit(void) {
    Target *const exits[] = {g.here.switch_exit, g.here.loop_exit, g.here.loop_continue,
                             with(WITH_ODD_SHAPES) ? g.here.selection_exit : NULL};
    Target *exit = exits[roll(4)];
    return exit ? exit : exits[roll(4)];
}

/* Ends the block with a break, a continue or a return, if the chosen one is allowed. */
static void leave_now(void) {
    Target *exit = any_exit();
    if (!g.block) return;
    if (exit && !one_in(4))
        jump(exit);
    else if (g.here.may_return)
        return_statement();
}

/* Leaves on a condition, without a selection around the jump. */
void leave(void) {
    Target *exit = any_exit();
    if (g.minor < 6 && !with(WITH_SUBGROUPS) && one_in(8)) { /* both ways lead to one block */
        const uint32_t condition = expression(g.boolean, 1);
        Target *rest = new_target();
        branch(condition, rest, rest);
        begin_block(rest);
        return;
    }
    if (!exit) return;
    const uint32_t condition = any_condition();
    Target *rest = new_target(), *other = any_exit();
    if (other && other != exit && one_in(4)) {
        branch(condition, exit, other);
        return;
    }
    const bool swapped = one_in(2);
    branch(condition, swapped ? rest : exit, swapped ? exit : rest);
    begin_block(rest);
}

static void arm(Target *start, Target *end) {
    const Dice outer = enter_part();
    const Scope scope = open_scope();
    begin_block(start);
    nested_statements(3);
    if (one_in(3) && !is_cut(0)) leave_now();
    jump(end);
    close_scope(scope);
    g.dice = outer;
}

void if_statement(void) {
    const uint32_t condition = any_condition(), swapped = one_in(4);
    Target *merge = new_target(), *arms[2] = {new_target(), one_in(2) ? merge : new_target()};
    Target *exit = any_exit();
    const bool exits = with(WITH_ODD_SHAPES) && exit && exit != g.here.selection_exit && one_in(4);
    if (exits) arms[1] = exit;
    begin_selection(condition, arms[swapped], arms[!swapped], merge);
    const Scope scope = open_scope();
    g.here.uniform = false;
    g.here.selection_exit = merge;
    arm(arms[0], merge);
    if (arms[1] != merge && !exits) arm(arms[1], merge);
    close_scope(scope);
    begin_block(merge);
}

void switch_statement(void) {
    Type *type = any_scalar(INT);
    const uint32_t count = 1 + roll(4), default_arm = roll(count + 1), bias = type->is_signed ? roll(6) : 0;
    const bool one_way = count == 1 && default_arm == 0;
    uint32_t selector = OP(BitwiseAnd, type, one_in(6) ? any_constant(type) : expression(type, 2), splat(type, 7));
    if (bias) selector = OP(ISub, type, selector, splat(type, bias));
    Target *merge = new_target(), *arms[5];
    for (uint32_t i = 0; i <= count; i++) arms[i] = i < count ? new_target() : merge;
    Words operands = LIST(selector, arms[default_arm]->id);
    add_edge(arms[default_arm]);
    for (uint32_t i = 0, used = 0, first = roll(8); i <= count && !one_way; i++) {
        for (uint32_t left = i == default_arm || i == count ? one_in(4) : 1 + one_in(4); left; left--, used++) {
            const int64_t value = used < 8 ? (int64_t)((first + 3 * used) % 8) - bias : used;
            words_append(&operands, (uint32_t[]){(uint32_t)value, (uint32_t)(value >> 32)}, type->width > 32 ? 2 : 1);
            words_add(&operands, arms[i]->id);
            add_edge(arms[i]);
        }
    }
    DO(SelectionMerge, merge->id, SpvSelectionControlMaskNone);
    emit_list(&g.builder.code, SpvOpSwitch, operands);
    const Scope scope = open_scope();
    g.here.uniform = false;
    g.here.may_tangle &= one_way; /* which cases run together is up to the device */
    g.here.selection_exit = NULL;
    g.here.switch_exit = merge;
    if (!with(WITH_ODD_SHAPES)) g.here.loop_exit = NULL;
    for (uint32_t i = 0; i < count; i++) arm(arms[i], one_in(3) ? arms[i + 1] : merge);
    close_scope(scope);
    begin_block(merge);
}

/* ---- Loops ---- */

typedef enum LoopForm { TEST_BLOCK, TEST_IN_HEADER, TEST_IN_SELECTION, TEST_AT_END, ONE_BLOCK } LoopForm;

typedef struct Counter {
    Item variable; /* has no id if the counter is a register */
    Type *type;
    uint32_t slot, step, limit, trips;
    int64_t second; /* its value in the second iteration */
    SpvOp compare;  /* true while the loop goes on */
} Counter;

static Counter begin_counter(bool at_end, bool fixed) {
    Counter counter = {.type = any_scalar(INT), .slot = g.registers.count, .trips = roll(4) + at_end};
    const bool down = one_in(4), is_signed = one_in(2), inclusive = one_in(3), exact = one_in(4);
    const int64_t stride = 1 + roll(3), step = down ? -stride : stride;
    const int64_t first = (down ? 16 : 1) + (int64_t)roll(3) - (is_signed ? 6 : 0), end = first + step * counter.trips;
    counter.step = splat(counter.type, (uint64_t)step);
    counter.second = first + step;
    counter.limit = splat(counter.type, (uint64_t)(inclusive && !exact ? end - (down ? -1 : 1) : end));
    const uint32_t order = down ? SpvOpUGreaterThan : SpvOpULessThan;
    counter.compare = exact ? SpvOpINotEqual : (SpvOp)(order + is_signed + 2 * inclusive);
    if (!exact && !fixed && one_in(3)) {
        const uint32_t more = OP(BitwiseAnd, counter.type, expression(counter.type, 1), splat(counter.type, 1));
        counter.limit = OP(IAdd, counter.type, counter.limit, more);
        counter.trips++;
    }
    const Item start = {counter.type, splat(counter.type, (uint64_t)first), .read_only = true};
    if (with(WITH_PHIS) && !one_in(4) && g.registers.count < MAX_REGISTERS) {
        offer(&g.registers, start);
        return counter;
    }
    counter.variable = local_variable(counter.type, 0);
    counter.variable.read_only = true;
    store(counter.variable, start.id);
    offer(&g.places, counter.variable);
    return counter;
}

static uint32_t counter_value(const Counter *counter) {
    return counter->variable.id ? load(counter->variable) : g.registers.at[counter->slot].id;
}

/* In a loop, often one that is known once the loop is unrolled. */
uint32_t any_condition(void) {
    const Counter *counter = g.here.counter;
    if (!counter || !one_in(3)) return expression(g.boolean, 2);
    const uint32_t value = counter_value(counter), second = splat(counter->type, (uint64_t)counter->second);
    return OP_AS(SpvOpIEqual + roll(10), g.boolean, value, second);
}

static void step_counter(const Counter *counter) {
    const uint32_t next = OP(IAdd, counter->type, counter_value(counter), counter->step);
    if (counter->variable.id)
        store(counter->variable, next);
    else
        g.registers.at[counter->slot].id = next;
}

static uint32_t goes_on(const Counter *counter, bool negated, bool fixed) {
    uint32_t condition = OP_AS(counter->compare, g.boolean, counter_value(counter), counter->limit);
    if (!fixed && one_in(6)) condition = OP(LogicalAnd, g.boolean, condition, expression(g.boolean, 1));
    return negated ? OP(LogicalNot, g.boolean, condition) : condition;
}

/* Opens the header with a phi for each register. Returns where they start in the code, for close_phis. */
static uint32_t open_phis(Target *header) {
    const uint32_t before = g.block;
    jump(header);
    DO(Label, g.block = header->id);
    const uint32_t start = g.builder.code.count;
    for (Item *item = g.registers.at; item < g.registers.at + g.registers.count; item++)
        item->id = OP(Phi, item->type, item->id, before, 0, 0);
    return start;
}

static void close_phis(uint32_t start, uint32_t latch) {
    uint32_t *phi = g.builder.code.at + start;
    for (uint32_t i = 0; i < g.registers.count; i++, phi += length(phi)) {
        phi[5] = g.block ? g.registers.at[i].id : phi[2];
        phi[6] = latch;
    }
}

void loop_statement(void) {
    const LoopForm form =
        with(WITH_ODD_SHAPES) ? (LoopForm)roll(5) : (LoopForm)ONE_OF(TEST_BLOCK, TEST_BLOCK, TEST_AT_END);
    const bool fixed = one_in(4), negated = one_in(4),
               at_end = form >= TEST_AT_END; /* a fixed loop has no other exit */
    const Counter counter = begin_counter(at_end, fixed);
    const uint32_t control = with(WITH_UNROLL) && !one_in(3) ? SpvLoopControlUnrollMask : 2 * one_in(8);
    Target *header = new_target(), *body = new_target(), *merge = new_target();
    Target *next = form == ONE_BLOCK ? header : new_target();
    const Scope scope = open_scope();
    g.here = (Position){.depth = g.here.depth,
                        .repeats = g.here.repeats * (counter.trips + 1),
                        .counter = &counter,
                        .may_tangle = g.here.may_tangle,
                        .uniform = g.here.uniform && fixed,
                        .one_block = true};
    const uint32_t phis = open_phis(header);
    if (form == ONE_BLOCK || (with(WITH_ODD_SHAPES) && one_in(4))) nested_statements(3);
    uint32_t condition = form == TEST_IN_HEADER ? goes_on(&counter, negated, fixed) : 0;
    if (form != ONE_BLOCK) {
        g.here.one_block = false;
        DO(LoopMerge, merge->id, next->id, control);
        if (form == TEST_BLOCK || form == TEST_IN_SELECTION) {
            Target *test = new_target();
            jump(test);
            begin_block(test);
            condition = goes_on(&counter, negated, fixed);
        }
        Target *stop = form == TEST_IN_SELECTION ? new_target() : merge;
        if (stop != merge) DO(SelectionMerge, body->id, SpvSelectionControlMaskNone);
        if (at_end)
            jump(body);
        else
            branch(condition, negated ? stop : body, negated ? body : stop);
        if (stop != merge) {
            const Scope stopping = open_scope();
            begin_block(stop);
            if (scope.here.may_return && !fixed && one_in(3)) return_statement(); /* the loop may have no other end */
            jump(merge);
            close_scope(stopping);
        }
        const Scope inside = open_scope();
        g.here.loop_exit = fixed ? NULL : merge;
        g.here.loop_continue = fixed ? NULL : next;
        g.here.may_return = scope.here.may_return && !fixed;
        begin_block(body);
        nested_statements(4);
        if (one_in(10)) leave_now();
        jump(next);
        close_scope(inside);
        if (next->edges.count) {
            begin_block(next);
            if (one_in(3)) nested_statements(with(WITH_ODD_SHAPES) ? 3 : 1);
        } else {
            DO(Label, next->id);
        }
    }
    if (g.block) step_counter(&counter);
    if (g.block && at_end) condition = goes_on(&counter, negated, fixed);
    close_phis(phis, g.block ? g.block : next->id);
    if (form == ONE_BLOCK) DO(LoopMerge, merge->id, next->id, control);
    if (g.block && at_end)
        branch(condition, negated ? merge : header, negated ? header : merge);
    else
        DO(Branch, header->id);
    close_scope(scope);
    begin_block(merge);
}
