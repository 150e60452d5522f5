#include "ptx/forms/recipe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    CONSTANT,
    LOAD,
    KEEP,
    COPY,
    ADD,
    SUBTRACT,
    MULTIPLY,
    MULTIPLY_ADD,
    DIVIDE,
    INVERT,
    NEGATE,
    MINIMUM,
    MAXIMUM,
    AND,
    OR,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    RECIPROCAL,
    LOGARITHM
} operation;

/* `kinds` are those of the opcode's last type. */
static const struct row {
    const char *name;
    const char *kinds;
    unsigned operands;
    operation operation;
} rows[] = {
    {"const", "b", 1, CONSTANT},
    {"ld.param", "bsuf", 2, LOAD},
    {"keep", "b", 1, KEEP},
    {"mov", "bsuf", 1, COPY},
    {"cvt", "su", 1, COPY},
    {"cvt.rn", "suf", 1, COPY},
    {"cvt", "f", 1, COPY},
    {"add", "su", 2, ADD},
    {"add.rn", "f", 2, ADD},
    {"sub", "su", 2, SUBTRACT},
    {"sub.rn", "f", 2, SUBTRACT},
    {"mul.lo", "su", 2, MULTIPLY},
    {"mul.wide", "su", 2, MULTIPLY},
    {"mul.rn", "f", 2, MULTIPLY},
    {"mad.lo", "su", 3, MULTIPLY_ADD},
    {"div.rn", "f", 2, DIVIDE},
    {"rcp.rn", "f", 1, INVERT},
    {"neg", "sf", 1, NEGATE},
    {"min", "su", 2, MINIMUM},
    {"max", "su", 2, MAXIMUM},
    {"and", "b", 2, AND},
    {"or", "b", 2, OR},
    {"shl", "b", 2, SHIFT_LEFT},
    {"shr", "bsu", 2, SHIFT_RIGHT},
    {"reciprocal", "su", 1, RECIPROCAL},
    {"logarithm", "su", 1, LOGARITHM},
};

typedef struct ferry_ptx_step {
    operation operation;
    ferry_ptx_type from;
    ferry_ptx_type to;
    uint64_t operands[3];
} step;

static bool is_modelled(ferry_ptx_type type)
{
    return type.kind == 'f' ? type.bits >= 32 : strchr("bsu", type.kind) && type.bits <= 64;
}

/* The row for an opcode that has nothing but a name and types. */
static const struct row *find_row(const ferry_ptx_opcode *opcode)
{
    size_t length = strlen(opcode->text);
    size_t count = 0;
    while (opcode->modifiers[count]) {
        count++;
    }
    while (count && ferry_ptx_type_named(opcode->modifiers[count - 1]).bits) {
        length -= strlen(opcode->modifiers[--count]);
    }
    bool modelled = is_modelled(opcode->type) && is_modelled(opcode->first_type) &&
                    (!opcode->is_float || opcode->first_type.kind == 'f');
    for (const struct row *row = rows; modelled && row < rows + FERRY_COUNT_OF(rows); row++) {
        if (strlen(row->name) == length && ferry_starts_with(opcode->text, row->name) &&
            strchr(row->kinds, opcode->type.kind) &&
            (opcode->type.bits || row->operation == CONSTANT || row->operation == KEEP)) {
            return row;
        }
    }
    return NULL;
}

unsigned ferry_ptx_recipe_operands(const ferry_ptx_opcode *opcode)
{
    const struct row *row = find_row(opcode);
    return row ? row->operands : 0;
}

/* Reads step `number`, and moves `text` past it. */
static bool parse_step(const char **text, size_t number, ferry_arena *arena, step *read)
{
    size_t length = strcspn(*text, ", ");
    const ferry_ptx_opcode *opcode =
        ferry_ptx_opcode_decode(ferry_arena_strndup(arena, *text, length), arena);
    const struct row *row = find_row(opcode);
    if (!row) {
        return false;
    }
    *read = (step){row->operation, opcode->type, opcode->first_type, {0}};
    read->to.bits *= FERRY_PTX_HAS(opcode, ".wide") && read->to.bits < 64 ? 2 : 1;
    *text += length;
    bool valid = true;
    for (unsigned i = 0; i < row->operands && valid; i++) {
        char *end = NULL;
        valid = **text == ',';
        read->operands[i] = valid ? strtoull(*text + 1, &end, 10) : 0;
        *text = valid ? end : *text;
        valid &= row->operation <= LOAD || read->operands[i] < number;
    }
    return valid;
}

bool ferry_ptx_recipe_parse(const char *text, const size_t *sizes, size_t parameter_count,
                            ferry_arena *arena, ferry_ptx_recipe *recipe)
{
    size_t most = 0;
    for (const char *at = text; *at; at++) {
        most += *at == ' ';
    }
    if (most > FERRY_PTX_RECIPE_STEPS) {
        return false;
    }
    step *steps = ferry_arena_alloc(arena, most, sizeof *steps);
    size_t count = 0;
    size_t words = FERRY_PTX_FORM_GRID_WORDS;
    for (; *text == ' '; count++) {
        step *read = &steps[count];
        text++;
        if (!parse_step(&text, count, arena, read) ||
            (read->operation == KEEP && ++words > FERRY_PTX_FORM_WORDS)) {
            return false;
        }
        const uint64_t *place = read->operands;
        if (read->operation == LOAD && (place[0] >= parameter_count || place[1] > sizes[place[0]] ||
                                        read->from.bits / 8u > sizes[place[0]] - place[1])) {
            return false;
        }
    }
    *recipe = (ferry_ptx_recipe){steps, count};
    return !*text;
}

