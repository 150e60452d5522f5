/* Pools for stream-ordered allocation. They hold nothing back: each allocation is one of its own,
 * so that --check sees its bounds, and a pool only counts them. */
#include "cpu/driver/driver.h"

#include "protocol/cpu_environment.h"

struct CUmemPoolHandle_st {
    ferry_cpu_handle handle;
    unsigned number; /* from 1; it is in the flags of its allocations */
    CUdevice device;
    uint32_t users; /* a bit for each device that has been given access */
    cuuint64_t attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1];
};

static CUmemoryPool *numbered; /* NULL for one that is destroyed */
static unsigned pool_count;
static CUmemoryPool defaults[FERRY_CPU_DEVICE_LIMIT], chosen[FERRY_CPU_DEVICE_LIMIT];

static CUmemoryPool create(CUdevice device)
{
    CUmemoryPool pool = ferry_cpu_handle_new(FERRY_HANDLE_POOL, NULL, sizeof *pool);
    numbered = ferry_grow(numbered, pool_count, sizeof(CUmemoryPool));
    numbered[pool_count] = pool;
    pool->number = ++pool_count;
    pool->device = device;
    pool->users = 1U << device;
    pool->attributes[CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES] = 1;
    pool->attributes[CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC] = 1;
    pool->attributes[CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES] = 1;
    return pool;
}

static bool is_pool(CUmemoryPool pool)
{
    return ferry_cpu_handle_is(pool, FERRY_HANDLE_POOL);
}

static CUmemoryPool default_pool(CUdevice device)
{
    if (!defaults[device]) {
        defaults[device] = create(device);
    }
    return defaults[device];
}

CUmemoryPool ferry_pool_current(CUdevice device)
{
    return chosen[device] ? chosen[device] : default_pool(device);
}

CUcontext ferry_pool_context(CUmemoryPool pool)
{
    return is_pool(pool) ? ferry_context_at(pool->device) : NULL;
}

CUmemoryPool ferry_pool_of(const ferry_allocation *allocation)
{
    bool pooled = allocation->kind == FERRY_MEMORY_DEVICE && allocation->flags;
    return pooled ? numbered[allocation->flags - 1] : NULL;
}

static void set_usage(CUmemoryPool pool, cuuint64_t bytes)
{
    cuuint64_t *held = pool->attributes;
    held[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] = held[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = bytes;
    if (bytes > held[CU_MEMPOOL_ATTR_USED_MEM_HIGH]) {
        held[CU_MEMPOOL_ATTR_USED_MEM_HIGH] = bytes;
    }
    if (bytes > held[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH]) {
        held[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH] = bytes;
    }
}

CUresult ferry_pool_allocate(CUmemoryPool pool, CUcontext owner, size_t size, CUdeviceptr *address)
{
    TRY(ferry_cpu_memory_allocate(owner, size, FERRY_MEMORY_DEVICE, pool->number, address));
    set_usage(pool, pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] + size);
    return CUDA_SUCCESS;
}

void ferry_pool_note_free(const ferry_allocation *allocation)
{
    CUmemoryPool pool = ferry_pool_of(allocation);
    if (pool) {
        set_usage(pool, pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] - allocation->size);
    }
}

static bool is_device(CUmemLocation location)
{
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE && !ferry_device_check(location.id);
}

FERRY_CUDA_API CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    ENTER(NEEDS_INIT, pool && properties && properties->allocType && properties->location.type);
    if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
        properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE) {
        ferry_cpu_refuse("a pool of host or managed memory");
    }
    if (!is_device(properties->location) || properties->handleTypes) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *pool = create(properties->location.id);
    return CUDA_SUCCESS;
}

/* Its allocations last until they are freed. */
FERRY_CUDA_API CUresult cuMemPoolDestroy(CUmemoryPool pool)
{
    ENTER(NEEDS_INIT, is_pool(pool) && pool != defaults[pool->device]);
    if (chosen[pool->device] == pool) {
        chosen[pool->device] = NULL;
    }
    numbered[pool->number - 1] = NULL;
    ferry_cpu_handle_free(pool);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device)
{
    ENTER(NEEDS_INIT, pool);
    TRY(ferry_device_check(device));
    *pool = default_pool(device);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuDeviceGetMemPool(CUmemoryPool *pool, CUdevice device)
{
    ENTER(NEEDS_INIT, pool);
    TRY(ferry_device_check(device));
    *pool = ferry_pool_current(device);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool)
{
    ENTER(NEEDS_INIT, is_pool(pool) && pool->device == device);
    chosen[device] = pool;
    return CUDA_SUCCESS;
}

/* Those before the release threshold are ints, and the rest have 64 bits. */
static bool is_attribute(CUmemPool_attribute attribute)
{
    return attribute > 0 && attribute <= CU_MEMPOOL_ATTR_USED_MEM_HIGH;
}

FERRY_CUDA_API CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute,
                                              void *value)
{
    ENTER(NEEDS_INIT, value && is_pool(pool) && is_attribute(attribute));
    if (attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        pool->attributes[attribute] = *(int *)value != 0;
        return CUDA_SUCCESS;
    }
    bool resets_a_peak =
        *(cuuint64_t *)value == 0 && (attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH ||
                                      attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH);
    if (attribute != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD && !resets_a_peak) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    pool->attributes[attribute] = *(cuuint64_t *)value;
    set_usage(pool, pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT]);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute,
                                              void *value)
{
    ENTER(NEEDS_INIT, value && is_pool(pool) && is_attribute(attribute));
    if (attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        *(int *)value = (int)pool->attributes[attribute];
    } else {
        *(cuuint64_t *)value = pool->attributes[attribute];
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *map,
                                           size_t count)
{
    ENTER(NEEDS_INIT, map && is_pool(pool));
    uint32_t users = pool->users;
    for (size_t i = 0; i < count; i++) {
        if (!is_device(map[i].location)) {
            return CUDA_ERROR_INVALID_VALUE;
        }
        uint32_t bit = 1U << map[i].location.id;
        users = map[i].flags ? users | bit : users & ~bit;
    }
    if (!(users >> pool->device & 1)) {
        return CUDA_ERROR_INVALID_DEVICE;
    }
    pool->users = users;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemPoolGetAccess(CUmemAccess_flags *flags, CUmemoryPool pool,
                                           CUmemLocation *location)
{
    ENTER(NEEDS_INIT, flags && is_pool(pool) && location && is_device(*location));
    *flags = pool->users >> location->id & 1 ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                             : CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t keep)
{
    (void)keep;
    ENTER(NEEDS_INIT, is_pool(pool));
    return CUDA_SUCCESS;
}
