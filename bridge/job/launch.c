#include "job/launch.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/pmix.h"
#include "base/system/rank.h"
#include "evidence/gate.h"
#include "job/launch_capture.h"
#include "job/launch_cpu.h"
#include "job/launch_linked.h"
#include "job/launch_mpi.h"
#include "job/launch_nested.h"
#include "job/launch_shadow.h"
#include "kernel/selection.h"
#include "program/inspection.h"
#include "protocol/driver_version.h"
#include "protocol/plan.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Whether the command can start processes on nodes that have a GPU when this one has none. */
static bool may_run_elsewhere(const ferry_strings *command)
{
    static const char *const signs[] = {
        "srun",         "salloc",        "-H",   "-host", "--host", "-hostfile", "--hostfile",
        "-machinefile", "--machinefile", "flux", "jsrun", "aprun",  "prun"};
    for (size_t i = 0; i < command->count; i++) {
        for (size_t sign = 0; sign < FERRY_COUNT_OF(signs); sign++) {
            if (strcmp(ferry_path_name(command->items[i]), signs[sign]) == 0) {
                return true;
            }
        }
    }
    return getenv("SLURM_JOB_ID") && ferry_rank_from_environment().rank < 0;
}

/* Only asks for the version. Starting the driver takes long, and the program is about to do it:
 * libferry.so reports a driver that then finds no device. */
static ferry_status check_driver(void)
{
    /* Nsight attaches to a process at its first driver call, and hangs if that process then execs.
     */
    for (char **variable = environ; *variable; variable++) {
        if (ferry_starts_with(*variable, "NV_NSIGHT_INJECTION_") ||
            ferry_starts_with(*variable, "CUDA_INJECTION64_PATH=")) {
            return FERRY_OK;
        }
    }
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!driver) {
        return ferry_fail(FERRY_DRIVER,
                          "no GPU: the CUDA driver is missing (%s)" FERRY_NO_GPU_ADVICE, dlerror());
    }
    int (*get_version)(int *) = dlsym(driver, "cuDriverGetVersion");
    int version = 0;
    if (!get_version || get_version(&version) != 0) {
        return ferry_fail(
            FERRY_DRIVER,
            "no GPU: the libcuda.so.1 here is not a working driver" FERRY_NO_GPU_ADVICE);
    }
    return ferry_protocol_driver_version_check(version);
}

static ferry_status consult_lock(const ferry_settings *settings, ferry_launch *launch)
{
    if (!launch->kernels.path) {
        return ferry_setting_refuse_idle(settings, FERRY_SETTING_REQUIRE_VERIFIED, "--kernels");
    }
    /* In a shadow the program has only the original's results. */
    if (ferry_setting_on(settings, FERRY_SETTING_SHADOW)) {
        return FERRY_OK;
    }
    ferry_gate gate;
    ferry_status status = ferry_gate_open(settings, &gate);
    if (status != FERRY_OK) {
        ferry_ledger_free(&gate.ledger);
        return status;
    }
    ferry_text decisions = {0};
    bool usable = ferry_gate_plan(&gate, &launch->kernels, &launch->selected, &decisions);
    launch->decisions = decisions.data;
    ferry_ledger_free(&gate.ledger);
    if (!usable && access(gate.lock, F_OK) != 0) {
        return ferry_fail(FERRY_NOT_FOUND,
                          "nothing is verified: there is no %s\n"
                          "  Run ferry verify here first, or name its lock file with --lock.",
                          gate.lock);
    }
    return usable
               ? FERRY_OK
               : ferry_fail(FERRY_MISMATCH,
                            "%s is not verified: by %s, no selected port is on the %s\n"
                            "  Run ferry verify with it. ferry report says what each port lacks.",
                            launch->kernels.path, gate.lock, gate.on_gpu ? "GPU" : "CPU device");
}

