#ifndef FERRY_PTX_REWRITE_MENTIONS_H
#define FERRY_PTX_REWRITE_MENTIONS_H

#include "ptx/module.h"

/* How many operands name each register, to read or to write it. Free it. */
uint32_t *ferry_ptx_count_mentions(const ferry_ptx_function *function);

#endif
