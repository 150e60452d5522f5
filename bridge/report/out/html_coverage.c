/* The ports' source on a report's page, with its untested lines marked. */
#include "base/file.h"
#include "evidence/coverage.h"
#include "report/out/markup.h"

#include <stdlib.h>
#include <string.h>

#define MOST_SOURCE_BYTES (16 << 20)
#define CONTEXT_LINES 4

typedef struct {
    bool has_branch, untested, near_untested;
    ferry_strings ports; /* in which it is untested */
} line_marks;

static void mark_untested(line_marks *lines, size_t count, size_t line, const char *port)
{
    if (!line || line > count) {
        return;
    }
    lines[line].untested = true;
    ferry_strings_add_once(&lines[line].ports, port);
    for (size_t i = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
         i <= line + CONTEXT_LINES && i <= count; i++) {
        lines[i].near_untested = true;
    }
}

/* From 1. */
static line_marks *mark_lines(const json_t *ways, size_t count)
{
    line_marks *lines = ferry_alloc(count + 1, sizeof *lines);
    FERRY_EACH (way, ways) {
        size_t line = (size_t)ferry_document_number(way, "line");
        lines[line <= count ? line : 0].has_branch = true;
        if (!json_is_true(json_object_get(way, "taken"))) {
            mark_untested(lines, count, line, TEXT(way, "port"));
            mark_untested(lines, count, (size_t)ferry_document_number(way, "leads_to"),
                          TEXT(way, "port"));
        }
    }
    return lines;
}

static void add_line(const line_marks *marks, size_t number, const char *code, ferry_text *html)
{
    ferry_text_printf(html, "<tr%s><td class=n>%zu</td>",
                      marks->untested     ? " class=untested"
                      : marks->has_branch ? " class=taken"
                                          : "",
                      number);
    ADD(html, "<td><pre>@</pre></td><td class=soft>", code);
    for (size_t i = 0; i < marks->ports.count; i++) {
        ADD(html, i ? ", @" : "untested in @", marks->ports.items[i]);
    }
    ferry_text_add(html, "</td></tr>\n");
}

static void add_source(const json_t *ways, const char *source, ferry_text *html)
{
    size_t count = 1;
    for (const char *at = source; (at = strchr(at, '\n')); at++) {
        count++;
    }
    line_marks *lines = mark_lines(ways, count);
    ferry_text_add(html, "<div class=scroll><table class=source>\n");
    const char *at = source + (ferry_starts_with(source, "\xef\xbb\xbf") ? 3 : 0);
    for (size_t i = 1; i <= count; i++) {
        size_t length = strcspn(at, "\n");
        if (lines[i].near_untested) {
            char *code = ferry_strndup(at, length - (length && at[length - 1] == '\r'));
            add_line(&lines[i], i, code, html);
            free(code);
        } else if (lines[i - 1].near_untested) {
            ferry_text_add(html, "<tr><td class=n>&hellip;</td><td></td><td></td></tr>\n");
        }
        at += length + (at[length] != '\0');
        ferry_strings_free(&lines[i].ports);
    }
    ferry_text_add(html, "</table></div>\n");
    free(lines);
}

static void add_file(const json_t *file, ferry_text *html)
{
    const json_t *ways = json_object_get(file, "ways");
    size_t taken = 0, all = json_array_size(ways);
    FERRY_EACH (way, ways) {
        taken += json_is_true(json_object_get(way, "taken"));
    }
    ADD(html, "<h3><code>@</code> <span class=soft>@ of @ branches</span></h3>\n",
        TEXT(file, "path"), ferry_grouped(taken).digits, ferry_grouped(all).digits);
    if (taken == all) {
        return;
    }
    ferry_text source = {0};
    if (json_is_true(json_object_get(file, "unchanged")) &&
        ferry_file_read(TEXT(file, "path"), "source", MOST_SOURCE_BYTES, &source) == FERRY_OK) {
        add_source(ways, source.data, html);
    } else {
        ferry_text_add(html, "<p class=soft>The source that was measured is not here.</p>\n");
    }
    free(source.data);
}

void ferry_markup_coverage(const json_t *report, ferry_text *html)
{
    const json_t *coverage = json_object_get(report, "coverage");
    if (!json_is_number(json_object_get(coverage, "percent"))) {
        return;
    }
    ferry_text share = {0};
    ferry_coverage_describe(coverage, &share);
    ADD(html, "<h2>Coverage</h2>\n<p>Compared launches took @.</p>\n", share.data);
    free(share.data);
    FERRY_EACH (file, json_object_get(coverage, "files")) {
        add_file(file, html);
    }
}
