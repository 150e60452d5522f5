/* One thread: its paths, which fork and meet, and its calls. */
#include "cpu/machine/decode/decode.h"
#include "cpu/machine/isa/call.h"
#include "prove/execute/run.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FORKS = 256, /* so a loop that data may leave early can have about so many turns */
    STEPS_A_CHECK = 1 << 16
};

static ferry_prove_frame *top_frame(ferry_prove_thread *thread)
{
    return &thread->frames[thread->frame_count - 1];
}

static size_t row_bytes(const ferry_prove_frame *frame)
{
    return frame->routine->rows * sizeof(ferry_prove_value);
}

/* Its rows are not set. */
static ferry_prove_path *add_path(ferry_prove_run *run, ferry_prove_frame *frame,
                                  ferry_prove_path path)
{
    if (frame->path_count == frame->path_room) {
        frame->path_room = 2 * frame->path_room + 2;
        frame->paths = ferry_resize(frame->paths, frame->path_room, sizeof *frame->paths);
    }
    ferry_expr_spend(run->graph, row_bytes(frame));
    path.rows = ferry_resize(NULL, frame->routine->rows, sizeof *path.rows);
    frame->paths[frame->path_count] = path;
    return &frame->paths[frame->path_count++];
}

static void drop_path(ferry_prove_run *run, ferry_prove_frame *frame, ferry_prove_path *path)
{
    run->graph->bytes_left += row_bytes(frame);
    free(path->rows);
    *path = frame->paths[--frame->path_count];
}

static void push_frame(ferry_prove_run *run, ferry_prove_thread *thread,
                       const ferry_routine *routine, uint32_t stack, ferry_prove_path from)
{
    ferry_prove_frame *frame = &thread->frames[thread->frame_count++];
    *frame = (ferry_prove_frame){routine, stack, .returned = FERRY_EXPR_FALSE};
    from.op = routine->entry;
    ferry_prove_path *path = add_path(run, frame, from);
    /* A condition reads one bit of this. Anything wider gets new undefined bits at each use. */
    ferry_prove_value undefined = {0, ferry_expr_undefined(run->graph, 1)};
    for (uint32_t i = 0; i < routine->rows; i++) {
        path->rows[i] = undefined;
    }
}

static void pop_frame(ferry_prove_run *run, ferry_prove_thread *thread)
{
    ferry_prove_frame *frame = top_frame(thread);
    while (frame->path_count) {
        drop_path(run, frame, frame->paths);
    }
    free(frame->paths);
    thread->frame_count--;
}

void ferry_prove_thread_start(ferry_prove_run *run, ferry_prove_thread *thread, unsigned index)
{
    thread->index = index;
    thread->local = (ferry_prove_area){.per_thread = true};
    push_frame(run, thread, run->program->routines, 0,
               (ferry_prove_path){.condition = FERRY_EXPR_TRUE});
}

void ferry_prove_thread_end(ferry_prove_run *run, ferry_prove_thread *thread)
{
    while (thread->frame_count) {
        pop_frame(run, thread);
    }
    ferry_prove_area_clear(run->graph, &thread->local);
}

ferry_prove_path *ferry_prove_thread_waiting(ferry_prove_thread *thread)
{
    ferry_prove_path *path = thread->frame_count ? top_frame(thread)->paths : NULL;
    return path && path->waiting ? path : NULL;
}

static bool is_undefined(const ferry_expr_graph *graph, ferry_prove_value value)
{
    return value.expr && ferry_expr_is(graph, value.expr, FERRY_EXPR_UNDEFINED);
}

/* Rows are not typed, so the wider value decides. A constant has all 64 bits. */
static ferry_prove_value merge_row(ferry_expr_graph *graph, ferry_expr condition,
                                   ferry_prove_value a, ferry_prove_value b)
{
    if (a.expr == b.expr && a.bits == b.bits) {
        return a;
    }
    unsigned left = a.expr && !is_undefined(graph, a) ? ferry_expr_bits(graph, a.expr) : 0;
    unsigned right = b.expr && !is_undefined(graph, b) ? ferry_expr_bits(graph, b.expr) : 0;
    unsigned bits = left > right ? left : right ? right : 64;
    ferry_expr yes = ferry_prove_expr_of(graph, a, bits);
    return ferry_prove_value_of(
        graph, ferry_expr_select(graph, condition, yes, ferry_prove_expr_of(graph, b, bits)));
}

