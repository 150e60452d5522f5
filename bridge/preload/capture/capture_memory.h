/* Which memory a capture holds, and where the pointers into it lie. */
#ifndef FERRY_PRELOAD_CAPTURE_CAPTURE_MEMORY_H
#define FERRY_PRELOAD_CAPTURE_CAPTURE_MEMORY_H

#include "preload/launch/footprint.h"
#include "record/capture.h"

/* Fills the regions and pointers of `capture`, which the caller frees, even on failure. They cover
 * what the kernel can touch and, since a port may read more, all variables and every allocation
 * that an argument points into. On failure adds the cause to `why`. */
bool ferry_preload_capture_survey(const ferry_footprint_source *kernel, ferry_capture *capture,
                                  ferry_text *why);

#endif
