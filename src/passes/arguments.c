// The values of the passes' flags.
#include "passes/passes.h"

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

const char *parse_number(const char *text, uint32_t *number) {
    if (!is_digit(*text)) return NULL;
    uint64_t value = 0;
    for (; is_digit(*text) && value <= UINT32_MAX; text++) value = value * 10 + (uint64_t)(*text - '0');
    *number = (uint32_t)value;
    return value <= UINT32_MAX ? text : NULL;
}

const char *parse_listed_number(const char *text, uint32_t *number) {
    return parse_number(text + strspn(text, " \t"), number);
}

const char *parse_number_pair(const char *text, uint32_t pair[2]) {
    text = parse_listed_number(text, &pair[0]);
    return text && *text == ':' ? parse_number(text + 1, &pair[1]) : NULL;
}

bool parse_decimal(const char *text, double *value) {
    double digits = 0;
    double scale = 1;
    bool any = false;
    for (bool in_fraction = false; is_digit(*text) || (*text == '.' && !in_fraction); text++) {
        if (*text == '.') {
            in_fraction = true;
        } else if (scale < 1e9) {
            any = true;
            digits = digits * 10 + (*text - '0');
            if (in_fraction) scale *= 10;
        }
    }
    *value = digits / scale;
    return any && !*text;
}
