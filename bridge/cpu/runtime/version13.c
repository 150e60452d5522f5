/* What only libcudart.so.13 has. */
#define REVISED(name, suffix) name
#define VERSION 13000
#include "cpu/runtime/revised.h"

RUNTIME_API cudaGetDeviceProperties(void *properties, int device)
{
    return STARTED(ferry_runtime_describe_device(properties, device, 13));
}
