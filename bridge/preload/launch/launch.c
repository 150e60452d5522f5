/* Launches into a stream. */
#include "preload/launch/launch.h"

#include "base/system/float_mode.h"
#include "preload/capture/capture.h"
#include "preload/contexts.h"
#include "preload/faults.h"
#include "preload/graph/node.h"
#include "preload/hook/hooks.h"
#include "preload/launch/attributes.h"
#include "preload/launch/call.h"
#include "preload/launch/forms.h"
#include "preload/launch/repeats.h"
#include "preload/launch/route.h"
#include "preload/launch/variants.h"
#include "preload/pair/handle.h"
#include "preload/pair/library.h"
#include "preload/pair/match.h"
#include "preload/pending.h"
#include "preload/recorder.h"
#include "preload/shadow/shadow.h"
#include "preload/timing/profile.h"
#include "preload/timing/range.h"
#include "preload/timing/timing.h"

#include <stdlib.h>
#include <string.h>

static CUresult account(const ferry_site *site, CUresult result)
{
    ferry_session *session = site->session;
    ferry_original *original = site->original;
    if (original && result == CUDA_SUCCESS) {
        ferry_recorder_count(session, original, false);
        ferry_pending_note(session, site->context, ferry_route_stream(site->via), original->linked);
    } else if (original) {
        original->errors++;
    } else if (result == CUDA_SUCCESS) {
        ferry_session_trouble(session, "the program launched a kernel that the driver cannot name, "
                                       "so ferry cannot tell whether it has a port");
    }
    return result;
}

/* The driver would not launch the port. If it will not launch the original either, the error is
 * the program's own, and it gets it as it would have. */
static CUresult fall_back(const ferry_site *site, CUresult port_result)
{
    CUresult result = account(site, site->via->send(site->via, site->call));
    if (result == CUDA_SUCCESS) {
        ferry_call_refuse_launch(site->session, site->original, site->call, port_result);
    }
    return result;
}

static bool launch_variant(ferry_session *session, ferry_preload_context *context,
                           ferry_original *original, const ferry_route *via, ferry_call port)
{
    port.function = ferry_variants_find(session, context, original->variants, &port);
    if (!port.function) {
        return false;
    }
    if (via->send(via, &port) != CUDA_SUCCESS) {
        ferry_variants_drop(original->variants, port.function);
        return false;
    }
    atomic_fetch_add_explicit(&original->specialized, 1, memory_order_relaxed);
    return true;
}

static bool launch_form(const ferry_site *site, ferry_call port)
{
    ferry_kernel_form_launch form;
    return ferry_call_tune(site->original, &form, &port) &&
           site->via->send(site->via, &port) == CUDA_SUCCESS;
}

static CUresult send_port(const ferry_site *site, ferry_call *port)
{
    ferry_session *session = site->session;
    ferry_original *original = site->original;
    bool canary = session->plan.canary && strcmp(session->plan.canary, original->port->name) == 0 &&
                  original->swaps < session->plan.canary_launches;
    bool as_it_is = ferry_call_needs_plain_port(original, port);
    if (!as_it_is && original->variants && !original->forms && site->context &&
        launch_variant(session, site->context, original, site->via, *port)) {
        return CUDA_SUCCESS;
    }
    if (canary) {
        return ferry_preload_canary_launch(site, port);
    }
    port->in_order = !port->may_start_early;
    if (!as_it_is && original->repeats && ferry_repeats_launch(site, port)) {
        atomic_fetch_add_explicit(&original->repeated, 1, memory_order_relaxed);
        return CUDA_SUCCESS;
    }
    CUresult result = original->forms && launch_form(site, *port)
                          ? CUDA_SUCCESS
                          : ferry_route_send_instead(site->via, site->call, port);
    if (!as_it_is && original->repeats && result == CUDA_SUCCESS) {
        ferry_repeats_note(site, port);
    }
    /* The program sized the grid so that all the original's blocks are resident at once. */
    if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE &&
        original->rust_needs.registers > original->cpp_needs.registers &&
        (port->function =
             ferry_library_cap(session, original, (original->cpp_needs.registers + 7) / 8 * 8))) {
        ferry_faults_arm(session, site->context);
        result = ferry_route_send_instead(site->via, site->call, port);
    }
    return result;
}

