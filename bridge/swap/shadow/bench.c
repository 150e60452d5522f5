#include "swap/shadow/bench.h"

#include "core/cpu_report.h"
#include "core/file.h"
#include "swap/hooks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 256, /* a copy's address agrees with the original's up to this */
    THREADS = 256,
    EACH = 4, /* values that a thread has in flight */
    BLOCK_LIMIT = 8192,
    TALLY_COUNT = 256 /* pieces that are compared at once */
};

static CUlibrary tools; /* guarded by the session's lock */

static CUresult load_tools(const ferry_session *session)
{
    ferry_text text;
    if (tools) {
        return CUDA_SUCCESS;
    }
    if (ferry_file_read(session->plan.tools, "kernel file", FERRY_KERNEL_FILE_LIMIT, &text)) {
        return CUDA_ERROR_FILE_NOT_FOUND;
    }
    CUresult result =
        ferry_driver.cuLibraryLoadData(&tools, text.data, NULL, NULL, 0, NULL, NULL, 0);
    free(text.data);
    return result;
}

bool ferry_bench_note(ferry_bench *bench, CUresult result)
{
    bench->error = bench->error ? bench->error : result;
    return !bench->error;
}

static void free_room(ferry_bench *bench)
{
    if (bench->host_room) {
        ferry_driver.cuMemFreeHost(bench->host_room);
    } else if (bench->room) {
        ferry_driver.cuMemFree(bench->room);
    }
    bench->host_room = NULL;
    bench->room = bench->room_bytes = 0;
}

/* Room is kept from one launch to the next, since allocating it costs more than filling it. */
static bool make_room(ferry_bench *bench, size_t bytes, uint64_t limit_mib)
{
    if (bytes <= bench->room_bytes) {
        return true;
    }
    free_room(bench);
    bench->spilled = (bytes - 1) >> 20 >= limit_mib ||
                     ferry_driver.cuMemAlloc(&bench->room, bytes) != CUDA_SUCCESS;
    if (bench->spilled) {
        bench->room = 0;
        FERRY_BENCH_DO(bench, cuMemHostAlloc(&bench->host_room, bytes, CU_MEMHOSTALLOC_DEVICEMAP));
        FERRY_BENCH_DO(bench, cuMemHostGetDevicePointer(&bench->room, bench->host_room, 0));
    }
    bench->room_bytes = bench->error ? 0 : bytes;
    return !bench->error;
}

static void lay_out(ferry_bench *bench, const ferry_footprint *footprint)
{
    bench->spans = ferry_resize(bench->spans, footprint->region_count + 1, sizeof *bench->spans);
    bench->span_count = 0;
    uint64_t used = 0;
    for (size_t i = 0; i < footprint->region_count; i++) {
        ferry_range live = footprint->regions[i].range;
        if (footprint->regions[i].written) {
            used += (live.start - used) % ALIGNMENT;
            bench->spans[bench->span_count++] = (ferry_span){live, used};
            used += live.size;
        }
    }
    bench->side_bytes = used + -used % ALIGNMENT;
}

ferry_bench *ferry_bench_open(ferry_session *session, ferry_context *context, CUstream stream,
                              const ferry_footprint *footprint, ferry_text *why)
{
    ferry_bench *bench = context->bench ? context->bench : ferry_alloc(1, sizeof *bench);
    context->bench = bench;
    bench->stream = stream;
    bench->error = load_tools(session);
    for (size_t i = 0; i < FERRY_COUNT_OF(bench->events) && !bench->error; i++) {
        bench->error = bench->events[i] ? 0 : ferry_driver.cuEventCreate(&bench->events[i], 0);
    }
    if (!bench->tallies) {
        FERRY_BENCH_DO(bench, cuMemAlloc(&bench->tallies, TALLY_COUNT * sizeof(ferry_piece_tally)));
    }
    lay_out(bench, footprint);
    uint64_t limit = session->plan.shadowing ? session->plan.shadow.memory_mib : UINT64_MAX;
    if (bench->error) {
        ferry_text_printf(why, "the driver cannot set up %s (%s)", session->plan.tools,
                          ferry_driver_error(bench->error));
    } else if (!make_room(bench, 2 * bench->side_bytes, limit)) {
        ferry_text_printf(why, "neither the GPU nor the host has %s bytes for the copies",
                          ferry_grouped(2 * bench->side_bytes).digits);
    }
    return bench->error ? NULL : bench;
}

void ferry_bench_close(ferry_context *context)
{
    ferry_bench *bench = context->bench;
    CUcontext popped;
    if (bench && ferry_driver.cuCtxPushCurrent(context->context) == CUDA_SUCCESS) {
        free_room(bench);
        for (size_t i = 0; i < FERRY_COUNT_OF(bench->events) && bench->events[i]; i++) {
            ferry_driver.cuEventDestroy(bench->events[i]);
        }
        if (bench->tallies) {
            ferry_driver.cuMemFree(bench->tallies);
        }
        ferry_driver.cuCtxPopCurrent(&popped);
    }
    free(bench ? bench->spans : NULL);
    free(bench);
    context->bench = NULL;
}

/* Returns whether there was any device memory to give back. */
static bool yield_room(void)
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
        const ferry_bench *bench = session->contexts[i]->bench;
        if (bench && bench->room && !bench->spilled) {
            ferry_bench_close(session->contexts[i]);
            yielded = true;
        }
    }
    pthread_mutex_unlock(&session->lock);
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return yielded;
}

CUresult ferry_on_memory_query(ferry_next next, FERRY_WORDS)
{
    yield_room();
    return ferry_pass_on(next, a, b, c, d, e, f);
}

