#include "report/report.h"

#include "protocol/proof.h"
#include "report/coverage.h"
#include "report/gates.h"
#include "report/kernels.h"
#include "report/notes.h"
#include "report/out/phrases.h"
#include "report/runs/run_json.h"

#include <stdlib.h>
#include <string.h>

#define MOST_NEXT 5

static size_t count_of(const json_t *kernels, const char *key, const char *value)
{
    size_t count = 0;
    FERRY_EACH (kernel, kernels) {
        count += ferry_document_says(kernel, key, value);
    }
    return count;
}

static double percent_of(const json_t *kernels, const char *state)
{
    double percent = 0;
    FERRY_EACH (kernel, kernels) {
        percent += ferry_document_says(kernel, "state", state)
                       ? ferry_document_number(kernel, "percent")
                       : 0;
    }
    return percent;
}

/* Whether the result of some port rests on the run. */
static bool decides(const ferry_report_run *run, const json_t *kernels)
{
    FERRY_EACH (kernel, kernels) {
        if (ferry_document_says(kernel, "folder", run->folder) &&
            !ferry_document_says(kernel, "result", "untested")) {
            return true;
        }
    }
    return false;
}

/* A run that names no ports may have been meant for any of them, so it counts until each verified
 * port has been verified again. */
static bool still_counts(const ferry_report_runs *runs, size_t index, const json_t *kernels)
{
    const ferry_report_run *run = &runs->items[index];
    bool names_ports = json_is_object(json_object_get(run->verdict, "build")) ||
                       json_array_size(json_object_get(run->verdict, "kernels"));
    bool passed_before = false, judged_since = false, repeated = false;
    for (size_t i = 0; i < runs->count; i++) {
        const ferry_report_run *other = &runs->items[i];
        passed_before |=
            i < index && ferry_report_run_is(other, "match") && decides(other, kernels);
        judged_since |= i > index && other->verdict;
        repeated |= i > index && ferry_report_run_repeats(other, run);
    }
    /* One that never started did nothing to any port. */
    const json_t *trials = json_object_get(run->verdict, "runs");
    passed_before &= !trials || json_array_size(trials);
    bool is_open = run->verdict ? passed_before || !judged_since : !repeated && !judged_since;
    return decides(run, kernels) || (!names_ports && is_open) || index + 1 == runs->count;
}

static void add_findings(const ferry_report_run *run, json_t *report)
{
    json_t *problems = json_object_get(report, "problems");
    json_t *own = ferry_document_list(&run->problems);
    json_array_extend(problems, own);
    json_decref(own);
    FERRY_EACH (problem, json_object_get(run->verdict, "problems")) {
        /* That a port cannot be proved says nothing against it. */
        const char *text = ferry_document_get(problem, "text", "?");
        if (ferry_document_says(problem, "code", FERRY_PROOF_UNPROVED)) {
            json_array_append_new(json_object_get(report, "notes"),
                                  json_sprintf("Not proved: %.*s", (int)strcspn(text, "\n"), text));
        } else {
            json_array_append_new(problems, json_string(text));
        }
    }
    /* Where the baseline differs from itself, for one, the outputs blame no port. */
    json_t *differences =
        ferry_report_run_is(run, "differs") ? json_object_get(report, "differences") : problems;
    size_t before = json_array_size(differences);
    FERRY_EACH (output, json_object_get(run->verdict, "outputs")) {
        FERRY_EACH (difference, json_object_get(output, "differences")) {
            const char *text = json_is_string(difference) ? json_string_value(difference) : "";
            json_array_append_new(
                differences, json_sprintf("%s %s", ferry_document_get(output, "name", ""), text));
        }
    }
    if (ferry_report_run_is(run, "differs") && json_array_size(differences) == before &&
        !decides(run, json_object_get(report, "kernels"))) {
        char *text = ferry_format("the %s in %s found a difference", run->kind, run->folder);
        json_array_append_new(differences, ferry_document_text(text));
        free(text);
    }
    json_t *maps = ferry_report_maps_encode(run);
    json_array_extend(json_object_get(report, "maps"), maps);
    json_decref(maps);
}

static const char *conclude(const json_t *report)
{
    const json_t *kernels = json_object_get(report, "kernels");
    return count_of(kernels, "result", "differs") ||
                   json_array_size(json_object_get(report, "differences"))
               ? "differs"
           : count_of(kernels, "result", "trouble") ||
                   json_array_size(json_object_get(report, "problems"))
               ? "trouble"
           : count_of(kernels, "state", "stale")    ? "stale"
           : count_of(kernels, "state", "verified") ? "match"
                                                    : "unverified";
}

