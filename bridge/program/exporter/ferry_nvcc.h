/* Included before each source that ferry-clang parses: what nvcc declares, as Clang needs it. */

/* Clang's pow(float, int) is a float, and nvcc's is a double. So Clang's get another name. */
#define pow __clang_pow
#include <__clang_cuda_math_forward_declares.h>
#undef pow
static __attribute__((device)) double pow(double, double);
static __attribute__((device)) float pow(float, float);
namespace std
{
using ::pow;
}

#define __CLANG_CUDA_CMATH_H__
#include <__clang_cuda_runtime_wrapper.h>
#undef __CLANG_CUDA_CMATH_H__
#define pow __clang_pow
#include <__clang_cuda_cmath.h>
#undef pow

#include <math.h>

/* nvcc gives these to the host too. */
#define FERRY_HOST_PAIR(result, first, second)                                                     \
    __host__ result min(first, second);                                                            \
    __host__ result max(first, second);
#define FERRY_HOST_PAIRS(narrow, wide)                                                             \
    FERRY_HOST_PAIR(narrow, narrow, narrow)                                                        \
    FERRY_HOST_PAIR(wide, narrow, wide)                                                            \
    FERRY_HOST_PAIR(wide, wide, narrow)                                                            \
    FERRY_HOST_PAIR(wide, wide, wide)
FERRY_HOST_PAIRS(int, unsigned)
FERRY_HOST_PAIRS(long, unsigned long)
FERRY_HOST_PAIRS(long long, unsigned long long)
FERRY_HOST_PAIRS(float, double)
#undef FERRY_HOST_PAIRS
#undef FERRY_HOST_PAIR

/* nvcc's built-in atomics. Each ends with an order and a scope. */
#define __NV_ATOMIC_RELAXED 0
#define __NV_ATOMIC_CONSUME 1
#define __NV_ATOMIC_ACQUIRE 2
#define __NV_ATOMIC_RELEASE 3
#define __NV_ATOMIC_ACQ_REL 4
#define __NV_ATOMIC_SEQ_CST 5
#define __NV_THREAD_SCOPE_THREAD 0
#define __NV_THREAD_SCOPE_BLOCK 1
#define __NV_THREAD_SCOPE_CLUSTER 2
#define __NV_THREAD_SCOPE_DEVICE 3
#define __NV_THREAD_SCOPE_SYSTEM 4
#define FERRY_ATOMIC(result, name, ...)                                                            \
    template <typename T>                                                                          \
    __device__ result __nv_atomic_##name(__VA_ARGS__, int, int = __NV_THREAD_SCOPE_SYSTEM);
FERRY_ATOMIC(T, load_n, T *)
FERRY_ATOMIC(void, store_n, T *, __remove_cv(T))
FERRY_ATOMIC(T, exchange_n, T *, __remove_cv(T))
FERRY_ATOMIC(T, fetch_add, T *, __remove_cv(T))
FERRY_ATOMIC(T, fetch_sub, T *, __remove_cv(T))
FERRY_ATOMIC(T, fetch_and, T *, __remove_cv(T))
FERRY_ATOMIC(T, fetch_or, T *, __remove_cv(T))
FERRY_ATOMIC(T, fetch_xor, T *, __remove_cv(T))
#undef FERRY_ATOMIC

/* cooperative_groups has clusters only for a compiler that says so. */
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

/* Clang has only the unsigned one. */
__device__ int __reduce_add_sync(unsigned, int);

/* Clang has no managed variables. To device code they are like any other. */
#undef __managed__
#define __managed__ __attribute__((device))

#define __nv_is_extended_device_lambda_closure_type(type) false
#define __nv_is_extended_host_device_lambda_closure_type(type) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(type) false

/* Only the program's own files see these four: main.cpp says why. */
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0

#define __FERRY__ 1
