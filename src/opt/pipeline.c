// The order of the passes. Functions are taken callees first, and each goes through the engines once or twice.
#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "ir/verify.h"
#include "legal/copies.h"
#include "legal/legalize.h"
#include "opt/debug_info.h"
#include "opt/fold.h"
#include "opt/inline.h"
#include "opt/memory.h"
#include "opt/passes.h"

// Each round unrolls one level of a nest of loops, or frees the variables that the round before made known.
enum { MAX_ROUNDS = 32 };

// How often simplify and the clean-up may run again for what each left the other.
enum { MAX_REPEATS = 3 };

typedef struct Pipeline {
    Module *module;
    uint32_t engines;
    bool privates_allowed; // no code outside the call graph can see a Private variable
    InstVector shared;     // the variables that have FLAG_SHARED
    Function *function;    // being optimised
    bool privates;
} Pipeline;

static inline void checkpoint(const Pipeline *pipeline, const char *pass) {
#ifdef HONE_VERIFY_PASSES
    ir_verify(pipeline->module, pipeline->function, pass);
#else
    (void)pipeline, (void)pass;
#endif
}

static bool is_temporary(const Inst *variable) { return variable->flags & FLAG_TEMPORARY; }

static Promoted run_promote(const Pipeline *pipeline) {
    if (!is_variable(pipeline->function->entry->first) && !(pipeline->privates && pipeline->module->has_privates))
        return (Promoted){0};
    const Promotion promotion = {pipeline->privates, pipeline->engines & ENGINE_PROMOTE ? NULL : is_temporary};
    Promoted all = promote(pipeline->module, pipeline->function, promotion);
    checkpoint(pipeline, "promote");
    // A variable whose address was held by another is free once that one is gone.
    for (uint32_t round = 0; all.pointers && all.left_some && round < MAX_ROUNDS; round++) {
        all = promote(pipeline->module, pipeline->function, promotion);
        all.changed = true;
        checkpoint(pipeline, "promote");
    }
    return all;
}

static Simplified run_simplify(const Pipeline *pipeline) {
    if (!(pipeline->engines & ENGINE_SIMPLIFY)) return (Simplified){0};
    const Simplified simplified = simplify(pipeline->module, pipeline->function);
    checkpoint(pipeline, "simplify");
    return simplified;
}

// Returns true if simplify could now do more.
static bool run_clean_up(const Pipeline *pipeline) {
    bool more = false;
    if (pipeline->engines & ENGINE_SWEEP) more |= sweep(pipeline->module, pipeline->function, pipeline->privates);
    checkpoint(pipeline, "sweep");
    if (pipeline->engines & ENGINE_TIDY) more |= tidy(pipeline->module, pipeline->function);
    checkpoint(pipeline, "tidy");
    return more;
}

static bool run_unroll(const Pipeline *pipeline) {
    const bool unrolled = pipeline->engines & ENGINE_UNROLL && unroll(pipeline->module, pipeline->function);
    checkpoint(pipeline, "unroll");
    return unrolled;
}

static bool run_forward_copies(const Pipeline *pipeline) {
    const Promotion all = {pipeline->privates, NULL};
    const bool changed =
        pipeline->engines & ENGINE_PROMOTE && forward_copies(pipeline->module, pipeline->function, all, is_unchanging);
    checkpoint(pipeline, "forward_copies");
    return changed;
}

// Most functions take one round, or two.
static void run_engines(const Pipeline *pipeline) {
    const uint32_t engines = pipeline->engines;
    Promoted promoted = engines & (ENGINE_PROMOTE | ENGINE_INLINE) ? run_promote(pipeline) : (Promoted){0};
    for (uint32_t round = 0, repeats = 0;; round++) {
        const Simplified simplified = run_simplify(pipeline);
        const bool may_grow = round < MAX_ROUNDS;
        if (may_grow && simplified.addressing && promoted.left_some && (promoted = run_promote(pipeline)).changed)
            continue;
        bool more = run_clean_up(pipeline) || simplified.again;
        if (may_grow && run_unroll(pipeline)) {
            promoted = run_promote(pipeline);
            continue;
        }
        if (!(engines & ENGINE_SIMPLIFY)) return;
        if (!repeats && promoted.left_some) more |= run_forward_copies(pipeline);
        if (!more || repeats++ == MAX_REPEATS) return;
    }
}

// Flags the Private and Workgroup variables that the function uses, so that no entry point takes them for its own.
static void share_privates(Pipeline *pipeline) {
    const BlockVector order = pipeline->function->order;
    for (uint32_t i = 0; i < order.count; i++)
        for (const Inst *inst = order.items[i]->first; inst; inst = inst->next)
            for (uint32_t k = 0; k < inst->ref_count && !op_has(inst->op, TRAIT_DEBUG); k++) {
                Inst *operand = ir_ref(inst, k);
                if (operand->block || !is_contained_variable(operand, true)) continue;
                operand->flags |= FLAG_SHARED;
                VECTOR_PUSH(pipeline->module->arena, pipeline->shared, operand);
            }
}

