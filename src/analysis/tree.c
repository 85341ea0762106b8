#include "analysis/tree.h"

#include "ir/types.h"

enum { LONGEST_ARRAY = 128, DEEPEST_TYPE = 16 }; // in vectors and scalars; in levels

enum { SHARED_SCALARS = 16 }; // how many parts a long array of scalars has

// ---- Shapes ----

// `count` members of a type, from `first` on. A count of 0 is a scalar.
typedef struct Shape {
    const Inst *type;
    uint32_t first, count;
} Shape;

// How many subtrees a type has: 0 for a scalar.
static inline uint32_t part_count(const Inst *type) {
    switch (type->op) {
    case OpTypeVector:
    case OpTypeMatrix: return ir_literal(type, 0) <= LONGEST_ARRAY ? ir_literal(type, 0) : 1;
    case OpTypeStruct:
        return type->extent.depth > DEEPEST_TYPE || type->extent.leaves == UINT16_MAX ? 0 : type->ref_count;
    case OpTypeArray:
    case OpTypeRuntimeArray:
        if (type->extent.depth > DEEPEST_TYPE) return 0;
        if (type->extent.leaves <= LONGEST_ARRAY && type_member_count(type)) return type_member_count(type);
        return type->extent.depth == 1 && ir_ref(type, 0)->op != OpTypeVector ? SHARED_SCALARS : 1;
    default: return 0;
    }
}

static inline const Inst *part_type(const Inst *type, uint32_t index) {
    return ir_ref(type, type->op == OpTypeStruct ? index : 0);
}

static inline bool members_share_parts(const Inst *type, uint32_t parts) { return type_member_count(type) != parts; }

// A lone member has the tree of its own type.
static inline Shape settled(Shape shape) {
    for (uint32_t levels = 0; shape.count == 1; levels++) {
        const Inst *type = part_type(shape.type, shape.first);
        shape = (Shape){type, 0, levels > DEEPEST_TYPE + 2 ? 0 : part_count(type)};
    }
    return shape;
}

static inline Shape shape_of(const Inst *type) { return settled((Shape){type, 0, part_count(type)}); }

static inline Shape half_of(Shape shape, uint32_t side) {
    const uint32_t left = shape.count / 2;
    return side ? (Shape){shape.type, shape.first + left, shape.count - left} : (Shape){shape.type, shape.first, left};
}

static inline Shape settled_half(Shape shape, uint32_t side) { return settled(half_of(shape, side)); }

// ---- Forks ----

static inline Fork *fork_of(const Forest *forest, Tree tree) { return &forest->forks.items[tree & ~FORK_BIT]; }

static inline Tree add_fork(Forest *forest, Fork fork) {
    VECTOR_PUSH(forest->graph->arena, forest->forks, fork);
    return (forest->forks.count - 1) | FORK_BIT;
}

static inline Tree pair_of(Forest *forest, Tree left, Tree right) {
    return left || right ? add_fork(forest, (Fork){{left, right}, NO_NODE, FORK_PAIR}) : NO_NODE;
}

// Only a module whose types disagree has a fork where a scalar belongs.
static inline uint32_t node_of(Tree tree) { return tree & FORK_BIT ? NO_NODE : tree; }

// Looks through what a closed loop has left unchanged.
static inline Tree resolve(const Forest *forest, Tree tree) {
    const Graph *graph = forest->graph;
    while (tree & FORK_BIT && fork_of(forest, tree)->kind == FORK_SAME) tree = fork_of(forest, tree)->halves[0];
    while (!(tree & FORK_BIT) && graph->nodes.items[tree].role == ROLE_COPY)
        tree = graph->edges.items[graph->nodes.items[tree].edges].target;
    return tree;
}

static Tree add_unsplit(Forest *forest, Shape shape, ForkKind kind, uint32_t cause) {
    if (shape.count) return add_fork(forest, (Fork){.whole = cause, .kind = kind});
    return graph_add_effect(forest->graph, NULL, kind == FORK_OPEN ? ROLE_CHOICE : ROLE_LINK, cause, NO_NODE);
}

