/* The memory of allocation nodes, in runs that look at each kernel of a graph.
 *
 * An allocation node's memory exists only while the driver runs its graph, and ferry runs the nodes
 * itself. So when the program makes such a node, it is given the address of an ordinary allocation
 * instead. The driver's graph keeps the driver's address, and each call that passes one between the
 * program and the driver is translated. */
#ifndef FERRY_PRELOAD_GRAPH_MEMORY_H
#define FERRY_PRELOAD_GRAPH_MEMORY_H

#include "preload/driver.h"

#include <stdbool.h>

typedef struct ferry_graph_allocation ferry_graph_allocation;

/* These three take the session's lock themselves. */

/* After a call that allocated `*address` in `stream`, which is capturing. */
void ferry_graph_allocation_note_captured(CUstream stream, CUdeviceptr *address);

/* Before a call that frees `*address`, which it makes the driver's. `capturing` is the stream whose
 * capture gets a node for it, or NULL. Returns false if there is nothing for the driver to free. */
bool ferry_graph_allocation_before_free(CUstream capturing, CUdeviceptr *address);

/* After that call has made such a node. `address` is the program's. */
void ferry_graph_allocation_note_captured_free(CUstream stream, CUdeviceptr address);

/* For the rest, the caller holds the session's lock. */

/* What a node allocates or frees, which lasts until it is released; NULL if it is the driver's. */
ferry_graph_allocation *ferry_graph_allocation_hold(CUgraphNode node);
void ferry_graph_allocation_release(ferry_graph_allocation *allocation);

/* Notes that a node which `allocates` or frees it has been launched: by the driver, or else by
 * ferry into `stream`. */
void ferry_graph_allocation_note_launch(ferry_graph_allocation *allocation, bool allocates,
                                        bool by_driver, CUstream stream);

#endif
