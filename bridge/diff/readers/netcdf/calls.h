/* libnetcdf, which is loaded when the first NetCDF file is met. With the libraries that it needs,
 * it would add a fifth to the time that every other comparison takes to start. */
#ifndef FERRY_DIFF_READERS_NETCDF_CALLS_H
#define FERRY_DIFF_READERS_NETCDF_CALLS_H

#include "base/status.h"

#include <netcdf.h>

// clang-format off
#define FERRY_NETCDF_CALLS(X) \
    X(_open) X(close) X(get_att) X(get_vara) X(inq_att) X(inq_attname) X(inq_dim) X(inq_dimlen) \
    X(inq_ndims) X(inq_nvars) X(inq_var) X(inq_var_fill) X(inq_varname) X(inq_varnatts) X(strerror)
// clang-format on

/* Each is the library's function of that name behind "nc_". */
typedef struct {
#define X(name) __typeof__(nc_##name) *(name);
    FERRY_NETCDF_CALLS(X)
#undef X
} ferry_netcdf_calls;

/* Fills in `calls`, unless that is done. `path` is the file that needs them. */
ferry_status ferry_netcdf_load(const char *path, ferry_netcdf_calls *calls);

#endif
