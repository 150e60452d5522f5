/* Finds who owns the elements of a written buffer. Each index must be
 *
 *     first + the sum of (a digit of a thread's coordinate * its step) + a free part
 *
 * with the same digits and steps. The free parts must fit into the gaps between the steps:
 *
 *     c[i * nj + j]                    [X.step(1), Y.step(nj)]
 *     for (k...) a[k * n + i]          [X.step(1), Any.step(n)]
 *     u[id % w + (id / w) * pitch]     [X.step(1), X.step(pitch).weight(w)]
 *
 * That a coordinate stays below the next step is taken on trust, unless the guards show otherwise:
 * if it did not, two threads of the original would write one element.
 *
 * Where the free parts are too much for that algebra, search.c looks for the gaps by example. */
#include "port/memory/plan.h"
#include "port/rust/syntax.h"

enum {
    /* Nearer than this, another element is a neighbour, and not a second plane. */
    LEAST_PLANE = 32,
    WARP = 32
};

static const unsigned OF_THREAD = FERRY_ATOM_COORDINATES | FERRY_ATOM_QUOTIENT;
static const unsigned FREE = FERRY_ATOM_COUNTER | FERRY_ATOM_UNKNOWN;

/* An access, with its digits taken out. */
typedef struct {
    const ferry_flow_access *access;
    const ferry_poly *free;    /* in which each counter has been turned to go upwards; or NULL */
    const ferry_poly *written; /* the uniform terms, before that */
} remainder;

static const ferry_poly *times(const ferry_poly *factor, const ferry_atom *atom)
{
    return ferry_poly_multiply(factor, ferry_poly_atom(atom));
}

static const ferry_poly *negated(const ferry_poly *poly)
{
    return ferry_poly_multiply(poly, ferry_poly_constant(-1));
}

const ferry_poly *ferry_memory_greatest(ferry_flow *flow, const ferry_flow_guard *guards,
                                        const ferry_atom *atom)
{
    const ferry_poly *best = NULL;
    for (; guards; guards = guards->outer) {
        const ferry_poly *fact = ferry_flow_normalise(flow, guards->at_least_zero);
        const ferry_poly *scale = negated(ferry_poly_coefficient(fact, atom));
        const ferry_poly *bound = ferry_poly_add(fact, times(scale, atom)), *rest;
        int64_t step, limit;
        if (!ferry_poly_is_constant(scale, &step) || step <= 0 ||
            !ferry_poly_has_only(bound, FERRY_ATOM_UNIFORM) ||
            (step > 1 && !ferry_poly_is_constant(bound, &limit))) {
            continue;
        }
        bound = ferry_poly_divide(bound, scale, &rest);
        best = !best || ferry_poly_is_natural(ferry_poly_subtract(best, bound)) ? bound : best;
    }
    return best;
}

/* As `ferry_memory_greatest`, for the least value of a counter, if it is a constant. */
static int64_t least(const ferry_flow_guard *guards, const ferry_atom *counter)
{
    int64_t best = 0, above;
    for (; guards; guards = guards->outer) {
        const ferry_poly *bound =
            ferry_poly_subtract(ferry_poly_atom(counter), guards->at_least_zero);
        best = ferry_poly_is_constant(bound, &above) && above > best ? above : best;
    }
    return best;
}

static bool same_owner(const ferry_atom *a, const ferry_atom *b)
{
    return a && b && a->kind == b->kind && a->axis == b->axis;
}

static bool is_finer(const ferry_poly *a, const ferry_poly *b)
{
    int64_t left, right;
    if (ferry_poly_is_constant(a, &left)) {
        return !ferry_poly_is_constant(b, &right) || left < right;
    }
    const ferry_poly *ratio = ferry_poly_divide(b, a, NULL);
    return ratio && ratio->count && ratio->terms[0].coefficient > 0 && !ferry_poly_is(ratio, 1);
}

