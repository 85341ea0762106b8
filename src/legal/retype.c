// Type repair. DXC declares every pointer parameter as Function, and gives it the layout and image format of a local,
// so after inlining the types of what is made from the real argument are wrong.
//
//     %p = chain Function float*, %buffer, 0        %p = chain StorageBuffer float*, %buffer, 0
//     store %laid_out, %plain                 =>    store %laid_out, (copy_logical %plain)
//
// A pointer or resource takes the type that its operand implies. Data keeps its type, and is converted where it is
// used.
#include "legal/legal.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "legal/copies.h"
#include "legal/resources.h"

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

// A copy between layouts becomes a load and a store.
static void repair_copy(Module *module, Inst *copy) {
    Inst *target = ir_ref(copy, 0), *source = ir_ref(copy, 1);
    Inst *wanted = type_pointee(target->type), *given = type_pointee(source->type);
    if (!wanted || !given || wanted == given || copy->literal_count) return;
    Inst *value = ir_emit(module, copy, OpLoad, given, REFS(source), NO_LITERALS);
    ir_emit_store(module, copy, target, convert_layout(module, copy, value, wanted));
    ir_remove(copy);
}

void repair_types(Module *module, Inst *inst) {
    switch (inst->op) {
    case OpAccessChain:
    case OpInBoundsAccessChain: repair_chain(module, inst, 1); break;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: repair_chain(module, inst, 2); break;
    case OpLoad: settle_result(module, inst, type_pointee(ir_ref(inst, 0)->type)); break;
    case OpStore: convert_operand(module, inst, inst, 1, type_pointee(ir_ref(inst, 0)->type)); break;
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

// ---- Variables with a layout ----

// Recursion is as deep as the type, so at most MAX_TYPE_DEPTH; the same holds in without_layout.
static bool find_layout(const Module *module, const Inst *type, uint32_t *budget) {
    if (!type_is_aggregate(type) || !*budget) return false;
    --*budget;
    if (type->op == OpTypeArray)
        return decoration_find(module, type, NO_MEMBER, DecorationArrayStride) ||
               find_layout(module, ir_ref(type, 0), budget);
    bool found = decoration_find(module, type, ANY_MEMBER, DecorationOffset);
    for (uint32_t i = 0; !found && i < type->ref_count; i++) found = find_layout(module, ir_ref(type, i), budget);
    return found;
}

bool has_layout(const Module *module, const Inst *type) {
    enum { LAST_VERSION_THAT_IGNORES_IT = 0x10400 };
    uint32_t budget = UINT16_MAX; // structs that share members can describe an exponential walk
    return module->version > LAST_VERSION_THAT_IGNORES_IT && find_layout(module, type, &budget);
}

static Inst *without_layout(Module *module, Inst *type) {
    if (!has_layout(module, type)) return type;
    ir_count_growth(module, type->ref_count);
    Inst **members = ARENA_ARRAY(module->scratch, Inst *, type->ref_count);
    for (uint32_t i = 0; i < type->ref_count; i++) members[i] = without_layout(module, ir_ref(type, i));
    return type_declare(module, type->op, (Refs){members, type->ref_count}, NO_LITERALS);
}

void drop_layout(Module *module, Inst *variable) {
    variable->type =
        type_pointer(module, ir_literal(variable, 0), without_layout(module, type_pointee(variable->type)));
}

// ---- NonUniform ----

static bool is_non_uniform(const Inst *value, uint32_t mark) {
    return value->flags & FLAG_NON_UNIFORM || value->mark == mark;
}

// Does a non-uniform index choose among descriptors, rather than within a buffer?
static bool selects_non_uniformly(const Module *module, Inst *chain, uint32_t mark) {
    Place place;
    if (!place_of_pointer(chain, &place) || !is_descriptor(module, place.root)) return false;
    for (uint32_t i = 0, depth = descriptor_depth(&place); i < depth && i < place.depth; i++)
        if (is_non_uniform(place.path[i].value, mark)) return true;
    return false;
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
                else if (type_is_resource(operand->type) || !op_is_access_chain(inst->op) ||
                         selects_non_uniformly(module, inst, mark))
                    inst->flags |= FLAG_NON_UNIFORM;
            }
        }
}
