/* Reports the races that indices and guards make plain. It looks for none that depend on data. */
#include "port/memory/pointer.h"

static const unsigned OF_THREAD = FERRY_ATOM_COORDINATES | FERRY_ATOM_QUOTIENT;

/* Whether a thread's neighbours make the access too, but at the ends of a range. */
static bool is_made_by_all(const ferry_flow_access *access)
{
    for (const ferry_flow_guard *guard = access->guards; guard; guard = guard->outer) {
        const ferry_poly *fact = guard->at_least_zero;
        if (!ferry_poly_has_only(fact, FERRY_ATOM_COORDINATES | FERRY_ATOM_UNIFORM |
                                           FERRY_ATOM_COUNTER)) {
            return false;
        }
        /* One half of an equality, or `threadIdx.x < 1` */
        const ferry_poly *bound = ferry_poly_only(fact, FERRY_ATOM_UNIFORM);
        bool is_upper = !ferry_poly_is_natural(ferry_poly_subtract(fact, bound));
        if (ferry_poly_find(fact, OF_THREAD) &&
            ((is_upper && !bound->count) ||
             (guard->outer &&
              ferry_poly_is(ferry_poly_add(fact, guard->outer->at_least_zero), 0)))) {
            return false;
        }
    }
    return true;
}

static bool is_per_thread(const ferry_flow *flow)
{
    return (flow->mentioned[0] | flow->mentioned[1] | flow->mentioned[2]) & FERRY_ATOM_THREAD;
}

/* Whether the read is of what the thread a few places along x writes. */
static bool reads_neighbour(ferry_flow *flow, const ferry_flow_access *read,
                            const ferry_flow_access *write)
{
    const ferry_poly *index = ferry_flow_normalise(flow, write->index);
    const ferry_atom *own = ferry_poly_find(index, FERRY_ATOM_GLOBAL | FERRY_ATOM_THREAD);
    int64_t apart;
    return own && !own->axis && ferry_poly_is(ferry_poly_coefficient(index, own), 1) &&
           !ferry_poly_find(index, FERRY_ATOM_UNKNOWN | FERRY_ATOM_QUOTIENT) &&
           ferry_poly_is_constant(ferry_poly_subtract(read->index, write->index), &apart) &&
           (apart == 1 || apart == -1);
}

static void check_write(ferry_port_function *function, ferry_flow *flow,
                        const ferry_flow_root *root, const ferry_flow_access *write)
{
    bool is_one_place =
        ferry_poly_has_only(write->index, FERRY_ATOM_UNIFORM) && is_per_thread(flow);
    for (size_t i = 0; i < root->plan->access_count; i++) {
        const ferry_flow_access *read = root->plan->accesses[i];
        if (read->use != FERRY_FLOW_READ || read->barriers != write->barriers ||
            !is_made_by_all(read)) {
            continue;
        }
        if (is_one_place && read->node == write->node) {
            ferry_port_report(function, FERRY_PORT_NOTE_RACE, write->node,
                              "many threads update one element of `%s` with no atomic",
                              root->decl->name);
        } else if (reads_neighbour(flow, read, write)) {
            ferry_port_report(function, FERRY_PORT_NOTE_RACE, write->node,
                              "a thread writes an element of `%s` that the next thread reads, with "
                              "no barrier between",
                              root->decl->name);
        }
    }
}

void ferry_memory_report_races(ferry_port_function *function, ferry_flow *flow)
{
    for (size_t i = 0; i < flow->root_count; i++) {
        const ferry_flow_root *root = flow->roots[i];
        const ferry_flow_group *group = ferry_flow_group_of(root->group);
        const ferry_memory_plan *plan = root->plan;
        if (group->root_count != 1 || group->raw_reason || plan->access == FERRY_MEMORY_OWNED ||
            !root->decl->name) {
            continue;
        }
        if (root->space == FERRY_FLOW_SHARED && root->decl->space == FERRY_CXX_SPACE_SHARED &&
            plan->access_count && !(group->uses & (FERRY_FLOW_WRITTEN | FERRY_FLOW_ATOMIC))) {
            ferry_port_report(function, FERRY_PORT_NOTE_UNINITIALISED, plan->accesses[0]->node,
                              "the shared `%s` is read, and never written", root->decl->name);
        }
        for (size_t k = 0; k < plan->access_count; k++) {
            if (plan->accesses[k]->use == FERRY_FLOW_WRITTEN && is_made_by_all(plan->accesses[k])) {
                check_write(function, flow, root, plan->accesses[k]);
            }
        }
    }
}
