/* PRRTE, and other launchers that serve PMIx, put a rank's number in its environment, but not the
 * number of ranks. Their server has that. */
#ifndef FERRY_BASE_SYSTEM_PMIX_H
#define FERRY_BASE_SYSTEM_PMIX_H

#include <stdbool.h>

#define FERRY_PMIX_PART "libexec/ferry/ferry-pmix"

bool ferry_pmix_is_served(void);

/* Asks the server, through that executable; 0 if there is no answer. The launcher takes that for
 * the rank's own connection, so every rank must do it, and before its program connects. */
int ferry_pmix_world(const char *helper);

#endif
