// Decodes SPIR-V words into the IR.
#include "spirv/reader.h"
#include "spirv/spirv.h"

#include <stdarg.h>
#include <stdio.h>

enum { HEADER_WORDS = 5 };

void reader_fail(const Reader *reader, const char *format, ...) {
    char cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    hone_context *context = reader->module->context;
    if (reader->at == reader->end) context_fail(context, HONE_ERROR_INVALID, "%s", cause);
    const uint32_t op = reader->at[0] & 0xFFFF;
    const char *name = op < OP_GLSL_BASE ? op_spelling(op) : NULL;
    context_fail(context, HONE_ERROR_INVALID, "%s (Op%s at byte %zu)", cause, name ? name : "code",
                 (size_t)(reader->at - reader->start) * 4);
}

// ---- Ids ----

IdEntry *reader_probe(Reader *reader, uint32_t id) {
    if (id == 0 || id >= reader->bound) reader_fail(reader, "id %u is outside the bound of %u", id, reader->bound);
    const uint32_t step = (id * 0x9E3779B1U) >> 8 | 1;
    uint32_t index = id;
    while (reader->ids[index & reader->id_mask].id && reader->ids[index & reader->id_mask].id != id) index += step;
    reader->ids[index & reader->id_mask].id = id;
    return &reader->ids[index & reader->id_mask];
}

Inst *reader_find(Reader *reader, uint32_t id) {
    IdEntry *entry = reader_entry(reader, id);
    if (entry->inst) return entry->inst;
    entry->inst = ir_allocate(reader->module, OpPlaceholder, NULL, 0, 0);
    entry->inst->id = id;
    reader->module->next_id--;
    reader->undefined++;
    return entry->inst;
}

// An earlier value of this block, a global and a variable (which leads the entry block) need no check for dominance.
static NEVER_INLINE Inst *find_far_operand(Reader *reader, uint32_t id) {
    Inst *inst = reader_find(reader, id);
    reader->suspect |= reader_entry(reader, id)->reach < reader->reach;
    return inst;
}

static ALWAYS_INLINE Inst *find_operand(Reader *reader, uint32_t id) {
    const IdEntry *entry = &reader->ids[id & reader->id_mask];
    return UNLIKELY(entry->id != id || entry->reach < reader->reach) ? find_far_operand(reader, id) : entry->inst;
}

static ALWAYS_INLINE Inst *find_type(Reader *reader, uint32_t id) {
    const IdEntry *entry = &reader->ids[id & reader->id_mask];
    if (UNLIKELY(entry->id != id)) entry = reader_probe(reader, id);
    if (UNLIKELY(entry->reach != REACH_TYPE)) reader_fail(reader, "id %u is not a type", id);
    return entry->inst;
}

static void set_reach(Reader *reader, const Inst *inst, uint32_t reach) {
    reader_entry(reader, inst->id)->reach = reach;
}

static void resolve_placeholder(Reader *reader, Inst *placeholder, Inst *inst) {
    if (placeholder->op != OpPlaceholder) reader_fail(reader, "id %u is defined twice", inst->id);
    if (placeholder->flags & FLAG_FORWARD_DECLARED && type_storage_class(inst) == NOT_A_POINTER)
        reader_fail(reader, "id %u was declared a pointer type", inst->id);
    inst->flags |= placeholder->flags;
    ir_forward(placeholder, inst);
    reader->undefined--;
}

static ALWAYS_INLINE void take_annotations(const Reader *reader, const IdEntry *entry, Inst *inst) {
    if (!entry->pending) return;
    inst->annotations = reader->pending.items[entry->pending].first;
    inst->flags |= reader->pending.items[entry->pending].flags;
}

static ALWAYS_INLINE void define(Reader *reader, Inst *inst, uint32_t reach) {
    IdEntry *entry = reader_entry(reader, inst->id);
    if (UNLIKELY(entry->inst)) resolve_placeholder(reader, entry->inst, inst);
    take_annotations(reader, entry, inst);
    entry->inst = inst;
    entry->reach = reach;
}

