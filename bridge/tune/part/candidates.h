/* The forms that are worth trying next. Each round changes one thing about the best so far. */
#ifndef FERRY_TUNE_PART_CANDIDATES_H
#define FERRY_TUNE_PART_CANDIDATES_H

#include "ptx/forms/form.h"

/* What the captures and the device say. */
typedef struct {
    uint64_t threads[3]; /* of the largest launch */
    unsigned processors;
    unsigned registers; /* that the best so far uses */
} ferry_tune_facts;

/* Starts as {0}. Some of them the port may not have. */
typedef struct {
    ferry_ptx_form *forms;
    size_t count;
} ferry_tune_candidates;

typedef struct {
    const char *name;
    void (*list)(ferry_ptx_form best, const ferry_tune_facts *facts, ferry_tune_candidates *found);
} ferry_tune_round;

enum {
    FERRY_TUNE_ROUNDS = 4
};

extern const ferry_tune_round ferry_tune_rounds[FERRY_TUNE_ROUNDS];

#endif
