#include "verify/run/collect.h"

#include "base/file.h"
#include "base/log.h"
#include "guard/guard.h"
#include "guard/pattern.h"
#include "guard/put_back.h"
#include "guard/results.h"
#include "guard/transfer.h"
#include "guard/wording.h"
#include "job/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Allows for coarse timestamps, and for nodes whose clocks are not quite in step. */
#define SLACK_NS (5 * FERRY_SECOND_NS)

typedef enum {
    FRESH,     /* the trial wrote it */
    INPUT,     /* an input, as it was */
    UNTOUCHED, /* another file that was there before, as it was */
    STALE,     /* it has appeared, but is older than the trial */
    FOREIGN,   /* it is new, but no process that ferry follows wrote it */
    FILE_KINDS
} file_kind;

typedef struct {
    dev_t device;
    int64_t lead_ns;
} file_system;

typedef struct {
    ferry_verify_session *session;
    const ferry_collection *from;
    ferry_trial *trial;
    int64_t end_ns;
    file_system *systems;
    size_t system_count;
    ferry_strings matches; /* of all patterns */
    ferry_strings fresh;   /* regular files to keep */
} collector;

static int64_t clock_lead(collector *self, const char *path, dev_t device)
{
    for (size_t i = 0; i < self->system_count; i++) {
        if (self->systems[i].device == device) {
            return self->systems[i].lead_ns;
        }
    }
    char *folder = ferry_path_parent(path);
    int64_t before, there, after;
    bool read = ferry_clock_read(self->trial->folder, &before) &&
                ferry_clock_read(folder, &there) && ferry_clock_read(self->trial->folder, &after);
    free(folder);
    int64_t lead = read ? ferry_clock_lead(before, there, after) : 0;
    if (read) {
        *FERRY_APPEND(self->systems, self->system_count) = (file_system){device, lead};
    }
    return lead;
}

/* By the clock of the results folder; 0 if the file is gone. */
static int64_t written_at(collector *self, const char *path)
{
    struct stat about;
    return stat(path, &about) == 0
               ? ferry_clock_modified(&about) - clock_lead(self, path, about.st_dev)
               : 0;
}

static bool is_listed_copy(const ferry_trial_files *files, const char *path)
{
    for (size_t i = 0; i < files->count; i++) {
        const ferry_trial_file *file = &files->items[i];
        if (strcmp(file->was, path) == 0 &&
            (ferry_transfer_is_copy(file->now, path) || ferry_transfer_is_copy(path, file->now))) {
            return true;
        }
    }
    return false;
}

static bool in_run_folder(const collector *self, const char *path)
{
    return ferry_path_below(path, self->trial->run_folder);
}

/* `path` is a regular file, and not a link to one. */
static file_kind classify(collector *self, const char *path)
{
    const ferry_verify_session *session = self->session;
    ferry_guard_state state = ferry_guard_state_of(&session->journal, path);
    if (state == FERRY_GUARD_UNCHANGED) {
        return ferry_paths_contain(&session->inputs, path) ? INPUT : UNTOUCHED;
    }
    if (is_listed_copy(&self->from->placed, path)) {
        return INPUT;
    }
    const ferry_write *write = ferry_writes_find(&self->from->writes, path);
    bool by_trial = write && ferry_write_took_effect(write);
    if (!by_trial && ferry_paths_contain(&session->in_use, path)) {
        return UNTOUCHED;
    }
    if (state == FERRY_GUARD_NOT_COPIED &&
        ((!by_trial && (write || ferry_watch_unchanged(self->from->before, path))) ||
         (ferry_results_own(path) && !in_run_folder(self, path)))) {
        return STALE;
    }
    int64_t written = written_at(self, path);
    if (written < self->from->start_ns - SLACK_NS || written > self->end_ns + SLACK_NS) {
        return STALE;
    }
    return by_trial ? FRESH : FOREIGN;
}

static char *name_of(const collector *self, const char *path)
{
    const char *inside = ferry_path_below(path, self->trial->run_folder);
    return inside ? ferry_path_join(FERRY_PATTERN_RUN, inside)
                  : ferry_strdup(ferry_path_shown(path));
}

