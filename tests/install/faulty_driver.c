/* A CUDA driver whose kernels write nothing, unless the fault that FAULT names comes first. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static int fault(const char *name, int result)
{
    const char *chosen = getenv("FAULT");
    return chosen && strcmp(chosen, name) == 0 ? result : 0;
}

int cuDriverGetVersion(int *version)
{
    *version = fault("old", 1) ? 12020 : 13000;
    return fault("stub", 34);
}

int cuInit(void)
{
    if (fault("crash", 1)) {
        raise(SIGBUS);
    }
    return fault("no-device", 100) + fault("mismatch", 803);
}

int cuGetErrorName(int result, const char **name)
{
    *name = result == 100 ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH";
    return 0;
}

#define SUCCEEDS(name)                                                                             \
    int name(void)                                                                                 \
    {                                                                                              \
        return 0;                                                                                  \
    }
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuDeviceGetCount)
SUCCEEDS(cuDeviceGetName)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuLaunchKernel)
SUCCEEDS(cuMemAlloc_v2)
SUCCEEDS(cuMemcpyDtoH_v2)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuModuleLoadData)
