/* The state of a migration. It is worked out once, as the JSON that docs/reference/formats.md
 * describes, and the other forms are written from that. */
#ifndef FERRY_REPORT_REPORT_H
#define FERRY_REPORT_REPORT_H

#include "protocol/document.h"

#define FERRY_REPORT_FORMAT "ferry-report"
#define FERRY_REPORT_HTML_MARK "<!DOCTYPE html>\n<!-- Written by ferry report. -->"
#define FERRY_REPORT_JUNIT_MARK                                                                    \
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"ferry report\""
#define FERRY_REPORT_LCOV_MARK "TN:ferry_report\n"

/* Each is negative if it is not asked for. */
typedef struct {
    double max_slowdown;
    double min_ported;
    double min_coverage;
} ferry_report_gates;

ferry_status ferry_report_make(const ferry_strings *folders, const char *lock,
                               ferry_report_gates gates, json_t **report);

int ferry_report_exit_status(const json_t *report);

void ferry_report_text(const json_t *report, ferry_text *text);

/* The lines below a kernel's row in that. */
void ferry_report_text_details(const json_t *kernel, const char *indent, ferry_text *text);

void ferry_report_junit(const json_t *report, ferry_text *xml);
void ferry_report_lcov(const json_t *report, ferry_text *text);
void ferry_report_html(const json_t *report, ferry_text *html);

#endif
