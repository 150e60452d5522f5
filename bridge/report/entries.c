#include "report/entries.h"

#include "base/file.h"
#include "evidence/gather.h"
#include "evidence/lock.h"

/* ferry run enters a difference while it runs, so the two times are not the same. */
static bool is_among(const ferry_report_runs *runs, const ferry_ledger *ledger,
                     const ferry_evidence *locked)
{
    for (size_t i = 0; locked->scope.job && i < runs->count; i++) {
        if (ferry_evidence_same(runs->items[i].time, locked->time)) {
            return true;
        }
    }
    for (size_t i = 0; !locked->scope.job && locked->results && i < ledger->count; i++) {
        const ferry_evidence *entry = &ledger->entries[i];
        if (entry->program && entry->outcome == locked->outcome &&
            ferry_evidence_same(entry->port, locked->port) &&
            ferry_evidence_same(entry->code.port, locked->code.port) &&
            ferry_evidence_same(entry->scope.process, locked->scope.process) &&
            ferry_evidence_same(ferry_path_name(entry->results),
                                ferry_path_name(locked->results))) {
            return true;
        }
    }
    return false;
}

ferry_status ferry_report_entries(const ferry_report_runs *runs, const char *lock,
                                  ferry_ledger *ledger)
{
    for (const ferry_report_run *run = runs->items; run < runs->items + runs->count; run++) {
        ferry_evidence_gather(&(ferry_evidence_run){run->verdict, &run->records, run->folder,
                                                    run->time, run->problems.count > 0},
                              ledger);
    }
    ferry_ledger locked = {0};
    ferry_status status = ferry_lock_read(lock, &locked);
    for (ferry_evidence *entry = locked.entries; entry < locked.entries + locked.count; entry++) {
        if (!is_among(runs, ledger, entry)) {
            entry->outcome =
                entry->outcome == FERRY_OUTCOME_MATCH ? FERRY_OUTCOME_AGREED : entry->outcome;
            ferry_ledger_add(ledger, entry);
        }
    }
    ferry_ledger_free(&locked);
    return status;
}

static bool is_from(const ferry_evidence *entry, const ferry_report_run *run)
{
    return (entry->program || entry->replaces) && ferry_evidence_same(entry->results, run->folder);
}

const ferry_report_run *ferry_report_run_of(const ferry_report_runs *runs,
                                            const ferry_evidence *entry)
{
    for (size_t i = 0; i < runs->count; i++) {
        if (is_from(entry, &runs->items[i])) {
            return &runs->items[i];
        }
    }
    return NULL;
}

bool ferry_report_run_blames(const ferry_ledger *ledger, const ferry_report_run *run)
{
    for (size_t i = 0; i < ledger->count; i++) {
        if (ledger->entries[i].outcome == FERRY_OUTCOME_DIFFERS &&
            is_from(&ledger->entries[i], run)) {
            return true;
        }
    }
    return false;
}
