#include "evidence/lock.h"

#include "base/log.h"
#include "base/system/mutex.h"
#include "evidence/forms.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FORMAT "ferry-lock"
#define VERSION 2
#define MOST_PASSES 2048 /* the oldest are dropped; a difference that stands never is */

/* Version 1 listed the ports that had passed with each pairing of a build and a kernel file. */
static void read_version_1(const json_t *pairings, ferry_ledger *ledger)
{
    FERRY_EACH (pairing, pairings) {
        FERRY_EACH (port, json_object_get(pairing, "kernels")) {
            ferry_evidence entry = {
                .kind = FERRY_EVIDENCE_VERSION_1,
                .outcome = FERRY_OUTCOME_MATCH,
                .port = json_string_value(port),
                .code = {.kernel_file = ferry_document_get(pairing, "kernel_hash", NULL),
                         .pairing = ferry_document_get(pairing, "pairing", NULL)},
                .scope.on_gpu = ferry_document_says(pairing, "device", "gpu"),
                .tolerance.bounds = {-1, -1, -1}};
            if (entry.port) {
                ferry_ledger_add(ledger, &entry);
            }
        }
    }
}

ferry_status ferry_lock_read(const char *path, ferry_ledger *ledger)
{
    struct stat about;
    if (stat(path, &about) == 0 ? about.st_size == 0 : errno == ENOENT) {
        return FERRY_OK;
    }
    json_t *root;
    ferry_status status = ferry_document_read(path, FORMAT, VERSION, &root);
    if (status != FERRY_OK) {
        return status;
    }
    bool is_first = ferry_document_number(root, "version") == 1;
    const json_t *list = json_object_get(root, is_first ? "verified" : "entries");
    bool whole = json_is_array(list);
    read_version_1(is_first ? list : NULL, ledger);
    FERRY_EACH (entry, is_first ? NULL : list) {
        whole &= ferry_evidence_decode(entry, ledger);
    }
    json_decref(root);
    return whole ? FERRY_OK
                 : ferry_fail(FERRY_INVALID,
                              "%s is damaged, or has entries from a later ferry\n"
                              "  Restore it, or use the ferry that wrote it.",
                              path);
}

/* Whether the rule would give the same for every subject without the entry. */
static bool is_spent(const ferry_ledger *ledger, const ferry_evidence *entry)
{
    for (const ferry_evidence *later = entry + 1; later < ledger->entries + ledger->count;
         later++) {
        if (ferry_evidence_subsumes(later, entry)) {
            return true;
        }
    }
    ferry_evidence_subject subject = ferry_evidence_subject_of(entry);
    return entry->outcome == FERRY_OUTCOME_DIFFERS && !ferry_ledger_counts(ledger, &subject, entry);
}

static ferry_status write_lock(const char *path, const ferry_ledger *ledger)
{
    json_t *entries = json_array();
    size_t passes = 0;
    for (size_t i = ledger->count; i-- > 0;) {
        const ferry_evidence *entry = &ledger->entries[i];
        if (!is_spent(ledger, entry) &&
            (entry->outcome == FERRY_OUTCOME_DIFFERS || ++passes <= MOST_PASSES)) {
            json_array_insert_new(entries, 0, ferry_evidence_encode(entry));
        }
    }
    return ferry_document_write(
        json_pack("{ss si so}", "format", FORMAT, "version", VERSION, "entries", entries), path);
}

/* Every rank of a job may bring the same difference. */
static bool is_news(const ferry_ledger *ledger, const ferry_evidence *entry)
{
    ferry_evidence_subject subject = ferry_evidence_subject_of(entry);
    for (size_t i = 0; !entry->scope.job && i < ledger->count; i++) {
        if (ferry_evidence_subsumes(&ledger->entries[i], entry) &&
            ferry_ledger_counts(ledger, &subject, &ledger->entries[i])) {
            return false;
        }
    }
    return entry->outcome >= FERRY_OUTCOME_AGREED;
}

/* Reads the file into `all`, in place of what that held, and adds the news. */
static ferry_status merge(const char *path, const ferry_ledger *news, ferry_ledger *all,
                          bool *changed)
{
    ferry_ledger_free(all);
    ferry_status status = ferry_lock_read(path, all);
    size_t before = all->count;
    for (size_t i = 0; i < news->count; i++) {
        if (is_news(all, &news->entries[i])) {
            ferry_ledger_add(all, &news->entries[i]);
        }
    }
    *changed = all->count > before;
    return status;
}

ferry_status ferry_lock_enter(const char *path, const ferry_ledger *news, ferry_ledger *all)
{
    bool changed;
    ferry_status status = merge(path, news, all, &changed);
    if (status != FERRY_OK || !changed) {
        return status;
    }
    char *real = realpath(path, NULL);
    path = real ? real : path;
    int error = ferry_mutex_lock(path);
    if (error) {
        status = ferry_fail(FERRY_SYSTEM, "cannot write %s: %s", path, strerror(error));
    } else {
        status = merge(path, news, all, &changed);
        status = status == FERRY_OK && changed ? write_lock(path, all) : status;
        ferry_mutex_unlock(path);
    }
    free(real);
    return status;
}
