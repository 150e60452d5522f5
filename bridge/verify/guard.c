#include "verify/guard.h"

#include "core/file.h"
#include "core/log.h"
#include "verify/results.h"
#include "verify/transfer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static ferry_status move_aside(const ferry_journal *journal, size_t index)
{
    const char *path = journal->lines[FERRY_JOURNAL_MOVED].items[index];
    int error = EXDEV;
    for (int place = 0; place < FERRY_JOURNAL_PLACES && error; place++) {
        char *held = ferry_journal_place(journal, FERRY_JOURNAL_MOVED, index, place);
        error = ferry_transfer_rename(path, held);
        free(held);
    }
    if (error) {
        return ferry_fail(FERRY_SYSTEM,
                          "cannot move %s aside: %s\n"
                          "  It matches --output. If the job only reads it, name it with --input.",
                          ferry_path_shown(path), strerror(error));
    }
    return FERRY_OK;
}

static ferry_status take_copy(const ferry_journal *journal, size_t index)
{
    const char *path = journal->lines[FERRY_JOURNAL_COPIED].items[index];
    char *held = ferry_journal_place(journal, FERRY_JOURNAL_COPIED, index, 0);
    int error = ferry_transfer_copy(path, held, true);
    free(held);
    if (error && error != EINTR) {
        return ferry_fail(FERRY_SYSTEM, "cannot take a copy of %s in %s: %s",
                          ferry_path_shown(path), journal->home, strerror(error));
    }
    return error ? FERRY_INTERRUPTED : FERRY_OK;
}

/* Empty for anything but a regular file. */
static char *inode_of(const char *path)
{
    struct stat about;
    bool regular = lstat(path, &about) == 0 && S_ISREG(about.st_mode);
    return regular ? ferry_format("%ju", (uintmax_t)about.st_ino) : ferry_strdup("");
}

ferry_status ferry_guard_protect(ferry_journal *journal, const ferry_strings *to_move,
                                 const ferry_strings *to_copy)
{
    for (size_t i = 0; i < to_copy->count; i++) {
        char *inode = inode_of(to_copy->items[i]);
        ferry_journal_add(journal, FERRY_JOURNAL_COPIED, to_copy->items[i]);
        ferry_journal_add(journal, FERRY_JOURNAL_INODE, inode);
        free(inode);
    }
    for (size_t i = 0; i < to_move->count; i++) {
        ferry_journal_add(journal, FERRY_JOURNAL_MOVED, to_move->items[i]);
    }
    ferry_status status = ferry_journal_commit(journal);
    for (size_t i = 0; i < to_copy->count && status == FERRY_OK; i++) {
        status = take_copy(journal, i);
    }
    for (size_t i = 0; i < to_move->count && status == FERRY_OK; i++) {
        status = move_aside(journal, i);
    }
    return status;
}

ferry_guard_state ferry_guard_state_of(const ferry_journal *journal, const char *path)
{
    size_t index;
    if (!ferry_paths_find(&journal->lines[FERRY_JOURNAL_COPIED], path, &index)) {
        return FERRY_GUARD_NOT_COPIED;
    }
    char *held = ferry_journal_place(journal, FERRY_JOURNAL_COPIED, index, 0);
    bool same = ferry_transfer_is_copy(held, path);
    free(held);
    return same ? FERRY_GUARD_UNCHANGED : FERRY_GUARD_CHANGED;
}

static char *untaken_name(const char *wanted)
{
    char *name = ferry_strdup(wanted);
    for (unsigned number = 2; ferry_path_taken(name); number++) {
        free(name);
        name = ferry_format("%s.%u", wanted, number);
    }
    return name;
}

static bool make_folder_for(const char *path)
{
    char *folder = ferry_path_parent(path);
    bool made = ferry_folder_make(folder) == FERRY_OK;
    free(folder);
    return made;
}

/* Frees the name `path`: by moving its file to `keep`, or else, as on a full disk, by renaming it
 * where it is. Returns where the file went, or NULL. */
static char *make_way(const char *path, const char *keep)
{
    if (make_folder_for(keep) && ferry_transfer_move(path, keep) == 0) {
        return ferry_strdup(keep);
    }
    char *folder = ferry_path_parent(path);
    char *wanted = ferry_format("%s/%.200s.displaced", folder, ferry_path_name(path));
    char *beside = untaken_name(wanted);
    free(wanted);
    free(folder);
    if (ferry_transfer_rename(path, beside) != 0) {
        free(beside);
        return NULL;
    }
    return beside;
}

typedef struct {
    const char *path;
    const char *held;
    bool is_copy;  /* `held` is not the user's file itself */
    bool last;     /* `held` is not needed again */
    char *keep;    /* where a file that is in the way should go */
    char *kept_at; /* where one did go, or NULL */
} homecoming;

/* Writing into the file that is there keeps what a copy lacks: its other names, ACLs and striping.
 * It must not be done to a file that the job has put there, whose other names are not this one's.
 */
