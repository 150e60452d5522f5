#include "preload/capture/capture.h"

#include "base/log.h"
#include "preload/capture/capture_memory.h"
#include "preload/launch/shape.h"
#include "preload/recorder.h"
#include "preload/shadow/drain.h"
#include "program/binary/units.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void read_launch(const ferry_call *call, ferry_capture *capture)
{
    memcpy(capture->grid, call->grid, sizeof capture->grid);
    memcpy(capture->block, call->block, sizeof capture->block);
    capture->shared = call->shared;
    const CUlaunchAttributeValue *together =
        ferry_call_attribute(call, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
    const CUlaunchAttributeValue *cluster =
        ferry_call_attribute(call, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    capture->cooperative = together && together->cooperative;
    if (cluster) {
        memcpy(capture->cluster, &cluster->clusterDim, sizeof capture->cluster);
    }
    /* A size that the program set on the kernel is in neither its code nor its launch. */
    ferry_handle handle = ferry_handle_identify(call->function);
    ferry_needs needs = ferry_handle_needs(handle);
    if (!capture->cluster[0] && needs.cluster[0] && !ferry_shape_counts_clusters(handle)) {
        memcpy(capture->cluster, needs.cluster, sizeof capture->cluster);
    }
}

static void pack_arguments(const ferry_layout *layout, void *const *values, ferry_capture *capture)
{
    ferry_slot last = layout->count ? layout->slots[layout->count - 1] : (ferry_slot){0};
    capture->argument_bytes = last.offset + last.size;
    capture->arguments = ferry_alloc(capture->argument_bytes, 1);
    for (size_t i = 0; i < layout->count; i++) {
        ferry_slot slot = layout->slots[i];
        *FERRY_APPEND(capture->parameters, capture->parameter_count) =
            (ferry_capture_parameter){(uint32_t)slot.offset, (uint32_t)slot.size};
        memcpy(capture->arguments + slot.offset, values[i], slot.size);
    }
}

/* `code` holds what the capture points to, where that is not the program's own image. */
static bool read_memory(const ferry_site *site, ferry_capture *capture, ferry_text *code,
                        ferry_text *why)
{
    const ferry_signature *signature = &site->original->signature;
    ferry_handle handle = ferry_handle_identify(site->call->function);
    ferry_origin *origin = ferry_origin_find(handle);
    if (!origin) {
        ferry_text_add(why, "ferry cannot read the code that the program loaded it from");
        return false;
    }
    bool linked = ferry_origin_linked(origin, handle.symbol);
    if (linked) {
        ferry_units_pack(origin->image, origin->units, code);
    } else if (!origin->ptx.length && !site->original->captured) {
        ferry_warn("%s has no PTX, so its capture replays only on this kind of GPU",
                   signature->name);
    }
    capture->code = linked ? code->data : origin->image;
    capture->code_bytes = linked ? code->length : origin->length;

    ferry_layout layout;
    ferry_handle_layout(handle, signature->typed ? signature->parameters.count : SIZE_MAX, &layout);
    void **values = ferry_alloc(layout.count, sizeof *values);
    bool read = ferry_call_unpack(site->call, &layout, values);
    if (read) {
        pack_arguments(&layout, values, capture);
        ferry_footprint_source kernel = {ferry_origin_effects(origin, handle.symbol), origin,
                                         signature, &layout, .arguments = values};
        read = ferry_preload_capture_survey(&kernel, capture, why);
    } else {
        ferry_text_add(why, "the launch does not give all of the kernel's parameters");
    }
    free(values);
    free(layout.slots);
    return read;
}

static ferry_status fetch(void *context, size_t region, uint64_t offset, char *bytes, size_t length)
{
    const ferry_capture *capture = context;
    CUresult result =
        ferry_driver.cuMemcpyDtoH(bytes, capture->regions[region].address + offset, length);
    return result == CUDA_SUCCESS ? FERRY_OK
                                  : ferry_fail(FERRY_DRIVER, "its memory cannot be read (%s)",
                                               ferry_driver_error(result));
}

static void keep_cause(void *why, const char *message)
{
    ferry_text_add(why, message);
}

static char *save(const ferry_site *site, uint64_t number, ferry_text *why)
{
    const ferry_session *session = site->session;
    char device[256] = "";
    ferry_driver.cuDeviceGetName(device, sizeof device - 1,
                                 site->context ? site->context->device : 0);
    ferry_capture capture = {
        .ferry_version = ferry_version(),
        .program = program_invocation_short_name,
        .device = device,
        .rank = session->rank.rank,
        .symbol = site->original->signature.symbol,
        .launch = number,
    };
    pthread_mutex_lock(&site->session->lock);
    read_launch(site->call, &capture);
    pthread_mutex_unlock(&site->session->lock);
    char *path = NULL;
    ferry_text code = {0};
    if (read_memory(site, &capture, &code, why)) {
        const ferry_signature *signature = &site->original->signature;
        const char *name = strstr(signature->name, signature->unqualified);
        ferry_log_redirect(keep_cause, why);
        ferry_capture_write(&capture, session->plan.capture.folder, name ? name : signature->name,
                            fetch, &capture, &path);
        ferry_log_redirect(NULL, NULL);
    }
    free(code.data);
    free(capture.pointers);
    free(capture.regions);
    free(capture.parameters);
    free(capture.arguments);
    return path;
}

static void give_up(const ferry_site *site, uint64_t number, const ferry_text *why)
{
    ferry_session_trouble(site->session, "cannot capture launch %" PRIu64 " of %s: %s", number,
                          site->original->signature.name, ferry_text_view(why));
}

char *ferry_preload_capture_save(const ferry_site *site, uint64_t number)
{
    int saved_errno = errno;
    ferry_text why = {0};
    char *path = save(site, number, &why);
    if (path) {
        site->original->captured++;
    } else {
        give_up(site, number, &why);
    }
    free(why.data);
    errno = saved_errno;
    return path;
}

static bool is_named(const char *names, const ferry_signature *signature)
{
    bool named = false;
    for (const char *at = names; *at && !named; at += *at == '\n') {
        char *name = ferry_strndup(at, strcspn(at, "\n"));
        named = ferry_signature_matches(signature, name);
        at += strlen(name);
        free(name);
    }
    return named;
}

static bool is_chosen(const ferry_session *session, const ferry_original *original)
{
    const ferry_protocol_capture_plan *plan = &session->plan.capture;
    int rank = session->rank.rank < 0 ? 0 : session->rank.rank;
    return original && (!plan->ranks || ferry_rank_listed(plan->ranks, rank) == 1) &&
           is_named(plan->kernels, &original->signature);
}

static void drain_and_save(const ferry_site *site, uint64_t number)
{
    ferry_text why = {0};
    if (ferry_drain_begin(site->session, &why)) {
        char *path = ferry_preload_capture_save(site, number);
        ferry_drain_end(site->session);
        if (path) {
            ferry_log("captured %s", path);
        }
        free(path);
    } else {
        give_up(site, number, &why);
    }
    free(why.data);
    ferry_recorder_write(site->session, false); /* this launch may be the program's last */
}

CUresult ferry_preload_capture_launch(const ferry_site *site)
{
    ferry_session *session = site->session;
    ferry_original *original = site->original;
    pthread_mutex_lock(&session->lock);
    bool chosen = (original && original->capturable) || is_chosen(session, original);
    uint64_t number = chosen ? ++original->capturable : 0;
    if (chosen && number <= INT_MAX &&
        ferry_rank_listed(session->plan.capture.launches, (int)number) == 1) {
        pthread_mutex_unlock(&session->lock);
        drain_and_save(site, number);
        pthread_mutex_lock(&session->lock);
    }
    CUresult result = site->via->send(site->via, site->call);
    pthread_mutex_unlock(&session->lock);
    return result;
}
