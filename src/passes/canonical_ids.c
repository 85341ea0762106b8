// --canonicalize-ids takes ids from hashes of what they name, so that what two modules share has the same words in both
// and they compress well together.
//
//     %6 = OpTypeFloat 32 in one module, %41 in another    =>    %1471 in both
//
// Scattered ids would make code that no other module has dearer than dense ones do. So code is cut into runs, at places
// that its content picks, and only the first id of each run is hashed.
#include "ir/hash.h"
#include "passes/common.h"

enum { WINDOW = 3, SHORTEST_RUN = 8, USUAL_RUN = 64, LONGEST_RUN = 256 };
enum { LEAST_DECLARATION_SLOTS = 2048, LEAST_RUN_SLOTS = 128 };

typedef struct Numbering {
    Module *module;
    uint32_t declared; // marks the declarations that have their id; the note is their hash
} Numbering;

static bool has_result(const Inst *inst) {
    return ir_is_live(inst) && (op_shapes[inst->op].traits & SHAPE_RESULT || op_has(inst->op, TRAIT_DEBUG));
}

static uint32_t hash_of(const Numbering *numbering, const Inst *inst) {
    return inst->mark == numbering->declared ? (uint32_t)inst->note.number : inst->op;
}

// Covers an instruction and the declarations that it names, so an edit to the code before it changes nothing.
static uint32_t hash_content(const Numbering *numbering, const Inst *inst, bool with_literals) {
    uint32_t hash = hash_mix(inst->op, hash_of(numbering, inst->type));
    for (uint32_t i = 0; i < inst->ref_count; i++) hash = hash_mix(hash, hash_of(numbering, ir_ref(inst, i)));
    for (uint32_t i = 0; i < inst->literal_count && with_literals; i++) hash = hash_mix(hash, ir_literal(inst, i));
    for (uint32_t index = inst->annotations; index;) {
        const Annotation *each = &numbering->module->annotations.items[index];
        for (uint32_t i = 0; each->op == OpName && i < each->word_count; i++) hash = hash_mix(hash, each->words[i]);
        index = each->next;
    }
    return hash;
}

static uint32_t hash_window(const Numbering *numbering, InstVector code, uint32_t first) {
    uint32_t hash = 0;
    for (uint32_t i = first; i < first + WINDOW && i < code.count; i++)
        hash = hash_mix(hash, hash_content(numbering, code.items[i], code.items[i]->block != NULL));
    return hash;
}

static uint32_t slots_for(uint32_t count, uint32_t least) {
    while (least <= count + count / 4) least *= 2;
    return least;
}

// Takes a free one of `count` slots. Equal hashes part ways by the number of claims, so none steps past all the others.
static uint32_t claim(uint32_t *claims, uint32_t count, uint32_t hash) {
    for (;;) {
        const uint32_t slot = (hash ^ hash >> 15) % count;
        const uint32_t earlier = claims[slot]++;
        if (!earlier) return slot;
        hash = hash_mix(hash, earlier);
    }
}

// Lists what is numbered in runs: the code, and with it each float constant that has a single use, so that modules
// which differ in such values share the rest. Those constants get the mark `taken`.
static InstVector list_for_runs(Module *module, InstVector all, uint32_t taken) {
    const uint32_t once = ir_new_mark(module);
    const uint32_t often = ir_new_mark(module);
    for (uint32_t i = 0; i < all.count; i++) {
        for (uint32_t k = 0; k < all.items[i]->ref_count; k++) {
            Inst *used = ir_ref(all.items[i], k);
            if (is_constant(used) && type_scalar(used->type)->op != OpTypeInt)
                used->mark = used->mark < once ? once : often;
        }
    }
    InstVector code = {0};
    for (uint32_t i = 0; i < all.count; i++) {
        Inst *inst = all.items[i];
        if (!inst->block) continue;
        if (inst == inst->block->first) VECTOR_PUSH(module->scratch, code, inst->block->label);
        if (has_result(inst)) VECTOR_PUSH(module->scratch, code, inst);
        uint32_t next = code.count;
        for (const Inst *user = inst; user; user = next < code.count ? code.items[next++] : NULL) {
            for (uint32_t k = 0; k < user->ref_count; k++) {
                if (ir_ref(user, k)->mark != once) continue;
                ir_ref(user, k)->mark = taken;
                VECTOR_PUSH(module->scratch, code, ir_ref(user, k));
            }
        }
    }
    return code;
}

static void number_declarations(const Numbering *numbering, InstVector list) {
    const uint32_t bound = slots_for(list.count, LEAST_DECLARATION_SLOTS);
    uint32_t *claims = ARENA_ZEROED(numbering->module->scratch, uint32_t, bound);
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *inst = list.items[i];
        inst->note.number = hash_content(numbering, inst, true);
        inst->mark = numbering->declared;
        inst->id = 1 + claim(claims, bound - 1, (uint32_t)inst->note.number);
    }
    numbering->module->next_id = bound;
}

// A run ends at the first hash that is small enough, or in code that repeats itself without one, at the smallest.
static uint32_t run_end(const uint32_t *hashes, uint32_t count, uint32_t start) {
    uint32_t smallest = start + SHORTEST_RUN;
    for (uint32_t i = smallest; i <= start + LONGEST_RUN; i++) {
        if (i >= count || hashes[i] < UINT32_MAX / USUAL_RUN) return i;
        if (hashes[i] < hashes[smallest]) smallest = i;
    }
    return smallest;
}

static void number_runs(const Numbering *numbering, InstVector code) {
    Module *module = numbering->module;
    WordVector starts = {0};
    uint32_t *hashes = ARENA_ARRAY(module->scratch, uint32_t, code.count);
    for (uint32_t i = 0; i < code.count; i++) hashes[i] = hash_window(numbering, code, i);
    for (uint32_t i = 0; i < code.count; i = run_end(hashes, code.count, i)) VECTOR_PUSH(module->scratch, starts, i);
    const uint32_t first = module->next_id;
    const uint32_t slots = slots_for(starts.count, LEAST_RUN_SLOTS);
    if (first + (uint64_t)slots * LONGEST_RUN > module->context->limits.id_bound / 2) starts.count = 0; // one dense run
    uint32_t *claims = ARENA_ZEROED(module->scratch, uint32_t, slots);
    for (uint32_t i = 0, run = 0, id = first; i < code.count; i++) {
        if (run < starts.count && starts.items[run] == i) {
            id = first + LONGEST_RUN * claim(claims, slots, hashes[i]);
            run++;
        }
        code.items[i]->id = id++;
        if (id > module->next_id) module->next_id = id;
    }
}

void canonicalize_ids(Module *module) {
    const InstVector lists[] = {module->imports, list_module(module), module->sources};
    const uint32_t in_runs = ir_new_mark(module);
    const InstVector code = list_for_runs(module, lists[1], in_runs);
    InstVector declarations = {0};
    for (size_t k = 0; k < COUNT_OF(lists); k++) {
        for (uint32_t i = 0; i < lists[k].count; i++) {
            Inst *inst = lists[k].items[i];
            if (!inst->block && has_result(inst) && inst->mark != in_runs)
                VECTOR_PUSH(module->scratch, declarations, inst);
        }
    }
    const Numbering numbering = {module, ir_new_mark(module)};
    number_declarations(&numbering, declarations);
    number_runs(&numbering, code);
}
