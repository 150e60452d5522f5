/* ferry replay --vary: the variations of one capture, and their part in the verdict. */
#ifndef FERRY_REPLAY_VARIED_H
#define FERRY_REPLAY_VARIED_H

#include "job/launch.h"
#include "replay/outcome.h"

/* If --vary is given and the capture has matched, runs its variations. What they find goes into
 * `replayed`, and problems into `all`. `launch` selects the capture's port. */
ferry_status ferry_varied_run(const ferry_launch *launch, ferry_replayed *replayed,
                              ferry_verdict *all);

/* Adds a line that begins with DIFFERS. One of its variations must differ. */
void ferry_varied_add_difference(const ferry_replayed *replayed, ferry_text *text);

/* Adds how many variations were compared, and on what terms, if any were asked for. */
void ferry_varied_add_scope(const ferry_replay_outcome *outcome, ferry_text *text);

/* A new reference; null if it was not varied. */
json_t *ferry_varied_encode(const ferry_replayed *replayed);

/* Likewise, without what was asked for, and whether or not it was. */
json_t *ferry_varied_encode_difference(const ferry_replayed *replayed);

#endif
