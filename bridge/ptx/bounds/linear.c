#include "ptx/bounds/linear.h"

#include <stdlib.h>
#include <string.h>

enum {
    FACTOR_BITS = 56,
    CONSTANT_BITS = 66,
    CHUNK_BYTES = 16 << 10,
    MOST_FACTS_USED = 6, /* for one bound */
    MOST_WORK = 1 << 19
};

typedef ferry_ptx_wide wide;
typedef ferry_ptx_linear linear;

void *ferry_ptx_solver_alloc(ferry_ptx_solver *solver, size_t size)
{
    size = (size + sizeof(wide) - 1) / sizeof(wide) * sizeof(wide);
    if (size > solver->spare_bytes) {
        solver->spare_bytes = size > CHUNK_BYTES ? size : CHUNK_BYTES;
        solver->spare = ferry_arena_alloc(&solver->arena, solver->spare_bytes, 1);
    }
    solver->work += 1 + size / sizeof(linear);
    solver->spare_bytes -= size;
    return solver->spare + solver->spare_bytes;
}

bool ferry_ptx_solver_is_spent(const ferry_ptx_solver *solver)
{
    return solver->work > MOST_WORK;
}

void ferry_ptx_solver_free(ferry_ptx_solver *solver)
{
    ferry_arena_free(&solver->arena);
    free(solver->unknowns);
}

