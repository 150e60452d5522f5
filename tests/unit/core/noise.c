#include "numeric/noise.h"

#include "unit/unit.h"

#include <math.h>

static const ferry_noise_level slight = {.varies = true, .worst = 0.25, .largest = 1024};

UNIT_TEST(noise_covers_eight_times_itself_and_no_more)
{
    CU_ASSERT_EQUAL(ferry_noise_weigh(&slight, true, 2, 1), FERRY_NOISE_WITHIN);
    CU_ASSERT_EQUAL(ferry_noise_weigh(&slight, true, nextafter(2, 3), 1), FERRY_NOISE_BEYOND);
    CU_ASSERT_EQUAL(ferry_noise_weigh(&slight, true, NAN, 1), FERRY_NOISE_BEYOND);
}

UNIT_TEST(noise_covers_only_finite_floats_that_vary)
{
    CU_ASSERT_EQUAL(ferry_noise_weigh(&slight, false, 0, 1), FERRY_NOISE_BEYOND);
    CU_ASSERT_EQUAL(ferry_noise_weigh(&(ferry_noise_level){0}, true, 0, 1), FERRY_NOISE_BEYOND);
}

UNIT_TEST(noise_above_the_cap_passes_nothing_and_hides_no_gross_error)
{
    CU_ASSERT_EQUAL(ferry_noise_weigh(&slight, true, 1, 0x1p-12), FERRY_NOISE_WITHIN);
    CU_ASSERT_EQUAL(ferry_noise_weigh(&slight, true, 1, 0x1p-13), FERRY_NOISE_UNDECIDABLE);
    CU_ASSERT_EQUAL(ferry_noise_weigh(&slight, true, 3, 0x1p-13), FERRY_NOISE_BEYOND);
}

UNIT_TEST(wild_noise_decides_nothing)
{
    ferry_noise_level wild = slight;
    wild.wild = true;
    CU_ASSERT_EQUAL(ferry_noise_weigh(&wild, true, 0, 1), FERRY_NOISE_UNDECIDABLE);
    CU_ASSERT_EQUAL(ferry_noise_weigh(&wild, false, 1e9, 1), FERRY_NOISE_UNDECIDABLE);
}
