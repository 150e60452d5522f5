#include "migrate/steps.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/path.h"
#include "base/system/build_id.h"
#include "base/wording.h"
#include "base/words.h"
#include "job/job.h"
#include "job/launch.h"
#include "migrate/inputs.h"
#include "record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT "ferry-migration"
#define VERSION 1
#define JOURNAL "migration.json"
#define SUFFIX "-migrate"

enum {
    TAIL_BYTES = 4096,
    TAIL_LINES = 20
};

static bool is_passed_on(ferry_setting id, const ferry_step *step)
{
    switch (id) {
    case FERRY_SETTING_RESULTS: /* each step has its own of these */
    case FERRY_SETTING_DEVICE:
    case FERRY_SETTING_ONLY:
    case FERRY_SETTING_EXCEPT:
    case FERRY_SETTING_JSON:
    case FERRY_SETTING_VARY:
        return false;
    case FERRY_SETTING_EVERY:
    case FERRY_SETTING_SKIP:
    case FERRY_SETTING_LAUNCH_COUNT:
    case FERRY_SETTING_RANKS:
        return !step->unsampled && step->command == FERRY_COMMAND_VERIFY;
    default:
        return ferry_setting_table[id].commands & step->command;
    }
}

/* The environment and ferry.yaml reach each step by themselves. */
static void add_user_flags(const ferry_settings *settings, const ferry_step *step,
                           ferry_strings *words)
{
    for (ferry_setting id = 0; id < FERRY_SETTING_TOTAL; id++) {
        const ferry_setting_info *info = &ferry_setting_table[id];
        const ferry_setting_value *value = &settings->values[id];
        if (value->source != FERRY_SOURCE_FLAG || !is_passed_on(id, step)) {
            continue;
        }
        if (info->type == FERRY_VALUE_SWITCH) {
            ferry_strings_printf(words, "--%s", info->name);
        }
        for (size_t i = 0; info->type != FERRY_VALUE_SWITCH && i < value->texts.count; i++) {
            ferry_strings_printf(words, "--%s=%s", info->name, value->texts.items[i]);
        }
    }
}

static void add_all(ferry_strings *words, const ferry_strings *more)
{
    for (size_t i = 0; i < more->count; i++) {
        ferry_strings_add(words, more->items[i]);
    }
}

static ferry_hash hash_words(const ferry_strings *words, const char *more)
{
    ferry_text line = {0};
    ferry_words_join(words, &line);
    ferry_text_printf(&line, "\n%s", more);
    ferry_hash hash = ferry_hash_bytes(line.data, line.length);
    free(line.data);
    return hash;
}

/* Settings from any source count, since a step's verdict rests on its tolerance. */
static ferry_hash hash_job(const ferry_settings *settings)
{
    ferry_strings words = {0};
    for (ferry_setting id = 0; id < FERRY_SETTING_TOTAL; id++) {
        const ferry_strings *texts = &settings->values[id].texts;
        for (size_t i = 0; id != FERRY_SETTING_SOURCE && i < texts->count; i++) {
            ferry_strings_printf(&words, "%s=%s", ferry_setting_table[id].name, texts->items[i]);
        }
    }
    add_all(&words, &settings->operands);
    char *here = ferry_path_absolute(".");
    ferry_hash hash = hash_words(&words, here);
    free(here);
    ferry_strings_free(&words);
    return hash;
}

static ferry_status save(const ferry_steps *steps)
{
    char *path = ferry_path_join(steps->folder, JOURNAL);
    ferry_status status = ferry_document_write(json_incref(steps->journal), path);
    free(path);
    return status;
}

static bool was_rebuilt(const char *path, const char *build, ferry_strings *checked)
{
    if (!path || ferry_strings_contain(checked, path)) {
        return false;
    }
    ferry_strings_add(checked, path);
    char *now = ferry_elf_id_of_file(path);
    bool rebuilt = now && !ferry_same_text(now, build);
    free(now);
    return rebuilt;
}

/* Whether the programs and libraries that a step's records name are as they were. */
static bool is_current(const char *folder, const json_t *step)
{
    char *results = ferry_path_join(folder, ferry_document_get(step, "name", ""));
    char *records = ferry_ends_with(results, "-verify")
                        ? ferry_path_join(results, FERRY_STEP_SHADOW_RECORDS)
                        : ferry_strdup(results);
    ferry_record_set set = {0};
    ferry_strings checked = {0};
    bool current = ferry_record_set_merge(records, &set) == FERRY_OK;
    for (size_t i = 0; i < set.count && current; i++) {
        const ferry_record *record = &set.records[i];
        current = !was_rebuilt(record->program, record->build, &checked);
        for (size_t j = 0; j < record->object_count && current; j++) {
            current = !was_rebuilt(record->objects[j].path, record->objects[j].build, &checked);
        }
    }
    ferry_strings_free(&checked);
    ferry_record_set_free(&set);
    free(records);
    free(results);
    return current;
}