static NEVER_INLINE Tree split(Forest *forest, Shape shape, Tree tree) {
    tree = resolve(forest, tree);
    if (!(tree & FORK_BIT) || fork_of(forest, tree)->kind == FORK_PAIR) return tree;
    const Fork old = *fork_of(forest, tree);
    const Tree left = add_unsplit(forest, settled_half(shape, 0), old.kind, old.whole);
    const Tree right = add_unsplit(forest, settled_half(shape, 1), old.kind, old.whole);
    *fork_of(forest, tree) = (Fork){{left, right}, old.whole, FORK_PAIR};
    return tree;
}

// The shape must have two members or more.
static inline Tree half(Forest *forest, Shape shape, Tree tree, uint32_t side) {
    if (tree & FORK_BIT && fork_of(forest, tree)->kind != FORK_PAIR) tree = split(forest, shape, tree);
    return tree & FORK_BIT ? fork_of(forest, tree)->halves[side] : tree;
}

static inline Tree descend(Forest *forest, Shape shape, Tree tree, uint32_t index) {
    while (shape.count > 1) {
        const uint32_t side = index - shape.first >= shape.count / 2;
        tree = half(forest, shape, tree, side);
        shape = half_of(shape, side);
    }
    return tree;
}

// ---- Whole values ----

Tree tree_spread(Forest *forest, const Inst *type, uint32_t node) {
    return shape_of(type).count ? add_fork(forest, (Fork){.whole = node, .kind = FORK_SPREAD}) : node;
}

static Tree make_fresh(Forest *forest, Shape shape, const Inst *inst, Role role, uint32_t cause) {
    if (!shape.count) return graph_add_effect(forest->graph, inst, role, cause, NO_NODE);
    const Tree left = make_fresh(forest, settled_half(shape, 0), inst, role, cause);
    return pair_of(forest, left, make_fresh(forest, settled_half(shape, 1), inst, role, cause));
}

Tree tree_fresh(Forest *forest, const Inst *type, const Inst *inst, Role role, uint32_t cause) {
    return make_fresh(forest, shape_of(type), inst, role, cause);
}

static void pour(Forest *forest, Shape shape, Tree fresh, Tree from) {
    if (from == NO_NODE) return;
    if (!shape.count && node_of(fresh)) graph_link(forest->graph, fresh, node_of(from));
    for (uint32_t side = 0; shape.count && side < 2; side++) {
        const Tree into = half(forest, shape, fresh, side);
        pour(forest, settled_half(shape, side), into, half(forest, shape, from, side));
    }
}

void tree_pour(Forest *forest, const Inst *type, Tree fresh, Tree from) { pour(forest, shape_of(type), fresh, from); }

static uint32_t gather(Forest *forest, Shape shape, Tree tree) {
    tree = resolve(forest, tree);
    if (!shape.count || !(tree & FORK_BIT)) return node_of(tree);
    if (fork_of(forest, tree)->whole) return fork_of(forest, tree)->whole;
    const uint32_t left = gather(forest, settled_half(shape, 0), half(forest, shape, tree, 0));
    const uint32_t right = gather(forest, settled_half(shape, 1), half(forest, shape, tree, 1));
    return fork_of(forest, tree)->whole = graph_add_effect(forest->graph, NULL, ROLE_LINK, left, right);
}

uint32_t tree_gather_fork(Forest *forest, const Inst *type, Tree tree) { return gather(forest, shape_of(type), tree); }

static Tree pair_up(Forest *forest, const Tree *members, uint32_t count) {
    if (count == 1) return members[0];
    const Tree left = pair_up(forest, members, count / 2);
    return pair_of(forest, left, pair_up(forest, members + count / 2, count - count / 2));
}

