#include "link.h"
#include "json/json.h"

static json_t *varyings_json(hone_varyings size) {
    return json_pack("{sI sI}", "components", (json_int_t)size.components, "locations", (json_int_t)size.locations);
}

void print_link_json(const Inputs *inputs, const hone_link_result *result) {
    json_t *stages = json_array(), *attributes = json_array(), *descriptors = json_array();
    for (size_t i = 0; i < inputs->count; i++) {
        const hone_linked_stage *stage = &result->stages[i];
        json_array_append_new(stages, json_pack("{so ss so so}", "file", json_text(inputs->items[i].name), "stage",
                                                stage->stage, "outputs_before", varyings_json(stage->before),
                                                "outputs_after", varyings_json(stage->after)));
    }
    for (const hone_unused *unused = result->unused; unused < result->unused + result->unused_count; unused++) {
        json_t *item = unused->is_attribute ? json_pack("{sI}", "location", (json_int_t)unused->location)
                                            : json_pack("{sI sI}", "set", (json_int_t)unused->set, "binding",
                                                        (json_int_t)unused->binding);
        json_object_set_new(item, "name", json_text(unused->name));
        json_object_set_new(item, "by_linking", json_boolean(unused->by_linking));
        json_array_append_new(unused->is_attribute ? attributes : descriptors, item);
    }
    print_json(
        json_pack("{so so so}", "stages", stages, "unused_attributes", attributes, "unused_descriptors", descriptors));
}