CUresult ferry_on_allocate(ferry_next next, FERRY_WORDS)
{
    CUresult result = ferry_pass_on(next, a, b, c, d, e, f);
    bool again = result == CUDA_ERROR_OUT_OF_MEMORY && yield_room();
    return again ? ferry_pass_on(next, a, b, c, d, e, f) : result;
}

static uint64_t start_of(const ferry_bench *bench, ferry_side side, const ferry_span *span)
{
    return side == FERRY_SIDE_LIVE
               ? span->live.start
               : bench->room + (side == FERRY_SIDE_OTHER ? bench->side_bytes : 0) + span->offset;
}

uint64_t ferry_bench_place(const ferry_bench *bench, ferry_side side, uint64_t address)
{
    size_t low = 0; /* becomes the number of spans that start at or before it */
    for (size_t high = bench->span_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (bench->spans[middle].live.start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const ferry_span *span = &bench->spans[low - 1];
    return start_of(bench, side, span) + (address - span->live.start);
}

static void run_tool(ferry_bench *bench, const char *name, uint64_t count, void **arguments)
{
    uint64_t blocks = (count - 1) / (THREADS * (uint64_t)EACH) + 1;
    CUkernel kernel;
    if (FERRY_BENCH_DO(bench, cuLibraryGetKernel(&kernel, tools, name))) {
        FERRY_BENCH_DO(bench, cuLaunchKernel((CUfunction)kernel,
                                             blocks < BLOCK_LIMIT ? blocks : BLOCK_LIMIT, 1, 1,
                                             THREADS, 1, 1, 0, bench->stream, arguments, NULL));
    }
}

static void run_typed_tool(ferry_bench *bench, const char *tool, const ferry_piece *piece,
                           void **arguments)
{
    char name[48];
    snprintf(name, sizeof name, FERRY_OWN_KERNEL_PREFIX "%s_%c%d", tool,
             piece->kind == FERRY_TYPE_FLOAT ? 'f' : 'u', 8 * piece->size);
    run_tool(bench, name, piece->count, arguments);
}

static void copy_span(ferry_bench *bench, const ferry_span *span, ferry_side to, ferry_side from,
                      uint64_t offset)
{
    if (offset < span->live.size) {
        FERRY_BENCH_DO(bench, cuMemcpyAsync(start_of(bench, to, span) + offset,
                                            start_of(bench, from, span) + offset,
                                            span->live.size - offset, bench->stream));
    }
}

void ferry_bench_copy(ferry_bench *bench, ferry_side to, ferry_side from)
{
    for (size_t i = 0; i < bench->span_count; i++) {
        copy_span(bench, &bench->spans[i], to, from, 0);
    }
}

void ferry_bench_duplicate(ferry_bench *bench)
{
    for (size_t i = 0; i < bench->span_count; i++) {
        const ferry_span *span = &bench->spans[i];
        uint64_t places[] = {span->live.start, start_of(bench, FERRY_SIDE_BEFORE, span),
                             start_of(bench, FERRY_SIDE_OTHER, span)};
        uint64_t count =
            span->live.start % 16 || span->live.size < 1 << 16 ? 0 : span->live.size / 16;
        if (count) {
            run_tool(bench, FERRY_OWN_KERNEL_PREFIX "duplicate", count,
                     (void *[]){&places[0], &places[1], &places[2], &count});
        }
        copy_span(bench, span, FERRY_SIDE_BEFORE, FERRY_SIDE_LIVE, 16 * count);
        copy_span(bench, span, FERRY_SIDE_OTHER, FERRY_SIDE_LIVE, 16 * count);
    }
}

void ferry_bench_compare(ferry_bench *bench, const ferry_pieces *pieces, ferry_side side,
                         const ferry_tolerance *tolerances, ferry_piece_tally *tallies)
{
    memset(tallies, 0, pieces->count * sizeof *tallies);
    CUdeviceptr found = bench->tallies;
    for (size_t first = 0; first < pieces->count; first += TALLY_COUNT) {
        size_t count = pieces->count - first < TALLY_COUNT ? pieces->count - first : TALLY_COUNT;
        FERRY_BENCH_DO(bench, cuMemsetD8Async(found, 0, count * sizeof *tallies, bench->stream));
        for (size_t i = 0; i < count; i++) {
            ferry_piece piece = pieces->items[first + i];
            ferry_tolerance given = tolerances ? tolerances[first + i] : (ferry_tolerance){0};
            struct {
                double absolute, relative, least;
                uint64_t ulp, by_value;
            } limits = {given.absolute, given.relative, piece.least, given.ulp, given.by_value};
            uint64_t other = ferry_bench_place(bench, side, piece.address);
            uint64_t tally = found + i * sizeof *tallies;
            run_typed_tool(
                bench, "compare", &piece,
                (void *[]){&piece.address, &other, &piece.count, &piece.stride, &limits, &tally});
        }
        FERRY_BENCH_DO(bench, cuMemcpyDtoHAsync(tallies + first, found, count * sizeof *tallies,
                                                bench->stream));
    }
    FERRY_BENCH_DO(bench, cuStreamSynchronize(bench->stream));
}

void ferry_bench_perturb(ferry_bench *bench, const ferry_pieces *pieces)
{
    for (size_t i = 0; i < pieces->count; i++) {
        ferry_piece piece = pieces->items[i];
        uint64_t before = ferry_bench_place(bench, FERRY_SIDE_BEFORE, piece.address);
        run_typed_tool(bench, "perturb", &piece,
                       (void *[]){&piece.address, &before, &piece.count, &piece.stride});
    }
}
