/* Finding the thread that wrote a value which differs, and the operation at which the port parts
 * from the original in that thread. The trial must have kept its results. */
#ifndef FERRY_PRELOAD_SHADOW_LOCATE_H
#define FERRY_PRELOAD_SHADOW_LOCATE_H

#include "preload/shadow/findings.h"

/* "block [2, 0, 0], thread [17, 3, 0]", and whose it is where the kernels differ in that. NULL if
 * neither has a twin that writes it. Free it. */
char *ferry_preload_locate_thread(ferry_preload_trial *trial, const ferry_finding *finding);

/* As ferry_preload_steps_compare gives it, with the causes of rounding in `levels` taken out of
 * both. NULL unless the traced threads store the values of `finding`. */
char *ferry_preload_locate_operation(ferry_preload_trial *trial, const ferry_finding *finding,
                                     unsigned levels);

#endif
