/* Running a kernel on expressions.
 *
 * A thread that branches on data goes both ways. Each way is a path, with the condition under which
 * it is taken. The path that is furthest behind runs, and paths that meet become one, whose
 * registers select between theirs. A store on a path selects between the new value and the old. */
#ifndef FERRY_PROVE_EXECUTE_RUN_H
#define FERRY_PROVE_EXECUTE_RUN_H

#include "prove/execute/memory.h"

typedef struct {
    uint32_t op; /* the next */
    ferry_expr condition;
    unsigned forks; /* branches on data that it has taken, and that have not met again */
    bool waiting;   /* at its op, for other threads */
    ferry_prove_value *rows;
} ferry_prove_path;

/* A call in progress. Its paths exclude one another. */
typedef struct {
    const ferry_routine *routine;
    uint32_t stack; /* its first local address */
    ferry_prove_path *paths;
    size_t path_count, path_room;
    ferry_expr returned; /* the condition of the paths that have */
    size_t calling;      /* the path whose call is the next frame */
} ferry_prove_frame;

enum {
    FERRY_PROVE_MOST_FRAMES = 32
};

typedef struct {
    unsigned index; /* in its block */
    ferry_prove_frame frames[FERRY_PROVE_MOST_FRAMES];
    size_t frame_count; /* 0 once it has ended */
    ferry_prove_area local;
} ferry_prove_thread;

typedef enum {
    FERRY_PROVE_UNPLANNED,
    FERRY_PROVE_NO_RULE, /* it computes, and can do so only for constants */
    FERRY_PROVE_APPLY,
    FERRY_PROVE_MOVE,
    FERRY_PROVE_CHOOSE,
    FERRY_PROVE_PACK,
    FERRY_PROVE_UNPACK,
    FERRY_PROVE_EXECUTE, /* by its role */
    FERRY_PROVE_PANIC,
    FERRY_PROVE_UNSUPPORTED
} ferry_prove_action;

/* What is worked out once for an op. */
typedef struct {
    uint8_t action;
    uint8_t bits;      /* its width */
    uint8_t most_bits; /* of the register that it writes */
    bool approximate;
    uint32_t operation;
} ferry_prove_plan;

typedef struct {
    ferry_expr_graph *graph;
    const ferry_prove_task *task;
    ferry_prove_result *result;
    ferry_prove_side side;
    const ferry_cpu_program *program;
    ferry_prove_plan *plans;
    uint64_t *live; /* before each op, a set of rows in `live_words` words */
    size_t live_words;
    ferry_prove_area *areas; /* the task's regions, then the module's other variables */
    size_t area_count;
    size_t last_area;
    ferry_prove_area arguments, shared;
    ferry_prove_clock clock;
    uint32_t block[3];
    uint64_t steps;
    ferry_expr failing; /* where a fault has stopped the run, its condition */
} ferry_prove_run;

/* Runs the whole launch. Says whether it ended; if not, the result has an obstacle, or the graph is
 * past a limit. Close the run in any case; one of all zeros can be closed too (launch.c). */
bool ferry_prove_run_launch(ferry_expr_graph *graph, const ferry_prove_task *task,
                            ferry_prove_side side, ferry_prove_result *result,
                            ferry_prove_run *run);
void ferry_prove_run_close(ferry_prove_run *run);

/* Gives the result its obstacle, unless it has one, and returns false. `op` may be NULL. */
bool ferry_prove_stop(ferry_prove_run *run, const ferry_op *op, const char *obstacle,
                      const char *format, ...) FERRY_PRINTF(4, 5);
bool ferry_prove_stop_unsupported(ferry_prove_run *run, const ferry_op *op);

/* All below return false if the run has stopped. */

/* Fills `live` (live.c). */
bool ferry_prove_find_live_rows(ferry_prove_run *run);

/* Threads (thread.c). */

void ferry_prove_thread_start(ferry_prove_run *run, ferry_prove_thread *thread, unsigned index);
void ferry_prove_thread_end(ferry_prove_run *run, ferry_prove_thread *thread);

/* Runs until the thread has ended, or has one path and waits on it. */
bool ferry_prove_thread_run(ferry_prove_run *run, ferry_prove_thread *thread);

/* That path; or NULL. */
ferry_prove_path *ferry_prove_thread_waiting(ferry_prove_thread *thread);

/* Registers and ops that compute (compute.c). */

ferry_prove_plan ferry_prove_plan_op(ferry_prove_run *run, const ferry_op *op);
ferry_prove_value ferry_prove_row(const ferry_prove_run *run, const ferry_prove_path *path,
                                  ferry_row row);

/* A value that is used as an integer. An untyped word then keeps the value that it was captured
 * with. */
ferry_prove_value ferry_prove_as_integer(const ferry_prove_run *run, ferry_prove_value value);

/* A row as a condition. */
ferry_expr ferry_prove_condition(ferry_prove_run *run, const ferry_prove_path *path, ferry_row row);

bool ferry_prove_compute(ferry_prove_run *run, ferry_prove_path *path, const ferry_op *op);

/* Loads, stores and atomics (access.c). */

bool ferry_prove_access(ferry_prove_run *run, ferry_prove_thread *thread, ferry_prove_path *path,
                        const ferry_op *op);

/* Copies local memory, where `condition` holds. */
void ferry_prove_copy_local(ferry_prove_run *run, ferry_prove_thread *thread, uint64_t to,
                            uint64_t from, uint64_t size, ferry_expr condition);

/* Lets go the lanes of a warp that wait at a shuffle, a vote or a barrier of the warp, and whose
 * partners all do. Sets `any` if there are some (warp.c). */
bool ferry_prove_warp_settle(ferry_prove_run *run, ferry_prove_thread *lanes, unsigned count,
                             bool *any);

#endif
