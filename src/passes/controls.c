// Flags that only turn a hint or an execution mode on or off.
//
//     %f = OpFunction %void DontInline %type    =>    %f = OpFunction %void None %type
#include "passes/common.h"

#define RECONVERGENCE_EXTENSION "SPV_KHR_maximal_reconvergence"

void remove_dont_inline(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    for (uint32_t i = 0; i < module->functions.count; i++)
        ir_literals(module->functions.items[i]->inst)[0] &= ~(uint32_t)FunctionControlDontInline;
}

// Vulkan lets ray tracing put invocations into new subgroups at these.
static bool repacks(uint32_t op) {
    switch (op) {
    case OpTraceRayKHR:
    case OpTraceRayMotionNV:
    case OpReorderThreadWithHintNV:
    case OpReorderThreadWithHitObjectNV:
    case OpReorderThreadWithHintEXT:
    case OpReorderThreadWithHitObjectEXT:
    case OpHitObjectTraceRayEXT:
    case OpHitObjectReorderExecuteShaderEXT:
    case OpHitObjectTraceReorderExecuteEXT:
    case OpHitObjectTraceRayMotionEXT:
    case OpHitObjectTraceMotionReorderExecuteEXT:
    case OpReportIntersectionKHR:
    case OpExecuteCallableKHR: return true;
    default: return false;
    }
}

// Lanes must then stay together until a conditional parts them, and rejoin only where a construct says so.
static void check_reconvergence(Module *module, const Inst *entry) {
    const InstVector code = list_reached(module, entry, ir_new_mark(module));
    for (uint32_t i = 0; i < code.count; i++) {
        const Inst *inst = code.items[i];
        const Block *block = inst->block;
        if (repacks(inst->op))
            ir_fail_at(module, inst, HONE_ERROR_UNSUPPORTED,
                       "maximal reconvergence does not allow an instruction that repacks invocations");
        if (!block || inst != block->last || !block->reachable) continue;
        const bool may_join = block->is_merge || block->is_continue || block_is_loop(block) ||
                              (block->pred_count && block->preds[0]->last->op == OpSwitch);
        if ((block->pred_count > 1 && !may_join) ||
            (inst->op == OpBranchConditional && ir_ref(inst, 1) == ir_ref(inst, 2)))
            ir_fail_at(module, inst, HONE_ERROR_UNSUPPORTED,
                       "maximal reconvergence does not allow the branches into or out of block %%%u", block->label->id);
    }
}

void set_maximal_reconvergence(Module *module, const hone_options *options, const char *argument) {
    (void)options;
    for (uint32_t i = 0; i < module->modes.count; i++)
        if (ir_literal(module->modes.items[i], 0) == ExecutionModeMaximallyReconvergesKHR)
            module->modes.items[i]->op = OpNop;
    remove_extension(module, RECONVERGENCE_EXTENSION);
    if (strcmp(argument, "remove") == 0) return;

    for (uint32_t i = 0; i < module->entry_points.count; i++)
        check_reconvergence(module, module->entry_points.items[i]);
    const uint32_t done = ir_new_mark(module); // entry points may share a function
    for (uint32_t i = 0; i < module->entry_points.count; i++) {
        Inst *function = ir_ref(module->entry_points.items[i], 0);
        if (!ir_is_live(module->entry_points.items[i]) || function->mark == done) continue;
        function->mark = done;
        Inst *mode =
            ir_create(module, OpExecutionMode, NULL, REFS(function), LITERALS(ExecutionModeMaximallyReconvergesKHR));
        VECTOR_PUSH(module->arena, module->modes, mode);
        module_add_extension(module, RECONVERGENCE_EXTENSION);
    }
}
