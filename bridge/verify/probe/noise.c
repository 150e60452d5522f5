#include "verify/probe/noise.h"

#include "base/log.h"
#include "guard/wording.h"
#include "numeric/compare.h"
#include "numeric/noise.h"
#include "verify/probe/timings.h"

#include <stdlib.h>
#include <string.h>

/* Enters the field if it is new. */
static ferry_noise_level *find(ferry_verify_noise *noise, const ferry_verdict_output *output,
                               const ferry_verdict_field *field)
{
    char *key = ferry_format("%zu %s%s", strlen(output->name), output->name, field->path);
    ferry_noise_level *own = ferry_hashmap_enter(&noise->fields, key, strlen(key), sizeof *own);
    free(key);
    return own;
}

static void absorb(ferry_verify_noise *noise, const ferry_verdict *rerun)
{
    for (size_t i = 0; i < rerun->output_count; i++) {
        const ferry_verdict_output *output = &rerun->outputs[i];
        for (size_t j = 0; j < output->field_count; j++) {
            const ferry_verdict_field *field = &output->fields[j];
            ferry_noise_level *own = find(noise, output, field);
            if (field->measured && field->smooth) {
                own->varies = true;
                own->worst = field->worst > own->worst ? field->worst : own->worst;
                own->largest = field->largest > own->largest ? field->largest : own->largest;
            } else {
                own->wild |= field->measured || j < output->differences.count;
            }
        }
    }
}

static ferry_status rerun(const ferry_inquiry *inquiry, ferry_verify_noise *noise,
                          ferry_verdict *verdict)
{
    ferry_probe probe;
    ferry_status status = ferry_probe_run(inquiry, inquiry->launch, FERRY_LAUNCH_BASELINE, "rerun",
                                          ++noise->runs, FERRY_DIFFER_MEASURE, &probe);
    if (status == FERRY_OK && ferry_probe_problem(&probe)) {
        noise->failed = true;
        ferry_verdict_problem(verdict, "rerun-failed", "the noise could not be measured: %s",
                              ferry_probe_problem(&probe));
    }
    absorb(noise, &probe.found);
    ferry_probe_free(&probe);
    return status;
}

static ferry_noise_outcome weigh(const ferry_verdict_field *field, const ferry_noise_level *own,
                                 double cap)
{
    return ferry_noise_weigh(own, field->smooth, field->worst, cap);
}

static bool any_beyond(ferry_verify_noise *noise, const ferry_verdict *verdict, double cap)
{
    for (size_t i = 0; i < verdict->output_count; i++) {
        const ferry_verdict_output *output = &verdict->outputs[i];
        for (size_t j = 0; j < output->differences.count; j++) {
            if (weigh(&output->fields[j], find(noise, output, &output->fields[j]), cap) ==
                FERRY_NOISE_BEYOND) {
                return true;
            }
        }
    }
    return false;
}

/* Whether the trial is so far off that no noise under the cap could cover it. */
static ferry_status find_hopeless(const ferry_inquiry *inquiry, ferry_verify_noise *noise,
                                  const ferry_trial *trial, double cap, bool *hopeless)
{
    const ferry_verify_session *session = inquiry->session;
    ferry_verdict sized = {0};
    ferry_status status = ferry_differ_compare(session->differ, FERRY_DIFFER_MEASURE, session->home,
                                               trial->folder, inquiry->baseline, trial, &sized);
    *hopeless = false;
    for (size_t i = 0; i < sized.output_count; i++) {
        const ferry_verdict_output *output = &sized.outputs[i];
        for (size_t j = 0; j < output->field_count; j++) {
            const ferry_verdict_field *field = &output->fields[j];
            bool fails = field->measured ? field->worst > FERRY_NOISE_MARGIN * cap * field->largest
                                         : j < output->differences.count;
            *hopeless |=
                fails && weigh(field, find(noise, output, field), cap) == FERRY_NOISE_BEYOND;
        }
    }
    ferry_verdict_free(&sized);
    return status;
}

static ferry_status measure(const ferry_inquiry *inquiry, ferry_verify_noise *noise,
                            const ferry_trial *trial, double cap, ferry_verdict *verdict)
{
    uint64_t least = ferry_setting_count(inquiry->session->settings, FERRY_SETTING_NOISE_RUNS);
    ferry_status status = FERRY_OK;
    while (status == FERRY_OK && !noise->failed && noise->runs < least) {
        status = rerun(inquiry, noise, verdict);
    }
    bool hopeless = false;
    if (status == FERRY_OK && !noise->failed && any_beyond(noise, verdict, cap)) {
        status = find_hopeless(inquiry, noise, trial, cap, &hopeless);
    }
    while (status == FERRY_OK && !noise->failed && !hopeless &&
           noise->runs / FERRY_NOISE_PATIENCE < least && any_beyond(noise, verdict, cap)) {
        status = rerun(inquiry, noise, verdict);
    }
    return status;
}

