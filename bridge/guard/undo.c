#include "guard/undo.h"

#include "base/log.h"
#include "guard/neighbours.h"
#include "guard/put_back.h"
#include "guard/results.h"
#include "job/clock.h"
#include "job/processes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

/* A file from so long after a killed verify's last sign of life is the work of a later job. */
#define LATER_NS (300 * FERRY_SECOND_NS)

#define SMALL_BYTES (1 << 20) /* one stripe, on a parallel file system */

typedef enum {
    IGNORE,
    LEAVE, /* as it is now, and keep what it was */
    TAKE_BACK
} treatment;

typedef struct {
    const ferry_journal *journal;
    const ferry_writes *log;
    ferry_undo *undo;
    ferry_strings guarded; /* the journal's own files, which the guard puts back */
    ferry_strings in_use;
    bool may_be_open;
} undoer;

static bool is_ferrys(const undoer *self, const char *path)
{
    return ferry_paths_contain(&self->guarded, path) || ferry_results_own(path) ||
           ferry_path_below(path, self->undo->run_folder);
}

/* Where the job has put a link in the place of a folder, the path now leads to other files. */
static bool leads_elsewhere(const char *path)
{
    char *now = ferry_path_canonical(path);
    bool other = strcmp(now, path) != 0;
    free(now);
    return other;
}

static bool is_anothers_too(const undoer *self, const char *path)
{
    struct stat about;
    return ferry_paths_contain(&self->in_use, path) ||
           (self->journal->last_beat_ns && lstat(path, &about) == 0 &&
            ferry_clock_modified(&about) > self->journal->last_beat_ns + LATER_NS);
}

static treatment choose(undoer *self, const ferry_write *write)
{
    if (is_ferrys(self, write->path)) {
        return IGNORE;
    }
    bool diverted = leads_elsewhere(write->path);
    if (diverted ? !write->old : !ferry_write_took_effect(write)) {
        /* Folders hold no values, so they are not named. */
        return write->was == FERRY_TRACKER_FILE || diverted || self->log->plain ? IGNORE
                                                                                : TAKE_BACK;
    }
    if (ferry_paths_contain(self->undo->outputs, write->path)) {
        return TAKE_BACK;
    }
    ferry_strings_add(&self->undo->changed, write->path);
    if (!self->log->plain && is_anothers_too(self, write->path)) {
        ferry_strings_add(&self->undo->left, write->path);
        return LEAVE;
    }
    return self->log->plain ? LEAVE : TAKE_BACK;
}

static char *place_in(const undoer *self, const char *part, const char *path)
{
    char *folder = ferry_format("%s%s", self->undo->run_folder, part);
    char *place = ferry_results_place(folder, self->undo->home, path);
    char *untaken = ferry_put_back_untaken(place);
    free(place);
    free(folder);
    return untaken;
}

static ferry_status move_to_results(const undoer *self, const char *file, const char *part,
                                    const char *path)
{
    char *place = place_in(self, part, path);
    ferry_status status = ferry_put_back_move_aside(file, place, path);
    free(place);
    return status;
}

/* Clears a name that was free, or was a folder's. A folder that others have put files in stays. */
static ferry_status clear(const undoer *self, const ferry_write *write)
{
    struct stat now;
    if (lstat(write->path, &now) != 0 || leads_elsewhere(write->path)) {
        return FERRY_OK;
    }
    if (!S_ISDIR(now.st_mode)) {
        return write->was == FERRY_TRACKER_FILE
                   ? FERRY_OK
                   : move_to_results(self, write->path, "", write->path);
    }
    if (write->was != FERRY_TRACKER_FOLDER) {
        rmdir(write->path);
    }
    return FERRY_OK;
}

/* Two renames cost far less than two copies that must reach the disk, and jobs write small files by
 * the thousand. They do where the saved copy lacks nothing that the file has. */
static bool is_replaceable(const char *path)
{
    struct stat about;
    return lstat(path, &about) == 0 && about.st_size < SMALL_BYTES && about.st_nlink == 1 &&
           about.st_uid == geteuid() && llistxattr(path, NULL, 0) <= 0;
}

