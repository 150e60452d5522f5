#include "guard/guard.h"

#include "base/file.h"
#include "base/log.h"
#include "guard/put_back.h"
#include "guard/results.h"
#include "guard/transfer.h"
#include "guard/undo.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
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

ferry_status ferry_guard_protect(ferry_journal *journal, const ferry_strings *to_move,
                                 const ferry_strings *to_copy)
{
    for (size_t i = 0; i < to_copy->count; i++) {
        char *inode = ferry_put_back_inode(to_copy->items[i]);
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

/* The inode of a file in a copied working folder may be that of the original's, by cp -l. */
static const char *inode_of_copied(const ferry_journal *journal, size_t index)
{
    const ferry_strings *inodes = &journal->lines[FERRY_JOURNAL_INODE];
    return index < inodes->count && !journal->is_copy ? inodes->items[index] : NULL;
}

static bool is_released(const ferry_journal *journal, const char *path)
{
    return ferry_strings_contain(&journal->lines[FERRY_JOURNAL_RELEASED], path);
}

ferry_status ferry_guard_release(ferry_journal *journal, const char *path)
{
    if (is_released(journal, path)) {
        return FERRY_OK;
    }
    ferry_journal_add(journal, FERRY_JOURNAL_RELEASED, path);
    return ferry_journal_commit(journal);
}

ferry_status ferry_guard_reset(const ferry_journal *journal, const char *run_folder,
                               const char *home, ferry_strings *changed)
{
    const ferry_strings *paths = &journal->lines[FERRY_JOURNAL_COPIED];
    bool may_be_open = ferry_writes_may_go_on(journal);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < paths->count && status == FERRY_OK; i++) {
        char *held = ferry_journal_place(journal, FERRY_JOURNAL_COPIED, i, 0);
        ferry_put_back file = {.path = paths->items[i],
                               .held = held,
                               .inode = inode_of_copied(journal, i),
                               .may_be_open = may_be_open};
        if (!is_released(journal, file.path) && !ferry_transfer_is_copy(held, file.path)) {
            ferry_strings_add(changed, file.path);
            file.keep = ferry_results_place(run_folder, home, file.path);
            status = ferry_put_back_file(&file);
        }
        if (status == FERRY_OK) {
            status = ferry_put_back_check_kept(&file, run_folder);
        }
        ferry_put_back_free(&file);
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

static ferry_status settle(const ferry_journal *journal, ferry_put_back *file,
                           ferry_strings *restored)
{
    const char *shown = ferry_path_shown(file->path);
    if (is_released(journal, file->path) && ferry_path_taken(file->path)) {
        ferry_status moved = ferry_put_back_move_aside(file->held, file->keep, file->path);
        if (moved == FERRY_OK) {
            ferry_log("%s stays as another process wrote it; the earlier file is now %s", shown,
                      ferry_path_shown(file->keep));
        }
        return moved;
    }
    ferry_status status = ferry_put_back_file(file);
    if (status == FERRY_OK) {
        ferry_strings_add(restored, file->path);
    }
    if (file->kept_at) {
        ferry_log("the file that had taken the place of %s is now %s", shown,
                  ferry_path_shown(file->kept_at));
    }
    return status;
}

static ferry_status restore_one(const ferry_journal *journal, ferry_journal_key key, size_t index,
                                const char *displaced, bool may_be_open, ferry_strings *restored)
{
    char *held;
    ferry_status status = find_held(journal, key, index, &held);
    bool is_copy = key == FERRY_JOURNAL_COPIED;
    ferry_put_back file = {.path = journal->lines[key].items[index],
                           .held = held,
                           .inode = is_copy ? inode_of_copied(journal, index) : NULL,
                           .last = true,
                           .may_be_open = may_be_open};
    if (held && !(is_copy && ferry_transfer_is_copy(held, file.path))) {
        char *place = ferry_results_place(displaced, journal->home, file.path);
        file.keep = ferry_put_back_untaken(place);
        free(place);
        status = settle(journal, &file, restored);
    }
    if (held && is_copy && status == FERRY_OK) {
        unlink(held);
    }
    ferry_put_back_free(&file);
    free(held);
    return status;
}

ferry_status ferry_guard_restore(const ferry_journal *journal, ferry_strings *restored)
{
    static const ferry_journal_key kinds[] = {FERRY_JOURNAL_MOVED, FERRY_JOURNAL_COPIED};
    char *displaced = ferry_path_join(ferry_journal_value(journal, FERRY_JOURNAL_RESULTS),
                                      FERRY_RESULTS_DISPLACED);
    bool may_be_open = ferry_writes_may_go_on(journal);
    ferry_status status = ferry_undo_unfinished(journal, displaced, restored);
    for (size_t kind = 0; kind < FERRY_COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < journal->lines[kinds[kind]].count; i++) {
            ferry_status outcome =
                restore_one(journal, kinds[kind], i, displaced, may_be_open, restored);
            status = status == FERRY_OK ? outcome : status;
        }
    }
    free(displaced);
    if (status == FERRY_OK) {
        ferry_journal_delete(journal);
    }
    return status;
}
