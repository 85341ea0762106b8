#include "legal/resources.h"

#include "ir/annotations.h"
#include "legal/layouts.h"

bool type_is_restricted(const Module *module, const Inst *type) {
    if (!type_is_resource(type)) return false;
    if (type_is_handle(type)) return !module_has_capability(module, CapabilityBindlessTextureNV);
    const uint32_t storage = type_storage_class(type);
    if (storage == StorageClassStorageBuffer && module_has_capability(module, CapabilityVariablePointersStorageBuffer))
        return false;
    if (storage == StorageClassStorageBuffer || storage == StorageClassWorkgroup)
        return !module_has_capability(module, CapabilityVariablePointers);
    return storage == NOT_A_POINTER || !module_has_capability(module, CapabilityAddresses);
}

const Inst *type_find_restricted(const Module *module, const Inst *type) {
    return type_find(module, type, FLAG_OPAQUE, type_is_restricted);
}

bool is_derived_resource(Inst *inst) {
    if (!type_is_resource(inst->type)) return false;
    switch (inst->op) {
    case OpLoad: return type_storage_class(pointer_root(ir_ref(inst, 0))->type) == StorageClassUniformConstant;
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
    case OpBufferPointerEXT:
    case OpCopyObject:
    case OpSampledImage:
    case OpImage:
    case OpImageTexelPointer:
    case OpUntypedImageTexelPointerEXT:
    case OpConvertUToAccelerationStructureKHR: return true;
    default: return false;
    }
}

bool is_descriptor(const Module *module, const Inst *inst) {
    if (inst->op != OpVariable) return false;
    const uint32_t storage = ir_literal(inst, 0);
    return (storage == StorageClassUniformConstant || storage == StorageClassUniform ||
            storage == StorageClassStorageBuffer) &&
           type_pointee(inst->type) && decoration_find(module, inst, NO_MEMBER, DecorationBinding);
}

uint32_t descriptor_depth(const Place *place) {
    const Inst *type = type_pointee(place->root->type);
    uint32_t depth = 0;
    while (type && (type_is_array(type) || (type->op == OpTypeStruct && type->flags & FLAG_OPAQUE))) {
        if (depth++ == place->depth) break;
        type = type_member(type, type->op == OpTypeStruct ? place->path[depth - 1].number : 0);
    }
    return depth;
}
