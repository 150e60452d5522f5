/* The verdict for a terminal. */
#include "verify/verdict/verdict.h"

#include "base/path.h"
#include "evidence/kinds.h"
#include "guard/results.h"
#include "guard/wording.h"
#include "verify/verdict/coverage.h"
#include "verify/verdict/shadow_text.h"

#include <stdlib.h>
#include <string.h>

#define MOST_DIFFERENCES ferry_wording_most(3)
#define MOST_PROBLEMS ferry_wording_most(4)
#define MOST_NOTES ferry_wording_most(4)
#define MOST_ANSWERS ferry_wording_most(6)

/* Consumes `items`. */
static void add_list(ferry_text *text, const char *label, ferry_strings *items, const char *after)
{
    if (items->count) {
        char *list = ferry_wording_list(items);
        ferry_wording_line(text, label, "%s%s", list, after);
        free(list);
    }
    ferry_strings_free(items);
}

static void add_findings(ferry_text *text, const char *label,
                         const ferry_verdict_findings *findings, size_t most, const char *noun)
{
    for (size_t i = 0; i < findings->count && i < most; i++) {
        ferry_wording_line(text, label, "%s", findings->items[i].text);
    }
    ferry_guard_wording_rest(text, findings->count, most, noun);
}

/* Of the outputs that are text, or of the others. */
static void add_match(const ferry_verdict *verdict, bool of_text, ferry_text *text)
{
    uint64_t values = 0, inexact = 0, ignored = 0;
    int digits[2] = {0};
    size_t count = 0;
    ferry_text line = {0};
    for (size_t i = 0; i < verdict->output_count; i++) {
        const ferry_verdict_output *output = &verdict->outputs[i];
        if (output->text == of_text) {
            ferry_text_add(&line, count++ ? "" : output->name);
            values += output->values;
            inexact += output->within_tolerance;
            ignored += output->ignored_lines;
            ferry_wording_widen_digits(digits, output->digits[0], output->digits[1]);
        }
    }
    if (!count) {
        return;
    }
    size_t others = count - 1;
    if (others) {
        ferry_text_printf(&line, " and %s more file%s", ferry_grouped(others).digits,
                          ferry_wording_plural(others));
    }
    char *counts = of_text ? ferry_wording_numbers(values, inexact, digits, ignored)
                           : ferry_wording_values(values, inexact);
    ferry_wording_line(text, "MATCH    ", "%s: %s", line.data, counts);
    free(counts);
    free(line.data);
}

static void add_differences(const ferry_verdict *verdict, ferry_text *text)
{
    size_t count = 0;
    for (size_t i = 0; i < verdict->output_count; i++) {
        const ferry_verdict_output *output = &verdict->outputs[i];
        for (size_t j = 0; j < output->differences.count; j++) {
            if (count++ < MOST_DIFFERENCES) {
                ferry_wording_line(text, "DIFFERS  ", "%s %s", output->name,
                                   output->differences.items[j]);
            }
        }
    }
    ferry_guard_wording_rest(text, count, MOST_DIFFERENCES, "difference");
}

static void add_kernels(const ferry_verdict *verdict, ferry_text *text)
{
    ferry_strings swapped = {0}, unused = {0}, idle = {0}, poisoned = {0}, partial = {0},
                  foreign = {0};
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        const ferry_verdict_kernel *kernel = &verdict->kernels[i];
        if (kernel->swaps) {
            ferry_strings_printf(&swapped, "%s (%s)", kernel->name,
                                 ferry_grouped(kernel->swaps).digits);
        }
        if (kernel->state == FERRY_KERNEL_EXCUSED) {
            ferry_strings_add(kernel->launches ? &idle : &unused, kernel->name);
        }
        if (kernel->shadow.total.poisoned) {
            ferry_strings_add(&poisoned, kernel->name);
        }
        if (kernel->foreign) {
            ferry_strings_add(&foreign, kernel->name);
        }
        if (kernel->unchecked) {
            ferry_strings_add(&partial, kernel->name);
        }
    }
    add_list(text, "  swapped    ", &swapped, "");
    add_list(text, "  unverified ", &unused, ": never ran, excused by --allow-unused");
    add_list(text, "  unverified ", &idle, ": changed nothing, excused by --allow-idle");
    add_list(text, "  poisoned   ", &poisoned,
             ": changed nothing, so also compared on poisoned memory. What it only reads was not "
             "poisoned: ferry replay --vary changes that.");
    add_list(text, "  foreign    ", &foreign, ": from another compiler, with safety unchecked");
    add_list(text, "  signature  ", &partial, ": checked in part, see " FERRY_RESULTS_VERDICT);
}

