/* Allocation, and questions about addresses. */
#include "cpu/driver/work.h"

#define PITCH_ALIGNMENT 512

static bool is_host_memory(const ferry_allocation *allocation)
{
    return allocation->kind == FERRY_MEMORY_PINNED || allocation->kind == FERRY_MEMORY_REGISTERED;
}

static size_t free_bytes(CUdevice device)
{
    size_t used = 0, total = ferry_device_memory();
    for (int slot = 0; slot < FERRY_CONTEXT_LIMIT; slot++) {
        CUcontext context = ferry_context_at(slot);
        used += context && context->device == device ? ferry_machine_allocated(slot) : 0;
    }
    return used < total ? total - used : 0;
}

CUresult ferry_cpu_memory_allocate(CUcontext context, size_t size, ferry_cpu_memory_kind kind,
                                   unsigned flags, CUdeviceptr *address)
{
    void *base;
    if (size > free_bytes(context->device) ||
        !ferry_machine_allocate(size, kind, context->slot, flags, &base)) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *address = (uintptr_t)base;
    return CUDA_SUCCESS;
}

static CUresult allocate(size_t size, ferry_cpu_memory_kind kind, unsigned flags,
                         CUdeviceptr *address)
{
    ENTER(NEEDS_CONTEXT, address && size);
    TRY(ferry_cpu_capture_admit_unsafe_call());
    return ferry_cpu_memory_allocate(ferry_context_current(), size, kind, flags, address);
}

static bool free_if(void *base, ferry_cpu_memory_kind kind)
{
    ferry_allocation allocation;
    if (!ferry_machine_find(base, &allocation) || allocation.kind != kind ||
        !ferry_machine_free(base)) {
        return false;
    }
    ferry_pool_note_free(&allocation);
    return true;
}

CUresult ferry_cpu_memory_free(CUdeviceptr address)
{
    ferry_cpu_graph_memory *held = ferry_cpu_graph_memory_find(address);
    if (held) {
        bool was_in_use = held->in_use;
        held->in_use = false;
        return was_in_use ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    }
    void *base = ferry_address(address);
    bool freed = !base || free_if(base, FERRY_MEMORY_DEVICE) || free_if(base, FERRY_MEMORY_MANAGED);
    return freed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

FERRY_CUDA_API CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    return allocate(size, FERRY_MEMORY_DEVICE, 0, address);
}

FERRY_CUDA_API CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width,
                                           size_t height, unsigned element)
{
    ENTER(NEEDS_CONTEXT, pitch && (element == 4 || element == 8 || element == 16));
    size_t row = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT, size;
    if (row < width || __builtin_mul_overflow(row, height, &size)) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    TRY(cuMemAlloc_v2(address, size));
    *pitch = row;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    return allocate(size, FERRY_MEMORY_MANAGED, flags, address);
}

FERRY_CUDA_API CUresult cuMemFree_v2(CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT, true);
    TRY(address ? ferry_cpu_capture_admit_unsafe_call() : CUDA_SUCCESS);
    return ferry_cpu_memory_free(address);
}

FERRY_CUDA_API CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, pointer && flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED);
    CUdeviceptr address = 0;
    TRY(size ? allocate(size, FERRY_MEMORY_PINNED, flags, &address) : CUDA_SUCCESS);
    *pointer = ferry_address(address);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemAllocHost_v2(void **pointer, size_t size)
{
    return cuMemHostAlloc(pointer, size, 0);
}

FERRY_CUDA_API CUresult cuMemFreeHost(void *pointer)
{
    ENTER(NEEDS_CONTEXT, true);
    TRY(ferry_cpu_capture_admit_unsafe_call());
    bool freed = !pointer || free_if(pointer, FERRY_MEMORY_PINNED);
    return freed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

FERRY_CUDA_API CUresult cuMemHostRegister(void *pointer, size_t size, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, pointer && size && size <= UINTPTR_MAX - (uintptr_t)pointer);
    bool added = ferry_machine_register(pointer, size, ferry_context_current()->slot, flags);
    return added ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
}
FERRY_CUDA_ALIAS(cuMemHostRegister_v2, cuMemHostRegister);

FERRY_CUDA_API CUresult cuMemHostUnregister(void *pointer)
{
    ENTER(NEEDS_CONTEXT, pointer);
    bool removed = free_if(pointer, FERRY_MEMORY_REGISTERED);
    return removed ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
}

