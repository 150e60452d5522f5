/* Memory that a shadow borrows. It is kept from one launch to the next, since allocating it costs
 * more than filling it. */
#ifndef FERRY_PRELOAD_SHADOW_MEMORY_SCRATCH_H
#define FERRY_PRELOAD_SHADOW_MEMORY_SCRATCH_H

#include "preload/driver.h"

#include <stdbool.h>

/* Starts as {0}. */
typedef struct {
    CUdeviceptr start;
    size_t bytes;
    void *host; /* NULL unless it had to go to host memory */
} ferry_room;

/* Sees to it that the room has at least so many bytes, on the device if they are no more than
 * `limit_mib` and there is space. What it held is lost. Returns false if the host has none either.
 */
bool ferry_room_make(ferry_room *room, size_t bytes, uint64_t limit_mib);
void ferry_room_free(ferry_room *room);

#endif
