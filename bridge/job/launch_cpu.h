/* Putting a program on the CPU device. */
#ifndef FERRY_JOB_LAUNCH_CPU_H
#define FERRY_JOB_LAUNCH_CPU_H

#include "settings/settings.h"

/* Called for either device. Fails if a setting of the CPU device is out of range, or would have no
 * effect. A program that it cannot run is refused from inside, wherever a launcher starts it. */
ferry_status ferry_launch_cpu_check(const ferry_settings *settings);

/* Adds the environment changes that select and configure the CPU device, and any libraries that
 * must be preloaded after libferry.so. */
ferry_status ferry_launch_cpu_environment(const ferry_settings *settings, ferry_strings *changes,
                                          ferry_strings *preloads);

#endif
