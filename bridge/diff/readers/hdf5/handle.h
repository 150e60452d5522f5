/* HDF5's handles and errors, and what its dataspaces and datatypes are to ferry. */
#ifndef FERRY_DIFF_READERS_HDF5_HANDLE_H
#define FERRY_DIFF_READERS_HDF5_HANDLE_H

#include "diff/engine/box.h"
#include "diff/readers/library.h"
#include "diff/readers/type.h"

#include <hdf5.h>

/* Closes a handle of any kind, if it is one, and clears it. */
void ferry_hdf5_close(hid_t *id);

/* A handle that is closed when it goes out of scope. */
#define FERRY_SCOPED __attribute__((cleanup(ferry_hdf5_close), unused))

/* Hands sizes to HDF5, whose hsize_t was another type of 64 bits before 1.14. */
#define FERRY_HSIZES(sizes) ((hsize_t *)(sizes))

/* Logs that `what` cannot be read in `file`, with HDF5's reason. Call it straight after the call
 * that failed. */
void ferry_hdf5_log_unreadable(const char *file, const char *what);
#define ferry_hdf5_unreadable(file, what) (ferry_hdf5_log_unreadable(file, what), FERRY_INVALID)

/* Fails, with a message about `file`, on a bad handle or on 2^63 elements or more. */
ferry_status ferry_hdf5_shape_read(hid_t space, const char *file, ferry_diff_shape *shape);

/* A copy of `space` with `box` selected. */
hid_t ferry_hdf5_select(hid_t space, const ferry_diff_box *box);

/* What cannot be read is of the class UNKNOWN, or has a flaw. */
ferry_diff_type ferry_hdf5_type_read(hid_t id);

#endif
