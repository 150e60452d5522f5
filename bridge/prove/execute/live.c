/* Which rows hold a value that may yet be read. Where paths meet, only those are merged. */
#include "prove/execute/run.h"

#include <string.h>

static void mark(uint64_t *set, ferry_row row, bool live)
{
    if (row > 0) {
        uint64_t bit = (uint64_t)1 << row % 64;
        set[row / 64] = live ? set[row / 64] | bit : set[row / 64] & ~bit;
    }
}

/* Works out the set before an op from those after it. Says whether it has grown. */
static bool update(ferry_prove_run *run, size_t at, uint64_t *set)
{
    const ferry_op *op = &run->program->ops[at];
    size_t words = run->live_words;
    const uint64_t *next = run->live + (at + 1) * words;
    for (size_t i = 0; i < words; i++) {
        set[i] = (op->leaves && !op->guard ? 0 : next[i]) |
                 (op->jumps ? run->live[op->target * words + i] : 0);
    }
    for (size_t i = 0; i < FERRY_OP_OUTPUTS && !op->guard; i++) {
        mark(set, op->out[i], false);
    }
    for (size_t i = 0; i < FERRY_OP_INPUTS; i++) {
        mark(set, op->in[i], true);
    }
    mark(set, op->guard, true);
    bool grown = memcmp(run->live + at * words, set, words * sizeof *set) != 0;
    memcpy(run->live + at * words, set, words * sizeof *set);
    return grown;
}

bool ferry_prove_find_live_rows(ferry_prove_run *run)
{
    const ferry_cpu_program *program = run->program;
    for (size_t i = 0; i < program->reach.function_count; i++) {
        size_t words = program->routines[i].rows / 64 + 1;
        run->live_words = words > run->live_words ? words : run->live_words;
    }
    /* One set follows the last op, and one more is to work in. */
    size_t count = (program->op_count + 2) * run->live_words;
    if (!ferry_expr_spend(run->graph, count * sizeof *run->live)) {
        return false;
    }
    run->live = ferry_alloc(count, sizeof *run->live);
    for (bool grown = true; grown && ferry_expr_in_time(run->graph);) {
        grown = false;
        for (size_t at = program->op_count; at-- > 0;) {
            grown |= update(run, at, run->live + count - run->live_words);
        }
    }
    return !run->graph->exhausted;
}
