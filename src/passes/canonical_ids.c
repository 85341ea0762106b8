// --canonicalize-ids takes each id from a hash of what it names, so that what two modules share has the same words in
// both and they compress well together.
//
//     %6 = OpTypeFloat 32 in one module, %41 in another    =>    %2471 in both
#include "ir/hash.h"
#include "passes/common.h"

enum { LEAST_BOUND = 1 << 16, NEIGHBOURS = 2 };

typedef struct Numbering {
    Module *module;
    uint32_t mark; // on what has its id; the note is its hash
    uint32_t bound;
    uint32_t *claims; // how often each id was asked for
} Numbering;

static uint32_t hash_of(const Numbering *numbering, const Inst *inst) {
    return inst->mark == numbering->mark && !inst->block ? (uint32_t)inst->note.number : inst->op;
}

// Covers an instruction and the declarations that it names. An edit to the code before it changes nothing.
static uint32_t hash_content(const Numbering *numbering, const Inst *inst) {
    uint32_t hash = hash_mix(inst->op, hash_of(numbering, inst->type));
    for (uint32_t i = 0; i < inst->ref_count; i++) hash = hash_mix(hash, hash_of(numbering, ir_ref(inst, i)));
    for (uint32_t i = 0; i < inst->literal_count; i++) hash = hash_mix(hash, ir_literal(inst, i));
    for (uint32_t index = inst->annotations; index;) {
        const Annotation *each = &numbering->module->annotations.items[index];
        for (uint32_t i = 0; each->op == OpName && i < each->word_count; i++) hash = hash_mix(hash, each->words[i]);
        index = each->next;
    }
    return hash;
}

// Equal hashes part ways by the count of claims, so none has to step past all the earlier ones.
static void assign(Numbering *numbering, Inst *inst, uint32_t hash) {
    if (!ir_is_live(inst) || !(op_shapes[inst->op].traits & SHAPE_RESULT || op_has(inst->op, TRAIT_DEBUG))) return;
    inst->mark = numbering->mark;
    inst->note.number = hash;
    for (;;) {
        inst->id = 1 + (hash ^ hash >> 15) % (numbering->bound - 1);
        const uint32_t earlier = numbering->claims[inst->id]++;
        if (!earlier) break;
        hash = hash_mix(hash, earlier);
    }
    if (inst->id >= numbering->module->next_id) numbering->module->next_id = inst->id + 1;
}

static void assign_all(Numbering *numbering, InstVector list) {
    for (uint32_t i = 0; i < list.count; i++)
        if (!list.items[i]->block) assign(numbering, list.items[i], hash_content(numbering, list.items[i]));
}

void canonicalize_ids(Module *module) {
    const InstVector list = list_module(module);
    uint64_t count = (uint64_t)list.count + module->sources.count + module->imports.count;
    for (uint32_t i = 0; i < module->functions.count; i++) count += module->functions.items[i]->order.count;
    uint64_t bound = LEAST_BOUND;
    while (bound < 2 * count) bound *= 2;
    if (bound > module->context->limits.id_bound) return; // so large a module keeps its dense ids
    Numbering numbering = {module, ir_new_mark(module), (uint32_t)bound, NULL};
    numbering.claims = ARENA_ZEROED(module->scratch, uint32_t, numbering.bound);
    module->next_id = 1;
    assign_all(&numbering, module->imports);
    assign_all(&numbering, list);
    assign_all(&numbering, module->sources);

    uint32_t function = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *inst = list.items[i];
        if (inst->op == OpFunction) function = hash_of(&numbering, inst);
        if (!inst->block) continue;
        uint32_t hash = hash_mix(function, hash_content(&numbering, inst));
        for (uint32_t k = i > NEIGHBOURS ? i - NEIGHBOURS : 0; k <= i + NEIGHBOURS && k < list.count; k++)
            hash = hash_mix(hash, list.items[k]->op);
        if (inst == inst->block->first) assign(&numbering, inst->block->label, hash_mix(hash, OpLabel));
        assign(&numbering, inst, hash);
    }
}
