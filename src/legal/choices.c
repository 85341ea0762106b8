// Resources that are chosen at run time. Each phi, select, composite and variable that holds a resource is made to hold
// a number instead, its token, and each access then switches on that.
//
//     %image = phi %day, %night               %token = phi 1, 2
//     %texel = fetch %image             =>    switch %token: case 1: fetch %day; default: fetch %night
//
// An element of a descriptor array may have an index that is itself known only at run time. Tokens are then vectors,
// and carry the indices after the key.
#include "legal/legal.h"

#include "analysis/cfg.h"
#include "ir/repair_ssa.h"
#include "legal/origins.h"
#include "legal/resources.h"

enum { MAX_CARRIED = 3, MAX_SOURCE_WORDS = 64, KEY_OF_NOTHING = 0 };

// A resource that enters a holder: a tree of derived resources, whose leaves are variables, constants and indices.
typedef struct Source {
    Inst *resource;
    const uint32_t *words; // the tree in preorder; equal for trees that give the same resource
    uint32_t word_count, hash;
    Inst *carried[MAX_CARRIED];
    uint32_t carried_count;
} Source;

typedef struct Use {
    Inst *user;
    uint32_t operand;
    uint32_t key; // of an entering resource
} Use;

typedef VECTOR(Use) UseVector;

typedef struct Chooser {
    Module *module;
    Function *function;
    uint32_t holder_mark; // of the values that hold resources, and of pointers to variables that do
    uint32_t type_mark;   // of the types whose note is their twin with tokens
    InstVector holders, pointers;
    UseVector entries, exits;
    VECTOR(Source) sources; // by key - 1
    uint32_t *slots;        // open hash table of keys
    uint32_t slot_count;
    uint32_t token_lanes;
    Inst *token_type;
} Chooser;

// ---- Finding the holders ----

static bool is_holder(const Chooser *chooser, const Inst *inst) { return inst->mark == chooser->holder_mark; }

static bool is_holder_pointer(const Chooser *chooser, const Inst *inst) {
    return is_holder(chooser, inst) && inst->note.number;
}

static bool holds_resources(const Chooser *chooser, const Inst *type) {
    return type && type->flags & FLAG_OPAQUE && type_find_restricted(chooser->module, type);
}

static void classify(Chooser *chooser, Inst *inst) {
    const bool is_pointer = inst->op == OpVariable || ((op_is_access_chain(inst->op) || inst->op == OpCopyObject) &&
                                                       is_holder_pointer(chooser, ir_ref(inst, 0)));
    if (!holds_resources(chooser, is_pointer ? type_pointee(inst->type) : inst->type)) return;
    switch (inst->op) {
    case OpPhi:
    case OpSelect:
    case OpCompositeConstruct:
    case OpCompositeExtract:
    case OpCompositeInsert:
    case OpCopyLogical: break;
    case OpCopyObject:
        if (type_is_resource(inst->type) && !is_holder(chooser, ir_ref(inst, 0))) return;
        break;
    default:
        if (!is_pointer && !(inst->op == OpLoad && is_holder_pointer(chooser, ir_ref(inst, 0)))) return;
    }
    inst->mark = chooser->holder_mark;
    inst->note.number = is_pointer;
    if (is_pointer)
        VECTOR_PUSH(chooser->module->scratch, chooser->pointers, inst);
    else
        VECTOR_PUSH(chooser->module->scratch, chooser->holders, inst);
}

// Lists where resources enter and leave the holders. Returns false for a use that tokens cannot serve.
static bool list_uses(Chooser *chooser, Inst *inst) {
    Arena *scratch = chooser->module->scratch;
    if (op_has(inst->op, TRAIT_DEBUG)) return true;
    const bool takes_tokens = is_holder(chooser, inst) || inst->op == OpCompositeExtract ||
                              (inst->op == OpStore && is_holder_pointer(chooser, ir_ref(inst, 0)));
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const Inst *operand = ir_ref(inst, i);
        if (!(operand->type->flags & FLAG_OPAQUE)) continue;
        if (is_holder_pointer(chooser, operand)) {
            const bool is_access = inst->op == OpLoad || inst->op == OpStore || op_is_access_chain(inst->op);
            if (i > 0 || !(is_access || inst->op == OpCopyObject)) return false;
        } else if (takes_tokens) {
            const bool keeps_it = is_holder(chooser, inst) || inst->op == OpStore;
            if (keeps_it && !is_holder(chooser, operand) && holds_resources(chooser, operand->type))
                VECTOR_PUSH(scratch, chooser->entries, (Use){inst, i, KEY_OF_NOTHING});
        } else if (is_holder(chooser, operand)) {
            if (!type_is_resource(operand->type) || op_has(inst->op, TRAIT_TERMINATOR)) return false;
            VECTOR_PUSH(scratch, chooser->exits, (Use){inst, i, KEY_OF_NOTHING});
        }
    }
    return true;
}

// ---- Numbering the sources ----

