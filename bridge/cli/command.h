/* The subcommands of ferry, which settings/commands.def lists. */
#ifndef FERRY_CLI_COMMAND_H
#define FERRY_CLI_COMMAND_H

#include "settings/settings.h"

/* Each returns the exit status. argv[0] is the subcommand's name. */
#define COMMAND(id, name, ...) int ferry_cli_##name(const ferry_settings *settings, char **argv);
#include "settings/commands.def"
#undef COMMAND

/* Logs what is wrong with a command line, then the usage. Returns FERRY_EXIT_TROUBLE. */
int ferry_cli_command_misuse(const ferry_settings *settings, const char *problem);

/* Whether this was started as cargo ferry. */
bool ferry_under_cargo(void);

#endif
