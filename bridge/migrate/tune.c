/* The stage that tunes the ports which have passed, if there is a GPU here. A tuned port is other
 * code, so all are then verified again. */
#include "base/file.h"
#include "base/path.h"
#include "base/wording.h"
#include "kernel/kernel_file.h"
#include "migrate/migration.h"
#include "record/capture.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LEAST_SHARE 0.01 /* of the job's GPU time */

static bool has_forms(const ferry_kernel_file *file, const char *port)
{
    bool found = false;
    for (size_t i = 0; i < file->port_count; i++) {
        found |= strcmp(file->ports[i].name, port) == 0 && file->ports[i].form_count;
    }
    return found;
}

/* A port that has been tuned keeps its form, so that a second migration gives the same code. */
static ferry_status choose(const ferry_migration *self, bool *wanted, size_t *count)
{
    ferry_kernel_file file;
    ferry_status status = ferry_kernel_file_read(self->kernel_file, &file);
    if (status != FERRY_OK) {
        return status;
    }
    double total = 0;
    for (size_t i = 0; i < self->count; i++) {
        total += (double)self->kernels[i].seen->cpp_ns;
    }
    for (size_t i = 0; i < self->count; i++) {
        const ferry_migration_kernel *kernel = &self->kernels[i];
        wanted[i] = kernel->chosen && (double)kernel->seen->cpp_ns >= LEAST_SHARE * total &&
                    !has_forms(&file, kernel->port);
        *count += wanted[i];
    }
    ferry_kernel_file_free(&file);
    return FERRY_OK;
}

/* They can take gigabytes. */
static void remove_captures(const char *folder)
{
    ferry_strings names = {0};
    ferry_folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = ferry_path_join(folder, names.items[i]);
        if (ferry_ends_with(path, FERRY_CAPTURE_SUFFIX)) {
            unlink(path);
        }
        free(path);
    }
    ferry_strings_free(&names);
    rmdir(folder);
}

/* A port that cannot be tuned has still passed. */
static ferry_status tune(ferry_migration *self, const char *captures, size_t count)
{
    char *title = ferry_format("%zu port%s", count, ferry_wording_plural(count));
    ferry_step step = {.command = FERRY_COMMAND_TUNE, .title = title};
    ferry_migration_select(self, &step.words);
    ferry_strings_add(&step.words, captures);
    ferry_status status = ferry_step_run(&self->steps, &step);
    if (status == FERRY_OK) {
        ferry_strings_printf(&self->remarks,
                             step.exit_status ? "some ports could not be tuned: see %s"
                                              : "What tuning has gained is in %s.",
                             step.log);
    }
    ferry_step_free(&step);
    free(title);
    return status;
}

ferry_status ferry_migration_tune(ferry_migration *self)
{
    bool any = false;
    for (size_t i = 0; i < self->count; i++) {
        any |= self->kernels[i].chosen;
    }
    if (!any || ferry_setting_on(self->settings, FERRY_SETTING_NO_TUNE) ||
        !ferry_migration_has_gpu(self)) {
        return FERRY_OK;
    }
    bool *wanted = ferry_alloc(self->count, sizeof *wanted);
    size_t count = 0;
    char *captures = ferry_format("%s-tuning", self->profile);
    char *before = ferry_strdup(self->code);
    ferry_status status = choose(self, wanted, &count);
    if (status == FERRY_OK) {
        status = ferry_migration_capture(self, wanted, NULL, captures);
    }
    if (status == FERRY_OK && ferry_path_is_folder(captures)) {
        status = tune(self, captures, count);
    }
    remove_captures(captures);
    status = status == FERRY_OK ? ferry_migration_read_crate(self) : status;
    if (status == FERRY_OK && strcmp(before, self->code) != 0) {
        status = ferry_migration_verify(self);
    }
    free(before);
    free(captures);
    free(wanted);
    return status;
}
