/* What only libcudart.so.13 has. */
#define REVISED(name, suffix) name
#include "cpu/runtime/revised.h"

#if CUDA_VERSION / 1000 == 13
const int ferry_runtime_version = CUDA_VERSION;
#else
const int ferry_runtime_version = 13000;
#endif

RUNTIME_API cudaGetDeviceProperties(void *properties, int device)
{
    return STARTED(ferry_runtime_describe_device(properties, device, 13));
}
