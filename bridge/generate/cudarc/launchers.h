/* A Rust module with a typed launcher for each kernel of a kernel file, for hosts that use cudarc.
 * It holds the PTX too, since a launcher is safe only for the code that it was made for. */
#ifndef FERRY_GENERATE_CUDARC_LAUNCHERS_H
#define FERRY_GENERATE_CUDARC_LAUNCHERS_H

#include "kernel/kernel_file.h"

/* Adds the module to the empty `module`. `file` must have a manifest. */
ferry_status ferry_cudarc_write(const ferry_kernel_file *file, ferry_text *module);

/* How such a module begins. */
#define FERRY_CUDARC_MARK "// Launchers from ferry build --cudarc."

#endif
