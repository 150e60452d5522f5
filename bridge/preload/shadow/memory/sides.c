#include "preload/shadow/memory/sides.h"

enum {
    LEAST_DUPLICATED = 1 << 16 /* bytes that are worth a kernel, which reads them only once */
};

static void copy(ferry_bench *bench, const ferry_span *span, uint64_t skipped, ferry_side to,
                 ferry_side from)
{
    ferry_range range = {span->region.range.start + skipped, span->region.range.size - skipped};
    ferry_stretch stretches[3];
    ferry_stretches_of(range, stretches);
    for (ferry_stretch *at = stretches; at < stretches + 3 && span->region.unplaced; at++) {
        uint64_t places[] = {ferry_bench_place(bench, from, at->address),
                             ferry_bench_place(bench, to, at->address)};
        ferry_bench_run(bench, "copy", at->type, at->count,
                        (void *[]){&places[0], &places[1], &at->count});
    }
    if (range.size && !span->region.unplaced) {
        FERRY_BENCH_DO(bench, cuMemcpyAsync(ferry_bench_place(bench, to, range.start),
                                            ferry_bench_place(bench, from, range.start), range.size,
                                            bench->stream));
    }
}

void ferry_sides_save(ferry_bench *bench, bool other_too)
{
    for (const ferry_span *span = bench->spans; span < bench->spans + bench->span_count; span++) {
        ferry_range live = span->region.range;
        uint64_t places[] = {live.start, ferry_bench_place(bench, FERRY_SIDE_BEFORE, live.start),
                             ferry_bench_place(bench, FERRY_SIDE_OTHER, live.start)};
        bool at_once = other_too && live.start % 16 == 0 && live.size >= LEAST_DUPLICATED;
        uint64_t count = at_once ? live.size / 16 : 0;
        ferry_bench_run(bench, "duplicate", "u128", count,
                        (void *[]){&places[0], &places[1], &places[2], &count});
        copy(bench, span, 16 * count, FERRY_SIDE_BEFORE, FERRY_SIDE_LIVE);
        if (other_too) {
            copy(bench, span, 16 * count, FERRY_SIDE_OTHER, FERRY_SIDE_BEFORE);
        }
    }
}

void ferry_sides_keep(ferry_bench *bench)
{
    for (size_t i = 0; i < bench->span_count; i++) {
        copy(bench, &bench->spans[i], 0, FERRY_SIDE_KEPT, FERRY_SIDE_LIVE);
    }
}

static void settle(ferry_bench *bench, const ferry_region *region, ferry_stretch stretch,
                   ferry_settling how)
{
    ferry_side restore = region->own && how.spares_own ? FERRY_SIDE_NONE : how.restore;
    ferry_side before = how.save == FERRY_SIDE_BEFORE ? FERRY_SIDE_LIVE : FERRY_SIDE_BEFORE;
    uint64_t sides[] = {stretch.address, ferry_bench_place(bench, before, stretch.address),
                        ferry_bench_place(bench, how.save, stretch.address),
                        ferry_bench_place(bench, restore, stretch.address)};
    ferry_mask_place marks = ferry_bench_marks(bench, stretch.address);
    uint64_t unmarked = region->own || region->unplaced || bench->sparse
                            ? FERRY_STATE_AT(bench, results)
                        : how.marks_changes ? 0
                                            : FERRY_STATE_AT(bench, answer);
    ferry_bench_run(bench, "settle", stretch.type, stretch.count,
                    (void *[]){sides, &marks, &stretch.count, &unmarked});
}

void ferry_sides_save_marked(ferry_bench *bench, bool other_too)
{
    if (bench->sparse) {
        ferry_sides_settle(bench, (ferry_settling){.save = FERRY_SIDE_BEFORE});
    } else {
        ferry_sides_save(bench, other_too);
    }
}

bool ferry_sides_settle(ferry_bench *bench, ferry_settling how)
{
    for (size_t i = 0; i < bench->span_count; i++) {
        ferry_stretch stretches[3];
        ferry_stretches_of(bench->spans[i].region.range, stretches);
        for (size_t k = 0; k < FERRY_COUNT_OF(stretches); k++) {
            settle(bench, &bench->spans[i].region, stretches[k], how);
        }
    }
    return !bench->sparse && ferry_bench_take_answer(bench);
}

void ferry_sides_add_checksum(ferry_bench *bench, ferry_range range)
{
    uint64_t sum = FERRY_STATE_AT(bench, answer);
    ferry_stretch stretches[3];
    ferry_stretches_of(range, stretches);
    for (ferry_stretch *at = stretches; at < stretches + 3; at++) {
        ferry_bench_run(bench, "checksum", at->type, at->count,
                        (void *[]){&at->address, &at->count, &sum});
    }
}

uint64_t ferry_sides_read(ferry_bench *bench, ferry_side side, uint64_t address, size_t size)
{
    uint64_t places[] = {ferry_bench_place(bench, side, address), FERRY_STATE_AT(bench, answer)};
    uint64_t count = size;
    ferry_bench_run(bench, "copy", "u8", count, (void *[]){&places[0], &places[1], &count});
    return ferry_bench_take_answer(bench);
}
