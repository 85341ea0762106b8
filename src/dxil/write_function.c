// Writes a function's block. It takes the instructions that the reader makes, with or without their own literals.
#include "dxil/writer.h"

void restore_function(Module *module, Function *function) {
    DxilFunction *kept = dxil_function(module, function);
    for (uint32_t i = 0; i < kept->expressions.count; i += 2)
        if (ir_is_live(kept->expressions.items[i]))
            ir_replace(kept->expressions.items[i], kept->expressions.items[i + 1]);
    for (uint32_t i = 0; i < kept->allocas.count; i += 2) {
        Inst *site = kept->allocas.items[i], *variable = kept->allocas.items[i + 1];
        if (site->op != OpDxilAllocaSite || (kept->edited && !site->block->reachable)) continue;
        if (variable->op == OpVariable) {
            ir_unlink(variable);
            ir_insert_before(site, variable);
        }
        ir_remove(site);
    }
    if (!kept->edited) return;
    uint32_t count = 0;
    for (uint32_t i = 0; i < function->blocks.count; i++)
        if (function->blocks.items[i]->reachable) function->blocks.items[count++] = function->blocks.items[i];
    function->blocks.count = count;
}

static bool defines_value(const Module *module, const Inst *inst) {
    return inst->type != module->no_type && inst->type->op != OpTypeVoid && !op_has(inst->op, TRAIT_DEBUG);
}

// ---- Operands ----

static void put_value(Writer *writer, Inst *value) {
    const uint32_t number = value_number(writer, value);
    put(writer, (uint32_t)(writer->current_value - number));
}

// With its type if it is defined later.
static void put_value_and_type(Writer *writer, Inst *value) {
    put_value(writer, value);
    if (writer->numbering || value_number(writer, value) >= writer->current_value)
        put(writer, type_number(writer, value->type));
}

static void put_literals(Writer *writer, const Inst *inst, uint32_t first) {
    for (uint32_t i = first; i < inst->literal_count; i++) put(writer, ir_literal(inst, i));
}

static uint32_t literal_or(const Inst *inst, uint32_t index, uint32_t absent) {
    return index < inst->literal_count ? ir_literal(inst, index) : absent;
}

// A value that is described gets metadata of the function's own, whose place in that list is the high half of its note.
static void put_metadata(Writer *writer, Inst *value) {
    if (value->op == OpDxilMetadata) {
        put(writer, (uint32_t)(writer->current_value - ir_literal(value, 0)));
        return;
    }
    value_number(writer, value);
    InstVector *described = &writer->described;
    uint32_t index = (uint32_t)(value->note.number >> 32);
    if (index >= described->count || described->items[index] != value) {
        index = described->count;
        value->note.number = (uint32_t)value->note.number | (uint64_t)index << 32;
        VECTOR_PUSH(writer->module->scratch, *described, value);
    }
    put(writer, (uint32_t)(writer->current_value - writer->dxil->metadata.count - index));
}

// ---- Instructions. Each puts the operands of a record, and returns its code ----

static void put_callee(Writer *writer, const Inst *call, Inst *callee) {
    const uint32_t convention = literal_or(call, 1, CALL_EXPLICIT_TYPE);
    put(writer, literal_or(call, 0, 0));
    put(writer, convention);
    if (convention & CALL_EXPLICIT_TYPE) put(writer, type_number(writer, callee->refs[0]));
    put_value(writer, callee);
}

static uint32_t put_call(Writer *writer, const Inst *call) {
    const Inst *type = ir_ref(call, 0)->refs[0];
    put_callee(writer, call, ir_ref(call, 0));
    for (uint32_t i = 1; i < call->ref_count; i++) {
        if (i >= type->ref_count)
            put_value_and_type(writer, ir_ref(call, i));
        else if (type->refs[i]->op == OpDxilTypeMetadata)
            put_metadata(writer, ir_ref(call, i));
        else
            put_value(writer, ir_ref(call, i));
    }
    return CODE_CALL;
}

static uint32_t put_debug_call(Writer *writer, const Inst *call) {
    Module *module = writer->module;
    put_callee(writer, call, call->op == OpDebugValue ? writer->dxil->debug_value : writer->dxil->debug_declare);
    put_metadata(writer, ir_ref(call, 1));
    if (call->op == OpDebugValue)
        put_value(writer, constant_scalar(module, type_int(module, 64, false), literal_or(call, 2, 0)));
    put_metadata(writer, ir_ref(call, 0));
    put_metadata(writer, ir_ref(call, 2));
    return CODE_CALL;
}