static void add_summary(const ferry_report_runs *runs, json_t *report)
{
    const json_t *kernels = json_object_get(report, "kernels");
    const ferry_report_run *timed = ferry_report_timed_run(runs);
    json_t *next = json_array();
    FERRY_EACH (kernel, kernels) {
        if (ferry_document_says(kernel, "state", "cpp") &&
            ferry_document_number(kernel, "launches") > 0 && json_array_size(next) < MOST_NEXT) {
            json_array_append_new(next,
                                  json_pack("{sO sO}", "name", json_object_get(kernel, "label"),
                                            "percent", json_object_get(kernel, "percent")));
        }
    }
    double verified = percent_of(kernels, "verified");
    json_object_update_new(
        report, json_pack("{ss so so so ss? so}", "verdict", conclude(report), "percent_verified",
                          timed ? json_real(verified) : json_null(), "percent_ported",
                          timed ? json_real(verified + percent_of(kernels, "ported") +
                                            percent_of(kernels, "stale") +
                                            percent_of(kernels, "outputs only"))
                                : json_null(),
                          "timed_by", ferry_document_text(timed ? timed->folder : NULL), "timed_on",
                          !timed                ? NULL
                          : timed->usage.on_cpu ? "cpu"
                                                : "gpu",
                          "next", next));
    json_t *notes = json_object_get(report, "notes");
    if (timed && timed->usage.graph_ns) {
        json_array_append_new(
            notes, json_sprintf("%s of %s is in graphs that were timed as a whole, and is "
                                "counted for no kernel.",
                                ferry_phrase_percent(100.0 * (double)timed->usage.graph_ns /
                                                     (double)timed->usage.gpu_ns)
                                    .text,
                                ferry_phrase_time(report)));
    }
    bool on_cpu = false;
    for (size_t i = 0; i < runs->count; i++) {
        const ferry_report_run *run = &runs->items[i];
        on_cpu |= run->usage.on_cpu && (run == timed || still_counts(runs, i, kernels));
    }
    if (on_cpu) {
        json_array_append_new(
            notes, json_string(
                       "This rests on the CPU device, whose times and last bits are not a GPU's."));
    }
}

ferry_status ferry_report_make(const ferry_strings *folders, const char *lock,
                               ferry_report_gates gates, json_t **report)
{
    ferry_report_runs runs;
    ferry_status status = ferry_report_runs_read(folders, &runs);
    if (status != FERRY_OK) {
        ferry_report_runs_free(&runs);
        return status;
    }
    ferry_ledger ledger = {0};
    bool has_lock = ferry_report_entries(&runs, lock, &ledger) == FERRY_OK;
    json_t *notes = json_array();
    json_t *kernels = ferry_report_kernels(&runs, &ledger, notes);
    json_t *made =
        json_pack("{ss si ss so sn sn sn s[] s[] s[] s[] so s[] s[]}", "format",
                  FERRY_REPORT_FORMAT, "version", 1, "ferry_version", ferry_version(), "time",
                  ferry_document_now(), "verdict", "percent_verified", "percent_ported", "gates",
                  "problems", "differences", "notes", "kernels", kernels, "maps", "runs");
    if (!has_lock) {
        char *text = ferry_format("%s cannot be read, and may hold differences", lock);
        json_array_append_new(json_object_get(made, "problems"), ferry_document_text(text));
        free(text);
    }
    /* The ranks are those of the latest run that went wrong, or else of the latest. */
    const ferry_report_run *shown = NULL;
    for (size_t i = 0; i < runs.count; i++) {
        const ferry_report_run *run = &runs.items[i];
        json_array_append_new(json_object_get(made, "runs"), ferry_report_run_encode(run));
        bool outdated = ferry_report_run_is(run, "differs") &&
                        ferry_report_run_blames(&ledger, run) && !decides(run, kernels);
        if (!outdated && still_counts(&runs, i, kernels)) {
            add_findings(run, made);
            ferry_report_note_counting(&runs, i, made);
            bool wrong = ferry_report_run_outcome(run) && !ferry_report_run_is(run, "match");
            shown = wrong ? run : shown;
        } else {
            ferry_report_note_left_behind(&runs, i, made);
        }
    }
    shown = shown ? shown : &runs.items[runs.count - 1];
    json_object_update_new(made,
                           json_pack("{so so}", "ranks_of", ferry_document_text(shown->folder),
                                     "ranks", ferry_report_ranks_encode(shown)));
    add_summary(&runs, made);
    json_array_extend(json_object_get(made, "notes"), notes);
    json_decref(notes);
    ferry_report_add_coverage(&runs, made);
    ferry_report_add_gates(gates, made);
    ferry_ledger_free(&ledger);
    ferry_report_runs_free(&runs);
    *report = made;
    return FERRY_OK;
}

int ferry_report_exit_status(const json_t *report)
{
    const json_t *gates = json_object_get(report, "gates");
    if (ferry_document_says(report, "verdict", "differs")) {
        return FERRY_EXIT_DIFFERS;
    }
    if (ferry_document_says(report, "verdict", "trouble") ||
        ferry_document_says(report, "verdict", "stale")) {
        return FERRY_EXIT_TROUBLE;
    }
    return count_of(gates, "result", "failed")    ? FERRY_EXIT_DIFFERS
           : count_of(gates, "result", "unknown") ? FERRY_EXIT_TROUBLE
                                                  : FERRY_EXIT_MATCH;
}
