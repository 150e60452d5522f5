#include "preload/contexts.h"

#include "preload/faults.h"
#include "preload/hook/function_attributes.h"
#include "preload/hook/hooks.h"
#include "preload/hook/loader.h"
#include "preload/hook/pooled.h"
#include "preload/launch/background.h"
#include "preload/pair/library.h"
#include "preload/pair/origin.h"
#include "preload/pending.h"
#include "preload/shadow/memory/workspace.h"
#include "preload/timing/timing.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEVICES = 64 /* on the others, each release is taken for the last */
};

static atomic_int retains[DEVICES]; /* of each primary context */
static atomic_uint epoch;
static _Thread_local ferry_preload_context *last;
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

/* The driver may be about to reuse the addresses of kernels. */
static void forget_handles(ferry_session *session)
{
    pthread_mutex_lock(&session->lock);
    ferry_map_clear(&session->handles);
    ferry_function_attributes_forget(session);
    pthread_mutex_unlock(&session->lock);
}

/* Has a last look at the contexts that are `context` or on `device`; or with `all`, at each. */
static void retire(CUcontext context, CUdevice device, bool all)
{
    ferry_session *session = ferry_session_current;
    if (!session) {
        return;
    }
    ferry_background_wait(session);
    pthread_mutex_lock(&session->lock);
    for (size_t i = 0; i < session->context_count; i++) {
        ferry_preload_context *known = session->contexts[i];
        if (known->live && (all || known->context == context || known->device == device)) {
            ferry_faults_look(known);
            ferry_workspace_close(known);
            ferry_timing_close(known);
            known->live = false;
            known->armed = false;
            known->life++;
        }
    }
    ferry_contexts_invalidate();
    ferry_pooled_forget_all();
    forget_handles(session);
    pthread_mutex_unlock(&session->lock);
}

static void retire_all(void)
{
    retire(NULL, CU_DEVICE_INVALID, true);
}

static ferry_preload_context *find_or_add(ferry_session *session, CUcontext context)
{
    for (size_t i = 0; i < session->context_count; i++) {
        if (session->contexts[i]->context == context) {
            return session->contexts[i];
        }
    }
    if (!session->context_count) {
        /* Registered after the CUDA runtime's handler, so it runs while CUDA still works. */
        atexit(retire_all);
    }
    ferry_preload_context *added = ferry_alloc(1, sizeof *added);
    added->context = context;
    return *FERRY_APPEND(session->contexts, session->context_count) = added;
}

ferry_preload_context *ferry_contexts_current(ferry_session *session)
{
    CUcontext context = NULL;
    ferry_driver.cuCtxGetCurrent(&context);
    if (!context || (last && last_epoch == epoch && last->context == context)) {
        return context ? last : NULL;
    }
    pthread_mutex_lock(&session->lock);
    last = find_or_add(session, context);
    last_epoch = epoch;
    if (!last->live && ferry_driver.cuCtxGetDevice(&last->device) == CUDA_SUCCESS) {
        last->live = true;
        note_gpu(session, last->device);
        ferry_library_preload(session, last);
    }
    pthread_mutex_unlock(&session->lock);
    return last;
}

ferry_contexts_life ferry_contexts_life_current(void)
{
    ferry_contexts_life life = {0};
    ferry_driver.cuCtxGetCurrent(&life.handle);
    ferry_driver.cuCtxGetId(life.handle, &life.id);
    return life;
}

bool ferry_contexts_life_lasts(ferry_contexts_life life)
{
    unsigned long long id;
    return life.handle && ferry_driver.cuCtxGetId(life.handle, &id) == CUDA_SUCCESS &&
           id == life.id;
}

CUresult ferry_on_blocking_work(ferry_next next, FERRY_WORDS)
{
    if (ferry_session_current) {
        ferry_contexts_current(ferry_session_current);
    }
    return ferry_preload_pass_on(next, a, b, c, d, e, f);
}

/* Handles are forgotten before they die: afterwards another thread may already have been given
 * the same address for another kernel. */
CUresult ferry_on_unload(ferry_next next, void *module)
{
    if (ferry_session_current) {
        pthread_mutex_lock(&ferry_session_current->lock);
        ferry_origin_forget(module);
        forget_handles(ferry_session_current);
        pthread_mutex_unlock(&ferry_session_current->lock);
    }
    return ((CUresult(*)(void *))next.function)(module);
}

CUresult ferry_on_context_destroy(ferry_next next, CUcontext context)
{
    if (context) {
        ferry_pending_settle(context, CU_DEVICE_INVALID);
    }
    retire(context, CU_DEVICE_INVALID, false);
    return ((CUresult(*)(CUcontext))next.function)(context);
}

CUresult ferry_on_green_context_destroy(ferry_next next, void *context)
{
    __typeof__(cuCtxFromGreenCtx) *convert = ferry_loader_driver_symbol("cuCtxFromGreenCtx");
    CUcontext converted;
    if (convert && convert(&converted, context) == CUDA_SUCCESS) {
        ferry_pending_settle(converted, CU_DEVICE_INVALID);
    }
    retire_all();
    return ((CUresult(*)(void *))next.function)(context);
}

CUresult ferry_on_primary_retain(ferry_next next, CUcontext *context, CUdevice device)
{
    CUresult result = ((__typeof__(cuDevicePrimaryCtxRetain) *)next.function)(context, device);
    if (result == CUDA_SUCCESS && device < DEVICES) {
        retains[device]++;
    }
    return result;
}

/* Libraries retain and release in the middle of a run, which must not wait for the ports. */
CUresult ferry_on_primary_release(ferry_next next, CUdevice device)
{
    if (device >= DEVICES || (device >= 0 && --retains[device] <= 0)) {
        ferry_pending_settle(NULL, device);
    }
    retire(NULL, device, false);
    return ((CUresult(*)(CUdevice))next.function)(device);
}

CUresult ferry_on_primary_reset(ferry_next next, CUdevice device)
{
    if (device >= 0) {
        ferry_pending_settle(NULL, device);
    }
    retire(NULL, device, false);
    return ((CUresult(*)(CUdevice))next.function)(device);
}
