/* Finding the floats in a variable that the port does not declare, by how the original loads them.
 * A port that has such a value as a constant is right only until the program sets another. */
#ifndef FERRY_REPLAY_VARY_VARIABLES_H
#define FERRY_REPLAY_VARY_VARIABLES_H

#include "ptx/analysis/survey.h"
#include "replay/vary/image.h"

/* Leaves out a variable that already has fields, and a table that still has its initial values. */
void ferry_vary_variables_add(const ferry_ptx_survey *original, const ferry_image *captured,
                              ferry_vary_fields *fields);

#endif
