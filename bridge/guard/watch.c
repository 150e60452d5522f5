#include "guard/watch.h"

#include "base/file.h"
#include "base/path.h"
#include "guard/results.h"
#include "job/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct ferry_watch_file {
    char *path;
    dev_t device;
    ino_t inode;
    off_t size;
    int64_t modified_ns;
    bool is_folder;
} watched_file;

static watched_file stamp(const struct stat *about)
{
    return (watched_file){.device = about->st_dev,
                          .inode = about->st_ino,
                          .size = about->st_size,
                          .modified_ns = ferry_clock_modified(about),
                          .is_folder = S_ISDIR(about->st_mode)};
}

static bool same_stamp(const watched_file *a, const watched_file *b)
{
    return a->inode == b->inode && a->size == b->size && a->modified_ns == b->modified_ns;
}

static void list_folder(ferry_watch *watch, const char *folder, const ferry_strings *roots,
                        ferry_strings *queue)
{
    struct stat top, about;
    DIR *listing = stat(folder, &top) == 0 ? opendir(folder) : NULL;
    if (!listing) {
        return;
    }
    for (struct dirent *entry; !watch->cut_short && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
            fstatat(dirfd(listing), name, &about, AT_SYMLINK_NOFOLLOW) != 0) {
            continue;
        }
        watched_file *file = FERRY_APPEND(watch->files, watch->count);
        *file = stamp(&about);
        file->path = ferry_path_join(folder, name);
        if (file->is_folder && *name != '.' && about.st_dev == top.st_dev &&
            strcmp(name, "ferry-results") != 0 && !ferry_results_own(file->path) &&
            !ferry_paths_contain(roots, file->path)) {
            ferry_strings_add(queue, file->path);
        }
        watch->cut_short = watch->count >= FERRY_WATCH_LIMIT;
    }
    closedir(listing);
    if (!watch->cut_short) {
        ferry_strings_add(&watch->listed, folder);
    }
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const watched_file *)a)->path, ((const watched_file *)b)->path);
}

void ferry_watch_take(const ferry_strings *folders, ferry_watch *watch)
{
    *watch = (ferry_watch){0};
    ferry_strings queue = {0};
    for (size_t i = 0; i < folders->count; i++) {
        ferry_strings_add(&queue, folders->items[i]);
    }
    for (size_t i = 0; i < queue.count && !watch->cut_short; i++) {
        list_folder(watch, queue.items[i], folders, &queue);
    }
    ferry_strings_free(&queue);
    ferry_paths_sort(&watch->listed);
    ferry_sort(watch->files, watch->count, sizeof *watch->files, compare_files);
}

void ferry_watch_free(ferry_watch *watch)
{
    for (size_t i = 0; i < watch->count; i++) {
        free(watch->files[i].path);
    }
    free(watch->files);
    ferry_strings_free(&watch->listed);
    *watch = (ferry_watch){0};
}

static const watched_file *find(const ferry_watch *watch, const char *path)
{
    watched_file key = {.path = (char *)path};
    return watch->count ? bsearch(&key, watch->files, watch->count, sizeof key, compare_files)
                        : NULL;
}

/* Whether `path` is known not to have existed. */
static bool lacks(const ferry_watch *watch, const char *path)
{
    if (find(watch, path) || *path != '/' || !path[1]) {
        return false;
    }
    char *folder = ferry_path_parent(path);
    bool lacked = ferry_paths_contain(&watch->listed, folder) || lacks(watch, folder);
    free(folder);
    return lacked;
}

bool ferry_watch_unchanged(const ferry_watch *watch, const char *path)
{
    const watched_file *before = find(watch, path);
    struct stat about;
    if (!before || lstat(path, &about) != 0) {
        return false;
    }
    watched_file now = stamp(&about);
    return same_stamp(before, &now);
}

static bool is_worth_naming(const watched_file *file)
{
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        struct stat about;
        if (fstat(stream, &about) == 0 && about.st_dev == file->device &&
            about.st_ino == file->inode) {
            return false;
        }
    }
    return !file->is_folder && !ferry_results_own(file->path);
}

void ferry_watch_compare(const ferry_watch *before, const ferry_watch *after,
                         ferry_strings *changed)
{
    for (size_t i = 0; i < after->count; i++) {
        const watched_file *now = &after->files[i];
        const watched_file *then = find(before, now->path);
        if ((then ? !same_stamp(then, now) : lacks(before, now->path)) && is_worth_naming(now)) {
            ferry_strings_add(changed, now->path);
        }
    }
    for (size_t i = 0; i < before->count; i++) {
        const watched_file *then = &before->files[i];
        if (lacks(after, then->path) && is_worth_naming(then)) {
            ferry_strings_add(changed, then->path);
        }
    }
    ferry_paths_sort(changed);
}
