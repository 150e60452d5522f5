/* Asking ferry-inspect to hold the ports' structs against a program's, field by field. It runs
 * apart, since it needs libdw and libclang, which must stay out of the program.
 *
 *   ferry-inspect layouts OBJECT BUILD KERNEL-FILE ,ENTRY,ENTRY, [SOURCE...]
 *
 * For each kernel of the object that has a port it prints three strings, each ended by a NUL: the
 * symbol, a mismatch, and what stays unchecked. An empty string follows the last. */
#ifndef FERRY_PROGRAM_INSPECTION_H
#define FERRY_PROGRAM_INSPECTION_H

#include "kernel/type_check.h"

#define FERRY_INSPECTOR_PART "libexec/ferry/ferry-inspect"
#define FERRY_INSPECTOR_END "." /* the last line of a list of symbols that is whole */
#define FERRY_NESTED_LAUNCH                                                                        \
    "device code can launch it, and ferry can swap only the host's launches\n"                     \
    "  Leave it out with --except."

typedef struct {
    const char *inspector;
    const char *object;
    const char *build; /* that the object must still be */
    const char *kernel_file;
    const char *entries;
    const ferry_strings *sources; /* may be NULL */
} ferry_inspection;

/* Returns false, and leaves `answer` empty, if the inspector did not finish. Does not fork. */
bool ferry_inspection_ask(const ferry_inspection *question, ferry_text *answer);

/* The first mismatch in an answer, and whose it is; or NULL. */
const char *ferry_inspection_first_mismatch(const ferry_text *answer, const char **symbol);

/* Puts what the answer says of a kernel, if anything, into `fit`. Returns whether it still fits. */
bool ferry_inspection_apply(const ferry_text *answer, const char *symbol, ferry_fit *fit);

#endif
