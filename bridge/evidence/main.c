/* ferry-ledger LOCK RECORD: enters the differences of a run record in the lock file. libferry.so
 * starts it under ferry run --shadow, where no command of ferry's outlives the job. */
#include "base/file.h"
#include "base/log.h"
#include "evidence/gather.h"
#include "evidence/lock.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 3) {
        return ferry_fail(FERRY_EXIT_TROUBLE, "ferry-ledger is a part of ferry run --shadow");
    }
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char *time = ferry_document_time(now);
    char *results = ferry_path_parent(argv[2]);
    /* A lock file may be committed, and so names folders from its own. */
    size_t top = (size_t)(ferry_path_name(argv[1]) - argv[1]);
    const char *shown = strncmp(results, argv[1], top) == 0 ? results + top : results;
    ferry_record_set records;
    ferry_ledger news = {0}, all = {0};
    ferry_status status = ferry_record_set_read_one(argv[2], &records);
    if (status == FERRY_OK) {
        ferry_evidence_gather(&(ferry_evidence_run){NULL, &records, shown, time, false}, &news);
        status = ferry_lock_enter(argv[1], &news, &all);
    }
    if (status != FERRY_OK) {
        ferry_warn("%s does not have this difference, so it will not stop a later run", argv[1]);
    }
    ferry_ledger_free(&all);
    ferry_ledger_free(&news);
    ferry_record_set_free(&records);
    free(results);
    free(time);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}
