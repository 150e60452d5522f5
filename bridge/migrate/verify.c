/* The stage that shadows the job. A verify is a pass only if all of its ports are, but for those
 * whose kernels change nothing. So one that the launch checks refuse, or that panics, is translated
 * again with fewer assumptions; any other that fails is set aside; and the rest are verified again.
 */
#include "base/path.h"
#include "base/wording.h"
#include "migrate/migration.h"
#include "port/crate/state.h"
#include "verify/request.h"

#include <stdlib.h>

/* A kernel with float atomics differs from itself. Any other must still be bit-identical. */
void ferry_migration_add_judging(const ferry_migration *self, ferry_strings *words)
{
    static const ferry_setting ids[] = {FERRY_SETTING_TOLERANCE, FERRY_SETTING_ABS,
                                        FERRY_SETTING_REL, FERRY_SETTING_ULP,
                                        FERRY_SETTING_REL_TO_MAX};
    bool given = false;
    for (size_t i = 0; i < FERRY_COUNT_OF(ids); i++) {
        given |= ferry_setting_given(self->settings, ids[i]);
    }
    if (!given) {
        ferry_strings_add(words, "--tolerance=noise");
    }
}

static bool can_assume_less(const ferry_migration_kernel *kernel)
{
    const char *caution = ferry_document_get(kernel->entry, "caution", NULL);
    return caution && ferry_port_caution_named(caution) + 1 < FERRY_PORT_STUB &&
           !json_is_true(json_object_get(kernel->entry, "edited"));
}

typedef enum {
    KEEP,
    RETRY,
    SET_ASIDE,
    DIFFERS
} decision;

static decision decide(ferry_migration_kernel *kernel, const json_t *verdict)
{
    const json_t *found =
        ferry_document_find(json_object_get(verdict, "kernels"), "name", kernel->port);
    const json_t *first = json_object_get(json_object_get(found, "shadow"), "first_divergence");
    /* No other translation would mend any other refusal. */
    bool misfit =
        ferry_document_get(first, "panic", NULL) || json_is_true(json_object_get(found, "misfit"));
    if (misfit && can_assume_less(kernel)) {
        return RETRY;
    }
    bool troubled = false;
    FERRY_EACH (problem, json_object_get(verdict, "problems")) {
        if (ferry_document_says(problem, "port", kernel->port)) {
            ferry_strings_add(&kernel->left, ferry_document_get(problem, "text", ""));
            troubled = true;
        }
    }
    if (json_is_object(first)) {
        return DIFFERS;
    }
    return troubled ? SET_ASIDE : KEEP;
}

/* `again` tells whether another round can get further. */
static ferry_status sort_out(ferry_migration *self, const json_t *verdict, bool *again)
{
    ferry_migration_kernel **retried = NULL;
    size_t count = 0;
    *again = false;
    for (size_t i = 0; i < self->count; i++) {
        ferry_migration_kernel *kernel = &self->kernels[i];
        decision made = kernel->chosen ? decide(kernel, verdict) : KEEP;
        if (made == RETRY) {
            *FERRY_APPEND(retried, count) = kernel;
        }
        self->differs |= made == DIFFERS;
        kernel->chosen &= made == KEEP || made == RETRY;
        *again |= made != KEEP;
    }
    ferry_status status = count ? ferry_migration_port_again(self, retried, count) : FERRY_OK;
    free(retried);
    return status;
}

/* A job that restarts from its own checkpoint may launch other kernels than its profile did. */
static ferry_status note_unprofiled(ferry_migration *self, const char *results)
{
    char *folder = ferry_path_join(results, FERRY_STEP_SHADOW_RECORDS);
    ferry_record_set set = {0};
    ferry_status status = ferry_record_set_merge(folder, &set);
    for (size_t i = 0; i < set.count; i++) {
        for (size_t j = 0; j < set.records[i].kernel_count; j++) {
            const ferry_record_kernel *seen = &set.records[i].kernels[j];
            if (seen->launches && !ferry_migration_find(self, seen->symbol)) {
                char *problem = ferry_format("%s ran in a later run of the job, and not in its "
                                             "profile: give each run the same start",
                                             seen->name);
                ferry_strings_add_once(&self->problems, problem);
                free(problem);
            }
        }
    }
    ferry_record_set_free(&set);
    free(folder);
    return status;
}

