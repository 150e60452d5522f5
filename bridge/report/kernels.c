#include "report/kernels.h"

#include "image/signature.h"
#include "report/shadow_json.h"
#include "report/stale.h"

#include <stdlib.h>
#include <string.h>

#define SET(row, key, value) json_object_set_new(row, key, value)

static json_t *find(const json_t *list, const char *key, const char *value)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (ferry_document_says(json_array_get(list, i), key, value)) {
            return json_array_get(list, i);
        }
    }
    return NULL;
}

static json_t *add_row(json_t *rows, const char *name, const char *port)
{
    json_t *row = json_pack("{so so ss}", "name", ferry_document_text(name), "port",
                            ferry_document_text(port), "state", port ? "ported" : "cpp");
    static const char *const unknown[] = {
        "symbol",    "result",    "reason",         "folder",      "track",
        "unchecked", "percent",   "launches",       "original_ns", "port_ns",
        "slowdown",  "registers", "port_registers", "shadow",      "first_divergence"};
    for (size_t i = 0; i < FERRY_COUNT_OF(unknown); i++) {
        SET(row, unknown[i], json_null());
    }
    json_array_append_new(rows, row);
    return row;
}

static json_t *port_row(json_t *rows, const char *port, const char *target)
{
    json_t *row = find(rows, "port", port);
    return row ? row : add_row(rows, target, port);
}

/* A port's row is named by its target until a run shows the kernel. */
static json_t *kernel_row(json_t *rows, const ferry_record_kernel *kernel)
{
    if (kernel->port || kernel->replaces) {
        return port_row(rows, kernel->port ? kernel->port : kernel->name,
                        kernel->replaces ? kernel->replaces : kernel->name);
    }
    json_t *row = find(rows, "symbol", kernel->symbol);
    ferry_signature signature;
    ferry_signature_parse(kernel->symbol, &signature);
    for (size_t i = 0; !row && i < json_array_size(rows); i++) {
        json_t *other = json_array_get(rows, i);
        bool fits = !ferry_document_get(other, "symbol", NULL) &&
                    ferry_signature_matches(&signature, ferry_document_get(other, "name", ""));
        row = fits ? other : NULL;
    }
    ferry_signature_free(&signature);
    return row ? row : add_row(rows, kernel->name, NULL);
}

static void copy(json_t *row, const char *key, const json_t *from, const char *from_key)
{
    json_t *value = json_object_get(from, from_key);
    json_object_set(row, key, value ? value : json_null());
}

static void set_speed(json_t *row, double original_ns, double port_ns, bool on_cpu)
{
    bool known = original_ns > 0 && port_ns > 0 && !on_cpu;
    SET(row, "original_ns", known ? json_real(original_ns) : json_null());
    SET(row, "port_ns", known ? json_real(port_ns) : json_null());
    SET(row, "slowdown", known ? json_real(port_ns / original_ns) : json_null());
}

static bool is_suspect(const json_t *verdict, const json_t *kernel, const char *port)
{
    const json_t *culprits = json_object_get(verdict, "culprits");
    bool named = !json_array_size(culprits);
    for (size_t i = 0; i < json_array_size(culprits); i++) {
        named |= ferry_document_has(json_array_get(culprits, i), port);
    }
    return ferry_document_says(verdict, "method", "shadow")
               ? ferry_document_number(json_object_get(kernel, "shadow"), "differed") > 0
               : named;
}

static void judge_row(json_t *row, const ferry_report_run *run, const json_t *stale)
{
    const json_t *verdict = run->verdict;
    const char *port = ferry_document_get(row, "port", "");
    const json_t *kernel = find(json_object_get(verdict, "kernels"), "name", port);
    const json_t *shadow = json_object_get(kernel, "shadow");
    bool matched = ferry_document_says(verdict, "verdict", "match") && !run->problems.count;
    bool passed = matched && ferry_document_says(kernel, "state", "tested");
    bool differed = ferry_document_says(verdict, "verdict", "differs");
    bool suspect = differed && is_suspect(verdict, kernel, port);
    bool alone = shadow || json_array_size(json_object_get(verdict, "culprits")) ||
                 json_array_size(json_object_get(verdict, "kernels")) == 1;
    const char *changed = ferry_document_get(stale, port, NULL);
    const char *reason =
        passed             ? changed
        : matched          ? "the input never reached it"
        : suspect && alone ? NULL
        : suspect ? "the outputs differ, and --shadow or --bisect would tell which port is to blame"
        : differed ? "it was not found to differ, but its verify failed"
                   : "its verify proved nothing";
    SET(row, "state", json_string(!passed ? "ported" : changed ? "stale" : "verified"));
    SET(row, "result",
        json_string(passed                ? "match"
                    : suspect             ? "differs"
                    : matched || differed ? "untested"
                                          : "trouble"));
    SET(row, "reason", ferry_document_text(reason));
    SET(row, "folder", ferry_document_text(run->folder));
    copy(row, "unchecked", kernel, "unchecked");
    copy(row, "shadow", kernel, "shadow");
    copy(row, "first_divergence", shadow, "first_divergence");
    double timed = shadow ? ferry_document_number(shadow, "timed") : 1;
    const json_t *times = shadow ? shadow : kernel;
    set_speed(row, timed ? ferry_document_number(times, "original_ns") / timed : 0,
              timed ? ferry_document_number(times, "port_ns") / timed : 0,
              ferry_document_says(verdict, "device", "cpu"));
}

