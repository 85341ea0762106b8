// Repeats an access for each resource that it may be given.
//
//                                             %dx, %dy = derivatives of %uv
//     %c = sample (chosen %token), %uv  =>    switch %token: case 1: sample %a, %uv, %dx, %dy
//                                                            default: sample %b, %uv, %dx, %dy
//                                             %c = phi of the two
#include "legal/resources.h"

#include "analysis/cfg.h"
#include "ir/edit_cfg.h"
#include "ir/repair_ssa.h"

typedef struct Dispatcher {
    Module *module;
    Function *function;
    uint32_t mark;        // of the subjects and what is derived from them; the note is the Choice
    InstVector accesses;  // still to repeat
    InstVector unvisited; // copies whose operands are still the original's
    InstVector copies;
} Dispatcher;

static const Choice *choice_in(const Dispatcher *dispatcher, const Inst *user) {
    for (uint32_t i = 0; i < user->ref_count; i++) {
        const Inst *operand = ir_ref(user, i);
        if (operand->mark == dispatcher->mark) return operand->note.data;
    }
    return NULL;
}

// Passes a choice on from the operands of `inst` to its result, or else queues it.
static void classify(Dispatcher *dispatcher, Inst *inst) {
    if (inst->mark == dispatcher->mark || inst->op == OpPhi || op_has(inst->op, TRAIT_DEBUG | TRAIT_TERMINATOR)) return;
    const Choice *choice = choice_in(dispatcher, inst);
    if (!choice) return;
    if (is_derived_resource(inst) || (inst->op == OpLoad && type_is_handle(inst->type))) {
        inst->mark = dispatcher->mark;
        inst->note.data = (void *)choice;
    } else {
        VECTOR_PUSH(dispatcher->module->scratch, dispatcher->accesses, inst);
    }
}

static Inst *copy_before(Module *module, Inst *position, const Inst *inst) {
    ir_count_growth(module, 1);
    Inst *copy = ir_clone(module, inst);
    copy->location = position->location;
    ir_insert_before(position, copy);
    return copy;
}

static Inst *token_lane(Module *module, Inst *position, const Choice *choice, uint32_t lane) {
    Inst *token = choice->token;
    if (token->type->op != OpTypeVector) return token;
    return ir_emit(module, position, OpCompositeExtract, type_scalar(token->type), REFS(token), LITERALS(lane));
}

// Recursion is as deep as an option's tree, which its maker bounds.
static Inst *make_option(Module *module, Inst *position, const Choice *choice, Inst *tree, uint32_t *lane) {
    if (is_carried(tree) && choice->token->type->op == OpTypeVector)
        return token_lane(module, position, choice, ++*lane);
    if (!is_derived_resource(tree)) return tree;
    Inst *copy = copy_before(module, position, tree);
    for (uint32_t i = 0; i < copy->ref_count; i++)
        copy->refs[i] = make_option(module, copy, choice, ir_ref(tree, i), lane);
    return copy;
}

// Copies an access, and the resources between it and the subject, with `resource` for the subject.
static Inst *repeat(Dispatcher *dispatcher, Inst *position, const Inst *access, const Choice *choice, Inst *resource) {
    Module *module = dispatcher->module;
    Inst *result = copy_before(module, position, access);
    result->location = access->location;
    VECTOR_PUSH(module->scratch, dispatcher->unvisited, result);
    while (dispatcher->unvisited.count) {
        Inst *copy = VECTOR_POP(dispatcher->unvisited);
        VECTOR_PUSH(module->scratch, dispatcher->copies, copy);
        for (uint32_t i = 0; i < copy->ref_count; i++) {
            Inst *operand = ir_ref(copy, i);
            uint32_t lane = 0;
            if (operand == choice->subject) {
                copy->refs[i] = make_option(module, copy, choice, resource, &lane);
            } else if (operand->mark == dispatcher->mark &&
                       ((const Choice *)operand->note.data)->subject == choice->subject) {
                copy->refs[i] = copy_before(module, copy, operand);
                VECTOR_PUSH(module->scratch, dispatcher->unvisited, copy->refs[i]);
            }
        }
    }
    // The access may have another choice, such as that of its sampler.
    while (dispatcher->copies.count) classify(dispatcher, VECTOR_POP(dispatcher->copies));
    return result;
}

static bool has_result(const Inst *inst) { return inst->type->op != OpNop && inst->type->op != OpTypeVoid; }

static void replace_access(Inst *access, Inst *result) {
    if (has_result(access))
        ir_replace(access, result);
    else
        ir_remove(access);
}