// For a function that stays in the module.
static void finish_function(Pipeline *pipeline) {
    Module *module = pipeline->module;
    for (uint32_t round = 0; round < MAX_ROUNDS; round++) {
        if (!legalize_function(module, pipeline->function, pipeline->engines, pipeline->privates)) break;
        checkpoint(pipeline, "legalize_function");
        pipeline->engines |= ENGINE_SWEEP; // what it replaced is not legal
        run_engines(pipeline);
    }
    if (localize_handles(module, pipeline->function) && pipeline->engines & ENGINE_SWEEP)
        sweep(module, pipeline->function, pipeline->privates);
    checkpoint(pipeline, "localize_handles");
    cfg_update(module, pipeline->function);
    if (pipeline->engines & ENGINE_SWEEP) debug_prune(module, pipeline->function);
    if (!pipeline->function->is_entry_point) share_privates(pipeline);
}

static void optimize_function(Pipeline *pipeline, InlinePlan *plan, Function *function) {
    Module *module = pipeline->module;
    const CallNode *node = &plan->graph.nodes[function->index];
    const Verdict verdict = plan_verdict(plan, function);
    pipeline->function = function;
    pipeline->privates = pipeline->privates_allowed && function->is_entry_point;
    bool inlined = verdict == VERDICT_MOVE || verdict == VERDICT_COPY;
    if (inlined) merge_returns(module, function, node->called_from_continue);
    checkpoint(pipeline, "merge_returns");
    if (verdict != VERDICT_MOVE) {
        if (pipeline->privates && pipeline->engines & ENGINE_PROMOTE) debug_declare_privates(module, function);
        inline_calls(module, function, plan);
        if (verdict == VERDICT_COPY ? pipeline->engines & ENGINE_PROMOTE
                                    : verdict == VERDICT_MEASURE && pipeline->engines & ENGINE_FOR_SIZE)
            take_parameters_by_value(plan, function, verdict == VERDICT_COPY);
        checkpoint(pipeline, "inline");
        // Kernels are full of unused casts of pointers, each of which would keep its variable in memory.
        if (!module->structured && pipeline->engines & ENGINE_SWEEP) sweep(module, function, pipeline->privates);
        run_engines(pipeline);
    }
    if (verdict == VERDICT_MEASURE) {
        cfg_update(module, function);
        inlined = plan_accepts(plan, function);
        if (inlined && merge_returns(module, function, node->called_from_continue)) run_engines(pipeline);
    }
    plan_of(plan, function)->inlined = inlined;
    if (!inlined || node->pinned) finish_function(pipeline);
}

// Returns true if a function that had several calls is left with one.
static bool drop_unused_functions(Module *module, const InlinePlan *plan) {
    const ArenaMark scratch = arena_mark(module->scratch);
    const CallGraph graph = call_graph_build(module, module->scratch, false);
    uint32_t kept = 0;
    bool has_lone_call = false;
    for (uint32_t i = 0; i < module->functions.count; i++) {
        if (!graph.nodes[i].used) continue;
        has_lone_call |= graph.nodes[i].call_sites == 1 && i < plan->count && plan->graph.nodes[i].call_sites > 1;
        module->functions.items[i]->index = kept;
        module->functions.items[kept++] = module->functions.items[i];
    }
    module->functions.count = kept;
    arena_release(module->scratch, scratch);
    return has_lone_call;
}

// Returns true if more could now be inlined for size.
static bool optimize_functions(Module *module, uint32_t engines) {
    Pipeline pipeline = {module, engines, .privates_allowed = !module_has_capability(module, CapabilityLinkage)};
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (module->functions.items[i]->address_taken) pipeline.privates_allowed = false;
    InlinePlan plan = plan_start(module, engines);
    // Entry points come last, so that each knows which Private variables the other functions use.
    const FunctionVector functions = plan.graph.callees_first;
    for (uint32_t entries = 0; entries < 2; entries++)
        for (uint32_t i = 0; i < functions.count; i++)
            if (functions.items[i]->is_entry_point == entries) optimize_function(&pipeline, &plan, functions.items[i]);
    for (uint32_t i = 0; i < pipeline.shared.count; i++) pipeline.shared.items[i]->flags &= (uint16_t)~FLAG_SHARED;
    return engines & (ENGINE_INLINE | ENGINE_DROP_UNUSED) && module->functions.count > 1 &&
           drop_unused_functions(module, &plan) && engines & ENGINE_FOR_SIZE;
}

void pipeline_run(Module *module, const hone_options *options, uint32_t engines) {
    engines = legalize_prepare(module, engines);
    for (uint32_t repeats = 0; optimize_functions(module, engines) && repeats < MAX_REPEATS;) repeats++;
    if (engines & ENGINE_LEGALIZE) flatten_descriptor_arrays(module, options, NULL);
}

void run_steps(Module *module, const hone_options *options) {
    if (options->step_count && module->dialect == DIALECT_SPIRV) mark_exact(module, options->strict_float);
    for (uint32_t i = 0; i < options->step_count; i++) {
        const Step *step = &options->steps[i];
        const ArenaMark scratch = arena_mark(module->scratch);
        if (step->pass)
            step->pass(module, options, step->argument);
        else
            pipeline_run(module, options, step->engines);
        arena_release(module->scratch, scratch);
    }
    if (options->engines & ENGINE_LEGALIZE) check_legality(module, options);
}
