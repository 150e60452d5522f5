/* A report for a terminal. Long lists are cut; the other forms have all. */
#include "base/wording.h"
#include "evidence/coverage.h"
#include "report/out/phrases.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>

#define MOST_FINDINGS ferry_wording_most(4)
#define MOST_CPP_KERNELS ferry_wording_most(10)
#define MOST_RUNS ferry_wording_most(4)
#define REST ", which --all lists"

static void add_head(const json_t *report, ferry_text *text)
{
    ferry_text line = {0};
    ferry_phrase_count(report, &line);
    ferry_wording_line(text, "", "%-8s %s", ferry_phrase_verdict(report).text, line.data);
    if (json_is_number(json_object_get(report, "percent_verified"))) {
        ferry_wording_line(
            text, "         ", "%s of %s is in verified Rust",
            ferry_phrase_percent(ferry_document_number(report, "percent_verified")).text,
            ferry_phrase_time(report));
    }
    const json_t *coverage = json_object_get(report, "coverage");
    if (json_is_number(json_object_get(coverage, "percent"))) {
        line.length = 0;
        ferry_coverage_describe(coverage, &line);
        ferry_wording_line(text, "         ", "compared launches took %s", line.data);
    }
    FERRY_EACH (gate, json_object_get(report, "gates")) {
        ferry_wording_line(text,
                           ferry_document_says(gate, "result", "passed")   ? "  passed   "
                           : ferry_document_says(gate, "result", "failed") ? "FAILED   "
                                                                           : "TROUBLE  ",
                           "--%s: %s", ferry_document_get(gate, "name", ""),
                           ferry_document_get(gate, "text", ""));
    }
    free(line.data);
}

static void add_findings(const json_t *list, const char *label, ferry_text *text)
{
    for (size_t i = 0; i < json_array_size(list) && i < MOST_FINDINGS; i++) {
        ferry_wording_line(text, label, "%s", json_string_value(json_array_get(list, i)));
    }
    if (json_array_size(list) > MOST_FINDINGS) {
        ferry_wording_line(text, label, "and %zu more" REST, json_array_size(list) - MOST_FINDINGS);
    }
}

void ferry_report_text_details(const json_t *kernel, const char *indent, ferry_text *text)
{
    const json_t *first = json_object_get(kernel, "first_divergence");
    ferry_text line = {0};
    if (json_is_object(first)) {
        ferry_phrase_divergence(first, &line);
        ferry_wording_line(text, indent, "first at %s", line.data);
        line.length = 0;
    }
    /* Any other reason is the evidence itself. */
    bool judged = ferry_document_says(kernel, "result", "match") ||
                  ferry_document_says(kernel, "result", "differs");
    const char *const sentences[] = {ferry_document_get(first, "operation", NULL),
                                     ferry_document_get(first, "explanation", NULL),
                                     judged ? ferry_document_get(kernel, "reason", NULL) : NULL};
    for (size_t i = 0; i < FERRY_COUNT_OF(sentences); i++) {
        if (sentences[i]) {
            ferry_wording_line(text, indent, "%s", sentences[i]);
        }
    }
    ferry_phrase_ulps(kernel, &line);
    if (line.length) {
        ferry_wording_line(text, indent, "ULP: %s", line.data);
    }
    ferry_strings entries = {0};
    ferry_phrase_entries(kernel, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        ferry_wording_line(text, indent, "%s", entries.items[i]);
    }
    ferry_strings_free(&entries);
    free(line.data);
}

/* Speed and registers have columns only if a GPU has told of some. */
static void add_row(const ferry_phrase_row *row, bool measured, const char *track, const char *name,
                    const char *evidence, ferry_text *text)
{
    ferry_text_printf(text, "%7s  %-15s  ", row->share.text, row->state.text);
    char *figures = measured ? ferry_format("%8s  %9s  ", row->speed.text, row->registers.text)
                             : ferry_strdup("");
    ferry_wording_line(text, "", "%-5s  %s%s%s%s", track, figures, name, *evidence ? ": " : "",
                       evidence);
    free(figures);
}

static void add_kernels(const json_t *kernels, ferry_text *text)
{
    static const ferry_phrase_row heads = {
        .state = {"state"}, .share = {"share"}, .speed = {"Rust/C++"}, .registers = {"registers"}};
    bool measured = false;
    FERRY_EACH (kernel, kernels) {
        ferry_phrase_row row = ferry_phrase_kernel(kernel);
        measured |= *row.speed.text || *row.registers.text;
    }
    if (json_array_size(kernels)) {
        ferry_text_add(text, "\n");
        add_row(&heads, measured, "track", "kernel", "", text);
    }
    size_t in_cpp = 0;
    FERRY_EACH (kernel, kernels) {
        if (!ferry_document_says(kernel, "state", "cpp") || ++in_cpp <= MOST_CPP_KERNELS) {
            ferry_phrase_row row = ferry_phrase_kernel(kernel);
            ferry_text evidence = {0};
            ferry_phrase_evidence(kernel, &evidence);
            add_row(&row, measured, ferry_document_get(kernel, "track", ""),
                    ferry_document_get(kernel, "label", ""), ferry_text_view(&evidence), text);
            free(evidence.data);
            ferry_report_text_details(kernel, "           ", text);
        }
    }
    if (in_cpp > MOST_CPP_KERNELS) {
        ferry_text_printf(text, "%7s  and %zu more in C++" REST "\n", "",
                          in_cpp - MOST_CPP_KERNELS);
    }
}

