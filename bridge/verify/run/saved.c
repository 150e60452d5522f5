#include "verify/run/saved.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/path.h"
#include "base/system/build_id.h"
#include "guard/results.h"
#include "verify/judge/judge.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT "ferry-baseline"
#define VERSION 1
#define FILE_NAME "baseline.json"
#define PIPED_FILE "piped-input"
#define STANDARD_INPUT "standard input"
#define ADVICE "\n  Leave out --baseline, and this verify will make a new one."

static ferry_status add_hash(json_t *files, const char *key, const char *path)
{
    ferry_hash hash;
    ferry_status status = ferry_hash_file(path, &hash);
    if (status == FERRY_OK) {
        json_t *name = ferry_document_text(key);
        json_object_set_new(files, json_string_value(name), json_string(hash.hex));
        json_decref(name);
    }
    return status;
}

/* A program may be one that can be run but not read. */
static ferry_status add_input(json_t *files, const char *name)
{
    char *path = ferry_path_resolve(name, NULL);
    bool readable = ferry_path_is_file(path) && access(path, R_OK) == 0;
    ferry_status status = readable ? add_hash(files, ferry_path_shown(path), path) : FERRY_OK;
    free(path);
    return status;
}

/* The files that --input names, those that a word of the command does, alone or after an =, and the
 * one behind standard input. */
static ferry_status hash_inputs(const ferry_verify_session *session, json_t *files)
{
    const ferry_strings *command = ferry_verify_session_command(session, FERRY_LAUNCH_BASELINE);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < session->inputs.count && status == FERRY_OK; i++) {
        status = add_input(files, session->inputs.items[i]);
    }
    for (size_t i = 0; i < command->count && status == FERRY_OK; i++) {
        const char *equals = strchr(command->items[i], '=');
        status = add_input(files, command->items[i]);
        status = status == FERRY_OK && equals ? add_input(files, equals + 1) : status;
    }
    const char *behind = "/proc/self/fd/0";
    struct stat about;
    if (status == FERRY_OK && fstat(STDIN_FILENO, &about) == 0 && S_ISREG(about.st_mode) &&
        access(behind, R_OK) == 0) {
        status = add_hash(files, STANDARD_INPUT, behind);
    }
    return status;
}

ferry_status ferry_saved_describe(const ferry_verify_session *session, json_t **job)
{
    const ferry_settings *settings = session->settings;
    json_t *inputs = json_object();
    *job = json_pack(
        "{so so ss so so}", "command",
        ferry_document_list(ferry_verify_session_command(session, FERRY_LAUNCH_BASELINE)),
        "working folder", ferry_document_text(session->home), "device",
        ferry_setting_text(settings, FERRY_SETTING_DEVICE), "--output",
        ferry_document_list(ferry_setting_list(settings, FERRY_SETTING_OUTPUT)), "inputs", inputs);
    /* Only where they are given, so that a baseline from before these flags is of the same job. */
    if (ferry_setting_given(settings, FERRY_SETTING_TEXT)) {
        json_object_set_new(*job, "--text",
                            ferry_document_list(ferry_setting_list(settings, FERRY_SETTING_TEXT)));
    }
    if (ferry_setting_on(settings, FERRY_SETTING_STDOUT)) {
        json_object_set_new(*job, "--stdout", json_true());
    }
    return hash_inputs(session, inputs);
}

ferry_status ferry_saved_write(const json_t *job, const ferry_trial *baseline)
{
    json_t *outputs = json_array();
    json_t *kept = json_array();
    json_t *hashes = json_object();
    for (size_t i = 0; i < baseline->output_count; i++) {
        const ferry_trial_output *output = &baseline->outputs[i];
        json_array_append_new(outputs,
                              json_pack("{so so sI}", "name", ferry_document_text(output->name),
                                        "path", ferry_document_text(output->path), "written_ns",
                                        (json_int_t)output->written_ns));
    }
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < baseline->kept.count && status == FERRY_OK; i++) {
        const ferry_trial_file *file = &baseline->kept.items[i];
        const char *below = ferry_path_below(file->now, baseline->folder);
        const char *now = below ? below : file->now;
        json_array_append_new(kept, json_pack("{so so}", "was", ferry_document_text(file->was),
                                              "now", ferry_document_text(now)));
        status = ferry_path_is_file(file->now) ? add_hash(hashes, now, file->now) : FERRY_OK;
    }
    json_t *root = json_pack(
        "{ss si sO sf so so so so so}", "format", FORMAT, "version", VERSION, "job", job, "seconds",
        baseline->end.seconds, "run_folder", ferry_document_text(baseline->run_folder), "outputs",
        outputs, "kept", kept, "shared", ferry_document_list(&baseline->shared), "hashes", hashes);
    if (status != FERRY_OK) {
        json_decref(root);
        return status;
    }
    json_object_set_new(root, "exit_status", json_integer(baseline->end.exit_status));
    char *path = ferry_path_join(baseline->folder, FILE_NAME);
    status = ferry_document_write(root, path);
    free(path);
    return status;
}