static bool insert(ferry_memory_owners *owners, ferry_memory_step step)
{
    if (owners->count == FERRY_MEMORY_MAX_STEPS || !step.size->count ||
        step.size->terms[0].coefficient < 0) {
        return false;
    }
    size_t at = 0;
    while (at < owners->count && is_finer(owners->steps[at].size, step.size)) {
        at++;
    }
    for (size_t i = owners->count++; i > at; i--) {
        owners->steps[i] = owners->steps[i - 1];
    }
    owners->steps[at] = step;
    return at + 1 == owners->count || is_finer(step.size, owners->steps[at + 1].size);
}

/* Among the quotients of a coordinate in an index, the one with the least divisor. */
static const ferry_atom *next_quotient(const ferry_poly *index, const ferry_atom *coordinate)
{
    const ferry_atom *best = NULL;
    for (const ferry_atom *atom; (atom = ferry_poly_find(index, FERRY_ATOM_QUOTIENT));) {
        if (ferry_poly_equal(atom->dividend, ferry_poly_atom(coordinate)) &&
            (!best || ferry_poly_divide(best->divisor, atom->divisor, NULL))) {
            best = atom;
        }
        index = ferry_poly_subtract(index, times(ferry_poly_coefficient(index, atom), atom));
    }
    return best;
}

/* A lane is threadIdx.x % 32, and also the thread's global index % 32. This writes it in the second
 * way, if `model` divides that index by the size of a warp or of a part of one. */
static const ferry_poly *with_global_lanes(ferry_flow *flow, const ferry_poly *poly,
                                           const ferry_poly *model)
{
    const ferry_atom *thread = ferry_flow_launch_atom(flow, FERRY_ATOM_THREAD, 0);
    const ferry_atom *global = ferry_flow_launch_atom(flow, FERRY_ATOM_GLOBAL, 0);
    const ferry_atom *warp = next_quotient(model, global);
    int64_t lanes;
    if (!warp || !next_quotient(poly, thread) || !ferry_poly_is_constant(warp->divisor, &lanes) ||
        lanes <= 0 || WARP % lanes) {
        return poly;
    }
    const ferry_poly *change = ferry_poly_subtract(
        ferry_flow_compute(flow, ferry_poly_atom(global), FERRY_CXX_OP_REM, warp->divisor),
        ferry_flow_compute(flow, ferry_poly_atom(thread), FERRY_CXX_OP_REM, warp->divisor));
    return ferry_poly_add(poly, ferry_poly_multiply(change, ferry_poly_coefficient(poly, thread)));
}

/* Whether a guard says that `poly`, which is never negative, is zero. */
static bool is_zero(ferry_flow *flow, const ferry_flow_guard *guards, const ferry_poly *poly)
{
    for (; guards; guards = guards->outer) {
        const ferry_poly *sum = negated(ferry_flow_normalise(flow, guards->at_least_zero));
        const ferry_atom *atom = poly->count == 1 ? ferry_poly_find(poly, OF_THREAD) : NULL;
        if (ferry_poly_equal(with_global_lanes(flow, sum, poly), poly) ||
            (atom && ferry_poly_is_natural(sum) &&
             ferry_poly_has_only(sum, FERRY_ATOM_COORDINATES | FERRY_ATOM_UNIFORM) &&
             ferry_poly_coefficient(sum, atom)->count)) {
            return true;
        }
    }
    return false;
}

/* Whether the last digit of a coordinate may be taken to be zero, as in `if (i < n) a[i % (w *
 * h)]`.
 */
static bool is_out_of_reach(ferry_flow *flow, const ferry_flow_access *access,
                            const ferry_atom *quotient)
{
    const ferry_poly *last =
        ferry_memory_greatest(flow, access->guards, ferry_poly_find(quotient->dividend, OF_THREAD));
    return last && last->count && last->terms[0].degree && quotient->divisor->count &&
           quotient->divisor->terms[0].degree > last->terms[0].degree;
}

/* Takes one coordinate's digits out of an index, and gives the rest; NULL if they do not tell the
 * coordinate. */
