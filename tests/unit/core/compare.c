#include "numeric/compare.h"

#include "base/status.h"
#include "numeric/compare_number.h"
#include "unit/unit.h"

#include <fenv.h>
#include <math.h>

/* Floats of 4 or 8 bytes as bits, with a reference that shares no code with ferry's. */
static ferry_quad value_of(uint64_t bits, size_t size)
{
    double wide;
    float narrow;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    return size == 8 ? wide : narrow;
}

static bool is_finite(ferry_quad x)
{
    return isfinite((double)x);
}

static ferry_quad magnitude_of(ferry_quad x)
{
    return x < 0 ? -x : x;
}

static __int128 place_of(uint64_t bits, size_t size)
{
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return bits & sign ? -(__int128)(bits ^ sign) : bits;
}

/* `slack` scales the limits, since ferry rounds them and the error to a double. */
static bool passes(uint64_t a, uint64_t b, size_t size, const ferry_tolerance *limits,
                   ferry_quad slack)
{
    ferry_quad x = value_of(a, size), y = value_of(b, size), error = magnitude_of(x - y);
    if (a == b || !limits->by_value) {
        return a == b;
    }
    if (!is_finite(x) || !is_finite(y)) {
        return isnan((double)x) && isnan((double)y);
    }
    __int128 steps = place_of(a, size) - place_of(b, size);
    return error <= slack * limits->absolute ||
           error <= slack * limits->relative * magnitude_of(x) ||
           error <= slack * limits->relative * magnitude_of(y) ||
           error <= slack * limits->of_first * magnitude_of(x) ||
           (steps < 0 ? -steps : steps) <= limits->ulp;
}

/* Tame numbers lie near 1. The others crowd the ends of the range, where the special cases are. */
static uint64_t draw_bits(size_t size, bool tame)
{
    int digits = size == 8 ? 52 : 23;
    uint64_t top = size == 8 ? 2047 : 255;
    uint64_t exponents[] = {top / 2, 0, 0, 1, top - 1, top, unit_random() % top};
    uint64_t exponent = exponents[tame ? 0 : unit_random() % FERRY_COUNT_OF(exponents)];
    uint64_t fraction = unit_random() >> (64 - digits) >> (unit_random() % 2 ? 0 : digits - 2);
    return (unit_random() % 2 * (top + 1) + exponent) << digits | fraction;
}

static uint64_t draw_neighbour(uint64_t bits, size_t size, unsigned reach)
{
    uint64_t moved = unit_random() % 2 ? bits : bits + (unit_random() >> (63 - reach)) - reach / 2;
    return size == 8 ? moved : (uint32_t)moved;
}

static ferry_tolerance draw_tolerance(void)
{
    static const double reals[] = {0, 0, 0, 0, 1e-320, 3e-16, 1e-7, 0.4, 1.5, 1e300};
    static const uint64_t counts[] = {0, 0, 1, 3, 1 << 20, UINT64_MAX};
    ferry_tolerance limits = {.by_value = unit_random() % 8};
    double *each[] = {&limits.absolute, &limits.relative, &limits.of_first};
    for (size_t i = 0; i < FERRY_COUNT_OF(each) && limits.by_value; i++) {
        *each[i] = unit_random() % 2 ? reals[unit_random() % FERRY_COUNT_OF(reals)] : 0;
    }
    limits.ulp = limits.by_value ? counts[unit_random() % FERRY_COUNT_OF(counts)] : 0;
    return limits;
}

/* Stores numbers unaligned, in either byte order, packed or not. */
static ferry_strided lay_out(const uint64_t *bits, size_t count, ferry_number_format *format,
                             char *room)
{
    size_t size = format->size, stride = size + (unit_random() % 3 ? 0 : 3);
    format->big_endian = unit_random() % 3 == 0;
    for (size_t i = 0; i < count * size; i++) {
        size_t byte = format->big_endian ? size - 1 - i % size : i % size;
        room[1 + i / size * stride + byte] = (char)(bits[i / size] >> 8 * (i % size));
    }
    return (ferry_strided){room + 1, stride};
}

