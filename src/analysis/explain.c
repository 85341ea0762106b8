#include "analysis/explain.h"

#include "ir/annotations.h"

struct SourceFile {
    const Inst *string;
    const char *name;
    VECTOR(const char *) lines; // NULL for one that the text lacks
};

// glslang puts a few lines of its own before the text, and ends them with "#line 1". After any other #line the numbers
// may be another file's, so no more is quoted.
static void split_lines(Arena *arena, SourceFile *file, const char *source) {
    char *text = arena_copy(arena, source, strlen(source) + 1);
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
    const bool has_preamble = strncmp(text, "// OpModuleProcessed", 20) == 0;
    for (bool started = !has_preamble; text;) {
        char *line = text;
        text = strchr(text, '\n');
        if (text) *text++ = '\0';
        const size_t length = strlen(line);
        if (length && line[length - 1] == '\r') line[length - 1] = '\0';
        const bool renumbers = strncmp(line + strspn(line, " \t"), "#line", 5) == 0;
        if (started && renumbers) return;
        if (started) VECTOR_PUSH(arena, file->lines, line);
        started |= renumbers;
    }
}

static const SourceFile *file_of(Explainer *explainer, const Inst *string) {
    Module *module = explainer->module;
    for (uint32_t i = explainer->files.count; i--;)
        if (explainer->files.items[i]->string == string) return explainer->files.items[i];
    SourceFile *file = ARENA_ZEROED(module->arena, SourceFile, 1);
    file->string = string;
    file->name = string_unpack(module, literals_from(string, 0));
    const char *source = explainer->queries->source(module, string);
    if (source) split_lines(module->arena, file, source);
    VECTOR_PUSH(module->arena, explainer->files, file);
    return file;
}

static bool has_line(const Module *module, const Inst *inst) {
    return location_of(module, inst) && location_of(module, inst)->line;
}

const char *function_name(Module *module, const Function *function) {
    const ArenaMark mark = arena_mark(module->arena);
    const char *name = name_of(module, function->inst, NO_MEMBER);
    if (!name) return NULL;
    char kept[256]; // a name that spells out a large struct is not worth its memory
    const size_t length = strcspn(name, "(") < sizeof(kept) ? strcspn(name, "(") : sizeof(kept) - 1;
    memcpy(kept, name, length);
    kept[length] = '\0';
    arena_release(module->arena, mark);
    return length ? arena_copy(module->arena, kept, length + 1) : NULL;
}

hone_place explain_place(Explainer *explainer, const Inst *inst) {
    Module *module = explainer->module;
    const Inst *function = inst->block->function->inst;
    hone_place place = {.operation = explainer->queries->spelling(module, inst),
                        .function = function_name(module, inst->block->function),
                        .id = inst->type == module->no_type || inst->type->op == OpTypeVoid ? 0 : inst->id,
                        .block = inst->block->label->id};
    if (!place.function) {
        Text name = {0};
        text_append(module->arena, &name, "%%%u", function->id);
        place.function = name.items;
    }
    const Location *location = location_of(module, inst);
    if (!has_line(module, inst)) return place;
    const SourceFile *file = file_of(explainer, location->file);
    place.file = file->name;
    place.line = location->line;
    place.column = location->column;
    place.source = location->line <= file->lines.count ? file->lines.items[location->line - 1] : NULL;
    return place;
}

static bool on_one_line(const Module *module, const Inst *first, const Inst *second) {
    const Location *a = location_of(module, first), *b = location_of(module, second);
    return a && b && a->file == b->file && a->line == b->line && a->line;
}

hone_chain explain_chain(Explainer *explainer, const Graph *graph, Literals nodes) {
    static const hone_step_kind kinds[ROLE_LINK + 1] = {
        [ROLE_CHOICE] = HONE_STEP_CHOICE, [ROLE_READ] = HONE_STEP_READ, [ROLE_WRITE] = HONE_STEP_WRITE,
        [ROLE_BRANCH] = HONE_STEP_BRANCH, [ROLE_EMIT] = HONE_STEP_EMIT, [ROLE_DISCARD] = HONE_STEP_DISCARD};
    VECTOR(hone_step) steps = {0};
    const Inst *before = NULL;
    for (uint32_t i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes.items[nodes.items[i]];
        if (!node->inst || node->inst == before) continue;
        if (before && has_line(explainer->module, before) && !has_line(explainer->module, node->inst)) continue;
        if (before && node->role == ROLE_VALUE && on_one_line(explainer->module, before, node->inst)) continue;
        // A value on the way to a branch or a write on its own line says nothing more, unless it is the cause.
        if (steps.count > 1 && VECTOR_LAST(steps).kind == HONE_STEP_VALUE &&
            on_one_line(explainer->module, before, node->inst))
            steps.count--;
        const hone_step step = {kinds[node->role], explain_place(explainer, node->inst)};
        VECTOR_PUSH(explainer->module->arena, steps, step);
        before = node->inst;
    }
    return (hone_chain){.steps = steps.items, .step_count = steps.count};
}
