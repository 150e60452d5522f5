/* The state at the top of a loop, in any round.
 *
 *     for (i = first; i < n; i += step)       i = first + step r, in round r; and i < n
 *
 * A trial runs the body once, with a new unknown in each register that the loop sets. A register
 * that comes back with a constant added is a counter. A comparison of counters that every round
 * must pass limits the rounds. */
#ifndef FERRY_PTX_BOUNDS_COUNTERS_H
#define FERRY_PTX_BOUNDS_COUNTERS_H

#include "ptx/bounds/plan.h"

typedef struct {
    const ferry_ptx_bounds_block *header;
    size_t first_unknown;              /* that of the first register which the loop sets */
    const ferry_ptx_fact *facts;       /* before the trial */
    const ferry_ptx_bounds_path *back; /* as it came back to the header */
} ferry_ptx_trial;

/* Makes `path`, a copy of the way into the loop, the start of a trial. */
ferry_ptx_trial ferry_ptx_trial_begin(ferry_ptx_bounds_run *run,
                                      const ferry_ptx_bounds_block *header,
                                      ferry_ptx_bounds_path *path);

/* Whether a register that is no counter has a constant on `path`, which generalising would lose. */
bool ferry_ptx_trial_loses_constant(ferry_ptx_bounds_run *run, const ferry_ptx_trial *trial,
                                    const ferry_ptx_bounds_path *path);

/* Makes `path`, which is at the header in some round, stand for that round and all later ones. */
void ferry_ptx_trial_generalise(ferry_ptx_bounds_run *run, const ferry_ptx_trial *trial,
                                ferry_ptx_bounds_path *path);

#endif