FERRY_CUDA_API CUresult cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    ferry_allocation allocation;
    ENTER(NEEDS_CONTEXT,
          flags && ferry_machine_find(pointer, &allocation) && is_host_memory(&allocation));
    *flags = allocation.flags | CU_MEMHOSTALLOC_DEVICEMAP;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer,
                                                     unsigned flags)
{
    ENTER(NEEDS_CONTEXT, address && flags == 0);
    TRY(cuMemHostGetFlags(&flags, pointer));
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    ENTER(NEEDS_CONTEXT, true);
    GIVE(available, free_bytes(ferry_context_current()->device));
    GIVE(total, ferry_device_memory());
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *size,
                                                CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT, true);
    ferry_allocation allocation;
    if (!ferry_machine_find(ferry_address(address), &allocation)) {
        return CUDA_ERROR_NOT_FOUND;
    }
    GIVE(base, (uintptr_t)allocation.base);
    GIVE(size, allocation.size);
    return CUDA_SUCCESS;
}

/* `allocation` is NULL for an address that CUDA does not know. */
static CUresult describe(CUpointer_attribute attribute, CUdeviceptr address,
                         const ferry_allocation *allocation, void *value)
{
    CUcontext context = allocation ? ferry_context_at(allocation->device) : NULL;
    bool host = context && is_host_memory(allocation);
    bool managed = context && allocation->kind == FERRY_MEMORY_MANAGED;
    CUdeviceptr start = context ? (uintptr_t)allocation->base : 0;
    size_t size = context ? allocation->size : 0;
    if (context) {
        ferry_virtual_memory_find(address, &start, &size);
    }
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)value = context;
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = !context ? 0 : host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(CUdeviceptr *)value = context ? address : 0;
        break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(void **)value = host || managed || !context ? ferry_address(address) : NULL;
        break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        *(unsigned long long *)value = context ? allocation->id : 0;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)value = managed;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = context ? context->device : CU_DEVICE_INVALID;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)value = start;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = size;
        break;
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        *(unsigned *)value = !context                ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE
                             : allocation->read_only ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ
                                                     : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
        break;
    case CU_POINTER_ATTRIBUTE_MAPPED:
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        *(unsigned *)value = context != NULL;
        break;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
        *(unsigned *)value = 0;
        break;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        *(CUmemoryPool *)value = context ? ferry_pool_of(allocation) : NULL;
        break;
    default:
        ferry_cpu_refuse(ferry_format("cuPointerGetAttribute for attribute %d", (int)attribute));
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute,
                                              CUdeviceptr address)
{
    ferry_allocation allocation;
    ENTER(NEEDS_INIT, value && ferry_machine_find(ferry_address(address), &allocation));
    return describe(attribute, address, &allocation, value);
}

FERRY_CUDA_API CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes,
                                               void **values, CUdeviceptr address)
{
    ENTER(NEEDS_INIT, attributes && values);
    ferry_allocation allocation;
    bool known = ferry_machine_find(ferry_address(address), &allocation);
    for (unsigned i = 0; i < count; i++) {
        TRY(describe(attributes[i], address, known ? &allocation : NULL, values[i]));
    }
    return CUDA_SUCCESS;
}

/* Every copy is synchronous already. */
FERRY_CUDA_API CUresult cuPointerSetAttribute(const void *value, CUpointer_attribute attribute,
                                              CUdeviceptr address)
{
    ferry_allocation allocation;
    ENTER(NEEDS_INIT, value && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS &&
                          ferry_machine_find(ferry_address(address), &allocation));
    return CUDA_SUCCESS;
}

CUresult ferry_cpu_memory_check_managed(CUdeviceptr address, size_t size)
{
    ferry_allocation allocation;
    if (!ferry_machine_find(ferry_address(address), &allocation)) {
        return ferry_machine_is_coherent() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    }
    bool managed =
        (allocation.kind == FERRY_MEMORY_MANAGED || allocation.kind == FERRY_MEMORY_VARIABLE) &&
        size <= allocation.size - (address - (uintptr_t)allocation.base);
    return managed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

FERRY_CUDA_API CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice,
                                    CUdevice device)
{
    ENTER(NEEDS_CONTEXT, advice > 0 && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY);
    (void)device;
    return ferry_cpu_memory_check_managed(address, size);
}

FERRY_CUDA_API CUresult cuMemAdvise_v2(CUdeviceptr address, size_t size, CUmem_advise advice,
                                       CUmemLocation location)
{
    return cuMemAdvise(address, size, advice, location.id);
}
