/* Rust to a kernel file. docs/internals/passes.md describes the stages. */
#ifndef FERRY_COMPILE_BUILD_H
#define FERRY_COMPILE_BUILD_H

#include "compile/extern/export.h"

typedef struct ferry_originals ferry_originals;

typedef struct {
    const char *source;       /* a crate's folder, or a .rs file */
    const char *float_policy; /* of the kernels that set none */
    const ferry_strings *features;
    const ferry_strings *architectures; /* as --arch takes them; may be NULL */
    const ferry_originals *originals;   /* to take float choices from; see like/program.h */
    bool debug;
} ferry_build_request;

/* Adds the kernel file to the empty `file`. rustc writes its own errors to stderr. */
ferry_status ferry_build(const ferry_build_request *request, ferry_text *file);

/* Compiles the #[device] functions instead. Free `exports` whatever the result. */
ferry_status ferry_build_exports(const ferry_build_request *request, ferry_extern_exports *exports);

/* How a build refuses a safe tensor operation, which ferry port then makes unsafe. */
#define FERRY_LANES_PART "some lanes of a warp may get to this tensor operation without the rest"

#endif
