/* The copy of a port that repeated launches run: without the checks that they are sure to pass
 * (ptx/rewrite/repeat.h), and with the gains that only the running program allows. */
#ifndef FERRY_PRELOAD_LAUNCH_COPY_H
#define FERRY_PRELOAD_LAUNCH_COPY_H

#include "kernel/forms.h"
#include "preload/launch/route.h"

/* A variable that the copy reads from constant memory of its own. */
typedef struct {
    size_t parameter;
    uint64_t size; /* 0 if there is none */
    CUdeviceptr address;
} ferry_preload_table;

/* Starts with its first two members. It lives as long as the process. */
typedef struct {
    const ferry_preload_context *context;
    const ferry_kernel_form *chosen; /* the tuned form that it takes; NULL for the plain port */

    CUfunction _Atomic function; /* NULL until it is compiled, and if it gains nothing or fails */
    ferry_ptx_repeat repeat;     /* without its text; read it only once there is a function */

    const ferry_original *original; /* the rest is private */
    uint64_t block_threads;         /* of the launch that asked for it */
    ferry_range *variables;         /* of that launch; NULL if they were not found */
    ferry_kernel_form form;         /* the chosen one, as it was made from this copy */
    ferry_arena arena;
    ferry_preload_table table;
} ferry_preload_copy;

/* Notes what compiling needs to know of a launch that ferry_call_swap gave. */
void ferry_preload_copy_prepare(ferry_preload_copy *self, const ferry_site *site,
                                const ferry_call *port);

/* In any thread. Loading the code waits for every running kernel, so it gives up if that is or
 * becomes `forbidden`. */
void ferry_preload_copy_compile(ferry_preload_copy *self, const ferry_text *file,
                                const atomic_bool *forbidden);

/* Launches it in the place of `port`, whose like must have run to its end with all its checks.
 * Returns whether it did. */
bool ferry_preload_copy_launch(ferry_preload_copy *self, const ferry_site *site,
                               const ferry_call *port);

#endif
