#include "replay/replay.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "guard/results.h"
#include "guard/wording.h"
#include "job/signals.h"
#include "kernel/signature.h"
#include "protocol/replay.h"
#include "record/capture.h"
#include "replay/outcome.h"
#include "replay/recorded_run.h"
#include "replay/saving.h"
#include "replay/varied.h"
#include "verify/describe.h"
#include "verify/enter.h"
#include "verify/judge/judge.h"
#include "verify/verdict/output.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE "\n  Usage: ferry %s DIR --kernels K.ptx [flags]"
#define GPU_REPEATS 10

typedef struct {
    const ferry_settings *settings;
    ferry_replay_step *step; /* may be NULL */
    ferry_launch launch;
    ferry_replay_outcome outcome;
    ferry_strings used;     /* the ports that have a capture */
    ferry_strings left_out; /* the kernels whose captures --only or --except leaves out */
} replayer;

/* A failure of ferry's own work outranks whatever the comparisons have shown. */
static void take_as_problem(void *verdict, const char *message)
{
    ferry_verdict_problem(verdict, "error", "%s", message);
}

static ferry_status add_folder(const char *folder, ferry_strings *paths)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        return ferry_fail(FERRY_SYSTEM, "cannot list %s: %s", folder, strerror(errno));
    }
    size_t before = paths->count;
    for (struct dirent *entry; (entry = readdir(listing));) {
        /* Copies that pass through macOS gain a hidden twin of each file. */
        const char *name = entry->d_name;
        if (*name != '.' && (ferry_ends_with(name, FERRY_CAPTURE_SUFFIX) ||
                             ferry_ends_with(name, FERRY_CAPTURE_PARTIAL_SUFFIX))) {
            ferry_strings_printf(paths, "%s%s%s", folder, ferry_ends_with(folder, "/") ? "" : "/",
                                 name);
        }
    }
    closedir(listing);
    return paths->count > before ? FERRY_OK
                                 : ferry_fail(FERRY_NOT_FOUND,
                                              "%s holds no " FERRY_CAPTURE_SUFFIX " file\n"
                                              "  ferry capture makes them.",
                                              folder);
}

ferry_status ferry_replay_list_captures(const ferry_strings *operands, ferry_strings *paths)
{
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < operands->count && status == FERRY_OK; i++) {
        if (ferry_path_is_folder(operands->items[i])) {
            status = add_folder(operands->items[i], paths);
        } else {
            ferry_strings_add(paths, operands->items[i]);
        }
    }
    ferry_paths_sort(paths);
    return status;
}

static ferry_status check_request(const ferry_settings *settings, ferry_strings *paths)
{
    const char *command = ferry_command_of(settings->command)->name;
    if (!settings->operands.count) {
        return ferry_fail(FERRY_INVALID, "name a capture, or a folder of them" USAGE, command);
    }
    if (!ferry_setting_given(settings, FERRY_SETTING_KERNELS)) {
        return ferry_fail(FERRY_INVALID, "name the kernel file with --kernels" USAGE, command);
    }
    static const ferry_setting positive[] = {FERRY_SETTING_REPEAT, FERRY_SETTING_VARY};
    for (size_t i = 0; i < FERRY_COUNT_OF(positive); i++) {
        if (ferry_setting_given(settings, positive[i]) &&
            !ferry_setting_count(settings, positive[i])) {
            return ferry_fail(FERRY_INVALID, "%s is 0\n  Give 1 or more.",
                              settings->values[positive[i]].origin);
        }
    }
    ferry_status status = ferry_setting_given(settings, FERRY_SETTING_VARY)
                              ? FERRY_OK
                              : ferry_setting_refuse_idle(settings, FERRY_SETTING_SEED, "--vary");
    status = status == FERRY_OK ? ferry_replay_list_captures(&settings->operands, paths) : status;
    const char *save = ferry_setting_text(settings, FERRY_SETTING_SAVE);
    if (status != FERRY_OK || !save) {
        return status;
    }
    return paths->count == 1 ? ferry_saving_check(save)
                             : ferry_fail(FERRY_INVALID,
                                          "--save writes one capture, and there are %s\n"
                                          "  Name one, such as %s.",
                                          ferry_grouped(paths->count).digits, paths->items[0]);
}

