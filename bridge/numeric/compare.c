/* Three ways through a block, from the fastest: equal bytes; vectors of doubles, for floats and for
 * integers of up to 32 bits; and one pair at a time, which defines the result and takes whatever
 * the vectors set aside. */
#include "numeric/compare_number.h"

#include <fenv.h>
#include <math.h>

#define PASSES (-1.0)

/* A block's comparison, as it goes. */
typedef struct {
    const ferry_tolerance *tolerance;
    const ferry_number_format *finer; /* the format that ULPs are counted in */
    double absolute;                  /* the largest of the absolute limits */
    ferry_tally *tally;
    long double sum;
    long double squares;
    double worst; /* these two only of the vectors */
    double relative;
} block;

static void note_error(block *work, long double error, double relative)
{
    ferry_tally *tally = work->tally;
    tally->worst = (double)error > tally->worst ? (double)error : tally->worst;
    tally->worst_relative = relative > tally->worst_relative ? relative : tally->worst_relative;
    work->sum += error;
    work->squares += error * error;
}

/* The same as a cast, which is a slow call for any 128 bits. */
static double rounded(ferry_bits integer)
{
    return integer >> 64 ? (double)integer : (double)(uint64_t)integer;
}

static bool is_within(ferry_bits error, double limit)
{
    return limit < 0x1p64 ? error <= (uint64_t)limit
                          : limit >= 0x1p128 || error <= (ferry_bits)limit;
}

static double compare_integers(block *work, const ferry_comparison *how, const char *a,
                               const char *b)
{
    bool a_negative, b_negative;
    ferry_bits x = ferry_numeric_integer_decode(&how->a, a, &a_negative);
    ferry_bits y = ferry_numeric_integer_decode(&how->b, b, &b_negative);
    ferry_bits error = a_negative != b_negative ? x + y : x > y ? x - y : y - x;
    work->tally->census.finite++;
    if (!error) {
        return PASSES;
    }
    /* Only the limit is rounded. The error is held against it as an integer. */
    double larger = rounded(x > y ? x : y);
    work->tally->unequal++;
    note_error(work, error >> 64 ? (long double)error : (long double)(uint64_t)error,
               rounded(error) / larger);
    bool passes = is_within(error, work->absolute) ||
                  is_within(error, work->tolerance->relative * larger) ||
                  is_within(error, work->tolerance->of_first * rounded(x));
    return passes ? PASSES : rounded(error);
}

static double compare_not_finite(block *work, ferry_float x, ferry_float y)
{
    bool identical = x.class == y.class && x.negative == y.negative && x.digits == y.digits;
    bool both_nan = x.class == FERRY_FLOAT_NAN && y.class == FERRY_FLOAT_NAN;
    bool passes = identical || (both_nan && work->tolerance->by_value);
    work->tally->census.nan += both_nan;
    work->tally->census.infinite += identical && !both_nan;
    work->tally->unequal += !identical;
    work->tally->wild += !passes;
    return passes ? PASSES : INFINITY;
}

static bool within_ulps(const block *work, ferry_float x, ferry_float y)
{
    ferry_bits from = ferry_float_steps(work->finer, x);
    ferry_bits to = ferry_float_steps(work->finer, y);
    ferry_bits steps = x.negative != y.negative ? from + to : from > to ? from - to : to - from;
    /* Unequal numbers that are no step apart lie outside the range of the finer format. */
    return steps && steps <= work->tolerance->ulp;
}

static double compare_floats(block *work, const ferry_comparison *how, const char *a, const char *b)
{
    ferry_float x = ferry_float_decode(&how->a, a);
    ferry_float y = ferry_float_decode(&how->b, b);
    if (x.class != FERRY_FLOAT_FINITE || y.class != FERRY_FLOAT_FINITE) {
        return compare_not_finite(work, x, y);
    }
    work->tally->census.finite++;
    ferry_quad first = ferry_float_value(x);
    ferry_quad second = ferry_float_value(y);
    if (first == second) {
        work->tally->unequal += x.negative != y.negative;
        return x.negative == y.negative || work->tolerance->by_value ? PASSES : 0;
    }
    /* Halved where the difference of two quads would overflow, and would then pass as infinite. */
    ferry_quad scale = x.exponent > 16000 || y.exponent > 16000 ? 0.5 : 1;
    first *= scale;
    second *= scale;
    ferry_quad error = first > second ? first - second : second - first;
    first = x.negative ? -first : first;
    second = y.negative ? -second : second;
    ferry_quad larger = first > second ? first : second;
    work->tally->unequal++;
    note_error(work, (long double)(error / scale), (double)(error / larger));
    bool passes = error <= work->absolute * scale || error <= work->tolerance->relative * larger ||
                  error <= work->tolerance->of_first * first || within_ulps(work, x, y);
    return passes ? PASSES : fmin((double)(error / scale), DBL_MAX);
}

