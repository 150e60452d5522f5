/* The check of classic NetCDF files, and libnetcdf on those that pass it. */
#include "arrays.h"

ferry_status fuzz_read(const char *bytes, size_t length)
{
    return fuzz_read_arrays((ferry_diff_file){.format = &ferry_diff_netcdf}, bytes, length);
}
