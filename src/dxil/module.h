// What the IR has no place for: the reader keeps it here, in the order of the file, for the writer.
#ifndef HONE_DXIL_MODULE_H
#define HONE_DXIL_MODULE_H

#include "dxil/bitstream.h"
#include "dxil/codes.h"
#include "dxil/container.h"
#include "ir/annotations.h"

typedef VECTOR(Record) Records;

// Metadata is only ever appended, so the numbers inside debug records stay right without being understood.
struct Metadata {
    union {
        uint64_t *operands; // of a tuple: each node's index plus one, or 0 for none
        const char *string;
        Inst *value;
    };
    Inst *inst; // made on demand: an OpString for a string, or else an OpDxilMetadata
    uint32_t count, code;
};

typedef struct NamedMetadata {
    const char *name;
    Metadata nodes;
} NamedMetadata;

// The order of a value's uses, which a disassembler shows for the predecessors of a block.
typedef struct UseList {
    Inst *value;
    Record record;
} UseList;

// What a module and a function both have.
typedef struct DxilScope {
    InstVector constants, named;
    VECTOR(UseList) use_lists;
} DxilScope;

typedef struct DxilVariable {
    Inst *inst;
    Record record;
} DxilVariable;

// The high-level operations that hone tells apart, by their names.
typedef enum HighLevelGroup {
    HL_OTHER,
    HL_INTRINSIC,     // a function of HLSL's library
    HL_MATRIX_ACCESS, // reads a matrix as a vector, or points at some of its elements
    HL_PRECISE_MARKER,
    HL_COPY, // llvm.memcpy
} HighLevelGroup;

// What the attributes of a function promise.
typedef enum DxilMemoryEffect { DXIL_MAY_WRITE, DXIL_READS_ONLY, DXIL_NO_MEMORY } DxilMemoryEffect;

typedef struct DxilFunction {
    Record record;
    DxilScope scope;
    InstVector expressions; // pairs of a FLAG_WAS_CONSTANT instruction and its constant
    InstVector allocas;     // pairs of an OpDxilAllocaSite and its variable
    uint32_t call_op;       // what a call to it becomes
    HighLevelGroup group;
    DxilMemoryEffect effect;
    bool edited; // a pass has run on it, so its unreachable blocks are gone
} DxilFunction;

typedef struct DxilModule {
    DxilProgram program;
    Container container;
    BlockInfo info;
    Abbreviations own_abbreviations[BLOCK_IDS]; // of the module's block, and of the first of each kind inside it
    Records settings;                           // the module's records other than its version and globals
    Records attribute_groups, attribute_lists, metadata_kinds, long_data;
    InstVector types;
    VECTOR(DxilVariable) variables;
    VECTOR(DxilFunction) functions; // by Function.index
    VECTOR(Metadata) metadata;
    VECTOR(NamedMetadata) named_metadata;
    DxilScope scope;
    Inst *debug_declare, *debug_value; // the intrinsics' OpFunctions, or NULL
} DxilModule;

static inline DxilModule *dxil_of(const Module *module) { return module->dialect_data; }

static inline DxilFunction *dxil_function(const Module *module, const Function *function) {
    return &dxil_of(module)->functions.items[function->index];
}

// LLVM's type of a value, which for a function is a pointer to it.
static inline Inst *dxil_value_type(Module *module, const Inst *value) {
    return value->op == OpFunction ? type_pointer(module, StorageClassFunction, value->refs[0]) : value->type;
}

static inline bool dxil_type_is_integer(const Inst *type) { return type->op == OpTypeInt || type->op == OpTypeBool; }

static inline bool linkage_is_external(Record global) {
    return global.operands[GLOBAL_LINKAGE] != LINKAGE_INTERNAL && global.operands[GLOBAL_LINKAGE] != LINKAGE_PRIVATE;
}

Inst *dxil_type_array(Module *module, Inst *element, uint32_t length);
Inst *dxil_type_vector(Module *module, Inst *scalar, uint32_t lanes); // even of one lane

// Adds a function with no body. `record` is its MODULE_FUNCTION, and must last.
Function *dxil_add_function(Module *module, Inst *type, Record record);

// Reads or writes bitcode alone, with no container and no entry points.
Module *bitcode_read(hone_context *context, Bytes bitcode, const char *subject);
Module *part_read(hone_context *context, const Part *part);
Bytes bitcode_write(Module *module);

// Is `text` part of the target triple, or of another string that the module has under `code`?
bool setting_contains(const Module *module, uint32_t code, const char *text);

// Fills in DxilModule.program from the metadata.
void program_read(Module *module);

// The OpString or OpDxilMetadata that stands for a node.
Inst *metadata_inst(Module *module, uint32_t index);

// A node with a copy of `operands`, which is not yet in the module.
Metadata metadata_record(Module *module, uint32_t code, const uint64_t *operands, uint32_t count);

// Returns what a tuple holds for the new node: its index plus one. Pointers to nodes keep showing them as they were.
uint32_t metadata_add(Module *module, Metadata node);

// Where the tuples of an entry point keep what hone reads and changes.
enum { ENTRY_FUNCTION, ENTRY_NAME, ENTRY_SIGNATURES, ENTRY_RESOURCES, ENTRY_PROPERTIES };
enum { ELEMENT_PROPERTIES = 10, ELEMENT_STREAM_TAG = 0, ELEMENT_DYNAMIC_MASK_TAG = 2 };

#endif
