/* Which kernels keep a translated crate from building. */
#ifndef FERRY_PORT_CRATE_BLAME_H
#define FERRY_PORT_CRATE_BLAME_H

#include "port/crate/files.h"

/* Reads the errors that ferry build printed, and moves each kernel that one of them is about to
 * its next level of caution, with the error as the reason. Only files that hold the translation
 * count. Returns how many were moved. */
size_t ferry_port_blame(const ferry_port_files *files, const char *printed,
                        ferry_port_kernel *kernels, size_t count, ferry_arena *arena);

#endif