/* The first key of either object whose value the other does not have, or NULL. */
static const char *first_difference(const json_t *a, const json_t *b)
{
    const json_t *const sides[] = {a, b};
    for (int side = 0; side < 2; side++) {
        const char *key;
        json_t *value;
        json_object_foreach((json_t *)sides[side], key, value)
        {
            if (!json_equal(value, json_object_get(sides[!side], key))) {
                return key;
            }
        }
    }
    return NULL;
}

static ferry_status check_job(const char *name, const json_t *saved, const json_t *job)
{
    const char *key = first_difference(job, saved);
    if (key && strcmp(key, "inputs") == 0) {
        const char *file = first_difference(json_object_get(job, key), json_object_get(saved, key));
        const char *how = !file || !json_object_get(json_object_get(saved, key), file) ? "without"
                          : json_object_get(json_object_get(job, key), file) ? "with another"
                                                                             : "with";
        return ferry_fail(FERRY_MISMATCH, "the baseline in %s was made %s %s" ADVICE, name, how,
                          file ? file : key);
    }
    char *value = key ? json_dumps(json_object_get(saved, key), JSON_ENCODE_ANY) : NULL;
    ferry_status status =
        key ? ferry_fail(FERRY_MISMATCH, "the baseline in %s was made with another %s: %s" ADVICE,
                         name, key, value ? value : "none")
            : FERRY_OK;
    free(value);
    return status;
}

/* A library that this node lacks may be on the others. The run will tell. */
static ferry_status check_objects(const char *name, const ferry_record_set *records)
{
    ferry_strings objects = {0};
    ferry_judge_list_objects(records, &objects);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < objects.count && status == FERRY_OK; i++) {
        const char *path = strchr(objects.items[i], ' ') + 1;
        char *build = ferry_elf_id_of_file(path);
        if (build && !(ferry_starts_with(objects.items[i], build) &&
                       objects.items[i][strlen(build)] == ' ')) {
            status = ferry_fail(FERRY_MISMATCH,
                                "the baseline in %s was made with another build of %s" ADVICE, name,
                                ferry_path_shown(path));
        }
        free(build);
    }
    ferry_strings_free(&objects);
    return status;
}

static ferry_status take_files(const char *name, const json_t *root, ferry_trial *trial)
{
    const json_t *outputs = json_object_get(root, "outputs");
    const json_t *kept = json_object_get(root, "kept");
    const json_t *shared = json_object_get(root, "shared");
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *output = json_array_get(outputs, i);
        *FERRY_APPEND(trial->outputs, trial->output_count) = (ferry_trial_output){
            ferry_strdup(ferry_document_get(output, "name", "")),
            ferry_strdup(ferry_document_get(output, "path", "")),
            json_integer_value(json_object_get(output, "written_ns")), FERRY_TRIAL_DATA};
    }
    for (size_t i = 0; i < json_array_size(shared); i++) {
        const char *path = json_string_value(json_array_get(shared, i));
        ferry_strings_add(&trial->shared, path ? path : "");
    }
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < json_array_size(kept) && status == FERRY_OK; i++) {
        const char *now = ferry_document_get(json_array_get(kept, i), "now", "");
        const char *stated = ferry_document_get(json_object_get(root, "hashes"), now, NULL);
        char *path = ferry_path_from(trial->folder, now);
        ferry_trial_files_add(&trial->kept, ferry_document_get(json_array_get(kept, i), "was", ""),
                              path);
        ferry_hash hash;
        if ((stated || ferry_path_is_file(path)) &&
            (!stated || !ferry_path_is_file(path) || ferry_hash_file(path, &hash) != FERRY_OK ||
             strcmp(hash.hex, stated) != 0)) {
            status = ferry_fail(FERRY_MISMATCH,
                                "the baseline in %s is no longer whole: %s has changed" ADVICE,
                                name, now);
        }
        free(path);
    }
    return status;
}

