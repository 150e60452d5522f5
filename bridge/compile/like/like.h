/* ferry build --like, and the choices that it stores: a port rounds as its original does.
 *
 * A kernel that has choices is compiled with nothing fused. Its PTX is then walked (walk.h), beside
 * the original's if that is at hand (pair.h), and rewritten (rewrite.h). */
#ifndef FERRY_COMPILE_LIKE_LIKE_H
#define FERRY_COMPILE_LIKE_LIKE_H

#include "compile/build.h"
#include "compile/like/assembly.h"
#include "compile/like/choices.h"
#include "kernel/manifest.h"

/* Where the originals come from. */
struct ferry_originals {
    /* Sets `unit` and `kernel`, or leaves them NULL for a port that has no original here. */
    ferry_status (*find)(const ferry_originals *self, const ferry_kernel *port,
                         ferry_like_unit **unit, const ferry_ptx_function **kernel);
    const char *name; /* of the program */
    void *context;
};

typedef struct ferry_like {
    const ferry_build_request *request;
    char *path;
    ferry_choices choices;
    struct ferry_like_original *originals; /* one for each kernel of the manifest */
    size_t original_count;
} ferry_like;

/* Reads the stored choices. Free `like` whatever the result. */
ferry_status ferry_like_open(const ferry_build_request *request, ferry_like *like);

/* Finds each kernel's original, if the request has any, and takes its float policy. */
ferry_status ferry_like_find_originals(ferry_like *like, const ferry_manifest *manifest);

/* NULL for a kernel that has no choices. `like` may be NULL. */
ferry_choices_list *ferry_like_choices_of(const ferry_like *like, const ferry_kernel *kernel);

/* Makes the choices in `ptx`, and warns of each place where it cannot. */
ferry_status ferry_like_apply(ferry_like *like, const ferry_manifest *manifest, ferry_text *ptx);

/* Stores what was taken from originals, and lists the file among the `sources` of a kernel file. */
ferry_status ferry_like_finish(ferry_like *like, ferry_text *sources);

void ferry_like_free(ferry_like *like);

#endif
