/* Writing the log's entries. */
#include "guard/tracker/tracker.h"

#include "base/file.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

void ferry_tracker_entry(const char *prefix, const char *suffix, char path[PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s/%s%s", ferry_tracker_self()->log, prefix, suffix) >=
        PATH_MAX) {
        *path = '\0';
    }
}

int ferry_tracker_mark(const char *prefix, const char *suffix, const char *text)
{
    char path[PATH_MAX];
    ferry_tracker_entry(prefix, suffix, path);
    return syscall(SYS_symlinkat, text, AT_FDCWD, path) == 0 || errno == EEXIST ? 0 : errno;
}

/* Returns false if there is no such entry. A text that is too long is cut. */
static bool read_mark(const char *name, char *text, size_t size)
{
    char path[PATH_MAX];
    ferry_tracker_entry(name, "", path);
    ssize_t length = readlink(path, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* The driver's cache of compiled code is shared with other jobs, and holds no results. */
static bool is_exempt(const char *path)
{
    const char *cache = ferry_tracker_self()->cuda_cache;
    size_t length = strlen(cache);
    return strstr(path, "/" FERRY_PATH_OWN_PREFIX) || strstr(path, "/.nv/ComputeCache") ||
           (length && strncmp(path, cache, length) == 0 && path[length] == '/');
}

/* Whether `path` is on a node's own disk, and that is not the log's. */
static bool is_local(const char *path, dev_t log_device)
{
    static const unsigned long types[] = {TMPFS_MAGIC,          RAMFS_MAGIC,     HUGETLBFS_MAGIC,
                                          EXT4_SUPER_MAGIC,     XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                          OVERLAYFS_SUPER_MAGIC};
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    struct stat about = {0};
    for (char *slash; (slash = strrchr(folder, '/'));) {
        slash[slash == folder] = '\0';
        if (stat(folder, &about) == 0 || slash == folder) {
            break;
        }
    }
    struct statfs system;
    bool other = about.st_dev != log_device && statfs(folder, &system) == 0;
    for (size_t i = 0; other && i < FERRY_COUNT_OF(types); i++) {
        if ((unsigned long)system.f_type == types[i]) {
            return true;
        }
    }
    return false;
}

static bool is_on_ferrys_node(void)
{
    char here[256] = "", there[256];
    gethostname(here, sizeof here - 1);
    return read_mark(FERRY_TRACKER_HOST, there, sizeof there) && strcmp(here, there) == 0;
}

size_t ferry_tracker_home_length(void)
{
    const char *log = ferry_tracker_self()->log;
    size_t length = strlen(log);
    for (int level = 0; level < 2 && length; level += log[length] == '/') {
        length--;
    }
    return length;
}

void ferry_tracker_enter_read(const char *path)
{
    ferry_hash key = ferry_hash_bytes(path, strlen(path));
    struct stat about;
    char kind[2];
    if (!is_exempt(path) && lstat(path, &about) == 0 && S_ISREG(about.st_mode) &&
        !read_mark(key.hex, kind, sizeof kind)) {
        ferry_tracker_mark(FERRY_TRACKER_READ, key.hex, path);
    }
}

/* Without a log, the run is over and the user's files may be back, so this process must not touch
 * them. But a node that does not see the working folder has none of them. */
static int refuse_without_log(void)
{
    char home[PATH_MAX];
    snprintf(home, sizeof home, "%.*s", (int)ferry_tracker_home_length(),
             ferry_tracker_self()->log);
    return access(home, F_OK) == 0 ? ESTALE : 0;
}

static bool would_change(const char *path, const struct stat *about, unsigned action)
{
    if (action & FERRY_TRACKER_MODIFIES) {
        return S_ISREG(about->st_mode) && access(path, W_OK) == 0;
    }
    return (action & (FERRY_TRACKER_REMOVES | FERRY_TRACKER_ALIASES)) &&
           (S_ISREG(about->st_mode) || S_ISLNK(about->st_mode) || S_ISDIR(about->st_mode));
}

/* Makes the entry, unless it is there, and gives the kind that it has. `about` is from before the
 * attempt: a process that changed the file after that has made the entry first. */
static int describe(const char *key, const char *path, const struct stat *about, bool local,
                    char kind[2])
{
    if (read_mark(key, kind, 2)) {
        return 0;
    }
    bool folder = about && S_ISDIR(about->st_mode);
    uintmax_t number = !about ? 0 : folder ? about->st_mode & 07777 : about->st_ino;
    char text[PATH_MAX + 32];
    snprintf(text, sizeof text, "%c %c %ju %s",
             !about   ? FERRY_TRACKER_ABSENT
             : folder ? FERRY_TRACKER_FOLDER
                      : FERRY_TRACKER_FILE,
             local ? FERRY_TRACKER_LOCAL : FERRY_TRACKER_SHARED, number, path);
    int error = ferry_tracker_mark(key, "", text);
    return error || read_mark(key, kind, 2) ? error : errno;
}

int ferry_tracker_enter(const char *path, unsigned action)
{
    const ferry_tracker_process *self = ferry_tracker_self();
    struct stat about, log;
    bool exists = !(action & FERRY_TRACKER_CREATED) && lstat(path, &about) == 0;
    if (is_exempt(path) || !(exists ? would_change(path, &about, action)
                                    : action & (FERRY_TRACKER_CREATES | FERRY_TRACKER_CREATED))) {
        return 0;
    }
    if (stat(self->log, &log) != 0) {
        return refuse_without_log();
    }
    bool local = is_local(path, log.st_dev);
    bool remote = !is_on_ferrys_node();
    if (local && remote) {
        return 0;
    }
    ferry_hash key = ferry_hash_bytes(path, strlen(path));
    char kind[2];
    int error = describe(key.hex, path, exists ? &about : NULL, local, kind);
    if (!error && exists && *kind == FERRY_TRACKER_FILE) {
        error = ferry_tracker_save(key.hex, path, &about, action);
    }
    if (!error && *kind != FERRY_TRACKER_ABSENT && (action & FERRY_TRACKER_REMOVES)) {
        error = ferry_tracker_mark(key.hex, FERRY_TRACKER_REMOVED, "-");
    }
    if (!error && remote && *kind == FERRY_TRACKER_FILE) {
        error = ferry_tracker_mark(FERRY_TRACKER_REMOTE, "", "-");
    }
    if (!error && self->bare) {
        const char *name = program_invocation_short_name;
        error = ferry_tracker_mark(key.hex, FERRY_TRACKER_BARE, *name ? name : "?");
    }
    return error;
}
