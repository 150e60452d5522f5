/* What a kernel does with memory: where each pointer comes from, and the index and the guards of
 * each access. It is found by one abstract run through the kernel and all that it calls.
 *
 * Where pointers come from is exact enough to translate by: those that may meet in a variable form
 * a group, and a group that cannot be followed is raw. Indices and guards only suggest views, whose
 * own checks have the last word. All lives in the pool of port/rust/syntax.h. */
#ifndef FERRY_PORT_FLOW_FLOW_H
#define FERRY_PORT_FLOW_FLOW_H

#include "port/analysis/effects.h"
#include "port/flow/poly.h"

typedef struct ferry_flow_group ferry_flow_group;
typedef struct ferry_flow_variable ferry_flow_variable;
typedef struct ferry_flow_frame ferry_flow_frame;

/* What is done through a pointer, or through any that is made from it. */
enum {
    FERRY_FLOW_READ = 1,
    FERRY_FLOW_WRITTEN = 2,
    FERRY_FLOW_ATOMIC = 4,
    FERRY_FLOW_VOLATILE = 8,
    FERRY_FLOW_INDEXED = 16,   /* more than the element that it points to is reached */
    FERRY_FLOW_FAR = 32,       /* and not just by constants and counters that go forwards */
    FERRY_FLOW_TESTED = 64,    /* against null */
    FERRY_FLOW_CAST = 128,     /* to a pointer to another type */
    FERRY_FLOW_RESHAPED = 256, /* which is not a number of the same size */
    FERRY_FLOW_SPLIT = 512,    /* nor a whole number of elements */
    FERRY_FLOW_COMPARED = 1024,
    FERRY_FLOW_KEPT = 2048,    /* it goes where it cannot be followed */
    FERRY_FLOW_MEASURED = 4096 /* its alignment is tested */
};

typedef enum {
    FERRY_FLOW_PARAMETER = 1, /* a pointer that the kernel is given, perhaps in a struct */
    FERRY_FLOW_VARIABLE = 2,  /* __constant__ or __device__ */
    FERRY_FLOW_SHARED = 4,
    FERRY_FLOW_LOCAL = 8
} ferry_flow_space;

/* Memory that pointers can start from. */
typedef struct {
    ferry_flow_space space;
    const ferry_cxx_decl *decl;    /* the variable, the parameter or its field */
    const ferry_flow_path *path;   /* of a PARAMETER */
    const ferry_cxx_type *element; /* of a PARAMETER: for `void *`, what it is cast to */
    ferry_flow_group *group;
    struct ferry_memory_plan *plan; /* see plan.h */
} ferry_flow_root;

/* Read one only through ferry_flow_group_of. */
struct ferry_flow_group {
    ferry_flow_group *merged; /* the group that it has become part of */
    ferry_flow_root *root;    /* one of them, if there is any */
    size_t root_count;
    unsigned spaces, uses;
    bool is_mentioned;
    bool is_aliased;      /* two Rust references to it would be needed at once */
    bool has_fixed_local; /* a local in it is no variable of plain numbers, which could be cells */
    bool is_in_field;     /* a pointer of the group is taken from a struct */
    bool is_stored;       /* and the root that a field has is known only if the group has one */
    size_t align;         /* the most that a cast needs */
    const char *raw_reason;
    const ferry_cxx_node *raw_node;
};

/* `at_least_zero >= 0`, and all that `outer` says. If it is NULL, the condition is another. */
typedef struct ferry_flow_guard {
    const ferry_poly *at_least_zero;
    const struct ferry_flow_guard *outer;
} ferry_flow_guard;

typedef struct {
    ferry_flow_group *group;
    const ferry_poly *index; /* of the root's element */
    const ferry_flow_guard *guards;
    unsigned use;
    const ferry_cxx_node *node;
    const ferry_flow_frame *frame;
    size_t barriers; /* how many come before it */
} ferry_flow_access;

/* An integer, a pointer or a struct, as far as it is known. A reference is a pointer. */
typedef struct ferry_flow_value {
    const ferry_poly *number; /* for a pointer, the index of the root's element that it is in */

    ferry_flow_group *group;         /* NULL if it is null, or no pointer */
    struct ferry_flow_value *target; /* the local that it points to */
    const ferry_cxx_type *element;   /* what it points to, even as a `void *` */
    ferry_flow_variable *holder;     /* the variable that it was last in */
    unsigned reach;                  /* how it has moved since: INDEXED, FAR */
    ferry_flow_root *root;           /* the one that it is sure to start from, or NULL */
    size_t width;     /* if not 0, a cast has made its element so many of the root's */
    const void *base; /* stands for the slice that its offset counts from */
    ferry_flow_variable *base_holder; /* the parameter that is that slice */
    bool is_inner;                    /* it points into an element */
    bool is_single;                   /* and not into an array */
    bool is_computed;                 /* its slice has no name: a row, or the result of a cast */

    struct ferry_flow_value *fields;
    size_t field_count;
    ferry_flow_frame *home; /* of a closure: where it was made */
} ferry_flow_value;

struct ferry_flow_variable {
    const ferry_cxx_decl *decl; /* NULL for `this` */
    ferry_flow_value value;
    ferry_flow_root *storage;

    /* Of a pointer or a reference */
    unsigned uses;
    bool is_set;
    bool is_set_late; /* it has no initialiser */
    bool is_rebased;  /* it is given pointers into different slices, or into one with no name */
    bool changes;     /* it is set more than once */
    bool moves;       /* it is given a pointer that may be past its slice's start */
    bool is_switched; /* the first of those */
    ferry_flow_value *sources;
    size_t source_count;
};

