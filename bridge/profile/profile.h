/* Running a job to see where its GPU time goes. */
#ifndef FERRY_PROFILE_PROFILE_H
#define FERRY_PROFILE_PROFILE_H

#include "settings/settings.h"

/* Prints the profile, and returns the exit status. */
int ferry_profile(const ferry_settings *settings);

#endif
