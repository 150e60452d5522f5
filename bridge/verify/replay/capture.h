/* ferry capture: runs a command, and holds it to having saved the launches that were asked for. */
#ifndef FERRY_VERIFY_REPLAY_CAPTURE_H
#define FERRY_VERIFY_REPLAY_CAPTURE_H

#include "core/settings.h"

/* Prints the outcome, and returns the exit status. */
int ferry_capture_job(const ferry_settings *settings);

#endif
