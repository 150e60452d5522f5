/* A launch while it runs.
 *
 * The lanes of a warp that are at one place form a path. A warp runs the path that is furthest
 * behind, and paths that meet become one. A path that spins gives way to the others, a warp to the
 * other warps of its block, and a block to further blocks. */
#ifndef FERRY_CPU_MACHINE_RUN_WARP_H
#define FERRY_CPU_MACHINE_RUN_WARP_H

#include "cpu/machine/decode/program.h"
#include "cpu/machine/memory.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    FERRY_BARRIERS = 16,
    FERRY_EXCHANGE_ROWS = 3
};

#define FERRY_ALL_LANES UINT32_MAX

/* These bits of an address in shared memory hold 1 + the rank of another block of the cluster. */
#define FERRY_RANK_SHIFT 24
#define FERRY_RANK_MASK (UINT64_C(0xff) << FERRY_RANK_SHIFT)

/* Runs its statement for each set bit of `mask`, lowest first. */
#define FERRY_FOR_BITS(bit, mask)                                                                  \
    for (uint32_t bit##_rest = (mask), (bit);                                                      \
         bit##_rest && ((bit) = __builtin_ctz(bit##_rest), 1); bit##_rest &= bit##_rest - 1)

typedef struct {
    ferry_cpu_program *program;
    const ferry_machine_launch *launch;
    const ferry_cpu_memory_table *memory;
    const ferry_cpu_memory_table *pageable;
    const uint64_t *constants; /* row 0 of them, which is past the last */
    uint32_t cluster[3];       /* without clusters, each block is one */
    uint64_t cluster_count;
    uint32_t thread_count; /* in a block, as are the next two */
    uint32_t warp_count;
    uint32_t shared_end;
    uint64_t workspace; /* of a cooperative launch */
    uint64_t number;    /* counts launches */
    bool wide;
    bool observed;             /* --check is on, if only to note what this kernel writes */
    struct ferry_races *races; /* if this kernel is checked; then one host thread runs it */
    uint64_t order;            /* of clusters: bit 0 reverses it, and the rest rotates it */
    uint64_t thread_index[3][FERRY_MACHINE_BLOCK_THREADS];

    _Alignas(64) atomic_uint_fast64_t next_cluster;
    _Alignas(64) atomic_uint_fast64_t executed;
    atomic_uint resident_warps;
    atomic_uint flags;
    _Alignas(64) atomic_int fault; /* the first */
    char *fault_message;
    pthread_mutex_t output_lock;
    ferry_text output;
} ferry_run;

typedef struct {
    const ferry_op *op;      /* the next */
    const ferry_op *waiting; /* the barrier or collective that holds it, or NULL */
    uint32_t lanes;
    uint32_t frame; /* its function's first row */
    uint32_t stack; /* and first local address */
    bool yielded;
} ferry_cpu_path;

/* A warp's registers and local memory. Lanes in different functions use the same rows. */
typedef struct {
    uint64_t *rows;
    uint32_t row_count;
    uint8_t *local;
    uint32_t local_bytes; /* for each lane */
} ferry_stacks;

/* What one host thread has to itself. */
typedef struct {
    ferry_run *run;
    uint64_t executed;
    unsigned flags;
    ferry_stacks *spare; /* from warps that have ended */
    size_t spare_count;
} ferry_worker;

typedef struct {
    uint32_t arrived; /* warps */
    uint32_t held;    /* those of them that wait */
    uint32_t needed;  /* a count of warps; 0 for all */
    uint32_t votes;
    uint32_t voters;
} ferry_barrier;

typedef struct ferry_cpu_block ferry_cpu_block;

typedef struct {
    ferry_cpu_block *blocks[FERRY_MACHINE_CLUSTER_BLOCKS];
    uint32_t count;
    uint32_t index[3];
    bool is_meeting;   /* some thread has arrived at its barrier */
    bool is_relaxed;   /* and has released nothing */
    uint32_t released; /* for --check: the time of the last barrier */
} ferry_cpu_cluster;

struct ferry_warp {
    ferry_run *run;
    ferry_cpu_block *block;
    uint32_t index;
    uint32_t alive; /* lanes */
    ferry_stacks stacks;
    uint64_t *frame;      /* of the running path */
    ferry_cpu_path *path; /* running */
    size_t path_count;
    ferry_cpu_path paths[FERRY_LANES + 1];

    /* To tell a spin from work: a digest of what volatile and atomic reads gave in this turn of a
     * loop and in the one before. */
    uint64_t polled;
    uint64_t polled_before;
    uint32_t repeats;
    uint32_t turns;
    bool pausing;

    uint32_t at_barrier; /* lanes, as is the next */
    uint32_t at_collective;
    uint32_t arrived_in_cluster;    /* at a barrier that not all have reached */
    uint32_t partners[FERRY_LANES]; /* a waiting lane's member mask, or its barrier */
    uint64_t exchange[FERRY_EXCHANGE_ROWS][FERRY_LANES];

    struct ferry_async_copy *copies; /* in flight, oldest first */
    size_t copy_count;
    uint32_t copy_groups[FERRY_LANES]; /* counts each lane's commits */
};

struct ferry_cpu_block {
    ferry_worker *worker;
    uint64_t number;
    uint32_t index[3];
    ferry_cpu_cluster *cluster;
    uint32_t rank; /* in that */
    uint32_t live; /* warps */
    bool spun;     /* some path did, in this round */
    uint8_t *shared;
    struct ferry_block_order *order; /* for --check */
    ferry_barrier barriers[FERRY_BARRIERS];
    ferry_warp warps[];
};

static inline const uint64_t *ferry_warp_row(const ferry_warp *warp, ferry_row row)
{
    return (row < 0 ? warp->run->constants : warp->frame) + (ptrdiff_t)row * FERRY_LANES;
}

static inline uint64_t *ferry_cpu_path_row(const ferry_warp *warp, const ferry_cpu_path *path,
                                           ferry_row row)
{
    return warp->stacks.rows + ((size_t)path->frame + (size_t)row) * FERRY_LANES;
}

static inline uint8_t *ferry_warp_local(const ferry_warp *warp, unsigned lane, size_t address)
{
    return warp->stacks.local + (size_t)lane * warp->stacks.local_bytes + address;
}

static inline uint32_t ferry_warp_thread(const ferry_warp *warp, unsigned lane)
{
    return warp->index * FERRY_LANES + lane;
}

/* Paths (warp.c). */

/* Runs until the warp has ended, waits, or should give way. Gives whether anything ran. */
bool ferry_warp_run(ferry_warp *warp);

/* Sends the running path on to the op after `op`, and gives a path of `lanes` alone to redirect. */
ferry_cpu_path *ferry_warp_split(ferry_warp *warp, const ferry_op *op, uint32_t lanes);

/* Gives a path of `lanes`, which are some or all of those in `path`. */
ferry_cpu_path *ferry_cpu_path_split(ferry_warp *warp, ferry_cpu_path *path, uint32_t lanes);

/* Makes the stacks at least this large, or faults. */
bool ferry_warp_reserve(ferry_warp *warp, uint32_t rows, uint32_t local_bytes);

/* Stops the launch, unless it has stopped. The message is logged with the kernel, and with the
 * thread and line if there is an `op`; without `format`, nothing is. Gives NULL. */
const ferry_op *ferry_warp_fault(ferry_warp *warp, const ferry_op *op, unsigned lane,
                                 ferry_machine_fault fault, const char *format, ...)
    FERRY_PRINTF(5, 6);

/* Adds "thread (1, 0, 0) of block (2, 0, 0) at heat.cu:41". Gives whether there was a source line.
 */
bool ferry_run_describe(const ferry_run *run, uint64_t block, uint32_t thread, const ferry_op *op,
                        ferry_text *text);

void ferry_run_block_index(const ferry_run *run, uint64_t block, uint32_t index[3]);

/* The monotonic clock (special.c). */
uint64_t ferry_nanoseconds(void);

/* Gives `lanes` of a row one value (special.c). */
void ferry_warp_fill(ferry_warp *warp, ferry_row row, uint32_t lanes, uint64_t value);

/* Let lanes go on whose partners have arrived or ended (collective.c and barrier.c). */
void ferry_collective_settle(ferry_warp *warp);
void ferry_barrier_settle(ferry_warp *warp);
void ferry_cpu_cluster_settle(ferry_cpu_cluster *cluster);

/* Runs blocks on the calling thread until none is left (block.c). */
void ferry_run_work(ferry_run *run);

/* Addresses (address.c). */

typedef enum {
    FERRY_READ = 1,
    FERRY_WRITE = 2,
    FERRY_UPDATE = 3
} ferry_use;

/* A run of addresses that lead to memory. */
typedef struct {
    uint64_t start;
    uint64_t size;
    uint8_t *host;
    size_t lane_stride;
    ferry_ptx_space space;
    bool read_only;
    uint64_t window;                     /* what makes `start` generic, if it is */
    const ferry_cpu_memory_entry *entry; /* of global memory, unless it is pageable */
    ferry_cpu_block *block;              /* whose shared memory it is */
} ferry_cpu_region;

/* The region that `address` is in or, for the spaces that have only one, is meant for. Its size is
 * 0 if there is none. */
ferry_cpu_region ferry_cpu_region_find(const ferry_warp *warp, const ferry_op *op,
                                       ferry_ptx_space space, uint64_t address);

/* Where one lane's access goes. Gives NULL after a fault. Sets `region` to one in which further
 * aligned accesses by this op need no more thought. */
uint8_t *ferry_address_resolve(ferry_warp *warp, const ferry_op *op, unsigned lane,
                               uint64_t address, ferry_use use, ferry_cpu_region *region);

#endif
