// Uses the runtime API as ordinary codes do. The argument names one case, which checks itself.
#include "expect.h"

#include <cassert>
#include <cooperative_groups.h>
#include <cstring>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

struct Case {
    const char *name;
    void (*run)();
    const Case *next;
    Case(const char *name, void (*run)(), const Case *&list) : name(name), run(run), next(list)
    {
        list = this;
    }
};
static const Case *cases;

#define CASE(name)                                                                                 \
    static void name();                                                                            \
    static Case case_##name(#name, name, cases);                                                   \
    static void name()

constexpr int n = 64;

__constant__ int factors[4] = {1, 2, 3, 4};
__device__ int total;

// Applied in turn, these give a different result for each order.
__global__ void append_digit(int *values, int digit)
{
    values[threadIdx.x] = values[threadIdx.x] * 10 + digit;
}

__global__ void sum_factors()
{
    total += factors[0] + factors[1] + factors[2] + factors[3];
}

__global__ void __launch_bounds__(128) reverse(int *values)
{
    extern __shared__ int staged[];
    staged[threadIdx.x] = threadIdx.x;
    __syncthreads();
    values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void read_neighbour(int *values)
{
    values[blockIdx.x] = blockIdx.x + 1;
    cooperative_groups::this_grid().sync();
    values[gridDim.x + blockIdx.x] = values[(blockIdx.x + 1) % gridDim.x];
}

__global__ void insist(int value)
{
    printf("value %d\n", value);
    assert(value == 1);
}

static int *zeros()
{
    int *values;
    MUST(cudaMalloc(&values, n * sizeof(int)));
    MUST(cudaMemset(values, 0, n * sizeof(int)));
    MUST(cudaDeviceSynchronize());
    return values;
}

static int fetch(const int *value)
{
    int copy;
    MUST(cudaDeviceSynchronize());
    MUST(cudaMemcpy(&copy, value, sizeof copy, cudaMemcpyDeviceToHost));
    return copy;
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    MUST(cudaStreamCreate(&stream));
    return stream;
}

static cudaEvent_t new_event()
{
    cudaEvent_t event;
    MUST(cudaEventCreate(&event));
    return event;
}

static cudaMemoryType type_of(const void *pointer)
{
    cudaPointerAttributes about;
    MUST(cudaPointerGetAttributes(&about, pointer));
    return about.type;
}

CASE(memory_kinds)
{
    alignas(4096) static int own[1024];
    int *pinned, *managed, *pooled, *mapped;
    EXPECT(type_of(own), cudaMemoryTypeUnregistered);
    MUST(cudaMallocHost(&pinned, sizeof own));
    MUST(cudaMallocManaged(&managed, sizeof own));
    MUST(cudaMallocAsync(&pooled, sizeof own, 0));
    MUST(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
    MUST(cudaHostGetDevicePointer(&mapped, own, 0));
    EXPECT(type_of(own), cudaMemoryTypeHost);
    EXPECT(type_of(pinned + 1), cudaMemoryTypeHost);
    EXPECT(type_of(managed), cudaMemoryTypeManaged);
    EXPECT(type_of(pooled), cudaMemoryTypeDevice);
    pinned[0] = 1, managed[0] = 2, own[0] = 3;
#if CUDART_VERSION >= 13000
    cudaMemLocation device = {cudaMemLocationTypeDevice, 0};
    MUST(cudaMemPrefetchAsync(managed, sizeof own, device, 0, 0));
#else
    int device = 0;
    MUST(cudaMemPrefetchAsync(managed, sizeof own, device, 0));
#endif
    MUST(cudaMemAdvise(managed, sizeof own, cudaMemAdviseSetPreferredLocation, device));
    MUST(cudaMemcpyAsync(pooled, managed, sizeof(int), cudaMemcpyDefault, 0));
    for (int *values : {pinned, managed, mapped, pooled}) {
        append_digit<<<1, 1>>>(values, 7);
    }
    EXPECT(fetch(pooled), 27);
    EXPECT(pinned[0] * 10000 + managed[0] * 100 + own[0], 172737);
    MUST(cudaFreeHost(pinned));
    MUST(cudaFree(managed));
    MUST(cudaFreeAsync(pooled, 0));
    MUST(cudaHostUnregister(own));
    EXPECT(cudaHostUnregister(own), cudaErrorHostMemoryNotRegistered);
}

static uint64_t pool_count(cudaMemPool_t pool, cudaMemPoolAttr attribute)
{
    uint64_t bytes;
    MUST(cudaStreamSynchronize(0));
    MUST(cudaMemPoolGetAttribute(pool, attribute, &bytes));
    return bytes;
}

CASE(pools)
{
    constexpr size_t size = 1 << 20;
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned};
    properties.location = {cudaMemLocationTypeDevice, 0};
    cudaMemPool_t first, own, current;
    int *values, *more, reuse = 0;
    MUST(cudaDeviceGetDefaultMemPool(&first, 0));
    MUST(cudaMemPoolCreate(&own, &properties));
    MUST(cudaMemPoolSetAttribute(own, cudaMemPoolReuseAllowOpportunistic, &reuse));
    MUST(cudaMemPoolGetAttribute(first, cudaMemPoolReuseAllowOpportunistic, &reuse));
    EXPECT(reuse, 1);
    MUST(cudaMemPoolGetAttribute(own, cudaMemPoolReuseAllowOpportunistic, &reuse));
    EXPECT(reuse, 0);
    cudaMemAccessFlags access;
    MUST(cudaMemPoolGetAccess(&access, own, &properties.location));
    EXPECT(access, cudaMemAccessFlagsProtReadWrite);

    MUST(cudaMallocFromPoolAsync(&values, size, own, 0));
    MUST(cudaDeviceSetMemPool(0, own));
    MUST(cudaMallocAsync(&more, 2 * size, 0));
    MUST(cudaFreeAsync(more, 0));
    EXPECT(pool_count(own, cudaMemPoolAttrUsedMemCurrent), size);
    EXPECT(pool_count(own, cudaMemPoolAttrUsedMemHigh), 3 * size);
    EXPECT(pool_count(first, cudaMemPoolAttrUsedMemHigh), 0);

    EXPECT(cudaMemPoolDestroy(first), cudaErrorInvalidValue);
    MUST(cudaMemPoolDestroy(own));
    MUST(cudaDeviceGetMemPool(&current, 0));
    EXPECT(current == first, true);
    MUST(cudaMemsetAsync(values, 0, size, 0));
    append_digit<<<1, n>>>(values, 4);
    EXPECT(fetch(values), 4);
    MUST(cudaFree(values));
}

CASE(pitched_copies)
{
    char source[3][4][5], copy[3][4][5];
    for (int i = 0; i < 60; i++) {
        source[i / 20][i / 5 % 4][i % 5] = i;
    }
    cudaPitchedPtr box;
    cudaExtent whole = make_cudaExtent(5, 4, 3);
    MUST(cudaMalloc3D(&box, whole));
    EXPECT(box.pitch > 5, true);
    MUST(cudaMemset3D(box, 99, whole));
    cudaMemcpy3DParms part = {};
    part.srcPtr = make_cudaPitchedPtr(source, 5, 5, 4);
    part.srcPos = make_cudaPos(1, 2, 1);
    part.dstPtr = box;
    part.dstPos = make_cudaPos(2, 1, 0);
    part.extent = make_cudaExtent(3, 2, 2);
    part.kind = cudaMemcpyHostToDevice;
    MUST(cudaMemcpy3D(&part));
    MUST(cudaMemset2D(box.ptr, box.pitch, 88, 1, 2));
    MUST(cudaMemcpy2D(copy, 5, box.ptr, box.pitch, 5, 12, cudaMemcpyDeviceToHost));
    for (int i = 0; i < 60; i++) {
        int x = i % 5, y = i / 5 % 4, z = i / 20;
        bool copied = x >= 2 && y >= 1 && y < 3 && z < 2;
        EXPECT(copy[z][y][x], copied ? source[z + 1][y + 1][x - 1] : i == 0 || i == 5 ? 88 : 99);
    }
    EXPECT(cudaMemcpy2D(copy, 4, box.ptr, box.pitch, 5, 2, cudaMemcpyDeviceToHost),
           cudaErrorInvalidPitchValue);
    cudaMemcpy3DPeerParms between = {};
    between.srcPtr = between.dstPtr = box;
    between.srcPos = part.dstPos;
    between.dstPos = make_cudaPos(0, 0, 2);
    between.extent = make_cudaExtent(3, 2, 1);
    MUST(cudaMemcpy3DPeer(&between));
    MUST(cudaMemcpy2D(copy, 5, box.ptr, box.pitch, 5, 12, cudaMemcpyDeviceToHost));
    EXPECT(copy[2][1][2], source[1][3][3]);
    EXPECT(copy[2][1][3], 99);
}

CASE(symbols)
{
    int value = 100, *address;
    size_t size;
    MUST(cudaMemcpyToSymbol(factors, &value, sizeof value, sizeof(int)));
    sum_factors<<<1, 1>>>();
    MUST(cudaMemcpyFromSymbol(&value, total, sizeof value));
    EXPECT(value, 108);
    MUST(cudaGetSymbolAddress((void **)&address, total));
    EXPECT(fetch(address), 108);
    MUST(cudaGetSymbolSize(&size, factors));
    EXPECT(size, sizeof factors);
    EXPECT(cudaMemcpyToSymbol(factors, &value, sizeof value, sizeof factors),
           cudaErrorInvalidValue);
    EXPECT(cudaGetSymbolSize(&size, value), cudaErrorInvalidSymbol);
}

CASE(reset)
{
    int value;
    sum_factors<<<1, 1>>>();
    MUST(cudaDeviceReset());
    sum_factors<<<1, 1>>>();
    MUST(cudaMemcpyFromSymbol(&value, total, sizeof value));
    EXPECT(value, 10);
}

CASE(bad_arguments)
{
    int *values = zeros(), host[2 * n];
    void *vast;
    EXPECT(cudaMalloc(&vast, size_t(1) << 50), cudaErrorMemoryAllocation);
    EXPECT(cudaPeekAtLastError(), cudaErrorMemoryAllocation);
    EXPECT(cudaGetLastError(), cudaErrorMemoryAllocation);
    MUST(cudaGetLastError());
    EXPECT(cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    EXPECT(cudaMemset(values, 0, sizeof host), cudaErrorInvalidValue);
    EXPECT(cudaMemcpy(host, values, 4, cudaMemcpyKind(7)), cudaErrorInvalidMemcpyDirection);
    EXPECT(cudaFree(values + 1), cudaErrorInvalidValue);
    EXPECT(cudaSetDevice(99), cudaErrorInvalidDevice);
    for (dim3 block : {dim3(0), dim3(1025), dim3(32, 33), dim3(1, 1, 65)}) {
        cudaGetLastError();
        append_digit<<<1, block>>>(values, 1);
        cudaError_t error = cudaGetLastError();
        EXPECT(error == cudaErrorInvalidConfiguration || error == cudaErrorInvalidValue, true);
    }
    EXPECT(fetch(values), 0);
    MUST(cudaFree(nullptr));
    MUST(strcmp(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation"));
    MUST(strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));
}

CASE(wild_address)
{
    int *values = zeros(), value;
    append_digit<<<1, n>>>((int *)0x1000, 1);
    EXPECT(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EXPECT(cudaGetLastError(), cudaErrorIllegalAddress);
    EXPECT(cudaMemcpy(&value, values, sizeof value, cudaMemcpyDeviceToHost),
           cudaErrorIllegalAddress);
    EXPECT(cudaMalloc(&values, 4), cudaErrorIllegalAddress);
}

CASE(failed_assert)
{
    insist<<<1, 1>>>(1);
    MUST(cudaDeviceSynchronize());
    insist<<<1, 1>>>(2);
    EXPECT(cudaDeviceSynchronize(), cudaErrorAssert);
}

CASE(properties)
{
    cudaDeviceProp about;
    MUST(cudaGetDeviceProperties(&about, 0));
    const struct {
        size_t property;
        cudaDeviceAttr attribute;
    } pairs[] = {
        {about.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock},
        {size_t(about.warpSize), cudaDevAttrWarpSize},
        {size_t(about.maxGridSize[2]), cudaDevAttrMaxGridDimZ},
        {about.totalConstMem, cudaDevAttrTotalConstantMemory},
        {size_t(about.major), cudaDevAttrComputeCapabilityMajor},
        {size_t(about.multiProcessorCount), cudaDevAttrMultiProcessorCount},
        {about.surfaceAlignment, cudaDevAttrSurfaceAlignment},
        {size_t(about.pciBusID), cudaDevAttrPciBusId},
        {size_t(about.memoryBusWidth), cudaDevAttrGlobalMemoryBusWidth},
        {size_t(about.maxThreadsPerMultiProcessor), cudaDevAttrMaxThreadsPerMultiProcessor},
        {about.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor},
        {size_t(about.cooperativeLaunch), cudaDevAttrCooperativeLaunch},
        {about.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin},
        {size_t(about.maxBlocksPerMultiProcessor), cudaDevAttrMaxBlocksPerMultiprocessor},
        {about.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock},
        {size_t(about.memoryPoolsSupported), cudaDevAttrMemoryPoolsSupported},
    };
    for (auto pair : pairs) {
        int value;
        MUST(cudaDeviceGetAttribute(&value, pair.attribute, 0));
        EXPECT(pair.property, value);
        EXPECT(value > 0 || pair.attribute == cudaDevAttrPciBusId ? 0 : pair.attribute, 0);
    }
    size_t available, whole;
    MUST(cudaMemGetInfo(&available, &whole));
    EXPECT(whole, about.totalGlobalMem);
}

CASE(kernel_attributes)
{
    constexpr int large = 60 * 1024;
    int *values = zeros(), grid, block, resident;
    cudaFuncAttributes about;
    MUST(cudaFuncGetAttributes(&about, reverse));
    EXPECT(about.maxThreadsPerBlock, 128);
    MUST(cudaOccupancyMaxPotentialBlockSize(&grid, &block, reverse));
    EXPECT(block, 128);
    reverse<<<1, n, large>>>(values);
    EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
    MUST(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, large));
    MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, reverse, n, large));
    EXPECT(resident >= 1 && resident <= 3, true);
    reverse<<<1, n, large>>>(values);
    EXPECT(fetch(values), n - 1);
}

CASE(launch_forms)
{
    int *values = zeros(), *more = zeros(), digit = 1;
    void *arguments[] = {&values, &digit};
    MUST(cudaLaunchKernel((void *)append_digit, 1, n, arguments));
    cudaLaunchConfig_t config = {1, n};
    MUST(cudaLaunchKernelEx(&config, append_digit, values, 2));
    append_digit<<<1, n>>>(values, (append_digit<<<1, 1>>>(values, 3), 4));
    EXPECT(fetch(values), 1234);
    EXPECT(fetch(values + n - 1), 124);
    arguments[0] = &more;
    MUST(cudaLaunchCooperativeKernel((void *)read_neighbour, 8, 1, arguments));
    EXPECT(fetch(more + 8), 2);
    EXPECT(fetch(more + 15), 1);
    EXPECT(cudaLaunchCooperativeKernel((void *)read_neighbour, 1 << 20, 1, arguments),
           cudaErrorCooperativeLaunchTooLarge);
}

CASE(streams_and_events)
{
    int *values;
    MUST(cudaMallocHost(&values, sizeof(int)));
    *values = 0;
    cudaStream_t first = new_stream(), second = new_stream();
    cudaEvent_t start = new_event(), end = new_event();
    float milliseconds;
    MUST(cudaEventRecord(start, first));
    EXPECT(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorInvalidResourceHandle);
    append_digit<<<1, 1, 0, first>>>(values, 1);
    MUST(cudaLaunchHostFunc(
        first, [](void *value) { *(int *)value += 4; }, values));
    MUST(cudaEventRecord(end, first));
    MUST(cudaStreamWaitEvent(second, end));
    append_digit<<<1, 1, 0, second>>>(values, 2);
    MUST(cudaStreamSynchronize(second));
    EXPECT(*values, 52);
    MUST(cudaEventElapsedTime(&milliseconds, start, end));
    EXPECT(milliseconds > 0, true);
    MUST(cudaStreamQuery(first));
    MUST(cudaStreamDestroy(first));
    MUST(cudaEventDestroy(end));
}

CASE(stream_attributes)
{
    int *values = zeros();
    cudaDeviceProp about;
    MUST(cudaGetDeviceProperties(&about, 0));
    MUST(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, about.persistingL2CacheMaxSize));
    cudaStream_t first = new_stream(), second = new_stream();
    cudaStreamAttrValue given = {}, held = {};
    given.accessPolicyWindow = {values, n * sizeof(int), 1, cudaAccessPropertyPersisting,
                                cudaAccessPropertyStreaming};
    MUST(cudaStreamSetAttribute(first, cudaStreamAttributeAccessPolicyWindow, &given));
    MUST(cudaStreamCopyAttributes(second, first));
    MUST(cudaStreamGetAttribute(second, cudaStreamAttributeAccessPolicyWindow, &held));
    EXPECT(held.accessPolicyWindow.hitProp, cudaAccessPropertyPersisting);
    append_digit<<<1, n, 0, second>>>(values, 6);
    EXPECT(fetch(values), 6);
    MUST(cudaCtxResetPersistingL2Cache());
    MUST(cudaStreamCreateWithPriority(&first, 0, -1));
    MUST(cudaStreamGetAttribute(first, cudaStreamAttributePriority, &held));
    EXPECT(held.priority, -1);
}

