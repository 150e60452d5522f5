#include "report/runs/shadow_json.h"

json_t *ferry_report_divergence_encode(const ferry_divergence *first, const char *kernel, int rank,
                                       const char *host)
{
    const ferry_document_member members[] = {
        {"kernel", ferry_document_text(kernel)},
        {"launch", ferry_document_count(first->launch)},
        {"sequence", ferry_document_count(first->sequence)},
        {"rank", json_integer(rank)},
        {"host", ferry_document_text(host)},
        {"element", ferry_document_text(first->element)},
        {"original", ferry_document_text(first->original)},
        {"port", ferry_document_text(first->port)},
        {"panic", ferry_document_text(first->panic)},
        {"thread", ferry_document_text(first->thread)},
        {"operation", ferry_document_text(first->operation)},
        {"explanation", ferry_document_text(first->explanation)},
        {"capture", ferry_document_text(first->capture)},
    };
    return ferry_document_object(members, FERRY_COUNT_OF(members));
}

json_t *ferry_report_shadow_encode(const ferry_record_shadow_record *total)
{
    json_t *ulps = json_array();
    for (int i = 0; i < FERRY_ULP_BUCKETS; i++) {
        json_array_append_new(ulps, ferry_document_count(total->ulps[i]));
    }
    const ferry_document_member members[] = {
        {"compared", ferry_document_count(total->compared)},
        {"differed", ferry_document_count(total->differed)},
        {"doubtful", ferry_document_count(total->doubtful)},
        {"skipped", ferry_document_count(total->skipped)},
        {"spilled", ferry_document_count(total->spilled)},
        {"effective", json_boolean(total->effective)},
        {"poisoned", ferry_document_count(total->poisoned)},
        {"values", ferry_document_count(total->values)},
        {"unequal", ferry_document_count(total->unequal)},
        {"failed", ferry_document_count(total->failed)},
        {"new_nans", ferry_document_count(total->new_nans)},
        {"shared_nans", ferry_document_count(total->shared_nans)},
        {"worst_absolute", ferry_document_real(total->worst_absolute)},
        {"worst_relative", ferry_document_real(total->worst_relative)},
        {"worst_ulp", ferry_document_real(total->worst_ulp)},
        {"ulps", ulps},
        {"noise", ferry_document_real(total->noise)},
        {"timed", ferry_document_count(total->timed)},
        {"original_ns", ferry_document_count(total->original_ns)},
        {"port_ns", ferry_document_count(total->port_ns)},
        {"copy_bytes", ferry_document_count(total->copy_bytes)},
    };
    return ferry_document_object(members, FERRY_COUNT_OF(members));
}
