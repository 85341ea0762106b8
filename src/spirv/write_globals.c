// Decides which declarations stay, and writes them in an order that defines each before its use.
#include "spirv/encode.h"

// States of a global, in the high half of its note.
#define OPENED ((uint64_t)1 << 32)
#define ANNOUNCED ((uint64_t)1 << 33) // by OpTypeForwardPointer
#define LISTED ((uint64_t)1 << 34)    // in the interface being written
#define LISTED_BEFORE ((uint64_t)1 << 35)
#define TRAILING ((uint64_t)1 << 36) // written after the functions

// Does declaring this variable have an effect, even if no code uses it?
static bool matters_unused(const Writer *writer, const Inst *variable) {
    const Module *module = writer->module;
    switch (ir_literal(variable, 0)) {
    case StorageClassOutput: return true;
    case StorageClassInput: { // these turn on shading per sample, or feed the next stage by themselves
        const uint32_t built_in = decoration_value(module, variable, NO_MEMBER, DecorationBuiltIn, UINT32_MAX);
        return built_in == BuiltInSampleId || built_in == BuiltInSamplePosition ||
               is_decorated(module, variable, DecorationSample) ||
               (type_pointee(variable->type) &&
                decoration_find(module, type_pointee(variable->type), ANY_MEMBER, DecorationSample)) ||
               is_decorated(module, variable, DecorationPassthroughNV);
    }
    case StorageClassRayPayloadKHR:
    case StorageClassCallableDataKHR: return module_has_capability(module, CapabilityRayTracingNV); // used by location
    default: return writer->options.keep_bindings && is_decorated(module, variable, DecorationBinding);
    }
}

// ---- Entry points ----

static bool belongs_in_interface(const Module *module, const Inst *variable) {
    const uint32_t storage = ir_literal(variable, 0);
    return module->version >= SPIRV_VERSION(1, 4) || storage == StorageClassInput || storage == StorageClassOutput;
}

// Adds to `found` the functions that `function` reaches and the variables that they use, flagged as LISTED.
static void find_uses(Writer *writer, Inst *function, InstVector *found) {
    Arena *scratch = writer->module->scratch;
    function->note.number |= LISTED;
    VECTOR_PUSH(scratch, *found, function);
    for (uint32_t next = 0; next < found->count; next++) {
        if (found->items[next]->op != OpFunction) continue;
        const uint32_t index = found->items[next]->function->index;
        for (uint32_t i = writer->first_use[index]; i < writer->first_use[index + 1]; i++) {
            Inst *used = writer->uses.items[i];
            if (used->note.number & LISTED) continue;
            used->note.number |= LISTED;
            VECTOR_PUSH(scratch, *found, used);
        }
    }
}

// The interface keeps its order, loses what is unused, and gains what is missing.
static void write_entry_point(Writer *writer, const Inst *entry) {
    Module *module = writer->module;
    InstVector used = {0};
    VECTOR_START(module->scratch, used, 32);
    find_uses(writer, ir_ref(entry, 0), &used);
    InstVector refs = {0};
    VECTOR_START(module->scratch, refs, entry->ref_count + used.count);
    VECTOR_PUSH(module->scratch, refs, used.items[0]);
    for (uint32_t i = 1; i < entry->ref_count + used.count; i++) {
        Inst *variable = i < entry->ref_count ? ir_ref(entry, i) : used.items[i - entry->ref_count];
        if (!is_variable(variable) || !belongs_in_interface(module, variable)) continue;
        const uint64_t state = writer_has_id(writer, variable) ? variable->note.number : 0;
        // A Private variable is listed, but is no part of what other stages or the host see.
        const bool is_kept = !writer->options.drop_unused ||
                             (writer->options.keep_interface && ir_literal(variable, 0) != StorageClassPrivate);
        if (state & LISTED_BEFORE || !(state & LISTED || is_kept || matters_unused(writer, variable))) continue;
        writer_id(writer, variable);
        variable->note.number |= LISTED_BEFORE;
        refs.items[refs.count++] = variable;
    }
    for (uint32_t i = 0; i < used.count; i++) used.items[i]->note.number &= ~LISTED;
    for (uint32_t i = 0; i < refs.count; i++) refs.items[i]->note.number &= ~LISTED_BEFORE;
    Inst *copy = ir_create(module, OpEntryPoint, NULL, (Refs){refs.items, refs.count}, literals_from(entry, 0));
    write_inst(writer, SECTION_ENTRY_POINTS, copy);
}

