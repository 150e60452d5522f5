/* The resolved plan that the command hands to libferry.so, through the environment. */
#ifndef FERRY_PROTOCOL_PLAN_H
#define FERRY_PROTOCOL_PLAN_H

#include "base/text.h"
#include "numeric/compare.h"

typedef enum {
    FERRY_COVERAGE_NONE,
    FERRY_COVERAGE_SAMPLED,
    FERRY_COVERAGE_ALL /* compared launches */
} ferry_protocol_coverage_plan;

/* A file beside the records, with which ferry says that it is about to end the job. */
#define FERRY_PLAN_STOP ".ferry-stop"

/* The variable that is set if a status other than 0 is expected. */
#define FERRY_PLAN_EXPECTED_STATUS "FERRY_INTERNAL_EXPECTED_STATUS"

/* How launches are shadowed. */
typedef struct {
    uint64_t every;
    uint64_t skip;
    uint64_t count;
    bool then_stop;      /* report when that many are compared, and wait for FERRY_PLAN_STOP */
    const char *ranks;   /* as ferry_rank_listed takes them; NULL for all */
    uint64_t memory_mib; /* of device memory, for copies */
    ferry_tolerance tolerance;
    bool times_copy;     /* run the other versions in every launch, and time the repeated one */
    bool nans_alike;     /* any NaN equals any NaN, even without a tolerance */
    uint64_t noise_runs; /* 0 unless the tolerance is the original's noise */
    double noise_cap;
    uint64_t coverage; /* a ferry_protocol_coverage_plan */
} ferry_protocol_shadow_plan;

/* Which launches are saved. With a folder and no kernels: those at which a shadow first differs. */
typedef struct {
    const char *folder;   /* absolute */
    const char *kernels;  /* names, one to a line */
    const char *launches; /* as ferry_rank_listed takes them */
    const char *ranks;    /* likewise; NULL for all */
} ferry_protocol_capture_plan;

/* A string that does not apply is NULL. */
typedef struct {
    const char *records;     /* the folder for run records */
    const char *kernel_file; /* absolute */
    const char *kernel_hash; /* of the file as the command read it */
    const char *ports;       /* the PTX entries of the selected kernels, as ",a,b," */
    const char *unlinked;    /* likewise: those that a program linked with them is to leave alone */
    bool swapping;           /* false in a baseline, which matches and checks but swaps nothing */
    bool keep_original;      /* on a refusal, rather than stop */
    bool specializing;       /* compile variants for arguments that recur */
    bool checking_once;      /* leave out the checks that an equal launch has passed */
    bool verifying;          /* time first swaps exactly, and leave the summing-up to the command */
    bool shadowing;          /* compare each port with its original, rather than swap it */
    ferry_protocol_shadow_plan shadow;
    ferry_protocol_capture_plan capture;
    bool inspecting;       /* keep the program's device code, to learn what its kernels touch */
    const char *canary;    /* the name of the port whose results are to be perturbed */
    const char *tools;     /* ferry's own kernel file, which those two need */
    bool timing;           /* measure each kernel's GPU time */
    bool profiling;        /* and keep its launches' shapes and null pointers */
    bool against;          /* count the ports that the program is linked with as swaps */
    const char *inspector; /* the executable that checks the layouts of structs */
    const char *pmix;      /* the one that asks a PMIx server for the number of ranks */
    uint64_t expected_status;
    uint64_t canary_launches; /* after so many, the canary's port is left alone */
    /* Under ferry run: */
    const char *decisions; /* for ferry_plan_decide */
    const char *token;     /* tells this job from others that use the folder for records */
    const char *lock;      /* in a shadow: the lock file, and what enters differences in it */
    const char *ledger;
} ferry_plan;

typedef enum {
    FERRY_PLAN_USE = 'u',
    FERRY_PLAN_WARN = 'w',
    FERRY_PLAN_REFUSE = 'r'
} ferry_plan_action;

#define FERRY_PLAN_ANY "*"

/* Adds what to do about `port` where the original's pairing or code has the hash `key`. Either may
 * be FERRY_PLAN_ANY. */
void ferry_plan_add_decision(ferry_text *decisions, const char *key, const char *port,
                             ferry_plan_action action, const char *why);

/* The first decision that applies. Adds its reason to `why`. */
ferry_plan_action ferry_plan_decide(const char *decisions, const char *port, const char *pairing,
                                    const char *code, ferry_text *why);

/* Adds the plan to a list of changes for ferry_environment_apply. */
void ferry_plan_export(const ferry_plan *plan, ferry_strings *changes);

/* Returns false if the environment has no plan. The strings are copies, and are never freed. */
bool ferry_plan_import(ferry_plan *plan);

#endif
