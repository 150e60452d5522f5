#include "migrate/migrate.h"

#include "base/file.h"
#include "base/log.h"
#include "job/signals.h"
#include "migrate/migration.h"
#include "report/report.h"
#include "verify/request.h"

#include <stdlib.h>
#include <string.h>

ferry_migration_kernel *ferry_migration_find(ferry_migration *self, const char *symbol)
{
    for (size_t i = 0; i < self->count; i++) {
        if (strcmp(self->kernels[i].seen->symbol, symbol) == 0) {
            return &self->kernels[i];
        }
    }
    return NULL;
}

static void list_kernels(ferry_migration *self)
{
    ferry_usage_add_up(&self->records, &self->usage);
    for (size_t i = 0; i < self->usage.count; i++) {
        if (self->usage.kernels[i].launches) {
            FERRY_APPEND(self->kernels, self->count)->seen = &self->usage.kernels[i];
        }
    }
    for (size_t i = 0; i < self->records.count; i++) {
        const ferry_record *record = &self->records.records[i];
        for (size_t j = 0; j < record->kernel_count; j++) {
            ferry_migration_kernel *kernel = ferry_migration_find(self, record->kernels[j].symbol);
            if (kernel && record->kernels[j].launches && !kernel->program) {
                kernel->program = record->program;
                kernel->rank = record->rank;
            }
        }
    }
}

ferry_status ferry_migration_profile(ferry_migration *self)
{
    ferry_step step = {
        .command = FERRY_COMMAND_PROFILE, .title = "the job, as it is", .depends = ""};
    ferry_status status = ferry_step_run(&self->steps, &step);
    if (status == FERRY_OK && step.exit_status) {
        status = ferry_step_fail(&step);
    }
    if (status == FERRY_OK) {
        status = ferry_record_set_read(step.results, &self->records);
    }
    if (status != FERRY_OK) {
        ferry_step_forget(&self->steps, &step);
    }
    self->profile = ferry_strdup(step.results);
    ferry_step_free(&step);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_strings_add(&self->steps.results, self->profile);
    list_kernels(self);
    return self->count ? FERRY_OK
                       : ferry_fail(FERRY_NOT_FOUND,
                                    "the job launched no kernel\n  Give it an input with work to "
                                    "do. What it printed is in %s.log.",
                                    self->profile);
}

/* An earlier pass must not outlive a migration that fails. */
static ferry_status remove_earlier_report(const ferry_settings *settings)
{
    const char *path = ferry_setting_text(settings, FERRY_SETTING_JSON);
    if (!path) {
        return FERRY_OK;
    }
    ferry_status status =
        ferry_file_check_ours(path, "migrate", FERRY_DOCUMENT_MARK(FERRY_REPORT_FORMAT));
    return status == FERRY_OK ? ferry_file_remove_regular(path) : status;
}

static void release(ferry_migration *self)
{
    for (size_t i = 0; i < self->count; i++) {
        ferry_strings_free(&self->kernels[i].left);
    }
    ferry_strings_free(&self->remarks);
    ferry_strings_free(&self->problems);
    ferry_arena_free(&self->arena);
    free(self->code);
    free(self->kernel_file);
    json_decref(self->state);
    free(self->kernels);
    ferry_usage_free(&self->usage);
    ferry_record_set_free(&self->records);
    free(self->profile);
}

int ferry_migrate(const ferry_settings *settings)
{
    static ferry_status (*const stages[])(ferry_migration *) = {
        ferry_migration_profile, ferry_migration_port, ferry_migration_verify, ferry_migration_tune,
        ferry_migration_probe};
    ferry_migration self = {.settings = settings,
                            .crate = ferry_setting_text(settings, FERRY_SETTING_CRATE)};
    ferry_signals_hold();
    ferry_status status = remove_earlier_report(settings);
    status = status == FERRY_OK ? ferry_request_check_text(settings) : status;
    if (status == FERRY_OK) {
        status = ferry_steps_open(settings, &self.steps);
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(stages) && status == FERRY_OK; i++) {
        status = stages[i](&self);
    }
    int exit_status = status == FERRY_OK ? ferry_migration_conclude(&self) : FERRY_EXIT_TROUBLE;
    if (ferry_signals_stop()) {
        ferry_log("the migration was stopped\n  The same command goes on with it.");
        exit_status = FERRY_EXIT_TROUBLE;
    }
    ferry_steps_close(&self.steps, status == FERRY_OK && !ferry_signals_stop());
    release(&self);
    return exit_status;
}
