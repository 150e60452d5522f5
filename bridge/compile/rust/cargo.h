/* How cargo is called for the GPU, and where in the cache it works. */
#ifndef FERRY_COMPILE_RUST_CARGO_H
#define FERRY_COMPILE_RUST_CARGO_H

#include "compile/rust/rust.h"

/* Adds the command that builds the crate in `folder` and reports its archives in JSON. Adds nothing
 * if cargo finds no crate there. Hold the cache's lock. */
ferry_status ferry_compile_cargo_command(const ferry_compile_rust *rust, const char *folder,
                                         bool debug, ferry_strings *command);

#endif