/* What this run alone makes of each port whose outputs matched. */
static void add_states(const ferry_verdict *verdict, ferry_text *text)
{
    ferry_strings names[FERRY_EVIDENCE_KINDS] = {0};
    for (size_t i = 0; i < verdict->evidence.count; i++) {
        const ferry_evidence *entry = &verdict->evidence.entries[i];
        ferry_evidence_subject subject = ferry_evidence_subject_of(entry);
        if (ferry_ledger_judge(&verdict->evidence, &subject).pass == entry &&
            !ferry_strings_contain(&names[entry->kind], entry->port)) {
            ferry_strings_add(&names[entry->kind], entry->port);
        }
    }
    for (size_t kind = 0; kind < FERRY_EVIDENCE_KINDS; kind++) {
        bool verified = ferry_evidence_kinds[kind].grants == FERRY_STATE_VERIFIED;
        char *why =
            ferry_format(": %s", verified ? ferry_evidence_kinds[kind].matched
                                          : "outputs only; nothing showed that they test it");
        ferry_paths_sort(&names[kind]);
        add_list(text, verified ? "  verified   " : "  unverified ", &names[kind], why);
        free(why);
    }
}

static void add_tolerance(const ferry_verdict *verdict, ferry_text *text)
{
    ferry_strings given = {0};
    for (size_t i = 0; i < verdict->setting_count; i++) {
        const ferry_verdict_setting *setting = &verdict->settings[i];
        if (!setting->name) {
            ferry_strings_add(&given, setting->value);
        } else if (strcmp(setting->name, "tolerance") == 0) {
            ferry_strings_printf(&given, "%s (from %s)", setting->value, setting->origin);
        } else {
            ferry_strings_printf(&given, "%s %s (from %s)", setting->name, setting->value,
                                 setting->origin);
        }
    }
    bool all_text = verdict->output_count > 0;
    for (size_t i = 0; i < verdict->output_count; i++) {
        all_text &= verdict->outputs[i].text;
    }
    if (!given.count) {
        ferry_strings_add(&given, all_text ? "none: every printed digit" : "none: bit equality");
    }
    add_list(text, "  tolerance  ", &given, "");
}

static void add_answers(const ferry_verdict *verdict, ferry_text *text)
{
    const ferry_verdict_findings *answers = &verdict->answers;
    for (size_t i = 0; i < answers->count && i < MOST_ANSWERS; i++) {
        ferry_wording_line(text, "  ", "%-10s %s", answers->items[i].code, answers->items[i].text);
    }
    ferry_guard_wording_rest(text, answers->count, MOST_ANSWERS, "answer");
}

static void add_noise(const ferry_verdict *verdict, ferry_text *text)
{
    const ferry_verdict_noise *loudest = verdict->noises;
    double ratio = 0;
    for (size_t i = 0; i < verdict->noise_count; i++) {
        const ferry_verdict_noise *field = &verdict->noises[i];
        loudest = field->share > loudest->share ? field : loudest;
        ratio = field->noise && field->error > ratio * field->noise ? field->error / field->noise
                                                                    : ratio;
    }
    if (loudest) {
        ferry_wording_line(
            text, "  noise      ",
            "in %s field%s over %zu rerun%s, at most %.1e of the largest value (%s)\n"
            "             the port's error is at most %.2g times a field's noise",
            ferry_grouped(verdict->noise_count).digits, ferry_wording_plural(verdict->noise_count),
            verdict->reruns, ferry_wording_plural(verdict->reruns), loudest->share, loudest->name,
            ratio);
    }
}

