/* A report for a terminal. Long lists are cut; the other forms have all. */
#include "core/wording.h"
#include "report/phrases.h"
#include "report/report.h"

#include <stdlib.h>

enum {
    MOST_FINDINGS = 4,
    MOST_CPP_KERNELS = 10,
    MOST_RUNS = 4
};

static void add_head(const json_t *report, ferry_text *text)
{
    ferry_text line = {0};
    ferry_phrase_count(report, &line);
    ferry_wording_line(text, "", "%-8s %s", ferry_phrase_verdict(report).text, line.data);
    if (json_is_number(json_object_get(report, "percent_verified"))) {
        ferry_wording_line(
            text, "         ", "%s of the GPU time is in verified Rust",
            ferry_phrase_percent(ferry_document_number(report, "percent_verified")).text);
    }
    FERRY_EACH (gate, json_object_get(report, "gates")) {
        ferry_wording_line(
            text, ferry_document_says(gate, "result", "passed") ? "  gate     " : "FAILED   ",
            "--%s: %s", ferry_document_get(gate, "name", ""), ferry_document_get(gate, "text", ""));
    }
    free(line.data);
}

static void add_findings(const json_t *list, const char *label, ferry_text *text)
{
    for (size_t i = 0; i < json_array_size(list) && i < MOST_FINDINGS; i++) {
        ferry_wording_line(text, label, "%s", json_string_value(json_array_get(list, i)));
    }
    if (json_array_size(list) > MOST_FINDINGS) {
        ferry_wording_line(text, label, "and %zu more", json_array_size(list) - MOST_FINDINGS);
    }
}

static void add_details(const json_t *kernel, ferry_text *text)
{
    static const char indent[] = "         ";
    const json_t *first = json_object_get(kernel, "first_divergence");
    ferry_text line = {0};
    if (json_is_object(first)) {
        ferry_phrase_divergence(first, &line);
        ferry_wording_line(text, indent, "first at %s", line.data);
        line.length = 0;
    }
    const char *const sentences[] = {ferry_document_get(first, "explanation", NULL),
                                     ferry_document_get(kernel, "reason", NULL)};
    for (size_t i = 0; i < FERRY_COUNT_OF(sentences); i++) {
        if (sentences[i]) {
            ferry_wording_line(text, indent, "%s", sentences[i]);
        }
    }
    const json_t *ulps = json_object_get(json_object_get(kernel, "shadow"), "ulps");
    for (size_t i = 0; i < json_array_size(ulps); i++) {
        uint64_t count = (uint64_t)json_integer_value(json_array_get(ulps, i));
        if (count) {
            ferry_text_printf(
                &line, "%s%s %s%s", line.length ? "; " : "", ferry_grouped(count).digits,
                i + 1 < json_array_size(ulps) ? "up to " : "", ferry_phrase_ulp_bucket(i));
        }
    }
    if (line.length) {
        ferry_wording_line(text, indent, "ULP: %s", line.data);
    }
    free(line.data);
}

static void add_kernels(const json_t *kernels, ferry_text *text)
{
    static const char columns[] = "%7s  %-15s  %-5s  %8s  %9s  %s";
    size_t in_cpp = 0;
    if (json_array_size(kernels)) {
        ferry_wording_line(text, "\n", columns, "share", "state", "track", "Rust/C++", "registers",
                           "kernel");
    }
    FERRY_EACH (kernel, kernels) {
        bool is_cpp = ferry_document_says(kernel, "state", "cpp");
        if (!is_cpp || ++in_cpp <= MOST_CPP_KERNELS) {
            ferry_phrase_row row = ferry_phrase_kernel(kernel);
            ferry_wording_line(text, "", columns, row.share.text, row.state.text,
                               ferry_document_get(kernel, "track", ""), row.speed.text,
                               row.registers.text, ferry_document_get(kernel, "name", ""));
            add_details(kernel, text);
        }
    }
    if (in_cpp > MOST_CPP_KERNELS) {
        ferry_text_printf(text, "%7s  and %zu more in C++\n", "", in_cpp - MOST_CPP_KERNELS);
    }
}

static void add_runs(const json_t *runs, ferry_text *text)
{
    size_t count = json_array_size(runs);
    for (size_t i = count > MOST_RUNS ? count - MOST_RUNS : 0; i < count; i++) {
        const json_t *run = json_array_get(runs, i);
        ferry_text machine = {0};
        ferry_phrase_machine(run, &machine);
        ferry_wording_line(
            text, "  ", "%-8s %s: %s, ferry %s\n           %s", ferry_document_get(run, "kind", ""),
            ferry_document_get(run, "folder", ""), machine.data,
            ferry_document_get(run, "ferry_version", "?"), ferry_document_get(run, "command", ""));
        free(machine.data);
    }
    if (count > MOST_RUNS) {
        ferry_text_printf(text, "  and %zu earlier\n", count - MOST_RUNS);
    }
}

void ferry_report_text(const json_t *report, ferry_text *text)
{
    add_head(report, text);
    add_findings(json_object_get(report, "differences"), "DIFFERS  ", text);
    add_findings(json_object_get(report, "problems"), "TROUBLE  ", text);
    add_kernels(json_object_get(report, "kernels"), text);
    ferry_text_add(text, "\n");
    const json_t *next = json_array_get(json_object_get(report, "next"), 0);
    if (next) {
        ferry_wording_line(text, "  next     ", "%s", ferry_document_get(next, "name", ""));
    }
    add_findings(json_object_get(report, "notes"), "  note     ", text);
    add_runs(json_object_get(report, "runs"), text);
}
