#define _XOPEN_SOURCE 700
#include "check.h"

#include <fenv.h>
#include <hone.h>
#include <setjmp.h>
#include <signal.h>
#include <spirv-tools/libspirv.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

enum { HANG_SECONDS = 10, TEXT_SIZE = 600 };

static hone_context *context;
static spv_context validator;
static spv_validator_options validator_options;
static sigjmp_buf abandoned;
static const char *fault;
static uint32_t spec[SPEC_CONSTANTS]; /* the values that the program runs with */

char *format(const char *pattern, ...) {
    char *text = NEW(char, TEXT_SIZE);
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, TEXT_SIZE, pattern, arguments); /* NOLINT(clang-analyzer-valist.Uninitialized) */
    va_end(arguments);
    return text;
}

static _Noreturn void found(const char *what) {
    fault = what;
    siglongjmp(abandoned, 1);
}

/* The library has no global state, so after a crash it is enough to forget the context. */
static void on_signal(int number) {
    context = NULL;
    found(number == SIGVTALRM ? "it hangs" : "it crashes");
}

void prepare_checks(void) {
    static char stack[1 << 16];
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
    for (uint32_t i = 0; i < COUNT(signals); i++) sigaction(signals[i], &action, NULL);
    validator = spvContextCreate(SPV_ENV_VULKAN_1_3);
    validator_options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetScalarBlockLayout(validator_options, true);
    spvValidatorOptionsSetFriendlyNames(validator_options, false);
}

static const char *invalidity(const Program *program) {
    for (uint32_t i = 0; i < program->stage_count; i++) {
        spv_const_binary_t binary = {program->stages[i].at, program->stages[i].count};
        spv_diagnostic diagnostic = NULL;
        if (spvValidateWithOptions(validator, validator_options, &binary, &diagnostic) == SPV_SUCCESS) continue;
        const char *text = format("%s", diagnostic->error);
        spvDiagnosticDestroy(diagnostic);
        return text;
    }
    return NULL;
}

/* ---- Choosing flags ---- */

static bool keeps_meaning(const hone_flag *flag) {
    static const char *const changes[] = {"--freeze-spec-const", "--convert-relaxed-to-half"};
    for (uint32_t i = 0; i < COUNT(changes); i++)
        if (strstr(flag->name, changes[i])) return false;
    return !flag->refused && (!flag->value || flag->value[0] == '[') && !strstr(flag->summary, "no effect");
}

static const char *any_pass(uint64_t seed) {
    size_t count = 0;
    while (hone_flag_at(count)) count++;
    while (!count || !keeps_meaning(hone_flag_at(seed % count))) seed = mix(seed, 0);
    return hone_flag_at(seed % count)->name;
}

static const char *choose_flags(uint64_t seed, uint32_t features) {
    const uint64_t choice = mix(seed, 200) % 8;
    const char *flags = features & WITH_ALIASES ? "--legalize-hlsl" : "";
    if (features & WITH_GRAPHICS && mix(seed, 199) % 2) return format("%s link%s", flags, choice % 2 ? "-pack" : "");
    if (features & WITH_SPEC_CONSTANTS && choice == 0) return format("%s specialise", flags);
    if (features & WITH_SPEC_CONSTANTS && mix(seed, 198) % 4 == 0) flags = format("%s freeze", flags);
    if (choice < 3) return format("%s -O", flags);
    if (choice == 3) return format("%s -Os", flags);
    for (uint64_t i = 0; i <= mix(seed, 201) % 4; i++) flags = format("%s %s", flags, any_pass(mix(seed, 202 + i)));
    return flags;
}

/* ---- Checking ---- */

static void require(hone_status status) {
    if (status != HONE_OK) found(format("refused: %s", hone_context_message(context)));
}

static void keep_stage(Program *program, uint32_t index, hone_bytes module) {
    words_append(&program->stages[index], module.data, (uint32_t)(module.size / 4));
}

static void add_flag(hone_options *options, const char *flag) {
    if (hone_options_add(options, flag) != HONE_OK) die("%s", hone_options_message(options));
}

static hone_bytes specialise(hone_bytes input, const hone_options *options) {
    static const hone_spec_entry entries[SPEC_CONSTANTS] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}};
    static hone_prepared *prepared;
    hone_prepared_destroy(prepared);
    require(hone_prepare(context, input.data, input.size, options, &prepared));
    hone_bytes output;
    require(
        hone_specialize(context, prepared, &(hone_spec_info){SPEC_CONSTANTS, entries, sizeof(spec), spec}, &output));
    return output;
}

