/* Taking turns at a file that is read, changed and written back. It rests on the making of a name,
 * which every shared file system does in one step, whereas flock may hold only within a node. */
#ifndef FERRY_BASE_SYSTEM_MUTEX_H
#define FERRY_BASE_SYSTEM_MUTEX_H

/* A holder that has not let go after so long is taken to have been killed. */
#define FERRY_MUTEX_STALE_SECONDS 20

/* Waits for the turn at `path`, which need not exist. Returns 0, or an errno value if its folder
 * cannot be written to. */
int ferry_mutex_lock(const char *path);
void ferry_mutex_unlock(const char *path);

#endif
