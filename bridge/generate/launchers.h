/* A C header with a typed launcher for each kernel of a manifest. */
#ifndef FERRY_GENERATE_LAUNCHERS_H
#define FERRY_GENERATE_LAUNCHERS_H

#include "kernel/manifest.h"

/* Adds the header to the empty `header`. */
ferry_status ferry_launchers_write(const ferry_manifest *manifest, ferry_text *header);

/* How such a header begins. */
#define FERRY_LAUNCHERS_MARK "/* Launchers from ferry build --header."

#endif