static const ferry_poly *take_digits(ferry_flow *flow, const ferry_flow_access *access,
                                     const ferry_poly *index, const ferry_atom *coordinate,
                                     ferry_memory_owners *owners)
{
    const ferry_poly *weight = ferry_poly_constant(1), *carried = ferry_poly_constant(0);
    for (const ferry_atom *atom = coordinate, *next; index && atom; atom = next) {
        const ferry_poly *coefficient = ferry_poly_coefficient(index, atom);
        const ferry_poly *size = ferry_poly_add(coefficient, carried);
        index = ferry_poly_subtract(index, times(coefficient, atom));
        next = next_quotient(index, coordinate);
        const ferry_poly *radix = next ? ferry_poly_divide(next->divisor, weight, NULL) : NULL;
        const ferry_poly *digit =
            next ? ferry_poly_subtract(ferry_poly_atom(atom), times(radix, next))
                 : ferry_poly_atom(atom);
        if (!digit || !ferry_poly_has_only(size, FERRY_ATOM_UNIFORM)) {
            return NULL;
        }
        ferry_memory_step step = {coordinate, size, weight, coordinate->is_cyclic, false};
        bool is_absent =
            !size->count && (is_zero(flow, access->guards, digit) ||
                             (!next && atom->dividend && is_out_of_reach(flow, access, atom)));
        if (!is_absent && !insert(owners, step)) {
            return NULL;
        }
        carried = ferry_poly_multiply(size, radix);
        weight = next ? next->divisor : NULL;
    }
    return index;
}

static bool names(const ferry_memory_owners *owners, ferry_atom_kind kind, unsigned axis)
{
    for (size_t i = 0; i < owners->count; i++) {
        const ferry_atom *owner = owners->steps[i].owner;
        if (owner && owner->axis == axis && owner->kind & kind) {
            return true;
        }
    }
    return false;
}

/* A coordinate that the index lacks must be zero: by a guard, or since the launch has no other. */
static bool tells_thread(ferry_flow *flow, const ferry_port_kernel *kernel,
                         const ferry_flow_access *access, const ferry_memory_owners *owners)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        const ferry_atom *global = ferry_flow_launch_atom(flow, FERRY_ATOM_GLOBAL, axis);
        unsigned varies = flow->mentioned[axis] | (kernel->block[axis] > 1 ? FERRY_ATOM_THREAD : 0);
        varies &= kernel->block[axis] == 1 ? FERRY_ATOM_BLOCK : FERRY_ATOM_COORDINATES;
        for (unsigned kind = FERRY_ATOM_THREAD; kind <= FERRY_ATOM_BLOCK; kind++) {
            const ferry_atom *own = ferry_flow_launch_atom(flow, kind, axis);
            if (varies & kind && !names(owners, kind | FERRY_ATOM_GLOBAL, axis) &&
                !is_zero(flow, access->guards, ferry_poly_atom(own)) &&
                !is_zero(flow, access->guards, ferry_poly_atom(global))) {
                return false;
            }
        }
    }
    return true;
}

/* Turns each counter so that it starts at 0 and adds to the index. */
static const ferry_poly *turn_upwards(ferry_flow *flow, const ferry_flow_access *access,
                                      const ferry_poly *free)
{
    const ferry_poly *rest = free;
    for (const ferry_atom *atom; (atom = ferry_poly_find(rest, FREE));) {
        const ferry_poly *step = ferry_poly_coefficient(rest, atom), *term = times(step, atom);
        rest = ferry_poly_subtract(rest, term);
        if (step->terms[0].coefficient < 0) {
            const ferry_poly *last = ferry_memory_greatest(flow, access->guards, atom);
            free = ferry_poly_subtract(free, ferry_poly_add(term, term));
            free = ferry_poly_add(free, ferry_poly_multiply(step, last));
        } else {
            const ferry_poly *skipped = ferry_poly_constant(least(access->guards, atom));
            free = ferry_poly_add(free, ferry_poly_multiply(step, skipped));
        }
    }
    return rest ? free : NULL;
}

