/* Checking, keeping and running single operations. */
#include "cpu/driver/work.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    PORTABLE_CLUSTER_BLOCKS = 8
};

static CUresult choose_context(CUcontext *context)
{
    *context = *context ? *context : ferry_context_current();
    return ferry_context_check(*context);
}

/* The launch with the blocks, and the count of them, that __block_size__ makes of it. */
static ferry_machine_launch as_run(const ferry_cpu_kernel_work *kernel)
{
    const ferry_machine_kernel *code = kernel->function->code;
    ferry_machine_launch launch = kernel->launch;
    const uint32_t one[] = {1, 1, 1};
    if (code->required_threads[0] && memcmp(launch.block, one, sizeof one) == 0) {
        memcpy(launch.block, code->required_threads, sizeof launch.block);
    }
    for (int axis = 0; axis < 3 && code->grid_of_clusters; axis++) {
        if (__builtin_mul_overflow(launch.grid[axis], code->cluster[axis], &launch.grid[axis])) {
            launch.grid[axis] = 0;
        }
    }
    for (int axis = 0; axis < 3 && !kernel->launch.cluster[0]; axis++) {
        launch.cluster[axis] = (uint32_t)kernel->function->cluster[axis];
    }
    return launch;
}

static bool shape_fits(CUfunction function, const ferry_machine_launch *launch)
{
    static const uint32_t most_blocks[] = {INT_MAX, 65535, 65535};
    static const uint32_t most_threads[] = {1024, 1024, 64};
    const uint32_t *required = function->code->required_threads;
    for (int axis = 0; axis < 3; axis++) {
        if (launch->grid[axis] - 1 >= most_blocks[axis] ||
            launch->block[axis] - 1 >= most_threads[axis] ||
            (required[axis] && required[axis] != launch->block[axis])) {
            return false;
        }
    }
    return launch->block[0] * launch->block[1] * launch->block[2] <= function->code->max_threads &&
           launch->dynamic_shared_bytes <= (uint32_t)function->dynamic_shared_limit;
}

static bool clusters_fit(CUfunction function, const ferry_machine_launch *launch)
{
    uint64_t blocks = 1;
    for (int axis = 0; axis < 3 && launch->cluster[0]; axis++) {
        uint32_t size = launch->cluster[axis];
        if (size - 1 >= FERRY_MACHINE_CLUSTER_BLOCKS || launch->grid[axis] % size ||
            (function->cluster[axis] && (uint32_t)function->cluster[axis] != size)) {
            return false;
        }
        blocks *= size;
    }
    return blocks <=
           (function->large_clusters ? FERRY_MACHINE_CLUSTER_BLOCKS : PORTABLE_CLUSTER_BLOCKS);
}

static bool all_resident(CUfunction function, const ferry_machine_launch *launch)
{
    const uint32_t *grid = launch->grid, *block = launch->block;
    int resident = ferry_cpu_function_resident_blocks(function, block[0] * block[1] * block[2],
                                                      launch->dynamic_shared_bytes);
    return (uint64_t)grid[0] * grid[1] * grid[2] <= (uint64_t)resident * FERRY_DEVICE_PROCESSORS;
}

/* Finds the parameters in a launch's `extra`. NULL if it is malformed or too short. */
static const void *packed_parameters(void **extra, size_t needed)
{
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
            buffer = extra[1];
        } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
            size = extra[1];
        } else {
            return NULL;
        }
    }
    return size && *size >= needed ? buffer : NULL;
}

/* Gives `kernel` its own parameters, from `packed` or else from `arguments`. */
static void keep_parameters(ferry_cpu_kernel_work *kernel, const void *packed,
                            void *const *arguments)
{
    const ferry_machine_kernel *code = kernel->function->code;
    char *bytes = ferry_alloc(code->parameter_bytes + 1, 1);
    kernel->launch.parameters = bytes;
    kernel->arguments = ferry_alloc(code->parameter_count + 1, sizeof(void *));
    for (uint32_t i = 0; i < code->parameter_count; i++) {
        ferry_machine_parameter parameter = code->parameters[i];
        const void *source = packed ? (const char *)packed + parameter.offset : arguments[i];
        kernel->arguments[i] = memcpy(bytes + parameter.offset, source, parameter.size);
    }
}

