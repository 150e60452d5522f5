#include "base/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *ferry_path_below(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    bool below = strncmp(path, folder, length) == 0 && path[length] == '/' && path[length + 1];
    return below ? path + length + 1 : NULL;
}

const char *ferry_path_shown(const char *path)
{
    char here[PATH_MAX];
    const char *rest = getcwd(here, sizeof here) ? ferry_path_below(path, here) : NULL;
    return rest ? rest : path;
}

bool ferry_path_taken(const char *path)
{
    struct stat about;
    return lstat(path, &about) == 0;
}

bool ferry_path_is_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

bool ferry_path_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void ferry_paths_sort(ferry_strings *paths)
{
    if (!paths->count) {
        return;
    }
    qsort(paths->items, paths->count, sizeof *paths->items, compare_paths);
    size_t kept = 1;
    for (size_t i = 1; i < paths->count; i++) {
        if (strcmp(paths->items[i], paths->items[kept - 1]) == 0) {
            free(paths->items[i]);
        } else {
            paths->items[kept++] = paths->items[i];
        }
    }
    paths->count = kept;
    paths->items[kept] = NULL;
}

bool ferry_paths_find(const ferry_strings *paths, const char *path, size_t *index)
{
    char **found = paths->count ? bsearch(&path, paths->items, paths->count, sizeof *paths->items,
                                          compare_paths)
                                : NULL;
    if (found) {
        *index = (size_t)(found - paths->items);
    }
    return found;
}

bool ferry_paths_contain(const ferry_strings *paths, const char *path)
{
    size_t index;
    return ferry_paths_find(paths, path, &index);
}