#include "runtime_arrays.cuh"
#include "runtime_graphs.cuh"

CASE(host_threads)
{
    std::thread threads[4];
    for (int i = 0; i < 4; i++) {
        threads[i] = std::thread([i] {
            for (int round = 0; round < 20; round++) {
                int *values = zeros();
                append_digit<<<1, n>>>(values, i);
                append_digit<<<1, n>>>(values, i);
                EXPECT(fetch(values), 11 * i);
                MUST(cudaFree(values));
            }
        });
    }
    for (auto &thread : threads) {
        thread.join();
    }
}

static void expect_in_child(cudaError_t error)
{
    if (fork() == 0) {
        void *memory;
        _exit(cudaMalloc(&memory, 4) != error);
    }
    int status;
    wait(&status);
    MUST(status);
}

CASE(forks)
{
    expect_in_child(cudaSuccess);
    zeros();
    expect_in_child(cudaErrorInitializationError);
}

CASE(two_devices)
{
    int count, value = 100, *values[2];
    MUST(cudaGetDeviceCount(&count));
    if (count < 2) {
        exit(77);
    }
    cudaDeviceProp about[2];
    for (int device : {0, 1}) {
        MUST(cudaSetDevice(device));
        MUST(cudaGetDeviceProperties(&about[device], device));
        values[device] = zeros();
        append_digit<<<1, n>>>(values[device], device + 1);
        MUST(cudaDeviceSynchronize());
    }
    EXPECT(memcmp(&about[0].uuid, &about[1].uuid, sizeof about[0].uuid) != 0, true);
    MUST(cudaMemcpyToSymbol(factors, &value, sizeof value));
    int peers, supported;
    MUST(cudaDeviceCanAccessPeer(&peers, 0, 1));
    MUST(cudaDeviceGetP2PAttribute(&supported, cudaDevP2PAttrAccessSupported, 0, 1));
    EXPECT(supported, peers);
    MUST(cudaMemcpyPeer(values[1], 1, values[0], 0, sizeof(int)));
    EXPECT(fetch(values[1]) * 10 + fetch(values[1] + 1), 12);
    MUST(cudaSetDevice(0));
    MUST(cudaMemcpyFromSymbol(&value, factors, sizeof value));
    EXPECT(value, 1);
    cudaPointerAttributes pointer;
    MUST(cudaPointerGetAttributes(&pointer, values[1]));
    EXPECT(pointer.device, 1);
}

