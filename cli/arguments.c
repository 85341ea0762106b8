// Parses a command's options, and the optimiser's flags where it takes them.
#include "command.h"
#include "files.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define CONFIG_FLAG "-Oconfig="
#define BLANKS " \t\f\v"

// What getopt_long returns, besides a letter.
enum { KEY_PATH = 1, KEY_HELP = 'h', KEY_VERSION = 256, KEY_FLAG, KEY_FIRST_OPTION };

// The command line, with each -Oconfig file spelled out.
typedef struct Words {
    char **items;
    const char **files; // where each came from, or NULL
    size_t count;
} Words;

int usage_error(const Arguments *arguments, const char *format, ...) {
    (void)fprintf(stderr, "hone %s: error: ", arguments->command->name);
    va_list values;
    va_start(values, format);
    (void)vfprintf(stderr, format, values);
    va_end(values);
    (void)fputc('\n', stderr);
    return EXIT_ERROR;
}

static bool starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

static void add_word(Words *words, char *word, const char *file) {
    words->items = grow_array(words->items, words->count, sizeof(*words->items));
    words->files = grow_array(words->files, words->count, sizeof(*words->files));
    words->items[words->count] = word;
    words->files[words->count++] = file;
}

// Splits a line at blanks outside double quotes, up to a word that starts with '#'.
static bool add_config_line(Arguments *arguments, Words *words, char *line, const char *file) {
    for (line += strspn(line, BLANKS); *line && *line != '#'; line += strspn(line, BLANKS)) {
        char *const start = line;
        char *end = line;
        bool quoted = false;
        for (; *line && (quoted || !strchr(BLANKS, *line)); line++) {
            if (*line == '"')
                quoted = !quoted;
            else
                *end++ = *line;
        }
        char *word = string_list_add(&arguments->strings, start, (size_t)(end - start));
        if (quoted) return !usage_error(arguments, "%s: the quotes around '%s' are not closed", file, word);
        if (starts_with(word, CONFIG_FLAG)) return !usage_error(arguments, "%s: -Oconfig files do not nest", file);
        add_word(words, word, file);
    }
    return true;
}

static bool add_config(Arguments *arguments, Words *words, const char *file) {
    StringList lines = {0};
    const char *problem = read_lines(file, &lines);
    bool fine = !problem || !usage_error(arguments, "%s: cannot read: %s", file, problem);
    for (size_t i = 0; fine && i < lines.count; i++) fine = add_config_line(arguments, words, lines.items[i], file);
    string_list_free(&lines);
    return fine;
}

static int value_kind(const char *value) {
    if (!value) return no_argument;
    return value[0] == '[' ? optional_argument : required_argument;
}

// Fills in getopt_long's two tables. The caller frees both.
static struct option *describe(const Command *command, Text *letters) {
    size_t limit = 2;
    for (const Option *option = command->options; option && option->name; option++) limit++;
    for (size_t i = 0; hone_flag_at(i); i++) limit++;
    struct option *const table = allocate_array(limit, sizeof(*table));
    struct option *row = table;
    *row++ = (struct option){"help", no_argument, NULL, KEY_HELP};
    *row++ = (struct option){"version", no_argument, NULL, KEY_VERSION};
    text_add(letters, command->takes_optimizer_flags ? "-:hO::" : "-:h");
    for (int i = 0; command->options && command->options[i].name; i++) {
        const Option *option = &command->options[i];
        const int key = option->letter ? option->letter : KEY_FIRST_OPTION + i;
        *row++ = (struct option){option->name, value_kind(option->value), NULL, key};
        if (option->letter) text_add_bytes(letters, (char[]){option->letter, ':'}, option->value ? 2 : 1);
    }
    for (size_t i = 0; command->takes_optimizer_flags && hone_flag_at(i); i++) {
        const hone_flag *flag = hone_flag_at(i);
        const int kind = flag->refused ? optional_argument : value_kind(flag->value);
        if (starts_with(flag->name, "--")) *row++ = (struct option){flag->name + 2, kind, NULL, KEY_FLAG};
    }
    return table;
}

// getopt_long takes any unique prefix of a name, but a flag of a newer spirv-opt must not pass for another.
static bool is_spelled_out(const struct option *table, const char *word) {
    if (!starts_with(word, "--")) return true;
    const size_t length = strcspn(word + 2, "=");
    for (; table->name; table++)
        if (strncmp(table->name, word + 2, length) == 0 && !table->name[length]) return true;
    return false;
}

// Returns the position of `value` in "a|b|c", or -1.
static int find_choice(const char *choices, const char *value) {
    for (int index = 0; *choices; index++) {
        choices += strspn(choices, "[|");
        const size_t length = strcspn(choices, "|]");
        if (length == 0) break;
        if (strncmp(choices, value, length) == 0 && !value[length]) return index;
        choices += length;
    }
    return -1;
}

