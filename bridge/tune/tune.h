/* ferry tune: searches each captured port's forms on the GPU, and stores the choices. */
#ifndef FERRY_TUNE_TUNE_H
#define FERRY_TUNE_TUNE_H

#include "settings/settings.h"

/* Prints a table, and returns the exit status. */
int ferry_tune(const ferry_settings *settings);

#endif