/* `index` is that of its pattern. */
static void add_output(collector *self, size_t index, const char *match, const char *real)
{
    ferry_trial *trial = self->trial;
    bool text = index >= ferry_setting_list(self->session->settings, FERRY_SETTING_OUTPUT)->count;
    char *name = name_of(self, match);
    /* A file's name must not be taken for that of what the job prints. */
    bool clashes = ferry_setting_on(self->session->settings, FERRY_SETTING_STDOUT) &&
                   ferry_starts_with(name, FERRY_PRINTED_NAME);
    *FERRY_APPEND(trial->outputs, trial->output_count) =
        (ferry_trial_output){ferry_format("%s%s", clashes ? "./" : "", name), ferry_strdup(real),
                             written_at(self, real), text ? FERRY_TRIAL_TEXT : FERRY_TRIAL_DATA};
    free(name);
    ferry_strings_add(&self->fresh, real);
}

static void complain_of_no_output(const collector *self, size_t index, const char *pattern)
{
    const char *old = self->session->left_over.items[index];
    ferry_text hint = {0};
    if (*old) {
        ferry_text_printf(&hint, "%s is left from an earlier run, and does not count.",
                          ferry_path_shown(old));
    } else if (ferry_pattern_in_run(pattern)) {
        ferry_text_add(&hint, "Check that the command writes it under {run}.");
    } else {
        ferry_text_printf(&hint, "Check its name; a relative one starts at %s.",
                          self->session->home);
    }
    ferry_verdict_problem(self->session->verdict, "no-output",
                          "the %s run wrote no output that matches %s\n  %s", self->trial->name,
                          pattern, hint.data);
    free(hint.data);
}

static void judge_matches(const collector *self, const ferry_strings by_kind[FILE_KINDS],
                          size_t index, const char *pattern)
{
    ferry_verdict *verdict = self->session->verdict;
    const char *run = self->trial->name;
    file_kind worst = by_kind[FOREIGN].count ? FOREIGN : by_kind[STALE].count ? STALE : UNTOUCHED;
    char *list = ferry_guard_wording_paths(&by_kind[worst]);
    if (worst == FOREIGN) {
        ferry_verdict_problem(
            verdict, "unaccounted-output",
            "%s: written during the %s run, but by no process that ferry followed\n"
            "  If another job wrote it, narrow --output, or use {run}. If this job did, "
            "let that step keep its environment, and link it dynamically.",
            list, run);
    } else if (worst == STALE) {
        ferry_verdict_problem(verdict, "stale-output",
                              "%s: not written by the %s run, but left from an earlier one, as its "
                              "date shows",
                              list, run);
    } else if (!by_kind[FRESH].count) {
        complain_of_no_output(self, index, pattern);
    } else if (by_kind[UNTOUCHED].count && self->trial->kind == FERRY_TRIAL_SWAPPED) {
        ferry_verdict_note(verdict, "link-not-compared",
                           "%s: a link to nothing that the job wrote, so not compared", list);
    }
    free(list);
}

/* A folder that the job has linked into {run}, such as one of tables, was not cleared for it. */
static bool is_unrelated(const collector *self, const char *pattern, const char *match,
                         file_kind kind)
{
    return (kind == STALE && ferry_pattern_in_run(pattern) && !in_run_folder(self, match)) ||
           (kind == UNTOUCHED &&
            (ferry_path_is_folder(match) || ferry_paths_contain(&self->session->in_use, match)));
}

