/* For verify --stdout: gives each rank a file for its standard output, since a launcher mixes the
 * ranks' lines, and even parts of lines. */
#include "guard/tracker/tracker.h"

#include "base/system/rank.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void print_to_own_file(const char *folder, int rank)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" FERRY_TRACKER_PRINTED_RANK "%d.txt", folder, rank);
    int file = (int)syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (file < 0 || file == STDOUT_FILENO) {
        return; /* it goes to the launcher, and is compared with the rest of the job's */
    }
    if (isatty(STDOUT_FILENO)) {
        setvbuf(stdout, NULL, _IOLBF, 0);
    }
    dup2(file, STDOUT_FILENO);
    close(file);
}

/* The variable is passed on only by processes that print to the job's own standard output. So the
 * first process of a rank takes the file, and its children print where it tells them to. A launcher
 * whose output goes to a file or a filter is left as it is. So is Slurm's task prolog, whose output
 * is read by Slurm. */
__attribute__((constructor)) static void keep_ranks_apart(void)
{
    char *given = getenv(FERRY_TRACKER_PRINTED_VARIABLE);
    if (!given || !*given || getenv("SLURM_SCRIPT_CONTEXT")) {
        return;
    }
    int saved_errno = errno;
    char *folder;
    unsigned long long inode = strtoull(given, &folder, 10);
    struct stat about;
    bool prints_to_job =
        fstat(STDOUT_FILENO, &about) == 0 && S_ISFIFO(about.st_mode) && about.st_ino == inode;
    ferry_rank self = ferry_rank_from_environment();
    bool is_rank = self.rank >= 0 && (self.world > 1 || (!self.world && !prints_to_job));
    if (is_rank) {
        print_to_own_file(folder, self.rank);
    }
    if (is_rank || !prints_to_job) {
        *given = '\0'; /* in place, since a shell reads the array that main is given */
    }
    errno = saved_errno;
}

bool ferry_tracker_reopens_printed(const char *path)
{
    static const char *const names[] = {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"};
    bool named = false;
    for (size_t i = 0; path && i < sizeof names / sizeof *names; i++) {
        named |= strcmp(path, names[i]) == 0;
    }
    char target[PATH_MAX];
    ssize_t length = named ? readlink("/proc/self/fd/1", target, sizeof target - 1) : 0;
    target[length > 0 ? length : 0] = '\0';
    return strstr(target, "/" FERRY_TRACKER_PRINTED "/" FERRY_TRACKER_PRINTED_RANK);
}
