#include "ptx/bounds/counters.h"

enum {
    MOST_DEPTH = 8 /* of the conjunctions in a loop's condition */
};

typedef ferry_ptx_wide wide;
typedef ferry_ptx_linear linear;

/* A word that is first + step * round. `first` is NULL for any other. */
typedef struct {
    const linear *first;
    wide step;
} sequence;

typedef struct {
    ferry_ptx_solver *solver;
    const uint8_t *bits; /* of each register */
    const ferry_ptx_trial *trial;
    sequence *counters;         /* for each register that the loop sets */
    const ferry_ptx_fact *ways; /* what holds on the way in */
    const linear *round;
    const ferry_ptx_fact *facts; /* what holds in each round */
} loop;

ferry_ptx_trial ferry_ptx_trial_begin(ferry_ptx_bounds_run *run,
                                      const ferry_ptx_bounds_block *header,
                                      ferry_ptx_bounds_path *path)
{
    ferry_ptx_trial trial = {header, run->solver.unknown_count, path->facts, NULL};
    for (size_t i = 0; i < header->changed_count; i++) {
        ferry_ptx_word_type type = {run->plan->register_bits[header->changed[i]], true};
        path->registers[header->changed[i]] = (ferry_ptx_bounds_value){
            .word = ferry_ptx_linear_unknown(&run->solver, ferry_ptx_word_limits(type))};
    }
    return trial;
}

/* A word of the trial, in terms of the round. */
static sequence follow(const loop *self, const linear *word, unsigned bits)
{
    const ferry_ptx_bounds_block *header = self->trial->header;
    const linear *first = word ? ferry_ptx_linear_constant(self->solver, word->constant) : NULL;
    uint64_t step = 0;
    for (size_t i = 0; first && i < word->count; i++) {
        sequence own = {&(linear){0, 1, {word->unknowns[i]}, {1}}, 0};
        if (word->unknowns[i] >= self->trial->first_unknown) {
            size_t place = word->unknowns[i] - self->trial->first_unknown;
            bool fits = place < header->changed_count && self->bits[header->changed[place]] >= bits;
            own = fits ? self->counters[place] : (sequence){0};
        }
        first = ferry_ptx_linear_add(self->solver, first, word->factors[i], own.first);
        step += (uint64_t)word->factors[i] * (uint64_t)own.step;
    }
    const linear *reduced =
        ferry_ptx_word_reduce(self->solver, ferry_ptx_linear_constant(self->solver, step), bits);
    return (sequence){ferry_ptx_word_reduce(self->solver, first, bits), reduced->constant};
}

static loop find_counters(ferry_ptx_bounds_run *run, const ferry_ptx_trial *trial,
                          const ferry_ptx_bounds_path *path)
{
    ferry_ptx_solver *solver = &run->solver;
    const ferry_ptx_bounds_block *header = trial->header;
    loop self = {solver, run->plan->register_bits, trial, .ways = path->facts,
                 .facts = path->facts};
    self.counters = ferry_ptx_solver_alloc(solver, header->changed_count * sizeof *self.counters);
    for (size_t i = 0; i < header->changed_count; i++) {
        const linear *next = trial->back->registers[header->changed[i]].word;
        if (next && next->count == 1 && next->unknowns[0] == trial->first_unknown + i &&
            next->factors[0] == 1) {
            self.counters[i] = (sequence){path->registers[header->changed[i]].word, next->constant};
        }
    }
    /* One that is set from counters is one too, if it starts in step with them. */
    for (size_t i = 0; i < header->changed_count; i++) {
        uint32_t changed = header->changed[i];
        const linear *first = path->registers[changed].word;
        if (self.counters[i].first || !first) {
            continue;
        }
        sequence next = follow(&self, trial->back->registers[changed].word, self.bits[changed]);
        const linear *before = ferry_ptx_linear_scale(solver, next.first, 1, -next.step);
        if (ferry_ptx_linear_equal(first,
                                   ferry_ptx_word_reduce(solver, before, self.bits[changed]))) {
            self.counters[i] = (sequence){first, next.step};
        }
    }
    return self;
}

bool ferry_ptx_trial_loses_constant(ferry_ptx_bounds_run *run, const ferry_ptx_trial *trial,
                                    const ferry_ptx_bounds_path *path)
{
    loop self = find_counters(run, trial, path);
    for (size_t i = 0; i < trial->header->changed_count; i++) {
        const linear *word = path->registers[trial->header->changed[i]].word;
        if (!self.counters[i].first && word && !word->count) {
            return true;
        }
    }
    return false;
}

/* Notes that round <= most. */
static void limit_rounds(loop *self, const linear *most)
{
    const linear *excess = ferry_ptx_linear_add(self->solver, self->round, -1, most);
    self->facts = ferry_ptx_fact_add(self->solver, self->facts, excess);
}

