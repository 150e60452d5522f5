/* The report, and the table that ends a migration. The states in it are the report's. */
#include "base/file.h"
#include "base/wording.h"
#include "evidence/coverage.h"
#include "migrate/migration.h"
#include "report/out/phrases.h"
#include "report/report.h"
#include "verify/verdict/output.h"

#include <stdlib.h>
#include <string.h>

#define ROW "%7s  %-9s  %-32s  %8s  %8s  %s"

typedef struct {
    size_t own, verified, differing; /* of the kernels that are the program's own */
    ferry_text table, left;
} summary;

/* One of NVIDIA's is no part of a migration, unless the program's own code is in it. */
static bool is_nvidias(const ferry_migration *self, const ferry_migration_kernel *kernel)
{
    const char *name = kernel->seen->name;
    if (kernel->port) {
        return false;
    }
    if (!kernel->entry) {
        return json_is_true(json_object_get(self->state, "nvidia_libraries"));
    }
    return ferry_starts_with(name, "cub::") && !strstr(name, "{lambda");
}

static bool has_pass(const json_t *row, const char *kind)
{
    FERRY_EACH (entry, json_object_get(row, "evidence")) {
        if (ferry_document_says(entry, "kind", kind) &&
            (ferry_document_says(entry, "outcome", "match") ||
             ferry_document_says(entry, "outcome", "agreed"))) {
            return true;
        }
    }
    return false;
}

static bool is_verified(const json_t *row)
{
    return ferry_document_says(row, "state", "verified") &&
           !ferry_document_says(row, "result", "differs");
}

static char *verdict_of(const ferry_migration_kernel *kernel, const json_t *row)
{
    if (ferry_document_says(row, "result", "differs")) {
        return ferry_strdup("DIFFERS");
    }
    if (!is_verified(row)) {
        return ferry_strdup(kernel->left_out  ? "left out"
                            : kernel->excused ? "idle, excused"
                            : kernel->port    ? "not verified"
                                              : "");
    }
    return ferry_format(
        "%s%s%s",
        json_is_true(json_object_get(row, "identical")) ? "bit-identical" : "within tolerance",
        has_pass(row, "varied") ? ", varied" : "", has_pass(row, "proof") ? ", proved" : "");
}

static void add_left(const ferry_migration_kernel *kernel, const json_t *row, ferry_text *text)
{
    static const struct {
        const char *kind, *lead;
    } leads[] = {{"stub", "port it: "},
                 {"unsafe", "review the unsafe code: "},
                 {"race", "the C++ has a race: "},
                 {"uninitialised", "the C++ reads an uninitialised value: "}};
    ferry_text lines = {0};
    if (!kernel->entry && !kernel->port) {
        ferry_wording_line(&lines, "      ",
                           "it is not in %s or its libraries: give ferry port the file that has it",
                           ferry_path_name(kernel->program));
    }
    FERRY_EACH (note, json_object_get(kernel->entry, "notes")) {
        const char *place = ferry_document_get(note, "place", NULL);
        for (size_t i = 0; i < FERRY_COUNT_OF(leads); i++) {
            if (ferry_document_says(note, "kind", leads[i].kind) && (i || !kernel->port)) {
                ferry_wording_line(&lines, "      ", "%s%s%s%s", leads[i].lead, place ? place : "",
                                   place ? ": " : "", ferry_document_get(note, "text", ""));
            }
        }
    }
    const char *calls = ferry_document_get(row, "calls", NULL);
    if (calls) {
        ferry_wording_line(&lines, "      ", "still C++: %s", calls);
    }
    for (size_t i = 0; i < kernel->left.count; i++) {
        ferry_wording_line(&lines, "      ", "%s", kernel->left.items[i]);
    }
    if (ferry_document_says(row, "result", "differs")) {
        ferry_report_text_details(row, "      ", &lines);
    }
    if (kernel->entry && !kernel->port && !lines.length) {
        ferry_wording_line(&lines, "      ", "port it: the crate no longer has its port");
    }
    if (lines.length) {
        ferry_wording_line(text, "  ", "%s", kernel->seen->name);
        ferry_text_add(text, lines.data);
    }
    free(lines.data);
}

