/* Loading the kernel file into the driver. A library belongs to no context, so one load serves
 * every device and outlives resets. */
#ifndef FERRY_PRELOAD_PAIR_LIBRARY_H
#define FERRY_PRELOAD_PAIR_LIBRARY_H

#include "preload/session.h"

/* Loads the file's machine code if the driver takes it, and else its PTX. Adds the cause of a
 * failure to `why`. Kernels that the current device cannot run only trap, so ask
 * ferry_kernel_port_runs_on before a launch. */
bool ferry_library_load(const ferry_kernel_file *file, ferry_text *why, CUlibrary *library);

/* Finds a port, which has then been compiled for the current context if there is one. The caller
 * holds the session's lock. */
bool ferry_library_find(ferry_session *session, const ferry_kernel_port *port, ferry_text *why,
                        CUkernel *kernel);

/* Whether a port that has been found can run on the current device. Likewise. */
bool ferry_library_has(const ferry_session *session, const ferry_kernel_port *port,
                       ferry_text *why);

/* The tuned forms of a port that has been found; NULL if it has none. One that the driver does not
 * take is NULL. */
CUkernel *ferry_library_forms(const ferry_session *session, const ferry_kernel_port *port);

/* Loading code, or growing the stack, waits for all running kernels, and one of those may be
 * waiting for a port. So this does both for all ports, before the first launch in the current
 * context. A failure is left for ferry_library_find to report. The caller holds the session's lock.
 */
void ferry_library_preload(ferry_session *session, ferry_preload_context *context);

/* Whether the program has asked that no launch wait for code to be loaded. */
bool ferry_library_is_eager(void);

/* The port of `original`, compiled again to use at most so many registers; NULL if it cannot be. */
CUkernel ferry_library_cap(ferry_session *session, ferry_original *original, int registers);

/* The most registers with which a block of so many threads can run on the current device. */
int ferry_library_register_limit(uint64_t threads);

#endif
