/* What libferry.so knows in one process. A session starts when the process first uses CUDA; until
 * then the library has printed nothing, and made no file but a rank's marks. A forked child starts
 * without one. */
#ifndef FERRY_PRELOAD_SESSION_H
#define FERRY_PRELOAD_SESSION_H

#include "base/system/rank.h"
#include "kernel/type_check.h"
#include "preload/map.h"
#include "preload/pair/handle.h"
#include "program/binary/block_rule.h"
#include "protocol/plan.h"
#include "record/record.h"

#include <pthread.h>

/* The GPU time of one kernel. The session's lock guards it. */
typedef struct {
    uint64_t launches;
    uint64_t sampled_at; /* the last of them that was timed */
    uint64_t gap;        /* from there to the next */
    uint64_t covered;    /* the launches that finished samples stand for */
    double ns;           /* of those */
} ferry_time;

/* The kernel file as the driver has it. */
typedef struct {
    CUlibrary library;     /* NULL if it could not be compiled so */
    int registers;         /* the most that it may use; 0 for no limit */
    unsigned architecture; /* of the GPU that it was loaded for */
} ferry_preload_port_library;

/* A C++ kernel that the program has launched. Lives as long as the process. */
typedef struct {
    ferry_signature signature;
    ferry_layout layout;           /* only if it has a port, or in a profile */
    const ferry_kernel_port *port; /* the selected port that names it, or NULL */
    CUkernel replacement;          /* NULL unless that port fits and this run swaps */
    const char *in_order_because;  /* why the port cannot start early; NULL if it can */
    atomic_bool told_in_order;
    struct ferry_variants *variants; /* NULL unless this run specialises it */
    struct ferry_repeats *repeats;   /* NULL if each launch runs all its checks */
    struct ferry_shadow *shadow;     /* NULL unless that port fits and this run shadows */
    CUkernel loaded;                 /* that port, if the driver took it */
    CUkernel *forms;                 /* its tuned forms, likewise; NULL if it has none */
    const ferry_kernel_port
        *linked;        /* set if this is no C++ kernel, but a port in the program itself */
    const char *object; /* as in its record, once it is vetted */
    ferry_hash pairing;
    ferry_hash port_code;
    struct ferry_swap_times *swap_times; /* NULL unless a verify has swapped it */
    ferry_needs cpp_needs, rust_needs;
    ferry_block_rule block_rule;
    bool block_unknown; /* its body is gone, and may have taken a __block_size__ with it */
    ferry_hash code;    /* "" if it cannot be read */
    atomic_uint_fast64_t attributes_copied; /* to `loaded`: a bit for each device */
    ferry_time cpp_time, rust_time;
    struct ferry_preload_profile *profile;
    ferry_fit fit;
    char *refusal;
    _Atomic bool misfit;            /* the launch checks have refused a launch */
    atomic_uint_fast64_t originals; /* launches that ran the C++ kernel */
    atomic_uint_fast64_t swaps;
    atomic_uint_fast64_t specialized; /* those swaps that ran a variant */
    atomic_uint_fast64_t tuned;
    atomic_uint_fast64_t repeated; /* those that left out the checks already passed */
    atomic_uint_fast64_t perturbed;
    atomic_uint_fast64_t errors;
    atomic_int_fast64_t first_swap_ns;
    uint64_t in_graphs; /* the rest is guarded by the session's lock */
    uint64_t timed_in_graphs;
    char *graph_obstacle; /* why some of those were not looked at, or NULL */
    bool capped;
    uint64_t capturable;
    uint64_t captured;
} ferry_original;

/* A context that the program has launched in. Lives as long as the process, and is used again if
 * the driver uses the handle again. */
typedef struct {
    CUcontext context;
    CUdevice device;
    bool live;
    atomic_uint life;  /* changes whenever the context may have ended */
    atomic_bool armed; /* the ports' panics in it are reported to `panic` */
    ferry_panic_report *panic;
    bool survives; /* a panic does not end it: a shadowed port, say, runs only on copies */
    const void *_Atomic first_stream; /* that a kernel or a graph was launched in */
    atomic_bool several_streams;
    const void *_Atomic first_thread; /* likewise */
    atomic_bool several_threads;
    struct ferry_workspace *workspace; /* NULL until a launch in it is shadowed */
    struct ferry_stopwatches *stopwatches;
} ferry_preload_context;

typedef struct {
    ferry_plan plan;
    ferry_rank rank;
    int pid;
    atomic_bool ended;         /* the process is on its way out */
    ferry_kernel_file kernels; /* holds only the selected ports */
    char *record_path;
    ferry_map handles; /* a CUfunction or CUkernel to its ferry_original */

    pthread_mutex_t lock; /* recursive; guards the rest, and writing to `handles` */
    ferry_original **originals;
    size_t original_count;
    ferry_preload_port_library *libraries; /* the first has no limit; none until a port is needed */
    size_t library_count;
    ferry_kernel_file linked; /* the one that the program is linked with, if it has said so */
    char *linked_ports;
    CUlibrary *linked_libraries;
    size_t linked_library_count;
    ferry_record_object *objects;
    size_t object_count;
    ferry_time graph_time;
    ferry_map graphs; /* a CUgraphExec to the kernels in it */
    ferry_preload_context **contexts;
    size_t context_count;
    struct ferry_pending **pending;
    size_t pending_count;
    ferry_map pending_streams; /* to those; launches read it without the lock */
    ferry_record_gpu *gpus;
    size_t gpu_count;
    struct ferry_compiler *compiler; /* of variants; NULL until one is wanted */
    char *trouble;
    bool record_failed;
    int progress; /* as in its record */
} ferry_session;

extern ferry_session *_Atomic ferry_session_current;

/* Starts the session if need be. NULL if the library was loaded without a plan. */
ferry_session *ferry_session_start(void);

static inline ferry_session *ferry_session_get(void)
{
    ferry_session *session = atomic_load_explicit(&ferry_session_current, memory_order_acquire);
    return session ? session : ferry_session_start();
}

/* Logs a reason why this process cannot pass, and puts the first such in its record. */
void ferry_session_trouble(ferry_session *session, const char *format, ...) FERRY_PRINTF(2, 3);

/* Writes the record, and ends the process with FERRY_EXIT_REFUSED. The program's exit handlers are
 * not run: they would write outputs as if it had finished. */
_Noreturn void ferry_session_stop(ferry_session *session);

/* Notes that the program took a version of a hooked function that ferry does not know. */
void ferry_session_note_unknown_hook(const char *function, int version);

/* Refuses to swap `original`. Ends the process with FERRY_EXIT_REFUSED, unless the plan keeps the
 * C++ kernel or only a shadow is refused; then it says so, once for each kernel, and returns. */
void ferry_session_refuse(ferry_session *session, ferry_original *original, const char *why);

#endif