static ferry_status find_outputs(collector *self, size_t index, const char *pattern)
{
    ferry_strings matches = {0}, by_kind[FILE_KINDS] = {0};
    ferry_status status = ferry_pattern_match(pattern, self->trial->run_folder, &matches);
    for (size_t i = 0; i < matches.count; i++) {
        const char *match = matches.items[i];
        char *real = ferry_path_resolve(match, NULL);
        file_kind kind = ferry_path_is_file(real) ? classify(self, real) : UNTOUCHED;
        if (kind == FRESH) {
            add_output(self, index, match, real);
        }
        if (!is_unrelated(self, pattern, match, kind)) {
            ferry_strings_add(&by_kind[kind], match);
        }
        ferry_strings_add(&self->matches, match);
        free(real);
    }
    if (self->from->judging && status == FERRY_OK) {
        judge_matches(self, by_kind, index, pattern);
    }
    for (file_kind kind = 0; kind < FILE_KINDS; kind++) {
        ferry_strings_free(&by_kind[kind]);
    }
    ferry_strings_free(&matches);
    return status;
}

static int compare_outputs(const void *a, const void *b)
{
    return strverscmp(((const ferry_trial_output *)a)->name, ((const ferry_trial_output *)b)->name);
}

/* Several patterns may have matched one file. It is text if any of --text did. */
static void sort_outputs(ferry_trial *trial)
{
    ferry_sort(trial->outputs, trial->output_count, sizeof *trial->outputs, compare_outputs);
    size_t count = 0;
    for (size_t i = 0; i < trial->output_count; i++) {
        if (count && compare_outputs(&trial->outputs[count - 1], &trial->outputs[i]) == 0) {
            if (trial->outputs[i].kind == FERRY_TRIAL_TEXT) {
                trial->outputs[count - 1].kind = FERRY_TRIAL_TEXT;
            }
            free(trial->outputs[i].name);
            free(trial->outputs[i].path);
        } else {
            trial->outputs[count++] = trial->outputs[i];
        }
    }
    trial->output_count = count;
}

static void follow_one(collector *self, ferry_trial_output *output, const ferry_reach *reach,
                       const char *path)
{
    bool known_input = ferry_paths_contain(&self->trial->shared, path);
    file_kind kind = known_input ? INPUT : ferry_path_is_file(path) ? classify(self, path) : STALE;
    if (kind == FRESH) {
        int64_t written = ferry_strings_contain(&reach->hollow, path) ? 0 : written_at(self, path);
        output->written_ns = written > output->written_ns ? written : output->written_ns;
        ferry_strings_add(&self->fresh, path);
    } else if (kind != INPUT) {
        ferry_verdict_problem(
            self->session->verdict, "stale-link",
            "%s reaches %s, which the %s run did not write: both sides would be "
            "one file\n  If it is an input, such as a mesh, name it with --input.",
            output->name, ferry_path_shown(path), self->trial->name);
    } else if (!known_input) {
        ferry_strings_add(&self->trial->shared, path);
        ferry_paths_sort(&self->trial->shared);
    }
}

static ferry_status follow_links(collector *self)
{
    ferry_trial *trial = self->trial;
    ferry_verdict *verdict = self->session->verdict;
    ferry_strings paths = {0};
    for (size_t i = 0; i < trial->output_count; i++) {
        if (trial->outputs[i].kind == FERRY_TRIAL_DATA) {
            ferry_strings_add(&paths, trial->outputs[i].path);
        }
    }
    ferry_reach *reaches = NULL;
    ferry_status status =
        ferry_differ_reach(self->session->differ, trial->folder, &paths, &reaches);
    ferry_trial_output *output = trial->outputs;
    for (size_t i = 0; i < paths.count && status == FERRY_OK; i++, output++) {
        while (output->kind != FERRY_TRIAL_DATA) {
            output++;
        }
        if (reaches[i].trouble) {
            ferry_verdict_problem(verdict, "unreadable-output",
                                  "%s of the %s run cannot be read: %s", output->name, trial->name,
                                  reaches[i].trouble);
        } else if (reaches[i].missing.count) {
            char *list = ferry_wording_list(&reaches[i].missing);
            ferry_verdict_problem(verdict, "missing-link",
                                  "%s refers to %s, which the %s run did not write", output->name,
                                  list, trial->name);
            free(list);
        }
        /* An index that is written late says nothing of when its values were. */
        int64_t own_ns = output->written_ns;
        output->written_ns = ferry_strings_contain(&reaches[i].hollow, output->path) ? 0 : own_ns;
        for (size_t j = 0; j < reaches[i].files.count; j++) {
            follow_one(self, output, &reaches[i], reaches[i].files.items[j]);
        }
        output->written_ns = output->written_ns ? output->written_ns : own_ns;
    }
    ferry_differ_reach_free(reaches, paths.count);
    ferry_strings_free(&paths);
    return status;
}

