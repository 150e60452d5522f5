/* The resolved plan that the command hands to libferry.so, through the environment. */
#ifndef FERRY_CORE_PLAN_H
#define FERRY_CORE_PLAN_H

#include "core/text.h"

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
} ferry_plan;

/* Adds the plan to a list of changes for ferry_environment_apply. */
void ferry_plan_export(const ferry_plan *plan, ferry_strings *changes);

/* Returns false if the environment has no plan. The strings are copies, and are never freed. */
bool ferry_plan_import(ferry_plan *plan);

#endif
