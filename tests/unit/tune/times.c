#include "tune/part/times.h"
#include "unit/unit.h"

static ferry_tune_times around(double median, double spread, size_t count)
{
    ferry_tune_times times = {.count = count};
    for (size_t i = 0; i < count; i++) {
        times.runs[i] = median + spread * ((double)(unit_random() % 2001) / 1000 - 1);
    }
    return times;
}

UNIT_TEST(a_clear_gain_counts_and_a_tiny_one_does_not)
{
    ferry_tune_times plain = around(100, 0.2, 21);
    ferry_tune_times faster = around(96, 0.2, 21);
    ferry_tune_times barely = around(99, 0.2, 21);
    CU_ASSERT(ferry_tune_is_faster(&faster, &plain));
    CU_ASSERT(!ferry_tune_is_faster(&barely, &plain));
    CU_ASSERT(!ferry_tune_is_faster(&plain, &faster));
}

UNIT_TEST(a_few_slow_runs_do_not_hide_a_gain)
{
    ferry_tune_times plain = around(100, 1, 21);
    ferry_tune_times faster = around(80, 1, 21);
    faster.runs[0] = faster.runs[7] = 5000;
    CU_ASSERT(ferry_tune_is_faster(&faster, &plain));
}

UNIT_TEST(noise_alone_is_no_gain)
{
    int gains = 0;
    for (int i = 0; i < 1000; i++) {
        ferry_tune_times a = around(100, 30, 21), b = around(100, 30, 21);
        gains += ferry_tune_is_faster(&a, &b);
    }
    CU_ASSERT(gains <= 2);
}
