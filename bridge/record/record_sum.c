/* Adding up what several processes recorded of one kernel. */
#include "numeric/compare.h"
#include "record/record.h"

#include <string.h>

#define ADD(count) ferry_count_add(&total->count, part->count, 1)
#define RAISE(worst) (total->worst = part->worst > total->worst ? part->worst : total->worst)

void ferry_record_shadow_record_add(ferry_record_shadow_record *total,
                                    const ferry_record_shadow_record *part)
{
    ADD(compared), ADD(differed), ADD(doubtful), ADD(blown_up), ADD(spilled), ADD(skipped);
    ADD(values), ADD(unequal), ADD(failed), ADD(new_nans), ADD(shared_nans), ADD(padding);
    ADD(timed), ADD(original_ns), ADD(port_ns), ADD(poisoned), ADD(versions);
    ADD(repeats_timed), ADD(repeats_ns);
    for (int i = 0; i < FERRY_ULP_BUCKETS; i++) {
        ADD(ulps[i]);
    }
    RAISE(worst_absolute), RAISE(worst_relative), RAISE(worst_ulp);
    RAISE(noise), RAISE(copy_bytes);
    total->effective |= part->effective;
}

static void add_shapes(ferry_record_kernel *total, const ferry_record_kernel *part,
                       ferry_arena *arena)
{
    ferry_record_shape *shapes = (ferry_record_shape *)total->shapes;
    for (const ferry_record_shape *one = part->shapes; one < part->shapes + part->shape_count;
         one++) {
        size_t at = 0;
        while (at < total->shape_count && strcmp(shapes[at].shape, one->shape) != 0) {
            at++;
        }
        if (at == total->shape_count && at < FERRY_RECORD_SHAPES) {
            ferry_record_shape *more = ferry_arena_alloc(arena, at + 1, sizeof *more);
            total->shapes = shapes = at ? memcpy(more, shapes, at * sizeof *more) : more;
            shapes[total->shape_count++].shape = ferry_arena_strndup(arena, one->shape, SIZE_MAX);
        }
        if (at < total->shape_count) {
            ferry_count_add(&shapes[at].launches, one->launches, 1);
        }
    }
}

static void add_nulls(ferry_record_kernel *total, const char *nulls, ferry_arena *arena)
{
    if (!total->nulls || strcmp(total->nulls, nulls) != 0) {
        char *both = ferry_arena_strndup(arena, nulls, SIZE_MAX);
        for (size_t i = 0; total->nulls && total->nulls[i] && both[i]; i++) {
            both[i] = total->nulls[i] == FERRY_RECORD_NULL ? FERRY_RECORD_NULL : both[i];
        }
        total->nulls = both;
    }
}

static void add_times(ferry_record_kernel *total, const ferry_record_kernel *part,
                      ferry_arena *arena)
{
    ferry_record_time times[FERRY_RECORD_TIMES + 1];
    size_t count = 0;
    for (size_t i = 0; i < total->swap_time_count; i++) {
        ferry_record_times_add(times, &count, total->swap_times[i]);
    }
    for (size_t i = 0; i < part->swap_time_count; i++) {
        ferry_record_times_add(times, &count, part->swap_times[i]);
    }
    if (count > total->swap_time_count) {
        total->swap_times = ferry_arena_alloc(arena, count, sizeof *times);
    }
    memcpy((void *)total->swap_times, times, count * sizeof *times);
    total->swap_time_count = count;
}

void ferry_record_kernel_add(ferry_record_kernel *total, const ferry_record_kernel *part,
                             ferry_arena *arena)
{
    ADD(launches), ADD(swaps), ADD(specialized), ADD(tuned), ADD(repeated), ADD(errors);
    ADD(perturbed);
    ADD(capturable), ADD(captured), ADD(in_graphs), ADD(timed_in_graphs);
    ADD(cpp_ns), ADD(rust_ns);
    RAISE(registers), RAISE(port_registers);
    if (part->first_swap_ns &&
        (!total->first_swap_ns || part->first_swap_ns < total->first_swap_ns)) {
        total->first_swap_ns = part->first_swap_ns;
    }
    if (part->shape_count) {
        add_shapes(total, part, arena);
    }
    if (part->swap_time_count) {
        add_times(total, part, arena);
    }
    if (part->nulls) {
        add_nulls(total, part->nulls, arena);
    }
    if (part->shadow) {
        total->shadow =
            total->shadow ? total->shadow : ferry_arena_alloc(arena, 1, sizeof *total->shadow);
        ferry_record_shadow_record *sum = (ferry_record_shadow_record *)total->shadow;
        ferry_record_shadow_record_add(sum, part->shadow);
        ferry_record_coverage_add(&sum->coverage, &part->shadow->coverage, arena);
    }
}
