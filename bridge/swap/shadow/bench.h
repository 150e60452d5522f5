/* What shadowing keeps in one context: room for two copies of what a launch can write, and ferry's
 * own kernels (kernels/ferry-shadow) to copy and compare them. The caller holds the session's lock.
 *
 * Work goes into one stream. After the first error nothing more is done, and `error` has it. */
#ifndef FERRY_SWAP_SHADOW_BENCH_H
#define FERRY_SWAP_SHADOW_BENCH_H

#include "swap/shadow/pieces.h"

typedef enum {
    FERRY_SIDE_LIVE,   /* the program's memory */
    FERRY_SIDE_BEFORE, /* as it was before the launch */
    FERRY_SIDE_OTHER   /* the results that are held against the original's */
} ferry_side;

/* What comparing one piece found. The kernels have this layout too. */
typedef struct {
    uint64_t unequal;
    uint64_t failed;
    uint64_t wild; /* of those, not floats or not finite */
    uint64_t new_nans;
    uint64_t shared_nans;
    uint64_t ulps[FERRY_ULP_BUCKETS];
    uint64_t first; /* the complement of the least index that failed */
    uint64_t worst; /* in its low FERRY_INDEX_BITS, an index where the error is about the largest */
    uint64_t worst_ulp;
    double worst_absolute;
    double worst_relative;
    double largest; /* of the first side's values, where the sides are unequal */
} ferry_piece_tally;
#define FERRY_INDEX_BITS 40

static inline double ferry_larger(double a, double b)
{
    return a > b ? a : b;
}

typedef struct {
    ferry_range live;
    uint64_t offset; /* in each copy */
} ferry_span;

typedef struct ferry_bench {
    CUresult error;
    CUstream stream;
    ferry_span *spans; /* by address */
    size_t span_count;
    uint64_t side_bytes;
    bool spilled; /* the copies are in host memory */
    CUevent events[4];

    CUdeviceptr room; /* the rest is private */
    void *host_room;
    size_t room_bytes;
    CUdeviceptr tallies;
} ferry_bench;

/* Makes room for the regions that are written. Returns NULL, with the cause, if there is none. */
ferry_bench *ferry_bench_open(ferry_session *session, ferry_context *context, CUstream stream,
                              const ferry_footprint *footprint, ferry_text *why);

/* Gives everything back, before the context ends. */
void ferry_bench_close(ferry_context *context);

/* Keeps `result`, unless there has been an error. Returns whether all is still well. */
bool ferry_bench_note(ferry_bench *bench, CUresult result);
#define FERRY_BENCH_DO(bench, call)                                                                \
    ferry_bench_note(bench, (bench)->error ? (bench)->error : ferry_driver.call)

/* Where the byte at `address`, which must be in a span, is on a side. */
uint64_t ferry_bench_place(const ferry_bench *bench, ferry_side side, uint64_t address);

void ferry_bench_copy(ferry_bench *bench, ferry_side to, ferry_side from);

/* Copies the program's memory to both other sides, and reads it only once. */
void ferry_bench_duplicate(ferry_bench *bench);

/* Holds `side` against the program's memory, and waits for the result. Each piece has its own
 * tolerance; NULL asks for identity in all. */
void ferry_bench_compare(ferry_bench *bench, const ferry_pieces *pieces, ferry_side side,
                         const ferry_tolerance *tolerances, ferry_piece_tally *tallies);

/* Changes each value in the program's memory that is no longer what it was before. */
void ferry_bench_perturb(ferry_bench *bench, const ferry_pieces *pieces);

#endif
