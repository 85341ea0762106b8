// What the passes rely on beyond the shape of single instructions: the kind of each id, structure and dominance.
// hone is not a validator, and checks nothing else.
#include "analysis/cfg.h"
#include "spirv/reader.h"

_Noreturn static void fail_operand(Module *module, const Inst *user, const Inst *operand, const char *cause) {
    context_fail(module->context, HONE_ERROR_INVALID, "id %u, an operand of Op%s, %s", operand->id,
                 op_spelling(user->op) ? op_spelling(user->op) : "ExtInst", cause);
}

static void require_label(Module *module, Inst *user, uint32_t index) {
    const Inst *label = user->refs[index] = ir_ref(user, index);
    if (label->op != OpLabel || label->block->function != user->block->function)
        fail_operand(module, user, label, "is not a block of this function");
}

// The index of the first ref that must be a label.
static uint32_t first_label(const Inst *inst) {
    return inst->op == OpSelectionMerge || inst->op == OpLoopMerge ? 0 : terminator_first_target(inst);
}

// `used_in` is where the value must be available: for a phi, at the end of a predecessor.
static void check_use(Reader *reader, Inst *user, uint32_t index, const Block *used_in) {
    Module *module = reader->module;
    const bool was_forward = user->refs[index]->op == OpReplaced;
    Inst *value = user->refs[index] = ir_ref(user, index);
    if (value->op == OpPlaceholder || value->op == OpFunction) { // only a function may be defined later
        if (!reader->module_checks.count || VECTOR_LAST(reader->module_checks) != user)
            VECTOR_PUSH(module->scratch, reader->module_checks, user);
        return;
    }
    if (!value->block) return;
    if (value->op == OpLabel || value->block->function != reader->function)
        fail_operand(module, user, value, "is not a value of this function");
    if (!used_in->reachable && was_forward && user->op != OpPhi &&
        !op_has(user->op, TRAIT_DEBUG)) // dominance rules out no cycle here
        fail_operand(module, user, value, "is used before its definition");
    if (!used_in->reachable || value->op == OpVariable) return;
    const bool too_late = was_forward && value->block == used_in && user->op != OpPhi;
    if (!too_late && value->block->reachable && block_dominates(value->block, used_in)) return;
    if (!op_has(user->op, TRAIT_DEBUG)) fail_operand(module, user, value, "is not defined on every path to that use");
    user->refs[index] = constant_undef(module, value->type);
}

static void check_phi(Reader *reader, Inst *phi) {
    Module *module = reader->module;
    const Block *block = phi->block;
    const uint32_t waiting = ir_new_mark(module);
    for (uint32_t i = 0; i < block->pred_count; i++) block->preds[i]->visit = waiting;
    uint32_t matched = 0;
    for (uint32_t i = 0; i + 1 < phi->ref_count; i += 2) {
        require_label(module, phi, i + 1);
        Block *parent = phi->refs[i + 1]->block;
        if (block->reachable && parent->reachable && parent->visit != waiting)
            fail_operand(module, phi, parent->label, "is not a predecessor, or is listed twice");
        matched += parent->reachable;
        parent->visit = 0;
        check_use(reader, phi, i, parent);
        phi->refs[i + 1] = parent->last;
    }
    if (phi->ref_count % 2 || (block->reachable && (matched != block->pred_count || !matched)))
        context_fail(module->context, HONE_ERROR_INVALID, "phi %%%u does not have one value for each predecessor",
                     phi->id);
}

// May `block` branch to `target` without heading a construct?
static bool is_exit(const Block *block, const Block *target) {
    const Block *loop = block->loop;
    if (loop && (target == loop || target == block_merge(loop) || target == block_continue(loop))) return true;
    return (block->switch_header && target == block_merge(block->switch_header)) ||
           (block->construct && target == block_merge(block->construct));
}

// Is `target` a case of the switch that `block` is directly in?
static bool is_fallthrough(const Block *block, const Block *target) {
    return block->switch_header && target->preds[0] == block->switch_header;
}

static bool is_structured_edge(const Block *block, const Block *target) {
    if (is_exit(block, target)) return target->index > block->index || block->in_own_continue;
    if (target->index <= block->index) return target == block && block_is_loop(block);
    if (block->merge) return target->construct == block || target == block_merge(block);
    return target->construct == block->construct && !target->is_merge;
}

