/* The verdict for a terminal. */
#include "verify/verdict.h"

#include "verify/path.h"
#include "verify/results.h"
#include "verify/wording.h"

#include <stdlib.h>
#include <string.h>

#define MOST_DIFFERENCES 3
#define MOST_PROBLEMS 4
#define MOST_NOTES 4

static void add_line(ferry_text *text, const char *label, const char *format, ...)
    FERRY_PRINTF(3, 4);

/* File names come from the job, so they must not start a line or steer the terminal. */
static void add_line(ferry_text *text, const char *label, const char *format, ...)
{
    ferry_text body = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&body, format, arguments);
    va_end(arguments);

    ferry_text_add(text, label);
    for (const char *at = ferry_text_view(&body); *at; at++) {
        bool control = (unsigned char)*at < ' ' && !ferry_starts_with(at, "\n  ");
        ferry_text_append(text, control ? "?" : at, 1);
    }
    ferry_text_add(text, "\n");
    free(body.data);
}

/* Consumes `items`. */
static void add_list(ferry_text *text, const char *label, ferry_strings *items, const char *after)
{
    if (items->count) {
        char *list = ferry_wording_list(items);
        add_line(text, label, "%s%s", list, after);
        free(list);
    }
    ferry_strings_free(items);
}

static void add_rest(ferry_text *text, size_t count, size_t shown, const char *noun)
{
    if (count > shown) {
        add_line(text, "  ", "... and %s more %s%s, in " FERRY_RESULTS_VERDICT,
                 ferry_grouped(count - shown).digits, noun, ferry_wording_plural(count - shown));
    }
}

static void add_findings(ferry_text *text, const char *label,
                         const ferry_verdict_findings *findings, size_t most, const char *noun)
{
    for (size_t i = 0; i < findings->count && i < most; i++) {
        add_line(text, label, "%s", findings->items[i].text);
    }
    add_rest(text, findings->count, most, noun);
}

static void add_match(const ferry_verdict *verdict, ferry_text *text)
{
    uint64_t values = 0;
    uint64_t inexact = 0;
    for (size_t i = 0; i < verdict->output_count; i++) {
        values += verdict->outputs[i].values;
        inexact += verdict->outputs[i].within_tolerance;
    }
    size_t others = verdict->output_count - 1;
    ferry_text line = {0};
    ferry_text_add(&line, verdict->outputs[0].name);
    if (others) {
        ferry_text_printf(&line, " and %s more file%s", ferry_grouped(others).digits,
                          ferry_wording_plural(others));
    }
    ferry_text_printf(&line, ": %s value%s, ", ferry_grouped(values).digits,
                      ferry_wording_plural(values));
    if (inexact) {
        ferry_text_printf(&line, "%s of them only within the tolerance",
                          ferry_grouped(inexact).digits);
    } else {
        ferry_text_add(&line, "bit-identical");
    }
    add_line(text, "MATCH    ", "%s", line.data);
    free(line.data);
}

static void add_differences(const ferry_verdict *verdict, ferry_text *text)
{
    size_t count = 0;
    for (size_t i = 0; i < verdict->output_count; i++) {
        const ferry_verdict_output *output = &verdict->outputs[i];
        for (size_t j = 0; j < output->differences.count; j++) {
            if (count++ < MOST_DIFFERENCES) {
                add_line(text, "DIFFERS  ", "%s %s", output->name, output->differences.items[j]);
            }
        }
    }
    add_rest(text, count, MOST_DIFFERENCES, "difference");
}

static void add_kernels(const ferry_verdict *verdict, ferry_text *text)
{
    ferry_strings swapped = {0}, excused = {0}, partial = {0};
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        const ferry_verdict_kernel *kernel = &verdict->kernels[i];
        if (kernel->swaps) {
            ferry_strings_printf(&swapped, "%s (%s)", kernel->name,
                                 ferry_grouped(kernel->swaps).digits);
        }
        if (kernel->state == FERRY_KERNEL_EXCUSED) {
            ferry_strings_add(&excused, kernel->name);
        }
        if (kernel->unchecked) {
            ferry_strings_add(&partial, kernel->name);
        }
    }
    add_list(text, "  swapped    ", &swapped, "");
    add_list(text, "  unverified ", &excused, ": never ran, excused by --allow-unused");
    add_list(text, "  signature  ", &partial, ": checked in part, see " FERRY_RESULTS_VERDICT);
}

static void add_tolerance(const ferry_verdict *verdict, ferry_text *text)
{
    ferry_strings given = {0};
    for (size_t i = 0; i < verdict->setting_count; i++) {
        const ferry_verdict_setting *setting = &verdict->settings[i];
        if (!setting->name) {
            ferry_strings_add(&given, setting->value);
        } else {
            ferry_strings_printf(&given, "%s %s (from %s)", setting->name, setting->value,
                                 setting->origin);
        }
    }
    if (!given.count) {
        ferry_strings_add(&given, "none: bit equality");
    }
    add_list(text, "  tolerance  ", &given, "");
}

static void add_device(const ferry_verdict *verdict, ferry_text *text)
{
    char *ranks = ferry_format("%s rank%s", ferry_grouped((uint64_t)verdict->ranks).digits,
                               ferry_wording_plural((uint64_t)verdict->ranks));
    if (strcmp(verdict->device, "cpu") == 0) {
        static const char *const kinds[] = {"no approximate or fusable", "approximate", "fusable",
                                            "approximate and fusable"};
        int ran = verdict->cpu.approximate + 2 * verdict->cpu.fusable;
        add_line(text, "  device     ", "%s on the CPU device; %s instructions ran%s", ranks,
                 kinds[ran], ran ? ": a GPU's bits may differ" : "");
    } else {
        char *gpus = ferry_wording_list(&verdict->gpus);
        add_line(text, "  device     ", "%s on %s", ranks, *gpus ? gpus : "the GPU");
        free(gpus);
    }
    free(ranks);
}

void ferry_verdict_text(const ferry_verdict *verdict, ferry_text *text)
{
    int status = ferry_verdict_exit_status(verdict);
    if (status == FERRY_EXIT_MATCH) {
        add_match(verdict, text);
    } else if (status == FERRY_EXIT_DIFFERS) {
        add_differences(verdict, text);
    }
    add_findings(text, "TROUBLE  ", &verdict->problems, MOST_PROBLEMS, "problem");
    add_kernels(verdict, text);
    if (verdict->output_count) {
        add_tolerance(verdict, text);
    }
    if (verdict->ranks) {
        add_device(verdict, text);
    }
    add_findings(text, "  note       ", &verdict->notes, MOST_NOTES, "note");
    if (verdict->changed.count) {
        char *list = ferry_wording_paths(&verdict->changed);
        add_line(text, "  changed    ", "%s: not compared", list);
        free(list);
    }
    if (verdict->results) {
        add_line(text, "  results    ", "%s", ferry_path_shown(verdict->results));
    }
}
