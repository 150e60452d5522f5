/* A Rust toolchain that can compile for the GPU. */
#ifndef FERRY_COMPILE_RUST_RUST_H
#define FERRY_COMPILE_RUST_RUST_H

#include "base/text.h"

#define FERRY_RUST_TARGET "nvptx64-nvidia-cuda"

/* Where the line information says that the source of `core` is. */
#define FERRY_RUST_LIBRARY "/rustc/library"

typedef struct {
    char *rustc;
    char *cargo;
    char *libllvm;       /* the shared library that rustc runs on */
    char *cache;         /* this toolchain's folder in the user's cache */
    char *core;          /* the archive of `core`, for the GPU */
    ferry_strings flags; /* for every crate that is compiled for the GPU */
} ferry_compile_rust;

/* Takes the first toolchain on the PATH that has rust-src, and builds its sysroot if the cache has
 * none. Free `rust` whatever the result. */
ferry_status ferry_compile_rust_open(ferry_compile_rust *rust);
void ferry_compile_rust_free(ferry_compile_rust *rust);

/* Waits until no other build writes to the cache. Closing `lock` ends the turn. */
ferry_status ferry_compile_rust_lock(const ferry_compile_rust *rust, int *lock);

/* Runs rustc or cargo, which explains its own failure. `output` may be NULL. */
ferry_status ferry_compile_rust_run(const ferry_compile_rust *rust, const ferry_strings *command,
                                    const char *folder, ferry_text *output);

/* Adds each of the words before the NULL. */
void ferry_compile_command_add(ferry_strings *command, ...) __attribute__((sentinel));

/* Adds the start of a call of rustc for the GPU. */
void ferry_compile_rust_command(const ferry_compile_rust *rust, ferry_strings *command);

#endif
