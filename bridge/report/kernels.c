#include "report/kernels.h"

#include "report/ports.h"
#include "report/rows.h"
#include "report/unlaunched.h"

#include <stdlib.h>
#include <string.h>

#define SET(row, key, value) json_object_set_new(row, key, value)

/* The ranks of one job may be different programs. */
static const ferry_record *launcher_of(const ferry_report_run *run,
                                       const ferry_record_kernel *kernel)
{
    const ferry_record_set *set = &run->records;
    for (const ferry_record *record = set->records; record < set->records + set->count; record++) {
        for (size_t i = 0; i < record->kernel_count; i++) {
            if (strcmp(record->kernels[i].symbol, kernel->symbol) == 0) {
                return record;
            }
        }
    }
    return ferry_report_run_record(run);
}

static void take_usage(json_t *rows, const ferry_report_run *run, bool gives_shares)
{
    const ferry_usage *usage = &run->usage;
    for (size_t i = 0; i < usage->count; i++) {
        const ferry_record_kernel *kernel = &usage->kernels[i];
        const json_t *built = ferry_document_find(
            json_object_get(json_object_get(run->verdict, "build"), "ports"), "name", kernel->port);
        json_t *row = ferry_report_row(rows, launcher_of(run, kernel),
                                       ferry_document_get(built, "replaces", NULL), kernel);
        /* Of the port, the row tells what the run that it rests on saw. */
        bool is_its_port =
            ferry_document_get(row, "folder", NULL)
                ? ferry_document_says(row, "folder", run->folder)
                : ferry_document_says(row, "port", kernel->port ? kernel->port : kernel->name);
        if (kernel->track && is_its_port) {
            SET(row, "track", ferry_document_text(kernel->track));
            SET(row, "atomic", ferry_document_text(kernel->atomic));
            SET(row, "unordered", ferry_document_text(kernel->unordered));
            SET(row, "calls", ferry_document_text(kernel->calls));
            SET(row, "foreign", ferry_document_text(kernel->foreign));
        }
        if (kernel->registers > 0 && !usage->on_cpu) {
            SET(row, "registers", json_integer(kernel->registers));
        }
        if (kernel->port_registers > 0 && !usage->on_cpu && is_its_port) {
            SET(row, "port_registers", json_integer(kernel->port_registers));
        }
        if (gives_shares || json_is_null(json_object_get(row, "percent"))) {
            SET(row, "launches", ferry_document_count(kernel->launches));
        }
        if (gives_shares) {
            SET(row, "percent",
                json_real(ferry_document_number(row, "percent") +
                          100.0 * (double)ferry_report_kernel_ns(kernel) / (double)usage->gpu_ns));
        }
    }
}

/* A GPU's times are better than the CPU device's, and a profile's than a verify's. */
static int worth_of_times(const ferry_report_run *run)
{
    bool sound = run->usage.gpu_ns && !run->problems.count && !ferry_report_run_is(run, "trouble");
    return sound ? 1 + 2 * !run->usage.on_cpu + !run->verdict : 0;
}

const ferry_report_run *ferry_report_timed_run(const ferry_report_runs *runs)
{
    const ferry_report_run *best = NULL;
    for (const ferry_report_run *run = runs->items; run < runs->items + runs->count; run++) {
        best = worth_of_times(run) >= (best ? worth_of_times(best) : 1) ? run : best;
    }
    return best;
}

static int by_share(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left;
    const json_t *b = *(json_t *const *)right;
    int order = (ferry_document_number(a, "percent") < ferry_document_number(b, "percent")) -
                (ferry_document_number(a, "percent") > ferry_document_number(b, "percent"));
    order = order ? order
                  : !ferry_document_number(a, "launches") - !ferry_document_number(b, "launches");
    return order
               ? order
               : strverscmp(ferry_document_get(a, "label", ""), ferry_document_get(b, "label", ""));
}

json_t *ferry_report_kernels(const ferry_report_runs *runs, const ferry_ledger *ledger,
                             json_t *notes)
{
    json_t *rows = json_array();
    const ferry_report_run *end = runs->items + runs->count;
    const ferry_report_run *timed = ferry_report_timed_run(runs);
    ferry_report_add_ports(runs, ledger, rows);
    for (const ferry_report_run *run = runs->items; run < end; run++) {
        take_usage(rows, run, run == timed);
    }
    ferry_report_add_unlaunched(runs, rows, notes);
    ferry_report_rows_label(rows);
    size_t count = json_array_size(rows);
    json_t **order = ferry_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        order[i] = json_array_get(rows, i);
    }
    qsort(order, count, sizeof *order, by_share);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append(sorted, order[i]);
    }
    free(order);
    json_decref(rows);
    return sorted;
}
