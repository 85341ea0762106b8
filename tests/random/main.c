/* hone-random: optimises seeded random programs, and shrinks those that go wrong. See docs/testing.md. */
#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

enum { MAX_CUTS = 4096, MAX_KINDS = 64, KIND_SIZE = 48 };

static const char usage[] = "usage: hone-random [OPTION...] [COMPUTE | VERTEX FRAGMENT]\n"
                            "Given modules that it once wrote, it checks those on the data of each seed.\n"
                            "  --first N      the first seed (1)\n"
                            "  --count N      how many programs (1000)\n"
                            "  --flags FLAGS  use these flags, separated by spaces, and not random ones\n"
                            "  --without MASK leave out these features of program.h\n"
                            "  --properties   also check reading back, a second run, ids, order and rounding modes\n"
                            "  --stop         stop at the first fault\n"
                            "  --shrink DIR   shrink the first fault of each kind, and write it there\n"
                            "  --export DIR   write every program there, with its buffers before and after";

/* The start of a message without its numbers, which tells one fault from another. */
typedef struct Kind {
    char text[KIND_SIZE];
} Kind;

static Kind kind_of(const char *fault) {
    Kind kind = {0};
    const char *end = fault && strstr(fault, ": word") ? strstr(fault, ": word") : NULL;
    for (uint32_t size = 0; fault && *fault && fault != end && size < KIND_SIZE - 1; fault++)
        if (!isdigit((unsigned char)*fault)) kind.text[size++] = *fault;
    return kind;
}

static bool still_fails(Trial trial, Kind kind) {
    const Kind now = kind_of(check(trial).fault);
    pool_release();
    return !strcmp(now.text, kind.text);
}

/* Tries to cut each part, and keeps the cuts after which the fault is still there. */
static Trial shrink(Trial trial, Kind kind) {
    static uint32_t cuts[MAX_CUTS];
    trial.plan.cuts = (Words){cuts, 0, MAX_CUTS};
    for (bool progress = true; progress;) {
        progress = false;
        for (uint32_t i = 0; trial.plan.cuts.count < MAX_CUTS;) {
            const Words parts = generate(trial.plan).parts;
            if (i >= parts.count) break;
            cuts[trial.plan.cuts.count++] = parts.at[i];
            const bool kept = still_fails(trial, kind);
            progress |= kept;
            trial.plan.cuts.count -= !kept;
            i += !kept;
        }
    }
    return trial;
}

static void write_program(const char *folder, uint64_t seed, const Program *program, const char *suffix) {
    for (uint32_t i = 0; i < program->stage_count; i++) {
        const char *stage = program->stage_count == 1 ? "comp" : i ? "frag" : "vert";
        write_words(format("%s/%" PRIu64 ".%s%s.spv", folder, seed, stage, suffix), program->stages[i]);
    }
}

static void export_program(const char *folder, uint64_t seed, const Outcome *outcome) {
    Words words = {0};
    for (uint32_t i = 0; i < BINDINGS * BUFFER_WORDS; i++)
        words_add(&words, initial_word(seed, i / BUFFER_WORDS, i % BUFFER_WORDS));
    for (uint32_t i = 0; i < BINDINGS * BUFFER_WORDS; i++)
        words_add(&words, (uint32_t)outcome->world->buffers[i / BUFFER_WORDS][i % BUFFER_WORDS].bits);
    write_words(format("%s/%" PRIu64 ".buffers", folder, seed), words);
    write_program(folder, seed, &outcome->before, "");
}

static bool is_new(Kind kind) {
    static Kind seen[MAX_KINDS];
    for (uint32_t i = 0; i < MAX_KINDS; i++) {
        if (!strcmp(seen[i].text, kind.text)) return false;
        if (seen[i].text[0]) continue;
        seen[i] = kind;
        return true;
    }
    return false;
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        {"first", 1, NULL, 'f'},   {"count", 1, NULL, 'c'},      {"flags", 1, NULL, 'l'},
        {"without", 1, NULL, 'w'}, {"stop", 0, NULL, 't'},       {"shrink", 1, NULL, 's'},
        {"export", 1, NULL, 'e'},  {"properties", 0, NULL, 'p'}, {0}};
    Trial trial = {.plan.seed = 1};
    uint64_t count = 1000, done = 0, faults = 0, words = 0, digest = 0;
    const char *shrunk = NULL, *exported = NULL;
    bool stop = false;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'f': trial.plan.seed = strtoull(optarg, NULL, 0); break;
        case 'c': count = strtoull(optarg, NULL, 0); break;
        case 'l': trial.flags = optarg; break;
        case 'w': trial.plan.without = (uint32_t)strtoul(optarg, NULL, 0); break;
        case 'p': trial.properties = true; break;
        case 't': stop = true; break;
        case 's': shrunk = optarg; break;
        case 'e': exported = optarg; break;
        default: die("%s", usage);
        }
    }
    trial.files = argv + optind;
    trial.file_count = (uint32_t)(argc - optind);
    if (trial.file_count > 2) die("%s", usage);
    if (trial.flags && !strstr(trial.flags, "--legalize-hlsl")) trial.plan.without |= WITH_ALIASES;
    setvbuf(stdout, NULL, _IOLBF, 0);
    prepare_checks();
    for (; done < count && !(stop && faults); done++, trial.plan.seed++, pool_release()) {
        Outcome outcome = check(trial);
        words += outcome.before.stages[0].count + outcome.before.stages[1].count;
        for (uint32_t i = 0; i < outcome.after.stage_count; i++)
            for (uint32_t k = 0; k < outcome.after.stages[i].count; k++)
                digest = mix(digest, outcome.after.stages[i].at[k]);
        if (exported) export_program(exported, trial.plan.seed, &outcome);
        if (!outcome.fault) continue;
        faults++;
        printf("seed %" PRIu64 " (%s): %.*s\n", trial.plan.seed, outcome.flags + strspn(outcome.flags, " "),
               (int)strcspn(outcome.fault, "\n"), outcome.fault);
        if (!shrunk || !strcmp(outcome.fault, "it hangs") || !is_new(kind_of(outcome.fault))) continue;
        outcome = check(shrink(trial, kind_of(outcome.fault)));
        printf("  shrunk to %u words: %s\n", outcome.before.stages[0].count + outcome.before.stages[1].count,
               outcome.fault);
        write_program(shrunk, trial.plan.seed, &outcome.before, "");
        write_program(shrunk, trial.plan.seed, &outcome.after, ".out");
    }
    printf("outputs hash to %016" PRIx64 "\n", digest);
    printf("%" PRIu64 " programs of %" PRIu64 " words on average, %" PRIu64 " faults, %.1f CPU seconds\n", done,
           words / MAX(done, 1), faults, cpu_seconds());
    return faults != 0;
}
