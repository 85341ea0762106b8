// Array-copy forwarding. An array that is indexed at run time stays in memory, but a copy of it need not.
//
//     store %copy, (load %uniform)            %x = load %uniform[%i]
//     %x = load %copy[%i]               =>
//
//     store %table, {1, 2, 3}                 %table = variable {1, 2, 3}, one for all equal tables
#include "legal/copies.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "legal/layouts.h"
#include "legal/resources.h"
#include "opt/memory.h"

// ---- Where a value was read from ----

static bool find_source(Inst *value, uint32_t nesting, Place *source);

// Takes `tail` off the end of the path.
static bool remove_tail(Place *place, const Index *tail, uint32_t count) {
    if (place->depth < count) return false;
    place->depth = (uint16_t)(place->depth - count);
    for (uint32_t i = 0; i < count; i++)
        if (!index_equal(place->path[place->depth + i], tail[i])) return false;
    return true;
}

// Front ends change a layout by taking the value apart and building it again.
static bool find_source_of_members(const Inst *construct, uint32_t nesting, Place *source) {
    if (nesting == MAX_PLACE_DEPTH || !construct->ref_count) return false;
    for (uint32_t i = 0; i < construct->ref_count; i++) {
        const Index index = index_known(i);
        Place whole;
        if (!find_source(ir_ref(construct, i), nesting + 1, &whole) || !remove_tail(&whole, &index, 1)) return false;
        if (i == 0) *source = whole;
        if (!place_equal(source, &whole)) return false;
    }
    const Inst *type = place_type(source);
    return type && type_member_count(type) == construct->ref_count;
}

// Finds the memory of which `value` is an exact copy, but for its layout.
static bool find_source(Inst *value, uint32_t nesting, Place *source) {
    Place part;
    part.root = value;
    part.depth = part.flags = 0;
    while (part.root->op != OpLoad && part.root->op != OpCompositeConstruct) {
        if (part.root->op == OpCopyLogical || part.root->op == OpCopyObject)
            part.root = ir_ref(part.root, 0);
        else if (part.root->op != OpCompositeExtract || !place_undo_extract(&part))
            return false;
    }
    const Inst *whole = part.root;
    const bool found = whole->op == OpLoad ? access_is_plain(whole) && place_of_pointer(ir_ref(whole, 0), source)
                                           : find_source_of_members(whole, nesting, source);
    return found && place_append(source, &part);
}

// ---- Forwarding ----

static bool is_read_only_buffer(const Module *module, const Inst *variable, const Inst *block) {
    if (decoration_find(module, variable, NO_MEMBER, DecorationAliased)) return false;
    // A store through an address may reach any buffer.
    if (module_has_capability(module, CapabilityPhysicalStorageBufferAddresses)) return false;
    if (decoration_find(module, variable, NO_MEMBER, DecorationNonWritable)) return true;
    for (uint32_t i = 0; i < block->ref_count; i++)
        if (!decoration_find(module, block, i, DecorationNonWritable)) return false;
    return block->op == OpTypeStruct;
}

bool is_unchanging(Module *module, const Inst *root) {
    if (root->op != OpVariable) return false;
    if (is_constant_memory(module, root)) return true;
    const Inst *type = type_pointee(root->type);
    const uint32_t storage = ir_literal(root, 0);
    if (!type || (root->flags | type->flags) & FLAG_VOLATILE) return false;
    return (storage == StorageClassUniform || storage == StorageClassStorageBuffer) &&
           is_read_only_buffer(module, root, type_innermost(type));
}

typedef struct Forwarder {
    Module *module;
    Function *function;
    bool (*is_original)(Module *module, const Inst *root);
    uint32_t table_mark;   // of the constants whose note is the variable that holds them
    uint32_t uniform_mark; // from mark_uniform, or 0 until that is needed
} Forwarder;

static bool comes_before(const Inst *first, const Inst *second) {
    if (first->block == second->block) return first->note.number < second->note.number;
    return first->block->reachable && second->block->reachable && block_dominates(first->block, second->block);
}

// Finds the store of the whole variable that every load comes after. The stores that it comes after are dead.
static const Inst *find_covering_store(const Local *local) {
    const Inst *cover = NULL;
    for (uint32_t i = 0; i < local->stores.count; i++) {
        const Inst *store = local->stores.items[i];
        if (ir_ref(store, 0) == local->variable && comes_before(store, local->loads.items[0])) cover = store;
    }
    for (uint32_t i = 1; cover && i < local->loads.count; i++)
        if (!comes_before(cover, local->loads.items[i])) return NULL;
    return cover;
}