static void merge(ferry_prove_run *run, ferry_prove_frame *frame, ferry_prove_path *kept,
                  ferry_prove_path *other)
{
    ferry_expr_graph *graph = run->graph;
    ferry_expr either = ferry_expr_or(graph, kept->condition, other->condition);
    ferry_expr which = ferry_expr_restrict(graph, kept->condition, either);
    const uint64_t *live = run->live + kept->op * run->live_words;
    for (uint32_t i = 1; i < frame->routine->rows; i++) {
        if (live[i / 64] >> i % 64 & 1) {
            kept->rows[i] = merge_row(graph, which, kept->rows[i], other->rows[i]);
        }
    }
    unsigned forks = kept->forks < other->forks ? kept->forks : other->forks;
    kept->forks = forks && either != FERRY_EXPR_TRUE ? forks - 1 : 0;
    kept->condition = either;
    drop_path(run, frame, other);
}

/* Merges paths that have met. Gives the one that is furthest behind and does not wait, or NULL. */
static ferry_prove_path *next_path(ferry_prove_run *run, ferry_prove_frame *frame)
{
    for (size_t i = 0; i < frame->path_count; i++) {
        for (size_t k = frame->path_count - 1; k > i; k--) {
            if (frame->paths[k].op == frame->paths[i].op &&
                frame->paths[k].waiting == frame->paths[i].waiting) {
                merge(run, frame, &frame->paths[i], &frame->paths[k]);
            }
        }
    }
    ferry_prove_path *behind = NULL;
    for (ferry_prove_path *path = frame->paths; path < frame->paths + frame->path_count; path++) {
        behind = !path->waiting && (!behind || path->op < behind->op) ? path : behind;
    }
    return behind;
}

/* Gives the path on which the op's guard holds, or NULL. One on which it does not goes on. */
static ferry_prove_path *pass_guard(ferry_prove_run *run, ferry_prove_frame *frame,
                                    ferry_prove_path *path, const ferry_op *op)
{
    ferry_expr_graph *graph = run->graph;
    ferry_expr guard = ferry_prove_condition(run, path, op->guard);
    guard = op->guard_flip ? ferry_expr_not(graph, guard) : guard;
    ferry_expr taken = ferry_expr_and(graph, path->condition, guard);
    if (taken == path->condition) {
        return path;
    }
    path->op++;
    if (taken == FERRY_EXPR_FALSE) {
        return NULL;
    }
    path->condition = ferry_expr_and(graph, path->condition, ferry_expr_not(graph, guard));
    path->forks++;
    const ferry_prove_value *rows = path->rows;
    path = add_path(run, frame, (ferry_prove_path){path->op - 1, taken, path->forks, false, NULL});
    memcpy(path->rows, rows, row_bytes(frame));
    return path;
}

static uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static bool enter(ferry_prove_run *run, ferry_prove_thread *thread, ferry_prove_path *path,
                  const ferry_op *op)
{
    ferry_prove_frame *caller = top_frame(thread);
    if (thread->frame_count == FERRY_PROVE_MOST_FRAMES) {
        return ferry_prove_stop(run, op, "loop", "calls nest more than %d deep",
                                FERRY_PROVE_MOST_FRAMES);
    }
    const ferry_routine *callee = &run->program->routines[op->target];
    const ferry_ptx_function *function = callee->function->ptx;
    uint32_t stack = caller->stack + caller->routine->frame_bytes;
    ferry_cpu_call call = ferry_cpu_call_parts(op->source);
    for (size_t i = 0; i < call.argument_count; i++) {
        ferry_ptx_slot slot = function->slots[function->result_count + i];
        ferry_prove_copy_local(run, thread, stack + slot.offset,
                               caller->stack + call.arguments[i].value,
                               smaller(slot.size, call.arguments[i].index), path->condition);
    }
    caller->calling = path - caller->paths;
    push_frame(run, thread, callee, stack, *path);
    return true;
}

