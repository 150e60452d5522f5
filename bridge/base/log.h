/* Messages to the user. Each goes to stderr in one write, so ranks and threads never interleave,
 * behind "ferry: " or, in a rank of a job, "ferry[rank 3, node12]: ". The final newline is added.
 *
 * An error says where, what, and what to do. Further lines are indented by two spaces. */
#ifndef FERRY_BASE_LOG_H
#define FERRY_BASE_LOG_H

#include "base/status.h"

void ferry_log(const char *format, ...) FERRY_PRINTF(1, 2);

/* Logs an error and gives `status`: return ferry_fail(FERRY_INVALID, "...", ...); */
#define ferry_fail(status, ...) (ferry_log(__VA_ARGS__), (status))

#define ferry_warn(...) ferry_log("warning: " __VA_ARGS__)

#define FERRY_LOG_FEW_RANKS 4 /* in a job of no more, each rank speaks for itself */
#define FERRY_LOG_CLAIMS ".ferry-ranks"

/* From now on, a message that two other ranks of this job have printed is not printed again, even
 * with other numbers in it. The ranks agree through `folder`, which is made if one has a message.
 */
void ferry_log_share(const char *folder);

/* Hands messages, without prefix, to `sink` instead of stderr; NULL undoes that. Applies to the
 * calling thread. For callers that store a message or expect a failure. Returns what was in force.
 */
typedef void ferry_log_sink(void *context, const char *message);
typedef struct {
    ferry_log_sink *sink;
    void *context;
} ferry_log_hook;
ferry_log_hook ferry_log_redirect(ferry_log_sink *sink, void *context);

#endif
