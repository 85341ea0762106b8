// Reads the "ID:VALUE ..." of --set-spec-const-default-value. Each value is read as the type of its constant.
#include "ir/types.h"
#include "opt/fold_number.h"
#include "specialize/constants.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define BITS_PREFIX "bits="

static bool is_hex(const char *text) { return text[0] == '0' && (text[1] == 'x' || text[1] == 'X'); }

// Reads decimal, hexadecimal or octal as C does. Returns what follows, or NULL.
static const char *read_natural(const char *text, uint64_t *value) {
    if (!strspn(text, DIGITS)) return NULL;
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 0);
    return errno ? NULL : end;
}

typedef struct Pair {
    uint64_t id;
    const char *value;
    size_t length;
} Pair;

// Returns where the next pair starts, or NULL if this one is malformed.
static const char *read_pair(const char *text, Pair *pair) {
    text = read_natural(text + strspn(text, BLANKS), &pair->id);
    if (!text || *text != ':' || pair->id > UINT32_MAX) return NULL;
    pair->value = text + 1;
    pair->length = strcspn(pair->value, BLANKS ":");
    text = pair->value + pair->length;
    return pair->length ? text + strspn(text, BLANKS) : NULL;
}

// Finds the first pair that has `id`, in a list that is well formed up to there.
static bool find_pair(const char *list, uint64_t id, Pair *pair) {
    while (*list && (list = read_pair(list, pair)))
        if (pair->id == id) return true;
    return false;
}

bool is_spec_value_list(const char *text) {
    Pair pair, first;
    for (const char *next = text; *next;) {
        next = read_pair(next, &pair);
        if (!next || !find_pair(text, pair.id, &first) || first.value != pair.value) return false;
    }
    return *text != '\0';
}

// In hexadecimal, a signed integer may be given by its bits.
static bool read_integer(const char *text, uint32_t width, bool is_signed, uint64_t *bits) {
    const bool negative = *text == '-';
    text += negative || *text == '+';
    const char *end = read_natural(text, bits);
    uint64_t largest = width_mask(width);
    if (negative)
        largest = is_signed ? largest / 2 + 1 : 0;
    else if (is_signed && !is_hex(text))
        largest /= 2;
    if (!end || *end || *bits > largest) return false;
    if (negative) *bits = 0 - *bits;
    return true;
}

// strtod's decimal point depends on the locale, so it gets a number without one: 1.25e3 becomes 125e1.
static bool read_float(Arena *arena, const char *text, uint32_t width, uint64_t *bits) {
    const char *number = text + (*text == '-' || *text == '+');
    const bool hex = is_hex(number);
    const char *digits = hex ? HEX_DIGITS : DIGITS, *whole = hex ? number + 2 : number;
    const char *point = whole + strspn(whole, digits), *fraction = point + (*point == '.');
    const int places = (int)strspn(fraction, digits);
    const char *end = fraction + places;
    uint64_t exponent = 0;
    if (point == whole && !places) return false;
    if (*end) {
        const char *sign = end + 1, *first = sign + (*sign == '-' || *sign == '+');
        const size_t length = strspn(first, DIGITS);
        if (!strchr(hex ? "pP" : "eE", *end) || !length || length > 9 || first[length]) return false;
        exponent = strtoull(sign, NULL, 10);
    }
    Text plain = {0};
    text_append(arena, &plain, "%.*s%.*s%c%lld", (int)(point - text), text, places, fraction, hex ? 'p' : 'e',
                (long long)exponent - (long long)places * (hex ? 4 : 1));
    *bits = float_encode(width == 32 ? strtof(plain.items, NULL) : strtod(plain.items, NULL), width);
    return isfinite(float_decode(*bits, width));
}

static bool read_value(Arena *arena, const char *text, const Inst *type, uint64_t *bits) {
    const uint32_t width = type->op == OpTypeBool ? 32 : type_width(type);
    if (strncmp(text, BITS_PREFIX, strlen(BITS_PREFIX)) == 0) // in whole words, as SPIR-V has them
        return read_integer(text + strlen(BITS_PREFIX), width > 32 ? 64 : 32, false, bits);
    if (type->op == OpTypeBool) {
        *bits = strcmp(text, "true") == 0;
        return *bits || strcmp(text, "false") == 0 || read_integer(text, width, false, bits);
    }
    if (type->op == OpTypeInt) return read_integer(text, width, ir_literal(type, 1), bits);
    const bool is_ieee = type->literal_count == 1 && (width == 16 || width == 32 || width == 64);
    return is_ieee && read_float(arena, text, width, bits);
}

_Noreturn static void fail_value(Module *module, uint32_t id, const char *value, const Inst *type) {
    Text kind = {0};
    if (type->op == OpTypeBool)
        text_append(module->arena, &kind, "boolean");
    else if (type->op == OpTypeInt)
        text_append(module->arena, &kind, "%u-bit %ssigned integer", type_width(type), ir_literal(type, 1) ? "" : "un");
    else
        text_append(module->arena, &kind, "%u-bit float", type_width(type));
    context_fail(module->context, HONE_ERROR_ARGUMENT, "'%s' is not a value for specialisation constant %u (%s)", value,
                 id, kind.items);
}

void set_spec_defaults(Module *module, const hone_options *options, const char *list) {
    (void)options;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Inst *constant = module->globals.items[i];
        uint32_t id = 0;
        Pair pair;
        if (!spec_id_of(module, constant, &id) || !find_pair(list, id, &pair)) continue;
        Text value = {0};
        text_append(module->arena, &value, "%.*s", (int)pair.length, pair.value);
        uint64_t bits = 0;
        if (!read_value(module->arena, value.items, constant->type, &bits))
            fail_value(module, id, value.items, constant->type);
        spec_set_default(constant, bits);
    }
}
