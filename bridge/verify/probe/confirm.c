#include "verify/probe/confirm.h"

#include "base/file.h"
#include "base/log.h"
#include "settings/compare_rules.h"
#include "verify/judge/judge.h"
#include "verify/probe/canary.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What a canary adds to a value. Outputs that notice that, and not a larger error, miss that part
 * of the port's results. */
#define GROSS_SHARE 0x1p-10

/* The verify's own, but for a shadow of every launch. They point into `given`. */
static ferry_settings shadow_settings(const ferry_settings *given)
{
    static const ferry_setting dropped[] = {
        FERRY_SETTING_EVERY, FERRY_SETTING_SKIP,       FERRY_SETTING_LAUNCH_COUNT,
        FERRY_SETTING_RANKS, FERRY_SETTING_SPECIALIZE, FERRY_SETTING_CAPTURE_DIVERGENCE};
    static char *on[] = {"true", NULL};
    static char *off[] = {"false", NULL};
    ferry_settings settings = *given;
    if (!ferry_setting_given(given, FERRY_SETTING_COVERAGE)) {
        settings.values[FERRY_SETTING_COVERAGE] = (ferry_setting_value){
            .texts = {off, 1}, .source = FERRY_SOURCE_FLAG, .origin = "--output"};
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(dropped); i++) {
        settings.values[dropped[i]] = (ferry_setting_value){0};
    }
    settings.values[FERRY_SETTING_SHADOW] =
        (ferry_setting_value){.texts = {on, 1}, .source = FERRY_SOURCE_FLAG, .origin = "--output"};
    return settings;
}

/* Launches that could not be compared do not take away from those that could. */
static bool has_agreed(const ferry_verdict *found, const ferry_verdict_kernel *kernel)
{
    const ferry_record_shadow_record *total = &kernel->shadow.total;
    bool agreed = total->compared && total->effective && !total->differed;
    for (size_t i = 0; agreed && i < found->problems.count; i++) {
        const ferry_verdict_finding *problem = &found->problems.items[i];
        agreed = strcmp(problem->code, "not-compared") == 0 ||
                 (strcmp(problem->code, "damaged-record") != 0 &&
                  !ferry_same_text(problem->port, kernel->name));
    }
    return agreed;
}

static void take_shadow(const ferry_verdict_shadow *found, ferry_verdict_kernel *kernel,
                        ferry_verdict *verdict)
{
    kernel->shadow = *found;
    ferry_record_shadow_record *total = &kernel->shadow.total;
    const char **const texts[] = {&total->why_not, &total->why_idle, &total->too_noisy,
                                  &kernel->shadow.first_host};
    for (size_t i = 0; i < FERRY_COUNT_OF(texts); i++) {
        *texts[i] = ferry_verdict_keep(verdict, *texts[i]);
    }
    ferry_verdict_keep_divergence(verdict, &total->first);
    total->coverage = (ferry_record_coverage){0};
    ferry_record_coverage_add(&total->coverage, &found->total.coverage, &verdict->arena);
}

/* Free the probe in any case. */
static ferry_status run_shadow(const ferry_inquiry *inquiry, const ferry_settings *settings,
                               size_t number, ferry_probe *probe, bool *sound)
{
    ferry_launch launch = *inquiry->launch;
    launch.settings = settings;
    ferry_status status = ferry_probe_run_job(inquiry, &launch, FERRY_LAUNCH_SWAPPED, "launches",
                                              number, probe, sound);
    if (status == FERRY_OK && !*sound) {
        ferry_verdict_note(inquiry->session->verdict, "launches-failed",
                           "the launches could not be compared: %s", ferry_probe_problem(probe));
    }
    ferry_excuses excuses = {true, .nonfinite =
                                       ferry_setting_on(settings, FERRY_SETTING_ALLOW_NONFINITE)};
    ferry_judge_shadow(&launch.selected, &probe->trial, excuses, &probe->found);
    return status;
}

static ferry_status compare_launches(const ferry_inquiry *inquiry)
{
    ferry_verdict *verdict = inquiry->session->verdict;
    ferry_settings settings = shadow_settings(inquiry->session->settings);
    ferry_log("the outputs match; comparing the ports' own results (--outputs-only skips this)");
    ferry_probe probe;
    bool sound;
    ferry_status status = run_shadow(inquiry, &settings, 1, &probe, &sound);
    for (size_t i = 0; i < verdict->kernel_count && status == FERRY_OK; i++) {
        ferry_verdict_kernel *kernel = &verdict->kernels[i];
        const ferry_verdict_kernel *found = ferry_verdict_find_kernel(&probe.found, kernel->name);
        if (kernel->state == FERRY_KERNEL_TESTED && found) {
            take_shadow(&found->shadow, kernel, verdict);
            kernel->launch_check = sound && has_agreed(&probe.found, found)
                                       ? FERRY_LAUNCHES_AGREED
                                       : FERRY_LAUNCHES_INCONCLUSIVE;
        }
    }
    ferry_probe_free(&probe);
    return status;
}

