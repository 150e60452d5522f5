/* Returning one held file to its place, and keeping the file that is there now. */
#ifndef FERRY_GUARD_PUT_BACK_H
#define FERRY_GUARD_PUT_BACK_H

#include "base/text.h"

typedef struct {
    const char *path;
    const char *held;
    const char *inode; /* if `held` is a copy: what ferry_put_back_inode gave for the original */
    bool last;         /* `held` is not needed again */
    bool may_be_open;  /* a process that cannot be stopped may still write to the file that is there
                        */
    char *keep;        /* where a file that is in the way should go */
    char *kept_at;     /* where one did go, or NULL */
} ferry_put_back;

ferry_status ferry_put_back_file(ferry_put_back *file);

/* Fails if the file that was in the way could only be renamed where it was, as on a full disk. */
ferry_status ferry_put_back_check_kept(const ferry_put_back *file, const char *folder);
void ferry_put_back_free(ferry_put_back *file);

/* Moves `file`, which is some version of `path`, to `place`, and makes the folders for it. */
ferry_status ferry_put_back_move_aside(const char *file, const char *place, const char *path);

/* Empty for anything but a regular file. Free it, and the next too. */
char *ferry_put_back_inode(const char *path);

/* `wanted`, with a number added if that is taken. */
char *ferry_put_back_untaken(const char *wanted);

#endif
