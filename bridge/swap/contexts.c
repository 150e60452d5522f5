#include "swap/contexts.h"

#include "swap/hooks.h"

#include <stdlib.h>
#include <string.h>

static atomic_uint epoch;
static _Thread_local CUcontext last_context;
static _Thread_local unsigned last_epoch;

void ferry_contexts_invalidate(void)
{
    epoch++;
}

static void note_gpu(ferry_session *session, CUdevice device)
{
    CUuuid id = {{0}};
    char name[256] = "";
    ferry_driver.cuDeviceGetUuid(&id, device);
    ferry_driver.cuDeviceGetName(name, sizeof name - 1, device);
    ferry_text uuid = {0};
    ferry_text_add(&uuid, "GPU"); /* as nvidia-smi -L spells it */
    for (size_t i = 0; i < sizeof id.bytes; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        ferry_text_printf(&uuid, "%s%02x", starts_group ? "-" : "", (unsigned char)id.bytes[i]);
    }
    for (size_t i = 0; i < session->gpu_count; i++) {
        if (strcmp(session->gpus[i].uuid, uuid.data) == 0) {
            free(uuid.data);
            return;
        }
    }
    *FERRY_APPEND(session->gpus, session->gpu_count) =
        (ferry_record_gpu){.uuid = uuid.data, .name = ferry_strdup(name)};
}

/* Whether `result` is one of the errors with which a kernel's fault ends its context. */
static bool is_fault(CUresult result)
{
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
           result == CUDA_ERROR_ASSERT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

static void look_for_fault(ferry_session *session, CUcontext context)
{
    CUresult result = ferry_driver.cuCtxPushCurrent(context);
    if (result == CUDA_SUCCESS) {
        result = ferry_driver.cuStreamQuery(CU_STREAM_PER_THREAD);
        ferry_driver.cuCtxPopCurrent(&context);
    }
    if (is_fault(result) && !session->trouble) {
        ferry_session_trouble(session,
                              "a kernel faulted on the GPU (%s), so this run's results are void\n"
                              "  compute-sanitizer, or --device cpu --check, shows where.",
                              ferry_driver_error(result));
    }
}

/* Looks at, and forgets, the contexts that are `context` or on `device`; or with `all`, each. */
static void retire(CUcontext context, CUdevice device, bool all)
{
    ferry_session *session = ferry_session_current;
    if (!session) {
        return;
    }
    pthread_mutex_lock(&session->lock);
    for (size_t i = session->context_count; i-- > 0;) {
        ferry_context *known = &session->contexts[i];
        if (all || known->context == context || known->device == device) {
            look_for_fault(session, known->context);
            *known = session->contexts[--session->context_count];
        }
    }
    ferry_contexts_invalidate();
    ferry_map_clear(&session->handles);
    pthread_mutex_unlock(&session->lock);
}

static void retire_all(void)
{
    retire(NULL, CU_DEVICE_INVALID, true);
}

static void note_new(ferry_session *session, CUcontext context)
{
    pthread_mutex_lock(&session->lock);
    size_t i = 0;
    while (i < session->context_count && session->contexts[i].context != context) {
        i++;
    }
    CUdevice device;
    if (i == session->context_count && ferry_driver.cuCtxGetDevice(&device) == CUDA_SUCCESS) {
        if (!session->gpu_count) {
            /* Registered after the CUDA runtime's handler, so it runs while CUDA still works. */
            atexit(retire_all);
        }
        *FERRY_APPEND(session->contexts, session->context_count) = (ferry_context){context, device};
        note_gpu(session, device);
    }
    last_context = context;
    last_epoch = epoch;
    pthread_mutex_unlock(&session->lock);
}

void ferry_contexts_note(ferry_session *session)
{
    CUcontext context = NULL;
    ferry_driver.cuCtxGetCurrent(&context);
    if (context && (context != last_context || last_epoch != epoch)) {
        note_new(session, context);
    }
}

/* Handles are forgotten before they die: afterwards another thread may already have been given
 * the same address for another kernel. */
CUresult ferry_on_unload(ferry_next next, void *module)
{
    retire(NULL, CU_DEVICE_INVALID, false);
    return ((CUresult(*)(void *))next.function)(module);
}

CUresult ferry_on_context_destroy(ferry_next next, CUcontext context)
{
    retire(context, CU_DEVICE_INVALID, false);
    return ((CUresult(*)(CUcontext))next.function)(context);
}

CUresult ferry_on_green_context_destroy(ferry_next next, void *context)
{
    retire_all();
    return ((CUresult(*)(void *))next.function)(context);
}

CUresult ferry_on_primary_end(ferry_next next, CUdevice device)
{
    retire(NULL, device, false);
    return ((CUresult(*)(CUdevice))next.function)(device);
}
