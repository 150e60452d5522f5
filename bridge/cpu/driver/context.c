/* Contexts: each device's primary one, those that a program creates, and each thread's stack. */
#include "cpu/driver/work.h"

#include <string.h>

static CUcontext contexts[FERRY_CONTEXT_LIMIT];

static _Thread_local CUcontext stack[64];
static _Thread_local size_t depth;

static void set_defaults(CUcontext context)
{
    static const size_t limits[FERRY_COUNT_OF(context->limits)] = {
        [CU_LIMIT_STACK_SIZE] = 1024,
        [CU_LIMIT_PRINTF_FIFO_SIZE] = 1 << 20,
        [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20,
        [CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH] = 2,
        [CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048,
        [CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64};
    memcpy(context->limits, limits, sizeof limits);
    context->fault = CUDA_SUCCESS;
    context->peers = 0;
    context->cache = CU_FUNC_CACHE_PREFER_NONE;
    context->legacy = NULL;
    ferry_machine_heap_forget(&context->heap);
    context->heap.device = context->slot;
    context->heap.size = limits[CU_LIMIT_MALLOC_HEAP_SIZE];
}

static CUcontext create(int slot, CUdevice device)
{
    CUcontext context = ferry_cpu_handle_new(FERRY_HANDLE_CONTEXT, NULL, sizeof *context);
    context->slot = slot;
    context->device = device;
    set_defaults(context);
    return contexts[slot] = context;
}

static void drop_module(void *handle)
{
    CUmodule module = handle;
    if (!module->library || ferry_cpu_library_release_module(module)) {
        ferry_module_destroy(module);
    }
}

static void clear(CUcontext context)
{
    ferry_cpu_handle_destroy_all(context, FERRY_HANDLE_STREAM, ferry_stream_destroy);
    ferry_cpu_handle_destroy_all(context, FERRY_HANDLE_EVENT, ferry_event_destroy);
    ferry_cpu_handle_destroy_all(context, FERRY_HANDLE_MODULE, drop_module);
    ferry_cpu_handle_destroy_all(context, FERRY_HANDLE_ARRAY, ferry_cpu_handle_free);
    ferry_machine_free_device(context->slot);
    set_defaults(context);
}

static bool is_primary(CUcontext context)
{
    return context->slot < ferry_device_count();
}

void ferry_context_create_primaries(void)
{
    for (CUdevice device = 0; device < ferry_device_count(); device++) {
        create(device, device);
    }
}

CUcontext ferry_context_at(int slot)
{
    return slot >= 0 && slot < FERRY_CONTEXT_LIMIT ? contexts[slot] : NULL;
}

CUcontext ferry_context_current(void)
{
    return depth ? stack[depth - 1] : NULL;
}

static CUresult check_exists(CUcontext context)
{
    return ferry_cpu_handle_is(context, FERRY_HANDLE_CONTEXT) ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult ferry_context_check(CUcontext context)
{
    if (!context) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    if (check_exists(context) || (is_primary(context) && !context->retains)) {
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    }
    return context->fault;
}

FERRY_CUDA_API CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER(NEEDS_INIT, context);
    TRY(ferry_device_check(device));
    contexts[device]->retains++;
    *context = contexts[device];
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER(NEEDS_INIT, true);
    TRY(ferry_device_check(device));
    if (!contexts[device]->retains) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    if (--contexts[device]->retains == 0) {
        clear(contexts[device]);
    }
    return CUDA_SUCCESS;
}
FERRY_CUDA_ALIAS(cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRelease);

FERRY_CUDA_API CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    ENTER(NEEDS_INIT, true);
    TRY(ferry_device_check(device));
    clear(contexts[device]);
    return CUDA_SUCCESS;
}
FERRY_CUDA_ALIAS(cuDevicePrimaryCtxReset_v2, cuDevicePrimaryCtxReset);

FERRY_CUDA_API CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    ENTER(NEEDS_INIT, !(flags & ~(unsigned)CU_CTX_FLAGS_MASK));
    TRY(ferry_device_check(device));
    contexts[device]->flags = flags;
    return CUDA_SUCCESS;
}
FERRY_CUDA_ALIAS(cuDevicePrimaryCtxSetFlags_v2, cuDevicePrimaryCtxSetFlags);

FERRY_CUDA_API CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER(NEEDS_INIT, flags && active);
    TRY(ferry_device_check(device));
    *flags = contexts[device]->flags;
    *active = contexts[device]->retains > 0;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxPushCurrent(CUcontext context)
{
    ENTER(NEEDS_INIT, context);
    TRY(check_exists(context));
    if (depth == FERRY_COUNT_OF(stack)) {
        ferry_cpu_refuse("a stack of more than 64 contexts");
    }
    stack[depth++] = context;
    return CUDA_SUCCESS;
}
FERRY_CUDA_ALIAS(cuCtxPushCurrent_v2, cuCtxPushCurrent);

FERRY_CUDA_API CUresult cuCtxPopCurrent(CUcontext *context)
{
    ENTER(NEEDS_INIT, true);
    if (!depth) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    depth--;
    GIVE(context, stack[depth]);
    return CUDA_SUCCESS;
}
FERRY_CUDA_ALIAS(cuCtxPopCurrent_v2, cuCtxPopCurrent);

FERRY_CUDA_API CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER(NEEDS_INIT, true);
    TRY(context ? check_exists(context) : CUDA_SUCCESS);
    depth -= depth > 0;
    return context ? cuCtxPushCurrent(context) : CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxGetCurrent(CUcontext *context)
{
    ENTER(NEEDS_INIT, context);
    *context = ferry_context_current();
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    ENTER(NEEDS_INIT, context && !(flags & ~(unsigned)CU_CTX_FLAGS_MASK));
    TRY(ferry_device_check(device));
    for (int slot = 0; slot < FERRY_CONTEXT_LIMIT; slot++) {
        if (!contexts[slot]) {
            *context = create(slot, device);
            (*context)->flags = flags;
            return cuCtxPushCurrent(*context);
        }
    }
    ferry_cpu_refuse("more than 64 contexts at once");
}

FERRY_CUDA_API CUresult cuCtxCreate_v3(CUcontext *context, CUexecAffinityParam *affinities,
                                       int count, unsigned flags, CUdevice device)
{
    if (affinities && count) {
        ferry_cpu_refuse("cuCtxCreate with an execution affinity");
    }
    return cuCtxCreate_v2(context, flags, device);
}

FERRY_CUDA_API CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *parameters,
                                       unsigned flags, CUdevice device)
{
    CUctxCreateParams given = parameters ? *parameters : (CUctxCreateParams){0};
    if (given.cigParams) {
        ferry_cpu_refuse("cuCtxCreate for graphics");
    }
    return cuCtxCreate_v3(context, given.execAffinityParams, given.numExecAffinityParams, flags,
                          device);
}