/* Besides flags, `flags` may hold the words "freeze", "specialise", "link" and "link-pack". */
static Program optimise(const Program *program, const char *flags) {
    static hone_options *options;
    hone_options_destroy(options);
    options = hone_options_create(NULL);
    if (!context) context = hone_context_create(NULL);
    for (const char *flag = strtok(format("%s", flags), " "); flag; flag = strtok(NULL, " ")) {
        if (flag[0] == '-') add_flag(options, flag);
        if (strcmp(flag, "freeze") != 0) continue;
        add_flag(options,
                 format("--set-spec-const-default-value=0:%s 1:%u 2:%u", spec[0] ? "true" : "false", spec[1], spec[2]));
        add_flag(options, "--freeze-spec-const");
    }
    Program result = {.stage_count = program->stage_count, .features = program->features};
    hone_bytes modules[2];
    for (uint32_t i = 0; i < 2; i++)
        modules[i] = (hone_bytes){program->stages[i].at, 4 * (size_t)program->stages[i].count};
    hone_link_result linked = {0};
    if (strstr(flags, "link") && program->stage_count == 2)
        require(hone_link(context, modules, 2, options, strstr(flags, "link-pack") ? HONE_LINK_PACK : 0, &linked));
    for (uint32_t i = 0; i < COUNT(modules) && modules[i].size; i++) {
        hone_bytes output;
        if (linked.stages)
            output = linked.stages[i].module;
        else if (strstr(flags, "specialise"))
            output = specialise(modules[i], options);
        else
            require(hone_optimize(context, modules[i].data, modules[i].size, options, &output));
        keep_stage(&result, i, output);
    }
    return result;
}

static uint32_t code_size(const Program *program) {
    uint32_t size = 0;
    for (uint32_t i = 0; i < program->stage_count; i++) {
        const Module module = {.words = program->stages[i]};
        bool in_code = false;
        EACH_INSTRUCTION(in, &module) {
            in_code |= opcode(in) == SpvOpFunction;
            size += in_code && opcode(in) != SpvOpLine && opcode(in) != SpvOpNoLine;
        }
    }
    return size;
}

static bool identical(const Program *a, const Program *b) {
    for (uint32_t i = 0; i < a->stage_count; i++) {
        if (a->stages[i].count != b->stages[i].count) return false;
        for (uint32_t k = 0; k < a->stages[i].count; k++)
            if (a->stages[i].at[k] != b->stages[i].at[k]) return false;
    }
    return true;
}

static void check_properties(Plan plan, const Outcome *outcome) {
    const bool is_recipe =
        !strncmp(outcome->flags + strspn(outcome->flags, " "), "-O", 2) && !strstr(outcome->flags, "inline");
    const Program again = optimise(&outcome->after, is_recipe ? outcome->flags : "");
    const uint32_t size = code_size(&outcome->after);
    if (code_size(&again) > size)
        found(format("a second run grows it from %u instructions to %u", size, code_size(&again)));

    fesetround((const int[]){FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[plan.seed % 3]);
    const Program rounded = optimise(&outcome->before, outcome->flags);
    fesetround(FE_TONEAREST);
    if (!identical(&outcome->after, &rounded)) found("the output depends on the rounding mode");

    if (!outcome->before.parts.count) return; /* it came from a file */
    plan.shuffled = true;
    const Program shuffled = generate(plan), other = optimise(&shuffled, outcome->flags);
    if (code_size(&other) != size)
        found(format("ids and order change the size from %u to %u", size, code_size(&other)));
}

static void check_or_jump(Trial trial, Outcome *outcome) {
    const uint64_t seed = trial.plan.seed;
    spec[0] = mix(seed, 300) % 2;
    spec[1] = mix(seed, 301) % 4;
    spec[2] = (uint32_t)mix(seed, 302) >> seed % 32;
    const char *problem = run_program(&outcome->before, seed, spec, outcome->world);
    if (problem || (problem = compare_worlds(outcome->world, outcome->world)))
        found(format("the generator is wrong: %s", problem));
    outcome->after = optimise(&outcome->before, outcome->flags);
    if ((problem = invalidity(&outcome->after))) found(format("invalid: %s", problem));
    World *world = NEW(World, 1);
    if ((problem = run_program(&outcome->after, seed, spec, world)) ||
        (problem = compare_worlds(outcome->world, world)))
        found(format("%s", problem));
    if (trial.properties) check_properties(trial.plan, outcome);
}

Outcome check(Trial trial) {
    static Outcome outcome;
    outcome = (Outcome){.before.stage_count = trial.file_count, .world = NEW(World, 1)};
    for (uint32_t i = 0; i < trial.file_count; i++) outcome.before.stages[i] = read_words(trial.files[i]);
    if (!trial.file_count) outcome.before = generate(trial.plan);
    outcome.flags = trial.flags ? trial.flags : choose_flags(trial.plan.seed, outcome.before.features);
    if (outcome.before.features & WITH_ANY_FLOATS) outcome.flags = format("%s --strict-float", outcome.flags);
    fault = NULL;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {HANG_SECONDS, 0}}, NULL);
    if (!sigsetjmp(abandoned, 1)) check_or_jump(trial, &outcome);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    fesetround(FE_TONEAREST);
    const char *problem = fault && !(outcome.before.features & WITH_ALIASES) ? invalidity(&outcome.before) : NULL;
    outcome.fault = problem ? format("the generator's module is invalid: %s", problem) : fault;
    return outcome;
}
