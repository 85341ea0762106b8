// --resolve-binding-conflicts gives each descriptor that an entry point uses a binding of its own, and
// --switch-descriptorset moves descriptors to another set.
//
//     sampler 0, image 0, buffer 1    =>    image 0, sampler 1, buffer 2
#include "passes/common.h"

#include <stdlib.h>

// One entry point's use of a descriptor.
typedef struct Use {
    Inst *variable;
    uint32_t set, binding, entry;
    uint64_t rank; // among equal bindings: samplers last, and otherwise as declared
} Use;

typedef VECTOR(Use) UseVector;

static int compare_uses(const void *left, const void *right) {
    const Use *a = left;
    const Use *b = right;
    if (a->set != b->set) return a->set < b->set ? -1 : 1;
    if (a->binding != b->binding) return a->binding < b->binding ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static void list_uses(Module *module, uint32_t entry, UseVector *uses) {
    const uint32_t used = ir_new_mark(module);
    list_reached(module, module->entry_points.items[entry], used);
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Inst *variable = module->globals.items[i];
        if (variable->mark != used || !is_decorated(module, variable, DecorationBinding)) continue;
        const Inst *type = type_innermost(type_pointee(variable->type));
        const Use use = {variable, decoration_value(module, variable, NO_MEMBER, DecorationDescriptorSet, 0),
                         decoration_value(module, variable, NO_MEMBER, DecorationBinding, 0), entry,
                         (uint64_t)(type && type->op == OpTypeSampler) << 32 | i};
        VECTOR_PUSH(module->scratch, *uses, use);
    }
}

void resolve_binding_conflicts(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    UseVector uses = {0};
    for (uint32_t i = 0; i < module->entry_points.count; i++)
        if (ir_is_live(module->entry_points.items[i])) list_uses(module, i, &uses);
    if (uses.count) qsort(uses.items, uses.count, sizeof(Use), compare_uses);
    const Use **latest = ARENA_ZEROED(module->scratch, const Use *, module->entry_points.count);
    for (uint32_t first = 0, end = 0; first < uses.count; first = end) {
        Inst *variable = uses.items[first].variable;
        uint32_t binding = uses.items[first].binding;
        for (; end < uses.count && uses.items[end].variable == variable; end++) {
            const Use *before = latest[uses.items[end].entry];
            if (!before || before->set != uses.items[end].set || before->binding < binding) continue;
            if (before->binding == UINT32_MAX) ir_fail_at(module, variable, HONE_ERROR_LIMIT, "no binding is left");
            binding = before->binding + 1;
        }
        if (binding != uses.items[first].binding) set_decoration(module, variable, DecorationBinding, binding);
        for (uint32_t i = first; i < end; i++) {
            uses.items[i].binding = binding;
            latest[uses.items[i].entry] = &uses.items[i];
        }
    }
}

void switch_descriptor_set(Module *module, const hone_options *options, const char *argument) {
    (void)options;
    uint32_t sets[2];
    parse_number_pair(argument, sets);
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Inst *variable = module->globals.items[i];
        if (is_decorated(module, variable, DecorationDescriptorSet) &&
            decoration_value(module, variable, NO_MEMBER, DecorationDescriptorSet, 0) == sets[0])
            set_decoration(module, variable, DecorationDescriptorSet, sets[1]);
    }
}
