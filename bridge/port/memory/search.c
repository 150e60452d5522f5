/* Looks for the free steps between those of a thread's coordinates, and for the first element. The
 * candidates come from the indices and guards, and the first that fits all samples is taken.
 *
 *     for (k...) for (m...) a[m * nx * ny * nz + (y * ny + k) * nx + x]
 *     [X.step(1), Any.step(nx), Y.step(nx * ny), Any.step(nx * ny * nz)]
 */
#include "port/memory/samples.h"
#include "port/rust/syntax.h"

enum {
    MOST_CANDIDATES = 24,
    MOST_TRIALS = 4000
};

typedef struct {
    const ferry_poly *items[MOST_CANDIDATES];
    size_t count;
} candidates;

typedef struct {
    ferry_flow *flow;
    const ferry_memory_samples *samples;
    ferry_memory_owners digits;
    candidates firsts, sizes;
    size_t trials;
} search;

static void offer(candidates *list, const ferry_poly *poly)
{
    bool is_new = ferry_poly_has_only(poly, FERRY_ATOM_UNIFORM) && list->count < MOST_CANDIDATES;
    for (size_t i = 0; is_new && i < list->count; i++) {
        is_new = !ferry_poly_equal(list->items[i], poly);
    }
    if (is_new) {
        list->items[list->count++] = poly;
    }
}

static void offer_size(search *self, const ferry_poly *size)
{
    if (size && size->count) {
        int64_t sign = size->terms[0].coefficient < 0 ? -1 : 1;
        offer(&self->sizes, ferry_poly_multiply(size, ferry_poly_constant(sign)));
    }
}

static void find_candidates(search *self, const ferry_memory_plan *plan)
{
    offer(&self->firsts, ferry_poly_constant(0));
    offer(&self->firsts, self->digits.first);
    for (size_t i = 0; i < plan->access_count; i++) {
        const ferry_poly *rest = plan->accesses[i]->index;
        offer(&self->firsts, ferry_poly_only(rest, FERRY_ATOM_UNIFORM));
        for (const ferry_atom *atom;
             (atom = ferry_poly_find(rest, FERRY_ATOM_COUNTER | FERRY_ATOM_UNKNOWN));) {
            const ferry_poly *step = ferry_poly_coefficient(rest, atom);
            offer_size(self, step);
            rest = ferry_poly_subtract(rest, ferry_poly_multiply(step, ferry_poly_atom(atom)));
        }
    }
    for (size_t i = 0; i < self->digits.count; i++) {
        const ferry_memory_step *step = &self->digits.steps[i];
        const ferry_poly *last =
            ferry_memory_greatest(self->flow, plan->accesses[0]->guards, step->owner);
        offer_size(self, ferry_poly_multiply(step->size, ferry_poly_offset(last, 1)));
        offer_size(self,
                   ferry_poly_multiply(step->size, ferry_flow_extent(self->flow, step->owner)));
    }
    const ferry_poly *first = ferry_poly_only(plan->accesses[0]->index, FERRY_ATOM_UNIFORM);
    for (size_t i = 0; i < self->firsts.count; i++) {
        const ferry_poly *apart = ferry_poly_subtract(self->firsts.items[i], first);
        offer_size(self, apart);
        if (apart && apart->count) {
            ferry_poly_term leading = apart->terms[0];
            leading.coefficient = 1;
            offer_size(self, ferry_poly_of_term(leading));
        }
    }
}

static bool try_firsts(search *self, ferry_memory_owners *owners)
{
    for (size_t i = 0; i < self->firsts.count && self->trials++ < MOST_TRIALS; i++) {
        owners->first = self->firsts.items[i];
        if (ferry_memory_samples_agree(self->samples, owners) &&
            ferry_memory_can_write_owners(self->flow, owners)) {
            return true;
        }
    }
    return false;
}

/* Adds the digits from `digit` on, and `free` more steps among them. */
static bool extend(search *self, ferry_memory_owners *owners, size_t digit, size_t free)
{
    if (digit == self->digits.count) {
        return !free && try_firsts(self, owners);
    }
    const ferry_memory_step *own = &self->digits.steps[digit];
    size_t count = owners->count;
    owners->steps[owners->count++] = *own;
    bool found = extend(self, owners, digit + 1, free);
    for (size_t i = 0; !found && free && i < self->sizes.count; i++) {
        const ferry_poly *size = self->sizes.items[i];
        if (ferry_memory_samples_order(self->samples, own->size, size) &&
            (digit + 1 == self->digits.count ||
             ferry_memory_samples_order(self->samples, size, own[1].size))) {
            owners->steps[count + 1] = (ferry_memory_step){.size = size};
            owners->count = count + 2;
            found = extend(self, owners, digit + 1, free - 1);
        }
    }
    owners->count = found ? owners->count : count;
    return found;
}

bool ferry_memory_search_gaps(ferry_flow *flow, ferry_memory_plan *plan)
{
    search self = {.flow = flow, .digits = plan->owners};
    if (2 * self.digits.count > FERRY_MEMORY_MAX_STEPS ||
        !(self.samples = ferry_memory_sample(flow, plan))) {
        return false;
    }
    find_candidates(&self, plan);
    plan->owners.count = 0;
    bool found = false;
    /* Each free step costs a division, so the fewest are best. */
    for (size_t free = 0; !found && free <= self.digits.count; free++) {
        found = extend(&self, &plan->owners, 0, free);
    }
    return found;
}
