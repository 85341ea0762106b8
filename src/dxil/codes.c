#include "dxil/codes.h"

const uint16_t integer_binary_ops[BINARY_CODES] = {
    OpIAdd,
    OpISub,
    OpIMul,
    OpUDiv,
    OpSDiv,
    OpUMod,
    OpSRem,
    OpShiftLeftLogical,
    OpShiftRightLogical,
    OpShiftRightArithmetic,
    OpBitwiseAnd,
    OpBitwiseOr,
    OpBitwiseXor,
};

const uint16_t float_binary_ops[BINARY_CODES] = {OpFAdd, OpFSub, OpFMul, OpNop, OpFDiv, OpNop, OpFRem};

const uint16_t cast_ops[CAST_CODES] = {
    OpUConvert, OpUConvert, OpSConvert,      OpConvertFToU,   OpConvertFToS, OpConvertUToF,         OpConvertSToF,
    OpFConvert, OpFConvert, OpConvertPtrToU, OpConvertUToPtr, OpBitcast,     OpDxilAddressSpaceCast};

// clang-format off
const uint16_t predicate_ops[PREDICATE_CODES] = {
    OpDxilFalse, OpFOrdEqual, OpFOrdGreaterThan, OpFOrdGreaterThanEqual, OpFOrdLessThan, OpFOrdLessThanEqual,
    OpFOrdNotEqual, OpOrdered, OpUnordered, OpFUnordEqual, OpFUnordGreaterThan, OpFUnordGreaterThanEqual,
    OpFUnordLessThan, OpFUnordLessThanEqual, OpFUnordNotEqual, OpDxilTrue,
    [FIRST_INTEGER_PREDICATE] = OpIEqual, OpINotEqual, OpUGreaterThan, OpUGreaterThanEqual, OpULessThan,
    OpULessThanEqual, OpSGreaterThan, OpSGreaterThanEqual, OpSLessThan, OpSLessThanEqual,
};
// clang-format on

const char *dxil_op_spelling(uint32_t op) {
    static const char *const names[OP_DXIL_END - OP_DIALECT_FIRST] = {
        "DxilOperation",  "DxilIntrinsic",        "DxilLifetime", "DxilAtomicRmw", "DxilCompareExchange",
        "DxilFence",      "DxilAddressSpaceCast", "DxilFalse",    "DxilTrue",      "DxilAlloca",
        "DxilAllocaSite", "DxilMetadata",         "DxilData",     "DxilTypeLabel", "DxilTypeMetadata",
    };
    if (op == DECORATION_ATTACHMENTS) return "Metadata";
    return op >= OP_DIALECT_FIRST && op < OP_DXIL_END ? names[op - OP_DIALECT_FIRST] : NULL;
}
