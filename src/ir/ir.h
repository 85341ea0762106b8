// The IR: a control-flow graph of SSA instructions with merge annotations, for SPIR-V and DXIL alike.
//
// - Types, constants, variables, labels, functions and values are all Inst records, which never move.
// - Operands are references first, then literals, each in SPIR-V's order. So `OpVariable Function %init` has refs
//   {init} and literals {Function}, and OpSwitch has refs {selector, default, targets...} and the case values.
// - There are no use lists. ir_replace leaves a forwarding record, so read operands through ir_ref.
// - A phi's refs are pairs of a value and the predecessor's *terminator*, so that splitting or merging blocks touches
//   no phi. It has one pair for each distinct reachable predecessor.
#ifndef HONE_IR_IR_H
#define HONE_IR_IR_H

#include "base/context.h"
#include "base/vector.h"
#include "ir/ops.h"

typedef struct Inst Inst;
typedef struct Block Block;
typedef struct Function Function;
typedef struct Module Module;

typedef VECTOR(Inst *) InstVector;
typedef VECTOR(Block *) BlockVector;
typedef VECTOR(Function *) FunctionVector;

enum {
    // Decorations that are too common for the side list.
    FLAG_RELAXED = 1 << 0,
    FLAG_NO_CONTRACTION = 1 << 1,
    FLAG_NON_UNIFORM = 1 << 2,
    FLAG_NO_SIGNED_WRAP = 1 << 3,
    FLAG_NO_UNSIGNED_WRAP = 1 << 4,
    FLAG_DECORATIONS = (1 << 5) - 1,
    // Facts that are never written out.
    FLAG_EXACT = 1 << 5,             // float rewrites must keep its bits: set with NoContraction, and for other causes
    FLAG_VOLATILE = 1 << 6,          // a variable, or a type with a member, that is Volatile or Coherent
    FLAG_DECORATED = 1 << 7,         // has an annotation other than a name
    FLAG_OPAQUE = 1 << 8,            // a type that is or holds an image, sampler, logical pointer or other handle
    FLAG_TEMPORARY = 1 << 9,         // a variable that hone made, and must promote again
    FLAG_FORWARD_DECLARED = 1 << 10, // a pointer type that may be part of its own pointee
    FLAG_SHARED = 1 << 11,           // a Private or Workgroup variable that more than entry points use
    FLAG_DECORATED_BY_ID = 1 << 12,  // has a decoration with id operands
    FLAG_REGROUP = 1 << 13,          // folding found that its two operands have one opcode: see opt/regroup.c
    FLAG_READS_MATTER = 1 << 14,     // has FLAG_VOLATILE for being Volatile, and not only Coherent
    FLAG_BLOCK = 1 << 15,            // a struct that is decorated Block, which may be the last of thousands
};

struct Inst {
    union {
        Inst *next;         // in its block; still valid just after the instruction is removed or replaced
        Function *function; // of an OpFunction
    };
    union {
        Inst *prev;
        Inst *replacement; // of an OpReplaced
    };
    Inst *type;   // never NULL: Module.no_type, an OpNop, when there is none
    Block *block; // NULL outside functions; a label's own block; the entry block for a parameter
    union {       // free for the running pass, and meaningful only while `mark` is that pass's
        Inst *inst;
        void *data;
        uint64_t number;
    } note;
    uint16_t op, flags, ref_count, literal_count;
    uint32_t id; // the input's own, or a fresh one above those; 0 for a read instruction without a result
    union {
        uint32_t location;   // index into Module.locations; 0 for none
        struct {             // of a type
            uint16_t leaves; // how many scalars, vectors and handles it holds, saturating
            uint16_t depth;
        } extent;
    };
    uint32_t annotations; // first of a list in Module.annotations; 0 for none
    uint32_t mark;        // see ir_new_mark
    Inst *refs[];         // the literals follow
};

#define NOT_ORDERED UINT32_MAX

struct Block {
    Inst *first, *last; // phis or variables first, the terminator last
    Inst *label;
    Inst *merge; // OpSelectionMerge {merge}, OpLoopMerge {merge, continue} or NULL; not in the list
    Function *function;

    // The rest is what cfg_update found: see analysis/cfg.h.
    Block **preds;                           // distinct and reachable, in order
    Block *idom;                             // NULL for the entry and for unreachable blocks
    Block *construct, *loop, *switch_header; // headers of the innermost ones around it; a loop hides outer switches
    uint32_t pred_count;
    uint32_t index;              // in Function.order, or NOT_ORDERED
    uint32_t dom_first, dom_end; // its subtree's interval in a preorder walk of the dominator tree
    uint16_t depth, loop_depth;
    bool reachable; // by real edges; an ordered block that is not is a stub that only a merge instruction names
    bool is_merge, is_continue;
    bool in_own_continue, in_continue; // in the continue construct of `loop`; of any loop around it
    uint32_t visit;
};