static void take_option(Arguments *arguments, int key, const char *value, Text *problem) {
    const Option *option = arguments->command->options;
    if (key >= KEY_FIRST_OPTION)
        option += key - KEY_FIRST_OPTION;
    else
        while (option->letter != key) option++;
    if (value && strchr(option->value, '|')) {
        if (find_choice(option->value, value) < 0)
            text_format(problem, "'%s' is not a value for --%s=%s", value, option->name, option->value);
        else if (!HONE_JSON && find_choice("json|sarif", value) >= 0)
            text_format(problem, "--%s=%s is not available: hone was built without jansson", option->name, value);
    } else if (value && !*value) {
        text_format(problem, "--%s needs a value", option->name);
    }
    arguments->given = grow_array(arguments->given, arguments->given_count, sizeof(*arguments->given));
    arguments->given[arguments->given_count++] = (Given){option, value ? value : ""};
}

static void take_flag(Arguments *arguments, const char *word, const char *value, Text *problem) {
    Text flag = {0};
    text_add(&flag, word);
    if (value && !strchr(word, '=')) text_format(&flag, "=%s", value);
    if (hone_options_add(arguments->options, flag.data) != HONE_OK)
        text_add(problem, hone_options_message(arguments->options));
    text_free(&flag);
}

static void take(Arguments *arguments, int key, const char *word, const char *value, Text *problem) {
    switch (key) {
    case KEY_PATH: arguments->paths[arguments->path_count++] = value; break;
    case KEY_HELP: arguments->wants_help = true; break;
    case KEY_VERSION: arguments->wants_version = true; break;
    case KEY_FLAG: take_flag(arguments, word, value, problem); break;
    case 'O': take_flag(arguments, word, NULL, problem); break;
    case ':':
    case '?': // C libraries differ in which of these a value too many gives
        if (starts_with(word, "--") && strchr(word, '='))
            text_format(problem, "%.*s takes no value", (int)strcspn(word, "="), word);
        else if (key == ':')
            text_format(problem, "%s needs a value", word);
        else
            text_format(problem, "unknown flag '%s'", word);
        break;
    default: take_option(arguments, key, value, problem);
    }
}

static bool parse_words(Arguments *arguments, const Words *words) {
    arguments->paths = allocate_array(words->count, sizeof(*arguments->paths));
    Text letters = {0}, problem = {0};
    struct option *table = describe(arguments->command, &letters);
    const int count = (int)words->count - 1;
    int at = optind;
    while (!problem.size) {
        at = optind;
        const int key = getopt_long(count, words->items, letters.data, table, NULL);
        if (key == -1) break;
        if (key == KEY_PATH && words->files[at])
            text_format(&problem, "'%s' is not a flag", optarg);
        else if (is_spelled_out(table, words->items[at]))
            take(arguments, key, words->items[at], optarg, &problem);
        else
            text_format(&problem, "unknown flag '%s'", words->items[at]);
    }
    const bool fine = !problem.size;
    if (!fine)
        usage_error(arguments, "%s%s%s", words->files[at] ? words->files[at] : "", words->files[at] ? ": " : "",
                    problem.data);
    for (int i = optind; fine && i < count; i++) arguments->paths[arguments->path_count++] = words->items[i];
    free(table);
    text_free(&letters);
    text_free(&problem);
    return fine;
}

bool arguments_parse(Arguments *arguments, const Command *command, int count, char **words) {
    *arguments = (Arguments){.command = command};
    if (command->takes_optimizer_flags) arguments->options = must_have(hone_options_create(NULL));
    Words all = {0};
    add_word(&all, "hone", NULL);
    bool fine = true;
    for (int i = 0; fine && i < count; i++) {
        if (command->takes_optimizer_flags && starts_with(words[i], CONFIG_FLAG))
            fine = add_config(arguments, &all, words[i] + strlen(CONFIG_FLAG));
        else
            add_word(&all, words[i], NULL);
    }
    add_word(&all, NULL, NULL);
    fine = fine && parse_words(arguments, &all);
    free(all.items);
    free(all.files);
    return fine;
}

void arguments_free(Arguments *arguments) {
    hone_options_destroy(arguments->options);
    free(arguments->given);
    free(arguments->paths);
    string_list_free(&arguments->strings);
}

static const Given *last_given(const Arguments *arguments, const char *name) {
    for (size_t i = arguments->given_count; i-- > 0;)
        if (strcmp(arguments->given[i].option->name, name) == 0) return &arguments->given[i];
    return NULL;
}

const char *option_value(const Arguments *arguments, const char *name) {
    const Given *given = last_given(arguments, name);
    return given ? given->value : NULL;
}

int option_choice(const Arguments *arguments, const char *name) {
    const Given *given = last_given(arguments, name);
    return given && *given->value ? find_choice(given->option->value, given->value) : 0;
}
