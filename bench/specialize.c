// Times specialising one module. Prints a line for each specialiser:
//   name <TAB> nanoseconds to prepare <TAB> nanoseconds for each set of values...
// A figure is 0 where it failed. specialize.py makes reports of these lines.
#define _GNU_SOURCE
#include "specializer.h"
#include "support.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_SET = 3, BATCHES = 7, CALLS_PER_BATCH = 20, NAME_SIZE = 32 };

static Values parse_values(const char *text) {
    Values values = {0};
    for (char *end = NULL; *text; text = end, values.count++) {
        if (values.count == MAX_VALUES) errx(EXIT_ERROR, "more than %d values", MAX_VALUES);
        values.ids[values.count] = (uint32_t)strtoul(text, &end, 10);
        if (*end != ':') errx(EXIT_ERROR, "'%s' is not ID:WORD", text);
        values.words[values.count] = (uint32_t)strtoul(end + 1, &end, 10);
    }
    return values;
}

// Reading the clock takes about as long as the shortest calls, so they are timed in batches.
static uint64_t time_calls(const Specializer *specializer, void *session, Words *output) {
    uint64_t best = UINT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        const uint64_t start = thread_nanoseconds();
        for (int call = 0; call < CALLS_PER_BATCH; call++)
            if (!specializer->run(session, output)) return 0;
        const uint64_t elapsed = thread_nanoseconds() - start;
        if (elapsed < best) best = elapsed;
    }
    return best / CALLS_PER_BATCH;
}

static void measure(const Specializer *specializer, Words input, int argc, char **argv) {
    const uint64_t start = thread_nanoseconds();
    void *session = specializer->prepare(input);
    printf("%s\t%" PRIu64, specializer->name, session ? thread_nanoseconds() - start : 0);
    for (int i = FIRST_SET; session && i < argc; i++) {
        const Values values = parse_values(argv[i]);
        specializer->choose(session, &values);
        Words output = {0};
        const uint64_t nanoseconds = time_calls(specializer, session, &output);
        printf("\t%" PRIu64, nanoseconds);
        char name[NAME_SIZE];
        (void)snprintf(name, sizeof(name), "%d.spv", i - FIRST_SET);
        if (nanoseconds) save_module(argv[2], specializer->name, name, output);
    }
    puts("");
    (void)fflush(stdout);
    if (session) specializer->close(session);
}

int main(int argc, char **argv) {
    if (argc <= FIRST_SET)
        errx(EXIT_ERROR, "usage: hone-measure-specialize FILE FOLDER \"ID:WORD ...\"...\n"
                         "The output for set N goes to FOLDER/SPECIALISER/N.spv.");
    size_t count = 0;
    uint32_t *words = read_module(argv[1], &count);
    measure(&hone_specializer, (Words){words, count}, argc, argv);
#ifdef WITH_RE_SPIRV
    measure(&peer_specializer, (Words){words, count}, argc, argv);
#endif
    free(words);
    return 0;
}
