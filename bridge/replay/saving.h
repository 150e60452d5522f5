/* ferry replay --save: a capture's buffers as an HDF5 file. */
#ifndef FERRY_REPLAY_SAVING_H
#define FERRY_REPLAY_SAVING_H

#include "job/launch.h"

/* Fails if `path` holds anything but an earlier save. */
ferry_status ferry_saving_check(const char *path);

/* `launch` selects the capture's port. If that cannot run to its end, the file lacks its results
 * and `with_port` is false. */
ferry_status ferry_saving_write(const ferry_launch *launch, const char *results,
                                const char *capture, const char *path, bool *with_port);

#endif
