#include "verify/probe/probe.h"

#include "verify/judge/judge.h"
#include "verify/probe/timings.h"

#include <stdlib.h>

static void summarise(const ferry_verdict *found, ferry_verdict *verdict)
{
    for (size_t i = 0; i < found->run_count; i++) {
        *FERRY_APPEND(verdict->runs, verdict->run_count) = found->runs[i];
    }
    for (size_t i = 0; i < found->changed.count; i++) {
        ferry_strings_add(&verdict->changed, found->changed.items[i]);
    }
    ferry_paths_sort(&verdict->changed);
}

ferry_status ferry_probe_run_job(const ferry_inquiry *inquiry, const ferry_launch *launch,
                                 ferry_launch_mode mode, const char *kind, size_t number,
                                 ferry_probe *probe, bool *sound)
{
    ferry_verify_session *session = inquiry->session;
    ferry_verdict *verdict = session->verdict;
    *probe = (ferry_probe){
        .found = {.device = verdict->device,
                  .kernel_file = verdict->kernel_file,
                  .kernel_hash = verdict->kernel_hash ? ferry_strdup(verdict->kernel_hash) : NULL}};
    char *name = ferry_format("%s-%zu", kind, number);
    const ferry_settings *settings = session->settings;
    session->settings = launch->settings;
    session->verdict = &probe->found;
    ferry_status status = ferry_verify_session_run(
        session, launch, mode, ferry_verdict_keep(verdict, name), &probe->trial, sound);
    session->verdict = verdict;
    session->settings = settings;
    free(name);
    summarise(&probe->found, verdict);
    *sound = status == FERRY_OK && *sound &&
             ferry_judge_worlds(inquiry->baseline, &probe->trial, &probe->found);
    return status;
}

ferry_status ferry_probe_run(const ferry_inquiry *inquiry, const ferry_launch *launch,
                             ferry_launch_mode mode, const char *kind, size_t number,
                             ferry_differ_task task, ferry_probe *probe)
{
    const ferry_verify_session *session = inquiry->session;
    bool sound;
    ferry_status status = ferry_probe_run_job(inquiry, launch, mode, kind, number, probe, &sound);
    if (!sound) {
        return status;
    }
    status = ferry_differ_compare(session->differ, task, session->home, probe->trial.folder,
                                  inquiry->baseline, &probe->trial, &probe->found);
    ferry_timings_drop(session->verdict, &probe->found);
    ferry_judge_compared(&probe->found);
    return status;
}

void ferry_probe_free(ferry_probe *probe)
{
    ferry_trial_free(&probe->trial);
    ferry_verdict_free(&probe->found);
}

const ferry_verdict_output *ferry_probe_difference(const ferry_probe *probe)
{
    for (size_t i = 0; i < probe->found.output_count; i++) {
        if (probe->found.outputs[i].differences.count) {
            return &probe->found.outputs[i];
        }
    }
    return NULL;
}

const char *ferry_probe_problem(const ferry_probe *probe)
{
    return probe->found.problems.count ? probe->found.problems.items[0].text : NULL;
}

bool ferry_probe_broke(const ferry_probe *probe)
{
    bool broke = !ferry_trial_succeeded(&probe->trial);
    for (size_t i = 0; i < probe->trial.records.count; i++) {
        broke |= probe->trial.records.records[i].trouble != NULL;
    }
    return broke;
}
