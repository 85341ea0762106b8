// Encodes instructions and functions, and joins the sections.
#include "analysis/cfg.h"
#include "ir/edit_cfg.h"
#include "spirv/encode.h"

enum { FIRST_PIECE = 256, LARGEST_PIECE = 2048 }; // words, but for an instruction that is longer

void writer_add_piece(Writer *writer, Stream *stream, uint32_t count) {
    const Module *module = writer->module;
    if (count > UINT16_MAX) ir_fail_operand_count(writer->module);
    uint32_t room = stream->last ? 2 * (uint32_t)(stream->end - stream->last->words) : FIRST_PIECE;
    if (room > LARGEST_PIECE) room = LARGEST_PIECE;
    if (room < count) room = count;
    Piece *piece = arena_alloc(module->scratch, sizeof(Piece) + room * sizeof(uint32_t));
    piece->before = stream->last;
    if (stream->last) stream->last->end = stream->cursor;
    *stream = (Stream){piece->words, piece->words + room, piece};
}

uint32_t writer_first_mention(Writer *writer, Inst *inst) {
    if (inst->op == OpReplaced) return writer_id(writer, ir_follow(inst));
    Arena *scratch = writer->module->scratch;
    if (!writer_has_id(writer, inst)) {
        give_id(writer, inst);
        if (!inst->block) VECTOR_PUSH(scratch, writer->needed, inst);
    }
    inst->mark = writer->mark;
    if (inst->block || !(is_variable(inst) || inst->op == OpFunction)) return (uint32_t)inst->note.number;
    VECTOR_PUSH(scratch, writer->uses, inst);
    // Using a variable uses the one whose address it starts with.
    const bool has_start = inst->op == OpVariable && inst->ref_count && ir_literal(inst, 0) == StorageClassPrivate;
    if (has_start && ir_ref(inst, 0)->op == OpVariable && ir_literal(ir_ref(inst, 0), 0) != StorageClassPrivate)
        writer_id(writer, inst->refs[0]);
    return (uint32_t)inst->note.number;
}

uint32_t glsl_import_id(Writer *writer) {
    Module *module = writer->module;
    if (!module->ext_sets[EXT_GLSL]) {
        module->ext_sets[EXT_GLSL] =
            ir_create(module, OpExtInstImport, NULL, NO_REFS, string_pack(module, "GLSL.std.450"));
        VECTOR_PUSH(module->arena, module->imports, module->ext_sets[EXT_GLSL]);
    }
    return writer_id(writer, module->ext_sets[EXT_GLSL]);
}

void encode_tail(Writer *writer, const Inst *inst, uint32_t first, uint32_t *words) {
    const uint32_t *literals = ir_literals(inst), *end = literals + inst->literal_count;
    Tail tail;
    tail_start(&tail, writer->module, inst);
    for (uint32_t next_ref = first; next_ref < inst->ref_count;) {
        if (tail_wants_id(&tail) || literals == end) {
            *words++ = writer_id(writer, inst->refs[next_ref++]);
            tail_take_id(&tail);
            continue;
        }
        const uint32_t taken = tail_take_literals(&tail, literals, (uint32_t)(end - literals));
        copy_words(words, literals, taken);
        words += taken;
        literals += taken;
    }
    copy_words(words, literals, (size_t)(end - literals));
}

void write_inst(Writer *writer, Section section, Inst *inst) {
    encode(writer, section, inst, op_shapes[inst->op].traits);
}

static void write_phi(Writer *writer, Inst *phi) {
    uint32_t *words = writer_open(writer, SECTION_FUNCTIONS, OpPhi, 3U + phi->ref_count);
    words[1] = writer_id(writer, phi->type);
    words[2] = writer_id(writer, phi);
    for (uint32_t i = 0; i < phi_count(phi); i++) {
        words[3 + 2 * i] = writer_id(writer, phi_value(phi, i));
        words[4 + 2 * i] = writer_id(writer, phi_block(phi, i)->label);
    }
}

// Where an unreachable block must still branch for its construct to be valid: a loop needs its back edge, and a
// continue construct may have no other way out.
static Block *stub_target(const Block *stub) {
    if (!stub->in_continue) return NULL;
    return stub->construct == stub->loop && stub->in_own_continue ? stub->loop : block_merge(stub->construct);
}

static void connect_stubs(Module *module, const Function *function) {
    for (uint32_t i = 0; i < function->order.count; i++) {
        Block *stub = function->order.items[i];
        Block *target = stub->reachable ? NULL : stub_target(stub);
        if (!target) continue;
        Inst *branch = cfg_set_terminator(module, stub, OpBranch, REFS(target->label), NO_LITERALS);
        for (Inst *phi = target->first; phi->op == OpPhi; phi = phi->next) {
            phi = phi_widen(module, phi, 1);
            phi_append(phi, constant_undef(module, phi->type), branch);
        }
    }
}

// No index into logical memory may be a negative constant, even where it never runs. Folding makes such indexes.
static void unsign_negative_indexes(Module *module, Inst *address) {
    for (uint32_t i = op_is_access_chain(address->op) ? 1 : 2; i < address->ref_count; i++) {
        const Inst *index = ir_ref(address, i);
        uint64_t bits = 0;
        if (index->op != OpConstant || !(ir_literal(index, index->literal_count - 1U) >> 31) ||
            index->type->op != OpTypeInt)
            continue;
        constant_bits(index, &bits);
        address->refs[i] = constant_scalar(module, type_int(module, type_width(index->type), false), bits);
    }
}

