// Picks the subcommand and runs it.
#include "command.h"
#include "files.h"

#include <errno.h>
#include <string.h>

static const Command *const commands[] = {
    &opt_command, &link_command, &deps_command, &lint_command, &cfg_command, &dump_command, NULL,
};

static void print_overview(FILE *stream) {
    (void)fputs("usage: hone COMMAND [OPTION...] PATH...\n\n"
                "Optimises, legalises and analyses SPIR-V and DXIL shaders.\n\nCommands:\n",
                stream);
    for (const Command *const *command = commands; *command; command++)
        (void)fprintf(stream, "  %-6s %s\n", (*command)->name, (*command)->summary);
    (void)fputs("\n`hone COMMAND --help` lists a command's options, and `hone --version` prints the version.\n"
                "Exit status: 0 for success, 1 for findings, 2 for an error.\n",
                stream);
}

static void print_version(void) { printf("hone %s\n", hone_version()); }

static int run_command(const Command *command, int count, char **words) {
    Arguments arguments;
    int status = EXIT_CLEAN;
    if (!arguments_parse(&arguments, command, count, words))
        status = EXIT_ERROR;
    else if (arguments.wants_help)
        print_command_help(command);
    else if (arguments.wants_version)
        print_version();
    else
        status = command->run(&arguments);
    arguments_free(&arguments);
    return status;
}

static int dispatch(int count, char **words) {
    if (count == 0) {
        print_overview(stderr);
        return EXIT_ERROR;
    }
    for (const Command *const *command = commands; *command; command++)
        if (strcmp(words[0], (*command)->name) == 0) return run_command(*command, count - 1, words + 1);
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 || strcmp(words[0], "help") == 0) {
        print_overview(stdout);
    } else if (strcmp(words[0], "--version") == 0) {
        print_version();
    } else {
        (void)fprintf(stderr, "hone: error: unknown command '%s'; `hone --help` lists the commands\n", words[0]);
        return EXIT_ERROR;
    }
    return EXIT_CLEAN;
}

int run_program(int count, char **words) {
    if (count == 0) return dispatch(0, words);
    const char *name = base_name(words[0]);
    const bool as_spirv_opt = compare_names(name, "spirv-opt") == 0 || compare_names(name, "spirv-opt.exe") == 0;
    int status = as_spirv_opt ? run_command(&opt_command, count - 1, words + 1) : dispatch(count - 1, words + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fprintf(stderr, "<stdout>: error: cannot write: %s\n", strerror(errno));
        status = EXIT_ERROR;
    }
    return as_spirv_opt && status != EXIT_CLEAN ? 1 : status;
}
