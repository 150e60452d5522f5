/* The copy of a port that repeated launches run: without the checks that they are sure to pass
 * (ptx/rewrite/repeat.h), and with the gains that only the running program allows. */
#ifndef FERRY_PRELOAD_LAUNCH_COPY_H
#define FERRY_PRELOAD_LAUNCH_COPY_H

#include "kernel/forms.h"
#include "preload/launch/table.h"

typedef enum {
    /* It also lacks the checks that are proved of the launch which asks for it. */
    FERRY_COPY_PROVED,
    /* For launches that need one of those. */
    FERRY_COPY_UNPROVED,
    /* As the first, but with no table, which nothing in a graph would fill. */
    FERRY_COPY_NO_TABLE,
    /* For a shadow: as the first, with the rewrites that only another launch would be worth. There
     * is none if that adds nothing. */
    FERRY_COPY_FULLEST
} ferry_preload_copy_kind;

/* Starts with its first three members. It lives as long as the process. */
typedef struct {
    const ferry_preload_context *context;
    const ferry_kernel_form *chosen; /* the tuned form that it takes; NULL for the plain port */
    ferry_preload_copy_kind kind;

    CUfunction _Atomic function; /* NULL until it is compiled, and if it gains nothing or fails */
    ferry_ptx_repeat repeat;     /* without its text; read it only once there is a function */
    ferry_preload_table table;   /* likewise */

    const ferry_original *original; /* the rest is private */
    ferry_call example;             /* the launch that asked for it */
    bool has_table;
    const void *_Atomic table_stream; /* the only one that fills it; NULL until one does */
    int most_threads;                 /* in a block */
    atomic_uint attributes_copied;
    ferry_kernel_form form; /* the chosen one, as it was made from this copy */
    ferry_arena arena;
} ferry_preload_copy;

/* Notes what compiling needs to know of a launch that ferry_call_swap gave. */
void ferry_preload_copy_prepare(ferry_preload_copy *self, const ferry_site *site,
                                const ferry_call *port);

/* In any thread. Loading the code waits for every running kernel, so it gives up if that is or
 * becomes `forbidden`. It then returns false, and may be called again. */
bool ferry_preload_copy_compile(ferry_preload_copy *self, const ferry_text *file,
                                const atomic_bool *forbidden);

/* When it may run in the place of `port`. It must have been compiled. */
ferry_ptx_repeat_use ferry_preload_copy_admits(const ferry_preload_copy *self,
                                               const ferry_call *port);

/* Makes `port`, which it admits, a launch of the copy that may point into `form`. False, with no
 * change, if the copy is not valid for it. Its table is not filled. */
bool ferry_preload_copy_use(ferry_preload_copy *self, const ferry_site *site,
                            ferry_kernel_form_launch *form, ferry_call *port);

/* Launches it in the place of `port`, which it admits. Returns whether it did. */
bool ferry_preload_copy_launch(ferry_preload_copy *self, const ferry_site *site,
                               const ferry_call *port);

#endif
