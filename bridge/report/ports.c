#include "report/ports.h"

#include "evidence/coverage.h"
#include "evidence/forms.h"
#include "evidence/kinds.h"
#include "kernel/signature.h"
#include "port/crate/state.h"
#include "report/figures.h"
#include "report/rows.h"
#include "report/stale.h"

#include <stdlib.h>
#include <string.h>

#define SET(row, key, value) json_object_set_new(row, key, value)
#define SAY(row, key, text) SET(row, key, ferry_document_text(text))

typedef struct {
    const ferry_report_runs *runs;
    const ferry_ledger *ledger;
    ferry_stale_cache cache;
} reporter;

/* One row, and the entries that the runs have for it, the oldest first. */
typedef struct {
    json_t *row;
    const ferry_evidence **entries;
    size_t count;
    const ferry_evidence *newest_code; /* the entry that tells which code the port has */
    ferry_evidence_subject port;       /* with no original */
    bool port_changed;                 /* on disk, since that entry */
    const ferry_evidence *build;       /* the entry that tells which build a pass must be of */
    bool rebuilt;                      /* on disk, since that entry */
    bool outdated;                     /* that build has other C++ than was translated */
    ferry_evidence_standing standing;
} port_row;

static const ferry_record *process_of(const ferry_report_run *run, const ferry_evidence *entry)
{
    const ferry_record_set *set = &run->records;
    for (const ferry_record *record = set->records; record < set->records + set->count; record++) {
        if (ferry_evidence_same(record->program, entry->program)) {
            return record;
        }
    }
    return ferry_report_run_record(run);
}

/* A capture does not say which configuration it is of, but its kernel's code does. */
static json_t *row_of_capture(json_t *rows, const ferry_evidence *entry)
{
    json_t *found = NULL;
    FERRY_EACH (row,
                entry->code.original && !ferry_evidence_kinds[entry->kind].of_job ? rows : NULL) {
        found = ferry_document_says(row, "symbol", entry->symbol) &&
                        ferry_document_says(row, "code", entry->code.original)
                    ? row
                    : found;
    }
    return found;
}

static json_t *row_of(json_t *rows, const ferry_report_run *run, const ferry_evidence *entry)
{
    json_t *captured = entry->symbol ? row_of_capture(rows, entry) : NULL;
    if (captured) {
        return captured;
    }
    ferry_signature signature = {0};
    if (entry->symbol) {
        ferry_signature_parse(entry->symbol, &signature);
    }
    const ferry_record_kernel *known = ferry_report_run_port(run, entry->port);
    ferry_record_kernel seen = {.symbol = entry->symbol,
                                .name = known ? known->name : signature.name};
    json_t *row = ferry_report_row(rows, process_of(run, entry), entry->replaces,
                                   entry->symbol ? &seen : NULL);
    if (entry->code.original && ferry_evidence_kinds[entry->kind].of_job) {
        SAY(row, "code", entry->code.original);
    }
    ferry_signature_free(&signature);
    return row;
}

static bool is_linked(const ferry_evidence *entry)
{
    return entry->program && !entry->symbol && ferry_evidence_kinds[entry->kind].of_job;
}

/* A kernel file can have several ports of one kernel. The row is of the one that was judged last.
 */
static void choose_port(port_row *own)
{
    const ferry_evidence *chosen = own->entries[0];
    for (size_t i = 1; i < own->count; i++) {
        ferry_evidence_outcome outcome = own->entries[i]->outcome;
        chosen = outcome >= FERRY_OUTCOME_TROUBLE || outcome >= chosen->outcome ? own->entries[i]
                                                                                : chosen;
    }
    size_t kept = 0;
    for (size_t i = 0; i < own->count; i++) {
        if (strcmp(own->entries[i]->port, chosen->port) == 0) {
            own->entries[kept++] = own->entries[i];
        }
    }
    own->count = kept;
}