/* Kept apart from `launch`, so that other launches do not pay for its stack frame. */
__attribute__((noinline)) static CUresult launch_port(const ferry_site *site)
{
    ferry_session *session = site->session;
    ferry_original *original = site->original;
    ferry_kernel_arguments arguments;
    ferry_call port = *site->call;
    if (!ferry_call_swap(session, original, NULL, &arguments, &port)) {
        return account(site, ferry_timing_send(site));
    }
    ferry_faults_arm(session, site->context);
    ferry_range_push("ferry: ", original->port->name);
    ferry_stopwatch *watch = ferry_timing_start_at(site, true);
    CUresult result = send_port(site, &port);
    ferry_timing_stop(session, watch, result);
    ferry_range_pop();
    if (result != CUDA_SUCCESS) {
        return fall_back(site, result);
    }
    ferry_recorder_count(session, original, true);
    ferry_pending_note(session, site->context, ferry_route_stream(site->via), true);
    return result;
}

static inline CUresult launch(const ferry_route *via, const ferry_call *call)
{
    ferry_session *session = ferry_session_get();
    if (!session || ferry_call_is_empty(call)) {
        return via->send(via, call);
    }
    /* A captured launch is only a node of a graph. It is swapped and counted as that. */
    if (ferry_route_is_capturing(via)) {
        for (unsigned i = 0; i < call->attribute_count; i++) {
            ferry_graph_node_note_attribute(session, call->attributes[i].id);
        }
        return via->send(via, call);
    }
    FERRY_DEFAULT_FLOAT_MODE;
    ferry_preload_context *context = ferry_contexts_current(session);
    ferry_repeats_note_stream(context, ferry_route_stream(via));
    ferry_original *original = ferry_match_find(session, call->function);
    ferry_call shadowed;
    if (original && original->shadow && call->attribute_count <= FERRY_CALL_ATTRIBUTE_LIMIT) {
        /* The original must not overtake the copies that are made for it either. */
        shadowed = *call;
        shadowed.in_order = true;
        call = &shadowed;
    }
    const ferry_site site = {session, context, original, via, call};
    if (original && session->plan.profiling) {
        ferry_preload_profile_note(session, original, call);
    }
    if (original && original->replacement) {
        return launch_port(&site);
    }
    return account(&site, session->plan.shadowing         ? ferry_shadow_launch(&site)
                          : session->plan.capture.kernels ? ferry_preload_capture_launch(&site)
                                                          : ferry_timing_send(&site));
}

static CUresult send_plain(const ferry_route *via, const ferry_call *call)
{
    return ((__typeof__(cuLaunchKernel) *)via->next.function)(
        call->function, call->grid[0], call->grid[1], call->grid[2], call->block[0], call->block[1],
        call->block[2], call->shared, via->stream, call->parameters, call->extra);
}

CUresult ferry_on_launch(ferry_next next, CUfunction function, unsigned gx, unsigned gy,
                         unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,
                         CUstream stream, void **parameters, void **extra)
{
    return launch(
        &(ferry_route){next, send_plain, stream},
        &(ferry_call){function, {gx, gy, gz}, {bx, by, bz}, parameters, extra, .shared = shared});
}

static CUresult send_cooperative(const ferry_route *via, const ferry_call *call)
{
    return ((__typeof__(cuLaunchCooperativeKernel) *)via->next.function)(
        call->function, call->grid[0], call->grid[1], call->grid[2], call->block[0], call->block[1],
        call->block[2], call->shared, via->stream, call->parameters);
}

CUresult ferry_on_launch_cooperative(ferry_next next, CUfunction function, unsigned gx, unsigned gy,
                                     unsigned gz, unsigned bx, unsigned by, unsigned bz,
                                     unsigned shared, CUstream stream, void **parameters)
{
    static const CUlaunchAttribute together = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                               .value.cooperative = 1};
    return launch(&(ferry_route){next, send_cooperative, stream},
                  &(ferry_call){function,
                                {gx, gy, gz},
                                {bx, by, bz},
                                parameters,
                                .shared = shared,
                                .attributes = &together,
                                .attribute_count = 1});
}

