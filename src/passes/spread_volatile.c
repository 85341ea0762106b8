// --spread-volatile-semantics marks the built-ins that can change while a shader runs, as Vulkan requires: the subgroup
// ones in ray tracing, and HelperInvocation from SPIR-V 1.6 on. Under the Vulkan memory model their loads are marked.
//
//     OpDecorate %size BuiltIn SubgroupSize    =>    OpDecorate %size BuiltIn SubgroupSize
//                                                    OpDecorate %size Volatile
#include "passes/common.h"

static bool can_change(const Module *module, uint32_t model, uint32_t built_in) {
    switch (built_in) {
    case BuiltInHelperInvocation: return model == ExecutionModelFragment && module->version >= SPIRV_VERSION(1, 6);
    case BuiltInRayTmaxKHR: return model == ExecutionModelIntersectionKHR;
    case BuiltInSMIDNV:
    case BuiltInWarpIDNV:
    case BuiltInSubgroupSize:
    case BuiltInSubgroupLocalInvocationId:
    case BuiltInSubgroupEqMask:
    case BuiltInSubgroupGeMask:
    case BuiltInSubgroupGtMask:
    case BuiltInSubgroupLeMask:
    case BuiltInSubgroupLtMask:
        return model >= ExecutionModelRayGenerationKHR && model <= ExecutionModelCallableKHR &&
               model != ExecutionModelAnyHitKHR;
    default: return false;
    }
}

void spread_volatile(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    const bool on_loads = ir_literal(memory_model_of(module), 1) == MemoryModelVulkan;
    const uint32_t changing = ir_new_mark(module);
    bool any = false;
    for (uint32_t i = 0; i < module->entry_points.count; i++) {
        const Inst *entry = module->entry_points.items[i];
        for (uint32_t k = 1; ir_is_live(entry) && k < entry->ref_count; k++) {
            Inst *variable = ir_ref(entry, k);
            const uint32_t built_in = decoration_value(module, variable, NO_MEMBER, DecorationBuiltIn, ABSENT);
            if (!can_change(module, ir_literal(entry, 0), built_in)) continue;
            variable->mark = changing;
            any = true;
            if (!on_loads && !is_decorated(module, variable, DecorationVolatile))
                decoration_add(module, variable, NO_MEMBER, LITERALS(DecorationVolatile));
        }
    }
    if (!any || !on_loads) return;
    const InstVector list = list_code(module);
    for (uint32_t i = 0; i < list.count; i++)
        if (list.items[i]->op == OpLoad && pointer_root(ir_ref(list.items[i], 0))->mark == changing)
            add_access_bits(module, list.items[i], MemoryAccessVolatile, NULL);
}
