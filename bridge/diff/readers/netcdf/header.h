/* Checking a classic NetCDF file before libnetcdf is given it. The library trusts the counts in the
 * header, reads zeros past the end of a file that is cut short, and does not say where values lie.
 */
#ifndef FERRY_DIFF_READERS_NETCDF_HEADER_H
#define FERRY_DIFF_READERS_NETCDF_HEADER_H

#include "diff/readers/side.h"

#include <stdio.h>

/* Succeeds if the header is sound and within the limits, and the file holds all that it declares.
 */
ferry_status ferry_netcdf_header_check(const ferry_diff_file *file, FILE *stream);

/* Of a type that such a header may have. */
size_t ferry_netcdf_type_size(int type);

#endif
