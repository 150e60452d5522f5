/* Keeping the user's files safe while a job runs. Each step can be cut off at any point, and
 * ferry_guard_restore then finishes from the journal alone. No version of a file is ever deleted:
 * one that is in the way goes to the results folder. */
#ifndef FERRY_GUARD_GUARD_H
#define FERRY_GUARD_GUARD_H

#include "guard/journal.h"

/* Moves the files of `to_move` aside, and takes a copy of those of `to_copy`. Both are sorted lists
 * of canonical paths. Call it once, and ferry_guard_restore afterwards even if it fails. */
ferry_status ferry_guard_protect(ferry_journal *journal, const ferry_strings *to_move,
                                 const ferry_strings *to_copy);

typedef enum {
    FERRY_GUARD_NOT_COPIED,
    FERRY_GUARD_UNCHANGED,
    FERRY_GUARD_CHANGED
} ferry_guard_state;

ferry_guard_state ferry_guard_state_of(const ferry_journal *journal, const char *path);

/* Gives up a moved or copied file whose name another process has written to. That version stays,
 * and the one that is held will go to the results folder. */
ferry_status ferry_guard_release(ferry_journal *journal, const char *path);

/* Returns the copied files to what they were, and adds those that had changed to `changed`. The
 * changed versions go to their ferry_results_place under `run_folder`. */
ferry_status ferry_guard_reset(const ferry_journal *journal, const char *run_folder,
                               const char *home, ferry_strings *changed);

/* Undoes a run that was cut off, puts everything back, adds the paths to `restored`, and deletes
 * the journal. Where that fails for a file, the rest is still done, and the journal stays for the
 * next start. */
ferry_status ferry_guard_restore(const ferry_journal *journal, ferry_strings *restored);

#endif
