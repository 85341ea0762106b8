// Constructs, shuffles and inserts only move lanes. Each is traced to where its lanes come from, and written again as
// the shortest single instruction that gathers them from there.
//
//     %x = OpCompositeExtract %float %v 0
//     %y = OpCompositeExtract %float %v 1
//     %r = OpCompositeConstruct %vec3 %x %y %1      =>   %r = OpCompositeConstruct %vec3 %v %1
#include "opt/fold_rules.h"

enum { MAX_TRACE_STEPS = 16, MAX_OPTIONAL_OPERANDS = 4, UNKNOWN_OPERAND = UINT16_MAX + 1 };

static bool is_gather(const Inst *inst) {
    return inst->op == OpVectorShuffle || inst->op == OpCompositeConstruct || inst->op == OpCompositeInsert;
}

static bool is_undefined(Lane lane) { return !lane.scalar && !lane.vector; }

static Lane scalar_lane(Inst *scalar) {
    if (scalar->op == OpCompositeExtract && scalar->literal_count == 1) {
        Inst *vector = ir_ref(scalar, 0);
        if (vector->type->op == OpTypeVector) return (Lane){scalar, vector, ir_literal(scalar, 0)};
    }
    return (Lane){.scalar = scalar->op == OpUndef ? NULL : scalar};
}

// Which operand of a gather gives its lane `*index`, which becomes the lane of that operand. Past the last if none, and
// UNKNOWN_OPERAND from a vector whose lanes hone does not count.
static ALWAYS_INLINE uint32_t step_back(const Inst *gather, uint32_t *index) {
    if (gather->op == OpCompositeInsert) return gather->literal_count != 1 ? 2 : ir_literal(gather, 0) != *index;
    if (gather->op == OpVectorShuffle)
        *index = *index < gather->literal_count ? ir_literal(gather, *index) : UINT32_MAX;
    uint32_t operand = 0;
    for (; operand < gather->ref_count; operand++) {
        const Inst *type = ir_ref(gather, operand)->type;
        if (UNLIKELY(type->op == OpTypeVectorIdEXT)) return UNKNOWN_OPERAND;
        if (*index < type_lanes(type)) break;
        *index -= type_lanes(type);
    }
    return operand;
}

static ALWAYS_INLINE Lane lane_of(Module *module, Inst *value, uint32_t index, uint32_t steps) {
    for (; value->type->op == OpTypeVector; steps--) {
        if (!steps || !is_gather(value)) {
            Inst *member = is_constant(value) ? constant_member(module, value, index) : NULL;
            if (member) return scalar_lane(member);
            return (Lane){.vector = value->op == OpUndef ? NULL : value, .index = index};
        }
        const Lane here = {.vector = value, .index = index};
        const uint32_t operand = step_back(value, &index);
        if (operand >= value->ref_count) return operand == UNKNOWN_OPERAND ? here : (Lane){0};
        value = ir_ref(value, operand);
    }
    return scalar_lane(value);
}

Lane trace_lane(Module *module, Inst *vector, uint32_t index) {
    return lane_of(module, vector, index, MAX_TRACE_STEPS);
}

void find_enclosing_vectors(Folder *folder, Lane *lanes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const Inst *first = lanes[i].scalar;
        if (lanes[i].vector || !first || first->op != OpCompositeExtract || first->literal_count < 2) continue;
        Inst *source = ir_ref(first, 0), *vector = NULL;
        const Literals path = {ir_literals(first), first->literal_count - 1U};
        Inst *type = type_at(source->type, path);
        if (!type || type->op != OpTypeVector) continue;
        for (uint32_t k = i + 1; k < count; k++) {
            Inst *other = lanes[k].scalar;
            if (!other || other == first || !extracts_from(other, source, path, 1)) continue;
            if (!vector) vector = fold_make(folder, OpCompositeExtract, type, REFS(source), path);
            lanes[k] = (Lane){other, vector, ir_literal(other, path.count)};
        }
        lanes[i] = (Lane){lanes[i].scalar, vector, ir_literal(first, path.count)};
    }
}

// The lanes that a gather needs, and one instruction that gives them.
typedef struct Plan {
    Module *module;
    Inst *type;
    uint32_t count;
    Lane lanes[MAX_VECTOR_LANES];
    uint32_t op, ref_count, literal_count; // OpCopyObject when refs[0] is the whole answer
    Inst *refs[MAX_VECTOR_LANES];
    uint32_t literals[MAX_VECTOR_LANES];
} Plan;

static bool set_form(Plan *plan, uint32_t op, uint32_t ref_count, uint32_t literal_count) {
    plan->op = op;
    plan->ref_count = ref_count;
    plan->literal_count = literal_count;
    return true;
}