enum {
    LANES = 4
};
typedef double reals __attribute__((vector_size(8 * LANES)));
typedef int64_t masks __attribute__((vector_size(8 * LANES)));

#define SELECT(mask, yes, no) ((reals)(((mask) & (masks)(yes)) | (~(mask) & (masks)(no))))
#define MAGNITUDE(x) ((reals)((masks)(x)&INT64_MAX))
#define TOTAL(x) ((x)[0] + (x)[1] + (x)[2] + (x)[3])

/* Between these, neither an error's square nor a limit near it leaves the normal doubles. */
#define LEAST_ERROR 0x1p-500
#define MOST_ERROR 0x1p500

/* `count` pairs of doubles, which need not be aligned. `count` is a multiple of LANES. */
typedef struct {
    const char *a, *b;
    size_t count;
} pairs;

/* Lane by lane, which the compiler turns into one instruction. A NaN in `other` is ignored. */
static inline __attribute__((always_inline)) void raise_to(reals *most, const reals *other)
{
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++) {
        (*most)[lane] = (*other)[lane] > (*most)[lane] ? (*other)[lane] : (*most)[lane];
    }
}

/* Adds the pairs to the norms and returns true, unless double arithmetic is not enough for one. */
FERRY_VECTORISED static bool measure_vectors(block *work, pairs all)
{
    reals sum = {0}, squares = {0}, worst = {0}, worst_relative = {0};
    masks tiny = {0}, equal = {0};
    for (size_t i = 0; i < all.count; i += LANES) {
        reals x, y;
        memcpy(&x, all.a + 8 * i, sizeof x);
        memcpy(&y, all.b + 8 * i, sizeof y);
        reals error = MAGNITUDE(x - y), larger = MAGNITUDE(x), second = MAGNITUDE(y);
        raise_to(&larger, &second);
        reals ratio = error / larger;
        masks same = (masks)x == (masks)y;
        sum += error;
        squares += error * error;
        raise_to(&worst, &error);
        raise_to(&worst_relative, &ratio);
        tiny |= (error < LEAST_ERROR) & ~same;
        equal -= same;
    }
    if (TOTAL(tiny) || !(TOTAL(sum) <= FERRY_COMPARE_BLOCK * MOST_ERROR)) {
        return false;
    }
    ferry_tally *tally = work->tally;
    work->sum += TOTAL(sum);
    work->squares += TOTAL(squares);
    tally->unequal += all.count - (size_t)TOTAL(equal);
    for (int lane = 0; lane < LANES; lane++) {
        tally->worst = worst[lane] > tally->worst ? worst[lane] : tally->worst;
        work->relative =
            worst_relative[lane] > work->relative ? worst_relative[lane] : work->relative;
        work->worst = worst[lane] > work->worst ? worst[lane] : work->worst;
    }
    tally->worst_relative = fmax(tally->worst_relative, work->relative);
    return true;
}

/* Whether the norms alone show that every pair passes, with room to spare for rounding. An error of
 * r times the larger value is at most 2r times the smaller, if r is under a half. */
static bool clearly_passes(const block *work)
{
    const ferry_tolerance *tolerance = work->tolerance;
    double twice = 2.001 * work->relative;
    return work->worst <= work->absolute || twice < tolerance->relative ||
           (twice < 1 && twice < tolerance->of_first);
}

/* Gives the verdicts on pairs that measure_vectors took, and returns how many fail. It counts ULPs
 * only where a double's bits do so: between normal numbers of one sign. */
