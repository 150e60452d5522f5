/* Entering what a verify or a replay found in the ledger. */
#ifndef FERRY_VERIFY_ENTER_H
#define FERRY_VERIFY_ENTER_H

#include "verify/verdict/verdict.h"

/* Fills in verdict->evidence from `encoded`, which it consumes, and enters that in the lock file.
 * A match that the ledger's rule does not bear out becomes trouble. The verdict gets a note if
 * the lock file cannot be written, and for each earlier difference that still stands. */
void ferry_enter_verdict(const ferry_settings *settings, struct json_t *encoded,
                         const ferry_record_set *records, ferry_verdict *verdict);

/* For a verdict that was reached before there was a results folder: stores it where a report would
 * otherwise find only an earlier pass. Logs nothing. */
void ferry_enter_failed_start(const ferry_settings *settings, const ferry_verdict *verdict);

/* The same where the settings do not load. It also replaces an earlier verdict of --json. */
void ferry_enter_bad_settings(ferry_command_id command, int argc, char *const *argv);

#endif