// Makes the id of `inst`, just defined, mean an equal instruction that the module already has.
static void alias(Reader *reader, Inst *inst, Inst *earlier) {
    if (earlier == inst) return;
    reader_entry(reader, inst->id)->inst = earlier;
    ir_forward(inst, earlier);
}

// ---- One instruction ----

static void decode_tail(Reader *reader, Inst *inst, const uint32_t *words, uint32_t count) {
    // The record has eight bytes for each word. Literals wait at its far end until the number of refs is known.
    uint32_t *waiting = (uint32_t *)(inst->refs + inst->ref_count) + (size_t)2 * count;
    uint32_t literal_count = 0;
    Tail tail;
    tail_start(&tail, reader->module, inst);
    bool in_string = false;
    for (uint32_t i = 0; i < count; i++) {
        if (tail_wants_id(&tail)) {
            inst->refs[inst->ref_count++] = find_operand(reader, words[i]);
            tail_take_id(&tail);
        } else {
            in_string = *tail.letter == 's' && words[i] >> 24;
            *(waiting - ++literal_count) = words[i];
            tail_take_literal(&tail, words[i]);
        }
    }
    if (in_string) reader_fail(reader, "a string has no end");
    if (tail.required_end && tail.letter < tail.required_end) reader_fail(reader, "operands are missing");
    uint32_t *literals = ir_literals(inst);
    for (uint32_t i = 0; i < literal_count; i++) literals[i] = *(waiting - 1 - i);
    inst->literal_count = (uint16_t)literal_count;
}

// The number of words in the instruction at the cursor, checked against what is left.
static ALWAYS_INLINE uint32_t word_count(const Reader *reader) {
    const uint32_t count = reader->at[0] >> 16;
    if (UNLIKELY(count - 1 >= (size_t)(reader->end - reader->at)))
        reader_fail(reader, count ? "the module is truncated" : "an instruction has a length of 0");
    return count;
}

// Makes the record of the instruction at the cursor, and defines its result.
static ALWAYS_INLINE Inst *decode(Reader *reader, uint32_t count, uint32_t reach) {
    Module *module = reader->module;
    const uint32_t *words = reader->at;
    uint32_t op = words[0] & 0xFFFF;
    if (UNLIKELY(op >= OP_GLSL_BASE || !op_shapes[op].traits))
        context_fail(module->context, HONE_ERROR_UNSUPPORTED, "unknown opcode %u at byte %zu", op,
                     (size_t)(words - reader->start) * 4);
    const bool has_type = op_shapes[op].traits & SHAPE_TYPE;
    const bool has_result = op_shapes[op].traits & SHAPE_RESULT;
    uint32_t first = 1U + has_type + has_result;
    if (op == OpExtInst && count >= 5 && find_operand(reader, words[3]) == module->ext_sets[EXT_GLSL]) {
        if (words[4] - 1 >= OP_GRAMMAR_END - OP_GLSL_BASE - 1)
            context_fail(module->context, HONE_ERROR_UNSUPPORTED, "unknown GLSL.std.450 instruction %u", words[4]);
        op = OP_GLSL_BASE + words[4];
        first = 5;
    }
    const OpShape shape = op_shapes[op];
    if (UNLIKELY(count < first + shape.required)) reader_fail(reader, "operands are missing");
    Inst *type = has_type ? find_type(reader, words[1]) : module->no_type;

    const uint32_t operands = count - first;
    const uint32_t leading = shape.leading == ALL_IDS || operands < shape.leading ? operands : shape.leading;
    Inst *inst = arena_alloc(module->arena, sizeof(Inst) + operands * sizeof(uint64_t));
    *inst = (Inst){.type = type, .op = (uint16_t)op, .ref_count = (uint16_t)leading};
    reader->suspect = false;
    for (uint32_t i = 0; i < leading; i++) inst->refs[i] = find_operand(reader, words[first + i]);
    if (leading < operands && tail_is_literal(shape, operands - leading)) {
        inst->literal_count = (uint16_t)(operands - leading);
        uint32_t *literals = (uint32_t *)(inst->refs + leading);
        for (uint32_t i = leading; i < operands; i++) *literals++ = words[first + i];
    } else if (leading < operands) {
        decode_tail(reader, inst, words + first + leading, operands - leading);
    }
    if (has_result) {
        inst->id = words[1 + has_type];
        define(reader, inst, reach);
    }
    return inst;
}

