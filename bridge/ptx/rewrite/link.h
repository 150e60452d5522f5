/* Joining the PTX of source files that were compiled with -rdc, so that a kernel's calls can be
 * followed. */
#ifndef FERRY_PTX_REWRITE_LINK_H
#define FERRY_PTX_REWRITE_LINK_H

#include "base/text.h"

#define FERRY_PTX_LINK_SUFFIX "$unit" /* and a number, after a name that was changed */

/* Adds `text` to `linked`, byte for byte. After it come the device functions and variables of those
 * `units` that define what it calls, and so on. Their private names are changed where they clash.
 * The result is for ferry's own parser. */
void ferry_ptx_link(const char *text, const ferry_strings *units, ferry_text *linked);

#define FERRY_PTX_LINK_ALL SIZE_MAX

/* Adds a text that a device can load, with its variables defined. It has the kernels of the unit
 * numbered `only`, or of all, and what they call. */
void ferry_ptx_link_module(const ferry_strings *units, size_t only, ferry_text *linked);

#endif
