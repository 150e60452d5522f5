/* What the programs that are linked with -lcuda share. Each launches the kernels of a module in the
 * way that its second argument names, and prints the mean of its buffer. */
#ifndef FERRY_TESTS_SWAP_DRIVER_COMMON_H
#define FERRY_TESTS_SWAP_DRIVER_COMMON_H

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(call) must(call, #call)

static int n = 256;
static const char *module_path;
static CUmodule module;
static CUdeviceptr out, in;
static void *arguments[] = {&out, &in, &n};

static void must(CUresult result, const char *call)
{
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "driver_app: error %d from %s\n", result, call);
        exit(3);
    }
}

static CUcontext new_context(void)
{
    CUcontext context;
#if CUDA_VERSION >= 13000
    MUST(cuCtxCreate(&context, NULL, 0, 0));
#else
    MUST(cuCtxCreate(&context, 0, 0));
#endif
    MUST(cuModuleLoad(&module, module_path));
    MUST(cuMemAlloc(&out, n * sizeof(float)));
    MUST(cuMemAlloc(&in, n * sizeof(float)));
    MUST(cuMemsetD32(out, 0, n));
    MUST(cuMemsetD32(in, 0x3f800000, n));
    MUST(cuCtxSynchronize());
    return context;
}

static CUfunction function(const char *symbol)
{
    CUfunction found;
    MUST(cuModuleGetFunction(&found, module, symbol));
    return found;
}

static void report(void)
{
    float host[256];
    double sum = 0;
    MUST(cuCtxSynchronize());
    MUST(cuMemcpyDtoH(host, out, sizeof host));
    for (int i = 0; i < n; i++) {
        sum += host[i];
    }
    printf("mean %g\n", sum / n);
}

typedef struct {
    const char *name;
    void (*run)(void);
} way;

static int run_way(int argc, char **argv, const way *ways, size_t count)
{
    for (size_t i = 0; argc == 3 && i < count; i++) {
        if (strcmp(argv[2], ways[i].name) == 0) {
            module_path = argv[1];
            MUST(cuInit(0));
            new_context();
            ways[i].run();
            report();
            return 0;
        }
    }
    return 2;
}

#endif
