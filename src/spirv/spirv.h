// Reading and writing SPIR-V.
#ifndef HONE_SPIRV_SPIRV_H
#define HONE_SPIRV_SPIRV_H

#include "ir/ir.h"

#define SPIRV_MAGIC 0x07230203U

// Reads a module into the context's arena. It may point into `input`, which must outlive it. Each function with a body
// comes with its control-flow analysis. Storage classes and operand types are not checked, since input to legalisation
// is illegal on purpose.
Module *spirv_read(hone_context *context, const void *input, size_t size);

typedef struct WriteOptions {
    bool keep_ids;    // or else number them from 1
    bool strip_debug; // names, source, lines and the debug instruction sets
    bool drop_unused; // types, constants, variables and imports that nothing needs
    bool keep_bindings, keep_interface, keep_spec_constants; // exceptions to drop_unused
} WriteOptions;

// From version 1.4 on, adds to each entry point's interface the variables that it uses.
hone_bytes spirv_write(Module *module, WriteOptions options);

// Does this input or output of a stage have an outer array, with an element for each vertex or primitive?
bool has_vertex_array(const Module *module, const Inst *variable, uint32_t model);

#endif
