/* A report as one page, with no script and nothing to fetch. All that comes from a run is escaped.
 */
#include "core/escape.h"
#include "core/file.h"
#include "core/wording.h"
#include "report/phrases.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_FINDINGS = 8,
    MOST_RANKS = 32,
    MOST_MAPS = 12,
    MAP_BYTES = 4 << 20
};

static const char style[] = {
#include "page.css.inc"
    0};

/* Adds `markup`, with each @ in it replaced by the next of `texts`, escaped. */
static void add(ferry_text *html, const char *markup, const char *const *texts)
{
    for (const char *at = markup; *at;) {
        size_t length = strcspn(at, "@");
        ferry_text_append(html, at, length);
        if (at[length]) {
            ferry_escape_markup(html, *texts++);
        }
        at += length + (at[length] != '\0');
    }
}
#define ADD(html, markup, ...) add(html, markup, (const char *const[]){__VA_ARGS__})
#define TEXT(object, key) ferry_document_get(object, key, "")
#define COUNT(object, key) ferry_grouped((uint64_t)ferry_document_number(object, key)).digits

static const char *tone_of(const json_t *kernel)
{
    return ferry_document_says(kernel, "result", "differs") ? "differs" : TEXT(kernel, "state");
}

static void add_header(const json_t *report, ferry_text *html)
{
    ferry_text count = {0};
    ferry_phrase_count(report, &count);
    ADD(html, "<header class=\"@\">\n<div><h1 id=\"verdict\">@</h1><p>@.</p></div>\n",
        TEXT(report, "verdict"), ferry_phrase_verdict(report).text, count.data);
    free(count.data);
    if (json_is_number(json_object_get(report, "percent_verified"))) {
        ADD(html,
            "<div><strong id=\"share\">@</strong><p>of the GPU time is in verified "
            "Rust</p></div>\n<div class=\"whole\">",
            ferry_phrase_percent(ferry_document_number(report, "percent_verified")).text);
        FERRY_EACH (kernel, json_object_get(report, "kernels")) {
            if (ferry_document_number(kernel, "percent") >= 0.1 &&
                !ferry_document_says(kernel, "state", "cpp")) {
                ADD(html, "<i class=\"@\" title=\"@\"", tone_of(kernel), TEXT(kernel, "name"));
                ferry_text_printf(html, " style=\"width:%.2f%%\"></i>",
                                  ferry_document_number(kernel, "percent"));
            }
        }
        ferry_text_add(html, "</div>\n");
    }
    ferry_text_add(html, "</header>\n");
    FERRY_EACH (gate, json_object_get(report, "gates")) {
        ADD(html, "<p class=\"finding @\"><span class=\"state\">--@ @</span>: @</p>\n",
            TEXT(gate, "result"), TEXT(gate, "name"), TEXT(gate, "result"), TEXT(gate, "text"));
    }
}

static void add_findings(const json_t *list, const char *tone, ferry_text *html)
{
    size_t count = json_array_size(list);
    for (size_t i = 0; i < count; i++) {
        if (i == MOST_FINDINGS) {
            ADD(html, "<details><summary>@ more</summary>\n", ferry_grouped(count - i).digits);
        }
        ADD(html, "<pre class=\"finding @\">@</pre>\n", tone,
            json_string_value(json_array_get(list, i)));
    }
    ferry_text_add(html, count > MOST_FINDINGS ? "</details>\n" : "");
}

