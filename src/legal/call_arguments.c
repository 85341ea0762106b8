// Without variable pointers, a pointer argument must be a whole variable. A part of one is copied in and out instead.
//
//     call %f, %array[2]                =>    store %copy, (load %array[2])
//                                             call %f, %copy
//                                             store %array[2], (load %copy)
#include "legal/copies.h"
#include "legal/legal.h"
#include "passes/common.h"

static void copy_arguments(Module *module, Inst *call) {
    Inst *after = call->next;
    for (uint32_t i = 1; i < call->ref_count; i++) {
        Inst *part = ir_ref(call, i);
        const Inst *type = call_target(call)->params.items[i - 1]->type;
        Inst *pointee = type_pointee(type);
        if (!op_is_access_chain(part->op) || !type_pointee(part->type) || !pointee || pointee->flags & FLAG_OPAQUE ||
            type_storage_class(type) != StorageClassFunction)
            continue;
        call->refs[i] = ir_add_local(module, call->block->function, pointee);
        emit_copy(module, call, call->refs[i], part);
        if (!is_unchanging(module, pointer_root(part))) emit_copy(module, after, part, call->refs[i]);
    }
}

void fix_call_arguments(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    const InstVector list = list_code(module);
    for (uint32_t i = 0; i < list.count; i++)
        if (list.items[i]->op == OpFunctionCall) copy_arguments(module, list.items[i]);
}
