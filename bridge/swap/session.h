/* What libferry.so knows in one process. A session starts when the process first uses CUDA; until
 * then the library has touched no file and printed nothing. A forked child starts without one. */
#ifndef FERRY_SWAP_SESSION_H
#define FERRY_SWAP_SESSION_H

#include "core/plan.h"
#include "core/rank.h"
#include "image/type_check.h"
#include "record/record.h"
#include "swap/driver.h"
#include "swap/map.h"

#include <pthread.h>

/* A C++ kernel that the program has launched. Lives as long as the process. */
typedef struct {
    ferry_signature signature;
    ferry_layout layout;             /* only if it has a port */
    const ferry_port *port;          /* the selected port that names it, or NULL */
    CUkernel replacement;            /* NULL unless that port fits and this run swaps */
    struct ferry_variants *variants; /* NULL unless this run specialises it */
    struct ferry_shadow *shadow;     /* NULL unless that port fits and this run shadows */
    ferry_fit fit;
    char *refusal;
    atomic_uint_fast64_t originals; /* launches that ran the C++ kernel */
    atomic_uint_fast64_t swaps;
    atomic_uint_fast64_t specialized; /* those swaps that ran a variant */
    atomic_uint_fast64_t perturbed;
    atomic_uint_fast64_t errors;
    atomic_int_fast64_t first_swap_ns;
    uint64_t capturable; /* these two are guarded by the session's lock */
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
    struct ferry_bench *bench; /* NULL until a launch in it is shadowed */
} ferry_context;

typedef struct {
    ferry_plan plan;
    ferry_rank rank;
    ferry_kernel_file kernels; /* holds only the selected ports */
    char *record_path;
    ferry_map handles; /* a CUfunction or CUkernel to its ferry_original */

    pthread_mutex_t lock; /* recursive; guards the rest, and writing to `handles` */
    ferry_original **originals;
    size_t original_count;
    CUlibrary library; /* the kernel file, once a port has been needed */
    ferry_map graphs;  /* a CUgraphExec to the kernels in it */
    ferry_context **contexts;
    size_t context_count;
    ferry_record_gpu *gpus;
    size_t gpu_count;
    struct ferry_compiler *compiler; /* of variants; NULL until one is wanted */
    char *trouble;
    bool record_failed;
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
void ferry_session_lose_sight(const char *function, int version);

/* Refuses to swap `original`. Ends the process with FERRY_EXIT_REFUSED, unless the plan keeps the
 * C++ kernel or only a shadow is refused; then it says so, once for each kernel, and returns. */
void ferry_session_refuse(ferry_session *session, ferry_original *original, const char *why);

#endif
