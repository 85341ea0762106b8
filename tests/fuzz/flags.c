/* Reads any bytes as an -Oconfig file, and optimises a small shader with the flags if they are accepted. */
#define _GNU_SOURCE
#include <getopt.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "command.h"
#include "files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The platform layer refers to it, and nothing here calls it. */
int run_program(int count, char **words) { return count && words; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Option options[] = {
        {"output", 'o', "FILE", ""}, {"stats", 0, "[text|json]", ""}, {"quiet", 'q', NULL, ""}, {0}};
    static const Command command = {.name = "opt", .options = options, .takes_optimizer_flags = true};
    static Text shader;
    if (!shader.size && read_file(HONE_TEST_DATA "/../../examples/lights.frag.spv", NULL, SIZE_MAX / 2, &shader))
        abort();

    const int file = memfd_create("flags", 0);
    if (write(file, data, size) != (ssize_t)size) abort();
    Text word = {0};
    text_format(&word, "-Oconfig=/proc/self/fd/%d", file);
    Arguments arguments;
    optind = 0; /* makes getopt_long start afresh */
    if (arguments_parse(&arguments, &command, 1, &word.data)) {
        hone_context *context = hone_context_create(NULL);
        hone_bytes output;
        if (hone_optimize(context, shader.data, shader.size, arguments.options, &output) == HONE_ERROR_INTERNAL)
            abort();
        hone_context_destroy(context);
    }
    arguments_free(&arguments);
    text_free(&word);
    close(file);
    return 0;
}
