/* A report as one page, with no script and nothing to fetch. */
#include "base/escape.h"
#include "base/file.h"
#include "base/wording.h"
#include "report/out/markup.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_FINDINGS = 4,
    MOST_RANKS = 32,
    MOST_MAPS = 12,
    MAP_BYTES = 4 << 20,
    HASH_DIGITS = 12
};

static const char style[] = {
#include "page.css.inc"
    0};

/* All of the time as one bar, by state. */
static void add_whole(const json_t *kernels, ferry_text *html)
{
    static const char *const tones[][2] = {{"verified", "verified"}, {"differs", "differs"},
                                           {"stale", "stale"},       {"trouble", "unproven"},
                                           {"ported", "ported"},     {"cpp", "C++"}};
    ferry_text legend = {0};
    ferry_text_add(html, "<div class=whole>");
    for (size_t i = 0; i < FERRY_COUNT_OF(tones); i++) {
        double sum = 0;
        FERRY_EACH (kernel, kernels) {
            bool has_tone = strcmp(ferry_markup_tone(kernel), tones[i][0]) == 0;
            sum += has_tone ? ferry_document_number(kernel, "percent") : 0;
        }
        if (sum > 0) {
            ferry_text_printf(html, "<i class=%s style=\"width:%.2f%%\"></i>", tones[i][0], sum);
            ADD(&legend, "<span class=@>@ @</span>", tones[i][0], ferry_phrase_percent(sum).text,
                tones[i][1]);
        }
    }
    ferry_text_printf(html, "</div>\n<p class=legend>%s</p>\n", ferry_text_view(&legend));
    free(legend.data);
}

/* The latest program that is known. */
static const char *subject_of(const json_t *report)
{
    const char *program = "";
    FERRY_EACH (run, json_object_get(report, "runs")) {
        program = ferry_document_get(run, "program", program);
    }
    return ferry_path_name(program);
}

static void add_header(const json_t *report, ferry_text *html)
{
    ferry_text count = {0};
    ferry_phrase_count(report, &count);
    ADD(html,
        "<p class=masthead><span><b>@</b> from CUDA C++ to Rust</span><span>ferry "
        "report</span></p>\n"
        "<header class=\"@\">\n<div><h1 id=verdict>@</h1><p>@.</p></div>\n",
        subject_of(report), TEXT(report, "verdict"), ferry_phrase_verdict(report).text, count.data);
    free(count.data);
    if (json_is_number(json_object_get(report, "percent_verified"))) {
        ADD(html, "<div><strong id=share>@</strong><p>of @ is in verified Rust.</p></div>\n",
            ferry_phrase_percent(ferry_document_number(report, "percent_verified")).text,
            ferry_phrase_time(report));
        add_whole(json_object_get(report, "kernels"), html);
    }
    ferry_text_add(html, "</header>\n");
    FERRY_EACH (gate, json_object_get(report, "gates")) {
        ADD(html, "<p class=\"gate @\"><span class=pill>@</span> <code>--@</code>: @</p>\n",
            TEXT(gate, "result"), TEXT(gate, "result"), TEXT(gate, "name"), TEXT(gate, "text"));
    }
}

static void add_findings(const json_t *list, const char *tone, ferry_text *html)
{
    size_t count = json_array_size(list);
    for (size_t i = 0; i < count; i++) {
        if (i == MOST_FINDINGS) {
            ADD(html, "<details><summary>@ more</summary>\n", ferry_grouped(count - i).digits);
        }
        ADD(html, "<pre class=\"card @\">@</pre>\n", tone,
            json_string_value(json_array_get(list, i)));
    }
    ferry_text_add(html, count > MOST_FINDINGS ? "</details>\n" : "");
}

static bool went_wrong(const json_t *rank)
{
    return *TEXT(rank, "trouble") || ferry_document_number(rank, "differed");
}

static void add_rank(const json_t *rank, bool on_cpu, double slowest, ferry_text *html)
{
    double ns = ferry_document_number(rank, "gpu_ns");
    ADD(html, "<tr class=\"@\"><td>@</td><td>@</td><td class=soft>@</td>",
        went_wrong(rank) ? "differs" : "",
        ferry_document_number(rank, "rank") < 0 ? "-" : COUNT(rank, "rank"), TEXT(rank, "host"),
        on_cpu ? "the CPU device" : TEXT(rank, "gpu"));
    ADD(html,
        "<td class=n>@</td><td class=n>@</td><td class=n>@</td><td class=\"n @\">@</td>"
        "<td class=n>@</td><td class=\"meter cpp\">",
        COUNT(rank, "launches"), COUNT(rank, "swaps"), COUNT(rank, "compared"),
        went_wrong(rank) ? "state" : "", COUNT(rank, "differed"),
        ns ? ferry_wording_duration(ns).text : "");
    if (ns) {
        ferry_text_printf(html, "<i class=bar style=\"width:%.0f%%\"></i>", 100 * ns / slowest);
    }
    ADD(html, "</td><td>@</td></tr>\n", TEXT(rank, "trouble"));
}

