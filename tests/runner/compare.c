/* Compares the outputs of the two sides, scalar by scalar. */
#include <math.h>
#include <string.h>

#include "runner.h"

static uint64_t bits_at(Data data, uint32_t offset, Scalar scalar) {
    uint64_t bits = 0;
    memcpy(&bits, data.bytes + offset, MIN(scalar_size(scalar), data.size - offset));
    return bits;
}

static double number(uint64_t bits, Scalar scalar) {
    if (scalar >= FLOAT16 && scalar <= FLOAT64) return float_value(bits, 8 * scalar_size(scalar));
    return (double)bits;
}

/* One NaN is as good as another. A tolerance stands for Vulkan's default float rules, which also let a shader ignore
 * NaN, infinity and the sign of zero. */
static bool agree(uint64_t first, uint64_t second, Scalar scalar, double tolerance) {
    const double a = number(first, scalar), b = number(second, scalar);
    if (first == second || (isnan(a) && isnan(b))) return true;
    if (tolerance == 0 || scalar < FLOAT16 || scalar == ADDRESS) return false;
    if (scalar >= UNORM8) return fabs(a - b) <= MAX(1, ldexp(tolerance, 8 * (int)scalar_size(scalar)));
    return !isfinite(a) || fabs(a - b) <= MAX(tolerance, scalar == FLOAT16 ? 0x1p-9 : 0) * MAX(1, fabs(a));
}

void compare(json_t *report, Outputs first, Outputs second, double tolerance) {
    json_t *differences = json_array();
    json_int_t written = 0;
    for (uint32_t i = 0; i < first.count; i++) {
        const Output *a = &first.at[i], *b = &second.at[i];
        if (a->after.size != b->after.size) cannot_run("the two sides draw different numbers of views");
        uint32_t count = 0, components = 0, example = 0;
        for (uint32_t offset = 0; offset < a->after.size; offset += scalar_size(a->after.scalars[offset])) {
            const Scalar scalar = a->after.scalars[offset];
            const uint64_t bits = bits_at(a->after, offset, scalar);
            written += bits != bits_at(a->before, offset, scalar) && !isnan(number(bits, scalar));
            if (agree(bits, bits_at(b->after, offset, scalar), scalar, tolerance)) continue;
            if (!count++) example = offset;
            if (a->channels) components |= 1u << offset / 4 % a->channels;
        }
        if (!count) continue;
        const Scalar scalar = a->after.scalars[example];
        json_array_append_new(
            differences,
            json_pack("{ss si si si so so}", "output", a->name, "count", count, "components", components, "offset",
                      example, "first", json_sprintf("%.10g", number(bits_at(a->after, example, scalar), scalar)),
                      "second", json_sprintf("%.10g", number(bits_at(b->after, example, scalar), scalar))));
    }
    json_object_set_new(report, "written", json_integer(written));
    json_object_set_new(report, "differences", differences);
}

json_t *dump_outputs(Outputs outputs) {
    json_t *all = json_object();
    for (const Output *output = outputs.at; output < outputs.at + outputs.count; output++) {
        json_t *words = json_array();
        for (uint32_t offset = 0; offset < output->after.size; offset += 4)
            json_array_append_new(words, json_integer((json_int_t)bits_at(output->after, offset, INT32)));
        json_object_set_new(all, output->name, words);
    }
    return all;
}