static void add_kernel(const json_t *kernel, ferry_text *html)
{
    ferry_phrase_row row = ferry_phrase_kernel(kernel);
    const json_t *shadow = json_object_get(kernel, "shadow");
    ADD(html,
        "<tr class=\"@\"><td><code>@</code></td><td class=\"state\">@</td><td>@</td><td "
        "class=\"n\">@</td><td class=\"meter\">",
        tone_of(kernel), TEXT(kernel, "name"), row.state.text, TEXT(kernel, "track"),
        row.share.text);
    if (*row.share.text) {
        ferry_text_printf(html, "<i class=\"bar\" style=\"width:%.1f%%\"></i>",
                          ferry_document_number(kernel, "percent"));
    }
    ADD(html, "</td><td class=\"n\">@</td><td class=\"n\">@", row.launches.text, row.speed.text);
    if (*row.speed.text) {
        ADD(html, " <span class=\"soft\">@ / @</span>",
            ferry_wording_duration(ferry_document_number(kernel, "port_ns")).text,
            ferry_wording_duration(ferry_document_number(kernel, "original_ns")).text);
    }
    ADD(html, "</td><td class=\"n\">@</td><td class=\"n\">", row.registers.text);
    if (ferry_document_number(shadow, "compared")) {
        ferry_text_printf(html, ferry_document_number(shadow, "unequal") ? "%.3g" : "identical",
                          ferry_document_number(shadow, "worst_ulp"));
    }
    ferry_text_add(html, "</td></tr>\n");
}

/* Heights go by the logarithm, since one bucket often has nearly all. */
static void add_histogram(const json_t *ulps, ferry_text *html)
{
    double most = 0;
    FERRY_EACH (count, ulps) {
        most = fmax(most, json_number_value(count));
    }
    if (most <= 0) {
        return;
    }
    ferry_text_add(html, "<figure><div class=\"ulps\">");
    for (size_t i = 0; i < json_array_size(ulps); i++) {
        double count = fmax(0, json_number_value(json_array_get(ulps, i)));
        int thousands = count < 1e4 ? 0 : (int)fmin(log10(count) / 3, 4);
        ferry_text_printf(html,
                          "<span>%.0f%.*s<i class=\"bar\" style=\"height:%.0fpx\"></i>%s</span>",
                          count / pow(1000, thousands), thousands > 0, &" kMGT"[thousands],
                          1 + 48 * log1p(count) / log1p(most), ferry_phrase_ulp_bucket(i));
    }
    ferry_text_add(html,
                   "</div><figcaption>Unequal values, by ULP of error up to</figcaption></figure>");
}

static void add_detail(const json_t *kernel, ferry_text *html)
{
    const json_t *first = json_object_get(kernel, "first_divergence");
    const json_t *shadow = json_object_get(kernel, "shadow");
    if (!json_is_object(first) && !*TEXT(kernel, "reason") &&
        !ferry_document_number(shadow, "unequal")) {
        return;
    }
    ADD(html, "<section class=\"detail @\"><div><h3><code>@</code></h3>\n", tone_of(kernel),
        TEXT(kernel, "name"));
    if (ferry_document_number(shadow, "unequal")) {
        ADD(html, "<p>@ of @ compared launches differ. @ of @ values are unequal",
            COUNT(shadow, "differed"), COUNT(shadow, "compared"), COUNT(shadow, "unequal"),
            COUNT(shadow, "values"));
        ferry_text_printf(html, ", by at most %.2g.</p>\n",
                          ferry_document_number(shadow, "worst_absolute"));
    }
    if (json_is_object(first)) {
        ferry_text line = {0};
        ferry_phrase_divergence(first, &line);
        ADD(html, "<pre>first at @</pre>\n", line.data);
        free(line.data);
    }
    ADD(html, "<p>@</p></div>", ferry_document_get(first, "explanation", TEXT(kernel, "reason")));
    add_histogram(json_object_get(shadow, "ulps"), html);
    ferry_text_add(html, "</section>\n");
}

