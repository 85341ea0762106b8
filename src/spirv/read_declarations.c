// Reads what stands outside functions: types, constants, variables and the module's settings.
#include "ir/intern.h"
#include "spirv/decode.h"

// ---- Checks ----

static bool is_scalar_type(const Inst *type) { return type_width(type) || type->op == OpTypeBool; }

static bool is_type(const Inst *inst) { return op_declares_type(inst->op) || inst->flags & FLAG_FORWARD_DECLARED; }

static ALWAYS_INLINE bool is_sound_declaration(const Inst *inst, uint32_t op) {
    switch (op) {
    case OpTypeInt:
    case OpTypeFloat: return ir_literal(inst, 0) - 1 < 64;
    case OpTypeVector: return is_scalar_type(inst->refs[0]) || inst->refs[0]->op == OpTypePointer;
    case OpTypeMatrix: // glslang leaves it to the optimiser to drop HLSL's matrices of one row or column
        return (inst->refs[0]->op == OpTypeVector || inst->refs[0]->op == OpTypeVectorIdEXT) &&
               ir_literal(inst, 0) - 1 < MAX_VECTOR_LANES;
    case OpTypeArray:
    case OpTypeRuntimeArray:
    case OpTypePointer:
    case OpTypeImage:
    case OpTypeSampledImage: return is_type(inst->refs[0]);
    case OpTypeStruct:
    case OpTypeFunction:
        for (uint32_t i = 0; i < inst->ref_count; i++)
            if (!is_type(inst->refs[i])) return false;
        return true;
    case OpConstant:
    case OpSpecConstant: return inst->literal_count == (type_width(inst->type) + 31) / 32;
    case OpConstantTrue:
    case OpConstantFalse: return inst->type->op == OpTypeBool;
    case OpConstantComposite:
        if (!type_member_count(inst->type)) return !is_scalar_type(inst->type);
        for (uint32_t i = 0; i < inst->ref_count; i++)
            if (inst->refs[i]->type != type_member(inst->type, i)) return false;
        return inst->ref_count == type_member_count(inst->type);
    case OpVariable:
        return inst->type->op == OpTypePointer &&
               (!inst->ref_count || !inst->refs[0]->block || inst->refs[0]->op == OpVariable);
    default: return true;
    }
}

static void check_order(const Reader *reader, const Inst *inst) {
    if (op_is_ext_inst(inst->op) || inst->op == OpConstantFunctionPointerINTEL) return;
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const Inst *ref = ir_ref(inst, i);
        if (ref == inst || (ref->op == OpPlaceholder && !(ref->flags && op_declares_type(inst->op))))
            reader_fail(reader, "id %u is used before its definition", ref->id);
    }
}

static ALWAYS_INLINE void check_operands(const Reader *reader, const Inst *inst, uint32_t op) {
    if (UNLIKELY(reader->suspect)) check_order(reader, inst);
    if (UNLIKELY(!is_sound_declaration(inst, op)))
        reader_fail(reader, "the declaration of %%%u is malformed", inst->id);
}

void check_variable(const Reader *reader, const Inst *variable) {
    check_operands(reader, variable, variable->op == OpVariable ? OpVariable : OpUntypedVariableKHR);
}

static bool is_declaration(uint32_t op) {
    if (!(op_shapes[op].traits & SHAPE_RESULT) || op == OpLabel || op == OpFunctionParameter || op == OpFunctionCall)
        return false;
    return !op_has(op, TRAIT_NO_WRITE | TRAIT_ATOMIC) || op == OpUntypedVariableKHR || op == OpUndef;
}

// ---- Types, constants and variables ----

static ALWAYS_INLINE bool has_identity(const Inst *inst, uint32_t op, bool is_type) {
    if (!is_type) return inst->flags & (FLAG_DECORATED | FLAG_DECORATIONS) || (!is_constant(inst) && op != OpUndef);
    if (UNLIKELY(inst->flags & (FLAG_DECORATED | FLAG_DECORATIONS | FLAG_FORWARD_DECLARED)))
        return type_storage_class(inst) != NOT_A_POINTER || inst->ref_count;
    return op == OpTypeStruct || op == OpTypeArray || op == OpTypeRuntimeArray || op == OpTypeOpaque;
}

static ALWAYS_INLINE void declare(Reader *reader, Inst *inst, uint32_t op, OpShape shape) {
    Module *module = reader->module;
    const bool is_type = shape.traits & SHAPE_DECLARES_TYPE;
    if (op == OpTypeVector && UNLIKELY(ir_literal(inst, 0) - 2 > MAX_VECTOR_LANES - 2)) inst->op = OpTypeVectorIdEXT;
    check_operands(reader, inst, op);
    if (op == OpConstantComposite) // so that a constant is known all the way down
        for (uint32_t i = 0; i < inst->ref_count; i++)
            if (!is_constant(inst->refs[i]) && inst->refs[i]->op != OpUndef) inst->op = OpSpecConstantComposite;
    check_later(reader, &reader->module_checks, inst);
    if (op != OpVariable && !has_identity(inst, op, is_type)) {
        reader_alias(reader, inst, intern_resolved(module, inst));
        return;
    }
    if (is_type) type_measure(module, inst);
    if (op == OpVariable) inst->location = reader_location(reader);
    if (op == OpVariable && inst->ref_count && inst->refs[0]->op == OpVariable)
        inst->refs[0]->flags |= FLAG_SHARED; // any function may reach it through this one
    ir_add_global(module, inst);
}

