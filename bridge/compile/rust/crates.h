/* Compiles the user's Rust, and what it depends on, to LLVM bitcode. */
#ifndef FERRY_COMPILE_RUST_CRATES_H
#define FERRY_COMPILE_RUST_CRATES_H

#include "base/hash.h"
#include "compile/build.h"
#include "compile/rust/rust.h"

typedef struct {
    ferry_text *archives; /* the contents of each .rlib; the user's own is the last */
    size_t count;
    char *device_source; /* the src folder of the ferry crate that they use */
    ferry_hash source_hash;
    ferry_text sources; /* the trailer that lists the files of the user's crates */
} ferry_crates;

/* Free `crates` whatever the result. */
ferry_status ferry_crates_compile(const ferry_compile_rust *rust,
                                  const ferry_build_request *request, ferry_crates *crates);
void ferry_crates_free(ferry_crates *crates);

/* Adds the files that the first rule of a Makefile depends on. */
ferry_status ferry_crates_prerequisites(const char *makefile, ferry_strings *names);

#endif
