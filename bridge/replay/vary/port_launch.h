/* Launching a port on a stage, in its original's place. */
#ifndef FERRY_REPLAY_VARY_PORT_LAUNCH_H
#define FERRY_REPLAY_VARY_PORT_LAUNCH_H

#include "kernel/checks.h"
#include "replay/stage/stage.h"

typedef struct {
    CUmodule module;
    CUfunction function;
    ferry_panic_report *panic; /* NULL if it cannot panic */
    bool tuned;                /* the module is the kernel file, which has the port's forms */
} ferry_staged_port;

/* Loads `ptx`, which is the kernel file or a copy with probes. It lasts as long as the process. */
ferry_status ferry_staged_port_load(const ferry_stage *stage, const char *ptx, const char *entry,
                                    ferry_staged_port *port);

/* Likewise with at most so many registers; 0 leaves that to the driver. */
ferry_status ferry_staged_port_load_capped(const ferry_stage *stage, const char *ptx,
                                           const char *entry, uintptr_t registers,
                                           ferry_staged_port *port);

/* Checks the stage's launch as a swap would, and gives the port's arguments for it. */
bool ferry_staged_port_check(const ferry_stage *stage, ferry_text *why,
                             ferry_kernel_arguments *arguments);

/* Has its next panic reported in `panic`, rather than end the context. */
ferry_status ferry_staged_port_arm(const ferry_stage *stage, const ferry_staged_port *port);

/* Launches it, in the form that a swap would, and waits. After a panic, which is no failure here,
 * `panic` has a site. */
ferry_status ferry_staged_port_launch(const ferry_stage *stage, const ferry_staged_port *port,
                                      ferry_kernel_arguments *arguments);

#endif
