#include "base/file.h"

#include "base/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LINK_LIMIT 40 /* as in Linux */

bool ferry_file_write_all(int descriptor, const void *bytes, size_t length)
{
    for (const char *at = bytes; length;) {
        ssize_t written = write(descriptor, at, length);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        if (written > 0) {
            at += written;
            length -= (size_t)written;
        }
    }
    return true;
}

/* Returns 0, an errno value, or EFBIG as soon as the limit is known to be passed. */
static int read_all(int descriptor, size_t limit, ferry_text *text)
{
    struct stat about;
    if (fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode) && (size_t)about.st_size > limit) {
        return EFBIG;
    }
    char piece[1 << 14];
    for (;;) {
        ssize_t length = read(descriptor, piece, sizeof piece);
        if (length < 0 && errno != EINTR) {
            return errno;
        }
        ferry_text_append(text, piece, length > 0 ? (size_t)length : 0);
        if (length == 0 || text->length > limit) {
            return length ? EFBIG : 0;
        }
    }
}

ferry_status ferry_file_read(const char *path, const char *what, size_t limit, ferry_text *contents)
{
    ferry_text text = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    int error = descriptor < 0 ? errno : read_all(descriptor, limit, &text);
    if (descriptor >= 0) {
        close(descriptor);
    }
    if (!error) {
        *contents = text;
        return FERRY_OK;
    }
    free(text.data);
    if (error == EFBIG) {
        return ferry_fail(FERRY_TOO_LARGE, "%s %s is over the limit of %s bytes", what, path,
                          ferry_grouped(limit).digits);
    }
    return ferry_fail(error == ENOENT ? FERRY_NOT_FOUND : FERRY_SYSTEM, "cannot read %s %s: %s",
                      what, path, strerror(error));
}

/* Returns 0 or an errno value. */
static int write_and_close(int descriptor, const void *bytes, size_t length)
{
    if (descriptor < 0) {
        return errno;
    }
    int error = ferry_file_write_all(descriptor, bytes, length) ? 0 : errno;
    return close(descriptor) != 0 && !error ? errno : error;
}

static int replace(const char *path, const void *bytes, size_t length)
{
    /* Not mkstemp: its mode ignores the umask, and the umask cannot be read safely in a library. */
    char *folder = ferry_path_parent(path);
    char *temporary = NULL;
    int descriptor;
    do {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        free(temporary);
        temporary = ferry_format("%s/" FERRY_PATH_OWN_PREFIX "%d-%ld.tmp", folder, (int)getpid(),
                                 now.tv_nsec);
        descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);

    struct stat old;
    if (descriptor >= 0 && stat(path, &old) == 0) {
        fchmod(descriptor, old.st_mode & 0777);
    }
    int error = write_and_close(descriptor, bytes, length);
    if (!error && rename(temporary, path) != 0) {
        error = errno;
    }
    if (error && descriptor >= 0) {
        unlink(temporary);
    }
    free(temporary);
    free(folder);
    return error;
}

bool ferry_path_is_stream(const char *path)
{
    struct stat about;
    return ferry_starts_with(path, "/dev/std") || ferry_starts_with(path, "/dev/fd/") ||
           ferry_starts_with(path, "/proc/self/fd/") ||
           (stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode));
}

ferry_status ferry_file_write(const char *path, const void *bytes, size_t length)
{
    int error;
    if (ferry_path_is_stream(path)) {
        error = write_and_close(open(path, O_WRONLY | O_APPEND | O_CLOEXEC), bytes, length);
    } else {
        char *real = ferry_path_resolve(path, NULL);
        error = replace(real, bytes, length);
        free(real);
    }
    if (error) {
        return ferry_fail(FERRY_SYSTEM, "cannot write %s: %s", path, strerror(error));
    }
    return FERRY_OK;
}

bool ferry_file_is_foreign(const char *path, size_t offset, const char *mark)
{
    struct stat found;
    if (ferry_path_is_stream(path) || stat(path, &found) != 0 || !S_ISREG(found.st_mode) ||
        found.st_size == 0) {
        return false;
    }
    char start[256] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno != ENOENT; /* another rank may just have removed it */
    }
    bool ours =
        pread(file, start, sizeof start - 1, (off_t)offset) > 0 && ferry_starts_with(start, mark);
    close(file);
    return !ours;
}

ferry_status ferry_file_check_ours(const char *path, const char *command, const char *mark)
{
    return ferry_file_is_foreign(path, 0, mark)
               ? ferry_fail(FERRY_INVALID,
                            "%s exists, and ferry %s did not make it\n"
                            "  Remove it, or choose another name.",
                            path, command)
               : FERRY_OK;
}

ferry_status ferry_file_remove_regular(const char *path)
{
    char *real = ferry_path_resolve(path, NULL);
    struct stat about;
    bool regular =
        !ferry_path_is_stream(path) && lstat(real, &about) == 0 && S_ISREG(about.st_mode);
    int error = regular && unlink(real) != 0 && errno != ENOENT ? errno : 0;
    free(real);
    return error ? ferry_fail(FERRY_SYSTEM, "cannot replace %s: %s", path, strerror(error))
                 : FERRY_OK;
}

