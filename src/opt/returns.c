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
#include "opt/passes.h"

typedef struct Returns {
    Module *module;
    Function *function;
    Block *exit;
    Inst *result, *returned; // variables; NULL until needed
    Block **landings;        // by header index: the block where returning invocations leave that construct
} Returns;

static bool is_return(const Inst *inst) { return inst->op == OpReturn || inst->op == OpReturnValue; }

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

// The construct that a return in `block` must break out of first; NULL for the function itself.
static Block *construct_to_leave(const Block *block) { return block->loop ? block->loop : block->switch_header; }

static Block *landing_after(Returns *returns, Block *header) {
    if (!header) return returns->exit;
    Block **landing = &returns->landings[header->index];
    if (!*landing) *landing = cfg_split_merge(returns->module, header);
    return *landing;
}

static void add_undefined_inputs(Module *module, Block *target, Inst *edge) {
    for (Inst *phi = target->first; phi->op == OpPhi; phi = phi->next) {
        if (phi->note.number == 0) { // the room that is left
            const uint32_t room = phi_count(phi) + 1;
            phi = phi_widen(module, phi, room);
            phi->note.number = room;
        }
        phi->note.number--;
        phi_append(phi, constant_undef(module, phi->type), edge);
    }
}

static void store(Returns *returns, Inst *position, Inst *variable, Inst *value) {
    ir_emit(returns->module, position, OpStore, NULL, REFS(variable, value), NO_LITERALS);
}

static Inst *add_temporary(Returns *returns, Inst *type) {
    Inst *variable = ir_add_local(returns->module, returns->function, type);
    variable->flags = FLAG_TEMPORARY;
    return variable;
}

static void replace_return(Returns *returns, Block *block) {
    Module *module = returns->module;
    Block *header = construct_to_leave(block);
    if (block->last->op == OpReturnValue) store(returns, block->last, returns->result, ir_ref(block->last, 0));
    if (header && !returns->returned) returns->returned = add_temporary(returns, type_bool(module));
    if (header) store(returns, block->last, returns->returned, constant_bool(module, true));
    Block *target = landing_after(returns, header);
    Inst *edge = cfg_set_terminator(module, block, OpBranch, REFS(target->label), NO_LITERALS);
    add_undefined_inputs(module, target, edge);
}

// Sends the invocations that returned on from a landing, before they meet any code of the old merge block.
static void pass_on(Returns *returns, const Block *header, Block *landing) {
    Module *module = returns->module;
    Block *target = landing_after(returns, construct_to_leave(header));
    Block *rest = block_successor(landing, 0);
    Inst *edge = NULL;
    if (rest->reachable) {
        Inst *flag = ir_emit(module, landing->last, OpLoad, type_bool(module), REFS(returns->returned), NO_LITERALS);
        edge = cfg_set_terminator(module, landing, OpBranchConditional, REFS(flag, target->label, rest->label),
                                  NO_LITERALS);
    } else {
        edge = cfg_set_terminator(module, landing, OpBranch, REFS(target->label), NO_LITERALS);
    }
    add_undefined_inputs(module, target, edge);
}

static void make_exit(Returns *returns, uint32_t location) {
    Module *module = returns->module;
    Inst *type = returns->function->inst->type;
    Block *exit = returns->exit = cfg_create_stub(module, returns->function);
    exit->last->location = location;
    if (type->op == OpTypeVoid) {
        cfg_set_terminator(module, exit, OpReturn, NO_REFS, NO_LITERALS);
        return;
    }
    returns->result = add_temporary(returns, type);
    returns->result->flags |= returns->function->inst->flags & FLAG_RELAXED;
    Inst *value = ir_emit(module, exit->last, OpLoad, type, REFS(returns->result), NO_LITERALS);
    cfg_set_terminator(module, exit, OpReturnValue, REFS(value), NO_LITERALS);
}

static void wrap_body(Returns *returns) {
    Module *module = returns->module;
    Block *entry = returns->function->entry;
    Block *body = cfg_split(module, block_first_code(entry));
    cfg_append_scope(module, entry, body, returns->exit);
    entry->last->location = body->first->location;
    if (returns->returned) store(returns, entry->last, returns->returned, constant_bool(module, false));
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
    Returns returns = {module, function, .landings = ARENA_ZEROED(module->scratch, Block *, order.count)};
    make_exit(&returns, last->last->location);
    for (uint32_t i = 0; i < order.count; i++)
        if (is_return(order.items[i]->last)) replace_return(&returns, order.items[i]);
    for (uint32_t i = order.count; i-- > 0;) // inner constructs first
        if (returns.landings[i]) pass_on(&returns, order.items[i], returns.landings[i]);
    arena_release(module->scratch, scratch);
    if (module->structured) wrap_body(&returns);
    if (returns.returned) repair_ssa(module, function);
    return true;
}
