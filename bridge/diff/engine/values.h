/* Comparing elements that are in memory, by a plan. */
#ifndef FERRY_DIFF_ENGINE_VALUES_H
#define FERRY_DIFF_ENGINE_VALUES_H

#include "diff/engine/outcome.h"
#include "diff/engine/plan.h"
#include "diff/out/plot.h"
#include "diff/readers/reader.h"

/* What a pair of references leads to. */
typedef struct {
    ferry_diff_file *files[2];
    char *paths[2];
} ferry_diff_target;

typedef struct {
    ferry_diff_target *items;
    size_t count;
} ferry_diff_targets;

/* What stays the same for all elements of a dataset or an attribute. */
typedef struct {
    ferry_diff_plan *plan;
    const ferry_diff_shape *shape;
    size_t first; /* how many samples to keep */
    size_t worst;
    const char *hint;          /* a sentence to show with a difference; may be NULL */
    bool measuring;            /* find each field's largest magnitude, and compare nothing */
    const ferry_diff_map *map; /* may be NULL */
    /* References match if their targets have the same path, or the same below these roots. */
    ferry_diff_file *files[2];
    const char *roots[2];
    ferry_diff_targets *targets; /* gets them; may be NULL */
} ferry_diff_task;

/* Elements of a box, which lies whole in `a` and `b`. */
typedef struct {
    const ferry_diff_box *box;
    const char *a, *b;
    uint64_t first;
    uint64_t count;
    bool written; /* they belong in the census */
} ferry_diff_stretch;

/* Thread-safe, unless the plan has references. */
ferry_status ferry_diff_values_compare(const ferry_diff_task *task,
                                       const ferry_diff_stretch *stretch,
                                       ferry_diff_outcome *outcome);

/* Whether the task needs a pass of measuring first. */
bool ferry_diff_task_needs_measure(const ferry_diff_task *task);

#endif
