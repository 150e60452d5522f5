/* What shadowing keeps in one context: copies of what a launch can write, a mask of the bytes that
 * it does write, and ferry's own kernels (kernels/ferry-shadow). The caller holds the session's
 * lock.
 *
 * Work goes into one stream. After the first error nothing more is done, and `error` has it. */
#ifndef FERRY_PRELOAD_SHADOW_MEMORY_WORKSPACE_H
#define FERRY_PRELOAD_SHADOW_MEMORY_WORKSPACE_H

#include "preload/launch/footprint.h"
#include "preload/shadow/memory/scratch.h"

typedef enum {
    FERRY_SIDE_NONE,
    FERRY_SIDE_LIVE,   /* the program's memory */
    FERRY_SIDE_BEFORE, /* as it was before the launch */
    FERRY_SIDE_OTHER,  /* the results that are held against the original's */
    FERRY_SIDE_KEPT,   /* the original's, while kernels run again */
    FERRY_SIDE_TRUE    /* the original's, while all the others are of poisoned memory */
} ferry_side;

typedef enum {
    FERRY_ROOM_STATE,  /* a ferry_workspace_state */
    FERRY_ROOM_COPIES, /* the sides BEFORE and OTHER */
    FERRY_ROOM_KEPT,
    FERRY_ROOM_TRUE,
    FERRY_ROOM_MASK,  /* and after it, the spans as twins read them */
    FERRY_ROOM_LOG,   /* of what a twin would print */
    FERRY_ROOM_TRACE, /* a ferry_ptx_trace */
    FERRY_ROOM_COUNT
} ferry_room_use;

enum {
    FERRY_STRAY_SLOTS = 4096,
    FERRY_STRAY_KIND_SHIFT = 60,
    FERRY_RESULT_BYTES = 64 << 10
};

/* What a twin works with. kernels/ferry-shadow/src/watch.rs has this layout too. */
typedef struct {
    uint64_t spans;
    uint64_t span_count;
    uint64_t mask;
    uint64_t log;
    uint64_t log_capacity;
    uint64_t log_length; /* more than the capacity, if some calls were left out */
    uint64_t strayed;    /* whether any store was in no span */
    uint64_t sought;     /* an address, or 0 */
    uint64_t
        writer; /* a thread that stored there: its block's flat index << 10 | its own, plus 1 */
} ferry_preload_watch;

/* In device memory. */
typedef struct {
    ferry_preload_watch watch;
    uint64_t strays[FERRY_STRAY_SLOTS]; /* some of their addresses, under their FERRY_STORES_* */
    uint64_t answer;                    /* of a tool that gives one word */
    char results[FERRY_RESULT_BYTES];   /* of one that gives more */
} ferry_workspace_state;
#define FERRY_STATE_AT(workspace, field)                                                           \
    ((workspace)->rooms[FERRY_ROOM_STATE].start + offsetof(ferry_workspace_state, field))

typedef struct {
    ferry_region region;
    uint64_t offset; /* in each copy, and in bits, in the mask */
} ferry_span;

typedef struct ferry_workspace {
    CUresult error;
    CUstream stream;
    uint64_t limit_mib; /* of device memory, for one room */
    ferry_span *spans;  /* by address */
    size_t span_count;
    uint64_t side_bytes;
    bool sparse;   /* only marked bytes matter, and few are: the copies need have no others */
    bool poisoned; /* the values are not the program's, so any NaN equals any NaN */
    ferry_room rooms[FERRY_ROOM_COUNT];
    uint64_t sought; /* the address whose writer a twin is to note, or 0 */
    CUevent events[4];
    const ferry_origin *tools;
} ferry_workspace;

/* Returns NULL, with the cause, if the driver will not set it up. */
ferry_workspace *ferry_workspace_open(ferry_session *session, ferry_preload_context *context,
                                      CUstream stream, ferry_text *why);

/* Gives everything back, before the context ends. */
void ferry_workspace_close(ferry_preload_context *context);

/* Gives back the device memory of every context's workspace. Returns whether there was any. */
bool ferry_workspace_yield(void);

/* Keeps `result`, unless there has been an error. Returns whether all is still well. */
bool ferry_workspace_note(ferry_workspace *workspace, CUresult result);
#define FERRY_WORKSPACE_DO(workspace, call)                                                        \
    ferry_workspace_note(workspace, (workspace)->error ? (workspace)->error : ferry_driver.call)

/* These two return false, with the cause, if there is not enough memory. */
bool ferry_workspace_make_room(ferry_workspace *workspace, ferry_room_use use, size_t bytes,
                               ferry_text *why);

/* Makes a span, with room for its copies, of each region that is written. */
bool ferry_workspace_lay_out(ferry_workspace *workspace, const ferry_footprint *footprint,
                             ferry_text *why);

static inline bool ferry_workspace_has_spilled(const ferry_workspace *workspace)
{
    return workspace->rooms[FERRY_ROOM_COPIES].host;
}

/* Where the byte at `address`, which must be in a span, is on a side. */
uint64_t ferry_workspace_place(const ferry_workspace *workspace, ferry_side side, uint64_t address);

/* The kernels' `Marks`, for the memory from `address` on. */
typedef struct {
    uint64_t mask;
    uint64_t first;
    uint64_t sparse;
} ferry_mask_place;
ferry_mask_place ferry_workspace_marks(const ferry_workspace *workspace, uint64_t address);

/* Launches ferry_shadow_`tool`_`type` for `count` numbers, with `type` as in u8 and f64. */
void ferry_workspace_run(ferry_workspace *workspace, const char *tool, const char *type,
                         uint64_t count, void **arguments);

/* Cuts a range into bytes, whole aligned words, and bytes, for a tool that takes u8 or u64. */
typedef struct {
    uint64_t address;
    uint64_t count;
    const char *type;
} ferry_stretch;
void ferry_stretches_of(ferry_range range, ferry_stretch stretches[3]);

/* Waits for the stream, and copies from the workspace's own memory. Gives zeros after an error. */
void ferry_workspace_fetch(ferry_workspace *workspace, void *to, uint64_t from, size_t bytes);

/* Gives the state's `answer`, and makes it 0 for the next tool. */
uint64_t ferry_workspace_take_answer(ferry_workspace *workspace);

#endif
