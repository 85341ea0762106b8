// What the formats of `hone lint` share.
#ifndef HONE_CLI_LINT_H
#define HONE_CLI_LINT_H

#include "report.h"

typedef struct Check {
    hone_check bit;
    const char *name, *summary;
} Check;

enum { CHECK_COUNT = 2 };
extern const Check checks[CHECK_COUNT];

static inline const Check *check_of(const hone_finding *finding) { return &checks[finding->check != checks[0].bit]; }

// Each adds a sentence without a full stop. The names in it are escaped.
void add_finding_message(Text *text, const hone_finding *finding);
void add_step_message(Text *text, const hone_finding *finding, uint32_t step);
const char *finding_remedy(const hone_finding *finding);

// A format that gathers all findings into one document.
typedef struct LintDocument {
    void *(*describe)(const Job *job, hone_findings findings); // on the job's thread, for Job.result
    void (*gather)(Job *job, void **document);                 // in order, for failed jobs too; it starts as NULL
    void (*print)(void *document);                             // and frees it
} LintDocument;

extern const LintDocument lint_json, lint_sarif;

#endif
