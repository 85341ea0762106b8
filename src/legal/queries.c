// A ray query cannot be copied. In HLSL a copy is another name for the same query, so each variable that is assigned
// one gets a pointer to go by, which promotion then follows.
//
//     store %copy, (load %query)              store %name, %query
//     proceed %copy                     =>    proceed (load %name)
#include "legal/legal.h"

#include "ir/types.h"

static bool is_query(const Inst *type) { return type->op == OpTypeRayQueryKHR; }

// Gives each assigned variable `mark`, and the variable that holds its pointer as its note. False if an
// element of an array, or a variable that other functions see, is assigned.
static bool add_names(Module *module, Function *function, uint32_t mark) {
    Inst *start = block_first_code(function->entry);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (const Inst *inst = function->order.items[i]->first; inst; inst = inst->next)
            if (is_query_copy(inst) && !is_local_variable(ir_ref(inst, 0), true)) return false;
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            Inst *variable = is_query_copy(inst) ? ir_ref(inst, 0) : NULL;
            if (!variable || variable->mark == mark) continue;
            variable->mark = mark;
            variable->note.inst = ir_add_local(module, function, variable->type);
            ir_emit(module, start, OpStore, NULL, REFS(variable->note.inst, variable), NO_LITERALS)->mark = mark;
        }
    return true;
}

bool alias_queries(Module *module, Function *function) {
    const uint32_t mark = ir_new_mark(module);
    if (!add_names(module, function, mark)) return false;
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            if (inst->mark == mark || op_has(inst->op, TRAIT_DEBUG)) continue;
            const bool is_copy = inst->op == OpStore && ir_ref(inst, 0)->mark == mark;
            if (is_copy) inst->refs[0] = ir_ref(inst, 0)->note.inst;
            for (uint32_t j = 0; j < inst->ref_count && !is_copy; j++) {
                const Inst *operand = ir_ref(inst, j);
                if (operand->op == OpVariable && operand->mark == mark)
                    inst->refs[j] = ir_emit(module, inst, OpLoad, operand->type, REFS(operand->note.inst), NO_LITERALS);
            }
            if (is_copy && ir_ref(inst, 1)->op == OpUndef) ir_remove(inst);
            if (inst->op == OpLoad && is_query(inst->type)) ir_replace(inst, ir_ref(inst, 0));
            if (inst->op == OpPhi && is_query(inst->type))
                inst->type = type_pointer(module, StorageClassFunction, inst->type);
        }
    return true;
}
