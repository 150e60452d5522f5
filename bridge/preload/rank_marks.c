#include "preload/rank_marks.h"

#include "base/log.h"
#include "protocol/rank_marks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PID_DIGITS 10

static char *own_prefix; /* a mark's path, but for the process id */
static char *ended;

static void name_own(char path[PATH_MAX])
{
    char *digit = stpcpy(path, own_prefix) + PID_DIGITS;
    *digit = '\0';
    for (int left = PID_DIGITS, pid = (int)getpid(); left > 0; left--, pid /= 10) {
        *--digit = (char)('0' + pid % 10);
    }
}

/* Straight to the kernel, past the stand-ins of other preloads. */
static bool make(const char *path)
{
    return syscall(SYS_symlinkat, "-", AT_FDCWD, path) == 0 || errno == EEXIST;
}

bool ferry_marks_wanted(void)
{
    return ended;
}

void ferry_marks_enter(void)
{
    if (ended) {
        int saved_errno = errno;
        char path[PATH_MAX];
        name_own(path);
        make(path);
        errno = saved_errno;
    }
}

void ferry_marks_leave(void)
{
    int saved_errno = errno;
    if (ended && make(ended)) {
        char path[PATH_MAX];
        name_own(path);
        syscall(SYS_unlinkat, AT_FDCWD, path, 0);
    }
    errno = saved_errno;
}

/* A rank that cannot make marks goes missing, and one that cannot write its record says so. */
static void say_nothing(void *context, const char *message)
{
    (void)context, (void)message;
}

void ferry_marks_begin(const char *records, const ferry_rank *rank)
{
    if (rank->rank < 0 || rank->world < 2) {
        return;
    }
    int saved_errno = errno;
    char *folder = ferry_path_join(records, FERRY_RANK_MARKS_FOLDER);
    char *prefix = ferry_format("%s/%d,%d,%s,", folder, rank->world, rank->rank, rank->job);
    own_prefix = ferry_format("%s%.64s.", prefix, rank->host);
    if (strlen(own_prefix) + PID_DIGITS < PATH_MAX) {
        char path[PATH_MAX];
        name_own(path);
        ferry_log_redirect(say_nothing, NULL);
        if (make(path) || (ferry_folder_make(folder) == FERRY_OK && make(path))) {
            ended = ferry_format("%s" FERRY_RANK_MARKS_ENDED, prefix);
            pthread_atfork(NULL, NULL, ferry_marks_enter);
        }
        ferry_log_redirect(NULL, NULL);
    }
    free(prefix);
    free(folder);
    errno = saved_errno;
}
