#include "diff/readers/netcdf/calls.h"

#include "base/file.h"
#include "base/log.h"

#include <dlfcn.h>

ferry_status ferry_netcdf_load(const char *path, ferry_netcdf_calls *calls)
{
    if (calls->close) {
        return FERRY_OK;
    }
    /* Where the build found it or, on another machine, wherever the loader does. */
    void *library = dlopen(FERRY_NETCDF_PATH, RTLD_NOW);
    library = library ? library : dlopen(ferry_path_name(FERRY_NETCDF_PATH), RTLD_NOW);
    ferry_netcdf_calls found;
    bool complete = library;
#define X(name) complete = complete && (found.name = dlsym(library, "nc_" #name));
    FERRY_NETCDF_CALLS(X)
#undef X
    if (!complete) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "cannot read %s without libnetcdf: %s\n"
                          "  Install the one that ferry was built with, or load its module.",
                          path, dlerror());
    }
    *calls = found;
    return FERRY_OK;
}