static ALWAYS_INLINE void read_declaration(Reader *reader, uint32_t op, OpShape shape) {
    declare(reader, decode(reader, op, shape, shape.traits & SHAPE_DECLARES_TYPE ? REACH_TYPE : REACH_ANYWHERE), op,
            shape);
}

// ---- The rest ----

static void read_import(Reader *reader, Inst *inst) {
    static const char names[EXT_OTHER][40] = {"GLSL.std.450", "OpenCL.std", "NonSemantic.Shader.DebugInfo.",
                                              "OpenCL.DebugInfo.100", "DebugInfo"};
    Module *module = reader->module;
    for (uint32_t set = 0; set < EXT_OTHER; set++) {
        if (!string_starts_with(literals_from(inst, 0), names[set])) continue;
        if (module->ext_sets[set]) {
            reader_alias(reader, inst, module->ext_sets[set]);
            return;
        }
        module->ext_sets[set] = inst;
        break;
    }
    VECTOR_PUSH(module->arena, module->imports, inst);
}

InstVector *module_section(Module *module, uint32_t op) {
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

static NEVER_INLINE void read_other(Reader *reader) {
    Module *module = reader->module;
    const uint32_t op = decode_opcode(reader);
    Inst *inst = decode(reader, op, op_shapes[op], op_declares_type(op) ? REACH_TYPE : REACH_ANYWHERE);
    InstVector *section = module_section(module, op);
    switch (op) {
    case OpNop: break;
    case OpExtInstImport: read_import(reader, inst); break;
    case OpLine:
    case OpNoLine: read_line(reader, inst); break;
    case OpTypeForwardPointer:
        ASSUME(inst->refs[0]);
        if (inst->refs[0]->op == OpPlaceholder) inst->refs[0]->flags |= FLAG_FORWARD_DECLARED;
        break;
    case OpEntryPoint: reader->suspect = false; break; // all are checked
    case OpConditionalEntryPointINTEL:
    case OpGraphARM:
    case OpGraphEntryPointARM:
    case OpTypeStructContinuedINTEL:
    case OpConstantCompositeContinuedINTEL:
    case OpSpecConstantCompositeContinuedINTEL:
        context_fail(module->context, HONE_ERROR_UNSUPPORTED, "Op%s is not supported", op_spelling(op));
    default:
        if (section) break;
        if (!is_declaration(op)) reader_fail(reader, "the instruction belongs in a block");
        declare(reader, inst, op, op_shapes[op]);
    }
    if (section) VECTOR_PUSH(module->arena, *section, inst);
    check_later(reader, &reader->module_checks, inst);
}

void read_declarations(Reader *reader) {
    Module *module = reader->module;
    VECTOR(const uint32_t *) late = {0}; // these name only what comes after them
    VECTOR_START(module->scratch, late, 8);
    while (reader->at < reader->end) {
        const uint32_t op = reader->at[0] & 0xFFFF;
        switch (op) {
        case OpCapability: module_append_capability(module, decode(reader, KNOWN(OpCapability), 0)); break;
        case OpExtension: VECTOR_PUSH(module->arena, module->extensions, decode(reader, KNOWN(OpExtension), 0)); break;
        case OpTypeInt: read_declaration(reader, KNOWN(OpTypeInt)); break;
        case OpTypeFloat: read_declaration(reader, KNOWN(OpTypeFloat)); break;
        case OpTypeVector: read_declaration(reader, KNOWN(OpTypeVector)); break;
        case OpTypePointer: read_declaration(reader, KNOWN(OpTypePointer)); break;
        case OpConstant: read_declaration(reader, KNOWN(OpConstant)); break;
        case OpVariable: read_declaration(reader, KNOWN(OpVariable)); break;
        case OpConstantComposite: read_declaration(reader, KNOWN(OpConstantComposite)); break;
        case OpEntryPoint:
        case OpExecutionMode:
        case OpExecutionModeId:
            reader_word_count(reader, 1);
            VECTOR_PUSH(module->scratch, late, reader->at);
            break;
        case OpFunction: read_whole_function(reader); continue;
        default:
            if (op_is_annotation(op)) {
                read_annotations(reader);
                continue;
            }
            read_other(reader);
        }
        reader->at += reader->at[0] >> 16;
    }
    for (uint32_t i = 0; i < late.count; i++) {
        reader->at = late.items[i];
        read_other(reader);
    }
    reader->at = reader->end;
}
