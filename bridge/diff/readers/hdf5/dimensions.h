/* The attributes in which dimension scales and NetCDF-4 keep their books. They depend on the order
 * in which variables and dimensions were defined, and are given here in a form that does not. */
#ifndef FERRY_DIFF_READERS_HDF5_DIMENSIONS_H
#define FERRY_DIFF_READERS_HDF5_DIMENSIONS_H

#include "diff/readers/hdf5/file.h"

/* Whether an attribute is only a dimension's number, or repeats another in such numbers. */
bool ferry_hdf5_dimensions_hide(hid_t object, const char *name);

/* Sorts the list of a scale's users, and puts the paths of dimensions in place of their numbers.
 * Leaves any other attribute as it is. */
ferry_status ferry_hdf5_dimensions_settle(ferry_diff_file *file, const char *name,
                                          ferry_diff_attribute *attribute);

#endif
