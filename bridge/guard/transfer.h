/* Copying and moving regular files and symbolic links, so that a whole one exists at every moment.
 * Nothing here replaces what is at `to`. Nothing is logged: each returns 0 or an errno value. */
#ifndef FERRY_GUARD_TRANSFER_H
#define FERRY_GUARD_TRANSFER_H

#include <stdbool.h>

int ferry_transfer_rename(const char *from, const char *to);

/* Keeps the mode and the modification time. If `interruptible`, a stopping signal gives EINTR. */
int ferry_transfer_copy(const char *from, const char *to, bool interruptible);

/* Also between file systems. A file that has other names is copied, so that `to` is safe from what
 * is later written through them. */
int ferry_transfer_move(const char *from, const char *to);

/* The one exception: writes into the regular file `to`, which keeps its owner and other names. */
int ferry_transfer_overwrite(const char *from, const char *to);

/* Whether `copy` is still what a copy of `file` would be: the same bytes and modification time, or
 * a link with the same text. False if either cannot be read. */
bool ferry_transfer_is_copy(const char *copy, const char *file);

/* The same without reading the bytes. */
bool ferry_transfer_looks_like(const char *copy, const char *file);

#endif
