/* A baseline that a later verify can use again. docs/reference/formats.md has the format. */
#ifndef FERRY_VERIFY_RUN_SAVED_H
#define FERRY_VERIFY_RUN_SAVED_H

#include "protocol/document.h"
#include "verify/run/session.h"

/* What decides a baseline's outputs, as far as it can be told before a run: the command, the
 * device, and the files that it is given. Call it while the session's files are as a run finds
 * them. */
ferry_status ferry_saved_describe(const ferry_verify_session *session, json_t **job);

/* Makes a sound baseline of that job reusable. */
ferry_status ferry_saved_write(const json_t *job, const ferry_trial *baseline);

/* Reads the baseline in the results folder that --baseline names. Refuses one of another job, one
 * whose program or libraries have changed, and one whose outputs have. Free the trial in any case.
 */
ferry_status ferry_saved_read(ferry_verify_session *session, const json_t *job,
                              ferry_trial *baseline);

/* What comes from a pipe is known only after a run. Keeps a hash of it with a baseline, and gives
 * the verdict a problem if a swapped run has not had what its saved baseline had. */
ferry_status ferry_saved_note_pipe(const ferry_verify_session *session, const ferry_trial *trial);

/* Of what a pipe has given on standard input; "" if nothing. */
ferry_status ferry_saved_hash_pipe(const ferry_verify_session *session, ferry_hash *hash);

#endif
