/* The settings of capturing, as libferry.so needs them. */
#ifndef FERRY_JOB_LAUNCH_CAPTURE_H
#define FERRY_JOB_LAUNCH_CAPTURE_H

#include "protocol/plan.h"
#include "settings/settings.h"

/* Refuses a --capture that would have no effect, and makes the folder for captures, so that one
 * which cannot be made is found before the job runs. */
ferry_status ferry_launch_capture_check(const ferry_settings *settings);

/* It points into `settings` and `arena`. */
ferry_protocol_capture_plan ferry_launch_capture_plan(const ferry_settings *settings,
                                                      bool shadowing, ferry_arena *arena);

#endif
