/* How ferry replay calls the programs that stand in for the user's. Both run under libferry.so.
 *
 *   ferry-replay N CAPTURE                  launches it N times, always from its saved memory
 *   ferry-replay-save original F CAPTURE    makes F, with the arguments, inputs and results
 *   ferry-replay-save port F CAPTURE        adds the results of a swapped launch to F */
#ifndef FERRY_PROTOCOL_REPLAY_H
#define FERRY_PROTOCOL_REPLAY_H

#define FERRY_REPLAY_PART "libexec/ferry/ferry-replay"
#define FERRY_REPLAY_SAVE_PART "libexec/ferry/ferry-replay-save"

/* One that exits with FERRY_EXIT_TROUBLE leaves the cause in this file, beside its run record. */
#define FERRY_REPLAY_CAUSE "cause.txt"

/* F's user block starts with this, and then gives its version. */
#define FERRY_REPLAY_SAVE_MARK "ferry-replay-save "
#define FERRY_REPLAY_SAVE_VERSION 1

/* The exit status of ferry-replay-save if the port fails. F is then as it was. */
#define FERRY_REPLAY_NO_RESULTS 3

#endif
