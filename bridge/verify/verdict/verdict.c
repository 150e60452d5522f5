#include "verify/verdict/verdict.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void add(ferry_verdict_findings *findings, const char *code, const char *format,
                va_list arguments) FERRY_PRINTF(3, 0);

static void add(ferry_verdict_findings *findings, const char *code, const char *format,
                va_list arguments)
{
    ferry_text text = {0};
    ferry_text_vprintf(&text, format, arguments);
    *FERRY_APPEND(findings->items, findings->count) =
        (ferry_verdict_finding){code, ferry_text_take(&text), NULL};
}

void ferry_verdict_problem(ferry_verdict *verdict, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(&verdict->problems, code, format, arguments);
    va_end(arguments);
}

void ferry_verdict_port_problem(ferry_verdict *verdict, const ferry_verdict_kernel *kernel,
                                const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(&verdict->problems, code, format, arguments);
    va_end(arguments);
    verdict->problems.items[verdict->problems.count - 1].port = kernel->name;
}

void ferry_verdict_note(ferry_verdict *verdict, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(&verdict->notes, code, format, arguments);
    va_end(arguments);
}

void ferry_verdict_answer(ferry_verdict *verdict, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(&verdict->answers, code, format, arguments);
    va_end(arguments);
}

const char *ferry_verdict_keep(ferry_verdict *verdict, const char *text)
{
    return text ? ferry_arena_strndup(&verdict->arena, text, SIZE_MAX) : NULL;
}

void ferry_verdict_keep_divergence(ferry_verdict *verdict, ferry_divergence *first)
{
    const char **const texts[] = {&first->element,     &first->original, &first->port,
                                  &first->panic,       &first->thread,   &first->operation,
                                  &first->explanation, &first->capture};
    for (size_t i = 0; i < FERRY_COUNT_OF(texts); i++) {
        *texts[i] = ferry_verdict_keep(verdict, *texts[i]);
    }
}

static int compare_names(const void *name, const void *kernel)
{
    return strcmp(name, ((const ferry_verdict_kernel *)kernel)->name);
}

ferry_verdict_kernel *ferry_verdict_find_kernel(const ferry_verdict *verdict, const char *name)
{
    return name && verdict->kernel_count ? bsearch(name, verdict->kernels, verdict->kernel_count,
                                                   sizeof *verdict->kernels, compare_names)
                                         : NULL;
}

void ferry_verdict_add_setting(ferry_verdict *verdict, const ferry_settings *settings,
                               ferry_setting id)
{
    const ferry_setting_value *given = &settings->values[id];
    for (size_t i = 0; i < given->texts.count; i++) {
        *FERRY_APPEND(verdict->settings, verdict->setting_count) = (ferry_verdict_setting){
            ferry_setting_table[id].name, ferry_strdup(given->texts.items[i]),
            ferry_strdup(given->origin)};
    }
}

void ferry_verdict_add_shadow_settings(ferry_verdict *verdict, const ferry_settings *settings)
{
    static const ferry_setting judging[] = {FERRY_SETTING_ABS, FERRY_SETTING_REL, FERRY_SETTING_ULP,
                                            FERRY_SETTING_REL_TO_MAX};
    static const ferry_setting sampling[] = {FERRY_SETTING_EVERY, FERRY_SETTING_SKIP,
                                             FERRY_SETTING_LAUNCH_COUNT, FERRY_SETTING_RANKS};
    for (size_t i = 0; i < FERRY_COUNT_OF(judging); i++) {
        ferry_verdict_add_setting(verdict, settings, judging[i]);
    }
    ferry_verdict_add_noise_settings(verdict, settings);
    for (size_t i = 0; i < FERRY_COUNT_OF(sampling); i++) {
        if (ferry_setting_given(settings, sampling[i])) {
            ferry_strings_printf(
                &verdict->sampling, "%s %s (from %s)", ferry_setting_table[sampling[i]].name,
                ferry_setting_text(settings, sampling[i]), settings->values[sampling[i]].origin);
        }
    }
}

void ferry_verdict_add_noise_settings(ferry_verdict *verdict, const ferry_settings *settings)
{
    if (ferry_setting_is(settings, FERRY_SETTING_TOLERANCE, "noise")) {
        ferry_verdict_add_setting(verdict, settings, FERRY_SETTING_TOLERANCE);
        ferry_verdict_add_setting(verdict, settings, FERRY_SETTING_NOISE_RUNS);
        ferry_verdict_add_setting(verdict, settings, FERRY_SETTING_NOISE_CAP);
    }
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

bool ferry_verdict_is_only_idle(const ferry_verdict *verdict)
{
    bool only = verdict->concluded && !verdict->port_differs && verdict->problems.count;
    for (size_t i = 0; i < verdict->problems.count; i++) {
        only &= strcmp(verdict->problems.items[i].code, "no-effect") == 0;
    }
    return only;
}

void ferry_verdict_forgive_idle(ferry_verdict *verdict)
{
    ferry_verdict_findings *problems = &verdict->problems;
    size_t kept = 0;
    for (size_t i = 0; i < problems->count; i++) {
        if (strcmp(problems->items[i].code, "no-effect") == 0) {
            free(problems->items[i].text);
        } else {
            problems->items[kept++] = problems->items[i];
        }
    }
    problems->count = kept;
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
    free_findings(&verdict->answers);
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        free(verdict->kernels[i].name);
        free(verdict->kernels[i].track);
        free(verdict->kernels[i].foreign);
        free(verdict->kernels[i].unchecked);
        free(verdict->kernels[i].refusal);
    }
    for (size_t i = 0; i < verdict->output_count; i++) {
        free(verdict->outputs[i].name);
        free(verdict->outputs[i].fields);
        ferry_strings_free(&verdict->outputs[i].differences);
        ferry_strings_free(&verdict->outputs[i].troubles);
        ferry_strings_free(&verdict->outputs[i].mostly_nonfinite);
    }
    for (size_t i = 0; i < verdict->setting_count; i++) {
        free(verdict->settings[i].value);
        free(verdict->settings[i].origin);
    }
    for (size_t i = 0; i < verdict->culprit_count; i++) {
        ferry_strings_free(&verdict->culprits[i]);
    }
    free(verdict->culprits);
    free(verdict->noises);
    free(verdict->kernels);
    free(verdict->outputs);
    free(verdict->settings);
    free(verdict->runs);
    free(verdict->kernel_hash);
    json_decref(verdict->ports);
    json_decref(verdict->job);
    ferry_ledger_free(&verdict->evidence);
    free(verdict->results);
    ferry_strings_free(&verdict->gpus);
    ferry_strings_free(&verdict->changed);
    ferry_strings_free(&verdict->timings);
    ferry_strings_free(&verdict->sampling);
    ferry_arena_free(&verdict->arena);
    *verdict = (ferry_verdict){0};
}
