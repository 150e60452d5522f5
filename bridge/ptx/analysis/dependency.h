/* Programmatic dependent launch, in which a kernel starts while the one before it still runs. */
#ifndef FERRY_PTX_ANALYSIS_DEPENDENCY_H
#define FERRY_PTX_ANALYSIS_DEPENDENCY_H

#include "ptx/analysis/survey.h"

/* Why the kernel could race with the one before it, if it started early. NULL if every thread
 * waits for that one, and before it touches global memory. */
const char *ferry_ptx_early_start_obstacle(const ferry_ptx_survey *survey);

/* Whether it can let the next kernel start before it has ended. */
bool ferry_ptx_launches_dependents(const ferry_ptx_survey *survey);

#endif
