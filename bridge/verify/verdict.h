/* The verdict of a verify, and its two forms. docs/verifying.md describes both. */
#ifndef FERRY_VERIFY_VERDICT_H
#define FERRY_VERIFY_VERDICT_H

#include "core/cpu_report.h"
#include "core/text.h"

#define FERRY_VERDICT_FORMAT "ferry-verdict"
#define FERRY_VERDICT_VERSION 1

typedef struct {
    const char *code; /* static, and part of the stored format: "missing-rank" */
    char *text;
} ferry_verdict_finding;

typedef struct {
    ferry_verdict_finding *items;
    size_t count;
} ferry_verdict_findings;

typedef enum {
    FERRY_KERNEL_UNVERIFIED,
    FERRY_KERNEL_EXCUSED, /* it never ran, and --allow-unused was given */
    FERRY_KERNEL_TESTED   /* always swapped, and followed by an output that is evidence */
} ferry_verdict_kernel_state;

/* A selected port, over all ranks. */
typedef struct {
    char *name;
    ferry_verdict_kernel_state state;
    uint64_t baseline_launches;
    uint64_t launches;
    uint64_t swaps;
    int64_t first_swap_ns; /* the earliest of any rank, or 0 */
    char *track;           /* NULL until it has run, as are the next two */
    char *unchecked;       /* what the signature check left out, if anything */
    char *refusal;
} ferry_verdict_kernel;

/* An output of either run. */
typedef struct {
    char *name;
    bool compared; /* in full */
    bool evidence; /* it holds finite values, and was written after a swap */
    uint64_t values;
    uint64_t finite;
    uint64_t shared_nonfinite;
    uint64_t within_tolerance;
    int64_t written_ns;             /* in the swapped run; INT64_MAX if only one run wrote it */
    ferry_strings differences;      /* what follows the name; further lines are indented */
    ferry_strings troubles;         /* likewise */
    ferry_strings mostly_nonfinite; /* datasets */
} ferry_verdict_output;

/* A comparing setting that was given, or with no name, a rule of ferry.yaml. */
typedef struct {
    const char *name;
    char *value;
    char *origin;
} ferry_verdict_setting;

typedef struct {
    const char *name;
    int exit_status;
    double seconds;
    size_t processes;
} ferry_verdict_run;

/* Starts as {0}, which is trouble. */
typedef struct {
    bool concluded;    /* every check was made */
    bool port_differs; /* two sound runs differ in what they wrote after a swap */
    ferry_verdict_findings problems;
    ferry_verdict_findings notes;

    const ferry_strings *command; /* borrowed, as are the next two; each may be NULL */
    const char *device;
    const char *kernel_file;
    char *kernel_hash;
    char *results;
    ferry_cpu_report cpu;
    ferry_strings gpus; /* their names */
    int ranks;          /* of the largest world */
    ferry_verdict_run *runs;
    size_t run_count;
    ferry_verdict_kernel *kernels;
    size_t kernel_count;
    ferry_verdict_output *outputs;
    size_t output_count;
    ferry_verdict_setting *settings;
    size_t setting_count;
    ferry_strings changed; /* other files that changed while a job ran; canonical */
} ferry_verdict;

void ferry_verdict_problem(ferry_verdict *verdict, const char *code, const char *format, ...)
    FERRY_PRINTF(3, 4);
void ferry_verdict_note(ferry_verdict *verdict, const char *code, const char *format, ...)
    FERRY_PRINTF(3, 4);

/* FERRY_EXIT_DIFFERS if the port differs, whatever else stayed unverified; FERRY_EXIT_MATCH if all
 * was checked and there is no problem; else FERRY_EXIT_TROUBLE. */
int ferry_verdict_exit_status(const ferry_verdict *verdict);

/* For a terminal. Long lists are cut, so that it fits on a screen. */
void ferry_verdict_text(const ferry_verdict *verdict, ferry_text *text);

ferry_status ferry_verdict_write_json(const ferry_verdict *verdict, const char *path);

/* Whether the file holds a verdict, of any version. */
bool ferry_verdict_is_stored_at(const char *path);

void ferry_verdict_free(ferry_verdict *verdict);

#endif