static void add_kernel(const ferry_migration *self, const ferry_migration_kernel *kernel,
                       const json_t *report, summary *sum)
{
    const json_t *row =
        ferry_document_find(json_object_get(report, "kernels"), "symbol", kernel->seen->symbol);
    ferry_phrase_row cells = ferry_phrase_kernel(row);
    bool nvidias = is_nvidias(self, kernel);
    bool as_translated = kernel->entry && !json_is_true(json_object_get(kernel->entry, "edited"));
    const char *track = nvidias ? "NVIDIA's"
                        : !kernel->port
                            ? "C++"
                            : ferry_document_get(as_translated ? kernel->entry : row, "track", "");
    const json_t *share = json_object_get(json_object_get(row, "coverage"), "percent");
    char *verdict = verdict_of(kernel, row);
    ferry_wording_line(&sum->table, "", ROW, cells.share.text, track, verdict,
                       json_is_number(share) ? ferry_phrase_percent(json_number_value(share)).text
                                             : "",
                       cells.speed.text, kernel->seen->name);
    free(verdict);
    if (!nvidias && !kernel->left_out && !kernel->excused) {
        sum->own++;
        sum->verified += is_verified(row);
        sum->differing += ferry_document_says(row, "result", "differs");
        add_left(kernel, row, &sum->left);
    }
}

static ferry_status write_report(const ferry_migration *self, const char *page, json_t *report)
{
    const char *json = ferry_setting_text(self->settings, FERRY_SETTING_JSON);
    ferry_text html = {0};
    ferry_report_html(report, &html);
    ferry_status status = ferry_file_check_ours(page, "migrate", FERRY_REPORT_HTML_MARK);
    if (status == FERRY_OK) {
        status = ferry_file_write(page, html.data, html.length);
    }
    if (status == FERRY_OK && json) {
        status = ferry_document_write(json_incref(report), json);
    }
    free(html.data);
    return status;
}

static void add_lines(const char *label, const ferry_strings *lines, ferry_text *text)
{
    for (size_t i = 0; i < lines->count; i++) {
        ferry_wording_line(text, label, "%s", lines->items[i]);
    }
}

static void print(const ferry_migration *self, const summary *sum, const json_t *report,
                  int exit_status, const char *page)
{
    static const char *const words[] = {"MATCH", "DIFFERS", "TROUBLE"};
    ferry_text text = {0};
    ferry_text_printf(&text, "\n%-8s %zu of %zu kernel%s verified in Rust", words[exit_status],
                      sum->verified, sum->own, sum->own == 1 ? " is" : "s are");
    if (json_is_number(json_object_get(report, "percent_verified"))) {
        ferry_text_printf(
            &text, ", with %s of %s",
            ferry_phrase_percent(ferry_document_number(report, "percent_verified")).text,
            ferry_phrase_time(report));
    }
    ferry_text_add(&text, "\n");
    add_lines("TROUBLE  ", &self->problems, &text);
    ferry_text_printf(&text, "\n" ROW "\n%s\n", "share", "track", "verdict", "coverage", "Rust/C++",
                      "kernel", ferry_text_view(&sum->table));
    if (sum->left.length) {
        ferry_text_printf(&text, "Left to do by hand:\n%s\n", sum->left.data);
    }
    ferry_text untested = {0};
    ferry_coverage_describe_untested(json_object_get(report, "coverage"), &untested);
    if (untested.length) {
        ferry_wording_line(&text, "  untested ", "%s", untested.data);
    }
    free(untested.data);
    add_lines("  note     ", &self->remarks, &text);
    if (self->usage.on_cpu) {
        ferry_wording_line(
            &text, "  note     ",
            "This rests on the CPU device, whose times and last bits are not a GPU's.");
    }
    ferry_wording_line(&text, "  crate    ", "%s", self->crate);
    ferry_wording_line(&text, "  report   ", "%s", page);
    if (exit_status == FERRY_EXIT_MATCH) {
        ferry_wording_line(&text, "  use it   ", "ferry run --kernels %s -- COMMAND",
                           self->kernel_file);
    }
    ferry_verdict_print_text(&text, ferry_setting_text(self->settings, FERRY_SETTING_JSON));
    free(text.data);
}

int ferry_migration_conclude(ferry_migration *self)
{
    json_t *report = NULL;
    if (ferry_report_make(&self->steps.results,
                          ferry_setting_text(self->settings, FERRY_SETTING_LOCK),
                          (ferry_report_gates){-1, -1, -1}, &report) != FERRY_OK) {
        return FERRY_EXIT_TROUBLE;
    }
    summary sum = {0};
    for (size_t i = 0; i < self->count; i++) {
        add_kernel(self, &self->kernels[i], report, &sum);
    }
    bool whole = sum.own && sum.verified == sum.own && !self->problems.count;
    int exit_status = self->differs || sum.differing ? FERRY_EXIT_DIFFERS
                      : whole                        ? FERRY_EXIT_MATCH
                                                     : FERRY_EXIT_TROUBLE;
    char *page = ferry_path_join(self->steps.folder, "report.html");
    if (write_report(self, page, report) != FERRY_OK) {
        exit_status = FERRY_EXIT_TROUBLE;
    }
    print(self, &sum, report, exit_status, page);
    free(page);
    free(sum.left.data);
    free(sum.table.data);
    json_decref(report);
    return exit_status;
}
