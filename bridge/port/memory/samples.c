/* For each launch and access, a random walk goes through the threads and counters that pass the
 * access's guards. Half of its moves go as far as the guards allow, since rules fail at the edges.
 */
#include "port/memory/samples.h"

#include "port/rust/syntax.h"

#include <stdlib.h>
#include <string.h>

enum {
    LAUNCHES_TRIED = 32,
    LAUNCHES_WANTED = 8,
    LAUNCHES_NEEDED = 3,
    LEAST_PARAMETER = 6,
    PARAMETER_RANGE = 12,
    GREAT_PARAMETER = 256, /* is added to some, in every other launch */
    SAMPLES_A_LAUNCH = 1000,
    LEAST_SAMPLES_AN_ACCESS = 48, /* more than the probes make */
    STARTS_TRIED = 600,
    GREATEST_COUNTER = 1 << 12,
    WARP = 32,
    MANY_BLOCKS = 1024,
    MOST_ROUNDS = 3, /* of a grid-stride loop */
    MOST_VARIABLES = 32,
    MOST_PROBED = 8
};

static const unsigned FREE = FERRY_ATOM_COUNTER | FERRY_ATOM_UNKNOWN;

typedef struct {
    int64_t thread[3], block[3];
} coordinates;

typedef struct {
    int64_t element;
    coordinates by;
    bool is_written;
} sample;

typedef struct {
    uint64_t seed;
    bool has_great_parameters;
    coordinates size;
    sample *samples;
    size_t count;
} launch;

struct ferry_memory_samples {
    launch launches[LAUNCHES_WANTED];
    size_t count;
};

/* Where a walk is. `variables` are the atoms of one access that it can set. */
typedef struct {
    const launch *in;
    coordinates at;
    const ferry_atom *variables[MOST_VARIABLES];
    int64_t values[MOST_VARIABLES]; /* of a cyclic coordinate, its round */
    size_t count;
} point;

static uint64_t mix(uint64_t x)
{
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
    return (x ^ x >> 29) * 0xbf58476d1ce4e5b9 >> 16;
}

static int64_t below(uint64_t *state, int64_t limit)
{
    return (int64_t)(mix(++*state) % (uint64_t)limit);
}

static int64_t number_in(const coordinates *size, const coordinates *at, const ferry_atom *atom)
{
    unsigned axis = atom->axis;
    return atom->kind == FERRY_ATOM_THREAD ? at->thread[axis]
           : atom->kind == FERRY_ATOM_BLOCK
               ? at->block[axis]
               : at->block[axis] * size->thread[axis] + at->thread[axis];
}

static int64_t extent_in(const coordinates *size, const ferry_atom *atom)
{
    return (atom->kind == FERRY_ATOM_BLOCK ? 1 : size->thread[atom->axis]) *
           (atom->kind == FERRY_ATOM_THREAD ? 1 : size->block[atom->axis]);
}

static int64_t evaluate(const point *self, const ferry_poly *poly);

static int64_t value_of(const point *self, const ferry_atom *atom)
{
    const coordinates *size = &self->in->size;
    int64_t own = 0;
    for (size_t i = 0; i < self->count && (atom->kind & FREE || atom->is_cyclic); i++) {
        own = self->variables[i] == atom ? self->values[i] : own;
    }
    if (atom->kind & FERRY_ATOM_COORDINATES) {
        return number_in(size, &self->at, atom) + own * extent_in(size, atom);
    }
    if (atom->kind & FERRY_ATOM_SIZES) {
        return (atom->kind == FERRY_ATOM_BLOCK_SIZE ? size->thread : size->block)[atom->axis];
    }
    if (atom->dividend) {
        int64_t divisor = evaluate(self, atom->divisor);
        return divisor > 0 ? evaluate(self, atom->dividend) / divisor : 0;
    }
    if (atom->kind & FREE) {
        return own;
    }
    uint64_t bits = mix(self->in->seed + atom->id);
    bool is_great = self->in->has_great_parameters && bits / PARAMETER_RANGE % 3;
    return LEAST_PARAMETER + (int64_t)(bits % PARAMETER_RANGE) + (is_great ? GREAT_PARAMETER : 0);
}

/* It wraps, as only an absurd example can. */
static int64_t evaluate(const point *self, const ferry_poly *poly)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < poly->count; i++) {
        uint64_t product = (uint64_t)poly->terms[i].coefficient;
        for (size_t k = 0; k < poly->terms[i].degree; k++) {
            product *= (uint64_t)value_of(self, poly->terms[i].factors[k]);
        }
        sum += product;
    }
    return (int64_t)sum;
}

