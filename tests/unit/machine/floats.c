/* Approximate instructions against the true values, and the program's floating-point mode. */
#include "unit/machine/kernel.h"

#include <fenv.h>
#include <math.h>

enum {
    COUNT = 1024
};

static float a[COUNT], b[COUNT];

/* Runs `body` on seeded numbers between 1/4 and 4 in %r0 and %r1, and gives %r2. */
static void compute(const char *body, float results[COUNT])
{
    uint32_t words[2 * COUNT];
    for (size_t i = 0; i < COUNT && !b[COUNT - 1]; i++) {
        a[i] = (float)exp2((double)(unit_random() >> 11) * 0x1p-51 - 2);
        b[i] = (float)exp2((double)(unit_random() >> 11) * 0x1p-51 - 2);
    }
    memcpy(words, a, sizeof a);
    memcpy(words + COUNT, b, sizeof b);
    char *whole = ferry_format("mad.wide.u32 %%x0, %%id, 4, %%words; ld.b32 %%r0, [%%x0]; "
                               "ld.b32 %%r1, [%%x0+%zu]; %s st.b32 [%%x0], %%r2;",
                               sizeof a, body);
    CU_ASSERT(run_kernel(whole, 1, COUNT, words, FERRY_COUNT_OF(words)) == FERRY_FAULT_NONE);
    memcpy(results, words, sizeof a);
    free(whole);
}

static double inverse(double x)
{
    return 1 / x;
}

static double inverse_root(double x)
{
    return 1 / sqrt(x);
}

UNIT_TEST(an_approximation_is_near_the_true_value_and_often_not_the_nearest)
{
    static const struct {
        const char *body;
        double (*function)(double); /* NULL for a division */
    } cases[] = {{"rcp.approx.ftz.f32 %r2, %r0;", inverse},
                 {"sqrt.approx.f32 %r2, %r0;", sqrt},
                 {"rsqrt.approx.f32 %r2, %r0;", inverse_root},
                 {"sin.approx.f32 %r2, %r0;", sin},
                 {"cos.approx.f32 %r2, %r0;", cos},
                 {"lg2.approx.f32 %r2, %r0;", log2},
                 {"ex2.approx.f32 %r2, %r0;", exp2},
                 {"tanh.approx.f32 %r2, %r0;", tanh},
                 {"div.approx.ftz.f32 %r2, %r0, %r1;", NULL},
                 {"div.full.f32 %r2, %r0, %r1;", NULL}};
    for (size_t c = 0; c < FERRY_COUNT_OF(cases); c++) {
        float found[COUNT];
        compute(cases[c].body, found);
        size_t missed = 0;
        double worst = 0;
        for (size_t i = 0; i < COUNT; i++) {
            double exact = cases[c].function ? cases[c].function(a[i]) : (double)a[i] / b[i];
            missed += found[i] != (float)exact;
            worst = fmax(worst, fabs(found[i] - exact) / ldexp(0x1p-23, ilogb(exact)));
        }
        CU_ASSERT(missed > COUNT / 3);
        CU_ASSERT(worst < (cases[c].function ? 1 : 2));
    }
}

UNIT_TEST(an_approximate_quotient_is_a_product_that_fuses)
{
    float quotient[COUNT], product[COUNT];
    compute("div.approx.ftz.f32 %r3, %r0, %r1; add.ftz.f32 %r2, %r3, %r0;", quotient);
    compute("rcp.approx.ftz.f32 %r3, %r1; fma.rn.ftz.f32 %r2, %r0, %r3, %r0;", product);
    size_t same = 0;
    for (size_t i = 0; i < COUNT; i++) {
        same += quotient[i] == product[i];
    }
    CU_ASSERT_EQUAL(same, COUNT);
}

UNIT_TEST(literals_are_read_alike_in_any_mode_of_the_programs)
{
    uint32_t words[2] = {0};
    fesetround(FE_DOWNWARD);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
    run_kernel("mov.f32 %r0, 0.1; mov.f32 %r1, 0d36A0000000000000; st.v2.b32 [%words], {%r0, %r1};",
               1, 1, words, 2);
    int rounding = fegetround();
    fesetenv(FE_DFL_ENV);
    CU_ASSERT_EQUAL(rounding, FE_DOWNWARD);
    CU_ASSERT_EQUAL(words[0], 0x3dcccccd);
    CU_ASSERT_EQUAL(words[1], 1);
}