static void check_block(size_t size, const uint64_t *a, const uint64_t *b, size_t count)
{
    static char room[2][11 * FERRY_COMPARE_BLOCK + 1];
    double errors[FERRY_COMPARE_BLOCK];
    ferry_comparison how = {ferry_number_ieee(size), ferry_number_ieee(size), draw_tolerance(), 0};
    ferry_strided first = lay_out(a, count, &how.a, room[0]);
    ferry_strided second = lay_out(b, count, &how.b, room[1]);
    ferry_tally tally = {0}, plain = {0};
    size_t failed = ferry_compare_block(&how, first, second, count, &tally, errors);
    long double sum = 0;
    for (size_t i = 0; i < count; i++) {
        bool passed = !failed || errors[i] < 0;
        UNIT_REQUIRE(passes(a[i], b[i], size, &how.tolerance, passed ? 1 + 1e-15 : 1 - 1e-15) ==
                     passed);
        ferry_quad x = value_of(a[i], size), y = value_of(b[i], size);
        bool finite = is_finite(x) && is_finite(y);
        plain.failed += !passed;
        plain.unequal += a[i] != b[i];
        plain.census.finite += finite;
        plain.census.nan += isnan((double)x) && isnan((double)y);
        sum += finite ? (long double)magnitude_of(x - y) : 0;
    }
    CU_ASSERT(failed == plain.failed && tally.failed == failed && tally.unequal == plain.unequal);
    CU_ASSERT(tally.census.finite == plain.census.finite && tally.census.nan == plain.census.nan);
    CU_ASSERT(fabsl(ferry_sum_value(&tally.sum) - sum) <= 1e-12L * sum);
}

UNIT_TEST(every_way_through_a_block_agrees_with_a_plain_comparison)
{
    uint64_t a[FERRY_COMPARE_BLOCK], b[FERRY_COMPARE_BLOCK];
    for (int round = 0; round < 6000; round++) {
        size_t size = round % 2 ? 4 : 8;
        size_t count = 1 + unit_random() % (round % 16 < 2 ? FERRY_COMPARE_BLOCK : 12);
        bool tame = unit_random() % 2;
        unsigned reach = unit_random() % 2 ? unit_random() % 4 : unit_random() % (8 * size - 8);
        for (size_t i = 0; i < count; i++) {
            a[i] = draw_bits(size, tame);
            b[i] = round % 7 == 0              ? a[i]
                   : tame || unit_random() % 4 ? draw_neighbour(a[i], size, reach)
                                               : draw_bits(size, false);
        }
        check_block(size, a, b, count);
    }
}

static ferry_tally compare_one(const ferry_comparison *how, const void *a, const void *b)
{
    ferry_tally tally = {0};
    double errors[FERRY_COMPARE_BLOCK];
    ferry_compare_block(how, (ferry_strided){a, how->a.size}, (ferry_strided){b, how->b.size}, 1,
                        &tally, errors);
    return tally;
}

UNIT_TEST(each_f16_is_one_ulp_from_the_next)
{
    ferry_comparison how = {ferry_number_ieee(2), ferry_number_ieee(2), {true, .ulp = 1}, 0};
    for (uint16_t bits = 0; bits < 0x7c00; bits++) {
        CU_ASSERT(compare_one(&how, &bits, &(uint16_t){bits + 1}).failed == (bits == 0x7bff));
        CU_ASSERT(compare_one(&how, &bits, &(uint16_t){bits + 2}).failed == 1);
    }
}

UNIT_TEST(ulps_between_two_widths_are_those_of_the_finer)
{
    ferry_comparison how = {ferry_number_ieee(4), ferry_number_ieee(8), {true, .ulp = 2}, 0};
    CU_ASSERT(compare_one(&how, &(float){1}, &(double){1 + 0x1p-51}).failed == 0);
    CU_ASSERT(compare_one(&how, &(float){1}, &(double){1 + 0x1p-50}).failed == 1);
}

UNIT_TEST(integers_are_held_to_a_limit_exactly)
{
    ferry_number_format wide = {.kind = FERRY_NUMBER_SIGNED, .size = 8, .digits = 64};
    ferry_comparison how = {wide, wide, {true, .absolute = 0x1p60}, 0};
    int64_t edge = (int64_t)1 << 60;
    CU_ASSERT(compare_one(&how, &(int64_t){-1}, &(int64_t){edge - 1}).failed == 0);
    CU_ASSERT(compare_one(&how, &(int64_t){-1}, &edge).failed == 1);
    UNIT_EQUAL(ferry_number_show(&wide, &(int64_t){INT64_MIN}).text, "-9223372036854775808");
}

static __int128 integer_of(uint64_t bits, const ferry_number_format *format)
{
    __int128 range = (__int128)1 << format->digits, value = bits % range;
    return format->kind == FERRY_NUMBER_SIGNED && value >= range / 2 ? value - range : value;
}

