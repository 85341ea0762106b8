// Which values are the same in all invocations, and which resources must say that they are not.
//
//     %i = copy %index (NonUniform)           %p = chain %textures, %j (NonUniform)
//     %j = %i + 1                       =>    %t = load %p (NonUniform)
//     %t = load (chain %textures, %j)
#include "legal/legal.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "legal/resources.h"
#include "opt/memory.h"

// ---- What is surely the same ----

static bool has_uniform_operands(const Inst *inst, uint32_t count, uint32_t step, uint32_t mark) {
    for (uint32_t i = 0; i < count; i += step)
        if (ir_ref(inst, i)->block && ir_ref(inst, i)->mark != mark) return false;
    return true;
}

static bool keeps_uniformity(const Module *module, const Inst *inst) {
    if (inst->op != OpLoad)
        return op_has(inst->op, TRAIT_NUMBERED) && !op_has(inst->op, TRAIT_GRADIENT | TRAIT_SUBGROUP);
    const Inst *root = pointer_root(ir_ref(inst, 0));
    return is_constant_memory(module, root) && type_storage_class(root->type) != StorageClassInput;
}

uint32_t mark_uniform(Module *module, Function *function) {
    const uint32_t mark = ir_new_mark(module);
    uint32_t after_divergence = 0; // the blocks from this index on have all ended in uniform branches
    cfg_update(module, function);
    for (uint32_t i = 0; i < function->order.count; i++) {
        const Block *block = function->order.items[i];
        const bool joins_uniformly =
            module->structured && block->idom && block->idom->index >= after_divergence && !block_is_loop(block);
        for (Inst *inst = block->first; inst; inst = inst->next)
            if (inst->op == OpPhi
                    ? joins_uniformly && has_uniform_operands(inst, inst->ref_count, 2, mark)
                    : keeps_uniformity(module, inst) && has_uniform_operands(inst, inst->ref_count, 1, mark))
                inst->mark = mark;
        if (block_successor_count(block) > 1 && !has_uniform_operands(block->last, 1, 1, mark))
            after_divergence = i + 1;
    }
    return mark;
}

// ---- What may differ ----

static bool is_non_uniform(const Inst *value, uint32_t mark) {
    return value->flags & FLAG_NON_UNIFORM || value->mark == mark;
}

// Vulkan has a capability for each kind of descriptor that may be chosen non-uniformly; 0 for any other.
static uint32_t indexing_capability(const Module *module, const Place *place, uint32_t depth) {
    enum { DIM = 0, SAMPLED = 4, STORAGE = 2 };
    Place descriptor = *place;
    if (depth < descriptor.depth) descriptor.depth = (uint16_t)depth;
    const Inst *type = type_innermost(place_type(&descriptor));
    if (!type) return 0;
    if (type->op == OpTypeSampledImage) type = ir_ref(type, 0);
    if (type->op == OpTypeSampler) return CapabilitySampledImageArrayNonUniformIndexing;
    if (type->op == OpTypeStruct && !(type->flags & FLAG_OPAQUE))
        return ir_literal(place->root, 0) == StorageClassUniform && !is_decorated(module, type, DecorationBufferBlock)
                   ? CapabilityUniformBufferArrayNonUniformIndexing
                   : CapabilityStorageBufferArrayNonUniformIndexing;
    if (type->op != OpTypeImage) return 0;
    const bool is_storage = ir_literal(type, SAMPLED) == STORAGE;
    switch (ir_literal(type, DIM)) {
    case DimSubpassData: return CapabilityInputAttachmentArrayNonUniformIndexing;
    case DimBuffer:
        return is_storage ? CapabilityStorageTexelBufferArrayNonUniformIndexing
                          : CapabilityUniformTexelBufferArrayNonUniformIndexing;
    default:
        return is_storage ? CapabilityStorageImageArrayNonUniformIndexing
                          : CapabilitySampledImageArrayNonUniformIndexing;
    }
}

// Marks a chain in which a non-uniform index chooses among descriptors, rather than within a buffer.
static void mark_selection(Module *module, Inst *chain, uint32_t mark) {
    Place place;
    if (!place_of_pointer(chain, &place) || !is_descriptor(module, place.root)) return;
    const uint32_t depth = descriptor_depth(&place);
    for (uint32_t i = 0; i < depth && i < place.depth; i++) {
        if (!is_non_uniform(place.path[i].value, mark)) continue;
        chain->flags |= FLAG_NON_UNIFORM;
        const uint32_t capability = indexing_capability(module, &place, depth);
        if (capability) module_add_capability(module, capability);
    }
}

// DXC marks what follows from NonUniformResourceIndex only as far as the next call, return or variable.
void spread_non_uniform(Module *module, Function *function) {
    const uint32_t mark = ir_new_mark(module); // of numbers that are computed from a non-uniform one
    cfg_update(module, function);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            const bool is_resource = is_derived_resource(inst);
            if (!is_resource && inst->op != OpPhi && !op_has(inst->op, TRAIT_NUMBERED)) continue;
            for (uint32_t j = 0; j < inst->ref_count; j++) {
                const Inst *operand = ir_ref(inst, j);
                if (!is_non_uniform(operand, mark)) continue;
                if (!is_resource)
                    inst->mark = mark;
                else if (type_is_resource(operand->type) || !op_is_access_chain(inst->op))
                    inst->flags |= FLAG_NON_UNIFORM;
                else
                    mark_selection(module, inst, mark);
            }
        }
}
