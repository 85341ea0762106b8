// --eliminate-dead-input-components and --eliminate-dead-output-components cut the unused end off arrays and structs.
//
//     in vec4 weights[8];  ... weights[2] ...    =>    in vec4 weights[3];
//
// Arrays are cut only where no other shader sees them: vertex inputs and fragment outputs.
#include "passes/common.h"

// The note of a variable that may be cut.
typedef struct Extent {
    uint32_t operand; // of an access chain, that picks the component
    uint32_t used;    // how many components stay
} Extent;

static bool is_below(const Annotation *each, const void *count) {
    return annotation_member(each) == NO_MEMBER || annotation_member(each) < *(const uint32_t *)count;
}

static void cut(Module *module, Inst *variable, Extent extent) {
    Inst *outer = type_pointee(variable->type);
    const Inst *type = extent.operand == 1 ? outer : ir_ref(outer, 0);
    if (extent.used >= type_member_count(type)) return;
    Inst *shorter = type_declare(module, type->op,
                                 type->op == OpTypeStruct ? (Refs){type->refs, extent.used}
                                                          : REFS(ir_ref(type, 0), constant_u32(module, extent.used)),
                                 NO_LITERALS);
    shorter->annotations = type->annotations;
    annotations_filter(module, shorter, is_below, &extent.used);
    variable->type =
        type_pointer(module, ir_literal(variable, 0), extent.operand == 1 ? shorter : array_of(module, outer, shorter));
}

// Returns NULL for a variable that must stay as it is.
static Extent *start_extent(Module *module, const Inst *variable, uint32_t model, bool any_stage) {
    const bool is_input = ir_literal(variable, 0) == StorageClassInput;
    const bool is_unmatched = model == (is_input ? ExecutionModelVertex : ExecutionModelFragment);
    const Inst *type = type_pointee(variable->type);
    if (!type || variable->ref_count || is_decorated(module, variable, DecorationBuiltIn)) return NULL;
    const bool per_vertex = has_vertex_array(module, variable, model);
    if (per_vertex) type = ir_ref(type, 0);
    const bool cuts_structs = is_unmatched || (any_stage && model <= ExecutionModelFragment);
    if (type->op == OpTypeStruct ? !cuts_structs : type->op != OpTypeArray || !is_unmatched) return NULL;
    return arena_copy(module->scratch, &(Extent){per_vertex ? 2 : 1, 1}, sizeof(Extent));
}

static void shorten(Module *module, uint32_t storage, bool any_stage) {
    const InstVector list = list_module(module);
    const uint32_t listed = ir_new_mark(module); // the note is its Extent, or NULL
    for (uint32_t i = 0; i < module->entry_points.count; i++) {
        const Inst *entry = module->entry_points.items[i];
        for (uint32_t k = 1; ir_is_live(entry) && k < entry->ref_count; k++) {
            Inst *variable = ir_ref(entry, k);
            if (variable->op != OpVariable || ir_literal(variable, 0) != storage) continue;
            if (variable->mark == listed && !variable->note.data) continue;
            variable->mark = listed;
            variable->note.data = start_extent(module, variable, ir_literal(entry, 0), any_stage);
        }
    }
    for (uint32_t i = 0; i < list.count; i++) {
        const Inst *user = list.items[i];
        for (uint32_t k = 0; k < user->ref_count && !is_debug_use(module, user); k++) {
            Inst *variable = ir_ref(user, k);
            Extent *extent = variable->mark == listed ? variable->note.data : NULL;
            uint32_t index = 0;
            if (!extent) continue;
            if (!op_is_access_chain(user->op) || user->ref_count <= extent->operand ||
                !constant_index(ir_ref(user, extent->operand), &index) || index == UINT32_MAX)
                variable->note.data = NULL;
            else if (index >= extent->used)
                extent->used = index + 1;
        }
    }
    for (uint32_t i = 0; i < list.count; i++)
        if (list.items[i]->mark == listed && list.items[i]->note.data)
            cut(module, list.items[i], *(Extent *)list.items[i]->note.data);
}

void shorten_inputs(Module *module, const hone_options *options, const char *argument) {
    if (!options->preserve_interface) shorten(module, StorageClassInput, argument != NULL);
}

void shorten_outputs(Module *module, const hone_options *options, const char *argument) {
    (void)argument;
    if (!options->preserve_interface) shorten(module, StorageClassOutput, true);
}