UNIT_TEST(integers_of_any_two_widths_agree_with_a_plain_comparison)
{
    static char room[2][11 * FERRY_COMPARE_BLOCK + 1];
    uint64_t bits[2][FERRY_COMPARE_BLOCK];
    double errors[FERRY_COMPARE_BLOCK];
    for (int round = 0; round < 4000; round++) {
        size_t count = 1 + unit_random() % (round % 16 < 2 ? FERRY_COMPARE_BLOCK : 40);
        ferry_comparison how = {.tolerance = draw_tolerance()};
        how.tolerance.absolute = how.tolerance.by_value ? (double)(unit_random() % 4) / 2 : 0;
        ferry_strided data[2];
        for (int side = 0; side < 2; side++) {
            ferry_number_format *format = side ? &how.b : &how.a;
            format->kind = round % 2 ? FERRY_NUMBER_SIGNED : FERRY_NUMBER_UNSIGNED;
            format->size = (uint8_t[]){1, 2, 3, 4, 4, 8}[unit_random() % 6];
            format->digits = (uint8_t)(8 * format->size - (unit_random() % 8 == 0));
            for (size_t i = 0; i < count; i++) {
                bits[side][i] = side ? (uint64_t)integer_of(bits[0][i], &how.a) + unit_random() % 3
                                     : (uint64_t)((int64_t)unit_random() >> unit_random() % 64);
            }
            data[side] = lay_out(bits[side], count, format, room[side]);
        }
        ferry_tally tally = {0};
        size_t failed = ferry_compare_block(&how, data[0], data[1], count, &tally, errors);
        size_t unequal = 0;
        for (size_t i = 0; i < count; i++) {
            ferry_quad x = integer_of(bits[0][i], &how.a), y = integer_of(bits[1][i], &how.b);
            ferry_quad error = magnitude_of(x - y);
            double first = (double)magnitude_of(x), larger = fmax(first, (double)magnitude_of(y));
            bool within = error <= how.tolerance.absolute ||
                          error <= how.tolerance.relative * larger ||
                          error <= how.tolerance.of_first * first;
            UNIT_REQUIRE(within ? !failed || errors[i] < 0 : failed && errors[i] == (double)error);
            unequal += x != y;
        }
        CU_ASSERT(tally.unequal == unequal && tally.census.finite == count);
    }
}

#ifdef __x86_64__
UNIT_TEST(subnormals_differ_in_a_program_that_flushes_them)
{
    const unsigned usual = __builtin_ia32_stmxcsr(), flushing = 0x8040;
    ferry_comparison narrow = {.a = ferry_number_ieee(4), .b = ferry_number_ieee(4)};
    ferry_comparison wide = {.a = ferry_number_ieee(8), .b = ferry_number_ieee(8)};
    __builtin_ia32_ldmxcsr(usual | flushing);
    feenableexcept(FE_INVALID);
    uint64_t failed = compare_one(&narrow, &(uint32_t){1}, &(uint32_t){2}).failed +
                      compare_one(&wide, &(uint64_t){1}, &(uint64_t){2}).failed;
    bool restored = (__builtin_ia32_stmxcsr() & flushing) == flushing;
    feclearexcept(FE_ALL_EXCEPT);
    fedisableexcept(FE_INVALID);
    __builtin_ia32_ldmxcsr(usual);
    CU_ASSERT(failed == 2 && restored);
}
#endif

UNIT_TEST(a_sum_does_not_depend_on_the_order_of_its_terms)
{
    long double terms[500], plain = 0;
    ferry_sum forwards = {0}, thirds[3] = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(terms); i++) {
        terms[i] = ldexpl((long double)unit_random(), (int)(unit_random() % 200) - 100);
        ferry_sum_add(&forwards, terms[i]);
        plain += terms[i];
    }
    for (size_t i = FERRY_COUNT_OF(terms); i-- > 0;) {
        ferry_sum_add(&thirds[unit_random() % 3], terms[i]);
    }
    ferry_sum_merge(&thirds[2], &thirds[0]);
    ferry_sum_merge(&thirds[1], &thirds[2]);
    CU_ASSERT(memcmp(forwards.digits, thirds[1].digits, sizeof forwards.digits) == 0);
    CU_ASSERT(fabsl(ferry_sum_value(&forwards) - plain) < 1e-16L * plain);
}

UNIT_TEST(a_count_of_failures_never_wraps_round)
{
    ferry_tally tally = {0};
    ferry_tally_merge(&tally, &(ferry_tally){.failed = 16}, (uint64_t)1 << 60);
    CU_ASSERT(tally.failed == INT64_MAX);
}
