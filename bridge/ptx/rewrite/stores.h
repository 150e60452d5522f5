/* Keeps the stores of one struct's fields together.
 *
 *     st.global.b64 [%a], %early;               st.relaxed.gpu.global.b64 [%a+8], %late;
 *     st.global.b64 [%a+8], %late;      =>      st.relaxed.gpu.global.b64 [%a], %early;
 *
 * ptxas may issue the first while the second still waits for a load. Memory then gets part of a
 * sector twice, which is slow. It keeps relaxed stores in order, so the latest value goes first.
 * Where the address turns out to be aligned, each store takes 16 bytes. */
#ifndef FERRY_PTX_REWRITE_STORES_H
#define FERRY_PTX_REWRITE_STORES_H

#include "base/text.h"

void ferry_ptx_group_stores(ferry_text *ptx);

#endif
