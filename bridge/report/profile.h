/* A profile's table, and its JSON. */
#ifndef FERRY_REPORT_PROFILE_H
#define FERRY_REPORT_PROFILE_H

#include "protocol/document.h"
#include "report/runs/usage.h"

#define FERRY_PROFILE_FORMAT "ferry-profile"

/* How the name of a profile's own results folder ends. */
#define FERRY_PROFILE_SUFFIX "-profile"

void ferry_report_profile_text(const ferry_usage *usage, size_t processes, ferry_text *text);
json_t *ferry_report_profile_encode(const ferry_usage *usage, size_t processes);

#endif