struct Function {
    Inst *inst; // OpFunction: its type is the return type; refs {function type}, literals {control}
    InstVector params;
    Block *entry;       // NULL for a declaration
    BlockVector blocks; // as read, unreachable ones included; passes do not keep it up
    BlockVector order;  // structured order, from cfg_update
    BlockVector preds;  // where each Block.preds is kept
    InstVector calls;   // its OpFunctionCalls, among them some that have since gone
    uint32_t index;     // in Module.functions
    uint32_t size;      // about how many instructions it has, by the last pass that counted
    bool cfg_valid;     // clear it after changing any edge or merge
    bool is_pruned;     // cfg_prune has run since the analysis
    bool irreducible;
    bool is_entry_point;
    bool address_taken;   // code refers to it other than by a call
    Inst *debug_function; // the DebugFunction that it defines, or NULL
};

// A name or decoration. Lists are shared between copies of an instruction, so only ever change one by making a new one.
typedef struct Annotation {
    const uint32_t *words; // the literal operands after the target
    Inst *ids;             // an OpNop that holds the id operands, or NULL
    uint32_t next;
    uint16_t op, word_count;
} Annotation;

typedef struct Location {
    Inst *file; // OpString, or NULL when there is only a scope
    uint32_t line, column;
    Inst *debug_line; // the DebugLine that said so, or NULL for OpLine
    Inst *scope, *inlined_at;
} Location;

#define SPIRV_VERSION(major, minor) ((uint32_t)(major) << 16 | (uint32_t)(minor) << 8) // as in Module.version

typedef enum Dialect { DIALECT_SPIRV, DIALECT_DXIL } Dialect;

// The extended instruction sets that hone tells apart.
typedef enum ExtSet {
    EXT_GLSL,
    EXT_OPENCL_STD,
    EXT_SHADER_DEBUG,
    EXT_OPENCL_DEBUG,
    EXT_OLD_DEBUG,
    EXT_OTHER,
} ExtSet;

struct Module {
    hone_context *context;
    Arena *arena, *scratch;
    Dialect dialect;
    void *dialect_data; // what that dialect's reader keeps for its writer
    uint32_t version, generator;
    uint32_t input_words;
    bool lost_debug_info; // so the types and constants that nothing uses were probably its, and go too
    bool has_handles;     // some type is an image or a sampler
    bool has_privates;    // some type is a pointer to Private memory
    bool structured;      // every branch is covered by merge instructions

    // Removed entries of these vectors stay, as OpNop or OpReplaced: see ir_is_live.
    InstVector capabilities, extensions, imports;
    uint64_t capabilities_seen; // a bit for each that has been in its list, modulo 64
    InstVector settings;        // OpMemoryModel and its like
    InstVector entry_points;    // refs {function, interface...}, literals {model, name}
    InstVector modes;           // execution modes
    InstVector sources;         // OpString, OpSource and their like
    InstVector processes;       // OpModuleProcessed
    InstVector globals;         // types, constants and variables, in any order: the writer sorts them
    FunctionVector functions;
    Inst *ext_sets[EXT_OTHER]; // the import of each, or NULL

    VECTOR(Annotation) annotations; // entry 0 is unused
    uint64_t decorations_seen;      // a bit for each in that list, modulo 64: see may_have_decoration
    VECTOR(Location) locations;     // entry 0 is unused

    char *block_pool; // blocks and their labels are kept together, since many walks visit little else
    uint32_t block_pool_room, block_count;
    Inst *no_type;
    Inst **interned; // open hash table of types and constants
    uint32_t interned_count, interned_mask;
    uint32_t next_id, last_mark;
    uint32_t growth;    // instructions that inlining and unrolling have made
    uint64_t evaluated; // instructions that have been run to count the trips of loops
};

// ---- Reading instructions ----

Inst *ir_follow(Inst *replaced);

