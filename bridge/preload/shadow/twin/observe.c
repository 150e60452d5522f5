#include "preload/shadow/twin/observe.h"

#include "preload/faults.h"
#include "preload/shadow/memory/sides.h"
#include "preload/shadow/twin/coverage.h"
#include "preload/shadow/twin/strays.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROUNDS = 256,
    AUDIT_GROWTH = 8,
    LEAST_SPARSE_BYTES = 256 << 10,
    SPARSE_BYTES_A_THREAD = 64
};

/* kernels/ferry-shadow/src/watch.rs has this layout too. */
typedef struct {
    uint64_t start, end, bit;
} watched_span;

void ferry_observe_reset(ferry_workspace *workspace)
{
    const ferry_room *mask = &workspace->rooms[FERRY_ROOM_MASK];
    const ferry_room *log = &workspace->rooms[FERRY_ROOM_LOG];
    ferry_preload_watch watch = {mask->start + workspace->side_bytes / 8,
                                 workspace->span_count,
                                 mask->start,
                                 log->start,
                                 .log_capacity = log->bytes,
                                 .sought = workspace->sought};
    FERRY_WORKSPACE_DO(workspace, cuMemcpyHtoDAsync(FERRY_STATE_AT(workspace, watch), &watch,
                                                    sizeof watch, workspace->stream));
}

bool ferry_observe_strayed(ferry_workspace *workspace)
{
    ferry_preload_watch watch;
    ferry_workspace_fetch(workspace, &watch, FERRY_STATE_AT(workspace, watch), sizeof watch);
    return watch.strayed;
}

static size_t table_bytes(const ferry_workspace *workspace)
{
    return (workspace->span_count + 1) * sizeof(watched_span);
}

static void clear_mask(ferry_preload_trial *trial)
{
    ferry_workspace *workspace = trial->workspace;
    watched_span *table = ferry_alloc(table_bytes(workspace), 1);
    for (size_t i = 0; i < workspace->span_count; i++) {
        ferry_range range = workspace->spans[i].region.range;
        table[i] =
            (watched_span){range.start, range.start + range.size, workspace->spans[i].offset};
    }
    uint64_t mask = workspace->rooms[FERRY_ROOM_MASK].start;
    FERRY_WORKSPACE_DO(workspace,
                       cuMemsetD8Async(mask, 0, workspace->side_bytes / 8, workspace->stream));
    FERRY_WORKSPACE_DO(workspace,
                       cuMemsetD8Async(FERRY_STATE_AT(workspace, strays), 0,
                                       FERRY_STRAY_SLOTS * sizeof(uint64_t), workspace->stream));
    FERRY_WORKSPACE_DO(workspace, cuMemcpyHtoDAsync(mask + workspace->side_bytes / 8, table,
                                                    table_bytes(workspace), workspace->stream));
    free(table);
    ferry_observe_reset(workspace);
    trial->marked = true;
}

/* All that decides where an oblivious kernel writes, and where it may. */
static ferry_hash identify_launch(const ferry_preload_trial *trial)
{
    const ferry_layout *layout = &trial->site->original->layout;
    const ferry_call *call = trial->site->call;
    ferry_text bytes = {0};
    ferry_text_append(&bytes, (const char *)call->grid, sizeof call->grid);
    ferry_text_append(&bytes, (const char *)call->block, sizeof call->block);
    for (size_t i = 0; i < layout->count; i++) {
        ferry_text_append(&bytes, trial->arguments[i], layout->slots[i].size);
    }
    for (size_t i = 0; i < trial->workspace->span_count; i++) {
        ferry_text_append(&bytes, (const char *)&trial->workspace->spans[i].region.range,
                          sizeof(ferry_range));
    }
    ferry_hash hash = ferry_hash_bytes(bytes.data, bytes.length);
    free(bytes.data);
    return hash;
}

