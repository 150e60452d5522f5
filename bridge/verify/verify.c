#include "verify/verify.h"

#include "core/file.h"
#include "core/log.h"
#include "core/rank.h"
#include "verify/claim.h"
#include "verify/judge.h"
#include "verify/pattern.h"
#include "verify/results.h"
#include "verify/session.h"
#include "verify/signals.h"
#include "verify/wording.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

static ferry_status check_request(const ferry_settings *settings)
{
    if (!settings->operands.count) {
        return ferry_fail(FERRY_INVALID, "name the command to verify, after --" EXAMPLE);
    }
    if (!ferry_setting_given(settings, FERRY_SETTING_KERNELS)) {
        return ferry_fail(FERRY_INVALID, "name the kernel file with --kernels" EXAMPLE);
    }
    if (!ferry_setting_given(settings, FERRY_SETTING_OUTPUT)) {
        return ferry_fail(FERRY_INVALID, "name what the job writes with --output" EXAMPLE);
    }
    if (ferry_rank_from_environment().world > 1) {
        return ferry_fail(
            FERRY_INVALID,
            "ferry verify starts the job itself, and cannot be one of its ranks\n"
            "  Put the launcher after --, as in: ferry verify ... -- mpirun -n 4 ./app");
    }
    return check_patterns(settings);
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

static bool is_stream(const char *path)
{
    return ferry_starts_with(path, "/dev/std") || ferry_starts_with(path, "/dev/fd/");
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
    ferry_trial baseline = {0}, swapped = {0};
    bool ready = succeeded(self, ferry_session_open(self->settings, differ, verdict, &session)) &&
                 run_both(self, &session, launch, &baseline, &swapped);
    bool restored = succeeded(self, ferry_session_restore(&session));
    if (ready && restored &&
        succeeded(self, ferry_differ_compare(differ, session.home, session.results, &baseline,
                                             &swapped, verdict))) {
        ferry_judge_outputs(ferry_setting_on(self->settings, FERRY_SETTING_ALLOW_NONFINITE),
                            verdict);
    }
    note_unselected(launch, verdict);
    if (verdict->results) {
        char *path = ferry_path_join(verdict->results, FERRY_RESULTS_VERDICT);
        write_json(self, path);
        free(path);
    }
    ferry_trial_free(&swapped);
    ferry_trial_free(&baseline);
    ferry_session_close(&session);
}

/* Marks the --json file as unfinished, so that an earlier pass does not stay there if this verify
 * is killed, and so that a path that cannot be written is found before the runs. */
static ferry_status reserve_json(const char *path)
{
    struct stat about;
    bool exists = stat(path, &about) == 0;
    if (is_stream(path) || (exists && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode))) {
        return FERRY_OK;
    }
    if (exists && about.st_size && !ferry_verdict_is_stored_at(path)) {
        return ferry_fail(FERRY_INVALID,
                          "--json %s is not an earlier verdict, so ferry will not replace it\n"
                          "  Choose another name, or remove it.",
                          ferry_path_shown(path));
    }
    ferry_verdict unfinished = {0};
    ferry_verdict_problem(&unfinished, "interrupted", "the verify has not finished");
    ferry_status status = ferry_verdict_write_json(&unfinished, path);
    ferry_verdict_free(&unfinished);
    return status;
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
    if (succeeded(self, ferry_differ_open(settings, &self->verdict, &differ))) {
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
    const char *given = ferry_setting_text(settings, FERRY_SETTING_JSON);
    char *json = !given             ? NULL
                 : is_stream(given) ? ferry_strdup(given)
                                    : ferry_path_resolve(given, NULL);
    ferry_signals_hold();
    ferry_log_redirect(remember, &self);
    if (!json || succeeded(&self, reserve_json(json))) {
        verify(&self);
        if (json) {
            write_json(&self, json);
        }
    }
    ferry_log_redirect(NULL, NULL);

    /* Before there are results, the error that was logged is all there is to say. */
    if (self.verdict.results) {
        ferry_text text = {0};
        ferry_verdict_text(&self.verdict, &text);
        bool json_has_stdout = json && strcmp(json, "/dev/stdout") == 0;
        ferry_write_all(json_has_stdout ? STDERR_FILENO : STDOUT_FILENO, text.data, text.length);
        free(text.data);
    }
    int exit_status = ferry_verdict_exit_status(&self.verdict);
    ferry_verdict_free(&self.verdict);
    free(self.message);
    free(json);
    return exit_status;
}
