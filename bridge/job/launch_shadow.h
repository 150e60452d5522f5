/* The settings of shadowing, as libferry.so needs them. */
#ifndef FERRY_JOB_LAUNCH_SHADOW_H
#define FERRY_JOB_LAUNCH_SHADOW_H

#include "protocol/plan.h"
#include "settings/settings.h"

/* Refuses settings that contradict each other, or flags that would have no effect. */
ferry_status ferry_launch_shadow_check(const ferry_settings *settings);

/* It points into `settings`. */
ferry_protocol_shadow_plan ferry_launch_shadow_plan(const ferry_settings *settings);

/* verify --shadow and replay measure coverage unless they are told not to. */
ferry_protocol_coverage_plan ferry_launch_coverage_plan(const ferry_settings *settings);

#endif