static bool is_constant_lane(Lane lane) { return lane.scalar && is_constant(lane.scalar); }

// The constant lanes in their places. One of them fills the rest, so that no new scalar is needed.
static Inst *constant_lanes(const Plan *plan) {
    Inst *members[MAX_VECTOR_LANES], *filler = NULL;
    for (uint32_t i = 0; i < plan->count; i++)
        if (is_constant_lane(plan->lanes[i])) filler = plan->lanes[i].scalar;
    if (!filler) return constant_undef(plan->module, plan->type);
    for (uint32_t i = 0; i < plan->count; i++)
        members[i] = is_constant_lane(plan->lanes[i]) ? plan->lanes[i].scalar : filler;
    return constant_composite(plan->module, plan->type, (Refs){members, plan->count});
}

static bool plan_constant(Plan *plan) {
    for (uint32_t i = 0; i < plan->count; i++)
        if (!is_undefined(plan->lanes[i]) && !is_constant_lane(plan->lanes[i])) return false;
    plan->refs[0] = constant_lanes(plan);
    return set_form(plan, OpCopyObject, 1, 0);
}

// Could the whole of `vector` go at lane `first`?
static bool fits_whole(const Plan *plan, const Inst *vector, uint32_t first) {
    const uint32_t size = type_lanes(vector->type);
    if (!size || size > plan->count - first) return false;
    for (uint32_t i = 0; i < size; i++) {
        const Lane lane = plan->lanes[first + i];
        if (!is_undefined(lane) && (lane.vector != vector || lane.index != i)) return false;
    }
    return true;
}

static bool is_usable_scalar(Lane lane, bool use_extracts) { return lane.scalar && (use_extracts || !lane.vector); }

static bool plan_construct(Plan *plan, bool use_extracts) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < plan->count; count++) {
        const Lane lane = plan->lanes[i];
        if (lane.vector && fits_whole(plan, lane.vector, i)) {
            plan->refs[count] = lane.vector;
            i += type_lanes(lane.vector->type);
        } else if (is_usable_scalar(lane, use_extracts) || is_undefined(lane)) {
            plan->refs[count] = lane.scalar;
            i++;
        } else {
            return false;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        if (!plan->refs[i]) plan->refs[i] = constant_undef(plan->module, plan->type->refs[0]);
    return set_form(plan, count == 1 ? OpCopyObject : OpCompositeConstruct, count, 0);
}

// A vector of the right type with at most one lane changed.
static bool plan_insert(Plan *plan, bool use_extracts) {
    Inst *base = NULL;
    uint32_t changed = plan->count;
    for (uint32_t i = 0; i < plan->count; i++) {
        const Lane lane = plan->lanes[i];
        if (is_undefined(lane)) continue;
        if (lane.vector && lane.index == i && (base ? lane.vector == base : lane.vector->type == plan->type)) {
            base = lane.vector;
        } else {
            if (changed != plan->count || !is_usable_scalar(lane, use_extracts)) return false;
            changed = i;
        }
    }
    if (!base) return false;
    plan->refs[0] = changed == plan->count ? base : plan->lanes[changed].scalar;
    plan->refs[1] = base;
    plan->literals[0] = changed;
    return changed == plan->count ? set_form(plan, OpCopyObject, 1, 0) : set_form(plan, OpCompositeInsert, 2, 1);
}

// Two vectors, or one and constants.
static bool plan_shuffle(Plan *plan) {
    Inst *first = NULL, *second = NULL;
    bool has_constants = false;
    for (uint32_t i = 0; i < plan->count; i++) {
        const Lane lane = plan->lanes[i];
        if (is_constant_lane(lane)) {
            has_constants = true;
        } else if (!is_undefined(lane) && (!lane.vector || (lane.vector != first && lane.vector != second))) {
            if (!lane.vector || second) return false;
            *(first ? &second : &first) = lane.vector;
        }
    }
    if (!first || (second && has_constants)) return false;
    const uint32_t offset = type_lanes(first->type);
    uint32_t last = UINT32_MAX;
    for (uint32_t i = 0; i < plan->count; i++) {
        const Lane lane = plan->lanes[i];
        if (lane.vector)
            last = plan->literals[i] = lane.index + (lane.vector == first ? 0 : offset);
        else if (lane.scalar)
            last = plan->literals[i] = offset + i;
    }
    // An undefined lane repeats one that is needed anyway.
    for (uint32_t i = 0; i < plan->count; i++)
        if (is_undefined(plan->lanes[i])) plan->literals[i] = last;
    plan->refs[0] = first;
    plan->refs[1] = has_constants ? constant_lanes(plan) : second ? second : first;
    return set_form(plan, OpVectorShuffle, 2, plan->count);
}

// Looks through the operands in the mask `opened`. The forms that need no extract come first, shortest first.
static bool make_plan(Folder *folder, Plan *plan, const Inst *inst, uint32_t opened) {
    bool has_deep_lanes = false;
    for (uint32_t i = 0; i < plan->count; i++) {
        uint32_t index = i;
        const uint32_t operand = step_back(inst, &index);
        if (operand == UNKNOWN_OPERAND) return false;
        const uint32_t steps = operand < MAX_OPTIONAL_OPERANDS && opened >> operand & 1 ? MAX_TRACE_STEPS : 0;
        const Lane lane =
            operand < inst->ref_count ? lane_of(plan->module, inst->refs[operand], index, steps) : (Lane){0};
        plan->lanes[i] = (Lane){lane.scalar, lane.vector, lane.index}; // by members, which are in registers
        has_deep_lanes |= lane.scalar && lane.scalar->literal_count > 1;
    }
    if (has_deep_lanes) find_enclosing_vectors(folder, plan->lanes, plan->count);
    return plan_constant(plan) || plan_insert(plan, false) || plan_construct(plan, false) || plan_shuffle(plan) ||
           plan_construct(plan, true) || plan_insert(plan, true);
}

static bool has_operands(const Inst *inst, const Plan *plan) {
    if (plan->op != inst->op || plan->ref_count != inst->ref_count) return false;
    // Which constant vector a shuffle takes its constants from is all the same.
    if (plan->op == OpVectorShuffle && is_constant(plan->refs[1]) && is_constant(inst->refs[1]))
        return plan->refs[0] == inst->refs[0];
    for (uint32_t i = 0; i < plan->ref_count; i++)
        if (plan->refs[i] != inst->refs[i]) return false;
    return true;
}

// Most gathers are a swizzle or a list of computed values, for which no plan could do better.
static bool is_plain(const Inst *inst) {
    bool computed = false;
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const Inst *operand = inst->refs[i];
        if (is_gather(operand) || operand->op == OpUndef) return false;
        if (operand->op == OpCompositeExtract && operand->type->op != OpTypeVector) return false;
        if (is_constant(operand) && operand->type->op == OpTypeVector) return false;
        computed |= !is_constant(operand);
    }
    if (inst->op != OpVectorShuffle) return computed && inst->ref_count > 1;
    return inst->refs[0] == inst->refs[1] && inst->type != inst->refs[0]->type;
}

