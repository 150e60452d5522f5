/* Loading and launching the twins (ptx/rewrite/twin.h) of an original or a port. The caller holds
 * the session's lock. */
#ifndef FERRY_PRELOAD_SHADOW_TWIN_TWINS_H
#define FERRY_PRELOAD_SHADOW_TWIN_TWINS_H

#include "preload/launch/versions.h"
#include "preload/shadow/memory/workspace.h"
#include "ptx/rewrite/probes.h"

/* The ways to run a kernel. No twin prints: each logs instead. */
typedef enum {
    FERRY_RUN_AS_IT_IS,
    FERRY_RUN_QUIET,         /* a twin that differs only in that */
    FERRY_RUN_TRACED,        /* one that also marks its stores, and stops at one that is astray */
    FERRY_RUN_WATCHED,       /* the same under a name of ferry's own, which --check leaves alone */
    FERRY_RUN_PROBED,        /* the same with probes, which are cleared first */
    FERRY_RUN_STEPPED,       /* a watched one that logs one thread's steps in FERRY_ROOM_TRACE */
    FERRY_RUN_STEPPED_QUIET, /* the same, but that it marks nothing */
    FERRY_RUN_DRY /* one that marks where an oblivious kernel would write, and writes nothing */
} ferry_preload_run_way;

enum {
    FERRY_LAUNCHES_REMEMBERED = 64
};

/* What is known of one kernel's code. Lives as long as the process. */
typedef struct ferry_twins {
    ferry_ptx_survey survey;
    bool differs_from_itself;
    bool fills; /* it has written much of its allocations, though with few threads */
    /* Launches of an oblivious kernel that were seen to stay within ferry's first guess. */
    ferry_hash contained[FERRY_LAUNCHES_REMEMBERED];
    size_t contained_count;
    uint64_t launches;   /* that were compared */
    uint64_t audited_at; /* the last of them in which its dry twin was held against a whole one */
    /* For FERRY_RUN_PROBED. A kernel with marks is a probed copy, and has variables of its own. */
    ferry_ptx_probing probing;
    uint64_t probes; /* the address of those of the last such launch */

    const ferry_origin *origin; /* the rest is private */
    uint64_t serial;
    char *symbol;
    struct ferry_twin *loaded;
    size_t loaded_count;
    struct ferry_twins *next;
} ferry_twins;

ferry_twins *ferry_twins_of(const ferry_origin *origin, const char *symbol);

/* One kernel of a launch. */
typedef struct {
    const ferry_site *site;
    const ferry_call *call; /* the site's, or the port's in its place */
    ferry_twins *twins;
    const ferry_preload_version
        *version; /* of a port, as it is; NULL for what a first launch runs */
} ferry_runner;

/* Launches it into the workspace's stream, with the causes of rounding in `levels` (FERRY_LEVEL_*)
 * taken out of a twin. Returns what the driver said, and leaves the workspace's error alone. */
CUresult ferry_twins_launch(const ferry_runner *runner, ferry_workspace *workspace,
                            ferry_preload_run_way way, unsigned levels);

#endif
