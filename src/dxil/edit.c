#include "dxil/edit.h"

#include "ir/edit_cfg.h"

enum { DW_OP_BIT_PIECE = 0x9D };
enum { PIECE_DISTINCT, PIECE_OP, PIECE_OFFSET, PIECE_SIZE, PIECE_OPERANDS };

// The literals of the OpDxilMetadata that edit_begin gives a declaration as its expression. Its ref is the type.
enum { DECLARED_EXPRESSION, DECLARED_LAYOUT };

void pin_shared_statics(Module *module) {
    const DxilModule *dxil = dxil_of(module);
    for (uint32_t i = 0; i < dxil->variables.count; i++)
        if (linkage_is_external(dxil->variables.items[i].record)) dxil->variables.items[i].inst->flags |= FLAG_SHARED;
    for (uint32_t f = 0; f < module->functions.count; f++) {
        const Function *function = module->functions.items[f];
        FOR_EACH_INST(inst, function) {
            if (inst->op == OpFunctionCall) call_target(inst)->address_taken = true;
        }
    }
    for (uint32_t f = 0; f < module->functions.count; f++) {
        const Function *function = module->functions.items[f];
        if (function->is_entry_point && !function->address_taken) continue;
        FOR_EACH_INST(inst, function) {
            for (uint32_t i = 0; i < inst->ref_count; i++)
                if (ir_ref(inst, i)->op == OpVariable && !ir_ref(inst, i)->block) ir_ref(inst, i)->flags |= FLAG_SHARED;
        }
    }
}

// ---- Before ----

// DXC first says `precise` on the variable alone, and later on each value stored there by calling a marker.
static bool has_precise_markers(const Module *module) {
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (dxil_of(module)->functions.items[i].group == HL_PRECISE_MARKER) return true;
    return false;
}

// A debug value inherits the expression of its declaration, so that is where to keep what a piece will need.
static void note_layout(Module *module, Inst *declare) {
    const Inst *expression = ir_ref(declare, 2);
    const Metadata *layout = metadata_attached(module, declare, "dx.dbg.varlayout");
    const uint32_t index = layout ? (uint32_t)(layout - dxil_of(module)->metadata.items) + 1 : 0;
    Inst *type = type_pointee(ir_ref(declare, 1)->type);
    if (type)
        declare->refs[2] =
            ir_create(module, OpDxilMetadata, expression->type, REFS(type), LITERALS(ir_literal(expression, 0), index));
}

static void pin(Module *module, Edit *edit, Inst *root) {
    if (root->op != OpVariable) return;
    root->flags |= FLAG_VOLATILE;
    VECTOR_PUSH(module->scratch, edit->pinned, root);
}

// The pointer into a variable or parameter that an operand of llvm.memcpy is a cast of, or NULL.
static Inst *copied_pointer(const Inst *copy, uint32_t operand) {
    const Inst *cast = operand < copy->ref_count ? ir_ref(copy, operand) : NULL;
    if (!cast || cast->op != OpBitcast || !type_pointee(cast->type)) return NULL;
    const Inst *root = pointer_root(ir_ref(cast, 0));
    return root->op == OpVariable || root->op == OpFunctionParameter ? ir_ref(cast, 0) : NULL;
}

// DXC assigns a whole struct or array with llvm.memcpy, and has no load or store of one. Returns false for other code.
static bool stand_in_for_copy(Module *module, Edit *edit, Inst *copy) {
    if (copy->op != OpDxilIntrinsic || dxil_function(module, call_target(copy))->group != HL_COPY) return false;
    Inst *to = copied_pointer(copy, 1), *from = copied_pointer(copy, 2);
    if (!to || !from || to->type != from->type || !type_is_aggregate(type_pointee(to->type))) return false;
    Inst *load = ir_emit_load(module, copy, from);
    ir_emit_store(module, copy, to, load);
    VECTOR_PUSH(module->scratch, edit->stand_ins, load);
    VECTOR_PUSH(module->scratch, edit->stand_ins, load->next);
    pin(module, edit, pointer_root(to));
    pin(module, edit, pointer_root(from));
    return true;
}

// DXC fills an array by stepping on from one element to the next: &a[0] + 1 becomes &a[1].
static void fold_step(Module *module, Inst *step) {
    const Inst *base = ir_ref(step, 0);
    uint32_t index = 0, distance = 0;
    if (step->ref_count != 2 || step->flags & FLAG_WAS_CONSTANT || !op_is_access_chain(base->op)) return;
    const Inst *array = type_pointee(ir_ref(base, 0)->type);
    if (base->ref_count != 2 || array->op != OpTypeArray || !constant_index(ir_ref(base, 1), &index) ||
        !constant_index(ir_ref(step, 1), &distance) || (uint64_t)index + distance >= type_member_count(array))
        return;
    step->op = base->op;
    step->refs[0] = ir_ref(base, 0);
    step->refs[1] = constant_u32(module, index + distance);
}