// Recursion ends when the words run out.
static bool describe_source(const Chooser *chooser, Inst *inst, Source *source, uint32_t *words) {
    if (source->word_count + 3 > MAX_SOURCE_WORDS || is_holder(chooser, inst)) return false;
    if (!is_derived_resource(inst)) {
        words[source->word_count++] = inst->id;
        if (!is_carried(inst)) return !inst->block || inst->op == OpVariable || inst->op == OpFunctionParameter;
        if (inst->type->op != OpTypeInt || source->carried_count == MAX_CARRIED) return false;
        source->carried[source->carried_count++] = inst;
        return true;
    }
    words[source->word_count++] = 0; // no id is
    words[source->word_count++] = (uint32_t)inst->op << 16 | inst->ref_count;
    words[source->word_count++] = inst->flags & FLAG_NON_UNIFORM;
    for (uint32_t i = 0; i < inst->ref_count; i++)
        if (!describe_source(chooser, ir_ref(inst, i), source, words)) return false;
    return inst->op != OpConvertUToAccelerationStructureKHR || !source->carried_count;
}

static bool number_source(Chooser *chooser, Use *entry) {
    Inst *resource = ir_ref(entry->user, entry->operand);
    if (resource->op == OpUndef || resource->op == OpConstantNull) return true;
    uint32_t words[MAX_SOURCE_WORDS];
    Source source = {.resource = resource};
    if (!type_is_resource(resource->type) || !describe_source(chooser, resource, &source, words)) return false;
    for (uint32_t i = 0; i < source.word_count; i++) source.hash = (source.hash + words[i]) * 0x9E3779B1U;
    const size_t size = source.word_count * sizeof *words;

    uint32_t slot = source.hash % chooser->slot_count;
    for (; chooser->slots[slot]; slot = (slot + 1) % chooser->slot_count) {
        const Source *other = &chooser->sources.items[chooser->slots[slot] - 1];
        if (other->word_count == source.word_count && memcmp(other->words, words, size) == 0) break;
    }
    if (!chooser->slots[slot]) {
        source.words = arena_copy(chooser->module->scratch, words, size);
        VECTOR_PUSH(chooser->module->scratch, chooser->sources, source);
        chooser->slots[slot] = chooser->sources.count;
        if (source.carried_count >= chooser->token_lanes) chooser->token_lanes = source.carried_count + 1;
    }
    entry->key = chooser->slots[slot];
    return true;
}

// Changes nothing. Returns false if tokens cannot do the job.
static bool plan(Chooser *chooser) {
    const BlockVector order = chooser->function->order;
    for (uint32_t i = 0; i < order.count; i++)
        for (Inst *inst = order.items[i]->first; inst; inst = inst->next)
            if (inst->type->flags & FLAG_OPAQUE) classify(chooser, inst);
    for (uint32_t i = 0; i < order.count; i++)
        for (Inst *inst = order.items[i]->first; inst; inst = inst->next)
            if (!list_uses(chooser, inst)) return false;
    chooser->slot_count = 2 * chooser->entries.count + 1;
    chooser->slots = ARENA_ZEROED(chooser->module->scratch, uint32_t, chooser->slot_count);
    for (uint32_t i = 0; i < chooser->entries.count; i++)
        if (!number_source(chooser, &chooser->entries.items[i])) return false;
    return true;
}

// ---- Putting tokens in their place ----

// Recursion is as deep as the type, so at most MAX_TYPE_DEPTH.
static Inst *with_tokens(Chooser *chooser, Inst *type) {
    if (!holds_resources(chooser, type)) return type;
    if (type_is_resource(type)) return chooser->token_type;
    if (type->mark == chooser->type_mark) return type->note.inst;
    Inst **members = ARENA_ARRAY(chooser->module->scratch, Inst *, type->ref_count);
    for (uint32_t i = 0; i < type->ref_count; i++) members[i] = with_tokens(chooser, ir_ref(type, i));
    type->mark = chooser->type_mark;
    type->note.inst = type_declare(chooser->module, type->op, (Refs){members, type->ref_count}, NO_LITERALS);
    return type->note.inst;
}

static Inst *make_token(Chooser *chooser, const Use *entry) {
    Module *module = chooser->module;
    Inst *user = entry->user;
    if (entry->key == KEY_OF_NOTHING)
        return constant_null(module, with_tokens(chooser, ir_ref(user, entry->operand)->type));
    const Source *source = &chooser->sources.items[entry->key - 1];
    Inst *lanes[MAX_CARRIED + 1] = {constant_u32(module, entry->key)};
    if (chooser->token_lanes == 1) return lanes[0];

    Inst *position = user->op == OpPhi ? ir_ref(user, entry->operand + 1) : user;
    for (uint32_t i = 1; i < chooser->token_lanes; i++)
        lanes[i] = i <= source->carried_count ? emit_as_u32(module, position, source->carried[i - 1])
                                              : constant_u32(module, 0);
    return ir_emit(module, position, OpCompositeConstruct, chooser->token_type, (Refs){lanes, chooser->token_lanes},
                   NO_LITERALS);
}

