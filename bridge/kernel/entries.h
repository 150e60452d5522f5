/* The kernels that a PTX text defines. Bodies are skipped rather than understood, so this reads any
 * PTX, whatever its version or instructions. */
#ifndef FERRY_KERNEL_ENTRIES_H
#define FERRY_KERNEL_ENTRIES_H

#include "kernel/kernel_file.h"

#define FERRY_PORT_LIMIT 4096
#define FERRY_PORT_FORM_LIMIT 64
#define FERRY_PARAMETER_LIMIT 512
#define FERRY_ENTRY_NAME_LIMIT 4096

/* Adds a port, with its entry and parameters, for each kernel in file->text but tuned forms. Fails
 * if the text is not PTX, or ends in the middle of something. */
ferry_status ferry_entries_read(ferry_kernel_file *file);

/* Whether its compiler marks pointers, so that a parameter without the mark is none. */
bool ferry_entries_mark_pointers(const ferry_kernel_port *port);

#endif