/* The loop goes on only while the two differ. They meet if the step divides their distance. */
static void limit_by_meeting(loop *self, sequence left, sequence right, unsigned bits)
{
    ferry_ptx_solver *solver = self->solver;
    wide step = left.step - right.step;
    const linear *gap = step > 0 ? ferry_ptx_linear_add(solver, right.first, -1, left.first)
                                 : ferry_ptx_linear_add(solver, left.first, -1, right.first);
    step = step < 0 ? -step : step;
    const linear *distance = ferry_ptx_word_exact_number(
        solver, self->ways, gap, (ferry_ptx_word_type){(uint8_t)bits, false});
    const linear *rounds = step ? ferry_ptx_word_divide(solver, self->ways, distance, step) : NULL;
    if (ferry_ptx_linear_equal(distance, ferry_ptx_linear_scale(solver, rounds, step, 0))) {
        limit_rounds(self, rounds);
        wide most = ferry_ptx_linear_range(solver, self->ways, rounds).high;
        limit_rounds(self, ferry_ptx_linear_constant(solver, most));
    }
}

/* Whether a number still fits its type after so many rounds. */
static bool stays_in_type(const loop *self, const linear *first, wide step, wide rounds,
                          ferry_ptx_word_type type)
{
    ferry_ptx_interval limits = ferry_ptx_word_limits(type);
    wide room = step > 0 ? limits.high - step * rounds : step * rounds - limits.low;
    return !step ||
           ferry_ptx_linear_at_most(self->solver, self->ways, step > 0 ? 1 : -1, first, room);
}

/* The loop goes on only while left + margin <= right. */
static void limit_by_order(loop *self, sequence left, sequence right, int margin,
                           ferry_ptx_word_type type)
{
    ferry_ptx_solver *solver = self->solver;
    const linear *low = ferry_ptx_word_exact_number(solver, self->ways, left.first, type);
    const linear *high = ferry_ptx_word_exact_number(solver, self->ways, right.first, type);
    const linear *excess =
        ferry_ptx_linear_scale(solver, ferry_ptx_linear_add(solver, low, -1, high), 1, margin);
    wide step = left.step - right.step;
    if (!excess || step <= 0) {
        return;
    }
    wide room = -ferry_ptx_linear_range(solver, self->ways, excess).low;
    wide most = room < 0 ? 0 : room / step + 1;
    if (most > FERRY_PTX_POWER(62) || !stays_in_type(self, low, left.step, most, type) ||
        !stays_in_type(self, high, right.step, most, type)) {
        return;
    }
    limit_rounds(self, ferry_ptx_linear_constant(solver, most));
    /* The round before passed the test. For the first round, that is left to a guard. */
    const linear *before = ferry_ptx_linear_scale(solver, excess, 1, -step);
    if (ferry_ptx_linear_at_most(solver, self->ways, 1, before, 0)) {
        self->facts = ferry_ptx_fact_add(solver, self->facts,
                                         ferry_ptx_linear_add(solver, before, step, self->round));
    }
}

/* Uses a condition that holds whenever the loop goes on. */
static void limit_by(loop *self, ferry_ptx_condition needed, size_t depth)
{
    const ferry_ptx_formula *formula = needed.formula;
    if (!formula || depth > MOST_DEPTH) {
        return;
    }
    if (formula->kind == FERRY_PTX_FORMULA_BOTH && !needed.negated) {
        limit_by(self, formula->parts[0], depth + 1);
        limit_by(self, formula->parts[1], depth + 1);
    }
    bool differs = formula->kind == FERRY_PTX_FORMULA_EQUAL && needed.negated;
    if (!differs && formula->kind != FERRY_PTX_FORMULA_LESS) {
        return;
    }
    sequence left = follow(self, formula->left, formula->type.bits);
    sequence right = follow(self, formula->right, formula->type.bits);
    if (differs) {
        limit_by_meeting(self, left, right, formula->type.bits);
    } else if (needed.negated) {
        limit_by_order(self, right, left, 0, formula->type);
    } else {
        limit_by_order(self, left, right, 1, formula->type);
    }
}

void ferry_ptx_trial_generalise(ferry_ptx_bounds_run *run, const ferry_ptx_trial *trial,
                                ferry_ptx_bounds_path *path)
{
    loop self = find_counters(run, trial, path);
    /* No kernel runs longer. */
    self.round =
        ferry_ptx_linear_unknown(self.solver, (ferry_ptx_interval){0, FERRY_PTX_POWER(62)});
    for (const ferry_ptx_fact *fact = trial->back->facts; fact && fact != trial->facts;
         fact = fact->earlier) {
        limit_by(&self, (ferry_ptx_condition){fact->taken, fact->negated}, 0);
    }
    path->facts = self.facts;
    ferry_ptx_interval rounds = ferry_ptx_linear_rough_range(self.solver, self.facts, self.round);
    ferry_ptx_unknown *round = &self.solver->unknowns[self.round->unknowns[0]];
    *round = (ferry_ptx_unknown){.range = {0, rounds.high}, .narrowed = {0, rounds.high}};
    for (size_t i = 0; i < trial->header->changed_count; i++) {
        const sequence *counter = &self.counters[i];
        path->registers[trial->header->changed[i]] = (ferry_ptx_bounds_value){
            .word = ferry_ptx_linear_add(self.solver, counter->first, counter->step, self.round)};
    }
}
