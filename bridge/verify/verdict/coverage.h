/* The coverage of a verdict's kernels. */
#ifndef FERRY_VERIFY_VERDICT_COVERAGE_H
#define FERRY_VERIFY_VERDICT_COVERAGE_H

#include "verify/verdict/verdict.h"

/* Their sum, as evidence/coverage.h encodes it. A new reference. */
struct json_t *ferry_verdict_coverage_encode(const ferry_verdict *verdict);

/* Adds the share and the untested lines, if coverage was asked for. */
void ferry_verdict_coverage_text(const ferry_verdict *verdict, ferry_text *text);

#endif
