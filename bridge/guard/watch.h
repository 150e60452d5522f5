/* Noticing which files a job changes, by listing folders before and after it. */
#ifndef FERRY_GUARD_WATCH_H
#define FERRY_GUARD_WATCH_H

#include "base/text.h"

/* Listing stops after this many files, nearest first, to spare shared file systems. */
#define FERRY_WATCH_LIMIT 50000

typedef struct {
    struct ferry_watch_file *files;
    size_t count;
    ferry_strings listed; /* the folders whose every entry is in `files` */
    bool cut_short;
} ferry_watch;

/* Lists the sorted, canonical `folders` and those below them, but for hidden ones and ferry's. */
void ferry_watch_take(const ferry_strings *folders, ferry_watch *watch);
void ferry_watch_free(ferry_watch *watch);

/* Whether the canonical `path` is known to be as it was. */
bool ferry_watch_unchanged(const ferry_watch *watch, const char *path);

/* Adds the files that were made, changed or removed, except those that ferry's own output goes to.
 */
void ferry_watch_compare(const ferry_watch *before, const ferry_watch *after,
                         ferry_strings *changed);

#endif