static bool is_dead(const Inst *store, const Inst *cover) { return cover && comes_before(store, cover); }

// DXC splits an array of vectors into an array for each lane. Takes the lane off the end of `source`, and returns true
// if it is the one that `lane` has from earlier stores.
static bool remove_lane(Place *source, Place *lane) {
    if (!source->depth || !source->path[source->depth - 1].known) return false;
    if (!lane->depth) lane->path[lane->depth++] = source->path[source->depth - 1];
    return remove_tail(source, lane->path, 1);
}

static bool holds_one_lane(const Inst *own, const Inst *original) {
    for (; own->op == OpTypeArray && have_same_shape(own, original); own = ir_ref(own, 0))
        original = ir_ref(original, 0);
    return original->op == OpTypeVector && original->refs[0] == own;
}

static bool has_whole_load(const Local *local) {
    for (uint32_t i = 0; i < local->loads.count; i++)
        if (ir_is_live(local->loads.items[i]) && type_is_aggregate(local->loads.items[i]->type)) return true;
    return false;
}

// An index into an array of buffers needs a capability, and NonUniform if it varies; one into a local needs neither.
static bool is_buffer_array(const Place *place, const Inst *type) {
    const uint32_t storage = type_storage_class(place->root->type);
    return (storage == StorageClassUniform || storage == StorageClassStorageBuffer) && !place->depth &&
           type->op == OpTypeArray;
}

// Finds the memory whose parts are all that is ever stored to the same parts of the variable; or with `lane`, that of
// whose vectors it holds one lane each.
static bool find_original(const Forwarder *forwarder, const Local *local, const Inst *cover, Place *original,
                          Place *lane) {
    if (local->variable->ref_count && !cover) return false;
    original->root = NULL;
    for (uint32_t i = 0; i < local->stores.count; i++) {
        const Inst *store = local->stores.items[i];
        if (is_dead(store, cover) || ir_ref(store, 1)->op == OpUndef) continue;
        Place source, target;
        if (!find_source(ir_ref(store, 1), 0, &source) || !place_of_pointer(ir_ref(store, 0), &target) ||
            (lane && (!remove_lane(&source, lane) || type_is_aggregate(ir_ref(store, 1)->type))) ||
            !remove_tail(&source, target.path, target.depth))
            return false;
        if (!original->root) *original = source;
        if (!place_equal(original, &source)) return false;
    }
    if (!original->root || !forwarder->is_original(forwarder->module, original->root)) return false;
    // Only a covering store proves that a load sees the index that the copy was made with.
    for (uint32_t i = 0; i < original->depth; i++)
        if (!original->path[i].known && (!cover || ir_ref(cover, 1)->op == OpUndef)) return false;
    const Inst *type = place_type(original), *own = type_pointee(local->variable->type);
    if (!type || original->depth + own->extent.depth > MAX_PLACE_DEPTH) return false;
    if (lane) return holds_one_lane(own, type) && !has_whole_load(local);
    return own->flags & FLAG_OPAQUE
               ? type_member_count(type) == type_member_count(own)
               : !is_buffer_array(original, type) && differ_only_in_layout(forwarder->module, type, own);
}

static void remove_stores(const Local *local) {
    for (uint32_t i = 0; i < local->stores.count; i++) ir_remove(local->stores.items[i]);
}

static bool read_from_original(Module *module, const Local *local, const Place *original, const Place *lane) {
    for (uint32_t i = 0; i < local->loads.count; i++) {
        Inst *load = local->loads.items[i];
        if (!ir_is_live(load)) continue;
        Place part, source = *original;
        if (!place_of_pointer(ir_ref(load, 0), &part) || !place_append(&source, &part) ||
            !place_append(&source, lane) || !place_type(&source))
            return false;
        Inst *value = place_emit_load(module, load, &source);
        value->flags |= load->flags & FLAG_NON_UNIFORM;
        ir_replace(load, convert_layout(module, load, value, load->type));
    }
    remove_stores(local);
    return true;
}