static bool passes(const point *self, const ferry_flow_guard *guard)
{
    while (guard && (!guard->at_least_zero || evaluate(self, guard->at_least_zero) >= 0)) {
        guard = guard->outer;
    }
    return !guard;
}

static void find_variables(point *self, const ferry_poly *poly)
{
    for (size_t i = 0; poly && i < poly->count; i++) {
        for (size_t k = 0; k < poly->terms[i].degree; k++) {
            const ferry_atom *atom = poly->terms[i].factors[k];
            bool is_new = atom->kind & (FREE | FERRY_ATOM_COORDINATES) && !atom->dividend;
            for (size_t known = 0; known < self->count; known++) {
                is_new &= self->variables[known] != atom;
            }
            if (is_new && self->count < MOST_VARIABLES) {
                self->variables[self->count++] = atom;
            }
            find_variables(self, atom->dividend);
        }
    }
}

static int64_t greatest_of(const point *self, const ferry_atom *atom)
{
    return atom->kind & FREE
               ? GREATEST_COUNTER
               : extent_in(&self->in->size, atom) * (atom->is_cyclic ? MOST_ROUNDS : 1) - 1;
}

static void set(point *self, size_t variable, int64_t value)
{
    const ferry_atom *atom = self->variables[variable];
    if (atom->kind & FREE) {
        self->values[variable] = value;
        return;
    }
    int64_t extent = extent_in(&self->in->size, atom), own = value % extent;
    int64_t threads = self->in->size.thread[atom->axis];
    self->values[variable] = value / extent;
    if (atom->kind != FERRY_ATOM_BLOCK) {
        self->at.thread[atom->axis] = own % threads;
    }
    if (atom->kind != FERRY_ATOM_THREAD) {
        self->at.block[atom->axis] = atom->kind == FERRY_ATOM_BLOCK ? own : own / threads;
    }
}

/* Looks ever farther from zero. */
static bool start(point *self, const ferry_flow_guard *guards, uint64_t *random)
{
    for (int64_t trial = 0; trial < STARTS_TRIED; trial++) {
        for (size_t i = 0; i < self->count; i++) {
            int64_t value = below(random, 1 + below(random, 1 + trial / 4));
            set(self, i, value % (greatest_of(self, self->variables[i]) + 1));
        }
        if (passes(self, guards)) {
            return true;
        }
    }
    return false;
}

/* Moves one variable towards `goal`, by bisection if the guards do not let it get there. */
static void move(point *self, size_t variable, int64_t goal, const ferry_flow_guard *guards)
{
    int64_t good = value_of(self, self->variables[variable]), bad = goal;
    for (int64_t next = goal; next != good; next = good + (bad - good) / 2) {
        set(self, variable, next);
        *(passes(self, guards) ? &good : &bad) = next;
    }
    set(self, variable, good);
}

static void step(point *self, const ferry_flow_guard *guards, uint64_t *random)
{
    size_t variable = (size_t)below(random, (int64_t)self->count);
    int64_t way = below(random, 4);
    move(self, variable, way ? greatest_of(self, self->variables[variable]) : 0, guards);
    if (way > 1) {
        int64_t far = value_of(self, self->variables[variable]);
        move(self, variable, below(random, way == 2 || far < 2 ? far + 1 : 3), guards);
    }
}

static void record(launch *in, const point *at, const ferry_flow_access *access)
{
    in->samples[in->count++] =
        (sample){evaluate(at, access->index), at->at, access->use & FERRY_FLOW_WRITTEN};
}

/* Goes `distance` along one variable, or as far as can be. Gives how far the index has moved. */
static int64_t advance(point *at, const ferry_flow_access *access, size_t variable,
                       int64_t distance)
{
    const ferry_atom *atom = at->variables[variable];
    int64_t before = evaluate(at, access->index), goal = value_of(at, atom) + distance;
    move(at, variable, goal < greatest_of(at, atom) ? goal : greatest_of(at, atom), access->guards);
    return evaluate(at, access->index) - before;
}

/* Chance seldom finds two ways to one element. So this takes one step along a variable, and tries
 * to close that gap with the others, the longest stride first. */
