/* The probed copy of a kernel file's ports, which shows the branches that a launch takes. It is
 * packed into the file's trailer. Its results are never used. */
#ifndef FERRY_PROGRAM_PROBED_PORTS_H
#define FERRY_PROGRAM_PROBED_PORTS_H

#include "kernel/kernel_file.h"

typedef struct {
    ferry_text ptx;       /* with a FERRY_PTX_PROBE on each way of each branch of the source */
    ferry_strings places; /* of each of their numbers, as a line of ferry_branches has them */
} ferry_probed_ports;

/* Adds them to the text of a kernel file. */
void ferry_probed_ports_write(const ferry_probed_ports *probed, ferry_text *file);

/* Returns false if the file has none, as one from an earlier ferry or another compiler. */
bool ferry_probed_ports_read(const ferry_kernel_file *file, ferry_probed_ports *probed);

void ferry_probed_ports_free(ferry_probed_ports *probed);

#endif
