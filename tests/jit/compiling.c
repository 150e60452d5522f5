/* Compiles the kernel of separate.cu with NVRTC, and launches it. The argument says what is loaded:
 * "ptx", "cubin", or "linked" for what the driver's linker makes of two pieces of PTX. With a
 * second argument it ends by _exit, as a forked worker does. */
#include <cuda.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CALLEE                                                                                     \
    "__constant__ double offset;\n"                                                                \
    "__device__ double scaled(double x) { return x * 3 + offset; }\n"
#define DECLARATIONS "extern __constant__ double offset; __device__ double scaled(double x);\n"
#define CALLER                                                                                     \
    "__global__ void step(double *a, int n) {\n"                                                   \
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"                                         \
    "    if (i < n) a[i] = scaled(a[i] + 1) + offset;\n"                                           \
    "}\n"

#define CALL(call)                                                                                 \
    if (call) {                                                                                    \
        fprintf(stderr, "%s failed\n", #call);                                                     \
        exit(EXIT_FAILURE);                                                                        \
    }

static char *compile(const char *source, const char *architecture, const char *option, size_t *size)
{
    nvrtcProgram program;
    CALL(nvrtcCreateProgram(&program, source, "step.cu", 0, NULL, NULL));
    CALL(nvrtcCompileProgram(program, 2, (const char *[]){architecture, option}));
    CALL(nvrtcGetCUBINSize(program, size));
    int (*get)(nvrtcProgram, char *) = (void *)(*size ? nvrtcGetCUBIN : nvrtcGetPTX);
    CALL(!*size && nvrtcGetPTXSize(program, size));
    char *image = malloc(*size);
    CALL(get(program, image));
    CALL(nvrtcDestroyProgram(&program));
    return image;
}

static CUmodule load_linked(void)
{
    static const char *const sources[] = {DECLARATIONS CALLER, CALLEE};
    CUlinkState state;
    CUmodule module;
    size_t size;
    void *image;
    CALL(cuLinkCreate(0, NULL, NULL, &state));
    for (int i = 0; i < 2; i++) {
        image = compile(sources[i], "-arch=compute_80", "-rdc=true", &size);
        CALL(cuLinkAddData(state, CU_JIT_INPUT_PTX, image, size, "piece", 0, NULL, NULL));
        free(image);
    }
    CALL(cuLinkComplete(state, &image, &size));
    CALL(cuModuleLoadData(&module, image));
    CALL(cuLinkDestroy(state));
    return module;
}

static CUmodule load(const char *way)
{
    if (strcmp(way, "linked") == 0) {
        return load_linked();
    }
    char architecture[32] = "-arch=compute_80";
    if (strcmp(way, "cubin") == 0) {
        int major, minor;
        CALL(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
        CALL(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
        snprintf(architecture, sizeof architecture, "-arch=sm_%d%d", major, minor);
    }
    size_t size;
    CUmodule module;
    char *image = compile(CALLEE CALLER, architecture, "-rdc=false", &size);
    CALL(cuModuleLoadData(&module, image));
    free(image);
    return module;
}

int main(int argc, char **argv)
{
    CUcontext context;
    CALL(argc < 2 || cuInit(0));
    CALL(cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
    CUmodule module = load(argv[1]);

    double host[32];
    int count = 32;
    for (int i = 0; i < count; i++) {
        host[i] = i;
    }
    CUfunction step;
    CUdeviceptr a, offset;
    CALL(cuModuleGetFunction(&step, module, "_Z4stepPdi"));
    CALL(cuModuleGetGlobal(&offset, NULL, module, "offset"));
    CALL(cuMemcpyHtoD(offset, &(double){0.25}, sizeof(double)));
    CALL(cuMemAlloc(&a, sizeof host) || cuMemcpyHtoD(a, host, sizeof host));
    CALL(cuLaunchKernel(step, 1, 1, 1, 32, 1, 1, 0, NULL, (void *[]){&a, &count}, NULL));
    CALL(cuMemcpyDtoH(host, a, sizeof host));
    printf("last %g\n", host[31]);
    if (argc > 2) {
        fflush(stdout);
        _exit(EXIT_SUCCESS);
    }
    return EXIT_SUCCESS;
}