static bool restore_in_place(homecoming *file, const ferry_journal *journal, size_t index)
{
    char *inode = inode_of(file->path);
    const ferry_strings *inodes = &journal->lines[FERRY_JOURNAL_INODE];
    bool same_file = *inode && index < inodes->count && strcmp(inode, inodes->items[index]) == 0;
    free(inode);
    if (!same_file || !make_folder_for(file->keep) ||
        ferry_transfer_copy(file->path, file->keep, false) != 0) {
        return false;
    }
    file->kept_at = ferry_strdup(file->keep);
    return ferry_transfer_overwrite(file->held, file->path) == 0;
}

static int replace(homecoming *file)
{
    if (file->kept_at) {
        unlink(file->path);
    } else if (ferry_path_taken(file->path)) {
        file->kept_at = make_way(file->path, file->keep);
    }
    make_folder_for(file->path);
    if (!file->last) {
        return ferry_transfer_copy(file->held, file->path, false);
    }
    int error = ferry_transfer_rename(file->held, file->path);
    return error == EXDEV ? ferry_transfer_move(file->held, file->path) : error;
}

static ferry_status put_back(homecoming *file, const ferry_journal *journal, size_t index)
{
    int error = file->is_copy && restore_in_place(file, journal, index) ? 0 : replace(file);
    if (error) {
        return ferry_fail(FERRY_SYSTEM,
                          "cannot put %s back: %s\n"
                          "  It is safe as %s, and the next ferry verify will try again.",
                          ferry_path_shown(file->path), strerror(error), file->held);
    }
    return FERRY_OK;
}

ferry_status ferry_guard_reset(const ferry_journal *journal, const char *run_folder,
                               const char *home, ferry_strings *changed)
{
    const ferry_strings *paths = &journal->lines[FERRY_JOURNAL_COPIED];
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < paths->count && status == FERRY_OK; i++) {
        char *held = ferry_journal_place(journal, FERRY_JOURNAL_COPIED, i, 0);
        homecoming file = {.path = paths->items[i], .held = held, .is_copy = true};
        if (!ferry_transfer_is_copy(held, file.path)) {
            ferry_strings_add(changed, file.path);
            file.keep = ferry_results_place(run_folder, home, file.path);
            status = put_back(&file, journal, i);
        }
        if (status == FERRY_OK && file.kept_at && strcmp(file.kept_at, file.keep) != 0) {
            status = ferry_fail(FERRY_SYSTEM, "cannot keep the job's %s in %s\n  It is now %s.",
                                ferry_path_shown(file.path), run_folder, file.kept_at);
        }
        free(file.kept_at);
        free(file.keep);
        free(held);
    }
    return status;
}

/* Sets `held` to NULL for a file that was never taken, or is back already. */
static ferry_status find_held(const ferry_journal *journal, ferry_journal_key key, size_t index,
                              char **held)
{
    *held = NULL;
    int places = key == FERRY_JOURNAL_MOVED ? FERRY_JOURNAL_PLACES : 1;
    for (int place = 0; place < places; place++) {
        char *path = ferry_journal_place(journal, key, index, place);
        if (ferry_path_taken(path)) {
            *held = path;
            return FERRY_OK;
        }
        bool absent = errno == ENOENT || errno == ENOTDIR;
        if (!absent) {
            ferry_log("cannot look for %s: %s", path, strerror(errno));
        }
        free(path);
        if (!absent) {
            return FERRY_SYSTEM;
        }
    }
    return FERRY_OK;
}

static ferry_status restore_one(const ferry_journal *journal, ferry_journal_key key, size_t index,
                                ferry_strings *restored)
{
    char *held;
    ferry_status status = find_held(journal, key, index, &held);
    homecoming file = {.path = journal->lines[key].items[index],
                       .held = held,
                       .is_copy = key == FERRY_JOURNAL_COPIED,
                       .last = true};
    if (held && !(file.is_copy && ferry_transfer_is_copy(held, file.path))) {
        char *displaced = ferry_path_join(ferry_journal_value(journal, FERRY_JOURNAL_RESULTS),
                                          FERRY_RESULTS_DISPLACED);
        char *place = ferry_results_place(displaced, journal->home, file.path);
        file.keep = untaken_name(place);
        free(place);
        free(displaced);
        status = put_back(&file, journal, index);
        if (status == FERRY_OK) {
            ferry_strings_add(restored, file.path);
        }
    }
    if (file.kept_at) {
        ferry_log("the file that had taken the place of %s is now %s", ferry_path_shown(file.path),
                  ferry_path_shown(file.kept_at));
    }
    if (held && file.is_copy && status == FERRY_OK) {
        unlink(held);
    }
    free(file.kept_at);
    free(file.keep);
    free(held);
    return status;
}

ferry_status ferry_guard_restore(const ferry_journal *journal, ferry_strings *restored)
{
    static const ferry_journal_key kinds[] = {FERRY_JOURNAL_MOVED, FERRY_JOURNAL_COPIED};
    ferry_status status = FERRY_OK;
    for (size_t kind = 0; kind < FERRY_COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < journal->lines[kinds[kind]].count; i++) {
            ferry_status outcome = restore_one(journal, kinds[kind], i, restored);
            status = status == FERRY_OK ? outcome : status;
        }
    }
    if (status == FERRY_OK) {
        ferry_journal_delete(journal);
    }
    return status;
}
