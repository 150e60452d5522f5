#include "guard/results.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "guard/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define EARLIER "earlier"
#define FURTHER "further"

/* The verdict is the first to be moved away, so that it never stands beside other results. */
static const char *const parts[] = {
    FERRY_RESULTS_VERDICT,   FERRY_RESULTS_DIFF,    FERRY_RESULTS_DIFF_MAP,
    FERRY_RESULTS_BASELINE,  FERRY_RESULTS_SWAPPED, FERRY_RESULTS_SHADOW,
    FERRY_RESULTS_DISPLACED, FERRY_RESULTS_MAPS,    FURTHER,
};

static bool holds(const char *folder, const char *name)
{
    char *path = ferry_path_join(folder, name);
    bool found = ferry_path_taken(path);
    free(path);
    return found;
}

static const char *first_part(const char *folder)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(parts); i++) {
        if (holds(folder, parts[i])) {
            return parts[i];
        }
    }
    return NULL;
}

static ferry_status move_earlier_aside(const char *folder)
{
    char *shelf = NULL;
    for (unsigned number = 1; !shelf || ferry_path_taken(shelf); number++) {
        free(shelf);
        shelf = ferry_format("%s/" EARLIER "/%u", folder, number);
    }
    ferry_status status = ferry_folder_make(shelf);
    for (size_t i = 0; i < FERRY_COUNT_OF(parts) && status == FERRY_OK; i++) {
        char *from = ferry_path_join(folder, parts[i]);
        char *to = ferry_path_join(shelf, parts[i]);
        int error = ferry_transfer_rename(from, to);
        if (error && error != ENOENT) {
            status =
                ferry_fail(FERRY_SYSTEM, "cannot move %s to %s: %s", from, to, strerror(error));
        }
        free(to);
        free(from);
    }
    free(shelf);
    return status;
}

static ferry_status take_lock(const char *folder, int *lock)
{
    char *mark = ferry_path_join(folder, FERRY_RESULTS_MARK);
    int descriptor = open(mark, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    int error = descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) != 0 ? errno : 0;
    free(mark);
    if (!error) {
        *lock = descriptor;
        return FERRY_OK;
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    if (error == EWOULDBLOCK) {
        return ferry_fail(FERRY_BUSY, FERRY_RESULTS_IN_USE, folder);
    }
    return ferry_fail(FERRY_SYSTEM,
                      "cannot lock the results folder %s: %s\n  Choose another with --results.",
                      folder, strerror(error));
}

ferry_status ferry_results_open(const char *folder, int *lock)
{
    const char *foreign = holds(folder, EARLIER) ? EARLIER : first_part(folder);
    if (foreign && !holds(folder, FERRY_RESULTS_MARK)) {
        return ferry_fail(FERRY_INVALID,
                          "the results folder %s holds '%s', which ferry did not make\n"
                          "  Choose another with --results.",
                          folder, foreign);
    }
    int descriptor = -1;
    ferry_status status = ferry_folder_make(folder);
    if (status == FERRY_OK) {
        status = take_lock(folder, &descriptor);
    }
    if (status == FERRY_OK && first_part(folder)) {
        status = move_earlier_aside(folder);
    }
    if (status == FERRY_OK) {
        *lock = descriptor;
    } else if (descriptor >= 0) {
        close(descriptor);
    }
    return status;
}

ferry_status ferry_results_borrow(const char *folder, int *lock)
{
    char *mark = ferry_path_join(folder, FERRY_RESULTS_MARK);
    int descriptor = open(mark, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    free(mark);
    if (descriptor >= 0 && flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(descriptor);
        return ferry_fail(FERRY_BUSY,
                          "another ferry verify is still writing to %s\n  Wait for it to end.",
                          ferry_path_shown(folder));
    }
    *lock = descriptor;
    return FERRY_OK;
}

static bool is_part(const char *name)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(parts); i++) {
        if (strcmp(name, parts[i]) == 0) {
            return true;
        }
    }
    return strcmp(name, EARLIER) == 0;
}

bool ferry_results_own(const char *path)
{
    char *rest = ferry_strdup(path);
    bool own = false;
    for (char *slash; !own && (slash = strrchr(rest, '/'));) {
        *slash = '\0';
        own = ferry_starts_with(slash + 1, FERRY_PATH_OWN_PREFIX) ||
              (is_part(slash + 1) && holds(rest, FERRY_RESULTS_MARK));
    }
    free(rest);
    return own;
}

char *ferry_results_run(const char *folder, const char *name)
{
    return ferry_format("%s/%s%s", folder, is_part(name) ? "" : FURTHER "/", name);
}

char *ferry_results_place(const char *run_folder, const char *home, const char *path)
{
    const char *inside = ferry_path_below(path, home);
    return inside ? ferry_format("%s/outputs/%s", run_folder, inside)
                  : ferry_format("%s/elsewhere%s", run_folder, path);
}
