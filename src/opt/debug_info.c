#include "opt/debug_info.h"

#include "ir/annotations.h"
#include "ir/clone.h"
#include "ir/prefetch.h"

// A DebugInlinedAt has refs {set, line, scope, outer call} in the non-semantic set. In the others its line is a
// literal.
static uint32_t outer_call_index(const Inst *inlined_at) { return inlined_at->literal_count > 1 ? 2 : 3; }

static Inst *outer_call(const Inst *inlined_at) {
    const uint32_t index = outer_call_index(inlined_at);
    return index < inlined_at->ref_count ? ir_ref(inlined_at, index) : NULL;
}

static Inst *with_outer_call(Module *module, const Inst *inlined_at, Inst *outer) {
    Inst *refs[4];
    uint32_t count = 0;
    for (; count < outer_call_index(inlined_at) && count < inlined_at->ref_count; count++)
        refs[count] = inlined_at->refs[count];
    if (outer) refs[count++] = outer;
    Inst *record = ir_create(module, OpExtInst, inlined_at->type, (Refs){refs, count}, literals_from(inlined_at, 0));
    return ir_add_global(module, record);
}

static Inst *record_call(Module *module, Location site) {
    Inst *set = ir_ref(site.scope, 0);
    const Inst *record =
        set == module->ext_sets[EXT_SHADER_DEBUG]
            ? ir_create(module, OpExtInst, site.scope->type, REFS(set, constant_u32(module, site.line), site.scope),
                        LITERALS(ExtDebugInlinedAt))
            : ir_create(module, OpExtInst, site.scope->type, REFS(set, site.scope),
                        LITERALS(ExtDebugInlinedAt, site.line));
    return with_outer_call(module, record, site.inlined_at);
}

// Copies the chain of calls that starts at `inlined_at`, with `call` added as the outermost.
static Inst *extend_chain(Cloner cloner, Inst *inlined_at, Inst *call) {
    Module *module = cloner.module;
    InstVector chain = {0};
    while (inlined_at && inlined_at->mark != cloner.mark) {
        clone_set(cloner, inlined_at, call); // ends a chain that is a cycle
        VECTOR_PUSH(module->scratch, chain, inlined_at);
        inlined_at = outer_call(inlined_at);
    }
    Inst *copy = inlined_at ? inlined_at->note.inst : call;
    while (chain.count) {
        Inst *original = VECTOR_POP(chain);
        copy = with_outer_call(module, original, copy);
        clone_set(cloner, original, copy);
    }
    return copy;
}

void debug_relocate(Module *module, const Inst *call, BlockVector body) {
    const Location site = module->locations.items[call->location];
    if (!site.scope) return;
    const Cloner cloner = cloner_start(module);
    Inst *record = record_call(module, site);
    uint32_t before = 0;
    uint32_t after = call->location;
    for (uint32_t i = 0; i < body.count; i++)
        for (Inst *inst = body.items[i]->first; inst; inst = inst->next) {
            if (inst->location != before) {
                before = inst->location;
                Location location = module->locations.items[before];
                if (location.scope) location.inlined_at = extend_chain(cloner, location.inlined_at, record);
                after = location.scope ? location_add(module, location) : call->location;
            }
            inst->location = after;
        }
}

bool debug_same_frame(const Module *module, const Inst *first, const Inst *second) {
    const Location *locations = module->locations.items;
    return locations[first->location].inlined_at == locations[second->location].inlined_at &&
           !locations[first->location].scope == !locations[second->location].scope;
}

void debug_emit_value(Module *module, const Inst *declare, Inst *position, Inst *value, Literals path) {
    Inst *record = ir_allocate(module, OpDebugValue, declare->type, declare->ref_count + path.count, 0);
    for (uint32_t i = 0; i < declare->ref_count; i++) record->refs[i] = declare->refs[i];
    record->refs[1] = value;
    for (uint32_t i = 0; i < path.count; i++)
        record->refs[declare->ref_count + i] = constant_u32(module, path.items[i]);
    record->location = debug_same_frame(module, declare, position) ? position->location : declare->location;
    ir_insert_before(position, record);
}

// A DebugGlobalVariable has refs {set, name, type, source, line, column, parent, linkage name, variable, flags}, and a
// DebugLocalVariable the same without linkage name and variable. Outside the non-semantic set, numbers are literals.
static uint32_t variable_index(const Inst *global) { return global->literal_count > 1 ? 6 : 8; }

static Inst *as_local_record(Module *module, const Inst *global, Inst *scope) {
    const uint32_t parent = variable_index(global) - 2;
    Inst *refs[8];
    uint32_t count = 0;
    for (; count < parent; count++) refs[count] = global->refs[count];
    refs[count++] = scope;
    if (global->literal_count == 1) refs[count++] = global->refs[variable_index(global) + 1];
    Inst *local = ir_create(module, OpExtInst, global->type, (Refs){refs, count}, literals_from(global, 0));
    ir_literals(local)[0] = ExtDebugLocalVariable;
    return ir_add_global(module, local);
}

