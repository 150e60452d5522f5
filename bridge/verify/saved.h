/* A baseline that a later verify can use again. docs/formats.md has the format. */
#ifndef FERRY_VERIFY_SAVED_H
#define FERRY_VERIFY_SAVED_H

#include "core/document.h"
#include "verify/session.h"

/* What decides a baseline's outputs, as far as it can be told before a run: the command, the
 * device, and the files that it is given. Call it while the session's files are as a run finds
 * them. */
ferry_status ferry_saved_describe(const ferry_session *session, json_t **job);

/* Makes a sound baseline of that job reusable. */
ferry_status ferry_saved_write(const json_t *job, const ferry_trial *baseline);

/* Reads the baseline in the results folder that --baseline names. Refuses one of another job, one
 * whose program or libraries have changed, and one whose outputs have. Free the trial in any case.
 */
ferry_status ferry_saved_read(const ferry_session *session, const json_t *job,
                              ferry_trial *baseline);

#endif