// A token is no value of the source's variable.
static void hide_from_debugger(const Chooser *chooser) {
    const BlockVector order = chooser->function->order;
    for (uint32_t i = 0; i < order.count; i++)
        for (Inst *inst = order.items[i]->first; inst; inst = inst->next) {
            if (inst->op == OpDebugDeclare && is_holder(chooser, ir_ref(inst, 1))) ir_remove(inst);
            if (inst->op == OpDebugValue && is_holder(chooser, ir_ref(inst, 1)))
                inst->refs[1] = constant_undef(chooser->module, type_int(chooser->module, 32, false));
        }
}

// Gives each access a stand-in for the resource that it used, and returns those as choices without options.
static ChoiceVector install_tokens(Chooser *chooser) {
    Module *module = chooser->module;
    chooser->token_type = type_vector(module, type_int(module, 32, false), chooser->token_lanes);
    hide_from_debugger(chooser);
    ChoiceVector choices = {0};
    for (uint32_t i = 0; i < chooser->exits.count; i++) {
        const Use *exit = &chooser->exits.items[i];
        Inst *holder = ir_ref(exit->user, exit->operand);
        Inst *subject = ir_emit(module, exit->user, OpCopyObject, holder->type, REFS(holder), NO_LITERALS);
        exit->user->refs[exit->operand] = subject;
        VECTOR_PUSH(module->scratch, choices, (Choice){.subject = subject, .token = holder});
    }
    for (uint32_t i = 0; i < chooser->entries.count; i++) {
        const Use *entry = &chooser->entries.items[i];
        entry->user->refs[entry->operand] = make_token(chooser, entry);
    }
    for (uint32_t i = 0; i < chooser->pointers.count; i++) {
        Inst *pointer = chooser->pointers.items[i];
        pointer->type = type_pointer(module, StorageClassFunction, with_tokens(chooser, type_pointee(pointer->type)));
        pointer->flags &= (uint16_t) ~(FLAG_NON_UNIFORM | FLAG_RELAXED);
    }
    for (uint32_t i = 0; i < chooser->holders.count; i++) {
        Inst *holder = chooser->holders.items[i];
        holder->type = with_tokens(chooser, holder->type);
        holder->flags &= (uint16_t) ~(FLAG_NON_UNIFORM | FLAG_RELAXED);
    }
    return choices;
}

static void list_options(const Chooser *chooser, Tracer *tracer, Choice *choice) {
    const Place key = {.root = choice->token, .depth = chooser->token_lanes > 1, .path = {index_known(0)}};
    const Origins *origins = trace_origins(tracer, &key);
    Option *options = ARENA_ARRAY(chooser->module->scratch, Option, origins->places.count);
    choice->options = options;
    for (uint32_t i = 0; i < origins->places.count; i++) {
        uint32_t number = 0;
        if (constant_index(origins->places.items[i]->root, &number) && number - 1 < chooser->sources.count)
            options[choice->option_count++] = (Option){chooser->sources.items[number - 1].resource, number};
    }
}

// A valid module that had no need of tokens kept such resources in variables, so they may go back there.
static void demote_holders(const Chooser *chooser) {
    for (uint32_t i = 0; i < chooser->holders.count; i++) {
        Inst *phi = chooser->holders.items[i];
        if (phi->op == OpPhi) demote_phi(chooser->module, phi, block_first_code(phi->block));
    }
}

// Other entry points may use a static too, so this one gets a local of its own to hold tokens in.
static void localize_statics(Chooser *chooser) {
    Module *module = chooser->module;
    const uint32_t mark = ir_new_mark(module);
    const BlockVector order = chooser->function->order;
    for (uint32_t i = 0; i < order.count; i++)
        for (Inst *inst = order.items[i]->first; inst; inst = inst->next) {
            if (inst->op != OpLoad && inst->op != OpStore && !op_is_access_chain(inst->op)) continue;
            Inst *base = ir_ref(inst, 0);
            if (!base->block && is_local_variable(base, true) && holds_resources(chooser, type_pointee(base->type))) {
                if (base->mark != mark)
                    base->note.inst = ir_add_local(module, chooser->function, type_pointee(base->type));
                base->mark = mark;
                inst->refs[0] = base->note.inst;
                inst->refs[0]->annotations = base->annotations;
            }
            if (op_is_access_chain(inst->op)) repair_types(module, inst);
        }
}

bool resolve_choices(Module *module, Function *function, bool privates) {
    const ArenaMark start = arena_mark(module->scratch);
    cfg_update(module, function);
    Chooser chooser = {module, function, ir_new_mark(module), ir_new_mark(module), .token_lanes = 1};
    if (privates) localize_statics(&chooser);
    const bool possible = plan(&chooser) && chooser.holders.count;
    if (possible) {
        const ChoiceVector choices = install_tokens(&chooser);
        Tracer tracer = tracer_create(module, function, false);
        for (uint32_t i = 0; i < choices.count; i++) list_options(&chooser, &tracer, &choices.items[i]);
        dispatch_choices(module, function, choices);
    } else {
        demote_holders(&chooser);
    }
    arena_release(module->scratch, start);
    return possible;
}
