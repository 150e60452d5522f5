/* Memory that graphs allocate. */
#include "cpu/driver/work.h"

#include <stdlib.h>

static ferry_cpu_graph_memory *held;

/* A reset of its context may have taken it, and the address may have been used again. */
static bool still_exists(const ferry_cpu_graph_memory *memory)
{
    ferry_allocation allocation;
    return ferry_machine_find(ferry_address(memory->address), &allocation) &&
           allocation.id == memory->id;
}

ferry_cpu_graph_memory *ferry_cpu_graph_memory_find(CUdeviceptr address)
{
    ferry_cpu_graph_memory *memory = held;
    while (memory && !(memory->address == address && still_exists(memory))) {
        memory = memory->next;
    }
    return memory;
}

CUresult ferry_cpu_graph_memory_new(CUcontext owner, size_t size, ferry_cpu_graph_memory **memory)
{
    CUdeviceptr address;
    ferry_allocation allocation;
    TRY(ferry_cpu_memory_allocate(owner, size, FERRY_MEMORY_DEVICE, 0, &address));
    ferry_machine_find(ferry_address(address), &allocation);
    *memory = ferry_alloc(1, sizeof **memory);
    **memory = (ferry_cpu_graph_memory){held, address, size, allocation.id, .nodes = 1};
    held = *memory;
    return CUDA_SUCCESS;
}

/* Memory that is still in use stays, as an ordinary allocation. */
void ferry_cpu_graph_memory_release(ferry_cpu_graph_memory *memory)
{
    if (--memory->nodes > 0) {
        return;
    }
    ferry_cpu_graph_memory **link = &held;
    while (*link != memory) {
        link = &(*link)->next;
    }
    *link = memory->next;
    if (!memory->in_use && still_exists(memory)) {
        ferry_machine_free(ferry_address(memory->address));
    }
    free(memory);
}

FERRY_CUDA_API CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node,
                                                     CUDA_MEM_ALLOC_NODE_PARAMS *allocation)
{
    ENTER(NEEDS_INIT, allocation && ferry_cpu_handle_is(node, FERRY_HANDLE_NODE) &&
                          node->work.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    TRY(ferry_context_check(node->work.context));
    *allocation = (CUDA_MEM_ALLOC_NODE_PARAMS){
        .poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, .id = node->work.context->device},
        .bytesize = node->work.allocation->size,
        .dptr = node->work.allocation->address};
    return CUDA_SUCCESS;
}

/* Only a graph that still exists holds memory, so there is none to give back. */
FERRY_CUDA_API CUresult cuDeviceGraphMemTrim(CUdevice device)
{
    ENTER(NEEDS_INIT, true);
    return ferry_device_check(device);
}