/* Leaves out each quotient that the guards make zero, as in `if (i < n) a[i % n]`. */
static const ferry_poly *plain_index(ferry_flow *flow, const ferry_flow_access *access)
{
    const ferry_poly *index = ferry_flow_normalise(flow, access->index);
    const ferry_poly *rest = index = with_global_lanes(flow, index, index);
    for (const ferry_atom *atom; (atom = ferry_poly_find(rest, FERRY_ATOM_QUOTIENT));) {
        const ferry_atom *coordinate = ferry_poly_find(atom->dividend, OF_THREAD);
        const ferry_poly *last = ferry_memory_greatest(flow, access->guards, coordinate);
        if (ferry_poly_is_natural(
                ferry_poly_offset(ferry_poly_subtract(atom->divisor, last), -1))) {
            index = ferry_poly_subtract(index, times(ferry_poly_coefficient(index, atom), atom));
        }
        rest = ferry_poly_subtract(rest, times(ferry_poly_coefficient(rest, atom), atom));
    }
    return index;
}

static bool take_apart(ferry_flow *flow, const ferry_port_kernel *kernel, remainder *left,
                       ferry_memory_owners *owners)
{
    const ferry_poly *index = plain_index(flow, left->access);
    for (const ferry_atom *atom; (atom = ferry_poly_find(index, OF_THREAD));) {
        atom = atom->dividend ? ferry_poly_find(atom->dividend, OF_THREAD) : atom;
        unsigned overlapping = atom->kind == FERRY_ATOM_GLOBAL ? FERRY_ATOM_COORDINATES
                                                               : atom->kind | FERRY_ATOM_GLOBAL;
        if (names(owners, overlapping, atom->axis)) {
            return false;
        }
        index = take_digits(flow, left->access, index, atom, owners);
    }
    left->written = ferry_poly_only(index, FERRY_ATOM_UNIFORM);
    left->free = turn_upwards(flow, left->access, index);
    return index && tells_thread(flow, kernel, left->access, owners);
}

/* Whether the steps of one are among those of the other, which `owners` then becomes. An access
 * lacks a digit only where its guards make that zero. */
static bool agree(ferry_memory_owners *owners, const ferry_memory_owners *other)
{
    const ferry_memory_owners fewer = owners->count < other->count ? *owners : *other;
    *owners = owners->count < other->count ? *other : *owners;
    size_t found = 0;
    for (size_t i = 0; found < fewer.count && i < owners->count; i++) {
        ferry_memory_step *step = &owners->steps[i];
        const ferry_memory_step *wanted = &fewer.steps[found];
        if (same_owner(step->owner, wanted->owner) && ferry_poly_equal(step->size, wanted->size) &&
            ferry_poly_equal(step->weight, wanted->weight)) {
            step->is_cyclic |= wanted->is_cyclic;
            found++;
        }
    }
    return found == fewer.count;
}

/* The greatest value of a free part, or NULL. */
static const ferry_poly *reach(ferry_flow *flow, const ferry_flow_access *access,
                               const ferry_poly *free)
{
    for (const ferry_atom *atom; (atom = ferry_poly_find(free, FREE));) {
        const ferry_poly *step = ferry_poly_coefficient(free, atom);
        const ferry_poly *last = ferry_poly_offset(
            ferry_memory_greatest(flow, access->guards, atom), -least(access->guards, atom));
        free = ferry_poly_subtract(free, times(step, atom));
        free = ferry_poly_add(free, ferry_poly_multiply(step, last));
    }
    return free;
}

/* Whether `part` of an access stays below the step `limit`. `is_alike` says that its uniform terms
 * differ from those of a write by a few elements at most. */
