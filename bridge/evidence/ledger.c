/* Keeping entries, and their JSON. One table lists their members for both. */
#include "evidence/forms.h"
#include "evidence/kinds.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    TEXT,
    LIST,
    SWITCH,
    COUNT,
    BOUND, /* left out where it is negative */
    ERROR  /* of a difference; left out where it is infinite */
} member_type;

#define MEMBER(key, type, member)                                                                  \
    {                                                                                              \
        key, type, offsetof(ferry_evidence, member)                                                \
    }

static const struct {
    const char *key; /* NULL if it is not stored */
    member_type type;
    size_t offset;
} members[] = {
    MEMBER("port", TEXT, port),
    MEMBER("symbol", TEXT, symbol),
    MEMBER("port_code", TEXT, code.port),
    MEMBER("kernel_hash", TEXT, code.kernel_file),
    MEMBER("original_code", TEXT, code.original),
    MEMBER("pairing", TEXT, code.pairing),
    MEMBER("time", TEXT, time),
    MEMBER("results", TEXT, results),
    MEMBER("command", TEXT, command),
    MEMBER("job", TEXT, scope.job),
    MEMBER("process", TEXT, scope.process),
    MEMBER("folder", TEXT, scope.folder),
    MEMBER("inputs", LIST, scope.inputs),
    MEMBER("outputs", LIST, scope.outputs),
    MEMBER("excluded", LIST, scope.excluded),
    MEMBER("sampling", LIST, scope.sampling),
    MEMBER("launches", COUNT, scope.launches),
    MEMBER("values", COUNT, scope.values),
    MEMBER("poisoned", COUNT, scope.poisoned),
    MEMBER("tolerance", LIST, tolerance.settings),
    MEMBER("abs", BOUND, tolerance.bounds.absolute),
    MEMBER("rel", BOUND, tolerance.bounds.relative),
    MEMBER("ulp", BOUND, tolerance.bounds.ulp),
    MEMBER("compound", SWITCH, tolerance.compound),
    MEMBER("worst_absolute", ERROR, worst.absolute),
    MEMBER("worst_relative", ERROR, worst.relative),
    MEMBER("worst_ulp", ERROR, worst.ulp),
    MEMBER("panicked", SWITCH, panicked),
    MEMBER("ways", TEXT, coverage.port.taken),
    MEMBER("original_ways", TEXT, coverage.original.taken),
    MEMBER(NULL, TEXT, coverage.port.places),
    MEMBER(NULL, TEXT, coverage.original.places),
    MEMBER(NULL, TEXT, coverage.why_not),
    MEMBER(NULL, TEXT, program),
    MEMBER(NULL, TEXT, build),
    MEMBER(NULL, TEXT, kernel_file),
    MEMBER(NULL, TEXT, replaces),
};

static const char *const outcomes[] = {"none", "untested", "trouble", "agreed", "match", "differs"};
static const char *const blames[] = {"port", "unknown", "noise", "nonfinite"};

/* To the digits that a file keeps, so that an entry is judged alike before and after it is stored.
 */
static double as_stored(double number)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", number);
    return strtod(digits, NULL);
}

void ferry_ledger_add(ferry_ledger *ledger, const ferry_evidence *entry)
{
    ferry_evidence copy = *entry;
    copy.time = copy.time ? copy.time : "";
    for (size_t i = 0; i < FERRY_COUNT_OF(members); i++) {
        void *member = (char *)&copy + members[i].offset;
        if (members[i].type <= LIST && *(char **)member) {
            *(char **)member = ferry_arena_strndup(&ledger->arena, *(char **)member, SIZE_MAX);
        } else if (members[i].type >= BOUND) {
            *(double *)member = as_stored(*(double *)member);
        }
    }
    ferry_evidence *place = FERRY_APPEND(ledger->entries, ledger->count);
    for (; place > ledger->entries && strcmp(place[-1].time, copy.time) > 0; place--) {
        *place = place[-1];
    }
    *place = copy;
}

void ferry_ledger_free(ferry_ledger *ledger)
{
    free(ledger->entries);
    ferry_arena_free(&ledger->arena);
    *ledger = (ferry_ledger){0};
}

