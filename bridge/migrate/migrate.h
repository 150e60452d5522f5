/* ferry migrate: profiles a job, ports its kernels, verifies them, and says what is left to do.
 * Each step is one of ferry's other commands, so a person can take any of them again by hand. */
#ifndef FERRY_MIGRATE_MIGRATE_H
#define FERRY_MIGRATE_MIGRATE_H

#include "settings/settings.h"

/* Returns the exit status. */
int ferry_migrate(const ferry_settings *settings);

#endif