static bool fits(ferry_flow *flow, const remainder *left, const ferry_poly *part,
                 const ferry_poly *limit, bool is_alike)
{
    const ferry_poly *last = reach(flow, left->access, part);
    if (ferry_poly_is_natural(ferry_poly_offset(ferry_poly_subtract(limit, last), -1))) {
        return true;
    }
    if (ferry_poly_is_natural(ferry_poly_subtract(last, limit)) || !is_alike ||
        ferry_poly_find(part, FERRY_ATOM_UNKNOWN)) {
        return false;
    }
    for (const ferry_atom *atom; (atom = ferry_poly_find(part, FERRY_ATOM_COUNTER));) {
        const ferry_poly *step = ferry_poly_coefficient(part, atom);
        bool must_divide =
            !ferry_poly_is_constant(step, NULL) || ferry_poly_is_constant(limit, NULL);
        if (must_divide && !ferry_poly_divide(limit, step, NULL)) {
            return false;
        }
        part = ferry_poly_subtract(part, times(step, atom));
    }
    return !ferry_poly_is_constant(limit, NULL) || ferry_poly_is(part, 0) ||
           (left->access->use & FERRY_FLOW_WRITTEN && ferry_poly_is_constant(part, NULL));
}

static bool divides_all(const ferry_poly *divisor, const ferry_poly **polys, size_t count)
{
    bool divides = divisor && !ferry_poly_is(divisor, 1);
    for (size_t i = 0; divides && i < count; i++) {
        divides = ferry_poly_divide(polys[i], divisor, NULL) != NULL;
    }
    return divides;
}

/* The greatest uniform factor of all, which is 0 if all are; NULL if there is none but 1. */
static const ferry_poly *common_step(const ferry_poly **polys, size_t count)
{
    const ferry_poly *common = ferry_poly_constant(0);
    for (size_t i = 0; i < count; i++) {
        const ferry_atom *atom = ferry_poly_find(polys[i], FREE);
        const ferry_poly *whole = atom ? ferry_poly_coefficient(polys[i], atom) : polys[i];
        common = ferry_poly_common_factor(common, ferry_poly_common_factor(whole, polys[i]));
        common = atom ? ferry_poly_common_factor(common, whole) : common;
        if (ferry_poly_has_only(whole, FERRY_ATOM_UNIFORM) && divides_all(whole, polys, count)) {
            return whole;
        }
    }
    return ferry_poly_has_only(common, FERRY_ATOM_UNIFORM) && !ferry_poly_is(common, 1) ? common
                                                                                        : NULL;
}

static bool is_like_a_write(const remainder *lefts, size_t count, const remainder *left)
{
    for (size_t i = 0; i < count; i++) {
        int64_t apart;
        if (lefts[i].access->use & FERRY_FLOW_WRITTEN &&
            ferry_poly_is_constant(ferry_poly_subtract(left->written, lefts[i].written), &apart) &&
            apart < LEAST_PLANE && apart > -LEAST_PLANE) {
            return true;
        }
    }
    return false;
}

/* Whether a digit with that step may be taken to stay below `limit`. */
static bool stays_below(ferry_flow *flow, const ferry_flow_access *access,
                        const ferry_memory_step *step, const ferry_poly *limit, bool needs_proof)
{
    const ferry_poly *last =
        ferry_poly_multiply(ferry_memory_greatest(flow, access->guards, step->owner), step->size);
    if (!last || !ferry_poly_is(step->weight, 1)) {
        return !needs_proof;
    }
    return needs_proof
               ? ferry_poly_is_natural(ferry_poly_offset(ferry_poly_subtract(limit, last), -1))
               : !ferry_poly_is_natural(ferry_poly_subtract(last, limit));
}

static size_t digits_of(const ferry_memory_owners *owners, const ferry_atom *owner)
{
    size_t digits = 0;
    for (size_t i = 0; i < owners->count; i++) {
        digits += same_owner(owners->steps[i].owner, owner);
    }
    return digits;
}