/* A plain run with another kernel file may be an experiment, and does not replace the port. */
static void find_port_code(reporter *self, port_row *own)
{
    const ferry_evidence *newest = NULL;
    for (size_t i = 0; i < own->count; i++) {
        const ferry_evidence *entry = own->entries[i];
        bool tells = (entry->scope.job && entry->code.kernel_file) ||
                     entry->outcome == FERRY_OUTCOME_DIFFERS;
        bool relinked = newest && is_linked(newest) && is_linked(entry) &&
                        strcmp(newest->program, entry->program) == 0;
        bool none_told =
            !newest || (!newest->scope.job && newest->outcome != FERRY_OUTCOME_DIFFERS);
        newest = tells || relinked || none_told ? entry : newest;
    }
    own->newest_code = newest;
    own->port = ferry_evidence_subject_of(newest);
    own->port.on_gpu = false;
    own->port_changed = ferry_stale_update_port(&self->cache, newest->kernel_file, &own->port);
}

/* Whether the entry is of the last build of its program. A capture may be of an old one. */
static bool is_current(const port_row *own, const ferry_evidence *entry)
{
    bool replayed = !ferry_evidence_kinds[entry->kind].of_job;
    for (size_t i = 0; entry->program && i < own->count; i++) {
        const ferry_evidence *other = own->entries[i];
        bool later = strcmp(other->time, entry->time) > 0;
        bool tells = other->code.pairing || is_linked(other);
        if (ferry_evidence_same(other->program, entry->program) &&
            (tells ? later || replayed : later && replayed && other->kind == entry->kind)) {
            return false;
        }
    }
    return entry->program && (entry->code.pairing || is_linked(entry) || replayed);
}

/* The program of the latest pass, or else of the latest run; NULL if none ran the kernel. */
static const char *find_program(const port_row *own)
{
    const char *ran = NULL, *passed = NULL;
    for (size_t i = 0; i < own->count; i++) {
        const ferry_evidence *entry = own->entries[i];
        ran = entry->program ? entry->program : ran;
        if (entry->outcome == FERRY_OUTCOME_MATCH && ferry_evidence_kinds[entry->kind].of_job) {
            passed = entry->program;
        }
    }
    return passed ? passed : ran;
}

static void list_evidence(const reporter *self, const ferry_evidence_subject *subject, json_t *list)
{
    for (size_t i = 0; i < self->ledger->count; i++) {
        const ferry_evidence *entry = &self->ledger->entries[i];
        if (ferry_evidence_same(entry->port, subject->port) &&
            entry->kind != FERRY_EVIDENCE_COVERAGE &&
            ferry_ledger_counts(self->ledger, subject, entry)) {
            ferry_text text = {0};
            ferry_evidence_describe(entry, &text);
            json_t *encoded = ferry_evidence_encode(entry);
            SAY(encoded, "text", text.data);
            bool listed = false;
            FERRY_EACH (other, list) {
                listed |= json_equal(other, encoded);
            }
            json_array_append(list, listed ? NULL : encoded);
            json_decref(encoded);
            free(text.data);
        }
    }
}

/* The lock file also has what other kernel files showed. That outdates no verdict of these runs. */
static bool has_verdict(const port_row *own)
{
    for (size_t i = 0; i < own->count; i++) {
        ferry_evidence_outcome outcome = own->entries[i]->outcome;
        if (outcome == FERRY_OUTCOME_MATCH || outcome == FERRY_OUTCOME_DIFFERS) {
            return true;
        }
    }
    return false;
}

static void set_coverage(const reporter *self, const ferry_evidence_subject *subject, json_t *row)
{
    ferry_arena arena = {0};
    ferry_record_coverage coverage = {0};
    const ferry_evidence *placed = ferry_ledger_coverage(self->ledger, subject, &coverage, &arena);
    json_t *encoded = ferry_coverage_encode(&coverage);
    SAY(encoded, "folder", placed ? placed->results : NULL);
    SET(row, "coverage", encoded);
    ferry_arena_free(&arena);
}

