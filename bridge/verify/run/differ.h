/* Asking ferry-diff about outputs, as protocol/diff.h describes. */
#ifndef FERRY_VERIFY_RUN_DIFFER_H
#define FERRY_VERIFY_RUN_DIFFER_H

#include "settings/settings.h"
#include "verify/run/trial.h"
#include "verify/verdict/verdict.h"

typedef struct {
    const ferry_settings *settings;
    char *program;
    char *config; /* what the configuration file held at the start */
} ferry_differ;

ferry_status ferry_differ_open(const ferry_settings *settings, ferry_differ *differ);
void ferry_differ_close(ferry_differ *differ);

/* Enters in the verdict the comparing settings that were given. */
void ferry_differ_add_settings(const ferry_differ *differ, ferry_verdict *verdict);

typedef struct {
    ferry_strings files; /* canonical */
    ferry_strings missing;
    ferry_strings hollow; /* of the file itself and those, any that store no values */
    char *trouble;        /* why the file cannot be read, or NULL */
} ferry_reach;

/* Gives, for each of `paths`, the files that it reaches. `scratch` is a folder of ferry's own. */
ferry_status ferry_differ_reach(const ferry_differ *differ, const char *scratch,
                                const ferry_strings *paths, ferry_reach **reaches);
void ferry_differ_reach_free(ferry_reach *reaches, size_t count);

typedef enum {
    FERRY_DIFFER_JUDGE,  /* by the user's tolerances */
    FERRY_DIFFER_MEASURE /* gives the largest magnitude of each field that has no rule of its own */
} ferry_differ_task;

/* Compares the outputs of two trials that worked in `home`, and enters each in the verdict. The
 * whole report is left in `folder`. */
ferry_status ferry_differ_compare(const ferry_differ *differ, ferry_differ_task task,
                                  const char *home, const char *folder, const ferry_trial *baseline,
                                  const ferry_trial *other, ferry_verdict *verdict);

#endif