FERRY_CUDA_API CUresult cuCtxDestroy(CUcontext context)
{
    ENTER(NEEDS_INIT, context);
    if (check_exists(context) || is_primary(context)) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    depth -= context == ferry_context_current();
    clear(context);
    contexts[context->slot] = NULL;
    ferry_cpu_handle_free(context);
    return CUDA_SUCCESS;
}
FERRY_CUDA_ALIAS(cuCtxDestroy_v2, cuCtxDestroy);

/* Queries take NULL for the current context, and answer after a fault too. */
static CUresult resolve(CUcontext *context)
{
    *context = *context ? *context : ferry_context_current();
    return check_exists(*context);
}

FERRY_CUDA_API CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext context)
{
    ENTER(NEEDS_INIT, device);
    TRY(resolve(&context));
    *device = context->device;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxGetDevice(CUdevice *device)
{
    return cuCtxGetDevice_v2(device, NULL);
}

FERRY_CUDA_API CUresult cuCtxGetId(CUcontext context, unsigned long long *id)
{
    ENTER(NEEDS_INIT, id);
    TRY(resolve(&context));
    *id = context->handle.id;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxGetApiVersion(CUcontext context, unsigned *version)
{
    ENTER(NEEDS_INIT, version);
    TRY(resolve(&context));
    *version = 3020;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxSynchronize_v2(CUcontext context)
{
    ENTER(NEEDS_INIT, true);
    TRY(resolve(&context));
    TRY(ferry_context_check(context));
    return ferry_cpu_capture_admit_context_wait(context);
}

FERRY_CUDA_API CUresult cuCtxSynchronize(void)
{
    return cuCtxSynchronize_v2(NULL);
}

FERRY_CUDA_API CUresult cuCtxGetFlags(unsigned *flags)
{
    ENTER(NEEDS_CONTEXT, flags);
    *flags = ferry_context_current()->flags;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxSetFlags(unsigned flags)
{
    ENTER(NEEDS_CONTEXT, !(flags & ~(unsigned)CU_CTX_FLAGS_MASK));
    ferry_context_current()->flags = flags;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    ENTER(NEEDS_CONTEXT, value);
    if (limit > CU_LIMIT_PERSISTING_L2_CACHE_SIZE) {
        return CUDA_ERROR_UNSUPPORTED_LIMIT;
    }
    *value = ferry_context_current()->limits[limit];
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    ENTER(NEEDS_CONTEXT, true);
    if (limit > CU_LIMIT_PERSISTING_L2_CACHE_SIZE) {
        return CUDA_ERROR_UNSUPPORTED_LIMIT;
    }
    CUcontext context = ferry_context_current();
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE) {
        TRY(context->heap.base ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS);
        context->heap.size = value;
    }
    context->limits[limit] = value;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxGetCacheConfig(CUfunc_cache *cache)
{
    ENTER(NEEDS_CONTEXT, cache);
    *cache = ferry_context_current()->cache;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxSetCacheConfig(CUfunc_cache cache)
{
    ENTER(NEEDS_CONTEXT, cache <= CU_FUNC_CACHE_PREFER_EQUAL);
    ferry_context_current()->cache = cache;
    return CUDA_SUCCESS;
}

/* No line of a cache is ever made to persist. */
FERRY_CUDA_API CUresult cuCtxResetPersistingL2Cache(void)
{
    ENTER(NEEDS_CONTEXT, true);
    return CUDA_SUCCESS;
}

/* The width of shared memory's banks is fixed, as on every GPU since Maxwell. */
FERRY_CUDA_API CUresult cuCtxGetSharedMemConfig(CUsharedconfig *banks)
{
    ENTER(NEEDS_CONTEXT, banks);
    *banks = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxSetSharedMemConfig(CUsharedconfig banks)
{
    ENTER(NEEDS_CONTEXT, banks <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    ENTER(NEEDS_CONTEXT, true);
    GIVE(least, 0);
    GIVE(greatest, FERRY_DEVICE_HIGHEST_PRIORITY);
    return CUDA_SUCCESS;
}

static CUresult set_peer(CUcontext peer, bool enabled, CUresult if_unchanged)
{
    CUcontext context = ferry_context_current();
    TRY(check_exists(peer));
    if (peer->device == context->device) {
        return CUDA_ERROR_INVALID_DEVICE;
    }
    if ((context->peers >> peer->slot & 1) == enabled) {
        return if_unchanged;
    }
    context->peers ^= UINT64_C(1) << peer->slot;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, flags == 0);
    return set_peer(peer, true, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
}

FERRY_CUDA_API CUresult cuCtxDisablePeerAccess(CUcontext peer)
{
    ENTER(NEEDS_CONTEXT, true);
    return set_peer(peer, false, CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
}
