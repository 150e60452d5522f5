/* The device heap: what malloc and free in a kernel share out. */
#include "cpu/machine/run/heap.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 16
};

struct ferry_heap_block {
    size_t offset;
    size_t size;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* taken only inside a launch */

void ferry_heap_open(ferry_machine_heap *heap)
{
    if (!heap->base) {
        ferry_machine_allocate(heap->size, FERRY_MEMORY_HEAP, heap->device, 0, &heap->base);
    }
}

void ferry_machine_heap_forget(ferry_machine_heap *heap)
{
    free(heap->blocks);
    *heap = (ferry_machine_heap){0};
}

/* The first gap from block `first` on that has room at or after `offset`. */
static uint64_t take_from(ferry_machine_heap *heap, size_t first, size_t offset, size_t size)
{
    for (size_t i = first; i <= heap->block_count; i++) {
        size_t end = i < heap->block_count ? heap->blocks[i].offset : heap->size;
        if (size <= end - offset) {
            (void)FERRY_APPEND(heap->blocks, heap->block_count);
            memmove(&heap->blocks[i + 1], &heap->blocks[i],
                    (heap->block_count - 1 - i) * sizeof *heap->blocks);
            heap->blocks[i] = (struct ferry_heap_block){offset, size};
            heap->next = offset + size;
            return (uintptr_t)heap->base + offset;
        }
        offset = i < heap->block_count ? end + heap->blocks[i].size : end;
    }
    return 0;
}

/* How many blocks begin before `offset`. */
static size_t rank_of(const ferry_machine_heap *heap, size_t offset)
{
    size_t low = 0;
    for (size_t high = heap->block_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (heap->blocks[middle].offset < offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Freed memory is given out again as late as can be: --check would take its two owners for a race.
 */
uint64_t ferry_heap_take(ferry_machine_heap *heap, uint64_t bytes)
{
    if (!heap || !heap->base || !bytes || bytes > heap->size) {
        return 0;
    }
    size_t size = (bytes + ALIGNMENT - 1) & -ALIGNMENT;
    pthread_mutex_lock(&lock);
    uint64_t address = take_from(heap, rank_of(heap, heap->next), heap->next, size);
    address = address ? address : take_from(heap, 0, 0, size);
    pthread_mutex_unlock(&lock);
    return address;
}

bool ferry_heap_give_back(ferry_machine_heap *heap, uint64_t address)
{
    if (!heap) {
        return false;
    }
    size_t offset = address - (uintptr_t)heap->base;
    pthread_mutex_lock(&lock);
    size_t rank = rank_of(heap, offset);
    bool found = rank < heap->block_count && heap->blocks[rank].offset == offset;
    if (found) {
        memmove(&heap->blocks[rank], &heap->blocks[rank + 1],
                (--heap->block_count - rank) * sizeof *heap->blocks);
    }
    pthread_mutex_unlock(&lock);
    return found;
}
