/* The one rule by which entries become a state. */
#include "evidence/kinds.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A solver may take a few iterations fewer from one run to the next. */
#define LEAST_SHARE_OF_VALUES 0.9

bool ferry_evidence_same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static bool list_has(const char *list, const char *item, bool as_patterns)
{
    bool found = false;
    for (const char *at = list; at && *at && !found; at = strchr(at, '\n') + 1) {
        char *own = ferry_strndup(at, strcspn(at, "\n"));
        found = strcmp(own, item) == 0 || (as_patterns && fnmatch(own, item, FNM_PATHNAME) == 0);
        free(own);
    }
    return found;
}

static bool list_includes(const char *list, const char *part, bool as_patterns)
{
    bool all = true;
    for (const char *at = part; at && *at && all; at = strchr(at, '\n') + 1) {
        char *item = ferry_strndup(at, strcspn(at, "\n"));
        all = list_has(list, item, as_patterns);
        free(item);
    }
    return all;
}

static bool is_pass(const ferry_evidence *entry)
{
    return entry->outcome == FERRY_OUTCOME_MATCH || entry->outcome == FERRY_OUTCOME_AGREED;
}

static bool is_of_port(const ferry_evidence *entry, const ferry_evidence_subject *subject)
{
    return ferry_evidence_same(entry->port, subject->port) &&
           (ferry_evidence_same(entry->code.port, subject->code.port) ||
            ferry_evidence_same(entry->code.port, subject->port_code_v1) ||
            ferry_evidence_same(entry->code.kernel_file, subject->code.kernel_file));
}

/* A subject, with the original that stands in for one that it lacks. */
typedef struct {
    const ferry_ledger *ledger;
    ferry_evidence_subject subject;
    bool bodiless;
} question;

static question pose(const ferry_ledger *ledger, const ferry_evidence_subject *subject)
{
    question posed = {ledger, *subject, !subject->code.original && !subject->code.pairing};
    for (size_t i = 0; posed.bodiless && i < ledger->count; i++) {
        const ferry_evidence *entry = &ledger->entries[i];
        bool is_current = ferry_evidence_kinds[entry->kind].of_job || !posed.subject.code.original;
        if (ferry_evidence_same(entry->port, subject->port) && entry->code.original && is_current &&
            (!subject->symbol || ferry_same_text(entry->symbol, subject->symbol))) {
            posed.subject.code.original = entry->code.original;
        }
    }
    return posed;
}

/* Whether the entry is sure to be of both of the subject's kernels. */
static bool is_about(const question *posed, const ferry_evidence *entry)
{
    const ferry_evidence_code *code = &posed->subject.code;
    return is_of_port(entry, &posed->subject) &&
           (entry->code.original && code->original
                ? strcmp(entry->code.original, code->original) == 0
                : posed->bodiless || ferry_evidence_same(entry->code.pairing, code->pairing));
}

static bool may_be_about(const question *posed, const ferry_evidence *entry)
{
    return is_about(posed, entry) || (!entry->code.original && is_of_port(entry, &posed->subject));
}

/* A pass is also of one build: a lambda's captures can change places while its PTX stays the same.
 */
static bool holds(const question *posed, const ferry_evidence *pass)
{
    const char *pairing = posed->subject.code.pairing;
    return is_about(posed, pass) && (pass->scope.on_gpu || !posed->subject.on_gpu) &&
           (!pairing || !ferry_evidence_kinds[pass->kind].of_job ||
            ferry_evidence_same(pass->code.pairing, pairing));
}

static bool is_same_job(const ferry_evidence_scope *again, const ferry_evidence_scope *first)
{
    return (first->job ? ferry_evidence_same(again->job, first->job)
                       : ferry_evidence_same(again->process, first->process)) &&
           (!first->folder || !again->folder || strcmp(first->folder, again->folder) == 0) &&
           list_includes(again->inputs, first->inputs, false);
}

static bool leaves_nothing_out(const ferry_evidence_scope *again, const ferry_evidence_scope *first)
{
    return (again->on_gpu || !first->on_gpu) &&
           (!again->sampling || ferry_same_text(again->sampling, first->sampling));
}

/* Whether `pass` compared again all that differed. What may be noise can be excluded. */
static bool repeats(const ferry_evidence *pass, const ferry_evidence *difference)
{
    const ferry_evidence_scope *again = &pass->scope, *first = &difference->scope;
    return pass->kind == difference->kind && is_same_job(again, first) &&
           leaves_nothing_out(again, first) &&
           list_includes(again->outputs, first->outputs, true) &&
           (difference->blame != FERRY_BLAME_PORT ||
            (list_includes(first->excluded, again->excluded, false) &&
             again->values >= LEAST_SHARE_OF_VALUES * first->values));
}

