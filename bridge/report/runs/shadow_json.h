/* What shadowing found, as verdicts and reports give it. */
#ifndef FERRY_REPORT_RUNS_SHADOW_JSON_H
#define FERRY_REPORT_RUNS_SHADOW_JSON_H

#include "protocol/document.h"
#include "record/shadow.h"

/* Without its divergence. */
json_t *ferry_report_shadow_encode(const ferry_record_shadow_record *total);

json_t *ferry_report_divergence_encode(const ferry_divergence *first, const char *kernel, int rank,
                                       const char *host);

#endif
