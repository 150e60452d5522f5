#include "preload/shadow/memory/scratch.h"

bool ferry_room_make(ferry_room *room, size_t bytes, uint64_t limit_mib)
{
    if (bytes <= room->bytes) {
        return true;
    }
    ferry_room_free(room);
    bool made = (bytes - 1) >> 20 < limit_mib &&
                ferry_driver.cuMemAlloc(&room->start, bytes) == CUDA_SUCCESS;
    if (!made) {
        room->start = 0;
        made = ferry_driver.cuMemHostAlloc(&room->host, bytes, CU_MEMHOSTALLOC_DEVICEMAP) ==
                   CUDA_SUCCESS &&
               ferry_driver.cuMemHostGetDevicePointer(&room->start, room->host, 0) == CUDA_SUCCESS;
    }
    room->bytes = made ? bytes : 0;
    return made;
}

void ferry_room_free(ferry_room *room)
{
    if (room->host) {
        ferry_driver.cuMemFreeHost(room->host);
    } else if (room->start) {
        ferry_driver.cuMemFree(room->start);
    }
    *room = (ferry_room){0};
}