/* Adds the selected ports of the kernel to `ports`. Returns whether the file has any at all. */
static bool find_ports(const ferry_launch *launch, const ferry_signature *kernel,
                       ferry_strings *ports)
{
    bool any = false;
    for (size_t i = 0; i < launch->kernels.port_count; i++) {
        const ferry_kernel_port *port = &launch->kernels.ports[i];
        bool stands_in = ferry_signature_matches(kernel, port->target);
        if (stands_in && ferry_strings_contain(&launch->selected, port->name)) {
            ferry_strings_add(ports, port->name);
        }
        any |= stands_in;
    }
    return any;
}

static ferry_status identify(const ferry_capture *capture, ferry_replayed *replayed)
{
    ferry_hash hash;
    ferry_status status = ferry_hash_file(replayed->path, &hash);
    replayed->hash = status == FERRY_OK ? ferry_verdict_keep(&replayed->verdict, hash.hex) : NULL;
    replayed->symbol = ferry_verdict_keep(&replayed->verdict, capture->symbol);
    return status;
}

/* Finds the capture's ports and, if it has any, checks every byte of it before a device starts.
 * Finding none is no failure if the selection leaves them out. */
static ferry_status examine(replayer *self, ferry_replayed *replayed, ferry_strings *ports)
{
    if (ferry_ends_with(replayed->path, FERRY_CAPTURE_PARTIAL_SUFFIX)) {
        return ferry_fail(FERRY_INVALID,
                          "capture %s is unfinished: its process was killed, or is still at it\n"
                          "  Remove it, and capture the launch again.",
                          replayed->path);
    }
    ferry_capture_file file;
    ferry_status status = ferry_capture_open(replayed->path, &file);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_signature kernel;
    ferry_signature_parse(file.capture.symbol, &kernel);
    replayed->kernel = ferry_verdict_keep(&replayed->verdict, kernel.name);
    replayed->program = ferry_verdict_keep(&replayed->verdict, file.capture.program);
    replayed->device = ferry_verdict_keep(&replayed->verdict, file.capture.device);
    replayed->launch = file.capture.launch;
    replayed->rank = file.capture.rank;
    replayed->variety = file.capture.variety;
    bool ported = find_ports(&self->launch, &kernel, ports);
    for (size_t i = 0; i < ports->count; i++) {
        ferry_strings_add_once(&self->used, ports->items[i]);
    }
    if (ports->count) {
        status = ferry_capture_read_memory(&file, NULL, NULL);
        status = status == FERRY_OK ? identify(&file.capture, replayed) : status;
    } else if (ported || ferry_setting_given(self->settings, FERRY_SETTING_ONLY)) {
        ferry_strings_add_once(&self->left_out, kernel.name);
    } else {
        status = ferry_fail(FERRY_NOT_FOUND,
                            "%s was not compared: %s has no port of %s\n"
                            "  To replay only some kernels, name their ports with --only.",
                            replayed->path, self->launch.kernels.path, kernel.name);
    }
    ferry_signature_free(&kernel);
    ferry_capture_close(&file);
    return status;
}

static ferry_status compare(const ferry_launch *launch, const char *results,
                            ferry_replayed *replayed)
{
    const ferry_settings *settings = launch->settings;
    char *repeats = ferry_format(
        "%" PRIu64, ferry_setting_given(settings, FERRY_SETTING_REPEAT)
                        ? ferry_setting_count(settings, FERRY_SETTING_REPEAT)
                    : ferry_setting_is(settings, FERRY_SETTING_DEVICE, "gpu") ? GPU_REPEATS
                                                                              : 1);
    char *name = ferry_format("%.200s" FERRY_RESULTS_REPLAYED, ferry_path_name(replayed->path));
    ferry_trial trial = {.name = "replay", .kind = FERRY_TRIAL_SHADOW};
    ferry_status status =
        ferry_replay_run_part(launch, FERRY_LAUNCH_SWAPPED, results, name, FERRY_REPLAY_PART,
                              (const char *[]){repeats, replayed->path, NULL}, &trial);
    if (status == FERRY_OK) {
        ferry_excuses excuses = {.nonfinite =
                                     launch->nans_alike ||
                                     ferry_setting_on(settings, FERRY_SETTING_ALLOW_NONFINITE)};
        ferry_judge_trial(&trial, &replayed->verdict);
        ferry_judge_shadow(&launch->selected, &trial, excuses, &replayed->verdict);
        ferry_judge_forms(&launch->kernels, &trial, &replayed->verdict);
    }
    if (trial.records.count && trial.records.records->kernel_count) {
        replayed->code =
            ferry_verdict_keep(&replayed->verdict, trial.records.records->kernels->code);
    }
    /* The place of a divergence is the program's launch, and not the repeat. */
    for (size_t i = 0; i < replayed->verdict.kernel_count; i++) {
        ferry_verdict_shadow *shadow = &replayed->verdict.kernels[i].shadow;
        shadow->total.first.launch = shadow->total.first.launch ? replayed->launch : 0;
        shadow->first_rank = replayed->rank;
    }
    ferry_trial_free(&trial);
    free(name);
    free(repeats);
    return status;
}

