#include "prove/prover.h"

#include "base/system/float_mode.h"
#include "prove/execute/run.h"
#include "prove/solve/search.h"

#include <stdlib.h>

enum {
    MOST_SEARCHES = 6 /* each is on another form of goal */
};

typedef struct {
    ferry_expr_graph graph;
    const ferry_prove_task *task;
    ferry_prove_run runs[FERRY_PROVE_SIDES];
    ferry_prove_solver solver;
    ferry_prove_result result;
    unsigned searches;
    bool refuted; /* there is a candidate whose inputs are finite */
} prover;

static void search(prover *self, ferry_prove_goal goal)
{
    self->searches++;
    if (!self->task->trials) {
        return;
    }
    ferry_prove_candidate candidate;
    ferry_prove_found found =
        ferry_prove_search(&self->graph, goal, self->task->trials, &candidate);
    if (found) {
        *FERRY_APPEND(self->result.candidates, self->result.candidate_count) = candidate;
    }
    self->refuted |= found == FERRY_PROVE_FOUND_FINITE;
}

static bool is_done(const prover *self)
{
    return self->refuted || self->searches >= MOST_SEARCHES || self->graph.exhausted;
}

/* The cell of a byte that the kernel can write, or NULL. */
static const ferry_prove_cell *written_cell(const ferry_prove_area *area, uint64_t offset)
{
    uint64_t at = area->region.address % FERRY_PROVE_PAGE_BYTES + offset;
    size_t page = at / FERRY_PROVE_PAGE_BYTES;
    const ferry_prove_cell *cells = page < area->page_count ? area->pages[page] : NULL;
    return cells && cells[at % FERRY_PROVE_PAGE_BYTES].op ? &cells[at % FERRY_PROVE_PAGE_BYTES]
                                                          : NULL;
}

/* The bytes that are compared as one: a float, or else as many as are aligned and of one kind. */
static unsigned size_at(const ferry_prove_region *region, uint64_t offset)
{
    unsigned most = ferry_prove_float_size(region->contents[offset]);
    most = most ? most : sizeof(double);
    unsigned alike = 1, size = most;
    while (alike < most && offset + alike < region->size &&
           region->contents[offset + alike] == region->contents[offset]) {
        alike++;
    }
    while (size > alike || (region->address + offset) % size) {
        size /= 2;
    }
    return size;
}

/* No counterexample changes an untyped word, so the user is told if one may be the cause. */
static void find_lopsided(prover *self, ferry_prove_goal goal)
{
    ferry_expr_walk walk = {0};
    ferry_expr_walk_both(&self->graph, goal.b, goal.a, &walk);
    for (uint32_t at = walk.roots[0] + 1; at < walk.count && !self->result.lopsided; at++) {
        ferry_expr_node node = ferry_expr_at(&self->graph, walk.steps[at].expr);
        self->result.lopsided =
            node.kind == FERRY_EXPR_UNTYPED && node.region != FERRY_PROVE_ARGUMENTS;
        self->result.input_region = node.region;
        self->result.input_offset = node.offset;
    }
    free(walk.steps);
}

/* Who writes some bytes. */
typedef struct {
    ferry_prove_run *run; /* the port, unless only the original does; NULL if neither does */
    const ferry_op *op;
    bool alone; /* one kernel overwrites a byte unread, and the other leaves it */
} writer;

static writer find_writer(prover *self, uint32_t region, uint64_t offset, unsigned size)
{
    writer found = {0};
    for (uint64_t at = offset; at < offset + size; at++) {
        const ferry_prove_cell *cells[FERRY_PROVE_SIDES];
        for (size_t side = 0; side < FERRY_PROVE_SIDES; side++) {
            cells[side] = written_cell(&self->runs[side].areas[region], at);
        }
        size_t side = cells[FERRY_PROVE_PORT] ? FERRY_PROVE_PORT : FERRY_PROVE_ORIGINAL;
        if (cells[side] && !found.alone) {
            found = (writer){&self->runs[side], &self->runs[side].program->ops[cells[side]->op - 1],
                             !cells[!side] && !cells[side]->read.time};
        }
    }
    return found;
}

/* Says whether this is the first. */
static bool note_unequal(prover *self, writer by, uint32_t region, uint64_t offset,
                         const char *reason)
{
    if (self->result.obstacle) {
        return false;
    }
    ferry_prove_stop(by.run, by.op, "unequal", "%s", reason);
    self->result.in_memory = true;
    self->result.region = region;
    self->result.offset = offset;
    return true;
}