static bool is_structured(const Block *block) {
    const uint32_t op = block->last->op;
    if (block->merge && op != OpBranchConditional && op != (block_is_loop(block) ? OpBranch : OpSwitch)) return false;
    if (!block->reachable) return true;
    if (block_is_loop(block) && block->pred_count > 1 && block->preds[block->pred_count - 2]->index >= block->index)
        return false; // two back edges
    const uint32_t count = block_successor_count(block);
    for (uint32_t i = 0; i < count; i++)
        if (!is_structured_edge(block, block_successor(block, i))) return false;
    if (block->merge || count < 2) return true;
    const Block *first = block_successor(block, 0);
    const Block *second = block_successor(block, 1);
    return op != OpSwitch && (first == second || is_exit(block, first) || is_exit(block, second) ||
                              is_fallthrough(block, first) || is_fallthrough(block, second));
}

static void check_structure(Module *module, const Function *function) {
    for (uint32_t i = 0; i < function->order.count; i++) {
        const Block *block = function->order.items[i];
        if (function->irreducible || !is_structured(block))
            context_fail(module->context, HONE_ERROR_INVALID, "the control flow at block %%%u is not structured",
                         block->label->id);
    }
}

static void check_signature(const Reader *reader, const Function *function) {
    const Inst *signature = ir_ref(function->inst, 0);
    if (signature->op != OpTypeFunction || signature->ref_count != function->params.count + 1)
        reader_fail(reader, "function %%%u does not match its type", function->inst->id);
}

void check_function(Reader *reader) {
    Module *module = reader->module;
    Function *function = reader->function;
    const InstVector checks = reader->local_checks;
    reader->local_checks.count = 0;
    check_signature(reader, function);
    if (!function->entry) return;
    for (uint32_t i = 0; i < checks.count; i++)
        for (uint32_t k = first_label(checks.items[i]); k < checks.items[i]->ref_count; k++)
            require_label(module, checks.items[i], k);
    cfg_compute(module, function);
    if (module->structured) check_structure(module, function);
    for (uint32_t i = 0; i < checks.count; i++) {
        Inst *inst = checks.items[i];
        if (inst->op == OpPhi) {
            check_phi(reader, inst);
            continue;
        }
        for (uint32_t k = 0, count = first_label(inst); k < count; k++) check_use(reader, inst, k, inst->block);
        if (inst->op == OpFunctionCall && inst->refs[0]->op != OpPlaceholder && inst->refs[0]->op != OpFunction)
            fail_operand(module, inst, inst->refs[0], "is not a function");
        if (inst->op == (function->inst->type->op == OpTypeVoid ? OpReturnValue : OpReturn))
            reader_fail(reader, "function %%%u returns the wrong kind of result", function->inst->id);
    }
}

// Checks the refs that could be resolved only at the end of the module.
static void check_late_refs(Module *module, Inst *inst) {
    const bool names_code = inst->op == OpFunctionCall || inst->op == OpEntryPoint;
    const bool is_mention =
        inst->op == OpExecutionMode || inst->op == OpExecutionModeId || is_debug_record(module, inst);
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const bool was_forward = inst->refs[i]->op == OpReplaced;
        Inst *ref = inst->refs[i] = ir_ref(inst, i);
        if (i == 0 && names_code) {
            if (ref->op != OpFunction) fail_operand(module, inst, ref, "is not a function");
            if (inst->op == OpEntryPoint) ref->function->is_entry_point = true;
        } else if (ref->op == OpFunction) {
            ref->function->address_taken |= !is_mention;
        } else if (ref->block && (was_forward || !inst->block || ref->block->function != inst->block->function)) {
            fail_operand(module, inst, ref, "belongs to a function that it is outside of");
        }
    }
    if (inst->op == OpFunctionCall && inst->ref_count != call_target(inst)->params.count + 1)
        fail_operand(module, inst, inst->refs[0], "takes a different number of arguments");
    if (inst->op == OpEntryPoint && !call_target(inst)->entry) fail_operand(module, inst, inst->refs[0], "has no body");
}

void check_module(Reader *reader) {
    Module *module = reader->module;
    if (reader->undefined)
        reader_fail(reader, "id %u is never defined: the module is truncated or malformed",
                    reader_undefined_id(reader));
    if (!module->settings.count) reader_fail(reader, "the module is truncated: it has no OpMemoryModel");
    if (!module->entry_points.count && !module_has_capability(module, CapabilityLinkage))
        reader_fail(reader, "the module has no entry point, and is not a library: it may be truncated");
    for (uint32_t i = 0; i < module->entry_points.count; i++) check_late_refs(module, module->entry_points.items[i]);
    for (uint32_t i = 0; i < reader->module_checks.count; i++)
        if (reader->module_checks.items[i]->op != OpReplaced) check_late_refs(module, reader->module_checks.items[i]);
}
