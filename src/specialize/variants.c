// Most values of a constant give the same code, so a module with few constants has few different outputs. These are
// made while preparing, by the usual steps, and a call then only copies one and fills in its numbers.
//
//     if (MODE > 2) x *= GAIN;     has 2 x 3 variants:    MODE > 2 or not;  GAIN is 0, 1 or a hole for any other
//
// A variant with holes is right for every value. It is kept only if a sample value gives no less code.
#include "api/run.h"
#include "opt/fold.h"
#include "opt/fold_number.h"
#include "passes/common.h"
#include "specialize/constants.h"
#include "specialize/prepared.h"

// These bound the time that preparing takes to a few milliseconds.
enum { MAX_VARIANTS = 96, MAX_VARIANT_WORDS = 1 << 17, MAX_STATICS = 64, MAX_GROWTH = 4096 };
enum { HEADER_WORDS = 5 };

// A scalar that the knobs alone decide. It is `seen` if anything but other statics uses it.
typedef struct Static {
    const Inst *inst;
    const Inst *operation;  // to evaluate, or NULL for a specialisation constant
    uint32_t knob;          // its index, or ABSENT
    VECTOR(uint64_t) cases; // values that get variants of their own; all others share one
    bool seen, as_number;   // the latter: by something other than a switch
} Static;

typedef struct Hole {
    uint32_t word, index; // where the value of which static goes
} Hole;

typedef struct Variant {
    hone_bytes words; // empty if there is none
    VECTOR(Hole) holes;
} Variant;

struct Variants {
    VECTOR(Static) statics; // operands first; the note of each instruction is its index
    uint32_t mark;
    uint32_t count;
    Variant *items; // by a number that has a digit for each static that is seen
};

static bool is_bool(const Static *each) { return each->inst->type->op == OpTypeBool; }
static uint32_t digit_count(const Static *each) { return each->seen ? each->cases.count + !is_bool(each) : 1; }

static uint32_t digit_of(const Static *each, uint64_t bits) {
    uint32_t digit = 0;
    while (digit < each->cases.count && each->cases.items[digit] != bits) digit++;
    return digit;
}

// ---- Finding the statics ----

static void add_case(Arena *arena, Static *each, uint64_t bits) {
    if (each->cases.count <= MAX_VARIANTS && digit_of(each, bits) == each->cases.count)
        VECTOR_PUSH(arena, each->cases, bits);
}

static void note_use(Arena *arena, Static *used, const Inst *user) {
    const uint32_t width = type_width(used->inst->type);
    used->seen = true;
    if (user->op == OpSwitch && width <= 32) {
        for (uint32_t i = 0; i < user->literal_count; i++)
            add_case(arena, used, ir_literal(user, i) & width_mask(width));
        return;
    }
    used->as_number = true;
    add_case(arena, used, 0);
    add_case(arena, used, used->inst->type->op == OpTypeFloat ? float_encode(1, width) : 1);
}

static bool is_plain_scalar(const Inst *type) {
    if (type->op == OpTypeFloat)
        return type->literal_count == 1 && type_width(type) % 16 == 0 && type_width(type) != 48;
    return type->op == OpTypeBool || (type->op == OpTypeInt && type_width(type) >= 8);
}

static bool describe_static(const hone_prepared *prepared, const Inst *inst, Static *each) {
    *each = (Static){.inst = inst, .knob = ABSENT};
    if (!is_plain_scalar(inst->type)) return false;
    if (spec_is_scalar(inst)) {
        for (uint32_t i = 0; i < prepared->knobs.count; i++)
            if (prepared->knobs.items[i].constant == inst) each->knob = i;
        return true;
    }
    if (!inst->ref_count || inst->ref_count > MAX_OPERANDS || inst->flags & FLAG_DECORATED) return false;
    bool varies = false;
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        if (inst->refs[i]->mark != prepared->variants->mark && !is_constant(inst->refs[i])) return false;
        varies |= !is_constant(inst->refs[i]);
    }
    if (inst->op == OpSpecConstantOp) each->operation = spec_operation(prepared->module, inst);
    if (op_has(inst->op, TRAIT_NUMBERED)) each->operation = inst;
    return varies && each->operation;
}

