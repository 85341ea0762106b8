#include "ir/clone.h"

static ALWAYS_INLINE Inst *copy_inst(Cloner cloner, Inst *inst) {
    Inst *copy = ir_allocate(cloner.module, inst->op, inst->type, inst->ref_count, inst->literal_count);
    copy->flags = inst->flags;
    copy->location = inst->location;
    copy->annotations = inst->annotations;
    for (uint32_t i = 0; i < inst->ref_count; i++) copy->refs[i] = clone_of(cloner, inst->refs[i]);
    for (uint32_t i = 0; i < inst->literal_count; i++) ir_literals(copy)[i] = ir_literal(inst, i);
    clone_set(cloner, inst, copy);
    return copy;
}

void clone_blocks(Cloner cloner, Function *into, Block *const *blocks, uint32_t count) {
    Module *module = cloner.module;
    const uint32_t first_id = module->next_id;
    for (uint32_t i = 0; i < count; i++) clone_set(cloner, blocks[i]->label, block_create(module, into)->label);
    for (uint32_t i = 0; i < count; i++) {
        Block *block = clone_of_block(cloner, blocks[i]);
        for (Inst *inst = blocks[i]->first; inst; inst = inst->next) {
            if (inst->op == OpPhi && inst->mark == cloner.mark) continue;
            ir_append(block, copy_inst(cloner, inst));
            if (inst->op == OpFunctionCall) VECTOR_PUSH(module->arena, into->calls, block->last);
        }
        if (blocks[i]->merge) block->merge = copy_inst(cloner, blocks[i]->merge);
    }
    for (uint32_t i = 0; i < count; i++) // only phis can refer forwards
        for (Inst *phi = clone_of_block(cloner, blocks[i])->first; phi && phi->op == OpPhi; phi = phi->next)
            for (uint32_t k = 0; k < phi->ref_count; k++) phi->refs[k] = clone_of(cloner, phi->refs[k]);
    ir_count_growth(module, module->next_id - first_id);
}
