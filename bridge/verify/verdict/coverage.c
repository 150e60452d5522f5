#include "verify/verdict/coverage.h"

#include "base/wording.h"
#include "evidence/coverage.h"

#include <stdlib.h>
#include <string.h>

json_t *ferry_verdict_coverage_encode(const ferry_verdict *verdict)
{
    ferry_coverage_sum sum = {0};
    bool asked = false;
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        const ferry_record_shadow_record *total = &verdict->kernels[i].shadow.total;
        asked |= total->coverage.launches > 0;
        if (total->compared) {
            ferry_coverage_sum_add(&sum, verdict->kernels[i].name, &total->coverage);
        }
    }
    json_t *encoded = asked ? ferry_coverage_sum_encode(&sum) : json_null();
    ferry_coverage_sum_free(&sum);
    return encoded;
}

/* A launch that was left out may have taken a branch that seems untested. */
static bool may_have_missed(const ferry_verdict *verdict)
{
    bool missed = false;
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        const ferry_record_shadow_record *total = &verdict->kernels[i].shadow.total;
        const char *taken = total->coverage.port.taken;
        missed |= taken && strchr(taken, '0') && total->coverage.launches < total->compared;
    }
    return missed;
}

void ferry_verdict_coverage_text(const ferry_verdict *verdict, ferry_text *text)
{
    json_t *sum = ferry_verdict_coverage_encode(verdict);
    ferry_text share = {0}, untested = {0};
    if (json_is_object(sum)) {
        ferry_coverage_describe(sum, &share);
        ferry_coverage_describe_untested(sum, &untested);
        ferry_wording_line(text, "  coverage   ", "%s%s", share.data,
                           may_have_missed(verdict) ? "; --coverage=all may find more" : "");
    }
    if (untested.length) {
        ferry_wording_line(text, "  untested   ", "%s", untested.data);
    }
    free(untested.data);
    free(share.data);
    json_decref(sum);
}