static void compare_value(prover *self, uint32_t region, uint64_t offset, unsigned size)
{
    ferry_expr_graph *graph = &self->graph;
    writer by = find_writer(self, region, offset, size);
    if (!by.run) {
        return;
    }
    ferry_expr exprs[FERRY_PROVE_SIDES];
    for (size_t side = 0; side < FERRY_PROVE_SIDES; side++) {
        ferry_prove_place place = {&self->runs[side].areas[region], offset, size};
        exprs[side] = ferry_prove_expr_of(graph, ferry_prove_peek(graph, place, false), 8 * size);
    }
    /* What the port takes for padding is no padding if the original computes it. */
    ferry_prove_content content = self->task->regions[region].contents[offset];
    if (content == FERRY_PROVE_PADDING && ferry_expr_at(graph, exprs[0]).settled) {
        return;
    }
    self->result.values++;
    bool floats = (content == FERRY_PROVE_F32 && size == sizeof(float)) ||
                  (content == FERRY_PROVE_F64 && size == sizeof(double));
    ferry_prove_goal goal = {exprs[0], exprs[1], floats};
    ferry_prove_answer answer = ferry_prove_solve(&self->solver, goal);
    if (answer != FERRY_PROVE_EQUAL &&
        note_unequal(self, by, region, offset, "the kernels' formulas are not shown to be equal")) {
        find_lopsided(self, goal);
    }
    /* The capture may have held that integer by chance. */
    if (by.alone && (content == FERRY_PROVE_INTEGER || content == FERRY_PROVE_FIXED)) {
        note_unequal(self, by, region, offset, "only one of the kernels writes an integer");
    }
    if (answer == FERRY_PROVE_OPEN && !graph->exhausted) {
        search(self, goal);
    }
}

static void compare_region(prover *self, uint32_t index)
{
    const ferry_prove_region *region = &self->task->regions[index];
    unsigned size;
    for (uint64_t offset = 0; offset < region->size && !is_done(self); offset += size) {
        size = size_at(region, offset);
        compare_value(self, index, offset, size);
        if (offset % (1 << 14) < size) {
            ferry_expr_in_time(&self->graph);
        }
    }
}

static void count_inputs(prover *self)
{
    for (ferry_expr expr = 1; expr < self->graph.count; expr++) {
        self->result.floats += ferry_expr_is(&self->graph, expr, FERRY_EXPR_INPUT);
        self->result.untyped += ferry_expr_is(&self->graph, expr, FERRY_EXPR_UNTYPED);
    }
}

/* What was found past a limit means nothing. A candidate is harmless, since it is to be run. */
static void note_limit(prover *self)
{
    ferry_prove_result *result = &self->result;
    free(result->reason);
    free(result->place);
    result->obstacle = "limit";
    result->place = NULL;
    result->in_memory = result->lopsided = false;
    switch (self->graph.exhausted) {
    case FERRY_EXPR_OUT_OF_TIME:
        result->reason = ferry_strdup("it needs more time than --time-limit gives");
        break;
    case FERRY_EXPR_OUT_OF_MEMORY:
        result->reason = ferry_strdup("it needs more memory than --memory-limit gives");
        break;
    default:
        result->reason = ferry_strdup("one condition depends on too many comparisons");
    }
}

static bool run(prover *self, ferry_prove_side side)
{
    return ferry_prove_run_launch(&self->graph, self->task, side, &self->result, &self->runs[side]);
}

/* After the port has stopped at accesses whose order matters: whether the original has none. */
static bool original_is_ordered(prover *self)
{
    ferry_prove_result result = {0};
    ferry_prove_run original = {0};
    bool ended =
        ferry_prove_run_launch(&self->graph, self->task, FERRY_PROVE_ORIGINAL, &result, &original);
    ferry_prove_run_close(&original);
    ferry_prove_result_free(&result);
    return ended && !self->graph.exhausted;
}

ferry_prove_result ferry_prove_kernels(const ferry_prove_task *task)
{
    FERRY_DEFAULT_FLOAT_MODE;
    prover self = {.task = task,
                   .solver = {.graph = &self.graph, .samples_first = task->trials > 0}};
    ferry_expr_graph_open(&self.graph, task->seconds, task->bytes);
    /* The port goes first, since a line of Rust says more of an obstacle than one of PTX. */
    bool ended = run(&self, FERRY_PROVE_PORT);
    self.result.port_races =
        !ended && ferry_same_text(self.result.obstacle, "order") && original_is_ordered(&self);
    ended = ended && run(&self, FERRY_PROVE_ORIGINAL);
    for (uint32_t i = 0; ended && i < task->region_count; i++) {
        compare_region(&self, i);
    }
    ferry_expr failing = self.runs[FERRY_PROVE_PORT].failing;
    if (failing && !self.graph.exhausted) {
        search(&self, (ferry_prove_goal){failing, FERRY_EXPR_FALSE, false});
    }
    if (self.graph.exhausted) {
        note_limit(&self);
    } else if (!self.result.obstacle && !self.result.values) {
        ferry_prove_stop(self.runs, NULL, "no-effect", "it writes nothing in this launch");
    }
    count_inputs(&self);
    for (size_t side = 0; side < FERRY_PROVE_SIDES; side++) {
        ferry_prove_run_close(&self.runs[side]);
    }
    ferry_prove_solver_free(&self.solver);
    ferry_expr_graph_close(&self.graph);
    return self.result;
}

void ferry_prove_result_free(ferry_prove_result *result)
{
    for (size_t i = 0; i < result->candidate_count; i++) {
        free(result->candidates[i].changes);
    }
    free(result->candidates);
    free(result->reason);
    free(result->place);
    *result = (ferry_prove_result){0};
}
