// Times the optimisers on each file in one process, and prints a line for each pair:
//   optimiser <TAB> nanoseconds <TAB> peak heap bytes <TAB> file
// Both figures are 0 where the optimiser refused the file. compare.py makes reports of these lines.
#define _GNU_SOURCE
#include "heap.h"
#include "support.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FLAGS = 256, CONTENDER_COUNT = 3 };

static const char usage[] =
    "usage: hone-measure [--hone=FLAGS] [--spirv-opt=FLAGS] [--re-spirv=] [--runs=N] [--save=FOLDER] FILE...\n"
    "Runs the optimisers that are given flags; outputs go to FOLDER/OPTIMISER/.";

typedef struct {
    const Optimiser *optimiser;
    bool entered;
    const char *flags[MAX_FLAGS];
    size_t flag_count;
} Contender;

static void enter(Contender *contender, char *flags) {
    contender->entered = true;
    for (const char *flag = strtok(flags, " "); flag; flag = strtok(NULL, " ")) {
        if (contender->flag_count == MAX_FLAGS) errx(EXIT_ERROR, "more than %d flags", MAX_FLAGS);
        contender->flags[contender->flag_count++] = flag;
    }
}

// What a run that does nothing would be said to take: reading this clock is a system call.
static uint64_t clock_cost(void) {
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 100; i++) {
        const uint64_t start = thread_nanoseconds(), elapsed = thread_nanoseconds() - start;
        if (elapsed < least) least = elapsed;
    }
    return least;
}

// The first run, on a new session, gives the memory figure and is not timed, since counting slows allocation.
static void measure(Contender *contender, const char *path, Words input, long runs, const char *save_folder) {
    const Optimiser *optimiser = contender->optimiser;
    Words output = {0};
    heap_watch_start();
    void *session = optimiser->open((Flags){contender->flags, contender->flag_count});
    if (!session) errx(EXIT_ERROR, "cannot start %s", optimiser->name);
    bool succeeded = optimiser->run(session, input, &output);
    size_t peak_bytes = heap_watch_stop();

    uint64_t best = UINT64_MAX;
    for (long run = 0; run < runs && succeeded; run++) {
        if (optimiser->prepare) optimiser->prepare(session);
        uint64_t start = thread_nanoseconds();
        succeeded = optimiser->run(session, input, &output);
        uint64_t elapsed = thread_nanoseconds() - start;
        if (elapsed < best) best = elapsed;
    }
    const uint64_t overhead = clock_cost();
    if (best > overhead) best -= overhead;
    if (!succeeded) warnx("%s: %s failed", path, optimiser->name);
    if (succeeded && save_folder) save_module(save_folder, optimiser->name, path, output);
    optimiser->close(session);
    printf("%s\t%" PRIu64 "\t%zu\t%s\n", optimiser->name, succeeded ? best : 0, succeeded ? peak_bytes : 0, path);
    fflush(stdout); // if the next run crashes, the reader can tell which it was
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        {"hone", required_argument, NULL, 'h'},     {"spirv-opt", required_argument, NULL, 'p'},
        {"re-spirv", required_argument, NULL, 'e'}, {"runs", required_argument, NULL, 'r'},
        {"save", required_argument, NULL, 's'},     {0}};
    Contender contenders[CONTENDER_COUNT] = {{.optimiser = &hone_optimiser}, {.optimiser = &peer_optimiser}};
    const char *save_folder = NULL;
    long runs = 1;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'h': enter(&contenders[0], optarg); break;
        case 'p': enter(&contenders[1], optarg); break;
#ifdef WITH_RE_SPIRV
        case 'e':
            contenders[2].optimiser = &re_spirv_optimiser;
            enter(&contenders[2], optarg);
            break;
#else
        case 'e': errx(EXIT_ERROR, "this build has no re-spirv: configure it with HONE_RE_SPIRV_LIBRARY");
#endif
        case 'r': runs = strtol(optarg, NULL, 10); break;
        case 's': save_folder = optarg; break;
        default: errx(EXIT_ERROR, "%s", usage);
        }
    }
    if (runs < 1 || optind == argc || !(contenders[0].entered || contenders[1].entered)) errx(EXIT_ERROR, "%s", usage);

    for (int i = optind; i < argc; i++) {
        size_t count = 0;
        uint32_t *words = read_module(argv[i], &count);
        for (Contender *contender = contenders; contender < contenders + CONTENDER_COUNT; contender++)
            if (contender->entered) measure(contender, argv[i], (Words){words, count}, runs, save_folder);
        free(words);
    }
    return 0;
}
