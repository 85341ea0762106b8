// Reading and writing DXIL: LLVM 3.7 bitcode, bare or in a DXBC container, final or high-level.
//
// LLVM maps onto the IR as follows, so that shared passes need no knowledge of it. Literals after those that SPIR-V has
// are for the writer alone (flags, alignment, attributes), and an instruction that a pass makes needs none.
//
//   i1, iN, half...         OpTypeBool, unsigned OpTypeInt, OpTypeFloat. Vectors have any length, even one.
//   pointer                 OpTypePointer: address space 0 is Function, 3 is Workgroup; see dxil_storage_class.
//   global                  OpVariable whose own storage class is Private (defined), Workgroup, or Uniform (external).
//   alloca                  OpVariable at the start of the entry block, wherever it stood.
//   getelementptr p, 0, ... Op[InBounds]AccessChain without the 0; with another index, Op[InBounds]PtrAccessChain.
//   constant expression     In code, a FLAG_WAS_CONSTANT instruction of the entry block. Elsewhere, a global one.
//   extract, insert         OpCompositeExtract and Insert, or OpVectorExtractDynamic and InsertDynamic.
//   cast, compare, binary   Their SPIR-V opcodes; i1 uses those for integers. A bitcast may be of a pointer.
//   atomicrmw, cmpxchg      OpDxilAtomicRmw {pointer, value}, OpDxilCompareExchange {pointer, expected, new}.
//   phi                     In its own order, without repeats. Unreachable predecessors stay until cfg_prune.
//   call                    refs {callee, arguments...}: OpDxilOperation for dx.op.*, whose first argument is the
//                           opcode; OpDxilIntrinsic for dx.hl.* and other dx.* or llvm.*; else OpFunctionCall.
//   llvm.lifetime.*         OpDxilLifetime, a call too. llvm.dbg.declare and value are OpDebugDeclare and OpDebugValue.
//   debug location          A Location, whose file is an OpString.
//
// Names are read with name_of. Entry and patch-constant functions are `is_entry_point`; Module.entry_points is empty.
#ifndef HONE_DXIL_DXIL_H
#define HONE_DXIL_DXIL_H

#include "ir/types.h"

// ---- Instructions ----

enum {
    OpDxilOperation = OP_DIALECT_FIRST,
    OpDxilIntrinsic,
    OpDxilLifetime,
    OpDxilAtomicRmw,       // literals {operation, volatile, ordering, scope}; operation 0 is an exchange
    OpDxilCompareExchange, // gives {old value, success}; or, in an older form, only the value
    OpDxilFence,
    OpDxilAddressSpaceCast,
    OpDxilFalse,      // the float comparison that never holds
    OpDxilTrue,       // and the one that always does
    OpDxilAlloca,     // refs {count}: an alloca of other than one item
    OpDxilAllocaSite, // where an alloca stood before it moved to the entry block
    OpDxilMetadata,   // literals {index}: metadata as an operand or as a Location's scope
    OpDxilData,       // literals {index}: a constant array of numbers that is too long for OpConstantComposite
    OpDxilTypeLabel,
    OpDxilTypeMetadata,
    OP_DXIL_END
};

enum {
    FLAG_INPUT = 1 << 13,        // a parameter that holds an input of the shader; set only while legalising
    FLAG_WIDE_INDEX = 1 << 14,   // the constant index that became a literal, or the dropped 0, was an i64
    FLAG_WAS_CONSTANT = 1 << 15, // a constant expression, made an instruction
};

// Its operands are the pairs of a kind and a node that are attached to an instruction.
enum { DECORATION_ATTACHMENTS = 1 << 24 };

// The name of one of the opcodes above, or of that decoration; NULL for any other number.
const char *dxil_op_spelling(uint32_t op);

enum { DXIL_ADDRESS_SPACE_BASE = 1 << 24 };

static inline uint32_t dxil_storage_class(uint32_t address_space) {
    if (address_space == 3) return StorageClassWorkgroup;
    return address_space ? DXIL_ADDRESS_SPACE_BASE + address_space : StorageClassFunction;
}

#define DXIL_NO_OPCODE UINT32_MAX

// The first argument of an OpDxilOperation or OpDxilIntrinsic, when that is a constant.
static inline uint32_t dxil_opcode(const Inst *call) {
    uint32_t opcode = 0;
    return call->ref_count > 1 && constant_index(ir_ref(call, 1), &opcode) ? opcode : DXIL_NO_OPCODE;
}

// ---- Metadata: each accessor takes NULL or the wrong kind of node, and then returns nothing ----

typedef struct Metadata Metadata;

const Metadata *metadata_named(const Module *module, const char *name); // its operands are the named nodes
uint32_t metadata_count(const Metadata *node);
const Metadata *metadata_operand(const Module *module, const Metadata *node, uint32_t index);
const char *metadata_string(const Metadata *node);
Inst *metadata_value(const Metadata *node);
uint64_t metadata_integer(const Metadata *node, uint64_t absent); // zero-extended