/* Shares the free parts out among the gaps, from the top, and adds a step for each gap in use. */
static bool fill_gaps(ferry_flow *flow, remainder *lefts, size_t count, ferry_memory_owners *owners)
{
    const ferry_memory_owners digits = *owners;
    const ferry_poly **parts = ferry_rs_alloc(count, sizeof *parts);
    const ferry_poly *limit = NULL;
    for (size_t gap = digits.count + 1; gap--;) {
        const ferry_memory_step *below = gap ? &digits.steps[gap - 1] : NULL;
        const ferry_poly *unit = below ? below->size : ferry_poly_constant(1);
        for (size_t i = 0; i < count; i++) {
            parts[i] = ferry_poly_divide(lefts[i].free, unit, &lefts[i].free);
            if (!parts[i] || (limit && !fits(flow, &lefts[i], ferry_poly_multiply(parts[i], unit),
                                             limit, is_like_a_write(lefts, count, &lefts[i])))) {
                return false;
            }
        }
        if (!below) {
            break;
        }
        const ferry_poly *ratio = common_step(parts, count);
        const ferry_poly *size = ferry_poly_multiply(ratio, unit);
        int64_t number;
        if (!size || (size->count && !insert(owners, (ferry_memory_step){.size = size}))) {
            return false;
        }
        bool is_whole = digits_of(&digits, below->owner) == 1;
        bool is_near = ferry_poly_is_constant(ratio, &number) && number && number < LEAST_PLANE;
        limit = size->count ? size : limit;
        if (limit && is_whole && !stays_below(flow, lefts[0].access, below, limit, is_near)) {
            return false;
        }
        limit = unit;
    }
    return true;
}

/* A view is made from the parameters alone, so the launch's sizes can come in only by `next`. */
bool ferry_memory_can_write_owners(ferry_flow *flow, ferry_memory_owners *owners)
{
    bool can = ferry_poly_has_only(owners->first, FERRY_ATOM_ARGUMENTS);
    for (size_t i = 0; can && i < owners->count; i++) {
        ferry_memory_step *step = &owners->steps[i], *before = i ? step - 1 : NULL;
        step->is_next =
            before && before->owner &&
            ferry_poly_equal(step->size, ferry_poly_multiply(
                                             before->size, ferry_flow_extent(flow, before->owner)));
        can = (step->is_next || ferry_poly_has_only(step->size, FERRY_ATOM_ARGUMENTS)) &&
              (!step->owner || ferry_poly_has_only(step->weight, FERRY_ATOM_ARGUMENTS));
    }
    return can;
}

bool ferry_memory_find_owners(ferry_flow *flow, const ferry_port_kernel *kernel,
                              ferry_memory_plan *plan)
{
    size_t count = plan->access_count, fewest = FERRY_MEMORY_MAX_STEPS;
    ferry_memory_owners *owners = &plan->owners;
    remainder *lefts = ferry_rs_alloc(count + 1, sizeof *lefts);
    const ferry_poly *first = ferry_poly_constant(0);
    *owners = (ferry_memory_owners){0};
    for (size_t i = 0; i < count; i++) {
        ferry_memory_owners own = {0};
        lefts[i].access = plan->accesses[i];
        if (!take_apart(flow, kernel, &lefts[i], &own) || !agree(owners, &own)) {
            return false;
        }
        const ferry_poly *start = ferry_poly_only(lefts[i].free, FERRY_ATOM_UNIFORM);
        fewest = own.count < fewest ? own.count : fewest;
        first = i ? ferry_poly_least(first, start) : start;
    }
    if (!owners->count) {
        /* With no digit, the first thread has the whole buffer. */
        owners->first = ferry_poly_constant(0);
        return true;
    }
    owners->first = first;
    const ferry_memory_owners digits = *owners;
    for (size_t i = 0; i < count; i++) {
        lefts[i].free = ferry_poly_subtract(lefts[i].free, first);
    }
    /* In the place of a missing digit there may be another thread's, which only examples show. */
    if (first && fewest == owners->count && fill_gaps(flow, lefts, count, owners) &&
        ferry_memory_can_write_owners(flow, owners)) {
        return true;
    }
    *owners = digits;
    return ferry_memory_search_gaps(flow, plan);
}
