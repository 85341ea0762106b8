#include "ir/repair_ssa.h"

#include "analysis/cfg.h"
#include "ir/edit_cfg.h"
#include "ir/types.h"

typedef struct Repair {
    Module *module;
    Function *function;
    IsCut *is_cut;
    const void *data;
    uint32_t mark;     // on a value whose note is its variable
    InstVector copies; // whose own operands are still to be repaired
} Repair;

bool can_recompute(Inst *value) {
    if (op_is_access_chain(value->op)) return true; // a phi would lose the layout and coherence of a physical member
    if (!(value->type->flags & FLAG_OPAQUE)) return false;
    if (value->op == OpLoad)
        return type_storage_class(pointer_root(ir_ref(value, 0))->type) == StorageClassUniformConstant;
    return op_has(value->op, TRAIT_NUMBERED);
}

Inst *carrier_type(Module *module, Inst *type) {
    if (module->dialect != DIALECT_SPIRV || type_is_computable(module, type)) return type;
    const Inst *scalar = type_scalar(type);
    Inst *wide = scalar->op == OpTypeFloat ? type_float(module, 32) : type_int(module, 32, ir_literal(scalar, 1));
    return type_vector(module, wide, type_lanes(type));
}

Inst *convert_width(Module *module, Inst *position, Inst *value, Inst *type) {
    if (value->type == type) return value;
    const Inst *scalar = type_scalar(type);
    const uint32_t op = scalar->op == OpTypeFloat ? OpFConvert : ir_literal(scalar, 1) ? OpSConvert : OpUConvert;
    return ir_emit(module, position, op, type, REFS(value), NO_LITERALS);
}

static Inst *variable_for(Repair *repair, Inst *value) {
    if (value->mark == repair->mark) return value->note.inst;
    Inst *type = carrier_type(repair->module, value->type);
    Inst *variable = ir_add_temporary(repair->module, repair->function, type);
    variable->flags |= value->flags & FLAG_RELAXED;
    Inst *after = value->op == OpPhi ? block_first_code(value->block) : value->next;
    ir_emit_store(repair->module, after, variable, convert_width(repair->module, after, value, type));
    value->mark = repair->mark;
    return value->note.inst = variable;
}

static void repair_operands(Repair *repair, Inst *user) {
    Module *module = repair->module;
    const bool is_phi = user->op == OpPhi;
    for (uint32_t i = 0; i < user->ref_count; i += 1U + is_phi) {
        Inst *value = ir_ref(user, i);
        Inst *position = is_phi ? ir_ref(user, i + 1) : user;
        if (!value->block || value->block == position->block || value->op == OpLabel || value->op == OpVariable ||
            value->op == OpFunctionParameter || !repair->is_cut(value->block, position->block, repair->data))
            continue;
        if (op_has(user->op, TRAIT_DEBUG)) {
            user->refs[i] = constant_undef(module, value->type);
        } else if (can_recompute(value)) {
            user->refs[i] = ir_clone(module, value);
            ir_insert_before(position, user->refs[i]);
            VECTOR_PUSH(module->scratch, repair->copies, user->refs[i]);
        } else {
            Inst *carried = ir_emit_load(module, position, variable_for(repair, value));
            user->refs[i] = convert_width(module, position, carried, value->type);
        }
    }
}

void demote_uses(Module *module, Function *function, IsCut *is_cut, const void *data) {
    const ArenaMark scratch = arena_mark(module->scratch);
    Repair repair = {module, function, is_cut, data, .mark = ir_new_mark(module)};
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            repair_operands(&repair, inst);
            while (repair.copies.count) repair_operands(&repair, VECTOR_POP(repair.copies));
        }
    arena_release(module->scratch, scratch);
}

void demote_phi(Module *module, Inst *phi, Inst *code) {
    Inst *variable = ir_add_temporary(module, phi->block->function, phi->type);
    variable->flags |= phi->flags & FLAG_RELAXED;
    for (uint32_t i = 0; i < phi_count(phi); i++)
        ir_emit_store(module, ir_ref(phi, 2 * i + 1), variable, phi_value(phi, i));
    ir_replace(phi, ir_emit_load(module, code, variable));
}

void demote_phis(Module *module, Block *block) {
    Inst *code = block_first_code(block);
    while (block->first->op == OpPhi) demote_phi(module, block->first, code);
}

static bool is_undominated(const Block *definer, const Block *user, const void *data) {
    (void)data;
    return !block_dominates(definer, user);
}

void repair_ssa(Module *module, Function *function) {
    cfg_prune(module, function);
    demote_uses(module, function, is_undominated, NULL);
}
