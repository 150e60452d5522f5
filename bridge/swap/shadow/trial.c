#include "swap/shadow/trial.h"

#include "swap/faults.h"

#include <stdlib.h>
#include <string.h>

/* These are guarded by the session's lock. */
static ferry_origin ports;
static bool ports_read;

const ferry_ptx_module *ferry_trial_port_module(const ferry_session *session)
{
    if (!ports_read) {
        ports_read = true;
        ferry_ptx_module_parse(session->kernels.text.data, session->kernels.text.length,
                               &ports.module);
    }
    return &ports.module;
}

static bool can_relocate(const ferry_trial *trial, const ferry_ptx_effects *effects)
{
    const ferry_kernel *kernel = trial->site->original->port->kernel;
    bool can = kernel && kernel->track == FERRY_TRACK_SAFE && !effects->lost;
    for (size_t i = 0; i < effects->root_count && can; i++) {
        const ferry_ptx_root *root = &effects->roots[i];
        size_t at = ferry_layout_find(&trial->port_layout, root->offset);
        if (root->variable || at == trial->port_layout.count) {
            continue;
        }
        uint64_t word;
        memcpy(&word,
               (char *)trial->port->parameters[at] + root->offset -
                   trial->port_layout.slots[at].offset,
               sizeof word);
        can = !((root->reads | root->writes) & FERRY_DEPTH_INDIRECT) &&
              !(root->escapes && ferry_footprint_find(&trial->footprint, word));
    }
    return can;
}

static bool add_footprint(ferry_trial *trial, const ferry_call *call, ferry_footprint_source source,
                          ferry_text *why)
{
    void **arguments = ferry_alloc(source.layout->count, sizeof *arguments);
    source.arguments = arguments;
    bool whole = ferry_call_unpack(call, source.layout, arguments);
    if (!whole) {
        ferry_text_add(why, "the launch does not give all of the kernel's parameters");
    }
    whole = whole && ferry_footprint_add(&trial->footprint, &source, false, why);
    free(arguments);
    return whole;
}

bool ferry_trial_open(const ferry_site *site, const ferry_call *port, ferry_trial *trial,
                      ferry_text *why)
{
    const ferry_original *original = site->original;
    *trial = (ferry_trial){
        site, port, .origin = ferry_origin_find(ferry_handle_identify(site->call->function))};
    if (!trial->origin || !site->context) {
        ferry_text_add(why, site->context ? "ferry cannot read the module that the kernel is in"
                                          : "its thread has no current context");
        return false;
    }
    ferry_handle_layout((ferry_handle){port->function, true, original->port->entry},
                        original->port->parameter_count, &trial->port_layout);
    ferry_trial_port_module(site->session);
    ferry_footprint_source cpp = {ferry_origin_effects(trial->origin, original->signature.symbol),
                                  trial->origin, &original->signature, &original->layout, NULL};
    ferry_footprint_source rust = {ferry_origin_effects(&ports, original->port->entry), NULL,
                                   &original->signature, &trial->port_layout, NULL};
    if (!add_footprint(trial, site->call, cpp, why)) {
        return false;
    }
    /* What the port stores says nothing that can be trusted about a buffer's type. */
    size_t first = trial->footprint.entrance_count;
    if (!add_footprint(trial, port, rust, why)) {
        return false;
    }
    for (size_t i = first; i < trial->footprint.entrance_count; i++) {
        trial->footprint.entrances[i].stores = 0;
    }
    ferry_pieces_cut(&trial->footprint, original, &trial->port_layout, &trial->pieces);
    trial->tallies = ferry_alloc(trial->pieces.count, sizeof *trial->tallies);
    trial->relocatable = can_relocate(trial, rust.effects);
    trial->bench = ferry_bench_open(site->session, site->context, ferry_route_stream(site->via),
                                    &trial->footprint, why);
    return trial->bench;
}

void ferry_trial_close(ferry_trial *trial)
{
    free(trial->port_layout.slots);
    free(trial->tallies);
    ferry_pieces_free(&trial->pieces);
    ferry_footprint_free(&trial->footprint);
}

static CUresult send_timed(ferry_trial *trial, const ferry_call *port)
{
    ferry_bench *bench = trial->bench;
    FERRY_BENCH_DO(bench, cuEventRecord(bench->events[0], bench->stream));
    CUresult result = bench->error
                          ? CUDA_SUCCESS
                          : ferry_route_send_instead(trial->site->via, trial->site->call, port);
    FERRY_BENCH_DO(bench, cuEventRecord(bench->events[1], bench->stream));
    return result;
}

/* Runs the port on the other side, by moving every pointer into written memory there. */
static CUresult send_relocated(ferry_trial *trial)
{
    const ferry_layout *layout = &trial->port_layout;
    uint64_t *words = ferry_alloc(ferry_layout_bytes(layout) / 8 + 1, sizeof *words);
    void **arguments = ferry_alloc(layout->count, sizeof *arguments);
    for (size_t i = 0; i < layout->count; i++) {
        arguments[i] = memcpy((char *)words + layout->slots[i].offset, trial->port->parameters[i],
                              layout->slots[i].size);
    }
    for (size_t i = 0; 8 * i < ferry_layout_bytes(layout); i++) {
        const ferry_region *region = ferry_footprint_find(&trial->footprint, words[i]);
        if (region && region->written && ferry_layout_find(layout, 8 * i) < layout->count) {
            words[i] = ferry_bench_place(trial->bench, FERRY_SIDE_OTHER, words[i]);
        }
    }
    ferry_call moved = *trial->port;
    moved.parameters = arguments;
    CUresult result = send_timed(trial, &moved);
    free(arguments);
    free(words);
    return result;
}

CUresult ferry_trial_run_port(ferry_trial *trial)
{
    ferry_bench *bench = trial->bench;
    if (trial->relocatable && !bench->spilled) {
        ferry_bench_duplicate(bench);
        return send_relocated(trial);
    }
    ferry_bench_copy(bench, FERRY_SIDE_BEFORE, FERRY_SIDE_LIVE);
    CUresult result = send_timed(trial, trial->port);
    ferry_bench_copy(bench, FERRY_SIDE_OTHER, FERRY_SIDE_LIVE);
    ferry_bench_copy(bench, FERRY_SIDE_LIVE, FERRY_SIDE_BEFORE);
    return result;
}

void ferry_trial_rerun(ferry_trial *trial, const ferry_call *call)
{
    const ferry_site *site = trial->site;
    ferry_bench_copy(trial->bench, FERRY_SIDE_LIVE, FERRY_SIDE_BEFORE);
    if (!trial->bench->error) {
        ferry_bench_note(trial->bench, call == site->call
                                           ? site->via->send(site->via, call)
                                           : ferry_route_send_instead(site->via, site->call, call));
    }
}

bool ferry_trial_same(ferry_trial *trial, ferry_side side)
{
    ferry_bench_compare(trial->bench, &trial->pieces, side, NULL, trial->tallies);
    bool same = !trial->bench->error;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        same &= !trial->tallies[i].unequal;
    }
    return same;
}

char *ferry_trial_take_panic(const ferry_trial *trial, CUlibrary library)
{
    const ferry_context *context = trial->site->context;
    if (!context->panic || !context->panic->site) {
        return NULL;
    }
    ferry_text text = {0};
    ferry_faults_describe(&trial->site->session->kernels.manifest, context->panic, &text);
    *context->panic = (ferry_panic_report){0};
    ferry_faults_connect_library(context, library);
    ferry_faults_connect_ports(trial->site->session, context);
    return text.data;
}
