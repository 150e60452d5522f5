/* Putting a program on the CPU device. */
#ifndef FERRY_VERIFY_LAUNCH_CPU_H
#define FERRY_VERIFY_LAUNCH_CPU_H

#include "core/settings.h"

/* Called for either device. Fails if the CPU device's settings are given for a GPU, or if the
 * command line in `settings` names a program that the CPU device cannot run. */
ferry_status ferry_launch_cpu_check(const ferry_settings *settings);

/* Adds the environment changes that select and configure the CPU device, and any libraries that
 * must be preloaded after libferry.so. */
ferry_status ferry_launch_cpu_environment(const ferry_settings *settings, ferry_strings *changes,
                                          ferry_strings *preloads);

#endif
