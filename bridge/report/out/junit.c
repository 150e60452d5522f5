/* A report for a CI server: a test case for the whole, for each gate, and for each kernel. */
#include "base/escape.h"
#include "report/out/phrases.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    PASSED,
    FAILURE,
    ERROR,
    SKIPPED,
    OUTCOMES
} outcome;

typedef struct {
    ferry_text cases;
    size_t counts[OUTCOMES];
} suite;

static void add_case(suite *self, const char *group, const char *name, outcome result,
                     const char *message)
{
    static const char *const tags[] = {"system-out", "failure", "error", "skipped"};
    ferry_text *xml = &self->cases;
    self->counts[result]++;
    ferry_text_printf(xml, "    <testcase classname=\"ferry.%s\" name=\"", group);
    ferry_escape_markup(xml, name);
    ferry_text_printf(xml, "\">\n      <%s", tags[result]);
    if (result != PASSED) {
        ferry_text_add(xml, " message=\"");
        char *first_line = ferry_strndup(message, strcspn(message, "\n"));
        ferry_escape_markup(xml, first_line);
        free(first_line);
        ferry_text_add(xml, "\"");
    }
    ferry_text_add(xml, ">");
    ferry_escape_markup(xml, message);
    ferry_text_printf(xml, "</%s>\n    </testcase>\n", tags[result]);
}

static void add_whole(suite *self, const json_t *report)
{
    ferry_text message = {0};
    ferry_report_text(report, &message);
    add_case(self, "report", "verdict",
             ferry_document_says(report, "verdict", "match")        ? PASSED
             : ferry_document_says(report, "verdict", "differs")    ? FAILURE
             : ferry_document_says(report, "verdict", "unverified") ? SKIPPED
                                                                    : ERROR,
             message.data);
    free(message.data);
}

static void add_kernel(suite *self, const json_t *kernel)
{
    ferry_phrase_row row = ferry_phrase_kernel(kernel);
    ferry_text message = {0};
    ferry_text evidence = {0};
    ferry_phrase_evidence(kernel, &evidence);
    ferry_text_printf(&message, "%s%s%s\n", row.state.text, evidence.length ? ": " : "",
                      ferry_text_view(&evidence));
    free(evidence.data);
    ferry_report_text_details(kernel, "", &message);
    const char *const figures[][2] = {{"track", ferry_document_get(kernel, "track", "")},
                                      {"share", row.share.text},
                                      {"time, Rust / C++", row.speed.text},
                                      {"registers, Rust / C++", row.registers.text}};
    for (size_t i = 0; i < FERRY_COUNT_OF(figures); i++) {
        if (*figures[i][1]) {
            ferry_text_printf(&message, "%s: %s\n", figures[i][0], figures[i][1]);
        }
    }
    add_case(self, "kernel", ferry_document_get(kernel, "label", ""),
             ferry_document_says(kernel, "result", "differs") ? FAILURE
             : ferry_document_says(kernel, "result", "trouble") ||
                     ferry_document_says(kernel, "state", "stale")
                 ? ERROR
             : ferry_document_says(kernel, "state", "verified") ? PASSED
                                                                : SKIPPED,
             message.data);
    free(message.data);
}

void ferry_report_junit(const json_t *report, ferry_text *xml)
{
    suite self = {0};
    add_whole(&self, report);
    FERRY_EACH (gate, json_object_get(report, "gates")) {
        add_case(&self, "gate", ferry_document_get(gate, "name", ""),
                 ferry_document_says(gate, "result", "passed")   ? PASSED
                 : ferry_document_says(gate, "result", "failed") ? FAILURE
                                                                 : ERROR,
                 ferry_document_get(gate, "text", ""));
    }
    FERRY_EACH (kernel, json_object_get(report, "kernels")) {
        add_kernel(&self, kernel);
    }
    const size_t *counts = self.counts;
    ferry_text_printf(xml,
                      FERRY_REPORT_JUNIT_MARK ">\n  <testsuite name=\"ferry\" tests=\"%zu\" "
                                              "failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n"
                                              "%s  </testsuite>\n</testsuites>\n",
                      counts[PASSED] + counts[FAILURE] + counts[ERROR] + counts[SKIPPED],
                      counts[FAILURE], counts[ERROR], counts[SKIPPED], self.cases.data);
    free(self.cases.data);
}
