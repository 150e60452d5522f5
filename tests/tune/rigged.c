/* Linked into a ferry-tune of its own, to give the search times that do not depend on the machine.
 *
 * With TEST_GAIN=clear, a form of 4 elements takes half the time, and one of 2 takes 0.7. With
 * noisy, the same medians lie within the noise. With TEST_WRONG set, forms of 4 round their
 * multiply-adds towards zero. */
#include "tune/part/bench.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(ferry_tune_bench_time) __wrap_ferry_tune_bench_time;
__typeof__(ferry_tune_bench_write) __wrap_ferry_tune_bench_write, __real_ferry_tune_bench_write;

ferry_status __wrap_ferry_tune_bench_time(ferry_tune_bench *bench,
                                          ferry_tune_contender *const *contenders, size_t count,
                                          size_t runs)
{
    (void)bench;
    bool noisy = ferry_same_text(getenv("TEST_GAIN"), "noisy");
    for (size_t i = 0; i < count; i++) {
        unsigned elements = contenders[i]->form.form.elements;
        double median = elements == 4 ? 50 : elements == 2 ? 70 : 100;
        contenders[i]->times.count = runs;
        for (size_t k = 0; k < runs; k++) {
            contenders[i]->times.runs[k] = median + (noisy ? 40 * ((double)((k + 1) % 3) - 1) : 0);
        }
    }
    return FERRY_OK;
}

bool __wrap_ferry_tune_bench_write(ferry_tune_bench *bench, const ferry_ptx_form *form,
                                   ferry_text *ptx, ferry_tune_contender *contender)
{
    bool valid = __real_ferry_tune_bench_write(bench, form, ptx, contender);
    char *sum = valid && form->elements == 4 && getenv("TEST_WRONG") ? ptx->data : NULL;
    while (sum && (sum = strstr(sum, "fma.rn."))) {
        sum[strlen("fma.r")] = 'z';
    }
    return valid;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
