// What the programs from hide.sh are made of.
#pragma once
#include "../cpu/expect.h"

#include <cstdint>
#include <cstring>
#include <cuda.h>
#include <vector>

#pragma pack(push, 4)
struct Packed {
    int tag;
    uint64_t word;
};
#pragma pack(pop)

struct Halves {
    uint32_t high, tag, low;
};

__device__ inline uint64_t join_bytes(const uint8_t *bytes)
{
    uint64_t word = 0;
    for (int i = 0; i < 8; i++) {
        word |= uint64_t(bytes[i]) << 8 * i;
    }
    return word;
}

__device__ inline uint64_t through_shared(uint64_t word)
{
    __shared__ uint64_t passed;
    if (threadIdx.x == 0) {
        passed = word;
    }
    __syncthreads();
    return passed;
}

template <typename T> __device__ __noinline__ void add_apart(T *place)
{
    *place += 3;
}

__device__ double arena[8192];

// Only a kernel can reach the device's heap, so all memory is set and read by these.
__global__ void take_from_heap(uint64_t *address, size_t bytes)
{
    *address = (uint64_t)malloc(bytes);
}

template <typename T> __global__ void fill(T *buffer, int count)
{
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        buffer[i] = T(i % 100);
    }
}

__global__ void add_to_hash(unsigned *hash, const unsigned *words, int count, unsigned salt)
{
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        atomicAdd(hash, (words[i] ^ words[i] >> 15) * (2 * (i + salt) + 1));
    }
}

template <typename T> T *upload(const std::vector<T> &host)
{
    T *buffer;
    MUST(cudaMalloc(&buffer, host.size() * sizeof(T)));
    MUST(cudaMemcpy(buffer, host.data(), host.size() * sizeof(T), cudaMemcpyDefault));
    return buffer;
}

template <typename T> T download(const T *value)
{
    T host;
    MUST(cudaMemcpy(&host, value, sizeof host, cudaMemcpyDefault));
    return host;
}

inline double as_double(uint64_t word)
{
    double number;
    memcpy(&number, &word, sizeof word);
    return number;
}

inline const uint8_t *misaligned(uint64_t word)
{
    std::vector<uint8_t> bytes(24);
    memcpy(&bytes[3], &word, sizeof word);
    return upload(bytes) + 3;
}

inline int set(const uint64_t &symbol, uint64_t word)
{
    MUST(cudaMemcpyToSymbol(symbol, &word, sizeof word));
    return 0;
}

// An array that begins in one mapping and ends in the next.
inline void *across_mappings(size_t bytes)
{
    CUmemAllocationProp kind = {};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t part;
    CUdeviceptr base;
    EXPECT(cuMemGetAllocationGranularity(&part, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM), 0);
    EXPECT(cuMemAddressReserve(&base, 2 * part, 0, 0, 0), 0);
    for (CUdeviceptr at : {base, base + part}) {
        CUmemGenericAllocationHandle memory;
        EXPECT(cuMemCreate(&memory, part, &kind, 0), 0);
        EXPECT(cuMemMap(at, part, 0, memory, 0), 0);
    }
    EXPECT(cuMemSetAccess(base, 2 * part, &access, 1), 0);
    return (void *)(base + part - bytes / 16 * 8);
}

enum Memory {
    device,
    managed,
    pinned,
    pooled,
    heap,
    mapped,
    variable,
    pageable // or pinned, where the GPU cannot reach that
};

inline void *allocate(Memory memory, size_t bytes)
{
    static size_t arena_used;
    void *buffer;
    int coherent;
    MUST(cudaDeviceGetAttribute(&coherent, cudaDevAttrPageableMemoryAccess, 0));
    switch (memory == pageable && !coherent ? pinned : memory) {
    case device:
        MUST(cudaMalloc(&buffer, bytes));
        return buffer;
    case managed:
        MUST(cudaMallocManaged(&buffer, bytes));
        return buffer;
    case pinned:
        MUST(cudaMallocHost(&buffer, bytes));
        return buffer;
    case pooled:
        MUST(cudaMallocAsync(&buffer, bytes, 0));
        return buffer;
    case heap: {
        uint64_t *address = upload<uint64_t>({0});
        take_from_heap<<<1, 1>>>(address, bytes);
        return (void *)download(address);
    }
    case mapped:
        return across_mappings(bytes);
    case variable:
        MUST(cudaGetSymbolAddress(&buffer, arena));
        arena_used += (bytes + 7) / 8;
        return (double *)buffer + sizeof arena / 8 - arena_used;
    default:
        return malloc(bytes);
    }
}

static std::vector<std::pair<unsigned *, int>> hidden;

template <typename T> uint64_t hide(Memory memory, int count)
{
    T *buffer = (T *)allocate(memory, count * sizeof(T));
    fill<<<1, 64>>>(buffer, count);
    hidden.push_back({(unsigned *)buffer, count * sizeof(T) / 4});
    return (uint64_t)buffer;
}

inline int print_hash()
{
    unsigned *hash = upload<unsigned>({0});
    for (size_t i = 0; i < hidden.size(); i++) {
        add_to_hash<<<1, 64>>>(hash, hidden[i].first, hidden[i].second, 10007 * i);
    }
    MUST(cudaGetLastError());
    printf("hash %08x\n", download(hash));
    return 0;
}