// The constant that the variable holds at every load, or NULL.
static Inst *find_table(const Local *local, const Inst *cover) {
    const Inst *variable = local->variable;
    Inst *table = cover ? ir_ref(cover, 1) : NULL;
    if (!cover && variable->ref_count) table = ir_ref(variable, 0);
    if (!table || !is_constant(table) || table->type != type_pointee(variable->type)) return NULL;
    for (uint32_t i = 0; i < local->stores.count; i++) {
        const Inst *store = local->stores.items[i];
        const bool repeats = ir_ref(store, 0) == variable && ir_ref(store, 1) == table;
        if (!repeats && !is_dead(store, cover)) return NULL;
    }
    return table->type->flags & FLAG_OPAQUE || table->type->extent.depth >= MAX_PLACE_DEPTH ? NULL : table;
}

static bool share_table(const Forwarder *forwarder, const Local *local, Inst *table) {
    Module *module = forwarder->module;
    Inst *variable = local->variable;
    if (table->mark != forwarder->table_mark) {
        table->mark = forwarder->table_mark;
        table->note.inst = variable;
        if (!local->stores.count) return false;
        Inst *type = type_pointer(module, StorageClassFunction, table->type);
        Inst *home = ir_create(module, OpVariable, type, REFS(table), LITERALS(StorageClassFunction));
        ir_insert_before(forwarder->function->entry->first, home);
        home->flags = variable->flags;
        home->annotations = variable->annotations;
        table->note.inst = home;
    }
    table->note.inst->flags &= (uint16_t)(variable->flags | ~FLAG_RELAXED);
    for (uint32_t i = 0; i < local->loads.count; i++)
        if (ir_ref(local->loads.items[i], 0) == variable) ir_replace(local->loads.items[i], table);
    return read_from_original(module, local, &(Place){.root = table->note.inst}, &(Place){0});
}

static bool is_forwardable(const Local *local) {
    if (local->escapes) return false;
    for (uint32_t i = 0; i < local->loads.count; i++)
        if (!access_is_plain(local->loads.items[i])) return false;
    for (uint32_t i = 0; i < local->stores.count; i++)
        if (!access_is_plain(local->stores.items[i])) return false;
    return type_pointee(local->variable->type) != NULL;
}

// Vulkan lets only uniform indices into an array of push constants, so other indices need the copy.
static bool needs_copy(Forwarder *forwarder, const Local *local, const Place *original) {
    if (type_storage_class(original->root->type) != StorageClassPushConstant) return false;
    if (!type_is_aggregate(type_pointee(local->variable->type))) return false;
    if (!forwarder->uniform_mark) forwarder->uniform_mark = mark_uniform(forwarder->module, forwarder->function);
    for (uint32_t i = 0; i < local->loads.count; i++) {
        Place part;
        if (!ir_is_live(local->loads.items[i]) || !place_of_pointer(ir_ref(local->loads.items[i], 0), &part)) continue;
        for (uint32_t k = 0; k < part.depth; k++)
            if (part.path[k].value->block && part.path[k].value->mark != forwarder->uniform_mark) return true;
    }
    return false;
}

static bool forward_local(Forwarder *forwarder, const Local *local) {
    if (!is_forwardable(local)) return false;
    const Inst *cover = find_covering_store(local);
    Inst *table = forwarder->module->dialect == DIALECT_SPIRV ? find_table(local, cover) : NULL;
    if (table) return share_table(forwarder, local, table);
    Place original, lane = {0};
    const bool found =
        find_original(forwarder, local, cover, &original, NULL) ||
        (forwarder->module->dialect == DIALECT_DXIL && find_original(forwarder, local, cover, &original, &lane));
    return found && !needs_copy(forwarder, local, &original) &&
           read_from_original(forwarder->module, local, &original, &lane);
}

bool forward_copies(Module *module, Function *function, Promotion which,
                    bool (*is_original)(Module *module, const Inst *root)) {
    const ArenaMark start = arena_mark(module->scratch);
    const Locals locals = locals_collect(module, function, which);
    Forwarder forwarder = {module, function, is_original, .table_mark = ir_new_mark(module)};
    bool changed = false;
    // A copy is read before any copy of it is, so in this order each finds the original.
    for (uint32_t i = 0; i < locals.loaded.count; i++) changed |= forward_local(&forwarder, locals.loaded.items[i]);
    arena_release(module->scratch, start);
    return changed;
}
