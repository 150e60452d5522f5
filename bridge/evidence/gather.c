#include "evidence/gather.h"

#include "base/hash.h"
#include "base/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HASH_DIGITS 16 /* of a job or an input */

/* One port, with one build of one original. */
typedef struct {
    const char *port;
    const ferry_record *record; /* the first that has it */
    ferry_record_kernel sum;
    bool panicked;
} port_total;

typedef struct {
    const ferry_evidence_run *run;
    ferry_ledger *ledger;
    port_total *port_totals;
    size_t count;
    ferry_evidence common; /* what all of the run's entries share */
    ferry_evidence_outcome agreeing;
    ferry_arena arena;
} gatherer;

static const char *keep_hash(gatherer *self, const char *text)
{
    return ferry_arena_strndup(&self->arena, ferry_hash_bytes(text, strlen(text)).hex, HASH_DIGITS);
}

static bool has_panicked(const ferry_record *record, const char *port)
{
    return record->trouble && ferry_starts_with(record->trouble, port) &&
           ferry_starts_with(record->trouble + strlen(port), " panicked");
}

static void add_up_port(gatherer *self, const ferry_record *record, const ferry_record_kernel *seen)
{
    const char *port = seen->port ? seen->port : seen->name;
    port_total *own = self->port_totals;
    while (own < self->port_totals + self->count &&
           (strcmp(own->port, port) != 0 || strcmp(own->sum.symbol, seen->symbol) != 0 ||
            (seen->pairing && !ferry_evidence_same(own->sum.pairing, seen->pairing)) ||
            (record->kernel_hash &&
             !ferry_evidence_same(own->record->kernel_hash, record->kernel_hash)))) {
        own++;
    }
    if (own == self->port_totals + self->count) {
        own = FERRY_APPEND(self->port_totals, self->count);
        *own = (port_total){port, record,
                            .sum = {.symbol = seen->symbol,
                                    .replaces = seen->replaces,
                                    .pairing = seen->pairing,
                                    .code = seen->code,
                                    .port_code = seen->port_code}};
    }
    ferry_record_kernel_add(&own->sum, seen, &self->arena);
    own->panicked |= has_panicked(record, port);
    if (seen->shadow && seen->shadow->first.launch) {
        own->record = record;
        const char **panic = &((ferry_record_shadow_record *)own->sum.shadow)->first.panic;
        *panic = *panic ? *panic : seen->shadow->first.panic;
    }
}

static void add_up_ports(gatherer *self)
{
    const ferry_record_set *set = self->run->records;
    const char *hash = self->common.code.kernel_file;
    for (size_t i = 0; i < set->count; i++) {
        const ferry_record *record = &set->records[i];
        bool ours = !hash || ferry_evidence_same(hash, record->kernel_hash);
        for (size_t j = 0; ours && j < record->kernel_count; j++) {
            const ferry_record_kernel *seen = &record->kernels[j];
            if (seen->port || (seen->replaces && !self->run->verdict)) {
                add_up_port(self, record, seen);
            }
        }
    }
}

static void describe_job(gatherer *self)
{
    const json_t *verdict = self->run->verdict;
    const json_t *job = json_object_get(verdict, "job");
    ferry_evidence *common = &self->common;
    ferry_strings words = {0};
    FERRY_EACH (word, json_object_get(verdict, "command")) {
        ferry_strings_add(&words, json_is_string(word) ? json_string_value(word) : "");
    }
    ferry_text line = {0};
    ferry_words_join(&words, &line);
    common->command = ferry_arena_strndup(&self->arena, ferry_text_view(&line), SIZE_MAX);
    common->scope.job = keep_hash(self, common->command);
    common->scope.folder = ferry_document_get(job, "folder", NULL);
    common->scope.on_gpu = !ferry_document_says(verdict, "device", "cpu");
    FERRY_EACH (input, json_object_get(job, "inputs")) {
        ferry_evidence_list_add(&common->scope.inputs,
                                keep_hash(self, ferry_document_get(input, "hash", "")),
                                &self->arena);
    }
    common->code.kernel_file = ferry_document_get(verdict, "kernel_hash", NULL);
    common->kernel_file = ferry_document_get(json_object_get(verdict, "build"), "path", NULL);
    free(line.data);
    ferry_strings_free(&words);
}

static const json_t *built_ports(const gatherer *self)
{
    return json_object_get(json_object_get(self->run->verdict, "build"), "ports");
}

/* Adds an entry for each kind of evidence that there is, or one that says why there is none. */
static void add_entries(gatherer *self, ferry_evidence base, ferry_evidence_finding finding)
{
    const json_t *built = ferry_document_find(built_ports(self), "name", base.port);
    base.code.port = ferry_document_get(built, "code", base.code.port);
    base.replaces = ferry_document_get(built, "replaces", base.replaces);
    size_t before = self->ledger->count;
    for (ferry_evidence_kind kind = 0; kind < FERRY_EVIDENCE_KINDS; kind++) {
        ferry_evidence entry = base;
        entry.kind = kind;
        ferry_evidence_kinds[kind].read(&finding, &entry, &self->arena);
        entry.command = entry.outcome == FERRY_OUTCOME_DIFFERS ? entry.command : NULL;
        if (entry.outcome >= FERRY_OUTCOME_AGREED || (entry.outcome && !finding.verdict)) {
            ferry_ledger_add(self->ledger, &entry);
        }
    }
    if (self->ledger->count == before) {
        bool selected = built && !finding.capture
                            ? !json_is_false(json_object_get(built, "selected"))
                            : finding.kernel != NULL;
        base.outcome = !selected                                   ? FERRY_OUTCOME_NONE
                       : finding.agreeing == FERRY_OUTCOME_TROUBLE ? FERRY_OUTCOME_TROUBLE
                                                                   : FERRY_OUTCOME_UNTESTED;
        ferry_ledger_add(self->ledger, &base);
    }
}

