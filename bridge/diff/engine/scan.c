#include "diff/engine/scan.h"

#include "diff/out/progress.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MEMORY_BUDGET = 160 << 20 /* for all threads' buffers */
};

typedef struct {
    const ferry_diff_scan *scan;
    const ferry_diff_task *task;
    uint64_t first, end; /* this rank's tiles */
    _Atomic uint64_t next;
} pass;

typedef struct {
    pass *shared;
    pthread_t thread;
    bool main;
    ferry_diff_reader readers[2];
    ferry_diff_outcome outcome;
} worker;

static bool is_written(const ferry_diff_reader *a, const ferry_diff_reader *b, uint64_t element)
{
    return (!a->partial || a->counts.data[element]) && (!b->partial || b->counts.data[element]);
}

static ferry_status compare_read(worker *self, const ferry_diff_box *box,
                                 const ferry_diff_reader *a, const ferry_diff_reader *b)
{
    uint64_t elements = ferry_diff_box_elements(box);
    ferry_diff_stretch stretch = {.box = box, .a = a->values.data, .b = b->values.data};
    ferry_status status = FERRY_OK;
    for (; stretch.first < elements && status == FERRY_OK; stretch.first += stretch.count) {
        uint64_t end = a->partial || b->partial ? stretch.first : elements;
        stretch.written = is_written(a, b, stretch.first);
        while (end < elements && is_written(a, b, end) == stretch.written) {
            end++;
        }
        stretch.count = end - stretch.first;
        status = ferry_diff_values_compare(self->shared->task, &stretch, &self->outcome);
    }
    return status;
}

/* A box with too much variable-length data is halved. */
static ferry_status compare_box(worker *self, const ferry_diff_box *box)
{
    ferry_status status = FERRY_OK;
    for (int side = 0; side < 2 && status == FERRY_OK; side++) {
        status =
            ferry_diff_source_read(self->shared->scan->sources[side], box, &self->readers[side]);
    }
    if (status != FERRY_TOO_LARGE || self->outcome.trouble.length) {
        return status == FERRY_OK ? compare_read(self, box, &self->readers[0], &self->readers[1])
                                  : status;
    }
    ferry_diff_box half = *box;
    int d = 0;
    while (box->count[d] == 1) {
        d++;
    }
    half.count[d] /= 2;
    status = compare_box(self, &half);
    half.start[d] += half.count[d];
    half.count[d] = box->count[d] - half.count[d];
    return status == FERRY_OK ? compare_box(self, &half) : status;
}

static ferry_status compare_tile(worker *self, uint64_t cell)
{
    const ferry_diff_scan *scan = self->shared->scan;
    ferry_diff_source *const *sources = scan->sources;
    ferry_diff_reader *readers = self->readers;
    ferry_diff_box box = ferry_diff_tiling_box(scan->tiling, cell);
    bool same = false;
    ferry_status status =
        scan->tiling->alike
            ? sources[0]->object.file->format->tree->same_chunk(sources, cell, readers, &same)
            : FERRY_OK;
    if (status != FERRY_OK || !same) {
        return status == FERRY_OK ? compare_box(self, &box) : status;
    }
    if (!scan->read_all && !self->shared->task->measuring) {
        self->outcome.unread += ferry_diff_box_elements(&box);
        return FERRY_OK;
    }
    int side = sources[1]->input;
    status = ferry_diff_source_read(sources[side], &box, &readers[side]);
    return status == FERRY_OK ? compare_read(self, &box, &readers[side], &readers[side]) : status;
}

static void *work(void *context)
{
    worker *self = context;
    pass *shared = self->shared;
    ferry_log_redirect(ferry_diff_keep_message, &self->outcome.trouble);
    for (uint64_t tile; (tile = shared->next++) < shared->end;) {
        if (compare_tile(self, ferry_diff_tiling_cell(shared->scan->tiling, tile)) != FERRY_OK) {
            ferry_diff_keep_message(&self->outcome.trouble, "its values cannot be read");
            self->outcome.trouble_tile = tile;
            shared->next = shared->end;
        }
        ferry_diff_library_tick();
        if (self->main) {
            ferry_diff_progress_within((double)(tile + 1 - shared->first) /
                                       (double)(shared->end - shared->first));
        }
    }
    return NULL;
}

static ferry_diff_outcome make_outcome(const ferry_diff_task *task)
{
    return ferry_diff_outcome_make(task->plan->field_count, task->first, task->worst);
}

