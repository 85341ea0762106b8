// usage: from_cpp [refused] < INPUT > OUTPUT
// Drives spvtools::Optimizer as DXC does.
#include <spirv-tools/optimizer.hpp>

#include <cstdio>

struct spvtools::opt::DescriptorSetAndBinding {
    uint32_t descriptor_set, binding;
};

int main(int count, char **) {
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
    if (count > 1) optimizer.RegisterPass(spvtools::CreateLoopUnswitchPass());
    if (!optimizer.Run(module.data(), module.size(), &module, options)) return 1;
    std::fwrite(module.data(), sizeof(uint32_t), module.size(), stdout);
#ifdef HONE_HAS_SPIRV_TOOLS_HEADERS
    // The rest of SPIRV-Tools still works beside it.
    return !spvtools::SpirvTools(SPV_ENV_VULKAN_1_3).Validate(module);
#endif
}
