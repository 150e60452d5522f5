#include "preload/launch/recurrence.h"

#include "unit/unit.h"

static ferry_preload_pattern launch_with(uint64_t first, uint64_t second, unsigned block)
{
    return (ferry_preload_pattern){.block = {block, 1, 1}, .fixed = 3, .values = {first, second}};
}

UNIT_TEST(a_step_counter_is_left_out_of_the_pattern)
{
    ferry_recurrence recurrence = {0};
    ferry_preload_pattern launch;
    uint64_t step = 0;
    do {
        launch = launch_with(512, step++, 64);
    } while (!ferry_recurrence_note(&recurrence, &launch) && step < 100);
    CU_ASSERT_EQUAL(step, FERRY_RECURRENCE_VALUES + FERRY_RECURRENCE_REPEATS);
    CU_ASSERT_EQUAL(launch.fixed, 1);

    ferry_preload_pattern later = launch_with(512, 999, 64);
    ferry_preload_pattern other_size = launch_with(513, 999, 64);
    ferry_preload_pattern other_block = launch_with(512, 999, 128);
    CU_ASSERT(ferry_preload_pattern_fits(&launch, &later));
    CU_ASSERT_FALSE(ferry_preload_pattern_fits(&launch, &other_size));
    CU_ASSERT_FALSE(ferry_preload_pattern_fits(&launch, &other_block));
}

UNIT_TEST(patterns_that_alternate_each_recur)
{
    ferry_recurrence recurrence = {0};
    unsigned recurred = 0;
    for (unsigned i = 0; i < 3 * FERRY_RECURRENCE_REPEATS; i++) {
        ferry_preload_pattern launch = launch_with(512, i % 3, 64);
        if (ferry_recurrence_note(&recurrence, &launch)) {
            CU_ASSERT_EQUAL(launch.fixed, 3);
            recurred |= 1u << launch.values[1];
        }
    }
    CU_ASSERT_EQUAL(recurred, 7);
}

UNIT_TEST(block_shapes_that_never_repeat_never_recur)
{
    ferry_recurrence recurrence = {0};
    for (unsigned block = 1; block <= 1024; block++) {
        ferry_preload_pattern launch = launch_with(1, 2, block);
        CU_ASSERT_FALSE(ferry_recurrence_note(&recurrence, &launch));
    }
}
