/* Telling whether a port has changed between two builds of its kernel file. */
#ifndef FERRY_PROGRAM_PORT_CODE_H
#define FERRY_PROGRAM_PORT_CODE_H

#include "kernel/kernel_file.h"

/* A hash of the port's entry, all that it reaches, its launch checks and its tuned forms. Line
 * numbers and the other ports' code do not count. */
ferry_hash ferry_program_port_code(const ferry_kernel_file *file, const ferry_kernel_port *port);

/* The same, as if it had no forms. */
ferry_hash ferry_program_plain_port_code(const ferry_kernel_file *file,
                                         const ferry_kernel_port *port);

/* The hash in a verdict that has no "job". It also covers all that the file's entries share.
 * Without a manifest it is the whole file's. */
ferry_hash ferry_program_port_code_v1(const ferry_kernel_file *file, const ferry_kernel_port *port);

#endif
