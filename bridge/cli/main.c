/* The ferry command: finds the subcommand, loads its settings, and shows help. */
#include "base/log.h"
#include "cli/command.h"
#include "job/launch.h"
#include "verify/enter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int (*const mains[])(const ferry_settings *settings, char **argv) = {
#define COMMAND(id, name, ...) ferry_cli_##name,
#include "settings/commands.def"
#undef COMMAND
};

static void show_overview(FILE *stream)
{
    fputs("ferry moves a CUDA C++ simulation to Rust, one kernel at a time.\n\n"
          "Usage: ferry COMMAND [flags]\n\n",
          stream);
    for (size_t i = 0; i < FERRY_COMMAND_TOTAL; i++) {
        fprintf(stream, "  %-8s %s\n", ferry_commands[i].name, ferry_commands[i].summary);
    }
    fputs("\nferry COMMAND --help describes one, and ferry --version gives the release.\n", stream);
}

static int show_help(const ferry_command *command)
{
    ferry_text flags = {0};
    ferry_settings_help(command->id, &flags);
    printf("Usage: ferry %s %s\n\n%s\n\nFlags:\n%s", command->name, command->usage,
           command->details, ferry_text_view(&flags));
    free(flags.data);
    return EXIT_SUCCESS;
}

static const ferry_command *find_command(const char *name)
{
    const ferry_command *found = NULL;
    ferry_strings names = {0};
    for (size_t i = 0; i < FERRY_COMMAND_TOTAL; i++) {
        ferry_strings_add(&names, ferry_commands[i].name);
        found = strcmp(ferry_commands[i].name, name) == 0 ? &ferry_commands[i] : found;
    }
    const char *close = ferry_suggest(name, &names);
    if (!found && close) {
        ferry_log("unknown command '%s'\n  Did you mean %s?", name, close);
    } else if (!found) {
        ferry_log("unknown command '%s'\n  ferry --help lists the commands.", name);
    }
    ferry_strings_free(&names);
    return found;
}

int main(int argc, char **argv)
{
    /* cargo ferry ARGUMENTS runs cargo-ferry ferry ARGUMENTS. */
    if (ferry_under_cargo() && argc > 1 && strcmp(argv[1], "ferry") == 0) {
        argc--;
        argv++;
    }
    if (argc < 2) {
        show_overview(stderr);
        return FERRY_EXIT_TROUBLE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("ferry %s\n", ferry_version());
        return EXIT_SUCCESS;
    }
    bool help = strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 ||
                strcmp(argv[1], "-h") == 0;
    if (help && argc == 2) {
        show_overview(stdout);
        return EXIT_SUCCESS;
    }
    const ferry_command *command = find_command(argv[help ? 2 : 1]);
    if (!command || help) {
        return command ? show_help(command) : FERRY_EXIT_TROUBLE;
    }
    /* Each rank may have a ferry run of its own, and then all make the same mistake. */
    if (command->id == FERRY_COMMAND_RUN) {
        char *folder = ferry_launch_results_folder(&(ferry_settings){.command = command->id});
        ferry_log_share(folder);
        free(folder);
    }
    ferry_settings settings;
    if (ferry_settings_load(command->id, argc - 1, argv + 1, &settings) != FERRY_OK) {
        if (command->id & (FERRY_COMMAND_VERIFY | FERRY_COMMAND_REPLAY | FERRY_COMMAND_PROVE)) {
            ferry_enter_bad_settings(command->id, argc - 1, argv + 1);
        }
        return FERRY_EXIT_TROUBLE;
    }
    ferry_settings_warn(&settings);
    ferry_settings_cut_tables(&settings);
    int status = ferry_setting_on(&settings, FERRY_SETTING_HELP)
                     ? show_help(command)
                     : mains[command - ferry_commands](&settings, argv + 1);
    ferry_settings_free(&settings);
    return status;
}
