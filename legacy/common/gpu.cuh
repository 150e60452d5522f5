// Error checks, launch shapes and memory for the CUDA runtime.
#ifndef COMMON_GPU_CUH
#define COMMON_GPU_CUH

#include "job.h"

#include <vector>

#define CUDA(call) check_cuda(call, #call)

inline void check_cuda(cudaError_t error, const char *call)
{
    if (error != cudaSuccess) {
        die("%s: %s", call, cudaGetErrorString(error));
    }
}

// Ranks share the GPUs of their node when there are too few. Collective.
inline void choose_gpu()
{
    MPI_Comm node;
    int rank_on_node, gpus = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node);
    MPI_Comm_free(&node);
    CUDA(cudaGetDeviceCount(&gpus));
    CUDA(cudaSetDevice(rank_on_node % gpus));
}

// The grid that has a thread for each of nx * ny * nz things.
inline dim3 cover(dim3 threads, int nx, int ny = 1, int nz = 1)
{
    return dim3((nx + threads.x - 1) / threads.x, (ny + threads.y - 1) / threads.y,
                (nz + threads.z - 1) / threads.z);
}

template <typename T> T *device_zeros(size_t count)
{
    T *array;
    CUDA(cudaMalloc(&array, count * sizeof(T)));
    CUDA(cudaMemset(array, 0, count * sizeof(T)));
    return array;
}

template <typename T> std::vector<T> download(const T *array, size_t count)
{
    std::vector<T> values(count);
    CUDA(cudaMemcpy(values.data(), array, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
}

template <typename T> void upload(T *array, const std::vector<T> &values)
{
    CUDA(cudaMemcpy(array, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
}

#endif
