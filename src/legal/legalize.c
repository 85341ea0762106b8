// Puts the steps of legalisation in order. Most of the work is the engines'. What they leave is found by one look at
// each function that stays in the module, so a function that needs nothing costs little.
#include "legal/legal.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "legal/resources.h"
#include "opt/passes.h"

static bool has_fragment_shader(const Module *module) {
    for (uint32_t i = 0; i < module->entry_points.count; i++)
        if (ir_literal(module->entry_points.items[i], 0) == ExecutionModelFragment) return true;
    return false;
}

uint32_t legalize_prepare(Module *module, uint32_t engines) {
    if (!(engines & ENGINE_INTERPOLATION) || !has_fragment_shader(module)) return engines;
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (module->functions.items[i]->entry && load_interpolants(module, module->functions.items[i]))
            engines |= ENGINE_INLINE;
    // A copy of a per-vertex input is an array like any other, so there is no operand to search from.
    if (module_has_capability(module, CapabilityFragmentBarycentricKHR))
        engines |= ENGINE_INLINE | ENGINE_PROMOTE | ENGINE_SIMPLIFY | ENGINE_SWEEP;
    return engines;
}

typedef struct Needs {
    bool narrowing, interpolation, choices, non_uniform, interlock, engines;
} Needs;

static bool is_choice(const Module *module, const Inst *inst) {
    if (inst->op == OpStore)
        inst = ir_ref(inst, 1);
    else if (inst->op != OpPhi && inst->op != OpSelect && inst->op != OpCompositeExtract)
        return false;
    return inst->type->flags & FLAG_OPAQUE && type_find_restricted(module, inst->type);
}

// An atomic takes the address of its image, which keeps a local copy in memory. So it takes the copy's value for a
// while, until that has become a load of a descriptor. Returns true if it changed the operand.
static bool trace_texel_pointer(Module *module, Inst *inst) {
    Inst *image = ir_ref(inst, 0);
    if (type_pointee(image->type) && is_local_variable(pointer_root(image), true)) {
        inst->refs[0] = ir_emit(module, inst, OpLoad, type_pointee(image->type), REFS(image), NO_LITERALS);
    } else if (image->op == OpLoad && is_derived_resource(image)) {
        inst->refs[0] = ir_ref(image, 0);
        ir_keep_non_uniform(image, inst);
    }
    return ir_ref(inst, 0) != image;
}

// With ENGINE_LEGALIZE, also makes the repairs that concern one instruction.
static Needs survey(Module *module, Function *function, uint32_t engines) {
    Needs needs = {0};
    uint32_t flags = 0;
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            flags |= inst->flags;
            if (is_arithmetic(inst)) continue;
            needs.narrowing |= inst->op == OpLoad && type_is_aggregate(inst->type) && is_too_wide(module, inst);
            needs.interpolation |= is_interpolation(inst) && !type_pointee(ir_ref(inst, 0)->type);
            needs.choices |= is_choice(module, inst);
            needs.interlock |= inst->op == OpBeginInvocationInterlockEXT;
            if (!(engines & ENGINE_LEGALIZE)) continue;
            if (inst->op == OpImageTexelPointer) needs.engines |= trace_texel_pointer(module, inst);
            repair_types(module, inst);
        }
    needs.non_uniform = flags & FLAG_NON_UNIFORM;
    return needs;
}

// In a legal module only inlining and promotion choose between resources, and they do it with phis.
static bool has_resource_phi(const Module *module, const Function *function) {
    for (uint32_t i = 1; i < function->order.count; i++)
        for (const Inst *phi = function->order.items[i]->first; phi->op == OpPhi; phi = phi->next)
            if (is_choice(module, phi)) return true;
    return false;
}

bool legalize_function(Module *module, Function *function, uint32_t engines, bool privates) {
    cfg_update(module, function);
    if (!(engines & ENGINE_INTERPOLATION))
        return has_resource_phi(module, function) && resolve_choices(module, function, privates);

    const bool is_full = engines & ENGINE_LEGALIZE;
    const uint32_t first_new_id = module->next_id;
    const Needs needs = survey(module, function, engines);
    if (needs.narrowing && engines & ENGINE_SWEEP && narrow_loads(module, function)) return true;
    if (needs.interpolation) {
        if (!(engines & ENGINE_PROMOTE)) promote_interpolated(module, function, privates);
        fix_interpolation(module, function, false);
    }
    if (is_full && needs.non_uniform) spread_non_uniform(module, function);
    if ((needs.engines || module->next_id != first_new_id) && engines & ENGINE_SIMPLIFY) return true;
    if (is_full ? needs.choices : has_resource_phi(module, function))
        if (resolve_choices(module, function, privates)) return true;
    if (is_full && needs.interlock && function->is_entry_point) place_interlock(module, function);
    return false;
}

// ---- The flags of single steps ----

void fix_storage_classes(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    for (uint32_t i = 0; i < module->functions.count; i++) {
        Function *function = module->functions.items[i];
        if (!function->entry) continue;
        cfg_update(module, function);
        for (uint32_t j = 0; j < function->order.count; j++)
            for (Inst *inst = function->order.items[j]->first; inst; inst = inst->next) repair_types(module, inst);
    }
}

void place_interlocks(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (module->functions.items[i]->is_entry_point) place_interlock(module, module->functions.items[i]);
}
