#include "core/config.h"

#include "core/log.h"

#include <unistd.h>

ferry_status ferry_config_apply(ferry_settings *settings)
{
    if (ferry_setting_given(settings, FERRY_SETTING_CONFIG) || access("ferry.yaml", F_OK) == 0) {
        return ferry_fail(FERRY_UNSUPPORTED, "ferry.yaml cannot be read yet; use flags");
    }
    return FERRY_OK;
}