static ALWAYS_INLINE uint32_t current_location(Reader *reader) {
    if (UNLIKELY(reader->place_changed)) {
        const bool known = reader->place.file || reader->place.scope;
        reader->location = known ? location_add(reader->module, reader->place) : 0;
        reader->place_changed = false;
    }
    return reader->location;
}

// ---- Declarations ----

static void read_import(Reader *reader, Inst *inst) {
    static const char names[EXT_OTHER][40] = {"GLSL.std.450", "OpenCL.std", "NonSemantic.Shader.DebugInfo.",
                                              "OpenCL.DebugInfo.100", "DebugInfo"};
    Module *module = reader->module;
    for (uint32_t set = 0; set < EXT_OTHER; set++) {
        if (!string_starts_with(literals_from(inst, 0), names[set])) continue;
        if (module->ext_sets[set]) {
            alias(reader, inst, module->ext_sets[set]);
            return;
        }
        module->ext_sets[set] = inst;
        break;
    }
    VECTOR_PUSH(module->arena, module->imports, inst);
}

static bool has_identity(const Inst *inst) {
    if (inst->flags & (FLAG_DECORATED | FLAG_DECORATIONS | FLAG_FORWARD_DECLARED))
        return type_storage_class(inst) != NOT_A_POINTER || !op_declares_type(inst->op) || inst->ref_count;
    if (op_declares_type(inst->op))
        return type_is_aggregate(inst) || inst->op == OpTypeRuntimeArray || inst->op == OpTypeOpaque;
    return !is_constant(inst) && inst->op != OpUndef;
}

static void read_declaration(Reader *reader, Inst *inst) {
    Module *module = reader->module;
    if (inst->op == OpTypeVector && ir_literal(inst, 0) - 2 > MAX_VECTOR_LANES - 2) inst->op = OpTypeVectorIdEXT;
    check_declaration(reader, inst);
    if (inst->op == OpConstantComposite) // so that a constant is known all the way down
        for (uint32_t i = 0; i < inst->ref_count; i++)
            if (!is_constant(inst->refs[i]) && inst->refs[i]->op != OpUndef) inst->op = OpSpecConstantComposite;
    if (!has_identity(inst)) {
        alias(reader, inst, ir_intern_inst(module, inst));
        return;
    }
    if (op_declares_type(inst->op)) type_measure(module, inst);
    if (inst->op == OpVariable) inst->location = current_location(reader);
    if (inst->op == OpVariable && inst->ref_count && inst->refs[0]->op == OpVariable)
        inst->refs[0]->flags |= FLAG_SHARED; // any function may reach it through this one
    ir_add_global(module, inst);
}

static InstVector *section_of(Module *module, uint32_t op) {
    switch (op) {
    case OpCapability:
    case OpConditionalCapabilityINTEL: return &module->capabilities;
    case OpExtension:
    case OpConditionalExtensionINTEL: return &module->extensions;
    case OpMemoryModel:
    case OpSamplerImageAddressingModeNV: return &module->settings;
    case OpEntryPoint: return &module->entry_points;
    case OpExecutionMode:
    case OpExecutionModeId: return &module->modes;
    case OpString:
    case OpSource:
    case OpSourceContinued:
    case OpSourceExtension: return &module->sources;
    case OpModuleProcessed: return &module->processes;
    default: return NULL;
    }
}

static void read_function(Reader *reader, Inst *inst);

