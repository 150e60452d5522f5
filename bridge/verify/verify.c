#include "verify/verify.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "guard/claim.h"
#include "guard/results.h"
#include "guard/wording.h"
#include "job/signals.h"
#include "kernel/selection.h"
#include "kernel/trailer.h"
#include "protocol/document.h"
#include "report/stale.h"
#include "verify/describe.h"
#include "verify/enter.h"
#include "verify/judge/judge.h"
#include "verify/probe/bisect.h"
#include "verify/probe/canary.h"
#include "verify/probe/confirm.h"
#include "verify/probe/timings.h"
#include "verify/request.h"
#include "verify/run/pair.h"
#include "verify/run/session.h"
#include "verify/sources.h"
#include "verify/verdict/output.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const ferry_settings *settings;
    ferry_verdict verdict;
    ferry_verify_source_checks sources;
    ferry_strings idle; /* the ports that --allow-idle names */
    char *message;      /* the last that was logged, which after a failure is its cause */
} verifier;

static void remember(void *context, const char *message)
{
    verifier *self = context;
    free(self->message);
    self->message = ferry_strdup(message);
    ferry_log_redirect(NULL, NULL);
    ferry_log("%s", message);
    ferry_log_redirect(remember, self);
}

/* A failure of ferry's own work outranks whatever the runs have shown. */
static bool succeeded(verifier *self, ferry_status status)
{
    if (status == FERRY_INTERRUPTED) {
        ferry_verdict_problem(&self->verdict, "interrupted",
                              "stopped by a signal (%s): nothing was verified",
                              strsignal(ferry_signals_stop()));
    } else if (status != FERRY_OK) {
        ferry_verdict_problem(&self->verdict, "error", "%s", self->message ? self->message : "?");
    }
    self->verdict.concluded &= status == FERRY_OK;
    return status == FERRY_OK;
}

/* The difference stands, whatever becomes of the runs that look into it. */
static void look_into_difference(verifier *self, const ferry_inquiry *inquiry,
                                 ferry_verify_noise *noise)
{
    ferry_status status = FERRY_OK;
    if (!noise->runs && !ferry_setting_on(self->settings, FERRY_SETTING_NO_RERUN)) {
        status = ferry_verify_noise_check_baseline(inquiry);
    }
    if (status == FERRY_OK && ferry_setting_on(self->settings, FERRY_SETTING_BISECT) &&
        !self->verdict.against) {
        status = ferry_bisect(inquiry, noise);
    }
    if (status == FERRY_INTERRUPTED) {
        ferry_verdict_problem(&self->verdict, "interrupted",
                              "a signal (%s) stopped the search for the cause",
                              strsignal(ferry_signals_stop()));
    } else if (status != FERRY_OK) {
        ferry_verdict_problem(&self->verdict, "error", "%s", self->message ? self->message : "?");
    }
}

static void judge_both(verifier *self, const ferry_inquiry *inquiry, const ferry_trial *swapped)
{
    ferry_verdict *verdict = &self->verdict;
    const ferry_verify_session *session = inquiry->session;
    ferry_verify_noise noise = {0};
    if (succeeded(self,
                  ferry_differ_compare(session->differ, FERRY_DIFFER_JUDGE, session->home,
                                       session->results, inquiry->baseline, swapped, verdict)) &&
        succeeded(self, ferry_timings_set_aside(inquiry)) &&
        succeeded(self, ferry_verify_noise_judge(inquiry, &noise, swapped, verdict))) {
        ferry_judge_outputs(ferry_setting_on(self->settings, FERRY_SETTING_ALLOW_NONFINITE),
                            verdict);
    }
    int exit_status = ferry_verdict_exit_status(verdict);
    if (exit_status == FERRY_EXIT_DIFFERS) {
        look_into_difference(self, inquiry, &noise);
    } else if (exit_status == FERRY_EXIT_MATCH) {
        succeeded(self, verdict->against ? ferry_canary_linked(inquiry, swapped, &noise)
                                         : ferry_confirm(inquiry, &noise));
    }
    ferry_hashmap_free(&noise.fields);
}