static bool has_differed(const ferry_verdict_kernel *kernel)
{
    return kernel && kernel->shadow.total.differed > kernel->shadow.total.doubtful;
}

static bool first_differs_too_late(const ferry_verdict *verdict, const ferry_verdict_kernel *kernel)
{
    uint64_t covered = (kernel->swaps - kernel->after_last_output) / (uint64_t)verdict->ranks;
    return kernel->after_last_output && kernel->shadow.total.first.launch > covered;
}

static void name_difference(ferry_verdict *verdict, ferry_verdict_kernel *kernel)
{
    const ferry_verdict_kernel *first = verdict->first_to_diverge;
    kernel->launch_check = FERRY_LAUNCHES_DIFFERED;
    if (!first || kernel->shadow.total.first.sequence < first->shadow.total.first.sequence) {
        verdict->first_to_diverge = kernel;
    }
    if (!verdict->port_differs) {
        ferry_verdict_answer(verdict, "outputs", "match, but they do not show that difference");
    }
    verdict->port_differs = true;
}

/* Widens the settings to the loosest tolerance of any rule. Their texts are kept in `verdict`. */
static void widen(ferry_settings *settings, const ferry_rules *rules, ferry_verdict *verdict)
{
    static const ferry_setting ids[] = {FERRY_SETTING_ABS, FERRY_SETTING_REL, FERRY_SETTING_ULP,
                                        FERRY_SETTING_REL_TO_MAX};
    for (size_t i = 0; i < FERRY_COUNT_OF(ids); i++) {
        double loosest = ids[i] == FERRY_SETTING_REL_TO_MAX ? GROSS_SHARE : 0;
        for (size_t j = 0; j <= rules->count; j++) {
            const ferry_tolerance *own =
                j < rules->count ? &rules->items[j].tolerance : &rules->fallback;
            double bounds[] = {own->absolute, own->relative, (double)own->ulp, own->of_largest};
            loosest = fmax(loosest, bounds[i]);
        }
        char *text = ferry_format("%.17g", loosest);
        char **texts = ferry_arena_alloc(&verdict->arena, 2, sizeof *texts);
        texts[0] = (char *)ferry_verdict_keep(verdict, text);
        settings->values[ids[i]] = (ferry_setting_value){
            .texts = {texts, 1}, .source = FERRY_SOURCE_FLAG, .origin = "--output"};
        free(text);
    }
}

/* The most digits of any float in the outputs, if those are all text; else INT_MAX. Bytes with no
 * type may be text of few digits, or a picture, so they show none. */
static int digits_shown(const ferry_verdict *verdict)
{
    int most = 0;
    for (size_t i = 0; i < verdict->output_count; i++) {
        const ferry_verdict_output *output = &verdict->outputs[i];
        int digits = output->text ? output->digits[1] : output->untyped ? 0 : INT_MAX;
        most = digits > most ? digits : most;
    }
    return most;
}

/* Rounding may fail a tolerance in a launch, but only a fault gives an error that is gross beside
 * its buffer's values. Where data were left out of the outputs, the user may know of that fault. */
static ferry_status seek_gross_errors(const ferry_inquiry *inquiry)
{
    ferry_verdict *verdict = inquiry->session->verdict;
    bool any = false;
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        any |= has_differed(&verdict->kernels[i]);
    }
    ferry_rules rules = {0};
    ferry_status status = any ? ferry_rules_load(inquiry->session->settings, &rules) : FERRY_OK;
    if (!any || status != FERRY_OK) {
        return status;
    }
    bool excused = false;
    for (size_t i = 0; i < rules.count; i++) {
        excused |= rules.items[i].exclude && !rules.items[i].attribute;
    }
    ferry_settings settings = shadow_settings(inquiry->session->settings);
    widen(&settings, &rules, verdict);
    ferry_rules_free(&rules);
    ferry_log("some launches differ; checking whether that is more than rounding");
    ferry_probe probe;
    bool sound;
    status = run_shadow(inquiry, &settings, 2, &probe, &sound);
    for (size_t i = 0; i < verdict->kernel_count && status == FERRY_OK; i++) {
        ferry_verdict_kernel *kernel = &verdict->kernels[i];
        const ferry_verdict_kernel *found = ferry_verdict_find_kernel(&probe.found, kernel->name);
        if (!has_differed(kernel)) {
            continue;
        }
        if (has_differed(found) && !excused) {
            take_shadow(&found->shadow, kernel, verdict);
            name_difference(verdict, kernel);
        }
        /* Text of few digits may have passed the tolerance only by hiding the error. */
        kernel->beyond_canary = !sound || !found || has_differed(found) ||
                                digits_shown(verdict) < DBL_DIG ||
                                first_differs_too_late(verdict, kernel) ||
                                found->shadow.total.compared < kernel->shadow.total.compared;
    }
    ferry_probe_free(&probe);
    return status;
}

