/* One launch on the workspace: what its kernels can write, and running them from the same bytes. */
#ifndef FERRY_PRELOAD_SHADOW_TRIAL_H
#define FERRY_PRELOAD_SHADOW_TRIAL_H

#include "preload/shadow/tally.h"
#include "preload/shadow/twin/prints.h"
#include "preload/shadow/twin/twins.h"

enum {
    FERRY_PROBED_PORT,
    FERRY_PROBED_ORIGINAL,
    FERRY_PROBED_SIDES
};

typedef struct {
    const ferry_site *site;
    ferry_runner cpp;
    ferry_runner rust; /* its call is checked, and has pointers into the program's memory */
    ferry_origin *origin;
    void **arguments; /* the original's, one for each parameter */
    const ferry_ptx_effects *effects, *port_effects;
    ferry_layout port_layout;
    ferry_footprint footprint;
    ferry_pieces pieces;
    ferry_workspace *workspace;
    ferry_preload_piece_tally *tallies; /* one for each piece */

    bool canary;        /* only the port will run */
    bool observed;      /* a twin tells where the original writes; if not, a census has to */
    bool relocated;     /* the port is safe, and runs on the copy OTHER */
    bool marked;        /* the mask is this launch's. If not, it can still be made at any time. */
    bool timed;         /* the workspace's events hold the times of both kernels as they are */
    bool measured;      /* its branches count towards coverage */
    bool with_versions; /* the port's other versions are compared too */
    ferry_runner probed[FERRY_PROBED_SIDES];
    ferry_prints cpp_prints, rust_prints;
} ferry_preload_trial;

/* The context must be idle. Close the trial even if this fails, which it says in `why`. The
 * program's memory is as it was in any case. */
bool ferry_preload_trial_open(const ferry_site *site, const ferry_call *port, bool canary,
                              ferry_preload_trial *trial, ferry_text *why);
void ferry_preload_trial_close(ferry_preload_trial *trial);

/* The kernel file, parsed; empty if ferry cannot read it. */
const ferry_ptx_module *ferry_preload_trial_port_module(const ferry_session *session);

/* The eight bytes at `offset` among a kernel's parameters; 0 if no parameter has them all. */
uint64_t ferry_preload_trial_word(const ferry_preload_trial *trial, bool of_port, size_t offset);

/* Whether the port is sure to write just where its twin does. */
bool ferry_preload_trial_port_is_repeatable(const ferry_preload_trial *trial);

/* Saves the starting bytes and runs the port, so that its results are on the side OTHER and the
 * program's memory is as it was. Returns what the driver said to the launch. Adds to `why` if the
 * results cannot be compared. */
CUresult ferry_preload_trial_run_port(ferry_preload_trial *trial, ferry_text *why);

/* Once both kernels have run, and the port has passed its checks: runs a version of the port from
 * the starting bytes. Returns whether OTHER now has its results. The program's memory stays. */
bool ferry_preload_trial_run_version(ferry_preload_trial *trial,
                                     const ferry_preload_version *version);

/* Holds OTHER against the program's memory, where either kernel wrote. Overwrites the tallies. */
void ferry_preload_trial_compare(ferry_preload_trial *trial, const ferry_tolerance *tolerances);

/* Whether they have the same bytes there. */
bool ferry_preload_trial_same(ferry_preload_trial *trial);

/* Takes the report of a panic, if there was one, and readies the kernel file for the next. Returns
 * NULL, or a description to be freed. The stream must be idle. */
char *ferry_preload_trial_take_panic(const ferry_preload_trial *trial);

/* Once the original has run, kernels can run again between these two. The program is then left with
 * the results of that first run. Returns false, with the cause, if there is no room to keep them.
 */
bool ferry_preload_trial_keep(ferry_preload_trial *trial, ferry_text *why);
void ferry_preload_trial_restore(ferry_preload_trial *trial);

/* Puts the starting bytes back. */
void ferry_preload_trial_undo(ferry_preload_trial *trial);

/* Runs the original again from the starting bytes. It prints nothing. */
void ferry_preload_trial_rerun(ferry_preload_trial *trial);

/* The original, with twins that experiments can run. Those of a program that was linked with -rdc
 * are made from the PTX of its source files. */
ferry_runner ferry_preload_trial_original(const ferry_preload_trial *trial);

/* Runs a twin from the starting bytes. Returns false if there is none, or it did not run to its
 * end. That says nothing, and harms nothing. */
bool ferry_preload_trial_experiment(ferry_preload_trial *trial, const ferry_runner *runner,
                                    ferry_preload_run_way way, unsigned levels);

/* Puts on the side OTHER the results that a rerun is to be held against. */
void ferry_preload_trial_set_reference(ferry_preload_trial *trial);

#endif
