// Which scalars of its operands each scalar of a result depends on.
#include "analysis/flow_state.h"
#include "ir/types.h"

enum { MOST_LANES = 128 }; // a longer vector is not followed lane by lane

static uint32_t add_node(Flow *flow, const Inst *inst) { return graph_add(flow->graph, inst, ROLE_VALUE, 1); }

// Each constant has nodes of its own, so that a choice between two is seen to be one.
Value *flow_add_global(Flow *flow, Inst *global) {
    Value value = {NO_NODE, NO_PLACE};
    const bool is_vector = global->op == OpConstantComposite && global->type->op == OpTypeVector;
    bool by_lanes = is_vector && global->ref_count && global->ref_count <= MOST_LANES;
    for (uint32_t i = 0; by_lanes && i < global->ref_count; i++) by_lanes = !ir_ref(global, i)->ref_count;
    if (by_lanes) {
        Tree lanes[MOST_LANES];
        for (uint32_t i = 0; i < global->ref_count; i++) lanes[i] = tree_of(flow, ir_ref(global, i));
        value.tree = tree_compose(&flow->forest, global->type, lanes, global->ref_count);
    } else if (global->op != OpUndef && global->op != OpFunction && global->type != flow->module->no_type) {
        value.tree = tree_spread(&flow->forest, global->type, add_node(flow, NULL));
    }
    global->mark = flow->mark;
    global->note.number = flow->values.count;
    VECTOR_PUSH(flow->graph->arena, flow->values, value);
    return &VECTOR_LAST(flow->values);
}

// One lane of a vector, or all of a scalar.
static uint32_t lane_of(Flow *flow, Inst *value, uint32_t lane) {
    if (value->type->op != OpTypeVector) return whole_of(flow, value);
    return tree_lane(&flow->forest, value->type, tree_of(flow, value), lane);
}

// Links all operands, or with a `lane` only that of the vectors as long as the result.
static ALWAYS_INLINE uint32_t link_operands(Flow *flow, const Inst *inst, uint32_t node, uint32_t lane) {
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        Inst *operand = ir_ref(inst, i);
        if (!operand->block) continue; // a global depends on nothing
        const bool by_lane = lane != HONE_NONE && type_lanes(operand->type) == type_lanes(inst->type);
        graph_link(flow->graph, node, by_lane ? lane_of(flow, operand, lane) : whole_of(flow, operand));
    }
    return node;
}

static bool has_lanes(const Inst *type) { return type->op == OpTypeVector && type_lanes(type) - 1 < MOST_LANES; }

// ---- Composites and matrices ----

static Tree construct(Flow *flow, const Inst *inst) {
    const uint32_t count = type_member_count(inst->type);
    const bool is_vector = inst->type->op == OpTypeVector;
    if (!count || count > UINT16_MAX || (!is_vector && count != inst->ref_count))
        return tree_spread(&flow->forest, inst->type, link_operands(flow, inst, add_node(flow, inst), HONE_NONE));
    Tree *members = ARENA_ZEROED(flow->graph->arena, Tree, count);
    for (uint32_t i = 0, filled = 0; i < inst->ref_count; i++) {
        Inst *operand = ir_ref(inst, i);
        if (!is_vector) members[i] = tree_of(flow, operand);
        for (uint32_t lane = 0; is_vector && lane < type_lanes(operand->type) && filled < count; lane++)
            members[filled++] = lane_of(flow, operand, lane);
    }
    return tree_compose(&flow->forest, inst->type, members, count);
}

static Tree shuffle(Flow *flow, const Inst *inst) {
    Tree lanes[MOST_LANES];
    const uint32_t split = type_lanes(ir_ref(inst, 0)->type);
    for (uint32_t i = 0; i < inst->literal_count; i++) {
        const uint32_t lane = ir_literal(inst, i);
        lanes[i] = lane < split ? lane_of(flow, ir_ref(inst, 0), lane) : lane_of(flow, ir_ref(inst, 1), lane - split);
    }
    return tree_compose(&flow->forest, inst->type, lanes, inst->literal_count);
}

static Tree select_between(Flow *flow, const Inst *inst) {
    const Tree tree = tree_fresh(&flow->forest, inst->type, inst, ROLE_CHOICE, whole_of(flow, ir_ref(inst, 0)));
    for (uint32_t i = 1; i < 3; i++) tree_pour(&flow->forest, inst->type, tree, tree_of(flow, ir_ref(inst, i)));
    return tree;
}

// A matrix's column and row, either of which may be SOME_MEMBER.
static uint32_t cells_of(Flow *flow, Inst *matrix, uint32_t column, uint32_t row) {
    const Inst *cell = flow->module->no_type;
    const Part part = {LITERALS(column, row), cell, NO_NODE};
    return tree_gather(&flow->forest, cell, tree_read(&flow->forest, matrix->type, tree_of(flow, matrix), part));
}

