/* Comparisons and selection. */
#include "cpu/machine/isa/compute.h"

#include <math.h>

#define VALUES ".b16|.b32|.b64|.u16|.u32|.u64|.s16|.s32|.s64|.f32|.f64"
#define INTEGER_TEST ".eq|.ne|.lt|.le|.gt|.ge|.lo|.ls|.hi|.hs .and|.or|.xor? "
#define INTEGERS ".b16|.b32|.b64|.u16|.u32|.u64|.s16|.s32|.s64"
#define FLOAT_TEST ".eq|.ne|.lt|.le|.gt|.ge|.equ|.neu|.ltu|.leu|.gtu|.geu|.num|.nan .and|.or|.xor? "

/* A test is the set of outcomes that it accepts. */
enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8
};

/* In order of that set, from 1; then the unsigned spellings of the first six. */
static const char *const tests[] = {".lt",  ".eq",  ".le",  ".gt",  ".ne",  ".ge",  ".num",
                                    ".nan", ".ltu", ".equ", ".leu", ".gtu", ".neu", ".geu",
                                    ".lo",  ".ls",  ".hi",  ".hs",  NULL};
static const uint8_t unsigned_tests[] = {LESS, LESS | EQUAL, GREATER, GREATER | EQUAL};
enum {
    ORDERED_TESTS = 14
};

#define OUTCOME(less, equal, greater)                                                              \
    ((less) ? mode : (equal) ? mode >> 1 : (greater) ? mode >> 2 : mode >> 3)
#define COMPARE(x, y) OUTCOME((x) < (y), (x) == (y), (x) > (y))

/* Likewise for testp, over the classes of floats. */
enum {
    IS_ZERO = 1,
    IS_SUBNORMAL = 2,
    IS_NORMAL = 4,
    IS_INFINITE = 8,
    IS_NAN = 16
};
static const char *const classes[] = {".finite", ".infinite",  ".number", ".notanumber",
                                      ".normal", ".subnormal", NULL};
static const uint8_t class_sets[] = {IS_ZERO | IS_SUBNORMAL | IS_NORMAL,
                                     IS_INFINITE,
                                     IS_NAN - 1,
                                     IS_NAN,
                                     IS_ZERO | IS_NORMAL,
                                     IS_SUBNORMAL};

#define CLASS(x) __builtin_fpclassify(IS_NAN, IS_INFINITE, IS_NORMAL, IS_SUBNORMAL, IS_ZERO, x)

/* As signed 64-bit numbers in the same order. */
FERRY_INLINE int64_t ranked(ferry_width w, uint64_t a)
{
    return (int64_t)((a & w.mask) ^ (w.sign ^ FERRY_SIGN_64));
}

FERRY_VECTOR(static, compare_integers,
             (mode >> 1) ^ (-(uint64_t)(ranked(w, a) < ranked(w, b)) & (mode ^ mode >> 1)) ^
                 (-(uint64_t)(ranked(w, a) > ranked(w, b)) & (mode >> 2 ^ mode >> 1)));
FERRY_VECTOR(static, compare_32, COMPARE(ferry_single(a), ferry_single(b)));
FERRY_VECTOR(static, compare_64, COMPARE(ferry_double(a), ferry_double(b)));
FERRY_VECTOR(static, choose, c & 1 ? a : b);
FERRY_SCALAR(static, classify_32, (CLASS(ferry_single(a)) & mode) != 0);
FERRY_SCALAR(static, classify_64, (CLASS(ferry_double(a)) & mode) != 0);

static ferry_row compare(ferry_decoder *decoder, ferry_row a, ferry_row b, unsigned outcomes)
{
    ferry_op op = {.width = ferry_cpu_type_width(decoder->type), .in = {a, b}, .mode = outcomes};
    return ferry_decode_compute(decoder, decoder->form->compute, op);
}

static const ferry_compute *connective(const ferry_decoder *decoder)
{
    static const char *const names[] = {".and", ".or", ".xor", NULL};
    static const ferry_compute *const computes[] = {&ferry_and, &ferry_or, &ferry_xor, NULL};
    return computes[ferry_decode_choice(decoder, names, 3)];
}

unsigned ferry_decode_outcomes(const ferry_decoder *decoder)
{
    unsigned test = ferry_decode_choice(decoder, tests, 0);
    return test < ORDERED_TESTS ? test + 1 : unsigned_tests[test - ORDERED_TESTS];
}