/* Outside the listed tiles, one pair of fill values stands for all. */
static void compare_rest(worker *self)
{
    const ferry_diff_task *task = self->shared->task;
    ferry_diff_box first;
    uint64_t low[FERRY_DIFF_MAX_RANK], high[FERRY_DIFF_MAX_RANK];
    uint64_t rest = ferry_diff_tiling_rest(self->shared->scan->tiling, &first, low, high);
    if (!rest || self->outcome.trouble.length) {
        return;
    }
    ferry_diff_outcome listed = self->outcome;
    self->outcome = make_outcome(task);
    self->outcome.trouble_tile = UINT64_MAX;
    if (compare_box(self, &first) != FERRY_OK) {
        ferry_diff_keep_message(&self->outcome.trouble, "its fill value cannot be read");
    }
    for (size_t i = 0; i < self->outcome.count; i++) {
        ferry_diff_score_include(&self->outcome.scores[i], first.rank, low);
        ferry_diff_score_include(&self->outcome.scores[i], first.rank, high);
    }
    ferry_diff_outcome_merge(&listed, &self->outcome, rest);
    ferry_diff_outcome_free(&self->outcome);
    self->outcome = listed;
}

static size_t count_threads(const pass *shared)
{
    const ferry_diff_scan *scan = shared->scan;
    if (!scan->tiling->large || shared->task->plan->references) {
        return 1;
    }
    uint64_t threads = MEMORY_BUDGET / scan->tiling->memory;
    threads = threads < (uint64_t)scan->threads ? threads : (uint64_t)scan->threads;
    threads = threads < shared->end - shared->first ? threads : shared->end - shared->first;
    return threads ? threads : 1;
}

static ferry_diff_outcome run_threads(const ferry_diff_scan *scan, const ferry_diff_task *task)
{
    unsigned __int128 tiles = scan->tiling->count;
    pass shared = {
        scan, task, (uint64_t)(tiles * (unsigned)scan->team.rank / (unsigned)scan->team.size),
        (uint64_t)(tiles * (unsigned)(scan->team.rank + 1) / (unsigned)scan->team.size), 0};
    shared.next = shared.first;
    size_t wanted = count_threads(&shared), count = 1;
    worker *workers = ferry_alloc(wanted, sizeof *workers);
    workers[0] = (worker){.shared = &shared, .main = true, .outcome = make_outcome(task)};
    for (; count < wanted; count++) {
        workers[count] = (worker){.shared = &shared, .outcome = make_outcome(task)};
        if (pthread_create(&workers[count].thread, NULL, work, &workers[count]) != 0) {
            ferry_diff_outcome_free(&workers[count].outcome);
            break;
        }
    }
    work(&workers[0]);
    for (size_t i = count; i-- > 0;) {
        if (i) {
            pthread_join(workers[i].thread, NULL);
            ferry_diff_outcome_merge(&workers[0].outcome, &workers[i].outcome, 1);
            ferry_diff_outcome_free(&workers[i].outcome);
        } else if (scan->team.rank == 0) {
            compare_rest(&workers[0]);
        }
        ferry_diff_reader_free(&workers[i].readers[0]);
        ferry_diff_reader_free(&workers[i].readers[1]);
    }
    ferry_log_redirect(NULL, NULL);
    ferry_diff_outcome outcome = workers[0].outcome;
    free(workers);
    return outcome;
}

static ferry_diff_outcome run_pass(const ferry_diff_scan *scan, const ferry_diff_task *task)
{
    ferry_diff_outcome outcome = run_threads(scan, task);
    ferry_text bytes = {0};
    if (scan->team.rank) {
        ferry_diff_outcome_pack(&outcome, &bytes);
        if (task->map) {
            ferry_diff_map_pack(task->map, &bytes);
        }
    }
    ferry_diff_library_wait(true);
    ferry_diff_team_gather(scan->team, scan->step, &bytes);
    ferry_diff_library_wait(false);
    const char *at = bytes.data;
    for (int rank = 1; scan->team.rank == 0 && rank < scan->team.size; rank++) {
        at = ferry_diff_outcome_unpack(&outcome, at);
        at = task->map ? ferry_diff_map_unpack(task->map, at) : at;
    }
    free(bytes.data);
    return outcome;
}

ferry_diff_outcome ferry_diff_scan_run(const ferry_diff_scan *scan, const ferry_diff_task *task)
{
    if (!ferry_diff_task_needs_measure(task)) {
        return run_pass(scan, task);
    }
    ferry_diff_task measure = *task;
    measure.measuring = true;
    measure.map = NULL;
    ferry_diff_outcome measured = run_pass(scan, &measure);
    for (size_t i = 0; i < measured.count; i++) {
        double *largest = &task->plan->fields[i].how.largest;
        *largest = measured.scores[i].largest;
        ferry_diff_team_broadcast(scan->team, largest, sizeof *largest);
    }
    ferry_diff_outcome outcome = run_pass(scan, task);
    ferry_diff_keep_message(&outcome.trouble, ferry_text_view(&measured.trouble));
    ferry_diff_outcome_free(&measured);
    return outcome;
}