ferry_status ferry_folder_make(const char *path)
{
    struct stat about;
    if (stat(path, &about) == 0) {
        if (S_ISDIR(about.st_mode)) {
            return FERRY_OK;
        }
        return ferry_fail(FERRY_SYSTEM, "cannot make the folder %s: a file has that name", path);
    }
    char *parent = ferry_path_parent(path);
    ferry_status status = strcmp(parent, path) != 0 ? ferry_folder_make(parent) : FERRY_OK;
    free(parent);
    if (status == FERRY_OK && mkdir(path, 0777) != 0 && errno != EEXIST) {
        return ferry_fail(FERRY_SYSTEM, "cannot make the folder %s: %s", path, strerror(errno));
    }
    return status;
}

int ferry_folder_list(const char *folder, ferry_strings *names)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        return errno;
    }
    for (struct dirent *entry; (errno = 0, entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            ferry_strings_add(names, entry->d_name);
        }
    }
    int error = errno;
    closedir(listing);
    return error;
}

char *ferry_path_absolute(const char *path)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    if (!folder) {
        return ferry_strdup(path);
    }
    while (ferry_starts_with(path, "./")) {
        path += 1 + strspn(path + 1, "/");
    }
    char *absolute = ferry_format("%s/%s", folder[1] ? folder : "", path);
    free(folder);
    return absolute;
}

char *ferry_path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash) {
        return ferry_strdup(".");
    }
    return ferry_strndup(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *ferry_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *ferry_path_join(const char *folder, const char *name)
{
    return ferry_format("%s%s%s", folder, ferry_ends_with(folder, "/") ? "" : "/", name);
}

char *ferry_path_from(const char *folder, const char *path)
{
    return *path == '/' ? ferry_strdup(path) : ferry_path_join(folder, path);
}

static char *resolve(const char *path, ferry_strings *links, int *links_left);

static char *canonical(const char *path, int *links_left)
{
    char *parent = ferry_path_parent(path);
    char *folder = realpath(parent, NULL);
    if (!folder) {
        bool top = strcmp(parent, ".") == 0 || strcmp(parent, "/") == 0;
        folder = top ? ferry_strdup(parent) : resolve(parent, NULL, links_left);
    }
    free(parent);
    const char *name = ferry_path_name(path);
    if (!*name || strcmp(name, ".") == 0) {
        return folder;
    }
    char *result = strcmp(name, "..") ? ferry_path_join(folder, name) : ferry_path_parent(folder);
    free(folder);
    return result;
}

static char *resolve(const char *path, ferry_strings *links, int *links_left)
{
    char *current = canonical(path, links_left);
    char target[PATH_MAX];
    ssize_t length;
    while (*links_left > 0 && (length = readlink(current, target, sizeof target - 1)) > 0) {
        --*links_left;
        target[length] = '\0';
        if (links) {
            ferry_strings_add(links, current);
        }
        char *folder = ferry_path_parent(current);
        char *next = ferry_path_from(folder, target);
        free(current);
        current = canonical(next, links_left);
        free(next);
        free(folder);
    }
    return current;
}

char *ferry_path_canonical(const char *path)
{
    return canonical(path, &(int){LINK_LIMIT});
}

char *ferry_path_resolve(const char *path, ferry_strings *links)
{
    return resolve(path, links, &(int){LINK_LIMIT});
}

ferry_status ferry_part_find(const char *relative, char **path)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        return ferry_fail(FERRY_SYSTEM, "cannot locate ferry itself: %s", strerror(errno));
    }
    /* Executables are one folder (bin) or two (libexec/ferry) below the prefix. */
    for (int level = 0, levels = 3; level < levels && strrchr(self, '/'); level++) {
        *strrchr(self, '/') = '\0';
        levels -= level == 0 && ferry_ends_with(self, "/bin");
        char *candidate = ferry_format("%s/%s", self, relative);
        if (level > 0 && access(candidate, F_OK) == 0) {
            free(self);
            *path = candidate;
            return FERRY_OK;
        }
        free(candidate);
    }
    free(self);
    return ferry_fail(FERRY_NOT_FOUND,
                      "this copy of ferry lacks %s\n"
                      "  Build ferry again, and keep its bin, include, lib, libexec and share "
                      "folders together.",
                      relative);
}

static void add_if_executable(const char *path, ferry_strings *paths)
{
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode) && access(path, X_OK) == 0 &&
        !ferry_strings_contain(paths, path)) {
        ferry_strings_add(paths, path);
    }
}

void ferry_path_search(const char *name, ferry_strings *paths)
{
    if (strchr(name, '/')) {
        add_if_executable(name, paths);
        return;
    }
    const char *search = getenv("PATH");
    for (const char *at = search ? search : "/usr/bin:/bin"; at;) {
        int length = (int)strcspn(at, ":");
        char *path = ferry_format("%.*s/%s", length ? length : 1, length ? at : ".", name);
        add_if_executable(path, paths);
        free(path);
        at = at[length] ? at + length + 1 : NULL;
    }
}
