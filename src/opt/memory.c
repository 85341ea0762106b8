// Reuses loads, and forwards and removes stores.
//
//     out = a;
//     x = out;            =>   out = a + u * u;
//     out = x + u * u;
#include "opt/memory.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"

typedef enum Kind {
    KIND_CONSTANT, // nothing changes it while the shader runs
    KIND_OWN,      // a variable of this invocation alone
    KIND_SHARED,   // may overlap other such memory. A store may be dropped as out of bounds, so none is forwarded.
    KIND_UNKNOWN,  // may be any of the above
    KIND_VOLATILE,
} Kind;

typedef struct Known {
    struct Known *root; // of the variable or other pointer that this one is an access chain into
    Inst *access;       // the load or store that last gave its value, or NULL
    uint32_t time;
    uint32_t last_write, last_read; // of a root, through any pointer
    Kind kind;
} Known;

// These can change under a running invocation: by a demote, or when ray tracing regroups subgroups.
static bool is_changing_built_in(uint32_t built_in) {
    return built_in == BuiltInHelperInvocation || built_in == BuiltInRayTmaxKHR || built_in == BuiltInSubgroupSize ||
           built_in == BuiltInSubgroupLocalInvocationId || built_in == BuiltInWarpIDNV || built_in == BuiltInSMIDNV ||
           (built_in >= BuiltInSubgroupEqMask && built_in <= BuiltInSubgroupLtMask);
}

static bool shares_outputs(const Module *module) {
    for (uint32_t i = 0; i < module->entry_points.count; i++) {
        const uint32_t model = ir_literal(module->entry_points.items[i], 0);
        if (model != ExecutionModelVertex && model != ExecutionModelFragment && model != ExecutionModelGeometry &&
            model != ExecutionModelTessellationEvaluation)
            return true;
    }
    return false;
}

static uint32_t flags_of_root(const Inst *root) {
    const Inst *pointee = type_pointee(root->type);
    return root->flags | (pointee ? pointee->flags : 0U);
}

// For a pointer that is a parameter, or is loaded or chosen at run time.
static Kind kind_of_computed(const Module *module, uint32_t storage) {
    switch (storage) {
    case StorageClassUniformConstant: return KIND_CONSTANT;
    case StorageClassPhysicalStorageBuffer:
    case StorageClassCrossWorkgroup: return KIND_SHARED;
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassGeneric: return KIND_UNKNOWN;
    // In a shader it may lead into a block that is Volatile or Coherent, though its own type does not say so.
    default: return module->structured ? KIND_VOLATILE : KIND_SHARED;
    }
}

static Kind kind_of(const Module *module, const Inst *root) {
    if (flags_of_root(root) & FLAG_VOLATILE) return KIND_VOLATILE;
    const uint32_t storage = type_storage_class(root->type);
    if (root->op != OpVariable) return kind_of_computed(module, storage);
    switch (storage) {
    case StorageClassUniformConstant:
    case StorageClassPushConstant:
    case StorageClassShaderRecordBufferKHR: return KIND_CONSTANT;
    case StorageClassInput:
        return is_changing_built_in(decoration_value(module, root, NO_MEMBER, DecorationBuiltIn, 0)) ? KIND_OWN
                                                                                                     : KIND_CONSTANT;
    case StorageClassUniform: {
        const Inst *block = type_innermost(type_pointee(root->type));
        return block->flags & FLAG_BLOCK && !is_decorated(module, root, DecorationAliased) ? KIND_CONSTANT
                                                                                           : KIND_SHARED;
    }
    case StorageClassFunction:
    case StorageClassPrivate: return KIND_OWN;
    case StorageClassOutput: return shares_outputs(module) ? KIND_SHARED : KIND_OWN;
    default: return KIND_SHARED;
    }
}

bool is_constant_memory(const Module *module, const Inst *root) { return kind_of(module, root) == KIND_CONSTANT; }

