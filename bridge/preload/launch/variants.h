/* --specialize: variants of a port that have recurring integer arguments and the block shape as
 * constants. One background thread compiles them; until one is ready, the port itself runs. */
#ifndef FERRY_PRELOAD_LAUNCH_VARIANTS_H
#define FERRY_PRELOAD_LAUNCH_VARIANTS_H

#include "preload/launch/call.h"

/* The most that are ever compiled for one kernel. They are never unloaded. */
#define FERRY_VARIANT_LIMIT 16

typedef struct ferry_variants ferry_variants;

/* NULL, after saying why, for a port that cannot be specialised. */
ferry_variants *ferry_variants_new(const ferry_session *session, const ferry_kernel_port *port);

/* The variant for a launch of the port in the current context, or NULL. Never waits for the
 * compiler. Thread-safe. */
CUfunction ferry_variants_find(ferry_session *session, ferry_preload_context *context,
                               ferry_variants *variants, const ferry_call *call);

/* Gives up a variant that the driver would not launch. */
void ferry_variants_drop(ferry_variants *variants, CUfunction function);

#endif
