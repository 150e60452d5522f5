/* Shadowing: running a port and its original from the same bytes, and comparing all that either can
 * write. The program goes on with the original's results. */
#ifndef FERRY_PRELOAD_SHADOW_SHADOW_H
#define FERRY_PRELOAD_SHADOW_SHADOW_H

#include "base/hashmap.h"
#include "preload/launch/route.h"

/* One kernel's state, which lives as long as the process. The session's lock guards it. */
typedef struct ferry_shadow {
    uint64_t launches; /* into streams */
    uint64_t sampled;
    bool has_changed; /* in a compared launch, the original changed the values that it was given */
    ferry_hashmap blocks; /* a block's shape to the launches with it that agreed, a uint64_t */
    ferry_record_shadow_record record;
    struct ferry_preload_coverage_state *coverage; /* NULL until a launch is measured */
} ferry_shadow;

/* Every launch of a run that shadows goes through this, so that none runs during a comparison.
 * Returns what the driver said to the original. */
CUresult ferry_shadow_launch(const ferry_site *site);

/* The kernel's part of the record; NULL if it has no shadow. */
const ferry_record_shadow_record *ferry_shadow_describe(const ferry_session *session,
                                                        const ferry_original *original);

/* Says, in a line for each shadowed kernel, what this process found. */
void ferry_shadow_sum_up(const ferry_session *session);

/* Launches `port` in place of the site's call, and then perturbs each value that it changed. */
CUresult ferry_preload_canary_launch(const ferry_site *site, const ferry_call *port);

#endif
