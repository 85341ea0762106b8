// --reduce-load-size loads only the used members of a uniform or input aggregate.
//
//     %all = OpLoad %Light %p                    %q = OpAccessChain %_ptr_float %p %2
//     %x = OpCompositeExtract %float %all 2  =>  %x = OpLoad %float %q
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

static void load_member(Module *module, Inst *load, Inst *extract) {
    Inst **refs = ARENA_ARRAY(module->scratch, Inst *, extract->literal_count + 1U);
    refs[0] = ir_ref(load, 0);
    for (uint32_t i = 0; i < extract->literal_count; i++) refs[i + 1] = constant_u32(module, ir_literal(extract, i));
    // A buffer may be written in between; a handle never is, and must be loaded in the block that uses it.
    Inst *position = load->type->flags & FLAG_OPAQUE ? extract : load;
    Inst *type = type_pointer(module, ir_literal(pointer_root(refs[0]), 0), extract->type);
    Inst *chain =
        ir_emit(module, position, OpAccessChain, type, (Refs){refs, extract->literal_count + 1U}, NO_LITERALS);
    Inst *member = ir_emit(module, position, OpLoad, extract->type, REFS(chain), NO_LITERALS);
    chain->flags = (refs[0]->flags | load->flags | extract->flags) & FLAG_NON_UNIFORM;
    member->flags = chain->flags | (extract->flags & FLAG_RELAXED);
    ir_replace(extract, member);
}

void reduce_load_size(Module *module, const hone_options *options, const char *argument) {
    (void)options;
    double threshold = DEFAULT_THRESHOLD;
    if (argument) parse_decimal(argument, &threshold);
    const InstVector list = list_module(module);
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
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *load = list.items[i];
        if (load->mark != candidate) continue;
        const InstVector extracts = *(InstVector *)load->note.data;
        if (threshold < 1 && used_share(module, load->type, extracts) >= threshold) continue;
        for (uint32_t k = 0; k < extracts.count; k++) load_member(module, load, extracts.items[k]);
    }
}
