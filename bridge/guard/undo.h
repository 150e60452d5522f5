/* Taking back what a run did to files that the journal does not list, such as restarts. It can be
 * cut off at any point and begun again. No version of a file is deleted. */
#ifndef FERRY_GUARD_UNDO_H
#define FERRY_GUARD_UNDO_H

#include "guard/writes.h"

/* Paths are canonical, and lists are sorted. */
typedef struct {
    const char *run_folder; /* gets the run's versions, each at its ferry_results_place */
    const char *home;
    const ferry_strings *outputs; /* are taken back even after a plain run */
    ferry_strings changed;        /* gets the other files that the run changed */
    ferry_strings left;           /* gets those of them that stay, as others write to them too */
} ferry_undo;

/* Returns the files in the log to what they were, and deletes the log. After a plain run they stay,
 * and what they were goes to the folder `replaced` of the run. */
ferry_status ferry_undo_run(const ferry_journal *journal, const ferry_writes *log,
                            ferry_undo *undo);

/* The same for the logs that a verify has left. Adds the files that were put back. */
ferry_status ferry_undo_unfinished(const ferry_journal *journal, const char *displaced,
                                   ferry_strings *restored);

#endif
