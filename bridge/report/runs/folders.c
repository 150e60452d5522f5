/* Finding the results folders below those that the user named. */
#include "base/log.h"
#include "record/results.h"
#include "report/runs/run.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define DEEPEST 4

typedef struct {
    ferry_report_runs *runs;
    ferry_strings seen; /* the folders with results, by device and inode */
    size_t found;       /* also counts those that are met again */
} search;

/* Earlier results are not among these: what they showed still counts. */
static bool is_part_of_verify(const char *name)
{
    static const char *const parts[] = {FERRY_RESULTS_BASELINE, FERRY_RESULTS_SWAPPED,
                                        FERRY_RESULTS_SHADOW, FERRY_RESULTS_DISPLACED,
                                        FERRY_RESULTS_FURTHER};
    for (size_t i = 0; i < FERRY_COUNT_OF(parts); i++) {
        if (strcmp(name, parts[i]) == 0) {
            return true;
        }
    }
    return strstr(name, FERRY_RESULTS_REPLAYED);
}

static int may_be_folder(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

static ferry_status visit(search *self, const char *folder, int depth)
{
    struct stat about;
    struct dirent **entries;
    int count =
        stat(folder, &about) == 0 ? scandir(folder, &entries, may_be_folder, alphasort) : -1;
    if (count < 0) {
        /* A folder that cannot be read may hold a failure. */
        return depth && (errno == ENOTDIR || errno == ENOENT)
                   ? FERRY_OK
                   : ferry_fail(FERRY_NOT_FOUND, "cannot read the results folder %s: %s", folder,
                                strerror(errno));
    }
    char *identity = ferry_format("%jx:%jx", (uintmax_t)about.st_dev, (uintmax_t)about.st_ino);
    bool again = ferry_strings_contain(&self->seen, identity);
    ferry_report_run run = {0};
    bool is_new = !again && ferry_report_run_read(folder, &run);
    if (is_new) {
        *FERRY_APPEND(self->runs->items, self->runs->count) = run;
        ferry_strings_add(&self->seen, identity);
    }
    self->found += again || is_new;
    free(identity);
    ferry_status status = FERRY_OK;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        bool is_earlier = is_new && run.verdict && strcmp(name, FERRY_RESULTS_EARLIER) == 0;
        if (status == FERRY_OK && !again && (depth < DEEPEST || is_earlier) &&
            !(is_new && run.verdict && is_part_of_verify(name))) {
            char *path =
                ferry_format("%s%s%s", folder, ferry_ends_with(folder, "/") ? "" : "/", name);
            status = visit(self, path, is_earlier ? DEEPEST - 1 : depth + 1);
            free(path);
        }
        free(entries[i]);
    }
    free(entries);
    return status;
}

static int by_time(const void *left, const void *right)
{
    const ferry_report_run *a = left;
    const ferry_report_run *b = right;
    int order = strcmp(a->time, b->time);
    return order ? order : strcmp(a->folder, b->folder);
}

ferry_status ferry_report_runs_read(const ferry_strings *folders, ferry_report_runs *runs)
{
    *runs = (ferry_report_runs){0};
    search self = {.runs = runs};
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < folders->count && status == FERRY_OK; i++) {
        self.found = 0;
        status = visit(&self, folders->items[i], 0);
        if (status == FERRY_OK && !self.found) {
            status = ferry_fail(
                FERRY_NOT_FOUND,
                "%s holds no results of ferry's\n"
                "  Name the --results of a verify, a profile or a run, or ferry-results.",
                folders->items[i]);
        }
    }
    ferry_strings_free(&self.seen);
    ferry_sort(runs->items, runs->count, sizeof *runs->items, by_time);
    return status;
}

void ferry_report_runs_free(ferry_report_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++) {
        ferry_report_run_free(&runs->items[i]);
    }
    free(runs->items);
}
