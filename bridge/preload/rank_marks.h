/* Making the marks that protocol/rank_marks.h describes. */
#ifndef FERRY_PRELOAD_RANK_MARKS_H
#define FERRY_PRELOAD_RANK_MARKS_H

#include "base/system/rank.h"

#include <stdbool.h>

/* At load: marks this process as started, and later its children, if it is one rank of several. */
void ferry_marks_begin(const char *records, const ferry_rank *rank);

/* These two may be called in a signal handler and after vfork, and leave errno alone. */
void ferry_marks_enter(void);
void ferry_marks_leave(void);

/* Whether this process makes marks. */
bool ferry_marks_wanted(void);

#endif