static void add_shadowing(const ferry_verdict *verdict, ferry_text *text)
{
    ferry_strings noisy = {0}, spilled = {0};
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        const ferry_verdict_kernel *kernel = &verdict->kernels[i];
        if (kernel->shadow.total.noise) {
            ferry_strings_printf(&noisy, "%s %.1e", kernel->name, kernel->shadow.total.noise);
        }
        if (kernel->shadow.total.spilled) {
            ferry_strings_add(&spilled, kernel->name);
        }
    }
    add_list(text, "  noise      ", &noisy, ", as a share of the largest value");
    add_list(text, "  spilled    ", &spilled, ": the copies were in host memory");
    if (verdict->sampling.count) {
        char *list = ferry_wording_list(&verdict->sampling);
        ferry_wording_line(text, "  sampled    ", "%s: other launches were not compared", list);
        free(list);
    }
}

static void add_device(const ferry_verdict *verdict, ferry_text *text)
{
    char *ranks = ferry_format("%s rank%s", ferry_grouped((uint64_t)verdict->ranks).digits,
                               ferry_wording_plural((uint64_t)verdict->ranks));
    if (strcmp(verdict->device, "cpu") == 0) {
        static const char *const kinds[] = {"no approximate or fusable", "approximate", "fusable",
                                            "approximate and fusable"};
        int ran = verdict->cpu.approximate + 2 * verdict->cpu.fusable;
        ferry_wording_line(text, "  device     ", "%s on the CPU device; %s instructions ran%s",
                           ranks, kinds[ran], ran ? ": a GPU's bits may differ" : "");
    } else {
        char *gpus = ferry_wording_list(&verdict->gpus);
        ferry_wording_line(text, "  device     ", "%s on %s", ranks, *gpus ? gpus : "the GPU");
        free(gpus);
    }
    free(ranks);
}

void ferry_verdict_text(const ferry_verdict *verdict, ferry_text *text)
{
    int status = ferry_verdict_exit_status(verdict);
    if ((verdict->shadowing || verdict->first_to_diverge) && status != FERRY_EXIT_TROUBLE) {
        ferry_verify_shadow_text_head(verdict, text);
    } else if (status == FERRY_EXIT_MATCH) {
        add_match(verdict, false, text);
        add_match(verdict, true, text);
    } else if (status == FERRY_EXIT_DIFFERS) {
        add_differences(verdict, text);
    }
    add_findings(text, "TROUBLE  ", &verdict->problems, MOST_PROBLEMS, "problem");
    add_answers(verdict, text);
    if (verdict->first_to_diverge && status == FERRY_EXIT_TROUBLE) {
        ferry_verify_shadow_text_head(verdict, text);
    }
    if (verdict->shadowing) {
        ferry_verify_shadow_text_table(verdict, text);
    }
    add_kernels(verdict, text);
    if (!verdict->shadowing || ferry_verdict_is_only_idle(verdict)) {
        add_states(verdict, text);
    }
    if (status == FERRY_EXIT_MATCH) {
        ferry_verdict_coverage_text(verdict, text);
    }
    if (verdict->output_count || verdict->shadowing) {
        add_tolerance(verdict, text);
        add_noise(verdict, text);
    }
    if (verdict->shadowing) {
        add_shadowing(verdict, text);
    }
    if (verdict->ranks) {
        add_device(verdict, text);
    }
    add_findings(text, "  note       ", &verdict->notes, MOST_NOTES, "note");
    if (verdict->changed.count) {
        char *list = ferry_guard_wording_paths(&verdict->changed);
        ferry_wording_line(text, "  changed    ", "%s: not compared", list);
        free(list);
    }
    if (verdict->results) {
        ferry_wording_line(text, "  results    ", "%s", ferry_path_shown(verdict->results));
    }
}
