// Front ends pass every argument in a variable of its own. Where the callee only reads it, the value will do, and
// promote then removes the variable on both sides.
//
//     param = a + 1;
//     f(&param);          =>   f(a + 1);
//
// A function that is about to be copied to each call also keeps a number that it changes in a variable of its own, and
// stores it on returning. It is then promoted once, and not in every copy.
#include "analysis/cfg.h"
#include "ir/types.h"
#include "opt/inline.h"
#include "opt/options.h"

// A larger value, or one that is indexed at run time, may live in memory on the device, and would be copied.
enum { MAX_LEAVES = 16 };

static bool could_be_value(const Inst *param) {
    const Inst *pointee = type_pointee(param->type);
    return pointee && type_storage_class(param->type) == StorageClassFunction && !(param->flags & FLAG_DECORATED) &&
           !(pointee->flags & (FLAG_OPAQUE | FLAG_VOLATILE)) && !type_pointee(pointee) &&
           pointee->extent.leaves <= MAX_LEAVES;
}

static bool only_reads(const Inst *inst) {
    if (inst->op == OpLoad) return access_is_plain(inst);
    if (!op_is_access_chain(inst->op)) return op_has(inst->op, TRAIT_DEBUG);
    for (uint32_t i = 1; i < inst->ref_count; i++)
        if (!is_constant(ir_ref(inst, i))) return false;
    return true;
}

// Leaves `mark` on the parameters that are only loaded and stored. The note of each says whether it is stored.
static void mark_plain_parameters(const Function *function, uint32_t mark) {
    for (uint32_t i = 0; i < function->params.count; i++) {
        if (could_be_value(function->params.items[i])) function->params.items[i]->mark = mark;
        function->params.items[i]->note.number = false;
    }
    for (uint32_t b = 0; b < function->order.count; b++)
        for (const Inst *inst = function->order.items[b]->first; inst; inst = inst->next) {
            if (only_reads(inst)) continue;
            for (uint32_t i = 0; i < inst->ref_count; i++) {
                Inst *root = pointer_root(ir_ref(inst, i));
                if (root->mark != mark) continue;
                root->note.number = true;
                if (inst->op != OpStore || i || !access_is_plain(inst)) root->mark = 0;
            }
        }
}

static Inst *find_return(const Function *function) {
    for (uint32_t i = function->order.count; i-- > 0;)
        if (is_return(function->order.items[i]->last)) return function->order.items[i]->last;
    return NULL;
}

void take_parameters_by_value(InlinePlan *plan, Function *function, bool will_be_copied) {
    Module *module = plan->module;
    Callee *callee = plan_of(plan, function);
    if (!module->structured || plan->graph.nodes[function->index].pinned || !function->params.count) return;
    if (callee->arguments_overlap || (plan->engines & ENGINE_LEGALIZE && callee->illegal_argument)) return;
    cfg_update(module, function);
    const uint32_t mark = ir_new_mark(module);
    mark_plain_parameters(function, mark);
    Inst *exit = will_be_copied && !callee->illegal_argument ? find_return(function) : NULL;
    Inst *signature = ir_clone(module, ir_ref(function->inst, 0));
    for (uint32_t i = 0; i < function->params.count; i++) {
        Inst *pointer = function->params.items[i], *type = type_pointee(pointer->type);
        const bool is_written = pointer->note.number;
        if (pointer->mark != mark || (is_written && (!exit || type_is_aggregate(type)))) continue;
        Inst *param = function->params.items[i] = ir_clone(module, pointer);
        param->block = pointer->block;
        Inst *variable = ir_add_local(module, function, type), *start = block_first_code(function->entry);
        variable->flags = pointer->flags & FLAG_RELAXED;
        Inst *value = is_written ? ir_emit_load(module, start, param) : param;
        ir_emit(module, start, OpStore, NULL, REFS(variable, value), NO_LITERALS)->location = 0;
        ir_forward(pointer, variable);
        if (is_written) {
            ir_emit_store(module, exit, param, ir_emit_load(module, exit, variable));
        } else {
            param->type = signature->refs[i + 1] = type;
            callee->takes_values = true;
        }
    }
    if (callee->takes_values && !will_be_copied)
        function->inst->refs[0] = ir_intern(module, OpTypeFunction, NULL, refs_from(signature, 0), NO_LITERALS);
}

void load_arguments(Module *module, Inst *call) {
    const InstVector params = call_target(call)->params;
    for (uint32_t i = 0; i < params.count; i++) {
        Inst *argument = ir_ref(call, i + 1);
        if (!type_pointee(argument->type) || type_storage_class(params.items[i]->type) != NOT_A_POINTER) continue;
        call->refs[i + 1] = ir_emit(module, call, OpLoad, params.items[i]->type, REFS(argument), NO_LITERALS);
    }
}

// Two pointers of one call may lead to the same memory unless all but one are distinct variables.
bool arguments_may_overlap(Module *module, const Inst *call) {
    const uint32_t mark = ir_new_mark(module);
    uint32_t unknown = 0;
    for (uint32_t i = 1; i < call->ref_count; i++) {
        if (type_storage_class(ir_ref(call, i)->type) != StorageClassFunction) continue;
        Inst *root = pointer_root(ir_ref(call, i));
        if (root->op != OpVariable && (root->op != OpFunctionParameter || ++unknown > 1)) return true;
        if (root->mark == mark) return true;
        root->mark = mark;
    }
    return false;
}
