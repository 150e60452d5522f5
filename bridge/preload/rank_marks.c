#include "preload/rank_marks.h"

#include "base/log.h"
#include "base/path.h"
#include "base/system/pmix.h"
#include "protocol/rank_marks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PID_DIGITS 10
#define WAIT_SECONDS 20

static char *own_prefix; /* a mark's path, but for the process id */
static char *ended;
static char *folder;
static ferry_rank self;
static int expected_status;
static bool is_shell;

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

bool ferry_preload_marks_wanted(void)
{
    return ended;
}

void ferry_preload_marks_enter(void)
{
    if (ended) {
        int saved_errno = errno;
        char path[PATH_MAX];
        name_own(path);
        make(path);
        errno = saved_errno;
    }
}

void ferry_preload_marks_leave(void)
{
    int saved_errno = errno;
    if (ended && (is_shell || make(ended))) {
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

static bool make_folder(void)
{
    ferry_log_redirect(say_nothing, NULL);
    ferry_status status = ferry_folder_make(folder);
    ferry_log_redirect(NULL, NULL);
    return status == FERRY_OK;
}

/* Only a rank's first process may ask, since later ones run beside its program. */
static int find_world(const char *helper)
{
    char *path = ferry_format("%s/size,%d,%s", folder, self.rank, self.job);
    char known[16] = "";
    if (readlink(path, known, sizeof known - 1) <= 0 && make_folder()) {
        snprintf(known, sizeof known, "%d", ferry_pmix_world(helper));
        syscall(SYS_symlinkat, known, AT_FDCWD, path);
    }
    free(path);
    return (int)strtol(known, NULL, 10);
}

static char *name_ended(int rank)
{
    return ferry_format("%s/%d,%d,%s," FERRY_RANK_MARKS_ENDED, folder, self.world, rank, self.job);
}

static char *name_done(int rank)
{
    return ferry_format("%s/done,%d,%s", folder, rank, self.job);
}

static bool runs_a_shell(void)
{
    static const char *const shells[] = {"sh",  "bash",  "dash", "zsh",  "ksh",
                                         "csh", "ksh93", "tcsh", "mksh", "busybox"};
    char program[PATH_MAX] = "";
    bool found = false;
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0) {
        for (size_t i = 0; i < FERRY_COUNT_OF(shells); i++) {
            found |= strcmp(ferry_path_name(program), shells[i]) == 0;
        }
    }
    return found;
}

void ferry_preload_marks_begin(const ferry_plan *plan, ferry_rank *rank)
{
    if (rank->rank < 0) {
        return;
    }
    int saved_errno = errno;
    self = *rank;
    expected_status = (int)plan->expected_status;
    folder = ferry_path_join(plan->records, FERRY_RANK_MARKS_FOLDER);
    if (!self.world && plan->pmix && ferry_pmix_is_served()) {
        rank->world = self.world = find_world(plan->pmix);
    }
    own_prefix =
        ferry_format("%s/%d,%d,%s,%.64s.", folder, self.world, self.rank, self.job, self.host);
    if (self.world > 1 && strlen(own_prefix) + PID_DIGITS < PATH_MAX) {
        char path[PATH_MAX];
        name_own(path);
        if (make(path) || (make_folder() && make(path))) {
            ended = name_ended(self.rank);
            is_shell = runs_a_shell();
            pthread_atfork(NULL, NULL, ferry_preload_marks_enter);
        }
    }
    errno = saved_errno;
}

static bool has_left(int rank)
{
    char *done = name_done(rank), *without_cuda = name_ended(rank);
    bool left = ferry_path_taken(done) || ferry_path_taken(without_cuda);
    free(without_cuda);
    free(done);
    return left;
}

void ferry_preload_marks_wait_for_others(int status)
{
    if (!ended || !expected_status) {
        return;
    }
    char *own = name_done(self.rank);
    make(own);
    free(own);
    time_t limit = (status & 0xff) == expected_status ? time(NULL) + WAIT_SECONDS : 0;
    for (int rank = 0; rank < self.world && time(NULL) < limit;) {
        if (has_left(rank)) {
            rank++;
        } else {
            usleep(20 * 1000);
        }
    }
}
