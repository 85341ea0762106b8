#include "dxil/container.h"

// Offsets in the container's header, in a part, and in a part that holds a program.
enum { HEADER_DIGEST = 4, HEADER_VERSION = 20, HEADER_SIZE = 24, HEADER_PART_COUNT = 28, HEADER_OFFSETS = 32 };
enum { PART_HEADER = 8 };
enum { PROGRAM_WORDS = 4, PROGRAM_MAGIC = 8, PROGRAM_OFFSET = 16, PROGRAM_SIZE = 20, PROGRAM_HEADER = 24 };
enum { HASH_DIGEST = 4, HASH_INCLUDES_SOURCE = 1 };

static Part read_part(hone_context *context, Bytes input, uint32_t index, uint32_t count, const Part *previous) {
    const size_t offset = load32(input.data + HEADER_OFFSETS + 4 * (size_t)index);
    if (offset < HEADER_OFFSETS + 4 * (size_t)count)
        context_fail(context, HONE_ERROR_INVALID, "part %u of the container starts inside its header", index + 1);
    if (offset > input.size || input.size - offset < 4)
        context_fail(context, HONE_ERROR_INVALID,
                     "the container is cut short in the header of part %u of %u, after %s%s", index + 1, count,
                     previous ? "part " : "its table of parts", previous ? previous->name : "");
    Part part = {.tag = input.data + offset};
    for (int i = 0; i < 4; i++) part.name[i] = (char)(part.tag[i] >= ' ' && part.tag[i] <= '~' ? part.tag[i] : '?');
    if (input.size - offset < PART_HEADER)
        context_fail(context, HONE_ERROR_INVALID, "the %s part is cut short in its header", part.name);
    part.bytes = (Bytes){part.tag + PART_HEADER, load32(part.tag + 4)};
    const size_t left = input.size - offset - PART_HEADER;
    if (part.bytes.size > left)
        context_fail(context, HONE_ERROR_INVALID, "the %s part is cut short: %zu of its %zu bytes are there", part.name,
                     left, part.bytes.size);
    return part;
}

Container container_read(hone_context *context, Bytes input) {
    if (input.size < HEADER_OFFSETS) context_fail(context, HONE_ERROR_INVALID, "the container's header is cut short");
    const uint32_t major = load32(input.data + HEADER_VERSION) & UINT16_MAX;
    if (major != 1) context_fail(context, HONE_ERROR_UNSUPPORTED, "the container is of version %u, not 1", major);
    const uint32_t size = load32(input.data + HEADER_SIZE), count = load32(input.data + HEADER_PART_COUNT);
    if (size < HEADER_OFFSETS) context_fail(context, HONE_ERROR_INVALID, "the container's header gives a bad size");
    if (input.size > size) input.size = size;
    if (count > (input.size - HEADER_OFFSETS) / 4)
        context_fail(context, HONE_ERROR_INVALID, "the container's header is cut short in its table of parts");
    Part *parts = ARENA_ARRAY(&context->arena, Part, count);
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = read_part(context, input, i, count, i ? &parts[i - 1] : NULL);
        total += PART_HEADER + parts[i].bytes.size;
    }
    if (total > size) context_fail(context, HONE_ERROR_INVALID, "the container's parts overlap");
    if (input.size < size)
        context_fail(context, HONE_ERROR_INVALID,
                     "the container is cut short after its last part: it has %zu of %u bytes", input.size, size);
    return (Container){input, parts, count, false};
}

Part *container_find(const Container *container, const char *name) {
    for (uint32_t i = 0; i < container->part_count; i++)
        if (!memcmp(container->parts[i].tag, name, 4)) return &container->parts[i];
    return NULL;
}

bool part_has_bitcode(const Part *part) {
    return part->bytes.size >= PROGRAM_HEADER && !memcmp(part->bytes.data + PROGRAM_MAGIC, "DXIL", 4);
}

