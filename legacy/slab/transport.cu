#include "../common/gpu.cuh"
#include "kernels.cuh"

#include <numeric>

struct Packets::Arrays {
    curandState *states;
    float *depth;
    __half *mu, *weight;
    float *reflected, *transmitted, *inside; // of each block
};

Packets::Packets(int first, int count, unsigned long long seed) : count(count)
{
    choose_gpu();
    const dim3 grid = cover(BLOCK, count);
    on_gpu = new Arrays{device_zeros<curandState>(count), device_zeros<float>(count),
                        device_zeros<__half>(count),      device_zeros<__half>(count),
                        device_zeros<float>(grid.x),      device_zeros<float>(grid.x),
                        device_zeros<float>(grid.x)};
    emit<<<grid, BLOCK>>>(on_gpu->states, on_gpu->depth, on_gpu->mu, on_gpu->weight, seed, first,
                          count);
    CUDA(cudaGetLastError());
}

Packets::~Packets()
{
    const Arrays &a = *on_gpu;
    for (void *array : std::initializer_list<void *>{a.states, a.depth, a.mu, a.weight, a.reflected,
                                                     a.transmitted, a.inside}) {
        cudaFree(array);
    }
    delete on_gpu;
}

static double total(const float *of_blocks, size_t blocks)
{
    const std::vector<float> sums = download(of_blocks, blocks);
    return std::accumulate(sums.begin(), sums.end(), 0.0);
}

Tally Packets::advance(Medium medium, int collisions)
{
    const Arrays &a = *on_gpu;
    const dim3 grid = cover(BLOCK, count);
    fly<<<grid, BLOCK>>>(a.states, a.depth, a.mu, a.weight, medium, collisions, count);
    count_escapes<<<grid, BLOCK>>>(a.depth, a.weight, medium.thickness, a.reflected, a.transmitted,
                                   count);
    comb<<<grid, BLOCK>>>(a.states, a.depth, a.mu, a.weight, medium.thickness, a.inside, count);
    CUDA(cudaGetLastError());
    return {total(a.reflected, grid.x), total(a.transmitted, grid.x), total(a.inside, grid.x)};
}
