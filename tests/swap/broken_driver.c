/* A libcuda.so.1 of some VERSION, on a machine that has no GPU. */
#define EXPORTED __attribute__((visibility("default")))

EXPORTED int cuDriverGetVersion(int *version)
{
    *version = VERSION;
    return 0;
}

EXPORTED int cuInit(unsigned flags)
{
    (void)flags;
    return 100;
}

EXPORTED int cuGetErrorName(int error, const char **name)
{
    *name = "CUDA_ERROR_NO_DEVICE";
    return error != 100;
}
