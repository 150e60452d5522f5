/* What the CPU device tells libferry.so about a process, for its run record. The two meet only
 * through the driver API: the CPU device's libcuda.so.1 exports one more function, which no real
 * driver has. */
#ifndef FERRY_PROTOCOL_CPU_REPORT_H
#define FERRY_PROTOCOL_CPU_REPORT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool approximate;  /* an .approx instruction ran, whose last bits can differ from a GPU's */
    bool fusable;      /* a mul and add ran that ptxas is free to fuse or not */
    uint64_t findings; /* faults that --check reported, less those suppressed */
} ferry_protocol_cpu_report;

/* Begins the names of shadowing's kernels. They read whole allocations, so --check passes them by.
 */
#define FERRY_OWN_KERNEL_PREFIX "ferry_shadow_"

#define FERRY_CPU_REPORT_SYMBOL "ferry_cpu_get_report"

/* Callable at any time, also from exit handlers. */
typedef void ferry_protocol_cpu_get_report_function(ferry_protocol_cpu_report *report);

#endif
