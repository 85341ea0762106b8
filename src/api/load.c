#include "api/load.h"

#include "spirv/spirv.h"

Module *module_load(hone_context *context, const void *input, size_t size) {
    if (size == 0) context_fail(context, HONE_ERROR_INVALID, "the file is empty");
    if (size > context->limits.input_bytes)
        context_fail(context, HONE_ERROR_LIMIT, "the module has %zu bytes, past the limit of %zu", size,
                     context->limits.input_bytes);
    return spirv_read(context, input, size);
}
