// --convert-to-sampled-image makes one combined descriptor of the image and the sampler at a binding.
//
//     %s = OpSampledImage (OpLoad %image) (OpLoad %sampler)    =>    %s = OpLoad %image
//
// A sampler that is also used with other images stays, since Vulkan lets it name the combined descriptor's sampler.
#include "passes/common.h"

typedef struct Combining {
    Module *module;
    uint32_t image;   // marks the pointers into a converted image, and their loads
    uint32_t sampler; // marks the same for a sampler at a listed binding; the note counts the uses
} Combining;

static bool is_bound_at(const Module *module, const Inst *inst, const uint32_t place[2]) {
    return inst->op == OpVariable && type_pointee(inst->type) && is_decorated(module, inst, DecorationBinding) &&
           decoration_value(module, inst, NO_MEMBER, DecorationDescriptorSet, 0) == place[0] &&
           decoration_value(module, inst, NO_MEMBER, DecorationBinding, 0) == place[1];
}

// `pointer` leads to `image`, or to an array of it.
static void check_combinable(Module *module, const Inst *pointer, const Inst *image) {
    enum { DIM = 0, SAMPLED = 4, STORAGE = 2 };
    if (ir_literal(image, DIM) == DimBuffer || ir_literal(image, SAMPLED) == STORAGE ||
        is_decorated(module, pointer, DecorationWeightTextureQCOM) ||
        is_decorated(module, pointer, DecorationBlockMatchTextureQCOM))
        ir_fail_at(module, pointer, HONE_ERROR_ARGUMENT,
                   "--convert-to-sampled-image: this kind of image cannot be combined with a sampler");
}

static void retype_image(Module *module, Inst *variable) {
    InstVector arrays = {0};
    Inst *type = type_pointee(variable->type);
    for (; type_is_array(type); type = ir_ref(type, 0)) VECTOR_PUSH(module->scratch, arrays, type);
    check_combinable(module, variable, type);
    type = ir_intern(module, OpTypeSampledImage, NULL, REFS(type), NO_LITERALS);
    while (arrays.count) type = array_of(module, VECTOR_POP(arrays), type);
    variable->type = type_pointer(module, StorageClassUniformConstant, type);
}

static void choose_variables(const Combining *combining, const uint32_t place[2]) {
    Module *module = combining->module;
    const Inst *sampler = NULL;
    bool has_image = false;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Inst *variable = module->globals.items[i];
        if (!is_bound_at(module, variable, place)) continue;
        const uint32_t kind = type_innermost(type_pointee(variable->type))->op;
        has_image |= kind == OpTypeImage || kind == OpTypeSampledImage;
        if (kind == OpTypeImage) {
            retype_image(module, variable);
            variable->mark = combining->image;
        } else if (kind == OpTypeSampler) {
            sampler = variable;
            variable->mark = combining->sampler;
            variable->note.number = 0;
        }
    }
    if (sampler && !has_image)
        ir_fail_at(module, sampler, HONE_ERROR_ARGUMENT,
                   "--convert-to-sampled-image: the sampler at %u:%u has no image to be combined with", place[0],
                   place[1]);
}

// Do an image's pointer and a sampler's lead to the same descriptor?
static bool is_same_descriptor(const Module *module, const Inst *a, const Inst *b) {
    for (; op_is_access_chain(a->op) && op_is_access_chain(b->op); a = ir_ref(a, 0), b = ir_ref(b, 0)) {
        if (a->ref_count != b->ref_count) return false;
        for (uint32_t i = 1; i < a->ref_count; i++)
            if (ir_ref(a, i) != ir_ref(b, i)) return false;
    }
    const uint32_t place[] = {decoration_value(module, a, NO_MEMBER, DecorationDescriptorSet, 0),
                              decoration_value(module, a, NO_MEMBER, DecorationBinding, 0)};
    return a->op == OpVariable && is_bound_at(module, b, place);
}

static Inst *loaded_from(Inst *value, uint32_t mark) {
    while (value->op == OpCopyObject) value = ir_ref(value, 0);
    return value->op == OpLoad && value->mark == mark ? ir_ref(value, 0) : NULL;
}

