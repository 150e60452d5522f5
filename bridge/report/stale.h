/* Whether a verdict still holds for a port, as its files are now. */
#ifndef FERRY_REPORT_STALE_H
#define FERRY_REPORT_STALE_H

#include "core/document.h"

/* `build` is that part of a verdict. Adds, under the name of each of its ports that has changed
 * since, what changed. Files that are not on this machine count as unchanged. */
json_t *ferry_stale_ports(const json_t *build);

/* Says which source is the first to have changed since it was built, or gives NULL. `sources` has a
 * path and then a hash for each. Free it. */
char *ferry_stale_unbuilt(const ferry_strings *sources);

/* Whether its sources, or for want of any its kernel file, are on this machine. */
bool ferry_stale_can_tell(const json_t *build);

#endif
