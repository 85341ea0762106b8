// Joins the container to the bitcode inside it.
#include "dxil/module.h"
#include "dxil/psv.h"

static bool starts_as(Bytes input, const char *magic) {
    return input.size && !memcmp(input.data, magic, input.size < 4 ? input.size : 4);
}

bool dxil_recognise(const void *input, size_t size) {
    return starts_as((Bytes){input, size}, "DXBC") || starts_as((Bytes){input, size}, "BC\xC0\xDE");
}

static Part *find_program(hone_context *context, const Container *container, bool want_lines) {
    Part *code = container_find(container, "DXIL"), *debug = container_find(container, "ILDB");
    if (debug && (want_lines || !code)) return debug;
    if (code) return code;
    if (container_find(container, "SHEX") || container_find(container, "SHDR"))
        context_fail(context, HONE_ERROR_UNSUPPORTED,
                     "this is an old DXBC shader (shader model 5.1 or earlier) without DXIL; compile it with DXC");
    context_fail(context, HONE_ERROR_UNSUPPORTED, "the container has no DXIL part, so it holds no shader");
}

Module *part_read(hone_context *context, const Part *part) {
    char subject[] = "the .... part";
    memcpy(subject + 4, part->name, 4);
    return bitcode_read(context, part_bitcode(context, part), subject);
}

Module *dxil_read(hone_context *context, const void *input, size_t size, bool want_lines) {
    const Bytes bytes = {input, size};
    const bool in_container = starts_as(bytes, "DXBC");
    const Container container = in_container ? container_read(context, bytes) : (Container){0};
    Module *module = in_container ? part_read(context, find_program(context, &container, want_lines))
                                  : bitcode_read(context, bytes, "the module");
    dxil_of(module)->container = container;
    program_read(module);
    psv_read_dynamic_masks(module);
    return module;
}

hone_bytes dxil_write(Module *module) {
    Container *container = &dxil_of(module)->container;
    Bytes bytes = bitcode_write(module);
    if (container->original.size) {
        container_set_bitcode(module->context, container, find_program(module->context, container, false), bytes);
        bytes = container_write(module->context, container);
    }
    return (hone_bytes){bytes.data, bytes.size};
}
