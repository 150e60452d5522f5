/* Showing other nodes that a verify lives. Its locks cannot, where flock holds only within a node.
 * A process touches the journal every second. It has a session of its own, so it goes on while the
 * verify is stopped by Ctrl-Z. */
#ifndef FERRY_GUARD_HEARTBEAT_H
#define FERRY_GUARD_HEARTBEAT_H

#include "guard/journal.h"

/* A verify on another node is dead once its journal has not been touched for so long. */
#define FERRY_HEARTBEAT_SECONDS 15

/* Beats for the journal that will be in `folder`, until the descriptor that this returns is closed
 * and the job's lock is free. Returns -1, with errno, if it cannot. */
int ferry_heartbeat_start(const char *folder);

/* Whether the last beat is too old for a living verify. */
bool ferry_heartbeat_is_stale(const ferry_journal *other);

/* Waits until there is another beat, or the last is stale, and returns whether there was one. A
 * stopping signal counts as a beat. */
bool ferry_heartbeat_await(const ferry_journal *other);

#endif
