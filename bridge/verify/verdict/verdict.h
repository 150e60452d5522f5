/* The verdict of a verify, and its two forms. docs/reference/formats.md has the JSON. */
#ifndef FERRY_VERIFY_VERDICT_VERDICT_H
#define FERRY_VERIFY_VERDICT_VERDICT_H

#include "evidence/ledger.h"
#include "protocol/cpu_report.h"
#include "record/record.h"
#include "record/results.h"
#include "settings/settings.h"

#include <time.h>

typedef struct {
    const char *code; /* static, and part of the stored format: "missing-rank" */
    char *text;
    const char *port; /* that it is about, and no other; or NULL */
} ferry_verdict_finding;

typedef struct {
    ferry_verdict_finding *items;
    size_t count;
} ferry_verdict_findings;

typedef enum {
    FERRY_KERNEL_UNVERIFIED,
    FERRY_KERNEL_EXCUSED, /* it never ran or changed nothing, and a flag excuses that */
    FERRY_KERNEL_TESTED   /* its results were compared, in an output or launch by launch */
} ferry_verdict_kernel_state;

typedef enum {
    FERRY_CANARY_NONE,
    FERRY_CANARY_UNNOTICED,
    FERRY_CANARY_NOTICED,
    FERRY_CANARY_FATAL /* the job failed on the perturbed results */
} ferry_verdict_canary;

/* What the comparison of its launches showed, after the outputs matched. */
typedef enum {
    FERRY_LAUNCHES_UNCHECKED,
    FERRY_LAUNCHES_INCONCLUSIVE,
    FERRY_LAUNCHES_AGREED,
    FERRY_LAUNCHES_DIFFERED
} ferry_verdict_launch_check;

/* What shadowing found in all ranks. */
typedef struct {
    ferry_record_shadow_record total; /* sums, maxima, and the earliest divergence */
    uint64_t missed;                  /* launches that were neither compared nor skipped */
    int first_rank;                   /* where that divergence was; -1 outside a launcher */
    const char *first_host;
} ferry_verdict_shadow;

/* A selected port, over all ranks. */
typedef struct {
    char *name;
    ferry_verdict_kernel_state state;
    uint64_t baseline_launches;
    uint64_t launches;
    uint64_t swaps;
    struct {
        uint64_t ns, launches;
    } times[2];            /* of the original in the baseline, and of the port */
    int64_t first_swap_ns; /* the earliest of any rank, or 0 */
    char *track;           /* NULL until it has run, as are the next two */
    char *foreign;         /* the other compiler that made it, and how it is called */
    char *unchecked;       /* what the signature check left out, if anything */
    char *refusal;
    bool misfit; /* the launch checks refused some launch */
    ferry_verdict_shadow shadow;
    ferry_verdict_canary canary;
    ferry_verdict_launch_check launch_check;
    bool beyond_canary; /* its launches differ in a way that the outputs may not show */
    ferry_record_time swap_times[FERRY_RECORD_TIMES + 1];
    size_t swap_time_count;
    uint64_t after_last_output; /* swaps that the outputs do not cover */
} ferry_verdict_kernel;

/* A dataset, an attribute or a member of one, that is not identical in two runs. */
typedef struct {
    const char *path;
    bool smooth;   /* only finite floats differ */
    bool measured; /* `largest` is known */
    uint64_t failed;
    double worst;   /* absolute error */
    double largest; /* magnitude */
    /* In text; otherwise NULL and 0. */
    const char *line;    /* one of those that it is in */
    const char *pattern; /* for --ignore-lines, if there is one that tells those lines */
    bool shares_line;    /* with floats that do not look like timings */
    enum {
        FERRY_TIMING_NO,
        FERRY_TIMING_PERHAPS, /* a time, which may be the simulation's */
        FERRY_TIMING_SURELY
    } timing;
} ferry_verdict_field;

/* A field in which the baseline differs from itself. */
typedef struct {
    const char *name; /* "md.h5 /forces" */
    double noise;     /* the worst absolute error of any rerun */
    double share;     /* that, over the field's largest magnitude */
    double error;     /* the port's worst */
} ferry_verdict_noise;

