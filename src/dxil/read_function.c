// A function's block: puts instructions into basic blocks, gives them the shape that the IR asks for, and checks that
// they are in SSA form.
#include "analysis/cfg.h"
#include "dxil/reader.h"

// No record is shorter, which bounds how many blocks or values the rest of a function can define.
enum { MIN_RECORD_BITS = 2 };

static uint64_t records_left(const Reader *reader) {
    return (reader->function_end - reader->bits.position) / MIN_RECORD_BITS;
}

Inst *label_at(Reader *reader, uint64_t index) {
    if (!reader->function || index >= reader->function->blocks.count) READER_FAIL(reader, "a basic block is unknown");
    return reader->function->blocks.items[index]->label;
}

static bool needs_copy(const Reader *reader, const Inst *value) {
    return value->flags & FLAG_WAS_CONSTANT && value->mark != reader->expression_mark;
}

// Makes an instruction of a constant expression, after those of its operands, so that passes see every use of a global.
static Inst *copy_expression(Reader *reader, Inst *root) {
    InstVector path = {0}, *pairs = &dxil_function(reader->module, reader->function)->expressions;
    if (needs_copy(reader, root)) VECTOR_PUSH(reader->scratch, path, root);
    while (path.count) {
        Inst *top = VECTOR_LAST(path);
        const uint32_t before = path.count;
        for (uint32_t i = 0; i < top->ref_count; i++)
            if (needs_copy(reader, top->refs[i])) VECTOR_PUSH(reader->scratch, path, top->refs[i]);
        if (path.count > before) continue;
        path.count--;
        if (!needs_copy(reader, top)) continue;
        Inst *copy = ir_clone(reader->module, top);
        for (uint32_t i = 0; i < top->ref_count; i++)
            if (top->refs[i]->flags & FLAG_WAS_CONSTANT) copy->refs[i] = top->refs[i]->note.inst;
        top->mark = reader->expression_mark;
        top->note.inst = copy;
        VECTOR_PUSH(reader->module->arena, *pairs, copy);
        VECTOR_PUSH(reader->module->arena, *pairs, top);
    }
    return root->note.inst;
}

static void await_value(Reader *reader, uint32_t id) {
    InstVector *values = &reader->values;
    const uint32_t defined = values->count;
    if (reader->awaited > defined) values->count = reader->awaited;
    while (values->count <= id) VECTOR_PUSH(reader->scratch, *values, NULL);
    reader->awaited = values->count;
    values->count = defined;
}

Inst *value_in_code(Reader *reader, uint32_t id, Inst *type) {
    if (id < reader->values.count) {
        Inst *value = reader->values.items[id];
        if (value->op == OpFunction) reader_refuse(reader, "a pointer to a function, value", id);
        return copy_expression(reader, value);
    }
    if (id - reader->values.count > records_left(reader) || !type_holds_values(type))
        READER_FAIL(reader, "a value is not defined");
    await_value(reader, id);
    Inst **slot = &reader->values.items[id];
    if (!*slot) {
        *slot = ir_allocate(reader->module, OpPlaceholder, type, 0, 0);
        reader->placeholders++;
        reader->used_early = true;
    }
    return *slot;
}

static void declare_blocks(Reader *reader) {
    Module *module = reader->module;
    Function *function = reader->function;
    const uint64_t count = take(reader);
    if (function->entry || !count || count > records_left(reader))
        READER_FAIL(reader, "a function has a bad block count");
    for (uint64_t i = 0; i < count; i++) {
        Block *block = block_create(module, function);
        VECTOR_PUSH(module->arena, function->blocks, block);
    }
    function->entry = function->blocks.items[0];
    for (uint32_t i = 0; i < function->params.count; i++) function->params.items[i]->block = function->entry;
}

static void place(Reader *reader, Block *block, Inst *inst) {
    const uint32_t before = block->last ? block->last->op : inst->op;
    if (inst->op == OpPhi) {
        if (before != OpPhi || block == reader->function->entry) READER_FAIL(reader, "a phi is in the wrong place");
        VECTOR_PUSH(reader->scratch, reader->phis, inst);
    } else if (inst->op == OpVariable && (before != OpVariable || block != reader->function->entry)) {
        InstVector *pairs = &dxil_function(reader->module, reader->function)->allocas;
        Inst *site = ir_allocate(reader->module, OpDxilAllocaSite, NULL, 0, 0);
        site->note.inst = inst;
        inst->block = reader->function->entry;
        VECTOR_PUSH(reader->module->arena, *pairs, site);
        VECTOR_PUSH(reader->module->arena, *pairs, inst);
        inst = site;
    }
    ir_append(block, inst);
}

