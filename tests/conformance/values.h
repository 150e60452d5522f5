/* What the threads of a case read and write, and how far an approximate result may stray. */
#ifndef FERRY_TESTS_CONFORMANCE_VALUES_H
#define FERRY_TESTS_CONFORMANCE_VALUES_H

#include "conformance/cases.h"

enum {
    THREADS = 4096
};

typedef struct {
    uint64_t a, b, c, e;
} operands;

typedef struct {
    uint64_t d, q;
} results;

/* Every pair of edge values in a and b, then seeded ones. The recordings depend on every bit. */
const operands *inputs_of(value_type type);

uint64_t next_random(uint64_t *state);

bool is_approximate(const char *name);

/* Whether `found` is near enough to what the GPU gave, for an approximate case. */
bool is_within_bounds(const char *name, operands given, uint64_t found, uint64_t recorded);

#endif
