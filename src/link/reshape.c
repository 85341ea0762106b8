// Replaces a varying, in both stages, by one variable for each leaf that is needed, with only the lanes that are.
//
//     out vec4 a[2];     ->    reads a[1].yw    =>    layout(location = 1) out vec2 a;
#include "link/link.h"
#include "opt/fold_rules.h"

// Has every access a leaf to itself, so that splitting the varying takes no code?
static bool splits_freely(const Varying *varying) {
    for (uint32_t i = 0; i < varying->accesses.count; i++)
        if (!access_is_to_leaf(&varying->accesses.items[i])) return false;
    return true;
}

// A vector that is put together from lanes may as well be put together from fewer.
static uint32_t move_for(const Varying *output) {
    for (uint32_t i = 0; i < output->accesses.count; i++) {
        const VaryingUse *store = &output->accesses.items[i];
        const Leaf *leaf = &output->leaves[store->leaf];
        const Inst *value = ir_ref(store->inst, 1);
        const bool is_cut = store->lane == ALL_LANES && leaf->live && leaf->live != leaf_all_lanes(leaf);
        const bool is_gathered =
            value->op == OpCompositeConstruct || value->op == OpVectorShuffle || is_constant(value);
        if (!access_is_to_leaf(store) || (is_cut && !is_gathered)) return MOVE_SWIZZLE;
    }
    return MOVE_RESHAPE;
}

static bool should_reshape(const Stage *writer, const Stage *reader, const Varying *output, bool for_packing) {
    const Varying *input = varying_twin(output);
    if (!input || input->removed || output_is_kept(output) || !varying_is_plain(output) || !varying_is_plain(input))
        return false;
    bool has_dead_lane = false;
    for (uint32_t i = 0; i < output->leaf_count; i++) {
        const Leaf *leaf = &output->leaves[i];
        if (!type_is_computable(writer->module, leaf->type) || !type_is_computable(reader->module, leaf->partner->type))
            return false;
        if (!leaf->live && leaf->partner->qualifiers & QUALIFIER_SAMPLE) return false;
        has_dead_lane |= leaf->live != leaf_all_lanes(leaf);
    }
    const bool is_aggregate = output->type != output->leaves[0].type;
    return has_dead_lane || (for_packing && is_aggregate && splits_freely(output) && splits_freely(input));
}

static void reshape(Stage *stage, Varying *varying) {
    for (uint32_t i = 0; i < varying->leaf_count; i++) {
        Leaf *leaf = &varying->leaves[i];
        uint32_t lanes = 0;
        for (uint32_t lane = 0; lane < LEAF_LANES; lane++) lanes += leaf->live >> lane & 1;
        Home next = {.leaf = lanes ? varying_add(stage, leaf, lanes) : NULL};
        for (uint32_t lane = 0; lane < LEAF_LANES; lane++) {
            leaf->homes[lane] = leaf->live >> lane & 1 ? next : (Home){0};
            next.lane += leaf->live >> lane & 1;
        }
        leaf->moved = true;
    }
    varying_redirect(stage->module, varying);
    varying_remove(stage, varying);
}

uint32_t reshape_varyings(Stage *writer, Stage *reader, uint32_t allowed, bool for_packing) {
    side_find_accesses(&writer->outputs);
    side_find_accesses(&reader->inputs);
    uint32_t made = 0;
    for (uint32_t i = 0; i < writer->outputs.varyings.count; i++) {
        Varying *output = writer->outputs.varyings.items[i];
        if (!should_reshape(writer, reader, output, for_packing) || !(move_for(output) & allowed)) continue;
        made |= move_for(output);
        reshape(reader, varying_twin(output));
        reshape(writer, output);
    }
    return made;
}