// One scalar of a matrix operation's result. A vector is one column.
static uint32_t matrix_scalar(Flow *flow, const Inst *inst, uint32_t column, uint32_t row) {
    Inst *left = ir_ref(inst, 0), *right = ir_ref(inst, inst->ref_count - 1U);
    uint32_t first = NO_NODE, second = NO_NODE;
    switch (inst->op) {
    case OpTranspose: return cells_of(flow, left, row, column);
    case OpOuterProduct: first = lane_of(flow, left, row), second = lane_of(flow, right, column); break;
    case OpMatrixTimesScalar: first = cells_of(flow, left, column, row), second = whole_of(flow, right); break;
    case OpMatrixTimesVector: first = cells_of(flow, left, SOME_MEMBER, row), second = whole_of(flow, right); break;
    case OpVectorTimesMatrix: first = whole_of(flow, left), second = cells_of(flow, right, row, SOME_MEMBER); break;
    default: first = cells_of(flow, left, SOME_MEMBER, row), second = cells_of(flow, right, column, SOME_MEMBER);
    }
    return graph_add_effect(flow->graph, inst, ROLE_VALUE, first, second);
}

static Tree matrix_operation(Flow *flow, const Inst *inst, const Inst *column_type) {
    Tree columns[MOST_LANES], rows[MOST_LANES];
    const uint32_t count = column_type == inst->type ? 1 : type_member_count(inst->type);
    for (uint32_t column = 0; column < count; column++) {
        for (uint32_t row = 0; row < type_lanes(column_type); row++) rows[row] = matrix_scalar(flow, inst, column, row);
        columns[column] = tree_compose(&flow->forest, column_type, rows, type_lanes(column_type));
    }
    return column_type == inst->type ? columns[0] : tree_compose(&flow->forest, inst->type, columns, count);
}

static Tree cross_product(Flow *flow, const Inst *inst) {
    Tree lanes[3];
    for (uint32_t lane = 0; lane < 3; lane++) {
        lanes[lane] = link_operands(flow, inst, add_node(flow, inst), (lane + 1) % 3);
        link_operands(flow, inst, lanes[lane], (lane + 2) % 3);
    }
    return tree_compose(&flow->forest, inst->type, lanes, 3);
}

// The part that an extract or insert names: by its literals, or by its last operand.
static Part part_named(Flow *flow, const Inst *inst, const Inst *type, uint32_t *index) {
    if (inst->op == OpCompositeExtract || inst->op == OpCompositeInsert)
        return (Part){literals_from(inst, 0), type, NO_NODE};
    Inst *chosen = ir_ref(inst, inst->ref_count - 1U);
    if (!constant_index(chosen, index)) *index = SOME_MEMBER;
    return (Part){{index, 1}, type, graph_add_effect(flow->graph, inst, ROLE_VALUE, whole_of(flow, chosen), NO_NODE)};
}

static Tree insert(Flow *flow, const Inst *inst, Inst *composite, Inst *member) {
    uint32_t index = 0;
    const Part part = part_named(flow, inst, member->type, &index);
    const Tree old = tree_of(flow, composite);
    return tree_write(&flow->forest, inst->type, old, part, tree_of(flow, member), false);
}

// ---- Everything else, as the dialect describes it ----

static void probe_gradient(Flow *flow, const Inst *inst) {
    const Gradient gradient = flow->survey->queries->gradient(flow->module, inst);
    const uint32_t node = graph_add(flow->graph, NULL, ROLE_LINK, 1);
    for (uint32_t i = gradient.first; i < gradient.first + gradient.count && i < inst->ref_count; i++) {
        Inst *operand = ir_ref(inst, i);
        if (gradient.lanes >= type_lanes(operand->type)) graph_link(flow->graph, node, whole_of(flow, operand));
        for (uint32_t lane = 0; gradient.lanes < type_lanes(operand->type) && lane < gradient.lanes; lane++)
            graph_link(flow->graph, node, lane_of(flow, operand, lane));
    }
    VECTOR_PUSH(flow->graph->arena, flow->probes.gradients, (Probe){inst, node, flow->control});
}

// Makes `node` depend on what the instruction reads, and what it writes depend on `node`.
static void touch_memory(Flow *flow, const Inst *inst, uint32_t does, const Inst *handle, uint32_t node) {
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        Inst *operand = ir_ref(inst, i);
        if (operand->op == OpFunction || (operand != handle && type_storage_class(operand->type) == NOT_A_POINTER))
            continue;
        const Inst *type = type_pointee(operand->type) ? type_pointee(operand->type) : flow->module->no_type;
        Value target = memory_target(flow, operand);
        if (does & DOES_READ) {
            // A matrix load, a sized copy and their like go on past what the pointer points at.
            if (!(does & DOES_ATOMIC)) target.place = place_step(flow, inst, target.place);
            graph_link(flow->graph, node,
                       tree_gather(&flow->forest, type, memory_read(flow, NULL, target, type, NO_NODE).tree));
        }
        if (does & DOES_WRITE) {
            const uint32_t written = graph_add_effect(flow->graph, NULL, ROLE_LINK, node, NO_NODE);
            memory_write(flow, NULL, target, type, tree_spread(&flow->forest, type, written), true);
        }
    }
}

