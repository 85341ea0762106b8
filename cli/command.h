// Subcommands and their arguments. Each subcommand has a file of its own and a row in main.c.
#ifndef HONE_CLI_COMMAND_H
#define HONE_CLI_COMMAND_H

#include "hone.h"
#include "text.h"

enum { EXIT_CLEAN = 0, EXIT_FINDINGS = 1, EXIT_ERROR = 2 };

typedef struct Option {
    const char *name; // without dashes; NULL ends a table
    char letter;      // of the short form, or 0
    // NULL for a switch, "FILE" for any value, or "text|json" for a choice whose default is the first. "json" and
    // "sarif" are refused in a build without jansson. In brackets, the value may be left out.
    const char *value;
    const char *summary;
} Option;

typedef struct Given {
    const Option *option;
    const char *value; // "" if it has none
} Given;

typedef struct Arguments {
    const struct Command *command;
    Given *given; // in the user's order, for options that may be repeated
    size_t given_count;
    const char **paths;
    size_t path_count;
    hone_options *options; // the optimiser's flags, if the command takes them
    bool wants_help, wants_version;
    StringList strings; // from -Oconfig files
} Arguments;

typedef struct Command {
    const char *name;
    const char *summary; // one line for `hone --help`
    const char *usage;   // what follows "hone NAME"
    const char *details; // paragraphs for `hone NAME --help`, or NULL
    const Option *options;
    bool takes_optimizer_flags;
    int (*run)(const Arguments *arguments); // returns the exit status
} Command;

extern const Command opt_command;
extern const Command deps_command;
extern const Command lint_command;
extern const Command cfg_command;
extern const Command link_command;
extern const Command dump_command;

// Runs hone, given its arguments in UTF-8.
int run_program(int count, char **words);

// Prints why and returns false if the words, which follow the command's name, are wrong. Free `arguments` either way.
bool arguments_parse(Arguments *arguments, const Command *command, int count, char **words);
void arguments_free(Arguments *arguments);

// The last value given for an option, or NULL.
const char *option_value(const Arguments *arguments, const char *name);

// The position of the last value given among the option's choices, or 0.
int option_choice(const Arguments *arguments, const char *name);

// Prints a message about the command line, and returns EXIT_ERROR.
PRINTF_LIKE(2, 3) int usage_error(const Arguments *arguments, const char *format, ...);

void print_command_help(const Command *command);

// Only cli/json/ includes jansson, and it is built only with it. Other files name its functions as WITH_JSON(name).
// The NULL is never called, since the parser has refused the format by then.
#if HONE_JSON
#define WITH_JSON(function) (function)
#else
#define WITH_JSON(function) NULL
#endif

#endif
