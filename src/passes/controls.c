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

void set_maximal_reconvergence(Module *module, const hone_options *options, const char *argument) {
    (void)options;
    for (uint32_t i = 0; i < module->modes.count; i++)
        if (ir_literal(module->modes.items[i], 0) == ExecutionModeMaximallyReconvergesKHR)
            module->modes.items[i]->op = OpNop;
    remove_extension(module, RECONVERGENCE_EXTENSION);
    if (strcmp(argument, "remove") == 0) return;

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