static void compare_outputs(verifier *self, ferry_verify_session *session,
                            const ferry_launch *launch, ferry_trial *swapped)
{
    ferry_trial baseline = {0};
    ferry_differ_add_settings(session->differ, &self->verdict);
    ferry_verdict_add_noise_settings(&self->verdict, self->settings);
    bool comparable;
    if (succeeded(self, ferry_pair_run(session, launch, &baseline, swapped, &comparable)) &&
        comparable &&
        succeeded(self,
                  ferry_sources_check_trial(launch, swapped, &self->sources, &self->verdict))) {
        ferry_judge_forms(&launch->kernels, swapped, &self->verdict);
        judge_both(self, &(ferry_inquiry){session, launch, &baseline}, swapped);
    }
    ferry_trial_free(&baseline);
}

static void compare_launches(verifier *self, ferry_verify_session *session,
                             const ferry_launch *launch, ferry_trial *trial)
{
    ferry_verdict *verdict = &self->verdict;
    bool sound;
    ferry_verdict_add_shadow_settings(verdict, self->settings);
    bool ran = succeeded(self, ferry_verify_session_run(session, launch, FERRY_LAUNCH_SWAPPED,
                                                        FERRY_RESULTS_SHADOW, trial, &sound));
    ferry_excuses excuses = {ferry_setting_on(self->settings, FERRY_SETTING_ALLOW_UNUSED),
                             ferry_setting_on(self->settings, FERRY_SETTING_ALLOW_NONFINITE),
                             self->idle};
    ferry_judge_shadow(&launch->selected, trial, excuses, verdict);
    ferry_judge_forms(&launch->kernels, trial, verdict);
    if (!verdict->problems.count || ferry_verdict_is_only_idle(verdict)) {
        ferry_judge_ranks(ferry_setting_text(self->settings, FERRY_SETTING_RANKS), verdict);
    }
    verdict->concluded &= ran;
    succeeded(self, ferry_sources_check_trial(launch, trial, &self->sources, verdict));
    if (trial->output_count) {
        ferry_verdict_note(verdict, "outputs-kept",
                           "the job's outputs are kept in the results, and were not compared");
    }
}

static void write_json(verifier *self, const char *path)
{
    succeeded(self, ferry_verdict_write_json(&self->verdict, path));
}

/* The selection may come from ferry.yaml or the environment, and so be out of sight. */
static void note_unselected(const ferry_launch *launch, ferry_verdict *verdict)
{
    ferry_strings names = {0};
    for (size_t i = 0; i < launch->kernels.port_count; i++) {
        if (!ferry_strings_contain(&launch->selected, launch->kernels.ports[i].name) &&
            !ferry_strings_contain(&launch->bodiless, launch->kernels.ports[i].name)) {
            ferry_strings_add(&names, launch->kernels.ports[i].name);
        }
    }
    if (names.count) {
        char *list = ferry_wording_list(&names);
        ferry_verdict_note(verdict, "not-selected",
                           "%s: left out by --only or --except, so unverified", list);
        free(list);
    }
    ferry_strings_free(&names);
}

static void note_bodiless(const ferry_launch *launch, ferry_verdict *verdict)
{
    char *list = ferry_wording_list(&launch->bodiless);
    if (*list) {
        ferry_verdict_note(verdict, "no-body", "%s: linked with no C++ body, so not compared",
                           list);
    }
    free(list);
}

static void write_verdict(verifier *self)
{
    char *path = ferry_path_join(self->verdict.results, FERRY_RESULTS_VERDICT);
    write_json(self, path);
    free(path);
}

/* A verify that is killed leaves a verdict that says so, and names its ports. */
static ferry_status write_unfinished(const ferry_verdict *verdict)
{
    ferry_verdict unfinished = *verdict;
    unfinished.problems = (ferry_verdict_findings){
        &(ferry_verdict_finding){"interrupted", "the verify has not finished", NULL}, 1};
    char *path = ferry_path_join(verdict->results, FERRY_RESULTS_VERDICT);
    ferry_status status = ferry_verdict_write_json(&unfinished, path);
    free(path);
    return status;
}

