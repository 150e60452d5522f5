/* Whether the flags of a verify make sense together. */
#ifndef FERRY_VERIFY_REQUEST_H
#define FERRY_VERIFY_REQUEST_H

#include "settings/settings.h"

ferry_status ferry_request_check(const ferry_settings *settings);

/* Whether any of --output, --text and --stdout is given. */
bool ferry_request_names_outputs(const ferry_settings *settings);

/* The part of the check that is about --ignore-lines. */
ferry_status ferry_request_check_text(const ferry_settings *settings);

/* Whether --results names the folder of --baseline. */
bool ferry_request_reuses_baseline(const ferry_settings *settings);

#endif
