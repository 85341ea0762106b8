// Gives a function one return, at its end, so that its body can stand where a call stood.
//
//     for (...)                        switch (0) { default:
//         if (c) return a;      =>         for (...) if (c) { result = a; returned = true; break; }
//     return b;                            if (returned) break;
//                                          result = b; }
//                                      return result;
//
// The switch's merge block is where the invocations rejoin, as they did after the call.
#include "analysis/cfg.h"
#include "ir/edit_cfg.h"
#include "ir/repair_ssa.h"
#include "ir/types.h"
#include "opt/exits.h"
#include "opt/passes.h"

// A kill or its like: it ends the invocation, and so cannot stand in a continue construct.
static bool is_abort(const Inst *terminator) { return !op_has(terminator->op, TRAIT_NO_WRITE); }

bool can_return_from_continue(const Function *function) {
    for (uint32_t i = 0; i < function->order.count; i++) {
        const Inst *terminator = function->order.items[i]->last;
        if (is_abort(terminator) && terminator->ref_count) return false;
    }
    return true;
}

// A function that holds only the terminator `op`.
static Function *aborting_function(Module *module, uint32_t op) {
    Function *last = VECTOR_LAST(module->functions);
    if (last->entry && !last->is_entry_point && !last->params.count && last->inst->type->op == OpTypeVoid &&
        last->entry->first->op == op && ir_literal(last->inst, 0) == FunctionControlDontInline)
        return last;
    Inst *signature = ir_intern(module, OpTypeFunction, NULL, REFS(type_void(module)), NO_LITERALS);
    Function *function = function_create(
        module, ir_create(module, OpFunction, type_void(module), REFS(signature), LITERALS(FunctionControlDontInline)));
    function->entry = block_create(module, function);
    ir_append(function->entry, ir_create(module, op, NULL, NO_REFS, NO_LITERALS));
    return function;
}

// Makes a block that aborts, or that claims to be unreachable, end with a return all the same.
static void end_with_return(Module *module, Block *block) {
    if (is_abort(block->last)) {
        Inst *callee = aborting_function(module, block->last->op)->inst;
        Inst *call = ir_emit(module, block->last, OpFunctionCall, callee->type, REFS(callee), NO_LITERALS);
        VECTOR_PUSH(module->arena, block->function->calls, call);
    }
    Inst *type = block->function->inst->type;
    if (type->op == OpTypeVoid)
        cfg_set_terminator(module, block, OpReturn, NO_REFS, NO_LITERALS);
    else
        cfg_set_terminator(module, block, OpReturnValue, REFS(constant_undef(module, type)), NO_LITERALS);
}

// Ends `exit` with the one return. Gives the variable that holds the result, or NULL.
static Inst *make_return(Module *module, Function *function, Block *exit) {
    if (function->inst->type->op == OpTypeVoid) {
        cfg_set_terminator(module, exit, OpReturn, NO_REFS, NO_LITERALS);
        return NULL;
    }
    Inst *result = ir_add_temporary(module, function, function->inst->type);
    result->flags |= function->inst->flags & FLAG_RELAXED;
    cfg_set_terminator(module, exit, OpReturnValue, REFS(ir_emit_load(module, exit->last, result)), NO_LITERALS);
    return result;
}

static void wrap_body(Module *module, Block *entry, const Exits *exits) {
    Block *body = cfg_split(module, block_first_code(entry));
    cfg_append_scope(module, entry, body, exits->target);
    entry->last->location = body->first->location;
    if (exits->flag) ir_emit_store(module, entry->last, exits->flag, constant_bool(module, false));
}

bool merge_returns(Module *module, Function *function, bool for_continue) {
    cfg_prune(module, function);
    const BlockVector order = function->order;
    uint32_t count = 0;
    const Block *last = NULL;
    for (uint32_t i = 0; i < order.count; i++) {
        Block *block = order.items[i];
        if (!block->reachable || block_successor_count(block)) continue;
        if (for_continue && !is_return(block->last)) end_with_return(module, block);
        if (!is_return(block->last)) continue;
        count++;
        last = block;
    }
    if (!last || (count == 1 && !last->construct)) return false;

    const ArenaMark scratch = arena_mark(module->scratch);
    Exits exits = exits_start(module, function, NULL, cfg_create_stub(module, function));
    exits.target->last->location = last->last->location;
    Inst *result = make_return(module, function, exits.target);
    for (uint32_t i = 0; i < order.count; i++) {
        Inst *terminator = order.items[i]->last;
        if (terminator->op == OpReturnValue) ir_emit_store(module, terminator, result, ir_ref(terminator, 0));
        if (is_return(terminator)) exits_add(&exits, order.items[i]);
    }
    exits_finish(&exits);
    arena_release(module->scratch, scratch);
    if (module->structured) wrap_body(module, function->entry, &exits);
    if (exits.flag) repair_ssa(module, function);
    return true;
}
