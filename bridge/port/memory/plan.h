/* What Rust makes of each buffer: the kind of its elements, its length, and who owns them. */
#ifndef FERRY_PORT_MEMORY_PLAN_H
#define FERRY_PORT_MEMORY_PLAN_H

#include "port/flow/flow.h"
#include "port/translate.h"

typedef enum {
    FERRY_MEMORY_READ,    /* &[T] */
    FERRY_MEMORY_MUTABLE, /* &mut [T]: a local, or what lies within an owned element */
    FERRY_MEMORY_OWNED,   /* a view that checks whose an element is */
    FERRY_MEMORY_ATOMIC,  /* &[Atomic<T>] */
    FERRY_MEMORY_CELL,    /* &[Unordered<T>] */
    FERRY_MEMORY_RAW
} ferry_memory_access;

enum {
    FERRY_MEMORY_MAX_STEPS = 12
};

/* One term of an owned index, as `Layout::owned` takes it. */
typedef struct {
    const ferry_atom *owner; /* a coordinate; NULL if the owner has every value of this term */
    const ferry_poly *size, *weight;
    bool is_cyclic;
    bool is_next; /* its size is the extent of the term before */
} ferry_memory_step;

typedef struct {
    const ferry_poly *first;
    ferry_memory_step steps[FERRY_MEMORY_MAX_STEPS]; /* the finest is first */
    size_t count;
} ferry_memory_owners;

typedef struct ferry_memory_plan {
    ferry_memory_access access;
    const ferry_poly *extents[3]; /* x first; none for #[len(rest)] */
    size_t rank;
    ferry_memory_owners owners;
    const ferry_flow_access **accesses;
    size_t access_count;
} ferry_memory_plan;

/* Gives each root its plan. */
void ferry_memory_plan_all(ferry_flow *flow, const ferry_port_kernel *kernel);

/* How the pointers of a group reach their elements. */
ferry_memory_access ferry_memory_access_of(const ferry_flow_group *group,
                                           const ferry_port_kernel *kernel);

/* Why that is FERRY_MEMORY_RAW, as a phrase. The group may be NULL. */
const char *ferry_memory_raw_reason(const ferry_flow_group *group, const ferry_port_kernel *kernel);

/* Finds a rule by which each of the accesses is to an element of the thread's own. It is a guess
 * that holds in a kernel with no race, and the view checks it at each access. */
bool ferry_memory_find_owners(ferry_flow *flow, const ferry_port_kernel *kernel,
                              ferry_memory_plan *plan);

/* Gives `plan->owners`, which has only the coordinates' steps, free steps and a first element. It
 * may have a guess at that. */
bool ferry_memory_search_gaps(ferry_flow *flow, ferry_memory_plan *plan);

/* Whether a view can say them. Sets each step's `is_next`. */
bool ferry_memory_can_write_owners(ferry_flow *flow, ferry_memory_owners *owners);

/* The greatest value that the guards allow an atom, in launch-uniform terms, or NULL. */
const ferry_poly *ferry_memory_greatest(ferry_flow *flow, const ferry_flow_guard *guards,
                                        const ferry_atom *atom);

/* Along how many axes a launch can have threads without their writing what others own. */
unsigned ferry_memory_axes(const ferry_flow *flow, const ferry_port_kernel *kernel);

#endif
