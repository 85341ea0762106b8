// Replaces calls by the bodies of their callees.
//
//     float twice(float v) { return v + v; }
//     y = twice(x);                                 =>   y = x + x;
//
// A body is moved before the calls inside it are, and the calls of a block are taken from the last to the first, so
// each instruction is handled a bounded number of times however long the chain of calls.
#include "opt/inline.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "ir/clone.h"
#include "ir/edit_cfg.h"
#include "opt/debug_info.h"

typedef struct Inliner {
    Module *module;
    Function *caller;
    InstVector pending; // calls that are still to be looked at
    BlockVector body;   // the copy that is being put in place
} Inliner;

static void copy_body(Inliner *inliner, const Inst *call, const Function *callee) {
    const Cloner cloner = cloner_start(inliner->module);
    for (uint32_t i = 0; i < callee->params.count; i++) clone_set(cloner, callee->params.items[i], ir_ref(call, i + 1));
    Function copy = {.calls = inliner->pending};
    clone_blocks(cloner, &copy, callee->order.items, callee->order.count);
    inliner->pending = copy.calls;
    inliner->body.count = 0;
    for (uint32_t i = 0; i < callee->order.count; i++)
        VECTOR_PUSH(inliner->module->scratch, inliner->body, clone_of_block(cloner, callee->order.items[i]));
}

static void push_calls(Inliner *inliner, const Function *function) {
    for (uint32_t i = 0; i < function->calls.count; i++) {
        Inst *call = function->calls.items[i];
        if (call_is_live(call)) VECTOR_PUSH(inliner->module->arena, inliner->pending, call);
    }
}

// An initialiser becomes a store, since the call may run more than once.
static void move_variables(Inliner *inliner, Block *from, Inst *call) {
    while (from->first->op == OpVariable || from->first->op == OpUntypedVariableKHR) {
        Inst *variable = from->first;
        ir_unlink(variable);
        ir_insert_before(inliner->caller->entry->first, variable);
        if (variable->ref_count > (variable->op == OpUntypedVariableKHR)) {
            Inst *value = ir_ref(variable, variable->ref_count - 1U);
            variable->ref_count--;
            ir_literals(variable)[0] = StorageClassFunction;
            ir_emit(inliner->module, call, OpStore, NULL, REFS(variable, value), NO_LITERALS);
        }
    }
}

// Moves the instructions from `first` to `last` of another block between `after`, which may be NULL, and `before`.
static void move_run(Block *block, Inst *after, Inst *before, Inst *first, Inst *last) {
    for (Inst *inst = first; inst != last; inst = inst->next) inst->block = block;
    last->block = block;
    first->prev = after;
    last->next = before;
    *(after ? &after->next : &block->first) = first;
    *(before ? &before->prev : &block->last) = last;
}

static void splice(Inliner *inliner, Inst *call, BlockVector body) {
    Module *module = inliner->module;
    Inst *exit = NULL;
    for (uint32_t i = 0; i < body.count; i++) {
        Block *block = body.items[i];
        block->function = inliner->caller;
        block->index = NOT_ORDERED;
        block->reachable = false;
        if (block->last->op == OpReturn || block->last->op == OpReturnValue) exit = block->last;
    }
    if (call->location) debug_relocate(module, call, body);
    Block *entry = body.items[0];
    move_variables(inliner, entry, call);
    Inst *result = exit && exit->ref_count ? ir_ref(exit, 0) : NULL;
    if (exit && entry->last == exit) {
        if (entry->first != exit) move_run(call->block, call->prev, call, entry->first, exit->prev);
    } else {
        if (block_is_loop(call->block)) cfg_split_loop_header(module, call->block);
        Block *head = call->block;
        Block *tail = cfg_split(module, call);
        move_run(head, head->last, NULL, entry->first, entry->last);
        head->merge = entry->merge;
        if (exit) cfg_set_terminator(module, exit->block, OpBranch, REFS(tail->label), NO_LITERALS);
    }
    if (!result && call->type->op == OpTypeVoid) {
        ir_remove(call);
        return;
    }
    if (!result) result = constant_undef(module, call->type);
    ir_keep_non_uniform(call, result);
    ir_replace(call, result);
}

