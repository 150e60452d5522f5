/* A twin ends threads early: at a stray store, and at a panic. If that ended a whole block, the
 * next access to its shared memory from another block of the cluster would be a fault. So each
 * block's last thread stays until all blocks of the cluster are done. */
#ifndef FERRY_PTX_REWRITE_LINGER_H
#define FERRY_PTX_REWRITE_LINGER_H

#include "base/text.h"

/* `ptx` has one kernel, and a target of sm_90 or later. */
void ferry_ptx_linger(ferry_text *ptx);

#endif
