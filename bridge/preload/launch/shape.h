/* The grid and blocks that a launch really has. An original's own code can fix them. */
#ifndef FERRY_PRELOAD_LAUNCH_SHAPE_H
#define FERRY_PRELOAD_LAUNCH_SHAPE_H

#include "preload/launch/call.h"

/* Learns what the code of `original`, which `handle` stands for, says of its blocks. Returns false,
 * with the cause in `why`, if its port cannot be given the same. The caller holds the session's
 * lock, and has read the needs of both kernels. */
bool ferry_shape_learn(const ferry_session *session, ferry_handle handle, ferry_original *original,
                       ferry_text *why);

/* Gives `call` the shape with which the port has the threads that the original would have had.
 * Returns false if the driver would not launch the original so. */
bool ferry_shape_resolve(const ferry_original *original, ferry_call *call);

/* Returns false, with the cause in `why`, if `call` may lack a block size that was deleted with the
 * original's body. */
bool ferry_shape_is_certain(const ferry_original *original, const ferry_call *call,
                            ferry_text *why);

/* Whether the grid of a kernel's launches may count clusters, and not blocks. The caller holds the
 * session's lock. */
bool ferry_shape_counts_clusters(ferry_handle handle);

/* Whether a port with a cluster size of its own can take the launch. Adds the cause to `why`. */
bool ferry_shape_clusters_agree(const ferry_original *original, const ferry_call *call,
                                ferry_text *why);

#endif