/* What is left out of text is timings and dates, and so says nothing of any launch. */
static bool leaves_text_out(const ferry_verdict *verdict, const ferry_verdict_setting *setting)
{
    bool excludes = setting->name ? strcmp(setting->name, "exclude-path") == 0
                                  : strstr(setting->value, "exclude: ") ||
                                        strstr(setting->value, ": the exclusion of ") ||
                                        ferry_starts_with(setting->value, "--exclude-path ");
    return ferry_same_text(setting->name, "ignore-lines") ||
           (excludes && digits_shown(verdict) < INT_MAX);
}

/* A tolerance for outputs may be too tight for a launch's values, as where terms cancel. So with
 * one, a launch that fails it counts only if the outputs were blind to it. The rules of ferry.yaml
 * say nothing of launches at all. */
static bool is_difference(const ferry_verdict *verdict, const ferry_verdict_kernel *kernel,
                          bool canaries_tried)
{
    bool has_rules = false, lenient = false;
    for (size_t i = 0; i < verdict->setting_count; i++) {
        if (!leaves_text_out(verdict, &verdict->settings[i])) {
            has_rules |= !verdict->settings[i].name;
            lenient = true;
        }
    }
    if (!has_differed(kernel) || has_rules) {
        return false;
    }
    return !lenient || first_differs_too_late(verdict, kernel) ||
           (canaries_tried && !ferry_canary_reached(kernel));
}

static void take_differences(ferry_verdict *verdict, bool canaries_tried)
{
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        if (is_difference(verdict, &verdict->kernels[i], canaries_tried)) {
            name_difference(verdict, &verdict->kernels[i]);
        }
    }
}

static void note_inconclusive(ferry_verdict *verdict)
{
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        const ferry_verdict_kernel *kernel = &verdict->kernels[i];
        const ferry_record_shadow_record *total = &kernel->shadow.total;
        const char *why =
            kernel->beyond_canary
                ? "some differ, perhaps by more than rounding, and no canary makes up for that"
            : has_differed(kernel) ? "some differ, as --shadow would show"
            : total->differed      ? "some differ, perhaps by the order of atomics"
            : total->why_not       ? total->why_not
            : total->too_noisy     ? total->too_noisy
            : !total->compared     ? NULL
            : !total->effective    ? "the original changed nothing in them"
                                   : "their values are mostly not finite";
        if (kernel->launch_check == FERRY_LAUNCHES_INCONCLUSIVE && why) {
            ferry_verdict_note(verdict, "launches-inconclusive",
                               "the launches of %s prove nothing: %s", kernel->name, why);
        }
    }
}

ferry_status ferry_confirm(const ferry_inquiry *inquiry, ferry_verify_noise *noise)
{
    ferry_verdict *verdict = inquiry->session->verdict;
    const ferry_settings *settings = inquiry->session->settings;
    bool all_canaries = ferry_setting_on(settings, FERRY_SETTING_CANARY);
    ferry_status status = all_canaries ? ferry_canary(inquiry, noise) : FERRY_OK;
    if (status != FERRY_OK || verdict->problems.count ||
        ferry_setting_on(settings, FERRY_SETTING_OUTPUTS_ONLY)) {
        return status;
    }
    char *tools;
    if (ferry_part_find(FERRY_SHADOW_PART, &tools) != FERRY_OK) {
        return FERRY_OK; /* A ferry that was built without Rust can neither shadow nor perturb. */
    }
    free(tools);
    status = compare_launches(inquiry);
    take_differences(verdict, all_canaries);
    if (status == FERRY_OK && !verdict->port_differs) {
        status = seek_gross_errors(inquiry);
    }
    if (status == FERRY_OK && !verdict->port_differs && !all_canaries) {
        status = ferry_canary(inquiry, noise);
        take_differences(verdict, status == FERRY_OK);
    }
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        if (verdict->kernels[i].beyond_canary) {
            verdict->kernels[i].canary = FERRY_CANARY_NONE;
        }
    }
    note_inconclusive(verdict);
    return status;
}