static void add_kernels(const json_t *kernels, ferry_text *html)
{
    if (!json_array_size(kernels)) {
        return;
    }
    ferry_text_add(
        html, "<h2>Kernels</h2>\n<div class=\"scroll\"><table "
              "id=\"kernels\">\n<tr><th>Kernel</th><th>State</th><th>Track</th>"
              "<th class=\"n\">GPU time</th><th></th><th class=\"n\">Launches</th><th "
              "class=\"n\">Time, Rust / C++</th>"
              "<th class=\"n\">Registers, C++ / Rust</th><th class=\"n\">Worst ULP</th></tr>\n");
    FERRY_EACH (kernel, kernels) {
        add_kernel(kernel, html);
    }
    ferry_text_add(html, "</table></div>\n");
    for (int differs = 1; differs >= 0; differs--) {
        FERRY_EACH (kernel, kernels) {
            if (ferry_document_says(kernel, "result", "differs") == differs) {
                add_detail(kernel, html);
            }
        }
    }
}

/* Those that went wrong come first. */
static void add_ranks(const json_t *report, ferry_text *html)
{
    const json_t *ranks = json_object_get(report, "ranks");
    if (!json_array_size(ranks)) {
        return;
    }
    ADD(html,
        "<h2>Ranks</h2>\n<p class=\"soft\">Of @</p>\n<div class=\"scroll\"><table "
        "id=\"ranks\">\n<tr><th>Rank</th><th>Host</th><th>GPU</th><th class=\"n\">Launches</th>"
        "<th class=\"n\">Swapped</th><th class=\"n\">Differed</th><th class=\"n\">GPU "
        "time</th><th></th></tr>\n",
        TEXT(report, "ranks_of"));
    size_t shown = 0;
    for (int wrong = 1; wrong >= 0; wrong--) {
        FERRY_EACH (rank, ranks) {
            double ns = ferry_document_number(rank, "gpu_ns");
            if ((*TEXT(rank, "trouble") || ferry_document_number(rank, "differed")) == wrong &&
                shown++ < MOST_RANKS) {
                ADD(html,
                    "<tr class=\"@\"><td>@</td><td>@</td><td><code>@</code></td><td "
                    "class=\"n\">@</td><td class=\"n\">@</td>"
                    "<td class=\"n@\">@</td><td class=\"n\">@</td><td>@</td></tr>\n",
                    wrong ? "differs" : "",
                    ferry_document_number(rank, "rank") < 0 ? "-" : COUNT(rank, "rank"),
                    TEXT(rank, "host"), TEXT(rank, "gpu"), COUNT(rank, "launches"),
                    COUNT(rank, "swaps"), wrong ? " state" : "", COUNT(rank, "differed"),
                    ns ? ferry_wording_duration(ns).text : "", TEXT(rank, "trouble"));
            }
        }
    }
    ferry_text_add(html, "</table></div>\n");
    if (shown > MOST_RANKS) {
        ADD(html, "<p class=\"soft\">And @ more, which --json lists.</p>\n",
            ferry_grouped(shown - MOST_RANKS).digits);
    }
}

static void add_maps(const json_t *maps, ferry_text *html)
{
    ferry_text figures = {0};
    for (size_t i = 0; i < json_array_size(maps) && i < MOST_MAPS; i++) {
        const json_t *map = json_array_get(maps, i);
        ferry_text png = {0};
        if (access(TEXT(map, "path"), R_OK) == 0 &&
            ferry_file_read(TEXT(map, "path"), "difference map", MAP_BYTES, &png) == FERRY_OK &&
            ferry_starts_with(png.data, "\x89PNG")) {
            ferry_text_add(
                &figures,
                "<figure><img alt=\"Where the values differ\" src=\"data:image/png;base64,");
            ferry_base64_encode(&figures, png.data, png.length);
            ADD(&figures, "\"><figcaption>@</figcaption></figure>\n", TEXT(map, "title"));
        }
        free(png.data);
    }
    if (figures.length) {
        ferry_text_printf(html, "<h2>Difference maps</h2>\n<div class=\"maps\">\n%s</div>\n",
                          figures.data);
    }
    free(figures.data);
}

