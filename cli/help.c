// `hone COMMAND --help`, from the same tables that the parser uses. The shell completions read it too.
#include "command.h"

enum { SUMMARY_COLUMN = 30 };

static void print_row(const char *before, const char *name, const char *value, const char *summary) {
    int width = printf("  %s%s", before, name);
    if (value) width += value[0] == '[' ? printf("[=%s", value + 1) : printf("=%s", value);
    if (width + 2 > SUMMARY_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", SUMMARY_COLUMN - width, "", summary);
}

static void print_optimizer_flags(void) {
    puts("\nFlags, which are applied in order:");
    print_row("", "-Oconfig", "FILE", "read more flags from FILE");
    for (size_t i = 0; hone_flag_at(i); i++) {
        const hone_flag *flag = hone_flag_at(i);
        if (!flag->refused) print_row("", flag->name, flag->value, flag->summary);
    }
}

void print_command_help(const Command *command) {
    printf("usage: hone %s %s\n\n%s.\n", command->name, command->usage, command->summary);
    if (command->details) printf("\n%s\n", command->details);
    puts("\nOptions:");
    for (const Option *option = command->options; option && option->name; option++) {
        const char with_letter[] = {'-', option->letter, ',', ' ', '-', '-', '\0'};
        print_row(option->letter ? with_letter : "--", option->name, option->value, option->summary);
    }
    print_row("-h, ", "--help", NULL, "print this text");
    if (command->takes_optimizer_flags) print_optimizer_flags();
}