static inline Inst *ir_resolve(Inst *inst) { return UNLIKELY(inst->op == OpReplaced) ? ir_follow(inst) : inst; }
static inline Inst *ir_ref(const Inst *inst, uint32_t index) { return ir_resolve(inst->refs[index]); }
static inline uint32_t *ir_literals(const Inst *inst) { return (uint32_t *)(inst->refs + inst->ref_count); }
static inline uint32_t ir_literal(const Inst *inst, uint32_t index) { return ir_literals(inst)[index]; }
static inline bool ir_is_live(const Inst *inst) { return inst->op != OpNop && inst->op != OpReplaced; }
static inline bool is_variable(const Inst *inst) { return inst->op == OpVariable || inst->op == OpUntypedVariableKHR; }
static inline bool is_return(const Inst *inst) { return inst->op == OpReturn || inst->op == OpReturnValue; }

static inline void ir_resolve_refs(Inst *inst) {
    for (uint32_t i = 0; i < inst->ref_count; i++) inst->refs[i] = ir_ref(inst, i);
}

// Returns a mark that no instruction carries yet. A pass sets `inst->mark` to it to claim `inst->note`.
static inline uint32_t ir_new_mark(Module *module) { return ++module->last_mark; }

static inline uint32_t phi_count(const Inst *phi) { return phi->ref_count / 2U; }
static inline Inst *phi_value(const Inst *phi, uint32_t index) { return ir_ref(phi, 2 * index); }
static inline Block *phi_block(const Inst *phi, uint32_t index) { return ir_ref(phi, 2 * index + 1)->block; }

// The one value that a phi can have, or NULL. Needs the analysis of its block.
Inst *phi_sole_value(const Inst *phi);

static inline Function *call_target(const Inst *call) { return ir_ref(call, 0)->function; }

// For an entry of Function.calls: false if a pass removed it, or if nothing can reach it.
static inline bool call_is_live(const Inst *call) { return call->op == OpFunctionCall && call->block->reachable; }

// A terminator's targets are its refs from this index on. The same block may be among them twice.
static inline uint32_t terminator_first_target(const Inst *terminator) {
    if (terminator->op == OpBranch) return 0;
    return terminator->op == OpBranchConditional || terminator->op == OpSwitch ? 1 : terminator->ref_count;
}

static inline uint32_t block_successor_count(const Block *block) {
    return block->last->ref_count - terminator_first_target(block->last);
}

static inline Block *block_successor(const Block *block, uint32_t index) {
    return ir_ref(block->last, terminator_first_target(block->last) + index)->block;
}

static inline bool block_is_loop(const Block *block) { return block->merge && block->merge->op == OpLoopMerge; }
static inline Block *block_merge(const Block *header) { return ir_ref(header->merge, 0)->block; }
static inline Block *block_continue(const Block *loop) { return ir_ref(loop->merge, 1)->block; }

// The first instruction that is neither a phi nor a variable.
static inline Inst *block_first_code(const Block *block) {
    Inst *inst = block->first;
    while (inst && (inst->op == OpPhi || is_variable(inst))) inst = inst->next;
    return inst;
}

// Follows access chains and copies back to the variable, parameter or other value that a pointer comes from.
Inst *pointer_root(Inst *pointer);

// Is it a variable that only the running function can reach? With `privates`, that function is an entry point.
static inline bool is_local_variable(const Inst *inst, bool privates) {
    if (inst->op != OpVariable || inst->flags & (FLAG_VOLATILE | FLAG_SHARED)) return false;
    return inst->block ? ir_literal(inst, 0) == StorageClassFunction
                       : privates && ir_literal(inst, 0) == StorageClassPrivate;
}

// Does a load, store or copy have no memory operand that makes it volatile or visible to others?
static inline bool access_is_plain(const Inst *access) {
    return !access->literal_count ||
           !(ir_literal(access, 0) & ~(uint32_t)(MemoryAccessAligned | MemoryAccessNontemporal));
}

// ---- Building and editing ----

Module *module_create(hone_context *context, Dialect dialect);
Function *function_create(Module *module, Inst *inst);   // adds it to the module, with no blocks
Block *block_create(Module *module, Function *function); // empty; it joins the function once an edge reaches it
Block *block_for_label(Module *module, Function *function, Inst *label);

_Noreturn void ir_fail_operand_count(Module *module);

// Makes an instruction that is in no block and has a fresh id. The caller fills in the operands.
static inline Inst *ir_allocate(Module *module, uint32_t op, Inst *type, uint32_t ref_count, uint32_t literal_count) {
    if (UNLIKELY((ref_count | literal_count) > UINT16_MAX)) ir_fail_operand_count(module);
    Inst *inst =
        arena_alloc(module->arena, sizeof(Inst) + ref_count * sizeof(Inst *) + literal_count * sizeof(uint32_t));
    *inst = (Inst){.type = type ? type : module->no_type,
                   .op = (uint16_t)op,
                   .ref_count = (uint16_t)ref_count,
                   .literal_count = (uint16_t)literal_count,
                   .id = module->next_id++};
    return inst;
}