wide ferry_ptx_wide_divide(wide dividend, wide divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static bool fits(wide value, unsigned bits)
{
    return -FERRY_PTX_POWER(bits) <= value && value <= FERRY_PTX_POWER(bits);
}

static bool combine(const linear *a, wide factor, const linear *b, linear *sum)
{
    if (!a || !b || !fits(factor, FACTOR_BITS)) {
        return false;
    }
    sum->constant = a->constant + factor * b->constant;
    sum->count = 0;
    for (size_t i = 0, k = 0; i < a->count || k < b->count;) {
        bool from_a = i < a->count && (k == b->count || a->unknowns[i] <= b->unknowns[k]);
        uint32_t unknown = from_a ? a->unknowns[i] : b->unknowns[k];
        wide total = from_a ? a->factors[i++] : 0;
        if (k < b->count && b->unknowns[k] == unknown) {
            total += factor * b->factors[k++];
        }
        if (!total) {
            continue;
        }
        if (sum->count == FERRY_PTX_LINEAR_TERMS || !fits(total, FACTOR_BITS)) {
            return false;
        }
        sum->unknowns[sum->count] = unknown;
        sum->factors[sum->count++] = (int64_t)total;
    }
    return fits(sum->constant, CONSTANT_BITS);
}

const linear *ferry_ptx_linear_add(ferry_ptx_solver *solver, const linear *a, wide factor,
                                   const linear *b)
{
    linear *sum = ferry_ptx_solver_alloc(solver, sizeof *sum);
    return combine(a, factor, b, sum) ? sum : NULL;
}

const linear *ferry_ptx_linear_scale(ferry_ptx_solver *solver, const linear *a, wide factor,
                                     wide offset)
{
    return ferry_ptx_linear_add(solver, &(linear){.constant = offset}, factor, a);
}

const linear *ferry_ptx_linear_constant(ferry_ptx_solver *solver, wide value)
{
    linear *constant = ferry_ptx_solver_alloc(solver, sizeof *constant);
    constant->constant = value;
    return fits(value, CONSTANT_BITS) ? constant : NULL;
}

const linear *ferry_ptx_linear_unknown(ferry_ptx_solver *solver, ferry_ptx_interval range)
{
    if (!fits(range.low, 64) || !fits(range.high, 64)) {
        return NULL;
    }
    /* A range is empty only on a path that no thread takes. */
    if (range.low >= range.high) {
        return ferry_ptx_linear_constant(solver, range.low);
    }
    linear *value = ferry_ptx_solver_alloc(solver, sizeof *value);
    *value = (linear){0, 1, {(uint32_t)solver->unknown_count}, {1}};
    *FERRY_APPEND(solver->unknowns, solver->unknown_count) =
        (ferry_ptx_unknown){.range = range, .narrowed = range};
    return value;
}

bool ferry_ptx_linear_equal(const linear *a, const linear *b)
{
    return a && b && a->constant == b->constant && a->count == b->count &&
           memcmp(a->unknowns, b->unknowns, a->count * sizeof *a->unknowns) == 0 &&
           memcmp(a->factors, b->factors, a->count * sizeof *a->factors) == 0;
}

static void intersect(ferry_ptx_interval *range, wide low, wide high)
{
    range->low = low > range->low ? low : range->low;
    range->high = high < range->high ? high : range->high;
}

static ferry_ptx_interval narrow(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                 uint32_t number)
{
    ferry_ptx_unknown *self = &solver->unknowns[number];
    if (self->narrowed_for == facts) {
        return self->narrowed;
    }
    ferry_ptx_interval range = self->range;
    for (const ferry_ptx_fact *fact = facts; fact; fact = fact->earlier) {
        const linear *own = fact->not_positive;
        if (!own || own->count != 1 || own->unknowns[0] != number) {
            continue;
        }
        if (own->factors[0] > 0) {
            intersect(&range, range.low, ferry_ptx_wide_divide(-own->constant, own->factors[0]));
        } else {
            intersect(&range, -ferry_ptx_wide_divide(-own->constant, -own->factors[0]), range.high);
        }
    }
    /* Facts about the dividend may name the quotient, which then has the range so far. */
    self->narrowed_for = facts;
    self->narrowed = range.low <= range.high ? range : self->range;
    if (self->divisor) {
        ferry_ptx_interval dividend = ferry_ptx_linear_range(solver, facts, self->operand);
        intersect(&range, ferry_ptx_wide_divide(dividend.low, self->divisor),
                  ferry_ptx_wide_divide(dividend.high, self->divisor));
        self->narrowed = range.low <= range.high ? range : self->range;
    }
    return self->narrowed;
}

ferry_ptx_interval ferry_ptx_linear_rough_range(ferry_ptx_solver *solver,
                                                const ferry_ptx_fact *facts, const linear *a)
{
    ferry_ptx_interval total = {a->constant, a->constant};
    for (size_t i = 0; i < a->count; i++) {
        ferry_ptx_interval own = narrow(solver, facts, a->unknowns[i]);
        total.low += a->factors[i] * (a->factors[i] > 0 ? own.low : own.high);
        total.high += a->factors[i] * (a->factors[i] > 0 ? own.high : own.low);
    }
    solver->work++;
    return total;
}

/* If g is not positive, then f is at most f - k g for any positive k. A search takes multiples of
 * facts from an expression, each time the one that lowers its rough range most. */
typedef struct {
    ferry_ptx_solver *solver;
    const ferry_ptx_fact *facts;
    linear current;
    const linear *used[MOST_FACTS_USED];
    size_t used_count;

    linear next;
    const linear *next_fact; /* NULL while none is as good as `current` */
    wide bound;
} search;

static void try_fact(search *self, const linear *fact)
{
    for (size_t i = 0; i < self->used_count; i++) {
        fact = self->used[i] == fact ? NULL : fact;
    }
    const linear *current = &self->current;
    int64_t tried = 0;
    for (size_t i = 0; fact && fact->count > 1 && i < fact->count; i++) {
        int64_t multiple = 0;
        for (size_t k = 0; k < current->count; k++) {
            if (current->unknowns[k] == fact->unknowns[i]) {
                multiple = current->factors[k] / fact->factors[i];
            }
        }
        linear rest;
        if (multiple <= 0 || multiple == tried || !combine(current, -multiple, fact, &rest)) {
            continue;
        }
        tried = multiple;
        wide bound = ferry_ptx_linear_rough_range(self->solver, self->facts, &rest).high;
        if (bound < self->bound || (bound == self->bound && !self->next_fact)) {
            self->next = rest;
            self->next_fact = fact;
            self->bound = bound;
        }
    }
}

/* An upper bound of sign * a. It stops at one that is `enough`. */
static wide upper_bound(ferry_ptx_solver *solver, const ferry_ptx_fact *facts, int sign,
                        const linear *a, wide enough)
{
    ferry_ptx_interval rough = ferry_ptx_linear_rough_range(solver, facts, a);
    wide bound = sign > 0 ? rough.high : -rough.low;
    if (bound <= enough || !a->count) {
        return bound;
    }
    search self = {solver, facts, .bound = bound};
    combine(&(linear){0}, sign, a, &self.current);
    while (self.bound > enough && self.used_count < MOST_FACTS_USED &&
           !ferry_ptx_solver_is_spent(solver)) {
        self.next_fact = NULL;
        for (size_t i = 0; i < self.current.count; i++) {
            const ferry_ptx_unknown *unknown = &solver->unknowns[self.current.unknowns[i]];
            try_fact(&self, unknown->remainder_limits[0]);
            try_fact(&self, unknown->remainder_limits[1]);
        }
        for (const ferry_ptx_fact *fact = facts; fact; fact = fact->earlier) {
            try_fact(&self, fact->not_positive);
        }
        if (!self.next_fact) {
            break;
        }
        self.current = self.next;
        self.used[self.used_count++] = self.next_fact;
    }
    return self.bound;
}

ferry_ptx_interval ferry_ptx_linear_range(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                          const linear *a)
{
    wide never = -FERRY_PTX_POWER(126);
    return (ferry_ptx_interval){-upper_bound(solver, facts, -1, a, never),
                                upper_bound(solver, facts, 1, a, never)};
}

bool ferry_ptx_linear_at_most(ferry_ptx_solver *solver, const ferry_ptx_fact *facts, int sign,
                              const linear *a, wide limit)
{
    return a && upper_bound(solver, facts, sign, a, limit) <= limit;
}

ferry_ptx_fact *ferry_ptx_fact_add(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                   const linear *not_positive)
{
    ferry_ptx_fact *fact = ferry_ptx_solver_alloc(solver, sizeof *fact);
    *fact = (ferry_ptx_fact){facts, facts ? facts->depth + 1 : 1, .not_positive = not_positive};
    solver->work += fact->depth / 8; /* for the searches that will pass it */
    return fact;
}

const ferry_ptx_fact *ferry_ptx_fact_common(const ferry_ptx_fact *a, const ferry_ptx_fact *b)
{
    while (a && b && a != b) {
        if (a->depth > b->depth) {
            a = a->earlier;
        } else {
            b = b->earlier;
        }
    }
    return a == b ? a : NULL;
}