Edit edit_begin(Module *module, Function *function) {
    cfg_prune(module, function);
    dxil_function(module, function)->edited = true;
    const bool keeps_precise = has_precise_markers(module);
    const uint32_t hidden = ir_new_mark(module), needed = ir_new_mark(module);
    Edit edit = {.function = function, .first_id = module->next_id};
    FOR_EACH_INST(inst, function) {
        if (inst->op == OpDebugDeclare) note_layout(module, inst);
        if (inst->op == OpInBoundsPtrAccessChain) fold_step(module, inst);
        if (inst->op == OpVariable && !keeps_precise && metadata_attached(module, inst, "dx.precise"))
            pin(module, &edit, inst);
        const bool is_copy = stand_in_for_copy(module, &edit, inst);
        for (uint32_t i = 0; i < inst->ref_count; i++) {
            Inst *cast = ir_ref(inst, i);
            if (cast->op != OpBitcast || cast->mark == needed) continue;
            const bool hides = is_copy ? i <= 2 : inst->op == OpDxilLifetime && ir_ref(cast, 0)->op == OpVariable;
            cast->mark = hides ? hidden : needed;
        }
    }
    FOR_EACH_INST(cast, function) {
        if (cast->mark != hidden) continue;
        VECTOR_PUSH(module->scratch, edit.casts, cast);
        VECTOR_PUSH(module->scratch, edit.casts, ir_ref(cast, 0));
        cast->refs[0] = constant_undef(module, ir_ref(cast, 0)->type);
    }
    return edit;
}

void edit_unpin(const Edit *edit) {
    for (uint32_t i = 0; i < edit->pinned.count; i++) edit->pinned.items[i]->flags &= (uint16_t)~FLAG_VOLATILE;
}

// ---- Debug values ----

static void declare_debug_value(Module *module) {
    DxilModule *dxil = dxil_of(module);
    if (dxil->debug_value) return;
    const Inst *model = dxil->debug_declare->refs[0];
    Inst *type =
        ir_intern(module, OpTypeFunction, NULL,
                  REFS(model->refs[0], model->refs[1], type_int(module, 64, false), model->refs[2], model->refs[3]),
                  LITERALS(false));
    dxil->debug_value =
        dxil_add_function(module, type, dxil_function(module, dxil->debug_declare->function)->record)->inst;
    name_set(module, dxil->debug_value, NO_MEMBER, "llvm.dbg.value");
    VECTOR_PUSH(module->arena, dxil->scope.named, dxil->debug_value);
}

// The bits of arrays and vectors of numbers; 0 for a type with a struct, of which DXC has left none by now.
static uint64_t size_in_bits(const Module *module, const Inst *type) {
    uint64_t count = 1;
    for (; type->op == OpTypeArray || type->op == OpTypeVector; type = type->refs[0]) count *= type_member_count(type);
    const uint32_t width = type_width(type);
    if (!width && type->op != OpTypeBool) return 0;
    // Without native 16-bit types, every small number takes 32 bits.
    return count * (width > 32 || (width == 16 && setting_contains(module, MODULE_DATA_LAYOUT, "f16:16")) ? width : 32);
}

// Where the source variable has the scalar at `position` of an array that DXC has split from it. The layout is
// {offset, stride, length, stride, length...}, and its dimensions need not be the array's.
static uint64_t strided_offset(const Module *module, const Metadata *layout, uint64_t position) {
    uint64_t offset = metadata_integer(metadata_operand(module, layout, 0), 0);
    for (uint32_t end = metadata_count(layout); end > 2; end -= 2) {
        const uint64_t length = metadata_integer(metadata_operand(module, layout, end - 1), 0);
        if (!length) break;
        offset += position % length * metadata_integer(metadata_operand(module, layout, end - 2), 0);
        position /= length;
    }
    return offset;
}

