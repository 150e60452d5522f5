/* From the path that a program gives to the canonical paths that its call changes. */
#include "guard/tracker/tracker.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define LINK_LIMIT 40 /* as in Linux */

static bool begins(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Returns the length that `path` had, or 0 if there is no room. */
static size_t descend(char path[PATH_MAX], const char *name)
{
    size_t length = strlen(path);
    size_t room = PATH_MAX - length;
    return (size_t)snprintf(path + length, room, "%s%s", length > 1 ? "/" : "", name) < room
               ? length
               : 0;
}

/* Resolves the folders of `path`, which it cuts up, and not its last part. */
static bool locate(int folder, char *path, char found[PATH_MAX])
{
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--) {
        path[length - 1] = '\0';
    }
    char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *parent = !slash ? "." : slash == path ? "/" : path;
    if (slash) {
        *slash = '\0';
    }
    int opened = (int)syscall(SYS_openat, folder, parent, O_PATH | O_DIRECTORY | O_CLOEXEC, 0);
    if (opened < 0) {
        return false;
    }
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", opened);
    ssize_t length = readlink(link, found, PATH_MAX - 1);
    close(opened);
    found[length > 0 ? length : 0] = '\0';
    return *found == '/' && *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
           descend(found, name);
}

/* False if the call is bound to fail, or reaches a descriptor or the kernel and no file. */
static bool resolve(int folder, const char *path, bool follow, char found[PATH_MAX])
{
    char next[PATH_MAX];
    if (!path || (size_t)snprintf(next, sizeof next, "%s", path) >= sizeof next) {
        return false;
    }
    for (int hop = 0; hop < LINK_LIMIT && locate(folder, next, found); hop++) {
        if (begins(found, "/proc/") || begins(found, "/sys/") ||
            (begins(found, "/dev/") && !begins(found, "/dev/shm/"))) {
            return false;
        }
        ssize_t length = follow ? readlink(found, next, sizeof next - 1) : -1;
        if (length <= 0) {
            return true;
        }
        next[length] = '\0';
        if (*next != '/') {
            strrchr(found, '/')[1] = '\0';
            if (!descend(found, next)) {
                return false;
            }
            memcpy(next, found, strlen(found) + 1);
        }
    }
    return false;
}

static struct iovec piece(const char *text)
{
    return (struct iovec){(void *)text, strlen(text)};
}

static bool conclude(int error, const char *path, int saved_errno)
{
    if (error) {
        struct iovec message[] = {
            piece("ferry: the job may not change "), piece(path),
            piece(error == ESTALE ? ": the run that it belongs to is over"
                                  : ", since that could not be undone: "),
            piece(error == ESTALE ? "" : strerror(error)),
            piece(error == ESTALE
                      ? "\n"
                      : "\n  The working folder needs room for a copy of that file.\n")};
        (void)!writev(STDERR_FILENO, message, sizeof message / sizeof *message);
    }
    errno = error ? error : saved_errno;
    return !error;
}

bool ferry_tracker_announce(int folder, const char *path, unsigned action)
{
    if (!*ferry_tracker_self()->log) {
        return true;
    }
    ferry_tracker_look_for_cuda();
    int saved_errno = errno;
    char real[PATH_MAX];
    bool found = resolve(folder, path, action & FERRY_TRACKER_FOLLOWS, real);
    return conclude(found ? ferry_tracker_enter(real, action) : 0, path, saved_errno);
}

/* A full path outside the working folder is most often the system's, and ferry's own parts read
 * sources and records. */
void ferry_tracker_announce_read(int folder, const char *path)
{
    const char *log = ferry_tracker_self()->log;
    if (!*log || !path || begins(program_invocation_short_name, "ferry-")) {
        return;
    }
    int saved_errno = errno;
    char real[PATH_MAX];
    bool is_near =
        *path == '/' ? strncmp(path, log, ferry_tracker_home_length()) == 0 : folder == AT_FDCWD;
    if (is_near && resolve(folder, path, true, real)) {
        ferry_tracker_enter_read(real);
    }
    errno = saved_errno;
}

/* To rename a folder is to rename all that lies in it. */
static int enter_renamed(char from[PATH_MAX], char to[PATH_MAX])
{
    struct stat about;
    if (lstat(from, &about) != 0) {
        return 0;
    }
    int error = ferry_tracker_enter(from, FERRY_TRACKER_REMOVES | FERRY_TRACKER_ALIASES);
    error = error ? error : ferry_tracker_enter(to, FERRY_TRACKER_CREATES | FERRY_TRACKER_REMOVES);
    DIR *listing = S_ISDIR(about.st_mode) ? opendir(from) : NULL;
    for (struct dirent *entry; listing && !error && (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            size_t from_length = descend(from, entry->d_name);
            size_t to_length = descend(to, entry->d_name);
            error = from_length && to_length ? enter_renamed(from, to) : ENAMETOOLONG;
            from[from_length] = to[to_length] = '\0';
        }
    }
    if (listing) {
        closedir(listing);
    }
    return error;
}

bool ferry_tracker_announce_rename(int from_folder, const char *from, int to_folder, const char *to)
{
    if (!*ferry_tracker_self()->log) {
        return true;
    }
    int saved_errno = errno;
    char source[PATH_MAX], target[PATH_MAX];
    bool found = resolve(from_folder, from, false, source) && resolve(to_folder, to, false, target);
    return conclude(found ? enter_renamed(source, target) : 0, to, saved_errno);
}