Tree tree_compose(Forest *forest, const Inst *type, const Tree *members, uint32_t count) {
    const uint32_t parts = part_count(type);
    if (parts && parts == count && !members_share_parts(type, parts)) return pair_up(forest, members, count);
    Tree all = NO_NODE;
    for (uint32_t i = 0; i < count && type_member(type, i); i++)
        all = tree_write(forest, type, all, (Part){LITERALS(i), type_member(type, i), NO_NODE}, members[i], false);
    return all;
}

// ---- Parts ----

static inline Part rest_of(Part part) {
    part.path = (Literals){part.path.items + 1, part.path.count - 1};
    return part;
}

typedef struct Step {
    enum { STEP_EXACT, STEP_MAYBE, STEP_ANYWHERE } kind;
    uint32_t part; // or SOME_MEMBER
} Step;

static inline Step step_into(const Inst *type, uint32_t parts, uint32_t index) {
    const bool shared = members_share_parts(type, parts);
    if (index < parts && !shared) return (Step){STEP_EXACT, index};
    if (!parts || index == ANYWHERE || type->op == OpTypeStruct) return (Step){STEP_ANYWHERE, SOME_MEMBER};
    return (Step){STEP_MAYBE, shared && index != SOME_MEMBER ? index % parts : SOME_MEMBER};
}

Tree tree_read(Forest *forest, const Inst *type, Tree tree, Part part) {
    for (; part.path.count; part = rest_of(part)) {
        const Shape shape = {type, 0, part_count(type)};
        const Step step = step_into(type, shape.count, part.path.items[0]);
        if (step.kind == STEP_ANYWHERE) {
            const uint32_t all = tree_gather(forest, type, tree);
            return tree_spread(forest, part.type, graph_add_effect(forest->graph, NULL, ROLE_LINK, all, part.address));
        }
        if (step.kind == STEP_MAYBE) {
            const Tree any = tree_fresh(forest, part.type, NULL, ROLE_LINK, part.address);
            for (uint32_t i = 0; i < shape.count; i++) {
                if (step.part != SOME_MEMBER && step.part != i) continue;
                const Tree member = descend(forest, shape, tree, i);
                tree_pour(forest, part.type, any, tree_read(forest, part_type(type, 0), member, rest_of(part)));
            }
            return any;
        }
        tree = descend(forest, shape, tree, step.part);
        type = part_type(type, step.part);
    }
    return tree;
}

uint32_t tree_lane(Forest *forest, const Inst *type, Tree tree, uint32_t lane) {
    const Shape shape = {type, 0, part_count(type)};
    if (members_share_parts(type, shape.count))
        return graph_add_effect(forest->graph, NULL, ROLE_LINK, node_of(tree), NO_NODE);
    return lane < shape.count ? node_of(descend(forest, shape, tree, lane)) : NO_NODE;
}

// `index` is SOME_MEMBER or one of the shape's.
static Tree write_members(Forest *forest, Shape shape, Tree tree, uint32_t index, Part rest, Tree value, bool maybe) {
    if (shape.count == 1) return tree_write(forest, part_type(shape.type, shape.first), tree, rest, value, maybe);
    Tree halves[2];
    for (uint32_t side = 0; side < 2; side++) {
        const Shape members = half_of(shape, side);
        halves[side] = half(forest, shape, tree, side);
        if (index == SOME_MEMBER || index - members.first < members.count)
            halves[side] = write_members(forest, members, halves[side], index, rest, value, maybe);
    }
    return pair_of(forest, halves[0], halves[1]);
}

Tree tree_write(Forest *forest, const Inst *type, Tree tree, Part part, Tree value, bool maybe) {
    if (part.path.count) {
        const Shape shape = {type, 0, part_count(type)};
        const Step step = step_into(type, shape.count, part.path.items[0]);
        if (step.kind != STEP_ANYWHERE)
            return write_members(forest, shape, tree, step.part, rest_of(part), value,
                                 maybe || step.kind == STEP_MAYBE);
        value = tree_gather(forest, part.type, value); // a node in place of a fork pours into every scalar
    } else if (!maybe) {
        return value;
    }
    const Tree either = tree_fresh(forest, type, NULL, ROLE_LINK, part.address);
    tree_pour(forest, type, either, tree);
    tree_pour(forest, type, either, value);
    return either;
}