// Leaves a count of 0 if there are too many variants.
static void find_statics(hone_prepared *prepared) {
    Module *module = prepared->module;
    Variants *variants = prepared->variants;
    InstVector all = list_module(module);
    for (uint32_t i = 0; i < module->modes.count; i++) VECTOR_PUSH(module->scratch, all, module->modes.items[i]);
    for (uint32_t i = 0; i < module->annotations.count; i++)
        if (module->annotations.items[i].ids) VECTOR_PUSH(module->scratch, all, module->annotations.items[i].ids);
    variants->mark = ir_new_mark(module);
    for (uint32_t i = 0; i < all.count; i++) {
        Static each;
        if (!describe_static(prepared, all.items[i], &each)) continue;
        if (variants->statics.count == MAX_STATICS) return;
        all.items[i]->mark = variants->mark;
        all.items[i]->note.number = variants->statics.count;
        VECTOR_PUSH(module->arena, variants->statics, each);
    }
    for (uint32_t i = 0; i < all.count; i++) {
        const Inst *user = all.items[i];
        for (uint32_t k = 0; k < user->ref_count && user->mark != variants->mark; k++) {
            if (user->refs[k]->mark != variants->mark) continue;
            if (op_declares_type(user->op) && user->op != OpTypeArray) return; // it could come to equal another type
            note_use(module->arena, &variants->statics.items[user->refs[k]->note.number], user);
        }
    }
    uint64_t count = 1;
    for (uint32_t i = 0; i < variants->statics.count && count <= MAX_VARIANTS; i++)
        count *= digit_count(&variants->statics.items[i]);
    if (count <= MAX_VARIANTS && count * module->input_words <= MAX_VARIANT_WORDS) variants->count = (uint32_t)count;
}

// ---- Making the variants ----

// A value with nothing special about it, which differs from those of the statics before.
static Inst *sample_for(Module *module, const Static *each, Inst *type, uint32_t rank) {
    if (type->op == OpTypeFloat) return constant_scalar(module, type, float_encode(1.37 + rank, type_width(type)));
    uint64_t bits = 11 + 2 * (uint64_t)rank;
    while (digit_of(each, bits & width_mask(type_width(type))) < each->cases.count) bits++;
    return constant_scalar(module, type, bits);
}

// A hole is a specialisation constant without an id, whose default is the index of its static.
static hone_bytes make_variant(hone_context *context, const hone_prepared *prepared, uint32_t number, bool with_holes) {
    const Variants *variants = prepared->variants;
    Copier copier = copy_declarations(context, prepared->module);
    for (uint32_t i = 0, rank = 0; i < variants->statics.count; i++) {
        const Static *each = &variants->statics.items[i];
        if (!each->seen) continue;
        const uint32_t digit = number % digit_count(each);
        number /= digit_count(each);
        Inst *type = copy_of(&copier, each->inst->type), *value = NULL;
        const Literals index = {(const uint32_t[]){i, 0}, type_width(type) > 32 ? 2 : 1};
        if (digit < each->cases.count)
            value = constant_scalar(copier.to, type, each->cases.items[digit]);
        else if (with_holes && each->as_number)
            value = ir_add_global(copier.to, ir_create(copier.to, OpSpecConstant, type, NO_REFS, index));
        else
            value = sample_for(copier.to, each, type, rank++);
        copy_substitute(&copier, each->inst, value);
    }
    return specialize_copy(prepared, &copier, false);
}

static uint32_t count_code(hone_bytes module) {
    const uint32_t *words = module.data;
    uint32_t count = 0;
    for (size_t at = HEADER_WORDS; at < module.size / 4; at += words[at] >> 16)
        count += count || (words[at] & 0xFFFF) == OpFunction;
    return count;
}

// Turns the holes into constants that wait for their values. False if anything else is left to specialise.
static bool find_holes(Arena *arena, uint32_t *words, size_t size, uint32_t statics, Variant *variant) {
    for (uint32_t at = HEADER_WORDS; at < size / 4; at += words[at] >> 16) {
        const uint32_t op = words[at] & 0xFFFF;
        if (op == OpSpecConstantOp || op == OpSpecConstantCompositeReplicateEXT) return false;
        if (op == OpSpecConstant && words[at + 3] >= statics) return false;
        if (op == OpSpecConstant) VECTOR_PUSH(arena, variant->holes, (Hole){at + 3, words[at + 3]});
        if (op == OpSpecConstant || op == OpSpecConstantComposite) words[at] -= OpSpecConstant - OpConstant;
    }
    return true;
}

typedef struct Making {
    hone_prepared *prepared;
    uint32_t number;
    Variant variant; // in the working context
} Making;

