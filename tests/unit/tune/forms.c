#include "ptx/forms/recipe.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

/* Of any length, and often beside a power of two. */
static uint64_t some_number(unsigned bits)
{
    unsigned length = 1 + (unsigned)(unit_random() % bits);
    uint64_t number = unit_random() % 2 ? unit_random() >> (64 - length)
                                        : (UINT64_MAX >> (64 - length)) + unit_random() % 3;
    return number & UINT64_MAX >> (64 - bits);
}

UNIT_TEST(multiplying_by_the_reciprocal_divides)
{
    int wrong = 0;
    for (int i = 0; i < 200000; i++) {
        unsigned bits = i % 2 ? 32 : 64;
        uint64_t n = some_number(bits), divisor = some_number(bits);
        divisor += !divisor;
        unsigned logarithm = ferry_ptx_divisor_logarithm(divisor), first = logarithm > 0;
        uint64_t high =
            (uint64_t)((__uint128_t)n * ferry_ptx_divisor_reciprocal(divisor, bits) >> bits);
        wrong += (high + ((n - high) >> first)) >> (logarithm - first) != n / divisor;
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

/* The recipe's one parameter is `value`. */
static bool run(const char *text, uint64_t value, uint64_t *result)
{
    ferry_arena arena = {0};
    ferry_ptx_recipe recipe;
    uint64_t words[FERRY_PTX_FORM_WORDS] = {0};
    bool ran = ferry_ptx_recipe_parse(text, (size_t[]){8}, 1, &arena, &recipe) &&
               ferry_ptx_recipe_run(&recipe, (void *[]){&value}, words);
    ferry_arena_free(&arena);
    *result = words[FERRY_PTX_FORM_GRID_WORDS];
    return ran;
}

UNIT_TEST(a_quotient_of_floats_is_rounded_once)
{
    int wrong = 0;
    for (int i = 0; i < 3000; i++) {
        uint64_t both = unit_random(), bits = 0, result;
        float parts[2];
        memcpy(parts, &both, sizeof parts);
        float quotient = parts[0] / parts[1];
        memcpy(&bits, &quotient, sizeof quotient);
        bool ran = run(" ld.param.b32,0,0 ld.param.b32,0,4 div.rn.f32,0,1 keep,2", both, &result);
        wrong += __builtin_isnan(quotient) ? ran : !ran || result != bits;
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

UNIT_TEST(integers_wrap_widen_and_shift_as_in_ptx)
{
    static const struct {
        const char *recipe;
        uint64_t value;
        uint64_t result;
    } cases[] = {
        {" ld.param.b32,0,0 add.s32,0,0 cvt.u64.u32,1 keep,2", 0x80000001, 2},
        {" ld.param.b32,0,0 mul.wide.s32,0,0 keep,1", 0xffff0000, UINT64_C(1) << 32},
        {" ld.param.b32,0,0 const,1 min.s32,0,1 cvt.u64.u32,2 keep,3", 0xffffffff, 0xffffffff},
        {" ld.param.b32,0,0 const,1 min.u32,0,1 keep,2", 0xffffffff, 1},
        {" ld.param.b32,0,0 const,40 shr.s32,0,1 cvt.u64.u32,2 keep,3", 0x80000000, 0xffffffff},
        {" ld.param.b32,0,0 const,64 shl.b32,0,1 keep,2", 1, 0},
        {" ld.param.s8,0,1 cvt.rn.f32.s32,0 keep,1", 0xff00, 0xbf800000},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        uint64_t result;
        CU_ASSERT(run(cases[i].recipe, cases[i].value, &result) && result == cases[i].result);
    }
}

UNIT_TEST(a_recipe_reads_only_its_parameters_and_earlier_steps)
{
    static const char *const wrong[] = {" ld.param.b64,1,0",
                                        " ld.param.b64,0,1",
                                        " ld.param.b8,0,18446744073709551615",
                                        " keep,0",
                                        " const,1 add.s32,0",
                                        " const,1 div.approx.f32,0,0",
                                        " const,1 add.rn.ftz.f32,0,0",
                                        " const,1 cvt.rzi.s32.f32,0",
                                        " const,1 mov,0",
                                        " const,0 reciprocal.u32,0",
                                        " const,4294967295 reciprocal.s32,0",
                                        " ",
                                        "const,1"};
    for (size_t i = 0; i < FERRY_COUNT_OF(wrong); i++) {
        uint64_t result;
        CU_ASSERT(!run(wrong[i], 0, &result));
    }
}

UNIT_TEST(a_forms_words_are_read_back)
{
    const char *words = "for=32x8x1 block=128x1x2 elements=4y unroll=8 wide uniform registers=64";
    ferry_ptx_form form;
    ferry_text text = {0};
    UNIT_REQUIRE(!ferry_ptx_form_parse(words, &form));
    ferry_ptx_form_print(&form, &text);
    UNIT_EQUAL(text.data, words);
    free(text.data);
    static const char *const wrong[] = {"",
                                        "unroll=2",
                                        "for=0x1x1",
                                        "for=64x64x1",
                                        "for=1x1x1 wide",
                                        "for=1x1x1 elements=4",
                                        "for=1x1x1 unroll=99999999999",
                                        "for=1x1x1 uniformwide"};
    for (size_t i = 0; i < FERRY_COUNT_OF(wrong); i++) {
        CU_ASSERT_PTR_NOT_NULL(ferry_ptx_form_parse(wrong[i], &form));
    }
}

UNIT_TEST(a_grid_that_cuda_lacks_leaves_the_launch_to_the_plain_port)
{
    ferry_ptx_form form;
    unsigned grid[3];
    UNIT_REQUIRE(!ferry_ptx_form_parse("for=32x8x1 block=128x1x1 elements=2x", &form));
    CU_ASSERT(ferry_ptx_form_grid(&form, (unsigned[]){9, 8191, 1}, grid));
    CU_ASSERT(grid[0] == 2 && grid[1] == 65528 && grid[2] == 1);
    CU_ASSERT(!ferry_ptx_form_grid(&form, (unsigned[]){9, 8192, 1}, grid));
    CU_ASSERT(!ferry_ptx_form_grid(&form, (unsigned[]){1 << 26, 1, 1}, grid));
}
