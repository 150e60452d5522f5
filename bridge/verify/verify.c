#include "verify/verify.h"

#include "core/log.h"
#include "core/rank.h"
#include "verify/bisect.h"
#include "verify/canary.h"
#include "verify/claim.h"
#include "verify/judge.h"
#include "verify/outlet.h"
#include "verify/pattern.h"
#include "verify/results.h"
#include "verify/session.h"
#include "verify/signals.h"
#include "verify/wording.h"

#include <stdlib.h>
#include <string.h>

#define EXAMPLE "\n  Usage: ferry verify --kernels K.ptx --output F.h5 [flags] -- COMMAND..."

typedef struct {
    const ferry_settings *settings;
    ferry_verdict verdict;
    char *message; /* the last that was logged, which after a failure is its cause */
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

static ferry_status check_patterns(const ferry_settings *settings)
{
    static const ferry_setting ids[] = {FERRY_SETTING_OUTPUT, FERRY_SETTING_INPUT};
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < FERRY_COUNT_OF(ids); i++) {
        const ferry_strings *patterns = ferry_setting_list(settings, ids[i]);
        for (size_t j = 0; j < patterns->count && status == FERRY_OK; j++) {
            status = ferry_pattern_check(settings->values[ids[i]].origin, patterns->items[j]);
        }
    }
    return status;
}

static ferry_status refuse_output_flags(const ferry_settings *settings)
{
    static const ferry_setting ids[] = {FERRY_SETTING_EXCLUDE_PATH, FERRY_SETTING_EXCLUDE_ATTRIBUTE,
                                        FERRY_SETTING_BISECT, FERRY_SETTING_CANARY,
                                        FERRY_SETTING_NO_RERUN};
    for (size_t i = 0; i < FERRY_COUNT_OF(ids); i++) {
        if (settings->values[ids[i]].source == FERRY_SOURCE_FLAG) {
            return ferry_fail(FERRY_INVALID,
                              "%s is for comparing outputs, and %s compares launches\n"
                              "  Leave one out.",
                              settings->values[ids[i]].origin,
                              settings->values[FERRY_SETTING_SHADOW].origin);
        }
    }
    return FERRY_OK;
}

static ferry_status check_request(const ferry_settings *settings)
{
    if (!settings->operands.count) {
        return ferry_fail(FERRY_INVALID, "name the command to verify, after --" EXAMPLE);
    }
    if (!ferry_setting_given(settings, FERRY_SETTING_KERNELS)) {
        return ferry_fail(FERRY_INVALID, "name the kernel file with --kernels" EXAMPLE);
    }
    bool shadow = ferry_setting_on(settings, FERRY_SETTING_SHADOW);
    if (!shadow && !ferry_setting_given(settings, FERRY_SETTING_OUTPUT)) {
        return ferry_fail(FERRY_INVALID, "name what the job writes with --output, or compare each "
                                         "launch with --shadow" EXAMPLE);
    }
    if (ferry_rank_from_environment().world > 1) {
        return ferry_fail(
            FERRY_INVALID,
            "ferry verify starts the job itself, and cannot be one of its ranks\n"
            "  Put the launcher after --, as in: ferry verify ... -- mpirun -n 4 ./app");
    }
    ferry_status status = shadow ? refuse_output_flags(settings) : FERRY_OK;
    return status == FERRY_OK ? check_patterns(settings) : status;
}

/* Returns false if there is nothing to compare. */
static bool run_both(verifier *self, ferry_session *session, const ferry_launch *launch,
                     ferry_trial *baseline, ferry_trial *swapped)
{
    ferry_verdict *verdict = &self->verdict;
    bool sound;
    ferry_status status = ferry_session_run(session, launch, FERRY_LAUNCH_BASELINE,
                                            FERRY_RESULTS_BASELINE, baseline, &sound);
    if (!succeeded(self, status) || !sound ||
        !ferry_judge_baseline(&launch->selected, baseline, verdict)) {
        return false;
    }
    status = ferry_session_run(session, launch, FERRY_LAUNCH_SWAPPED, FERRY_RESULTS_SWAPPED,
                               swapped, &sound);
    return succeeded(self, status) && sound && ferry_judge_worlds(baseline, swapped, verdict) &&
           ferry_judge_swaps(swapped, ferry_setting_on(self->settings, FERRY_SETTING_ALLOW_UNUSED),
                             verdict);
}

