// Rewrites that pay only if they leave both operands unused, so sweep applies them as it walks backwards.
//
//     r = a * x + b * x;       =>   r = (a + b) * x;
//     s = (a + 1) + (b + 2);        s = (a + b) + 3;
#include "opt/fold_rules.h"

enum { MAX_DISTANCE = 24 };

// `a root b` as `(x root y) op other`, or with a `position` of 0 as `other op (x root y)`.
typedef struct Grouping {
    Inst *x, *y, *other;
    uint32_t position;
} Grouping;

static bool distributes_over(uint32_t op, uint32_t sum) {
    if (sum == OpIAdd || sum == OpISub) return op == OpIMul;
    return (sum == OpFAdd || sum == OpFSub) && (op == OpFMul || op == OpVectorTimesScalar || op == OpFDiv);
}

// `other` is NULL if there is none.
static Grouping find_grouping(Module *module, const Inst *root, const Inst *a, const Inst *b) {
    if (distributes_over(a->op, root->op)) {
        for (uint32_t pairing = 0; pairing < 4; pairing++) {
            const uint32_t i = pairing / 2, k = pairing % 2;
            if ((i != k && !op_has(a->op, TRAIT_COMMUTATIVE)) || (a->op == OpFDiv && i == 0)) continue;
            if (ir_ref(a, i) == ir_ref(b, k)) return (Grouping){ir_ref(a, !i), ir_ref(b, !k), ir_ref(a, i), i};
        }
    }
    Inst *x = NULL, *y = NULL, *j = NULL, *k = NULL;
    if (a->op == root->op && (a->op == OpFAdd || a->op == OpIAdd || a->op == OpFMul) && split_constant(a, &x, &j) &&
        split_constant(b, &y, &k))
        return (Grouping){x, y, combine_constants(module, root, a->op, j, k), 1};
    return (Grouping){0};
}

// Are `a` and `b` made just before `root`, with no use in between but by the two that the step before let go of?
static bool has_no_earlier_use(const Inst *root, const Inst *a, const Inst *b, const Inst *const freed[2]) {
    uint32_t found = 0, distance = 0;
    for (const Inst *inst = root->prev; inst && found < 2; inst = inst->prev) {
        if (op_has(inst->op, TRAIT_DEBUG) || inst == freed[0] || inst == freed[1]) continue;
        if (++distance > MAX_DISTANCE) return false;
        for (uint32_t i = 0; i < inst->ref_count; i++)
            if (ir_ref(inst, i) == a || ir_ref(inst, i) == b) return false;
        found += inst == a || inst == b;
    }
    return found == 2;
}

void regroup(Module *module, Inst *root, uint32_t used_later) {
    const Inst *freed[2] = {NULL, NULL};
    while (root->ref_count == 2 && can_absorb(root, root)) {
        const Inst *a = ir_ref(root, 0), *b = ir_ref(root, 1);
        if (a == b || a->op != b->op || a->mark >= used_later || b->mark >= used_later) return;
        if (!can_absorb(root, a) || !can_absorb(root, b)) return;
        const Grouping grouping = find_grouping(module, root, a, b);
        if (!grouping.other || !has_no_earlier_use(root, a, b, freed)) return;
        Inst *type = a->op == OpVectorTimesScalar ? grouping.x->type : root->type;
        Inst *inner = ir_emit(module, root, root->op, type, REFS(grouping.x, grouping.y), NO_LITERALS);
        inner->flags = root->flags & FLAG_RELAXED;
        root->flags &= (uint16_t) ~(FLAG_NO_SIGNED_WRAP | FLAG_NO_UNSIGNED_WRAP);
        root->op = a->op;
        root->refs[grouping.position] = grouping.other;
        root->refs[!grouping.position] = inner;
        if (grouping.other == grouping.x || grouping.other == grouping.y) return;
        freed[0] = a;
        freed[1] = b;
        root = inner;
    }
}