static void take_verdict(json_t *rows, const ferry_report_run *run)
{
    const json_t *build = json_object_get(run->verdict, "build");
    const json_t *ports = json_object_get(json_is_object(build) ? build : run->verdict,
                                          json_is_object(build) ? "ports" : "kernels");
    json_t *stale = ferry_stale_ports(build);
    for (size_t i = 0; i < json_array_size(ports); i++) {
        const json_t *port = json_array_get(ports, i);
        const char *name = ferry_document_get(port, "name", "");
        json_t *row = port_row(rows, name, ferry_document_get(port, "replaces", name));
        if (!json_is_false(json_object_get(port, "selected"))) {
            judge_row(row, run, stale);
        }
    }
    json_decref(stale);
}

/* A shadowed production run verifies nothing, but a difference that it finds stands. */
static void take_divergences(json_t *rows, const ferry_report_run *run)
{
    for (size_t i = 0; i < run->usage.count; i++) {
        const ferry_record_kernel *kernel = &run->usage.kernels[i];
        const ferry_shadow_record *sum = kernel->shadow;
        json_t *row = sum && kernel->port ? kernel_row(rows, kernel) : NULL;
        if (!row || !sum->compared || (!sum->differed && ferry_document_get(row, "result", NULL))) {
            continue;
        }
        SET(row, "shadow", ferry_shadow_encode(sum));
        SET(row, "folder", ferry_document_text(run->folder));
        set_speed(row, (double)sum->original_ns / (double)sum->timed,
                  (double)sum->port_ns / (double)sum->timed, run->usage.on_cpu);
        if (sum->differed) {
            const ferry_record *where;
            const ferry_divergence *first =
                ferry_usage_first_divergence(&run->records, kernel->symbol, &where);
            SET(row, "first_divergence",
                first ? ferry_divergence_encode(first, kernel->port, where->rank, where->host)
                      : json_null());
            SET(row, "state", json_string("ported"));
            SET(row, "result", json_string("differs"));
            SET(row, "reason", json_null());
        }
    }
}

static void take_usage(json_t *rows, const ferry_report_run *run, bool gives_shares)
{
    const ferry_usage *usage = &run->usage;
    for (const ferry_record_kernel *kernel = usage->kernels; kernel < usage->kernels + usage->count;
         kernel++) {
        json_t *row = kernel_row(rows, kernel);
        if (!kernel->replaces || !ferry_document_get(row, "symbol", NULL)) {
            SET(row, "name",
                ferry_document_text(kernel->replaces ? kernel->replaces : kernel->name));
            SET(row, "symbol", ferry_document_text(kernel->replaces ? NULL : kernel->symbol));
        }
        if (kernel->track) {
            SET(row, "track", ferry_document_text(kernel->track));
        }
        const int registers[] = {kernel->registers, kernel->port_registers};
        for (int port = 0; port < 2 && !usage->on_cpu; port++) {
            if (registers[port] > 0) {
                SET(row, port ? "port_registers" : "registers", json_integer(registers[port]));
            }
        }
        if (gives_shares || json_is_null(json_object_get(row, "percent"))) {
            SET(row, "launches", json_integer((json_int_t)kernel->launches));
        }
        if (gives_shares) {
            SET(row, "percent",
                json_real(ferry_document_number(row, "percent") +
                          100.0 * (double)ferry_kernel_ns(kernel) / (double)usage->gpu_ns));
        }
    }
}

const ferry_report_run *ferry_report_timed_run(const ferry_report_runs *runs)
{
    const ferry_report_run *best = NULL;
    for (const ferry_report_run *run = runs->items; run < runs->items + runs->count; run++) {
        bool sound = run->usage.gpu_ns && !run->problems.count &&
                     !ferry_document_says(run->verdict, "verdict", "trouble");
        best = sound && (!run->verdict || !best || best->verdict) ? run : best;
    }
    return best;
}

static int by_share(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left;
    const json_t *b = *(json_t *const *)right;
    int order = (ferry_document_number(a, "percent") < ferry_document_number(b, "percent")) -
                (ferry_document_number(a, "percent") > ferry_document_number(b, "percent"));
    return order ? order
                 : strverscmp(ferry_document_get(a, "name", ""), ferry_document_get(b, "name", ""));
}

json_t *ferry_report_kernels(const ferry_report_runs *runs)
{
    json_t *rows = json_array();
    const ferry_report_run *end = runs->items + runs->count;
    for (const ferry_report_run *run = runs->items; run < end; run++) {
        (run->verdict ? take_verdict : take_divergences)(rows, run);
        for (size_t i = 0; i < run->usage.count; i++) {
            const ferry_record_kernel *kernel = &run->usage.kernels[i];
            json_t *row = kernel->port || kernel->replaces ? kernel_row(rows, kernel) : NULL;
            if (row && !ferry_document_get(row, "symbol", NULL)) {
                SET(row, "name",
                    ferry_document_text(kernel->replaces ? kernel->replaces : kernel->name));
                SET(row, "symbol", ferry_document_text(kernel->replaces ? NULL : kernel->symbol));
            }
        }
    }
    for (const ferry_report_run *run = runs->items; run < end; run++) {
        take_usage(rows, run, run == ferry_report_timed_run(runs));
    }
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
