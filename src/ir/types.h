// Types and constants. Those without an identity of their own are interned, so equal means the same pointer. Structs,
// arrays, decorated pointers and specialisation constants are not.
//
// A module need not agree on types, so each accessor here is safe on any instruction and says what it returns then.
#ifndef HONE_IR_TYPES_H
#define HONE_IR_TYPES_H

#include "ir/ir.h"

enum { MAX_TYPE_DEPTH = 255 };

// A SPIR-V vector of one lane or of more than this is held as an OpTypeVectorIdEXT with a literal length, which no pass
// looks into.
enum { MAX_VECTOR_LANES = 16 };

// Returns the module's instruction that equals `inst`, which is `inst` itself, now a global, if it had none.
Inst *ir_intern_inst(Module *module, Inst *inst);

// Finds or makes a type, constant or OpUndef.
Inst *ir_intern(Module *module, uint32_t op, Inst *type, Refs refs, Literals literals);

// Sets a new type's extent and flags from its members. ir_intern and type_declare do it themselves.
void type_measure(Module *module, Inst *type);

// Makes a struct, array or other type that is distinct from all others.
Inst *type_declare(Module *module, uint32_t op, Refs refs, Literals literals);

Inst *type_void(Module *module);
Inst *type_bool(Module *module);
Inst *type_int(Module *module, uint32_t width, bool is_signed);
Inst *type_float(Module *module, uint32_t width);
Inst *type_vector(Module *module, Inst *scalar, uint32_t lanes); // one lane gives the scalar
Inst *type_pointer(Module *module, uint32_t storage_class, Inst *pointee);

static inline bool type_is_aggregate(const Inst *type) { return type->op == OpTypeStruct || type->op == OpTypeArray; }
static inline bool type_is_array(const Inst *type) { return type->op == OpTypeArray || type->op == OpTypeRuntimeArray; }

// What an array, or an array of arrays, holds in the end. Any other type, and NULL, stands for itself.
static inline Inst *type_innermost(const Inst *type) {
    while (type && type_is_array(type)) type = ir_ref(type, 0);
    return (Inst *)type;
}

// An image or sampler, which must be made in the block that uses it.
static inline bool type_is_handle(const Inst *type) {
    return type->op == OpTypeImage || type->op == OpTypeSampler || type->op == OpTypeSampledImage;
}

static inline Inst *type_scalar(Inst *type) { return type->op == OpTypeVector ? type->refs[0] : type; }
static inline uint32_t type_lanes(const Inst *type) { return type->op == OpTypeVector ? ir_literal(type, 0) : 1; }

// The bits of an integer or float; 0 for any other type.
static inline uint32_t type_width(const Inst *type) {
    return type->op == OpTypeInt || type->op == OpTypeFloat ? ir_literal(type, 0) : 0;
}

// Whether arithmetic and constants of a scalar or vector type are allowed, and not only loads, stores and conversions.
bool type_is_computable(const Module *module, Inst *type);

// NULL unless `type` is a typed pointer.
static inline Inst *type_pointee(const Inst *type) { return type->op == OpTypePointer ? ir_ref(type, 0) : NULL; }

#define NOT_A_POINTER UINT32_MAX

static inline uint32_t type_storage_class(const Inst *type) {
    return type->op == OpTypePointer || type->op == OpTypeUntypedPointerKHR ? ir_literal(type, 0) : NOT_A_POINTER;
}

// How many members a struct, vector, matrix or array of known length has; 0 for any other type.
uint32_t type_member_count(const Inst *type);

// The type of one member; NULL when `type` has no members, or `index` is known to be past the last.
Inst *type_member(const Inst *type, uint32_t index);

static inline bool is_constant(const Inst *inst) { return op_has(inst->op, TRAIT_CONSTANT); }

Inst *constant_undef(Module *module, Inst *type);
Inst *constant_null(Module *module, Inst *type); // a scalar's zero is an OpConstant
Inst *constant_bool(Module *module, bool value);
Inst *constant_u32(Module *module, uint32_t value);

// Fills the bits above a number's width as SPIR-V wants them: with the sign of a signed integer, or else with zeros.
uint64_t constant_pad_bits(const Inst *type, uint64_t bits);

// A boolean, integer or float with the low bits of `bits`.
Inst *constant_scalar(Module *module, Inst *type, uint64_t bits);

// Gets a scalar constant's bits, zero-extended from its width. False for anything else.
static inline bool constant_bits(const Inst *inst, uint64_t *bits) {
    if (inst->op == OpConstant) {
        const uint32_t width = type_width(inst->type);
        *bits = ir_literal(inst, 0);
        if (inst->literal_count > 1) *bits |= (uint64_t)ir_literal(inst, 1) << 32;
        if (width < 32) *bits &= (1U << width) - 1;
        return true;
    }
    *bits = inst->op == OpConstantTrue;
    return inst->op == OpConstantTrue || inst->op == OpConstantFalse ||
           (inst->op == OpConstantNull && (type_width(inst->type) || inst->type->op == OpTypeBool));
}

// Gets an integer constant that fits 32 bits.
static inline bool constant_index(const Inst *inst, uint32_t *index) {
    uint64_t bits = 0;
    const bool known = inst->type->op == OpTypeInt && constant_bits(inst, &bits) && bits <= UINT32_MAX;
    *index = (uint32_t)bits;
    return known;
}

// One member of a composite constant, null or OpUndef; NULL for any other value, or past the last member.
Inst *constant_member(Module *module, const Inst *composite, uint32_t index);

#endif
