#include "evidence/gate.h"

#include "base/log.h"
#include "evidence/forms.h"
#include "evidence/lock.h"
#include "program/port_code.h"

#include <stdlib.h>
#include <string.h>

/* Linux takes 128 KiB in one variable. Past this, the oldest builds count as unverified. */
#define MOST_PLAN_BYTES (96 << 10)
#define ANOTHER "another" /* a hash that no entry has */

ferry_status ferry_gate_open(const ferry_settings *settings, ferry_gate *gate)
{
    *gate = (ferry_gate){
        .lock = ferry_setting_text(settings, FERRY_SETTING_LOCK),
        .on_gpu = !ferry_setting_is(settings, FERRY_SETTING_DEVICE, "cpu"),
        .allow_differing = ferry_setting_on(settings, FERRY_SETTING_ALLOW_DIFFERING),
        .require_verified = ferry_setting_on(settings, FERRY_SETTING_REQUIRE_VERIFIED)};
    const char *unread = ferry_lock_read(gate->lock, &gate->ledger) == FERRY_OK ? NULL : gate->lock;
    const ferry_strings *others = ferry_setting_list(settings, FERRY_SETTING_EXTRA_LOCK);
    for (size_t i = 0; i < others->count; i++) {
        if (ferry_lock_read(others->items[i], &gate->ledger) != FERRY_OK) {
            unread = others->items[i];
        }
    }
    return !unread || gate->allow_differing
               ? FERRY_OK
               : ferry_fail(FERRY_INVALID,
                            "no port can be used, since %s may say that it differs\n"
                            "  Mend or restore that file. --allow-differing goes on without it.",
                            unread);
}

ferry_evidence_subject ferry_gate_subject(const ferry_kernel_file *file,
                                          const ferry_kernel_port *port, ferry_arena *arena)
{
    return (ferry_evidence_subject){
        .port = port->name,
        .code = {.port =
                     ferry_arena_strndup(arena, ferry_program_port_code(file, port).hex, SIZE_MAX),
                 .kernel_file = ferry_arena_strndup(arena, file->hash.hex, SIZE_MAX)}};
}

static void explain_difference(const ferry_gate *gate, const ferry_evidence_standing *standing,
                               ferry_text *why)
{
    bool known = standing->state == FERRY_STATE_DIFFERS;
    ferry_text_printf(why, "it %s: by %s, ",
                      known ? "is known to differ from this code"
                      : standing->state == FERRY_STATE_VERIFIED ? "may differ"
                                                                : "is not verified, and may differ",
                      gate->lock);
    ferry_evidence_describe(standing->difference, why);
    if (!known) {
        ferry_text_printf(why, "\n  But %s.", ferry_evidence_doubt(standing));
    } else if (gate->allow_differing && !gate->require_verified) {
        ferry_text_add(why, "\n  It is used all the same, as --allow-differing asks.");
    } else {
        ferry_text_printf(
            why, "\n  Fix the port, or verify that job with a tolerance that you accept.%s",
            gate->require_verified ? "" : "\n  --allow-differing uses it as it is.");
    }
}

ferry_plan_action ferry_gate_decide(const ferry_gate *gate, ferry_evidence_subject subject,
                                    ferry_text *why)
{
    subject.on_gpu = gate->on_gpu;
    ferry_evidence_standing standing = ferry_ledger_judge(&gate->ledger, &subject);
    if (standing.difference) {
        explain_difference(gate, &standing, why);
    } else if (standing.state == FERRY_STATE_OUTPUTS_ONLY) {
        ferry_text_printf(why,
                          "it is not verified: by %s it has \"outputs only\", as nothing showed "
                          "that the outputs depend on it\n"
                          "  Run ferry verify on a job whose launches of it can be compared.",
                          gate->lock);
    } else if (standing.state != FERRY_STATE_VERIFIED) {
        ferry_text_printf(
            why,
            "it is not verified: %s has no pass of its code with this build of the "
            "C++ kernel on %s\n  A pass with another build or another source file does "
            "not count. Run ferry verify, and ferry report for the other ports.",
            gate->lock, gate->on_gpu ? "a GPU" : "the CPU device");
    }
    bool refused = gate->require_verified
                       ? standing.state != FERRY_STATE_VERIFIED
                       : standing.state == FERRY_STATE_DIFFERS && !gate->allow_differing;
    return refused ? FERRY_PLAN_REFUSE : why->length ? FERRY_PLAN_WARN : FERRY_PLAN_USE;
}