/* A pass must be of one program's last build, while a difference with any program's counts. */
static void judge(reporter *self, port_row *own)
{
    const char *program = find_program(own);
    bool any_differs = false;
    for (size_t i = 0; i < self->ledger->count; i++) {
        const ferry_evidence *entry = &self->ledger->entries[i];
        any_differs |= entry->outcome == FERRY_OUTCOME_DIFFERS &&
                       ferry_evidence_same(entry->port, own->port.port);
    }
    const json_t *translation =
        ferry_stale_translation(&self->cache, own->newest_code->kernel_file);
    ferry_evidence_standing gravest = {0};
    json_t *evidence = json_array();
    const ferry_evidence *judged = NULL;
    for (size_t i = 0; i < own->count; i++) {
        const ferry_evidence *entry = own->entries[i];
        if (!is_current(own, entry) ||
            (judged && ferry_evidence_same(judged->code.pairing, entry->code.pairing))) {
            continue;
        }
        judged = entry;
        ferry_evidence_subject subject = own->port;
        subject.code.original = entry->code.original;
        subject.code.pairing = entry->code.pairing;
        subject.symbol = entry->symbol;
        bool rebuilt =
            ferry_stale_update_original(&self->cache, entry, any_differs || translation, &subject);
        ferry_evidence_standing standing = ferry_ledger_judge(self->ledger, &subject);
        list_evidence(self, &subject, evidence);
        if (standing.difference && (!gravest.difference || standing.state >= gravest.state)) {
            gravest = standing;
        }
        if (ferry_evidence_same(entry->program, program)) {
            own->standing = standing;
            own->build = entry;
            own->rebuilt = rebuilt;
            own->outdated =
                ferry_port_state_outdated(translation, entry->symbol, subject.code.original);
            set_coverage(self, &subject, own->row);
        }
    }
    if (own->standing.state == FERRY_STATE_STALE && !has_verdict(own)) {
        own->standing.state = FERRY_STATE_UNTRIED;
    }
    own->standing.difference = gravest.difference;
    own->standing.state =
        gravest.state > FERRY_STATE_VERIFIED ? gravest.state : own->standing.state;
    SET(own->row, "evidence", evidence);
}

static void explain_difference(const reporter *self, const port_row *own, ferry_text *reason)
{
    const ferry_evidence *difference = own->standing.difference;
    bool passed_since = false;
    for (size_t i = 0; i < own->count; i++) {
        passed_since |=
            own->entries[i] > difference && own->entries[i]->outcome == FERRY_OUTCOME_MATCH;
    }
    const char *const parts[] = {
        ferry_report_run_of(self->runs, difference) ? "" : "the lock file has this difference",
        passed_since ? "a later verify did not repeat all of this job, so the difference stands"
                     : "",
        ferry_evidence_doubt(&own->standing)};
    for (size_t i = 0; i < FERRY_COUNT_OF(parts); i++) {
        ferry_text_printf(reason, "%s%s", reason->length && *parts[i] ? "; " : "", parts[i]);
    }
}

static void explain_stale(const port_row *own, ferry_text *reason)
{
    const ferry_evidence *old = own->standing.outdated, *newest = own->newest_code;
    if (own->port_changed) {
        ferry_text_printf(reason, "its code in %s has changed", newest->kernel_file);
    } else if (!ferry_evidence_same(old->code.port, newest->code.port) &&
               !ferry_evidence_same(old->code.kernel_file, newest->code.kernel_file)) {
        ferry_text_printf(reason, "the run in %s had other code for it", newest->results);
    } else if (own->rebuilt) {
        ferry_text_printf(reason, "%s has been built again", own->build->program);
    } else {
        ferry_text_printf(reason, "the run in %s had another build of its C++ kernel",
                          own->build->results);
    }
}

static const char *explain_untested(const ferry_report_run *run, const ferry_evidence *entry)
{
    const json_t *kernel =
        ferry_document_find(json_object_get(run->verdict, "kernels"), "name", entry->port);
    const json_t *shadow = json_object_get(kernel, "shadow");
    bool idle = ferry_document_number(shadow, "compared") > 0 &&
                json_is_false(json_object_get(shadow, "effective")) &&
                entry->outcome != FERRY_OUTCOME_DIFFERS;
    return !run->verdict ? "it was shadowed only in a run that verifies nothing"
           : idle        ? "its kernel changed nothing on this input"
           : !ferry_evidence_kinds[entry->kind].of_job && entry->outcome == FERRY_OUTCOME_MATCH
               ? "only captures were compared, and no job"
           : ferry_report_run_is(run, "match")       ? "the input never reached it"
           : entry->outcome == FERRY_OUTCOME_DIFFERS ? "its difference has been cleared since"
                                                     : "its verify failed on another port";
}

/* The last word of a verify on the port, or else of a run; NULL if there is none. */
static const ferry_evidence *find_latest(const port_row *own)
{
    const ferry_evidence *latest = NULL;
    for (size_t i = 0; i < own->count; i++) {
        const ferry_evidence *entry = own->entries[i];
        if (entry->outcome && (entry->scope.job || !latest || !latest->scope.job)) {
            latest = entry;
        }
    }
    return latest;
}