static bool is_remembered(const ferry_twins *twins, const ferry_hash *launch)
{
    bool found = false;
    for (size_t i = 0; i < FERRY_LAUNCHES_REMEMBERED; i++) {
        found |= strcmp(twins->contained[i].hex, launch->hex) == 0;
    }
    return found;
}

static void remember(ferry_twins *twins, ferry_hash launch)
{
    twins->contained[twins->contained_count++ % FERRY_LAUNCHES_REMEMBERED] = launch;
}

typedef enum {
    CONTAINED,
    GROWN, /* the footprint, by where the kernel strayed */
    FAILED
} outcome;

static uint64_t sum_mask(ferry_workspace *workspace)
{
    ferry_sides_add_checksum(workspace, (ferry_range){workspace->rooms[FERRY_ROOM_MASK].start,
                                                      workspace->side_bytes / 8});
    return ferry_workspace_take_answer(workspace);
}

static CUresult run_whole_twin(ferry_preload_trial *trial, const ferry_runner *runner, bool *saved)
{
    if (!*saved) {
        ferry_sides_save(trial->workspace, false);
        *saved = true;
    }
    CUresult result = ferry_twins_launch(runner, trial->workspace, FERRY_RUN_WATCHED, 0);
    ferry_preload_trial_undo(trial);
    return result;
}

static bool is_due_for_audit(const ferry_twins *twins)
{
    return twins->launches >= AUDIT_GROWTH * twins->audited_at;
}

/* That a kernel is oblivious is only inferred. Ever more rarely, its whole twin runs too, and must
 * write nowhere else. If it does, the inference is not trusted again. */
static CUresult run_dry_twin(ferry_preload_trial *trial, const ferry_runner *runner, bool *saved)
{
    ferry_workspace *workspace = trial->workspace;
    ferry_twins *twins = runner->twins;
    CUresult result = ferry_twins_launch(runner, workspace, FERRY_RUN_DRY, 0);
    if (result || !is_due_for_audit(twins) || ferry_observe_strayed(workspace)) {
        return result;
    }
    twins->audited_at = twins->launches;
    uint64_t marks = sum_mask(workspace);
    result = run_whole_twin(trial, runner, saved);
    if (sum_mask(workspace) != marks || ferry_observe_strayed(workspace)) {
        twins->survey.oblivious = twins->survey.repeatable = false;
        workspace->sparse = false;
    }
    return result;
}

static outcome watch(ferry_preload_trial *trial, const ferry_runner *runner, bool *saved,
                     ferry_text *why)
{
    ferry_workspace *workspace = trial->workspace;
    const ferry_ptx_survey *survey = &runner->twins->survey;
    const char *whose = runner == &trial->cpp ? "the original" : "the port";
    if (survey->obstacle) {
        ferry_text_printf(why, "ferry cannot see where %s writes, since %s", whose,
                          survey->obstacle);
        return FAILED;
    }
    CUresult result = survey->oblivious ? run_dry_twin(trial, runner, saved)
                                        : run_whole_twin(trial, runner, saved);
    bool strayed = ferry_observe_strayed(workspace);
    result = workspace->error ? workspace->error : result;
    if (result != CUDA_SUCCESS) {
        ferry_faults_notice(result);
        ferry_text_printf(why,
                          "the driver cannot run the copy of %s that shows where it writes (%s)",
                          whose, ferry_driver_error(result));
        return FAILED;
    }
    return !strayed ? CONTAINED : ferry_strays_place(trial, runner, why) ? GROWN : FAILED;
}

/* A kernel that fills a halo writes a few bytes of a large allocation. Copying only those is far
 * cheaper, if both kernels are sure to write just where their twins do. */
static bool is_sparse(const ferry_preload_trial *trial)
{
    double threads = ferry_call_threads(trial->site->call);
    uint64_t bytes = trial->workspace->side_bytes;
    return (trial->canary || trial->cpp.twins->survey.repeatable) &&
           ferry_preload_trial_port_is_repeatable(trial) && !trial->cpp.twins->fills &&
           bytes >= LEAST_SPARSE_BYTES && threads * SPARSE_BYTES_A_THREAD <= (double)bytes;
}

