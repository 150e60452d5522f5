/* The branches that a variation takes. Probed copies of both kernels run on a stage of their own.
 */
#ifndef FERRY_REPLAY_VARY_GUIDE_H
#define FERRY_REPLAY_VARY_GUIDE_H

#include "ptx/analysis/survey.h"
#include "replay/vary/image.h"
#include "replay/vary/port_launch.h"

enum {
    FERRY_GUIDE_MOST_WAYS = 1 << 20 /* a kernel with more is not measured */
};

/* As in ferry_branches; "" until something is known. */
typedef struct {
    char port[FERRY_GUIDE_MOST_WAYS + 1];
    char original[FERRY_GUIDE_MOST_WAYS + 1];
} ferry_guide_taken;

typedef struct {
    ferry_stage stage;
    ferry_staged_port port;
    size_t port_ways, original_ways; /* 0 where there is nothing to measure */
} ferry_guide;

/* `original` is the survey of `ptx`, which may be empty. What cannot be loaded is not measured. The
 * guide lasts as long as the process. */
void ferry_guide_open(const ferry_stage *stage, const char *entry, const ferry_text *ptx,
                      const ferry_ptx_survey *original, ferry_guide *guide);

/* Adds the ways that the image takes, and says whether any is new. */
ferry_status ferry_guide_measure(ferry_guide *guide, ferry_image *image, ferry_guide_taken *taken,
                                 bool *any_new);

#endif
