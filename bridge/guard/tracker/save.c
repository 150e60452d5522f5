/* Saving a file before the job changes it. Of the ranks that open one file together, one copies it
 * and the others wait. */
#include "guard/tracker/tracker.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PART ".part"
#define POLLS_A_SECOND 50

/* A copy that has not grown for so long was begun by a process that has been killed. */
#define STALLED_SECONDS 120

static int open_untracked(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
}

static int copy_into(int out, const char *path, const struct stat *about)
{
    int in = open_untracked(path, O_RDONLY);
    if (in < 0) {
        return errno;
    }
    ssize_t length = ioctl(out, FICLONE, in) == 0 ? 0 : 1;
    while (length > 0 || (length < 0 && errno == EINTR)) {
        length = sendfile(out, in, NULL, 1 << 26);
    }
    int error = length < 0 ? errno : 0;
    close(in);
    bool same_group = fchown(out, about->st_uid, about->st_gid) == 0 ||
                      fchown(out, (uid_t)-1, about->st_gid) == 0;
    fchmod(out, about->st_mode & (same_group ? 0777 : 0707));
    futimens(out, (struct timespec[]){about->st_atim, about->st_mtim});
    return error;
}

/* A second name for the file saves it only from removal. */
static bool is_saved(const char *old, const struct stat *about, bool from_removal)
{
    struct stat saved;
    return lstat(old, &saved) == 0 &&
           (from_removal || saved.st_ino != about->st_ino || saved.st_dev != about->st_dev);
}

static int save_link(const char *key, const char *path)
{
    char target[PATH_MAX] = "";
    return readlink(path, target, sizeof target - 1) < 0
               ? errno
               : ferry_tracker_mark(key, FERRY_TRACKER_OLD, target);
}

/* Returns the number of polls for which the other process's copy has had the same size. */
static int wait_for_copier(const char *part, off_t *size, int polls)
{
    usleep(1000000 / POLLS_A_SECOND);
    struct stat about = {0};
    lstat(part, &about);
    bool grown = about.st_size != *size;
    *size = about.st_size;
    return grown ? 0 : polls + 1;
}

int ferry_tracker_save(const char *key, const char *path, const struct stat *about, unsigned action)
{
    char old[PATH_MAX], part[PATH_MAX];
    ferry_tracker_entry(key, FERRY_TRACKER_OLD, old);
    ferry_tracker_entry(key, PART, part);
    bool from_removal = !(action & (FERRY_TRACKER_MODIFIES | FERRY_TRACKER_ALIASES));
    if (is_saved(old, about, from_removal)) {
        return 0;
    }
    if (S_ISLNK(about->st_mode)) {
        return save_link(key, path);
    }
    if (from_removal && about->st_nlink == 1 &&
        syscall(SYS_linkat, AT_FDCWD, path, AT_FDCWD, old, 0) == 0) {
        return 0;
    }
    int out;
    off_t size = 0;
    for (int polls = 0; (out = open_untracked(part, O_WRONLY | O_CREAT | O_EXCL)) < 0;) {
        if (errno != EEXIST) {
            return errno;
        }
        polls = wait_for_copier(part, &size, polls);
        if (is_saved(old, about, from_removal)) {
            return 0;
        }
        if (polls > STALLED_SECONDS * POLLS_A_SECOND) {
            syscall(SYS_unlinkat, AT_FDCWD, part, 0);
            polls = 0;
        }
    }
    bool needed = !is_saved(old, about, from_removal);
    int error = needed ? copy_into(out, path, about) : 0;
    error = close(out) != 0 && !error ? errno : error;
    if (needed && !error && syscall(SYS_renameat, AT_FDCWD, part, AT_FDCWD, old) != 0) {
        error = errno;
    }
    if (!needed || error) {
        syscall(SYS_unlinkat, AT_FDCWD, part, 0);
    }
    return error;
}
