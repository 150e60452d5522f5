/* Living with the HDF5 library: its handles, its errors, its crashes, and its lack of threads. */
#ifndef FERRY_DIFF_READERS_HDF5_LIBRARY_H
#define FERRY_DIFF_READERS_HDF5_LIBRARY_H

#include "base/log.h"
#include "base/text.h"

#include <hdf5.h>

/* Closes a handle of any kind, if it is one, and clears it. */
void ferry_diff_close(hid_t *id);

/* A handle that is closed when it goes out of scope. */
#define FERRY_SCOPED __attribute__((cleanup(ferry_diff_close), unused))

/* Silences HDF5, unless `show_stack`. From here on, a crash ends the process with exit status 2,
 * and so does a thread that spins in HDF5 without calling ferry_diff_library_tick. */
void ferry_diff_library_start(bool show_stack);

/* Says what is being read, for the message after a crash. */
void ferry_diff_library_at(const char *files, const char *path);
void ferry_diff_library_tick(void);

/* MPI spins while it waits for other ranks, and that is no sign of damage. */
void ferry_diff_library_wait(bool waiting);

/* Logs that `what` cannot be read in `file`, with HDF5's reason. Call it straight after the call
 * that failed. */
void ferry_diff_log_unreadable(const char *file, const char *what);
#define ferry_diff_unreadable(file, what) (ferry_diff_log_unreadable(file, what), FERRY_INVALID)

/* While workers run, every call of HDF5 is made between these. */
void ferry_diff_library_lock(void);
void ferry_diff_library_unlock(void);

/* A log sink that keeps the first message in the ferry_text that is its context. */
void ferry_diff_keep_message(void *text, const char *message);

#endif
