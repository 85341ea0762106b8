// Writes the result, and applies the flags that must see it as it will be.
#include "passes/common.h"

hone_bytes finish_module(Module *module, const hone_options *options) {
    WriteOptions writing = {.keep_ids = !options->step_count && !options->compact_ids,
                            .strip_debug = options->strip_debug,
                            .drop_unused = options->engines & ENGINE_DROP_UNUSED,
                            .keep_bindings = options->preserve_bindings,
                            .keep_interface = options->preserve_interface,
                            .keep_spec_constants = options->preserve_spec_constants};
    if (options->step_count && module->extensions.count) decorate_processed_images(module);
    if (!options->trim_capabilities && !options->canonical_ids) return spirv_write(module, writing);

    // Only the writer knows which declarations stay, and in what order.
    if (options->step_count || options->strip_debug) {
        WriteOptions draft = writing;
        draft.strip_debug &= !options->canonical_ids; // names make the better hashes
        const hone_bytes words = spirv_write(module, draft);
        module = spirv_read(module->context, words.data, words.size);
    }
    if (options->trim_capabilities) trim_capabilities(module);
    if (options->canonical_ids) canonicalize_ids(module);
    writing.keep_ids |= options->canonical_ids;
    return spirv_write(module, writing);
}
