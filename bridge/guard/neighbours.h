/* Verifies that run side by side in one folder, and whose jobs all write one file, such as a
 * restart. The second to write it saves the first one's values, and would put those back. */
#ifndef FERRY_GUARD_NEIGHBOURS_H
#define FERRY_GUARD_NEIGHBOURS_H

#include "guard/writes.h"

/* Adds the folders of the other verifies' write logs. */
void ferry_neighbours_find(const ferry_journal *journal, ferry_strings *logs);

/* Where one of those has saved the file since this run did, gives it this run's entry instead. */
void ferry_neighbours_correct(const ferry_strings *logs, const ferry_writes *own,
                              const ferry_write *write);

#endif
