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

// A call, and the body that is ready to replace it.
typedef struct Site {
    Inst *call;
    Block *entry;
    Inst *exit;            // its return, or NULL
    const Function *moved; // the callee, if the body is the original
} Site;

typedef struct Inliner {
    Module *module;
    Function *caller;
    InlinePlan *plan;
    VECTOR(Site) sites;
    BlockVector copy; // the latest
} Inliner;

static BlockVector copy_body(Inliner *inliner, const Inst *call, const Function *callee) {
    const Cloner cloner = cloner_start(inliner->module);
    for (uint32_t i = 0; i < callee->params.count; i++) clone_set(cloner, callee->params.items[i], ir_ref(call, i + 1));
    clone_blocks(cloner, inliner->caller, callee->order.items, callee->order.count);
    inliner->copy.count = 0;
    for (uint32_t i = 0; i < callee->order.count; i++)
        VECTOR_PUSH(inliner->module->scratch, inliner->copy, clone_of_block(cloner, callee->order.items[i]));
    return inliner->copy;
}

// An initialiser becomes a store, since the call may run more than once, unless nothing may change the variable.
static void move_variables(Inliner *inliner, Block *from, Inst *call) {
    while (is_variable(from->first)) {
        Inst *variable = from->first;
        ir_unlink(variable);
        ir_insert_before(inliner->caller->entry->first, variable);
        if (variable->ref_count > (variable->op == OpUntypedVariableKHR) &&
            !is_decorated(inliner->module, variable, DecorationNonWritable)) {
            Inst *value = ir_ref(variable, variable->ref_count - 1U);
            variable->ref_count--;
            ir_literals(variable)[0] = StorageClassFunction;
            ir_emit_store(inliner->module, call, variable, value);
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

static void splice(Inliner *inliner, Site site) {
    Module *module = inliner->module;
    Inst *call = site.call, *exit = site.exit;
    Block *entry = site.entry;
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
        if (exit && !(site.moved && site.moved->calls.count)) cfg_join(exit->block, tail); // no call splits it again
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

static void keep_live_calls(Function *function) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < function->calls.count; i++)
        if (call_is_live(function->calls.items[i])) function->calls.items[kept++] = function->calls.items[i];
    function->calls.count = kept;
}

static Site prepare_site(Inliner *inliner, Inst *call, bool is_last) {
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
        keep_live_calls(callee);
        for (uint32_t i = 0; i < callee->params.count; i++) ir_forward(callee->params.items[i], ir_ref(call, i + 1));
    }
    const BlockVector body = is_last ? callee->order : copy_body(inliner, call, callee);
    ASSUME(body.items);
    Site site = {call, body.items[0], .moved = is_last ? callee : NULL};
    for (uint32_t i = 0; i < body.count; i++) {
        Block *block = body.items[i];
        block->function = inliner->caller;
        block->index = NOT_ORDERED;
        block->reachable = false;
        if (is_return(block->last)) site.exit = block->last;
    }
    if (call->location) debug_relocate(inliner->module, call, body);
    return site;
}

// Copies are made in the order of the code, so that later passes find them that way in memory.
static void add_sites(Inliner *inliner, InstVector calls) {
    for (uint32_t i = 0; i < calls.count; i++) {
        Callee *callee = plan_of(inliner->plan, call_target(calls.items[i]));
        if (callee && callee->takes_values) load_arguments(inliner->module, calls.items[i]);
        if (callee && callee->inlined) {
            const Site site = prepare_site(inliner, calls.items[i], --callee->sites_left == 0);
            VECTOR_PUSH(inliner->module->scratch, inliner->sites, site);
        } else {
            VECTOR_PUSH(inliner->module->arena, inliner->caller->calls, calls.items[i]);
        }
    }
}

void inline_calls(Module *module, Function *function, InlinePlan *plan) {
    if (!function->calls.count) return;
    const ArenaMark scratch = arena_mark(module->scratch);
    Inliner inliner = {.module = module, .caller = function, .plan = plan};
    cfg_update(module, function);
    keep_live_calls(function);
    const InstVector calls = function->calls;
    function->calls = (InstVector){0};
    add_sites(&inliner, calls);
    while (inliner.sites.count) {
        const Site site = VECTOR_POP(inliner.sites);
        if (inliner.sites.count >= 4) prefetch_block_ends(inliner.sites.items[inliner.sites.count - 4].entry);
        splice(&inliner, site);
        if (site.moved) add_sites(&inliner, site.moved->calls);
    }
    arena_release(module->scratch, scratch);
    if (!function->cfg_valid) cfg_prune(module, function);
}
