/* Telling whether a kernel's code has changed between two builds. */
#ifndef FERRY_PROGRAM_BINARY_CODE_HASH_H
#define FERRY_PROGRAM_BINARY_CODE_HASH_H

#include "base/hash.h"
#include "base/text.h"

/* The refusal of a port whose target, the %s, is a symbol that has several hashes in one program.
 */
#define FERRY_TWIN_KERNELS                                                                         \
    "the name %s is ambiguous: source files have different kernels with that one symbol\n"         \
    "  In C++, rename all but one, or put each in a namespace."

/* Adds to `code` the tokens of a kernel, and of every function and variable that it reaches. Line
 * numbers, the rest of the module, and the names that compilers make up are left out. It reads any
 * PTX. Returns false if the text does not define the kernel. */
bool ferry_code_add_ptx(const char *ptx, size_t length, const char *symbol, ferry_text *code);

/* A hash of that for a fatbin, a cubin or PTX; of the machine code where there is no PTX. It is the
 * same in an object file, a program and a capture. It is "" if the image lacks the kernel. */
ferry_hash ferry_code_hash(const void *image, size_t length, const char *symbol);

/* Likewise for an image that -rdc may have linked from `units`, as a ferry_fatbin_wrapper has them.
 * It is then the unit's hash, which is what an object file has. */
ferry_hash ferry_code_hash_linked(const void *image, size_t length, const void *const *units,
                                  const char *symbol);

#endif