static bool is_within(const ferry_evidence *difference, const ferry_evidence *pass)
{
    const ferry_evidence_error *worst = &difference->worst, *bounds = &pass->tolerance.bounds;
    return worst->absolute <= bounds->absolute || worst->relative <= bounds->relative ||
           worst->ulp <= bounds->ulp;
}

static bool clears(const ferry_evidence *pass, const ferry_evidence *difference)
{
    if (pass->kind == difference->kind) {
        return repeats(pass, difference);
    }
    if (!ferry_evidence_kinds[pass->kind].compares ||
        !leaves_nothing_out(&pass->scope, &difference->scope)) {
        return false;
    }
    if (!ferry_evidence_kinds[difference->kind].of_job) {
        return is_within(difference, pass);
    }
    /* Launches that all agree show that the outputs differed for another reason. */
    bool exonerates = difference->blame != FERRY_BLAME_PORT &&
                      (pass->kind == FERRY_EVIDENCE_LAUNCHES || pass->tolerance.settings);
    return is_same_job(&pass->scope, &difference->scope) &&
           (exonerates || is_within(difference, pass));
}

/* Whether another port of the run that differed has since been tried with other code. */
static bool has_other_suspect_changed(const ferry_ledger *ledger, const ferry_evidence *difference)
{
    const ferry_evidence *end = ledger->entries + ledger->count;
    for (const ferry_evidence *other = ledger->entries; other < end; other++) {
        if (other->outcome != FERRY_OUTCOME_DIFFERS ||
            !ferry_same_text(other->time, difference->time) ||
            ferry_same_text(other->port, difference->port)) {
            continue;
        }
        ferry_evidence_subject then = ferry_evidence_subject_of(other);
        for (const ferry_evidence *later = other + 1; later < end; later++) {
            if (is_pass(later) && ferry_same_text(later->port, other->port) &&
                !is_of_port(later, &then)) {
                return true;
            }
        }
    }
    return false;
}

static bool stands(const question *posed, const ferry_evidence *difference)
{
    const ferry_ledger *ledger = posed->ledger;
    if (!may_be_about(posed, difference)) {
        return false;
    }
    for (const ferry_evidence *later = difference + 1; later < ledger->entries + ledger->count;
         later++) {
        if (is_pass(later) && may_be_about(posed, later) && clears(later, difference)) {
            return false;
        }
    }
    return difference->blame != FERRY_BLAME_UNKNOWN ||
           !has_other_suspect_changed(ledger, difference);
}

/* Where sizes cannot tell, it is enough that the same job passed with a tolerance. */
static bool is_accepted(const question *posed, const ferry_evidence *difference)
{
    for (size_t i = 0; i < posed->ledger->count; i++) {
        const ferry_evidence *pass = &posed->ledger->entries[i];
        if (!is_pass(pass) || !pass->tolerance.settings || !may_be_about(posed, pass)) {
            continue;
        }
        bool sizes_tell = !pass->tolerance.compound && isfinite(difference->worst.relative);
        if (is_within(difference, pass) ||
            (!sizes_tell && !difference->panicked && !difference->tolerance.settings &&
             repeats(pass, difference))) {
            return true;
        }
    }
    return false;
}

/* The state that a standing difference leads to. Noise and NaN as input leave it as it is. */
static ferry_evidence_state weigh(const question *posed, const ferry_evidence *difference)
{
    if (difference->blame == FERRY_BLAME_NOISE || difference->blame == FERRY_BLAME_NONFINITE) {
        return FERRY_STATE_UNTRIED;
    }
    bool known = difference->blame == FERRY_BLAME_PORT && is_about(posed, difference) &&
                 !is_accepted(posed, difference);
    return known ? FERRY_STATE_DIFFERS : FERRY_STATE_DOUBTED;
}

