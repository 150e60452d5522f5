/* ferry replay: shadows a port on each capture, in a process of its own, and judges them all. */
#ifndef FERRY_REPLAY_REPLAY_H
#define FERRY_REPLAY_REPLAY_H

#include "settings/settings.h"

/* Prints the verdict, writes its JSON, and returns the exit status. */
int ferry_replay(const ferry_settings *settings);

#endif
