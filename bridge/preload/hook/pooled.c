#include "preload/hook/pooled.h"

#include "preload/graph/memory.h"
#include "preload/launch/route.h"

#include <string.h>

enum {
    SLOTS = 1021 /* an allocation that loses its slot to another is the driver's to find */
};

static atomic_bool in_use; /* until then, no launch pays for the lock */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ferry_range slots[SLOTS]; /* each has a size of 0 until the driver has given one */

static ferry_range *lock_slot(uint64_t address)
{
    pthread_mutex_lock(&lock);
    return &slots[address % SLOTS];
}

bool ferry_pooled_find(uint64_t address, ferry_range *allocation)
{
    if (!in_use) {
        return false;
    }
    *allocation = *lock_slot(address);
    pthread_mutex_unlock(&lock);
    return allocation->start == address && allocation->size;
}

void ferry_pooled_keep(ferry_range allocation)
{
    if (in_use) {
        ferry_range *slot = lock_slot(allocation.start);
        *slot = slot->start == allocation.start ? allocation : *slot;
        pthread_mutex_unlock(&lock);
    }
}

void ferry_pooled_forget_all(void)
{
    pthread_mutex_lock(&lock);
    memset(slots, 0, sizeof slots);
    pthread_mutex_unlock(&lock);
}

/* The stream, if it is capturing. */
static CUstream capturing(ferry_next next, uintptr_t stream)
{
    const ferry_route via = {.next = next, .stream = (CUstream)stream};
    return ferry_route_is_capturing(&via) ? ferry_route_stream(&via) : NULL;
}

/* What is allocated in a capture is a graph's, which frees it with no call. */
static CUresult note_made(ferry_next next, uintptr_t address, uintptr_t stream, CUresult result)
{
    const ferry_session *session = ferry_session_current;
    if (result != CUDA_SUCCESS || !address || !session) {
        return result;
    }
    CUstream capture = capturing(next, stream);
    if (capture) {
        ferry_graph_allocation_note_captured(capture, (CUdeviceptr *)address);
    } else if (session->plan.swapping) {
        uint64_t start = *(const uint64_t *)address;
        *lock_slot(start) = (ferry_range){start, 0};
        in_use = true;
        pthread_mutex_unlock(&lock);
    }
    return result;
}

CUresult ferry_on_allocate_async(ferry_next next, FERRY_WORDS)
{
    return note_made(next, a, c, ferry_on_allocate(next, a, b, c, d, e, f));
}

CUresult ferry_on_allocate_from_pool(ferry_next next, FERRY_WORDS)
{
    return note_made(next, a, d, ferry_on_allocate(next, a, b, c, d, e, f));
}

/* Forgotten first: afterwards another thread may already have been given the address. */
static CUresult free_memory(ferry_next next, CUstream capture, FERRY_WORDS)
{
    if (in_use) {
        ferry_range *slot = lock_slot(a);
        *slot = slot->start == a ? (ferry_range){0} : *slot;
        pthread_mutex_unlock(&lock);
    }
    CUdeviceptr address = a;
    CUresult result = ferry_graph_allocation_before_free(capture, &address)
                          ? ferry_preload_pass_on(next, address, b, c, d, e, f)
                          : CUDA_SUCCESS;
    if (capture && result == CUDA_SUCCESS) {
        ferry_graph_allocation_note_captured_free(capture, a);
    }
    return result;
}

CUresult ferry_on_free(ferry_next next, FERRY_WORDS)
{
    return free_memory(next, NULL, a, b, c, d, e, f);
}

CUresult ferry_on_free_async(ferry_next next, FERRY_WORDS)
{
    return free_memory(next, ferry_session_current ? capturing(next, b) : NULL, a, b, c, d, e, f);
}

CUresult ferry_on_pool_destroy(ferry_next next, FERRY_WORDS)
{
    ferry_pooled_forget_all();
    return ferry_preload_pass_on(next, a, b, c, d, e, f);
}