// The operands of a new instruction, as in `ir_create(module, OpIAdd, type, REFS(a, b), NO_LITERALS)`.
typedef struct Refs {
    Inst *const *items;
    uint32_t count;
} Refs;

typedef struct Literals {
    const uint32_t *items;
    uint32_t count;
} Literals;

#define REFS(...) ((Refs){(Inst *const[]){__VA_ARGS__}, sizeof((Inst *const[]){__VA_ARGS__}) / sizeof(Inst *)})
#define LITERALS(...) ((Literals){(const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / 4})
#define NO_REFS ((Refs){NULL, 0})
#define NO_LITERALS ((Literals){NULL, 0})

// The operands of an existing instruction, from `first` on.
static inline Refs refs_from(const Inst *inst, uint32_t first) {
    return (Refs){inst->refs + first, inst->ref_count - first};
}
static inline Literals literals_from(const Inst *inst, uint32_t first) {
    return (Literals){ir_literals(inst) + first, inst->literal_count - first};
}

// Makes an instruction that is in no block. `type` may be NULL.
Inst *ir_create(Module *module, uint32_t op, Inst *type, Refs refs, Literals literals);

// Makes an instruction and puts it before `position`, at the same source location.
Inst *ir_emit(Module *module, Inst *position, uint32_t op, Inst *type, Refs refs, Literals literals);

// Copies an instruction with its flags, annotations and location. The copy is in no block.
Inst *ir_clone(Module *module, const Inst *inst);

static inline void ir_append(Block *block, Inst *inst) {
    inst->block = block;
    inst->prev = block->last;
    inst->next = NULL;
    *(block->last ? &block->last->next : &block->first) = inst;
    block->last = inst;
}

static inline void ir_insert_before(Inst *position, Inst *inst) {
    inst->block = position->block;
    inst->prev = position->prev;
    inst->next = position;
    *(position->prev ? &position->prev->next : &position->block->first) = inst;
    position->prev = inst;
}

// Takes an instruction out of its block, so that it can be put elsewhere.
static inline void ir_unlink(Inst *inst) {
    *(inst->prev ? &inst->prev->next : &inst->block->first) = inst->next;
    *(inst->next ? &inst->next->prev : &inst->block->last) = inst->prev;
}

// Makes every use of `old`, which is in no block's list, mean `replacement`.
static inline void ir_forward(Inst *old, Inst *replacement) {
    old->op = OpReplaced;
    old->replacement = replacement;
}

// Deletes an instruction of a block, and makes every use of it mean `replacement`.
static inline void ir_replace(Inst *old, Inst *replacement) {
    ir_unlink(old);
    ir_forward(old, replacement);
}

// Deletes an instruction of a block that nothing uses.
static inline void ir_remove(Inst *inst) {
    ir_unlink(inst);
    inst->op = OpNop;
}

// Lets `value` stand in for `old` where an access needs to know that it is not uniform.
static inline void ir_keep_non_uniform(const Inst *old, Inst *value) {
    if (UNLIKELY(old->flags & FLAG_NON_UNIFORM) && value->block) value->flags |= FLAG_NON_UNIFORM;
}

// Replaces a phi by one with room for `extra` more inputs, and returns that.
Inst *phi_widen(Module *module, Inst *phi, uint32_t extra);

// `edge` is the predecessor's terminator. The phi must have room.
static inline void phi_append(Inst *phi, Inst *value, Inst *edge) {
    phi->refs[phi->ref_count++] = value;
    phi->refs[phi->ref_count++] = edge;
}

Inst *ir_add_local(Module *module, Function *function, Inst *pointee);     // a new Function variable
Inst *ir_add_temporary(Module *module, Function *function, Inst *pointee); // a local with FLAG_TEMPORARY

// Adds it to Module.globals as it is.
static inline Inst *ir_add_global(Module *module, Inst *inst) {
    VECTOR_PUSH(module->arena, module->globals, inst);
    return inst;
}

// Both put a plain access through a typed pointer before `position`.
Inst *ir_emit_load(Module *module, Inst *position, Inst *pointer);
void ir_emit_store(Module *module, Inst *position, Inst *pointer, Inst *value);

// Counts instructions made by inlining or unrolling against the limit.
void ir_count_growth(Module *module, uint64_t instructions);

#endif
