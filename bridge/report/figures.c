#include "report/figures.h"

#include "report/runs/shadow_json.h"

#include <math.h>

#define SET(row, key, value) json_object_set_new(row, key, value)

static void copy(json_t *row, const char *key, const json_t *from)
{
    json_t *value = json_object_get(from, key);
    json_object_set(row, key, value ? value : json_null());
}

/* The port in the verdict; in a replay, in the first capture that shows what the entry says. */
static const json_t *find_stated(const json_t *verdict, const ferry_evidence *entry)
{
    FERRY_EACH (capture, json_object_get(verdict, "captures")) {
        const json_t *kernel =
            ferry_document_find(json_object_get(capture, "kernels"), "name", entry->port);
        if (kernel && (entry->outcome != FERRY_OUTCOME_DIFFERS ||
                       ferry_document_says(capture, "verdict", "differs"))) {
            return kernel;
        }
    }
    return ferry_document_find(json_object_get(verdict, "kernels"), "name", entry->port);
}

static void add_times(const ferry_report_run *run, const json_t *stated, const json_t *shadow,
                      json_t *row)
{
    double launches = shadow ? ferry_document_number(shadow, "timed") : 1;
    double original = ferry_document_number(shadow ? shadow : stated, "original_ns");
    double port = ferry_document_number(shadow ? shadow : stated, "port_ns");
    if (launches > 0 && original > 0 && port > 0 && run->records.count && !run->usage.on_cpu) {
        SET(row, "original_ns", ferry_document_real(original / launches));
        SET(row, "port_ns", ferry_document_real(port / launches));
        SET(row, "slowdown", ferry_document_real(port / original));
    }
}

void ferry_report_add_figures(const ferry_report_run *run, const ferry_evidence *entry, json_t *row)
{
    const json_t *stated = find_stated(run->verdict, entry);
    const ferry_record_kernel *seen = ferry_report_run_port(run, entry->port);
    bool shadowed = seen && seen->shadow;
    copy(row, "unchecked", stated);
    if (entry->outcome == FERRY_OUTCOME_DIFFERS && entry->kind != FERRY_EVIDENCE_OUTPUTS) {
        copy(row, "shadow", stated);
        copy(row, "first_divergence", json_object_get(stated, "shadow"));
    }
    FERRY_EACH (capture, entry->kind == FERRY_EVIDENCE_VARIED
                             ? json_object_get(run->verdict, "captures")
                             : NULL) {
        const json_t *variations = json_object_get(capture, "variations");
        if (ferry_document_says(json_object_get(variations, "first_divergence"), "kernel",
                                entry->port)) {
            copy(row, "first_divergence", variations);
        }
    }
    if (shadowed) {
        const ferry_record *where;
        const ferry_divergence *first =
            ferry_usage_first_divergence(&run->records, seen->symbol, &where);
        SET(row, "shadow", ferry_report_shadow_encode(seen->shadow));
        if (first) {
            SET(row, "first_divergence",
                ferry_report_divergence_encode(first, entry->port, where->rank, where->host));
        }
    }
    const json_t *shadow = json_object_get(row, "shadow");
    double unequal = ferry_document_number(shadow, "unequal"), most_digits = 0;
    bool as_text = false;
    FERRY_EACH (output, json_object_get(run->verdict, "outputs")) {
        unequal += ferry_document_number(output, "within_tolerance");
        const json_t *digits = json_object_get(output, "digits");
        as_text |= digits != NULL;
        most_digits = fmax(most_digits, json_number_value(json_array_get(digits, 1)));
    }
    SET(row, "method", ferry_document_text(ferry_document_get(run->verdict, "method", "shadow")));
    if (ferry_document_says(row, "result", "match")) {
        /* Text has no bits to compare. */
        bool only_text = as_text && !ferry_document_number(shadow, "compared");
        SET(row, "identical", json_boolean(unequal == 0 && !only_text));
        if (only_text) {
            SET(row, "text",
                json_pack("{si sb}", "digits", (int)most_digits, "equal", unequal == 0));
        }
    }
    add_times(run, stated, shadowed ? shadow : NULL, row);
}