static NEVER_INLINE Inst *plan_again(Folder *folder, Inst *inst) {
    Plan plan;
    plan.module = folder->module;
    plan.type = inst->type;
    plan.count = type_lanes(inst->type);
    if (plan.count - 2 > MAX_VECTOR_LANES - 2) return NULL;
    uint32_t gathers = 0;
    for (uint32_t i = 0; i < inst->ref_count && i < MAX_OPTIONAL_OPERANDS; i++)
        if (is_gather(inst->refs[i])) gathers |= 1U << i;
    // Tries each subset of them, from all to none.
    for (uint32_t opened = gathers; !make_plan(folder, &plan, inst, opened); opened = (opened - 1) & gathers)
        if (!opened) return NULL;
    if (plan.op == OpCopyObject) return plan.refs[0]->type == inst->type ? plan.refs[0] : NULL;
    if (has_operands(inst, &plan)) return NULL;
    const Refs refs = {plan.refs, plan.ref_count};
    return fold_make(folder, plan.op, inst->type, refs, (Literals){plan.literals, plan.literal_count});
}

Inst *fold_gather(Folder *folder, Inst *inst) { return is_plain(inst) ? NULL : plan_again(folder, inst); }

Inst *fold_dynamic_lane(Folder *folder, Inst *inst) {
    Inst *vector = inst->refs[0], *index = inst->refs[inst->ref_count - 1];
    const bool extracts = inst->op == OpVectorExtractDynamic;
    uint32_t lane = 0;
    if (constant_index(index, &lane) && vector->type->op == OpTypeVector && lane < type_lanes(vector->type)) {
        if (extracts) return fold_make(folder, OpCompositeExtract, inst->type, REFS(vector), LITERALS(lane));
        return fold_make(folder, OpCompositeInsert, inst->type, REFS(inst->refs[1], vector), LITERALS(lane));
    }
    if (!extracts) return NULL;
    if (vector->op == OpVectorInsertDynamic && ir_ref(vector, 2) == index)
        return fold_to(folder, inst, ir_ref(vector, 1));
    return fold_to(folder, inst, splat_scalar(vector));
}
