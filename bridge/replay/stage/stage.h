/* Putting a capture on the device, and launching its kernel. */
#ifndef FERRY_REPLAY_STAGE_STAGE_H
#define FERRY_REPLAY_STAGE_STAGE_H

#include "replay/stage/port.h"

#include <cuda.h>

typedef struct {
    ferry_capture_file file; /* with its arguments relocated */
    const ferry_kernel *port;
    uint64_t *bases; /* where each region now lies */

    CUmodule module; /* the rest is private */
    CUfunction function;
    CUdeviceptr *allocations; /* for each region: one that starts with it, or 0 */
    CUdeviceptr *spares;      /* for each region: a copy of its saved bytes, or 0 */
    bool refilling;
} ferry_stage;

/* Starts CUDA if need be. Call ferry_stage_close, even after a failure. */
ferry_status ferry_stage_open(const char *path, ferry_stage *stage);
void ferry_stage_close(ferry_stage *stage);

/* Launches the kernel and waits for it. */
ferry_status ferry_stage_launch(const ferry_stage *stage);

/* Copies what the kernel can write, as far as the device has room, to make rewinding quick. */
void ferry_stage_keep_spares(ferry_stage *stage);

/* Undoes a launch of the C++ kernel. */
ferry_status ferry_stage_rewind(ferry_stage *stage);

ferry_status ferry_stage_read(const ferry_stage *stage, uint64_t address, size_t length,
                              void *bytes);

#endif
