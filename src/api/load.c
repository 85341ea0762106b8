#include "api/load.h"

#include "dxil/dxil.h"
#include "dxil/queries.h"
#include "spirv/queries.h"
#include "spirv/spirv.h"

static Module *load(hone_context *context, const void *input, size_t size, bool want_lines) {
    if (size == 0) context_fail(context, HONE_ERROR_INVALID, "the file is empty");
    if (size > context->limits.input_bytes)
        context_fail(context, HONE_ERROR_LIMIT, "the module has %zu bytes, past the limit of %zu", size,
                     context->limits.input_bytes);
    return dxil_recognise(input, size) ? dxil_read(context, input, size, want_lines) : spirv_read(context, input, size);
}

Module *module_load(hone_context *context, const void *input, size_t size) { return load(context, input, size, false); }

Module *module_load_with_lines(hone_context *context, const void *input, size_t size) {
    return load(context, input, size, true);
}

const Queries *module_queries(const Module *module) {
    return module->dialect == DIALECT_DXIL ? &dxil_queries : &spirv_queries;
}
