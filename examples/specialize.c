#include <hone.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_VALUES = 64 };

typedef union Value {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
} Value;

// Reads ID:HEX. The number of digits gives the size, so 3:3f800000 sets constant 3 to the float 1.
static int read_value(const char *text, hone_spec_entry *entry, Value *value) {
    char *end = NULL;
    entry->id = (uint32_t)strtoul(text, &end, 10);
    if (*end != ':') return 0;
    entry->size = strlen(end + 1) / 2;
    value->u64 = strtoull(end + 1, &end, 16);
    if (entry->size == 1) value->u8 = (uint8_t)value->u64;
    if (entry->size == 2) value->u16 = (uint16_t)value->u64;
    if (entry->size == 4) value->u32 = (uint32_t)value->u64;
    return !*end;
}

// usage: specialize ID:HEX... < in.spv > out.spv
int main(int argc, char **argv) {
    hone_spec_entry entries[MAX_VALUES];
    Value values[MAX_VALUES];
    hone_spec_info info = {0, entries, sizeof(values), values};
    for (int i = 1; i < argc; i++, info.entry_count++) {
        if (i > MAX_VALUES || !read_value(argv[i], &entries[i - 1], &values[i - 1])) {
            (void)fputs("usage: specialize ID:HEX... < in.spv > out.spv\n", stderr);
            return 1;
        }
        entries[i - 1].offset = info.entry_count * (uint32_t)sizeof(Value);
    }

    static char input[1 << 24];
    const size_t size = fread(input, 1, sizeof(input), stdin);
    hone_context *context = hone_context_create(NULL);
    hone_options *options = hone_options_create(NULL);
    if (!context || !options) return 1;

    // Once for each module.
    hone_prepared *prepared = NULL;
    hone_status status = hone_prepare(context, input, size, options, &prepared);
    hone_options_destroy(options);

    // Once for each pipeline, on any thread that has a context of its own.
    hone_bytes output;
    if (status == HONE_OK) status = hone_specialize(context, prepared, &info, &output);
    if (status == HONE_OK)
        (void)fwrite(output.data, 1, output.size, stdout);
    else
        (void)fprintf(stderr, "%s\n", hone_context_message(context));

    hone_prepared_destroy(prepared);
    hone_context_destroy(context);
    return status != HONE_OK;
}
