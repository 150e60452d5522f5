/* Static kernels of two source files can have one symbol. They are one kernel only if they have the
 * same code, as when it comes from a header. */
#ifndef FERRY_PRELOAD_PAIR_DUPLICATES_H
#define FERRY_PRELOAD_PAIR_DUPLICATES_H

#include "preload/session.h"

/* Whether the program is seen to have another kernel with the symbol of `original`, which has been
 * vetted. The caller holds the session's lock. */
bool ferry_twins_exist(const ferry_session *session, const ferry_original *original);

#endif
