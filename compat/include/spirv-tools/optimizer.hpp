// spvtools::Optimizer on hone. Put this folder's parent first on the include path, and link hone-spirv-tools before
// any library of SPIRV-Tools. Every pass is a flag of `hone opt`; one that hone refuses makes Run fail with the reason.
#ifndef HONE_SPIRV_TOOLS_OPTIMIZER_HPP
#define HONE_SPIRV_TOOLS_OPTIMIZER_HPP

#include "hone_libspirv.h"

#include <functional>
#include <map>
#include <memory>
#include <ostream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#ifdef HONE_HAS_SPIRV_TOOLS_HEADERS
#include <spirv-tools/libspirv.hpp>
#endif

namespace spvtools {

namespace opt {
struct DescriptorSetAndBinding; // the caller defines it, with the members descriptor_set and binding
}

// The namespace keeps these symbols apart from those of SPIRV-Tools' optimiser, which a program may link as well.
inline namespace on_hone {

#ifndef HONE_HAS_SPIRV_TOOLS_HEADERS
using MessageConsumer = std::function<void(spv_message_level_t, const char *, const spv_position_t &, const char *)>;

class OptimizerOptions {
  public:
    operator spv_optimizer_options() const { return handle.get(); }
    void set_run_validator(bool run) { spvOptimizerOptionsSetRunValidator(*this, run); }
    void set_max_id_bound(uint32_t bound) { spvOptimizerOptionsSetMaxIdBound(*this, bound); }
    void set_preserve_bindings(bool keep) { spvOptimizerOptionsSetPreserveBindings(*this, keep); }
    void set_preserve_spec_constants(bool keep) { spvOptimizerOptionsSetPreserveSpecConstants(*this, keep); }

  private:
    std::shared_ptr<spv_optimizer_options_t> handle{spvOptimizerOptionsCreate(), spvOptimizerOptionsDestroy};
};
#endif

class Optimizer {
  public:
    struct PassToken {
        PassToken(std::initializer_list<std::string> its_flags = {}) : flags(its_flags) {}
        std::vector<std::string> flags;
        std::unordered_set<uint32_t> *live_inputs = nullptr; // to be filled from the result
    };

    explicit Optimizer(spv_target_env env) : handle(spvOptimizerCreate(env), spvOptimizerDestroy) {}

    void SetMessageConsumer(MessageConsumer consumer) { listener = std::move(consumer); }
    const MessageConsumer &consumer() const { return listener; }
    void SetTargetEnv(spv_target_env) {} // the output keeps the input's SPIR-V version

    Optimizer &RegisterPass(PassToken &&pass) {
        for (const std::string &flag : pass.flags)
            if (!add(flag) && refusal.empty()) refusal = message();
        if (pass.live_inputs) live_inputs = pass.live_inputs;
        return *this;
    }

    Optimizer &RegisterPerformancePasses(bool preserve_interface = false) { return recipe("-O", preserve_interface); }
    Optimizer &RegisterSizePasses(bool preserve_interface = false) { return recipe("-Os", preserve_interface); }
    Optimizer &RegisterLegalizationPasses(bool preserve_interface = false) {
        return recipe("--legalize-hlsl", preserve_interface);
    }

    bool RegisterPassFromFlag(const std::string &flag, bool preserve_interface = false) {
        return ((!preserve_interface || add("--preserve-interface")) && add(flag)) || fail(message());
    }

    bool RegisterPassesFromFlags(const std::vector<std::string> &flags, bool preserve_interface = false) {
        for (const std::string &flag : flags)
            if (!RegisterPassFromFlag(flag, preserve_interface)) return false;
        return true;
    }

    bool FlagHasValidForm(const std::string &flag) const {
        return flag == "-O" || flag == "-Os" || (flag.size() > 2 && flag.compare(0, 2, "--") == 0) ||
               fail("'" + flag + "' is not a flag");
    }

    // The flags registered so far, without their dashes.
    std::vector<const char *> GetPassNames() const {
        std::vector<const char *> names;
        for (const std::string &flag : registered) names.push_back(flag.c_str() + flag.find_first_not_of('-'));
        return names;
    }

    Optimizer &SetPrintAll(std::ostream *out) { return out ? RegisterPass({"--print-all"}) : *this; }
    Optimizer &SetTimeReport(std::ostream *out) { return out ? RegisterPass({"--time-report"}) : *this; }
    Optimizer &SetValidateAfterAll(bool on) { return on ? RegisterPass({"--validate-after-all"}) : *this; }

    // `words` may point into `result`, which stays as it was after an error.
    bool Run(const uint32_t *words, size_t word_count, std::vector<uint32_t> *result,
             spv_optimizer_options options = nullptr) const {
        if (!refusal.empty()) return fail(refusal);
        spv_binary made = nullptr;
        if (!handle || spvOptimizerRun(handle.get(), words, word_count, &made, options) != SPV_SUCCESS)
            return fail(message());
        const std::unique_ptr<spv_binary_t, void (*)(spv_binary)> binary(made, spvBinaryDestroy);
        if (live_inputs) {
            size_t count = 0;
            const uint32_t *locations = hone_spv_live_inputs(handle.get(), made, &count);
            if (!locations) return fail(message());
            live_inputs->insert(locations, locations + count);
        }
        result->assign(binary->code, binary->code + binary->wordCount);
        return true;
    }

    bool Run(const uint32_t *words, size_t word_count, std::vector<uint32_t> *result, spv_validator_options,
             bool /* skip_validation */) const {
        return Run(words, word_count, result);
    }

  private:
    std::unique_ptr<spv_optimizer_t, void (*)(spv_optimizer_t *)> handle;
    MessageConsumer listener;
    std::vector<std::string> registered;
    std::unordered_set<uint32_t> *live_inputs = nullptr;
    std::string refusal; // of a pass whose caller could not be told

    const char *message() const { return handle ? hone_spv_optimizer_message(handle.get()) : "out of memory"; }

    bool fail(const std::string &why) const {
        if (listener) listener(SPV_MSG_ERROR, "", spv_position_t{0, 0, 0}, why.c_str());
        return false;
    }

    bool add(const std::string &flag) {
        if (!handle || !spvOptimizerRegisterPassFromFlag(handle.get(), flag.c_str())) return false;
        registered.push_back(flag);
        return true;
    }

    Optimizer &recipe(const char *flag, bool preserve_interface) {
        if (preserve_interface) RegisterPass({"--preserve-interface"});
        return RegisterPass({flag});
    }
};

// ---- Passes without arguments ----

#define HONE_PASS(name, flag)                                                                                          \
    inline Optimizer::PassToken name() { return {flag}; }
HONE_PASS(CreateAmdExtToKhrPass, "--amd-ext-to-khr")
HONE_PASS(CreateBlockMergePass, "--merge-blocks")
HONE_PASS(CreateCCPPass, "--ccp")
HONE_PASS(CreateCFGCleanupPass, "--cfg-cleanup")
HONE_PASS(CreateCanonicalizeIdsPass, "--canonicalize-ids")
HONE_PASS(CreateCodeSinkingPass, "--code-sink")
HONE_PASS(CreateCombineAccessChainsPass, "--combine-access-chains")
HONE_PASS(CreateCompactIdsPass, "--compact-ids")
HONE_PASS(CreateConvertRelaxedToHalfPass, "--convert-relaxed-to-half")
HONE_PASS(CreateConvertToUntypedPass, "--convert-to-untyped")
HONE_PASS(CreateCopyPropagateArraysPass, "--copy-propagate-arrays")
HONE_PASS(CreateDeadBranchElimPass, "--eliminate-dead-branches")
HONE_PASS(CreateDeadInsertElimPass, "--eliminate-dead-inserts")
HONE_PASS(CreateDeadVariableEliminationPass, "--eliminate-dead-variables")
HONE_PASS(CreateDescriptorArrayScalarReplacementPass, "--descriptor-array-scalar-replacement")
HONE_PASS(CreateDescriptorCompositeScalarReplacementPass, "--descriptor-composite-scalar-replacement")
HONE_PASS(CreateDescriptorScalarReplacementPass, "--descriptor-scalar-replacement")
HONE_PASS(CreateEliminateDeadConstantPass, "--eliminate-dead-const")
HONE_PASS(CreateEliminateDeadFunctionsPass, "--eliminate-dead-functions")
HONE_PASS(CreateEliminateDeadInputComponentsPass, "--eliminate-dead-input-components=any-stage")
HONE_PASS(CreateEliminateDeadInputComponentsSafePass, "--eliminate-dead-input-components")
HONE_PASS(CreateEliminateDeadMembersPass, "--eliminate-dead-members")
HONE_PASS(CreateEliminateDeadOutputComponentsPass, "--eliminate-dead-output-components")
HONE_PASS(CreateFixFuncCallArgumentsPass, "--fix-func-call-param")
HONE_PASS(CreateFixStorageClassPass, "--fix-storage-class")
HONE_PASS(CreateFlattenDecorationPass, "--flatten-decorations")
HONE_PASS(CreateFoldSpecConstantOpAndCompositePass, "--fold-spec-const-op-composite")
HONE_PASS(CreateFreezeSpecConstantValuePass, "--freeze-spec-const")
HONE_PASS(CreateGraphicsRobustAccessPass, "--graphics-robust-access")
HONE_PASS(CreateIfConversionPass, "--if-conversion")
HONE_PASS(CreateInlineExhaustivePass, "--inline-entry-points-exhaustive")
HONE_PASS(CreateInlineOpaquePass, "--inline-entry-points-opaque")
HONE_PASS(CreateInsertExtractElimPass, "--eliminate-insert-extract")
HONE_PASS(CreateInterfaceVariableScalarReplacementPass, "--interface-variable-scalar-replacement")
HONE_PASS(CreateInterpolateFixupPass, "--interpolate-fixup")
HONE_PASS(CreateInvocationInterlockPlacementPass, "--dedupe-interlock-invocation")
HONE_PASS(CreateLegalizeMultidimArrayPass, "--legalize-multidim-array")
HONE_PASS(CreateLocalAccessChainConvertPass, "--convert-local-access-chains")
HONE_PASS(CreateLocalMultiStoreElimPass, "--eliminate-local-multi-store")
HONE_PASS(CreateLocalRedundancyEliminationPass, "--local-redundancy-elimination")
HONE_PASS(CreateLocalSingleBlockLoadStoreElimPass, "--eliminate-local-single-block")
HONE_PASS(CreateLocalSingleStoreElimPass, "--eliminate-local-single-store")
HONE_PASS(CreateLoopInvariantCodeMotionPass, "--loop-invariant-code-motion")
HONE_PASS(CreateLoopPeelingPass, "--loop-peeling")
HONE_PASS(CreateLoopUnswitchPass, "--loop-unswitch")
HONE_PASS(CreateMergeReturnPass, "--merge-return")
HONE_PASS(CreateOpExtInstWithForwardReferenceFixupPass, "--fix-opextinst-opcodes")
HONE_PASS(CreatePrivateToLocalPass, "--private-to-local")
HONE_PASS(CreateRedundancyEliminationPass, "--redundancy-elimination")
HONE_PASS(CreateRelaxFloatOpsPass, "--relax-float-ops")
HONE_PASS(CreateRemoveDontInlinePass, "--remove-dont-inline")
HONE_PASS(CreateRemoveDuplicatesPass, "--remove-duplicates")
HONE_PASS(CreateRemoveUnusedInterfaceVariablesPass, "--remove-unused-interface-variables")
HONE_PASS(CreateReplaceDescArrayAccessUsingVarIndexPass, "--replace-desc-array-access-using-var-index")
HONE_PASS(CreateReplaceInvalidOpcodePass, "--replace-invalid-opcode")
HONE_PASS(CreateResolveBindingConflictsPass, "--resolve-binding-conflicts")
HONE_PASS(CreateSSARewritePass, "--ssa-rewrite")
HONE_PASS(CreateSimplificationPass, "--simplify-instructions")
HONE_PASS(CreateSplitCombinedImageSamplerPass, "--split-combined-image-sampler")
HONE_PASS(CreateSpreadVolatileSemanticsPass, "--spread-volatile-semantics")
HONE_PASS(CreateStrengthReductionPass, "--strength-reduction")
HONE_PASS(CreateStripDebugInfoPass, "--strip-debug")
HONE_PASS(CreateStripNonSemanticInfoPass, "--strip-nonsemantic")
HONE_PASS(CreateStripReflectInfoPass, "--strip-reflect")
HONE_PASS(CreateTrimCapabilitiesPass, "--trim-capabilities")
HONE_PASS(CreateUnifyConstantPass, "--unify-const")
HONE_PASS(CreateUpgradeMemoryModelPass, "--upgrade-memory-model")
HONE_PASS(CreateVectorDCEPass, "--vector-dce")
HONE_PASS(CreateWorkaround1209Pass, "--workaround-1209")
HONE_PASS(CreateWrapOpKillPass, "--wrap-opkill")
#undef HONE_PASS

// These do nothing in SPIRV-Tools either.
inline Optimizer::PassToken CreateNullPass() { return {}; }
inline Optimizer::PassToken CreatePropagateLineInfoPass() { return {}; }
inline Optimizer::PassToken CreateRedundantLineInfoElimPass() { return {}; }

// ---- Passes with arguments ----

inline Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface = false, bool remove_outputs = false) {
    Optimizer::PassToken pass{"--eliminate-dead-code-aggressive"};
    if (preserve_interface) pass.flags.push_back("--preserve-interface");
    if (remove_outputs) pass.flags.push_back("--remove-unused-interface-variables");
    return pass;
}

inline Optimizer::PassToken CreateScalarReplacementPass(uint32_t size_limit = 0) {
    return {"--scalar-replacement=" + std::to_string(size_limit)};
}

inline Optimizer::PassToken CreateReduceLoadSizePass(double threshold = 0.9) {
    // In whole numbers, since the locale decides how a fraction is printed.
    const long long millionths = static_cast<long long>(threshold * 1e6 + 0.5);
    return {"--reduce-load-size=" + std::to_string(millionths / 1000000) + "." +
            std::to_string(1000000 + millionths % 1000000).substr(1)};
}

inline Optimizer::PassToken CreateLoopUnrollPass(bool fully, int factor = 0) {
    return {fully ? "--loop-unroll" : "--loop-unroll-partial=" + std::to_string(factor)};
}

inline Optimizer::PassToken CreateLoopFissionPass(size_t limit) { return {"--loop-fission=" + std::to_string(limit)}; }
inline Optimizer::PassToken CreateLoopFusionPass(size_t limit) { return {"--loop-fusion=" + std::to_string(limit)}; }

inline Optimizer::PassToken CreateStructPackingPass(const char *name, const char *rule) {
    return {std::string("--struct-packing=") + name + ":" + rule};
}

inline Optimizer::PassToken CreateSwitchDescriptorSetPass(uint32_t from, uint32_t to) {
    return {"--switch-descriptorset=" + std::to_string(from) + ":" + std::to_string(to)};
}

inline Optimizer::PassToken CreateModifyMaximalReconvergencePass(bool add) {
    return {std::string("--modify-maximal-reconvergence=") + (add ? "add" : "remove")};
}

template <typename Pair = opt::DescriptorSetAndBinding>
Optimizer::PassToken CreateConvertToSampledImagePass(const std::vector<Pair> &pairs) {
    std::string text;
    for (const Pair &pair : pairs)
        text += std::to_string(pair.descriptor_set) + ":" + std::to_string(pair.binding) + " ";
    return pairs.empty() ? CreateNullPass() : Optimizer::PassToken{"--convert-to-sampled-image=" + text};
}

inline Optimizer::PassToken
CreateSetSpecConstantDefaultValuePass(const std::unordered_map<uint32_t, std::string> &values) {
    std::string text;
    for (const auto &value : std::map<uint32_t, std::string>(values.begin(), values.end()))
        text += std::to_string(value.first) + ":" + value.second + " ";
    return values.empty() ? CreateNullPass() : Optimizer::PassToken{"--set-spec-const-default-value=" + text};
}

// Each value is a bit pattern, low word first.
inline Optimizer::PassToken
CreateSetSpecConstantDefaultValuePass(const std::unordered_map<uint32_t, std::vector<uint32_t>> &patterns) {
    std::unordered_map<uint32_t, std::string> values;
    for (const auto &pattern : patterns) {
        uint64_t bits = 0;
        for (size_t i = pattern.second.size(); i-- > 0;) bits = bits << 32 | pattern.second[i];
        values[pattern.first] = "bits=" + std::to_string(bits);
    }
    return CreateSetSpecConstantDefaultValuePass(values);
}

// Built-ins are not analysed: the three that SPIRV-Tools would judge count as live, and stores to them stay.
inline Optimizer::PassToken CreateAnalyzeLiveInputPass(std::unordered_set<uint32_t> *live_locations,
                                                       std::unordered_set<uint32_t> *live_built_ins) {
    const uint32_t point_size = 1, clip_distance = 3, cull_distance = 4;
    live_built_ins->insert({point_size, clip_distance, cull_distance});
    Optimizer::PassToken pass;
    pass.live_inputs = live_locations;
    return pass;
}

// The locations are read now, not when the optimiser runs.
inline Optimizer::PassToken CreateEliminateDeadOutputStoresPass(std::unordered_set<uint32_t> *live_locations,
                                                                std::unordered_set<uint32_t> * /* live_built_ins */) {
    std::string text;
    for (const uint32_t location : *live_locations) text += std::to_string(location) + " ";
    return {"--eliminate-dead-output-stores=" + text};
}

} // namespace on_hone
} // namespace spvtools

#endif
