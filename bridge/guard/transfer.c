#include "guard/transfer.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "job/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE ((size_t)1 << 20)

int ferry_transfer_rename(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) {
        return 0;
    }
    if (errno != EINVAL && errno != ENOSYS) {
        return errno;
    }
    /* Network file systems lack the flag. */
    if (ferry_path_taken(to)) {
        return EEXIST;
    }
    return rename(from, to) == 0 ? 0 : errno;
}

/* With `sparse`, `out` must be empty: pieces of zeros are skipped. */
static int copy_bytes(int in, int out, bool sparse, bool interruptible)
{
    char *piece = ferry_alloc(PIECE, 1);
    int error = 0;
    for (ssize_t length; !error && (length = read(in, piece, PIECE)) != 0;) {
        if (length < 0) {
            error = errno;
        } else if (interruptible && ferry_signals_stop()) {
            error = EINTR;
        } else if (sparse && !piece[0] && memcmp(piece, piece + 1, (size_t)length - 1) == 0) {
            error = lseek(out, length, SEEK_CUR) < 0 ? errno : 0;
        } else {
            error = ferry_file_write_all(out, piece, (size_t)length) ? 0 : errno;
        }
    }
    free(piece);
    return error || ftruncate(out, lseek(out, 0, SEEK_CUR)) == 0 ? error : errno;
}

static int fill(int in, int out, bool fresh, bool interruptible)
{
    struct stat about;
    if (fstat(in, &about) != 0) {
        return errno;
    }
    int error =
        fresh && ioctl(out, FICLONE, in) == 0 ? 0 : copy_bytes(in, out, fresh, interruptible);
    if (!error && fsync(out) != 0 && errno != EINVAL) {
        error = errno;
    }
    /* As far as this user may: root keeps the owner, and anyone a group that they are in. */
    if (fresh && fchown(out, about.st_uid, about.st_gid) != 0) {
        about.st_mode &= fchown(out, (uid_t)-1, about.st_gid) == 0 ? 0777 : 0707;
    }
    fchmod(out, about.st_mode & 07777);
    futimens(out, (struct timespec[]){about.st_atim, about.st_mtim});
    return error;
}

static int write_file(const char *from, const char *to, bool fresh, bool interruptible)
{
    int in = open(from, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (in < 0) {
        return errno;
    }
    int out = open(to, O_WRONLY | O_NOFOLLOW | O_CLOEXEC | (fresh ? O_CREAT | O_EXCL : 0), 0600);
    int error = out < 0 ? errno : fill(in, out, fresh, interruptible);
    if (out >= 0 && close(out) != 0 && !error) {
        error = errno;
    }
    close(in);
    return error;
}

static bool read_link(const char *path, char target[PATH_MAX])
{
    ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
    return length > 0;
}

int ferry_transfer_copy(const char *from, const char *to, bool interruptible)
{
    char target[PATH_MAX];
    if (read_link(from, target)) {
        return symlink(target, to) == 0 ? 0 : errno;
    }
    if (!ferry_path_is_file(from)) {
        return ferry_path_taken(from) ? EINVAL : errno;
    }
    /* The name follows from `to`, so a second try clears away the part that a killed one left. */
    char *folder = ferry_path_parent(to);
    char *part = ferry_format("%s/" FERRY_PATH_OWN_PREFIX "part-%s", folder,
                              ferry_hash_bytes(to, strlen(to)).hex);
    unlink(part);
    int error = write_file(from, part, true, interruptible);
    if (!error) {
        error = ferry_transfer_rename(part, to);
    }
    if (error) {
        unlink(part);
    }
    free(part);
    free(folder);
    return error;
}

int ferry_transfer_move(const char *from, const char *to)
{
    struct stat about;
    bool linked = lstat(from, &about) == 0 && S_ISREG(about.st_mode) && about.st_nlink > 1;
    int error = linked ? EXDEV : ferry_transfer_rename(from, to);
    if (error == EXDEV) {
        error = ferry_transfer_copy(from, to, false);
        if (!error && unlink(from) != 0) {
            error = errno;
        }
    }
    return error;
}

int ferry_transfer_overwrite(const char *from, const char *to)
{
    return ferry_path_is_file(to) ? write_file(from, to, false, false) : EINVAL;
}

static bool same_bytes(const char *a, const char *b)
{
    FILE *first = fopen(a, "rbe");
    FILE *second = fopen(b, "rbe");
    char *pieces = ferry_alloc(2, PIECE);
    bool same = first && second;
    for (size_t length = PIECE; same && length == PIECE;) {
        length = fread(pieces, 1, PIECE, first);
        same = fread(pieces + PIECE, 1, PIECE, second) == length &&
               memcmp(pieces, pieces + PIECE, length) == 0 && !ferror(first) && !ferror(second);
    }
    free(pieces);
    if (first) {
        fclose(first);
    }
    if (second) {
        fclose(second);
    }
    return same;
}

/* A copy on another file system may have lost the finer digits of its time. */
static bool same_time(struct timespec copy, struct timespec file)
{
    long unit = 1;
    while (unit < 1000000000 && copy.tv_nsec % (10 * unit) == 0) {
        unit *= 10;
    }
    return copy.tv_sec == file.tv_sec && copy.tv_nsec / unit == file.tv_nsec / unit;
}

bool ferry_transfer_looks_like(const char *copy, const char *file)
{
    char target_a[PATH_MAX], target_b[PATH_MAX];
    if (read_link(copy, target_a)) {
        return read_link(file, target_b) && strcmp(target_a, target_b) == 0;
    }
    struct stat a, b;
    return lstat(copy, &a) == 0 && lstat(file, &b) == 0 && S_ISREG(a.st_mode) &&
           S_ISREG(b.st_mode) && a.st_size == b.st_size && same_time(a.st_mtim, b.st_mtim);
}

bool ferry_transfer_is_copy(const char *copy, const char *file)
{
    char target[PATH_MAX];
    return ferry_transfer_looks_like(copy, file) &&
           (read_link(copy, target) || same_bytes(copy, file));
}