/* Once no path is left in a call, those that returned go on as one. */
static void leave(ferry_prove_run *run, ferry_prove_thread *thread)
{
    ferry_prove_frame callee = *top_frame(thread);
    pop_frame(run, thread);
    if (!thread->frame_count) {
        return;
    }
    ferry_prove_frame *caller = top_frame(thread);
    ferry_prove_path *path = &caller->paths[caller->calling];
    if (callee.returned == FERRY_EXPR_FALSE) {
        drop_path(run, caller, path);
        return;
    }
    ferry_cpu_call call = ferry_cpu_call_parts(run->program->ops[path->op].source);
    for (size_t i = 0; i < call.result_count; i++) {
        ferry_ptx_slot slot = callee.routine->function->ptx->slots[i];
        ferry_prove_copy_local(run, thread, caller->stack + call.results[i].value,
                               callee.stack + slot.offset,
                               smaller(slot.size, call.results[i].index), callee.returned);
    }
    path->condition = callee.returned;
    path->op++;
}

static bool stop_fault(ferry_prove_run *run, const ferry_prove_path *path, const ferry_op *op)
{
    run->failing = path->condition;
    return ferry_prove_stop(run, op, "fault", "%s a panic, a failed assertion or a trap",
                            path->condition == FERRY_EXPR_TRUE ? "there is" : "data may lead to");
}

static bool execute(ferry_prove_run *run, ferry_prove_thread *thread, ferry_prove_path *path,
                    const ferry_op *op)
{
    ferry_prove_frame *frame = top_frame(thread);
    switch ((ferry_role)op->role) {
    case FERRY_ROLE_SHAPE:
        path->rows[op->out[0]] = (ferry_prove_value){
            ferry_special_value(op, &run->task->launch, run->block, thread->index, frame->stack),
            0};
        path->op++;
        return true;
    case FERRY_ROLE_LOAD:
    case FERRY_ROLE_STORE:
    case FERRY_ROLE_ATOMIC:
        path->op++;
        return ferry_prove_access(run, thread, path, op);
    case FERRY_ROLE_FENCE: /* it is given no credit for ordering anything */
        path->op++;
        return true;
    case FERRY_ROLE_JUMP:
        if (op->target <= path->op && path->forks > MOST_FORKS) {
            return ferry_prove_stop(run, op, "loop", "a loop's count depends on data");
        }
        path->op = op->target;
        return true;
    case FERRY_ROLE_CALL:
        return enter(run, thread, path, op);
    case FERRY_ROLE_RETURN:
        frame->returned = ferry_expr_or(run->graph, frame->returned, path->condition);
        drop_path(run, frame, path);
        return true;
    case FERRY_ROLE_EXIT:
        drop_path(run, frame, path);
        return true;
    case FERRY_ROLE_FAULT:
        return stop_fault(run, path, op);
    case FERRY_ROLE_BARRIER:
    case FERRY_ROLE_COLLECTIVE:
        path->waiting = true;
        return true;
    case FERRY_ROLE_SERVICE:
        return ferry_prove_stop(run, op, "unsupported", "it may call printf, malloc or free");
    default:
        return ferry_prove_stop_unsupported(run, op);
    }
}

static bool step(ferry_prove_run *run, ferry_prove_thread *thread, ferry_prove_path *path)
{
    const ferry_op *op = &run->program->ops[path->op];
    if (op->guard && !(path = pass_guard(run, top_frame(thread), path, op))) {
        return true;
    }
    ferry_prove_plan *plan = &run->plans[path->op];
    if (!plan->action) {
        *plan = ferry_prove_plan_op(run, op);
    }
    switch (plan->action) {
    case FERRY_PROVE_EXECUTE:
        return execute(run, thread, path, op);
    case FERRY_PROVE_PANIC:
        return stop_fault(run, path, op);
    case FERRY_PROVE_UNSUPPORTED:
        return ferry_prove_stop_unsupported(run, op);
    default:
        path->op++;
        return ferry_prove_compute(run, path, op);
    }
}

bool ferry_prove_thread_run(ferry_prove_run *run, ferry_prove_thread *thread)
{
    while (thread->frame_count) {
        ferry_prove_frame *frame = top_frame(thread);
        ferry_prove_path *path = next_path(run, frame);
        if (!frame->path_count) {
            leave(run, thread);
        } else if (!path) {
            return frame->paths->condition == FERRY_EXPR_TRUE ||
                   ferry_prove_stop(
                       run, &run->program->ops[frame->paths->op], "barrier",
                       "data decides whether a thread comes to a barrier or a shuffle");
        } else if (!step(run, thread, path)) {
            return false;
        }
        if (run->graph->exhausted ||
            (++run->steps % STEPS_A_CHECK == 0 && !ferry_expr_in_time(run->graph))) {
            return false;
        }
    }
    ferry_prove_thread_end(run, thread);
    return true;
}