// ---- Joins ----

// Resolves the inputs, and returns the only one that is not `self`, or SEVERAL.
static inline Tree sole_input(const Forest *forest, Tree *inputs, uint32_t count, Tree self) {
    for (uint32_t i = 0; i < count; i++) inputs[i] = resolve(forest, inputs[i]);
    return sole_of(inputs, count, self);
}

static void make_copy(Forest *forest, uint32_t node, uint32_t original) {
    forest->graph->nodes.items[node] = (Node){.role = ROLE_COPY};
    graph_link(forest->graph, node, original);
}

// The `count` inputs are on top of Forest.stack.
static Tree join_top(Forest *forest, const Join *join, Shape shape, uint32_t count, Tree open) {
    Arena *arena = forest->graph->arena;
    const uint32_t top = forest->stack.count - count;
    const Tree sole = sole_input(forest, forest->stack.items + top, count, open);
    if (!open && sole != SEVERAL) return sole;
    if (open ? !(open & FORK_BIT) : !shape.count) {
        const uint32_t node = open ? open : graph_add(forest->graph, NULL, ROLE_CHOICE, 1);
        if (sole != SEVERAL) {
            make_copy(forest, node, node_of(sole));
            return node;
        }
        forest->graph->nodes.items[node].inst = join->phi;
        VECTOR_PUSH(arena, forest->choices, (Choice){node, join->spot, forest->choice_inputs.count, count});
        for (uint32_t i = 0; i < count; i++)
            VECTOR_PUSH(arena, forest->choice_inputs, node_of(forest->stack.items[top + i]));
        return node;
    }
    Tree halves[2] = {NO_NODE, NO_NODE};
    const bool descends = shape.count && (sole == SEVERAL || fork_of(forest, open)->kind != FORK_OPEN);
    for (uint32_t side = 0; descends && side < 2; side++) {
        VECTOR_RESERVE(arena, forest->stack, count);
        Tree *inputs = forest->stack.items + top + count, differences = 0;
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            kept = join_add(join, inputs, kept, half(forest, shape, forest->stack.items[top + i], side));
            differences |= inputs[kept - 1] ^ inputs[0];
        }
        halves[side] = inputs[0];
        if (!differences && !open) continue;
        forest->stack.count += kept;
        halves[side] = join_top(forest, join, settled_half(shape, side), kept, half(forest, shape, open, side));
        forest->stack.count -= kept;
    }
    if (!open) return pair_of(forest, halves[0], halves[1]);
    if (sole != SEVERAL) *fork_of(forest, open) = (Fork){{sole}, NO_NODE, FORK_SAME};
    return open;
}

Tree tree_open(Forest *forest, const Inst *type) { return add_unsplit(forest, shape_of(type), FORK_OPEN, NO_NODE); }

Tree tree_join(Forest *forest, const Join *join, const Inst *type, Literals inputs, Tree open) {
    if (!inputs.count || (inputs.count == 1 && !open)) return inputs.count ? inputs.items[0] : NO_NODE;
    forest->stack.count = 0;
    for (uint32_t i = 0; i < inputs.count; i++) VECTOR_PUSH(forest->graph->arena, forest->stack, inputs.items[i]);
    return join_top(forest, join, shape_of(type), inputs.count, open);
}

bool choice_settle(Forest *forest, Choice choice) {
    uint32_t *inputs = forest->choice_inputs.items + choice.first;
    const uint32_t sole = sole_input(forest, inputs, choice.count, choice.node);
    if (sole != SEVERAL) make_copy(forest, choice.node, sole);
    for (uint32_t i = 0; sole == SEVERAL && i < choice.count; i++)
        if (!i || inputs[i] != inputs[i - 1]) graph_link(forest->graph, choice.node, inputs[i]);
    return sole == SEVERAL;
}
