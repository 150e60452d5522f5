/* What --check covers, and how it reports. */
#include "base/log.h"
#include "cpu/machine/check/check.h"
#include "kernel/signature.h"
#include "protocol/cpu_report.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LOGGED = 50
};

struct ferry_finding_key {
    ferry_cpu_finding_kind kind;
    const ferry_op *first;
    const ferry_op *second;
};

static const char *const kind_names[] = {"out-of-bounds", "misaligned", "freed",
                                         "unwritten",     "race",       "barrier"};

static bool enabled;
static ferry_strings chosen_kernels;
static atomic_bool *matched; /* for each of them */
static ferry_strings suppressions;
static ferry_strings reported; /* by kind, kernel and lines */
static atomic_uint_fast64_t finding_count;

static bool is_kind(const char *suppression, const char *kind)
{
    return ferry_starts_with(suppression, kind) && suppression[strlen(kind)] == ':';
}

ferry_status ferry_machine_suppression_validate(const char *suppression)
{
    bool known = is_kind(suppression, "*");
    for (size_t i = 0; i < FERRY_COUNT_OF(kind_names); i++) {
        known |= is_kind(suppression, kind_names[i]);
    }
    if (!known || strchr(suppression, ':')[1] == '\0') {
        return ferry_fail(FERRY_INVALID,
                          "cannot read the suppression '%s'\n"
                          "  Write KIND:KERNEL or KIND:FILE:LINE, where KIND is out-of-bounds, "
                          "misaligned, freed, unwritten, race, barrier or *.",
                          suppression);
    }
    return FERRY_OK;
}

static void replace_list(ferry_strings *list, const ferry_strings *with)
{
    ferry_strings_free(list);
    for (size_t i = 0; with && i < with->count; i++) {
        ferry_strings_add(list, with->items[i]);
    }
}

ferry_status ferry_machine_check_enable(const ferry_strings *kernels, const ferry_strings *accepted)
{
    for (size_t i = 0; accepted && i < accepted->count; i++) {
        if (ferry_machine_suppression_validate(accepted->items[i]) != FERRY_OK) {
            return FERRY_INVALID;
        }
    }
    replace_list(&chosen_kernels, kernels);
    replace_list(&suppressions, accepted);
    free(matched);
    matched = ferry_alloc(chosen_kernels.count, sizeof *matched);
    enabled = true;
    return FERRY_OK;
}

bool ferry_check_enabled(void)
{
    return enabled;
}

uint64_t ferry_check_finding_count(void)
{
    return finding_count;
}

static bool names_kernel(const char *pattern, const char *symbol)
{
    ferry_signature signature;
    ferry_signature_parse(symbol, &signature);
    bool named = fnmatch(pattern, symbol, 0) == 0 || fnmatch(pattern, signature.name, 0) == 0 ||
                 fnmatch(pattern, signature.unqualified, 0) == 0 ||
                 ferry_signature_matches(&signature, pattern);
    ferry_signature_free(&signature);
    return named;
}

bool ferry_check_covers(const char *symbol)
{
    bool covered = chosen_kernels.count == 0;
    for (size_t i = 0; i < chosen_kernels.count; i++) {
        covered |= names_kernel(chosen_kernels.items[i], symbol);
    }
    return enabled && covered && !ferry_starts_with(symbol, FERRY_OWN_KERNEL_PREFIX);
}

void ferry_check_note_launch(const char *symbol)
{
    for (size_t i = 0; i < chosen_kernels.count; i++) {
        matched[i] = matched[i] || names_kernel(chosen_kernels.items[i], symbol);
    }
}

void ferry_machine_check_unmatched(ferry_strings *patterns)
{
    for (size_t i = 0; i < chosen_kernels.count; i++) {
        if (!matched[i]) {
            ferry_strings_add(patterns, chosen_kernels.items[i]);
        }
    }
}

