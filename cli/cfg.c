// `hone cfg`
#include "cfg.h"

static const char *const header_names[] = {"", "selection", "switch", "loop"};

static void add_ids(Text *text, const char *lead, hone_ids ids) {
    for (uint32_t i = 0; i < ids.count; i++) text_format(text, "%s%%%u", i ? " " : lead, ids.items[i]);
}

// The first block inside a construct says how the construct ends; there is none if its header branches straight out.
static const hone_block *first_inside(const hone_function *function, const hone_block *header) {
    const hone_block *next = header + 1;
    return next < function->blocks + function->block_count && next->construct == header->id ? next : NULL;
}

// ---- Text ----

static void add_structure(Text *text, const hone_function *function, const hone_block *block) {
    if (block->is_merge) text_add(text, ", merge");
    if (block->is_continue) text_add(text, ", continue target");
    if (!block->heads) return;
    const hone_block *inside = first_inside(function, block);
    text_format(text, ", heads a %s until %%%u", header_names[block->heads], inside ? inside->merge : block[1].id);
}

static void add_dominance(Text *text, const hone_block *block) {
    if (block->dominator) text_format(text, ", dominator %%%u", block->dominator);
    if (block->post_dominator) text_format(text, ", post-dominator %%%u", block->post_dominator);
    add_ids(text, ", controlled by ", block->controllers);
}

static void format_text(Text *text, const hone_cfg *cfg) {
    enum { DEEPEST_INDENT = 32 };
    for (const hone_function *function = cfg->functions; function < cfg->functions + cfg->function_count; function++) {
        text_format(text, "%sfunction %%%u", function == cfg->functions ? "" : "\n", function->id);
        text_add(text, function->name ? " " : "");
        text_add_plain(text, function->name ? function->name : "");
        text_add(text, function->called_from_continue ? ", called from a continue construct\n" : "\n");
        for (const hone_block *block = function->blocks; block < function->blocks + function->block_count; block++) {
            text_add(text, "  ");
            for (uint32_t level = 0; level < block->depth && level < DEEPEST_INDENT; level++) text_add(text, "| ");
            text_format(text, "%%%u", block->id);
            add_ids(text, " -> ", block->successors);
            if (block->depth > DEEPEST_INDENT) text_format(text, ", depth %u", block->depth);
            if (cfg->structured)
                add_structure(text, function, block);
            else
                add_dominance(text, block);
            if (block->line) text_format(text, ", line %u", block->line);
            text_add(text, block->reachable ? "" : ", unreachable");
            text_add(text, block->wave_sensitive ? ", wave-sensitive\n" : "\n");
        }
    }
}

// ---- Graphviz ----

static void add_dot_block(Text *text, const hone_cfg *cfg, const hone_block *block) {
    static const char *const colours[] = {"", "#4d9221", "#8856a7", "#2166ac"};
    if (block->heads)
        text_format(text, "    subgraph cluster_%u { label=\"%s\"; color=\"%s\"; fontcolor=\"%s\"; style=rounded;\n",
                    block->id, header_names[block->heads], colours[block->heads], colours[block->heads]);
    text_format(text, "    b%u [label=\"%%%u", block->id, block->id);
    text_add(text, block->is_merge ? " merge" : block->is_continue ? " continue" : "");
    if (block->line) text_format(text, "\\nline %u", block->line);
    if (!cfg->structured && block->dominator) text_format(text, "\\ndominator %%%u", block->dominator);
    if (!cfg->structured) add_ids(text, "\\ncontrolled by ", block->controllers);
    if (block->wave_sensitive)
        text_add(text, "\\nwave-sensitive\", style=filled, fillcolor=\"#ffd9b3\"];\n");
    else
        text_add(text, block->reachable ? "\"];\n" : "\", style=dashed, color=gray, fontcolor=gray];\n");
}

static void format_dot(Text *text, const hone_cfg *cfg) {
    text_add(text, "digraph cfg {\n  fontname=Helvetica; labeljust=l; newrank=true; ranksep=0.3;\n"
                   "  node [shape=box, height=0.3, fontname=Helvetica];\n");
    for (const hone_function *function = cfg->functions; function < cfg->functions + cfg->function_count; function++) {
        const hone_block *end = function->blocks + function->block_count;
        text_format(text, "  subgraph cluster_%u {\n    label=\"function %%%u ", function->id, function->id);
        text_add_dot(text, function->name ? function->name : "");
        text_add(text, "\";\n");
        for (const hone_block *block = function->blocks; block < end; block++) {
            add_dot_block(text, cfg, block);
            const uint32_t next_depth = block + 1 < end ? block[1].depth : 0;
            for (uint32_t open = block->depth + (block->heads != 0); open > next_depth; open--)
                text_add(text, "    }\n");
        }
        for (const hone_block *block = function->blocks; block < end; block++) {
            for (uint32_t i = 0; i < block->successors.count; i++) {
                const bool goes_back = block->successors.items[i] == block->loop;
                text_format(text, "    b%u -> b%u%s;\n", block->id, block->successors.items[i],
                            !block->reachable ? " [color=gray]"
                            : goes_back       ? " [color=\"#2166ac\"]"
                                              : "");
            }
        }
        text_add(text, "  }\n");
    }
    text_add(text, "}\n");
}

// ---- The command ----

static void show_file(Job *job, const void *user) {
    static void (*const formats[])(Text * text, const hone_cfg *cfg) = {format_text, WITH_JSON(format_cfg_json),
                                                                        format_dot};
    hone_cfg cfg;
    if (job_check(job, hone_cfg_compute(job->context, job->bytes.data, job->bytes.size, &cfg)))
        formats[*(const int *)user](&job->out, &cfg);
}

static int run_cfg(const Arguments *arguments) {
    if (arguments->path_count != 1) return usage_error(arguments, "give one input file");
    int format = option_choice(arguments, "format");
    return batch_run_file(&(Batch){.work = show_file, .user = &format}, arguments->paths[0]);
}

static const Option options[] = {
    {"format", 0, "text|json|dot", "an indented tree, JSON, or a picture for Graphviz"},
    {0},
};

const Command cfg_command = {
    .name = "cfg",
    .summary = "Show a module's control flow: constructs, dominators and wave-sensitive blocks",
    .usage = "[OPTION...] FILE",
    .options = options,
    .run = run_cfg,
};