static void read_module_level(Reader *reader, uint32_t count) {
    Module *module = reader->module;
    const uint32_t op = reader->at[0] & 0xFFFF;
    const uint32_t reach = op < OP_GLSL_BASE && op_declares_type(op) ? REACH_TYPE
                           : op == OpFunction                        ? 0
                                                                     : REACH_ANYWHERE;
    Inst *inst = decode(reader, count, reach);
    if (reader->suspect) VECTOR_PUSH(module->scratch, reader->module_checks, inst);
    InstVector *section = section_of(module, inst->op);
    if (section) {
        VECTOR_PUSH(module->arena, *section, inst);
        return;
    }
    switch (inst->op) {
    case OpNop: break;
    case OpExtInstImport: read_import(reader, inst); break;
    case OpLine:
    case OpNoLine: read_line(reader, inst); break;
    case OpFunction: read_function(reader, inst); break;
    case OpTypeForwardPointer:
        ASSUME(inst->refs[0]);
        if (inst->refs[0]->op == OpPlaceholder) inst->refs[0]->flags |= FLAG_FORWARD_DECLARED;
        break;
    case OpConditionalEntryPointINTEL:
    case OpGraphARM:
    case OpGraphEntryPointARM:
    case OpTypeStructContinuedINTEL:
    case OpConstantCompositeContinuedINTEL:
    case OpSpecConstantCompositeContinuedINTEL:
        context_fail(module->context, HONE_ERROR_UNSUPPORTED, "Op%s is not supported", op_spelling(inst->op));
    default: read_declaration(reader, inst);
    }
}

// ---- Functions ----

static void read_variable(Reader *reader, Inst *inst) {
    check_declaration(reader, inst);
    Block *entry = reader->function->entry;
    Inst *after = reader->last_variable ? reader->last_variable->next : entry->first;
    if (after)
        ir_insert_before(after, inst);
    else
        ir_append(entry, inst);
    reader->last_variable = inst;
    set_reach(reader, inst, REACH_ANYWHERE);
}

// The instructions of OpenCL.std that have an effect all take a pointer.
static bool is_opencl_arithmetic(const Module *module, const Inst *inst) {
    for (uint32_t i = 1; i < inst->ref_count; i++)
        if (type_storage_class(inst->refs[i]->type) != NOT_A_POINTER) return false;
    return inst->refs[0] == module->ext_sets[EXT_OPENCL_STD];
}

// Handles what is not simply the block's next instruction. Returns the one to append, or NULL.
static Inst *read_special(Reader *reader, Inst *inst) {
    Block *block = reader->block;
    switch (inst->op) {
    case OpNop: return NULL;
    case OpLine:
    case OpNoLine: read_line(reader, inst); return NULL;
    case OpUndef:
        inst->flags = 0;
        inst->annotations = inst->location = 0;
        alias(reader, inst, ir_intern_inst(reader->module, inst));
        return NULL;
    case OpVariable:
    case OpUntypedVariableKHR: read_variable(reader, inst); return NULL;
    case OpSelectionMerge:
    case OpLoopMerge:
        if (!reader->module->structured) return NULL; // in a kernel it is only a hint
        block->merge = inst;
        inst->block = block;
        return NULL;
    case OpLifetimeStart:
    case OpLifetimeStop: // LLVM casts the pointer to bytes, which would keep the variable in memory
        ASSUME(inst->refs[0]);
        if (inst->refs[0]->op == OpBitcast && ir_ref(inst->refs[0], 0)->op == OpVariable) {
            inst->refs[0] = ir_ref(inst->refs[0], 0);
            ir_literals(inst)[0] = 0;
        }
        return inst;
    case OpPhi:
        if (block->last && block->last->op != OpPhi) reader_fail(reader, "a phi is not at the start of its block");
        return inst;
    case OpFunctionCall: VECTOR_PUSH(reader->module->arena, reader->function->calls, inst); return inst;
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR:
        if (is_opencl_arithmetic(reader->module, inst)) inst->op = OpPureExtInst;
        return is_debug_record(reader->module, inst) ? read_debug_record(reader, inst) : inst;
    case OpLabel:
    case OpFunction:
    case OpFunctionEnd: reader_fail(reader, "block %%%u has no terminator", block->label->id);
    default:
        if (op_declares_type(inst->op) || is_constant(inst) || section_of(reader->module, inst->op) ||
            op_is_annotation(inst->op) || inst->op == OpFunctionParameter || inst->op == OpExtInstImport ||
            (inst->op >= OpSpecConstantTrue && inst->op <= OpSpecConstantOp))
            reader_fail(reader, "the instruction does not belong in a block");
        return inst;
    }
}

