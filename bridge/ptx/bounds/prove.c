/* Follows all threads of a launch through the kernel at once. Each block is visited after all that
 * lead to it, with their paths joined. */
#include "ptx/bounds/counters.h"

#include <stdlib.h>
#include <string.h>

#define NONE FERRY_PTX_BOUNDS_NONE

enum {
    MOST_SINGLE_ROUNDS = 32
};

typedef ferry_ptx_bounds_path path;

typedef struct {
    ferry_ptx_bounds_run run;
    path **waiting; /* at each block */
    /* The innermost loop that is in a trial, or NONE. A trial stays in its loop, and judges no
     * check. */
    uint32_t trial;
    ferry_ptx_check_outcome *outcomes;
} walker;

static path *copy_path(walker *self, const path *from)
{
    size_t size = sizeof *from + self->run.plan->path_registers * sizeof *from->registers;
    path *copy = ferry_ptx_solver_alloc(&self->run.solver, size);
    return from ? memcpy(copy, from, size) : copy;
}

static void join(walker *self, path *into, const path *other)
{
    const ferry_ptx_fact *paths[2] = {into->facts, other->facts};
    into->facts = ferry_ptx_fact_common(paths[0], paths[1]);
    for (size_t i = 0; i < self->run.plan->path_registers; i++) {
        ferry_ptx_bounds_value *own = &into->registers[i];
        const ferry_ptx_bounds_value *theirs = &other->registers[i];
        const ferry_ptx_linear *words[2] = {own->word, theirs->word};
        own->word = words[0] && words[1]
                        ? ferry_ptx_word_join(&self->run.solver, paths, words, &into->facts)
                        : NULL;
        if (own->condition.formula != theirs->condition.formula ||
            own->condition.negated != theirs->condition.negated) {
            own->condition = (ferry_ptx_condition){0};
        }
    }
}

static void go_to(walker *self, uint32_t block, path *arriving)
{
    if (!ferry_ptx_bounds_is_inside(self->run.plan, block, self->trial)) {
        return;
    }
    if (self->waiting[block]) {
        join(self, self->waiting[block], arriving);
    } else {
        self->waiting[block] = arriving;
    }
}

static path *take(walker *self, uint32_t block)
{
    path *taken = self->waiting[block];
    self->waiting[block] = NULL;
    return taken;
}

static void pass_check(walker *self, const ferry_ptx_bounds_block *block, path *current)
{
    if (self->trial != NONE) {
        go_to(self, block->successors[0], current);
        return;
    }
    ferry_ptx_solver *solver = &self->run.solver;
    ferry_ptx_condition passes = ferry_ptx_input_condition(&self->run, current, &block->guard);
    const ferry_ptx_fact *failing = current->facts;
    bool may_fail = ferry_ptx_condition_assume(solver, ferry_ptx_condition_not(passes), &failing);
    ferry_ptx_check_outcome *outcome = &self->outcomes[block->check];
    if (*outcome != FERRY_PTX_CHECK_MAY_FAIL) {
        *outcome = may_fail ? FERRY_PTX_CHECK_MAY_FAIL : FERRY_PTX_CHECK_PASSES;
    }
    if (!may_fail || ferry_ptx_condition_assume(solver, passes, &current->facts)) {
        go_to(self, block->successors[0], current);
    }
}

static void visit(walker *self, const ferry_ptx_bounds_block *block, path *current)
{
    ferry_ptx_solver *solver = &self->run.solver;
    for (size_t i = 0; i < block->step_count; i++) {
        ferry_ptx_bounds_step_run(&self->run, current, &block->steps[i]);
    }
    if (block->check != NONE) {
        pass_check(self, block, current);
        return;
    }
    ferry_ptx_condition guard = ferry_ptx_input_condition(&self->run, current, &block->guard);
    for (size_t i = 0; i < block->successor_count; i++) {
        ferry_ptx_condition taken = i ? ferry_ptx_condition_not(guard) : guard;
        const ferry_ptx_fact *facts = current->facts;
        if (!ferry_ptx_condition_assume(solver, taken, &facts)) {
            continue;
        }
        if (self->trial != NONE && taken.formula) {
            ferry_ptx_fact *record = ferry_ptx_fact_add(solver, facts, NULL);
            record->taken = taken.formula;
            record->negated = taken.negated;
            facts = record;
        }
        path *next = i + 1 < block->successor_count ? copy_path(self, current) : current;
        next->facts = facts;
        go_to(self, block->successors[i], next);
    }
}

