/* Building ports like the kernels of a program. This reads ELF files, so only ferry-inspect links
 * it. */
#ifndef FERRY_COMPILE_LIKE_PROGRAM_H
#define FERRY_COMPILE_LIKE_PROGRAM_H

#include "compile/build.h"
#include "program/program.h"

/* As ferry_build, but it takes each kernel's float policy and choices from its original in
 * `program`, and stores them with the source. What it cannot pair is a warning. It fails if an
 * original has no PTX, or if no port has one. */
ferry_status ferry_build_like(const ferry_build_request *request, const ferry_program *program,
                              ferry_text *file);

#endif
