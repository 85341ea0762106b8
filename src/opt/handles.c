// An image or sampler may be used only in the block that made it, which inlining and value numbering do not respect.
//
//     t = load(texture);                    t = load(texture);
//     if (c) use(sample(t, uv));      =>    if (c) { t2 = load(texture); use(sample(t2, uv)); }
#include "analysis/cfg.h"
#include "ir/repair_ssa.h"
#include "ir/types.h"
#include "opt/passes.h"

// An image taken from a sampled image that was made from a loaded image is as deep as useful handles get.
enum { MAX_HANDLE_DEPTH = 8 };

// `mark` is the block's: a handle that carries it has its copy in its note. Returns whether any was copied.
static bool localize_operands(Module *module, Inst *user, uint32_t mark, uint32_t depth) {
    bool copied = false;
    for (uint32_t i = 0; i < user->ref_count; i++) {
        Inst *handle = ir_ref(user, i);
        if (!type_is_handle(handle->type) || !handle->block || handle->block == user->block) continue;
        if (op_has(user->op, TRAIT_DEBUG)) { // which must not cause a copy
            if (handle->op == OpSampledImage) user->refs[i] = constant_undef(module, handle->type);
            continue;
        }
        if (handle->mark != mark) {
            if (!can_recompute(handle) || depth == MAX_HANDLE_DEPTH) continue;
            Inst *copy = ir_clone(module, handle);
            copy->location = user->location;
            ir_insert_before(user, copy);
            localize_operands(module, copy, mark, depth + 1);
            handle->mark = mark;
            handle->note.inst = copy;
        }
        user->refs[i] = handle->note.inst;
        copied = true;
    }
    return copied;
}

bool localize_handles(Module *module, Function *function) {
    if (!module->has_handles) return false;
    cfg_update(module, function);
    bool copied = false;
    for (uint32_t i = 1; i < function->order.count; i++) {
        const uint32_t mark = ir_new_mark(module);
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next)
            if (!op_has(inst->op, TRAIT_SPECULATABLE) && inst->op != OpPhi)
                copied |= localize_operands(module, inst, mark, 0);
    }
    return copied;
}
