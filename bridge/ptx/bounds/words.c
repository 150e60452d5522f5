#include "ptx/bounds/words.h"

typedef ferry_ptx_wide wide;
typedef ferry_ptx_linear linear;

static wide least(wide a, wide b)
{
    return a < b ? a : b;
}

static wide greatest(wide a, wide b)
{
    return a > b ? a : b;
}

static bool is_within(ferry_ptx_interval range, unsigned bits)
{
    return -FERRY_PTX_POWER(bits) <= least(range.low, range.high) &&
           greatest(range.low, range.high) <= FERRY_PTX_POWER(bits);
}

ferry_ptx_interval ferry_ptx_word_limits(ferry_ptx_word_type type)
{
    wide low = type.is_signed ? -FERRY_PTX_POWER(type.bits - 1) : 0;
    return (ferry_ptx_interval){low, low + FERRY_PTX_POWER(type.bits) - 1};
}

static int64_t nearest_to_zero(wide value, unsigned bits)
{
    return (int64_t)((uint64_t)value << (64 - bits)) >> (64 - bits);
}

const linear *ferry_ptx_word_reduce(ferry_ptx_solver *solver, const linear *a, unsigned bits)
{
    if (!a) {
        return NULL;
    }
    linear reduced = {.constant = nearest_to_zero(a->constant, bits)};
    for (size_t i = 0; i < a->count; i++) {
        reduced.unknowns[reduced.count] = a->unknowns[i];
        reduced.factors[reduced.count] = nearest_to_zero(a->factors[i], bits);
        reduced.count += reduced.factors[reduced.count] != 0;
    }
    return ferry_ptx_linear_equal(a, &reduced) ? a : ferry_ptx_linear_scale(solver, &reduced, 1, 0);
}

const linear *ferry_ptx_word_exact_number(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                          const linear *a, ferry_ptx_word_type type)
{
    a = ferry_ptx_word_reduce(solver, a, type.bits);
    wide low = ferry_ptx_word_limits(type).low;
    for (int thorough = 0; a && thorough < 2; thorough++) {
        ferry_ptx_interval range = thorough ? ferry_ptx_linear_range(solver, facts, a)
                                            : ferry_ptx_linear_rough_range(solver, facts, a);
        wide wraps = (range.low - low) >> type.bits;
        if (wraps == (range.high - low) >> type.bits) {
            return wraps ? ferry_ptx_linear_scale(solver, a, 1, -wraps * FERRY_PTX_POWER(type.bits))
                         : a;
        }
    }
    return NULL;
}

const linear *ferry_ptx_word_number(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                    const linear *a, ferry_ptx_word_type type)
{
    const linear *number = ferry_ptx_word_exact_number(solver, facts, a, type);
    return number ? number : ferry_ptx_linear_unknown(solver, ferry_ptx_word_limits(type));
}

const linear *ferry_ptx_word_multiply(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                      const linear *a, const linear *b)
{
    if (!a || !b) {
        return NULL;
    }
    if (!a->count || !b->count) {
        return ferry_ptx_linear_scale(solver, a->count ? a : b, (a->count ? b : a)->constant, 0);
    }
    ferry_ptx_interval x = ferry_ptx_linear_range(solver, facts, a);
    ferry_ptx_interval y = ferry_ptx_linear_range(solver, facts, b);
    if (!is_within(x, 62) || !is_within(y, 62)) {
        return NULL;
    }
    wide corners[] = {x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high};
    ferry_ptx_interval range = {corners[0], corners[0]};
    for (size_t i = 1; i < FERRY_COUNT_OF(corners); i++) {
        range =
            (ferry_ptx_interval){least(range.low, corners[i]), greatest(range.high, corners[i])};
    }
    return ferry_ptx_linear_unknown(solver, range);
}

/* Compilers divide x by d as x m / 2^s, with m just above 2^s / d. That is exact while the excess
 * of x m d over x 2^s stays below 2^s. NULL if this is no such division. */
static const linear *divide_as_meant(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                     const linear *a, wide multiplier, wide scale)
{
    ferry_ptx_interval range = ferry_ptx_linear_range(solver, facts, a);
    wide divisor = (scale + multiplier - 1) / multiplier;
    return is_within(range, 62) && range.low >= 0 &&
                   (multiplier * divisor - scale) * range.high < scale
               ? ferry_ptx_word_divide(solver, facts, a, divisor)
               : NULL;
}

