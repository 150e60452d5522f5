#include "verify/verdict.h"

#include <stdlib.h>

static void add(ferry_verdict_findings *findings, const char *code, const char *format,
                va_list arguments) FERRY_PRINTF(3, 0);

static void add(ferry_verdict_findings *findings, const char *code, const char *format,
                va_list arguments)
{
    ferry_text text = {0};
    ferry_text_vprintf(&text, format, arguments);
    *FERRY_APPEND(findings->items, findings->count) =
        (ferry_verdict_finding){code, ferry_text_take(&text)};
}

void ferry_verdict_problem(ferry_verdict *verdict, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(&verdict->problems, code, format, arguments);
    va_end(arguments);
}

void ferry_verdict_note(ferry_verdict *verdict, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(&verdict->notes, code, format, arguments);
    va_end(arguments);
}

int ferry_verdict_exit_status(const ferry_verdict *verdict)
{
    if (!verdict->concluded) {
        return FERRY_EXIT_TROUBLE;
    }
    if (verdict->port_differs) {
        return FERRY_EXIT_DIFFERS;
    }
    return verdict->problems.count ? FERRY_EXIT_TROUBLE : FERRY_EXIT_MATCH;
}

static void free_findings(ferry_verdict_findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].text);
    }
    free(findings->items);
}

void ferry_verdict_free(ferry_verdict *verdict)
{
    free_findings(&verdict->problems);
    free_findings(&verdict->notes);
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        free(verdict->kernels[i].name);
        free(verdict->kernels[i].track);
        free(verdict->kernels[i].unchecked);
        free(verdict->kernels[i].refusal);
    }
    for (size_t i = 0; i < verdict->output_count; i++) {
        free(verdict->outputs[i].name);
        ferry_strings_free(&verdict->outputs[i].differences);
        ferry_strings_free(&verdict->outputs[i].troubles);
        ferry_strings_free(&verdict->outputs[i].mostly_nonfinite);
    }
    for (size_t i = 0; i < verdict->setting_count; i++) {
        free(verdict->settings[i].value);
        free(verdict->settings[i].origin);
    }
    free(verdict->kernels);
    free(verdict->outputs);
    free(verdict->settings);
    free(verdict->runs);
    free(verdict->kernel_hash);
    free(verdict->results);
    ferry_strings_free(&verdict->gpus);
    ferry_strings_free(&verdict->changed);
    *verdict = (ferry_verdict){0};
}
