/* Living with the formats' libraries: their crashes, their endless loops, and their lack of
 * threads.
 */
#ifndef FERRY_DIFF_READERS_LIBRARY_H
#define FERRY_DIFF_READERS_LIBRARY_H

#include "base/log.h"
#include "base/text.h"

/* From here on, a crash ends the process with exit status 2, and so does a thread that spins
 * without calling ferry_diff_library_tick. With `show_stack`, a library prints its own errors. */
void ferry_diff_library_start(bool show_stack);
bool ferry_diff_library_shows_stack(void);

/* Says what is being read, for the message after a crash. */
void ferry_diff_library_at(const char *files, const char *path);
void ferry_diff_library_tick(void);

/* MPI spins while it waits for other ranks, and that is no sign of damage. */
void ferry_diff_library_wait(bool waiting);

/* While workers run, every call of a library is made between these. */
void ferry_diff_library_lock(void);
void ferry_diff_library_unlock(void);

/* A log sink that keeps the first message in the ferry_text that is its context. */
void ferry_diff_keep_message(void *text, const char *message);

#endif
