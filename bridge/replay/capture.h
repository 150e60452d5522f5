/* ferry capture: runs a command, and holds it to having saved the launches that were asked for. */
#ifndef FERRY_REPLAY_CAPTURE_H
#define FERRY_REPLAY_CAPTURE_H

#include "settings/settings.h"

/* Prints the outcome, and returns the exit status. */
int ferry_replay_capture(const ferry_settings *settings);

#endif
