// Turns flags into settings and steps.
#include "opt/flags.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

hone_options *hone_options_create(const hone_allocator *allocator) {
    const hone_allocator chosen = allocator_or_default(allocator);
    hone_options *options = chosen.allocate(chosen.user, sizeof(*options));
    if (options) *options = (hone_options){.allocator = chosen};
    return options;
}

static void release(const hone_options *options, void *memory, size_t size) {
    if (memory) options->allocator.release(options->allocator.user, memory, size);
}

void hone_options_destroy(hone_options *options) {
    if (!options) return;
    for (uint32_t i = 0; i < options->step_count; i++) {
        char *argument = options->steps[i].argument;
        if (argument) release(options, argument, strlen(argument) + 1);
    }
    release(options, options->steps, options->step_capacity * sizeof(Step));
    release(options, options, sizeof(*options));
}

const char *hone_options_message(const hone_options *options) { return options->message; }

PRINTF_LIKE(3, 4) static hone_status refuse(hone_options *options, hone_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(options->message, sizeof(options->message), format, arguments);
    va_end(arguments);
    return status;
}

static const Flag *find_flag(const char *name, size_t length) {
    for (size_t i = 0; flag_at(i); i++) {
        const char *known = flag_at(i)->about.name;
        if (strncmp(known, name, length) == 0 && !known[length]) return flag_at(i);
    }
    return NULL;
}

static hone_status check_value(hone_options *options, const Flag *flag, const char *value) {
    const hone_flag *about = &flag->about;
    if (value && !about->value) return refuse(options, HONE_ERROR_ARGUMENT, "%s takes no value", about->name);
    if (!value && about->value && about->value[0] != '[')
        return refuse(options, HONE_ERROR_ARGUMENT, "%s needs a value: %s=%s", about->name, about->name, about->value);
    if (value && flag->accepts && !flag->accepts(value))
        return refuse(options, HONE_ERROR_ARGUMENT, "'%s' is not a value for %s=%s (%s)", value, about->name,
                      about->value, about->summary);
    return HONE_OK;
}

static bool reserve_steps(hone_options *options, uint32_t more) {
    if (options->step_count + more <= options->step_capacity) return true;
    const uint32_t capacity = 2 * options->step_capacity + more;
    Step *steps = options->allocator.allocate(options->allocator.user, capacity * sizeof(Step));
    if (!steps) return false;
    if (options->steps) memcpy(steps, options->steps, options->step_count * sizeof(Step));
    release(options, options->steps, options->step_capacity * sizeof(Step));
    options->steps = steps;
    options->step_capacity = capacity;
    return true;
}

static char *copy_string(const hone_options *options, const char *string) {
    char *copy = options->allocator.allocate(options->allocator.user, strlen(string) + 1);
    return copy ? memcpy(copy, string, strlen(string) + 1) : NULL;
}

hone_options *hone_options_copy(const hone_options *options) {
    hone_options *copy = hone_options_create(&options->allocator);
    if (!copy) return NULL;
    *copy = *options;
    copy->steps = NULL;
    copy->step_count = copy->step_capacity = 0;
    bool whole = reserve_steps(copy, options->step_count);
    for (uint32_t i = 0; whole && i < options->step_count; i++) {
        Step step = options->steps[i];
        if (step.argument) whole = (step.argument = copy_string(copy, step.argument)) != NULL;
        copy->steps[copy->step_count++] = step;
    }
    if (whole) return copy;
    hone_options_destroy(copy);
    return NULL;
}

static void add_engines(hone_options *options, uint32_t engines) {
    // Some of spirv-opt's passes legalise on the side. So the flag that completes its recipe does all that is left.
    if (options->fixes_storage && engines == ENGINE_INTERPOLATION && (options->engines & ENGINES_ALL) == ENGINES_ALL)
        engines |= ENGINES_ALL | ENGINE_LEGALIZE;
    if (!options->step_count || options->steps[options->step_count - 1].pass)
        options->steps[options->step_count++] = (Step){0};
    options->steps[options->step_count - 1].engines |= engines;
    options->engines |= engines;
}

hone_status hone_options_add(hone_options *options, const char *flag) {
    options->message[0] = '\0';
    const size_t name_length = strcspn(flag, "=");
    const char *value = flag[name_length] ? flag + name_length + 1 : NULL;
    const Flag *row = find_flag(flag, name_length);
    if (!row) return refuse(options, HONE_ERROR_ARGUMENT, "unknown flag '%s'", flag);
    if (row->about.refused)
        return refuse(options, HONE_ERROR_UNSUPPORTED, "%s is not supported: %s", row->about.name, row->about.summary);
    const hone_status status = check_value(options, row, value);
    if (status != HONE_OK) return status;

    char *argument = NULL;
    if (!reserve_steps(options, 2) || (row->pass && value && !(argument = copy_string(options, value))))
        return refuse(options, HONE_ERROR_MEMORY, "out of memory");

    if (!row->also_dxil && !options->spirv_only) options->spirv_only = row->about.name;
    if (row->set) row->set(options, value);
    if (row->turns_on) *(bool *)((char *)options + row->turns_on) = true;
    if (row->engines) add_engines(options, row->engines);
    if (row->pass) options->steps[options->step_count++] = (Step){.pass = row->pass, .argument = argument};
    return HONE_OK;
}
