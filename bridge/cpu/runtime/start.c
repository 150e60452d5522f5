/* Finding the driver, choosing a device, and the last error. */
#include "cpu/runtime/runtime.h"

#include "base/log.h"
#include "protocol/cpu_environment.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>

#define FIRST_PER_THREAD_VERSION 7000

ferry_runtime_calls ferry_runtime_driver[2];

static PFN_cuGetProcAddress_v12000 get_address;
static ferry_cuda_error start_error = cudaErrorInsufficientDriver;
static _Thread_local ferry_cuda_error last_error;

static const struct {
    const char *name;
    int version;
    size_t offset;
} calls[] = {
#define DRIVER_CALL(name, version) {#name, version, offsetof(ferry_runtime_calls, call_##name)},
#include "cpu/runtime/calls.def"
#undef DRIVER_CALL
};

static bool find_calls(bool per_thread)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(calls); i++) {
        int version = calls[i].version;
        if (per_thread && version < FIRST_PER_THREAD_VERSION) {
            version = FIRST_PER_THREAD_VERSION;
        }
        void *function = NULL;
        get_address(calls[i].name, &function, version,
                    per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0, NULL);
        if (!function) {
            ferry_log("libcuda.so.1 lacks %s", calls[i].name);
            return false;
        }
        memcpy((char *)&ferry_runtime_driver[per_thread] + calls[i].offset, &function,
               sizeof function);
    }
    return true;
}

static void start(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    PFN_cuGetProcAddress_v12000 first = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    if (!first || first("cuGetProcAddress", (void **)&get_address, 12000, 0, NULL) ||
        !get_address) {
        ferry_log("the CPU device's runtime finds no driver\n"
                  "  Start the program with ferry run --device cpu.");
    } else if (find_calls(false) && find_calls(true)) {
        start_error = DRIVER(cuInit)(0);
    }
}

ferry_cuda_error ferry_runtime_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return start_error;
}

ferry_cuda_error ferry_runtime_context(int device, CUcontext *context)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static CUcontext retained[FERRY_CPU_DEVICE_LIMIT];
    if (device < 0 || device >= FERRY_CPU_DEVICE_LIMIT) {
        return cudaErrorInvalidDevice;
    }
    pthread_mutex_lock(&lock);
    CUresult result = CUDA_SUCCESS;
    if (!retained[device]) {
        result = DRIVER(cuDevicePrimaryCtxRetain)(&retained[device], device);
    }
    *context = retained[device];
    pthread_mutex_unlock(&lock);
    return result;
}

static ferry_cuda_error select_device(int device)
{
    CUcontext context;
    TRY(ferry_runtime_context(device, &context));
    return DRIVER(cuCtxSetCurrent)(context);
}

ferry_cuda_error ferry_runtime_bind(void)
{
    CUcontext context;
    TRY(ferry_runtime_start());
    TRY(DRIVER(cuCtxGetCurrent)(&context));
    return context ? cudaSuccess : select_device(0);
}

int ferry_runtime_device(void)
{
    CUdevice device;
    return DRIVER(cuCtxGetDevice)(&device) ? 0 : device;
}

RUNTIME_API cudaSetDevice(int device)
{
    return STARTED(select_device(device));
}

static ferry_cuda_error reset_device(void)
{
    last_error = cudaSuccess;
    return DRIVER(cuDevicePrimaryCtxReset)(ferry_runtime_device());
}

RUNTIME_API cudaDeviceReset(void)
{
    return STARTED(reset_device());
}
FERRY_CUDA_ALIAS(cudaThreadExit, cudaDeviceReset);

ferry_cuda_error ferry_runtime_note(ferry_cuda_error error)
{
    last_error = error ? error : last_error;
    return error;
}

RUNTIME_API cudaPeekAtLastError(void)
{
    return last_error;
}

RUNTIME_API cudaGetLastError(void)
{
    ferry_cuda_error error = last_error;
    const ferry_cpu_error *known = ferry_cpu_error_find(error);
    last_error = known && known->sticky ? error : cudaSuccess;
    return error;
}

FERRY_CUDA_API const char *cudaGetErrorName(ferry_cuda_error error)
{
    const ferry_cpu_error *known = ferry_cpu_error_find(error);
    return known ? known->runtime_name : "unrecognized error code";
}

FERRY_CUDA_API const char *cudaGetErrorString(ferry_cuda_error error)
{
    const ferry_cpu_error *known = ferry_cpu_error_find(error);
    return known ? known->text : cudaGetErrorName(error);
}

RUNTIME_API cudaRuntimeGetVersion(int *version)
{
    if (!version) {
        return ferry_runtime_note(cudaErrorInvalidValue);
    }
    *version = ferry_runtime_version;
    return cudaSuccess;
}

RUNTIME_API cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             CUdriverProcAddressQueryResult *status)
{
    return STARTED(get_address(name, function, (int)version, flags, status));
}

RUNTIME_API cudaGetDriverEntryPointByVersion_ptsz(const char *name, void **function,
                                                  unsigned version, unsigned long long flags,
                                                  CUdriverProcAddressQueryResult *status)
{
    return cudaGetDriverEntryPointByVersion(
        name, function, version, flags ? flags : cudaEnablePerThreadDefaultStream, status);
}

RUNTIME_API cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                                    CUdriverProcAddressQueryResult *status)
{
    return cudaGetDriverEntryPointByVersion(name, function, (unsigned)ferry_runtime_version, flags,
                                            status);
}

RUNTIME_API cudaGetDriverEntryPoint_ptsz(const char *name, void **function,
                                         unsigned long long flags,
                                         CUdriverProcAddressQueryResult *status)
{
    return cudaGetDriverEntryPointByVersion_ptsz(name, function, (unsigned)ferry_runtime_version,
                                                 flags, status);
}
