// Findings as hone's own JSON and as SARIF 2.1.0. Both gather {"findings": [...], "errors": [...]} first.
#include "lint.h"

#include "json/json.h"

#include <ctype.h>
#include <string.h>

static json_t *optional_text(const char *text) { return text ? json_text(text) : json_null(); }

// Takes the text out of `message`.
static json_t *take_text(Text *message) {
    json_t *string = json_text(message->size ? message->data : "");
    text_free(message);
    *message = (Text){0};
    return string;
}

static void gather(Job *job, void **document) {
    if (!*document) *document = must_have(json_pack("{s[] s[]}", "findings", "errors"));
    if (job->result) json_array_extend(json_object_get(*document, "findings"), job->result);
    json_decref(job->result);
    if (job->status != EXIT_ERROR) return;
    Text message = {0};
    text_add_bytes(&message, job->err.data, strcspn(job->err.data, "\n"));
    json_array_append_new(json_object_get(*document, "errors"),
                          json_pack("{so so}", "module", json_text(job->path), "message", take_text(&message)));
}

// ---- JSON ----

static json_t *place_json(const hone_place *place, Text *message) {
    return json_pack("{so so sI sI so so so sI sI}", "message", take_text(message), "file", optional_text(place->file),
                     "line", (json_int_t)place->line, "column", (json_int_t)place->column, "source",
                     optional_text(place->source), "function", json_text(place->function), "operation",
                     json_text(place->operation), "id", (json_int_t)place->id, "block", (json_int_t)place->block);
}

static void *describe_as_json(const Job *job, hone_findings findings) {
    json_t *list = json_array();
    Text message = {0};
    for (const hone_finding *finding = findings.items; finding < findings.items + findings.count; finding++) {
        json_t *chain = json_array();
        for (uint32_t i = 0; i < finding->chain.step_count; i++) {
            add_step_message(&message, finding, i);
            json_array_append_new(chain, place_json(&finding->chain.steps[i].place, &message));
        }
        add_finding_message(&message, finding);
        json_t *object = json_pack("{so ss}", "module", json_text(job->path), "check", check_of(finding)->name);
        json_object_update_new(object, place_json(&finding->gradient, &message));
        json_object_update_new(object, json_pack("{so ss}", "chain", chain, "remedy", finding_remedy(finding)));
        json_array_append_new(list, object);
    }
    return list;
}

static void print_as_json(void *document) { print_json(document); }

const LintDocument lint_json = {describe_as_json, gather, print_as_json};

// ---- SARIF ----

static json_t *artifact(const char *path) {
    Text uri = {0};
    const bool has_drive = isalpha((unsigned char)path[0]) && path[1] == ':' && (path[2] == '/' || path[2] == '\\');
    text_add(&uri, has_drive ? "file:///" : path[0] == '/' ? "file://" : "");
    for (const char *c = path; *c; c++) {
        const bool is_plain =
            (*c > 0 && isalnum((unsigned char)*c)) || strchr("/-._~", *c) || (has_drive && c == path + 1);
        text_format(&uri, is_plain ? "%c" : *c == '\\' ? "/" : "%%%02X", (unsigned char)*c);
    }
    return json_pack("{so}", "uri", take_text(&uri));
}

// In a message, brackets would start a link and braces a placeholder.
static json_t *sarif_message(Text *message) {
    Text escaped = {0};
    for (const char *c = message->data; *c; c++)
        text_format(&escaped, strchr("[]", *c) ? "\\%c" : strchr("{}", *c) ? "%c%c" : "%c", *c, *c);
    message->size = 0;
    return json_pack("{so}", "text", take_text(&escaped));
}

static json_t *sarif_location(const Job *job, const hone_place *place) {
    json_t *region = place->file ? json_pack("{sI}", "startLine", (json_int_t)place->line) : NULL;
    if (region && place->column) json_object_set_new(region, "startColumn", json_integer(place->column));
    if (region && place->source)
        json_object_set_new(region, "snippet", json_pack("{so}", "text", json_text(place->source)));
    return json_pack("{s{so so*} s[{so ss}] s{so sI sI}}", "physicalLocation", "artifactLocation",
                     artifact(place->file ? place->file : job->path), "region", region, "logicalLocations", "name",
                     json_text(place->function), "kind", "function", "properties", "operation",
                     json_text(place->operation), "id", (json_int_t)place->id, "block", (json_int_t)place->block);
}

static json_t *flow_step(const Job *job, const hone_place *place, Text *message) {
    json_t *location = sarif_location(job, place);
    json_object_set_new(location, "message", sarif_message(message));
    return json_pack("{so}", "location", location);
}

static void *describe_as_sarif(const Job *job, hone_findings findings) {
    json_t *list = json_array();
    Text message = {0};
    for (const hone_finding *finding = findings.items; finding < findings.items + findings.count; finding++) {
        json_t *steps = json_array();
        for (uint32_t i = 0; i < finding->chain.step_count; i++) {
            add_step_message(&message, finding, i);
            json_array_append_new(steps, flow_step(job, &finding->chain.steps[i].place, &message));
        }
        add_finding_message(&message, finding);
        json_array_append_new(steps, flow_step(job, &finding->gradient, &message));
        add_finding_message(&message, finding);
        text_format(&message, "; %s.", finding_remedy(finding));
        json_array_append_new(list, json_pack("{ss si ss so so s[o] s[{s[{so}]}]}", "ruleId", check_of(finding)->name,
                                              "ruleIndex", (int)(check_of(finding) - checks), "level", "warning",
                                              "message", sarif_message(&message), "analysisTarget", artifact(job->path),
                                              "locations", sarif_location(job, &finding->gradient), "codeFlows",
                                              "threadFlows", "locations", steps));
    }
    text_free(&message);
    return list;
}

static void print_as_sarif(void *document) {
    json_t *rules = json_array(), *notifications = json_array();
    for (const Check *check = checks; check < checks + CHECK_COUNT; check++)
        json_array_append_new(rules, json_pack("{ss s{ss} s{sb}}", "id", check->name, "shortDescription", "text",
                                               check->summary, "defaultConfiguration", "enabled", check == checks));
    const json_t *errors = json_object_get(document, "errors");
    Text message = {0};
    for (size_t i = 0; i < json_array_size(errors); i++) {
        text_add(&message, json_string_value(json_object_get(json_array_get(errors, i), "message")));
        json_array_append_new(notifications,
                              json_pack("{ss so}", "level", "error", "message", sarif_message(&message)));
    }
    text_free(&message);
    print_json(json_pack("{ss ss s[{s{s{ss ss so}} s[{sb so}] sO}]}", "$schema",
                         "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
                         "version", "2.1.0", "runs", "tool", "driver", "name", "hone", "version", hone_version(),
                         "rules", rules, "invocations", "executionSuccessful", !json_array_size(errors),
                         "toolExecutionNotifications", notifications, "results",
                         json_object_get(document, "findings")));
    json_decref(document);
}

const LintDocument lint_sarif = {describe_as_sarif, gather, print_as_sarif};
