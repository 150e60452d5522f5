/* Moving bytes between the program's memory and its copies.
 *
 * Other threads, other processes and the network may write to an allocation while a kernel does. So
 * nothing here writes to the program's memory but where the mask says that a kernel wrote. */
#ifndef FERRY_PRELOAD_SHADOW_MEMORY_SIDES_H
#define FERRY_PRELOAD_SHADOW_MEMORY_SIDES_H

#include "preload/shadow/memory/workspace.h"

/* Copies the program's memory to BEFORE, and if `other_too`, the same bytes to OTHER. */
void ferry_sides_save(ferry_workspace *workspace, bool other_too);

/* Likewise, once the mask is whole. On a sparse workspace it copies only what is marked. */
void ferry_sides_save_marked(ferry_workspace *workspace, bool other_too);

/* Copies BEFORE to OTHER. */
void ferry_sides_reset_other(ferry_workspace *workspace);

/* Copies all of the program's memory to KEPT or to TRUE. */
void ferry_sides_keep(ferry_workspace *workspace, ferry_side side);

typedef struct {
    ferry_side save;    /* gets the marked bytes, with the rest as they were before */
    ferry_side restore; /* then gives the program its own for the marked bytes */
    bool marks_changes; /* all that has changed is marked first */
    bool spares_own;    /* the port's private state is left as it is */
} ferry_settling;

/* Returns whether something that is not marked has changed. Unplaced pages do not count, and a
 * sparse workspace does not look. */
bool ferry_sides_settle(ferry_workspace *workspace, ferry_settling how);

/* Adds a checksum of the range to the workspace's answer. */
void ferry_sides_add_checksum(ferry_workspace *workspace, ferry_range range);

/* Up to eight bytes from a side. */
uint64_t ferry_sides_read(ferry_workspace *workspace, ferry_side side, uint64_t address,
                          size_t size);

#endif
