/* Launches that are known to pass their checks: an equal one has run to its end, or the host has
 * proved it. They run a copy of the port without those checks (copy.h). */
#ifndef FERRY_PRELOAD_LAUNCH_REPEATS_H
#define FERRY_PRELOAD_LAUNCH_REPEATS_H

#include "preload/launch/copy.h"

enum {
    FERRY_REPEATS_FEWEST_THREADS = 2048 /* a smaller launch takes no time anyway */
};

typedef struct ferry_repeats ferry_repeats;

/* NULL for a port that must always run as it is. */
ferry_repeats *ferry_repeats_new(const ferry_session *session, const ferry_kernel_port *port);

/* Notes the stream of any kernel or graph that the program launches. `context` may be NULL. */
void ferry_repeats_note_stream(ferry_preload_context *context, CUstream stream);

/* Takes a launch that ferry_call_swap gave. If it may, launches a copy in its place and returns
 * true. A background thread compiles the copy, so it never waits for that or for the device.
 * Thread-safe. */
bool ferry_repeats_launch(const ferry_site *site, const ferry_call *port);

/* Notes that such a launch has just been sent with all its checks. */
void ferry_repeats_note(const ferry_site *site, const ferry_call *port);

/* For a node of a graph, whose site has no route. If the host can prove that `port` passes its
 * checks, makes it a launch of the copy, which may point into `form`. It may wait for the compiler.
 */
bool ferry_repeats_take_node(const ferry_site *site, ferry_kernel_form_launch *form,
                             ferry_call *port);

/* For a shadow, which holds the session's lock and has an idle context: the copy with that tuned
 * form, or with none. NULL if no launch would run such a copy. */
ferry_preload_copy *ferry_repeats_compile_now(const ferry_site *site, const ferry_call *port,
                                              const ferry_kernel_form *chosen,
                                              ferry_preload_copy_kind kind);

#endif