// A kernel's pointer parameter can stand for a copy that the call makes.
static bool is_passed_by_value(const Module *module, const Inst *param) {
    enum { ATTRIBUTE_BY_VALUE = 2 };
    for (uint32_t index = param->flags & FLAG_DECORATED ? param->annotations : 0; index;) {
        const Annotation *each = &module->annotations.items[index];
        index = each->next;
        if (each->op == OpDecorate && each->words[0] == DecorationFuncParamAttr && each->word_count > 1 &&
            each->words[1] == ATTRIBUTE_BY_VALUE)
            return type_storage_class(param->type) == StorageClassFunction && type_pointee(param->type);
    }
    return false;
}

static void copy_argument(Inliner *inliner, Inst *call, uint32_t index) {
    Inst *original = ir_ref(call, index);
    if (!type_pointee(original->type)) return;
    call->refs[index] = ir_add_local(inliner->module, inliner->caller, type_pointee(original->type));
    ir_emit(inliner->module, call, OpCopyMemory, NULL, REFS(call->refs[index], original), NO_LITERALS);
}

// A parameter may be stricter about its memory than the variable that is passed, which must then become so.
static void keep_volatile(Module *module, const Inst *param, Inst *argument) {
    static const uint32_t decorations[] = {DecorationVolatile, DecorationCoherent};
    Inst *root = pointer_root(argument);
    if (root->op != OpFunctionParameter && (root->op != OpVariable || root->block)) return;
    for (size_t i = 0; i < COUNT_OF(decorations); i++)
        if (decoration_find(module, param, NO_MEMBER, decorations[i]) &&
            !decoration_find(module, root, NO_MEMBER, decorations[i]))
            decoration_add(module, root, NO_MEMBER, LITERALS(decorations[i]));
}

static void inline_call(Inliner *inliner, Inst *call, bool is_last) {
    Function *callee = call_target(call);
    if (!callee->cfg_valid) cfg_prune(inliner->module, callee);
    inliner->caller->size += callee->size;
    for (uint32_t i = 0; i < callee->params.count; i++) {
        ir_keep_non_uniform(callee->params.items[i], ir_ref(call, i + 1));
        if (callee->params.items[i]->flags & FLAG_VOLATILE)
            keep_volatile(inliner->module, callee->params.items[i], ir_ref(call, i + 1));
        if (is_passed_by_value(inliner->module, callee->params.items[i])) copy_argument(inliner, call, i + 1);
    }
    if (is_last) {
        for (uint32_t i = 0; i < callee->params.count; i++) ir_forward(callee->params.items[i], ir_ref(call, i + 1));
        push_calls(inliner, callee);
        callee->calls.count = 0;
    } else {
        copy_body(inliner, call, callee);
    }
    splice(inliner, call, is_last ? callee->order : inliner->body);
}

bool inline_calls(Module *module, Function *function, InlinePlan *plan) {
    if (!function->calls.count) return false;
    const ArenaMark scratch = arena_mark(module->scratch);
    Inliner inliner = {.module = module, .caller = function};
    cfg_update(module, function);
    push_calls(&inliner, function);
    function->calls.count = 0;
    bool changed = false;
    while (inliner.pending.count) {
        Inst *call = VECTOR_POP(inliner.pending);
        Callee *callee = plan_of(plan, call_target(call));
        if (callee && callee->takes_values) load_arguments(module, call);
        if (callee && callee->inlined) {
            inline_call(&inliner, call, --callee->sites_left == 0);
            changed = true;
        } else {
            VECTOR_PUSH(module->arena, function->calls, call);
        }
    }
    arena_release(module->scratch, scratch);
    if (!function->cfg_valid) cfg_prune(module, function);
    return changed;
}
