/* The process that runs variations. A kernel that faults ruins its CUDA context, and one that does
 * not end can only be killed. So all that the worker has found is in memory that it shares with its
 * parent, which starts another where it left off. */
#ifndef FERRY_REPLAY_VARY_WORKER_H
#define FERRY_REPLAY_VARY_WORKER_H

#include "replay/vary/compare.h"
#include "replay/vary/guide.h"

enum {
    FERRY_VARY_MESSAGE_BYTES = 4096,
    FERRY_VARY_MOST_PARENTS = 256
};

typedef struct {
    uint64_t count;
    uint64_t seed;
    const ferry_text *given; /* as protocol/variation.h has them; NULL in a search */
    const char *folder;
    const char *capture;
} ferry_vary_task;

/* What runs on the device. */
typedef enum {
    FERRY_VARY_NOTHING,
    FERRY_VARY_ORIGINAL,
    FERRY_VARY_PORT,
    FERRY_VARY_PROBES
} ferry_vary_phase;

/* A variation that took a new branch, from which later ones start. */
typedef struct {
    uint64_t number;
    size_t parent; /* from 1 among these; 0 for the capture */
} ferry_vary_parent;

typedef struct {
    _Atomic ferry_vary_phase phase;
    _Atomic double deadline;                /* of that, by ferry_vary_now; 0 for none */
    bool timed_out;                         /* the last worker was killed for it */
    char message[FERRY_VARY_MESSAGE_BYTES]; /* the last error */

    uint64_t number; /* the variation at hand; 0 is the capture as it is */
    double seconds;  /* that the original takes on the capture */
    ferry_vary_parent parents[FERRY_VARY_MOST_PARENTS];
    size_t parent_count;

    /* The rest is as in ferry_variation_result. */
    uint64_t floats, compared, effective, dropped;
    char why_dropped[FERRY_VARY_MESSAGE_BYTES];
    ferry_guide_taken taken;
    struct {
        uint64_t number;
        bool nonfinite, doubtful;
        ferry_image_difference difference;
        char failure[FERRY_VARY_MESSAGE_BYTES];
        char capture[FERRY_VARY_MESSAGE_BYTES];
    } found;
} ferry_vary_progress;

double ferry_vary_now(void);

/* Goes on from `progress`. If it fails in any phase but FERRY_VARY_NOTHING, or is killed in one,
 * then another worker can go on. */
ferry_status ferry_vary_work(const ferry_vary_task *task, ferry_vary_progress *progress);

#endif
