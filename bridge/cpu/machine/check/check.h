/* --check. A checked kernel runs on one host thread, so nothing here needs a lock of its own, and a
 * finding is the same in every run. */
#ifndef FERRY_CPU_MACHINE_CHECK_CHECK_H
#define FERRY_CPU_MACHINE_CHECK_CHECK_H

#include "cpu/machine/run/warp.h"

/* Options and reports (findings.c). */

typedef enum {
    FERRY_FINDING_BOUNDS,
    FERRY_FINDING_MISALIGNED,
    FERRY_FINDING_FREED,
    FERRY_FINDING_UNWRITTEN,
    FERRY_FINDING_RACE,
    FERRY_FINDING_BARRIER
} ferry_cpu_finding_kind;

/* A thread's part in a finding. */
typedef struct {
    const char *deed; /* "write by" */
    uint64_t block;
    uint32_t thread;
    const ferry_op *op; /* NULL where there is no second thread */
} ferry_check_thread;

bool ferry_check_enabled(void);
bool ferry_check_covers(const char *symbol);
void ferry_check_note_launch(const char *symbol);
uint64_t ferry_check_finding_count(void);

/* Whether this kind has not been found at these ops before; it then has. */
bool ferry_cpu_finding_is_new(ferry_cpu_program *program, ferry_cpu_finding_kind kind,
                              const ferry_op *first, const ferry_op *second);

/* Logs and counts a new finding, unless it is suppressed; and gives whether it did. */
bool ferry_cpu_finding_report(const ferry_run *run, ferry_cpu_finding_kind kind,
                              const char *headline, const ferry_check_thread parties[2],
                              const char *detail);

/* Accesses (cpu/machine/check/access.c). Those that give bool say whether they logged, unless said
 * otherwise.
 */

typedef struct {
    const ferry_op *op;
    unsigned lane;
    ferry_use use;
    uint64_t address;
    unsigned size;
    ferry_cpu_region region;
    uint8_t *host; /* once it is known to be good */
} ferry_check_access;

/* Sets the access's host, unless it is a stray one that --check has reported and lets pass. Gives
 * false after a fault (run/address.c). */
bool ferry_address_admit(ferry_warp *warp, ferry_check_access *access, unsigned alignment);

const char *ferry_use_name(ferry_use use);

/* "8 bytes past the end of a device allocation of 4,096 bytes". Free it. Works without --check. */
char *ferry_check_describe_place(const ferry_warp *warp, const ferry_check_access *access);

bool ferry_check_misaligned(ferry_warp *warp, const ferry_check_access *access);

/* Whether an access within its region is also within a variable. */
bool ferry_check_in_bounds(const ferry_warp *warp, const ferry_check_access *access);

/* Reports an access outside all that is allocated. Gives whether it is near enough to something
 * that a GPU would go on. */
bool ferry_check_stray(ferry_warp *warp, const ferry_check_access *access, bool *logged);

/* Looks at a good access to global or shared memory, before it happens. For a kernel that is not
 * checked, it only notes what is written. */
void ferry_check_observe(ferry_warp *warp, const ferry_check_access *access);

/* The part of that for one element of an access by a checked kernel. */
void ferry_check_element(ferry_warp *warp, const ferry_check_access *access, unsigned index,
                         unsigned bytes);

/* The two ends of an asynchronous copy by a checked kernel. In between, any access to its target is
 * a race. `repeats` says that it writes what is there, or is on its way there. `waited` says that
 * the copy's own thread finishes it. */
void ferry_check_copy_start(ferry_warp *warp, const ferry_check_access *to,
                            const ferry_check_access *from, bool repeats);
void ferry_check_copy_finish(ferry_warp *warp, const ferry_check_access *to,
                             const ferry_check_access *from, bool waited);

/* Whether an access is atom.cas; or an atom.exch whose result is unused (atomic.c). */
bool ferry_op_compares_and_swaps(const ferry_op *op);
bool ferry_op_overwrites(const ferry_op *op);

/* Barriers (cpu/machine/check/barrier.c). */

void ferry_check_barrier_arrive(ferry_warp *warp, const ferry_op *op, unsigned lane,
                                unsigned number);
void ferry_check_barrier_release(ferry_cpu_block *block, unsigned number);
void ferry_check_not_a_member(ferry_warp *warp, const ferry_op *op, unsigned lane);
bool ferry_check_deadlock(ferry_cpu_block *block);

/* Races (races.c). */

/* The last accesses to each byte of some memory, in pages that are made when first touched. */
typedef struct {
    struct ferry_shadow_page **pages;
    size_t page_count;
} ferry_cpu_shadow;

/* Times count synchronisations in the launch. To know a time of another thread is to be ordered
 * after all that it did before then. */
typedef struct {
    uint32_t acquired;        /* the latest release that it has seen */
    uint32_t released;        /* sums up what its own last release covered */
    const ferry_op *accessed; /* its last access to global or shared memory */
} ferry_thread_order;

struct ferry_block_order {
    ferry_cpu_shadow shadow;
    uint8_t *written;                                 /* a flag for each shared byte */
    uint32_t fenced[2];                               /* for the device; for the block at least */
    uint32_t knows_warp[FERRY_LANES][FERRY_LANES];    /* [warp][other warp] */
    uint32_t arrived_at[FERRY_BARRIERS][FERRY_LANES]; /* [barrier][warp] */
    ferry_check_thread first_arrival[FERRY_BARRIERS];
    ferry_thread_order *threads;
    uint32_t (*knows_lane)[FERRY_LANES]; /* [thread][lane of its warp] */
};

struct ferry_races *ferry_races_create(const ferry_run *run);
void ferry_races_free(struct ferry_races *races);
void ferry_races_block_begin(ferry_cpu_block *block);
void ferry_races_block_free(ferry_cpu_block *block);

/* Of `size` bytes at `offset` in the access's region. With `same`, it writes what is there. */
void ferry_races_access(ferry_warp *warp, const ferry_check_access *access, uint64_t offset,
                        unsigned size, bool same);

void ferry_races_fence(ferry_cpu_block *block, const ferry_op *op);
void ferry_races_warp_sync(ferry_warp *warp, uint32_t lanes);
void ferry_races_barrier_arrive(ferry_warp *warp, unsigned number);
void ferry_races_barrier_release(ferry_cpu_block *block, unsigned number);
void ferry_races_cluster_release(ferry_cpu_cluster *cluster);

#endif
