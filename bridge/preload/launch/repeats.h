/* Launches that repeat one which has run to its end. They run a copy of the port without the checks
 * that they are then sure to pass (copy.h). A background thread compiles that. */
#ifndef FERRY_PRELOAD_LAUNCH_REPEATS_H
#define FERRY_PRELOAD_LAUNCH_REPEATS_H

#include "preload/launch/copy.h"

typedef struct ferry_repeats ferry_repeats;

/* NULL for a port that must always run as it is. */
ferry_repeats *ferry_repeats_new(const ferry_session *session, const ferry_kernel_port *port);

/* Notes the stream of any kernel or graph that the program launches. `context` may be NULL. */
void ferry_repeats_note_stream(ferry_preload_context *context, CUstream stream);

/* Takes a launch that ferry_call_swap gave. If it repeats one, launches the copy in its place and
 * returns true. Never waits for the compiler or the device. Thread-safe. */
bool ferry_repeats_launch(const ferry_site *site, const ferry_call *port);

/* Notes that such a launch has just been sent with all its checks. */
void ferry_repeats_note(const ferry_site *site, const ferry_call *port);

/* For a shadow, which holds the session's lock and has an idle context: the copy with that tuned
 * form, or with none. NULL if repeated launches would run no such copy. */
ferry_preload_copy *ferry_repeats_compile_now(const ferry_site *site, const ferry_call *port,
                                              const ferry_kernel_form *chosen);

#endif
