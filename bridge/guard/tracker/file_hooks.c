/* The stand-ins for the functions that change files. libc's calls among its own functions cannot be
 * intercepted, so each way in has one. */
#include "guard/tracker/tracker.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool opens(int folder, const char *path, int flags)
{
    bool exclusive = (flags & O_CREAT) && (flags & O_EXCL);
    bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
    unsigned action = (flags & O_CREAT ? FERRY_TRACKER_CREATES : 0) |
                      (writes && !exclusive ? FERRY_TRACKER_MODIFIES : 0);
    bool follows = !exclusive && !(flags & O_NOFOLLOW);
    if (!action && !(flags & (O_PATH | O_DIRECTORY))) {
        ferry_tracker_announce_read(folder, path);
    }
    return !action || (flags & (O_PATH | O_DIRECTORY)) ||
           ferry_tracker_announce(folder, path, action | (follows ? FERRY_TRACKER_FOLLOWS : 0));
}

static bool opens_stream(const char *path, const char *mode)
{
    size_t length = strcspn(mode, ",");
    int flags = *mode != 'r' ? O_RDWR | O_CREAT : memchr(mode, '+', length) ? O_RDWR : O_RDONLY;
    return opens(AT_FDCWD, path, flags | (memchr(mode, 'x', length) ? O_EXCL : 0));
}

static int safe_flags(const char *path, int flags)
{
    return ferry_tracker_reopens_printed(path) ? (flags & ~O_TRUNC) | O_APPEND : flags;
}

static const char *safe_mode(const char *path, const char *mode)
{
    return *mode == 'w' && ferry_tracker_reopens_printed(path) ? "a" : mode;
}

static bool creates(int folder, const char *path)
{
    return ferry_tracker_announce(folder, path, FERRY_TRACKER_CREATES);
}

static bool removes(int folder, const char *path)
{
    return ferry_tracker_announce(folder, path, FERRY_TRACKER_REMOVES);
}

static bool links(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    unsigned follows = flags & AT_SYMLINK_FOLLOW ? FERRY_TRACKER_FOLLOWS : 0;
    return ferry_tracker_announce(from_folder, from, FERRY_TRACKER_ALIASES | follows) &&
           creates(to_folder, to);
}

static bool renames(int from_folder, const char *from, int to_folder, const char *to,
                    unsigned flags)
{
    struct stat about;
    int saved_errno = errno;
    bool blocked =
        (flags & RENAME_NOREPLACE) && fstatat(to_folder, to, &about, AT_SYMLINK_NOFOLLOW) == 0;
    errno = saved_errno;
    return blocked || (ferry_tracker_announce_rename(from_folder, from, to_folder, to) &&
                       (!(flags & RENAME_EXCHANGE) ||
                        ferry_tracker_announce_rename(to_folder, to, from_folder, from)));
}

/* Makes the call if `allowed`, and otherwise gives `failure`. */
#define BEFORE(type, name, parameters, arguments, allowed, failure)                                \
    FERRY_TRACKER_HOOK(type, name, parameters)                                                     \
    {                                                                                              \
        return (allowed) ? FERRY_TRACKER_CALL(name, arguments) : (failure);                        \
    }

#define OPEN(name, parameters, arguments, folder)                                                  \
    FERRY_TRACKER_HOOK(int, name, parameters)                                                      \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;                     \
        mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;                                         \
        va_end(rest);                                                                              \
        flags = safe_flags(path, flags);                                                           \
        return opens(folder, path, flags) ? FERRY_TRACKER_CALL(name, arguments) : -1;              \
    }

/* The name of a temporary file is known only afterwards. */
#define TEMPORARY(type, name, parameters, arguments, failure)                                      \
    FERRY_TRACKER_HOOK(type, name, parameters)                                                     \
    {                                                                                              \
        type made = FERRY_TRACKER_CALL(name, arguments);                                           \
        if (made != (failure)) {                                                                   \
            ferry_tracker_announce(AT_FDCWD, path, FERRY_TRACKER_CREATED);                         \
        }                                                                                          \
        return made;                                                                               \
    }