// ---- Declarations ----

// With drop_unused, only a record or what has a decoration is asked about.
static bool is_root(const Writer *writer, const Inst *inst) {
    const Module *module = writer->module;
    if (op_is_ext_inst(inst->op)) {
        if (!is_debug_record(module, inst)) return true;
        return !writer->options.strip_debug && (!writer->options.drop_unused || is_debug_root(inst));
    }
    if (!writer->options.drop_unused) // plain types and constants come last, so that they do not disturb the numbering
        return !op_declares_type(inst->op) && inst->op != OpUndef &&
               (!is_constant(inst) || inst->flags & FLAG_DECORATED);
    if (op_declares_type(inst->op)) return false;
    if (!is_variable(inst))
        return is_decorated(module, inst, DecorationBuiltIn) ||
               (writer->options.keep_spec_constants && is_decorated(module, inst, DecorationSpecId));
    if (writer_has_id(writer, inst)) return true;
    const uint32_t storage = ir_literal(inst, 0);
    return is_decorated(module, inst, DecorationLinkageAttributes) ||
           (storage != StorageClassInput && storage != StorageClassOutput && matters_unused(writer, inst));
}

// Does it go in the declarations section, and has it not been started?
static bool is_unwritten(const Writer *writer, const Inst *inst) {
    if (writer_has_id(writer, inst) && inst->note.number & OPENED) return false;
    return inst->op != OpNop && inst->op != OpFunction && inst->op != OpString && inst->op != OpExtInstImport &&
           inst->op != OpFunctionParameter;
}

static void announce(Writer *writer, Inst *pointer_type) {
    const uint32_t id = writer_id(writer, pointer_type);
    if (pointer_type->note.number & ANNOUNCED) return;
    uint32_t *words = writer_open(writer, SECTION_DECLARATIONS, OpTypeForwardPointer, 3);
    words[1] = id;
    words[2] = ir_literal(pointer_type, 0);
    pointer_type->note.number |= ANNOUNCED;
}

// Must `needed` be written before `user`?
static ALWAYS_INLINE bool must_precede(Writer *writer, Inst *needed, const Inst *user) {
    if (needed->mark == writer->written_mark) return false;
    if (UNLIKELY(needed->flags & FLAG_FORWARD_DECLARED) && op_declares_type(user->op)) {
        announce(writer, needed);
        return false;
    }
    if (!is_unwritten(writer, needed)) return false;
    // In the older debug sets, only a composite's members may come after it, so that is where cycles must be cut.
    if (!op_is_ext_inst(needed->op) || !is_debug_record(writer->module, user)) return true;
    const uint32_t kind = ir_literal(needed, 0);
    return ext_set_of(writer->module, user->refs[0]) == EXT_SHADER_DEBUG ||
           ir_literal(user, 0) != ExtDebugTypeComposite ||
           (kind != ExtDebugTypeMember && kind != ExtDebugTypeInheritance && kind != ExtDebugFunction &&
            kind != ExtDebugFunctionDeclaration) ||
           needed == ir_ref(user, user->ref_count > 3 ? 3 : 0); // its parent
}

// Non-semantic records that form a cycle need an opcode of their own for the reference that leads forwards.
static void choose_record_opcode(Writer *writer, Inst *record) {
    const ExtSet set = ext_set_of(writer->module, record->refs[0]);
    if (set == EXT_OPENCL_DEBUG || set == EXT_OLD_DEBUG) return;
    record->op = OpExtInst;
    for (uint32_t i = 1; i < record->ref_count; i++) {
        const Inst *operand = ir_ref(record, i);
        if (writer_has_id(writer, operand) && operand->note.number & OPENED && operand->mark != writer->written_mark)
            record->op = OpExtInstWithForwardRefsKHR;
    }
    if (record->op != OpExtInst) module_add_extension(writer->module, "SPV_KHR_relaxed_extended_instruction");
}

// A non-semantic instruction that names a function must follow it, as must whatever names that instruction.
static Section place_declaration(const Writer *writer, Inst *inst) {
    if (is_debug_record(writer->module, inst)) return SECTION_DECLARATIONS;
    for (uint32_t i = 1; i < inst->ref_count; i++) {
        const Inst *operand = ir_ref(inst, i);
        if (operand->op == OpFunction || (writer_has_id(writer, operand) && operand->note.number & TRAILING))
            inst->note.number |= TRAILING;
    }
    return inst->note.number & TRAILING ? SECTION_FUNCTIONS : SECTION_DECLARATIONS;
}