static CUresult send_configured(const ferry_route *via, const ferry_call *call)
{
    CUlaunchAttribute kept[FERRY_CALL_ATTRIBUTE_LIMIT];
    CUlaunchConfig config = {
        call->grid[0],        call->grid[1],  call->grid[2],
        call->block[0],       call->block[1], call->block[2],
        call->shared,         via->stream,    (CUlaunchAttribute *)call->attributes,
        call->attribute_count};
    if (call->in_order) {
        config.attrs = kept;
        config.numAttrs = 0;
        for (unsigned i = 0; i < call->attribute_count; i++) {
            if (ferry_attribute_treat(FERRY_ATTRIBUTE_LAUNCH, call->attributes[i].id) !=
                FERRY_ATTRIBUTE_DROPPED) {
                kept[config.numAttrs++] = call->attributes[i];
            }
        }
    }
    return ((__typeof__(cuLaunchKernelEx) *)via->next.function)(&config, call->function,
                                                                call->parameters, call->extra);
}

CUresult ferry_call_launch(const ferry_call *call, CUstream stream)
{
    const ferry_next next = {.function = ferry_driver.cuLaunchKernelEx};
    return launch(&(ferry_route){next, send_configured, stream}, call);
}

/* Whatever waits for a programmatic event may start before the kernel has ended, and may be a port,
 * which will not wait for itself. Recorded again, it is an ordinary event. */
static CUresult complete_event(const ferry_route *via, const ferry_call *call)
{
    const ferry_session *session = ferry_session_current;
    const CUlaunchAttributeValue *early =
        ferry_call_attribute(call, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT);
    return early && early->programmaticEvent.event && session && session->plan.swapping &&
                   !ferry_route_is_capturing(via)
               ? ferry_driver.cuEventRecord(early->programmaticEvent.event, ferry_route_stream(via))
               : CUDA_SUCCESS;
}

CUresult ferry_on_launch_ex(ferry_next next, const CUlaunchConfig *config, CUfunction function,
                            void **parameters, void **extra)
{
    if (!config || (config->numAttrs && !config->attrs)) {
        return ((__typeof__(cuLaunchKernelEx) *)next.function)(config, function, parameters, extra);
    }
    const ferry_route via = {next, send_configured, config->hStream};
    const ferry_call call = {function,
                             {config->gridDimX, config->gridDimY, config->gridDimZ},
                             {config->blockDimX, config->blockDimY, config->blockDimZ},
                             parameters,
                             extra,
                             config->sharedMemBytes,
                             config->attrs,
                             .attribute_count = config->numAttrs};
    CUresult result = launch(&via, &call);
    return result == CUDA_SUCCESS ? complete_event(&via, &call) : result;
}

/* The deprecated launches keep their parameters where ferry cannot check them. */
static void note_old_launch(CUfunction function, const char *call)
{
    ferry_session *session = ferry_session_get();
    ferry_original *original = session ? ferry_match_find(session, function) : NULL;
    if (!original) {
        return;
    }
    ferry_contexts_current(session);
    if (original->replacement) {
        char *why = ferry_format("the program launches it with the deprecated %s\n"
                                 "  Launch it with cuLaunchKernel or <<<...>>>.",
                                 call);
        ferry_session_refuse(session, original, why);
        free(why);
    }
    ferry_recorder_count(session, original, false);
}

CUresult ferry_on_old_launch(ferry_next next, CUfunction function)
{
    note_old_launch(function, "cuLaunch");
    return ((CUresult(*)(CUfunction))next.function)(function);
}

CUresult ferry_on_old_launch_grid(ferry_next next, CUfunction function, int width, int height)
{
    note_old_launch(function, "cuLaunchGrid");
    return ((CUresult(*)(CUfunction, int, int))next.function)(function, width, height);
}

CUresult ferry_on_old_launch_grid_async(ferry_next next, CUfunction function, int width, int height,
                                        CUstream stream)
{
    note_old_launch(function, "cuLaunchGridAsync");
    return ((CUresult(*)(CUfunction, int, int, CUstream))next.function)(function, width, height,
                                                                        stream);
}

CUresult ferry_on_old_launch_multi_device(ferry_next next, CUDA_LAUNCH_PARAMS *launches,
                                          unsigned count, unsigned flags)
{
    for (unsigned i = 0; launches && i < count; i++) {
        note_old_launch(launches[i].function, "cuLaunchCooperativeKernelMultiDevice");
    }
    return ((CUresult(*)(CUDA_LAUNCH_PARAMS *, unsigned, unsigned))next.function)(launches, count,
                                                                                  flags);
}