static void write_block(Writer *writer, const Block *block) {
    const bool with_debug = !writer->options.strip_debug;
    writer_open(writer, SECTION_FUNCTIONS, OpLabel, 2)[1] = writer_id(writer, block->label);
    Inst *inst = block->first;
    for (; inst->op == OpPhi || is_variable(inst); inst = inst->next) {
        if (with_debug && inst->location && inst->op != OpPhi) write_line(writer, SECTION_FUNCTIONS, inst->location);
        if (inst->op == OpPhi)
            write_phi(writer, inst);
        else
            write_inst(writer, SECTION_FUNCTIONS, inst);
    }
    if (with_debug && !block->index && block->function->debug_function)
        write_function_definition(writer, block->function);
    for (; inst; inst = inst->next) {
        prefetch_code(inst, 1);
        if (UNLIKELY(inst->location != writer->location) && with_debug) write_location(writer, inst->location);
        if (inst->type->flags & FLAG_OPAQUE && type_storage_class(inst->type) != NOT_A_POINTER &&
            op_has(inst->op, TRAIT_NUMBERED))
            unsign_negative_indexes(writer->module, inst);
        if (op_shapes[inst->op].traits == (SHAPE_TYPE | SHAPE_RESULT)) {
            encode(writer, SECTION_FUNCTIONS, inst, SHAPE_TYPE | SHAPE_RESULT);
        } else if (inst->op < OP_GRAMMAR_END) {
            if (!inst->next && block->merge) write_inst(writer, SECTION_FUNCTIONS, block->merge);
            encode(writer, SECTION_FUNCTIONS, inst, op_shapes[inst->op].traits);
        } else if (inst->op == OpPureExtInst) {
            inst->op = OpExtInst;
            write_inst(writer, SECTION_FUNCTIONS, inst);
        } else if (with_debug) {
            write_debug_value(writer, inst);
        }
    }
    if (writer->place.file || writer->place.scope) writer->place = (Location){0}; // both end with the block
    writer->location = 0;
}

static void write_function(Writer *writer, Function *function) {
    Module *module = writer->module;
    if (function->entry) {
        cfg_prune(module, function);
        connect_stubs(module, function);
    }
    writer->mark = ir_new_mark(module);
    writer->first_use[function->index] = writer->uses.count;
    if (function->entry && function->inst->location && !writer->options.strip_debug)
        write_line(writer, SECTION_FUNCTIONS, function->inst->location);
    writer_id(writer, function->inst->type);
    writer_id(writer, function->inst);
    write_inst(writer, SECTION_FUNCTIONS, function->inst);
    for (uint32_t i = 0; i < function->params.count; i++)
        write_inst(writer, SECTION_FUNCTIONS, function->params.items[i]);
    if (function->entry)
        for (uint32_t i = 0; i < function->order.count; i++) write_block(writer, function->order.items[i]);
    writer_open(writer, SECTION_FUNCTIONS, OpFunctionEnd, 1);
}

static hone_bytes join_sections(const Writer *writer) {
    Module *module = writer->module;
    const uint32_t bound = writer->options.keep_ids ? module->next_id : writer->next_id;
    if (bound > module->context->limits.id_bound)
        context_fail(module->context, HONE_ERROR_LIMIT, "the result needs %u ids, past the limit of %u", bound,
                     module->context->limits.id_bound);
    const uint32_t header[] = {SPIRV_MAGIC, module->version, module->generator, bound, 0};
    size_t count = COUNT_OF(header);
    for (uint32_t i = 0; i < SECTION_COUNT; i++) {
        const Stream *stream = &writer->sections[i];
        if (stream->last) stream->last->end = stream->cursor;
        for (const Piece *piece = stream->last; piece; piece = piece->before)
            count += (size_t)(piece->end - piece->words);
    }
    uint32_t *output = memcpy(ARENA_ARRAY(module->arena, uint32_t, count), header, sizeof(header));
    uint32_t *rest = output + count;
    for (uint32_t i = SECTION_COUNT; i-- > 0;)
        for (const Piece *piece = writer->sections[i].last; piece; piece = piece->before) {
            rest -= piece->end - piece->words;
            memcpy(rest, piece->words, (size_t)(piece->end - piece->words) * sizeof(uint32_t));
        }
    return (hone_bytes){output, count * sizeof(uint32_t)};
}

hone_bytes spirv_write(Module *module, WriteOptions options) {
    const ArenaMark scratch = arena_mark(module->scratch);
    Writer writer = {.module = module, .options = options, .first_mark = ir_new_mark(module), .next_id = 1};
    writer.first_use = ARENA_ARRAY(module->scratch, uint32_t, module->functions.count + 1);

    // Growing these from nothing would cost a small module more than filling them.
    const uint32_t guess = module->input_words < 1024 ? module->input_words : 1024;
    VECTOR_START(module->scratch, writer.needed, guess / 4);
    VECTOR_START(module->scratch, writer.annotated, guess / 8);
    VECTOR_START(module->scratch, writer.uses, 32);

    for (uint32_t i = 0; i < module->functions.count; i++) write_function(&writer, module->functions.items[i]);
    writer.first_use[module->functions.count] = writer.uses.count;
    write_globals(&writer);
    const hone_bytes output = join_sections(&writer);
    arena_release(module->scratch, scratch);
    return output;
}
