/* A file of conformance cases, expanded into PTX. README.md describes the notation. */
#ifndef FERRY_TESTS_CONFORMANCE_CASES_H
#define FERRY_TESTS_CONFORMANCE_CASES_H

#include "base/text.h"

/* Case i is the kernel case_i. */
typedef struct {
    ferry_strings names;
    ferry_text ptx;
} suite;

/* Reads common.cases from the same folder, and then `path`. The kernels follow the PTX in the file
 * `library`, unless that is NULL. Exits on an error. */
suite suite_read(const char *path, const char *library);
void suite_free(suite *cases);

/* `kind` is b, u, s, f, h (bfloat) or p. */
typedef struct {
    char kind;
    unsigned bits;
    bool is_pair; /* of two floats of half those bits */
} value_type;

/* The first or last type in a case's name; b64 if it has none. */
value_type case_type(const char *name, bool last);

_Noreturn void die(const char *format, ...) FERRY_PRINTF(1, 2);

#endif