/* Enters what the comparison found in the verdict on all captures. */
static void gather(const ferry_replayed *replayed, ferry_verdict *all)
{
    const ferry_verdict *one = &replayed->verdict;
    for (size_t i = 0; i < one->problems.count; i++) {
        const ferry_verdict_finding *problem = &one->problems.items[i];
        if (strcmp(problem->code, "no-effect") == 0) {
            const char *why = one->kernels->shadow.total.why_idle;
            ferry_verdict_problem(all, problem->code,
                                  "%s: the C++ kernel changes nothing, so this tests no port%s%s\n"
                                  "  Capture a launch that gives it work%s.",
                                  replayed->path, why ? ": " : "", why ? why : "",
                                  replayed->variations ? "" : ", or try --vary");
        } else {
            ferry_verdict_problem(all, problem->code, "%s: %s", replayed->path, problem->text);
        }
    }
    for (size_t i = 0; i < one->notes.count; i++) {
        ferry_verdict_note(all, one->notes.items[i].code, "%s: %s", replayed->path,
                           one->notes.items[i].text);
    }
    if (one->kernel_count && one->kernels->shadow.total.poisoned) {
        ferry_verdict_note(all, "poisoned",
                           "%s: it changed nothing, so was also compared on poisoned memory",
                           replayed->path);
    }
    for (size_t i = 0; i < one->gpus.count; i++) {
        ferry_strings_add_once(&all->gpus, one->gpus.items[i]);
    }
    all->cpu.approximate |= one->cpu.approximate;
    all->cpu.fusable |= one->cpu.fusable;
    all->ranks |= one->ranks > 0;
    all->port_differs |= one->port_differs;
    all->first_to_diverge = all->first_to_diverge ? all->first_to_diverge : one->first_to_diverge;
}

static ferry_status save(const ferry_launch *launch, const char *capture, ferry_verdict *all)
{
    const char *path = ferry_setting_text(launch->settings, FERRY_SETTING_SAVE);
    bool with_port = false;
    ferry_status status =
        path ? ferry_saving_write(launch, all->results, capture, path, &with_port) : FERRY_OK;
    if (path && status == FERRY_OK) {
        ferry_verdict_note(all, "saved", "the buffers are in %s%s", path,
                           with_port ? "" : ", but for the port's: it did not run to its end");
    }
    return status;
}

static ferry_status replay_one(replayer *self, const char *path)
{
    ferry_verdict *all = &self->outcome.verdict;
    ferry_replayed replayed = {
        .rank = -1,
        .verdict = {.device = all->device,
                    .kernel_file = all->kernel_file,
                    .kernel_hash = ferry_strdup(all->kernel_hash)},
    };
    replayed.path = ferry_verdict_keep(&replayed.verdict, path);
    ferry_launch launch = self->launch;
    launch.selected = (ferry_strings){0};
    ferry_status status = examine(self, &replayed, &launch.selected);
    if (status == FERRY_OK && !launch.selected.count) {
        ferry_verdict_free(&replayed.verdict);
        return FERRY_OK;
    }
    if (status == FERRY_OK) {
        launch.times_copy = !self->step;
        launch.nans_alike = self->step || replayed.variety != FERRY_CAPTURE_OF_PROGRAM;
        status = compare(&launch, all->results, &replayed);
    }
    if (status == FERRY_OK && self->step) {
        status = self->step(&launch, &replayed, all);
    }
    if (status == FERRY_OK) {
        status = ferry_varied_run(&launch, &replayed, all);
        gather(&replayed, all);
    }
    if (status == FERRY_OK) {
        status = save(&launch, path, all);
    }
    *FERRY_APPEND(self->outcome.captures, self->outcome.count) = replayed;
    ferry_strings_free(&launch.selected);
    return status;
}