// Before SPIR-V 1.4 a select of vectors needs a condition for each lane.
static Inst *emit_select(Module *module, Inst *position, Inst *condition, Inst *chosen, Inst *other) {
    const uint32_t lanes = type_lanes(chosen->type);
    if (lanes > 1) {
        Inst *each = ir_allocate(module, OpCompositeConstruct, type_vector(module, condition->type, lanes), lanes, 0);
        for (uint32_t i = 0; i < lanes; i++) each->refs[i] = condition;
        ir_insert_before(position, each);
        condition = each;
    }
    return ir_emit(module, position, OpSelect, chosen->type, REFS(condition, chosen, other), NO_LITERALS);
}

// An access that needs derivatives and cannot be given them runs for every option, outside any branch.
static void repeat_in_line(Dispatcher *dispatcher, Inst *access, const Choice *choice) {
    Module *module = dispatcher->module;
    Inst *key = token_lane(module, access, choice, 0);
    Inst *result = NULL;
    for (uint32_t i = 0; i < choice->option_count; i++) {
        Inst *wanted = constant_scalar(module, key->type, choice->options[i].key);
        Inst *chosen = ir_emit(module, access, OpIEqual, type_bool(module), REFS(key, wanted), NO_LITERALS);
        // The indices in the token are good only for the option that it names.
        Choice masked = *choice;
        if (choice->token != key)
            masked.token =
                emit_select(module, access, chosen, choice->token, constant_null(module, choice->token->type));
        Inst *own = repeat(dispatcher, access, access, &masked, choice->options[i].resource);
        result = result ? emit_select(module, access, chosen, own, result) : own;
    }
    ir_replace(access, result);
}

static void repeat_in_cases(Dispatcher *dispatcher, Inst *access, const Choice *choice) {
    Module *module = dispatcher->module;
    const uint32_t count = choice->option_count;
    Inst *key = token_lane(module, access, choice, 0);
    if (block_is_loop(access->block)) cfg_split_loop_header(module, access->block);
    Block *header = access->block, *merge = cfg_split(module, access);

    Inst *branch = ir_allocate(module, OpSwitch, NULL, count + 1, count - 1);
    Inst *phi = ir_allocate(module, OpPhi, carrier_type(module, access->type), 2 * count, 0);
    branch->refs[0] = key;
    for (uint32_t i = 0; i < count; i++) {
        Block *body = block_create(module, dispatcher->function);
        Inst *leave = cfg_append_branch(module, body, merge);
        leave->location = access->location;
        branch->refs[i + 1] = body->label;
        if (i) ir_literals(branch)[i - 1] = choice->options[i].key;
        Inst *own = repeat(dispatcher, leave, access, choice, choice->options[i].resource);
        phi->refs[2 * i] = convert_width(module, leave, own, phi->type);
        phi->refs[2 * i + 1] = leave;
    }
    branch->location = phi->location = access->location;
    ir_append(header, branch);
    cfg_set_merge(module, header, merge, NULL);
    phi->flags = access->flags & FLAG_RELAXED;
    if (has_result(access)) ir_insert_before(access, phi);
    replace_access(access, convert_width(module, access, phi, access->type));
}

static void dispatch(Dispatcher *dispatcher, Inst *access) {
    Module *module = dispatcher->module;
    const Choice *choice = choice_in(dispatcher, access);
    if (choice->option_count <= 1) {
        // The check reports a resource that is never set.
        Inst *only = choice->option_count ? choice->options[0].resource : constant_undef(module, choice->subject->type);
        replace_access(access, repeat(dispatcher, access, access, choice, only));
        return;
    }
    if (!choice->is_uniform) access = sample_with_gradients(module, access);
    if (!choice->is_uniform && op_has(access->op, TRAIT_GRADIENT) && !type_is_aggregate(access->type))
        repeat_in_line(dispatcher, access, choice);
    else
        repeat_in_cases(dispatcher, access, choice);
}

void dispatch_choices(Module *module, Function *function, ChoiceVector choices) {
    const uint32_t uniform = mark_uniform(module, function);
    for (uint32_t i = 0; i < choices.count; i++) choices.items[i].is_uniform = choices.items[i].token->mark == uniform;
    Dispatcher dispatcher = {module, function, .mark = ir_new_mark(module)};
    for (uint32_t i = 0; i < choices.count; i++) {
        choices.items[i].subject->mark = dispatcher.mark;
        choices.items[i].subject->note.data = &choices.items[i];
    }
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) classify(&dispatcher, inst);
    // Last first, so that splitting a block moves each instruction once.
    while (dispatcher.accesses.count) dispatch(&dispatcher, VECTOR_POP(dispatcher.accesses));
}
