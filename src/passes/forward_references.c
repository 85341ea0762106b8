// --fix-opextinst-opcodes gives a non-semantic declaration the forward-reference opcode exactly when it needs it.
//
//     %1 = OpExtInst ... %2          %1 = OpExtInstWithForwardRefsKHR ... %2
//     %2 = OpExtInst ... %1    =>    %2 = OpExtInst ... %1
#include "passes/common.h"

void fix_forward_references(Module *module) {
    const uint32_t declared = ir_new_mark(module);
    bool any = false;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Inst *inst = module->globals.items[i];
        if (op_is_ext_inst(inst->op) && is_non_semantic(ir_ref(inst, 0))) {
            inst->op = OpExtInst;
            for (uint32_t k = 1; k < inst->ref_count; k++)
                if (op_is_ext_inst(ir_ref(inst, k)->op) && ir_ref(inst, k)->mark != declared)
                    inst->op = OpExtInstWithForwardRefsKHR;
            any |= inst->op != OpExtInst;
        }
        inst->mark = declared;
    }
    (any ? module_add_extension : remove_extension)(module, "SPV_KHR_relaxed_extended_instruction");
}