// A record is an instruction's number and then pairs of a kind and a node; with no number it is about the function.
static void read_attachments(Reader *reader, BitBlock *block) {
    InstVector *code = &reader->stack;
    code->count = 0;
    for (uint32_t i = 0; i < reader->function->blocks.count; i++)
        for (Inst *inst = reader->function->blocks.items[i]->first; inst; inst = inst->next)
            VECTOR_PUSH(reader->scratch, *code, inst->op == OpDxilAllocaSite ? inst->note.inst : inst);
    while (reader_next(reader, block)) {
        if (reader->bits.record.code != METADATA_ATTACHMENT)
            reader_refuse(reader, "an attachment of kind", reader->bits.record.code);
        Inst *owner = reader->function->inst;
        if (operands_left(reader) % 2) {
            const uint64_t index = take(reader);
            if (index >= code->count) READER_FAIL(reader, "metadata is attached to an unknown instruction");
            owner = code->items[index];
        }
        const uint32_t count = operands_left(reader) + 1;
        if (count > UINT16_MAX || owner->flags & FLAG_DECORATED) READER_FAIL(reader, "too much metadata is attached");
        uint32_t *words = ARENA_ARRAY(reader->module->arena, uint32_t, count);
        words[0] = DECORATION_ATTACHMENTS;
        for (uint32_t i = 1; i < count; i++)
            words[i] = i % 2 ? (uint32_t)take(reader) : metadata_in_module(reader, take(reader));
        annotation_add(reader->module, owner,
                       (Annotation){.words = words, .op = OpDecorate, .word_count = (uint16_t)count});
    }
}

static void read_inner_block(Reader *reader, BitBlock *block, uint32_t *seen) {
    DxilScope *scope = &dxil_function(reader->module, reader->function)->scope;
    if (*seen >> block->id & 1) READER_FAIL(reader, "a function has two blocks of one kind");
    *seen |= 1U << block->id;
    switch (block->id) {
    case BLOCK_CONSTANTS: read_constants(reader, block, scope); break;
    case BLOCK_METADATA: read_metadata(reader, block); break;
    case BLOCK_SYMBOLS: read_symbols(reader, block, scope); break;
    case BLOCK_ATTACHMENTS: read_attachments(reader, block); break;
    case BLOCK_USE_LISTS: read_use_lists(reader, block, scope); break;
    default: reader_refuse(reader, "in a function a block of kind", block->id);
    }
}

static void read_code(Reader *reader, BitBlock *block) {
    const BlockVector *blocks = &reader->function->blocks;
    uint32_t current = 0, location = 0, seen = 0;
    Inst *latest = NULL;
    BitBlock inner;
    for (uint32_t entry; (entry = bits_next(&reader->bits, block, &inner)) != ENTRY_END;) {
        const uint32_t code = reader->bits.record.code;
        reader->taken = 0;
        if (entry == ENTRY_BLOCK) {
            if (!blocks->count) break;
            read_inner_block(reader, &inner, &seen);
        } else if (code == CODE_BLOCK_COUNT) {
            declare_blocks(reader);
        } else if (code == CODE_LOCATION || code == CODE_SAME_LOCATION) {
            if (!latest) READER_FAIL(reader, "a debug location follows no instruction");
            if (code == CODE_LOCATION) location = read_location(reader);
            latest->location = location;
        } else {
            if (current == blocks->count) READER_FAIL(reader, "an instruction is outside every basic block");
            latest = read_instruction(reader);
            place(reader, blocks->items[current], latest);
            if (latest->type == reader->module->no_type)
                current += op_has(latest->op, TRAIT_TERMINATOR);
            else if (latest->type->op != OpTypeVoid)
                define_value(reader, latest);
        }
    }
    if (!current || current < blocks->count) READER_FAIL(reader, "a function ends too soon");
    if (reader->placeholders) READER_FAIL(reader, "a value is used but never defined");
}

