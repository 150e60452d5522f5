/* Probes show which ways a kernel's branches went. Each sets a byte of the variable
 * FERRY_PTX_PROBES, which starts as zeros.
 *
 *     @%p1 bra L;               if (%p1) probes[0] = 1; else probes[1] = 1;   @%p1 bra L;
 *     selp.f64 %d, a, b, %p2;   if (%p2) probes[2] = 1; else probes[3] = 1;   selp ...
 *     ferry.probe 17;           probes[k] = 1, if 17 is the k-th lowest number in the kernel
 *
 * The last form is what ferry build leaves in its probed copy of the ports, where the source
 * branches. PTX from any other compiler is taken by the first two. */
#ifndef FERRY_PTX_REWRITE_PROBES_H
#define FERRY_PTX_REWRITE_PROBES_H

#include "ptx/analysis/survey.h"

#define FERRY_PTX_PROBES "ferry_probes"

typedef enum {
    FERRY_PTX_PROBE_BRANCHES, /* all branches and selects, but for failed assertions */
    FERRY_PTX_PROBE_MARKS     /* only FERRY_PTX_PROBE */
} ferry_ptx_probing;

/* One way in which a branch can go. */
typedef struct {
    uint32_t number;  /* of a mark */
    const char *path; /* of a branch, if the PTX has line information; in the survey's module */
    uint32_t line;
} ferry_ptx_way;

/* The ways of a kernel and all that it calls, in the order of their bytes. A twin has the same as
 * its kernel. Free the result. */
ferry_ptx_way *ferry_ptx_ways(const ferry_ptx_survey *survey, ferry_ptx_probing probing,
                              size_t *count);

/* Adds `text`, with probes in `kernel`, to `probed`. Marks in other kernels are taken out. Adds
 * nothing, after logging an error, if the text does not parse. */
void ferry_ptx_probes_add(const ferry_text *text, const char *kernel, ferry_ptx_probing probing,
                          ferry_text *probed);

#endif
