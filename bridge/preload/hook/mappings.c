#include "preload/hook/mappings.h"

#include "preload/driver.h"
#include "preload/hook/hooks.h"
#include "preload/map.h"
#include "preload/shadow/memory/checksums.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE = 4096,       /* no mapping is finer */
    ORDINARY_KEPT = 61 /* allocations that were found to be no mapping */
};

typedef struct {
    ferry_range range;
    CUmemGenericAllocationHandle memory; /* a mapping starts at its first byte */
} mapping;

typedef struct {
    ferry_range range;
    mapping *mappings;
    size_t count;
} array;

static atomic_bool in_use;  /* until then, no launch pays for any of this */
static atomic_bool aliased; /* some memory was seen at two addresses */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static array *arrays;
static size_t array_count;
static ferry_map starts; /* a mapping's memory to an address that it was seen at */
static uint64_t ordinary[ORDINARY_KEPT];

static bool ask_memory(mapping *found)
{
    if (ferry_driver.cuMemRetainAllocationHandle(&found->memory, (void *)found->range.start)) {
        return false;
    }
    ferry_driver.cuMemRelease(found->memory);
    return true;
}

/* False in a hole, and in a mapping that the device has no access to. */
static bool ask_mapping(uint64_t address, mapping *found)
{
    CUdeviceptr start = 0;
    size_t size = 0;
    ferry_driver.cuMemGetAddressRange(&start, &size, address);
    found->range = (ferry_range){start, size};
    return address - start < size && ask_memory(found);
}

static void add_mapping(array *to, mapping added)
{
    *FERRY_APPEND(to->mappings, to->count) = added;
    to->range.start = added.range.start < to->range.start ? added.range.start : to->range.start;
    to->range.size += added.range.size;
    const void *seen = ferry_map_get(&starts, (void *)added.memory);
    if (seen && seen != (void *)added.range.start) {
        aliased = true;
    }
    ferry_map_set(&starts, (void *)added.memory, (void *)added.range.start);
}

static const array *find_array(uint64_t address)
{
    for (size_t i = 0; i < array_count; i++) {
        if (address - arrays[i].range.start < arrays[i].range.size) {
            return &arrays[i];
        }
    }
    return NULL;
}

static const array *ask_array(ferry_range allocation)
{
    uint64_t *known = &ordinary[allocation.start / PAGE % ORDINARY_KEPT];
    mapping next = {.range = allocation};
    /* Only cudaMalloc's memory can go to the old IPC calls. That is the quicker question by far. */
    unsigned from_malloc = 0;
    if (*known != allocation.start) {
        ferry_driver.cuPointerGetAttribute(
            &from_malloc, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, allocation.start);
    }
    if (*known == allocation.start || from_malloc || !ask_memory(&next)) {
        *known = allocation.start;
        return NULL;
    }
    array *found = FERRY_APPEND(arrays, array_count);
    *found = (array){.range.start = allocation.start};
    do {
        add_mapping(found, next);
    } while (ask_mapping(found->range.start + found->range.size, &next) ||
             ask_mapping(found->range.start - 1, &next));
    return found;
}

ferry_range ferry_mappings_widen(ferry_range allocation)
{
    if (!in_use || (allocation.start | allocation.size) % PAGE) {
        return allocation;
    }
    pthread_mutex_lock(&lock);
    const array *found = find_array(allocation.start);
    found = found ? found : ask_array(allocation);
    allocation = found ? found->range : allocation;
    pthread_mutex_unlock(&lock);
    return allocation;
}

/* The bytes of the mapping's memory that `range` reaches through it. */
static ferry_range reached(const mapping *through, ferry_range range)
{
    ferry_range common = ferry_range_intersect(through->range, range);
    return (ferry_range){common.start - through->range.start, common.size};
}

static bool is_seen_again(const mapping *first, ferry_range bytes, const array *in,
                          ferry_range range)
{
    for (const mapping *at = in->mappings; at < in->mappings + in->count; at++) {
        if (at != first && at->memory == first->memory &&
            ferry_range_intersect(bytes, reached(at, range)).size) {
            return true;
        }
    }
    return false;
}

bool ferry_mappings_alias(ferry_range a, ferry_range b)
{
    if (!aliased) {
        return false;
    }
    pthread_mutex_lock(&lock);
    const array *of_a = find_array(a.start);
    const array *of_b = find_array(b.start);
    bool found = false;
    for (size_t i = 0; of_a && of_b && i < of_a->count && !found; i++) {
        ferry_range bytes = reached(&of_a->mappings[i], a);
        found = bytes.size && is_seen_again(&of_a->mappings[i], bytes, of_b, b);
    }
    pthread_mutex_unlock(&lock);
    return found;
}

void ferry_mappings_forget(void)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < array_count; i++) {
        free(arrays[i].mappings);
    }
    free(arrays);
    arrays = NULL;
    array_count = 0;
    ferry_map_clear(&starts);
    memset(ordinary, 0, sizeof ordinary);
    in_use = true;
    pthread_mutex_unlock(&lock);
}

CUresult ferry_on_remap(ferry_next next, FERRY_WORDS)
{
    CUresult result = ferry_preload_pass_on(next, a, b, c, d, e, f);
    ferry_mappings_forget();
    ferry_checksums_note(a);
    return result;
}