// The value that follows `tag` in a node of tags and values.
const Metadata *metadata_tagged(const Module *module, const Metadata *list, uint32_t tag);

// The node of a kind such as "dx.precise" that is attached to an instruction.
const Metadata *metadata_attached(const Module *module, const Inst *inst, const char *kind);

// ---- Entry points ----

typedef enum DxilStage {
    DXIL_PIXEL,
    DXIL_VERTEX,
    DXIL_GEOMETRY,
    DXIL_HULL,
    DXIL_DOMAIN,
    DXIL_COMPUTE,
    DXIL_LIBRARY,
    DXIL_RAY_GENERATION,
    DXIL_INTERSECTION,
    DXIL_ANY_HIT,
    DXIL_CLOSEST_HIT,
    DXIL_MISS,
    DXIL_CALLABLE,
    DXIL_MESH,
    DXIL_AMPLIFICATION,
    DXIL_NODE,
    DXIL_UNKNOWN_STAGE
} DxilStage;

const char *dxil_stage_name(DxilStage stage);

typedef enum DxilSignatureKind {
    DXIL_INPUTS,
    DXIL_OUTPUTS,
    DXIL_PATCH_CONSTANTS, // or a mesh shader's primitive outputs
    DXIL_SIGNATURE_KINDS
} DxilSignatureKind;

enum { DXIL_MAX_ROWS = 32, DXIL_MAX_STREAMS = 4 };

// The reader checks that an allocated element lies within DXIL_MAX_ROWS rows of four columns, and its stream.
typedef struct DxilElement {
    const char *name;                 // the semantic, without its index
    const uint32_t *semantic_indices; // one for each row
    uint32_t system_value;            // DXIL's SemanticKind; 0 for a user's semantic
    uint32_t interpolation;
    uint32_t rows, columns;
    int32_t start_row, start_column; // both -1 when it is not allocated
    uint32_t stream;
    uint32_t dynamic_mask;     // the components that are indexed dynamically, as the metadata has it
    uint32_t psv_dynamic_mask; // as PSV0 has it; the same as dynamic_mask when PSV0 is silent
} DxilElement;

// An element's position is the id that operations use.
typedef struct DxilSignature {
    DxilElement *elements;
    uint32_t count;
} DxilSignature;

#define DXIL_FLAG_VIEW_ID ((uint64_t)1 << 21)
#define DXIL_FLAG_NO_ALIASES ((uint64_t)1 << 33) // between UAVs

typedef struct DxilEntry {
    const char *name;
    Function *function;                // has a body
    Function *patch_constant_function; // of a hull shader, with a body; or NULL
    DxilStage stage;
    bool passes_through; // a hull shader that copies its control points; `function` is then its patch-constant function
    DxilSignature signatures[DXIL_SIGNATURE_KINDS];
} DxilEntry;

typedef struct DxilProgram {
    DxilStage stage;       // of the shader model: DXIL_LIBRARY for a library
    uint32_t major, minor; // of the shader model
    bool high_level;       // not yet finished: it may call dx.hl.*, and has no signatures
    uint64_t flags;        // the shader flags
    DxilEntry *entries;    // without a library's entry for itself
    uint32_t entry_count;
} DxilProgram;

const DxilProgram *dxil_program(const Module *module);

// ---- Stored ViewID state ----

// Is this final module one for which DXC stores a state?
bool dxil_stores_view_state(const Module *module);

// The words of dx.viewIdState; none when it is absent, as it is when they would all be zero.
Literals dxil_view_state_in_metadata(Module *module);

// Gets the state in the PSV0 part, in the layout of dx.viewIdState but with each count rounded up to whole rows. False
// when there is no such part, or it is too old to hold the state.
bool dxil_view_state_in_psv(Module *module, Literals *words);

// Stores `words`, and each element's `dynamic_mask` as the caller has left it, in the metadata and PSV0 that dxil_write
// will write. The module must be one that stores a state.
void dxil_store_view_state(Module *module, Literals words);

// ---- Passes ----

// Leaves no variable between an input and the high-level operation that interpolates it, or fails with the line of one
// whose operand is no input. Final DXIL has nothing to change.
void dxil_legalize_interpolation(Module *module);

// ---- Reading and writing ----

// Does the input start as a container or as bitcode does?
bool dxil_recognise(const void *input, size_t size);

// Reads a module into the context's arena. It may point into `input`. Each function with a body comes with its
// control-flow analysis. With `want_lines`, a container's ILDB part is read in place of its DXIL part if there is one.
Module *dxil_read(hone_context *context, const void *input, size_t size, bool want_lines);

// The IR as text, followed by the entry points and the metadata.
Text dxil_print(Module *module);

// Writes a container if one was read, or else bare bitcode. The module is spent afterwards.
hone_bytes dxil_write(Module *module);

#endif
