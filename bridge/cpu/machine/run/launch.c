/* Launches, and the host threads that share them. */
#include "base/log.h"
#include "base/system/float_mode.h"
#include "cpu/machine/check/check.h"
#include "cpu/machine/run/heap.h"

#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* cooperative_groups keeps its grid barrier here. */
enum {
    WORKSPACE_BYTES = 256
};

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_cond_t done;
    ferry_run *run;
    unsigned started;
    unsigned wanted; /* helpers that may still join `run` */
    unsigned busy;
} thread_pool;

#define EMPTY_POOL                                                                                 \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER,                       \
        .done = PTHREAD_COND_INITIALIZER                                                           \
    }

static thread_pool pool = EMPTY_POOL;
static atomic_uint thread_setting;
static atomic_bool shuffle_setting;
static atomic_uint seen_flags;
static atomic_uint_fast64_t executed;
static atomic_uint_fast64_t busy_nanoseconds;

static void forget_helpers(void)
{
    pool = (thread_pool)EMPTY_POOL;
}

__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(NULL, NULL, forget_helpers);
}

void ferry_machine_set_threads(unsigned count)
{
    thread_setting = count;
}

void ferry_machine_set_shuffled(bool shuffled)
{
    shuffle_setting = shuffled;
}

unsigned ferry_machine_threads(void)
{
    cpu_set_t allowed;
    if (thread_setting) {
        return thread_setting;
    }
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return (unsigned)CPU_COUNT(&allowed);
    }
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

static void *help(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (pool.wanted == 0) {
            pthread_cond_wait(&pool.wake, &pool.lock);
        }
        pool.wanted--;
        pool.busy++;
        ferry_run *run = pool.run;
        pthread_mutex_unlock(&pool.lock);
        ferry_run_work(run);
        pthread_mutex_lock(&pool.lock);
        if (--pool.busy == 0) {
            pthread_cond_signal(&pool.done);
        }
    }
    return unused;
}

/* Helpers take none of the program's signals. If they cannot start, fewer do the work. */
static void start_helpers(unsigned count)
{
    sigset_t all, programs;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &programs);
    for (pthread_t thread; pool.started < count && pthread_create(&thread, NULL, help, NULL) == 0;
         pool.started++) {
        pthread_setname_np(thread, "ferry-cpu");
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &programs, NULL);
}

static void share_out(ferry_run *run)
{
    unsigned threads = run->races ? 1 : ferry_machine_threads();
    unsigned helpers = (run->cluster_count < threads ? (unsigned)run->cluster_count : threads) - 1;
    if (helpers > pool.started) {
        start_helpers(helpers);
    }
    pthread_mutex_lock(&pool.lock);
    pool.run = run;
    pool.wanted = helpers;
    for (unsigned i = 0; i < helpers; i++) {
        pthread_cond_signal(&pool.wake);
    }
    pthread_mutex_unlock(&pool.lock);

    ferry_run_work(run);

    pthread_mutex_lock(&pool.lock);
    pool.wanted = 0;
    while (pool.busy > 0) {
        pthread_cond_wait(&pool.done, &pool.lock);
    }
    pthread_mutex_unlock(&pool.lock);
}

static bool fits(const ferry_machine_kernel *kernel, const ferry_machine_launch *launch)
{
    static const uint32_t most_blocks[] = {INT32_MAX, 65535, 65535};
    static const uint32_t most_threads[] = {1024, 1024, 64};
    uint64_t threads = 1;
    uint64_t blocks = 1;
    uint64_t clustered = 1;
    for (size_t i = 0; i < 3; i++) {
        if (launch->grid[i] == 0 || launch->grid[i] > most_blocks[i] || launch->block[i] == 0 ||
            launch->block[i] > most_threads[i] ||
            (kernel->required_threads[0] && launch->block[i] != kernel->required_threads[i])) {
            return false;
        }
        if (launch->cluster[i] && launch->grid[i] % launch->cluster[i]) {
            return false;
        }
        clustered *= launch->cluster[i] ? launch->cluster[i] : 1;
        threads *= launch->block[i];
        blocks *= launch->grid[i];
    }
    uint64_t whole_warps = (threads + FERRY_LANES - 1) / FERRY_LANES * FERRY_LANES;
    return threads <= kernel->max_threads && clustered <= FERRY_MACHINE_CLUSTER_BLOCKS &&
           launch->dynamic_shared_bytes <= FERRY_MACHINE_SHARED_BYTES - kernel->shared_bytes &&
           (!launch->cooperative || blocks <= FERRY_MACHINE_RESIDENT_THREADS / whole_warps);
}

