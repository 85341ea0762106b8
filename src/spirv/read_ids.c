// Finds what an id stands for, and stands in for those that are used before their definition.
#include "spirv/decode.h"

static SparseId *find_sparse(const Reader *reader, uint32_t id) {
    const uint32_t hash = id * 0x9E3779B1U;
    for (uint32_t index = hash ^ hash >> 15;; index += hash >> 8 | 1) {
        SparseId *slot = &reader->sparse[index & reader->sparse_mask];
        if (!slot->id || slot->id == id) return slot;
    }
}

static void grow_sparse(Reader *reader) {
    const SparseId *old = reader->sparse;
    const uint32_t old_size = old ? reader->sparse_mask + 1 : 0;
    reader->sparse_mask = (old ? old_size * 4 : 256) - 1;
    reader->sparse = ARENA_ZEROED(reader->module->scratch, SparseId, reader->sparse_mask + 1);
    for (uint32_t i = 0; i < old_size; i++)
        if (old[i].id) *find_sparse(reader, old[i].id) = old[i];
}

IdEntry *reader_sparse_entry(Reader *reader, uint32_t id) {
    if (id == 0 || id >= reader->bound) reader_fail(reader, "id %u is outside the bound of %u", id, reader->bound);
    if (reader->sparse_count * 2 >= reader->sparse_mask) grow_sparse(reader);
    SparseId *slot = find_sparse(reader, id);
    if (!slot->id) {
        *slot = (SparseId){ARENA_ZEROED(reader->module->scratch, IdEntry, 1), id};
        reader->sparse_count++;
    }
    return slot->entry;
}

static NEVER_INLINE Inst *make_placeholder(Reader *reader, IdEntry *entry, uint32_t id) {
    Module *module = reader->module;
    entry->inst = ARENA_ARRAY(module->arena, Inst, 1);
    *entry->inst = (Inst){.type = module->no_type, .op = OpPlaceholder, .id = id};
    reader->undefined++;
    return entry->inst;
}

Inst *reader_find(Reader *reader, uint32_t id) {
    IdEntry *entry = reader_entry(reader, id);
    return entry->inst ? entry->inst : make_placeholder(reader, entry, id);
}

// A global, a variable, and an earlier value of this block or of the entry block need no check for dominance.
Inst *reader_find_operand(Reader *reader, uint32_t id) {
    IdEntry *entry = reader_entry(reader, id);
    reader->suspect |= entry->reach < reader->reach && entry->reach != reader->entry_reach;
    return entry->inst ? entry->inst : make_placeholder(reader, entry, id);
}

Inst *reader_find_type(Reader *reader, uint32_t id) {
    const IdEntry *entry = reader_entry(reader, id);
    if (entry->reach != REACH_TYPE) reader_fail(reader, "id %u is not a type", id);
    return entry->inst;
}

void reader_resolve_placeholder(Reader *reader, const IdEntry *entry, Inst *inst) {
    Inst *placeholder = entry->inst;
    if (placeholder->op != OpPlaceholder) reader_fail(reader, "id %u is defined twice", inst->id);
    if (placeholder->flags & FLAG_FORWARD_DECLARED && type_storage_class(inst) == NOT_A_POINTER)
        reader_fail(reader, "id %u was declared a pointer type", inst->id);
    take_annotations(reader, entry, inst);
    inst->flags |= placeholder->flags;
    ir_forward(placeholder, inst);
    reader->undefined--;
}

uint32_t reader_undefined_id(const Reader *reader) {
    for (uint32_t id = 1; id < reader->dense_count; id++)
        if (reader->ids[id].inst && reader->ids[id].inst->op == OpPlaceholder) return id;
    for (const SparseId *slot = reader->sparse;; slot++)
        if (slot->id && slot->entry->inst && slot->entry->inst->op == OpPlaceholder) return slot->id;
}