bool ferry_cpu_finding_is_new(ferry_cpu_program *program, ferry_cpu_finding_kind kind,
                              const ferry_op *first, const ferry_op *second)
{
    for (size_t i = program->finding_count; i-- > 0;) {
        const struct ferry_finding_key *seen = &program->findings[i];
        if (seen->kind == kind && seen->first == first && seen->second == second) {
            return false;
        }
    }
    *FERRY_APPEND(program->findings, program->finding_count) =
        (struct ferry_finding_key){kind, first, second};
    return true;
}

/* `place` is path:line, and `pattern` has as much of the path's end as it likes. */
static bool names_place(const char *pattern, const char *place)
{
    return ferry_ends_with(place, pattern) && strchr(pattern, ':') &&
           (strlen(place) == strlen(pattern) || place[strlen(place) - strlen(pattern) - 1] == '/');
}

static bool is_suppressed(ferry_cpu_finding_kind kind, const char *symbol,
                          const ferry_text places[2])
{
    for (size_t i = 0; i < suppressions.count; i++) {
        const char *suppression = suppressions.items[i];
        const char *where = strchr(suppression, ':') + 1;
        if ((is_kind(suppression, "*") || is_kind(suppression, kind_names[kind])) &&
            (names_kernel(where, symbol) || names_place(where, ferry_text_view(&places[0])) ||
             names_place(where, ferry_text_view(&places[1])))) {
            return true;
        }
    }
    return false;
}

/* A source line becomes many instructions, and two lines can race either way round. */
static bool is_first_at_lines(ferry_cpu_finding_kind kind, const char *symbol,
                              const ferry_text places[2])
{
    const char *a = ferry_text_view(&places[0]);
    const char *b = ferry_text_view(&places[1]);
    bool in_order = strcmp(a, b) < 0;
    char *key = ferry_format("%d %s %s %s", (int)kind, symbol, in_order ? a : b, in_order ? b : a);
    bool first = !ferry_strings_contain(&reported, key);
    if (first) {
        ferry_strings_add(&reported, key);
    }
    free(key);
    return first;
}

static void log_finding(const ferry_run *run, ferry_cpu_finding_kind kind, const char *headline,
                        const ferry_check_thread parties[2], const char *detail)
{
    char *name = ferry_cpu_program_name(run->program);
    ferry_text text = {0};
    bool has_lines = true;
    ferry_text_printf(&text, "check: %s in %s: %s", kind_names[kind], name, headline);
    for (size_t i = 0; i < 2 && parties[i].op; i++) {
        ferry_text_printf(&text, "\n  %s ", parties[i].deed);
        has_lines &=
            ferry_run_describe(run, parties[i].block, parties[i].thread, parties[i].op, &text);
    }
    ferry_text_printf(&text, "\n  %s", detail);
    if (!has_lines) {
        ferry_text_add(&text, "\n  For source lines, compile with nvcc -lineinfo.");
    }
    ferry_log("%s", text.data);
    free(text.data);
    free(name);
}

bool ferry_cpu_finding_report(const ferry_run *run, ferry_cpu_finding_kind kind,
                              const char *headline, const ferry_check_thread parties[2],
                              const char *detail)
{
    const char *symbol = run->program->kernel->name;
    ferry_text places[2] = {{0}};
    for (size_t i = 0; i < 2 && parties[i].op; i++) {
        const ferry_op *op = parties[i].op;
        ferry_cpu_program_describe(run->program, op->routine, op->source, &places[i]);
    }
    bool counts = !is_suppressed(kind, symbol, places) && is_first_at_lines(kind, symbol, places);
    free(places[0].data);
    free(places[1].data);
    if (counts && ++finding_count <= MOST_LOGGED) {
        log_finding(run, kind, headline, parties, detail);
        return true;
    }
    if (counts && finding_count == MOST_LOGGED + 1) {
        ferry_log("check: findings after the first %d are counted but not shown", MOST_LOGGED);
    }
    return false;
}
