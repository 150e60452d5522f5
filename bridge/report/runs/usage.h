/* What all the processes of a run did with each kernel. */
#ifndef FERRY_REPORT_RUNS_USAGE_H
#define FERRY_REPORT_RUNS_USAGE_H

#include "record/record.h"

/* Its strings are the set's. */
typedef struct {
    ferry_record_kernel *kernels; /* sums, with the greatest GPU time first */
    size_t count;
    uint64_t graph_ns;
    uint64_t gpu_ns;    /* of the kernels and the graphs */
    ferry_strings gpus; /* their names */
    bool on_cpu;
    ferry_arena arena;
} ferry_usage;

void ferry_usage_add_up(const ferry_record_set *set, ferry_usage *usage);
void ferry_usage_free(ferry_usage *usage);

/* A kernel's earliest in any process, which is put in `where`; NULL if it has none. */
const ferry_divergence *ferry_usage_first_divergence(const ferry_record_set *set,
                                                     const char *symbol,
                                                     const ferry_record **where);

static inline uint64_t ferry_report_kernel_ns(const ferry_record_kernel *kernel)
{
    return kernel->cpp_ns + kernel->rust_ns;
}

#endif
