/* The coverage of the ports as an LCOV tracefile. A count is 1 or 0, and its lines are those that
 * have a branch or that a branch leads to. */
#include "report/report.h"

#include <stdlib.h>

typedef struct {
    double number;
    bool ran;
} line;

static int by_number(const void *left, const void *right)
{
    const line *a = left, *b = right;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                  : b->ran - a->ran;
}

static void add_lines(const json_t *ways, ferry_text *text)
{
    line *lines = NULL;
    size_t count = 0;
    FERRY_EACH (way, ways) {
        bool taken = json_is_true(json_object_get(way, "taken"));
        *FERRY_APPEND(lines, count) = (line){ferry_document_number(way, "line"), taken};
        if (ferry_document_number(way, "leads_to") > 0) {
            *FERRY_APPEND(lines, count) = (line){ferry_document_number(way, "leads_to"), taken};
        }
    }
    ferry_sort(lines, count, sizeof *lines, by_number);
    size_t found = 0, hit = 0;
    for (size_t i = 0; i < count; i++) {
        if (!i || lines[i].number != lines[i - 1].number) {
            ferry_text_printf(text, "DA:%.0f,%d\n", lines[i].number, lines[i].ran);
            found++;
            hit += lines[i].ran;
        }
    }
    ferry_text_printf(text, "LF:%zu\nLH:%zu\n", found, hit);
    free(lines);
}

static void add_branches(const json_t *ways, ferry_text *text)
{
    size_t found = 0, hit = 0;
    FERRY_EACH (way, ways) {
        bool taken = json_is_true(json_object_get(way, "taken"));
        ferry_text_printf(text, "BRDA:%.0f,0,%zu,%d\n", ferry_document_number(way, "line"), found++,
                          taken);
        hit += taken;
    }
    ferry_text_printf(text, "BRF:%zu\nBRH:%zu\n", found, hit);
}

void ferry_report_lcov(const json_t *report, ferry_text *text)
{
    ferry_text_add(text, FERRY_REPORT_LCOV_MARK);
    FERRY_EACH (file, json_object_get(json_object_get(report, "coverage"), "files")) {
        ferry_text_printf(text, "SF:%s\n", ferry_document_get(file, "path", ""));
        add_branches(json_object_get(file, "ways"), text);
        add_lines(json_object_get(file, "ways"), text);
        ferry_text_add(text, "end_of_record\n");
    }
}
