/* Joining the PTX of source files that were compiled with -rdc, so that a kernel's calls can be
 * followed. The result is for ferry's own parser. */
#ifndef FERRY_PTX_REWRITE_LINK_H
#define FERRY_PTX_REWRITE_LINK_H

#include "base/text.h"

#define FERRY_PTX_LINK_SUFFIX "$unit" /* and a number, after a name that was changed */

/* Adds `text` to `linked`, byte for byte. After it come the device functions and variables of those
 * `units` that define what it calls, and so on. Their private names are changed where they clash.
 */
void ferry_ptx_link(const char *text, const ferry_strings *units, ferry_text *linked);

#endif