static void refuse(const char *name, const ferry_noise_level *own, double cap,
                   ferry_verdict *verdict)
{
    if (own->wild) {
        ferry_verdict_problem(verdict, "too-noisy",
                              "%s: the baseline differs from itself there, in integers, NaNs or "
                              "text, or beyond a rule\n  Exclude it, or verify with --shadow.",
                              name);
    } else {
        ferry_verdict_problem(
            verdict, "too-noisy",
            "%s: the baseline differs from itself by %.1e of its largest value, "
            "and --noise-cap is %.1e\n  Run fewer steps, or verify with --shadow.",
            name, ferry_noise_share(own), cap);
    }
}

static void add_beyond(const char *text, const ferry_noise_level *own, size_t runs,
                       ferry_strings *list)
{
    if (own->varies) {
        ferry_strings_printf(list, "%s\n  the baseline's own noise there is %.1e, in %zu rerun%s",
                             text, own->worst, runs, ferry_wording_plural(runs));
    } else {
        ferry_strings_printf(list, "%s\n  the baseline matches itself there, in %zu rerun%s", text,
                             runs, ferry_wording_plural(runs));
    }
}

static void settle(ferry_verify_noise *noise, double cap, ferry_verdict_output *output,
                   ferry_verdict *verdict)
{
    ferry_strings standing = {0};
    for (size_t i = 0; i < output->differences.count; i++) {
        const ferry_verdict_field *field = &output->fields[i];
        const ferry_noise_level *own = find(noise, output, field);
        ferry_noise_outcome result =
            noise->failed ? FERRY_NOISE_UNDECIDABLE : weigh(field, own, cap);
        char *name = ferry_format("%s%s%s", output->name, *field->path ? " " : "", field->path);
        if (result == FERRY_NOISE_BEYOND) {
            add_beyond(output->differences.items[i], own, noise->runs, &standing);
        } else if (result == FERRY_NOISE_WITHIN) {
            ferry_count_add(&output->within_tolerance, field->failed, 1);
        } else if (!noise->failed) {
            refuse(name, own, cap, verdict);
        }
        output->undecided |= result == FERRY_NOISE_UNDECIDABLE;
        if (own->varies && field->smooth && !noise->failed) {
            *FERRY_APPEND(verdict->noises, verdict->noise_count) =
                (ferry_verdict_noise){ferry_verdict_keep(verdict, name), own->worst,
                                      ferry_noise_share(own), field->worst};
        }
        free(name);
    }
    output->compared &= !output->undecided;
    output->field_count = 0;
    ferry_strings_free(&output->differences);
    output->differences = standing;
}

ferry_status ferry_verify_noise_judge(const ferry_inquiry *inquiry, ferry_verify_noise *noise,
                                      const ferry_trial *trial, ferry_verdict *verdict)
{
    const ferry_settings *settings = inquiry->session->settings;
    bool differs = false;
    for (size_t i = 0; i < verdict->output_count; i++) {
        differs |= verdict->outputs[i].differences.count > 0;
    }
    if (!differs || !ferry_setting_is(settings, FERRY_SETTING_TOLERANCE, "noise")) {
        return FERRY_OK;
    }
    if (noise->failed) {
        ferry_verdict_problem(verdict, "rerun-failed", "the noise could not be measured");
    }
    double cap = ferry_setting_real(settings, FERRY_SETTING_NOISE_CAP);
    ferry_status status = measure(inquiry, noise, trial, cap, verdict);
    for (size_t i = 0; i < verdict->output_count && status == FERRY_OK; i++) {
        settle(noise, cap, &verdict->outputs[i], verdict);
    }
    inquiry->session->verdict->reruns = noise->runs;
    return status;
}

ferry_status ferry_verify_noise_check_baseline(const ferry_inquiry *inquiry)
{
    ferry_verdict *verdict = inquiry->session->verdict;
    ferry_probe probe;
    ferry_log("the outputs differ; checking whether the baseline matches itself (--no-rerun skips "
              "this)");
    ferry_status status = ferry_probe_run(inquiry, inquiry->launch, FERRY_LAUNCH_BASELINE, "rerun",
                                          ++verdict->reruns, FERRY_DIFFER_JUDGE, &probe);
    const ferry_verdict_output *output = ferry_probe_difference(&probe);
    if (output) {
        const char *text = output->differences.items[0];
        verdict->baseline = FERRY_BASELINE_VARIES;
        ferry_text flags = {0};
        ferry_timings_suggest(&probe.found, &flags);
        ferry_verdict_answer(verdict, "baseline",
                             "differs from itself too, so the port may be right: %s %.*s\n"
                             "             %s%s",
                             output->name, (int)strcspn(text, "\n"), text,
                             verdict->saved_baseline
                                 ? "An input may have changed. Leave out --baseline."
                                 : "Try --tolerance noise, or --shadow.",
                             ferry_text_view(&flags));
        free(flags.data);
    } else if (ferry_probe_problem(&probe)) {
        ferry_verdict_answer(verdict, "baseline", "could not be checked against itself: %s",
                             ferry_probe_problem(&probe));
    } else if (status == FERRY_OK) {
        verdict->baseline = FERRY_BASELINE_REPEATS;
        ferry_verdict_answer(verdict, "baseline", "matches itself in a rerun");
    }
    ferry_probe_free(&probe);
    return status;
}