/* Each of these has a twin with 64 in its name. Fortified programs call __open_2. */
#define TWINS(bits)                                                                                \
    OPEN(open##bits, (const char *path, int flags, ...), (path, flags, mode), AT_FDCWD)            \
    OPEN(openat##bits, (int at, const char *path, int flags, ...), (at, path, flags, mode), at)    \
    BEFORE(int, __open##bits##_2, (const char *path, int flags), (path, flags),                    \
           opens(AT_FDCWD, path, flags), -1)                                                       \
    BEFORE(int, __openat##bits##_2, (int at, const char *path, int flags), (at, path, flags),      \
           opens(at, path, flags), -1)                                                             \
    BEFORE(int, creat##bits, (const char *path, mode_t mode), (path, mode),                        \
           opens(AT_FDCWD, path, O_WRONLY | O_CREAT), -1)                                          \
    BEFORE(int, truncate##bits, (const char *path, off_t size), (path, size),                      \
           opens(AT_FDCWD, path, O_WRONLY), -1)                                                    \
    BEFORE(FILE *, fopen##bits, (const char *path, const char *mode),                              \
           (path, safe_mode(path, mode)), opens_stream(path, mode), NULL)                          \
    BEFORE(FILE *, freopen##bits, (const char *path, const char *mode, FILE *stream),              \
           (path, safe_mode(path, mode), stream), opens_stream(path, mode), NULL)                  \
    TEMPORARY(int, mkstemp##bits, (char *path), (path), -1)                                        \
    TEMPORARY(int, mkostemp##bits, (char *path, int flags), (path, flags), -1)                     \
    TEMPORARY(int, mkstemps##bits, (char *path, int tail), (path, tail), -1)                       \
    TEMPORARY(int, mkostemps##bits, (char *path, int tail, int flags), (path, tail, flags), -1)

TWINS()
TWINS(64)
TEMPORARY(char *, mkdtemp, (char *path), (path), NULL)

BEFORE(int, mkdir, (const char *path, mode_t mode), (path, mode), creates(AT_FDCWD, path), -1)
BEFORE(int, mkdirat, (int at, const char *path, mode_t mode), (at, path, mode), creates(at, path),
       -1)
BEFORE(int, symlink, (const char *text, const char *path), (text, path), creates(AT_FDCWD, path),
       -1)
BEFORE(int, symlinkat, (const char *text, int at, const char *path), (text, at, path),
       creates(at, path), -1)
BEFORE(int, link, (const char *from, const char *to), (from, to),
       links(AT_FDCWD, from, AT_FDCWD, to, 0), -1)
BEFORE(int, linkat, (int from_at, const char *from, int to_at, const char *to, int flags),
       (from_at, from, to_at, to, flags), links(from_at, from, to_at, to, flags), -1)

BEFORE(int, unlink, (const char *path), (path), removes(AT_FDCWD, path), -1)
BEFORE(int, unlinkat, (int at, const char *path, int flags), (at, path, flags), removes(at, path),
       -1)
BEFORE(int, remove, (const char *path), (path), removes(AT_FDCWD, path), -1)
BEFORE(int, rmdir, (const char *path), (path), removes(AT_FDCWD, path), -1)

BEFORE(int, rename, (const char *from, const char *to), (from, to),
       renames(AT_FDCWD, from, AT_FDCWD, to, 0), -1)
BEFORE(int, renameat, (int from_at, const char *from, int to_at, const char *to),
       (from_at, from, to_at, to), renames(from_at, from, to_at, to, 0), -1)
BEFORE(int, renameat2, (int from_at, const char *from, int to_at, const char *to, unsigned flags),
       (from_at, from, to_at, to, flags), renames(from_at, from, to_at, to, flags), -1)

BEFORE(int, posix_spawn_file_actions_addopen,
       (posix_spawn_file_actions_t * actions, int number, const char *path, int flags, mode_t mode),
       (actions, number, path, flags, mode), opens(AT_FDCWD, path, flags), errno)
