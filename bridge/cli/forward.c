/* The commands that only check their operands, and leave the work to a layer below or to another of
 * ferry's executables. */
#include "base/file.h"
#include "base/log.h"
#include "cli/build.h"
#include "cli/command.h"
#include "migrate/migrate.h"
#include "profile/profile.h"
#include "program/inspection.h"
#include "protocol/diff.h"
#include "prove/command/prove.h"
#include "replay/capture.h"
#include "replay/replay.h"
#include "tune/tune.h"
#include "verify/verify.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CRATE_ADVICE "a folder for the Rust, as in -o port"
#define SOURCE_ADVICE                                                                              \
    "the C++ source, with --source\n  It takes a file, a folder, or best the "                     \
    "compile_commands.json that CMake writes\n  under -DCMAKE_EXPORT_COMPILE_COMMANDS=ON."

/* Becomes the executable, which is given `argv` from its second word on. */
static int hand_over(const char *part, char **argv)
{
    char *program;
    if (ferry_part_find(part, &program) == FERRY_OK) {
        argv[0] = program;
        execv(program, argv);
        ferry_log("cannot start %s: %s", program, strerror(errno));
        free(program);
    }
    return FERRY_EXIT_TROUBLE;
}

/* NULL if the command has both. */
static const char *lacks_source_or_crate(const ferry_settings *settings)
{
    bool source = ferry_setting_given(settings, FERRY_SETTING_SOURCE);
    if (ferry_setting_given(settings, FERRY_SETTING_CRATE)) {
        return source ? NULL : "name " SOURCE_ADVICE;
    }
    return source ? "name " CRATE_ADVICE : "name " CRATE_ADVICE ", and " SOURCE_ADVICE;
}

int ferry_cli_migrate(const ferry_settings *settings, char **argv)
{
    (void)argv;
    const char *lacking = settings->operands.count ? lacks_source_or_crate(settings)
                                                   : "name the job to run, after --";
    return lacking ? ferry_cli_command_misuse(settings, lacking) : ferry_migrate(settings);
}

int ferry_cli_port(const ferry_settings *settings, char **argv)
{
    const char *lacking =
        settings->operands.count ? lacks_source_or_crate(settings) : "name the program";
    return lacking ? ferry_cli_command_misuse(settings, lacking)
                   : hand_over(FERRY_INSPECTOR_PART, argv - 1);
}

int ferry_cli_scan(const ferry_settings *settings, char **argv)
{
    if (!settings->operands.count) {
        return ferry_cli_command_misuse(settings, "name a program or a library");
    }
    return hand_over(FERRY_INSPECTOR_PART, argv - 1);
}

int ferry_cli_profile(const ferry_settings *settings, char **argv)
{
    (void)argv;
    if (!settings->operands.count) {
        return ferry_cli_command_misuse(settings, "name the program to run, after --");
    }
    return ferry_profile(settings);
}

int ferry_cli_new(const ferry_settings *settings, char **argv)
{
    if (settings->operands.count < 2) {
        return ferry_cli_command_misuse(
            settings, "name a program, and then kernels as ferry scan lists them");
    }
    if (!ferry_setting_given(settings, FERRY_SETTING_CRATE)) {
        return ferry_cli_command_misuse(settings, "name the crate's folder, with -o");
    }
    return hand_over(FERRY_INSPECTOR_PART, argv - 1);
}

static ferry_status compile(const ferry_settings *settings, const ferry_build_request *request,
                            ferry_text *file)
{
    (void)settings;
    return ferry_build(request, file);
}

int ferry_cli_build(const ferry_settings *settings, char **argv)
{
    if (settings->operands.count || !ferry_under_cargo()) {
        if (settings->operands.count != 1) {
            return ferry_cli_command_misuse(settings, "name one crate folder or .rs file");
        }
    }
    bool needs_out = settings->operands.count;
    if (ferry_cli_build_has_product(settings)) {
        needs_out = ferry_setting_given(settings, FERRY_SETTING_HEADER);
    }
    if (needs_out && !ferry_setting_given(settings, FERRY_SETTING_OUT)) {
        return ferry_cli_command_misuse(settings, "name the kernel file to write, with -o");
    }
    return ferry_setting_given(settings, FERRY_SETTING_LIKE)
               ? hand_over(FERRY_INSPECTOR_PART, argv - 1)
               : ferry_cli_build_with(settings, compile);
}

int ferry_cli_verify(const ferry_settings *settings, char **argv)
{
    (void)argv;
    return ferry_verify(settings);
}

int ferry_cli_capture(const ferry_settings *settings, char **argv)
{
    (void)argv;
    const char *lacking = !ferry_setting_given(settings, FERRY_SETTING_CAPTURE_KERNEL)
                              ? "name a kernel with --kernel"
                          : !ferry_setting_given(settings, FERRY_SETTING_CAPTURE_OUT)
                              ? "name a folder for the captures with -o"
                          : !settings->operands.count ? "name the program to run, after --"
                                                      : NULL;
    return lacking ? ferry_cli_command_misuse(settings, lacking) : ferry_replay_capture(settings);
}

int ferry_cli_replay(const ferry_settings *settings, char **argv)
{
    (void)argv;
    return ferry_replay(settings);
}

int ferry_cli_prove(const ferry_settings *settings, char **argv)
{
    (void)argv;
    return ferry_prove_captures(settings);
}

int ferry_cli_tune(const ferry_settings *settings, char **argv)
{
    (void)argv;
    const char *lacking = !settings->operands.count ? "name a capture, or a folder of them"
                          : !ferry_setting_given(settings, FERRY_SETTING_KERNELS)
                              ? "name the kernel file with --kernels"
                              : NULL;
    return lacking ? ferry_cli_command_misuse(settings, lacking) : ferry_tune(settings);
}

int ferry_cli_diff(const ferry_settings *settings, char **argv)
{
    if (ferry_setting_on(settings, FERRY_SETTING_DIFF_VERSION)) {
        printf("ferry %s\n", ferry_version());
        return EXIT_SUCCESS;
    }
    return hand_over(FERRY_DIFF_PART, argv);
}

int ferry_cli_link(const ferry_settings *settings, char **argv)
{
    if (!settings->operands.count || !ferry_setting_given(settings, FERRY_SETTING_KERNELS)) {
        return ferry_cli_command_misuse(settings,
                                        "name the kernel file, and the program's object files");
    }
    if (!ferry_setting_given(settings, FERRY_SETTING_LINK_OUT)) {
        return ferry_cli_command_misuse(settings, "name the C file to write, with -o");
    }
    return hand_over(FERRY_INSPECTOR_PART, argv - 1);
}
