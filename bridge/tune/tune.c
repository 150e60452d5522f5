#include "tune/tune.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "base/system/toolkit.h"
#include "compile/tuning/tuning.h"
#include "job/signals.h"
#include "kernel/trailer.h"
#include "program/port_code.h"
#include "tune/gpu.h"
#include "tune/result.h"
#include "tune/tasks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    ferry_launch launch;
    unsigned architecture;
    ferry_tuning tuning;
    bool source_absent; /* so the choices lie beside the kernel file */
    ferry_tune_tasks tasks;
} tuner;

static ferry_status check_request(const ferry_settings *settings, unsigned *architecture)
{
    if (!ferry_setting_count(settings, FERRY_SETTING_TUNE_TIME)) {
        return ferry_fail(FERRY_INVALID, "%s is 0\n  Give 1 or more.",
                          settings->values[FERRY_SETTING_TUNE_TIME].origin);
    }
    const char *lacking = ferry_setting_is(settings, FERRY_SETTING_DEVICE, "cpu")
                              ? "the CPU device's times say nothing of one"
                              : ferry_tune_find_gpu(architecture);
    return lacking ? ferry_fail(FERRY_DRIVER,
                                "no GPU to tune on: %s\n"
                                "  Run ferry tune on a node that has the GPU which the ports are "
                                "for. It needs no Rust there.",
                                lacking)
                   : FERRY_OK;
}

static bool can_write_beside(const char *path)
{
    char *whole = ferry_path_resolve(path, NULL);
    char *folder = ferry_path_parent(whole);
    bool can = access(folder, W_OK) == 0;
    free(folder);
    free(whole);
    return can;
}

/* Away from its source, a kernel file is the only record of the earlier choices. */
static void recall_forms(const ferry_kernel_file *file, ferry_tuning *tuning)
{
    for (const ferry_kernel_port *port = file->ports; port < file->ports + file->port_count;
         port++) {
        for (size_t i = 0; i < port->form_count; i++) {
            ferry_tuning_choice choice = {(char *)port->name, port->forms[i].architecture,
                                          ferry_program_plain_port_code(file, port),
                                          port->forms[i].form};
            ferry_tuning_forget(tuning, &choice);
            ferry_tuning_add(tuning, &choice);
        }
    }
}

/* The kernel file is only known to belong to that folder while one of its sources is there. */
static bool has_source(const ferry_kernel_file *file, const char *tuning)
{
    ferry_strings sources = {0};
    ferry_trailer_sources(file, &sources);
    bool found = false;
    for (size_t i = 0; i < sources.count; i += 2) {
        found |= ferry_path_is_file(sources.items[i]);
    }
    ferry_strings_free(&sources);
    return found && can_write_beside(tuning);
}

static ferry_status read_choices(tuner *self)
{
    ferry_kernel_file *file = &self->launch.kernels;
    const char *path = ferry_trailer_tuning(file, &file->arena);
    if (!file->manifest.version || file->manifest.kernels->foreign) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "%s cannot be tuned, since %s\n"
                          "  Only what ferry build compiles can be.",
                          file->path,
                          file->manifest.version ? "another compiler made its kernels"
                                                 : "it has no manifest");
    }
    if (!can_write_beside(file->path)) {
        return ferry_fail(FERRY_SYSTEM,
                          "cannot put tuned forms in %s, since its folder cannot be written\n"
                          "  Tune a copy.",
                          file->path);
    }
    self->source_absent = !path || !has_source(file, path);
    if (!self->source_absent) {
        return ferry_tuning_read(path, &self->tuning);
    }
    char *beside = ferry_format("%s.tuning", file->path);
    ferry_status status = ferry_tuning_read(beside, &self->tuning);
    recall_forms(file, &self->tuning);
    free(beside);
    return status;
}

/* A search that timed nothing says nothing against an earlier choice. */
static void note_choice(tuner *self, const ferry_tune_task *task, bool repeated)
{
    const json_t *result = repeated ? json_object_get(task->result, "repeated") : task->result;
    const char *form = ferry_document_get(result, "form", NULL);
    ferry_tuning_choice choice = {(char *)task->port->name, self->architecture,
                                  ferry_program_plain_port_code(&self->launch.kernels, task->port),
                                  ferry_ptx_form_plain(task->block)};
    choice.form.repeated = repeated;
    if (json_array_size(json_object_get(task->result, "tried"))) {
        ferry_tuning_forget(&self->tuning, &choice);
    }
    if (form && !ferry_ptx_form_parse(form, &choice.form)) {
        ferry_tuning_add(&self->tuning, &choice);
    }
}

static void ignore(void *context, const char *message)
{
    (void)context, (void)message;
}

/* The file's machine code lacks the new forms. Without ptxas, the driver compiles its PTX. */
static void list_architectures(const ferry_kernel_file *file, ferry_strings *architectures)
{
    ferry_trailer_architectures(file, architectures);
    char *ptxas = NULL;
    ferry_log_hook before = ferry_log_redirect(ignore, NULL);
    bool lacking = architectures->count && ferry_toolkit_find("bin/ptxas", "", &ptxas) != FERRY_OK;
    ferry_log_redirect(before.sink, before.context);
    if (lacking) {
        ferry_warn("there is no ptxas here, so %s loses its machine code\n"
                   "  ferry build --arch puts it back, with that of the tuned forms.",
                   file->path);
        ferry_strings_free(architectures);
        *architectures = (ferry_strings){0};
    }
    free(ptxas);
}