// Moves allocas, and then the copies of constant expressions, to the top of the entry block.
static void hoist(const Reader *reader) {
    const DxilFunction *kept = dxil_function(reader->module, reader->function);
    Inst *position = block_first_code(reader->function->entry);
    for (uint32_t i = 1; i < kept->allocas.count; i += 2) ir_insert_before(position, kept->allocas.items[i]);
    for (uint32_t i = 0; i < kept->expressions.count; i += 2) ir_insert_before(position, kept->expressions.items[i]);
}

// Turns labels into terminators, and drops repeated pairs. If there were any, the literals say which pair stood where.
static void finish_phi(Reader *reader, Inst *phi) {
    const uint32_t mark = ir_new_mark(reader->module), written = phi_count(phi);
    uint32_t *order = ir_literals(phi), kept = 0, reachable = 0;
    for (uint32_t i = 0; i < written; i++) {
        Inst *value = phi_value(phi, i), *terminator = phi_block(phi, i)->last;
        if (terminator->mark != mark) {
            terminator->mark = mark;
            terminator->note.number = kept;
            phi->refs[2 * kept] = value;
            phi->refs[2 * kept++ + 1] = terminator;
            reachable += terminator->block->reachable;
        }
        order[i] = (uint32_t)terminator->note.number;
        if (phi->refs[2 * order[i]] != value) READER_FAIL(reader, "a phi has two values for one predecessor");
    }
    phi->ref_count = (uint16_t)(2 * kept);
    if (kept == written) phi->literal_count = 0;
    memmove(ir_literals(phi), order, phi->literal_count * sizeof(uint32_t));

    const Block *block = phi->block;
    if (!block->reachable) return;
    bool matches = reachable == block->pred_count;
    for (uint32_t i = 0; matches && i < block->pred_count; i++) matches = block->preds[i]->last->mark == mark;
    if (!matches) READER_FAIL(reader, "a phi does not match the predecessors of its block");
}

// Instructions have rising ids in the order of the file; those that were hoisted come before all their uses.
static bool is_available(const Inst *value, const Inst *user, const Block *at) {
    if (!value->block || value->op == OpLabel) return true;
    if (value->block != at) return value->block->reachable && block_dominates(value->block, at);
    return value->id < user->id || user->op == OpPhi || value->flags & FLAG_WAS_CONSTANT;
}

static void check_dominance(const Reader *reader) {
    const BlockVector order = reader->function->order;
    if (reader->function->blocks.count == 1 && !reader->used_early) return;
    for (uint32_t b = 0; b < order.count; b++) {
        for (const Inst *inst = order.items[b]->first; inst; inst = inst->next) {
            if (op_has(inst->op, TRAIT_DEBUG)) continue;
            const uint32_t is_phi = inst->op == OpPhi;
            for (uint32_t i = 0; i < inst->ref_count; i += 1 + is_phi) {
                const Block *at = is_phi ? phi_block(inst, i / 2) : inst->block;
                if (!is_available(ir_ref(inst, i), inst, at) && at->reachable)
                    READER_FAIL(reader, "a value is used where its definition does not dominate");
            }
        }
    }
}

void read_function(Reader *reader, BitBlock *block, Function *function) {
    Module *module = reader->module;
    const uint32_t shared_values = reader->values.count;
    reader->function = function;
    reader->function_end = block->limit;
    reader->expression_mark = ir_new_mark(module);
    reader->local_metadata.count = reader->phis.count = 0;
    reader->used_early = false;

    const Inst *type = function->inst->refs[0];
    for (uint32_t i = 1; i < type->ref_count; i++) {
        if (!type_holds_values(type->refs[i])) READER_FAIL(reader, "a function with a body takes metadata");
        Inst *parameter = ir_allocate(module, OpFunctionParameter, type->refs[i], 0, 0);
        VECTOR_PUSH(module->arena, function->params, parameter);
        define_value(reader, parameter);
    }
    read_code(reader, block);
    hoist(reader);
    cfg_update(module, function);
    for (uint32_t i = 0; i < reader->phis.count; i++) finish_phi(reader, reader->phis.items[i]);
    check_dominance(reader);

    reader->values.count = shared_values;
    reader->awaited = 0;
}
