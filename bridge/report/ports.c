#include "report/ports.h"

#include "report/rows.h"
#include "report/shadow_json.h"
#include "report/stale.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SET(row, key, value) json_object_set_new(row, key, value)
#define SAY(row, key, text) SET(row, key, ferry_document_text(text))

/* What one run says of one port. */
typedef struct {
    const ferry_report_run *run;
    const char *port;
    const char *code;   /* a hash of the port's code, or of its whole file; may be NULL */
    const char *result; /* as in the report; NULL if the run did not judge the port */
    bool alone;         /* if it differs: no other port can be to blame */
    json_t *row;
} testimony;

typedef struct {
    const ferry_report_runs *runs;
    json_t *rows;
    testimony *all; /* the oldest first */
    size_t count;
} hearing;

static bool same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static const json_t *ports_of(const json_t *verdict)
{
    return json_object_get(json_object_get(verdict, "build"), "ports");
}

/* Only a verdict has it, but that holds for any run with the same kernel file. */
static const char *code_of(const hearing *self, const ferry_report_run *run, const char *port)
{
    const char *hash = ferry_report_run_hash(run);
    for (size_t i = 0; i < self->runs->count; i++) {
        const ferry_report_run *other = &self->runs->items[i];
        const json_t *built = same(hash, ferry_report_run_hash(other))
                                  ? ferry_report_find(ports_of(other->verdict), "name", port)
                                  : NULL;
        if (built) {
            return ferry_document_get(built, "code", hash);
        }
    }
    return hash;
}

static testimony *hear(hearing *self, const ferry_report_run *run, const char *port,
                       const char *target, const ferry_record_kernel *seen)
{
    testimony *added = FERRY_APPEND(self->all, self->count);
    *added = (testimony){run, port, code_of(self, run, port),
                         .row = ferry_report_row(self->rows, run, target, seen)};
    return added;
}

static const json_t *stated(const testimony *said)
{
    return ferry_report_find(json_object_get(said->run->verdict, "kernels"), "name", said->port);
}

static bool is_blamed(const json_t *verdict, const json_t *kernel)
{
    bool blamed = ferry_document_number(json_object_get(kernel, "shadow"), "differed") > 0;
    FERRY_EACH (culprits, json_object_get(verdict, "culprits")) {
        blamed |= ferry_document_has(culprits, ferry_document_get(kernel, "name", ""));
    }
    return blamed;
}

static void weigh(testimony *said)
{
    const json_t *verdict = said->run->verdict;
    const json_t *kernel = stated(said);
    bool anyone_blamed = false;
    size_t suspects = 0;
    FERRY_EACH (other, json_object_get(verdict, "kernels")) {
        anyone_blamed |= is_blamed(verdict, other);
        suspects += ferry_document_number(other, "launches") > 0;
    }
    said->result = ferry_report_run_outcome(said->run);
    bool cleared = anyone_blamed ? !is_blamed(verdict, kernel)
                                 : suspects && !ferry_document_number(kernel, "launches");
    if (same(said->result, "match") ? !ferry_document_says(kernel, "state", "tested")
                                    : same(said->result, "differs") && cleared) {
        said->result = "untested";
    }
    said->alone = anyone_blamed || suspects == 1;
}

static void hear_run(hearing *self, const ferry_report_run *run)
{
    const json_t *built = ports_of(run->verdict);
    FERRY_EACH (port, built ? built : json_object_get(run->verdict, "kernels")) {
        const char *name = ferry_document_get(port, "name", "");
        testimony *said = hear(self, run, name, ferry_document_get(port, "replaces", name),
                               ferry_report_run_port(run, name));
        if (!json_is_false(json_object_get(port, "selected"))) {
            weigh(said);
        }
    }
    /* A shadowed production run verifies nothing, but a difference that it finds stands. */
    for (size_t i = 0; !run->verdict && i < run->usage.count; i++) {
        const ferry_record_kernel *seen = &run->usage.kernels[i];
        if (seen->port || seen->replaces) {
            testimony *said = hear(self, run, seen->port ? seen->port : seen->name, NULL, seen);
            said->alone = true;
            said->result = !seen->shadow || !seen->shadow->compared ? NULL
                           : seen->shadow->differed                 ? "differs"
                                                                    : "untested";
        }
    }
}