/* `verdict` stays NULL if no port is chosen. */
static ferry_status verify(ferry_migration *self, bool shadow, json_t **verdict)
{
    ferry_step step = {.command = FERRY_COMMAND_VERIFY, .depends = self->code};
    size_t count = ferry_migration_select(self, &step.words);
    char *title = ferry_format("%zu port%s, %s", count, ferry_wording_plural(count),
                               shadow ? "launch by launch" : "by the job's outputs");
    step.title = title;
    ferry_strings_add(&step.words, shadow ? "--shadow" : "--outputs-only");
    ferry_strings_add(&step.words, "--on-refusal=original");
    ferry_migration_add_judging(self, &step.words);
    step.unsampled = !shadow;
    ferry_status status = count ? ferry_step_run(&self->steps, &step) : FERRY_OK;
    if (count && status == FERRY_OK) {
        status = ferry_step_read_verdict(&step, verdict);
        ferry_strings_add(&self->steps.results, step.results);
    }
    if (count && status == FERRY_OK && !*verdict) {
        status = ferry_step_fail(&step);
    }
    if (count && shadow && status == FERRY_OK) {
        status = note_unprofiled(self, step.results);
    }
    if (count && status != FERRY_OK) {
        ferry_step_forget(&self->steps, &step);
    }
    ferry_step_free(&step);
    free(title);
    return status;
}

/* A failure that no port can be blamed for stands against all. */
static void give_up(ferry_migration *self, const json_t *verdict)
{
    self->differs |= ferry_document_says(verdict, "verdict", "differs");
    FERRY_EACH (problem, json_object_get(verdict, "problems")) {
        ferry_strings_add(&self->problems, ferry_document_get(problem, "text", ""));
    }
    ferry_strings_printf(&self->problems, "ferry verify says \"%s\": see %s.log",
                         ferry_document_get(verdict, "verdict", "trouble"),
                         self->steps.results.items[self->steps.results.count - 1]);
    for (size_t i = 0; i < self->count; i++) {
        self->kernels[i].chosen = false;
    }
}

static void leave_out_excused(ferry_migration *self, const json_t *verdict)
{
    for (size_t i = 0; i < self->count; i++) {
        ferry_migration_kernel *kernel = &self->kernels[i];
        const json_t *found =
            kernel->chosen
                ? ferry_document_find(json_object_get(verdict, "kernels"), "name", kernel->port)
                : NULL;
        if (ferry_document_says(found, "state", "excused") &&
            ferry_document_number(found, "launches") > 0) {
            kernel->chosen = false;
            kernel->excused = true;
        }
    }
}

ferry_status ferry_migration_verify(ferry_migration *self)
{
    ferry_status status = FERRY_OK;
    for (bool again = true; again && status == FERRY_OK;) {
        json_t *verdict = NULL;
        status = verify(self, true, &verdict);
        again = false;
        leave_out_excused(self, verdict);
        if (verdict && !ferry_document_says(verdict, "verdict", "match")) {
            status = sort_out(self, verdict, &again);
            if (json_is_true(json_object_get(verdict, "only_idle"))) {
                again = false; /* the others have passed */
            } else if (!again) {
                give_up(self, verdict);
            }
        }
        json_decref(verdict);
    }
    json_t *verdict = NULL;
    if (status == FERRY_OK && ferry_request_names_outputs(self->settings)) {
        status = verify(self, false, &verdict);
    }
    if (verdict && !ferry_document_says(verdict, "verdict", "match")) {
        give_up(self, verdict);
    }
    json_decref(verdict);
    return status;
}