static uint64_t cleared_workspace(void)
{
    static void *workspace;
    if (!workspace) {
        workspace = ferry_cpu_memory_add_variable("the grid's barrier", WORKSPACE_BYTES, 64, 0);
    }
    return workspace ? (uintptr_t)memset(workspace, 0, WORKSPACE_BYTES) : 0;
}

static void set_up(ferry_run *run, ferry_cpu_program *program, const ferry_machine_launch *launch)
{
    const uint32_t *block = launch->block;
    run->program = program;
    run->launch = launch;
    run->workspace = launch->cooperative ? cleared_workspace() : 0;
    if (program->allocates && launch->heap) {
        ferry_heap_open(launch->heap);
    }
    run->memory = ferry_cpu_memory_snapshot();
    run->pageable = ferry_cpu_memory_pageable();
    run->constants = program->constants + program->constant_count * FERRY_LANES;
    run->cluster_count = 1;
    for (size_t i = 0; i < 3; i++) {
        run->cluster[i] = launch->cluster[i] ? launch->cluster[i] : 1;
        run->cluster_count *= launch->grid[i] / run->cluster[i];
    }
    run->thread_count = block[0] * block[1] * block[2];
    run->warp_count = (run->thread_count + FERRY_LANES - 1) / FERRY_LANES;
    run->shared_end = launch->dynamic_shared_bytes
                          ? program->reach.dynamic_address + launch->dynamic_shared_bytes
                          : FERRY_SHARED_START + program->reach.shared_bytes;
    run->number++;
    run->wide = ferry_machine_wide();
    run->observed = ferry_check_enabled();
    run->races = program->checked ? ferry_races_create(run) : NULL;
    run->order = 0;
    if (shuffle_setting && !run->races && getentropy(&run->order, sizeof run->order) != 0) {
        run->order = run->number;
    }
    run->next_cluster = 0;
    run->executed = 0;
    run->resident_warps = 0;
    run->flags = 0;
    run->fault = 0;
    for (uint32_t i = 0; i < run->thread_count; i++) {
        run->thread_index[0][i] = i % block[0];
        run->thread_index[1][i] = i / block[0] % block[1];
        run->thread_index[2][i] = i / block[0] / block[1];
    }
}

static void wind_up(ferry_run *run)
{
    executed += run->executed;
    seen_flags |= run->flags;
    ferry_races_free(run->races);
    if (run->output.length > 0) {
        fwrite(run->output.data, 1, run->output.length, stdout);
        fflush(stdout);
        free(ferry_text_take(&run->output));
    }
    if (run->fault_message) {
        char *name = ferry_cpu_program_name(run->program);
        ferry_log("the kernel %s stopped: %s", name, run->fault_message);
        free(name);
        free(run->fault_message);
        run->fault_message = NULL;
    }
}

ferry_machine_fault ferry_machine_run(const ferry_machine_kernel *kernel,
                                      const ferry_machine_launch *launch)
{
    static ferry_run run = {.output_lock = PTHREAD_MUTEX_INITIALIZER};
    if (!fits(kernel, launch)) {
        return FERRY_FAULT_CONFIGURATION;
    }
    FERRY_DEFAULT_FLOAT_MODE; /* which new helpers inherit */
    ferry_machine_fault fault = FERRY_FAULT_UNSUPPORTED;
    ferry_cpu_program *program;
    ferry_machine_lock();
    uint64_t start = ferry_nanoseconds();
    if (ferry_cpu_program_get(kernel, &program) == FERRY_OK) {
        if (program->checked) {
            ferry_check_note_launch(kernel->name);
        }
        set_up(&run, program, launch);
        share_out(&run);
        wind_up(&run);
        fault = run.fault;
    }
    busy_nanoseconds += ferry_nanoseconds() - start;
    ferry_machine_unlock();
    return fault;
}

uint64_t ferry_machine_instructions(void)
{
    return executed;
}

/* For tests/bench/cpu. */
__attribute__((destructor)) static void log_totals(void)
{
    if (executed > 0 && getenv("FERRY_INTERNAL_CPU_TOTALS")) {
        ferry_log("totals: %" PRIu64 " instructions %" PRIu64 " nanoseconds %zu bytes",
                  (uint64_t)executed, (uint64_t)busy_nanoseconds, ferry_cpu_memory_peak());
    }
}

void ferry_machine_get_report(ferry_protocol_cpu_report *report)
{
    *report = (ferry_protocol_cpu_report){.approximate = seen_flags & FERRY_OP_APPROXIMATE,
                                          .fusable = seen_flags & FERRY_OP_FUSABLE,
                                          .findings = ferry_check_finding_count()};
}
