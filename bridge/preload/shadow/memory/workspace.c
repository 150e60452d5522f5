#include "preload/shadow/memory/workspace.h"

#include "base/file.h"
#include "protocol/cpu_report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 256, /* a copy's address agrees with the original's up to this */
    THREADS = 256,
    EACH = 4, /* values for each thread, at the least */
    BLOCK_LIMIT = 8192,
    STATE_BYTES = 2 << 20 /* so much that the driver puts nothing of the program's beside it */
};
_Static_assert(sizeof(ferry_workspace_state) <= STATE_BYTES, "the state fits in its room");

static ferry_origin tools; /* guarded by the session's lock */

static CUresult load_tools(const ferry_session *session)
{
    if (!tools.ptx.length &&
        (ferry_file_read(session->plan.tools, "kernel file", FERRY_KERNEL_FILE_LIMIT, &tools.ptx) ||
         ferry_ptx_module_parse(tools.ptx.data, tools.ptx.length, &tools.module))) {
        free(ferry_text_take(&tools.ptx));
        return CUDA_ERROR_FILE_NOT_FOUND;
    }
    return tools.owner ? CUDA_SUCCESS
                       : ferry_driver.cuLibraryLoadData((CUlibrary *)&tools.owner, tools.ptx.data,
                                                        NULL, NULL, 0, NULL, NULL, 0);
}

bool ferry_workspace_note(ferry_workspace *workspace, CUresult result)
{
    workspace->error = workspace->error ? workspace->error : result;
    return !workspace->error;
}

ferry_workspace *ferry_workspace_open(ferry_session *session, ferry_preload_context *context,
                                      CUstream stream, ferry_text *why)
{
    ferry_workspace *workspace =
        context->workspace ? context->workspace : ferry_alloc(1, sizeof *workspace);
    context->workspace = workspace;
    workspace->stream = stream;
    workspace->limit_mib = session->plan.shadowing ? session->plan.shadow.memory_mib : UINT64_MAX;
    workspace->tools = &tools;
    workspace->error = load_tools(session);
    for (size_t i = 0; i < FERRY_COUNT_OF(workspace->events) && !workspace->error; i++) {
        workspace->error =
            workspace->events[i] ? 0 : ferry_driver.cuEventCreate(&workspace->events[i], 0);
    }
    ferry_room *state = &workspace->rooms[FERRY_ROOM_STATE];
    if (!state->bytes) {
        ferry_workspace_note(workspace, ferry_room_make(state, STATE_BYTES, UINT64_MAX)
                                            ? CUDA_SUCCESS
                                            : CUDA_ERROR_OUT_OF_MEMORY);
        FERRY_WORKSPACE_DO(workspace,
                           cuMemsetD8Async(state->start, 0, sizeof(ferry_workspace_state), stream));
    }
    if (workspace->error) {
        ferry_text_printf(why, "the driver cannot set up %s (%s)", session->plan.tools,
                          ferry_driver_error(workspace->error));
    }
    return workspace->error ? NULL : workspace;
}

void ferry_workspace_close(ferry_preload_context *context)
{
    ferry_workspace *workspace = context->workspace;
    CUcontext popped;
    if (workspace && ferry_driver.cuCtxPushCurrent(context->context) == CUDA_SUCCESS) {
        for (size_t i = 0; i < FERRY_ROOM_COUNT; i++) {
            ferry_room_free(&workspace->rooms[i]);
        }
        for (size_t i = 0; i < FERRY_COUNT_OF(workspace->events) && workspace->events[i]; i++) {
            ferry_driver.cuEventDestroy(workspace->events[i]);
        }
        ferry_driver.cuCtxPopCurrent(&popped);
    }
    free(workspace ? workspace->spans : NULL);
    free(workspace);
    context->workspace = NULL;
}

static bool holds_device_memory(const ferry_workspace *workspace)
{
    bool holds = false;
    for (size_t i = 0; workspace && i < FERRY_ROOM_COUNT; i++) {
        holds |= workspace->rooms[i].bytes && !workspace->rooms[i].host;
    }
    return holds;
}

bool ferry_workspace_yield(void)
{
    ferry_session *session = ferry_session_current;
    if (!session || !session->plan.tools) {
        return false;
    }
    bool yielded = false;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    pthread_mutex_lock(&session->lock);
    for (size_t i = 0; i < session->context_count; i++) {
        if (holds_device_memory(session->contexts[i]->workspace)) {
            ferry_workspace_close(session->contexts[i]);
            yielded = true;
        }
    }
    pthread_mutex_unlock(&session->lock);
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return yielded;
}

