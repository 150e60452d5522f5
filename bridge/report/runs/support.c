#include "report/runs/support.h"

#include "base/wording.h"
#include "record/results.h"
#include "record/worlds.h"

#include <stdlib.h>
#include <string.h>

#define PROBLEM(run, ...) ferry_strings_printf(&(run)->problems, __VA_ARGS__)
#define UNSUPPORTED "the match in %s is not borne out by its records: "
#define ADVICE "\n  Keep a results folder whole, or verify again."

const char *ferry_report_ported_trial(const json_t *verdict)
{
    return ferry_document_says(verdict, "method", "shadow") ? FERRY_RESULTS_SHADOW
                                                            : FERRY_RESULTS_SWAPPED;
}

/* `first` to `end` are the records of one job, by rank. */
static void check_job(ferry_report_run *run, const ferry_record *first, const ferry_record *end)
{
    for (const ferry_record *record = first; record < end && !run->problems.count; record++) {
        if (record->trouble || !ferry_record_is_final(record)) {
            PROBLEM(run, "%s, on %s: %s", record->path, record->host,
                    record->trouble ? record->trouble : "the process was killed, or still runs");
        } else if (*record->job && !ferry_same_text(first->kernel_hash, record->kernel_hash)) {
            PROBLEM(run, "the ranks in %s loaded different kernel files", run->folder);
        }
    }
}

static void check_ranks(ferry_report_run *run)
{
    ferry_record_worlds worlds = ferry_record_worlds_find(&run->records);
    for (size_t i = 0; i < worlds.count && !run->problems.count; i++) {
        const ferry_record_world *world = &worlds.items[i];
        const ferry_strings *absent = world->missing.count ? &world->missing : &world->lost;
        if (world->processes && absent->count) {
            char *list = ferry_wording_list(absent);
            PROBLEM(run, "%s has no record of rank%s %s of %d", run->folder,
                    strpbrk(list, " -") ? "s" : "", list, world->size);
            free(list);
        }
    }
    ferry_record_worlds_free(&worlds);
}

static void check_processes(ferry_report_run *run)
{
    const ferry_record *all = run->records.records;
    for (size_t first = 0, end = 0; first < run->records.count; first = end) {
        while (end < run->records.count && strcmp(all[end].job, all[first].job) == 0) {
            end++;
        }
        check_job(run, &all[first], &all[end]);
    }
    check_ranks(run);
}

/* What the records lack for a port that the verdict calls tested, or NULL. */
static const char *find_lack(const ferry_report_run *run, const json_t *stated)
{
    const ferry_record_kernel *seen =
        ferry_report_run_port(run, ferry_document_get(stated, "name", ""));
    const ferry_record_shadow_record *shadow = seen ? seen->shadow : NULL;
    if (!seen || !seen->launches) {
        return "never ran";
    }
    if (shadow && (shadow->differed || shadow->failed)) {
        return "differed";
    }
    if (ferry_document_says(run->verdict, "method", "shadow")) {
        return shadow && shadow->compared ? NULL : "was never compared";
    }
    return seen->swaps || seen->replaces ? NULL : "was never swapped in";
}

static void check_match(ferry_report_run *run)
{
    const json_t *verdict = run->verdict;
    const json_t *trial = ferry_document_find(json_object_get(verdict, "runs"), "name",
                                              ferry_report_ported_trial(verdict));
    size_t count = run->records.count;
    if (!count || (double)count != ferry_document_number(trial, "processes")) {
        PROBLEM(run, UNSUPPORTED "it has %zu, and the verify saw %.0f" ADVICE, run->folder, count,
                ferry_document_number(trial, "processes"));
        return;
    }
    check_processes(run);
    const char *hash = ferry_document_get(verdict, "kernel_hash", NULL);
    for (size_t i = 0; hash && i < count && !run->problems.count; i++) {
        const ferry_record *record = &run->records.records[i];
        if (!ferry_same_text(hash, record->kernel_hash) &&
            !ferry_same_text(hash, record->linked_hash)) {
            PROBLEM(run, UNSUPPORTED "%s had another kernel file" ADVICE, run->folder,
                    record->path);
        }
    }
    FERRY_EACH (kernel, json_object_get(verdict, "kernels")) {
        const char *lack =
            ferry_document_says(kernel, "state", "tested") ? find_lack(run, kernel) : NULL;
        if (lack && !run->problems.count) {
            PROBLEM(run, UNSUPPORTED "by them, %s %s" ADVICE, run->folder,
                    ferry_document_get(kernel, "name", "a port"), lack);
        }
    }
    bool contradicts =
        json_array_size(json_object_get(verdict, "problems")) ||
        !ferry_document_find(json_object_get(verdict, "kernels"), "state", "tested") ||
        ferry_document_find(json_object_get(verdict, "outputs"), "verdict", "differs");
    if (contradicts && !run->problems.count) {
        PROBLEM(run, "the verdict in %s contradicts itself\n  Verify again.", run->folder);
    }
}

/* Its verdict has all that its records do. */
static void check_replay(ferry_report_run *run)
{
    const json_t *captures = json_object_get(run->verdict, "captures");
    bool all =
        json_array_size(captures) && !json_array_size(json_object_get(run->verdict, "problems"));
    FERRY_EACH (capture, captures) {
        all &= ferry_document_says(capture, "verdict", "match");
    }
    if (!all) {
        PROBLEM(run, "the verdict in %s contradicts itself\n  Replay again.", run->folder);
    }
}

void ferry_report_check_support(ferry_report_run *run)
{
    const json_t *verdict = run->verdict;
    if (run->problems.count) {
        return;
    }
    if (!verdict) {
        check_processes(run);
    } else if (ferry_document_says(verdict, "verdict", "match")) {
        (json_object_get(verdict, "captures") ? check_replay : check_match)(run);
    } else if (!ferry_document_says(verdict, "verdict", "differs") &&
               !json_array_size(json_object_get(verdict, "problems"))) {
        PROBLEM(run, "the verify in %s proved nothing", run->folder);
    }
}
