// --reduce-load-size loads only the used members of a uniform or input aggregate.
//
//     %all = OpLoad %Light %p                    %q = OpAccessChain %_ptr_float %p %2
//     %x = OpCompositeExtract %float %all 2  =>  %x = OpLoad %float %q
#include "legal/legal.h"
#include "opt/passes.h"
#include "passes/common.h"

#include <stdlib.h>

#define DEFAULT_THRESHOLD 0.9

static bool is_candidate(const Inst *load) {
    if (load->op != OpLoad || load->literal_count || !type_is_aggregate(load->type)) return false;
    const Inst *root = pointer_root(ir_ref(load, 0));
    if (root->op != OpVariable || (root->flags | load->type->flags) & FLAG_VOLATILE) return false;
    const uint32_t storage = ir_literal(root, 0);
    return storage == StorageClassUniform || storage == StorageClassUniformConstant || storage == StorageClassInput;
}

static int compare_words(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

// The share of the aggregate's members that `extracts` read.
static double used_share(Module *module, const Inst *type, InstVector extracts) {
    uint32_t *members = ARENA_ARRAY(module->scratch, uint32_t, extracts.count);
    for (uint32_t i = 0; i < extracts.count; i++) members[i] = ir_literal(extracts.items[i], 0);
    qsort(members, extracts.count, sizeof(*members), compare_words);
    uint32_t used = 0;
    for (uint32_t i = 0; i < extracts.count; i++) used += !i || members[i] != members[i - 1];
    return type_member_count(type) ? (double)used / type_member_count(type) : 0;
}

void reduce_load_size(Module *module, const hone_options *options, const char *argument) {
    (void)options;
    double threshold = DEFAULT_THRESHOLD;
    if (argument) parse_decimal(argument, &threshold);
    const InstVector list = list_code(module);
    const uint32_t candidate = ir_new_mark(module); // its note lists its extracts
    for (uint32_t i = 0; i < list.count; i++) {
        if (!is_candidate(list.items[i])) continue;
        list.items[i]->mark = candidate;
        list.items[i]->note.data = ARENA_ZEROED(module->scratch, InstVector, 1);
    }
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *user = list.items[i];
        for (uint32_t k = 0; k < user->ref_count; k++) {
            Inst *load = ir_ref(user, k);
            if (load->mark != candidate || is_debug_use(module, user)) continue;
            if (user->op == OpCompositeExtract && user->literal_count)
                VECTOR_PUSH(module->scratch, *(InstVector *)load->note.data, user);
            else
                load->mark = 0;
        }
    }
    bool has_handles = false;
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *load = list.items[i];
        if (load->mark != candidate) continue;
        const InstVector extracts = *(InstVector *)load->note.data;
        if (threshold < 1 && used_share(module, load->type, extracts) >= threshold) continue;
        for (uint32_t k = 0; k < extracts.count; k++) replace_by_load(module, extracts.items[k]);
        has_handles |= load->type->flags & FLAG_OPAQUE;
    }
    for (uint32_t i = 0; has_handles && i < module->functions.count; i++)
        if (module->functions.items[i]->entry) localize_handles(module, module->functions.items[i]);
}
