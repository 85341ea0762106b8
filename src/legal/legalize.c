// Puts the steps of legalisation in order. Most of the work is the engines'. What they leave is found by one look at
// each function that stays in the module, so a function that needs nothing costs little.
#include "legal/legal.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "legal/layouts.h"
#include "legal/resources.h"

static bool has_fragment_shader(const Module *module) {
    for (uint32_t i = 0; i < module->entry_points.count; i++)
        if (ir_literal(module->entry_points.items[i], 0) == ExecutionModelFragment) return true;
    return false;
}

// Returns true if some interpolation has an operand that is no input.
static bool prepare_interpolation(Module *module) {
    if (!has_fragment_shader(module) || !module_has_capability(module, CapabilityInterpolationFunction)) return false;
    bool any = false;
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (module->functions.items[i]->entry) any |= load_interpolants(module, module->functions.items[i]);
    return any;
}

uint32_t legalize_prepare(Module *module, uint32_t engines) {
    // DXC leaves interpolation to -O when a shader needs no other repair.
    if (engines & (ENGINE_INTERPOLATION | ENGINE_PROMOTE) && prepare_interpolation(module))
        engines |= ENGINE_INTERPOLATION | ENGINE_INLINE;
    // A copy of a per-vertex input is an array like any other, so there is no operand to search from.
    if (engines & ENGINE_INTERPOLATION && module_has_capability(module, CapabilityFragmentBarycentricKHR))
        engines |= ENGINE_INLINE | ENGINE_PROMOTE | ENGINE_SIMPLIFY | ENGINE_SWEEP;
    return engines;
}

// ---- Functions that cannot stay ----

static bool is_illegal_type(const Module *module, const Inst *type) {
    const Inst *pointee = type_pointee(type);
    if (!pointee) return type->flags & FLAG_OPAQUE;
    if (pointee->flags & FLAG_OPAQUE) return pointee->op != OpTypeRayQueryKHR;
    return type_storage_class(type) == StorageClassFunction && has_layout(module, pointee);
}

bool is_illegal_alone(const Module *module, const Function *function) {
    if (function->inst->type->flags & FLAG_OPAQUE) return true;
    for (uint32_t i = 0; i < function->params.count; i++)
        if (is_illegal_type(module, function->params.items[i]->type)) return true;
    for (uint32_t i = 0; i < function->order.count; i++)
        for (const Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            if (is_interpolation(inst) || variable_offset_of(inst) || is_query_copy(inst) || is_interlock(inst))
                return true;
            for (uint32_t k = 0; k < inst->ref_count; k++) {
                const Inst *operand = ir_ref(inst, k);
                if (!operand->block && is_local_variable(operand, true) && is_illegal_type(module, operand->type))
                    return true;
            }
        }
    return false;
}

// ---- Functions that stay ----

typedef struct Needs {
    bool narrowing, interpolation, choices, queries, non_uniform, interlock, engines;
    InstVector offsets; // accesses whose texel offset is not yet a constant
} Needs;

static bool is_choice(const Module *module, const Inst *inst) {
    if (inst->op == OpVariable && type_pointee(inst->type))
        return type_find_restricted(module, type_pointee(inst->type));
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
        inst->refs[0] = ir_emit_load(module, inst, image);
    } else if (image->op == OpLoad && is_derived_resource(image)) {
        inst->refs[0] = ir_ref(image, 0);
        ir_keep_non_uniform(image, inst);
    }
    return ir_ref(inst, 0) != image;
}

// DXC gives a local ConstantBuffer the type of the buffer.
static void check_layout(Module *module, Inst *variable, uint32_t seen) {
    if (variable->op != OpVariable || variable->mark == seen) return;
    variable->mark = seen;
    const uint32_t storage = ir_literal(variable, 0);
    if ((storage == StorageClassFunction || storage == StorageClassPrivate) && !variable->ref_count &&
        type_pointee(variable->type) && has_layout(module, type_pointee(variable->type)))
        drop_layout(module, variable);
}

// Makes the repairs that concern one instruction.
static void repair(Module *module, Inst *inst, Needs *needs, uint32_t seen) {
    if (inst->op == OpLoad || inst->op == OpStore || op_is_access_chain(inst->op)) {
        check_layout(module, ir_ref(inst, 0), seen);
    } else if (inst->op == OpImageTexelPointer) {
        needs->engines |= trace_texel_pointer(module, inst);
    } else if (inst->literal_count && inst->ref_count > 2) {
        repair_offset(module, inst);
        if (variable_offset_of(inst)) VECTOR_PUSH(module->scratch, needs->offsets, inst);
    }
    repair_types(module, inst);
}

static Needs survey(Module *module, Function *function, bool repairs) {
    Needs needs = {0};
    uint32_t flags = 0;
    const uint32_t seen = ir_new_mark(module);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            flags |= inst->flags;
            if (is_arithmetic(inst) || op_has(inst->op, TRAIT_DEBUG)) continue;
            needs.narrowing |= inst->op == OpLoad && type_is_aggregate(inst->type) && may_be_too_wide(module, inst);
            needs.interpolation |= is_interpolation(inst) && !type_pointee(ir_ref(inst, 0)->type);
            needs.choices |= is_choice(module, inst);
            needs.queries |= is_query_copy(inst);
            needs.interlock |= inst->op == OpBeginInvocationInterlockEXT;
            if (repairs) repair(module, inst, &needs, seen);
        }
    needs.non_uniform = flags & FLAG_NON_UNIFORM;
    return needs;
}

// In a legal module only inlining and promotion choose between resources, and they do it with phis.
static bool has_resource_phi(const Module *module, const Function *function) {
    for (uint32_t i = 1; i < function->order.count; i++)
        for (const Inst *phi = block_at(function->order, i)->first; phi->op == OpPhi; phi = phi->next)
            if (is_choice(module, phi)) return true;
    return false;
}

static uint32_t count_code_made(const Module *module) { return module->next_id - module->globals.count; }

// A step that the engines could still help waits until they have nothing new to work on.
static bool repair_function(Module *module, Function *function, uint32_t engines, bool privates) {
    const bool is_full = engines & ENGINE_LEGALIZE;
    const uint32_t made_before = count_code_made(module);
    const Needs needs = survey(module, function, is_full);
    if (needs.offsets.count && unroll_for_offsets(module, needs.offsets)) return true;
    if (needs.narrowing && engines & ENGINE_SWEEP && narrow_loads(module, function)) return true;
    if (is_full && needs.queries && alias_queries(module, function)) return true;
    if (is_full && (needs.engines || count_code_made(module) != made_before)) return true;
    if (needs.interpolation) {
        if (!(engines & ENGINE_PROMOTE)) promote_interpolated(module, function, privates);
        fix_interpolation(module, function);
        if (engines & ENGINE_SIMPLIFY) return true;
    }
    if (is_full && needs.non_uniform) spread_non_uniform(module, function);
    if ((is_full ? needs.choices : has_resource_phi(module, function)) && resolve_choices(module, function, privates))
        return true;
    if (is_full && needs.interlock && function->is_entry_point) place_interlock(module, function);
    return false;
}

bool legalize_function(Module *module, Function *function, uint32_t engines, bool privates) {
    cfg_update(module, function);
    if (!(engines & ENGINE_INTERPOLATION))
        return has_resource_phi(module, function) && resolve_choices(module, function, privates);
    const ArenaMark start = arena_mark(module->scratch);
    const bool again = repair_function(module, function, engines, privates);
    arena_release(module->scratch, start);
    return again;
}