static ferry_status keep(collector *self, const char *path, bool compared)
{
    const ferry_verify_session *session = self->session;
    bool stays = in_run_folder(self, path);
    char *place =
        stays ? ferry_strdup(path) : ferry_results_place(self->trial->folder, session->home, path);
    ferry_status status = FERRY_OK;
    const ferry_write *write = ferry_writes_find(&self->from->writes, path);
    bool replaces = write && write->old && strcmp(write->path, path) == 0;
    if (!stays && !replaces &&
        !ferry_paths_contain(&session->journal.lines[FERRY_JOURNAL_COPIED], path)) {
        status = ferry_put_back_move_aside(path, place, path);
    }
    /* A later run could write to it through its other name. */
    struct stat about;
    if (stays && lstat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_nlink > 1) {
        free(place);
        place = ferry_results_place(self->trial->folder, session->home, path);
        status = ferry_put_back_move_aside(path, place, path);
    }
    if (compared) {
        ferry_trial_files_add(&self->trial->kept, path, place);
    }
    free(place);
    return status;
}

static ferry_status keep_all(collector *self)
{
    ferry_paths_sort(&self->fresh);
    ferry_paths_sort(&self->matches);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < self->fresh.count && status == FERRY_OK; i++) {
        status = keep(self, self->fresh.items[i], true);
    }
    /* Links that the job made must not be there for the next run. */
    for (size_t i = 0; i < self->matches.count && status == FERRY_OK; i++) {
        const char *path = self->matches.items[i];
        struct stat about;
        const ferry_write *write = ferry_writes_find(&self->from->writes, path);
        if (write && write->was == FERRY_TRACKER_ABSENT && lstat(path, &about) == 0 &&
            S_ISLNK(about.st_mode)) {
            status = keep(self, path, false);
        }
    }
    return status;
}

/* A step that libferry.so did not reach ran its kernels unswapped and uncounted. */
static void check_preload(const collector *self)
{
    const ferry_writes *log = &self->from->writes;
    char *deed = log->lost.count ? ferry_strdup(log->lost.items[0]) : NULL;
    for (size_t i = 0; i < self->fresh.count && !deed; i++) {
        const ferry_write *write = ferry_writes_find(log, self->fresh.items[i]);
        if (write && write->bare) {
            deed = ferry_format("%s wrote %s", write->bare, ferry_path_shown(write->path));
        }
    }
    if (deed) {
        ferry_verdict_problem(self->session->verdict, "lost-preload",
                              "%s run: %s without ferry's environment\n"
                              "  Let every step keep LD_PRELOAD and the FERRY_INTERNAL_ variables.",
                              self->trial->name, deed);
    }
    free(deed);
}

ferry_status ferry_collect(ferry_verify_session *session, const ferry_collection *collection)
{
    collector self = {.session = session, .from = collection, .trial = collection->trial};
    if (!ferry_clock_read(self.trial->folder, &self.end_ns)) {
        return ferry_fail(FERRY_SYSTEM, "cannot write in %s: %s", self.trial->folder,
                          strerror(errno));
    }
    const ferry_strings *patterns = &session->patterns;
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < patterns->count && status == FERRY_OK; i++) {
        status = find_outputs(&self, i, patterns->items[i]);
    }
    sort_outputs(self.trial);
    if (status == FERRY_OK && collection->judging) {
        status = follow_links(&self);
        check_preload(&self);
    }
    ferry_status kept = keep_all(&self);
    ferry_strings_free(&self.fresh);
    ferry_strings_free(&self.matches);
    free(self.systems);
    return status != FERRY_OK ? status : kept;
}