/* Sets the result, adds its reason, and returns the entry that it rests on, if any. */
static const ferry_evidence *set_result(const reporter *self, const port_row *own,
                                        ferry_text *reason)
{
    const ferry_evidence_standing *standing = &own->standing;
    const ferry_evidence *latest = find_latest(own);
    if (standing->difference) {
        SAY(own->row, "result", "differs");
        explain_difference(self, own, reason);
        return standing->difference;
    }
    if (latest && latest->outcome == FERRY_OUTCOME_TROUBLE) {
        SAY(own->row, "result", "trouble");
        ferry_text_add(reason, standing->pass ? "its last verify proved nothing"
                                              : "its verify proved nothing");
        return latest;
    }
    if (standing->pass) {
        SAY(own->row, "result", "match");
        ferry_text_add(reason, standing->state == FERRY_STATE_OUTPUTS_ONLY
                                   ? "nothing showed that the outputs depend on it"
                                   : "");
        return standing->pass;
    }
    if (standing->outdated) {
        SAY(own->row, "result",
            standing->outdated->outcome == FERRY_OUTCOME_MATCH ? "match" : "untested");
        explain_stale(own, reason);
        return standing->outdated;
    }
    if (latest) {
        SAY(own->row, "result", "untested");
        ferry_text_add(reason, explain_untested(ferry_report_run_of(self->runs, latest), latest));
    }
    return latest;
}

static void fill_row(reporter *self, port_row *own)
{
    static const char *const states[] = {[FERRY_STATE_UNTRIED] = "ported",
                                         [FERRY_STATE_STALE] = "stale",
                                         [FERRY_STATE_OUTPUTS_ONLY] = "outputs only",
                                         [FERRY_STATE_VERIFIED] = "verified",
                                         [FERRY_STATE_DOUBTED] = "ported",
                                         [FERRY_STATE_DIFFERS] = "ported"};
    choose_port(own);
    find_port_code(self, own);
    judge(self, own);
    ferry_text reason = {0};
    const ferry_evidence *basis = set_result(self, own, &reason);
    if (own->outdated) {
        ferry_text_printf(&reason, "%s" FERRY_PORT_OUTDATED, reason.length ? "; " : "");
    }
    const ferry_report_run *coded = ferry_report_run_of(self->runs, own->newest_code);
    const char *unbuilt = basis && basis == own->standing.pass
                              ? ferry_stale_source(&self->cache, own->newest_code->kernel_file,
                                                   json_object_get(coded->verdict, "build"))
                              : NULL;
    SAY(own->row, "port", own->port.port);
    SAY(own->row, "state", unbuilt ? "stale" : states[own->standing.state]);
    SET(own->row, "cpp_changed", json_boolean(own->outdated));
    SET(own->row, "known_to_differ", json_boolean(own->standing.state == FERRY_STATE_DIFFERS));
    SAY(own->row, "reason", unbuilt ? unbuilt : reason.length ? reason.data : NULL);
    const ferry_report_run *run = basis ? ferry_report_run_of(self->runs, basis) : NULL;
    SAY(own->row, "folder", basis ? basis->results : NULL);
    if (run) {
        ferry_report_add_figures(run, basis, own->row);
    }
    free(reason.data);
}

void ferry_report_add_ports(const ferry_report_runs *runs, const ferry_ledger *ledger, json_t *rows)
{
    reporter self = {.runs = runs, .ledger = ledger};
    port_row *ports = NULL;
    size_t count = 0;
    for (size_t i = 0; i < ledger->count; i++) {
        const ferry_evidence *entry = &ledger->entries[i];
        const ferry_report_run *run = ferry_report_run_of(runs, entry);
        if (!run || entry->kind == FERRY_EVIDENCE_COVERAGE) {
            continue;
        }
        json_t *row = row_of(rows, run, entry);
        size_t at = 0;
        while (at < count && ports[at].row != row) {
            at++;
        }
        if (at == count) {
            FERRY_APPEND(ports, count)->row = row;
        }
        *FERRY_APPEND(ports[at].entries, ports[at].count) = entry;
    }
    for (size_t i = 0; i < count; i++) {
        fill_row(&self, &ports[i]);
        free(ports[i].entries);
    }
    free(ports);
    ferry_stale_cache_free(&self.cache);
}