/* The difference stands, whatever becomes of the runs that look into it. */
static void look_into_difference(verifier *self, const ferry_inquiry *inquiry, ferry_noise *noise)
{
    ferry_status status = FERRY_OK;
    if (!noise->runs && !ferry_setting_on(self->settings, FERRY_SETTING_NO_RERUN)) {
        status = ferry_noise_check_baseline(inquiry);
    }
    if (status == FERRY_OK && ferry_setting_on(self->settings, FERRY_SETTING_BISECT)) {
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
    const ferry_session *session = inquiry->session;
    ferry_noise noise = {0};
    if (succeeded(self,
                  ferry_differ_compare(session->differ, FERRY_DIFFER_JUDGE, session->home,
                                       session->results, inquiry->baseline, swapped, verdict)) &&
        succeeded(self, ferry_noise_judge(inquiry, &noise, swapped, verdict))) {
        ferry_judge_outputs(ferry_setting_on(self->settings, FERRY_SETTING_ALLOW_NONFINITE),
                            verdict);
    }
    int exit_status = ferry_verdict_exit_status(verdict);
    if (exit_status == FERRY_EXIT_DIFFERS) {
        look_into_difference(self, inquiry, &noise);
    } else if (exit_status == FERRY_EXIT_MATCH &&
               ferry_setting_on(self->settings, FERRY_SETTING_CANARY)) {
        succeeded(self, ferry_canary(inquiry, &noise));
    }
    ferry_noise_free(&noise);
}

static void compare_outputs(verifier *self, ferry_session *session, const ferry_launch *launch)
{
    ferry_trial baseline = {0}, swapped = {0};
    ferry_differ_add_settings(session->differ, &self->verdict);
    ferry_verdict_add_noise_settings(&self->verdict, self->settings);
    if (run_both(self, session, launch, &baseline, &swapped)) {
        judge_both(self, &(ferry_inquiry){session, launch, &baseline}, &swapped);
    }
    ferry_trial_free(&swapped);
    ferry_trial_free(&baseline);
}

static void compare_launches(verifier *self, ferry_session *session, const ferry_launch *launch)
{
    ferry_verdict *verdict = &self->verdict;
    ferry_trial trial;
    bool sound;
    ferry_verdict_add_shadow_settings(verdict, self->settings);
    bool ran = succeeded(self, ferry_session_run(session, launch, FERRY_LAUNCH_SWAPPED,
                                                 FERRY_RESULTS_SHADOW, &trial, &sound));
    ferry_excuses excuses = {ferry_setting_on(self->settings, FERRY_SETTING_ALLOW_UNUSED),
                             ferry_setting_on(self->settings, FERRY_SETTING_ALLOW_NONFINITE)};
    ferry_judge_shadow(&launch->selected, &trial, excuses, verdict);
    if (!verdict->problems.count) {
        ferry_judge_ranks(ferry_setting_text(self->settings, FERRY_SETTING_RANKS), verdict);
    }
    verdict->concluded &= ran;
    if (trial.output_count) {
        ferry_verdict_note(verdict, "outputs-kept",
                           "the job's outputs are kept in the results, and were not compared");
    }
    ferry_trial_free(&trial);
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
        if (!ferry_strings_contain(&launch->selected, launch->kernels.ports[i].name)) {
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

static void run_session(verifier *self, const ferry_launch *launch, const ferry_differ *differ)
{
    ferry_verdict *verdict = &self->verdict;
    ferry_session session;
    bool shadow = ferry_setting_on(self->settings, FERRY_SETTING_SHADOW);
    if (succeeded(self, ferry_session_open(self->settings, differ, verdict, &session))) {
        (shadow ? compare_launches : compare_outputs)(self, &session, launch);
    }
    succeeded(self, ferry_session_restore(&session));
    note_unselected(launch, verdict);
    if (verdict->results) {
        char *path = ferry_path_join(verdict->results, FERRY_RESULTS_VERDICT);
        write_json(self, path);
        free(path);
    }
    ferry_session_close(&session);
}

static void verify(verifier *self)
{
    const ferry_settings *settings = self->settings;
    ferry_launch launch;
    if (!succeeded(self, ferry_claim_recover(ferry_setting_list(settings, FERRY_SETTING_OUTPUT),
                                             ferry_setting_list(settings, FERRY_SETTING_INPUT))) ||
        !succeeded(self, check_request(settings)) ||
        !succeeded(self, ferry_launch_prepare(settings, &launch))) {
        return;
    }
    self->verdict.kernel_hash = ferry_strdup(launch.kernels.hash.hex);
    ferry_differ differ;
    if (succeeded(self, ferry_differ_open(settings, &differ))) {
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
                    .kernel_file = ferry_setting_text(settings, FERRY_SETTING_KERNELS)}};
    char *json = ferry_outlet_json_path(settings);
    ferry_signals_hold();
    ferry_log_redirect(remember, &self);
    if (!json || succeeded(&self, ferry_outlet_reserve(json))) {
        verify(&self);
        if (json) {
            write_json(&self, json);
        }
    }
    ferry_log_redirect(NULL, NULL);

    /* Before there are results, the error that was logged is all there is to say. */
    if (self.verdict.results) {
        ferry_outlet_print(&self.verdict, json);
    }
    int exit_status = ferry_verdict_exit_status(&self.verdict);
    ferry_verdict_free(&self.verdict);
    free(self.message);
    free(json);
    return exit_status;
}