ferry_status ferry_launch_prepare(const ferry_settings *settings, ferry_launch *launch)
{
    if (ferry_launch_nested_check(settings) != FERRY_OK) {
        return FERRY_INVALID;
    }
    ferry_launch prepared = {.settings = settings};
    /* A kernel file that ferry.yaml names has been linked by now. */
    ferry_status status = ferry_setting_given(settings, FERRY_SETTING_AGAINST)
                              ? FERRY_OK
                              : ferry_launch_linked_select(settings, &prepared);
    if (status == FERRY_OK && prepared.kernels.path) {
        status = ferry_part_find(FERRY_INSPECTOR_PART, &prepared.inspector);
    }
    if (status == FERRY_OK) {
        status = ferry_part_find(FERRY_PMIX_PART, &prepared.pmix);
    }
    if (status == FERRY_OK && (settings->command & (FERRY_COMMAND_RUN | FERRY_COMMAND_PROFILE))) {
        status = consult_lock(settings, &prepared);
    }
    if (status == FERRY_OK) {
        status = ferry_launch_cpu_check(settings);
    }
    if (status == FERRY_OK) {
        status = ferry_launch_shadow_check(settings);
    }
    if (status == FERRY_OK) {
        status = ferry_launch_capture_check(settings);
    }
    if (status == FERRY_OK && ferry_setting_is(settings, FERRY_SETTING_DEVICE, "gpu") &&
        !may_run_elsewhere(&settings->operands)) {
        status = check_driver();
    }
    if (status != FERRY_OK) {
        ferry_launch_free(&prepared);
        return status;
    }
    ferry_launch_mpi_check(&settings->operands);
    *launch = prepared;
    return FERRY_OK;
}

void ferry_launch_free(ferry_launch *launch)
{
    ferry_kernel_file_free(&launch->kernels);
    ferry_strings_free(&launch->selected);
    ferry_strings_free(&launch->bodiless);
    free(launch->unlinked);
    free(launch->inspector);
    free(launch->pmix);
    free(launch->decisions);
}

static ferry_status export_plan(const ferry_launch *launch, ferry_launch_mode mode,
                                const char *records, ferry_strings *changes)
{
    const ferry_kernel_file *file = &launch->kernels;
    bool ported = file->path && mode != FERRY_LAUNCH_BASELINE;
    bool shadowing = ported && ferry_setting_on(launch->settings, FERRY_SETTING_SHADOW);
    bool profiling = launch->settings->command == FERRY_COMMAND_PROFILE;
    char *tools = NULL;
    if (shadowing || launch->canary) {
        ferry_status status = ferry_part_find(FERRY_SHADOW_PART, &tools);
        if (status != FERRY_OK) {
            return status;
        }
    }
    char *ledger = NULL, *lock = NULL;
    if (shadowing && mode == FERRY_LAUNCH_RUN) {
        ferry_status status = ferry_part_find(FERRY_LEDGER_PART, &ledger);
        if (status != FERRY_OK) {
            free(tools);
            return status;
        }
        lock = ferry_path_absolute(ferry_setting_text(launch->settings, FERRY_SETTING_LOCK));
    }
    char *token = ferry_format("%d.%lld", (int)getpid(), (long long)time(NULL));
    char *ports = ferry_selection_entries(file, &launch->selected);
    char *folder = ferry_path_absolute(records);
    char *path = file->path ? ferry_path_absolute(file->path) : NULL;
    ferry_arena arena = {0};
    ferry_protocol_capture_plan capture =
        ferry_launch_capture_plan(launch->settings, shadowing, &arena);
    ferry_plan plan = {
        .records = folder,
        .kernel_file = path,
        .kernel_hash = path ? file->hash.hex : NULL,
        .ports = path ? ports : NULL,
        .unlinked = launch->unlinked,
        .swapping = ported && !shadowing,
        .keep_original = ferry_setting_is(launch->settings, FERRY_SETTING_ON_REFUSAL, "original"),
        .specializing = ferry_setting_on(launch->settings, FERRY_SETTING_SPECIALIZE),
        .checking_once = !ferry_setting_on(launch->settings, FERRY_SETTING_RECHECK),
        .verifying = mode != FERRY_LAUNCH_RUN,
        .shadowing = shadowing,
        .shadow = shadowing || mode == FERRY_LAUNCH_BARE
                      ? ferry_launch_shadow_plan(launch->settings)
                      : (ferry_protocol_shadow_plan){0},
        .capture = capture,
        .inspecting = tools || capture.folder,
        .canary = launch->canary,
        .tools = tools,
        .timing = mode != FERRY_LAUNCH_RUN || profiling,
        .profiling = profiling,
        .against = mode == FERRY_LAUNCH_SWAPPED &&
                   ferry_setting_given(launch->settings, FERRY_SETTING_AGAINST),
        .inspector = launch->inspector,
        .pmix = launch->pmix,
        .expected_status = ferry_setting_count(launch->settings, FERRY_SETTING_EXPECT_STATUS),
        .canary_launches = launch->canary_launches,
        .decisions = launch->decisions,
        .token = token,
        .lock = lock,
        .ledger = ledger,
    };
    plan.shadow.times_copy = launch->times_copy;
    plan.shadow.nans_alike = launch->nans_alike;
    ferry_plan_export(&plan, changes);
    ferry_arena_free(&arena);
    free(path);
    free(folder);
    free(ports);
    free(token);
    free(lock);
    free(ledger);
    free(tools);
    return FERRY_OK;
}