static void probe(launch *in, const point *at, const ferry_flow_access *access, size_t count,
                  size_t stepped)
{
    point low = *at, high = *at;
    int64_t gap = advance(&high, access, stepped, 1), strides[MOST_PROBED];
    for (size_t i = 0; i < count; i++) {
        point moved = *at;
        strides[i] = i == stepped ? 0 : advance(&moved, access, i, 1);
    }
    for (size_t round = 0; round < count && gap > 0; round++) {
        size_t longest = 0;
        for (size_t i = 0; i < count; i++) {
            longest = llabs(strides[i]) > llabs(strides[longest]) ? i : longest;
        }
        int64_t stride = strides[longest];
        if (stride) {
            gap -= llabs(advance(stride > 0 ? &low : &high, access, longest, gap / llabs(stride)));
        }
        strides[longest] = 0;
    }
    record(in, &low, access);
    record(in, &high, access);
}

/* Whether an equality holds it to one value. */
static bool is_pinned(const ferry_atom *atom, const ferry_flow_guard *guard)
{
    for (; guard && guard->outer; guard = guard->outer) {
        const ferry_poly *fact = guard->at_least_zero;
        if (ferry_poly_is(ferry_poly_add(fact, guard->outer->at_least_zero), 0) &&
            ferry_poly_coefficient(fact, atom)->count) {
            return true;
        }
    }
    return false;
}

/* Whether the access was made, and each counter of its index has moved if it ever can. */
static bool walk(launch *in, const ferry_flow_access *access, size_t steps, uint64_t *random)
{
    point self = {.in = in};
    find_variables(&self, access->index);
    size_t in_index = self.count, end = in->count + steps;
    for (const ferry_flow_guard *guard = access->guards; guard; guard = guard->outer) {
        find_variables(&self, guard->at_least_zero);
    }
    if (!start(&self, access->guards, random)) {
        return false;
    }
    size_t probed = in_index < MOST_PROBED ? in_index : MOST_PROBED;
    for (size_t i = 0; i < probed; i++) {
        probe(in, &self, access, probed, i);
    }
    const point first = self;
    bool has_moved[MOST_VARIABLES];
    for (size_t i = 0; i < in_index; i++) {
        has_moved[i] =
            !(self.variables[i]->kind & FREE) || is_pinned(self.variables[i], access->guards);
    }
    while (in->count < end) {
        record(in, &self, access);
        for (size_t i = 0; i < in_index; i++) {
            has_moved[i] |= self.values[i] != first.values[i];
        }
        if (self.count) {
            step(&self, access->guards, random);
        }
    }
    return !memchr(has_moved, false, in_index);
}

static int by_element(const void *a, const void *b)
{
    const sample *left = a, *right = b;
    return (left->element > right->element) - (left->element < right->element);
}

/* Finds two threads that write one element. */
static bool find_clash(launch *in, coordinates clash[2])
{
    qsort(in->samples, in->count, sizeof *in->samples, by_element);
    const sample *last = NULL;
    for (const sample *next = in->samples; next < in->samples + in->count; next++) {
        if (next->is_written && last && last->element == next->element &&
            memcmp(&last->by, &next->by, sizeof next->by) != 0) {
            clash[0] = last->by;
            clash[1] = next->by;
            return true;
        }
        last = next->is_written ? next : last;
    }
    return false;
}

/* Halves the launch along the coordinate in which the two are farthest apart, if it can. */
static bool shrink(const ferry_flow *flow, coordinates *size, const coordinates clash[2])
{
    int64_t *extent = NULL, farthest = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        int64_t threads = llabs(clash[0].thread[axis] - clash[1].thread[axis]);
        int64_t blocks = llabs(clash[0].block[axis] - clash[1].block[axis]);
        if (threads > farthest && !flow->assumed_block[axis]) {
            extent = &size->thread[axis];
            farthest = threads;
        }
        if (blocks > farthest) {
            extent = &size->block[axis];
            farthest = blocks;
        }
    }
    if (extent) {
        *extent = farthest < *extent / 2 ? farthest : (*extent + 1) / 2;
    }
    return extent != NULL;
}

static bool is_guarded(const ferry_memory_plan *plan, unsigned axis)
{
    point mentioned = {0};
    for (const ferry_flow_guard *guard = plan->accesses[0]->guards; guard; guard = guard->outer) {
        find_variables(&mentioned, guard->at_least_zero);
    }
    bool found = false;
    for (size_t i = 0; i < mentioned.count; i++) {
        const ferry_atom *atom = mentioned.variables[i];
        found |= atom->kind & (FERRY_ATOM_BLOCK | FERRY_ATOM_GLOBAL) && atom->axis == axis;
    }
    return found;
}

/* There are many blocks only where a guard may hold them back, since a clash is harder to find in a
 * large launch. */
