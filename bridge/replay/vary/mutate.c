/* A variation has a recipe: a change to all data, and then another to a share of them. Parameters
 * change in only half of the variations, since one wild value there hides all else. Many variations
 * give each run of elements a recipe of its own, so that one launch tries dozens. */
#include "replay/vary/mutate.h"

#include "numeric/compare.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_THRESHOLDS = 256,
    MOST_IN_PARAMETER = 4 /* floats in a field that counts as a parameter */
};

/* What a change knows of one float. */
typedef struct {
    const ferry_mutator *mutator;
    double value;
    double previous;       /* in its field, as it now is */
    double beside;         /* at the same index of the field before */
    double typical;        /* the field's largest magnitude, or 1 */
    bool positive;         /* the whole field is, as a density would be */
    int digits;            /* of its format, as FLT_MANT_DIG */
    int most;              /* likewise, as FLT_MAX_EXP */
    uint64_t chance;       /* its own */
    uint64_t field_chance; /* shared with its field */
    uint64_t run_chance;   /* shared with all fields */
} subject;

typedef double change(const subject *s);

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t x)
{
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

uint64_t ferry_mutate_hash(uint64_t a, uint64_t b, uint64_t c)
{
    const uint64_t step = UINT64_C(0x9e3779b97f4a7c15);
    return mix(mix(mix(a + step) + b + step) + c + step);
}

/* The `draw`-th number below `limit` that follows from `chance`. */
static int pick(uint64_t chance, uint64_t draw, uint64_t limit)
{
    return (int)(ferry_mutate_hash(chance, draw, 0) % limit);
}

/* Between -1 and 1. */
static double wobble(uint64_t chance)
{
    return (double)(mix(chance + 1) >> 11) * 0x1p-52 - 1;
}

static double either_sign(const subject *s, double value)
{
    return pick(s->chance, 1, 2) ? value : -value;
}

/* A field that was positive mostly stays so. */
static double usual_sign(const subject *s, double value)
{
    return s->positive && pick(s->run_chance, 10, 4) ? fabs(value) : either_sign(s, value);
}

static double keep(const subject *s)
{
    return s->value;
}

static double nudge(const subject *s)
{
    return s->value * (1 + fmax(0x1p-12, ldexp(8, -s->digits)) * wobble(s->chance));
}

static double jitter(const subject *s)
{
    return s->value ? s->value * (1 + wobble(s->chance) / 2) : s->typical * wobble(s->chance);
}

static double spread(const subject *s)
{
    int width = 2 << pick(s->run_chance, 2, 4);
    return usual_sign(s, s->typical * exp2(width * wobble(s->chance)));
}

/* Smooth data about a mean that may be far from the field's own. */
static double shift(const subject *s)
{
    double mean = s->typical * exp2(4 * wobble(s->field_chance));
    return (s->positive || pick(s->field_chance, 2, 2) ? mean : -mean) *
           (1 + wobble(s->chance) / 4);
}

static double flip(const subject *s)
{
    return -jitter(s);
}

static double zero(const subject *s)
{
    return either_sign(s, 0);
}

static double tie(const subject *s)
{
    int how = pick(s->chance, 2, 8);
    return how < 5 ? s->previous : how < 6 ? -s->previous : s->beside;
}

/* Arithmetic on these is exact, so that sums and differences far into a kernel come out equal. */
static double small(const subject *s)
{
    static const double values[] = {0, 1, 1, 2, 0.5, 4, 3};
    int kinds = 3 + pick(s->run_chance, 3, FERRY_COUNT_OF(values) - 2);
    bool usual = pick(s->run_chance, 4, 2);
    int first = usual && s->positive && pick(s->field_chance, 3, 2);
    double value = values[first + pick(s->chance, 2, (uint64_t)(kinds - first))];
    return usual ? usual_sign(s, value) : either_sign(s, value);
}

/* Towards where values, or products of two or three, underflow or overflow. */
static double scale(const subject *s)
{
    static const double shares[] = {-0.5, -0.51, -0.49, 0.5, -1, 0.98, -0.34, 0.33, -0.05, 0.05};
    uint64_t chance = pick(s->run_chance, 5, 2) ? s->run_chance : s->field_chance;
    double share = shares[pick(chance, 6, FERRY_COUNT_OF(shares))];
    int exponent = (int)(share * s->most);
    return ldexp(jitter(s) / s->typical, exponent + pick(chance, 7, 9) - 4);
}

static double least(const subject *s)
{
    return ldexp(1, 3 - s->most - s->digits);
}

/* The next number of the format. */
static double next(const subject *s, double value, double towards)
{
    if (s->digits >= FLT_MANT_DIG) {
        return s->digits == FLT_MANT_DIG ? nextafterf((float)value, (float)towards)
                                         : nextafter(value, towards);
    }
    return value +
           copysign(fmax(value ? ldexp(2, ilogb(value) - s->digits) : 0, least(s)), towards);
}

static double subnormal(const subject *s)
{
    int bits = 1 + pick(s->chance, 2, (uint64_t)s->digits);
    double steps = ceil(ldexp(fabs(wobble(s->chance)), bits));
    return usual_sign(s, steps * least(s));
}

/* On a constant of the kernels, next to it, or near it or its root. */
static double threshold(const subject *s)
{
    const ferry_mutator *mutator = s->mutator;
    if (!mutator->threshold_count) {
        return small(s);
    }
    uint64_t chance = pick(s->run_chance, 8, 2) ? s->run_chance : s->chance;
    double at = mutator->thresholds[pick(chance, 9, mutator->threshold_count)];
    double towards = either_sign(s, INFINITY);
    const double choices[] = {
        at,
        at,
        next(s, at, towards),
        at * exp2(2 * wobble(s->chance)),
        usual_sign(s, at * (1 + wobble(s->chance))),
        usual_sign(s, sqrt(fabs(at)) * exp2(2 * wobble(s->chance))),
        s->previous + either_sign(s, at),
        -at,
    };
    return choices[pick(s->chance, 3, FERRY_COUNT_OF(choices))];
}

typedef struct {
    change *all;
    change *some;
    unsigned one_in; /* of the values, for `some` */
} recipe;

/* The gentle ones come first: they suit a kernel whose indices follow from its data. */
static const recipe recipes[] = {
    {nudge, keep, 1},       {jitter, tie, 3},    {spread, keep, 1},    {small, keep, 1},
    {jitter, threshold, 2}, {jitter, zero, 3},   {scale, keep, 1},     {jitter, flip, 6},
    {shift, keep, 1},       {small, zero, 2},    {keep, subnormal, 2}, {small, tie, 2},
    {spread, zero, 2},      {threshold, tie, 4}, {keep, scale, 8},     {nudge, tie, 32},
};

static change *const parameter_changes[] = {keep,  keep,  keep,  jitter, jitter,    jitter,
                                            shift, small, small, flip,   threshold, spread};

static double limited(const subject *s, double value)
{
    double most = ldexp(1 - ldexp(1, -s->digits), s->most);
    return isnan(value) ? s->value : fmax(-most, fmin(value, most));
}

static subject survey_field(const ferry_mutator *mutator, const ferry_image *image,
                            const ferry_vary_field *field)
{
    ferry_number_format format = ferry_number_float(field->size, field->is_bfloat);
    subject s = {
        .mutator = mutator, .positive = true, .digits = format.digits + 1, .most = format.bias + 1};
    for (uint64_t i = 0; i < field->count; i++) {
        double value = ferry_image_get(image, field, i);
        s.typical = isfinite(value) ? fmax(s.typical, fabs(value)) : s.typical;
        s.positive &= !(value < 0);
    }
    s.positive &= s.typical > 0;
    s.typical = s.typical > 0 ? s.typical : 1;
    return s;
}

static bool is_parameter(const ferry_image *image, const ferry_vary_field *field)
{
    const ferry_capture *capture = image->capture;
    return field->count <= MOST_IN_PARAMETER &&
           (field->part == capture->region_count || capture->regions[field->part].variable);
}

/* Where there are no data, the parameters are all that can change. */
static bool has_data(const ferry_mutator *mutator, const ferry_image *image)
{
    bool any = false;
    for (size_t i = 0; i < mutator->fields.count; i++) {
        any |= !is_parameter(image, &mutator->fields.items[i]);
    }
    return any;
}

static double follow(const recipe *how, subject *s)
{
    s->value = limited(s, how->all(s));
    s->chance = mix(s->chance);
    return pick(s->chance, 0, how->one_in) ? s->value : limited(s, how->some(s));
}

/* What holds for all the fields of one variation. */
typedef struct {
    uint64_t chance;
    const recipe *whole; /* NULL if each run has its own */
    uint64_t run_length;
    bool changes_parameters;
    bool parameters_are_data;
} plan;

static void mutate_field(const ferry_mutator *mutator, const plan *all, size_t index,
                         ferry_image *image)
{
    const ferry_vary_field *field = &mutator->fields.items[index];
    bool parameter = is_parameter(image, field) && !all->parameters_are_data;
    subject s = survey_field(mutator, image, field);
    s.previous = ferry_image_get(image, field, 0);
    for (uint64_t i = 0; i < field->count && (!parameter || all->changes_parameters); i++) {
        s.run_chance = ferry_mutate_hash(all->chance, all->whole ? 0 : i / all->run_length, 1);
        s.field_chance = ferry_mutate_hash(s.run_chance, index, 2);
        s.chance = ferry_mutate_hash(s.field_chance, i, 3);
        s.value = ferry_image_get(image, field, i);
        s.beside = index ? ferry_image_get(image, field - 1, i % field[-1].count) : s.previous;
        if (!isfinite(s.value)) {
            continue; /* it may be a mask */
        }
        s.previous = isfinite(s.previous) ? s.previous : s.value;
        s.beside = isfinite(s.beside) ? s.beside : s.value;
        recipe how =
            all->whole ? *all->whole : recipes[pick(s.run_chance, 0, FERRY_COUNT_OF(recipes))];
        if (parameter) {
            how = (recipe){parameter_changes[pick(s.chance, 4, FERRY_COUNT_OF(parameter_changes))],
                           keep, 1};
        }
        s.previous = follow(&how, &s);
        ferry_image_set(image, field, i, s.previous);
    }
}

void ferry_mutate(const ferry_mutator *mutator, uint64_t number, ferry_image *image)
{
    uint64_t chance = ferry_mutate_hash(mutator->seed, number, 0);
    plan all = {
        chance,
        .whole = number % 2 ? &recipes[number / 2 % FERRY_COUNT_OF(recipes)] : NULL,
        .run_length = UINT64_C(6) << pick(chance, 1, 4),
        .changes_parameters = number / 2 % 2 == number / 2 / FERRY_COUNT_OF(recipes) % 2,
        .parameters_are_data = !has_data(mutator, image) || !pick(chance, 2, 8),
    };
    for (size_t i = 0; i < mutator->fields.count; i++) {
        mutate_field(mutator, &all, i, image);
    }
}

void ferry_mutate_nonfinite(const ferry_mutator *mutator, uint64_t number, ferry_image *image)
{
    static const double values[] = {NAN, INFINITY, -INFINITY, NAN};
    uint64_t chance = ferry_mutate_hash(mutator->seed, number, 4);
    bool parameters_too = !has_data(mutator, image) || number % 4 == 1;
    uint64_t one_in = UINT64_C(4) << pick(chance, 0, 3);
    for (size_t k = 0; k < mutator->fields.count; k++) {
        const ferry_vary_field *field = &mutator->fields.items[k];
        for (uint64_t i = 0; i < field->count && (parameters_too || !is_parameter(image, field));
             i++) {
            uint64_t own = ferry_mutate_hash(chance, k, i);
            if (!pick(own, 0, one_in)) {
                ferry_image_set(image, field, i, values[pick(own, 1, FERRY_COUNT_OF(values))]);
            }
        }
    }
}

static void add_threshold(ferry_mutator *mutator, const ferry_ptx_operand *operand)
{
    if (operand->kind != FERRY_PTX_SINGLE && operand->kind != FERRY_PTX_DOUBLE) {
        return;
    }
    union {
        uint64_t bits;
        double value;
    } number = {ferry_ptx_number_bits(operand, 64)};
    bool wanted = isfinite(number.value) && mutator->threshold_count < MOST_THRESHOLDS;
    for (size_t i = 0; i < mutator->threshold_count; i++) {
        wanted &= mutator->thresholds[i] != number.value;
    }
    if (wanted) {
        *FERRY_APPEND(mutator->thresholds, mutator->threshold_count) = number.value;
    }
}

void ferry_mutator_add_thresholds(ferry_mutator *mutator, const ferry_ptx_survey *survey)
{
    for (size_t i = 0; i < survey->function_count; i++) {
        const ferry_ptx_function *function = &survey->module->functions[survey->functions[i]];
        for (size_t j = 0; j < function->instruction_count; j++) {
            const ferry_ptx_instruction *at = &function->instructions[j];
            bool compares = FERRY_PTX_IS(at->opcode, "setp", "set", "min", "max");
            for (uint32_t k = 0; compares && k < at->operand_count; k++) {
                add_threshold(mutator, &at->operands[k]);
            }
        }
    }
}