typedef struct Frame {
    Inst *inst;
    uint32_t next;       // among its refs, and then those of `annotation`
    uint32_t annotation; // the first whose id operands, which must precede it too, are still to be looked at
} Frame;

typedef VECTOR(Frame) FrameVector;

static ALWAYS_INLINE Frame open_declaration(Writer *writer, Inst *inst) {
    writer_id(writer, inst);
    inst->note.number |= OPENED;
    // Even where the order makes it needless: validators judge what such a pointer reaches by other rules.
    if (UNLIKELY(inst->flags & FLAG_FORWARD_DECLARED)) announce(writer, inst);
    if (UNLIKELY(is_debug_record(writer->module, inst))) forget_dropped_code(writer, inst);
    return (Frame){inst, 0, inst->flags & FLAG_DECORATED_BY_ID ? inst->annotations : 0};
}

// The next declaration that must be written before that of `frame`; NULL after the last.
static ALWAYS_INLINE Inst *next_needed(Writer *writer, Frame *frame) {
    const Inst *inst = frame->inst;
    if (must_precede(writer, inst->type, inst)) return inst->type;
    for (; frame->next < inst->ref_count; frame->next++)
        if (must_precede(writer, ir_ref(inst, frame->next), inst)) return ir_ref(inst, frame->next++);
    for (; UNLIKELY(frame->annotation); frame->next = inst->ref_count) {
        const Annotation *each = &writer->module->annotations.items[frame->annotation];
        while (each->ids && frame->next - inst->ref_count < each->ids->ref_count) {
            Inst *operand = ir_ref(each->ids, frame->next++ - inst->ref_count);
            if (must_precede(writer, operand, inst)) return operand;
        }
        frame->annotation = each->next;
    }
    return NULL;
}

static ALWAYS_INLINE void close_declaration(Writer *writer, Inst *inst) {
    if (UNLIKELY(op_is_ext_inst(inst->op))) {
        choose_record_opcode(writer, inst);
        write_inst(writer, place_declaration(writer, inst), inst);
    } else {
        if (UNLIKELY(writer->has_lines) && inst->op == OpVariable)
            write_line(writer, SECTION_DECLARATIONS, inst->location);
        if (UNLIKELY(inst->op == OpTypeVectorIdEXT) && inst->literal_count) inst->op = OpTypeVector;
        encode(writer, SECTION_DECLARATIONS, inst, op_shapes[inst->op].traits | SHAPE_RESULT);
    }
    inst->mark = writer->written_mark;
}

// Writes the declarations of `list` that are not written yet, each after those that it needs. The list may grow.
static void write_in_order(Writer *writer, const InstVector *list, FrameVector *stack) {
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->items[i]->mark == writer->written_mark || !is_unwritten(writer, list->items[i])) continue;
        for (Frame top = open_declaration(writer, list->items[i]);;) {
            Inst *needed = next_needed(writer, &top);
            if (needed) {
                VECTOR_PUSH(writer->module->scratch, *stack, top);
                top = open_declaration(writer, needed);
                continue;
            }
            close_declaration(writer, top.inst);
            if (!stack->count) break;
            top = VECTOR_POP(*stack);
        }
    }
}

static void write_annotations(Writer *writer, const Inst *inst) {
    const uint32_t id = (uint32_t)inst->note.number;
    for (uint32_t bit = 0, flags = inst->flags & FLAG_DECORATIONS; flags; bit++, flags >>= 1) {
        if (!(flags & 1)) continue;
        uint32_t *words = writer_open(writer, SECTION_DECORATIONS, OpDecorate, 3);
        words[1] = id;
        words[2] = flag_decorations[bit];
    }
    for (uint32_t index = inst->annotations; index;) {
        const Annotation *each = &writer->module->annotations.items[index];
        index = each->next;
        const bool is_name = annotation_is_name(each);
        if (is_name && writer->options.strip_debug) continue;
        const uint32_t id_count = each->ids ? each->ids->ref_count : 0;
        uint32_t *words = writer_open(writer, is_name ? SECTION_NAMES : SECTION_DECORATIONS, each->op,
                                      2 + each->word_count + id_count);
        words[1] = id;
        copy_words(words + 2, each->words, each->word_count);
        for (uint32_t i = 0; i < id_count; i++) words[2 + each->word_count + i] = writer_id(writer, each->ids->refs[i]);
    }
}