/* A kernel file mostly has ports that nobody meant to test here, unless --only names them. */
static void note_untested(replayer *self)
{
    ferry_verdict *all = &self->outcome.verdict;
    ferry_strings untested = {0};
    for (size_t i = 0; i < self->launch.selected.count; i++) {
        if (!ferry_strings_contain(&self->used, self->launch.selected.items[i])) {
            ferry_strings_add(&untested, self->launch.selected.items[i]);
        }
    }
    bool wanted =
        !self->used.count || self->settings->values[FERRY_SETTING_ONLY].source == FERRY_SOURCE_FLAG;
    if (untested.count) {
        char *list = ferry_wording_list(&untested);
        (wanted ? ferry_verdict_problem
                : ferry_verdict_note)(all, "no-capture", "%s: no capture, so unverified", list);
        free(list);
    }
    if (self->left_out.count) {
        char *list = ferry_wording_list(&self->left_out);
        ferry_verdict_note(all, "not-selected", "%s: captured, but left out by --only or --except",
                           list);
        free(list);
    }
    ferry_strings_free(&untested);
}

static void replay_all(replayer *self, const ferry_strings *paths)
{
    ferry_verdict *all = &self->outcome.verdict;
    ferry_verdict_add_shadow_settings(all, self->settings);
    all->kernel_hash = ferry_strdup(self->launch.kernels.hash.hex);
    all->concluded = true;
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < paths->count && status != FERRY_INTERRUPTED; i++) {
        status = replay_one(self, paths->items[i]);
        all->concluded &= status == FERRY_OK;
    }
    if (all->concluded) {
        note_untested(self);
    }
}

static void write_json(replayer *self, const char *path)
{
    self->outcome.verdict.concluded &=
        ferry_document_write(ferry_replay_outcome_encode(&self->outcome), path) == FERRY_OK;
}

static void replay(replayer *self)
{
    ferry_verdict *all = &self->outcome.verdict;
    ferry_strings paths = {0};
    int lock = -1;
    char *results = ferry_launch_results_folder(self->settings);
    if (check_request(self->settings, &paths) == FERRY_OK &&
        ferry_launch_prepare(self->settings, &self->launch) == FERRY_OK &&
        ferry_results_open(results, &lock) == FERRY_OK) {
        all->results = ferry_path_resolve(results, NULL);
        all->shadowing = true;
        all->ports = ferry_describe_build(&self->launch);
        replay_all(self, &paths);
        clock_gettime(CLOCK_REALTIME, &all->time);
        ferry_enter_verdict(self->settings, ferry_replay_outcome_encode(&self->outcome), NULL, all);
        char *path = ferry_path_join(results, FERRY_RESULTS_VERDICT);
        write_json(self, path);
        free(path);
        close(lock);
    }
    ferry_launch_free(&self->launch);
    ferry_strings_free(&paths);
    free(results);
}

/* Before there are results, an error is all there is to say. */
static void print(const ferry_replay_outcome *outcome, ferry_replay_wording *wording,
                  const char *json)
{
    if (!outcome->verdict.results) {
        ferry_log("%s", outcome->verdict.problems.items[0].text);
        return;
    }
    ferry_text text = {0};
    wording(outcome, &text);
    ferry_verdict_print_text(&text, json);
    free(text.data);
}

int ferry_replay(const ferry_settings *settings)
{
    return ferry_replay_further(settings, NULL, ferry_replay_outcome_text);
}

int ferry_replay_further(const ferry_settings *given, ferry_replay_step *step,
                         ferry_replay_wording *wording)
{
    ferry_settings settings = *given;
    ferry_settings_assign(&settings, FERRY_SETTING_SHADOW, "true", FERRY_SOURCE_FLAG, "replay");
    replayer self = {
        .settings = &settings,
        .step = step,
        .outcome.verdict = {.device = ferry_setting_text(given, FERRY_SETTING_DEVICE),
                            .kernel_file = ferry_setting_text(given, FERRY_SETTING_KERNELS)}};
    ferry_verdict *all = &self.outcome.verdict;
    char *json = ferry_verdict_json_path(given);
    ferry_signals_hold();
    ferry_log_redirect(take_as_problem, all);
    if (!json || ferry_verdict_reserve(json) == FERRY_OK) {
        replay(&self);
        if (json) {
            write_json(&self, json);
        }
    }
    ferry_log_redirect(NULL, NULL);

    print(&self.outcome, wording, json);
    if (!all->results) {
        ferry_enter_failed_start(given, all);
    }
    int exit_status = ferry_verdict_exit_status(all);
    free(json);
    ferry_strings_free(&self.left_out);
    ferry_strings_free(&self.used);
    ferry_replay_outcome_free(&self.outcome);
    ferry_strings_free(&settings.values[FERRY_SETTING_SHADOW].texts);
    free(settings.values[FERRY_SETTING_SHADOW].origin);
    return exit_status;
}
