#include "base/system/presence.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

static int open_in(const char *folder, int access)
{
    char *path = ferry_format("%s/" FERRY_PRESENCE_FILE, folder);
    int file = open(path, access | O_CLOEXEC | O_NONBLOCK);
    free(path);
    return file;
}

void ferry_presence_enter(const char *folder)
{
    int saved_errno = errno;
    int file = open_in(folder, O_RDONLY);
    if (file >= 0) {
        /* A mapping keeps the lock as a descriptor would, and no program closes it by mistake. */
        if (flock(file, LOCK_SH | LOCK_NB) == 0) {
            (void)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, file, 0);
        }
        close(file);
    }
    errno = saved_errno;
}

bool ferry_presence_any(const char *folder)
{
    int file = open_in(folder, O_RDWR);
    bool any = file >= 0 && flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (file >= 0) {
        close(file);
    }
    return any;
}