// Writes what has been mentioned since the last call, and what that mentions in turn.
static void write_needed(Writer *writer, FrameVector *stack) {
    while (writer->needed.count || writer->annotated.count) {
        for (uint32_t i = 0; i < writer->annotated.count; i++) write_annotations(writer, writer->annotated.items[i]);
        writer->annotated.count = 0;
        write_in_order(writer, &writer->needed, stack);
        writer->needed.count = 0;
    }
}

static void write_declarations(Writer *writer) {
    const Module *module = writer->module;
    const bool keeps_order = writer->options.keep_ids && !writer->options.drop_unused && !module->lost_debug_info;
    FrameVector stack = {0};
    VECTOR_START(module->scratch, stack, 16);
    // Records keep the input's order, since some continue the one before them. The rest come as they are first used.
    // Roots get their ids first, so that debug records know which variables stay.
    InstVector ordered = {0};
    for (uint32_t i = 0, count = module->globals.count; i < count; i++) {
        Inst *inst = module->globals.items[i];
        const bool is_record = op_is_ext_inst(inst->op);
        if (writer->options.drop_unused && !is_record && !(inst->flags & FLAG_DECORATED)) continue;
        if (!ir_is_live(inst)) continue;
        if ((keeps_order && !is_record) || is_root(writer, inst)) writer_id(writer, inst);
        if (keeps_order || is_record) VECTOR_PUSH(module->scratch, ordered, inst);
    }
    for (uint32_t i = 0; i < ordered.count; i++)
        if (writer_has_id(writer, ordered.items[i]))
            write_in_order(writer, &(InstVector){ordered.items + i, 1, 1}, &stack);
    write_needed(writer, &stack);
    if (!writer->options.drop_unused && !module->lost_debug_info) {
        for (uint32_t i = 0; i < module->globals.count; i++) {
            Inst *inst = module->globals.items[i];
            if (ir_is_live(inst) && !op_is_ext_inst(inst->op)) writer_id(writer, inst);
        }
        write_needed(writer, &stack);
    }
    if (writer->place.file) writer_open(writer, SECTION_DECLARATIONS, OpNoLine, 1);
}

// ---- The other sections ----

// With `only_needed`, leaves out what has a result that nothing mentions.
static void write_list(Writer *writer, Section section, InstVector list, bool only_needed) {
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *inst = list.items[i];
        const bool has_result = op_shapes[inst->op].traits & SHAPE_RESULT;
        if (!ir_is_live(inst) || (only_needed && has_result && !writer_has_id(writer, inst))) continue;
        if (has_result)
            write_inst(writer, section, inst);
        else if (section != SECTION_SOURCES || !writer->options.strip_debug)
            encode(writer, section, inst, 0);
    }
}

void write_globals(Writer *writer) {
    Module *module = writer->module;
    const WriteOptions options = writer->options;
    module->lost_debug_info |=
        options.strip_debug && (module->ext_sets[EXT_SHADER_DEBUG] || module->ext_sets[EXT_OPENCL_DEBUG]);
    if (!writer->mark) writer->mark = writer->first_mark;
    writer->has_lines = module->locations.count > 1 && !options.strip_debug;
    module->no_type->mark = writer->written_mark = ir_new_mark(module);
    for (uint32_t i = 0; i < module->entry_points.count; i++)
        if (ir_is_live(module->entry_points.items[i])) write_entry_point(writer, module->entry_points.items[i]);
    write_list(writer, SECTION_ENTRY_POINTS, module->modes, false);
    for (uint32_t i = 0; i < module->sources.count && !options.strip_debug; i++) {
        Inst *source = module->sources.items[i];
        if (source->op == OpSource && source->ref_count) writer_id(writer, source->refs[0]);
    }
    write_declarations(writer);

    const bool only_needed = options.drop_unused || options.strip_debug;
    write_list(writer, SECTION_PREAMBLE, module->capabilities, false);
    write_list(writer, SECTION_PREAMBLE, module->extensions, false);
    write_list(writer, SECTION_PREAMBLE, module->imports, only_needed);
    write_list(writer, SECTION_PREAMBLE, module->settings, false);
    write_list(writer, SECTION_SOURCES, module->sources, only_needed);
    if (!options.strip_debug) write_list(writer, SECTION_PROCESSES, module->processes, false);
}