bool ferry_workspace_make_room(ferry_workspace *workspace, ferry_room_use use, size_t bytes,
                               ferry_text *why)
{
    /* Twins update the mask atomically, which is very slow in host memory. */
    bool limited = use == FERRY_ROOM_COPIES || use == FERRY_ROOM_KEPT || use == FERRY_ROOM_TRUE;
    bool made =
        ferry_room_make(&workspace->rooms[use], bytes, limited ? workspace->limit_mib : UINT64_MAX);
    if (!made) {
        ferry_text_printf(why, "neither the GPU nor the host has %s bytes for the copies",
                          ferry_grouped(bytes).digits);
    }
    return made;
}

bool ferry_workspace_lay_out(ferry_workspace *workspace, const ferry_footprint *footprint,
                             ferry_text *why)
{
    workspace->spans =
        ferry_resize(workspace->spans, footprint->region_count + 1, sizeof *workspace->spans);
    workspace->span_count = 0;
    uint64_t used = 0;
    for (size_t i = 0; i < footprint->region_count; i++) {
        const ferry_region *region = &footprint->regions[i];
        if (region->written) {
            used += (region->range.start - used) % ALIGNMENT;
            workspace->spans[workspace->span_count++] = (ferry_span){*region, used};
            used += region->range.size;
        }
    }
    workspace->side_bytes = used + -used % ALIGNMENT;
    return ferry_workspace_make_room(workspace, FERRY_ROOM_COPIES, 2 * workspace->side_bytes, why);
}

static uint64_t offset_of(const ferry_workspace *workspace, uint64_t address)
{
    size_t low = 0; /* becomes the number of spans that start at or before it */
    for (size_t high = workspace->span_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (workspace->spans[middle].region.range.start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const ferry_span *span = &workspace->spans[low - 1];
    return span->offset + (address - span->region.range.start);
}

uint64_t ferry_workspace_place(const ferry_workspace *workspace, ferry_side side, uint64_t address)
{
    if (side == FERRY_SIDE_NONE || side == FERRY_SIDE_LIVE) {
        return side == FERRY_SIDE_LIVE ? address : 0;
    }
    ferry_room_use use = side == FERRY_SIDE_KEPT   ? FERRY_ROOM_KEPT
                         : side == FERRY_SIDE_TRUE ? FERRY_ROOM_TRUE
                                                   : FERRY_ROOM_COPIES;
    return workspace->rooms[use].start + (side == FERRY_SIDE_OTHER ? workspace->side_bytes : 0) +
           offset_of(workspace, address);
}

ferry_mask_place ferry_workspace_marks(const ferry_workspace *workspace, uint64_t address)
{
    return (ferry_mask_place){workspace->rooms[FERRY_ROOM_MASK].start,
                              offset_of(workspace, address), workspace->sparse};
}

void ferry_workspace_run(ferry_workspace *workspace, const char *tool, const char *type,
                         uint64_t count, void **arguments)
{
    char name[48];
    snprintf(name, sizeof name, FERRY_OWN_KERNEL_PREFIX "%s_%s", tool, type);
    uint64_t threads = (count + EACH - 1) / EACH;
    uint64_t blocks = (threads + THREADS - 1) / THREADS;
    CUkernel kernel;
    if (count && FERRY_WORKSPACE_DO(workspace, cuLibraryGetKernel(&kernel, tools.owner, name))) {
        FERRY_WORKSPACE_DO(workspace,
                           cuLaunchKernel((CUfunction)kernel,
                                          blocks < BLOCK_LIMIT ? blocks : BLOCK_LIMIT, 1, 1,
                                          blocks > 1 ? THREADS : threads + -threads % 32, 1, 1, 0,
                                          workspace->stream, arguments, NULL));
    }
}

void ferry_stretches_of(ferry_range range, ferry_stretch stretches[3])
{
    uint64_t head = -range.start % 8 < range.size ? -range.start % 8 : range.size;
    uint64_t words = (range.size - head) / 8;
    stretches[0] = (ferry_stretch){range.start, head, "u8"};
    stretches[1] = (ferry_stretch){range.start + head, words, "u64"};
    stretches[2] = (ferry_stretch){range.start + head + 8 * words, (range.size - head) % 8, "u8"};
}

void ferry_workspace_fetch(ferry_workspace *workspace, void *to, uint64_t from, size_t bytes)
{
    FERRY_WORKSPACE_DO(workspace, cuMemcpyDtoHAsync(to, from, bytes, workspace->stream));
    if (!FERRY_WORKSPACE_DO(workspace, cuStreamSynchronize(workspace->stream))) {
        memset(to, 0, bytes);
    }
}

uint64_t ferry_workspace_take_answer(ferry_workspace *workspace)
{
    uint64_t answer;
    ferry_workspace_fetch(workspace, &answer, FERRY_STATE_AT(workspace, answer), sizeof answer);
    if (answer) {
        FERRY_WORKSPACE_DO(workspace, cuMemsetD8Async(FERRY_STATE_AT(workspace, answer), 0,
                                                      sizeof answer, workspace->stream));
    }
    return answer;
}
