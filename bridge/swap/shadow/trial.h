/* One launch on the bench: what its kernels can write, and running them from the same bytes. */
#ifndef FERRY_SWAP_SHADOW_TRIAL_H
#define FERRY_SWAP_SHADOW_TRIAL_H

#include "swap/route.h"
#include "swap/shadow/bench.h"

typedef struct {
    const ferry_site *site;
    const ferry_call *port; /* checked, and with pointers into the program's memory */
    ferry_origin *origin;
    ferry_footprint footprint;
    ferry_pieces pieces;
    ferry_bench *bench;
    ferry_piece_tally *tallies; /* one for each piece */
    ferry_layout port_layout;
    bool relocatable; /* the port writes only through its parameters, and only within them */
} ferry_trial;

/* The context must be idle. Close the trial even if this fails, which it says in `why`. */
bool ferry_trial_open(const ferry_site *site, const ferry_call *port, ferry_trial *trial,
                      ferry_text *why);
void ferry_trial_close(ferry_trial *trial);

/* The kernel file, parsed; empty if ferry cannot read it. */
const ferry_ptx_module *ferry_trial_port_module(const ferry_session *session);

/* Saves the starting bytes and runs the port, so that its results are on the other side and the
 * program's memory is as it was. Returns what the driver said to the launch. */
CUresult ferry_trial_run_port(ferry_trial *trial);

/* Puts the starting bytes back, and runs `call` on them. */
void ferry_trial_rerun(ferry_trial *trial, const ferry_call *call);

/* Whether a side has the same bytes as the program's memory. Overwrites the tallies. */
bool ferry_trial_same(ferry_trial *trial, ferry_side side);

/* Takes the report of a panic, if there was one, and readies the kernel file and `library`, which
 * may be NULL, for the next. Returns NULL, or a description to be freed. The stream must be idle.
 */
char *ferry_trial_take_panic(const ferry_trial *trial, CUlibrary library);

#endif