/* Consumes `items`. */
static void add_list(const char *label, const char *lead, ferry_strings *items, ferry_text *text)
{
    if (items->count) {
        char *list = ferry_wording_list(items);
        ferry_wording_line(text, label, "%s%s", lead, list);
        free(list);
    }
    ferry_strings_free(items);
}

static void add_ranks(const json_t *report, ferry_text *text)
{
    const json_t *ranks = json_object_get(report, "ranks");
    ferry_strings differing = {0}, troubled = {0};
    double least = INFINITY, most = 0;
    FERRY_EACH (rank, ranks) {
        double number = ferry_document_number(rank, "rank");
        bool has_trouble = ferry_document_get(rank, "trouble", NULL);
        if (number >= 0 && (has_trouble || ferry_document_number(rank, "differed"))) {
            ferry_strings_printf(has_trouble ? &troubled : &differing, "%.0f (%s)", number,
                                 ferry_document_get(rank, "host", ""));
        }
        least = fmin(least, ferry_document_number(rank, "gpu_ns"));
        most = fmax(most, ferry_document_number(rank, "gpu_ns"));
    }
    if (json_array_size(ranks) > 1) {
        char *times =
            ferry_format(", each with %s to %s in kernels", ferry_wording_duration(least).text,
                         ferry_wording_duration(most).text);
        ferry_wording_line(text, "  ranks    ", "%s in %s%s",
                           ferry_grouped(json_array_size(ranks)).digits,
                           ferry_document_get(report, "ranks_of", ""), most ? times : "");
        free(times);
    }
    add_list("  ranks    ", "launches differed on ", &differing, text);
    add_list("  ranks    ", "trouble on ", &troubled, text);
}

static void add_maps_and_next(const json_t *report, ferry_text *text)
{
    ferry_strings items = {0};
    FERRY_EACH (map, json_object_get(report, "maps")) {
        ferry_strings_add(&items, ferry_document_get(map, "path", ""));
    }
    add_list("  maps     ", "", &items, text);
    FERRY_EACH (next, json_object_get(report, "next")) {
        double percent = ferry_document_number(next, "percent");
        ferry_strings_printf(&items, percent ? "%s (%s)" : "%s",
                             ferry_document_get(next, "name", ""),
                             ferry_phrase_percent(percent).text);
    }
    add_list("  next     ", "", &items, text);
}

static void add_run(const json_t *run, ferry_text *text)
{
    const char *verdict = ferry_document_get(run, "verdict", NULL);
    ferry_text line = {0};
    ferry_text_printf(&line, "%-8s %s: ", ferry_document_get(run, "kind", ""),
                      ferry_document_get(run, "folder", ""));
    if (verdict) {
        ferry_text_printf(&line, "%s; ", verdict);
    }
    ferry_phrase_machine(run, &line);
    ferry_text_printf(&line, "; ferry %s", ferry_document_get(run, "ferry_version", "?"));
    if (json_array_size(json_object_get(run, "settings"))) {
        ferry_text_add(&line, "; ");
        ferry_phrase_judging(run, &line);
    }
    ferry_wording_line(text, "  ", "%s", line.data);
    if (ferry_document_get(run, "command", NULL)) {
        ferry_wording_line(text, "           ", "%s", ferry_document_get(run, "command", ""));
    }
    free(line.data);
}

void ferry_report_text(const json_t *report, ferry_text *text)
{
    add_head(report, text);
    add_findings(json_object_get(report, "differences"), "DIFFERS  ", text);
    add_findings(json_object_get(report, "problems"), "TROUBLE  ", text);
    add_kernels(json_object_get(report, "kernels"), text);
    ferry_text_add(text, "\n");
    add_ranks(report, text);
    add_maps_and_next(report, text);
    add_findings(json_object_get(report, "notes"), "  note     ", text);
    const json_t *runs = json_object_get(report, "runs");
    size_t count = json_array_size(runs);
    for (size_t i = count > MOST_RUNS ? count - MOST_RUNS : 0; i < count; i++) {
        add_run(json_array_get(runs, i), text);
    }
    if (count > MOST_RUNS) {
        ferry_text_printf(text, "  and %zu earlier" REST "\n", count - MOST_RUNS);
    }
}
