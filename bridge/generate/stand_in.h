/* The device side of a kernel whose C++ body is gone.
 *
 * The CUDA runtime needs a kernel behind the program's symbol, to launch and to answer questions
 * about. The stand-in is the port's own code, so it has the port's registers and shared memory for
 * occupancy queries. It has only the C++ parameters, and is never run: each launch is swapped like
 * any other, and if one were not, it would trap. */
#ifndef FERRY_GENERATE_STAND_IN_H
#define FERRY_GENERATE_STAND_IN_H

#include "program/port_check.h"

/* Adds a module with a stand-in for each of the pairings whose kernel has no body. */
void ferry_stand_ins_write(const ferry_kernel_file *file, const ferry_pairings *pairings,
                           ferry_text *ptx);

#endif
