/* What ferry tune has to search, and running one search. */
#ifndef FERRY_TUNE_TASKS_H
#define FERRY_TUNE_TASKS_H

#include "job/launch.h"
#include "protocol/document.h"

/* The captures of one port that have one block shape. */
typedef struct {
    const ferry_kernel_port *port;
    unsigned block[3];
    ferry_strings captures;
    json_t *result; /* NULL until it has been searched */
} ferry_tune_task;

/* Starts as {0}. */
typedef struct {
    ferry_tune_task *items;
    size_t count;
} ferry_tune_tasks;

/* Sorts the captures that the settings name. Free the tasks whatever the result. */
ferry_status ferry_tune_tasks_find(const ferry_launch *launch, ferry_tune_tasks *tasks);
void ferry_tune_tasks_free(ferry_tune_tasks *tasks);

/* A port's tasks share its time. Needs ferry_signals_hold. */
ferry_status ferry_tune_task_run(const ferry_launch *launch, const ferry_tune_tasks *tasks,
                                 ferry_tune_task *task);

/* The verdict and a table of the tasks that have a result. */
void ferry_tune_tasks_describe(const ferry_tune_tasks *tasks, unsigned architecture,
                               ferry_text *text);

#endif