static ferry_status open_saved(ferry_verify_session *session, const char *name, const char *results,
                               const char *path, json_t **root)
{
    /* Whatever had changed since the baseline was made would count as noise, and excuse a port. */
    if (ferry_setting_is(session->settings, FERRY_SETTING_TOLERANCE, "noise")) {
        return ferry_fail(
            FERRY_INVALID,
            "--tolerance noise needs all runs of the baseline from one verify" ADVICE);
    }
    ferry_status status = ferry_results_borrow(results, &session->baseline_lock);
    if (status == FERRY_OK && !ferry_path_is_file(path)) {
        return ferry_fail(
            FERRY_NOT_FOUND,
            "%s holds no finished baseline\n"
            "  Give --baseline the results of a verify that ran its own, without --shadow.",
            name);
    }
    return status == FERRY_OK ? ferry_document_read(path, FORMAT, VERSION, root) : status;
}

ferry_status ferry_saved_read(ferry_verify_session *session, const json_t *job,
                              ferry_trial *baseline)
{
    const char *name = ferry_setting_text(session->settings, FERRY_SETTING_BASELINE);
    char *results = ferry_path_resolve(name, NULL);
    *baseline = (ferry_trial){.name = FERRY_RESULTS_BASELINE,
                              .kind = FERRY_TRIAL_BASELINE,
                              .folder = ferry_results_run(results, FERRY_RESULTS_BASELINE)};
    char *path = ferry_path_join(baseline->folder, FILE_NAME);
    char *records = ferry_path_join(baseline->folder, "records");
    json_t *root = NULL;
    ferry_status status = open_saved(session, name, results, path, &root);
    if (status == FERRY_OK) {
        status = check_job(name, json_object_get(root, "job"), job);
    }
    if (status == FERRY_OK) {
        status = ferry_record_set_merge(records, &baseline->records);
    }
    if (status == FERRY_OK) {
        status = check_objects(name, &baseline->records);
    }
    if (status == FERRY_OK) {
        baseline->run_folder = ferry_strdup(ferry_document_get(root, "run_folder", ""));
        baseline->end.seconds = json_number_value(json_object_get(root, "seconds"));
        baseline->end.exit_status = (int)ferry_document_number(root, "exit_status");
        baseline->expected_status =
            (int)ferry_setting_count(session->settings, FERRY_SETTING_EXPECT_STATUS);
        status = take_files(name, root, baseline);
    }
    json_decref(root);
    free(records);
    free(path);
    free(results);
    return status;
}

static ferry_status check_piped(const ferry_verify_session *session, const char *hash)
{
    char *path =
        ferry_format("%s/" FERRY_RESULTS_BASELINE "/" PIPED_FILE, session->verdict->saved_baseline);
    ferry_text saved = {0};
    ferry_status status = ferry_path_taken(path)
                              ? ferry_file_read(path, "hash", sizeof(ferry_hash), &saved)
                              : FERRY_OK;
    if (status == FERRY_OK && strcmp(ferry_text_view(&saved), hash) != 0) {
        ferry_verdict_problem(session->verdict, "other-baseline",
                              "the baseline in %s was made with another " STANDARD_INPUT ADVICE,
                              session->verdict->saved_baseline);
    }
    free(saved.data);
    free(path);
    return status;
}

ferry_status ferry_saved_hash_pipe(const ferry_verify_session *session, ferry_hash *hash)
{
    *hash = (ferry_hash){""};
    struct stat about;
    if (!session->feed.spool || fstat(session->feed.spool, &about) != 0 || !about.st_size) {
        return FERRY_OK;
    }
    char *spool = ferry_format("/proc/self/fd/%d", session->feed.spool);
    ferry_status status = ferry_hash_file(spool, hash);
    free(spool);
    return status;
}

ferry_status ferry_saved_note_pipe(const ferry_verify_session *session, const ferry_trial *trial)
{
    ferry_hash hash;
    ferry_status status = ferry_saved_hash_pipe(session, &hash);
    if (status == FERRY_OK && *hash.hex && strcmp(trial->name, FERRY_RESULTS_BASELINE) == 0) {
        char *path = ferry_path_join(trial->folder, PIPED_FILE);
        status = ferry_file_write(path, hash.hex, strlen(hash.hex));
        free(path);
    }
    bool reusing =
        session->verdict->saved_baseline && strcmp(trial->name, FERRY_RESULTS_SWAPPED) == 0;
    return status == FERRY_OK && reusing ? check_piped(session, hash.hex) : status;
}