const linear *ferry_ptx_word_high_part(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                       const linear *a, wide multiplier, unsigned bits)
{
    ferry_ptx_interval range = ferry_ptx_linear_range(solver, facts, a);
    if (multiplier <= 0 || !is_within(range, 62)) {
        return NULL;
    }
    const linear *part = divide_as_meant(solver, facts, a, multiplier, FERRY_PTX_POWER(bits));
    if (part) {
        return part;
    }
    part = ferry_ptx_linear_unknown(solver, (ferry_ptx_interval){range.low * multiplier >> bits,
                                                                 range.high * multiplier >> bits});
    if (part && part->count) {
        ferry_ptx_unknown *unknown = &solver->unknowns[part->unknowns[0]];
        unknown->operand = a;
        unknown->multiplier = multiplier;
        unknown->shift = bits;
    }
    return part;
}

/* One unknown stands for all quotients of the same operands, so that they cancel. */
static const linear *quotient_of(ferry_ptx_solver *solver, const linear *a, wide divisor)
{
    solver->work += solver->unknown_count / 16;
    for (size_t i = solver->unknown_count; i-- > 0;) {
        const ferry_ptx_unknown *known = &solver->unknowns[i];
        if (known->divisor == divisor && ferry_ptx_linear_equal(known->operand, a)) {
            return ferry_ptx_linear_scale(solver, &(linear){0, 1, {(uint32_t)i}, {1}}, 1, 0);
        }
    }
    ferry_ptx_interval range = ferry_ptx_linear_range(solver, NULL, a);
    const linear *quotient = ferry_ptx_linear_unknown(
        solver, (ferry_ptx_interval){ferry_ptx_wide_divide(range.low, divisor),
                                     ferry_ptx_wide_divide(range.high, divisor)});
    if (quotient && quotient->count) {
        const linear *remainder = ferry_ptx_linear_add(solver, a, -divisor, quotient);
        ferry_ptx_unknown *unknown = &solver->unknowns[quotient->unknowns[0]];
        unknown->operand = a;
        unknown->divisor = divisor;
        unknown->remainder_limits[0] = ferry_ptx_linear_scale(solver, remainder, -1, 0);
        unknown->remainder_limits[1] = ferry_ptx_linear_scale(solver, remainder, 1, 1 - divisor);
    }
    return quotient;
}

const linear *ferry_ptx_word_divide(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                    const linear *a, wide divisor)
{
    if (!a || divisor > FERRY_PTX_POWER(64)) {
        return NULL;
    }
    /* a = divisor * whole + rest */
    linear whole = {.constant = ferry_ptx_wide_divide(a->constant, divisor)};
    linear rest = {.constant = a->constant - divisor * whole.constant};
    for (size_t i = 0; i < a->count; i++) {
        bool divides = a->factors[i] % divisor == 0;
        linear *part = divides ? &whole : &rest;
        part->unknowns[part->count] = a->unknowns[i];
        part->factors[part->count++] = divides ? (int64_t)(a->factors[i] / divisor) : a->factors[i];
    }
    ferry_ptx_interval range = ferry_ptx_linear_range(solver, facts, &rest);
    wide low = ferry_ptx_wide_divide(range.low, divisor);
    if (low == ferry_ptx_wide_divide(range.high, divisor)) {
        return ferry_ptx_linear_scale(solver, &whole, 1, low);
    }
    const linear *quotient = NULL;
    ferry_ptx_unknown only = solver->unknowns[rest.unknowns[0]];
    bool is_alone = rest.count == 1 && rest.factors[0] == 1 && divisor < FERRY_PTX_POWER(60);
    if (is_alone && only.divisor) {
        const linear *shifted =
            ferry_ptx_linear_scale(solver, only.operand, 1, rest.constant * only.divisor);
        quotient = ferry_ptx_word_divide(solver, facts, shifted, divisor * only.divisor);
    } else if (is_alone && only.shift && !rest.constant) {
        quotient =
            divide_as_meant(solver, facts, only.operand, only.multiplier, divisor << only.shift);
    }
    const linear *kept = quotient ? NULL : ferry_ptx_linear_scale(solver, &rest, 1, 0);
    return ferry_ptx_linear_add(solver, &whole, 1,
                                kept ? quotient_of(solver, kept, divisor) : quotient);
}

/* How many of the lowest bits are 0 in all of its values. */
static unsigned trailing_zeros(const linear *a, unsigned bits)
{
    uint64_t all = (uint64_t)a->constant;
    for (size_t i = 0; i < a->count; i++) {
        all |= (uint64_t)a->factors[i];
    }
    return all ? (unsigned)least(__builtin_ctzll(all), bits) : bits;
}

/* The word without its lowest `count` bits. */
static const linear *round_down(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                const linear *a, unsigned count, unsigned bits)
{
    if (count == bits) {
        return ferry_ptx_linear_constant(solver, 0);
    }
    const linear *quotient = ferry_ptx_word_divide(solver, facts, a, FERRY_PTX_POWER(count));
    return quotient && !quotient->count
               ? ferry_ptx_linear_constant(solver, quotient->constant * FERRY_PTX_POWER(count))
               : ferry_ptx_linear_scale(solver, quotient, FERRY_PTX_POWER(count), 0);
}

