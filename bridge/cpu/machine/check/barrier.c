/* --check: barriers that not all threads take alike. */
#include "cpu/machine/check/check.h"

#include <stdlib.h>

static ferry_check_thread party(const char *deed, const ferry_warp *warp, unsigned lane,
                                const ferry_op *op)
{
    return (ferry_check_thread){deed, warp->block->number, ferry_warp_thread(warp, lane), op};
}

static bool report(const ferry_run *run, const char *headline, ferry_check_thread first,
                   ferry_check_thread second, const char *advice)
{
    return ferry_cpu_finding_is_new(run->program, FERRY_FINDING_BARRIER, first.op, second.op) &&
           ferry_cpu_finding_report(run, FERRY_FINDING_BARRIER, headline,
                                    (const ferry_check_thread[]){first, second}, advice);
}

static const char same_barrier[] = "Every thread of a block must reach the same barrier.";

void ferry_check_barrier_arrive(ferry_warp *warp, const ferry_op *op, unsigned lane,
                                unsigned number)
{
    ferry_check_thread *first = &warp->block->order->first_arrival[number];
    ferry_check_thread now = party("waiting:", warp, lane, op);
    bool must_agree =
        warp->block->barriers[number].needed == 0 || first->thread / FERRY_LANES == warp->index;
    if (!first->op) {
        *first = now;
    } else if (first->op != op && must_agree &&
               (first->op->order & op->order & FERRY_ORDER_ALIGNED)) {
        report(warp->run, "threads wait at different barriers", *first, now, same_barrier);
    }
}

static bool leads_to(const ferry_cpu_program *program, const ferry_op *from, const ferry_op *to)
{
    bool *seen = ferry_alloc(program->op_count, sizeof *seen);
    size_t *stack = ferry_alloc(program->op_count + 1, sizeof *stack);
    size_t depth = 0;
    for (stack[depth++] = (size_t)(from - program->ops); depth > 0;) {
        for (size_t at = stack[--depth]; !seen[at]; at++) {
            const ferry_op *op = &program->ops[at];
            seen[at] = true;
            if (op->jumps) {
                stack[depth++] = op->target;
            }
            if (op->leaves && !op->guard) {
                break;
            }
        }
    }
    bool found = seen[to - program->ops];
    free(seen);
    free(stack);
    return found;
}

/* A thread may return before a barrier. It has skipped one if it went on to touch memory in code
 * that comes only after it. */
void ferry_check_barrier_release(ferry_cpu_block *block, unsigned number)
{
    const ferry_run *run = block->worker->run;
    ferry_check_thread waiting = block->order->first_arrival[number];
    block->order->first_arrival[number].op = NULL;
    for (uint32_t index = 0; index < run->warp_count && !block->barriers[number].needed; index++) {
        FERRY_FOR_BITS(lane, ~block->warps[index].alive)
        {
            ferry_check_thread ended = party("gone past:", &block->warps[index], lane, NULL);
            ended.op = block->order->threads[ended.thread].accessed;
            if (ended.op && waiting.op && ended.op > waiting.op &&
                ferry_cpu_finding_is_new(run->program, FERRY_FINDING_BARRIER, waiting.op,
                                         ended.op) &&
                leads_to(run->program, waiting.op, ended.op) &&
                !leads_to(run->program, ended.op, waiting.op)) {
                ferry_cpu_finding_report(run, FERRY_FINDING_BARRIER, "a thread skipped a barrier",
                                         (const ferry_check_thread[]){waiting, ended},
                                         same_barrier);
            }
        }
    }
}

void ferry_check_not_a_member(ferry_warp *warp, const ferry_op *op, unsigned lane)
{
    report(warp->run, "a thread is not in the mask of its own warp instruction",
           party("by", warp, lane, op), (ferry_check_thread){0},
           "The mask must name every lane that takes part.");
}

bool ferry_check_deadlock(ferry_cpu_block *block)
{
    ferry_check_thread parties[2] = {{0}};
    FERRY_FOR_BITS(index, block->live)
    {
        const ferry_warp *warp = &block->warps[index];
        for (size_t i = 0; i < warp->path_count; i++) {
            const ferry_cpu_path *path = &warp->paths[i];
            if (!parties[1].op && path->waiting != parties[0].op) {
                parties[parties[0].op != NULL] =
                    party("waiting:", warp, __builtin_ctz(path->lanes), path->waiting);
            }
        }
    }
    return report(block->worker->run, "threads wait for others that can never arrive", parties[0],
                  parties[1], "Every thread that a barrier or a mask names must reach it.");
}
