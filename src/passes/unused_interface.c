// --remove-unused-interface-variables leaves in each entry point's list only the variables that its code uses.
//
//     OpEntryPoint Vertex %main "main" %used %unused    =>    OpEntryPoint Vertex %main "main" %used
#include "passes/common.h"

void remove_unused_interface(Module *module, const hone_options *options, const char *argument) {
    (void)argument;
    for (uint32_t i = 0; i < module->entry_points.count && !options->preserve_interface; i++) {
        const Inst *entry = module->entry_points.items[i];
        if (!ir_is_live(entry)) continue;
        const uint32_t used = ir_new_mark(module);
        list_reached(module, entry, used);
        InstVector kept = {0};
        for (uint32_t k = 0; k < entry->ref_count; k++)
            if (ir_ref(entry, k)->mark == used) VECTOR_PUSH(module->scratch, kept, ir_ref(entry, k));
        module->entry_points.items[i] =
            ir_create(module, OpEntryPoint, NULL, (Refs){kept.items, kept.count}, literals_from(entry, 0));
    }
}