/* A function, at one chain of calls. A local lambda's body belongs to the frame that made it. */
struct ferry_flow_frame {
    ferry_flow_frame *caller;
    const ferry_cxx_decl *function;
    ferry_flow_value result;
    size_t returns;
    struct ferry_flow_entry {
        ferry_flow_group *group;
        const void *way;
    } * entries; /* how each group comes in: by which parameter, or NULL for none */
    size_t entry_count;
};

typedef struct {
    ferry_flow_frame *kernel;
    ferry_flow_access *accesses;
    size_t access_count;
    ferry_flow_root **roots; /* but those of locals */
    size_t root_count;
    /* By axis: FERRY_ATOM_THREAD and FERRY_ATOM_BLOCK, if the kernel asks for them. */
    unsigned mentioned[3];
    bool uses_groups; /* whose ranks count along all axes */
    /* By axis: the n of a `blockIdx * n + threadIdx` that is divided, or 0. */
    int64_t assumed_block[3];

    /* Private */
    ferry_hashmap table;
    const ferry_atom **atoms; /* those that are found again by what they are */
    size_t atom_count, next_atom, frame_count, barriers;
    ferry_flow_frame *frame;
    const ferry_flow_guard *guards;
    unsigned dead; /* inside branches that a constant rules out */
} ferry_flow;

/* Replaces each call of an accessor by what it returns, in the kernel and all that it calls:
 *
 *     T &Grid::operator()(int i, int j) { return data[i + j * nx]; }
 *     u(x, y) = 0;    becomes    u.data[x + y * u.nx] = 0;
 */
void ferry_flow_inline_accessors(ferry_cxx_tree *tree, ferry_cxx_decl *kernel);

void ferry_flow_run(ferry_flow *flow, const ferry_cxx_decl *kernel);

/* Frees the tables, which the functions that take a frame need. */
void ferry_flow_free(ferry_flow *flow);

/* These give NULL for what the run never came to. `decl` is NULL for `this`. */
ferry_flow_frame *ferry_flow_callee(const ferry_flow *flow, const ferry_flow_frame *frame,
                                    const ferry_cxx_node *call);
ferry_flow_variable *ferry_flow_variable_of(const ferry_flow *flow, const ferry_flow_frame *frame,
                                            const ferry_cxx_decl *decl);

/* The group of a pointer expression, or of what an lvalue lies in. */
ferry_flow_group *ferry_flow_node_group(const ferry_flow *flow, const ferry_flow_frame *frame,
                                        const ferry_cxx_node *node);

/* The field that a pointer is loaded from, or the array of them if its index is not constant. */
const ferry_flow_value *ferry_flow_node_field(const ferry_flow *flow, const ferry_flow_frame *frame,
                                              const ferry_cxx_node *lvalue);

/* The root of a variable that is not a local, which is made if it is new. */
ferry_flow_root *ferry_flow_global(ferry_flow *flow, const ferry_cxx_decl *variable);

ferry_flow_group *ferry_flow_group_of(ferry_flow_group *group);

/* threadIdx.x and its kin. */
const ferry_atom *ferry_flow_launch_atom(ferry_flow *flow, ferry_atom_kind kind, unsigned axis);

/* How many values a coordinate takes in a launch. */
const ferry_poly *ferry_flow_extent(ferry_flow *flow, const ferry_atom *coordinate);

/* `a op b`, or NULL if that is no polynomial. */
const ferry_poly *ferry_flow_compute(ferry_flow *flow, const ferry_poly *a, ferry_cxx_operator op,
                                     const ferry_poly *b);

/* Puts GLOBAL atoms in the place of `blockIdx * blockDim + threadIdx`. */
const ferry_poly *ferry_flow_normalise(ferry_flow *flow, const ferry_poly *poly);

/* Whether it is CUDA's atomicAdd, atomicCAS_block or the like, or __ldg. */
bool ferry_flow_is_atomic(const ferry_cxx_node *call);
/* How the names of nvcc's built-in atomics begin. Their last arguments are an order and a scope. */
#define FERRY_FLOW_BUILT_IN_ATOMIC "__nv_atomic_"
/* Whether an atomic's scope includes the host. */
bool ferry_flow_is_system_wide(const ferry_cxx_node *atomic);
bool ferry_flow_is_load(const ferry_cxx_node *call);

/* Whether it is a cluster's map_shared_rank. Its last two operands are a pointer and a rank. */
bool ferry_flow_is_mapping(const ferry_cxx_node *call);

/* Whether it is a __constant__ or __device__ variable that the program can change. */
bool ferry_flow_is_device_variable(const ferry_cxx_decl *decl);

/* Whether it is an array of pointers whose elements are followed as a struct's fields are. */
bool ferry_flow_is_table(const ferry_cxx_type *type);

/* Whether elements of the two types are one to Rust. */
bool ferry_flow_same_element(const ferry_cxx_type *a, const ferry_cxx_type *b);

static inline bool ferry_flow_is_pointer(const ferry_cxx_type *type)
{
    return type && type->kind == FERRY_CXX_TYPE_POINTER;
}

static inline bool ferry_flow_steps_up(const ferry_cxx_node *node)
{
    return node->op == FERRY_CXX_OP_PRE_INCREMENT || node->op == FERRY_CXX_OP_POST_INCREMENT;
}

#endif
