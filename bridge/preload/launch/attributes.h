/* Looking things up in attributes.def. */
#ifndef FERRY_PRELOAD_LAUNCH_ATTRIBUTES_H
#define FERRY_PRELOAD_LAUNCH_ATTRIBUTES_H

#include "base/text.h"

#include <cuda.h>

typedef enum {
    FERRY_ATTRIBUTE_LAUNCH,
    FERRY_ATTRIBUTE_FUNCTION,
    FERRY_ATTRIBUTE_EDGE_TYPE,
    FERRY_ATTRIBUTE_EDGE_SOURCE,
    FERRY_ATTRIBUTE_KINDS
} ferry_attribute_kind;

enum {
    FERRY_ATTRIBUTE_NUMBERS = 32 /* all that ferry knows are below this */
};

typedef enum {
    FERRY_ATTRIBUTE_UNKNOWN,  /* so it is refused */
    FERRY_ATTRIBUTE_REFUSED,  /* unless its value is 0 */
    FERRY_ATTRIBUTE_DROPPED,  /* the port's launch without it is one that CUDA might have made */
    FERRY_ATTRIBUTE_ENFORCED, /* the port cannot have it, so a launch that breaks it is not swapped
                               */
    FERRY_ATTRIBUTE_HONOURED  /* the port gets it */
} ferry_attribute_treatment;

ferry_attribute_treatment ferry_attribute_treat(ferry_attribute_kind kind, unsigned number);

/* The stricter of what its fields call for. */
ferry_attribute_treatment ferry_attribute_treat_edge(CUgraphEdgeData edge);

/* Whether a port can run with it. If not, adds the cause to `why`. */
bool ferry_attribute_allows(const CUlaunchAttribute *attribute, ferry_text *why);

/* Adds why a port cannot run with something that is refused or unknown. */
void ferry_attribute_explain(ferry_attribute_kind kind, unsigned number, ferry_text *why);

#endif
