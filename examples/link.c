#include <hone.h>
#include <stdio.h>

enum { MAX_STAGES = 5, MAX_BYTES = 1 << 22 };

// usage: link STAGE.spv STAGE.spv...
// Says what linking saves. An engine would pass each result.stages[i].module to vkCreateShaderModule.
int main(int argc, char **argv) {
    static char inputs[MAX_STAGES][MAX_BYTES];
    hone_bytes modules[MAX_STAGES];
    size_t count = 0;
    for (char **path = argv + 1; path < argv + argc; path++, count++) {
        FILE *file = count < MAX_STAGES ? fopen(*path, "rb") : NULL;
        if (!file) {
            (void)fprintf(stderr, "%s: cannot read it, or there are too many stages\n", *path);
            return 1;
        }
        modules[count] = (hone_bytes){inputs[count], fread(inputs[count], 1, MAX_BYTES, file)};
        (void)fclose(file);
    }

    hone_context *context = hone_context_create(NULL);
    hone_options *options = hone_options_create(NULL);
    if (!context || !options) return 1;
    hone_link_result result;
    const hone_status status = hone_link(context, modules, count, options, HONE_LINK_PACK, &result);
    if (status != HONE_OK)
        (void)fprintf(stderr, "%s: %s\n", count ? argv[1 + result.failed] : "link", hone_context_message(context));
    for (size_t i = 0; status == HONE_OK && i < count; i++) {
        const hone_linked_stage *stage = &result.stages[i];
        printf("%s: %zu -> %zu bytes, %u -> %u output locations\n", stage->stage, modules[i].size, stage->module.size,
               stage->before.locations, stage->after.locations);
    }
    for (size_t i = 0; i < result.unused_count; i++)
        printf("unused %s: %s\n", result.unused[i].is_attribute ? "attribute" : "descriptor", result.unused[i].name);

    hone_options_destroy(options);
    hone_context_destroy(context);
    return status != HONE_OK;
}
