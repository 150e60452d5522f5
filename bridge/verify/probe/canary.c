#include "verify/probe/canary.h"

#include "base/file.h"
#include "base/log.h"
#include "guard/wording.h"
#include "kernel/embedded.h"
#include "kernel/selection.h"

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

/* A linked port is paired with its kernel anew in this run. That may bring a refusal or other
 * trouble which the swapped run did not have, and which is no effect of the canary. */
static bool broke_linked(const ferry_trial *trial)
{
    bool broke = !ferry_trial_succeeded(trial);
    for (size_t i = 0; i < trial->records.count; i++) {
        const ferry_record *record = &trial->records.records[i];
        for (size_t j = 0; j < record->kernel_count; j++) {
            broke &= !record->kernels[j].refusal;
        }
    }
    return broke;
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
    if (perturbed && (verdict->against ? broke_linked(&probe->trial) : ferry_probe_broke(probe))) {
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

static ferry_status try_port(const ferry_inquiry *inquiry, ferry_launch launch,
                             ferry_verify_noise *noise, size_t number, ferry_verdict_kernel *kernel)
{
    bool required = ferry_setting_on(inquiry->session->settings, FERRY_SETTING_CANARY);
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

static void report_all(ferry_verdict *verdict)
{
    report(verdict, FERRY_CANARY_NOTICED, "the outputs notice a fault in");
    report(verdict, FERRY_CANARY_FATAL, "the job fails on a fault in");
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
            status = try_port(inquiry, *inquiry->launch, noise, ++runs, kernel);
        }
    }
    report_all(verdict);
    return status;
}

/* The program that had the port, if its ports can be read from it here; or NULL. */
static const char *find_program(const ferry_trial *swapped, const char *port)
{
    for (size_t i = 0; i < swapped->records.count; i++) {
        const ferry_record *record = &swapped->records.records[i];
        for (size_t j = 0; j < record->kernel_count; j++) {
            const ferry_record_kernel *kernel = &record->kernels[j];
            if (!kernel->replaces || !kernel->port || strcmp(kernel->port, port) != 0) {
                continue;
            }
            ferry_embedded_table table = ferry_embedded_read(record->program, NULL);
            bool readable = table.count;
            ferry_embedded_table_free(&table);
            if (readable) {
                return record->program;
            }
        }
    }
    return NULL;
}

/* For this run the program leaves the one port to libferry.so, which has it from the program. */
static ferry_status try_linked(const ferry_inquiry *inquiry, const char *program,
                               ferry_verify_noise *noise, size_t number,
                               ferry_verdict_kernel *kernel)
{
    ferry_launch launch = {.settings = inquiry->launch->settings};
    ferry_status status = ferry_kernel_file_read(program, &launch.kernels);
    if (status == FERRY_OK) {
        ferry_strings_add(&launch.selected, kernel->name);
        launch.unlinked = ferry_selection_entries(&launch.kernels, &launch.selected);
        status = try_port(inquiry, launch, noise, number, kernel);
    }
    ferry_launch_free(&launch);
    return status;
}

ferry_status ferry_canary_linked(const ferry_inquiry *inquiry, const ferry_trial *swapped,
                                 ferry_verify_noise *noise)
{
    ferry_verdict *verdict = inquiry->session->verdict;
    bool required = ferry_setting_on(inquiry->session->settings, FERRY_SETTING_CANARY);
    char *tools = NULL;
    bool wanted =
        required || (!ferry_setting_on(inquiry->session->settings, FERRY_SETTING_OUTPUTS_ONLY) &&
                     ferry_part_find(FERRY_SHADOW_PART, &tools) == FERRY_OK);
    free(tools);
    ferry_status status = FERRY_OK;
    for (size_t i = 0, runs = 0; wanted && i < verdict->kernel_count && status == FERRY_OK; i++) {
        ferry_verdict_kernel *kernel = &verdict->kernels[i];
        if (kernel->state != FERRY_KERNEL_TESTED) {
            continue;
        }
        const char *program = find_program(swapped, kernel->name);
        if (program) {
            status = try_linked(inquiry, program, noise, ++runs, kernel);
            continue;
        }
        (required ? ferry_verdict_problem : ferry_verdict_note)(
            verdict, "canary-failed",
            "%s has no canary: ferry cannot read the ports from its program\n"
            "  Link it with this ferry, and keep it where this node sees it.",
            kernel->name);
        kernel->state = required ? FERRY_KERNEL_UNVERIFIED : kernel->state;
    }
    report_all(verdict);
    return status;
}