// The expression for the part of a declared variable that a debug value's indices select; NULL if there is none.
static Inst *piece_expression(Module *module, const Inst *record) {
    const Metadata *nodes = dxil_of(module)->metadata.items;
    Inst *declared = ir_ref(record, 2);
    const uint32_t layout_index = ir_literal(declared, DECLARED_LAYOUT);
    const Metadata *whole = &nodes[ir_literal(declared, DECLARED_EXPRESSION)],
                   *layout = layout_index ? &nodes[layout_index - 1] : NULL;
    const Inst *type = declared->refs[0];
    const uint64_t size = size_in_bits(module, ir_ref(record, 1)->type);
    if (!layout && (record->ref_count == 3 || (size && size == size_in_bits(module, type)))) return declared;

    const bool is_piece = whole->code == METADATA_EXPRESSION && whole->count == PIECE_OPERANDS &&
                          whole->operands[PIECE_OP] == DW_OP_BIT_PIECE;
    if (!size || !size_in_bits(module, type) || (!is_piece && whole->count > 1) ||
        (layout && ir_ref(record, 1)->type->op == OpTypeArray))
        return NULL;
    uint64_t offset = 0;
    for (uint32_t i = 3; i < record->ref_count; i++) {
        type = type->refs[0];
        offset += size_in_bits(module, type) * ir_literal(ir_ref(record, i), 0);
    }
    offset = layout ? strided_offset(module, layout, offset / size)
                    : offset + (is_piece ? whole->operands[PIECE_OFFSET] : 0);
    const uint64_t piece[PIECE_OPERANDS] = {false, DW_OP_BIT_PIECE, offset,
                                            layout && is_piece ? whole->operands[PIECE_SIZE] : size};
    return metadata_inst(module,
                         metadata_add(module, metadata_record(module, METADATA_EXPRESSION, piece, PIECE_OPERANDS)) - 1);
}

static void finish_debug_record(Module *module, Inst *record) {
    Inst *value = ir_ref(record, 1);
    if (!ir_is_live(value) || (value->block && !value->block->reachable))
        record->refs[1] = constant_undef(module, value->type);
    if (record->op != OpDebugValue || !ir_ref(record, 2)->ref_count) return;
    declare_debug_value(module);
    Inst *expression = piece_expression(module, record);
    if (!expression) {
        ir_remove(record);
        return;
    }
    record->refs[2] = expression;
    record->ref_count = 3;
}

// ---- Composites ----

static void expand_construct(Module *module, Inst *construct) {
    Inst *whole = constant_undef(module, construct->type);
    for (uint32_t i = 0; i < construct->ref_count; i++)
        whole = ir_emit(module, construct, OpCompositeInsert, construct->type, REFS(ir_ref(construct, i), whole),
                        LITERALS(i));
    ir_replace(construct, whole);
}

// Promote takes the initial value of a static variable apart.
static void take_constant_member(Module *module, Inst *extract) {
    Inst *member = constant_member(module, ir_ref(extract, 0), ir_literal(extract, 0));
    if (member && extract->literal_count == 1) ir_replace(extract, member);
}

// DXC can lower a run-time index into a vector in memory, but not into a value, so each lane is chosen by a comparison.
static void expand_dynamic_lane(Module *module, Inst *access) {
    const bool inserts = access->op == OpVectorInsertDynamic;
    Inst *vector = ir_ref(access, 0), *index = ir_ref(access, access->ref_count - 1U),
         *result = inserts ? vector : NULL;
    Inst *scalar = type_scalar(vector->type);
    ir_count_growth(module, 4 * (uint64_t)type_lanes(vector->type));
    for (uint32_t i = 0; i < type_lanes(vector->type); i++) {
        Inst *lane = ir_emit(module, access, OpCompositeExtract, scalar, REFS(vector), LITERALS(i));
        if (result) {
            Inst *number = constant_scalar(module, index->type, i);
            Inst *chosen = ir_emit(module, access, OpIEqual, type_bool(module), REFS(index, number), NO_LITERALS);
            const Refs choice = REFS(chosen, inserts ? ir_ref(access, 1) : lane, inserts ? lane : result);
            lane = ir_emit(module, access, OpSelect, scalar, choice, NO_LITERALS);
        }
        result =
            inserts ? ir_emit(module, access, OpCompositeInsert, vector->type, REFS(lane, result), LITERALS(i)) : lane;
    }
    ir_replace(access, result);
}

static void lower(Module *module, Inst *made) {
    if (made->op == OpCompositeConstruct) expand_construct(module, made);
    if (made->op == OpCompositeExtract) take_constant_member(module, made);
    if (made->op == OpVectorExtractDynamic || made->op == OpVectorInsertDynamic) expand_dynamic_lane(module, made);
}

void edit_end(Module *module, const Edit *edit) {
    for (uint32_t i = 0; i < edit->stand_ins.count; i++) ir_remove(edit->stand_ins.items[i]);
    for (uint32_t i = 0; i < edit->casts.count; i += 2) {
        Inst *cast = edit->casts.items[i], *pointer = edit->casts.items[i + 1];
        if (ir_is_live(pointer))
            cast->refs[0] = pointer;
        else
            ir_remove(cast);
    }
    FOR_EACH_INST(inst, edit->function) {
        if (inst->op == OpDxilLifetime && !ir_is_live(ir_ref(inst, inst->ref_count - 1U)))
            ir_remove(inst);
        else if (op_has(inst->op, TRAIT_DEBUG))
            finish_debug_record(module, inst);
        else if (inst->id >= edit->first_id)
            lower(module, inst);
    }
}