unsigned ferry_ptx_divisor_logarithm(uint64_t divisor)
{
    return divisor > 1 ? 64 - (unsigned)__builtin_clzll(divisor - 1) : 0;
}

uint64_t ferry_ptx_divisor_reciprocal(uint64_t divisor, unsigned bits)
{
    __uint128_t excess = ((__uint128_t)1 << ferry_ptx_divisor_logarithm(divisor)) - divisor;
    return (uint64_t)((excess << bits) / divisor) + 1;
}

/* The low bits of a value, widened as its type says. */
static uint64_t as_type(uint64_t value, ferry_ptx_type type)
{
    unsigned unused = 64u - type.bits;
    return type.kind == 's' ? (uint64_t)((int64_t)(value << unused) >> unused)
                            : value << unused >> unused;
}

typedef union {
    uint64_t bits;
    double wide;
    float narrow;
} number;

static double as_real(uint64_t value, ferry_ptx_type type)
{
    number read = {value};
    return type.kind == 's'   ? (double)(int64_t)value
           : type.kind != 'f' ? (double)value
           : type.bits == 64  ? read.wide
                              : (double)read.narrow;
}

/* A double has over twice the digits of a float, so rounding twice gives a float's own result. */
static bool compute_real(const step *at, const uint64_t in[3], uint64_t *value)
{
    double a = as_real(in[0], at->from), b = as_real(in[1], at->from);
    double real = at->operation == ADD        ? a + b
                  : at->operation == SUBTRACT ? a - b
                  : at->operation == MULTIPLY ? a * b
                  : at->operation == DIVIDE   ? a / b
                  : at->operation == INVERT   ? 1 / a
                  : at->operation == NEGATE   ? -a
                                              : a;
    number result = {0};
    if (at->to.bits == 64) {
        result.wide = real;
    } else if (at->from.kind == 'f') {
        result.narrow = (float)real;
    } else {
        result.narrow = at->from.kind == 's' ? (float)(int64_t)in[0] : (float)in[0];
    }
    *value = result.bits;
    return !isnan(real);
}

static uint64_t compute_integer(const step *at, const uint64_t in[3], uint32_t places)
{
    uint64_t a = in[0], b = in[1];
    bool is_signed = at->from.kind == 's';
    bool less = is_signed ? (int64_t)a < (int64_t)b : a < b;
    switch (at->operation) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    case MULTIPLY_ADD:
        return a * b + in[2];
    case NEGATE:
        return -a;
    case MINIMUM:
        return less ? a : b;
    case MAXIMUM:
        return less ? b : a;
    case AND:
        return a & b;
    case OR:
        return a | b;
    case SHIFT_LEFT:
        return places < 64 ? a << places : 0;
    case SHIFT_RIGHT:
        return is_signed     ? (uint64_t)((int64_t)a >> (places < 64 ? places : 63))
               : places < 64 ? a >> places
                             : 0;
    case RECIPROCAL:
        return ferry_ptx_divisor_reciprocal(a, at->from.bits);
    case LOGARITHM:
        return ferry_ptx_divisor_logarithm(a);
    default:
        return a;
    }
}

static bool compute(const step *at, const uint64_t *values, uint64_t *value)
{
    uint64_t in[3];
    for (int i = 0; i < 3; i++) {
        in[i] = as_type(values[at->operands[i]], at->from);
    }
    if (at->to.kind == 'f') {
        return compute_real(at, in, value);
    }
    if (at->operation == RECIPROCAL && (at->from.kind == 's' ? (int64_t)in[0] <= 0 : !in[0])) {
        return false;
    }
    *value = as_type(compute_integer(at, in, (uint32_t)values[at->operands[1]]), at->to);
    return true;
}

bool ferry_ptx_recipe_run(const ferry_ptx_recipe *recipe, void *const *arguments,
                          uint64_t words[FERRY_PTX_FORM_WORDS])
{
    uint64_t values[FERRY_PTX_RECIPE_STEPS];
    uint64_t *next = words + FERRY_PTX_FORM_GRID_WORDS;
    for (size_t i = 0; i < recipe->count; i++) {
        const step *at = &recipe->steps[i];
        values[i] = 0;
        if (at->operation == CONSTANT) {
            values[i] = at->operands[0];
        } else if (at->operation == LOAD) {
            memcpy(&values[i], (char *)arguments[at->operands[0]] + at->operands[1],
                   at->from.bits / 8u);
            values[i] = as_type(values[i], at->from);
        } else if (at->operation == KEEP) {
            *next++ = values[at->operands[0]];
        } else if (!compute(at, values, &values[i])) {
            return false;
        }
    }
    return true;
}
