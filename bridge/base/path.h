/* Naming a file in one way only. Returned strings are the caller's to free. */
#ifndef FERRY_BASE_PATH_H
#define FERRY_BASE_PATH_H

#include "base/file.h"

/* What follows `folder` in `path`, pointing into it; NULL if `path` does not lie below `folder`. */
const char *ferry_path_below(const char *path, const char *folder);

/* A canonical path as users know it: from the working folder if it lies there. Points into it. */
const char *ferry_path_shown(const char *path);

/* Whether anything has this name, be it only a dangling link. */
bool ferry_path_taken(const char *path);
bool ferry_path_is_file(const char *path);
bool ferry_path_is_folder(const char *path);

/* Sorts a list so that step_9 precedes step_10, and drops repeats. */
void ferry_paths_sort(ferry_strings *paths);

/* These search a sorted list. */
bool ferry_paths_find(const ferry_strings *paths, const char *path, size_t *index);
bool ferry_paths_contain(const ferry_strings *paths, const char *path);

#endif
