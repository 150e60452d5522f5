/* ferry replay: shadows a port on each capture, in a process of its own, and judges them all. */
#ifndef FERRY_REPLAY_REPLAY_H
#define FERRY_REPLAY_REPLAY_H

#include "job/launch.h"
#include "replay/outcome.h"

/* Prints the verdict, writes its JSON, and returns the exit status. */
int ferry_replay(const ferry_settings *settings);

/* Adds the files that are named, and the captures in the folders that are, in order. */
ferry_status ferry_replay_list_captures(const ferry_strings *operands, ferry_strings *paths);

/* Goes on with a capture that has been compared. `launch` selects its port. What it finds goes into
 * `replayed`, and problems into `all`. */
typedef ferry_status ferry_replay_step(const ferry_launch *launch, ferry_replayed *replayed,
                                       ferry_verdict *all);
typedef void ferry_replay_wording(const ferry_replay_outcome *outcome, ferry_text *text);

/* Likewise for a command that takes each capture a step further, and words its own verdict. That
 * step is about other data too, so NaN is allowed as input, and any NaN equals any NaN. */
int ferry_replay_further(const ferry_settings *settings, ferry_replay_step *step,
                         ferry_replay_wording *wording);

#endif
