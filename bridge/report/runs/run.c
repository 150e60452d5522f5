#include "report/runs/run.h"

#include "base/log.h"
#include "record/results.h"
#include "report/runs/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void keep_problem(void *problems, const char *message)
{
    ferry_strings_add(problems, message);
}

static char *time_of(const char *path)
{
    struct stat about = {0};
    stat(path, &about);
    return ferry_document_time(about.st_mtim);
}

static bool holds(const char *folder, const char *name)
{
    char *path = ferry_format("%s/%s", folder, name);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

static void read_verify(ferry_report_run *run)
{
    char *path = ferry_format("%s/" FERRY_RESULTS_VERDICT, run->folder);
    bool concluded = holds(run->folder, FERRY_RESULTS_VERDICT);
    if (!concluded) {
        ferry_strings_printf(&run->problems,
                             "the verify in %s has no verdict: it was killed, or still runs",
                             run->folder);
    }
    if (!concluded || ferry_document_read(path, FERRY_VERDICT_FORMAT, FERRY_VERDICT_VERSION,
                                          &run->verdict) != FERRY_OK) {
        run->verdict = json_object();
    }
    const char *trial = ferry_report_ported_trial(run->verdict);
    if (!holds(run->folder, trial) && !ferry_document_says(run->verdict, "verdict", "match")) {
        trial = holds(run->folder, FERRY_RESULTS_SHADOW) ? FERRY_RESULTS_SHADOW
                                                         : FERRY_RESULTS_BASELINE;
    }
    char *records = ferry_format("%s/%s/records", run->folder, trial);
    ferry_record_set_merge(records, &run->records);
    const char *time = ferry_document_get(run->verdict, "time", NULL);
    run->time = time ? ferry_strdup(time) : time_of(concluded ? path : run->folder);
    const json_t *captures = json_object_get(run->verdict, "captures");
    run->kind = captures ? "replay" : "verify";
    FERRY_EACH (capture, captures) {
        run->kind = json_is_object(json_object_get(capture, "proof")) ? "proof" : run->kind;
    }
    free(records);
    free(path);
}

static void read_records(ferry_report_run *run)
{
    ferry_record_set_merge(run->folder, &run->records);
    run->time = time_of(run->records.count ? run->records.records[0].path : run->folder);
    run->kind = "run";
    for (size_t i = 0; i < run->records.count; i++) {
        const ferry_record *record = &run->records.records[i];
        run->kind = record->total.gpu_ns && !record->shadowing ? "profile" : run->kind;
        /* A folder may hold several jobs, and is as late as the last. */
        char *time = i && strcmp(record[-1].job, record->job) == 0 && *record->job
                         ? NULL
                         : time_of(record->path);
        bool later = time && strcmp(time, run->time) > 0;
        free(later ? run->time : time);
        run->time = later ? time : run->time;
    }
}

bool ferry_report_run_read(const char *folder, ferry_report_run *run)
{
    ferry_report_run read = {.folder = ferry_strdup(folder)};
    ferry_log_redirect(keep_problem, &read.problems);
    bool is_verify = holds(folder, FERRY_RESULTS_VERDICT) || holds(folder, FERRY_RESULTS_MARK);
    (is_verify ? read_verify : read_records)(&read);
    ferry_log_redirect(NULL, NULL);
    if (!is_verify && !read.records.count && !read.problems.count) {
        ferry_report_run_free(&read);
        return false;
    }
    ferry_usage_add_up(&read.records, &read.usage);
    ferry_report_check_support(&read);
    *run = read;
    return true;
}

void ferry_report_run_free(ferry_report_run *run)
{
    free(run->folder);
    free(run->time);
    json_decref(run->verdict);
    ferry_usage_free(&run->usage);
    ferry_record_set_free(&run->records);
    ferry_strings_free(&run->problems);
}

const char *ferry_report_run_outcome(const ferry_report_run *run)
{
    bool differs = ferry_document_says(run->verdict, "verdict", "differs");
    for (size_t i = 0; !run->verdict && i < run->usage.count; i++) {
        differs |= run->usage.kernels[i].shadow && run->usage.kernels[i].shadow->differed;
    }
    return differs                                                 ? "differs"
           : run->problems.count                                   ? "trouble"
           : ferry_document_says(run->verdict, "verdict", "match") ? "match"
           : run->verdict                                          ? "trouble"
                                                                   : NULL;
}

bool ferry_report_run_is(const ferry_report_run *run, const char *outcome)
{
    const char *own = ferry_report_run_outcome(run);
    return own && strcmp(own, outcome) == 0;
}

const ferry_record *ferry_report_run_record(const ferry_report_run *run)
{
    static const ferry_record blank;
    return run->records.count ? run->records.records : &blank;
}

const char *ferry_report_run_hash(const ferry_report_run *run)
{
    const ferry_record *first = ferry_report_run_record(run);
    return ferry_document_get(run->verdict, "kernel_hash",
                              first->kernel_hash ? first->kernel_hash : first->linked_hash);
}

bool ferry_report_run_repeats(const ferry_report_run *later, const ferry_report_run *run)
{
    const json_t *sampling = json_object_get(later->verdict, "sampling");
    if (json_array_size(sampling) &&
        !json_equal(sampling, json_object_get(run->verdict, "sampling"))) {
        return false;
    }
    if (later->verdict && run->verdict) {
        return json_equal(json_object_get(later->verdict, "command"),
                          json_object_get(run->verdict, "command")) &&
               json_equal(json_object_get(later->verdict, "device"),
                          json_object_get(run->verdict, "device"));
    }
    const ferry_record *a = ferry_report_run_record(later);
    const ferry_record *b = ferry_report_run_record(run);
    return a->command && b->command && strcmp(a->command, b->command) == 0 &&
           a->world == b->world && later->usage.on_cpu == run->usage.on_cpu;
}

const ferry_record_kernel *ferry_report_run_port(const ferry_report_run *run, const char *port)
{
    for (size_t i = 0; i < run->usage.count; i++) {
        const ferry_record_kernel *kernel = &run->usage.kernels[i];
        if (kernel->port && strcmp(kernel->port, port) == 0) {
            return kernel;
        }
    }
    return NULL;
}
