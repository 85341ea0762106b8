// Reads a function: its parameters, blocks and code.
#include "spirv/decode.h"

enum { WORDS_PER_INSTRUCTION = 6 }; // about, with those that promotion removes counted in

static void set_reach(Reader *reader, const Inst *inst, uint32_t reach) {
    reader_entry(reader, inst->id)->reach = reach;
}

// Variables lead the entry block, wherever they stood.
static ALWAYS_INLINE void add_variable(Reader *reader, Inst *inst) {
    check_variable(reader, inst);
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
        reader_alias(reader, inst, ir_intern_inst(reader->module, inst));
        return NULL;
    case OpUntypedVariableKHR: add_variable(reader, inst); return NULL;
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
        if (op_declares_type(inst->op) || is_constant(inst) || module_section(reader->module, inst->op) ||
            op_is_annotation(inst->op) || inst->op == OpFunctionParameter || inst->op == OpExtInstImport ||
            (inst->op >= OpSpecConstantTrue && inst->op <= OpSpecConstantOp))
            reader_fail(reader, "the instruction does not belong in a block");
        return inst;
    }
}

// Returns whether the instruction ends the block.
static NEVER_INLINE bool read_other(Reader *reader, uint32_t op) {
    Inst *inst = decode_any(reader, op, reader->reach);
    inst->location = reader_location(reader);
    const bool is_last = op_has(op, TRAIT_TERMINATOR);
    // Whatever names a block or a function is checked in full.
    reader->suspect |= is_last || op == OpPhi || op == OpFunctionCall || op == OpSelectionMerge || op == OpLoopMerge;
    if (is_last || read_special(reader, inst)) ir_append(reader->block, inst);
    reader->suspect &= inst->block != NULL;
    check_later(reader, &reader->local_checks, inst);
    return is_last;
}

static ALWAYS_INLINE void read_code(Reader *reader, Block *block, uint32_t op, OpShape shape) {
    Inst *inst = decode(reader, op, shape, reader->reach);
    inst->location = reader_location(reader);
    if (op == OpVariable && shape.traits & SHAPE_LITERAL_FIRST) // the trait spares other callers the test
        add_variable(reader, inst);
    else
        ir_append(block, inst);
    check_later(reader, &reader->local_checks, inst);
}

// Steps to the next instruction, which a function that has not ended must have.
static ALWAYS_INLINE uint32_t advance(Reader *reader) {
    reader->at += reader->at[0] >> 16;
    if (UNLIKELY(reader->at == reader->end)) reader_fail(reader, "the module is truncated inside a function");
    return reader->at[0] & 0xFFFF;
}

// Leaves the cursor on the terminator.
static void read_block(Reader *reader, Block *block) {
    reader->block = block;
    reader->suspect = false;
    for (bool has_ended = false; !has_ended;) {
        switch (advance(reader)) {
        case OpVariable: read_code(reader, block, KNOWN(OpVariable)); break;
        case OpLoad: read_code(reader, block, KNOWN(OpLoad)); break;
        case OpStore: read_code(reader, block, KNOWN(OpStore)); break;
        case OpAccessChain: read_code(reader, block, KNOWN(OpAccessChain)); break;
        case OpCompositeConstruct: read_code(reader, block, KNOWN(OpCompositeConstruct)); break;
        case OpCompositeExtract: read_code(reader, block, KNOWN(OpCompositeExtract)); break;
        default: {
            const uint32_t op = decode_opcode(reader);
            OpShape shape = op_shapes[op];
            if (op_has(op, TRAIT_NUMBERED) && shape.traits == (SHAPE_TYPE | SHAPE_RESULT))
                read_code(reader, block, op, shape);
            else
                has_ended = read_other(reader, op);
        }
        }
    }
    reader->block = NULL;
    reader->reach++;
    if (reader->place.file || reader->place.scope || reader->place.inlined_at) reader->place = (Location){0};
    reader->location = 0;
}

// A label that was used before its definition takes over its placeholder.
static Inst *read_label(Reader *reader) {
    if (reader_word_count(reader, 2) != 2) reader_fail_length(reader);
    Inst *label = reader_find(reader, reader->at[1]);
    if (label->op != OpPlaceholder || label->flags) reader_fail(reader, "id %u is defined twice", label->id);
    IdEntry *entry = reader_entry(reader, label->id);
    label->op = OpLabel;
    take_annotations(reader, entry, label);
    entry->reach = 0;
    reader->undefined--;
    return label;
}

static void set_reach_of_locals(Reader *reader, const Function *function, uint32_t reach) {
    for (uint32_t i = 0; i < function->params.count; i++) set_reach(reader, function->params.items[i], reach);
    for (const Inst *variable = reader->last_variable; variable; variable = variable->prev)
        set_reach(reader, variable, reach);
}

void read_whole_function(Reader *reader) {
    Module *module = reader->module;
    if (!module->functions.count)
        module->structured =
            module_has_capability(module, CapabilityShader) || !module_has_capability(module, CapabilityKernel);
    Function *function = reader->function = function_create(module, decode(reader, KNOWN(OpFunction), 0));
    function->inst->location = reader_location(reader);
    check_later(reader, &reader->module_checks, function->inst);
    const uint32_t *start = reader->at;
    reader->last_variable = NULL;
    for (uint32_t op; (op = advance(reader)) != OpFunctionEnd;) {
        if (op == OpLabel) {
            Block *block = block_for_label(module, function, read_label(reader));
            VECTOR_PUSH(module->arena, function->blocks, block);
            if (!function->entry) {
                function->entry = block;
                reader->entry_reach = reader->reach;
                for (uint32_t i = 0; i < function->params.count; i++) function->params.items[i]->block = block;
                set_reach_of_locals(reader, function, REACH_ANYWHERE);
            }
            read_block(reader, block);
            continue;
        }
        Inst *next = decode_any(reader, decode_opcode(reader), 0);
        if (op == OpFunctionParameter && !function->entry)
            VECTOR_PUSH(module->arena, function->params, next);
        else if (op == OpLine || op == OpNoLine)
            read_line(reader, next);
        else if (!is_debug_record(module, next)) // one between blocks describes no code
            reader_fail(reader, "the instruction is outside any block");
    }
    if (reader_word_count(reader, 1) != 1) reader_fail_length(reader);
    function->size = (uint32_t)(reader->at - start) / WORDS_PER_INSTRUCTION;
    set_reach_of_locals(reader, function, 0);
    check_function(reader);
    reader->function = NULL;
    reader->entry_reach = REACH_ANYWHERE;
    reader->suspect = false;
    reader->at++;
}
