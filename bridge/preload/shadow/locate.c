#include "preload/shadow/locate.h"

#include "preload/shadow/twin/steps.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    THREAD_BITS = 10,
    MOST_TRACED_INSTRUCTIONS = 30000 /* the driver would take minutes to compile more */
};

/* Its block's flat index << THREAD_BITS | its own, plus 1. It is 0 if no thread writes there. */
static uint64_t find_writer(ferry_preload_trial *trial, const ferry_runner *runner,
                            uint64_t address, unsigned levels, bool *known)
{
    uint64_t writer = 0;
    trial->workspace->sought = address;
    *known = ferry_preload_trial_experiment(trial, runner, FERRY_RUN_WATCHED, levels);
    if (*known) {
        ferry_workspace_fetch(trial->workspace, &writer,
                              FERRY_STATE_AT(trial->workspace, watch.writer), sizeof writer);
    }
    trial->workspace->sought = 0;
    return writer;
}

static void add_index(const char *name, uint64_t flat, const unsigned size[3], ferry_text *text)
{
    ferry_text_printf(text, "%s [%" PRIu64 ", %" PRIu64 ", %" PRIu64 "]", name, flat % size[0],
                      flat / size[0] % size[1], flat / size[0] / size[1]);
}

static void add_thread(const ferry_call *call, uint64_t writer, ferry_text *text)
{
    if (!writer) {
        ferry_text_add(text, "no thread");
        return;
    }
    add_index("block", (writer - 1) >> THREAD_BITS, call->grid, text);
    add_index(", thread", (writer - 1) % (1 << THREAD_BITS), call->block, text);
}

char *ferry_preload_locate_thread(ferry_preload_trial *trial, const ferry_finding *finding)
{
    const ferry_runner runners[] = {ferry_preload_trial_original(trial), trial->rust};
    ferry_text threads[2] = {0};
    bool known[2];
    bool any = false;
    for (int side = 0; side < 2; side++) {
        uint64_t writer = find_writer(trial, &runners[side], finding->address, 0, &known[side]);
        add_thread(runners[side].call, writer, &threads[side]);
        any |= writer != 0;
    }
    const char *cpp = threads[0].data, *rust = threads[1].data;
    char *result = !any        ? NULL
                   : !known[0] ? ferry_format("%s in Rust", rust)
                   : !known[1] ? ferry_format("%s in C++", cpp)
                   : ferry_same_text(cpp, rust)
                       ? ferry_strdup(cpp)
                       : ferry_format("%s in C++, and %s in Rust", cpp, rust);
    free(threads[0].data);
    free(threads[1].data);
    return result;
}

static bool can_trace(const ferry_ptx_survey *survey)
{
    size_t count = 0;
    for (size_t i = 0; i < survey->function_count; i++) {
        count += survey->module->functions[survey->functions[i]].instruction_count;
    }
    return count <= MOST_TRACED_INSTRUCTIONS;
}

/* A mark is a call, across which ptxas does not fuse. An oblivious original can do without. */
static bool trace(ferry_preload_trial *trial, const ferry_runner *runner, uint64_t address,
                  unsigned levels, ferry_preload_steps *steps)
{
    ferry_workspace *workspace = trial->workspace;
    const ferry_ptx_survey *survey = &runner->twins->survey;
    bool known;
    uint64_t writer = can_trace(survey) ? find_writer(trial, runner, address, levels, &known) : 0;
    if (!writer--) {
        return false;
    }
    uint64_t start = workspace->rooms[FERRY_ROOM_TRACE].start;
    FERRY_WORKSPACE_DO(workspace,
                       cuMemsetD8Async(start, 0, sizeof(ferry_ptx_trace), workspace->stream));
    FERRY_WORKSPACE_DO(workspace,
                       cuMemcpyHtoDAsync(start, &writer, sizeof writer, workspace->stream));
    ferry_preload_run_way way = survey->oblivious && runner->call == trial->cpp.call
                                    ? FERRY_RUN_STEPPED_QUIET
                                    : FERRY_RUN_STEPPED;
    if (!ferry_preload_trial_experiment(trial, runner, way, levels)) {
        return false;
    }
    ferry_ptx_trace *copy = ferry_alloc(1, sizeof *copy);
    ferry_workspace_fetch(workspace, copy, start, sizeof *copy);
    ferry_preload_steps_read(survey->module, copy->entries, address, steps);
    free(copy);
    return true;
}

char *ferry_preload_locate_operation(ferry_preload_trial *trial, const ferry_finding *finding,
                                     unsigned levels)
{
    ferry_runner cpp = ferry_preload_trial_original(trial);
    ferry_preload_steps original = {0};
    ferry_preload_steps port = {0};
    ferry_text no_room = {0};
    bool traced = ferry_workspace_make_room(trial->workspace, FERRY_ROOM_TRACE,
                                            sizeof(ferry_ptx_trace), &no_room) &&
                  trace(trial, &cpp, finding->address, levels, &original) &&
                  ferry_preload_steps_stored(&original, finding->original_bits) &&
                  trace(trial, &trial->rust, finding->address, levels, &port) &&
                  ferry_preload_steps_stored(&port, finding->port_bits);
    char *operation = traced ? ferry_preload_steps_compare(&port, &original) : NULL;
    ferry_preload_steps_free(&original);
    ferry_preload_steps_free(&port);
    free(no_room.data);
    return operation;
}
