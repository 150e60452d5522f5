/* What is to be compared, how, and what was found. */
#ifndef FERRY_DIFF_ENGINE_RESULT_H
#define FERRY_DIFF_ENGINE_RESULT_H

#include "diff/engine/team.h"
#include "diff/readers/reader.h"
#include "settings/compare_rules.h"
#include "settings/ignores.h"
#include "settings/raw_layout.h"

/* The counts of protocol.h, and others for telling how much was compared. */
#define FERRY_DIFF_COUNTS(X)                                                                       \
    X(datasets)                                                                                    \
    X(attributes)                                                                                  \
    X(values)                                                                                      \
    X(finite)                                                                                      \
    X(shared_nan)                                                                                  \
    X(shared_inf)                                                                                  \
    X(unread)                                                                                      \
    X(within_tolerance)                                                                            \
    X(others) X(excluded) X(excluded_objects) X(ignored_lines) X(fewest_digits) X(most_digits)

typedef struct {
#define X(name) uint64_t name;
    FERRY_DIFF_COUNTS(X)
#undef X
} ferry_diff_counts;

/* In rising order of weight. */
typedef enum {
    FERRY_DIFF_MATCH, /* as a finding, only when all are to be listed */
    FERRY_DIFF_NOTE,
    FERRY_DIFF_DIFFERENCE,
    FERRY_DIFF_TROUBLE
} ferry_diff_kind;

typedef struct {
    size_t pair;
    uint64_t step;     /* of the walk, which all ranks take alike */
    uint64_t sequence; /* among one rank's findings */
    ferry_diff_kind kind;
    bool blown_up; /* a dataset with more shared NaN and Inf than finite values */
    char *path;
    char *text;    /* one line, which begins with the path */
    char *details; /* lines, each ending in a newline */
    char *code;    /* its "kind" in JSON */
    char *json;    /* an object with its figures, as text that can pass between ranks; or "" */
} ferry_diff_finding;

typedef struct {
    char *name;
    char *paths[2];                  /* one is NULL for a file that only the other folder has */
    bool plain;                      /* a folder's file of no known format */
    const ferry_diff_format *format; /* NULL to go by the files; then that of the first */
    ferry_diff_counts counts;
    /* Once the result is settled: */
    const ferry_diff_finding *findings;
    size_t finding_count;
    size_t totals[FERRY_DIFF_TROUBLE + 1];
} ferry_diff_pair;

typedef struct {
    ferry_diff_side sides[2];
    ferry_diff_pair *pairs;
    size_t pair_count;
    size_t plain_count;     /* those that are plain, which come last */
    const char *folders[2]; /* if it is folders that are compared */
    size_t logs;            /* their logs, which are not compared */
    const char *objects[2]; /* NULL for whole files */

    ferry_rules rules;
    ferry_raw_layouts layouts;
    ferry_ignores ignores;
    const ferry_strings *texts; /* the globs of --text; may be NULL */
    bool interleaved;           /* --stdout */
    bool follow;                /* links stand for their targets, whatever their texts */
    bool exclude_user_block;
    bool no_dangling;
    bool list_values; /* -r */
    bool list_all;    /* -v */
    bool read_all;
    bool keep_json;
    size_t first; /* how many values to show */
    size_t worst;
    const char *plot;
    size_t plots_left;
    int threads;

    ferry_diff_finding *findings;
    size_t finding_count;
} ferry_diff_job;

ferry_diff_pair *ferry_diff_job_add_pair(ferry_diff_job *job, const char *name, const char *a,
                                         const char *b);

static inline bool ferry_diff_pair_is_text(const ferry_diff_pair *pair)
{
    return pair->format == &ferry_diff_text || pair->format == &ferry_diff_interleaved;
}

/* These set up the sides and the pairs. They fail if there is nothing to compare. */
ferry_status ferry_diff_job_from_operands(ferry_diff_job *job, const ferry_strings *operands);
ferry_status ferry_diff_job_from_map(ferry_diff_job *job, const char *path);

/* Brings all ranks' findings to rank 0, and puts them in order there. */
void ferry_diff_job_settle(ferry_diff_job *job, ferry_diff_team team);
void ferry_diff_job_free(ferry_diff_job *job);

/* Exit statuses, once the result is settled. */
int ferry_diff_pair_verdict(const ferry_diff_pair *pair);
int ferry_diff_job_verdict(const ferry_diff_job *job);

#endif
