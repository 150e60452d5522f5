/* Uses the driver API as a program linked with -lcuda does. The argument names one case, which
 * checks itself. */
#include "expect.h"

#include <cuda.h>
#include <stdint.h>
#include <string.h>

static const char ptx[] = ".version 8.0\n.target sm_75\n.address_size 64\n"
                          ".visible .global .align 4 .u32 base = 40;\n"
                          ".visible .entry add_base(.param .u32 value, .param .u64 out) {\n"
                          "  .reg .b32 %r<3>; .reg .b64 %rd;\n"
                          "  ld.param.u32 %r0, [value]; ld.param.u64 %rd, [out];\n"
                          "  ld.global.u32 %r1, [base]; add.s32 %r2, %r0, %r1;\n"
                          "  st.u32 [%rd], %r2; ret;\n"
                          "}\n";

static CUcontext start(void)
{
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    return context;
}

static CUfunction load_function(void)
{
    CUmodule module;
    CUfunction function;
    MUST(cuModuleLoadData(&module, ptx));
    MUST(cuModuleGetFunction(&function, module, "add_base"));
    return function;
}

static int add_base(CUfunction function, int value, int packed)
{
    struct {
        int value;
        CUdeviceptr out;
    } parameters = {value, 0};
    size_t size = sizeof parameters;
    void *arguments[] = {&parameters.value, &parameters.out};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &parameters, CU_LAUNCH_PARAM_BUFFER_SIZE,
                     &size, CU_LAUNCH_PARAM_END};
    MUST(cuMemAlloc(&parameters.out, sizeof value));
    MUST(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, packed ? NULL : arguments,
                        packed ? extra : NULL));
    MUST(cuMemcpyDtoH(&value, parameters.out, sizeof value));
    MUST(cuMemFree(parameters.out));
    return value;
}

static void launches(void)
{
    int count;
    EXPECT(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
    start();
    CUfunction function = load_function();
    EXPECT(add_base(function, 2, 0), 42);
    EXPECT(add_base(function, 3, 1), 43);
}

static void handles(void)
{
    CUlibrary library, owner;
    CUkernel kernel;
    CUfunction function;
    CUdeviceptr base;
    const char *name;
    size_t offset, size;
    start();
    MUST(cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0));
    EXPECT(cuLibraryGetKernel(&kernel, library, "absent"), CUDA_ERROR_NOT_FOUND);
    MUST(cuLibraryGetKernel(&kernel, library, "add_base"));
    MUST(cuKernelGetFunction(&function, kernel));
    EXPECT((void *)function != (void *)kernel, 1);
    EXPECT(cuFuncGetName(&name, (CUfunction)kernel) != CUDA_SUCCESS, 1);
    EXPECT(cuKernelGetName(&name, (CUkernel)function) != CUDA_SUCCESS, 1);
    MUST(cuKernelGetName(&name, kernel));
    MUST(strcmp(name, "add_base"));
    MUST(cuKernelGetParamInfo(kernel, 1, &offset, &size));
    EXPECT(offset * 10 + size, 88);
    EXPECT(cuFuncGetParamInfo(function, 2, &offset, &size), CUDA_ERROR_INVALID_VALUE);
    MUST(cuKernelGetLibrary(&owner, kernel));
    MUST(cuLibraryGetGlobal(&base, &size, owner, "base"));
    MUST(cuMemsetD32(base, 100, 1));
    EXPECT(add_base((CUfunction)kernel, 1, 0), 101);
    EXPECT(add_base(function, 2, 0), 102);
    MUST(cuLibraryUnload(library));
}

static void contexts(void)
{
    CUcontext primary = start(), own, current;
    CUfunction function = load_function();
#if CUDA_VERSION >= 13000
    MUST(cuCtxCreate(&own, NULL, 0, 0));
#else
    MUST(cuCtxCreate(&own, 0, 0));
#endif
    void *arguments[] = {&(int){0}, &(CUdeviceptr){0}};
    EXPECT(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL) != CUDA_SUCCESS, 1);
    EXPECT(add_base(load_function(), 1, 0), 41);
    MUST(cuCtxDestroy(own));
    MUST(cuCtxGetCurrent(&current));
    EXPECT(current == primary, 1);
    EXPECT(add_base(function, 2, 0), 42);
    MUST(cuCtxPopCurrent(&current));
    EXPECT(cuMemAlloc(&(CUdeviceptr){0}, 4), CUDA_ERROR_INVALID_CONTEXT);
}

static void addresses(void)
{
    CUdeviceptr memory, base;
    size_t size;
    unsigned type;
    start();
    MUST(cuMemAlloc(&memory, 1001));
    MUST(cuMemGetAddressRange(&base, &size, memory + 1000));
    EXPECT(base, memory);
    EXPECT(size, 1001);
    MUST(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory + 1));
    EXPECT(type, CU_MEMORYTYPE_DEVICE);
    EXPECT(cuMemGetAddressRange(&base, &size, (uintptr_t)&size), CUDA_ERROR_NOT_FOUND);
    MUST(cuMemFree(memory));
    EXPECT(cuMemGetAddressRange(&base, &size, memory), CUDA_ERROR_NOT_FOUND);
}

static void bad_ptx(void)
{
    char text[sizeof ptx], log[1024] = "";
    memcpy(text, ptx, sizeof ptx);
    memset(strstr(text, ", %r1;"), ' ', 5);
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    CUmodule module;
    start();
    EXPECT(cuModuleLoadDataEx(&module, text, 2, options, values), CUDA_ERROR_INVALID_PTX);
    EXPECT(strstr(log, "add") != NULL, 1);
}

static void *find(const char *name, int version, cuuint64_t flags)
{
    void *function = NULL;
    cuGetProcAddress(name, &function, version, flags, NULL);
    return function;
}

static void versions(void)
{
    cuuint64_t own = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    EXPECT(find("cuLaunchKernel", 4000, 0) != find("cuLaunchKernel", 7000, own), 1);
    EXPECT(find("cuGraphExecUpdate", 10020, 0) != find("cuGraphExecUpdate", 12000, 0), 1);
    EXPECT(find("cuAbsent", 12000, 0), 0);
    CUresult (*allocate)(CUdeviceptr *, size_t) = find("cuMemAlloc", 12000, own);
    CUresult (*begin)(CUstream, CUstreamCaptureMode) = find("cuStreamBeginCapture", 12000, own);
    CUdeviceptr memory;
    start();
    MUST(allocate(&memory, 4));
    MUST(cuMemFree(memory));
    MUST(begin(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(cuStreamEndCapture(CU_STREAM_PER_THREAD, &(CUgraph){NULL}));
}

static void lacking_call(void)
{
    CUresult (*open)(CUipcMemHandle *, CUdeviceptr) = find("cuIpcGetMemHandle", 12000, 0);
    open(&(CUipcMemHandle){{0}}, 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"launches", launches},        {"handles", handles}, {"contexts", contexts},
                 {"addresses", addresses},      {"bad_ptx", bad_ptx}, {"versions", versions},
                 {"lacking_call", lacking_call}};
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, argv[1]) == 0) {
            cases[i].run();
            puts("finished");
            return 0;
        }
    }
    fputs("usage: driver_api CASE\n", stderr);
    return 2;
}
