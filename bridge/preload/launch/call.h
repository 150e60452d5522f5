/* One launch, whichever driver function it came through, and turning it into its port's. */
#ifndef FERRY_PRELOAD_LAUNCH_CALL_H
#define FERRY_PRELOAD_LAUNCH_CALL_H

#include "kernel/checks.h"
#include "preload/session.h"

enum {
    FERRY_CALL_ATTRIBUTE_LIMIT = 64 /* of a launch that is swapped */
};

typedef struct {
    void *function;
    unsigned grid[3];
    unsigned block[3];
    void **parameters;
    void **extra;                        /* the parameters packed in a buffer, instead */
    unsigned shared;                     /* bytes of dynamic shared memory */
    const CUlaunchAttribute *attributes; /* the program's, however it gave them */
    unsigned attribute_count;
    bool in_order;        /* it is sent without the attributes that attributes.def drops */
    bool may_start_early; /* of a port: as it is, it need not be sent in order */
} ferry_call;

/* The value that counts for an attribute, or NULL. */
const CUlaunchAttributeValue *ferry_call_attribute(const ferry_call *call, CUlaunchAttributeID id);

/* Memory that the driver cannot find yet, since a graph allocates it when it runs. */
typedef struct {
    ferry_range *ranges;
    size_t count;
} ferry_future_memory;

/* Asks the driver. Mappings that adjoin are one allocation. Its context is a ferry_future_memory,
 * or NULL. */
ferry_allocation_finder ferry_call_find_allocation;

double ferry_call_threads(const ferry_call *call);

/* Whether the launch has no thread, which the driver rejects for any kernel. */
bool ferry_call_is_empty(const ferry_call *call);

/* Checks a launch of `original`, and makes `call` a launch of its port, which may then point
 * into `arguments`. Returns false, with `call` as it was, if the swap is refused or the
 * driver would not launch the original. Every route and every graph node comes through here. */
bool ferry_call_swap(ferry_session *session, ferry_original *original, ferry_future_memory *future,
                     ferry_kernel_arguments *arguments, ferry_call *call);

/* Refuses the swap, since the driver took the original's launch and not the port's. */
void ferry_call_refuse_launch(ferry_session *session, ferry_original *original,
                              const ferry_call *call, CUresult port_result);

/* Points at each of the launch's parameters. Returns false if the program gave too few. */
bool ferry_call_unpack(const ferry_call *call, const ferry_layout *layout, void **pointers);

/* Makes the call's parameters copies in `arena`. Fails likewise, and then changes nothing. */
bool ferry_call_keep_arguments(ferry_call *call, const ferry_layout *layout, ferry_arena *arena);

#endif
