#include "verify/probe/canary.h"

#include "base/log.h"
#include "guard/wording.h"

#include <stdlib.h>
#include <string.h>

static bool was_perturbed(const ferry_trial *trial, const char *port)
{
    for (size_t i = 0; i < trial->records.count; i++) {
        const ferry_record *record = &trial->records.records[i];
        for (size_t j = 0; j < record->kernel_count; j++) {
            const ferry_record_kernel *kernel = &record->kernels[j];
            if (kernel->perturbed && kernel->port && strcmp(kernel->port, port) == 0) {
                return true;
            }
        }
    }
    return false;
}

static ferry_verdict_canary judge(const ferry_probe *probe, const char *port, bool required,
                                  ferry_verdict *verdict)
{
    __typeof__(ferry_verdict_note) *say = required ? ferry_verdict_problem : ferry_verdict_note;
    const char *problem = ferry_probe_problem(probe);
    bool perturbed = was_perturbed(&probe->trial, port);
    if (perturbed && ferry_probe_difference(probe)) {
        return FERRY_CANARY_NOTICED;
    }
    if (perturbed && ferry_probe_broke(probe)) {
        return FERRY_CANARY_FATAL;
    }
    if (problem || !perturbed) {
        say(verdict, "canary-failed", "%s has no canary: %s", port,
            problem ? problem : "its results could not be perturbed");
        return FERRY_CANARY_NONE;
    }
    say(verdict, "canary-unnoticed",
        "the outputs do not test %s: they still match with its results "
        "perturbed\n  Name an output that depends on it, tighten the tolerance, "
        "or verify it with --shadow.",
        port);
    return FERRY_CANARY_UNNOTICED;
}

static ferry_status try_port(const ferry_inquiry *inquiry, ferry_verify_noise *noise, size_t number,
                             bool required, ferry_verdict_kernel *kernel)
{
    ferry_launch launch = *inquiry->launch;
    launch.canary = kernel->name;
    /* A solver that iterates until it converges can then still do so. */
    launch.canary_launches = kernel->swaps;
    ferry_log("canary: perturbing the results of %s", kernel->name);
    ferry_probe probe;
    ferry_status status = ferry_probe_run(inquiry, &launch, FERRY_LAUNCH_SWAPPED, "canary", number,
                                          FERRY_DIFFER_JUDGE, &probe);
    if (status == FERRY_OK) {
        status = ferry_verify_noise_judge(inquiry, noise, &probe.trial, &probe.found);
    }
    if (status == FERRY_OK) {
        kernel->canary = judge(&probe, kernel->name, required, inquiry->session->verdict);
    }
    if (required && !ferry_canary_reached(kernel)) {
        kernel->state = FERRY_KERNEL_UNVERIFIED;
    }
    ferry_probe_free(&probe);
    return status;
}

static void report(ferry_verdict *verdict, ferry_verdict_canary outcome, const char *words)
{
    ferry_strings names = {0};
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        if (verdict->kernels[i].canary == outcome) {
            ferry_strings_add(&names, verdict->kernels[i].name);
        }
    }
    if (names.count) {
        char *list = ferry_wording_list(&names);
        ferry_verdict_answer(verdict, "canary", "%s %s", words, list);
        free(list);
    }
    ferry_strings_free(&names);
}

ferry_status ferry_canary(const ferry_inquiry *inquiry, ferry_verify_noise *noise)
{
    ferry_verdict *verdict = inquiry->session->verdict;
    ferry_status status = FERRY_OK;
    bool required = ferry_setting_on(inquiry->session->settings, FERRY_SETTING_CANARY);
    for (size_t i = 0, runs = 0; i < verdict->kernel_count && status == FERRY_OK; i++) {
        ferry_verdict_kernel *kernel = &verdict->kernels[i];
        /* Results that a kernel does not have cannot be perturbed. */
        const ferry_record_shadow_record *shadow = &kernel->shadow.total;
        bool worth_trying = kernel->launch_check == FERRY_LAUNCHES_INCONCLUSIVE &&
                            (!shadow->compared || shadow->effective || shadow->differed);
        if (kernel->state == FERRY_KERNEL_TESTED && (required || worth_trying)) {
            status = try_port(inquiry, noise, ++runs, required, kernel);
        }
    }
    report(verdict, FERRY_CANARY_NOTICED, "the outputs notice a fault in");
    report(verdict, FERRY_CANARY_FATAL, "the job fails on a fault in");
    return status;
}
