/* What ferry port prints. */
#ifndef FERRY_PORT_CRATE_SUMMARY_H
#define FERRY_PORT_CRATE_SUMMARY_H

#include "port/crate/files.h"

/* Starts as {0}. */
typedef struct {
    ferry_text lines; /* on the kernels that are not translated; free its data */
    size_t kept;
    size_t stubs; /* once it is printed: also the kernels whose C++ was not found */
} ferry_port_summary;

/* A kernel that has a port which ferry did not write. */
void ferry_port_summary_keep(ferry_port_summary *summary, const char *name, const char *file);

/* A kernel that is not given to the translator. */
void ferry_port_summary_miss(ferry_port_summary *summary, const char *name, const char *reason);

void ferry_port_summary_print(ferry_port_summary *summary, const ferry_port_files *files,
                              const ferry_port_kernel *kernels, size_t count, bool built);

#endif