static bool are_current(const char *folder, json_t *steps)
{
    bool current = true;
    const char *key;
    json_t *step;
    json_object_foreach(steps, key, step)
    {
        current = current && is_current(folder, step);
    }
    return current;
}

static bool resume(ferry_steps *steps, const char *folder, const char *job)
{
    char *path = ferry_path_join(folder, JOURNAL);
    json_t *journal = NULL;
    bool fits = ferry_path_is_file(path) &&
                ferry_document_read(path, FORMAT, VERSION, &journal) == FERRY_OK &&
                ferry_document_says(journal, "job", job) &&
                json_is_object(json_object_get(journal, "steps")) &&
                json_is_false(json_object_get(journal, "finished")) &&
                are_current(folder, json_object_get(journal, "steps"));
    const char *changed =
        fits ? ferry_migration_inputs_changed(json_object_get(journal, "inputs")) : NULL;
    if (changed) {
        printf("not resuming the migration in %s: %s may have changed\n", ferry_path_shown(folder),
               changed);
        fits = false;
    }
    if (fits) {
        steps->folder = ferry_strdup(folder);
        steps->journal = json_incref(journal);
        printf("resuming the migration in %s\n", ferry_path_shown(folder));
    }
    json_decref(journal);
    free(path);
    return fits;
}

ferry_status ferry_steps_open(const ferry_settings *settings, ferry_steps *steps)
{
    *steps = (ferry_steps){.settings = settings};
    ferry_hash job = hash_job(settings);
    char *folder = ferry_launch_results_folder(settings);
    bool named = ferry_setting_given(settings, FERRY_SETTING_RESULTS);
    glob_t earlier = {0};
    if (named) {
        resume(steps, folder, job.hex);
    } else if (glob("ferry-results/*" SUFFIX, 0, NULL, &earlier) == 0) {
        resume(steps, earlier.gl_pathv[earlier.gl_pathc - 1], job.hex);
    }
    globfree(&earlier);
    if (!steps->journal) {
        steps->folder = ferry_format("%s%s", ferry_path_shown(folder), named ? "" : SUFFIX);
        steps->journal = json_pack("{s:s, s:i, s:s, s:b, s:{}, s:o}", "format", FORMAT, "version",
                                   VERSION, "job", job.hex, "finished", false, "steps", "inputs",
                                   ferry_migration_inputs_named(&settings->operands));
    }
    free(folder);
    ferry_status status = ferry_part_find("bin/ferry", &steps->ferry);
    if (status == FERRY_OK) {
        status = ferry_folder_make(steps->folder);
    }
    return status == FERRY_OK ? save(steps) : status;
}

void ferry_steps_close(ferry_steps *steps, bool finished)
{
    if (finished) {
        json_object_set_new(steps->journal, "finished", json_true());
        save(steps);
    }
    ferry_feed_free(&steps->feed);
    ferry_strings_free(&steps->results);
    json_decref(steps->journal);
    free(steps->folder);
    free(steps->ferry);
}

/* "3-verify": the first number that no step has had, be it one that was cut short. */
static char *new_name(const ferry_steps *steps, const char *command)
{
    ferry_strings names = {0};
    ferry_folder_list(steps->folder, &names);
    unsigned long last = 0;
    for (size_t i = 0; i < names.count; i++) {
        unsigned long number = strtoul(names.items[i], NULL, 10);
        last = number > last ? number : last;
    }
    ferry_strings_free(&names);
    return ferry_format("%lu-%s", last + 1, command);
}

static ferry_status run_logged(ferry_steps *steps, const ferry_strings *argv, bool has_job,
                               const char *log, ferry_job_end *end)
{
    int file = open(log, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        return ferry_fail(FERRY_SYSTEM, "cannot write %s: %s", log, strerror(errno));
    }
    ferry_text line = {0};
    ferry_text_add(&line, "$ ");
    ferry_words_join(argv, &line);
    ferry_text_add(&line, "\n");
    ferry_file_write_all(file, line.data, line.length);
    free(line.data);
    ferry_status status = has_job ? ferry_feed_start(&steps->feed) : FERRY_OK;
    if (status == FERRY_OK) {
        status = ferry_job_run(&(ferry_job){.argv = argv->items,
                                            .input = has_job ? steps->feed.input : STDIN_FILENO,
                                            .output = file},
                               end);
    }
    if (has_job) {
        ferry_feed_stop(&steps->feed);
    }
    close(file);
    return status;
}

