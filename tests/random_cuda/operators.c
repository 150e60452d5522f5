/* Putting expressions together, with their types and bounds. */
#include "random_cuda/generator.h"

#include <string.h>

expression primary(const char *spelling, type of)
{
    return (expression){spelling, of, PRIMARY, .bits = types[of].bits};
}

/* Brackets are only where C++ needs them, so that Rust's other precedences matter. */
const char *operand(expression of, precedence least)
{
    return of.precedence < least ? text("(%s)", of.text) : of.text;
}

const char *whole(expression of)
{
    return operand(of, ASSIGNMENT);
}

static unsigned bits_as(expression of, type to)
{
    bool keeps_value = !is_real(of.type) && of.bits < types[to].bits &&
                       (types[to].is_signed || !types[of.type].is_signed);
    return keeps_value ? of.bits : types[to].bits;
}

static precedence precedence_of(const char *symbol)
{
    static const char *const symbols[] = {
        [COMMA] = " , ",     [LOGICAL_OR] = " || ",  [LOGICAL_AND] = " && ",
        [BIT_OR] = " | ",    [BIT_XOR] = " ^ ",      [BIT_AND] = " & ",
        [SUM] = " + - ",     [EQUALITY] = " == != ", [RELATION] = " < > <= >= ",
        [SHIFT] = " << >> ", [PRODUCT] = " * / % "};
    for (size_t i = 0; i < FERRY_COUNT_OF(symbols); i++) {
        if (symbols[i] && strstr(symbols[i], text(" %s ", symbol))) {
            return (precedence)i;
        }
    }
    return ASSIGNMENT;
}

/* The caller sees to it that the operation is defined. */
expression binary(expression left, const char *symbol, expression right)
{
    precedence level = precedence_of(symbol);
    bool is_test =
        level == LOGICAL_OR || level == LOGICAL_AND || level == EQUALITY || level == RELATION;
    type of = is_test               ? BOOL
              : level == COMMA      ? right.type
              : level == ASSIGNMENT ? left.type
              : level == SHIFT      ? common_type(left.type, INT)
                                    : common_type(left.type, right.type);
    unsigned a = bits_as(left, of), b = bits_as(right, of), bits = (a > b ? a : b) + 1;
    if (*symbol == '*') {
        bits = a + b;
    } else if (*symbol == '/' || *symbol == '%' || strcmp(symbol, ">>") == 0) {
        bits = a;
    }
    bool is_whole = level == ASSIGNMENT || strcmp(symbol, "<<") == 0 || bits > types[of].bits ||
                    !types[of].is_signed;
    const char *first = operand(left, level == ASSIGNMENT ? PREFIX : level);
    const char *second = operand(right, level == ASSIGNMENT ? level : level + 1);
    return (expression){text("%s%s%s %s", first, level == COMMA ? "" : " ", symbol, second), of,
                        level, .bits = is_whole ? types[of].bits : bits};
}

/* NaN becomes the lower limit. */
expression fit(expression of, type to)
{
    if (!is_real(of.type) || is_real(to) || to == BOOL || (of.is_input && to >= INT)) {
        return of;
    }
    const char *limit = to < SHORT ? "127.5" : to < INT ? "3e4" : to < LONG ? "2e9" : "9e18";
    const char *suffix = types[of.type].suffix;
    of.text = text("fmin%s(fmax%s(%s, -%s%s), %s%s)", suffix, suffix, whole(of),
                   types[to].is_signed ? limit : "0.5", suffix, limit, suffix);
    of.precedence = PRIMARY;
    return of;
}

expression cast(expression of, type to)
{
    of = fit(of, to);
    const char *name = spell(to);
    expression made = {NULL, to, PRIMARY, .bits = bits_as(of, to)};
    if (one_in(4)) {
        made.text = text("static_cast<%s>(%s)", name, of.text);
    } else if (!strchr(name, ' ') && one_in(3)) {
        made.text = text("%s(%s)", name, whole(of));
    } else {
        made.text = text("(%s)%s", name, operand(of, PREFIX));
        made.precedence = PREFIX;
    }
    return made;
}

/* An integer whose bound is at most that many bits, of which there are at least 3. */
expression narrow(expression of, unsigned bits)
{
    if (of.bits <= bits) {
        return of;
    }
    bits = bits > 28 ? 28 : bits;
    unsigned way = pick(4);
    if (way == 0 && bits >= 8) {
        return cast(of, bits >= 16 ? SHORT + pick(2) : CHAR + pick(3));
    }
    expression made = way == 1   ? binary(of, ">>", primary(text("%u", of.bits - bits), INT))
                      : way == 2 ? binary(of, "&", primary(text("0x%x", (1U << bits) - 1), INT))
                                 : binary(of, "%", primary(text("%u", (1U << bits) - 3), INT));
    made.bits = bits;
    return made;
}

static expression real_literal(type of)
{
    static const char *const spellings[] = {"0.1", "0.5",  "2.0",       "1.",  ".3",      "1e-3",
                                            "3.7", "1e10", "16777219.", "0.0", "0x1.8p3", "1.0"};
    return primary(text("%s%s", spellings[pick(FERRY_COUNT_OF(spellings))], types[of].suffix), of);
}

expression literal(type of)
{
    static const struct {
        const char *text;
        type type;
        unsigned bits;
    } odd[] = {{"'a'", CHAR, 7},
               {"'\\xf0'", CHAR, 7},
               {"true", BOOL, 1},
               {"false", BOOL, 1},
               {"017", INT, 4},
               {"255", INT, 8},
               {"65'536", INT, 16},
               {"INT_MAX", INT, 31},
               {"INT_MIN", INT, 31},
               {"0x80000000", UNSIGNED, 32},
               {"0xffffffff", UNSIGNED, 32},
               {"2654435761u", UNSIGNED, 32},
               {"3000000000", LONG, 32},
               {"0x9e3779b97f4a7c15", UNSIGNED_LONG, 64},
               {"sizeof(short)", UNSIGNED_LONG, 2},
               {"WIDTH", INT, 4},
               {"(+STEPS)", UNSIGNED, 3},
               {"(+NORTH)", INT, 3},
               {"warpSize", INT, 6},
               {"THIRD", DOUBLE, 0},
               {"(+GAIN)", FLOAT, 0},
               {"M_PI", DOUBLE, 0},
               {"FLT_MAX", FLOAT, 0}};
    if (one_in(4) || of < INT) {
        unsigned row = pick(FERRY_COUNT_OF(odd));
        expression made = primary(odd[row].text, odd[row].type);
        made.bits = odd[row].bits;
        return is_real(made.type) && !is_real(of) ? literal(of) : made;
    }
    if (is_real(of)) {
        return real_literal(of);
    }
    unsigned bits = one_in(4) ? 10 : 3;
    expression made = primary(text("%u%s", pick(1U << bits), types[of].suffix), of);
    made.bits = bits;
    return made;
}
