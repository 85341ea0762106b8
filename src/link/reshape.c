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

bool reshape_varyings(Stage *writer, Stage *reader, bool for_packing) {
    side_find_accesses(&writer->outputs);
    side_find_accesses(&reader->inputs);
    bool changed = false;
    for (uint32_t i = 0; i < writer->outputs.varyings.count; i++) {
        Varying *output = writer->outputs.varyings.items[i];
        if (!should_reshape(writer, reader, output, for_packing)) continue;
        reshape(reader, varying_twin(output));
        reshape(writer, output);
        changed = true;
    }
    return changed;
}