static ferry_status take(ferry_steps *steps, ferry_step *step, const ferry_strings *words)
{
    const ferry_command *command = ferry_command_of(step->command);
    bool has_job = ferry_command_runs_job(command);
    ferry_strings argv = {0};
    ferry_strings_add(&argv, steps->ferry);
    ferry_strings_add(&argv, command->name);
    if (step->results) {
        ferry_strings_printf(&argv, "--results=%s", step->results);
    }
    add_all(&argv, words);
    if (has_job) {
        ferry_strings_printf(&argv, "--device=%s",
                             ferry_setting_text(steps->settings, FERRY_SETTING_DEVICE));
        ferry_strings_add(&argv, "--");
        add_all(&argv, &steps->settings->operands);
    }
    ferry_job_end end = {0};
    ferry_status status = run_logged(steps, &argv, has_job, step->log, &end);
    step->exit_status = end.exit_status;
    if (status == FERRY_OK) {
        printf("%s\n", ferry_wording_duration(end.seconds * 1e9).text);
    } else {
        puts("stopped");
    }
    ferry_strings_free(&argv);
    return status == FERRY_OK && end.signal ? ferry_step_fail(step) : status;
}

static ferry_status note_inputs(ferry_steps *steps, const ferry_step *step)
{
    json_t *inputs = json_object_get(steps->journal, "inputs"), *verdict = NULL;
    if (step->command == FERRY_COMMAND_PROFILE) {
        ferry_migration_inputs_drop_written(inputs);
    }
    ferry_status status =
        step->command == FERRY_COMMAND_VERIFY ? ferry_step_read_verdict(step, &verdict) : FERRY_OK;
    ferry_migration_inputs_add_read(inputs, verdict);
    json_decref(verdict);
    return status;
}

ferry_status ferry_step_run(ferry_steps *steps, ferry_step *step)
{
    const char *command = ferry_command_of(step->command)->name;
    ferry_strings words = {0};
    add_user_flags(steps->settings, step, &words);
    add_all(&words, &step->words);
    char *basis = ferry_format("%s %s", command, step->depends ? step->depends : "");
    ferry_hash key = hash_words(&step->words, basis);
    json_t *all = json_object_get(steps->journal, "steps");
    const json_t *done = step->depends ? json_object_get(all, key.hex) : NULL;
    char *name =
        done ? ferry_strdup(ferry_document_get(done, "name", "")) : new_name(steps, command);
    step->log = ferry_format("%s/%s.log", steps->folder, name);
    if (ferry_setting_table[FERRY_SETTING_RESULTS].commands & step->command) {
        step->results = ferry_path_join(steps->folder, name);
    }
    printf("%-8s %s ... ", command, step->title);
    fflush(stdout);
    ferry_status status = FERRY_OK;
    if (done) {
        step->exit_status = (int)ferry_document_number(done, "exit_status");
        puts("done before");
    } else {
        status = take(steps, step, &words);
        status = status == FERRY_OK ? note_inputs(steps, step) : status;
    }
    if (status == FERRY_OK && step->depends && !done) {
        json_object_set_new(
            all, key.hex, json_pack("{s:s, s:i}", "name", name, "exit_status", step->exit_status));
        status = save(steps);
    }
    fflush(stdout);
    free(name);
    free(basis);
    ferry_strings_free(&words);
    return status;
}

ferry_status ferry_step_read_verdict(const ferry_step *step, json_t **verdict)
{
    char *path = ferry_path_join(step->results, FERRY_RESULTS_VERDICT);
    ferry_status status =
        ferry_path_is_file(path)
            ? ferry_document_read(path, FERRY_VERDICT_FORMAT, FERRY_VERDICT_VERSION, verdict)
            : FERRY_OK;
    free(path);
    return status;
}

void ferry_step_forget(ferry_steps *steps, const ferry_step *step)
{
    json_t *all = json_object_get(steps->journal, "steps"), *done;
    const char *key;
    void *next;
    json_object_foreach_safe(all, next, key, done)
    {
        if (ferry_document_says(done, "name", ferry_path_name(step->results))) {
            json_object_del(all, key);
        }
    }
    save(steps);
}

ferry_status ferry_step_fail(const ferry_step *step)
{
    char tail[TAIL_BYTES + 1] = "";
    int file = open(step->log, O_RDONLY | O_CLOEXEC);
    off_t size = lseek(file, 0, SEEK_END);
    ssize_t length = pread(file, tail, TAIL_BYTES, size > TAIL_BYTES ? size - TAIL_BYTES : 0);
    close(file);
    ferry_strings lines = {0};
    char *rest = NULL;
    tail[length > 0 ? length : 0] = '\0';
    for (char *line = strtok_r(tail, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        ferry_strings_add(&lines, line);
    }
    /* The first line is the command, or is cut. */
    ferry_text text = {0};
    for (size_t i = lines.count > TAIL_LINES ? lines.count - TAIL_LINES : 1; i < lines.count; i++) {
        ferry_wording_line(&text, "  | ", "%s", lines.items[i]);
    }
    ferry_log("the migration stops at ferry %s:\n%s  All that it printed is in %s.",
              ferry_command_of(step->command)->name, ferry_text_view(&text), step->log);
    free(text.data);
    ferry_strings_free(&lines);
    return FERRY_FAILED;
}

void ferry_step_free(ferry_step *step)
{
    ferry_strings_free(&step->words);
    free(step->results);
    free(step->log);
    *step = (ferry_step){0};
}