static void walk_loop(walker *self, uint32_t header);

/* Visits the blocks of `loop` in a range. */
static void walk(walker *self, uint32_t loop, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end && !ferry_ptx_solver_is_spent(&self->run.solver); i++) {
        const ferry_ptx_bounds_block *block = &self->run.plan->blocks[i];
        if (self->waiting[i] && block->loop == loop) {
            visit(self, block, take(self, i));
        } else if (self->waiting[i] && block->loop == i && block->outer_loop == loop) {
            walk_loop(self, i);
        }
    }
}

/* Gives the path as it comes back to the header, or NULL. */
static path *walk_round(walker *self, uint32_t header, path *start)
{
    self->waiting[header] = start;
    walk(self, header, header, self->run.plan->blocks[header].last + 1);
    return take(self, header);
}

static void walk_loop(walker *self, uint32_t header)
{
    path *current = take(self, header);
    path *start = copy_path(self, current);
    ferry_ptx_trial trial =
        ferry_ptx_trial_begin(&self->run, &self->run.plan->blocks[header], start);
    uint32_t outer = self->trial;
    self->trial = header;
    trial.back = walk_round(self, header, start);
    self->trial = outer;

    /* A loop that halves a distance is short, and its rounds are followed one by one. */
    for (int i = 0; i < MOST_SINGLE_ROUNDS && outer == NONE && trial.back && current &&
                    ferry_ptx_trial_loses_constant(&self->run, &trial, current);
         i++) {
        current = walk_round(self, header, current);
    }
    if (current && trial.back) {
        ferry_ptx_trial_generalise(&self->run, &trial, current);
    }
    walk_round(self, header, current);
}

static void set_specials(ferry_ptx_bounds_run *run)
{
    const ferry_ptx_launch *launch = run->launch;
    for (size_t i = 0; i < 6; i++) {
        unsigned size = i < 3 ? launch->block[i] : launch->grid[i - 3];
        run->specials[FERRY_PTX_SPECIAL_THREAD + i] = ferry_ptx_linear_unknown(
            &run->solver, (ferry_ptx_interval){0, (ferry_ptx_wide)size - 1});
        run->specials[FERRY_PTX_SPECIAL_BLOCK_SIZE + i] =
            ferry_ptx_linear_constant(&run->solver, size);
    }
    run->specials[FERRY_PTX_SPECIAL_SHARED_SIZE] =
        ferry_ptx_linear_constant(&run->solver, launch->shared);
    run->specials[FERRY_PTX_SPECIAL_LANE] =
        ferry_ptx_linear_unknown(&run->solver, (ferry_ptx_interval){0, 31});
}

ferry_ptx_check_outcome *ferry_ptx_bounds_prove(const ferry_ptx_bounds *bounds,
                                                const ferry_ptx_launch *launch)
{
    walker self = {.run = {.plan = bounds, .launch = launch}, .trial = NONE};
    ferry_ptx_solver *solver = &self.run.solver;
    self.outcomes = ferry_alloc(bounds->instruction_count + 1, sizeof *self.outcomes);
    self.waiting = ferry_ptx_solver_alloc(solver, bounds->block_count * sizeof(path *));
    self.run.registers =
        ferry_ptx_solver_alloc(solver, bounds->register_count * sizeof *self.run.registers);
    set_specials(&self.run);
    self.waiting[0] = copy_path(&self, NULL);
    walk(&self, NONE, 0, (uint32_t)bounds->block_count);
    if (ferry_ptx_solver_is_spent(solver)) {
        free(self.outcomes);
        self.outcomes = NULL;
    }
    ferry_ptx_solver_free(solver);
    return self.outcomes;
}