static bool make_rooms(ferry_preload_trial *trial, ferry_text *why)
{
    ferry_workspace *workspace = trial->workspace;
    bool prints = trial->cpp.twins->survey.prints || trial->rust.twins->survey.prints;
    if (!ferry_workspace_lay_out(workspace, &trial->footprint, why)) {
        return false;
    }
    workspace->sparse = is_sparse(trial);
    /* The port's time would mean nothing in host memory. */
    trial->relocated &= !workspace->sparse && !ferry_workspace_has_spilled(workspace);
    return ferry_workspace_make_room(workspace, FERRY_ROOM_MASK,
                                     workspace->side_bytes / 8 + table_bytes(workspace), why) &&
           (!prints ||
            ferry_workspace_make_room(workspace, FERRY_ROOM_LOG, FERRY_PRINTS_LIMIT, why));
}

static outcome run_round(ferry_preload_trial *trial, ferry_text *why)
{
    if (!make_rooms(trial, why)) {
        return FAILED;
    }
    ferry_twins *cpp = trial->cpp.twins;
    bool can_wait = trial->relocated && cpp->survey.oblivious && !cpp->survey.prints;
    ferry_hash launch = can_wait ? identify_launch(trial) : (ferry_hash){0};
    trial->marked = false;
    if (can_wait && !is_due_for_audit(cpp) && is_remembered(cpp, &launch)) {
        return CONTAINED;
    }
    clear_mask(trial);
    bool saved = false;
    outcome found =
        trial->observed && !trial->canary ? watch(trial, &trial->cpp, &saved, why) : CONTAINED;
    if (found == CONTAINED && can_wait) {
        remember(cpp, launch);
    }
    /* Without the original's marks, only the port's tell which values the launch is about. */
    if (found == CONTAINED && (!trial->relocated || !trial->observed)) {
        found = watch(trial, &trial->rust, &saved, why);
    }
    return found;
}

static bool run_rounds(ferry_preload_trial *trial, ferry_text *why)
{
    outcome found = GROWN;
    for (int round = 0; round < MOST_ROUNDS && found == GROWN; round++) {
        found = run_round(trial, why);
    }
    if (found == GROWN) {
        ferry_text_printf(why, "it still wrote to memory that ferry had not found, after %d tries",
                          MOST_ROUNDS);
    }
    return found == CONTAINED;
}

/* Runs the twins that have probes. Returns whether the mask is as it was, or can still wait. */
static bool run_probed_twins(ferry_preload_trial *trial)
{
    ferry_workspace *workspace = trial->workspace;
    bool was_marked = trial->marked;
    if (!was_marked) {
        clear_mask(trial);
    }
    uint64_t marks = was_marked ? sum_mask(workspace) : 0;
    ferry_sides_save(workspace, false);
    for (int side = 0; side < FERRY_PROBED_SIDES && !workspace->error; side++) {
        if (trial->probed[side].twins) {
            CUresult result =
                ferry_twins_launch(&trial->probed[side], workspace, FERRY_RUN_PROBED, 0);
            ferry_preload_trial_undo(trial);
            ferry_preload_coverage_collect(trial, side, result);
            ferry_observe_reset(workspace);
        }
    }
    trial->marked = was_marked;
    return !was_marked || sum_mask(workspace) == marks;
}

bool ferry_observe(ferry_preload_trial *trial, ferry_text *why)
{
    trial->cpp.twins->launches++;
    trial->rust.twins->launches++;
    if (!run_rounds(trial, why)) {
        return false;
    }
    return !ferry_preload_coverage_choose(trial) || run_probed_twins(trial) ||
           run_rounds(trial, why);
}

void ferry_observe_late(ferry_preload_trial *trial)
{
    if (!trial->marked) {
        clear_mask(trial);
        ferry_workspace_note(trial->workspace,
                             ferry_twins_launch(&trial->cpp, trial->workspace, FERRY_RUN_DRY, 0));
    }
}