/* The test of set or setp, or its opposite, joined with the fourth operand if there is one. */
static ferry_row decode_test(ferry_decoder *decoder, bool opposite)
{
    const ferry_compute *join = connective(decoder);
    if (decoder->instruction->operand_count != (join ? 4U : 3U)) {
        ferry_decode_invalid(decoder, "has the wrong number of operands");
        return 0;
    }
    unsigned outcomes = ferry_decode_outcomes(decoder);
    ferry_row a = ferry_decode_source(decoder, 1);
    ferry_row b = ferry_decode_source(decoder, 2);
    ferry_row result = compare(decoder, a, b, opposite ? ~outcomes : outcomes);
    if (join) {
        ferry_row other = ferry_decode_value(decoder, &decoder->operands[3], FERRY_TYPE('p', 1));
        result = FERRY_APPLY(decoder, join, decoder->type, result, other);
    }
    return result;
}

static void lower_predicate(ferry_decoder *decoder)
{
    ferry_row result = decode_test(decoder, false);
    if (decoder->status != FERRY_OK) {
        return;
    }
    ferry_op targets;
    ferry_decode_targets(decoder, &decoder->operands[0], &targets);
    if (targets.out[1]) {
        /* The first write may be to the guard. */
        decoder->guard =
            decoder->guard ? FERRY_APPLY(decoder, &ferry_move, decoder->type, decoder->guard) : 0;
        ferry_decode_assign(decoder, targets.out[1], decode_test(decoder, true));
    }
    ferry_decode_assign(decoder, targets.out[0], result);
}

static void lower_set(ferry_decoder *decoder)
{
    ferry_row test = decode_test(decoder, false);
    if (decoder->status == FERRY_OK) {
        uint64_t truth =
            decoder->opcode->first_type.kind == 'f' ? ferry_single_bits(1) : UINT64_MAX;
        ferry_row yes = ferry_decode_constant(decoder, truth);
        ferry_row no = ferry_decode_constant(decoder, 0);
        ferry_decode_result(decoder, FERRY_APPLY(decoder, &choose, decoder->type, yes, no, test));
    }
}

static void finish_choice(ferry_decoder *decoder, ferry_row test)
{
    ferry_row a = ferry_decode_value(decoder, &decoder->operands[1], decoder->opcode->first_type);
    ferry_row b = ferry_decode_value(decoder, &decoder->operands[2], decoder->opcode->first_type);
    ferry_decode_result(decoder, FERRY_APPLY(decoder, &choose, decoder->type, a, b, test));
}

static void lower_by_predicate(ferry_decoder *decoder)
{
    finish_choice(decoder, ferry_decode_value(decoder, &decoder->operands[3], FERRY_TYPE('p', 1)));
}

static void lower_by_sign(ferry_decoder *decoder)
{
    ferry_row value = ferry_decode_source(decoder, 3);
    finish_choice(decoder,
                  compare(decoder, value, ferry_decode_constant(decoder, 0), GREATER | EQUAL));
}

static void lower_classify(ferry_decoder *decoder)
{
    ferry_decode_result(decoder, compare(decoder, ferry_decode_source(decoder, 1), 0,
                                         class_sets[ferry_decode_choice(decoder, classes, 0)]));
}

#define CLASSES ".finite|.infinite|.number|.notanumber|.normal|.subnormal"

const ferry_form ferry_select_forms[] = {
    {"setp " INTEGER_TEST INTEGERS, FERRY_ANY_OPERANDS, lower_predicate, &compare_integers},
    {"setp " FLOAT_TEST ".ftz? .f32", FERRY_ANY_OPERANDS, lower_predicate, &compare_32},
    {"setp " FLOAT_TEST ".f64", FERRY_ANY_OPERANDS, lower_predicate, &compare_64},
    {"set " INTEGER_TEST ".u32|.s32|.f32 " INTEGERS, FERRY_ANY_OPERANDS, lower_set,
     &compare_integers},
    {"set " FLOAT_TEST ".ftz? .u32|.s32|.f32 .f32", FERRY_ANY_OPERANDS, lower_set, &compare_32},
    {"set " FLOAT_TEST ".u32|.s32|.f32 .f64", FERRY_ANY_OPERANDS, lower_set, &compare_64},
    {"selp " VALUES, 4, lower_by_predicate, NULL},
    {"slct " VALUES " .s32", 4, lower_by_sign, &compare_integers},
    {"slct .ftz? " VALUES " .f32", 4, lower_by_sign, &compare_32},
    {"testp " CLASSES " .f32", 2, lower_classify, &classify_32},
    {"testp " CLASSES " .f64", 2, lower_classify, &classify_64},
    {0},
};
