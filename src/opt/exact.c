// Decides which float instructions must keep their bits, before any rule can touch them.
//
//     OpDecorate %position Invariant
//     %a = OpFMul %vec4 %x %y         exact: it reaches %position
//     %b = OpFMul %vec4 %x %z         free
//     OpStore %position %a
#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "opt/fold_rules.h"

// Sets of float widths are the sum of their members, since each is a power of two.
#define ALL_WIDTHS UINT32_MAX
#define OTHER_ENCODING 1U // stands for the width of each float that is not IEEE

static uint32_t float_width(Inst *type) {
    // Vectors, and matrices of every kind, name their element first.
    for (uint32_t i = 0; i < 2 && type->ref_count && type->op != OpTypePointer && !type_is_aggregate(type); i++)
        type = ir_ref(type, 0);
    if (type->op != OpTypeFloat) return 0;
    return is_ieee_float(type) ? type_width(type) : OTHER_ENCODING;
}

static uint32_t widths_used(const Inst *inst) {
    const uint32_t packed = inst->op == OpGlslPackHalf2x16 || inst->op == OpGlslUnpackHalf2x16 ? 16 : 0;
    return packed | float_width(inst->type) | (inst->ref_count ? float_width(ir_ref(inst, 0)->type) : 0);
}

// ---- Execution modes and decorations ----

static bool allows_all_rewrites(uint64_t fast_math) {
    const uint32_t all = FPFastMathModeNotNaN | FPFastMathModeNotInf | FPFastMathModeNSZ | FPFastMathModeAllowRecip |
                         FPFastMathModeAllowContract | FPFastMathModeAllowReassoc | FPFastMathModeAllowTransform;
    return fast_math & FPFastMathModeFast || (fast_math & all) == all;
}

static bool is_fast_math_default(const Inst *mode) {
    return ir_is_live(mode) && ir_literal(mode, 0) == ExecutionModeFPFastMathDefault && mode->ref_count == 3;
}

// An entry point that sets a default for any type gives no liberties to the types that it leaves out.
static uint32_t widths_without_fast_math(const Module *module, const Inst *function) {
    uint32_t widths = ALL_WIDTHS;
    for (uint32_t i = 0; i < module->modes.count; i++) {
        const Inst *mode = module->modes.items[i];
        uint64_t flags = 0;
        if (is_fast_math_default(mode) && ir_ref(mode, 0) == function && constant_bits(ir_ref(mode, 2), &flags) &&
            allows_all_rewrites(flags))
            widths &= ~float_width(ir_ref(mode, 1)) | OTHER_ENCODING;
    }
    return widths;
}

// Entry points may share functions, so the strictest of them decides.
static uint32_t widths_bound_by_modes(const Module *module) {
    uint32_t widths = 0;
    for (uint32_t i = 0; i < module->modes.count; i++) {
        const Inst *mode = module->modes.items[i];
        if (!ir_is_live(mode)) continue;
        switch (ir_literal(mode, 0)) {
        case ExecutionModeDenormPreserve:
        case ExecutionModeDenormFlushToZero:
        case ExecutionModeSignedZeroInfNanPreserve:
        case ExecutionModeRoundingModeRTE:
        case ExecutionModeRoundingModeRTZ:
            widths |= OTHER_ENCODING | (mode->literal_count > 1 ? ir_literal(mode, 1) : 0);
            break;
        case ExecutionModeFPFastMathDefault: widths |= widths_without_fast_math(module, ir_ref(mode, 0)); break;
        default: break;
        }
    }
    return widths;
}

static bool is_bound_by_decoration(const Module *module, const Inst *inst) {
    return inst->flags & FLAG_DECORATED &&
           (decoration_find(module, inst, NO_MEMBER, DecorationFPRoundingMode) ||
            !allows_all_rewrites(decoration_value(module, inst, NO_MEMBER, DecorationFPFastMathMode, UINT32_MAX)));
}

// A fast-math decoration that only repeats the default goes, since no rule touches a decorated instruction.
static void mark_widths(Module *module, uint32_t widths) {
    for (uint32_t f = 0; f < module->functions.count; f++) {
        const BlockVector *blocks = &module->functions.items[f]->blocks;
        for (uint32_t b = 0; b < blocks->count; b++)
            for (Inst *inst = blocks->items[b]->first; inst; inst = inst->next) {
                if (widths_used(inst) & widths || is_bound_by_decoration(module, inst))
                    inst->flags |= FLAG_EXACT;
                else if (inst->flags & FLAG_DECORATED && !widths)
                    decoration_remove(module, inst, NO_MEMBER, DecorationFPFastMathMode);
            }
    }
}

