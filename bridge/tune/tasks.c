#include "tune/tasks.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "base/system/scratch.h"
#include "kernel/signature.h"
#include "protocol/replay.h"
#include "record/capture.h"
#include "replay/recorded_run.h"
#include "replay/replay.h"
#include "tune/result.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define REPEATED "  repeated"

static void add_capture(const ferry_kernel_port *port, const ferry_capture_file *file,
                        ferry_tune_tasks *tasks)
{
    ferry_tune_task *task = tasks->items;
    while (
        task && task < tasks->items + tasks->count &&
        (task->port != port || memcmp(task->block, file->capture.block, sizeof task->block) != 0)) {
        task++;
    }
    if (!task || task == tasks->items + tasks->count) {
        task = FERRY_APPEND(tasks->items, tasks->count);
        task->port = port;
        memcpy(task->block, file->capture.block, sizeof task->block);
    }
    ferry_strings_add(&task->captures, file->path);
}

static ferry_status sort_capture(const ferry_launch *launch, const char *path,
                                 ferry_tune_tasks *tasks)
{
    ferry_capture_file file;
    ferry_status status = ferry_capture_open(path, &file);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_signature kernel;
    ferry_signature_parse(file.capture.symbol, &kernel);
    bool ported = false;
    for (size_t i = 0; i < launch->kernels.port_count; i++) {
        const ferry_kernel_port *port = &launch->kernels.ports[i];
        bool stands_in = ferry_signature_matches(&kernel, port->target);
        if (stands_in && ferry_strings_contain(&launch->selected, port->name)) {
            add_capture(port, &file, tasks);
        }
        ported |= stands_in;
    }
    if (!ported && !ferry_setting_given(launch->settings, FERRY_SETTING_ONLY)) {
        ferry_warn("%s is left out: %s has no port of %s", path, launch->kernels.path, kernel.name);
    }
    ferry_signature_free(&kernel);
    ferry_capture_close(&file);
    return FERRY_OK;
}

ferry_status ferry_tune_tasks_find(const ferry_launch *launch, ferry_tune_tasks *tasks)
{
    ferry_strings paths = {0};
    ferry_status status = ferry_replay_list_captures(&launch->settings->operands, &paths);
    for (size_t i = 0; i < paths.count && status == FERRY_OK; i++) {
        status = sort_capture(launch, paths.items[i], tasks);
    }
    ferry_strings_free(&paths);
    if (status == FERRY_OK && !tasks->count) {
        return ferry_fail(FERRY_NOT_FOUND,
                          "no capture is of a selected port of %s, so there is nothing to tune\n"
                          "  ferry capture makes them.",
                          launch->kernels.path);
    }
    return status;
}

void ferry_tune_tasks_free(ferry_tune_tasks *tasks)
{
    for (size_t i = 0; i < tasks->count; i++) {
        ferry_strings_free(&tasks->items[i].captures);
        json_decref(tasks->items[i].result);
    }
    free(tasks->items);
}

static ferry_status read_result(const ferry_trial *trial, ferry_tune_task *task)
{
    if (trial->end.exit_status) {
        return ferry_fail(FERRY_FAILED, "cannot tune %s: its search ended with exit status %d",
                          task->port->name, trial->end.exit_status);
    }
    char *path = ferry_path_join(trial->folder, FERRY_TUNE_RESULT);
    json_t *document = NULL;
    ferry_status status =
        ferry_document_read(path, FERRY_TUNE_RESULT_FORMAT, FERRY_TUNE_VERSION, &document);
    if (status == FERRY_OK) {
        task->result = json_pack("{ss so}", "port", task->port->name, "captures",
                                 ferry_document_list(&task->captures));
        json_object_update(task->result, json_object_get(document, "result"));
    }
    json_decref(document);
    free(path);
    return status;
}

ferry_status ferry_tune_task_run(const ferry_launch *launch, const ferry_tune_tasks *tasks,
                                 ferry_tune_task *task)
{
    char *folder;
    if (ferry_scratch_make(&folder) != FERRY_OK) {
        return FERRY_SYSTEM;
    }
    double shares = 0;
    for (size_t i = 0; i < tasks->count; i++) {
        shares += tasks->items[i].port == task->port;
    }
    ferry_strings arguments = {0};
    ferry_strings_printf(&arguments, "%.3f",
                         (double)ferry_setting_count(launch->settings, FERRY_SETTING_TUNE_TIME) /
                             shares);
    for (size_t i = 0; i < task->captures.count; i++) {
        ferry_strings_add(&arguments, task->captures.items[i]);
    }
    ferry_launch one = *launch;
    one.selected = (ferry_strings){(char *[]){(char *)task->port->name, NULL}, 1};
    ferry_trial trial = {0};
    ferry_status status =
        ferry_replay_run_part(&one, FERRY_LAUNCH_BARE, folder, "search", FERRY_TUNE_PART,
                              (const char *const *)arguments.items, &trial);
    status = status == FERRY_OK ? read_result(&trial, task) : status;
    ferry_scratch_remove(trial.folder);
    ferry_scratch_remove(folder);
    ferry_trial_free(&trial);
    ferry_strings_free(&arguments);
    free(folder);
    return status;
}

static void describe_task(const char *name, const json_t *result, int width, ferry_text *text)
{
    const char *form = ferry_document_get(result, "form", NULL);
    double original = ferry_document_number(result, "original_us");
    double plain = ferry_document_number(result, "plain_us");
    ferry_text_printf(text, "  %-*s", width, name);
    if (original > 0) {
        double tuned = form ? ferry_document_number(result, "tuned_us") : plain;
        ferry_text_printf(text, " %10.1f %10.1f %10.1f %9.2f  ", original, plain, tuned,
                          tuned / original);
    } else {
        ferry_text_printf(text, " %10s %10s %10s %9s  ", "-", "-", "-", "-");
    }
    ferry_text_printf(text, "%s%s\n", form ? "" : "plain, since ",
                      form ? form : ferry_document_get(result, "reason", ""));
}

void ferry_tune_tasks_describe(const ferry_tune_tasks *tasks, unsigned architecture,
                               ferry_text *text)
{
    size_t tuned = 0;
    int width = strlen(REPEATED);
    for (const ferry_tune_task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        int length = (int)strlen(task->port->name);
        width = length > width ? length : width;
        tuned += ferry_document_get(task->result, "form", NULL) ||
                 ferry_document_get(json_object_get(task->result, "repeated"), "form", NULL);
    }
    ferry_text_printf(text, "%s  %zu of %zu on sm_%u, with the same bits\n",
                      tuned ? "TUNED" : "NO GAIN", tuned, tasks->count, architecture);
    ferry_text_printf(text, "  %-*s %10s %10s %10s %9s  form\n", width, "port", "C++ us",
                      "plain us", "tuned us", "over C++");
    for (const ferry_tune_task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        if (task->result) {
            describe_task(task->port->name, task->result, width, text);
        }
        if (json_object_get(task->result, "repeated")) {
            describe_task(REPEATED, json_object_get(task->result, "repeated"), width, text);
        }
    }
}
