// Values of any type as trees whose leaves are nodes of the dependence graph, one for each scalar. A tree never
// changes, so a copy is free, and an update shares all but one path with the old tree:
//
//     v = vec4(a, b, c, d)       ((a b) (c d))
//     v.z = e                    ((a b) (e d))      with the same (a b)
//
// Equal trees are equal values, which is how a join knows that it has nothing to choose.
//
// The elements of a long array share one subtree, or if they are scalars a few in turn, and a type that is huge or
// deeply nested is one scalar. That bounds the cost of an index chosen at run time, and the recursion here.
#ifndef HONE_ANALYSIS_TREE_H
#define HONE_ANALYSIS_TREE_H

#include "analysis/dialect.h"
#include "analysis/graph.h"

// A node, or a fork's index with FORK_BIT. Of any type, NO_NODE is the undefined value.
typedef uint32_t Tree;

#define FORK_BIT (1U << 31)

typedef enum ForkKind {
    FORK_PAIR,
    FORK_SPREAD, // not split yet: each scalar will be a node of its own that depends on `whole`
    FORK_OPEN,   // not split yet: each scalar will be a choice, for tree_join to close
    FORK_SAME,   // it turned out to be halves[0]
} ForkKind;

typedef struct Fork {
    Tree halves[2];
    uint32_t whole; // a node that depends on all its scalars, or NO_NODE until one is needed
    ForkKind kind;
} Fork;

// A scalar that is one of `count` inputs, from Forest.choice_inputs[first] on.
typedef struct Choice {
    uint32_t node, spot, first, count;
} Choice;

typedef struct Forest {
    Graph *graph;
    VECTOR(Fork) forks;
    VECTOR(Choice) choices;
    WordVector choice_inputs, stack;
} Forest;

// A value whose scalars all depend on `node`, which must be new: of a scalar type, it is the value.
Tree tree_spread(Forest *forest, const Inst *type, uint32_t node);

// A value of new nodes that depend on `cause`, and on whatever is poured in later.
Tree tree_fresh(Forest *forest, const Inst *type, const Inst *inst, Role role, uint32_t cause);

// Makes each scalar of a fresh tree depend on the same scalar of `from`.
void tree_pour(Forest *forest, const Inst *type, Tree fresh, Tree from);

Tree tree_compose(Forest *forest, const Inst *type, const Tree *members, uint32_t count);

// Of a vector.
uint32_t tree_lane(Forest *forest, const Inst *type, Tree tree, uint32_t lane);

uint32_t tree_gather_fork(Forest *forest, const Inst *type, Tree tree);

// A node that depends on all scalars.
static inline uint32_t tree_gather(Forest *forest, const Inst *type, Tree tree) {
    return tree & FORK_BIT ? tree_gather_fork(forest, type, tree) : tree;
}

// A part of a value.
typedef struct Part {
    Literals path;
    const Inst *type;
    uint32_t address; // the node that says which part it is, where the path does not
} Part;

Tree tree_read(Forest *forest, const Inst *type, Tree tree, Part part);

// With `maybe`, the part may also keep its value, and the address decides.
Tree tree_write(Forest *forest, const Inst *type, Tree tree, Part part, Tree value, bool maybe);

// The value at a loop's header, before its back edges are known.
Tree tree_open(Forest *forest, const Inst *type);

// Where paths meet.
typedef struct Join {
    uint32_t spot;
    const Block *block; // that the spot starts; NULL where returns meet
    const Inst *phi;    // or NULL
    bool is_wide;       // it does not matter which edge an input is from, so repeats may be dropped
} Join;

// Joins a value from each predecessor, making choices of the scalars that differ. `open` is NO_NODE, or the tree to
// close.
Tree tree_join(Forest *forest, const Join *join, const Inst *type, Literals inputs, Tree open);

// Appends to the `count` inputs of a join, and returns how many there are then.
static inline uint32_t join_add(const Join *join, uint32_t *inputs, uint32_t count, uint32_t input) {
    inputs[count] = input;
    return count + !(join->is_wide && count && inputs[count - 1] == input);
}

#define SEVERAL UINT32_MAX

// The only input that is not `self`, or SEVERAL. A `self` of 0 is none, and 0 is also the answer if nothing is left.
static inline uint32_t sole_of(const uint32_t *inputs, uint32_t count, uint32_t self) {
    uint32_t sole = 0;
    for (uint32_t i = 0, seen = 0; i < count; i++)
        if (!self || inputs[i] != self) sole = !seen++ || sole == inputs[i] ? inputs[i] : SEVERAL;
    return sole;
}

// Links a choice to its inputs, once every tree is closed. Returns false if they have all turned out to be the same.
bool choice_settle(Forest *forest, Choice choice);

#endif
