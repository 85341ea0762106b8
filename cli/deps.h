// The formats of `hone deps`. Each adds what it says about one module to the job's output.
#ifndef HONE_CLI_DEPS_H
#define HONE_CLI_DEPS_H

#include "report.h"

// Runs `input` through HONE_VIEW_INDEX and then the entry point's inputs.
#define FOR_SOURCES(input, entry_point)                                                                                \
    for (uint32_t input = HONE_VIEW_INDEX; (input) == HONE_VIEW_INDEX || (input) < (entry_point)->input_count;         \
         (input) = (input) == HONE_VIEW_INDEX ? 0 : (input) + 1)

// `among_others` says that the output will hold several modules.
typedef void DepsFormat(Job *job, const hone_deps *deps, bool among_others);

DepsFormat format_deps_text, format_deps_json, format_deps_sets, format_deps_words, format_deps_dot;

// Shows the chains to the outputs that `output` names, from the sources that `source` does or from all if it is NULL.
void explain_outputs(Job *job, const hone_deps *deps, const char *output, const char *source);

#endif
