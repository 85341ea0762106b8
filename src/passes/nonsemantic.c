// --strip-nonsemantic removes what only tools read: reflection decorations and the NonSemantic instruction sets.
//
//     OpDecorateString %in UserSemantic "COLOR"
//     %1 = OpExtInst %void %printf 1 %format        =>      (nothing)
#include "passes/common.h"

static bool is_not_reflection(const Annotation *each, const void *unused) {
    (void)unused;
    if (annotation_is_name(each)) return true;
    const uint32_t decoration = annotation_decoration(each);
    return decoration != DecorationUserSemantic && decoration != DecorationUserTypeGOOGLE &&
           decoration != DecorationCounterBuffer;
}

static bool has_string_decoration(const Module *module, const Inst *inst) {
    for (uint32_t index = inst->annotations; index; index = module->annotations.items[index].next) {
        const uint32_t op = module->annotations.items[index].op;
        if (op == OpDecorateString || op == OpMemberDecorateString) return true;
    }
    return false;
}

static bool is_non_semantic_record(const Inst *inst) {
    if (inst && op_has(inst->op, TRAIT_DEBUG)) inst = ir_ref(inst, 0);
    return inst && op_is_ext_inst(inst->op) && is_non_semantic(ir_ref(inst, 0));
}

void strip_nonsemantic(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    for (uint32_t i = 1; i < module->locations.count; i++) {
        Location *location = &module->locations.items[i];
        if (location->debug_line) *location = (Location){.scope = location->scope, .inlined_at = location->inlined_at};
        if (is_non_semantic_record(location->scope)) location->scope = location->inlined_at = NULL;
    }
    bool needs_strings = false;
    const InstVector list = list_module(module);
    for (uint32_t i = list.count; i-- > 0;) { // code first, since it is told by the declarations that it names
        Inst *inst = list.items[i];
        if (inst->op == OpFunction && is_non_semantic_record(inst->function->debug_function))
            inst->function->debug_function = NULL;
        if (is_non_semantic_record(inst)) {
            if (inst->block) ir_unlink(inst);
            inst->op = OpNop;
        } else if (inst->flags & FLAG_DECORATED) {
            annotations_filter(module, inst, is_not_reflection, NULL);
            needs_strings |= has_string_decoration(module, inst);
        }
    }
    for (uint32_t i = 0; i < module->imports.count; i++)
        if (is_non_semantic(module->imports.items[i])) module->imports.items[i]->op = OpNop;
    module->lost_debug_info |= module->ext_sets[EXT_SHADER_DEBUG] != NULL;
    module->ext_sets[EXT_SHADER_DEBUG] = NULL;

    remove_extension(module, "SPV_KHR_non_semantic_info");
    remove_extension(module, "SPV_KHR_relaxed_extended_instruction");
    remove_extension(module, "SPV_GOOGLE_hlsl_functionality1");
    remove_extension(module, "SPV_GOOGLE_user_type");
    if (!needs_strings) remove_extension(module, "SPV_GOOGLE_decorate_string");
}