CUresult ferry_work_kernel(const CUDA_KERNEL_NODE_PARAMS_v2 *given,
                           const ferry_machine_launch *attributes, ferry_work *work)
{
    CUcontext context = given->ctx;
    if (!context && ferry_cpu_handle_is(given->func, FERRY_HANDLE_FUNCTION)) {
        context = given->func->handle.context;
    }
    TRY(choose_context(&context));
    ferry_cpu_kernel_work kernel = {
        .launch = {{given->gridDimX, given->gridDimY, given->gridDimZ},
                   {given->blockDimX, given->blockDimY, given->blockDimZ},
                   given->sharedMemBytes,
                   .cooperative = attributes->cooperative,
                   .heap = &context->heap}};
    memcpy(kernel.launch.cluster, attributes->cluster, sizeof kernel.launch.cluster);
    TRY(ferry_cpu_function_resolve(given->func ? given->func : (CUfunction)given->kern, context,
                                   &kernel.function));
    const ferry_machine_kernel *code = kernel.function->code;
    const void *packed = given->extra ? packed_parameters(given->extra, code->parameter_bytes) : 0;
    ferry_machine_launch launch = as_run(&kernel);
    if (!shape_fits(kernel.function, &launch) || (given->kernelParams && given->extra) ||
        (code->parameter_count && !packed && !given->kernelParams)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (!clusters_fit(kernel.function, &launch)) {
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    }
    if (launch.cooperative && !all_resident(kernel.function, &launch)) {
        return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    }
    kernel.function_id = kernel.function->handle.id;
    keep_parameters(&kernel, packed, given->kernelParams);
    *work = (ferry_work){CU_GRAPH_NODE_TYPE_KERNEL, context, .kernel = kernel};
    return CUDA_SUCCESS;
}

/* A graph can outlive the module that its kernel came from. */
static bool is_loaded(const ferry_cpu_kernel_work *kernel)
{
    return ferry_cpu_handle_is(kernel->function, FERRY_HANDLE_FUNCTION) &&
           kernel->function->handle.id == kernel->function_id;
}

static CUresult run_kernel(const ferry_work *work)
{
    static const CUresult errors[] = {[FERRY_FAULT_CONFIGURATION] = CUDA_ERROR_INVALID_VALUE,
                                      [FERRY_FAULT_RESOURCES] = CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
                                      [FERRY_FAULT_ADDRESS] = CUDA_ERROR_ILLEGAL_ADDRESS,
                                      [FERRY_FAULT_MISALIGNED] = CUDA_ERROR_MISALIGNED_ADDRESS,
                                      [FERRY_FAULT_PC] = CUDA_ERROR_INVALID_PC,
                                      [FERRY_FAULT_ASSERT] = CUDA_ERROR_ASSERT,
                                      [FERRY_FAULT_TRAP] = CUDA_ERROR_LAUNCH_FAILED,
                                      [FERRY_FAULT_TIMEOUT] = CUDA_ERROR_LAUNCH_TIMEOUT};
    if (!is_loaded(&work->kernel)) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    if (work->context->fault) {
        return CUDA_SUCCESS;
    }
    const ferry_machine_kernel *code = work->kernel.function->code;
    ferry_machine_launch launch = as_run(&work->kernel);
    ferry_machine_fault fault = ferry_machine_run(code, &launch);
    if (fault == FERRY_FAULT_UNSUPPORTED || fault == FERRY_FAULT_RESOURCES) {
        ferry_cpu_stop("stopping, because the CPU device cannot run %s", code->name);
    }
    if (fault < FERRY_FAULT_ADDRESS) {
        return errors[fault];
    }
    work->context->fault = errors[fault];
    return CUDA_SUCCESS;
}

/* Memory as copies and memsets see it: layers of rows. */
typedef struct {
    CUmemorytype type;
    char *first;
    size_t pitch;
    size_t layer; /* in bytes */
} box;

#define PLACE_OF(copy, side) ((size_t[]){(copy)->side##XInBytes, (copy)->side##Y, (copy)->side##Z})
#define BOX(copy, side)                                                                            \
    ((copy)->side##MemoryType == CU_MEMORYTYPE_ARRAY                                               \
         ? array_box((copy)->side##Array, PLACE_OF(copy, side), copy)                              \
         : make_box((copy)->side##MemoryType, (copy)->side##Host, (copy)->side##Device,            \
                    (copy)->side##Pitch, (copy)->side##Height, PLACE_OF(copy, side)))

static box make_box(CUmemorytype type, const void *host, CUdeviceptr device, size_t pitch,
                    size_t height, const size_t at[3])
{
    uintptr_t base = type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device;
    uintptr_t first = base ? base + at[0] + pitch * (at[1] + height * at[2]) : 0;
    return (box){type, ferry_address(first), pitch, pitch * height};
}

/* It has no memory unless the copy takes whole texels, and stays within the array along each axis.
 */
static box array_box(CUarray array, const size_t at[3], const CUDA_MEMCPY3D *copy)
{
    if (!ferry_cpu_handle_is(array, FERRY_HANDLE_ARRAY)) {
        return (box){0};
    }
    const ferry_machine_texture *texels = &array->texels;
    const size_t whole[] = {texels->pitch, texels->size[1] ?: 1, texels->size[2] ?: 1};
    const size_t part[] = {copy->WidthInBytes, copy->Height, copy->Depth};
    bool fits = (at[0] | part[0]) % ((size_t)texels->channels * texels->channel_bytes) == 0;
    for (size_t axis = 0; axis < 3; axis++) {
        fits &= at[axis] <= whole[axis] && part[axis] <= whole[axis] - at[axis];
    }
    return make_box(CU_MEMORYTYPE_DEVICE, NULL, fits ? texels->base : 0, whole[0], whole[1], at);
}

static bool is_in_a_heap(const char *address)
{
    for (int slot = 0; slot < FERRY_CONTEXT_LIMIT; slot++) {
        CUcontext context = ferry_context_at(slot);
        if (context && context->heap.base &&
            (uintptr_t)address - (uintptr_t)context->heap.base < context->heap.size) {
            return true;
        }
    }
    return false;
}

/* Whether all rows lie in one allocation or in mappings that adjoin, or in plain host memory where
 * that is allowed. */
static bool box_fits(box memory, size_t width, size_t height, size_t depth)
{
    size_t layer_span, span;
    if (!memory.first || (height > 1 && memory.pitch < width) ||
        __builtin_mul_overflow(height - 1, memory.pitch, &layer_span) ||
        __builtin_add_overflow(layer_span, width, &layer_span) ||
        (depth > 1 && memory.layer < layer_span) ||
        __builtin_mul_overflow(depth - 1, memory.layer, &span) ||
        __builtin_add_overflow(span, layer_span, &span)) {
        return false;
    }
    ferry_allocation allocation;
    if (!ferry_machine_find(memory.first, &allocation)) {
        return (memory.type == CU_MEMORYTYPE_HOST || memory.type == CU_MEMORYTYPE_UNIFIED) &&
               !is_in_a_heap(memory.first);
    }
    size_t room = allocation.size - (size_t)(memory.first - (char *)allocation.base);
    while (room < span && allocation.kind == FERRY_MEMORY_MAPPED &&
           ferry_machine_find(memory.first + room, &allocation) &&
           allocation.kind == FERRY_MEMORY_MAPPED) {
        room += allocation.size;
    }
    return span <= room;
}

static CUresult check_copy(const CUDA_MEMCPY3D *copy)
{
    size_t width = copy->WidthInBytes, height = copy->Height, depth = copy->Depth;
    bool fits = !width || !height || !depth ||
                (box_fits(BOX(copy, dst), width, height, depth) &&
                 box_fits(BOX(copy, src), width, height, depth));
    return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult ferry_work_copy(const CUDA_MEMCPY3D *copy, CUcontext context, ferry_work *work)
{
    TRY(choose_context(&context));
    TRY(check_copy(copy));
    *work = (ferry_work){CU_GRAPH_NODE_TYPE_MEMCPY, context, .copy = *copy};
    return CUDA_SUCCESS;
}

static CUresult run_copy(const CUDA_MEMCPY3D *copy)
{
    TRY(check_copy(copy));
    box to = BOX(copy, dst), from = BOX(copy, src);
    for (size_t z = 0; z < copy->Depth && copy->WidthInBytes; z++) {
        for (size_t y = 0; y < copy->Height; y++) {
            char *row = to.first + z * to.layer + y * to.pitch;
            const char *source = from.first + z * from.layer + y * from.pitch;
            memmove(row, source, copy->WidthInBytes);
            ferry_machine_note_copy(row, source, copy->WidthInBytes);
        }
    }
    return CUDA_SUCCESS;
}

static CUresult check_set(const CUDA_MEMSET_NODE_PARAMS *set)
{
    size_t element = set->elementSize, width;
    box memory = {CU_MEMORYTYPE_DEVICE, ferry_address(set->dst), set->pitch, 0};
    bool fits = (element == 1 || element == 2 || element == 4) && set->dst % element == 0 &&
                !__builtin_mul_overflow(set->width, element, &width) &&
                (!width || !set->height || box_fits(memory, width, set->height, 1));
    return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult ferry_work_set(const CUDA_MEMSET_NODE_PARAMS *set, CUcontext context, ferry_work *work)
{
    TRY(choose_context(&context));
    TRY(check_set(set));
    *work = (ferry_work){CU_GRAPH_NODE_TYPE_MEMSET, context, .set = *set};
    return CUDA_SUCCESS;
}

static CUresult run_set(const CUDA_MEMSET_NODE_PARAMS *set)
{
    TRY(check_set(set));
    size_t width = set->width * set->elementSize;
    for (size_t y = 0; y < set->height && width; y++) {
        char *row = ferry_address(set->dst + y * set->pitch);
        if (set->elementSize == 1) {
            memset(row, (int)set->value, width);
        }
        for (size_t x = 0; set->elementSize > 1 && x < width; x += set->elementSize) {
            memcpy(row + x, &set->value, set->elementSize);
        }
        ferry_machine_note_write(row, width);
    }
    return CUDA_SUCCESS;
}

CUresult ferry_work_host(const CUDA_HOST_NODE_PARAMS *host, ferry_work *work)
{
    if (!host->fn) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *work = (ferry_work){CU_GRAPH_NODE_TYPE_HOST, .host = *host};
    return CUDA_SUCCESS;
}

ferry_work ferry_work_clone(const ferry_work *work)
{
    ferry_work clone = *work;
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL && is_loaded(&work->kernel)) {
        keep_parameters(&clone.kernel, work->kernel.launch.parameters, NULL);
    } else if (work->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        clone.kernel = (ferry_cpu_kernel_work){0};
    } else if (work->type == CU_GRAPH_NODE_TYPE_GRAPH) {
        clone.child = ferry_cpu_graph_clone(work->child);
    } else if (work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
        work->allocation->nodes++;
    }
    return clone;
}

void ferry_work_free(ferry_work *work)
{
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        free((void *)work->kernel.launch.parameters);
        free(work->kernel.arguments);
    } else if (work->type == CU_GRAPH_NODE_TYPE_GRAPH) {
        ferry_cpu_graph_destroy(work->child);
    } else if (work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
        ferry_cpu_graph_memory_release(work->allocation);
    }
}

CUresult ferry_work_describe_kernel(const ferry_work *work, CUDA_KERNEL_NODE_PARAMS_v2 *kernel)
{
    if (!is_loaded(&work->kernel)) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    const ferry_machine_launch *launch = &work->kernel.launch;
    *kernel =
        (CUDA_KERNEL_NODE_PARAMS_v2){work->kernel.function,  launch->grid[0],
                                     launch->grid[1],        launch->grid[2],
                                     launch->block[0],       launch->block[1],
                                     launch->block[2],       launch->dynamic_shared_bytes,
                                     work->kernel.arguments, .kern = work->kernel.function->kernel,
                                     .ctx = work->context};
    return CUDA_SUCCESS;
}

CUresult ferry_work_run(const ferry_work *work)
{
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return run_kernel(work);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return run_copy(&work->copy);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return run_set(&work->set);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return ferry_cpu_graph_run(work->child);
    case CU_GRAPH_NODE_TYPE_HOST:
        work->host.fn(work->host.userData);
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        TRY(ferry_cpu_handle_check(work->event, FERRY_HANDLE_EVENT));
        ferry_event_stamp(work->event);
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        work->allocation->in_use = true;
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return ferry_cpu_memory_free(work->freed);
    default: /* an empty node, or a wait for work that has already run */
        return CUDA_SUCCESS;
    }
}

void ferry_work_apply_attribute(CUlaunchAttributeID id, const CUlaunchAttributeValue *value,
                                ferry_machine_launch *launch)
{
    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        launch->cooperative = value->cooperative;
        break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        memcpy(launch->cluster, &value->clusterDim, sizeof launch->cluster);
        break;
    case CU_LAUNCH_ATTRIBUTE_IGNORE:
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
    case CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
    case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        break;
    default:
        ferry_cpu_refuse(ferry_format("a launch with attribute %d", (int)id));
    }
}