Bytes part_bitcode(hone_context *context, const Part *part) {
    if (!part_has_bitcode(part))
        context_fail(context, HONE_ERROR_INVALID, "the %s part is cut short, or has no program header", part->name);
    const uint64_t offset = PROGRAM_MAGIC + (uint64_t)load32(part->bytes.data + PROGRAM_OFFSET);
    const uint32_t size = load32(part->bytes.data + PROGRAM_SIZE);
    if (offset < PROGRAM_HEADER || offset + size > part->bytes.size)
        context_fail(context, HONE_ERROR_INVALID, "the %s part is cut short: its bitcode does not fit in it",
                     part->name);
    return (Bytes){part->bytes.data + offset, size};
}

static bool same_bytes(Bytes a, Bytes b) { return a.size == b.size && !memcmp(a.data, b.data, a.size); }

void container_set_part(Container *container, Part *part, Bytes bytes) {
    container->changed |= !same_bytes(part->bytes, bytes);
    part->bytes = bytes;
}

static void update_shader_hash(hone_context *context, Container *container, const Part *program, Bytes bitcode) {
    Part *hash = container_find(container, "HASH");
    if (!hash || hash->bytes.size < HASH_DIGEST + DIGEST_SIZE) return;
    if (strcmp(program->name, load32(hash->bytes.data) & HASH_INCLUDES_SOURCE ? "ILDB" : "DXIL") != 0) return;
    uint8_t *bytes = arena_copy(&context->arena, hash->bytes.data, hash->bytes.size);
    md5_digest(bitcode, bytes + HASH_DIGEST);
    container_set_part(container, hash, (Bytes){bytes, hash->bytes.size});
}

void container_set_bitcode(hone_context *context, Container *container, Part *part, Bytes bitcode) {
    if (same_bytes(part_bitcode(context, part), bitcode)) return;
    const size_t size = PROGRAM_HEADER + bitcode.size;
    uint8_t *bytes = arena_alloc(&context->arena, size);
    memcpy(bytes, part->bytes.data, PROGRAM_HEADER);
    store32(bytes + PROGRAM_WORDS, (uint32_t)(size / 4));
    store32(bytes + PROGRAM_OFFSET, PROGRAM_HEADER - PROGRAM_MAGIC);
    store32(bytes + PROGRAM_SIZE, (uint32_t)bitcode.size);
    memcpy(bytes + PROGRAM_HEADER, bitcode.data, bitcode.size);
    container_set_part(container, part, (Bytes){bytes, size});
    update_shader_hash(context, container, part, bitcode);
}

// Sixteen ones tell the runtime to skip its check, and sixteen twos mark a preview shader model. Neither is a digest.
static bool is_bypass(const uint8_t *digest) {
    return (digest[0] == 1 || digest[0] == 2) && !memcmp(digest, digest + 1, DIGEST_SIZE - 1);
}

Bytes container_write(hone_context *context, const Container *container) {
    const Bytes original = container->original;
    if (!container->changed) return (Bytes){arena_copy(&context->arena, original.data, original.size), original.size};
    size_t offset = HEADER_OFFSETS + 4 * (size_t)container->part_count;
    uint64_t size = offset;
    for (uint32_t i = 0; i < container->part_count; i++) size += PART_HEADER + container->parts[i].bytes.size;
    if (size > UINT32_MAX) context_fail(context, HONE_ERROR_LIMIT, "the container would be larger than 4 GiB");
    uint8_t *bytes = arena_alloc(&context->arena, (size_t)size);
    memcpy(bytes, original.data, HEADER_OFFSETS);
    store32(bytes + HEADER_SIZE, (uint32_t)size);
    for (size_t i = 0; i < container->part_count; i++) {
        const Part *part = &container->parts[i];
        store32(bytes + HEADER_OFFSETS + 4 * i, (uint32_t)offset);
        memcpy(bytes + offset, part->tag, 4);
        store32(bytes + offset + 4, (uint32_t)part->bytes.size);
        memcpy(bytes + offset + PART_HEADER, part->bytes.data, part->bytes.size);
        offset += PART_HEADER + part->bytes.size;
    }
    if (!is_bypass(bytes + HEADER_DIGEST))
        container_digest((Bytes){bytes + HEADER_VERSION, offset - HEADER_VERSION}, bytes + HEADER_DIGEST);
    return (Bytes){bytes, offset};
}
