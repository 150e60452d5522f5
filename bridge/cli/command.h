/* The subcommands of ferry, one to a file. */
#ifndef FERRY_CLI_COMMAND_H
#define FERRY_CLI_COMMAND_H

#include "settings/settings.h"

typedef struct {
    const char *name;
    ferry_command_id id;
    const char *summary; /* one line, for ferry --help */
    const char *usage;   /* what follows "ferry NAME" */
    const char *details; /* for ferry NAME --help: what it does, an example, its exit status */
    /* Returns the exit status. argv[0] is the subcommand's name. */
    int (*main)(const ferry_settings *settings, char **argv);
} ferry_command;

extern const ferry_command ferry_command_scan;
extern const ferry_command ferry_command_profile;
extern const ferry_command ferry_command_new;
extern const ferry_command ferry_command_link;
extern const ferry_command ferry_command_build;
extern const ferry_command ferry_command_run;
extern const ferry_command ferry_command_verify;
extern const ferry_command ferry_command_capture;
extern const ferry_command ferry_command_replay;
extern const ferry_command ferry_command_diff;
extern const ferry_command ferry_command_report;
extern const ferry_command ferry_command_doctor;

/* All of them, then NULL. The help, the man pages and the completion are made from this. */
extern const ferry_command *const ferry_commands[];

/* Logs what is wrong with a command line, then the usage. Returns FERRY_EXIT_TROUBLE. */
int ferry_command_misuse(const ferry_command *command, const char *problem);

/* Becomes another of ferry's executables, which is given `argv` from its second word on. Returns
 * FERRY_EXIT_TROUBLE if it cannot. */
int ferry_command_hand_over(const char *part, char **argv);

/* Whether this was started as cargo ferry. */
bool ferry_under_cargo(void);

#endif
