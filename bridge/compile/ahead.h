/* Compiling PTX ahead of time, with the toolkit's ptxas. */
#ifndef FERRY_COMPILE_AHEAD_H
#define FERRY_COMPILE_AHEAD_H

#include "base/text.h"

/* Adds each architecture that lists such as "sm_80,sm_90" name, once. */
ferry_status ferry_ahead_architectures(const ferry_strings *lists, ferry_strings *architectures);

/* Makes a fatbin of `ptx` and of machine code for each architecture, of which there may be none. */
ferry_status ferry_ahead_compile(const char *ptx, const ferry_strings *architectures,
                                 ferry_text *fatbin);

/* Compiles `ptx` to a cubin, with these further options for ptxas. If ptxas objects, that is added
 * to `errors`, and the cubin stays empty. */
ferry_status ferry_ahead_assemble(const char *ptx, const ferry_strings *options,
                                  const char *purpose, ferry_text *cubin, ferry_text *errors);

/* Has ptxas read `ptx`, and adds to `errors` what it objects to. */
ferry_status ferry_ahead_check(const char *ptx, ferry_text *errors);

#endif
