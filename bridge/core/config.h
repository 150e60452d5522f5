/* ferry.yaml. */
#ifndef FERRY_CORE_CONFIG_H
#define FERRY_CORE_CONFIG_H

#include "core/settings.h"

/* Reads the file that --config names, or else ./ferry.yaml if there is one, into the settings that
 * no flag or variable has given. */
ferry_status ferry_config_apply(ferry_settings *settings);

#endif
