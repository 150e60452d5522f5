#include "verify/run/pair.h"

#include "guard/results.h"
#include "verify/judge/judge.h"
#include "verify/run/saved.h"

static bool judge_saved(const ferry_launch *launch, ferry_trial *baseline, ferry_verdict *verdict)
{
    ferry_strings ports = {0}, targets = {0};
    for (size_t i = 0; i < launch->kernels.port_count; i++) {
        if (ferry_strings_contain(&launch->selected, launch->kernels.ports[i].name)) {
            ferry_strings_add(&ports, launch->kernels.ports[i].name);
            ferry_strings_add(&targets, launch->kernels.ports[i].target);
        }
    }
    ferry_judge_assign(&ports, &targets, baseline);
    ferry_strings_free(&targets);
    ferry_strings_free(&ports);
    /* It swapped nothing, so the kernel file that it had does not matter. */
    char *hash = verdict->kernel_hash;
    verdict->kernel_hash = NULL;
    bool sound = ferry_judge_trial(baseline, verdict);
    verdict->kernel_hash = hash;
    ferry_verdict_note(verdict, "saved-baseline", "the baseline is that of %s",
                       verdict->saved_baseline);
    return sound;
}

static ferry_status get_baseline(ferry_verify_session *session, const ferry_launch *launch,
                                 ferry_trial *baseline, bool *sound)
{
    const json_t *job = json_object_get(session->verdict->job, "for_baseline");
    ferry_status status;
    if (session->verdict->saved_baseline) {
        status = ferry_saved_read(session, job, baseline);
        *sound = status == FERRY_OK && judge_saved(launch, baseline, session->verdict);
    } else {
        status = ferry_verify_session_run(session, launch, FERRY_LAUNCH_BASELINE,
                                          FERRY_RESULTS_BASELINE, baseline, sound);
        status = status == FERRY_OK && *sound ? ferry_saved_write(job, baseline) : status;
    }
    return status;
}

ferry_status ferry_pair_run(ferry_verify_session *session, const ferry_launch *launch,
                            ferry_trial *baseline, ferry_trial *swapped, bool *comparable)
{
    ferry_verdict *verdict = session->verdict;
    bool sound = false;
    *comparable = false;
    ferry_status status = get_baseline(session, launch, baseline, &sound);
    if (status != FERRY_OK || !sound ||
        (!verdict->against && !ferry_judge_baseline(&launch->selected, baseline, verdict))) {
        return status;
    }
    status = ferry_verify_session_run(session, launch, FERRY_LAUNCH_SWAPPED, FERRY_RESULTS_SWAPPED,
                                      swapped, &sound);
    *comparable =
        status == FERRY_OK && sound && ferry_judge_worlds(baseline, swapped, verdict) &&
        (verdict->against
             ? ferry_judge_against(baseline, swapped, verdict)
             : !verdict->saved_baseline || ferry_judge_same_builds(baseline, swapped, verdict)) &&
        ferry_judge_swaps(swapped, ferry_setting_on(session->settings, FERRY_SETTING_ALLOW_UNUSED),
                          verdict);
    return status;
}
