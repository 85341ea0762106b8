// usage: from_cpp [refused|outputs] < INPUT > OUTPUT
// Drives spvtools::Optimizer as DXC does.
#include <spirv-tools/optimizer.hpp>

#include <cstdio>

struct spvtools::opt::DescriptorSetAndBinding {
    uint32_t descriptor_set, binding;
};

// As glslang links two stages by hand; here the module's own inputs stand for those of the next stage.
static bool drop_unread_outputs(std::vector<uint32_t> &module) {
    std::unordered_set<uint32_t> locations, built_ins;
    spvtools::Optimizer analysis(SPV_ENV_VULKAN_1_3), removal(SPV_ENV_VULKAN_1_3);
    analysis.RegisterPass(spvtools::CreateAnalyzeLiveInputPass(&locations, &built_ins));
    if (!analysis.Run(module.data(), module.size(), &module)) return false;
    removal.RegisterPass(spvtools::CreateEliminateDeadOutputStoresPass(&locations, &built_ins))
        .RegisterPass(spvtools::CreateAggressiveDCEPass(false, true));
    return removal.Run(module.data(), module.size(), &module);
}

int main(int count, char **words) {
    std::vector<uint32_t> module(1 << 16);
    module.resize(std::fread(module.data(), sizeof(uint32_t), module.size(), stdin));
    spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
    optimizer.SetMessageConsumer([](spv_message_level_t, const char *, const spv_position_t &, const char *message) {
        std::fprintf(stderr, "%s\n", message);
    });
    spvtools::OptimizerOptions options;
    options.set_run_validator(false);
    options.set_max_id_bound(kDefaultMaxIdBound * 4);
    optimizer.RegisterPerformancePasses(true)
        .RegisterPass(spvtools::CreateReduceLoadSizePass(1.1))
        .RegisterPass(spvtools::CreateSplitCombinedImageSamplerPass())
        .RegisterPass(spvtools::CreateConvertToSampledImagePass({{0, 1}}))
        .RegisterPass(spvtools::CreateTrimCapabilitiesPass());
    const std::string mode = count > 1 ? words[1] : "";
    if (mode == "outputs" && !drop_unread_outputs(module)) return 1;
    if (mode == "refused") optimizer.RegisterPass(spvtools::CreateLoopUnswitchPass());
    if (!optimizer.Run(module.data(), module.size(), &module, options)) return 1;
    std::fwrite(module.data(), sizeof(uint32_t), module.size(), stdout);
#ifdef HONE_HAS_SPIRV_TOOLS_HEADERS
    // The rest of SPIRV-Tools still works beside it.
    return !spvtools::SpirvTools(SPV_ENV_VULKAN_1_3).Validate(module);
#endif
}
