// What the programs in this folder share on the host.
#ifndef HOPPER_HOST_CUH
#define HOPPER_HOST_CUH

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define MUST(call) must(call, #call)

inline void must(cudaError_t error, const char *call)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", call, cudaGetErrorName(error));
        exit(1);
    }
}

// Element i is from 0 to 999, or a seventh of that, whose sums depend on their order.
template <typename T> T *numbers(int n)
{
    std::vector<T> values(n);
    for (int i = 0; i < n; i++) {
        values[i] = T(i * 7919u % 1000) / (T(0.5) ? T(7) : T(1));
    }
    T *data;
    MUST(cudaMalloc(&data, n * sizeof(T)));
    MUST(cudaMemcpy(data, values.data(), n * sizeof(T), cudaMemcpyHostToDevice));
    return data;
}

template <typename T> void print_hash(const T *data, int n)
{
    std::vector<unsigned char> bytes(n * sizeof(T));
    MUST(cudaGetLastError());
    MUST(cudaDeviceSynchronize());
    MUST(cudaMemcpy(bytes.data(), data, bytes.size(), cudaMemcpyDeviceToHost));
    unsigned hash = 2166136261u;
    for (unsigned char byte : bytes) {
        hash = (hash ^ byte) * 16777619u;
    }
    printf("hash %u\n", hash);
}

template <typename F> void launch_as_graph(F enqueue)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    MUST(cudaStreamCreate(&stream));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    enqueue(stream);
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&executable, graph));
    MUST(cudaGraphLaunch(executable, stream));
}

struct Case {
    const char *name;
    void (*run)();
};

template <size_t N> int run_cases(const Case (&cases)[N], int argc, char **argv)
{
    int ran = 0;
    for (int i = 1; i < argc; i++) {
        for (const Case &each : cases) {
            if (!strcmp(argv[i], each.name)) {
                each.run();
                ran++;
            }
        }
    }
    return ran == 0 || ran != argc - 1;
}

#endif
