#include "ptx/rewrite/level.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define MODULE ".version 8.0\n.entry k() { .reg .pred %%p; %s }\n"

static void expect_level(unsigned levels, const char *text, const char *expected)
{
    ferry_text levelled = {0};
    char *module = ferry_format(MODULE, text);
    char *wanted = ferry_format(MODULE, expected ? expected : text);
    ferry_ptx_level(module, strlen(module), levels, &levelled);
    UNIT_EQUAL(ferry_text_view(&levelled), wanted);
    free(module);
    free(wanted);
    free(levelled.data);
}

UNIT_TEST(an_fma_is_split_and_only_its_result_is_guarded_or_saturated)
{
    expect_level(FERRY_LEVEL_FUSION, "@!%p fma.rn.sat.f32 %a, %a, %b, 0f3F800000;",
                 "{ .reg .f32 ferry_part; mul.rn.f32 ferry_part, %a, %b; "
                 "@!%p add.rn.sat.f32 %a, ferry_part, 0f3F800000; }");
}

UNIT_TEST(the_driver_is_left_nothing_to_fuse)
{
    expect_level(FERRY_LEVEL_FUSION, "mul.f64 %a, %b, %c; sub.ftz.f32 %d, %e, %f;",
                 "mul.rn.f64 %a, %b, %c; sub.rn.ftz.f32 %d, %e, %f;");
}

UNIT_TEST(integers_directed_rounding_and_comments_stay)
{
    expect_level(~0U, "mad.lo.s32 %a, %b, %c, %d; fma.rz.f64 %a, %b, %c, %d; // mul.f64 a, b, c;\n",
                 NULL);
}

UNIT_TEST(each_level_changes_only_its_own_cause)
{
    const char *text = "div.approx.ftz.f32 %a, %b, %c;";
    expect_level(FERRY_LEVEL_FUSION, text, NULL);
    expect_level(FERRY_LEVEL_FLUSHING, text, "div.approx.f32 %a, %b, %c;");
    expect_level(FERRY_LEVEL_APPROXIMATION, text, "div.rn.ftz.f32 %a, %b, %c;");
    expect_level(FERRY_LEVEL_APPROXIMATION, "rsqrt.approx.f32 %a, %b;",
                 "sqrt.rn.f32 %a, %b; rcp.rn.f32 %a, %a;");
}