// Each thread keeps a block of the heap, and tries for one that is larger than all of it.
__global__ void take_blocks(int **blocks)
{
    blocks[threadIdx.x] = new int[3]{0, 0, int(threadIdx.x)};
    blocks[n + threadIdx.x] = (int *)malloc(1 << 30);
}

__global__ void give_blocks(int **blocks, int *values)
{
    values[threadIdx.x] = blocks[threadIdx.x][2] + (blocks[n + threadIdx.x] != nullptr);
    delete[] blocks[threadIdx.x];
}

// Takes far more than the heap has, a piece at a time.
__global__ void churn(int *failures, int **last)
{
    for (int i = 0; i < 100; i++) {
        *last = (int *)malloc(1 << 20);
        *failures += !*last;
        free(*(int *volatile *)last);
    }
}

CASE(device_heap)
{
    int **blocks, *values = zeros(), value;
    MUST(cudaMallocManaged(&blocks, 2 * n * sizeof *blocks));
    take_blocks<<<1, n>>>(blocks);
    MUST(cudaDeviceSynchronize());
    EXPECT(cudaMemcpy(&value, blocks[0], sizeof value, cudaMemcpyDeviceToHost),
           cudaErrorInvalidValue);
    give_blocks<<<1, n>>>(blocks, values);
    churn<<<1, 1>>>(values, blocks);
    for (int i = 0; i < n; i++) {
        EXPECT(fetch(values + i), i);
    }
}

CASE(pageable_memory)
{
    int coherent, values[n] = {4};
    MUST(cudaDeviceGetAttribute(&coherent, cudaDevAttrPageableMemoryAccess, 0));
    append_digit<<<1, n>>>(values, 2);
    EXPECT(cudaDeviceSynchronize(), coherent ? cudaSuccess : cudaErrorIllegalAddress);
    EXPECT(values[0], coherent ? 42 : 4);
    printf("coherent %d\n", coherent);
    static const int read_only = 7;
    append_digit<<<1, 1>>>(const_cast<int *>(&read_only), 2);
    EXPECT(cudaDeviceSynchronize() != cudaSuccess, true);
}

// It ignores the result, as careless programs do.
CASE(lacking_call)
{
    cudaIpcMemHandle_t handle;
    cudaIpcGetMemHandle(&handle, zeros());
}

int main(int argc, char **argv)
{
    for (const Case *candidate = cases; candidate && argc == 2; candidate = candidate->next) {
        if (strcmp(candidate->name, argv[1]) == 0) {
            candidate->run();
            puts("finished");
            return 0;
        }
    }
    fputs("usage: runtime_api CASE\n", stderr);
    return 2;
}
