/* The oldest CUDA driver that ferry works with. */
#ifndef FERRY_PROTOCOL_DRIVER_VERSION_H
#define FERRY_PROTOCOL_DRIVER_VERSION_H

#include "base/log.h"

#define FERRY_NO_GPU_ADVICE                                                                        \
    "\n  Run on a node with a GPU, or add --device cpu to use ferry's CPU device."

/* `version` is as cuDriverGetVersion gives it. */
static inline ferry_status ferry_protocol_driver_version_check(int version)
{
    if (version >= 12050) {
        return FERRY_OK;
    }
    return ferry_fail(FERRY_UNSUPPORTED,
                      "the driver here supports CUDA %d.%d, and ferry needs 12.5 or later\n"
                      "  Ask for a newer NVIDIA driver (555 or later), or add --device cpu.",
                      version / 1000, version % 1000 / 10);
}

#endif
