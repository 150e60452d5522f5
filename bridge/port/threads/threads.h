/* What the files of ferry_port_threads_part share. Each function that gives a ferry_rs or a bool
 * for a node declines as a hook does. */
#ifndef FERRY_PORT_THREADS_THREADS_H
#define FERRY_PORT_THREADS_THREADS_H

#include "port/lower/lower.h"

enum {
    FERRY_THREADS_WARP = 32
};

typedef enum {
    FERRY_THREADS_NO_GROUP,
    FERRY_THREADS_GRID,
    FERRY_THREADS_CLUSTER,
    FERRY_THREADS_BLOCK,
    FERRY_THREADS_TILE,
    FERRY_THREADS_COALESCED
} ferry_threads_group_kind;

/* A cooperative group. Only a coalesced one has a value at run time. */
typedef struct {
    ferry_threads_group_kind kind;
    int64_t width;   /* TILE */
    bool of_block;   /* TILE: it is known to be cut from the block itself */
    ferry_rs *lanes; /* COALESCED */
} ferry_threads_group;

typedef struct {
    const ferry_cxx_decl *variable;
    ferry_threads_group group;
} ferry_threads_binding;

/* Of one function. */
typedef struct {
    ferry_threads_binding *bindings;
    size_t binding_count;
    const ferry_cxx_node *passed_on; /* a statement that the other rules are now to lower */
    /* Only the kernel's are used. */
    bool in_lockstep; /* warp syncs have been added since the last barrier */
    bool reported;
} ferry_threads_state;

/* intrinsics.c: barriers, fences, shuffles, votes and textures. */
ferry_rs *ferry_threads_intrinsic(ferry_port_function *function, ferry_cxx_node *call);

/* Whether a statement waits for the block or the warp. */
bool ferry_threads_is_barrier(const ferry_cxx_node *statement);

/* The name of the library's function that `node` calls, if its qualified name begins with `prefix`.
 * Otherwise NULL. */
const char *ferry_threads_callee(const ferry_cxx_node *node, const char *prefix);

/* `lanes.method(operands...)`, as a value of the call's type. `method` is one of warp::Group's. */
ferry_rs *ferry_threads_exchange(ferry_port_function *function, ferry_cxx_node *call,
                                 ferry_rs *lanes, const char *method, ferry_cxx_node **operands);

/* A result of the Rust type `type`, converted to that of the call. */
ferry_rs *ferry_threads_result(ferry_port_function *function, const ferry_cxx_node *call,
                               ferry_rs *value, const char *type);

/* A LOAD that is lowered as a Rust variable, and has the type and the place of `like`. */
ferry_cxx_node *ferry_threads_stand_in(ferry_port_function *function, ferry_rs *variable,
                                       const ferry_cxx_node *like);

/* groups.c: cooperative groups. */
ferry_rs *ferry_threads_group_value(ferry_port_function *function, ferry_cxx_node *node);
bool ferry_threads_group_bind(ferry_port_function *function, const ferry_cxx_decl *variable,
                              ferry_cxx_node *initialiser, bool is_parameter);

/* clusters.c: clusters, and programmatic dependent launch. */
ferry_rs *ferry_threads_cluster_value(ferry_port_function *function, ferry_cxx_node *node);

/* For inline PTX that is one griddepcontrol. */
bool ferry_threads_dependency_statement(ferry_port_function *function, const ferry_cxx_node *node);

/* For `auto token = cluster.barrier_arrive()`, of which only the arrival is left. */
bool ferry_threads_cluster_token(ferry_port_function *function, ferry_cxx_node *initialiser);

/* pipelines.c: a pipeline with separate producers. */
bool ferry_threads_pipeline_bind(ferry_port_function *function, const ferry_cxx_decl *variable,
                                 ferry_cxx_node *initialiser);
ferry_rs *ferry_threads_pipeline_call(ferry_port_function *function, ferry_cxx_node *node);

/* reductions.c: CUB's reductions, and the functors that they and cooperative groups take. */
ferry_rs *ferry_threads_cub_call(ferry_port_function *function, ferry_cxx_node *call);

/* Whether it is one of CUB's collectives, or its storage. Rust has neither. */
bool ferry_threads_is_cub_storage(const ferry_cxx_type *type);

/* `receiver.name(value, combine)`, or `name(value, combine)` if `receiver` is NULL. A NULL
 * `functor` adds. */
ferry_rs *ferry_threads_reduce(ferry_port_function *function, ferry_rs *receiver, const char *name,
                               ferry_cxx_node *value, ferry_cxx_node *functor);

/* The `cooperative_groups::reduce` of `lanes` as one instruction, if the original has that; or
 * NULL. */
ferry_rs *ferry_threads_reduce_words(ferry_port_function *function, ferry_rs *lanes,
                                     ferry_cxx_node *call);

/* block_shape.c: sets the kernel's `cub_block`. */
void ferry_threads_find_block(ferry_cxx_tree *tree, ferry_port_kernel *kernel);

/* How many threads one of CUB's block collectives is for. */
unsigned ferry_threads_of_collective(const ferry_cxx_decl *record);

/* lockstep.c: puts warp syncs round the statements that count on a warp's running in step. */
bool ferry_threads_lockstep(ferry_port_function *function, ferry_cxx_node *statement);

/* context.c: where a statement stands. These look through helpers' parameters to their callers. */

/* What lies below casts, temporaries, base classes and constructors of one argument. */
ferry_cxx_node *ferry_threads_unwrap(ferry_cxx_node *node);

/* Whether an lvalue is in shared memory, or a pointer points there. */
bool ferry_threads_is_shared(const ferry_port_function *function, ferry_cxx_node *node);

/* The variable through which an assignment stores: `s` in s[i].x = 0. NULL if there is none. */
const ferry_cxx_decl *ferry_threads_target(const ferry_cxx_node *statement);

/* Whether anything in `node` names the variable, or with `calls`, calls the program's own code. */
bool ferry_threads_may_use(const ferry_cxx_node *node, const ferry_cxx_decl *variable, bool calls);

/* Whether a value is known to be the same in all lanes of a warp. */
bool ferry_threads_is_uniform(const ferry_port_function *function, ferry_cxx_node *value);

typedef struct {
    bool whole_warp;     /* all lanes that have not left the kernel come to it together */
    bool first_warp;     /* it is under a test such as threadIdx.x < 32 */
    bool before_barrier; /* one follows before its variable can be used again */
    bool is_unread;      /* or at least before it can be read */
    bool is_else_if;
} ferry_threads_context;

ferry_threads_context ferry_threads_context_of(const ferry_port_function *function,
                                               const ferry_cxx_node *statement);

#endif
