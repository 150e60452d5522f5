#include "verify/enter.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "evidence/forms.h"
#include "evidence/gather.h"
#include "evidence/lock.h"
#include "guard/results.h"
#include "job/launch.h"
#include "verify/request.h"
#include "verify/verdict/output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void keep_message(void *text, const char *message)
{
    ((ferry_text *)text)->length = 0;
    ferry_text_append(text, message, strcspn(message, "\n"));
}

static void note_standing(const ferry_ledger *all, ferry_verdict *verdict)
{
    ferry_strings told = {0};
    for (size_t i = 0; i < verdict->evidence.count; i++) {
        const ferry_evidence *entry = &verdict->evidence.entries[i];
        if (entry->outcome != FERRY_OUTCOME_MATCH || ferry_strings_contain(&told, entry->port)) {
            continue;
        }
        ferry_evidence_subject subject = ferry_evidence_subject_of(entry);
        const ferry_evidence *difference = ferry_ledger_judge(all, &subject).difference;
        if (difference) {
            ferry_text text = {0};
            ferry_evidence_describe(difference, &text);
            ferry_verdict_answer(verdict, "earlier", "a difference of %s still stands: %s",
                                 entry->port, text.data);
            ferry_strings_add(&told, entry->port);
            free(text.data);
        }
    }
    ferry_strings_free(&told);
}

void ferry_enter_verdict(const ferry_settings *settings, json_t *encoded,
                         const ferry_record_set *records, ferry_verdict *verdict)
{
    ferry_evidence_run run = {encoded, records, ferry_path_shown(verdict->results),
                              ferry_document_get(encoded, "time", ""), false};
    ferry_evidence_gather(&run, &verdict->evidence);
    if (ferry_verdict_exit_status(verdict) == FERRY_EXIT_MATCH &&
        !ferry_ledger_passes(&verdict->evidence)) {
        ferry_verdict_problem(verdict, "error", "the run's evidence does not bear out its match");
        run.damaged = true;
        ferry_ledger_free(&verdict->evidence);
        ferry_evidence_gather(&run, &verdict->evidence);
    }
    json_decref(encoded);
    const char *lock = ferry_setting_text(settings, FERRY_SETTING_LOCK);
    ferry_ledger all = {0};
    ferry_text cause = {0};
    ferry_log_hook before = ferry_log_redirect(keep_message, &cause);
    ferry_status status = ferry_lock_enter(lock, &verdict->evidence, &all);
    ferry_log_redirect(before.sink, before.context);
    if (status != FERRY_OK) {
        ferry_verdict_note(verdict, "lock-not-written", "%s does not have this verdict: %s", lock,
                           ferry_text_view(&cause));
    }
    note_standing(&all, verdict);
    free(cause.data);
    ferry_ledger_free(&all);
}

void ferry_enter_failed_start(const ferry_settings *settings, const ferry_verdict *verdict)
{
    char *results = ferry_launch_results_folder(settings);
    char *earlier = ferry_setting_given(settings, FERRY_SETTING_RESULTS)
                        ? ferry_path_join(results, FERRY_RESULTS_MARK)
                        : ferry_path_parent(results);
    ferry_text ignored = {0};
    ferry_log_hook before = ferry_log_redirect(keep_message, &ignored);
    int lock;
    if (settings->operands.count && ferry_path_taken(earlier) &&
        !ferry_request_reuses_baseline(settings) &&
        ferry_results_open(results, &lock) == FERRY_OK) {
        char *path = ferry_path_join(results, FERRY_RESULTS_VERDICT);
        ferry_verdict_write_json(verdict, path);
        free(path);
        close(lock);
    }
    ferry_log_redirect(before.sink, before.context);
    free(ignored.data);
    free(earlier);
    free(results);
}

static void keep_problem(void *verdict, const char *message)
{
    if (!ferry_starts_with(message, "warning: ")) {
        ferry_verdict_problem(verdict, "error", "%s", message);
    }
}

void ferry_enter_bad_settings(ferry_command_id command, int argc, char *const *argv)
{
    ferry_settings settings;
    ferry_verdict verdict = {.command = &settings.operands};
    ferry_log_hook before = ferry_log_redirect(keep_problem, &verdict);
    ferry_settings_salvage(command, argc, argv, &settings);
    ferry_log_redirect(before.sink, before.context);
    verdict.device = ferry_setting_text(&settings, FERRY_SETTING_DEVICE);
    char *json = ferry_verdict_json_path(&settings);
    if (json && !ferry_path_is_stream(json) && ferry_path_is_file(json) &&
        !ferry_document_is_foreign(json, FERRY_VERDICT_FORMAT)) {
        ferry_verdict_write_json(&verdict, json);
    }
    ferry_enter_failed_start(&settings, &verdict);
    free(json);
    ferry_verdict_free(&verdict);
    ferry_settings_free(&settings);
}
