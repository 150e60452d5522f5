/* A process's part in --then-stop. A thread of its own keeps the record's `progress` up to date,
 * since the program's threads may be waiting for another rank when ferry ends the job. */
#ifndef FERRY_PRELOAD_COUNTING_H
#define FERRY_PRELOAD_COUNTING_H

#include "preload/session.h"

/* Does nothing unless the plan asks for it. */
void ferry_counting_start(ferry_session *session);

#endif