/* Adds `value` to one end of a colon-separated variable, as earlier changes have left it. */
static void extend(ferry_strings *changes, const char *variable, const char *value, bool first)
{
    const char *before = getenv(variable);
    size_t length = strlen(variable);
    for (size_t i = 0; i < changes->count; i++) {
        if (strncmp(changes->items[i], variable, length) == 0 && changes->items[i][length] == '=') {
            before = changes->items[i] + length + 1;
        }
    }
    if (before && *before) {
        ferry_strings_printf(changes, "%s=%s:%s", variable, first ? value : before,
                             first ? before : value);
    } else {
        ferry_strings_printf(changes, "%s=%s", variable, value);
    }
}

ferry_status ferry_launch_preload(ferry_strings *changes, const char *library, bool first)
{
    if (strchr(library, ':')) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "the dynamic loader cannot preload %s, since its path has a colon\n"
                          "  Move ferry to a folder without one.",
                          library);
    }
    /* LD_PRELOAD splits at spaces too, and LD_LIBRARY_PATH does not. */
    if (strchr(library, ' ')) {
        char *folder = ferry_path_parent(library);
        extend(changes, "LD_LIBRARY_PATH", folder, true);
        free(folder);
        library = ferry_path_name(library);
    }
    extend(changes, "LD_PRELOAD", library, first);
    return FERRY_OK;
}

ferry_status ferry_launch_environment(const ferry_launch *launch, ferry_launch_mode mode,
                                      const char *records, ferry_strings *changes)
{
    char *library;
    ferry_status status = ferry_part_find("lib/libferry.so", &library);
    if (status != FERRY_OK) {
        return status;
    }
    /* libferry.so goes first: a preload that wraps dlsym ahead of it would seldom pass calls on.
     * The CPU device goes last, behind the user's preloads, where a real driver would be. */
    status = mode == FERRY_LAUNCH_BARE ? FERRY_OK : ferry_launch_preload(changes, library, true);
    free(library);
    ferry_strings device = {0};
    if (status == FERRY_OK && ferry_setting_is(launch->settings, FERRY_SETTING_DEVICE, "cpu")) {
        status = ferry_launch_cpu_environment(launch->settings, changes, &device);
    }
    for (size_t i = 0; i < device.count && status == FERRY_OK; i++) {
        status = ferry_launch_preload(changes, device.items[i], false);
    }
    ferry_strings_free(&device);
    /* AddressSanitizer wants to be first only so that its malloc wins, which it still does. */
    extend(changes, "ASAN_OPTIONS", "verify_asan_link_order=0", true);
    if (status == FERRY_OK) {
        status = export_plan(launch, mode, records, changes);
    }
    ferry_launch_mpi_forward(&launch->settings->operands, changes);
    return status;
}

char *ferry_launch_results_folder(const ferry_settings *settings)
{
    const char *given = ferry_setting_text(settings, FERRY_SETTING_RESULTS);
    if (given) {
        return ferry_path_absolute(given);
    }
    ferry_rank self = ferry_rank_from_environment();
    char *relative;
    /* A lone rank may be a shell from srun --pty, whose runs would all have one name. */
    if (*self.job && self.world != 1 && settings->command == FERRY_COMMAND_RUN) {
        relative = ferry_format("ferry-results/job-%s", self.job);
    } else {
        char when[32];
        struct tm parts;
        time_t now = time(NULL);
        strftime(when, sizeof when, "%Y%m%d-%H%M%S", localtime_r(&now, &parts));
        self.host[strcspn(self.host, "./")] = '\0';
        relative = ferry_format("ferry-results/%s-%s-%d", when, self.host, (int)getpid());
    }
    char *folder = ferry_path_absolute(relative);
    free(relative);
    return folder;
}