static void run_session(verifier *self, const ferry_launch *launch, const ferry_differ *differ)
{
    ferry_verdict *verdict = &self->verdict;
    ferry_verify_session session;
    ferry_trial ported = {0};
    bool shadow = ferry_setting_on(self->settings, FERRY_SETTING_SHADOW);
    if (succeeded(self, ferry_verify_session_open(self->settings, differ, verdict, &session)) &&
        succeeded(self, write_unfinished(verdict)) &&
        succeeded(self, ferry_describe_job(&session, &verdict->job))) {
        (shadow ? compare_launches : compare_outputs)(self, &session, launch, &ported);
        ferry_describe_settle_job(&session, verdict->job);
    }
    if (verdict->against) {
        verdict->ports = ferry_describe_linked(&ported, verdict);
    }
    succeeded(self, ferry_verify_session_restore(&session));
    note_unselected(launch, verdict);
    note_bodiless(launch, verdict);
    clock_gettime(CLOCK_REALTIME, &verdict->time);
    if (verdict->results) {
        ferry_enter_verdict(self->settings, ferry_verdict_encode(verdict), &ported.records,
                            verdict);
        write_verdict(self);
    }
    ferry_trial_free(&ported);
    ferry_verify_session_close(&session);
}

static void note_unbuilt(const ferry_kernel_file *file, ferry_verdict *verdict)
{
    ferry_strings sources = {0};
    ferry_trailer_sources(file, &sources);
    char *why = ferry_stale_unbuilt(&sources);
    if (why) {
        ferry_verdict_note(verdict, "not-built", "%s", why);
    }
    free(why);
    ferry_strings_free(&sources);
}

static void verify(verifier *self)
{
    const ferry_settings *settings = self->settings;
    ferry_launch launch;
    ferry_strings patterns = ferry_verify_session_patterns(settings);
    ferry_status recovered = ferry_claim_recover(
        &patterns, ferry_setting_list(settings, FERRY_SETTING_INPUT), !settings->operands.count);
    ferry_strings_free(&patterns);
    if (!succeeded(self, recovered) || !succeeded(self, ferry_request_check(settings)) ||
        !succeeded(self, ferry_launch_prepare(settings, &launch))) {
        return;
    }
    if (launch.kernels.path) {
        self->verdict.kernel_file = ferry_verdict_keep(&self->verdict, launch.kernels.path);
        self->verdict.kernel_hash = ferry_strdup(launch.kernels.hash.hex);
        self->verdict.ports = ferry_describe_build(&launch);
        note_unbuilt(&launch.kernels, &self->verdict);
    }
    ferry_differ differ;
    if ((!launch.kernels.path ||
         succeeded(self, ferry_selection_named(settings, &launch.kernels, FERRY_SETTING_ALLOW_IDLE,
                                               &self->idle))) &&
        succeeded(self, ferry_sources_check_command(&launch, &self->sources)) &&
        succeeded(self, ferry_differ_open(settings, &differ))) {
        run_session(self, &launch, &differ);
        ferry_differ_close(&differ);
    }
    ferry_launch_free(&launch);
}

int ferry_verify(const ferry_settings *settings)
{
    verifier self = {
        .settings = settings,
        .verdict = {.command = &settings->operands,
                    .device = ferry_setting_text(settings, FERRY_SETTING_DEVICE),
                    .against = ferry_setting_text(settings, FERRY_SETTING_AGAINST),
                    .saved_baseline = ferry_setting_text(settings, FERRY_SETTING_BASELINE)}};
    char *json = ferry_verdict_json_path(settings);
    ferry_signals_hold();
    ferry_log_redirect(remember, &self);
    if (!json || succeeded(&self, ferry_verdict_reserve(json))) {
        verify(&self);
        if (json) {
            write_json(&self, json);
        }
    }
    ferry_log_redirect(NULL, NULL);

    /* Before there are results, the error that was logged is all there is to say. */
    if (self.verdict.results) {
        ferry_verdict_print(&self.verdict, json);
    } else {
        ferry_enter_failed_start(settings, &self.verdict);
    }
    int exit_status = ferry_verdict_exit_status(&self.verdict);
    ferry_verify_source_checks_free(&self.sources);
    ferry_verdict_free(&self.verdict);
    ferry_strings_free(&self.idle);
    free(self.message);
    free(json);
    return exit_status;
}
