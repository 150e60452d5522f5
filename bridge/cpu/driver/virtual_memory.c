/* Virtual memory management: addresses are reserved, and memory is mapped into them. Memory is a
 * file in the host's memory, so that it can be mapped twice, and keeps its bytes while unmapped. */
#include "cpu/driver/driver.h"

#include <sys/mman.h>
#include <unistd.h>

#define GRANULARITY ((size_t)2 << 20)
#define UNUSED_PAGES (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

typedef struct {
    ferry_cpu_handle handle;
    int file;
    size_t size;
    CUmemAllocationProp properties;
    unsigned references; /* the program's, and one for each mapping */
} physical;

typedef struct {
    CUdeviceptr start;
    size_t size;
    physical *memory; /* NULL in a reservation */
    CUmemAccess_flags access[FERRY_CPU_DEVICE_LIMIT];
} span;

typedef struct {
    span *items;
    size_t count;
} spans;

static spans reservations, mappings;

/* The first that has a byte of the range. */
static span *find(const spans *all, CUdeviceptr start, size_t size)
{
    for (span *at = all->items; at < all->items + all->count; at++) {
        if (start - at->start < at->size || at->start - start < size) {
            return at;
        }
    }
    return NULL;
}

static bool covers(const spans *all, CUdeviceptr start, size_t size)
{
    const span *at = find(all, start, 1);
    while (at && at->start + at->size - start < size) {
        at = find(all, at->start + at->size, 1);
    }
    return at && size;
}

static bool is_whole_mappings(CUdeviceptr start, size_t size)
{
    const span *last = find(&mappings, start + size - 1, 1);
    return covers(&mappings, start, size) && find(&mappings, start, 1)->start == start &&
           last->start + last->size == start + size;
}

static physical *physical_of(CUmemGenericAllocationHandle handle)
{
    return ferry_cpu_handle_is(ferry_address(handle), FERRY_HANDLE_PHYSICAL) ? ferry_address(handle)
                                                                             : NULL;
}

static void release(physical *memory)
{
    if (--memory->references == 0) {
        close(memory->file);
        ferry_cpu_handle_free(memory);
    }
}

static CUresult check_location(CUmemLocation location)
{
    if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) {
        ferry_cpu_refuse("virtual memory that is not a device's");
    }
    return ferry_device_check(location.id);
}

bool ferry_virtual_memory_find(CUdeviceptr address, CUdeviceptr *start, size_t *size)
{
    const span *reservation = find(&reservations, address, 1);
    if (reservation) {
        *start = reservation->start;
        *size = reservation->size;
    }
    return reservation;
}

