/* What shadowing found for one kernel in one process. */
#ifndef FERRY_RECORD_SHADOW_H
#define FERRY_RECORD_SHADOW_H

#include "record/coverage.h"

/* A histogram's buckets hold errors of up to so many units in the last place. */
#define FERRY_ULP_BUCKETS 8
#define FERRY_ULP_BOUNDS                                                                           \
    {                                                                                              \
        1, 2, 4, 16, 256, 65536, UINT64_C(1) << 32, UINT64_MAX                                     \
    }

/* The first launch in which the port failed. Strings that do not apply are NULL. */
typedef struct {
    uint64_t launch;      /* from 1, among this kernel's in this process; 0 if none failed */
    uint64_t sequence;    /* from 1, among the launches of all selected kernels in this process */
    const char *element;  /* "out[65535]", "cells.rho[17]", "atoms[4].x" */
    const char *original; /* the two values, in the fewest digits that tell them apart */
    const char *port;
    const char *panic;     /* instead of those three: where and why the port panicked */
    const char *thread;    /* that wrote it: "block [2, 0, 0], thread [17, 3, 0]" */
    const char *operation; /* the first that differs there: "flux.rs:7: C++ 1 + 2 = 3  Rust ..." */
    const char *explanation; /* the outcome of the experiments, as a sentence */
    const char *capture;     /* the file that this launch was saved in */
} ferry_divergence;

/* Adds its values or its panic, and then a line for each further thing that is known. */
void ferry_divergence_describe(const ferry_divergence *first, ferry_text *text);

typedef struct {
    /* Launches. Those that are neither compared nor skipped could not be compared. */
    uint64_t compared;
    uint64_t differed;    /* of those compared: a value failed, or the port panicked */
    uint64_t doubtful;    /* of those that differed: it may be only the order of atomics */
    uint64_t blown_up;    /* of those compared: most floats written to a buffer were not finite */
    uint64_t spilled;     /* of those compared: their copies were in host memory */
    uint64_t skipped;     /* left out by --every, --skip, --count or --ranks */
    const char *why_not;  /* why the first that could not be compared could not; may be NULL */
    bool effective;       /* in some compared launch, the original changed what was compared */
    uint64_t poisoned;    /* of those compared: it did so only once what it writes was poisoned */
    const char *why_idle; /* why the first launch that changed nothing is no evidence; or NULL */
    uint64_t versions;    /* further comparisons, of tuned forms and copies for repeated launches */

    /* Values, over all compared launches. */
    uint64_t values;
    uint64_t unequal;     /* not identical */
    uint64_t failed;      /* of those, outside the tolerance */
    uint64_t new_nans;    /* NaN from the port alone */
    uint64_t shared_nans; /* NaN from both */
    uint64_t padding; /* not identical, in what the port declares as padding; not in `unequal` */
    double worst_absolute;
    double worst_relative;
    double worst_ulp;
    uint64_t ulps[FERRY_ULP_BUCKETS]; /* unequal, finite floats */

    /* --tolerance noise. */
    double noise;          /* the most measured, as a share of its buffer's largest value */
    const char *too_noisy; /* why some launch could not be judged, or NULL */

    /* The two kernels' GPU times in the same `timed` launches. */
    uint64_t timed;
    uint64_t original_ns;
    uint64_t port_ns;
    uint64_t repeats_timed; /* and that of the copy that a repeated launch runs */
    uint64_t repeats_ns;
    uint64_t copy_bytes; /* the most that one launch needed for its copies */

    ferry_divergence first;
    ferry_record_coverage coverage;
} ferry_record_shadow_record;

/* Adds the counts of `part`, and raises the maxima. Its texts, its divergence and its coverage are
 * left out. */
void ferry_record_shadow_record_add(ferry_record_shadow_record *total,
                                    const ferry_record_shadow_record *part);

#endif