static bool has_same_code(const testimony *failure, const testimony *later)
{
    return failure->alone
               ? same(failure->code, later->code)
               : same(ferry_report_run_hash(failure->run), ferry_report_run_hash(later->run));
}

/* Whether `later` ran the job of `failure` again, and came to a result for the port. */
static bool answers(const testimony *later, const testimony *failure)
{
    /* A verify that finds the culprit clears the ports that were only suspects. */
    bool clears = !failure->alone && later->result && later->run->verdict &&
                  ferry_report_run_is(later->run, "differs");
    return later->row == failure->row &&
           (clears || same(later->result, "match") || same(later->result, "differs")) &&
           ferry_report_run_repeats(later->run, failure->run);
}

/* A run that proves nothing about a port does not undo what is known of the same code. */
static bool supersedes(const testimony *later, const testimony *earlier)
{
    if (!earlier->result || !later->result) {
        return later->result != NULL;
    }
    if (!same(later->result, "untested") || same(earlier->result, "untested")) {
        return true;
    }
    return later->run->verdict &&
           (!same(earlier->result, "match") || !same(later->code, earlier->code));
}

static bool stands(const hearing *self, const testimony *failure, const testimony *latest)
{
    bool answered = false;
    for (const testimony *later = failure + 1; later < self->all + self->count; later++) {
        answered |= answers(later, failure);
    }
    return !answered && has_same_code(failure, latest);
}

/* The testimony that a row rests on. `outlasts` tells whether that is a difference which later
 * runs have not undone. */
static const testimony *decide(const hearing *self, const json_t *row, bool *outlasts)
{
    const testimony *latest = NULL;
    for (const testimony *said = self->all; said < self->all + self->count; said++) {
        latest = said->row == row && (!latest || supersedes(said, latest)) ? said : latest;
    }
    const testimony *decisive = latest;
    for (const testimony *said = self->all; said < latest; said++) {
        if (said->row == row && same(said->result, "differs") && !same(latest->result, "differs") &&
            stands(self, said, latest)) {
            decisive = said;
        }
    }
    *outlasts = decisive != latest;
    return decisive;
}

static void copy(json_t *row, const char *key, const json_t *from)
{
    json_t *value = json_object_get(from, key);
    json_object_set(row, key, value ? value : json_null());
}

static void set_evidence(const testimony *said, json_t *row)
{
    const ferry_report_run *run = said->run;
    const ferry_record_kernel *seen = ferry_report_run_port(run, said->port);
    if (run->verdict) {
        copy(row, "unchecked", stated(said));
        copy(row, "first_divergence", json_object_get(stated(said), "shadow"));
    }
    if (seen && seen->shadow) {
        const ferry_record *where;
        const ferry_divergence *first =
            ferry_usage_first_divergence(&run->records, seen->symbol, &where);
        SET(row, "shadow", ferry_shadow_encode(seen->shadow));
        if (first) {
            SET(row, "first_divergence",
                ferry_divergence_encode(first, said->port, where->rank, where->host));
        }
    }
    const json_t *shadow = json_object_get(row, "shadow");
    double unequal = ferry_document_number(shadow, "unequal");
    FERRY_EACH (output, json_object_get(run->verdict, "outputs")) {
        unequal += ferry_document_number(output, "within_tolerance");
    }
    SAY(row, "method", ferry_document_get(run->verdict, "method", "shadow"));
    if (same(said->result, "match")) {
        SET(row, "identical", json_boolean(unequal == 0));
    }
    const json_t *times = json_is_object(shadow) ? shadow : stated(said);
    double launches = times == shadow ? ferry_document_number(shadow, "timed") : 1;
    double original = ferry_document_number(times, "original_ns");
    double port = ferry_document_number(times, "port_ns");
    if (launches > 0 && original > 0 && port > 0 && run->records.count && !run->usage.on_cpu) {
        SET(row, "original_ns", ferry_document_real(original / launches));
        SET(row, "port_ns", ferry_document_real(port / launches));
        SET(row, "slowdown", ferry_document_real(port / original));
    }
}