static uint32_t put_element_access(Writer *writer, const Inst *inst) {
    const ElementAccess access = element_access(writer->module, inst);
    put_value_and_type(writer, access.vector);
    if (access.element) put_value(writer, access.element);
    put_value_and_type(writer, access.index);
    return access.element ? CODE_INSERT_ELEMENT : CODE_EXTRACT_ELEMENT;
}

static uint32_t put_address(Writer *writer, const Inst *inst) {
    put(writer, op_is_in_bounds(inst->op));
    put(writer, type_number(writer, type_pointee(ir_ref(inst, 0)->type)));
    put_value_and_type(writer, ir_ref(inst, 0));
    if (op_is_access_chain(inst->op)) put_value_and_type(writer, index_constant(writer->module, inst, 0));
    for (uint32_t i = 1; i < inst->ref_count; i++) put_value_and_type(writer, ir_ref(inst, i));
    return CODE_ADDRESS;
}

static uint32_t put_alloca(Writer *writer, const Inst *inst) {
    const uint32_t alignment = literal_or(inst, 1, ALLOCA_EXPLICIT_TYPE);
    put(writer, type_number(writer, alignment & ALLOCA_EXPLICIT_TYPE ? type_pointee(inst->type) : inst->type));
    put_typed_value(writer, inst->op == OpDxilAlloca ? ir_ref(inst, 0) : constant_u32(writer->module, 1));
    put(writer, alignment);
    return CODE_ALLOCA;
}

static uint32_t put_access(Writer *writer, const Inst *inst) {
    put_value_and_type(writer, ir_ref(inst, 0));
    if (inst->op == OpStore)
        put_value_and_type(writer, ir_ref(inst, 1));
    else
        put(writer, type_number(writer, inst->type));
    put(writer, literal_or(inst, 1, 0));
    put(writer, literal_or(inst, 0, 0) & MemoryAccessVolatile);
    put_literals(writer, inst, 2);
    if (inst->literal_count > 2) return inst->op == OpStore ? CODE_ATOMIC_STORE : CODE_ATOMIC_LOAD;
    return inst->op == OpStore ? CODE_STORE : CODE_LOAD;
}

static uint32_t put_switch(Writer *writer, const Inst *inst) {
    Inst *selector = ir_ref(inst, 0);
    put(writer, type_number(writer, selector->type));
    put_value(writer, selector);
    put(writer, value_number(writer, ir_ref(inst, 1)));
    const uint32_t *words = ir_literals(inst);
    for (uint32_t i = 2; i < inst->ref_count; i++) {
        uint64_t bits = *words++;
        if (type_width(selector->type) > 32) bits |= (uint64_t)*words++ << 32;
        put(writer, value_number(writer, constant_scalar(writer->module, selector->type, bits)));
        put(writer, value_number(writer, ir_ref(inst, i)));
    }
    return CODE_SWITCH;
}

static void put_incoming(Writer *writer, const Inst *phi, uint32_t pair) {
    put(writer, signed_encode((uint64_t)writer->current_value - value_number(writer, phi_value(phi, pair))));
    put(writer, value_number(writer, phi_block(phi, pair)->label));
}

// LLVM wants a pair for each edge. The literals list them until a pass changes the function; then they are counted.
static uint32_t put_phi(Writer *writer, const Inst *phi) {
    put(writer, type_number(writer, phi->type));
    if (dxil_function(writer->module, phi->block->function)->edited) {
        Block *const *order = phi->block->function->order.items;
        for (uint32_t pair = 0; pair < phi_count(phi); pair++) phi_block(phi, pair)->last->note.number = 0;
        FOR_LIST(from, writer->entering, phi->block->index) order[*from]->last->note.number++;
        for (uint32_t pair = 0; pair < phi_count(phi); pair++)
            for (uint64_t edges = phi_block(phi, pair)->last->note.number; edges; edges--)
                put_incoming(writer, phi, pair);
    } else {
        const uint32_t count = phi->literal_count ? phi->literal_count : phi_count(phi);
        for (uint32_t i = 0; i < count; i++) put_incoming(writer, phi, literal_or(phi, i, i));
    }
    return CODE_PHI;
}