static ALWAYS_INLINE uint32_t advance(Reader *reader, uint32_t count) {
    reader->at += count;
    if (UNLIKELY(reader->at == reader->end)) reader_fail(reader, "the module is truncated inside a function");
    return word_count(reader);
}

// Leaves the cursor on the terminator, and returns that one's length.
static uint32_t read_block(Reader *reader, Block *block, uint32_t count) {
    Module *module = reader->module;
    reader->block = block;
    for (;;) {
        count = advance(reader, count);
        Inst *inst = decode(reader, count, reader->reach);
        inst->location = current_location(reader);
        const uint32_t traits = op_traits[inst->op];
        if (!(traits & TRAIT_NUMBERED) && inst->op != OpLoad && inst->op != OpStore) {
            // Whatever names a block or a function is checked in full.
            if (traits & TRAIT_TERMINATOR || inst->op == OpPhi || inst->op == OpFunctionCall ||
                inst->op == OpSelectionMerge || inst->op == OpLoopMerge)
                reader->suspect = true;
            Inst *kept = traits & TRAIT_TERMINATOR ? inst : read_special(reader, inst);
            if (!kept && !inst->block) continue;
            if (kept) ir_append(block, inst = kept);
        } else {
            ir_append(block, inst);
        }
        if (reader->suspect) VECTOR_PUSH(module->scratch, reader->local_checks, inst);
        if (traits & TRAIT_TERMINATOR) break;
    }
    reader->block = NULL;
    reader->reach++;
    reader->place = (Location){0};
    reader->place_changed = true;
    return count;
}

// A label that was used before its definition takes over its placeholder.
static Inst *read_label(Reader *reader, uint32_t count) {
    if (count != 2) reader_fail(reader, "a label has one operand");
    Inst *label = reader_find(reader, reader->at[1]);
    if (label->op != OpPlaceholder || label->flags) reader_fail(reader, "id %u is defined twice", reader->at[1]);
    label->op = OpLabel;
    take_annotations(reader, reader_entry(reader, label->id), label);
    set_reach(reader, label, 0);
    reader->undefined--;
    return label;
}

static NEVER_INLINE Inst *decode_between_blocks(Reader *reader, uint32_t count) { return decode(reader, count, 0); }

static void set_reach_of_locals(Reader *reader, const Function *function, uint32_t reach) {
    for (uint32_t i = 0; i < function->params.count; i++) set_reach(reader, function->params.items[i], reach);
    for (const Inst *variable = reader->last_variable; variable; variable = variable->prev)
        set_reach(reader, variable, reach);
}

// Leaves the cursor on OpFunctionEnd.
static void read_function(Reader *reader, Inst *inst) {
    Module *module = reader->module;
    if (!module->functions.count)
        module->structured =
            module_has_capability(module, CapabilityShader) || !module_has_capability(module, CapabilityKernel);
    Function *function = function_create(module, inst);
    inst->location = current_location(reader);
    reader->function = function;
    reader->last_variable = NULL;
    for (uint32_t count = word_count(reader);;) {
        count = advance(reader, count);
        if ((reader->at[0] & 0xFFFF) == OpLabel) {
            Block *block = block_for_label(module, function, read_label(reader, count));
            VECTOR_PUSH(module->arena, function->blocks, block);
            if (!function->entry) {
                function->entry = block;
                for (uint32_t i = 0; i < function->params.count; i++) function->params.items[i]->block = block;
                set_reach_of_locals(reader, function, REACH_ANYWHERE);
            }
            count = read_block(reader, block, count);
            continue;
        }
        Inst *next = decode_between_blocks(reader, count);
        if (next->op == OpFunctionEnd) break;
        if (next->op == OpFunctionParameter && !function->entry)
            VECTOR_PUSH(module->arena, function->params, next);
        else if (next->op == OpLine || next->op == OpNoLine)
            read_line(reader, next);
        else if (!is_debug_record(module, next)) // one between blocks describes no code
            reader_fail(reader, "the instruction is outside any block");
    }
    set_reach_of_locals(reader, function, 0);
    check_function(reader);
    reader->function = NULL;
}