ferry_evidence_standing ferry_ledger_judge(const ferry_ledger *ledger,
                                           const ferry_evidence_subject *subject)
{
    question posed = pose(ledger, subject);
    ferry_evidence_standing found = {0};
    ferry_evidence_state by_passes = FERRY_STATE_UNTRIED, by_differences = FERRY_STATE_UNTRIED;
    const ferry_evidence *old_pass = NULL, *old_difference = NULL;
    for (size_t i = 0; i < ledger->count; i++) {
        const ferry_evidence *entry = &ledger->entries[i];
        if (entry->outcome < FERRY_OUTCOME_AGREED || entry->kind == FERRY_EVIDENCE_COVERAGE ||
            !ferry_same_text(entry->port, subject->port)) {
            continue;
        }
        bool differs = entry->outcome == FERRY_OUTCOME_DIFFERS;
        old_difference = differs && !may_be_about(&posed, entry) ? entry : NULL;
        if (differs && stands(&posed, entry)) {
            ferry_evidence_state state = weigh(&posed, entry);
            found.difference = state >= by_differences ? entry : found.difference;
            by_differences = state >= by_differences ? state : by_differences;
        }
        ferry_evidence_state granted = ferry_evidence_kinds[entry->kind].grants;
        if (entry->outcome != FERRY_OUTCOME_MATCH || granted == FERRY_STATE_UNTRIED) {
            continue;
        }
        if (!holds(&posed, entry)) {
            old_pass = entry;
        } else if (granted >= by_passes) {
            by_passes = granted;
            found.pass = entry;
        }
    }
    found.state = by_differences > by_passes ? by_differences : by_passes;
    if (found.state == FERRY_STATE_UNTRIED && !found.difference && (old_pass || old_difference)) {
        found.state = FERRY_STATE_STALE;
        found.outdated = old_difference ? old_difference : old_pass;
    }
    return found;
}

bool ferry_ledger_counts(const ferry_ledger *ledger, const ferry_evidence_subject *subject,
                         const ferry_evidence *entry)
{
    question posed = pose(ledger, subject);
    return entry->outcome == FERRY_OUTCOME_DIFFERS
               ? stands(&posed, entry)
               : entry->outcome == FERRY_OUTCOME_MATCH && holds(&posed, entry);
}

const ferry_evidence *ferry_ledger_coverage(const ferry_ledger *ledger,
                                            const ferry_evidence_subject *subject,
                                            ferry_record_coverage *coverage, ferry_arena *arena)
{
    question posed = pose(ledger, subject);
    const ferry_evidence *placed = NULL;
    for (const ferry_evidence *entry = ledger->entries; entry < ledger->entries + ledger->count;
         entry++) {
        if (entry->kind == FERRY_EVIDENCE_COVERAGE && is_about(&posed, entry)) {
            ferry_record_coverage_add(coverage, &entry->coverage, arena);
            placed = entry->coverage.port.places ? entry : placed;
        }
    }
    return placed;
}

bool ferry_ledger_passes(const ferry_ledger *ledger)
{
    bool matched = false;
    for (size_t i = 0; i < ledger->count; i++) {
        const ferry_evidence *entry = &ledger->entries[i];
        ferry_evidence_subject subject = ferry_evidence_subject_of(entry);
        if (entry->outcome == FERRY_OUTCOME_DIFFERS &&
            ferry_ledger_counts(ledger, &subject, entry)) {
            return false;
        }
        matched |= entry->outcome == FERRY_OUTCOME_MATCH && entry->kind != FERRY_EVIDENCE_COVERAGE;
    }
    return matched;
}

ferry_evidence_subject ferry_evidence_subject_of(const ferry_evidence *entry)
{
    return (ferry_evidence_subject){.port = entry->port,
                                    .code = entry->code,
                                    .symbol = entry->symbol,
                                    .on_gpu = entry->scope.on_gpu};
}

bool ferry_evidence_subsumes(const ferry_evidence *entry, const ferry_evidence *other)
{
#define EQUAL(member) ferry_same_text(entry->member, other->member)
    return entry->kind == other->kind && entry->outcome == other->outcome &&
           entry->blame == other->blame && entry->panicked == other->panicked && EQUAL(port) &&
           EQUAL(code.port) && EQUAL(code.kernel_file) && EQUAL(code.original) &&
           EQUAL(code.pairing) && EQUAL(scope.job) && EQUAL(scope.process) && EQUAL(scope.folder) &&
           EQUAL(scope.inputs) && EQUAL(scope.outputs) && EQUAL(scope.excluded) &&
           EQUAL(scope.sampling) && entry->scope.on_gpu == other->scope.on_gpu &&
           EQUAL(coverage.port.taken) && EQUAL(coverage.original.taken) &&
           EQUAL(tolerance.settings) && entry->scope.values >= other->scope.values &&
           entry->worst.absolute >= other->worst.absolute &&
           entry->worst.relative >= other->worst.relative && entry->worst.ulp >= other->worst.ulp;
#undef EQUAL
}