static void add_next(const json_t *next, ferry_text *html)
{
    ferry_text_add(html,
                   json_array_size(next) ? "<h2>What to port next</h2>\n<ol id=\"next\">\n" : "");
    FERRY_EACH (kernel, next) {
        double percent = ferry_document_number(kernel, "percent");
        ADD(html, "<li><code>@</code> <span class=\"soft\">@</span></li>\n", TEXT(kernel, "name"),
            percent ? ferry_phrase_percent(percent).text : "");
    }
    ferry_text_add(html, json_array_size(next) ? "</ol>\n" : "");
}

static void add_run(const json_t *run, ferry_text *html)
{
    ferry_text machine = {0};
    ferry_phrase_machine(run, &machine);
    char *time =
        ferry_format("%.10s %.5s", TEXT(run, "time"),
                     strchrnul(TEXT(run, "time"), 'T') + (strchr(TEXT(run, "time"), 'T') != NULL));
    ADD(html,
        "<tr class=\"@\"><td class=\"n\">@</td><td>@<br><span "
        "class=\"state\">@</span></td><td><code>@</code><br><span class=\"soft\">@; ferry @",
        TEXT(run, "verdict"), time, TEXT(run, "kind"), TEXT(run, "verdict"), TEXT(run, "command"),
        machine.data, TEXT(run, "ferry_version"));
    static const char *const more[][2] = {
        {"method", "; by @"},   {"against", "; against @"}, {"build", "; program build @"},
        {"kernel_file", "; @"}, {"kernel_hash", " @"},      {"folder", "; results in @"}};
    for (size_t i = 0; i < FERRY_COUNT_OF(more); i++) {
        bool is_hash = strcmp(more[i][0], "build") == 0 || strcmp(more[i][0], "kernel_hash") == 0;
        char *value = ferry_strndup(TEXT(run, more[i][0]), is_hash ? 12 : SIZE_MAX);
        ADD(html, *value ? more[i][1] : "", value);
        free(value);
    }
    const char *label = "<br>Judged with @";
    FERRY_EACH (setting, json_object_get(run, "settings")) {
        ADD(html, label, json_is_string(setting) ? json_string_value(setting) : "");
        label = ", @";
    }
    ferry_text_add(html, *TEXT(run, "verdict") && *label == '<' ? "<br>Judged bit for bit" : "");
    ferry_text_add(html, "</span></td></tr>\n");
    free(time);
    free(machine.data);
}

void ferry_report_html(const json_t *report, ferry_text *html)
{
    ADD(html,
        FERRY_REPORT_HTML_MARK "\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                               "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
                               "'none'; img-src data:; style-src 'unsafe-inline'\">\n"
                               "<meta name=\"viewport\" content=\"width=device-width, "
                               "initial-scale=1\">\n<title>@: ferry report</title>\n",
        ferry_phrase_verdict(report).text);
    ferry_text_printf(html, "<style>\n%s</style>\n</head>\n<body>\n", style);
    add_header(report, html);
    add_findings(json_object_get(report, "differences"), "differs", html);
    add_findings(json_object_get(report, "problems"), "trouble", html);
    FERRY_EACH (note, json_object_get(report, "notes")) {
        ADD(html, "<p class=\"soft\">@</p>\n", json_string_value(note));
    }
    add_kernels(json_object_get(report, "kernels"), html);
    add_ranks(report, html);
    add_maps(json_object_get(report, "maps"), html);
    add_next(json_object_get(report, "next"), html);
    ferry_text_add(html, "<h2>What was run</h2>\n<table "
                         "id=\"runs\">\n<tr><th>UTC</th><th></th><th>Command</th></tr>\n");
    FERRY_EACH (run, json_object_get(report, "runs")) {
        add_run(run, html);
    }
    ADD(html,
        "</table>\n<footer class=\"soft\">Written by ferry @ at @. A match holds for the inputs "
        "that were run.</footer>\n</body>\n</html>\n",
        TEXT(report, "ferry_version"), TEXT(report, "time"));
}