/* An output of either run. */
typedef struct {
    char *name;
    bool compared; /* in full */
    bool evidence; /* it holds finite values, and was written after a swap */
    uint64_t values;
    uint64_t finite;
    uint64_t shared_nonfinite;
    uint64_t within_tolerance;
    bool text;
    bool untyped;              /* it was compared by its bytes */
    bool printed;              /* it is a standard output */
    int digits[2];             /* of its floats: the fewest and the most significant ones, or 0 */
    uint64_t ignored_lines;    /* in the baseline's */
    int64_t written_ns;        /* in the swapped run; INT64_MAX if only one run wrote it */
    ferry_strings differences; /* what follows the name; further lines are indented */
    ferry_strings troubles;    /* likewise */
    ferry_strings mostly_nonfinite; /* datasets */
    bool undecided;                 /* it differs where noise rules out a judgement */
    ferry_verdict_field *fields;    /* one for each difference, then those within the tolerance */
    size_t field_count;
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
    bool port_differs; /* in a launch, or in what two sound runs wrote after a swap */
    bool shadowing;    /* it rests on launches, and not on outputs */
    ferry_verdict_findings problems;
    ferry_verdict_findings notes;
    ferry_verdict_findings answers; /* what further runs showed; the code is the question */

    const ferry_strings *command; /* borrowed, as are the next two; each may be NULL */
    const char *device;
    const char *kernel_file;
    struct timespec time; /* when it was reached; zero until then */
    const char *against;  /* these two are borrowed too: the flags' values */
    const char *saved_baseline;
    struct json_t *ports; /* descriptions of the kernel file and of the job; each may be NULL */
    struct json_t *job;
    ferry_ledger evidence; /* what all of this amounts to */
    char *kernel_hash;
    char *results;
    ferry_protocol_cpu_report cpu;
    ferry_strings gpus; /* their names */
    int ranks;          /* of the largest world */
    ferry_verdict_run *runs;
    size_t run_count;
    ferry_verdict_kernel *kernels; /* by name */
    size_t kernel_count;
    const ferry_verdict_kernel *first_to_diverge; /* in a shadow run, or NULL */
    ferry_verdict_output *outputs;
    size_t output_count;
    ferry_verdict_setting *settings;
    size_t setting_count;
    ferry_strings sampling; /* "every 100 (from --every)" */
    ferry_strings changed;  /* other files that changed while a job ran; canonical */

    ferry_strings timings; /* the patterns, or else the paths, of those that vary in the baseline */

    size_t reruns; /* of the baseline */
    enum {
        FERRY_BASELINE_UNCHECKED,
        FERRY_BASELINE_REPEATS,
        FERRY_BASELINE_VARIES
    } baseline;
    ferry_verdict_noise *noises;
    size_t noise_count;
    ferry_strings *culprits; /* the sets of ports that --bisect found, smallest first */
    size_t culprit_count;
    ferry_arena arena;
} ferry_verdict;

/* A copy that lives as long as the verdict; NULL for NULL. */
const char *ferry_verdict_keep(ferry_verdict *verdict, const char *text);

/* Makes its texts such copies. */
void ferry_verdict_keep_divergence(ferry_verdict *verdict, ferry_divergence *first);

/* NULL if `name` is NULL, or is no selected port's. */
ferry_verdict_kernel *ferry_verdict_find_kernel(const ferry_verdict *verdict, const char *name);

/* Enters a setting, if it was given. */
void ferry_verdict_add_setting(ferry_verdict *verdict, const ferry_settings *settings,
                               ferry_setting id);

/* Enters --tolerance noise and what goes with it, if it is in force. */
void ferry_verdict_add_noise_settings(ferry_verdict *verdict, const ferry_settings *settings);

/* Enters those by which a shadow run judges and samples. */
void ferry_verdict_add_shadow_settings(ferry_verdict *verdict, const ferry_settings *settings);

void ferry_verdict_problem(ferry_verdict *verdict, const char *code, const char *format, ...)
    FERRY_PRINTF(3, 4);
void ferry_verdict_port_problem(ferry_verdict *verdict, const ferry_verdict_kernel *kernel,
                                const char *code, const char *format, ...) FERRY_PRINTF(4, 5);
void ferry_verdict_note(ferry_verdict *verdict, const char *code, const char *format, ...)
    FERRY_PRINTF(3, 4);
void ferry_verdict_answer(ferry_verdict *verdict, const char *code, const char *format, ...)
    FERRY_PRINTF(3, 4);

/* FERRY_EXIT_DIFFERS if the port differs, whatever else stayed unverified; FERRY_EXIT_MATCH if all
 * was checked and there is no problem; else FERRY_EXIT_TROUBLE. */
int ferry_verdict_exit_status(const ferry_verdict *verdict);

/* Whether it would be a match, but that some kernels changed nothing. That says nothing against
 * the others. */
bool ferry_verdict_is_only_idle(const ferry_verdict *verdict);

/* Takes out the problems that say so. */
void ferry_verdict_forgive_idle(ferry_verdict *verdict);

/* For a terminal. Long lists are cut, so that it fits on a screen. */
void ferry_verdict_text(const ferry_verdict *verdict, ferry_text *text);

/* A new reference. */
struct json_t *ferry_verdict_encode(const ferry_verdict *verdict);

ferry_status ferry_verdict_write_json(const ferry_verdict *verdict, const char *path);

void ferry_verdict_free(ferry_verdict *verdict);

#endif