static ferry_evidence_finding finding_of(const gatherer *self, const char *port)
{
    const json_t *verdict = self->run->verdict;
    return (ferry_evidence_finding){
        .verdict = verdict,
        .kernel = ferry_document_find(json_object_get(verdict, "kernels"), "name", port),
        .agreeing = self->agreeing};
}

static void add_port_total(gatherer *self, const port_total *own)
{
    const ferry_record *record = own->record;
    const ferry_record_kernel *sum = &own->sum;
    ferry_evidence base = self->common;
    base.port = own->port;
    base.symbol = sum->replaces ? NULL : sum->symbol;
    base.replaces = sum->replaces;
    base.program = record->program;
    base.build = record->build;
    base.code = (ferry_evidence_code){sum->port_code,
                                      sum->replaces ? record->linked_hash : record->kernel_hash,
                                      sum->code, sum->pairing};
    base.kernel_file = base.kernel_file || sum->replaces ? base.kernel_file : record->kernel_file;
    char *process = ferry_format("%d %s", record->world > 1 ? record->world : 1,
                                 record->command ? record->command : record->program);
    base.scope.process = keep_hash(self, process);
    free(process);
    if (!self->run->verdict) {
        base.command = record->command;
        base.scope.on_gpu = strcmp(record->device, "cpu") != 0;
    }
    ferry_evidence_finding finding = finding_of(self, own->port);
    finding.seen = sum;
    finding.panicked = own->panicked;
    add_entries(self, base, finding);
}

static void add_capture(gatherer *self, const json_t *capture)
{
    ferry_evidence base = self->common;
    const char *path = ferry_document_get(capture, "path", "");
    bool proving = json_is_object(json_object_get(capture, "proof"));
    char *command = ferry_format("ferry %s %s", proving ? "prove" : "replay", path);
    /* Most programs have a kernel that cannot be proved. That says nothing against the others. */
    bool stands_alone =
        proving && !self->run->damaged && !ferry_document_says(capture, "verdict", "differs");
    ferry_evidence_outcome agreeing = stands_alone ? FERRY_OUTCOME_MATCH : self->agreeing;
    base.command = command;
    base.scope.job = keep_hash(self, ferry_document_get(capture, "hash", path));
    base.symbol = ferry_document_get(capture, "symbol", NULL);
    base.replaces = ferry_document_get(capture, "kernel", NULL);
    base.program = ferry_document_get(capture, "program", NULL);
    base.code.original = ferry_document_get(capture, "code", NULL);
    FERRY_EACH (kernel, json_object_get(capture, "kernels")) {
        base.port = ferry_document_get(kernel, "name", "");
        add_entries(
            self, base,
            (ferry_evidence_finding){self->run->verdict, capture, kernel, .agreeing = agreeing});
    }
    free(command);
}

static void add_unseen(gatherer *self, const json_t *ports)
{
    FERRY_EACH (port, ports) {
        ferry_evidence base = self->common;
        base.port = base.replaces = ferry_document_get(port, "name", "");
        bool seen = false;
        for (size_t i = 0; i < self->count; i++) {
            seen |= strcmp(self->port_totals[i].port, base.port) == 0;
        }
        if (!seen) {
            add_entries(self, base, finding_of(self, base.port));
        }
    }
}

void ferry_evidence_gather(const ferry_evidence_run *run, ferry_ledger *ledger)
{
    const json_t *verdict = run->verdict;
    bool passes = ferry_document_says(verdict, "verdict", "match") ||
                  json_is_true(json_object_get(verdict, "only_idle"));
    gatherer self = {.run = run,
                     .ledger = ledger,
                     .common = {.time = run->time,
                                .results = run->results,
                                .tolerance.bounds = {-1, -1, -1},
                                .worst = {INFINITY, INFINITY, INFINITY}},
                     .agreeing = !verdict       ? FERRY_OUTCOME_UNTESTED
                                 : run->damaged ? FERRY_OUTCOME_TROUBLE
                                 : passes       ? FERRY_OUTCOME_MATCH
                                 : ferry_document_says(verdict, "verdict", "differs")
                                     ? FERRY_OUTCOME_AGREED
                                     : FERRY_OUTCOME_TROUBLE};
    if (verdict) {
        describe_job(&self);
    }
    const json_t *captures = json_object_get(verdict, "captures");
    FERRY_EACH (capture, captures) {
        add_capture(&self, capture);
    }
    if (!captures) {
        add_up_ports(&self);
        add_unseen(&self,
                   built_ports(&self) ? built_ports(&self) : json_object_get(verdict, "kernels"));
    }
    for (size_t i = 0; i < self.count; i++) {
        add_port_total(&self, &self.port_totals[i]);
    }
    free(self.port_totals);
    ferry_arena_free(&self.arena);
}
