/* Tries a rule of ownership on examples: small launches, with made-up parameters, in which no two
 * threads write one element. The examples are seeded, so they are the same each time. */
#ifndef FERRY_PORT_MEMORY_SAMPLES_H
#define FERRY_PORT_MEMORY_SAMPLES_H

#include "port/memory/plan.h"

typedef struct ferry_memory_samples ferry_memory_samples;

/* NULL if too few such launches were found, or they do not cover some access. */
ferry_memory_samples *ferry_memory_sample(const ferry_flow *flow, const ferry_memory_plan *plan);

/* Whether each access in them is to an element that the steps give to its thread. */
bool ferry_memory_samples_agree(const ferry_memory_samples *samples,
                                const ferry_memory_owners *owners);

/* Whether one uniform value is below another in any of them. */
bool ferry_memory_samples_order(const ferry_memory_samples *samples, const ferry_poly *less,
                                const ferry_poly *more);

#endif
