#include "tune/gpu.h"

#include <cuda.h>
#include <dlfcn.h>

const char *ferry_tune_find_gpu(unsigned *architecture)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!driver) {
        return "the CUDA driver is missing";
    }
    __typeof__(cuInit) *start = dlsym(driver, "cuInit");
    __typeof__(cuDeviceGet) *get = dlsym(driver, "cuDeviceGet");
    __typeof__(cuDeviceGetAttribute) *ask = dlsym(driver, "cuDeviceGetAttribute");
    CUdevice device;
    int major, minor;
    if (!start || !get || !ask || start(0) || get(&device, 0) ||
        ask(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ||
        ask(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device)) {
        return "the CUDA driver finds no device";
    }
    *architecture = (unsigned)(10 * major + minor);
    return NULL;
}
