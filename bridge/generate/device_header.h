/* The CUDA header through which C++ kernels call #[device] functions. Each is inline PTX, so the
 * program needs no -rdc, and nothing to link. */
#ifndef FERRY_GENERATE_DEVICE_HEADER_H
#define FERRY_GENERATE_DEVICE_HEADER_H

#include "compile/extern/export.h"

#define FERRY_DEVICE_HEADER_MARK "// Rust functions for C++ kernels, written by ferry build."

#define FERRY_DEVICE_NAMESPACE "rust"

/* The PTX of each function begins with this. `ferry port` then knows not to copy it. */
#define FERRY_DEVICE_FUNCTION_MARK "// Rust: "

void ferry_generate_device_header(const ferry_extern_exports *exports, ferry_text *header);

#endif
