// Reads the header of a SPIR-V module, and says what is wrong with a module.
#include "spirv/reader.h"
#include "spirv/spirv.h"

#include <stdarg.h>
#include <stdio.h>

enum { HEADER_WORDS = 5 };

void reader_fail(const Reader *reader, const char *format, ...) {
    char cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    hone_context *context = reader->module->context;
    if (reader->at == reader->end) context_fail(context, HONE_ERROR_INVALID, "%s", cause);
    const uint32_t op = reader->at[0] & 0xFFFF;
    const char *name = op < OP_GLSL_BASE ? op_spelling(op) : NULL;
    context_fail(context, HONE_ERROR_INVALID, "%s (Op%s at byte %zu)", cause, name ? name : "code",
                 (size_t)(reader->at - reader->start) * 4);
}

void reader_fail_length(const Reader *reader) {
    const uint32_t count = reader->at[0] >> 16;
    if (!count) reader_fail(reader, "an instruction has a length of 0");
    if (count > (size_t)(reader->end - reader->at)) reader_fail(reader, "the module is truncated");
    const uint32_t op = reader->at[0] & 0xFFFF;
    const bool is_long = op != OpExtInst && count > (uint32_t)op_shapes[op].head + op_shapes[op].required;
    reader_fail(reader, op == OpExtInst ? "the number of operands is wrong"
                        : is_long       ? "there are too many operands"
                                        : "operands are missing");
}

static uint32_t swap_bytes(uint32_t word) {
    return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

// Returns the input as aligned words in the host's byte order.
static const uint32_t *native_words(hone_context *context, const void *input, size_t size) {
    uint32_t magic = 0;
    memcpy(&magic, input, size < 4 ? size : 4);
    if (magic != SPIRV_MAGIC && swap_bytes(magic) != SPIRV_MAGIC)
        context_fail(context, HONE_ERROR_INVALID, "not a SPIR-V or DXIL module: it starts with no known magic number");
    if (size % 4 || size / 4 < HEADER_WORDS)
        context_fail(context, HONE_ERROR_INVALID, "the module is truncated: its %zu bytes are not %s", size,
                     size % 4 ? "a whole number of words" : "a whole header");
    if (size / 4 > UINT32_MAX / 4) context_fail(context, HONE_ERROR_LIMIT, "the module is larger than 4 GiB");
    if (magic == SPIRV_MAGIC && (uintptr_t)input % 4 == 0) return input;
    uint32_t *words = arena_copy(&context->arena, input, size);
    if (magic != SPIRV_MAGIC)
        for (size_t i = 0; i < size / 4; i++) words[i] = swap_bytes(words[i]);
    return words;
}

static void read_header(Reader *reader) {
    Module *module = reader->module;
    hone_context *context = module->context;
    module->version = reader->start[1];
    module->generator = reader->start[2];
    module->next_id = reader->bound = reader->start[3];
    if (module->version < SPIRV_VERSION(1, 0) || module->version > SPIRV_VERSION(1, 6) || module->version & 0xFF)
        context_fail(context, HONE_ERROR_UNSUPPORTED, "SPIR-V version %u.%u is not one of 1.0 to 1.6",
                     module->version >> 16, module->version >> 8 & 0xFF);
    if (!reader->bound) context_fail(context, HONE_ERROR_INVALID, "the header's id bound is 0");
    if (reader->bound > context->limits.id_bound || reader->bound > INT32_MAX)
        context_fail(context, HONE_ERROR_LIMIT, "the id bound of %u is past the limit of %u", reader->bound,
                     context->limits.id_bound);
    reader->dense_count = reader->bound < 2 * module->input_words ? reader->bound : 2 * module->input_words;
    reader->ids = ARENA_ZEROED(module->scratch, IdEntry, reader->dense_count);
    reader->reach = REACH_FIRST_BLOCK;
    reader->entry_reach = REACH_ANYWHERE;
}

// Growing these from nothing would cost a small module more than filling them.
static void reserve_lists(Reader *reader) {
    Module *module = reader->module;
    const uint32_t guess = module->input_words < 1024 ? module->input_words / 8 : 128;
    VECTOR_START(module->arena, module->globals, guess);
    if (guess > module->annotations.capacity) VECTOR_RESERVE(module->arena, module->annotations, guess);
    VECTOR_START(module->scratch, reader->local_checks, guess);
    VECTOR_START(module->scratch, reader->module_checks, 8);
    VECTOR_START(module->scratch, reader->literals, 64);
    VECTOR_START(module->arena, module->capabilities, 16);
    VECTOR_START(module->arena, module->extensions, 8);
    VECTOR_START(module->arena, module->imports, 2);
    VECTOR_START(module->arena, module->settings, 1);
    VECTOR_START(module->arena, module->entry_points, 1);
    VECTOR_START(module->arena, module->modes, 4);
    VECTOR_START(module->arena, module->sources, 4);
    VECTOR_START(module->arena, module->functions, 4);
}

Module *spirv_read(hone_context *context, const void *input, size_t size) {
    const uint32_t *words = native_words(context, input, size);
    Module *module = module_create(context, DIALECT_SPIRV);
    module->input_words = (uint32_t)(size / 4);
    const ArenaMark scratch = arena_mark(module->scratch);
    Reader reader = {.module = module, .start = words, .end = words + size / 4, .at = words + HEADER_WORDS};
    read_header(&reader);
    reserve_lists(&reader);
    read_declarations(&reader);
    check_module(&reader);
    arena_release(module->scratch, scratch);
    return module;
}
