#include <hone.h>
#include <stdio.h>

// usage: optimize < in.spv > out.spv
int main(void) {
    static char input[1 << 24];
    const size_t size = fread(input, 1, sizeof(input), stdin);
    hone_context *context = hone_context_create(NULL);
    hone_options *options = hone_options_create(NULL);
    if (!context || !options || hone_options_add(options, "-O") != HONE_OK) return 1;
    hone_bytes output;
    const hone_status status = hone_optimize(context, input, size, options, &output);
    if (status == HONE_OK)
        (void)fwrite(output.data, 1, output.size, stdout);
    else
        (void)fprintf(stderr, "%s\n", hone_context_message(context));
    hone_options_destroy(options);
    hone_context_destroy(context);
    return status != HONE_OK;
}