static const char *explain(const testimony *said, bool outlasts)
{
    if (same(said->result, "differs")) {
        return outlasts ? "a later verify did not repeat this job, so the difference stands"
               : said->alone
                   ? NULL
                   : "the outputs differ; --shadow or --bisect would tell if it is to blame";
    }
    if (same(said->result, "untested")) {
        return !said->run->verdict ? "it was shadowed only in a run that verifies nothing"
               : ferry_report_run_is(said->run, "match") ? "the input never reached it"
                                                         : "its verify failed on another port";
    }
    return same(said->result, "trouble") ? "its verify proved nothing" : NULL;
}

/* The last run that put the port into the same program, if that had been built again. */
static const ferry_report_run *find_other_build(const hearing *self, const testimony *said)
{
    const ferry_record_kernel *then = ferry_report_run_port(said->run, said->port);
    const char *program = ferry_report_run_record(said->run)->program;
    const ferry_report_run *found = NULL;
    for (const testimony *later = said + 1;
         then && then->pairing && later < self->all + self->count; later++) {
        const ferry_record_kernel *now = ferry_report_run_port(later->run, later->port);
        if (later->row == said->row && now && now->pairing &&
            same(ferry_report_run_record(later->run)->program, program)) {
            found = same(now->pairing, then->pairing) ? NULL : later->run;
        }
    }
    return found;
}

/* Why what was found may no longer hold, or NULL. Free it. */
static char *find_change(const hearing *self, const testimony *said, json_t *stale)
{
    const ferry_report_run *run = said->run;
    char key[24];
    snprintf(key, sizeof key, "%zu", (size_t)(run - self->runs->items));
    if (!json_object_get(stale, key)) {
        SET(stale, key, ferry_stale_ports(json_object_get(run->verdict, "build")));
    }
    const char *changed = ferry_document_get(json_object_get(stale, key), said->port, NULL);
    /* A run tells of newer code if it has a verdict on a kernel file, or is of the program that
     * the port is linked into. */
    const ferry_record *then = ferry_report_run_record(run);
    const testimony *last = said;
    for (const testimony *later = said; later < self->all + self->count; later++) {
        const ferry_record *now = ferry_report_run_record(later->run);
        bool tells =
            ports_of(run->verdict)
                ? ports_of(later->run->verdict) && same(later->port, said->port)
                : then->linked_hash && now->linked_hash && same(now->program, then->program);
        last = tells && later->row == said->row ? later : last;
    }
    const ferry_report_run *rebuilt = find_other_build(self, said);
    return changed ? ferry_strdup(changed)
           : rebuilt
               ? ferry_format("the run in %s had another build of its C++ kernel", rebuilt->folder)
           : last != said && !same(last->code, said->code)
               ? ferry_format("the run in %s had other code for it", last->run->folder)
               : NULL;
}

static void fill_row(const hearing *self, json_t *row, json_t *stale)
{
    bool outlasts;
    const testimony *said = decide(self, row, &outlasts);
    SAY(row, "port", said->port);
    SAY(row, "state", "ported");
    if (!said->result) {
        return;
    }
    bool passed = same(said->result, "match");
    char *changed = passed || same(said->result, "differs") ? find_change(self, said, stale) : NULL;
    SAY(row, "state", !passed ? "ported" : changed ? "stale" : "verified");
    SAY(row, "result", said->result);
    SAY(row, "reason", changed ? changed : explain(said, outlasts));
    SAY(row, "folder", said->run->folder);
    set_evidence(said, row);
    free(changed);
}

void ferry_report_judge_ports(const ferry_report_runs *runs, json_t *rows)
{
    hearing self = {runs, rows, NULL, 0};
    for (size_t i = 0; i < runs->count; i++) {
        hear_run(&self, &runs->items[i]);
    }
    json_t *stale = json_object(); /* by run, what ferry_stale_ports gave */
    FERRY_EACH (row, rows) {
        fill_row(&self, row, stale);
    }
    json_decref(stale);
    free(self.all);
}
