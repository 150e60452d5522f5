/* Running a migration's steps, and remembering those that are done, so that it can be resumed. */
#ifndef FERRY_MIGRATE_STEPS_H
#define FERRY_MIGRATE_STEPS_H

#include "job/feed.h"
#include "protocol/document.h"
#include "record/results.h"
#include "settings/settings.h"

/* In the results of a step that shadows. */
#define FERRY_STEP_SHADOW_RECORDS FERRY_RESULTS_SHADOW "/records"

typedef struct {
    const ferry_settings *settings;
    char *ferry;
    char *folder;          /* the migration's results */
    json_t *journal;       /* its migration.json */
    ferry_strings results; /* the folders of the steps that count */
    ferry_feed feed;
} ferry_steps;

typedef struct {
    /* Given */
    ferry_command_id command;
    const char *title;   /* for the line of progress */
    ferry_strings words; /* flags and operands. The user's own flags and job are added. */
    const char *depends; /* what its result rests on besides the words; NULL to run it each time */
    bool unsampled;      /* leaves out the flags that choose launches */

    /* Found */
    int exit_status;
    char *results; /* its folder, if the command has one */
    char *log;     /* the file with what it printed */
} ferry_step;

/* Takes up the latest migration of this job that was stopped, or else starts one. Close it in any
 * case. */
ferry_status ferry_steps_open(const ferry_settings *settings, ferry_steps *steps);

/* Once `finished`, a migration is not resumed: its job may have other inputs by then. */
void ferry_steps_close(ferry_steps *steps, bool finished);

/* Fails only if the command could not be run to its end. */
ferry_status ferry_step_run(ferry_steps *steps, ferry_step *step);

/* `verdict` stays NULL if the step left none. */
ferry_status ferry_step_read_verdict(const ferry_step *step, json_t **verdict);

/* Has a step run again, although it is done. */
void ferry_step_forget(ferry_steps *steps, const ferry_step *step);

/* Logs the end of what the step printed, and fails. */
ferry_status ferry_step_fail(const ferry_step *step);

void ferry_step_free(ferry_step *step);

#endif