static Tree touch_cells(Flow *flow, const Inst *inst, const Access *access, uint32_t node) {
    enum { MOST_CELLS = 4 }; // a fifth member of the result is a status
    uint32_t cell = access->first_cell;
    if (!access->stored.count) {
        Tree members[MOST_CELLS + 1];
        const uint32_t count = type_member_count(inst->type);
        for (uint32_t i = 0; i < count && i <= MOST_CELLS; i++)
            members[i] = i < MOST_CELLS ? cell_read(flow, inst, access->handle, cell + i, node) : node;
        return tree_compose(&flow->forest, inst->type, members, count <= MOST_CELLS ? count : MOST_CELLS + 1);
    }
    const uint32_t address = add_node(flow, NULL);
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const bool is_stored =
            inst->refs + i >= access->stored.items && inst->refs + i < access->stored.items + access->stored.count;
        if (!is_stored) graph_link(flow->graph, address, whole_of(flow, ir_ref(inst, i)));
    }
    for (uint32_t i = 0; i < access->stored.count; i++) {
        Inst *value = ir_resolve(access->stored.items[i]);
        for (uint32_t lane = 0; lane < type_lanes(value->type) && lane < MOST_CELLS; lane++, cell++)
            if (value->op != OpUndef) cell_write(flow, inst, access->handle, cell, address, lane_of(flow, value, lane));
    }
    return NO_NODE;
}

// Links what a result depends on other than its operands, and carries out the effects.
static Tree run_effects(Flow *flow, const Inst *inst, uint32_t does, uint32_t node) {
    Graph *graph = flow->graph;
    Access access = {0};
    if (does & (DOES_READ | DOES_WRITE | DOES_PORT | DOES_EMIT))
        access = flow->survey->queries->access(flow->module, flow->survey->interface, inst);
    Role role = does & (DOES_READ | DOES_PORT) ? ROLE_READ : ROLE_VALUE;
    if (does & DOES_WRITE || access.value) role = ROLE_WRITE;
    if (does & DOES_DISCARD) role = ROLE_DISCARD;
    if (does & DOES_EMIT) role = ROLE_EMIT;
    graph->nodes.items[node].role = role;
    if (does & (DOES_DISCARD | DOES_EMIT | DOES_EFFECT)) {
        const uint32_t runs = graph_add_effect(graph, inst, role, node, flow->control);
        graph_link(graph, does & DOES_DISCARD ? flow->discards : survey_effects(flow->survey), runs);
        if (does & DOES_EMIT) outputs_leave(flow, access.stream, runs);
    }
    if (does & DOES_VIEW) graph_link(graph, node, survey_view(flow->survey));
    if (access.by_cells) return touch_cells(flow, inst, &access, node);
    if (does & (DOES_READ | DOES_WRITE)) touch_memory(flow, inst, does, access.handle, node);
    return access.port ? port_access(flow, inst, &access, node) : tree_spread(&flow->forest, inst->type, node);
}

// A scalar of the result, with the operands that it needs and what the other lanes do to it.
static ALWAYS_INLINE uint32_t result_scalar(Flow *flow, const Inst *inst, uint32_t does, uint32_t lane) {
    const uint32_t node = add_node(flow, inst);
    const bool in_quad = flow->question == QUESTION_QUAD;
    if (!(in_quad && does & DOES_AGREE)) link_operands(flow, inst, node, lane);
    if (does & (DOES_WAVE | DOES_QUAD)) graph_link(flow->graph, node, flow->control);
    if (in_quad ? does & DOES_DIFFER : does & DOES_WAVE) graph_link(flow->graph, node, flow->probes.origin);
    return node;
}

// A pointer or handle that is made from another stands for the same memory.
static uint32_t inherited_place(Flow *flow, const Inst *inst) {
    if (!(inst->type->flags & FLAG_OPAQUE) || inst->op == OpSelect) return NO_PLACE;
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const uint32_t place = value_of(flow, ir_ref(inst, i))->place;
        if (place != NO_PLACE) return place_step(flow, inst, place);
    }
    return NO_PLACE;
}