static Known *known_at(Memory *memory, Inst *pointer) {
    if (pointer->mark == memory->mark) return pointer->note.data;
    Known *known = ARENA_ARRAY(memory->module->scratch, Known, 1);
    Inst *root = pointer_root(pointer);
    *known = (Known){.root = root == pointer ? known : known_at(memory, root)};
    known->kind = root == pointer ? kind_of(memory->module, root) : known->root->kind;
    pointer->mark = memory->mark;
    return pointer->note.data = known;
}

static uint32_t later(uint32_t a, uint32_t b) { return a > b ? a : b; }

// What the pointer holds at `at`; NULL if that is not known.
static ALWAYS_INLINE Inst *known_value(const Memory *memory, const Known *known, const Inst *at) {
    if (!known->access || !block_dominates(known->access->block, at->block)) return NULL;
    uint32_t changed = 0;
    if (known->kind == KIND_OWN) changed = later(memory->last_effect, known->root->last_write);
    if (known->kind == KIND_SHARED) changed = later(memory->last_effect, memory->last_shared_write);
    if (known->kind == KIND_UNKNOWN) changed = memory->last_write;
    if (changed > known->time) return NULL;
    return known->access->op == OpStore ? ir_ref(known->access, 1) : known->access;
}

Inst *memory_load(Memory *memory, Inst *load) {
    Known *known = known_at(memory, load->refs[0]);
    if (UNLIKELY(!access_is_plain(load) || known->kind == KIND_VOLATILE)) {
        memory_forget(memory);
        return NULL;
    }
    Inst *value = known_value(memory, known, load);
    // A conversion that is decorated with a rounding mode may only be stored. A handle must be loaded in the block that
    // uses it, and only a load of constant memory can be repeated there.
    if (value && value->type == load->type && !((load->flags | value->flags) & FLAG_DECORATED) &&
        (known->kind == KIND_CONSTANT || !type_is_handle(load->type) || value->block == load->block))
        return value;
    known->access = load;
    known->root->last_read = known->time = ++memory->now;
    if (known->kind == KIND_UNKNOWN) memory->last_unknown_read = memory->now;
    return NULL;
}

void memory_store(Memory *memory, Inst *store) {
    Known *known = known_at(memory, store->refs[0]);
    if (!access_is_plain(store) || (known->kind != KIND_OWN && known->kind != KIND_SHARED)) {
        memory_forget(memory);
        return;
    }
    if (store->refs[1]->op == OpUndef) { // what is there already will do
        ir_remove(store);
        return;
    }
    if (known->kind == KIND_SHARED) {
        memory->last_write = memory->last_shared_write = ++memory->now;
        return;
    }
    if (known_value(memory, known, store) == store->refs[1]) {
        ir_remove(store);
        return;
    }
    const uint32_t looked = later(later(memory->last_effect, memory->last_unknown_read), known->root->last_read);
    Inst *earlier = known->access;
    if (earlier && earlier->op == OpStore && earlier->block == store->block && looked < known->time) ir_remove(earlier);
    known->access = store;
    known->time = known->root->last_write = memory->last_write = ++memory->now;
}

bool read_is_effect(const Inst *read) {
    const bool is_load = read->op == OpLoad, may_wait = block_own_loop(read->block) != NULL;
    uint32_t operands = is_load ? MemoryAccessVolatile : ImageOperandsVolatileTexel;
    if (may_wait) operands |= is_load ? MemoryAccessMakePointerVisible : ImageOperandsMakeTexelVisible;
    if (read->literal_count && ir_literal(read, 0) & operands) return true;
    const Inst *load = is_load ? read : ir_ref(read, 0); // an image's variable has the decoration
    const Inst *root = pointer_root(load->op == OpLoad ? ir_ref(load, 0) : ir_ref(read, 0));
    if (flags_of_root(root) & (may_wait ? FLAG_VOLATILE : FLAG_READS_MATTER)) return true;
    // What a parameter or a local holds may turn out to be a coherent resource.
    const uint32_t storage = type_storage_class(root->type);
    return may_wait && root->block &&
           (!is_load || storage == StorageClassUniform || storage == StorageClassStorageBuffer);
}
