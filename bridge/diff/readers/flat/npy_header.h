/* The header of a .npy file, which is a dictionary in Python's syntax:
 *
 *   {'descr': [('id', '<i4'), ('x', '<f8', (3,))], 'fortran_order': False, 'shape': (100, 2), }
 */
#ifndef FERRY_DIFF_READERS_FLAT_NPY_HEADER_H
#define FERRY_DIFF_READERS_FLAT_NPY_HEADER_H

#include "diff/readers/flat/flat.h"

/* Sets the array's type, order and sizes. Returns NULL, or what is wrong, as "holds Python
 * objects". Free the type in either case. */
const char *ferry_npy_header_parse(const char *text, ferry_diff_array *array);

#endif
