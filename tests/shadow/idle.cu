// Launches that store only what is already there. `idle CASE...` runs those cases, each on fresh
// zeros, and prints a hash of all their memory.
#include "../cpu/expect.h"

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#define KERNEL extern "C" __global__
#define INDEX int(blockIdx.x * blockDim.x + threadIdx.x)

enum {
    N = 96,
    ROOM = 1 << 16
};

KERNEL void clear(float *u, int n)
{
    if (INDEX < n) {
        u[INDEX] = 0;
    }
}

KERNEL void twice(float *u, int n)
{
    if (INDEX < n) {
        u[INDEX] = u[INDEX] > 1e9f ? 0 : 2 * u[INDEX];
    }
}

KERNEL void start(float *u, int *age, int n)
{
    if (INDEX < n) {
        u[INDEX] = 1;
        age[INDEX] = 0;
    }
}

KERNEL void wall(float *u, int n)
{
    if (INDEX < n) {
        u[INDEX] = INDEX < 2 ? 0 : 1;
    }
}

KERNEL void scatter(float *u, const int *to, int n)
{
    if (INDEX < n) {
        u[INDEX + to[INDEX]] = 0;
    }
}

// Any other index would leave the buffer.
KERNEL void reset(float *u, int *to, int n)
{
    if (INDEX < n) {
        u[INDEX + to[INDEX] * (1 << 28)] = 0;
        to[INDEX] = 0;
    }
}

// With any other value it would never end.
KERNEL void await(int *flag)
{
    while (*(volatile int *)flag) {
    }
    *flag = 0;
}

KERNEL void add(float *u, const float *f, int n)
{
    if (INDEX < n) {
        u[INDEX] += f[INDEX];
    }
}

KERNEL void clamp(float *u, int n)
{
    if (INDEX < n && u[INDEX] < 0) {
        u[INDEX] = 0;
    }
}

struct Gas {
    int kind;
    float gamma;
};
__constant__ Gas gas;
__constant__ float weights[2] = {0.25f, 0.75f};

KERNEL void heat(float *u)
{
    u[INDEX] = gas.kind ? gas.gamma : 0;
}

KERNEL void weigh(float *u)
{
    u[INDEX] = weights[INDEX % 2];
}

__global__ void copy_row(float *u, float **rows)
{
    u[INDEX] = rows[0][INDEX];
}

// Half of the lanes are not in the mask.
KERNEL void outsider(int *u)
{
    u[INDEX] = 1 + __popc(__ballot_sync(0xffff, u[INDEX] == 0));
}

static std::vector<void *> buffers;

template <typename T> static T *zeros()
{
    T *buffer;
    MUST(cudaMalloc(&buffer, ROOM * 4));
    MUST(cudaMemset(buffer, 0, ROOM * 4));
    buffers.push_back(buffer);
    return buffer;
}

static void set_gas()
{
    Gas air = {1, 1.5f};
    MUST(cudaMemcpyToSymbol(gas, &air, sizeof air));
}

static float **one_row()
{
    float *row = zeros<float>(), **rows;
    MUST(cudaMemset(row, 0x3f, N * sizeof *row));
    MUST(cudaMalloc(&rows, sizeof row));
    MUST(cudaMemcpy(rows, &row, sizeof row, cudaMemcpyHostToDevice));
    return rows;
}

static float *managed()
{
    float *u;
    MUST(cudaMallocManaged(&u, ROOM * 4));
    std::fill(u, u + ROOM, 0.0f);
    buffers.push_back(u);
    return u;
}

static float *pinned()
{
    float *u;
    MUST(cudaMallocHost(&u, N * sizeof *u));
    std::fill(u, u + N, 0.0f);
    return u;
}

static const std::map<std::string, std::function<void()>> cases = {
    {"clear", [] { clear<<<4, 32>>>(zeros<float>(), N); }},
    {"clear-much", [] { clear<<<160, 32>>>(zeros<float>(), 5000); }},
    {"clear-managed", [] { clear<<<4, 32>>>(managed(), N); }},
    {"clear-pinned", [] { clear<<<4, 32>>>(pinned(), N); }},
    {"twice", [] { twice<<<4, 32>>>(zeros<float>(), N); }},
    {"start", [] { start<<<4, 32>>>(zeros<float>(), zeros<int>(), N); }},
    {"wall", [] { wall<<<4, 32>>>(zeros<float>(), N); }},
    {"scatter", [] { scatter<<<4, 32>>>(zeros<float>(), zeros<int>(), N); }},
    {"reset", [] { reset<<<4, 32>>>(zeros<float>(), zeros<int>(), N); }},
    {"await", [] { await<<<1, 1>>>(zeros<int>()); }},
    {"add", [] { add<<<4, 32>>>(zeros<float>(), zeros<float>(), N); }},
    {"clamp", [] { clamp<<<4, 32>>>(zeros<float>(), N); }},
    {"heat", [] { set_gas(), heat<<<1, 32>>>(zeros<float>()); }},
    {"weigh", [] { weigh<<<1, 32>>>(zeros<float>()); }},
    {"copy_row", [] { copy_row<<<1, 32>>>(zeros<float>(), one_row()); }},
    {"outsider", [] { outsider<<<1, 32>>>(zeros<int>()); }},
};

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        cases.at(argv[i])();
        MUST(cudaGetLastError());
    }
    MUST(cudaDeviceSynchronize());
    uint64_t hash = 0;
    for (void *buffer : buffers) {
        std::vector<uint32_t> words(ROOM);
        MUST(cudaMemcpy(words.data(), buffer, ROOM * 4, cudaMemcpyDeviceToHost));
        for (uint32_t word : words) {
            hash = (hash ^ word) * 0x100000001b3 + 1;
        }
    }
    printf("hash %016llx\n", (unsigned long long)hash);
}
