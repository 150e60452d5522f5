#include "preload/shadow/memory/checksums.h"

#include "preload/hook/hooks.h"
#include "preload/shadow/memory/sides.h"

#include <stdlib.h>
#include <string.h>

/* Where allocations have begun. The driver says which are still there. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ferry_map seen;
static uint64_t *addresses;
static size_t address_count;

void ferry_checksums_note(uint64_t address)
{
    const ferry_session *session = ferry_session_get();
    if (!session || !session->plan.shadowing || !address) {
        return;
    }
    pthread_mutex_lock(&lock);
    if (!ferry_map_get(&seen, (void *)address)) {
        ferry_map_set(&seen, (void *)address, (void *)address);
        *FERRY_APPEND(addresses, address_count) = address;
    }
    pthread_mutex_unlock(&lock);
}

CUresult ferry_on_memory_query(ferry_next next, FERRY_WORDS)
{
    ferry_workspace_yield();
    return ferry_preload_pass_on(next, a, b, c, d, e, f);
}

CUresult ferry_on_reserve(ferry_next next, FERRY_WORDS)
{
    CUresult result = ferry_preload_pass_on(next, a, b, c, d, e, f);
    bool again = result == CUDA_ERROR_OUT_OF_MEMORY && ferry_workspace_yield();
    return again ? ferry_preload_pass_on(next, a, b, c, d, e, f) : result;
}

CUresult ferry_on_allocate(ferry_next next, FERRY_WORDS)
{
    CUresult result = ferry_on_reserve(next, a, b, c, d, e, f);
    ferry_checksums_note(result == CUDA_SUCCESS && a ? *(const uint64_t *)a : 0);
    return result;
}

CUresult ferry_on_register(ferry_next next, FERRY_WORDS)
{
    ferry_checksums_note(a);
    return ferry_preload_pass_on(next, a, b, c, d, e, f);
}

CUresult ferry_on_ipc_open(ferry_next next, CUdeviceptr *memory, CUipcMemHandle handle,
                           unsigned flags)
{
    CUresult result = ((__typeof__(cuIpcOpenMemHandle) *)next.function)(memory, handle, flags);
    ferry_checksums_note(result == CUDA_SUCCESS ? *memory : 0);
    return result;
}

bool ferry_checksums_suffice(ferry_preload_trial *trial, ferry_text *why)
{
    int coherent = 0;
    ferry_driver.cuDeviceGetAttribute(&coherent, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                                      trial->site->context->device);
    const char *gap =
        coherent                                  ? "on this system it can write any host memory"
        : ferry_origin_heap_in_use(trial->origin) ? "the program uses the device's heap"
        : ferry_origin_may_print(trial->origin, trial->site->original->signature.symbol)
            ? "it may print"
            : NULL;
    if (gap) {
        ferry_text_printf(why, "ferry cannot see what the original does, since %s, and %s%s",
                          trial->cpp.twins->survey.obstacle, gap,
                          trial->origin->ptx.length
                              ? ""
                              : ". nvcc includes PTX with -arch=sm_XX, and without -rdc");
    }
    return !gap;
}

static bool is_counted(const ferry_preload_trial *trial, const ferry_footprint *counted,
                       ferry_range range)
{
    const ferry_region *copied = ferry_footprint_find(&trial->footprint, range.start);
    bool borrowed = false;
    for (size_t i = 0; i < FERRY_ROOM_COUNT; i++) {
        borrowed |= trial->workspace->rooms[i].start == range.start;
    }
    return borrowed || ferry_footprint_find(counted, range.start) ||
           (copied && copied->written &&
            ferry_range_intersect(copied->range, range).size == range.size);
}

uint64_t ferry_checksums_take(ferry_preload_trial *trial)
{
    ferry_footprint counted = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < address_count; i++) {
        /* This fails for memory that is gone, or that this context cannot reach. */
        CUdeviceptr address;
        ferry_range range;
        if (ferry_driver.cuPointerGetAttribute(&address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                               addresses[i]) == CUDA_SUCCESS &&
            ferry_call_find_allocation(NULL, address, &range) &&
            !is_counted(trial, &counted, range)) {
            ferry_footprint_add_region(&counted, (ferry_region){.range = range});
            ferry_sides_add_checksum(trial->workspace, range);
        }
    }
    pthread_mutex_unlock(&lock);
    ferry_footprint_free(&counted);
    return ferry_workspace_take_answer(trial->workspace);
}