static ferry_status reinstate(const undoer *self, const ferry_write *write)
{
    if (write->was == FERRY_TRACKER_FOLDER && write->removed && mkdir(write->path, 0700) == 0) {
        chmod(write->path, (mode_t)write->number);
    }
    if (!write->old) {
        return FERRY_OK;
    }
    char *inode = ferry_format("%ju", write->number);
    ferry_put_back file = {.path = write->path,
                           .held = write->old,
                           .inode =
                               self->journal->is_copy || is_replaceable(write->path) ? NULL : inode,
                           .last = true,
                           .may_be_open = self->may_be_open,
                           .keep = place_in(self, "", write->path)};
    ferry_status status = ferry_put_back_file(&file);
    if (status == FERRY_OK) {
        status = ferry_put_back_check_kept(&file, self->undo->run_folder);
    }
    ferry_put_back_free(&file);
    free(inode);
    return status;
}

ferry_status ferry_undo_run(const ferry_journal *journal, const ferry_writes *log, ferry_undo *undo)
{
    undoer self = {journal, log, undo, .guarded = ferry_journal_files(journal),
                   .may_be_open = ferry_writes_may_go_on(journal)};
    ferry_strings neighbours = {0};
    if (!log->plain) {
        ferry_processes_list_written(&self.in_use);
        ferry_neighbours_find(journal, &neighbours);
    }
    treatment *treatments = ferry_alloc(log->count, sizeof *treatments);
    for (size_t i = 0; i < log->count; i++) {
        treatments[i] = choose(&self, &log->items[i]);
        if (treatments[i] != IGNORE) {
            ferry_neighbours_correct(&neighbours, log, &log->items[i]);
        }
    }
    ferry_strings_free(&neighbours);
    ferry_status status = FERRY_OK;
    for (size_t i = log->count; i-- > 0;) {
        ferry_status outcome = treatments[i] == TAKE_BACK ? clear(&self, &log->items[i]) : FERRY_OK;
        status = status == FERRY_OK ? outcome : status;
    }
    for (size_t i = 0; i < log->count; i++) {
        const ferry_write *write = &log->items[i];
        ferry_status outcome = FERRY_OK;
        if (treatments[i] == TAKE_BACK) {
            outcome = reinstate(&self, write);
        } else if (treatments[i] == LEAVE && write->old) {
            outcome = move_to_results(&self, write->old, "/" FERRY_RESULTS_REPLACED, write->path);
        }
        status = status == FERRY_OK ? outcome : status;
    }
    if (status == FERRY_OK) {
        ferry_writes_delete(log);
    }
    ferry_paths_sort(&undo->changed);
    ferry_paths_sort(&undo->left);
    free(treatments);
    ferry_strings_free(&self.in_use);
    ferry_strings_free(&self.guarded);
    return status;
}

ferry_status ferry_undo_unfinished(const ferry_journal *journal, const char *displaced,
                                   ferry_strings *restored)
{
    ferry_writes *logs;
    size_t count;
    ferry_writes_find_all(journal, &logs, &count);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < count; i++) {
        ferry_undo undo = {displaced, journal->home, .outputs = &(ferry_strings){0}};
        ferry_status outcome = ferry_writes_read(journal, &logs[i]);
        if (outcome == FERRY_OK) {
            outcome = ferry_undo_run(journal, &logs[i], &undo);
        }
        for (size_t j = 0; j < undo.changed.count && outcome == FERRY_OK && !logs[i].plain; j++) {
            if (!ferry_paths_contain(&undo.left, undo.changed.items[j])) {
                ferry_strings_add(restored, undo.changed.items[j]);
            }
        }
        status = status == FERRY_OK ? outcome : status;
        ferry_strings_free(&undo.changed);
        ferry_strings_free(&undo.left);
        ferry_writes_free(&logs[i]);
    }
    free(logs);
    return status;
}
