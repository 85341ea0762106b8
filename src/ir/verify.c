#include "ir/verify.h"

#include "analysis/cfg.h"
#include "ir/edit_cfg.h"

typedef struct Verifier {
    Module *module;
    const Function *function;
    const char *pass;
    uint32_t listed, passed; // marks: in a block of the function; before the instruction being checked
} Verifier;

static void require(const Verifier *verifier, bool holds, const Inst *inst, const char *rule) {
    if (holds) return;
    const char *name = op_spelling(inst->op);
    context_fail(verifier->module->context, HONE_ERROR_INTERNAL, "after %s, %s %%%u breaks the rule that %s",
                 verifier->pass, name ? name : "instruction", inst->id, rule);
}

static void verify_list(const Verifier *verifier, const Block *block) {
    const Inst *previous = NULL;
    for (Inst *inst = block->first; inst; previous = inst, inst = inst->next) {
        require(verifier, inst->block == block && inst->prev == previous && ir_is_live(inst), inst, "lists are linked");
        require(verifier, op_has(inst->op, TRAIT_TERMINATOR) == !inst->next, inst, "one terminator ends a block");
        require(verifier, inst->op != OpPhi || !previous || previous->op == OpPhi, inst, "phis come first");
        require(verifier, inst->op != OpVariable || !block->index, inst, "variables are in the entry block");
        inst->mark = verifier->listed;
    }
    require(verifier, previous && previous == block->last, block->label, "a block knows its terminator");
}

static void verify_use(const Verifier *verifier, const Inst *user, const Inst *value, const Block *used_in) {
    require(verifier, value->op != OpNop, user, "operands are not removed");
    if (!value->block || value->op == OpFunctionParameter) return;
    if (value->op == OpLabel) {
        require(verifier, value->block->function == verifier->function, user, "branches stay in their function");
        return;
    }
    const bool in_time = value->mark == verifier->passed || (value->mark == verifier->listed && user->op == OpPhi);
    require(verifier, in_time && block_dominates(value->block, used_in), user, "definitions dominate their uses");
}

static void verify_phi(const Verifier *verifier, const Inst *phi) {
    const Block *block = phi->block;
    require(verifier, phi_count(phi) == block->pred_count, phi, "a phi has an input for each predecessor");
    const uint32_t waiting = ir_new_mark(verifier->module);
    for (uint32_t i = 0; i < block->pred_count; i++) block->preds[i]->visit = waiting;
    for (uint32_t i = 0; i < phi_count(phi); i++) {
        Block *from = phi_block(phi, i);
        require(verifier, from->visit == waiting && from->last == ir_ref(phi, 2 * i + 1), phi,
                "a phi names each predecessor's terminator once");
        from->visit = 0;
        verify_use(verifier, phi, phi_value(phi, i), from);
    }
}

// Something that depends on all of the analysis.
static uint32_t analysis_checksum(const Function *function) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < function->order.count; i++) {
        const Block *block = function->order.items[i];
        sum += (block->label->id | 1) *
               (block->pred_count + 7U * block->depth + 31U * (block->idom ? block->idom->label->id : 0));
    }
    return sum;
}

void ir_verify(Module *module, Function *function, const char *pass) {
    Verifier verifier = {module, function, pass, .listed = ir_new_mark(module)};
    verifier.passed = ir_new_mark(module);
    if (function->cfg_valid) {
        const uint32_t before = analysis_checksum(function);
        cfg_compute(module, function);
        require(&verifier, before == analysis_checksum(function), function->inst, "a change of edges clears cfg_valid");
    }
    cfg_prune(module, function);
    for (uint32_t i = 0; i < function->order.count; i++) verify_list(&verifier, function->order.items[i]);
    for (uint32_t i = 0; i < function->order.count; i++) {
        const Block *block = function->order.items[i];
        for (Inst *inst = block->first; inst && block->reachable; inst = inst->next) {
            if (inst->op == OpPhi) verify_phi(&verifier, inst);
            for (uint32_t k = 0; inst->op != OpPhi && k < inst->ref_count; k++)
                verify_use(&verifier, inst, ir_ref(inst, k), block);
            inst->mark = verifier.passed;
        }
    }
}
