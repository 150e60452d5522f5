/* Putting a capture on the device, and launching its kernel. */
#ifndef FERRY_REPLAY_STAGE_STAGE_H
#define FERRY_REPLAY_STAGE_STAGE_H

#include "program/binary/fatbin.h"
#include "replay/stage/driver.h"
#include "replay/stage/port.h"

typedef struct {
    ferry_capture_file file; /* with its arguments relocated */
    const ferry_kernel *port;
    uint64_t *bases; /* where each region now lies */
    CUmodule module;

    CUfunction function;          /* the rest is private */
    CUdeviceptr *allocations;     /* for each region: one that starts with it, or 0 */
    CUdeviceptr *spares;          /* for each region: a copy of its saved bytes, or 0 */
    ferry_fatbin_wrapper *linked; /* of code that was linked with -rdc, else NULL */
    bool refilling;
} ferry_stage;

/* Starts CUDA if need be. `ptx`, unless NULL, takes the place of the capture's code. Call
 * ferry_stage_close, even after a failure. */
ferry_status ferry_stage_open(const char *path, const char *ptx, ferry_stage *stage);
void ferry_stage_close(ferry_stage *stage);

/* The device's, such as 90. */
unsigned ferry_stage_architecture(void);

/* Adds the PTX of the capture's code that suits the device, if it has any. */
void ferry_stage_read_ptx(const ferry_stage *stage, ferry_text *ptx);

/* Launches the kernel and waits for it. */
ferry_status ferry_stage_launch(const ferry_stage *stage);

/* Likewise for another kernel in its place, which ferry_stage_allow_shared has readied. */
ferry_status ferry_stage_send(const ferry_stage *stage, CUfunction function, void **values);
ferry_status ferry_stage_allow_shared(const ferry_stage *stage, CUfunction function);

/* Copies what the kernel can write, as far as the device has room, to make rewinding quick. */
void ferry_stage_keep_spares(ferry_stage *stage);

/* Undoes a launch of the C++ kernel. */
ferry_status ferry_stage_rewind(ferry_stage *stage);

ferry_status ferry_stage_read(const ferry_stage *stage, uint64_t address, size_t length,
                              void *bytes);

/* Writes a piece of a region. The pointers in `bytes` are relocated first. */
ferry_status ferry_stage_write(const ferry_stage *stage, size_t region, uint64_t offset,
                               char *bytes, size_t length);

/* Unless the driver's `result` is success, logs that the capture cannot be replayed, and why. */
ferry_status ferry_stage_check(const ferry_stage *stage, CUresult result, const char *what);

#endif