static uint32_t put_operation(Writer *writer, const Inst *inst) {
    uint32_t code = 0;
    const OperationKind kind = operation_kind(inst, &code);
    if (kind == OPERATION_OTHER)
        context_fail(writer->module->context, HONE_ERROR_INTERNAL, "opcode %u has no form in DXIL", inst->op);
    put_value_and_type(writer, ir_ref(inst, 0));
    if (kind == OPERATION_CAST)
        put(writer, type_number(writer, inst->type));
    else
        put_value(writer, ir_ref(inst, 1));
    put(writer, code);
    put_literals(writer, inst, 0);
    if (kind == OPERATION_CAST) return CODE_CAST;
    return kind == OPERATION_BINARY ? CODE_BINARY : CODE_COMPARE;
}

// Puts refs as `layout` says: a digit is a ref, and a 't' after it adds the type if the value is defined later.
static uint32_t put_laid_out(Writer *writer, const Inst *inst, const char *layout, uint32_t code) {
    for (; *layout; layout++) {
        if (*layout == 't') continue;
        (layout[1] == 't' ? put_value_and_type : put_value)(writer, ir_ref(inst, (uint32_t)(*layout - '0')));
    }
    put_literals(writer, inst, 0);
    return code;
}

static uint32_t put_instruction(Writer *writer, const Inst *inst) {
    if (op_is_address(inst->op)) return put_address(writer, inst);
    if (is_element_access(inst)) return put_element_access(writer, inst);
    switch (inst->op) {
    case OpDxilOperation:
    case OpDxilIntrinsic:
    case OpDxilLifetime:
    case OpFunctionCall: return put_call(writer, inst);
    case OpDebugDeclare:
    case OpDebugValue: return put_debug_call(writer, inst);
    case OpCompositeExtract: return put_laid_out(writer, inst, "0t", CODE_EXTRACT_VALUE);
    case OpCompositeInsert: return put_laid_out(writer, inst, "1t0t", CODE_INSERT_VALUE);
    case OpVariable:
    case OpDxilAlloca: return put_alloca(writer, inst);
    case OpLoad:
    case OpStore: return put_access(writer, inst);
    case OpSwitch: return put_switch(writer, inst);
    case OpPhi: return put_phi(writer, inst);
    case OpSelect: return put_laid_out(writer, inst, "1t20t", CODE_SELECT);
    case OpDxilAtomicRmw: return put_laid_out(writer, inst, "0t1", CODE_ATOMIC_RMW);
    case OpDxilCompareExchange:
        return inst->type == ir_ref(inst, 1)->type ? put_laid_out(writer, inst, "0t12", CODE_OLD_COMPARE_EXCHANGE)
                                                   : put_laid_out(writer, inst, "0t1t2", CODE_COMPARE_EXCHANGE);
    case OpDxilFence: return put_laid_out(writer, inst, "", CODE_FENCE);
    case OpReturnValue: return put_laid_out(writer, inst, "0t", CODE_RETURN);
    case OpReturn: return CODE_RETURN;
    case OpUnreachable: return CODE_UNREACHABLE;
    case OpVectorShuffle:
        put_value_and_type(writer, ir_ref(inst, 0));
        put_value(writer, ir_ref(inst, 1));
        put_value(writer, shuffle_mask(writer->module, inst));
        return CODE_SHUFFLE;
    case OpBranch:
    case OpBranchConditional:
        for (uint32_t i = terminator_first_target(inst); i < inst->ref_count; i++)
            put(writer, value_number(writer, ir_ref(inst, i)));
        if (inst->op == OpBranchConditional) put_value(writer, ir_ref(inst, 0));
        return CODE_BRANCH;
    default: return put_operation(writer, inst);
    }
}

// ---- The function ----

static void write_location(Writer *writer, const BitBlock *block, uint32_t index, uint32_t previous) {
    const Location *location = &writer->module->locations.items[index];
    if (index != previous) {
        put(writer, location->line);
        put(writer, location->column);
        put(writer, location->scope ? ir_literal(location->scope, 0) + 1 : 0);
        put(writer, location->inlined_at ? ir_literal(location->inlined_at, 0) + 1 : 0);
    }
    emit(writer, block, index == previous ? CODE_SAME_LOCATION : CODE_LOCATION);
}