FERRY_CUDA_API CUresult cuMemGetAllocationGranularity(size_t *granularity,
                                                      const CUmemAllocationProp *properties,
                                                      CUmemAllocationGranularity_flags option)
{
    ENTER(NEEDS_INIT, granularity && properties && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    *granularity = GRANULARITY;
    return CUDA_SUCCESS;
}

static char *reserve(void *hint, size_t size)
{
    void *pages = mmap(hint, size, PROT_NONE, UNUSED_PAGES, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static char *reserve_aligned(void *hint, size_t size, size_t alignment)
{
    char *pages = reserve(hint, size);
    if (!pages || (uintptr_t)pages % alignment == 0) {
        return pages;
    }
    munmap(pages, size);
    pages = reserve(NULL, size + alignment);
    size_t before = -(uintptr_t)pages % alignment;
    if (pages) {
        munmap(pages, before);
        munmap(pages + before + size, alignment - before);
    }
    return pages ? pages + before : NULL;
}

FERRY_CUDA_API CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment,
                                            CUdeviceptr hint, unsigned long long flags)
{
    ENTER(NEEDS_INIT,
          address && size && size % GRANULARITY == 0 && !(alignment & (alignment - 1)) && !flags);
    char *pages = reserve_aligned(ferry_address(hint), size,
                                  alignment > GRANULARITY ? alignment : GRANULARITY);
    if (!pages) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *address = (uintptr_t)pages;
    *FERRY_APPEND(reservations.items, reservations.count) = (span){.start = *address, .size = size};
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemAddressFree(CUdeviceptr address, size_t size)
{
    ENTER(NEEDS_INIT, !find(&mappings, address, size));
    span *reservation = find(&reservations, address, 1);
    if (!reservation || reservation->start != address || reservation->size != size) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    munmap(ferry_address(address), size);
    *reservation = reservations.items[--reservations.count];
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                                    const CUmemAllocationProp *properties, unsigned long long flags)
{
    ENTER(NEEDS_INIT, handle && size && size % GRANULARITY == 0 && properties && !flags &&
                          properties->type == CU_MEM_ALLOCATION_TYPE_PINNED);
    TRY(check_location(properties->location));
    int file = size <= ferry_device_memory() ? memfd_create("ferry-cpu", MFD_CLOEXEC) : -1;
    if (file < 0 || ftruncate(file, (off_t)size) != 0) {
        close(file);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    physical *memory = ferry_cpu_handle_new(FERRY_HANDLE_PHYSICAL, NULL, sizeof *memory);
    *memory = (physical){memory->handle, file, size, *properties, 1};
    *handle = (uintptr_t)memory;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    ENTER(NEEDS_INIT, physical_of(handle));
    release(physical_of(handle));
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle,
                                                    void *address)
{
    ENTER(NEEDS_INIT, handle && find(&mappings, (uintptr_t)address, 1));
    physical *memory = find(&mappings, (uintptr_t)address, 1)->memory;
    memory->references++;
    *handle = (uintptr_t)memory;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                               CUmemGenericAllocationHandle handle)
{
    ENTER(NEEDS_INIT, properties && physical_of(handle));
    *properties = physical_of(handle)->properties;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                                 CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    ENTER(NEEDS_INIT, physical_of(handle) && (address | size) % GRANULARITY == 0 && !flags &&
                          covers(&reservations, address, size) && !find(&mappings, address, size));
    physical *memory = physical_of(handle);
    if (offset || size != memory->size) {
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    if (mmap(ferry_address(address), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             memory->file, 0) == MAP_FAILED) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    memory->references++;
    *FERRY_APPEND(mappings.items, mappings.count) = (span){address, size, .memory = memory};
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemUnmap(CUdeviceptr address, size_t size)
{
    ENTER(NEEDS_INIT, is_whole_mappings(address, size));
    for (span *mapping; (mapping = find(&mappings, address, size));) {
        ferry_machine_free(ferry_address(mapping->start));
        release(mapping->memory);
        *mapping = mappings.items[--mappings.count];
    }
    (void)mmap(ferry_address(address), size, PROT_NONE, UNUSED_PAGES | MAP_FIXED, -1, 0);
    return CUDA_SUCCESS;
}

/* The devices are peers, so each gets the most access that any has. */
static void publish(const span *mapping)
{
    unsigned access = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    for (size_t i = 0; i < FERRY_COUNT_OF(mapping->access); i++) {
        access |= mapping->access[i];
    }
    ferry_machine_free(ferry_address(mapping->start));
    if (access) {
        ferry_machine_map(ferry_address(mapping->start), mapping->size,
                          mapping->memory->properties.location.id,
                          access == CU_MEM_ACCESS_FLAGS_PROT_READ);
    }
}

FERRY_CUDA_API CUresult cuMemSetAccess(CUdeviceptr address, size_t size,
                                       const CUmemAccessDesc *grants, size_t count)
{
    ENTER(NEEDS_INIT, grants && count && is_whole_mappings(address, size));
    for (size_t i = 0; i < count; i++) {
        TRY(check_location(grants[i].location));
    }
    for (CUdeviceptr at = address; at < address + size;) {
        span *mapping = find(&mappings, at, 1);
        for (size_t i = 0; i < count; i++) {
            mapping->access[grants[i].location.id] = grants[i].flags;
        }
        publish(mapping);
        at += mapping->size;
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location,
                                       CUdeviceptr address)
{
    ENTER(NEEDS_INIT, flags && location && find(&mappings, address, 1));
    TRY(check_location(*location));
    *flags = find(&mappings, address, 1)->access[location->id];
    return CUDA_SUCCESS;
}
