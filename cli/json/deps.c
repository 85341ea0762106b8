#include "deps.h"
#include "json/json.h"

static json_t *scalar_json(const hone_scalar *scalar) {
    json_t *packed = scalar->packed == HONE_NONE ? json_null() : json_integer(scalar->packed);
    return json_pack("{so sI sI so}", "name", json_text(scalar->name), "element", (json_int_t)scalar->element,
                     "component", (json_int_t)scalar->component, "packed", packed);
}

// `inputs` are the entry point's, whose names are shared.
static json_t *with_sources(json_t *object, const hone_entry_point *entry_point, uint32_t output,
                            const json_t *inputs) {
    json_t *names = json_array();
    for (uint32_t input = 0; input < entry_point->input_count; input++)
        if (hone_depends(entry_point, output, input))
            json_array_append(names, json_object_get(json_array_get(inputs, input), "name"));
    json_object_set_new(object, "view", json_boolean(hone_depends(entry_point, output, HONE_VIEW_INDEX)));
    json_object_set_new(object, "inputs", names);
    return object;
}

static json_t *entry_point_json(const hone_entry_point *entry_point) {
    json_t *elements = json_array(), *inputs = json_array(), *outputs = json_array();
    for (uint32_t i = 0; i < entry_point->element_count; i++) {
        const hone_element *element = &entry_point->elements[i];
        const bool is_mesh = entry_point->stage == HONE_STAGE_MESH;
        json_array_append_new(elements, json_pack("{so ss sb sb sI sI}", "name", json_text(element->name), "direction",
                                                  element->is_output ? "output" : "input", "per_patch",
                                                  element->per_patch && !is_mesh, "per_primitive",
                                                  element->per_patch && is_mesh, "stream", (json_int_t)element->stream,
                                                  "dynamic_index_mask", (json_int_t)element->dynamic_mask));
    }
    for (uint32_t i = 0; i < entry_point->input_count; i++)
        json_array_append_new(inputs, scalar_json(&entry_point->inputs[i]));
    for (uint32_t i = 0; i < entry_point->output_count; i++)
        json_array_append_new(outputs, with_sources(scalar_json(&entry_point->outputs[i]), entry_point, i, inputs));
    json_t *effects = with_sources(json_object(), entry_point, HONE_SIDE_EFFECTS, inputs);
    return json_pack("{so ss so so so so}", "name", json_text(entry_point->name), "stage", entry_point->stage_name,
                     "elements", elements, "inputs", inputs, "outputs", outputs, "side_effects", effects);
}

void format_deps_json(Job *job, const hone_deps *deps, bool among_others) {
    json_t *entry_points = json_array();
    for (uint32_t i = 0; i < deps->entry_point_count; i++)
        json_array_append_new(entry_points, entry_point_json(&deps->entry_points[i]));
    text_add_json(&job->out, json_pack("{so so}", "file", json_text(job->path), "entry_points", entry_points));
    if (!among_others) text_add(&job->out, "\n");
}
