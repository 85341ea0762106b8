// Removes the outputs that the next stage does not need, and the code behind the lanes that it does not need.
//
//     a = f(p); b = vec2(g(p), h(p));    ->    reads b.x    =>    b = vec2(g(p), undefined);
#include "link/link.h"
#include "opt/passes.h"

// An input that is interpolated for each sample has an effect just by being declared.
static bool input_stays(const Varying *input) {
    bool stays = input->accesses.count || input->escapes;
    for (uint32_t i = 0; i < input->leaf_count; i++) stays |= (input->leaves[i].qualifiers & QUALIFIER_SAMPLE) != 0;
    return stays;
}

// The lanes of a store that matter; for any but a leaf's, all or none.
static uint32_t live_lanes(const VaryingUse *store) {
    const Varying *output = store->varying;
    if (!output->indexed && access_is_to_leaf(store)) {
        const uint32_t live = output->leaves[store->leaf].live;
        return store->lane == ALL_LANES ? live : live & 1U << store->lane ? ALL_LANES : 0;
    }
    for (uint32_t i = 0; i < output->leaf_count; i++)
        if (output->leaves[i].live) return ALL_LANES;
    return 0;
}

// Passes the stored vector through a shuffle that takes only its live lanes, which shows sweep the others are dead.
static void mask_store(Module *module, Inst *store, uint32_t live) {
    Inst *value = ir_ref(store, 1);
    uint32_t picks[LEAF_LANES] = {0};
    uint32_t filler = 0;
    while (!(live >> filler & 1)) filler++;
    for (uint32_t lane = 0; lane < LEAF_LANES; lane++) picks[lane] = live >> lane & 1 ? lane : filler;
    store->refs[1] = ir_emit(module, store, OpVectorShuffle, value->type, REFS(value, value),
                             (Literals){picks, type_lanes(value->type)});
}

// Returns whether any store changed. Those that were masked, and their shuffles, are added to `masked`.
static bool trim_stores(Module *module, const Varying *output, InstVector *masked) {
    bool changed = false;
    for (uint32_t i = 0; i < output->accesses.count; i++) {
        const VaryingUse *store = &output->accesses.items[i];
        const uint32_t live = live_lanes(store);
        if (live == ALL_LANES || live == leaf_all_lanes(&output->leaves[store->leaf])) continue;
        changed = true;
        if (!live) {
            ir_remove(store->inst);
            continue;
        }
        mask_store(module, store->inst, live);
        VECTOR_PUSH(module->arena, *masked, store->inst);
        VECTOR_PUSH(module->arena, *masked, store->inst->refs[1]);
    }
    return changed;
}

static bool trim_outputs(Stage *writer, InstVector *masked) {
    bool changed = false;
    side_find_accesses(&writer->outputs);
    for (uint32_t i = 0; i < writer->outputs.varyings.count; i++) {
        Varying *output = writer->outputs.varyings.items[i];
        if (output->removed) continue;
        bool matched = false;
        for (uint32_t k = 0; k < output->leaf_count; k++) {
            Leaf *leaf = &output->leaves[k];
            leaf->live = output_is_kept(output) ? leaf_all_lanes(leaf) : leaf->partner ? leaf->partner->live : 0;
            matched |= leaf->partner && !leaf->partner->varying->removed;
        }
        if (output_is_kept(output)) continue;
        changed |= trim_stores(writer->module, output, masked);
        if (!matched) varying_remove(writer, output);
    }
    return changed;
}

static bool has_unneeded_read_back(const Side *outputs) {
    for (uint32_t i = 0; i < outputs->leaves.count; i++) {
        const Leaf *leaf = outputs->leaves.items[i];
        if (leaf->varying->read && !(leaf->partner && leaf->partner->live)) return true;
    }
    return false;
}

bool trim_varyings(Stage *writer, Stage *reader) {
    side_find_accesses(&reader->inputs);
    for (uint32_t i = 0; i < reader->inputs.varyings.count; i++) {
        Varying *input = reader->inputs.varyings.items[i];
        if (input_stays(input)) continue;
        varying_remove(reader, input);
        for (uint32_t k = 0; k < input->leaf_count; k++) input->leaves[k].live = 0;
    }

    Module *module = writer->module;
    bool changed = false;
    // An output may have been read back only for the sake of another that has now gone.
    for (uint32_t round = 0; round < 2 && (!round || has_unneeded_read_back(&writer->outputs)); round++) {
        InstVector masked = {0};
        if (!trim_outputs(writer, &masked)) break;
        changed = true;
        for (uint32_t i = 0; i < module->functions.count; i++)
            if (module->functions.items[i]->entry) sweep(module, module->functions.items[i], false);
        for (uint32_t i = 0; i < masked.count; i += 2) {
            const Inst *shuffle = masked.items[i + 1];
            if (shuffle->op == OpVectorShuffle) masked.items[i]->refs[1] = ir_ref(shuffle, 0);
        }
    }
    return changed;
}
