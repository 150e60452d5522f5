/* A command that starts a program inside another's job replaces that one's plan. */
#ifndef FERRY_JOB_LAUNCH_NESTED_H
#define FERRY_JOB_LAUNCH_NESTED_H

#include "settings/settings.h"

/* Inside the job of a verify, run, profile and capture fail: both of its runs would use their
 * ports, and match. They also leave a run record that says so, since a job script may ignore their
 * status. Inside any other command's job, they warn. */
ferry_status ferry_launch_nested_check(const ferry_settings *settings);

#endif