// `inst` is an access chain, a copy or a load, of a pointer into a converted image.
static void retype_derived(const Combining *combining, Inst *inst) {
    Module *module = combining->module;
    Inst *type = type_pointee(ir_ref(inst, 0)->type);
    for (uint32_t i = 1; type && inst->op != OpLoad && i < inst->ref_count; i++) type = type_member(type, 0);
    if (!type || (inst->op == OpLoad && type->op != OpTypeSampledImage))
        ir_fail_at(module, inst, HONE_ERROR_UNSUPPORTED,
                   "--convert-to-sampled-image: an array of images is used whole");
    if (inst->op == OpLoad) check_combinable(module, ir_ref(inst, 0), ir_ref(type, 0));
    inst->type = inst->op == OpLoad ? type : type_pointer(module, StorageClassUniformConstant, type);
    inst->mark = combining->image;
    if (inst->op == OpLoad) inst->note.inst = NULL;
}

// The image of a converted load, which is taken just after it.
static Inst *image_of(Module *module, Inst *load) {
    if (!load->note.inst) {
        load->note.inst = ir_emit(module, load->next, OpImage, ir_ref(load->type, 0), REFS(load), NO_LITERALS);
        load->note.inst->flags = load->flags & FLAG_DECORATIONS;
    }
    return load->note.inst;
}

static void convert_inst(const Combining *combining, Inst *inst) {
    Module *module = combining->module;
    if (inst->op == OpSampledImage) {
        Inst *image = loaded_from(ir_ref(inst, 0), combining->image);
        const Inst *sampler = loaded_from(ir_ref(inst, 1), combining->sampler);
        if (image && sampler && is_same_descriptor(module, image, sampler)) {
            Inst *load = ir_ref(inst, 0);
            if (load->op != OpLoad || load->block != inst->block)
                load = ir_emit(module, inst, OpLoad, type_pointee(image->type), REFS(image), NO_LITERALS);
            load->flags |= inst->flags & FLAG_NON_UNIFORM;
            ir_replace(inst, ir_emit(module, inst, OpCopyObject, load->type, REFS(load), NO_LITERALS));
            ir_resolve(inst)->flags = load->flags & FLAG_DECORATIONS;
            return;
        }
    }
    if (op_has(inst->op, TRAIT_DEBUG) && ir_ref(inst, 1)->mark == combining->sampler) {
        ir_remove(inst); // what it describes may go
        return;
    }
    const bool derives = inst->op == OpLoad || inst->op == OpCopyObject || op_is_access_chain(inst->op);
    for (uint32_t i = 0; i < inst->ref_count && !is_debug_use(module, inst); i++) {
        Inst *operand = ir_ref(inst, i);
        if (operand->mark == combining->sampler) {
            operand->note.number++;
            if (!derives || i) continue;
            inst->mark = combining->sampler;
            inst->note.number = 0;
        } else if (operand->mark != combining->image) {
            continue;
        } else if (operand->op == OpLoad) {
            inst->refs[i] = image_of(module, operand);
        } else if (derives) {
            retype_derived(combining, inst);
        } else {
            ir_fail_at(module, inst, HONE_ERROR_UNSUPPORTED,
                       "--convert-to-sampled-image: an image's address is passed on; inline or legalise first");
        }
    }
}

void combine_samplers(Module *module, const hone_options *options, const char *argument) {
    (void)options;
    const InstVector list = list_module(module);
    const uint32_t image = ir_new_mark(module);
    const Combining combining = {module, image, ir_new_mark(module)};
    for (uint32_t place[2]; (argument = parse_number_pair(argument, place));) choose_variables(&combining, place);
    for (uint32_t i = 0; i < list.count; i++)
        if (list.items[i]->op != OpPhi) convert_inst(&combining, list.items[i]);
    for (uint32_t i = 0; i < list.count; i++) // their inputs may come after them
        if (list.items[i]->op == OpPhi) convert_inst(&combining, list.items[i]);
    for (uint32_t i = list.count; i-- > 0;) {
        Inst *inst = list.items[i];
        if (inst->mark != combining.sampler || inst->note.number) continue;
        if (inst->block) {
            ir_ref(inst, 0)->note.number--;
            ir_unlink(inst);
        }
        inst->op = OpNop;
    }
}