/* Someone may have built it again during the search. */
static ferry_status update_kernel_file(const tuner *self)
{
    const ferry_kernel_file *file = &self->launch.kernels;
    ferry_hash now;
    ferry_status status = ferry_hash_file(file->path, &now);
    if (status == FERRY_OK && strcmp(now.hex, file->hash.hex) != 0) {
        return ferry_fail(FERRY_MISMATCH,
                          "%s has changed during the search, and is left as it is\n"
                          "  ferry build adds the forms that still fit.",
                          file->path);
    }
    bool has_forms = self->tuning.count;
    for (size_t i = 0; i < file->port_count; i++) {
        has_forms |= file->ports[i].form_count > 0;
    }
    if (status != FERRY_OK || !has_forms) {
        return status;
    }
    ferry_strings architectures = {0};
    ferry_text tuned = {0};
    list_architectures(file, &architectures);
    status = ferry_tuning_apply(&self->tuning, file, &architectures, &tuned);
    status = status == FERRY_OK ? ferry_file_write(file->path, tuned.data, tuned.length) : status;
    ferry_strings_free(&architectures);
    free(tuned.data);
    return status;
}

/* The choices are read again, since another ferry tune may have stored its own meanwhile. */
static ferry_status store(tuner *self)
{
    ferry_tuning_free(&self->tuning);
    ferry_status status = read_choices(self);
    for (size_t i = 0; i < self->tasks.count && status == FERRY_OK; i++) {
        note_choice(self, &self->tasks.items[i], false);
        note_choice(self, &self->tasks.items[i], true);
    }
    status = status == FERRY_OK ? ferry_tuning_write(&self->tuning) : status;
    return status == FERRY_OK ? update_kernel_file(self) : status;
}

static void print(tuner *self)
{
    ferry_kernel_file *file = &self->launch.kernels;
    ferry_text text = {0};
    ferry_tune_tasks_describe(&self->tasks, self->architecture, &text);
    if (self->tuning.count) {
        ferry_text_printf(&text, "The forms are in %s, and the choices in %s.\n", file->path,
                          ferry_path_shown(self->tuning.path));
    }
    if (self->tuning.count && self->source_absent) {
        const char *path = ferry_trailer_tuning(file, &file->arena);
        ferry_text_printf(&text,
                          "The source is not here. For later builds, copy the choices to %s.\n",
                          path ? path : "ferry.tuning in its crate");
    }
    const char *json = ferry_setting_text(self->launch.settings, FERRY_SETTING_JSON);
    fputs(text.data, json && ferry_path_is_stream(json) ? stderr : stdout);
    free(text.data);
}

static ferry_status write_json(const tuner *self, const char *path)
{
    json_t *kernels = json_array();
    for (size_t i = 0; i < self->tasks.count; i++) {
        json_array_append(kernels, self->tasks.items[i].result);
    }
    return ferry_document_write(
        json_pack("{ss si so si so so}", "format", FERRY_TUNE_FORMAT, "version", FERRY_TUNE_VERSION,
                  "kernel_file", ferry_document_text(self->launch.kernels.path), "architecture",
                  (int)self->architecture, "choices", ferry_document_text(self->tuning.path),
                  "kernels", kernels),
        path);
}

/* What has been found is kept, whatever becomes of a later search. */
static ferry_status tune(tuner *self, const char *json)
{
    ferry_status searched = FERRY_OK;
    for (size_t i = 0; i < self->tasks.count && searched != FERRY_INTERRUPTED; i++) {
        ferry_tune_task *task = &self->tasks.items[i];
        ferry_log("tuning %s (%zu of %zu)", task->port->name, i + 1, self->tasks.count);
        ferry_status status = ferry_tune_task_run(&self->launch, &self->tasks, task);
        searched = status == FERRY_OK ? searched : status;
    }
    ferry_status status = store(self);
    if (status == FERRY_OK) {
        print(self);
        status = json ? write_json(self, json) : FERRY_OK;
    }
    return status == FERRY_OK ? searched : status;
}

int ferry_tune(const ferry_settings *settings)
{
    tuner self = {0};
    const char *json = ferry_setting_text(settings, FERRY_SETTING_JSON);
    ferry_signals_hold();
    ferry_status status = check_request(settings, &self.architecture);
    if (status == FERRY_OK && json && ferry_document_is_foreign(json, FERRY_TUNE_FORMAT)) {
        status = ferry_file_check_ours(json, "tune", FERRY_DOCUMENT_MARK(FERRY_TUNE_FORMAT));
    }
    status = status == FERRY_OK ? ferry_launch_prepare(settings, &self.launch) : status;
    status = status == FERRY_OK ? read_choices(&self) : status;
    status = status == FERRY_OK ? ferry_tune_tasks_find(&self.launch, &self.tasks) : status;
    status = status == FERRY_OK ? tune(&self, json) : status;
    ferry_tune_tasks_free(&self.tasks);
    ferry_tuning_free(&self.tuning);
    ferry_launch_free(&self.launch);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}