/* Those that went wrong come first. */
static void add_ranks(const json_t *report, ferry_text *html)
{
    const json_t *ranks = json_object_get(report, "ranks");
    if (!json_array_size(ranks)) {
        return;
    }
    bool on_cpu = false;
    FERRY_EACH (run, json_object_get(report, "runs")) {
        on_cpu |= ferry_document_says(run, "folder", TEXT(report, "ranks_of")) &&
                  ferry_document_says(run, "device", "cpu");
    }
    double slowest = 0;
    FERRY_EACH (rank, ranks) {
        slowest = fmax(slowest, ferry_document_number(rank, "gpu_ns"));
    }
    ADD(html,
        "<h2>Ranks <span class=soft>of @</span></h2>\n<div class=scroll><table id=ranks>\n"
        "<tr><th>Rank</th><th>Host</th><th>Device</th><th class=n>Launches</th>"
        "<th class=n>Swapped</th><th class=n>Compared</th><th class=n>Differed</th>"
        "<th class=n>@</th><th></th><th></th></tr>\n",
        TEXT(report, "ranks_of"), on_cpu ? "Time, CPU device" : "GPU time");
    size_t shown = 0;
    for (int wrong = 1; wrong >= 0; wrong--) {
        FERRY_EACH (rank, ranks) {
            if (went_wrong(rank) == wrong && shown++ < ferry_wording_most(MOST_RANKS)) {
                add_rank(rank, on_cpu, slowest, html);
            }
        }
    }
    ferry_text_add(html, "</table></div>\n");
    if (shown > ferry_wording_most(MOST_RANKS)) {
        ADD(html, "<p class=soft>And @ more, which --all lists.</p>\n",
            ferry_grouped(shown - MOST_RANKS).digits);
    }
}

static void add_maps(const json_t *maps, ferry_text *html)
{
    ferry_text figures = {0};
    for (size_t i = 0; i < json_array_size(maps) && i < ferry_wording_most(MOST_MAPS); i++) {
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
        ferry_text_printf(html, "<h2>Difference maps</h2>\n<div class=maps>\n%s</div>\n",
                          figures.data);
    }
    if (json_array_size(maps) > ferry_wording_most(MOST_MAPS)) {
        ADD(html, "<p class=soft>And @ more maps, which --all shows.</p>\n",
            ferry_grouped(json_array_size(maps) - MOST_MAPS).digits);
    }
    free(figures.data);
}

static void add_next(const json_t *report, ferry_text *html)
{
    const json_t *next = json_object_get(report, "next");
    double sum = ferry_document_number(report, "percent_ported");
    ferry_text_add(html, json_array_size(next) ? "<h2>What to port next</h2>\n<ol id=next>\n" : "");
    FERRY_EACH (kernel, next) {
        double percent = ferry_document_number(kernel, "percent");
        sum += percent;
        ADD(html,
            percent ? "<li><code>@</code> <span class=soft>has @, and would bring the ported share "
                      "to @</span></li>\n"
                    : "<li><code>@</code></li>\n",
            TEXT(kernel, "name"), ferry_phrase_percent(percent).text,
            ferry_phrase_percent(sum).text);
    }
    ferry_text_add(html, json_array_size(next) ? "</ol>\n" : "");
}

static void add_run(const json_t *run, ferry_text *html)
{
    ferry_text line = {0};
    ferry_phrase_machine(run, &line);
    const char *clock = strchr(TEXT(run, "time"), 'T');
    char *time = ferry_format("%.10s %.5s", TEXT(run, "time"), clock ? clock + 1 : "");
    ADD(html, "<tr class=\"@\"><td class=when>@<br><span class=soft>@</span></td><td>",
        TEXT(run, "verdict"), TEXT(run, "kind"), time);
    ADD(html, *TEXT(run, "verdict") ? "<span class=pill>@</span>" : "", TEXT(run, "verdict"));
    ADD(html, "</td><td><code>@</code><br><span class=soft>@", TEXT(run, "command"), line.data);
    if (*TEXT(run, "method")) {
        line.length = 0;
        ferry_phrase_judging(run, &line);
        ADD(html, ". @ judged @",
            ferry_document_says(run, "method", "shadow") ? "Launches" : "Outputs", line.data);
    }
    ADD(html, ".<br>Results in @", TEXT(run, "folder"));
    static const struct {
        const char *key, *markup;
        size_t length;
    } more[] = {{"against", " &middot; against @", SIZE_MAX},
                {"kernel_file", " &middot; @", SIZE_MAX},
                {"kernel_hash", " &middot; kernel hash @", HASH_DIGITS},
                {"build", " &middot; program build @", HASH_DIGITS},
                {"ferry_version", " &middot; ferry @", SIZE_MAX}};
    for (size_t i = 0; i < FERRY_COUNT_OF(more); i++) {
        char *value = ferry_strndup(TEXT(run, more[i].key), more[i].length);
        ADD(html, *value ? more[i].markup : "", value);
        free(value);
    }
    ferry_text_add(html, "</span></td></tr>\n");
    free(time);
    free(line.data);
}

void ferry_report_html(const json_t *report, ferry_text *html)
{
    ADD(html,
        FERRY_REPORT_HTML_MARK
        "\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
        "<meta http-equiv=Content-Security-Policy "
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
        "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
        "<title>@ @: ferry report</title>\n",
        ferry_phrase_verdict(report).text, subject_of(report));
    ferry_text_printf(html, "<style>\n%s</style>\n</head>\n<body>\n", style);
    add_header(report, html);
    add_findings(json_object_get(report, "differences"), "differs", html);
    add_findings(json_object_get(report, "problems"), "trouble", html);
    ferry_markup_kernels(report, html);
    FERRY_EACH (note, json_object_get(report, "notes")) {
        ADD(html, "<p class=soft>@</p>\n", json_string_value(note));
    }
    ferry_markup_coverage(report, html);
    add_ranks(report, html);
    add_maps(json_object_get(report, "maps"), html);
    add_next(report, html);
    ferry_text_add(html, "<h2>What was run <span class=soft>times are UTC</span></h2>\n"
                         "<table id=runs>\n");
    FERRY_EACH (run, json_object_get(report, "runs")) {
        add_run(run, html);
    }
    ADD(html,
        "</table>\n<footer class=soft>Written by ferry @ at @. A match holds for the inputs that "
        "were run.</footer>\n</body>\n</html>\n",
        TEXT(report, "ferry_version"), TEXT(report, "time"));
}
