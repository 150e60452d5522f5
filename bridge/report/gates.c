#include "report/gates.h"

#include "base/wording.h"
#include "evidence/coverage.h"
#include "report/out/phrases.h"

#include <stdlib.h>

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
        const char *port = ferry_document_get(kernel, "label", "");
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
                 ferry_format("%s%s timed on a GPU", *list ? list : "no port",
                              !*list               ? " was"
                              : unknown.count == 1 ? " was not"
                                                   : " were not"));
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
                 ferry_format("verified ports have %s of %s, and %g%% is asked for",
                              ferry_phrase_percent(percent).text, ferry_phrase_time(report),
                              least));
    }
}

static void gate_coverage(json_t *report, double least)
{
    const json_t *coverage = json_object_get(report, "coverage");
    bool measured = json_is_number(json_object_get(coverage, "percent"));
    bool whole = measured && !json_array_size(json_object_get(coverage, "unmeasured"));
    ferry_text text = {0};
    ferry_coverage_describe(coverage, &text);
    if (whole) {
        ferry_text_printf(&text, "; %g%% is asked for", least);
    } else if (!ferry_document_get(coverage, "why_not", NULL)) {
        ferry_text_add(&text, ": verify with --shadow or --coverage");
    }
    bool enough = ferry_document_number(coverage, "percent") + 1e-9 >= least;
    add_gate(report, "min-coverage",
             !whole   ? "unknown"
             : enough ? "passed"
                      : "failed",
             ferry_text_take(&text));
}

void ferry_report_add_gates(ferry_report_gates gates, json_t *report)
{
    if (gates.max_slowdown >= 0) {
        gate_speed(report, gates.max_slowdown);
    }
    if (gates.min_ported >= 0) {
        gate_share(report, gates.min_ported);
    }
    if (gates.min_coverage >= 0) {
        gate_coverage(report, gates.min_coverage);
    }
}
