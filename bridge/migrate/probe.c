/* The stage that looks beyond the job's own input: it captures a launch of each port that has
 * passed, compares the kernels on variations of it, and tries to prove them equal on it. */
#include "base/path.h"
#include "base/system/process.h"
#include "base/wording.h"
#include "migrate/migration.h"

#include <stdlib.h>

/* Larger launches make captures of gigabytes, and take the prover and the CPU device minutes. */
#define MOST_THREADS (1 << 20)

#define VARIATIONS "64"
#define PROOF_SECONDS "10"

/* Of its first launch, which is the one that is captured. */
static double threads_of(const ferry_record_kernel *seen)
{
    unsigned grid[3] = {0}, block[3] = {0};
    if (seen->shape_count) {
        ferry_record_shape_sizes(&seen->shapes[0], grid, block);
    }
    return (double)grid[0] * grid[1] * grid[2] * block[0] * block[1] * block[2];
}

/* Gives the number of kernels. */
static size_t ask_for_captures(const ferry_migration *self, const bool *wanted,
                               ferry_strings *words)
{
    ferry_strings ranks = {0};
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) {
        const ferry_migration_kernel *kernel = &self->kernels[i];
        if (wanted[i]) {
            ferry_strings_printf(words, "--kernel=%s", kernel->seen->symbol);
            count++;
        }
        char *rank = ferry_format("%d", kernel->rank);
        if (wanted[i] && kernel->rank >= 0) {
            ferry_strings_add_once(&ranks, rank);
        }
        free(rank);
    }
    ferry_text list = {0};
    for (size_t i = 0; i < ranks.count; i++) {
        ferry_text_printf(&list, "%s%s", i ? "," : "--ranks=", ranks.items[i]);
    }
    if (ranks.count) {
        ferry_strings_add(words, list.data);
    }
    free(list.data);
    ferry_strings_free(&ranks);
    return count;
}

ferry_status ferry_migration_capture(ferry_migration *self, const bool *wanted, const char *depends,
                                     const char *folder)
{
    ferry_step step = {.command = FERRY_COMMAND_CAPTURE, .depends = depends};
    size_t count = ask_for_captures(self, wanted, &step.words);
    char *title =
        ferry_format("the first launch of %zu kernel%s", count, ferry_wording_plural(count));
    step.title = title;
    ferry_strings_printf(&step.words, "--out=%s", folder);
    ferry_status status = count ? ferry_step_run(&self->steps, &step) : FERRY_OK;
    if (status == FERRY_OK && step.exit_status) {
        ferry_strings_printf(&self->remarks, "some launches could not be captured: see %s",
                             step.log);
    }
    ferry_step_free(&step);
    free(title);
    return status;
}

/* Sets aside the kernels whose launches are too large. `folder` stays NULL if nothing was captured.
 */
static ferry_status capture(ferry_migration *self, char **folder)
{
    bool *wanted = ferry_alloc(self->count, sizeof *wanted);
    bool any = false;
    for (size_t i = 0; i < self->count; i++) {
        ferry_migration_kernel *kernel = &self->kernels[i];
        if (kernel->chosen && threads_of(kernel->seen) > MOST_THREADS) {
            kernel->chosen = false;
            ferry_strings_printf(&kernel->left,
                                 "to vary and prove it, migrate an input that gives it at most %s "
                                 "threads",
                                 ferry_grouped(MOST_THREADS).digits);
        }
        any |= wanted[i] = kernel->chosen;
    }
    char *captures = ferry_format("%s-captures", self->profile);
    ferry_status status = ferry_migration_capture(self, wanted, self->code, captures);
    *folder = any && ferry_path_is_folder(captures) ? ferry_strdup(captures) : NULL;
    free(captures);
    free(wanted);
    return status;
}

bool ferry_migration_has_gpu(const ferry_migration *self)
{
    if (ferry_setting_is(self->settings, FERRY_SETTING_DEVICE, "cpu")) {
        return false;
    }
    ferry_text printed = {0};
    int exit_status = 1;
    ferry_process_run(&(ferry_process){.argv = (char *[]){self->steps.ferry, "doctor", "gpu", NULL},
                                       .output = &printed,
                                       .merge_errors = true},
                      &exit_status);
    free(printed.data);
    return !exit_status;
}

/* A racy port can agree in every launch that is compared. */
static ferry_status note_races(ferry_migration *self, const ferry_step *step)
{
    json_t *verdict = NULL;
    ferry_status status = ferry_step_read_verdict(step, &verdict);
    FERRY_EACH (capture, json_object_get(verdict, "captures")) {
        const json_t *proof = json_object_get(capture, "proof");
        const char *place = ferry_document_get(proof, "place", "");
        if (json_is_true(json_object_get(proof, "port_races"))) {
            ferry_strings_printf(&self->problems, "%s has a race that the C++ has not: %s, in %s",
                                 ferry_document_get(capture, "kernel", ""),
                                 ferry_document_get(proof, "reason", ""), place);
        }
    }
    json_decref(verdict);
    return status;
}

/* Consumes the step. What it cannot decide is no trouble: the shadow's verdict stands. */
static ferry_status examine(ferry_migration *self, const char *captures, ferry_step *step)
{
    step->depends = self->code;
    ferry_migration_select(self, &step->words);
    ferry_strings_add(&step->words, captures);
    ferry_status status = ferry_step_run(&self->steps, step);
    if (status == FERRY_OK && step->exit_status == FERRY_EXIT_TROUBLE) {
        ferry_strings_printf(&self->remarks, "ferry %s could not decide on every kernel: see %s",
                             ferry_command_of(step->command)->name, step->log);
    }
    if (status == FERRY_OK && step->results && ferry_path_is_folder(step->results)) {
        ferry_strings_add(&self->steps.results, step->results);
        status = note_races(self, step);
    }
    self->differs |= status == FERRY_OK && step->exit_status == FERRY_EXIT_DIFFERS;
    ferry_step_free(step);
    return status;
}

ferry_status ferry_migration_probe(ferry_migration *self)
{
    const char *variations = ferry_setting_given(self->settings, FERRY_SETTING_VARY)
                                 ? ferry_setting_text(self->settings, FERRY_SETTING_VARY)
                                 : VARIATIONS;
    char *captures = NULL;
    ferry_status status = capture(self, &captures);
    if (status == FERRY_OK && captures) {
        ferry_strings_add(&self->remarks, "Varied and proved are of a kernel's first launch: other "
                                          "floats, with the same sizes and integers.");
        char *title = ferry_format("%s variations of each", variations);
        ferry_step step = {.command = FERRY_COMMAND_REPLAY, .title = title};
        ferry_strings_printf(&step.words, "--vary=%s", variations);
        ferry_strings_printf(&step.words, "--device=%s",
                             ferry_migration_has_gpu(self) ? "gpu" : "cpu");
        ferry_migration_add_judging(self, &step.words);
        status = examine(self, captures, &step);
        free(title);
    }
    if (status == FERRY_OK && captures) {
        ferry_step step = {.command = FERRY_COMMAND_PROVE, .title = "each, for all float data"};
        ferry_strings_add(&step.words, "--time-limit=" PROOF_SECONDS);
        status = examine(self, captures, &step);
    }
    free(captures);
    return status;
}
