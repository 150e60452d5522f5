#include "guard/writes.h"

#include "base/log.h"
#include "base/system/rank.h"
#include "guard/transfer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLAIN "-plain"

ferry_status ferry_writes_begin(const ferry_journal *journal, unsigned number, bool plain,
                                ferry_writes *log)
{
    *log = (ferry_writes){.folder = ferry_format("%s/" FERRY_WRITES_PREFIX "%u%s", journal->folder,
                                                 number, plain ? PLAIN : ""),
                          .plain = plain};
    char *host = ferry_path_join(log->folder, FERRY_TRACKER_HOST);
    /* It will hold copies of files that may be private. */
    bool made =
        mkdir(log->folder, 0700) == 0 && symlink(ferry_rank_from_environment().host, host) == 0;
    int error = errno;
    free(host);
    return made ? FERRY_OK
                : ferry_fail(FERRY_SYSTEM, "cannot make %s: %s", log->folder, strerror(error));
}

void ferry_writes_find_all(const ferry_journal *journal, ferry_writes **logs, size_t *count)
{
    *logs = NULL;
    *count = 0;
    ferry_strings names = {0};
    ferry_folder_list(journal->folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        if (ferry_starts_with(names.items[i], FERRY_WRITES_PREFIX)) {
            *FERRY_APPEND(*logs, *count) =
                (ferry_writes){.folder = ferry_path_join(journal->folder, names.items[i]),
                               .plain = ferry_ends_with(names.items[i], PLAIN)};
        }
    }
    ferry_strings_free(&names);
}

/* NULL if there is no such entry. */
static char *text_of(const ferry_writes *log, const char *name, const char *suffix)
{
    char *path = ferry_format("%s/%s%s", log->folder, name, suffix);
    char text[PATH_MAX];
    ssize_t length = readlink(path, text, sizeof text);
    free(path);
    return length > 0 ? ferry_strndup(text, (size_t)length) : NULL;
}

void ferry_writes_end(const ferry_writes *log)
{
    char *path = ferry_path_join(log->folder, FERRY_TRACKER_ENDED);
    (void)!symlink("-", path); /* without it, files are only put back with more care */
    free(path);
}

bool ferry_writes_may_go_on(const ferry_journal *journal)
{
    ferry_writes *logs;
    size_t count;
    ferry_writes_find_all(journal, &logs, &count);
    bool may = false;
    for (size_t i = 0; i < count; i++) {
        char *remote = text_of(&logs[i], FERRY_TRACKER_REMOTE, "");
        char *ended = text_of(&logs[i], FERRY_TRACKER_ENDED, "");
        may |= remote && !ended;
        free(ended);
        free(remote);
        ferry_writes_free(&logs[i]);
    }
    free(logs);
    return may;
}

static bool add_entry(const ferry_journal *journal, const ferry_strings *names, const char *key,
                      ferry_writes *log)
{
    char *text = text_of(log, key, "");
    char *rest = NULL;
    uintmax_t number = text && strlen(text) > 4 ? strtoumax(text + 4, &rest, 10) : 0;
    bool whole = rest && ferry_starts_with(rest, " /");
    char *path = whole && (text[2] == FERRY_TRACKER_SHARED || ferry_journal_is_local(journal))
                     ? ferry_journal_locate(journal, rest + 1)
                     : NULL;
    if (path) {
        char *old = ferry_format("%s" FERRY_TRACKER_OLD, key);
        char *removed = ferry_format("%s" FERRY_TRACKER_REMOVED, key);
        char *bare = ferry_format("%s" FERRY_TRACKER_BARE, key);
        *FERRY_APPEND(log->items, log->count) = (ferry_write){
            .path = path,
            .was = (ferry_protocol_tracker_kind)*text,
            .number = number,
            .old = ferry_paths_contain(names, old) ? ferry_path_join(log->folder, old) : NULL,
            .removed = ferry_paths_contain(names, removed),
            .bare = ferry_paths_contain(names, bare) ? text_of(log, bare, "") : NULL};
        memcpy(log->items[log->count - 1].key.hex, key, sizeof(ferry_hash));
        free(bare);
        free(removed);
        free(old);
    }
    free(text);
    return whole;
}

static int compare_writes(const void *a, const void *b)
{
    return strcmp(((const ferry_write *)a)->path, ((const ferry_write *)b)->path);
}

static ferry_status list_entries(const ferry_writes *log, ferry_strings *names)
{
    int error = ferry_folder_list(log->folder, names);
    ferry_paths_sort(names);
    return error ? ferry_fail(FERRY_SYSTEM, "cannot read %s, which says what the job wrote: %s",
                              log->folder, strerror(error))
                 : FERRY_OK;
}

ferry_status ferry_writes_read(const ferry_journal *journal, ferry_writes *log)
{
    ferry_strings names = {0};
    ferry_status status = list_entries(log, &names);
    for (size_t i = 0; i < names.count && status == FERRY_OK; i++) {
        const char *name = names.items[i];
        char *deed = ferry_starts_with(name, FERRY_TRACKER_LOST) ? text_of(log, name, "") : NULL;
        char *read = ferry_starts_with(name, FERRY_TRACKER_READ) ? text_of(log, name, "") : NULL;
        if (read) {
            ferry_strings_add(&log->read, read);
        } else if (deed) {
            ferry_strings_add(&log->lost, deed);
        } else if (strlen(name) == sizeof(ferry_hash) - 1 &&
                   !add_entry(journal, &names, name, log)) {
            status =
                ferry_fail(FERRY_INVALID, "%s/%s is damaged\n  Its folder may hold files of yours.",
                           log->folder, name);
        }
        free(read);
        free(deed);
    }
    ferry_paths_sort(&log->read);
    ferry_sort(log->items, log->count, sizeof *log->items, compare_writes);
    ferry_strings_free(&names);
    return status;
}

const ferry_write *ferry_writes_find(const ferry_writes *log, const char *path)
{
    ferry_write key = {.path = (char *)path};
    const ferry_write *found =
        log->count ? bsearch(&key, log->items, log->count, sizeof key, compare_writes) : NULL;
    struct stat about;
    bool aliased = !found && lstat(path, &about) == 0 && about.st_nlink > 1;
    for (size_t i = 0; aliased && !found && i < log->count; i++) {
        found = log->items[i].old && log->items[i].number == about.st_ino ? &log->items[i] : NULL;
    }
    return found;
}

bool ferry_write_took_effect(const ferry_write *write)
{
    struct stat now;
    bool exists = lstat(write->path, &now) == 0;
    if (write->was != FERRY_TRACKER_FILE) {
        return exists && !S_ISDIR(now.st_mode);
    }
    /* A file that has gone, and not by this job, was a launcher's or another job's. */
    return write->old &&
           (exists ? !ferry_transfer_is_copy(write->old, write->path) : write->removed);
}

void ferry_writes_delete(const ferry_writes *log)
{
    DIR *listing = opendir(log->folder);
    if (listing) {
        for (struct dirent *entry; (entry = readdir(listing));) {
            unlinkat(dirfd(listing), entry->d_name, 0);
        }
        closedir(listing);
        rmdir(log->folder);
    }
}

void ferry_writes_free(ferry_writes *log)
{
    for (size_t i = 0; i < log->count; i++) {
        free(log->items[i].path);
        free(log->items[i].old);
        free(log->items[i].bare);
    }
    free(log->items);
    free(log->folder);
    ferry_strings_free(&log->lost);
    ferry_strings_free(&log->read);
    *log = (ferry_writes){0};
}