// The first instruction that has a scope of the function's own; NULL if there is none in its first block.
static const Inst *first_with_scope(const Module *module, const Function *function) {
    for (const Inst *inst = function->entry->first; inst; inst = inst->next) {
        const Location *location = &module->locations.items[inst->location];
        if (location->scope && !location->inlined_at) return inst;
    }
    return NULL;
}

void debug_declare_privates(Module *module, Function *entry_point) {
    const Inst *scoped = module->locations.count > 1 ? first_with_scope(module, entry_point) : NULL;
    if (!scoped) return;
    Inst *scope = module->locations.items[scoped->location].scope;
    Inst *set = ir_ref(scope, 0);
    const uint32_t location = location_add(module, (Location){.scope = scope});
    Inst *code = block_first_code(entry_point->entry);
    for (uint32_t i = 0, count = module->globals.count; i < count; i++) {
        const Inst *global = module->globals.items[i];
        if (global->op != OpExtInst || ir_ref(global, 0) != set || ir_literal(global, 0) != ExtDebugGlobalVariable ||
            global->ref_count <= variable_index(global) + (global->literal_count == 1))
            continue;
        Inst *variable = ir_ref(global, variable_index(global));
        if (!is_local_variable(variable, true)) continue;
        Inst *expression = ir_intern(module, OpExtInst, global->type, REFS(set), LITERALS(ExtDebugExpression));
        ir_emit(module, code, OpDebugDeclare, global->type,
                REFS(as_local_record(module, global, scope), variable, expression), NO_LITERALS)
            ->location = location;
    }
}

// ---- Pruning ----

// Marks each inlined call that has code left, and each source variable that ever has a value.
static void mark_visible(const Module *module, const Function *function, uint32_t visible) {
    for (uint32_t i = 0; i < function->order.count; i++)
        for (const Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            prefetch_code(inst, 1);
            if (op_has(inst->op, TRAIT_DEBUG)) {
                if (ir_ref(inst, 1)->op != OpUndef) ir_ref(inst, 0)->mark = visible;
                continue;
            }
            Inst *call = module->locations.items[inst->location].inlined_at;
            for (; call && call->mark != visible; call = outer_call(call)) call->mark = visible;
        }
}

// Does `later` describe the part of the variable that `earlier` does, or more?
static bool covers(const Inst *later, const Inst *earlier) {
    if (later->ref_count > earlier->ref_count) return false;
    for (uint32_t i = 2; i < later->ref_count; i++)
        if (ir_ref(later, i) != ir_ref(earlier, i)) return false;
    return true;
}

// A debugger stops only at code, so of the values that a variable takes in between it sees the last.
static void prune_block(Module *module, const Block *block, uint32_t visible) {
    const uint32_t described = ir_new_mark(module); // on a variable whose note is its latest record in this block
    Inst *code = NULL;
    for (Inst *inst = block->first; inst; inst = inst->next) {
        prefetch_code(inst, 1);
        if (inst->op != OpDebugValue) {
            if (inst->op != OpPhi && !is_variable(inst)) code = inst;
            continue;
        }
        const Location own = module->locations.items[inst->location];
        Inst *variable = ir_ref(inst, 0);
        Inst *earlier = variable->mark == described ? variable->note.inst : NULL;
        if (earlier && !(debug_same_frame(module, earlier, inst) && covers(inst, earlier))) earlier = NULL;
        if (variable->mark < visible || (own.inlined_at && own.inlined_at->mark < visible) ||
            (earlier && earlier->ref_count == inst->ref_count && ir_ref(earlier, 1) == ir_ref(inst, 1))) {
            ir_remove(inst);
            continue;
        }
        if (earlier && earlier->note.inst == code) ir_remove(earlier);
        variable->mark = described;
        variable->note.inst = inst;
        inst->note.inst = code;
        inst->location = code ? code->location : 0;
        Location line = module->locations.items[inst->location];
        if (line.scope == own.scope && line.inlined_at == own.inlined_at) continue;
        line.scope = own.scope;
        line.inlined_at = own.inlined_at;
        inst->location = location_add(module, line);
    }
}

void debug_prune(Module *module, const Function *function) {
    if (!module->ext_sets[EXT_SHADER_DEBUG] && !module->ext_sets[EXT_OPENCL_DEBUG]) return;
    const uint32_t visible = ir_new_mark(module);
    mark_visible(module, function, visible);
    for (uint32_t i = 0; i < function->order.count; i++) prune_block(module, function->order.items[i], visible);
}
