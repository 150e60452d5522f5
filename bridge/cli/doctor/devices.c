/* The GPU and the CPU device. Each has to run a kernel. */
#include "base/file.h"
#include "cli/doctor/doctor.h"
#include "protocol/driver_version.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>

/* clang-format off */
#define FUNCTIONS(F)                                                                               \
    F(cuCtxSetCurrent) F(cuDeviceGetCount) F(cuDeviceGetName) F(cuDevicePrimaryCtxRetain)          \
    F(cuDriverGetVersion) F(cuGetErrorName) F(cuInit) F(cuLaunchKernel) F(cuMemAlloc)              \
    F(cuMemcpyDtoH) F(cuModuleGetFunction) F(cuModuleLoadData)
/* clang-format on */

#define MEMBER(name) __typeof__(name) *(name);
static struct {
    FUNCTIONS(MEMBER)
} driver;

enum {
    THREADS = 32
};

static const char squares[] = ".version 8.5\n.target sm_70\n.address_size 64\n"
                              ".visible .entry squares(.param .u64 out)\n"
                              "{\n"
                              "    .reg .b32 %r<2>;\n"
                              "    .reg .b64 %rd<2>;\n"
                              "    ld.param.u64 %rd0, [out];\n"
                              "    mov.u32 %r0, %tid.x;\n"
                              "    mul.lo.u32 %r1, %r0, %r0;\n"
                              "    mad.wide.u32 %rd1, %r0, 4, %rd0;\n"
                              "    st.u32 [%rd1], %r1;\n"
                              "    ret;\n"
                              "}\n";

static bool bind(void *library)
{
    bool whole = true;
#define SPELL(symbol) #symbol
#define BIND(name) whole &= (driver.name = dlsym(library, SPELL(name))) != NULL;
    FUNCTIONS(BIND)
    return whole;
}

static const char *error_name(CUresult result)
{
    const char *name = NULL;
    return driver.cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown CUDA error";
}

/* On the first device. What it takes is released when the check's process ends. */
static CUresult launch(uint32_t values[THREADS])
{
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    CUdeviceptr out = 0;
    CUresult result = driver.cuDevicePrimaryCtxRetain(&context, 0);
    result = result ? result : driver.cuCtxSetCurrent(context);
    result = result ? result : driver.cuModuleLoadData(&module, squares);
    result = result ? result : driver.cuModuleGetFunction(&kernel, module, "squares");
    result = result ? result : driver.cuMemAlloc(&out, THREADS * sizeof *values);
    result = result ? result
                    : driver.cuLaunchKernel(kernel, 1, 1, 1, THREADS, 1, 1, 0, NULL,
                                            (void *[]){&out}, NULL);
    return result ? result : driver.cuMemcpyDtoH(values, out, THREADS * sizeof *values);
}

static ferry_doctor_state try_device(const char *advice)
{
    CUresult result = driver.cuInit(0);
    uint32_t values[THREADS] = {0};
    result = result ? result : launch(values);
    if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_DEVICE_UNAVAILABLE) {
        return ferry_fail(FERRY_DOCTOR_MISSING,
                          "the driver has no GPU that is free (%s)" FERRY_NO_GPU_ADVICE,
                          error_name(result));
    }
    if (result) {
        return ferry_fail(FERRY_DOCTOR_BROKEN, "cannot run a kernel: %s%s", error_name(result),
                          advice);
    }
    for (uint32_t i = 0; i < THREADS; i++) {
        if (values[i] != i * i) {
            return ferry_fail(FERRY_DOCTOR_BROKEN, "a kernel gave wrong results%s", advice);
        }
    }
    return FERRY_DOCTOR_OK;
}

ferry_doctor_state ferry_doctor_gpu(void)
{
#define ASK_FOR_DRIVER "\n  See what nvidia-smi says, and tell the machine's administrator."
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        return ferry_fail(FERRY_DOCTOR_MISSING, "no CUDA driver: %s" FERRY_NO_GPU_ADVICE,
                          dlerror());
    }
    int version = 0;
    CUresult result = bind(library) ? driver.cuDriverGetVersion(&version) : CUDA_ERROR_NOT_FOUND;
    if (result == CUDA_ERROR_STUB_LIBRARY) {
        return ferry_fail(FERRY_DOCTOR_BROKEN, "the libcuda.so.1 here is the toolkit's stub\n"
                                               "  Take its folder out of LD_LIBRARY_PATH.");
    }
    if (result) {
        return ferry_fail(FERRY_DOCTOR_BROKEN,
                          "the libcuda.so.1 here is not a working driver" ASK_FOR_DRIVER);
    }
    ferry_doctor_state state = ferry_protocol_driver_version_check(version) == FERRY_OK
                                   ? try_device(ASK_FOR_DRIVER)
                                   : FERRY_DOCTOR_BROKEN;
    if (state == FERRY_DOCTOR_OK) {
        char name[256] = "";
        int count = 0;
        driver.cuDeviceGetName(name, sizeof name, 0);
        driver.cuDeviceGetCount(&count);
        ferry_log("%s (the first of %d) ran a kernel, with a driver for CUDA %d.%d", name, count,
                  version / 1000, version % 1000 / 10);
    }
    return state;
}

ferry_doctor_state ferry_doctor_cpu(void)
{
    static const char *const stand_ins[] = {"libcuda.so.1", "libcuda.so", "libcudart.so.12",
                                            "libcudart.so.13"};
    char *folder;
    if (ferry_part_find("lib/ferry/cpu", &folder) != FERRY_OK) {
        return FERRY_DOCTOR_BROKEN;
    }
    bool loaded = true;
    for (size_t i = 0; i < FERRY_COUNT_OF(stand_ins) && loaded; i++) {
        char *path = ferry_format("%s/ferry-%s", folder, stand_ins[i]);
        void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        loaded = library && (i > 0 || bind(library));
        if (!loaded) {
            ferry_log("cannot load %s" FERRY_DOCTOR_REINSTALL, library ? path : dlerror());
        }
        free(path);
    }
    free(folder);
    ferry_doctor_state state = loaded ? try_device(FERRY_DOCTOR_REINSTALL) : FERRY_DOCTOR_BROKEN;
    if (state == FERRY_DOCTOR_OK) {
        ferry_log("the CPU device ran a kernel");
    }
    return state;
}
