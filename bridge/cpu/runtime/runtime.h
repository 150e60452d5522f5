/* The stand-in for libcudart: CUDA's runtime API on top of the driver API.
 *
 * It reaches the driver as NVIDIA's runtime does, through dlopen, dlsym and cuGetProcAddress, so
 * that libferry.so gets between them here exactly as it does on a GPU.
 *
 * cuda_runtime_api.h is not used, because it declares one major version and this code serves two.
 * Where a type of the runtime's is laid out like one of the driver's, the driver's stands for it.
 * What differs between the versions is in version12.c and version13.c. */
#ifndef FERRY_CPU_RUNTIME_RUNTIME_H
#define FERRY_CPU_RUNTIME_RUNTIME_H

#include "cpu/api.h"

#include <cudaTypedefs.h>
#include <driver_types.h>
#include <stdint.h>

/* A cudaError_t or a CUresult: they are numbered alike. */
typedef int ferry_cuda_error;

#define RUNTIME_API FERRY_CUDA_API ferry_cuda_error

typedef struct {
#define DRIVER_CALL(name, version) PFN_##name##_v##version call_##name;
#include "cpu/runtime/calls.def"
#undef DRIVER_CALL
} ferry_runtime_calls;

/* For the legacy default stream, and for each thread's own. Filled by ferry_runtime_start. */
extern ferry_runtime_calls ferry_runtime_driver[2];
#define DRIVER(name) ferry_runtime_driver[FERRY_PER_THREAD].call_##name

/* As cudaRuntimeGetVersion gives it. */
extern const int ferry_runtime_version;

/* Loads and starts the driver, once. */
ferry_cuda_error ferry_runtime_start(void);

/* Also sees to it that the thread has a context: device 0's primary one, if it had none. */
ferry_cuda_error ferry_runtime_bind(void);

/* Keeps a failure for cudaGetLastError, and passes it on. Every entry point returns through it. */
ferry_cuda_error ferry_runtime_note(ferry_cuda_error error);

/* An entry point's result: that of `call`, made once the driver is STARTED, or once the thread is
 * BOUND to a context. */
#define STARTED(call) ferry_runtime_note(ferry_runtime_start() ?: (ferry_cuda_error)(call))
#define BOUND(call) ferry_runtime_note(ferry_runtime_bind() ?: (ferry_cuda_error)(call))

/* FORWARD(STARTED or BOUND, name, the driver's call, parameter types...) defines an entry point
 * that passes on its arguments as they are. */
#define FORWARD(when, name, call, ...)                                                             \
    RUNTIME_API name(EACH(PARAMETER, __VA_ARGS__))                                                 \
    {                                                                                              \
        return when(                                                                               \
            ferry_runtime_driver[FERRY_PER_THREAD].call_##call(EACH(ARGUMENT, __VA_ARGS__)));      \
    }
#define PARAMETER(type, name) __typeof__(type) name
#define ARGUMENT(type, name) name
#define EACH(form, ...) EACH_OF(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1)(form, __VA_ARGS__)
#define EACH_OF(a, b, c, d, e, f, g, h, count, ...) EACH_##count
#define EACH_1(form, type) form(type, a)
#define EACH_2(form, type, ...) form(type, b), EACH_1(form, __VA_ARGS__)
#define EACH_3(form, type, ...) form(type, c), EACH_2(form, __VA_ARGS__)
#define EACH_4(form, type, ...) form(type, d), EACH_3(form, __VA_ARGS__)
#define EACH_5(form, type, ...) form(type, e), EACH_4(form, __VA_ARGS__)
#define EACH_6(form, type, ...) form(type, f), EACH_5(form, __VA_ARGS__)
#define EACH_7(form, type, ...) form(type, g), EACH_6(form, __VA_ARGS__)
#define EACH_8(form, type, ...) form(type, h), EACH_7(form, __VA_ARGS__)

#define SUFFIXED(name, suffix) name##suffix

/* FORWARD for a call on a stream, in a file that is compiled once: defines name and name_ptsz. */
#define FORWARD_BOTH(name, call, ...)                                                              \
    RUNTIME_API name(EACH(PARAMETER, __VA_ARGS__))                                                 \
    {                                                                                              \
        return BOUND(ferry_runtime_driver[0].call_##call(EACH(ARGUMENT, __VA_ARGS__)));            \
    }                                                                                              \
    RUNTIME_API SUFFIXED(name, _ptsz)(EACH(PARAMETER, __VA_ARGS__))                                \
    {                                                                                              \
        return BOUND(ferry_runtime_driver[1].call_##call(EACH(ARGUMENT, __VA_ARGS__)));            \
    }

/* The rest expect a started driver, and do not note their failures. */

/* The primary context of `device`, which the runtime retains on first use. */
ferry_cuda_error ferry_runtime_context(int device, CUcontext *context);
/* The calling thread's device. */
int ferry_runtime_device(void);

/* Fills a cudaDeviceProp of CUDA `major`. */
ferry_cuda_error ferry_runtime_describe_device(void *properties, int device, int major);

/* The kernel that a __global__ function's host address, or a cudaKernel_t, stands for. */
ferry_cuda_error ferry_runtime_find_kernel(const void *function, CUkernel *kernel);
/* The inverse. */
const void *ferry_runtime_find_function(CUkernel kernel);

/* Where the bytes from `offset` to `offset + size` of a __device__ or __constant__ variable are on
 * the current device. `whole_size` may be NULL. */
ferry_cuda_error ferry_runtime_find_symbol(const void *symbol, size_t offset, size_t size,
                                           CUdeviceptr *address, size_t *whole_size);

ferry_cuda_error ferry_runtime_add_node(PLACE, const CUgraphEdgeData *edges,
                                        struct cudaGraphNodeParams *given);

size_t ferry_runtime_texel_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape);

/* What a kind of copy says of its two ends. It must take an array for device memory. */
ferry_cuda_error ferry_runtime_copy_types(enum cudaMemcpyKind kind, bool to_array, bool from_array,
                                          CUmemorytype *to, CUmemorytype *from);

/* The runtime's description of a copy, as the driver's. */
ferry_cuda_error ferry_runtime_convert_copy(const struct cudaMemcpy3DParms *given,
                                            CUDA_MEMCPY3D *copy);
/* The inverse. */
struct cudaMemcpy3DParms ferry_runtime_describe_copy(const CUDA_MEMCPY3D *copy);
struct cudaMemcpy3DParms ferry_runtime_rows(void *to, size_t to_pitch, const void *from,
                                            size_t from_pitch, size_t width, size_t height,
                                            enum cudaMemcpyKind kind);

#endif
