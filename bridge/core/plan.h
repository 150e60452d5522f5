/* The resolved plan that the command hands to libferry.so, through the environment. */
#ifndef FERRY_CORE_PLAN_H
#define FERRY_CORE_PLAN_H

#include "core/compare.h"
#include "core/text.h"

/* How launches are shadowed. */
typedef struct {
    uint64_t every;
    uint64_t skip;
    uint64_t count;
    const char *ranks;   /* as ferry_rank_listed takes them; NULL for all */
    uint64_t memory_mib; /* of device memory, for copies */
    ferry_tolerance tolerance;
    uint64_t noise_runs; /* 0 unless the tolerance is the original's noise */
    double noise_cap;
} ferry_shadow_plan;

/* Which launches are saved. With a folder and no kernels: those at which a shadow first differs. */
typedef struct {
    const char *folder;   /* absolute */
    const char *kernels;  /* names, one to a line */
    const char *launches; /* as ferry_rank_listed takes them */
    const char *ranks;    /* likewise; NULL for all */
} ferry_capture_plan;

/* A string that does not apply is NULL. */
typedef struct {
    const char *records;     /* the folder for run records */
    const char *kernel_file; /* absolute */
    const char *kernel_hash; /* of the file as the command read it */
    const char *ports;       /* the PTX entries of the selected kernels, as ",a,b," */
    bool swapping;           /* false in a baseline, which matches and checks but swaps nothing */
    bool keep_original;      /* on a refusal, rather than stop */
    bool specializing;       /* compile variants for arguments that recur */
    bool verifying;          /* time first swaps exactly, and leave the summing-up to the command */
    bool shadowing;          /* compare each port with its original, rather than swap it */
    ferry_shadow_plan shadow;
    ferry_capture_plan capture;
    bool inspecting;       /* keep the program's device code, to learn what its kernels touch */
    const char *canary;    /* the name of the port whose results are to be perturbed */
    const char *tools;     /* ferry's own kernel file, which those two need */
    bool timing;           /* measure each kernel's GPU time */
    bool profiling;        /* and keep its launches' shapes and null pointers */
    bool against;          /* count the ports that the program is linked with as swaps */
    const char *inspector; /* the executable that checks the layouts of structs */
    /* With a lock file: its name, and a line "PAIRING,port,port," for each build that this kernel
     * file has passed with. */
    const char *lock;
    const char *verified;
    bool require_verified;
} ferry_plan;

/* Adds the plan to a list of changes for ferry_environment_apply. */
void ferry_plan_export(const ferry_plan *plan, ferry_strings *changes);

/* Returns false if the environment has no plan. The strings are copies, and are never freed. */
bool ferry_plan_import(ferry_plan *plan);

#endif
