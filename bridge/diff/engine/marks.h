/* The values that stand for missing data. One of them, taken for a field's largest value, would
 * make a tolerance of that value excuse anything. */
#ifndef FERRY_DIFF_ENGINE_MARKS_H
#define FERRY_DIFF_ENGINE_MARKS_H

#include "diff/engine/values.h"

/* Gives each field of the task's plan the marks of both datasets: their fill
 * values, and the attributes that the CF conventions have for the purpose. */
ferry_status ferry_diff_marks_find(ferry_diff_source *const *sources, ferry_diff_task task);

/* Adds the marks that need no declaring, such as NetCDF's default fill, to each field. */
void ferry_diff_marks_add_defaults(ferry_diff_plan *plan);

#endif
