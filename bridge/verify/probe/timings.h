/* Timings in text outputs. No two runs print the same, so where they differ the port is not to
 * blame. Nor are they left out unasked: the user is shown their lines, and the flag that ignores
 * them. */
#ifndef FERRY_VERIFY_PROBE_TIMINGS_H
#define FERRY_VERIFY_PROBE_TIMINGS_H

#include "verify/probe/probe.h"

/* Makes one problem of the verdict's differences that are timings. It reruns the baseline if any
 * looks like one. */
ferry_status ferry_timings_set_aside(const ferry_inquiry *inquiry);

/* Takes those, and any others that are surely timings, from what a further run has found. */
void ferry_timings_drop(const ferry_verdict *verdict, ferry_verdict *found);

/* Adds lines that say how to leave out the text in which `rerun` differs, if there is any. */
void ferry_timings_suggest(const ferry_verdict *rerun, ferry_text *text);

#endif