static json_t *encode_list(const char *list)
{
    json_t *array = json_array();
    for (const char *at = list; *at; at = strchr(at, '\n') + 1) {
        char *item = ferry_strndup(at, strcspn(at, "\n"));
        json_array_append_new(array, ferry_document_text(item));
        free(item);
    }
    return array;
}

/* NULL if it is left out. */
static json_t *encode_member(member_type type, const void *member, bool differs)
{
    if (type <= LIST) {
        const char *text = *(const char *const *)member;
        return !text ? NULL : type == LIST ? encode_list(text) : ferry_document_text(text);
    }
    if (type == SWITCH) {
        return *(const bool *)member ? json_true() : NULL;
    }
    double number = *(const double *)member;
    if (type == COUNT) {
        return number > 0 ? ferry_document_count((uint64_t)fmin(number, 0x1p63)) : NULL;
    }
    return isfinite(number) && (type == BOUND ? number >= 0 : differs) ? ferry_document_real(number)
                                                                       : NULL;
}

json_t *ferry_evidence_encode(const ferry_evidence *entry)
{
    bool differs = entry->outcome == FERRY_OUTCOME_DIFFERS;
    json_t *encoded =
        json_pack("{ss ss ss* ss}", "kind", ferry_evidence_kinds[entry->kind].name, "outcome",
                  outcomes[entry->outcome], "blame", differs ? blames[entry->blame] : NULL,
                  "device", entry->scope.on_gpu ? "gpu" : "cpu");
    for (size_t i = 0; i < FERRY_COUNT_OF(members) && members[i].key; i++) {
        json_t *value =
            encode_member(members[i].type, (const char *)entry + members[i].offset, differs);
        if (value) {
            json_object_set_new(encoded, members[i].key, value);
        }
    }
    return encoded;
}

/* The count of `names` if it is none of them. */
static size_t index_of(const json_t *encoded, const char *key, const char *const *names,
                       size_t count)
{
    size_t index = 0;
    while (index < count && !ferry_document_says(encoded, key, names[index])) {
        index++;
    }
    return index;
}

static void decode_member(member_type type, const json_t *value, bool differs, void *member,
                          ferry_arena *arena)
{
    if (type == TEXT) {
        *(const char **)member = json_string_value(value);
    } else if (type == LIST) {
        FERRY_EACH (item, value) {
            ferry_evidence_list_add(member, json_is_string(item) ? json_string_value(item) : "?",
                                    arena);
        }
    } else if (type == SWITCH) {
        *(bool *)member = json_is_true(value);
    } else {
        *(double *)member = json_is_number(value)      ? json_number_value(value)
                            : type == BOUND            ? -1
                            : type == ERROR && differs ? INFINITY
                                                       : 0;
    }
}

bool ferry_evidence_decode(const json_t *encoded, ferry_ledger *ledger)
{
    size_t outcome = index_of(encoded, "outcome", outcomes, FERRY_COUNT_OF(outcomes));
    size_t blame = index_of(encoded, "blame", blames, FERRY_COUNT_OF(blames));
    ferry_evidence entry = {.outcome = (ferry_evidence_outcome)outcome,
                            .blame = blame < FERRY_COUNT_OF(blames) ? (ferry_evidence_blame)blame
                                                                    : FERRY_BLAME_PORT,
                            .scope.on_gpu = ferry_document_says(encoded, "device", "gpu")};
    while (entry.kind < FERRY_EVIDENCE_KINDS &&
           !ferry_document_says(encoded, "kind", ferry_evidence_kinds[entry.kind].name)) {
        entry.kind++;
    }
    ferry_arena arena = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(members) && members[i].key; i++) {
        decode_member(members[i].type, json_object_get(encoded, members[i].key),
                      entry.outcome == FERRY_OUTCOME_DIFFERS, (char *)&entry + members[i].offset,
                      &arena);
    }
    bool known =
        entry.kind < FERRY_EVIDENCE_KINDS && outcome < FERRY_COUNT_OF(outcomes) && entry.port;
    if (known) {
        ferry_ledger_add(ledger, &entry);
    }
    ferry_arena_free(&arena);
    return known;
}