// ---- Invariant ----

// What an instruction's value depends on, apart from its operands. A label stands for its block being reached.
typedef struct Cause {
    Inst *inst;
    struct Cause *next;
} Cause;

typedef struct Spread {
    Module *module;
    uint32_t has_causes, reached; // marks
    InstVector work;
} Spread;

static void add_cause(Spread *spread, Inst *effect, Inst *inst) {
    Cause *cause = ARENA_ARRAY(spread->module->scratch, Cause, 1);
    *cause = (Cause){inst, effect->mark == spread->has_causes ? effect->note.data : NULL};
    effect->mark = spread->has_causes;
    effect->note.data = cause;
}

static void add_call_causes(Spread *spread, Inst *call) {
    const Function *callee = call_target(call);
    if (callee->entry) add_cause(spread, callee->entry->label, call->block->label);
    for (uint32_t i = 1; i < call->ref_count && i <= callee->params.count; i++) {
        Inst *param = callee->params.items[i - 1], *argument = ir_ref(call, i);
        add_cause(spread, param, argument);
        if (type_storage_class(argument->type) != NOT_A_POINTER) add_cause(spread, pointer_root(argument), param);
    }
}

static void add_write_causes(Spread *spread, Inst *writer) {
    for (uint32_t i = 0; i < writer->ref_count; i++) {
        if (type_storage_class(ir_ref(writer, i)->type) == NOT_A_POINTER) continue;
        Inst *root = pointer_root(ir_ref(writer, i));
        // A pointer of unknown origin may point at anything.
        if (root->op == OpVariable || root->op == OpFunctionParameter)
            add_cause(spread, root, writer);
        else
            VECTOR_PUSH(spread->module->scratch, spread->work, writer);
    }
}

static void add_causes(Spread *spread, Function *function) {
    cfg_update(spread->module, function);
    for (uint32_t b = 0; b < function->order.count; b++) {
        const Block *block = function->order.items[b];
        for (uint32_t i = 0; i < block->pred_count; i++) add_cause(spread, block->label, block->preds[i]->last);
        for (Inst *inst = block->first; inst; inst = inst->next) {
            if (inst->op == OpFunctionCall)
                add_call_causes(spread, inst);
            else if (inst->op == OpReturnValue)
                add_cause(spread, function->inst, inst);
            else if (!op_has(inst->op, TRAIT_NO_WRITE | TRAIT_DEBUG))
                add_write_causes(spread, inst);
        }
    }
}

static bool is_invariant_output(const Module *module, const Inst *variable) {
    return variable->op == OpVariable && type_storage_class(variable->type) == StorageClassOutput &&
           is_decorated_anywhere(module, variable, DecorationInvariant);
}

static void spread_invariance(Module *module) {
    Arena *scratch = module->scratch;
    const ArenaMark start = arena_mark(scratch);
    Spread spread = {.module = module, .has_causes = ir_new_mark(module)};
    spread.reached = ir_new_mark(module);
    for (uint32_t i = 0; i < module->globals.count; i++)
        if (is_invariant_output(module, module->globals.items[i]))
            VECTOR_PUSH(scratch, spread.work, module->globals.items[i]);
    for (uint32_t i = 0; spread.work.count && i < module->functions.count; i++)
        if (module->functions.items[i]->entry) add_causes(&spread, module->functions.items[i]);
    while (spread.work.count) {
        Inst *inst = VECTOR_POP(spread.work);
        if (inst->mark == spread.reached) continue;
        for (const Cause *cause = inst->mark == spread.has_causes ? inst->note.data : NULL; cause; cause = cause->next)
            VECTOR_PUSH(scratch, spread.work, cause->inst);
        inst->mark = spread.reached;
        if (!inst->block) continue;
        if (widths_used(inst)) inst->flags |= FLAG_EXACT;
        VECTOR_PUSH(scratch, spread.work, inst->block->label);
        for (uint32_t i = 0; i < inst->ref_count; i++)
            if (ir_ref(inst, i)->op != OpLabel) VECTOR_PUSH(scratch, spread.work, ir_ref(inst, i));
    }
    arena_release(scratch, start);
}

void mark_exact(Module *module, bool strict) {
    // OpenCL has none of Vulkan's default liberties.
    const bool all = strict || module_has_capability(module, CapabilityKernel);
    const uint32_t widths = all ? ALL_WIDTHS : widths_bound_by_modes(module);
    if (widths || may_have_decoration(module, DecorationFPFastMathMode) ||
        may_have_decoration(module, DecorationFPRoundingMode))
        mark_widths(module, widths);
    if (!all && may_have_decoration(module, DecorationInvariant)) spread_invariance(module);
}
