/* The stage that translates and builds. */
#include "base/hash.h"
#include "base/wording.h"
#include "kernel/selection.h"
#include "kernel/signature.h"
#include "migrate/migration.h"
#include "port/crate/state.h"

#include <stdlib.h>
#include <string.h>

/* A person may have written a port, or renamed one, so the kernel file tells which there are. */
static const char *find_port(ferry_migration *self, const ferry_kernel_file *file,
                             const ferry_migration_kernel *kernel)
{
    ferry_signature signature;
    ferry_signature_parse(kernel->seen->symbol, &signature);
    const char *name = NULL;
    for (size_t i = 0; i < file->port_count && !name; i++) {
        if (ferry_signature_matches(&signature, file->ports[i].target)) {
            name = ferry_arena_strndup(&self->arena, file->ports[i].name, SIZE_MAX);
        }
    }
    ferry_signature_free(&signature);
    return name;
}

ferry_status ferry_migration_read_crate(ferry_migration *self)
{
    json_decref(self->state);
    self->state = NULL;
    ferry_status status = ferry_port_state_read(self->crate, &self->state);
    bool built = json_is_true(json_object_get(self->state, "built"));
    ferry_kernel_file file = {0};
    ferry_hash hash = {0};
    if (status == FERRY_OK && built) {
        status = ferry_kernel_file_read(self->kernel_file, &file);
    }
    if (status == FERRY_OK && built) {
        status = ferry_hash_file(self->kernel_file, &hash);
    }
    ferry_strings selected = {0};
    if (status == FERRY_OK && built) {
        status = ferry_selection_choose(self->settings, &file, &selected);
    }
    for (size_t i = 0; i < self->count && status == FERRY_OK; i++) {
        ferry_migration_kernel *kernel = &self->kernels[i];
        kernel->entry = ferry_port_state_kernel(self->state, kernel->seen->symbol, NULL);
        kernel->port = find_port(self, &file, kernel);
        kernel->left_out = kernel->port && !ferry_strings_contain(&selected, kernel->port);
    }
    ferry_strings_free(&selected);
    free(self->code);
    self->code = ferry_format("%s %s", hash.hex, self->profile);
    ferry_kernel_file_free(&file);
    return status;
}

/* Consumes the step. Exit status 1 tells of stubs, which the table lists. */
static ferry_status run(ferry_migration *self, ferry_step *step)
{
    step->command = FERRY_COMMAND_PORT;
    ferry_strings_printf(&step->words, "--profile=%s", self->profile);
    ferry_status status = ferry_step_run(&self->steps, step);
    if (status == FERRY_OK && step->exit_status > 1) {
        status = ferry_step_fail(step);
    }
    ferry_step_free(step);
    return status == FERRY_OK ? ferry_migration_read_crate(self) : status;
}

ferry_status ferry_migration_port(ferry_migration *self)
{
    self->kernel_file = ferry_port_kernel_file(self->crate, NULL);
    char *title = ferry_format("%zu kernel%s to %s", self->count, ferry_wording_plural(self->count),
                               self->crate);
    ferry_step step = {.title = title};
    ferry_strings_add(&step.words, self->kernels[0].program);
    ferry_status status = run(self, &step);
    for (size_t i = 0; i < self->count; i++) {
        ferry_migration_kernel *kernel = &self->kernels[i];
        kernel->chosen = kernel->port && !kernel->left_out;
    }
    free(title);
    return status;
}

ferry_status ferry_migration_port_again(ferry_migration *self, ferry_migration_kernel **kernels,
                                        size_t count)
{
    char *title = ferry_format("%zu kernel%s again, with fewer assumptions", count,
                               ferry_wording_plural(count));
    ferry_step step = {.title = title};
    ferry_strings_add(&step.words, self->kernels[0].program);
    for (size_t i = 0; i < count; i++) {
        ferry_strings_add(&step.words, kernels[i]->seen->symbol);
    }
    ferry_strings_add(&step.words, "--assume-less");
    ferry_status status = run(self, &step);
    for (size_t i = 0; i < self->count; i++) {
        self->kernels[i].chosen &= self->kernels[i].port != NULL;
    }
    free(title);
    return status;
}

size_t ferry_migration_select(const ferry_migration *self, ferry_strings *words)
{
    ferry_strings_printf(words, "--kernels=%s", self->kernel_file);
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->kernels[i].chosen) {
            ferry_strings_printf(words, "--only=%s", self->kernels[i].port);
            count++;
        }
    }
    return count;
}
