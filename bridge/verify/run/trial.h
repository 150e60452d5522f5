/* A trial: one run of the user's command, and all that it left. */
#ifndef FERRY_VERIFY_RUN_TRIAL_H
#define FERRY_VERIFY_RUN_TRIAL_H

#include "job/job.h"
#include "record/record.h"

/* Paths are canonical. */
typedef struct {
    char *was;
    char *now;
} ferry_trial_file;

typedef struct {
    ferry_trial_file *items;
    size_t count;
} ferry_trial_files;

typedef enum {
    FERRY_TRIAL_DATA, /* of --output; its contents tell its format */
    FERRY_TRIAL_TEXT,
    FERRY_TRIAL_PRINTED,
    FERRY_TRIAL_INTERLEAVED /* printed by several processes that could not be kept apart */
} ferry_trial_output_kind;

typedef struct {
    char *name;         /* the same in all trials: "heat.h5", "{run}/heat.h5" */
    char *path;         /* where its file was */
    int64_t written_ns; /* of the last file that holds values of it, by the records' clock */
    ferry_trial_output_kind kind; /* not kept with a saved baseline */
} ferry_trial_output;

typedef enum {
    FERRY_TRIAL_BASELINE,
    FERRY_TRIAL_SWAPPED,
    FERRY_TRIAL_SHADOW
} ferry_trial_kind;

typedef struct {
    const char *name; /* that of its folder in the results: "baseline" */
    ferry_trial_kind kind;
    char *folder;
    char *run_folder; /* what {run} stands for */
    ferry_job_end end;
    int expected_status;
    ferry_record_set records;
    ferry_trial_output *outputs; /* by name, in the order of ferry_paths_sort */
    size_t output_count;
    ferry_trial_files kept; /* the outputs, and the files that they reach */
    ferry_strings shared;   /* the inputs that they reach */
} ferry_trial;

/* Whether its command ended as it was meant to. */
bool ferry_trial_succeeded(const ferry_trial *trial);

void ferry_trial_files_add(ferry_trial_files *files, const char *was, const char *now);
void ferry_trial_files_free(ferry_trial_files *files);
void ferry_trial_free(ferry_trial *trial);

#endif
