#include "report/report.h"

#include "core/wording.h"
#include "report/kernels.h"
#include "report/phrases.h"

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

/* Whether some port's result still comes from this run, or nothing has come since. */
static bool still_counts(const ferry_report_runs *runs, size_t index, const json_t *kernels)
{
    const ferry_report_run *run = &runs->items[index];
    bool names_ports = json_is_object(json_object_get(run->verdict, "build")) ||
                       json_array_size(json_object_get(run->verdict, "kernels"));
    bool is_last = true;
    for (size_t i = index + 1; i < runs->count; i++) {
        is_last &= run->verdict && !runs->items[i].verdict;
    }
    /* A verdict that cannot be read may be the latest on any port. */
    bool unreadable = run->verdict && !json_object_size(run->verdict);
    return count_of(kernels, "folder", run->folder) || (is_last && !names_ports) || unreadable;
}

static void add_findings(const ferry_report_run *run, json_t *report)
{
    json_t *problems = json_object_get(report, "problems");
    json_t *own = ferry_document_list(&run->problems);
    json_array_extend(problems, own);
    json_decref(own);
    FERRY_EACH (problem, json_object_get(run->verdict, "problems")) {
        json_array_append_new(problems, json_string(ferry_document_get(problem, "text", "?")));
    }
    FERRY_EACH (output, json_object_get(run->verdict, "outputs")) {
        FERRY_EACH (difference, json_object_get(output, "differences")) {
            json_array_append_new(
                json_object_get(report, "differences"),
                json_sprintf("%s %s", ferry_document_get(output, "name", ""),
                             json_is_string(difference) ? json_string_value(difference) : ""));
        }
    }
    FERRY_EACH (answer, json_object_get(run->verdict, "answers")) {
        json_array_append_new(json_object_get(report, "notes"),
                              json_sprintf("%s: %s", ferry_document_get(answer, "code", ""),
                                           ferry_document_get(answer, "text", "")));
    }
    json_t *maps = ferry_report_maps_encode(run);
    json_array_extend(json_object_get(report, "maps"), maps);
    json_decref(maps);
}

static void add_gate(json_t *report, const char *name, const char *result, char *text)
{
    json_array_append_new(
        json_object_get(report, "gates"),
        json_pack("{ss ss so}", "name", name, "result", result, "text", ferry_document_text(text)));
    free(text);
}

static void gate_speed(json_t *report, double most)
{
    ferry_strings slow = {0}, unknown = {0};
    size_t ports = 0;
    FERRY_EACH (kernel, json_object_get(report, "kernels")) {
        const char *port = ferry_document_get(kernel, "port", NULL);
        double slowdown = ferry_document_number(kernel, "slowdown");
        ports += slowdown > 0;
        if (slowdown > most) {
            ferry_strings_printf(&slow, "%s (%.3f)", port, slowdown);
        } else if (!slowdown && ferry_document_says(kernel, "state", "verified")) {
            ferry_strings_add(&unknown, port);
        }
    }
    char *list = ferry_wording_list(slow.count ? &slow : &unknown);
    if (slow.count) {
        add_gate(report, "max-slowdown", "failed",
                 ferry_format("over %g times the original's time: %s", most, list));
    } else if (unknown.count || !ports) {
        add_gate(report, "max-slowdown", "unknown",
                 ferry_format("%s was not timed on a GPU, outside graphs",
                              ports || *list ? list : "any port"));
    } else {
        add_gate(report, "max-slowdown", "passed",
                 ferry_format("no port takes over %g times its original's time", most));
    }
    free(list);
    ferry_strings_free(&unknown);
    ferry_strings_free(&slow);
}

static void gate_share(json_t *report, double least)
{
    double percent = ferry_document_number(report, "percent_verified");
    if (json_is_null(json_object_get(report, "percent_verified"))) {
        add_gate(report, "min-ported", "unknown",
                 ferry_strdup("no run was timed: add the results of ferry profile"));
    } else {
        /* The shares of all kernels may add up to a hair under 100. */
        add_gate(report, "min-ported", percent + 1e-9 >= least ? "passed" : "failed",
                 ferry_format("verified ports have %s of the GPU time, and %g%% is asked for",
                              ferry_phrase_percent(percent).text, least));
    }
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
        if (ferry_document_says(kernel, "state", "cpp") && json_array_size(next) < MOST_NEXT) {
            json_array_append_new(next,
                                  json_pack("{sO sO}", "name", json_object_get(kernel, "name"),
                                            "percent", json_object_get(kernel, "percent")));
        }
    }
    double verified = percent_of(kernels, "verified");
    json_object_update_new(
        report,
        json_pack("{ss so so so so}", "verdict", conclude(report), "percent_verified",
                  timed ? json_real(verified) : json_null(), "percent_ported",
                  timed ? json_real(verified + percent_of(kernels, "ported") +
                                    percent_of(kernels, "stale"))
                        : json_null(),
                  "timed_by", ferry_document_text(timed ? timed->folder : NULL), "next", next));
    json_t *notes = json_object_get(report, "notes");
    if (timed && timed->usage.graph_ns) {
        json_array_append_new(
            notes, json_sprintf("%s of the GPU time is in graphs, and is counted for no kernel.",
                                ferry_phrase_percent(100.0 * (double)timed->usage.graph_ns /
                                                     (double)timed->usage.gpu_ns)
                                    .text));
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

ferry_status ferry_report_make(const ferry_strings *folders, ferry_report_gates gates,
                               json_t **report)
{
    ferry_report_runs runs;
    ferry_status status = ferry_report_runs_read(folders, &runs);
    if (status != FERRY_OK) {
        ferry_report_runs_free(&runs);
        return status;
    }
    json_t *kernels = ferry_report_kernels(&runs);
    json_t *made =
        json_pack("{ss si ss so sn sn sn s[] s[] s[] s[] so s[] s[]}", "format",
                  FERRY_REPORT_FORMAT, "version", 1, "ferry_version", ferry_version(), "time",
                  ferry_document_now(), "verdict", "percent_verified", "percent_ported", "gates",
                  "problems", "differences", "notes", "kernels", kernels, "maps", "runs");
    /* The ranks are those of the latest run that went wrong, or else of the latest. */
    const ferry_report_run *shown = NULL;
    for (size_t i = 0; i < runs.count; i++) {
        const ferry_report_run *run = &runs.items[i];
        json_array_append_new(json_object_get(made, "runs"), ferry_report_run_encode(run));
        if (still_counts(&runs, i, kernels)) {
            add_findings(run, made);
            bool wrong = run->problems.count ||
                         (run->verdict && !ferry_document_says(run->verdict, "verdict", "match"));
            shown = wrong ? run : shown;
        }
    }
    shown = shown ? shown : &runs.items[runs.count - 1];
    json_object_update_new(made,
                           json_pack("{so so}", "ranks_of", ferry_document_text(shown->folder),
                                     "ranks", ferry_report_ranks_encode(shown)));
    add_summary(&runs, made);
    if (gates.max_slowdown >= 0) {
        gate_speed(made, gates.max_slowdown);
    }
    if (gates.min_ported >= 0) {
        gate_share(made, gates.min_ported);
    }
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
