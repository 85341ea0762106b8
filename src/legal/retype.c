// Type repair. DXC declares every pointer parameter as Function, and gives it the layout and image format of a local,
// so after inlining the types of what is made from the real argument are wrong.
//
//     %p = chain Function float*, %buffer, 0        %p = chain StorageBuffer float*, %buffer, 0
//     store %laid_out, %plain                 =>    store %laid_out, (copy_logical %plain)
//
// A pointer or resource takes the type that its operand implies. Data keeps its type, and is converted where it is
// used.
#include "legal/legal.h"

#include "legal/layouts.h"
#include "legal/resources.h"
#include "passes/common.h"

static void convert_operand(Module *module, Inst *position, Inst *user, uint32_t operand, Inst *type) {
    if (type) user->refs[operand] = convert_layout(module, position, ir_ref(user, operand), type);
}

// `type` is what the operands of `inst` make it give.
static void settle_result(Module *module, Inst *inst, Inst *type) {
    if (!type || type == inst->type) return;
    if (type_is_resource(type)) {
        inst->type = type;
    } else if (type_is_aggregate(type) && type->op == inst->type->op) {
        Inst *twin = ir_clone(module, inst);
        twin->type = type;
        ir_insert_before(inst, twin);
        ir_replace(inst, convert_layout(module, inst, twin, inst->type));
    }
}

static void repair_chain(Module *module, Inst *chain, uint32_t first_index) {
    const Inst *base = ir_ref(chain, 0)->type;
    Inst *type = type_pointee(base);
    for (uint32_t i = first_index; type && i < chain->ref_count; i++) {
        uint32_t member = 0;
        if (type->op == OpTypeStruct && !constant_index(ir_ref(chain, i), &member)) return;
        type = type_member(type, member);
    }
    if (type && (type != type_pointee(chain->type) || type_storage_class(base) != type_storage_class(chain->type)))
        chain->type = type_pointer(module, type_storage_class(base), type);
}

static Inst *type_at_literals(Inst *type, const Inst *inst) {
    for (uint32_t i = 0; type && i < inst->literal_count; i++) type = type_member(type, ir_literal(inst, i));
    return type;
}

// In an initialiser list DXC puts a buffer's address where the struct's type has the buffer itself.
static void repair_extract(Module *module, Inst *extract) {
    const Inst *whole = ir_ref(extract, 0);
    const bool is_direct = whole->op == OpCompositeConstruct && type_is_aggregate(whole->type) &&
                           extract->literal_count == 1 && ir_literal(extract, 0) < whole->ref_count;
    if (is_direct && type_pointee(ir_ref(whole, ir_literal(extract, 0))->type))
        ir_replace(extract, ir_ref(whole, ir_literal(extract, 0)));
    else
        settle_result(module, extract, type_at_literals(whole->type, extract));
}

static void repair_merge(Module *module, Inst *inst) {
    const bool is_phi = inst->op == OpPhi;
    if (!inst->ref_count) return;
    if (type_is_resource(inst->type)) {
        const Inst *input = ir_ref(inst, !is_phi);
        if (input->op != OpUndef && input->op != OpConstantNull) settle_result(module, inst, input->type);
    } else if (type_is_aggregate(inst->type)) {
        for (uint32_t i = !is_phi; i < inst->ref_count; i += is_phi ? 2 : 1)
            convert_operand(module, is_phi ? ir_ref(inst, i + 1) : inst, inst, i, inst->type);
    }
}

static bool is_address(const Inst *pointer) {
    return pointer->type->op == OpTypePointer && ir_literal(pointer->type, 0) == StorageClassPhysicalStorageBuffer;
}

// A load or store through a buffer's address must give its alignment, which one through a parameter did not.
static Inst *repair_alignment(Module *module, Inst *access) {
    const uint32_t mask = access->literal_count ? ir_literal(access, 0) : 0;
    if (!is_address(ir_ref(access, 0)) || mask & MemoryAccessAligned) return access;
    const uint32_t alignment = scalar_alignment(module, type_pointee(ir_ref(access, 0)->type));
    return rebuild(module, access, refs_from(access, 0), LITERALS(mask | MemoryAccessAligned, alignment));
}

void emit_copy(Module *module, Inst *position, Inst *target, Inst *source) {
    ir_emit_store(module, position, target, repair_alignment(module, ir_emit_load(module, position, source)));
    repair_types(module, position->prev);
}

// A copy between layouts, or through an address, becomes a load and a store.
static void repair_copy(Module *module, Inst *copy) {
    Inst *target = ir_ref(copy, 0), *source = ir_ref(copy, 1);
    const Inst *wanted = type_pointee(target->type), *given = type_pointee(source->type);
    if (!wanted || !given || copy->literal_count) return;
    if (wanted == given && !is_address(target) && !is_address(source)) return;
    emit_copy(module, copy, target, source);
    ir_remove(copy);
}

void repair_types(Module *module, Inst *inst) {
    switch (inst->op) {
    case OpAccessChain:
    case OpInBoundsAccessChain: repair_chain(module, inst, 1); break;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: repair_chain(module, inst, 2); break;
    case OpLoad:
        inst = repair_alignment(module, inst);
        settle_result(module, inst, type_pointee(ir_ref(inst, 0)->type));
        break;
    case OpStore:
        inst = repair_alignment(module, inst);
        convert_operand(module, inst, inst, 1, type_pointee(ir_ref(inst, 0)->type));
        break;
    case OpCopyMemory: repair_copy(module, inst); break;
    case OpCopyObject: settle_result(module, inst, ir_ref(inst, 0)->type); break;
    case OpCopyLogical:
        if (ir_ref(inst, 0)->type == inst->type) ir_replace(inst, ir_ref(inst, 0));
        break;
    case OpCompositeExtract: repair_extract(module, inst); break;
    case OpCompositeInsert:
        convert_operand(module, inst, inst, 0, type_at_literals(inst->type, inst));
        convert_operand(module, inst, inst, 1, inst->type);
        break;
    case OpCompositeConstruct:
        for (uint32_t i = 0; inst->type->extent.depth > 1 && i < inst->ref_count; i++)
            convert_operand(module, inst, inst, i, type_member(inst->type, i));
        break;
    case OpPhi:
    case OpSelect: repair_merge(module, inst); break;
    case OpReturnValue: convert_operand(module, inst, inst, 0, inst->block->function->inst->type); break;
    case OpFunctionCall:
        for (uint32_t i = 1; i < inst->ref_count; i++)
            convert_operand(module, inst, inst, i, call_target(inst)->params.items[i - 1]->type);
        break;
    case OpSampledImage: {
        Inst *image = ir_ref(inst, 0)->type;
        if (image->op == OpTypeImage && inst->type->op == OpTypeSampledImage && image != ir_ref(inst->type, 0))
            inst->type = ir_intern(module, OpTypeSampledImage, NULL, REFS(image), NO_LITERALS);
        break;
    }
    case OpImage:
        if (ir_ref(inst, 0)->type->op == OpTypeSampledImage) inst->type = ir_ref(ir_ref(inst, 0)->type, 0);
        break;
    default: break;
    }
}

void fix_storage_classes(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    const InstVector list = list_code(module);
    for (uint32_t i = 0; i < list.count; i++) repair_types(module, list.items[i]);
}
