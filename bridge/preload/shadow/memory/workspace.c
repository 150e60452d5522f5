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
_Static_assert(sizeof(ferry_bench_state) <= STATE_BYTES, "the state fits in its room");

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

bool ferry_bench_note(ferry_bench *bench, CUresult result)
{
    bench->error = bench->error ? bench->error : result;
    return !bench->error;
}

ferry_bench *ferry_bench_open(ferry_session *session, ferry_context *context, CUstream stream,
                              ferry_text *why)
{
    ferry_bench *bench = context->bench ? context->bench : ferry_alloc(1, sizeof *bench);
    context->bench = bench;
    bench->stream = stream;
    bench->limit_mib = session->plan.shadowing ? session->plan.shadow.memory_mib : UINT64_MAX;
    bench->tools = &tools;
    bench->error = load_tools(session);
    for (size_t i = 0; i < FERRY_COUNT_OF(bench->events) && !bench->error; i++) {
        bench->error = bench->events[i] ? 0 : ferry_driver.cuEventCreate(&bench->events[i], 0);
    }
    ferry_room *state = &bench->rooms[FERRY_ROOM_STATE];
    if (!state->bytes) {
        ferry_bench_note(bench, ferry_room_make(state, STATE_BYTES, UINT64_MAX)
                                    ? CUDA_SUCCESS
                                    : CUDA_ERROR_OUT_OF_MEMORY);
        FERRY_BENCH_DO(bench, cuMemsetD8Async(state->start, 0, sizeof(ferry_bench_state), stream));
    }
    if (bench->error) {
        ferry_text_printf(why, "the driver cannot set up %s (%s)", session->plan.tools,
                          ferry_driver_error(bench->error));
    }
    return bench->error ? NULL : bench;
}

void ferry_bench_close(ferry_context *context)
{
    ferry_bench *bench = context->bench;
    CUcontext popped;
    if (bench && ferry_driver.cuCtxPushCurrent(context->context) == CUDA_SUCCESS) {
        for (size_t i = 0; i < FERRY_ROOM_COUNT; i++) {
            ferry_room_free(&bench->rooms[i]);
        }
        for (size_t i = 0; i < FERRY_COUNT_OF(bench->events) && bench->events[i]; i++) {
            ferry_driver.cuEventDestroy(bench->events[i]);
        }
        ferry_driver.cuCtxPopCurrent(&popped);
    }
    free(bench ? bench->spans : NULL);
    free(bench);
    context->bench = NULL;
}

static bool holds_device_memory(const ferry_bench *bench)
{
    bool holds = false;
    for (size_t i = 0; bench && i < FERRY_ROOM_COUNT; i++) {
        holds |= bench->rooms[i].bytes && !bench->rooms[i].host;
    }
    return holds;
}

bool ferry_bench_yield(void)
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
        if (holds_device_memory(session->contexts[i]->bench)) {
            ferry_bench_close(session->contexts[i]);
            yielded = true;
        }
    }
    pthread_mutex_unlock(&session->lock);
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return yielded;
}

bool ferry_bench_make_room(ferry_bench *bench, ferry_room_use use, size_t bytes, ferry_text *why)
{
    /* Twins update the mask atomically, which is very slow in host memory. */
    bool limited = use == FERRY_ROOM_COPIES || use == FERRY_ROOM_KEPT;
    bool made = ferry_room_make(&bench->rooms[use], bytes, limited ? bench->limit_mib : UINT64_MAX);
    if (!made) {
        ferry_text_printf(why, "neither the GPU nor the host has %s bytes for the copies",
                          ferry_grouped(bytes).digits);
    }
    return made;
}

bool ferry_bench_lay_out(ferry_bench *bench, const ferry_footprint *footprint, ferry_text *why)
{
    bench->spans = ferry_resize(bench->spans, footprint->region_count + 1, sizeof *bench->spans);
    bench->span_count = 0;
    uint64_t used = 0;
    for (size_t i = 0; i < footprint->region_count; i++) {
        const ferry_region *region = &footprint->regions[i];
        if (region->written) {
            used += (region->range.start - used) % ALIGNMENT;
            bench->spans[bench->span_count++] = (ferry_span){*region, used};
            used += region->range.size;
        }
    }
    bench->side_bytes = used + -used % ALIGNMENT;
    return ferry_bench_make_room(bench, FERRY_ROOM_COPIES, 2 * bench->side_bytes, why);
}

static uint64_t offset_of(const ferry_bench *bench, uint64_t address)
{
    size_t low = 0; /* becomes the number of spans that start at or before it */
    for (size_t high = bench->span_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (bench->spans[middle].region.range.start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const ferry_span *span = &bench->spans[low - 1];
    return span->offset + (address - span->region.range.start);
}

uint64_t ferry_bench_place(const ferry_bench *bench, ferry_side side, uint64_t address)
{
    if (side == FERRY_SIDE_NONE || side == FERRY_SIDE_LIVE) {
        return side == FERRY_SIDE_LIVE ? address : 0;
    }
    return bench->rooms[side == FERRY_SIDE_KEPT ? FERRY_ROOM_KEPT : FERRY_ROOM_COPIES].start +
           (side == FERRY_SIDE_OTHER ? bench->side_bytes : 0) + offset_of(bench, address);
}

ferry_mask_place ferry_bench_marks(const ferry_bench *bench, uint64_t address)
{
    return (ferry_mask_place){bench->rooms[FERRY_ROOM_MASK].start, offset_of(bench, address),
                              bench->sparse};
}

void ferry_bench_run(ferry_bench *bench, const char *tool, const char *type, uint64_t count,
                     void **arguments)
{
    char name[48];
    snprintf(name, sizeof name, FERRY_OWN_KERNEL_PREFIX "%s_%s", tool, type);
    uint64_t threads = (count + EACH - 1) / EACH;
    uint64_t blocks = (threads + THREADS - 1) / THREADS;
    CUkernel kernel;
    if (count && FERRY_BENCH_DO(bench, cuLibraryGetKernel(&kernel, tools.owner, name))) {
        FERRY_BENCH_DO(bench, cuLaunchKernel((CUfunction)kernel,
                                             blocks < BLOCK_LIMIT ? blocks : BLOCK_LIMIT, 1, 1,
                                             blocks > 1 ? THREADS : threads + -threads % 32, 1, 1,
                                             0, bench->stream, arguments, NULL));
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

void ferry_bench_fetch(ferry_bench *bench, void *to, uint64_t from, size_t bytes)
{
    FERRY_BENCH_DO(bench, cuMemcpyDtoHAsync(to, from, bytes, bench->stream));
    if (!FERRY_BENCH_DO(bench, cuStreamSynchronize(bench->stream))) {
        memset(to, 0, bytes);
    }
}

uint64_t ferry_bench_take_answer(ferry_bench *bench)
{
    uint64_t answer;
    ferry_bench_fetch(bench, &answer, FERRY_STATE_AT(bench, answer), sizeof answer);
    if (answer) {
        FERRY_BENCH_DO(
            bench, cuMemsetD8Async(FERRY_STATE_AT(bench, answer), 0, sizeof answer, bench->stream));
    }
    return answer;
}