/* Lines are looked up in this order, from the most that is known of an original to the least. */
enum {
    BY_BUILD,
    BY_CODE,
    BY_BUILD_ALONE,
    BY_PORT,
    LEVELS
};

typedef struct {
    const ferry_gate *gate;
    ferry_text lines[LEVELS];
    ferry_text unknown; /* why a port of which nothing is known is not used in silence */
    size_t length;
} planner;

static void add_decision(planner *self, int level, const char *key, ferry_evidence_subject subject)
{
    ferry_text *lines = &self->lines[level];
    char *start = ferry_format("%s %s ", key, subject.port);
    bool optional = level == BY_BUILD || level == BY_BUILD_ALONE;
    if (!strstr(ferry_text_view(lines), start) && (!optional || self->length < MOST_PLAN_BYTES)) {
        ferry_text why = {0};
        ferry_plan_action action = ferry_gate_decide(self->gate, subject, &why);
        size_t before = lines->length;
        if (strcmp(ferry_text_view(&why), self->unknown.data) != 0) {
            ferry_plan_add_decision(lines, key, subject.port, action, ferry_text_view(&why));
        }
        self->length += lines->length - before;
        free(why.data);
    }
    free(start);
}

static void add_for_entry(planner *self, ferry_evidence_subject subject,
                          const ferry_evidence *entry)
{
    subject.code.original = entry->code.original;
    subject.code.pairing = entry->code.pairing;
    if (entry->outcome == FERRY_OUTCOME_DIFFERS && entry->code.original) {
        subject.code.pairing = ANOTHER;
        add_decision(self, BY_CODE, entry->code.original, subject);
    } else if (entry->code.pairing) {
        add_decision(self, entry->code.original ? BY_BUILD : BY_BUILD_ALONE, entry->code.pairing,
                     subject);
    }
}

bool ferry_gate_plan(const ferry_gate *gate, const ferry_kernel_file *file,
                     const ferry_strings *selected, ferry_text *decisions)
{
    planner self = {.gate = gate};
    ferry_plan_action otherwise =
        ferry_gate_decide(gate, (ferry_evidence_subject){.port = ""}, &self.unknown);
    ferry_arena arena = {0};
    ferry_evidence_subject *subjects = NULL;
    size_t count = 0;
    for (size_t i = 0; gate->ledger.count && i < file->port_count; i++) {
        if (ferry_strings_contain(selected, file->ports[i].name)) {
            ferry_evidence_subject *subject = FERRY_APPEND(subjects, count);
            *subject = ferry_gate_subject(file, &file->ports[i], &arena);
            subject->code.original = subject->code.pairing = ANOTHER;
            add_decision(&self, BY_PORT, FERRY_PLAN_ANY, *subject);
        }
    }
    for (size_t i = gate->ledger.count; i-- > 0;) {
        for (size_t j = 0; j < count; j++) {
            if (strcmp(gate->ledger.entries[i].port, subjects[j].port) == 0) {
                add_for_entry(&self, subjects[j], &gate->ledger.entries[i]);
            }
        }
    }
    for (int level = 0; level < LEVELS; level++) {
        ferry_text_add(decisions, ferry_text_view(&self.lines[level]));
        free(self.lines[level].data);
    }
    ferry_plan_add_decision(decisions, FERRY_PLAN_ANY, FERRY_PLAN_ANY, otherwise,
                            self.unknown.data);
    free(self.unknown.data);
    free(subjects);
    ferry_arena_free(&arena);
    return self.length || otherwise != FERRY_PLAN_REFUSE;
}
