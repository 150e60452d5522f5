#include "base/system/mutex.h"

#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define POLLS_A_SECOND 50

static char *token_of(const char *path)
{
    char *real = ferry_path_resolve(path, NULL);
    const char *name = ferry_path_name(real);
    char *token =
        ferry_format("%.*s" FERRY_PATH_OWN_PREFIX "turn-%.200s", (int)(name - real), real, name);
    free(real);
    return token;
}

/* The token is a link whose text tells one holder from the next, so no clocks are compared. */
int ferry_mutex_lock(const char *path)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char *own = ferry_format("%d %ld", (int)getpid(), now.tv_nsec);
    char *token = token_of(path);
    char last[64] = "";
    int error;
    for (int polls = 0; (error = symlink(own, token) == 0 ? 0 : errno) == EEXIST; polls++) {
        char holder[sizeof last] = "";
        (void)!readlink(token, holder, sizeof holder - 1);
        if (strcmp(holder, last) != 0) {
            memcpy(last, holder, sizeof last);
            polls = 0;
        } else if (polls > FERRY_MUTEX_STALE_SECONDS * POLLS_A_SECOND && unlink(token) != 0 &&
                   errno != ENOENT) {
            error = errno;
            break;
        }
        usleep(1000000 / POLLS_A_SECOND);
    }
    free(token);
    free(own);
    return error;
}

void ferry_mutex_unlock(const char *path)
{
    char *token = token_of(path);
    unlink(token);
    free(token);
}