static void write_code(Writer *writer, const BitBlock *block, const Function *function) {
    uint32_t location = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        for (const Inst *inst = function->blocks.items[b]->first; inst; inst = inst->next) {
            emit(writer, block, put_instruction(writer, inst));
            writer->current_value += defines_value(writer->module, inst);
            if (!inst->location || writer->numbering) continue;
            write_location(writer, block, inst->location, location);
            location = inst->location;
        }
    }
}

#define OF_THE_FUNCTION UINT32_MAX

// Opens `block` when it finds the first.
static void write_attached(Writer *writer, const BitBlock *outer, BitBlock *block, const Inst *inst, uint32_t index) {
    if (!inst->annotations) return;
    const Annotation *pairs = decoration_find(writer->module, inst, NO_MEMBER, DECORATION_ATTACHMENTS);
    if (!pairs) return;
    if (!block->id) *block = begin_block(writer, outer, BLOCK_ATTACHMENTS);
    if (index != OF_THE_FUNCTION) put(writer, index);
    for (uint32_t i = 1; i < pairs->word_count; i++) put(writer, pairs->words[i]);
    emit(writer, block, METADATA_ATTACHMENT);
}

static void write_attachments(Writer *writer, const BitBlock *outer, const Function *function) {
    BitBlock block = {0};
    uint32_t index = 0;
    write_attached(writer, outer, &block, function->inst, OF_THE_FUNCTION);
    for (uint32_t b = 0; b < function->blocks.count; b++)
        for (const Inst *inst = function->blocks.items[b]->first; inst; inst = inst->next)
            write_attached(writer, outer, &block, inst, index++);
    if (block.id) end_block(writer, &block);
}

// Also lists the values that are described, whose metadata comes before the code. Returns the first after the
// constants.
static uint32_t number_function(Writer *writer, const Function *function) {
    const uint32_t mark = writer->function_mark = ir_new_mark(writer->module);
    for (uint32_t i = 0; i < function->params.count; i++)
        set_number(function->params.items[i], mark, writer->next_value++);
    number_constants(writer, writer->scope);
    const uint32_t first = writer->next_value;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        set_number(function->blocks.items[b]->label, mark, b);
        for (Inst *inst = function->blocks.items[b]->first; inst; inst = inst->next)
            if (defines_value(writer->module, inst)) set_number(inst, mark, writer->next_value++);
    }
    writer->described.count = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++)
        for (const Inst *inst = function->blocks.items[b]->first; inst; inst = inst->next)
            if (op_has(inst->op, TRAIT_DEBUG)) put_metadata(writer, ir_ref(inst, 1));
    writer->operands.count = 0;
    return first;
}

static Lists list_entering_edges(Arena *arena, const Function *function) {
    ArcVector arcs = {0};
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const Block *from = function->blocks.items[b];
        for (uint32_t i = 0; i < block_successor_count(from); i++)
            VECTOR_PUSH(arena, arcs, (Arc){from->index, block_successor(from, i)->index});
    }
    return lists_from_arcs(arena, function->order.count, arcs, true);
}

static void write_described(Writer *writer, const BitBlock *outer) {
    if (!writer->described.count) return;
    const BitBlock block = begin_block(writer, outer, BLOCK_METADATA);
    for (uint32_t i = 0; i < writer->described.count; i++) {
        put_typed_value(writer, writer->described.items[i]);
        emit(writer, &block, METADATA_VALUE);
    }
    end_block(writer, &block);
}

void write_function(Writer *writer, const BitBlock *outer, Function *function) {
    const uint32_t shared_values = writer->next_value;
    DxilScope *scope = writer->scope = &dxil_function(writer->module, function)->scope;
    writer->current_value = number_function(writer, function);
    if (dxil_function(writer->module, function)->edited)
        writer->entering = list_entering_edges(writer->module->scratch, function);

    const BitBlock block = begin_block(writer, outer, BLOCK_FUNCTION);
    put(writer, function->blocks.count);
    emit(writer, &block, CODE_BLOCK_COUNT);
    // The code may add to the constants, which come before it.
    if (writer->numbering) write_code(writer, &block, function);
    write_constants(writer, &block, scope);
    write_described(writer, &block);
    if (!writer->numbering) {
        write_code(writer, &block, function);
        write_symbols(writer, &block, scope);
        write_attachments(writer, &block, function);
        write_use_lists(writer, &block, scope);
    }
    end_block(writer, &block);
    writer->next_value = shared_values;
}
