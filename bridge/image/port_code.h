/* Telling whether a port has changed between two builds of its kernel file. */
#ifndef FERRY_IMAGE_PORT_CODE_H
#define FERRY_IMAGE_PORT_CODE_H

#include "image/kernel_file.h"

/* A hash of the port's entry, its launch checks, and all that the file's entries share. Line
 * numbers and the other ports' code do not count. Without a manifest it is the whole file's. */
ferry_hash ferry_port_code(const ferry_kernel_file *file, const ferry_port *port);

#endif