static Value run_operation(Flow *flow, Inst *inst) {
    const uint32_t does = flow->survey->queries->does(flow->module, inst);
    if (does & DOES_GRADIENT && flow->question != QUESTION_OUTPUTS) probe_gradient(flow, inst);
    if (does & DOES_LOAD) {
        const uint32_t operands = link_operands(flow, inst, add_node(flow, NULL), HONE_NONE);
        return memory_read(flow, inst, memory_target(flow, ir_ref(inst, 0)), inst->type, operands);
    }
    if (does & DOES_LANEWISE && has_lanes(inst->type)) {
        Tree lanes[MOST_LANES];
        for (uint32_t lane = 0; lane < type_lanes(inst->type); lane++)
            lanes[lane] = result_scalar(flow, inst, does, lane);
        return (Value){tree_compose(&flow->forest, inst->type, lanes, type_lanes(inst->type)), NO_PLACE};
    }
    const uint32_t node = result_scalar(flow, inst, does, HONE_NONE);
    const Tree tree = does & ~(uint32_t)DOES_LANEWISE ? run_effects(flow, inst, does, node)
                                                      : tree_spread(&flow->forest, inst->type, node);
    const uint32_t own_place = inst->op >= OP_DIALECT_FIRST ? value_of(flow, inst)->place : NO_PLACE;
    const bool is_origin = own_place && flow->survey->queries->storage(flow->module, inst).kind != MEMORY_NONE;
    return (Value){tree, is_origin ? own_place : inherited_place(flow, inst)};
}

static Value store(Flow *flow, const Inst *inst, Inst *pointer, const Inst *type, Tree value) {
    memory_write(flow, inst, memory_target(flow, pointer), type, value, false);
    return (Value){NO_NODE, NO_PLACE};
}

Value flow_run(Flow *flow, Inst *inst) {
    Forest *forest = &flow->forest;
    Inst *first = inst->ref_count ? ir_ref(inst, 0) : flow->module->no_type;
    uint32_t index = 0;
    switch (inst->op) {
    case OpUndef: return (Value){NO_NODE, NO_PLACE};
    case OpVariable:
        if (inst->ref_count) store(flow, inst, inst, first->type, tree_of(flow, first));
        return *value_of(flow, inst);
    case OpUntypedVariableKHR: return *value_of(flow, inst);
    case OpLoad: return memory_read(flow, inst, memory_target(flow, first), inst->type, NO_NODE);
    case OpStore: return store(flow, inst, first, ir_ref(inst, 1)->type, tree_of(flow, ir_ref(inst, 1)));
    case OpCopyMemory: {
        const Inst *type = type_pointee(first->type);
        if (!type || !type_pointee(ir_ref(inst, 1)->type)) break;
        const Value copied = memory_read(flow, inst, memory_target(flow, ir_ref(inst, 1)), type, NO_NODE);
        return store(flow, inst, first, type, copied.tree);
    }
    case OpAccessChain:
    case OpInBoundsAccessChain: {
        const uint32_t address = link_operands(flow, inst, add_node(flow, NULL), HONE_NONE);
        return (Value){address, place_step(flow, inst, value_of(flow, first)->place)};
    }
    case OpCopyObject:
    case OpCopyLogical: return *value_of(flow, first);
    case OpCompositeExtract:
    case OpVectorExtractDynamic: {
        const Part part = part_named(flow, inst, inst->type, &index);
        return (Value){tree_read(forest, first->type, tree_of(flow, first), part), inherited_place(flow, inst)};
    }
    case OpCompositeInsert: return (Value){insert(flow, inst, ir_ref(inst, 1), first), NO_PLACE};
    case OpVectorInsertDynamic: return (Value){insert(flow, inst, first, ir_ref(inst, 1)), NO_PLACE};
    case OpCompositeConstruct: return (Value){construct(flow, inst), NO_PLACE};
    case OpVectorShuffle:
        if (!has_lanes(inst->type) || inst->literal_count != type_lanes(inst->type)) break;
        return (Value){shuffle(flow, inst), NO_PLACE};
    case OpSelect:
        if (first->type->op == OpTypeVector) break;
        return (Value){select_between(flow, inst), NO_PLACE};
    case OpGlslCross:
        if (type_lanes(inst->type) != 3) break;
        return (Value){cross_product(flow, inst), NO_PLACE};
    case OpTranspose:
    case OpOuterProduct:
    case OpMatrixTimesScalar:
    case OpMatrixTimesVector:
    case OpVectorTimesMatrix:
    case OpMatrixTimesMatrix: {
        const bool is_matrix = inst->type->op == OpTypeMatrix && type_member_count(inst->type) - 1 < MOST_LANES;
        const Inst *column = is_matrix ? ir_ref(inst->type, 0) : inst->type;
        if (!has_lanes(column)) break;
        return (Value){matrix_operation(flow, inst, column), NO_PLACE};
    }
    default: break;
    }
    return run_operation(flow, inst);
}