static wide largest_unsigned(ferry_ptx_solver *solver, const ferry_ptx_fact *facts, const linear *a,
                             unsigned bits)
{
    ferry_ptx_word_type type = {(uint8_t)bits, false};
    const linear *number = ferry_ptx_word_exact_number(solver, facts, a, type);
    wide most = ferry_ptx_word_limits(type).high;
    return number ? greatest(0, least(ferry_ptx_linear_range(solver, facts, number).high, most))
                  : most;
}

const linear *ferry_ptx_word_and(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                 const linear *a, const linear *b, unsigned bits)
{
    if (!a->count && !b->count) {
        return ferry_ptx_linear_constant(solver, a->constant & b->constant);
    }
    if (!a->count) {
        return ferry_ptx_word_and(solver, facts, b, a, bits);
    }
    /* One run of ones, from bit `low` to before bit `high`. */
    wide mask = b->constant & (FERRY_PTX_POWER(bits) - 1);
    unsigned low = trailing_zeros(b, bits);
    unsigned high = low;
    while (mask >> high & 1) {
        high++;
    }
    const linear *part = !b->count && !(mask >> high)
                             ? ferry_ptx_linear_add(solver, round_down(solver, facts, a, low, bits),
                                                    -1, round_down(solver, facts, a, high, bits))
                             : NULL;
    return part ? part
                : ferry_ptx_linear_unknown(
                      solver,
                      (ferry_ptx_interval){0, least(largest_unsigned(solver, facts, a, bits),
                                                    largest_unsigned(solver, facts, b, bits))});
}

const linear *ferry_ptx_word_or(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                const linear *a, const linear *b, unsigned bits, bool exclusive)
{
    if (!a->count && !b->count) {
        return ferry_ptx_linear_constant(solver, exclusive ? a->constant ^ b->constant
                                                           : a->constant | b->constant);
    }
    if (exclusive && !b->count && nearest_to_zero(b->constant, bits) == -1) {
        return ferry_ptx_linear_scale(solver, a, -1, -1);
    }
    wide most_a = largest_unsigned(solver, facts, a, bits);
    wide most_b = largest_unsigned(solver, facts, b, bits);
    if (!(most_a >> trailing_zeros(b, bits)) || !(most_b >> trailing_zeros(a, bits))) {
        return ferry_ptx_linear_add(solver, a, 1, b);
    }
    wide ones = 0;
    while (ones < greatest(most_a, most_b)) {
        ones = 2 * ones + 1;
    }
    return ferry_ptx_linear_unknown(solver, (ferry_ptx_interval){0, least(ones, most_a + most_b)});
}

/* The range of the joined value, less `base`. False if there is none. */
static bool range_from(ferry_ptx_solver *solver, const ferry_ptx_fact *const paths[2],
                       const linear *const values[2], const linear *base, ferry_ptx_interval *range)
{
    ferry_ptx_interval own[2];
    for (size_t i = 0; i < 2; i++) {
        const linear *offset = ferry_ptx_linear_add(solver, values[i], -1, base);
        if (!offset) {
            return false;
        }
        own[i] = ferry_ptx_linear_range(solver, paths[i], offset);
    }
    *range =
        (ferry_ptx_interval){least(own[0].low, own[1].low), greatest(own[0].high, own[1].high)};
    return is_within(*range, 64);
}

const linear *ferry_ptx_word_join(ferry_ptx_solver *solver, const ferry_ptx_fact *const paths[2],
                                  const linear *const values[2], const ferry_ptx_fact **facts)
{
    if (ferry_ptx_linear_equal(values[0], values[1])) {
        return values[0];
    }
    ferry_ptx_interval whole;
    if (!range_from(solver, paths, values, &(linear){0}, &whole)) {
        return NULL;
    }
    /* It may stay close to one of the two. */
    const linear *base = NULL;
    ferry_ptx_interval offset = whole;
    for (size_t i = 0; i < 2; i++) {
        ferry_ptx_interval own;
        if (range_from(solver, paths, values, values[i], &own) &&
            own.high - own.low < offset.high - offset.low) {
            base = values[i];
            offset = own;
        }
    }
    if (base && offset.low == offset.high) {
        return ferry_ptx_linear_scale(solver, base, 1, offset.low);
    }
    const linear *joined = ferry_ptx_linear_unknown(solver, whole);
    const linear *distance = ferry_ptx_linear_add(solver, joined, -1, base);
    if (distance) {
        *facts = ferry_ptx_fact_add(solver, *facts,
                                    ferry_ptx_linear_scale(solver, distance, 1, -offset.high));
        *facts = ferry_ptx_fact_add(solver, *facts,
                                    ferry_ptx_linear_scale(solver, distance, -1, offset.low));
    }
    return joined;
}
