#include "preload/shadow/tally.h"

#include <stdio.h>

enum {
    AT_ONCE = FERRY_RESULT_BYTES / sizeof(ferry_piece_tally)
};

static void run(ferry_bench *bench, const char *tool, const ferry_piece *piece, void **arguments)
{
    char type[8];
    snprintf(type, sizeof type, "%c%d", piece->kind == FERRY_TYPE_FLOAT ? 'f' : 'u',
             8 * piece->size);
    ferry_bench_run(bench, tool, type, piece->count, arguments);
}

bool ferry_tally_is_clean(ferry_bench *bench, const ferry_pieces *pieces)
{
    if (bench->sparse) {
        return false;
    }
    uint64_t found = FERRY_STATE_AT(bench, answer);
    for (size_t i = 0; i < pieces->count; i++) {
        ferry_piece piece = pieces->items[i];
        uint64_t other = ferry_bench_place(bench, FERRY_SIDE_OTHER, piece.address);
        run(bench, "screen", &piece,
            (void *[]){&piece.address, &other, &piece.count, &piece.stride, &found});
    }
    return !ferry_bench_take_answer(bench) && !bench->error;
}

static void compare(ferry_bench *bench, ferry_piece piece, ferry_tolerance given, uint64_t tally)
{
    struct {
        double absolute, relative, least;
        uint64_t ulp, by_value, padding, bounded;
    } limits = {given.absolute, given.relative, piece.least,  given.ulp,
                given.by_value, piece.padding,  piece.bounded};
    uint64_t other = ferry_bench_place(bench, FERRY_SIDE_OTHER, piece.address);
    uint64_t before = ferry_bench_place(bench, FERRY_SIDE_BEFORE, piece.address);
    ferry_mask_place marks = ferry_bench_marks(bench, piece.address);
    run(bench, "compare", &piece,
        (void *[]){&piece.address, &other, &before, &marks, &piece.count, &piece.stride, &limits,
                   &tally});
}

void ferry_tally_compare(ferry_bench *bench, const ferry_pieces *pieces,
                         const ferry_tolerance *tolerances, ferry_piece_tally *tallies)
{
    uint64_t found = FERRY_STATE_AT(bench, results);
    for (size_t first = 0; first < pieces->count; first += AT_ONCE) {
        size_t count = pieces->count - first < AT_ONCE ? pieces->count - first : AT_ONCE;
        FERRY_BENCH_DO(bench, cuMemsetD8Async(found, 0, count * sizeof *tallies, bench->stream));
        for (size_t i = 0; i < count; i++) {
            compare(bench, pieces->items[first + i],
                    tolerances ? tolerances[first + i] : (ferry_tolerance){0},
                    found + i * sizeof *tallies);
        }
        ferry_bench_fetch(bench, tallies + first, found, count * sizeof *tallies);
    }
}

void ferry_tally_perturb(ferry_bench *bench, const ferry_pieces *pieces)
{
    for (size_t i = 0; i < pieces->count; i++) {
        ferry_piece piece = pieces->items[i];
        uint64_t before = ferry_bench_place(bench, FERRY_SIDE_BEFORE, piece.address);
        ferry_mask_place marks = ferry_bench_marks(bench, piece.address);
        run(bench, "perturb", &piece,
            (void *[]){&piece.address, &before, &marks, &piece.count, &piece.stride});
    }
}