// ---- The module ----

static uint32_t swap_bytes(uint32_t word) {
    return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

// Returns the input as aligned words in the host's byte order.
static const uint32_t *native_words(hone_context *context, const void *input, size_t size) {
    uint32_t magic = 0;
    memcpy(&magic, input, size < 4 ? size : 4);
    if (magic != SPIRV_MAGIC && swap_bytes(magic) != SPIRV_MAGIC)
        context_fail(context, HONE_ERROR_INVALID, "not a SPIR-V or DXIL module: it starts with no known magic number");
    if (size % 4 || size / 4 < HEADER_WORDS)
        context_fail(context, HONE_ERROR_INVALID, "the module is truncated: its %zu bytes are not %s", size,
                     size % 4 ? "a whole number of words" : "a whole header");
    if (size / 4 > UINT32_MAX / 4) context_fail(context, HONE_ERROR_LIMIT, "the module is larger than 4 GiB");
    if (magic == SPIRV_MAGIC && (uintptr_t)input % 4 == 0) return input;
    uint32_t *words = arena_copy(&context->arena, input, size);
    if (magic != SPIRV_MAGIC)
        for (size_t i = 0; i < size / 4; i++) words[i] = swap_bytes(words[i]);
    return words;
}

static void read_header(Reader *reader) {
    Module *module = reader->module;
    hone_context *context = module->context;
    module->version = reader->start[1];
    module->generator = reader->start[2];
    module->next_id = reader->bound = reader->start[3];
    if (module->version < SPIRV_VERSION(1, 0) || module->version > SPIRV_VERSION(1, 6) || module->version & 0xFF)
        context_fail(context, HONE_ERROR_UNSUPPORTED, "SPIR-V version %u.%u is not one of 1.0 to 1.6",
                     module->version >> 16, module->version >> 8 & 0xFF);
    if (!reader->bound) context_fail(context, HONE_ERROR_INVALID, "the header's id bound is 0");
    if (reader->bound > context->limits.id_bound || reader->bound > INT32_MAX)
        context_fail(context, HONE_ERROR_LIMIT, "the id bound of %u is past the limit of %u", reader->bound,
                     context->limits.id_bound);
    uint32_t slots = 16;
    while (slots < reader->bound && slots < 2 * module->input_words) slots *= 2;
    reader->ids = ARENA_ZEROED(module->scratch, IdEntry, slots);
    reader->id_mask = slots - 1;

    // Growing these from nothing would cost a small module more than filling them.
    const uint32_t guess = module->input_words < 4096 ? module->input_words / 8 : 512;
    VECTOR_START(module->arena, module->globals, guess);
    VECTOR_RESERVE(module->arena, module->annotations, guess);
    VECTOR_START(module->scratch, reader->pending, guess + 1);
    VECTOR_START(module->scratch, reader->local_checks, guess);
    reader->pending.items[reader->pending.count++] = (Pending){0};
    reader->reach = REACH_FIRST_BLOCK;
}

Module *spirv_read(hone_context *context, const void *input, size_t size) {
    const uint32_t *words = native_words(context, input, size);
    Module *module = module_create(context, DIALECT_SPIRV);
    module->input_words = (uint32_t)(size / 4);
    const ArenaMark scratch = arena_mark(module->scratch);
    Reader reader = {.module = module, .start = words, .end = words + size / 4, .at = words + HEADER_WORDS};
    read_header(&reader);
    for (; reader.at < reader.end; reader.at += reader.at[0] >> 16) {
        const uint32_t count = word_count(&reader);
        if (op_is_annotation(reader.at[0] & 0xFFFF))
            read_annotation(&reader);
        else
            read_module_level(&reader, count);
    }
    check_module(&reader);
    arena_release(module->scratch, scratch);
    return module;
}
