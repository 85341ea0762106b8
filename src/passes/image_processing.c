// QCOM's image processing wants a decoration on the very pointer that each of its images is loaded through. Passes make
// such pointers anew, so the decorations are put back from the uses.
//
//     %t = OpLoad %element                    OpDecorate %element BlockMatchTextureQCOM
//     OpImageBlockMatchSADQCOM %t ...   =>
#include "passes/common.h"

static void decorate_source(Module *module, const Inst *handle, uint32_t decoration) {
    if (handle->op == OpSampledImage) handle = ir_ref(handle, decoration == DecorationBlockMatchSamplerQCOM);
    if (handle->op == OpLoad && !is_decorated(module, ir_ref(handle, 0), decoration))
        decoration_add(module, ir_ref(handle, 0), NO_MEMBER, LITERALS(decoration));
}

void decorate_processed_images(Module *module) {
    if (!module_has_capability(module, CapabilityTextureSampleWeightedQCOM) &&
        !module_has_capability(module, CapabilityTextureBlockMatchQCOM) &&
        !module_has_capability(module, CapabilityTextureBlockMatch2QCOM))
        return;
    const InstVector list = list_code(module);
    for (uint32_t i = 0; i < list.count; i++) {
        const Inst *inst = list.items[i];
        const uint32_t op = inst->op;
        if (op == OpImageSampleWeightedQCOM) decorate_source(module, ir_ref(inst, 2), DecorationWeightTextureQCOM);
        const bool has_window = op == OpImageBlockMatchWindowSSDQCOM || op == OpImageBlockMatchWindowSADQCOM;
        const bool matches = has_window || op == OpImageBlockMatchSSDQCOM || op == OpImageBlockMatchSADQCOM ||
                             op == OpImageBlockMatchGatherSSDQCOM || op == OpImageBlockMatchGatherSADQCOM;
        for (uint32_t k = 0; matches && k <= 2; k += 2) { // the target and the reference
            decorate_source(module, ir_ref(inst, k), DecorationBlockMatchTextureQCOM);
            if (has_window) decorate_source(module, ir_ref(inst, k), DecorationBlockMatchSamplerQCOM);
        }
    }
}