FERRY_VECTORISED static size_t judge_vectors(const block *work, pairs all, double *errors)
{
    const ferry_tolerance *tolerance = work->tolerance;
    const reals zero = {0};
    const reals absolute = zero + work->absolute, relative = zero + tolerance->relative;
    const reals of_first = zero + tolerance->of_first;
    const int spare = DBL_MANT_DIG - 1 - ferry_float_fraction(work->finer);
    const int64_t ulp = tolerance->ulp > (uint64_t)INT64_MAX >> spare
                            ? INT64_MAX
                            : (int64_t)tolerance->ulp << spare;
    const reals normal = zero + ldexp(1, 1 - work->finer->bias);
    masks passed = {0};
    for (size_t i = 0; i < all.count; i += LANES) {
        reals x, y;
        memcpy(&x, all.a + 8 * i, sizeof x);
        memcpy(&y, all.b + 8 * i, sizeof y);
        reals first = MAGNITUDE(x), second = MAGNITUDE(y), error = MAGNITUDE(x - y);
        masks passes = (error <= absolute) | (error <= relative * first) |
                       (error <= relative * second) | (error <= of_first * first);
        if (ulp) {
            masks steps = (masks)first - (masks)second;
            passes |= (((masks)x ^ (masks)y) >= 0) & (first >= normal) & (second >= normal) &
                      (steps <= ulp) & (steps >= -ulp);
        }
        passed -= passes;
        reals verdict = SELECT(passes, zero + PASSES, error);
        memcpy(errors + i, &verdict, sizeof verdict);
    }
    return all.count - (size_t)TOTAL(passed);
}

/* Copies the pairs to `room`, with zeros for those that measure_vectors would not take. */
static pairs set_aside(pairs all, double (*room)[FERRY_COMPARE_BLOCK], bool *aside)
{
    for (size_t i = 0; i < all.count; i++) {
        double x, y;
        memcpy(&x, all.a + 8 * i, sizeof x);
        memcpy(&y, all.b + 8 * i, sizeof y);
        double error = fabs(x - y);
        aside[i] =
            error == 0 ? signbit(x) != signbit(y) : !(error >= LEAST_ERROR && error <= MOST_ERROR);
        room[0][i] = aside[i] ? 0 : x;
        room[1][i] = aside[i] ? 0 : y;
    }
    return (pairs){(const char *)room[0], (const char *)room[1], all.count};
}

static ferry_number_format native_double(void)
{
    ferry_number_format native = ferry_number_ieee(8);
    native.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    return native;
}

/* Gives the numbers as doubles, padded with zeros to a multiple of LANES. */
static const char *as_doubles(const ferry_number_format *format, ferry_strided numbers,
                              size_t count, double *room)
{
    ferry_number_format native = native_double();
    if (numbers.stride == 8 && count % LANES == 0 && ferry_number_same_format(format, &native)) {
        return numbers.data;
    }
    ferry_number_widen(format, numbers, count, room);
    for (; count % LANES; count++) {
        room[count] = 0;
    }
    return (const char *)room;
}

/* The pairs that judge_vectors failed, although it could not count their ULPs. */
static size_t count_reprieved(const block *work, pairs all, double *errors)
{
    const double normal = ldexp(1, 1 - work->finer->bias);
    ferry_number_format native = native_double();
    size_t reprieved = 0;
    for (size_t i = 0; i < all.count; i++) {
        double x, y;
        memcpy(&x, all.a + 8 * i, sizeof x);
        memcpy(&y, all.b + 8 * i, sizeof y);
        if (errors[i] >= 0 && (fabs(x) < normal || fabs(y) < normal || (x < 0) != (y < 0)) &&
            within_ulps(work, ferry_float_decode(&native, (const char *)&x),
                        ferry_float_decode(&native, (const char *)&y))) {
            errors[i] = PASSES;
            reprieved++;
        }
    }
    return reprieved;
}

static size_t compare_doubles(block *work, const ferry_comparison *how, ferry_strided a,
                              ferry_strided b, size_t count, double *errors)
{
    double room[2][FERRY_COMPARE_BLOCK];
    bool aside[FERRY_COMPARE_BLOCK];
    pairs all = {as_doubles(&how->a, a, count, room[0]), as_doubles(&how->b, b, count, room[1]),
                 (count + LANES - 1) / LANES * LANES};
    bool ordinary = measure_vectors(work, all);
    work->tally->census.finite += count;
    if (ordinary && clearly_passes(work)) {
        return 0;
    }
    if (!ordinary) {
        all = set_aside(all, room, aside);
        measure_vectors(work, all);
    }
    size_t failed = judge_vectors(work, all, errors);
    if (failed && work->tolerance->ulp) {
        failed -= count_reprieved(work, all, errors);
    }
    for (size_t i = 0; i < count && !ordinary; i++) {
        if (aside[i]) {
            work->tally->census.finite--;
            errors[i] = compare_floats(work, how, a.data + i * a.stride, b.data + i * b.stride);
            failed += errors[i] >= 0;
        }
    }
    return failed;
}