static coordinates random_size(const ferry_flow *flow, const ferry_memory_plan *plan,
                               uint64_t *random)
{
    coordinates size;
    for (unsigned axis = 0; axis < 3; axis++) {
        int64_t threads = (axis ? 2 : WARP) << below(random, 4);
        size.thread[axis] = flow->assumed_block[axis] ? flow->assumed_block[axis] : threads;
        size.block[axis] =
            is_guarded(plan, axis) && below(random, 2) ? MANY_BLOCKS : 2 + below(random, 2);
    }
    return size;
}

/* Fills in the samples of a launch, which may shrink. False if two threads write one element even
 * so. */
static bool run(const ferry_flow *flow, const ferry_memory_plan *plan, launch *in, bool *is_covered,
                uint64_t *random)
{
    size_t steps = LEAST_SAMPLES_AN_ACCESS + SAMPLES_A_LAUNCH / plan->access_count;
    if (!in->samples) {
        in->samples = ferry_rs_alloc(plan->access_count * steps, sizeof *in->samples);
    }
    coordinates clash[2];
    do {
        in->count = 0;
        for (size_t i = 0; i < plan->access_count; i++) {
            is_covered[i] = walk(in, plan->accesses[i], steps, random);
        }
        if (!find_clash(in, clash)) {
            return in->count > 0;
        }
    } while (shrink(flow, &in->size, clash));
    return false;
}

ferry_memory_samples *ferry_memory_sample(const ferry_flow *flow, const ferry_memory_plan *plan)
{
    size_t count = plan->access_count;
    ferry_memory_samples *all = ferry_rs_alloc(1, sizeof *all);
    bool *is_covered = ferry_rs_alloc(2 * count, sizeof(bool)), *was_covered = is_covered + count;
    uint64_t random = 0;
    for (size_t trial = 0; trial < LAUNCHES_TRIED && all->count < LAUNCHES_WANTED; trial++) {
        launch *in = &all->launches[all->count];
        in->seed = mix(++random);
        in->has_great_parameters = trial % 2;
        in->size = random_size(flow, plan, &random);
        if (run(flow, plan, in, is_covered, &random)) {
            all->count++;
            for (size_t i = 0; i < count; i++) {
                was_covered[i] |= is_covered[i];
            }
        }
    }
    return all->count >= LAUNCHES_NEEDED && !memchr(was_covered, false, count) ? all : NULL;
}

/* The rule of Layout::owned, for the coordinates that the steps name. */
static bool agrees(const launch *in, const ferry_memory_owners *owners)
{
    const point uniform = {.in = in};
    int64_t first = evaluate(&uniform, owners->first);
    int64_t sizes[FERRY_MEMORY_MAX_STEPS], weights[FERRY_MEMORY_MAX_STEPS];
    for (size_t i = 0; i < owners->count; i++) {
        sizes[i] = evaluate(&uniform, owners->steps[i].size);
        weights[i] = owners->steps[i].owner ? evaluate(&uniform, owners->steps[i].weight) : 0;
        if (sizes[i] <= 0) {
            return false;
        }
    }
    for (const sample *next = in->samples; next < in->samples + in->count; next++) {
        int64_t rest = next->element - first, numbers[3][FERRY_ATOM_GLOBAL + 1] = {0};
        if (rest < 0) {
            return false;
        }
        for (size_t i = owners->count; i--; rest %= sizes[i]) {
            const ferry_atom *owner = owners->steps[i].owner;
            if (owner) {
                numbers[owner->axis][owner->kind] += rest / sizes[i] * weights[i];
            }
        }
        for (size_t i = 0; i < owners->count; i++) {
            const ferry_atom *owner = owners->steps[i].owner;
            int64_t number = owner ? numbers[owner->axis][owner->kind] : 0;
            number =
                owners->steps[i].is_cyclic && owner ? number % extent_in(&in->size, owner) : number;
            if (owner && number != number_in(&in->size, &next->by, owner)) {
                return false;
            }
        }
    }
    return true;
}

bool ferry_memory_samples_agree(const ferry_memory_samples *samples,
                                const ferry_memory_owners *owners)
{
    bool all = true;
    for (size_t i = 0; all && i < samples->count; i++) {
        all = agrees(&samples->launches[i], owners);
    }
    return all;
}

bool ferry_memory_samples_order(const ferry_memory_samples *samples, const ferry_poly *less,
                                const ferry_poly *more)
{
    bool found = false;
    for (size_t i = 0; !found && i < samples->count; i++) {
        const point uniform = {.in = &samples->launches[i]};
        found = evaluate(&uniform, less) < evaluate(&uniform, more);
    }
    return found;
}