static void try_variant(hone_context *context, void *data) {
    Making *making = data;
    Variant variant = {.words = make_variant(context, making->prepared, making->number, true)};
    const uint32_t statics = making->prepared->variants->statics.count;
    if (!find_holes(&context->arena, (uint32_t *)variant.words.data, variant.words.size, statics, &variant)) return;
    if (variant.holes.count &&
        count_code(variant.words) != count_code(make_variant(context, making->prepared, making->number, false)))
        return;
    making->variant = variant;
}

static void keep_variant(hone_context *store, void *data) {
    const Making *making = data;
    Variant *kept = &making->prepared->variants->items[making->number];
    *kept = making->variant;
    kept->words.data = arena_copy(&store->arena, kept->words.data, kept->words.size);
    kept->holes.items = arena_copy(&store->arena, kept->holes.items, kept->holes.count * sizeof(Hole));
}

static void plan_variants(hone_context *store, void *data) {
    hone_prepared *prepared = data;
    prepared->variants = ARENA_ZEROED(&store->arena, Variants, 1);
    for (uint32_t i = 0; i < prepared->module->globals.count; i++) {
        const Inst *inst = prepared->module->globals.items[i];
        if (spec_is_scalar(inst) && !is_plain_scalar(inst->type)) return;
    }
    find_statics(prepared);
    prepared->variants->items = ARENA_ZEROED(&store->arena, Variant, prepared->variants->count);
}

// A variant that fails is left to the call that asks for it, if one ever does.
hone_status variants_create(hone_context *context, hone_prepared *prepared) {
    hone_status status = context_resume(prepared->store, plan_variants, prepared);
    const uint32_t limit = context->limits.instructions;
    if (limit > MAX_GROWTH) context->limits.instructions = MAX_GROWTH;
    for (uint32_t i = 0; status == HONE_OK && i < prepared->variants->count; i++) {
        Making making = {.prepared = prepared, .number = i};
        if (run_with_options(context, &prepared->options, try_variant, &making) == HONE_ERROR_MEMORY)
            status = HONE_ERROR_MEMORY;
        else
            status = context_resume(prepared->store, keep_variant, &making);
    }
    context->limits.instructions = limit;
    return status;
}

// ---- Looking one up ----

static Inst *evaluate_static(Module *module, const Variants *variants, const Static *each, Inst *const *values) {
    Inst *operands[MAX_OPERANDS];
    for (uint32_t i = 0; i < each->operation->ref_count; i++) {
        Inst *operand = each->operation->refs[i];
        operands[i] = operand->mark == variants->mark ? values[operand->note.number] : operand;
    }
    return fold_evaluate(module, each->operation, operands);
}

hone_bytes variants_find(hone_context *context, const hone_prepared *prepared, const uint64_t *bits) {
    const Variants *variants = prepared->variants;
    if (!variants->count) return (hone_bytes){0};
    Module *module = module_create(context, DIALECT_SPIRV); // only to hold the values
    module->capabilities = prepared->module->capabilities;
    module->capabilities_seen = prepared->module->capabilities_seen;
    Inst *values[MAX_STATICS];
    uint64_t numbers[MAX_STATICS];
    uint32_t number = 0;
    for (uint32_t i = 0, weight = 1; i < variants->statics.count; i++) {
        const Static *each = &variants->statics.items[i];
        Inst *type = each->inst->type;
        if (each->operation)
            values[i] = evaluate_static(module, variants, each, values);
        else
            values[i] =
                constant_scalar(module, type, each->knob == ABSENT ? spec_default(each->inst) : bits[each->knob]);
        if (!values[i] || !constant_bits(values[i], &numbers[i])) return (hone_bytes){0};
        if (!each->seen) continue;
        if (type->op == OpTypeInt && each->as_number && numbers[i] >> (type_width(type) - 1))
            return (hone_bytes){0}; // it may be an array's length
        number += weight * digit_of(each, numbers[i]);
        weight *= digit_count(each);
    }
    const Variant *variant = &variants->items[number];
    if (!variant->words.size) return (hone_bytes){0};
    uint32_t *words = arena_copy(&context->arena, variant->words.data, variant->words.size);
    for (const Hole *hole = variant->holes.items; hole < variant->holes.items + variant->holes.count; hole++) {
        const uint32_t count = (words[hole->word - 3] >> 16) - 3;
        for (uint32_t i = 0; i < count; i++) words[hole->word + i] = (uint32_t)(numbers[hole->index] >> 32 * i);
    }
    return (hone_bytes){words, variant->words.size};
}
