#include "cfg.h"

#include "json/json.h"

static json_t *ids_json(hone_ids ids) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < ids.count; i++) json_array_append_new(list, json_integer(ids.items[i]));
    return list;
}

static json_t *block_json(const hone_block *block) {
    const struct {
        const char *key;
        uint32_t value;
    } numbers[] = {{"id", block->id},
                   {"construct", block->construct},
                   {"loop", block->loop},
                   {"switch", block->switch_header},
                   {"merge", block->merge},
                   {"loop_merge", block->loop_merge},
                   {"loop_continue", block->loop_continue},
                   {"switch_merge", block->switch_merge},
                   {"depth", block->depth},
                   {"loop_depth", block->loop_depth},
                   {"dominator", block->dominator},
                   {"post_dominator", block->post_dominator},
                   {"line", block->line}};
    json_t *object = json_object();
    for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++)
        json_object_set_new_nocheck(object, numbers[i].key, json_integer(numbers[i].value));
    json_object_update_new(
        object, json_pack("{sb sb sb sb sb sb so so}", "is_merge", block->is_merge, "is_continue", block->is_continue,
                          "in_own_continue", block->in_own_continue, "in_continue", block->in_continue, "reachable",
                          block->reachable, "wave_sensitive", block->wave_sensitive, "successors",
                          ids_json(block->successors), "control_dependent_on", ids_json(block->controllers)));
    return object;
}

// A block at a time, since the whole as one value would take far more memory than the module.
void format_cfg_json(Text *text, const hone_cfg *cfg) {
    text_format(text, "{\"structured\": %s, \"functions\": [", cfg->structured ? "true" : "false");
    for (const hone_function *function = cfg->functions; function < cfg->functions + cfg->function_count; function++) {
        text_format(text, "%s\n  {\"id\": %u, \"name\": ", function == cfg->functions ? "" : ",", function->id);
        text_add_json_line(text, function->name ? json_text(function->name) : json_null());
        text_format(text, ", \"called_from_continue\": %s, \"blocks\": [",
                    function->called_from_continue ? "true" : "false");
        for (uint32_t i = 0; i < function->block_count; i++) {
            text_add(text, i ? ",\n    " : "\n    ");
            text_add_json_line(text, block_json(&function->blocks[i]));
        }
        text_add(text, "]}");
    }
    text_add(text, "]}\n");
}