/* Whether any of packed floats of 2, 4 or 8 bytes has all of its exponent's bits set. */
FERRY_VECTORISED static bool any_not_finite(const char *data, size_t size, size_t count,
                                            const void *exponent)
{
#define SEARCH(type)                                                                               \
    if (size == sizeof(type)) {                                                                    \
        type mask, word, found = 0;                                                                \
        memcpy(&mask, exponent, sizeof mask);                                                      \
        for (size_t i = 0; i < count; i++) {                                                       \
            memcpy(&word, data + i * sizeof word, sizeof word);                                    \
            found |= (word & mask) == mask;                                                        \
        }                                                                                          \
        return found;                                                                              \
    }
    SEARCH(uint64_t)
    SEARCH(uint32_t)
    SEARCH(uint16_t)
#undef SEARCH
    return true;
}

/* Counts packed numbers that are the same on both sides. */
static void take_census(const ferry_number_format *format, const char *data, size_t count,
                        ferry_tally *tally)
{
    tally->census.finite += count;
    if (format->kind != FERRY_NUMBER_FLOAT || format->top == FERRY_TOP_FINITE) {
        return;
    }
    ferry_bits exponent = ferry_bits_mask(format->exponent_digits) << format->exponent_at;
    ferry_bits fraction = ferry_bits_mask(ferry_float_fraction(format)) << format->digits_at;
    exponent |= format->top == FERRY_TOP_ONE_NAN ? fraction : 0;
    unsigned char stored[16] = {0};
    for (size_t i = 0; i < format->size; i++) {
        stored[format->big_endian ? format->size - 1 - i : i] = (unsigned char)(exponent >> 8 * i);
    }
    if (!any_not_finite(data, format->size, count, stored)) {
        return;
    }
    uint64_t not_finite = 0, nan = 0;
    for (size_t i = 0; i < count; i++) {
        ferry_bits bits = ferry_number_bits(format, data + i * format->size);
        bool top = (bits & exponent) == exponent;
        not_finite += top;
        nan += top & ((bits & fraction) != 0);
    }
    tally->census.finite -= not_finite;
    tally->census.nan += nan;
    tally->census.infinite += not_finite - nan;
}

/* Not inlined, so that none of its arithmetic moves past a change of the processor's mode. */
__attribute__((noinline)) static size_t compare_values(const ferry_comparison *how, ferry_strided a,
                                                       ferry_strided b, size_t count,
                                                       ferry_tally *tally, double *errors)
{
    bool floats = how->a.kind == FERRY_NUMBER_FLOAT;
    ferry_tolerance tolerance = how->tolerance;
    tolerance.ulp = floats ? tolerance.ulp : 0;
    block work = {
        .tolerance = &tolerance,
        .finer = ferry_float_fraction(&how->a) >= ferry_float_fraction(&how->b) ? &how->a : &how->b,
        .absolute = fmax(how->tolerance.absolute, how->tolerance.of_largest * how->largest),
        .tally = tally,
    };
    if (floats && how->tolerance.epsilon) {
        work.absolute = fmax(work.absolute, ldexp(1, -ferry_float_fraction(work.finer)));
    }
    size_t failed = 0;
    if (ferry_number_fits_double(&how->a) && ferry_number_fits_double(&how->b)) {
        failed = compare_doubles(&work, how, a, b, count, errors);
    } else {
        for (size_t i = 0; i < count; i++) {
            const char *x = a.data + i * a.stride, *y = b.data + i * b.stride;
            errors[i] =
                floats ? compare_floats(&work, how, x, y) : compare_integers(&work, how, x, y);
            failed += errors[i] >= 0;
        }
    }
    tally->failed += failed;
    ferry_sum_add(&tally->sum, work.sum);
    ferry_sum_add(&tally->squares, work.squares);
    return failed;
}

size_t ferry_compare_block(const ferry_comparison *how, ferry_strided a, ferry_strided b,
                           size_t count, ferry_tally *tally, double errors[FERRY_COMPARE_BLOCK])
{
    if (a.stride == how->a.size && b.stride == a.stride &&
        ferry_number_same_format(&how->a, &how->b) &&
        memcmp(a.data, b.data, count * a.stride) == 0) {
        take_census(&how->a, a.data, count, tally);
        return 0;
    }
    /* A program or a plugin built for fast math flushes subnormals, which would then all match. */
    femode_t callers;
    fegetmode(&callers);
    fesetmode(FE_DFL_MODE);
    size_t failed = compare_values(how, a, b, count, tally, errors);
    fesetmode(&callers);
    return failed;
}
