// A CUDA runtime program that launches in the way that its argument names, then prints the mean of
// its buffer. Like many legacy codes, it ignores the errors of its launches.
#include "kernels.cuh"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static int n = 256;
static const dim3 blocks(4), threads(64);
static float *out, *in;
__device__ float variable[256];

static void must(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "runtime_app: %s\n", cudaGetErrorName(error));
        exit(3);
    }
}

static float *filled(float *buffer, float value)
{
    std::vector<float> host(n, value);
    must(cudaMemcpy(buffer, host.data(), n * sizeof(float), cudaMemcpyDefault));
    must(cudaStreamSynchronize(0));
    return buffer;
}

static float *allocate(float value)
{
    float *buffer;
    must(cudaMalloc(&buffer, n * sizeof(float)));
    return filled(buffer, value);
}

static void set_up()
{
    out = allocate(0);
    in = allocate(1);
}

static void report(const float *buffer)
{
    std::vector<float> host(n);
    cudaDeviceSynchronize();
    cudaMemcpy(host.data(), buffer, n * sizeof(float), cudaMemcpyDefault);
    double sum = 0;
    for (float value : host) {
        sum += value;
    }
    printf("mean %g\n", sum / n);
    fflush(stdout);
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    must(cudaStreamCreate(&stream));
    return stream;
}

static void launch(cudaStream_t stream = 0)
{
    bump<<<blocks, threads, 0, stream>>>(out, in, n);
}

template <typename Body> static cudaGraph_t capture(cudaStream_t stream, Body body)
{
    cudaGraph_t graph;
    must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    body();
    must(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t exec;
    must(cudaGraphInstantiate(&exec, graph, 0));
    return exec;
}

static void replay(cudaGraphExec_t exec, int times = 1)
{
    for (int i = 0; i < times; i++) {
        must(cudaGraphLaunch(exec, 0));
    }
    must(cudaDeviceSynchronize());
}

static void *arguments[] = {&out, &in, &n};

static cudaKernelNodeParams node_launch()
{
    return {(void *)bump, blocks, threads, 0, arguments, nullptr};
}

static cudaGraph_t explicit_graph(cudaGraphNode_t *node)
{
    cudaGraph_t graph;
    cudaKernelNodeParams params = node_launch();
    must(cudaGraphCreate(&graph, 0));
    must(cudaGraphAddKernelNode(node, graph, nullptr, 0, &params));
    return graph;
}

static void in_child(void (*body)())
{
    pid_t child = fork();
    if (child == 0) {
        body();
        exit(0);
    }
    int status;
    waitpid(child, &status, 0);
    printf("child %d\n", status);
    fflush(stdout);
}

#define WAY(name)                                                                                  \
    static void name();                                                                            \
    static bool name##_listed = (ways[#name] = name);                                              \
    static void name()
static std::map<std::string, void (*)()> ways;

WAY(chevrons)
{
    launch();
    launch();
    untouched<<<blocks, threads>>>(out, n);
}

WAY(stream)
{
    launch(new_stream());
}

WAY(extended)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = blocks;
    config.blockDim = threads;
    must(cudaLaunchKernelEx(&config, bump, out, (const float *)in, n));
}

WAY(cooperative)
{
    must(cudaLaunchCooperativeKernel((void *)bump, blocks, threads, arguments, 0, 0));
}

WAY(much_shared_memory)
{
    must(cudaFuncSetAttribute(bump, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
    bump<<<blocks, threads, 64 << 10>>>(out, in, n);
}

WAY(captured)
{
    cudaStream_t stream = new_stream();
    replay(instantiate(capture(stream, [&] { launch(stream), launch(stream); })), 3);
}

WAY(captured_per_thread)
{
    replay(instantiate(capture(cudaStreamPerThread, [] { launch(); })), 2);
}

WAY(captured_and_never_run)
{
    cudaStream_t stream = new_stream();
    instantiate(capture(stream, [&] { launch(stream); }));
}

WAY(beside_a_capture)
{
    cudaStream_t capturing = new_stream(), other;
    must(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    cudaGraph_t graph = capture(capturing, [&] { launch(capturing), launch(other); });
    must(cudaDeviceSynchronize());
    replay(instantiate(graph));
}

WAY(graph_allocation)
{
    cudaStream_t stream = new_stream();
    replay(instantiate(capture(stream, [&] {
        float *copy;
        must(cudaMallocAsync(&copy, n * sizeof(float), stream));
        must(cudaMemcpyAsync(copy, in, n * sizeof(float), cudaMemcpyDefault, stream));
        bump<<<blocks, threads, 0, stream>>>(out, copy, n);
        must(cudaFreeAsync(copy, stream));
    })));
}

WAY(graph_nodes)
{
    cudaGraphNode_t node;
    cudaGraph_t graph = explicit_graph(&node);
    cudaGraphExec_t exec = instantiate(graph);
    replay(exec);

    cudaKernelNodeParams params;
    must(cudaGraphKernelNodeGetParams(node, &params));
    printf("the node has %s kernel\n", params.func == (void *)bump ? "its own" : "another");

    in = allocate(2);
    params = node_launch();
    must(cudaGraphExecKernelNodeSetParams(exec, node, &params));
    replay(exec);
    must(cudaGraphNodeSetEnabled(exec, node, 0));
    replay(exec);
}

WAY(graph_update)
{
    cudaGraphNode_t node;
    cudaGraphExec_t exec = instantiate(explicit_graph(&node));
    in = allocate(3);
    cudaGraphExecUpdateResultInfo outcome;
    must(cudaGraphExecUpdate(exec, explicit_graph(&node), &outcome));
    replay(exec);
}

WAY(graph_update_overlapping)
{
    cudaGraphNode_t node;
    cudaGraphExec_t exec = instantiate(explicit_graph(&node));
    in = out;
    cudaKernelNodeParams params = node_launch();
    must(cudaGraphExecKernelNodeSetParams(exec, node, &params));
    replay(exec);
}

WAY(child_graph)
{
    cudaGraph_t parent;
    cudaGraphNode_t node;
    must(cudaGraphCreate(&parent, 0));
    cudaGraph_t child = explicit_graph(&node);
    must(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, child));
    replay(instantiate(parent), 2);
}

WAY(host_threads)
{
    std::vector<std::thread> workers;
    for (int i = 0; i < 8; i++) {
        workers.emplace_back([] {
            float *own = allocate(0);
            cudaStream_t stream = new_stream();
            for (int step = 0; step < 50; step++) {
                bump<<<blocks, threads, 0, stream>>>(own, in, n);
            }
            report(own);
        });
    }
    for (std::thread &worker : workers) {
        worker.join();
    }
}

WAY(every_device)
{
    int count;
    must(cudaGetDeviceCount(&count));
    printf("devices %d\n", count);
    for (int device = 0; device < count; device++) {
        must(cudaSetDevice(device));
        set_up();
        launch();
        report(out);
    }
}

WAY(reset)
{
    launch();
    report(out);
    must(cudaDeviceReset());
    set_up();
    launch();
    launch();
}

WAY(fork_afterwards)
{
    launch();
    in_child([] {});
    launch();
}

WAY(other_memory)
{
    size_t bytes = n * sizeof(float);
    must(cudaMallocManaged(&in, bytes));
    filled(in, 1), launch();
    must(cudaMallocHost(&in, bytes));
    filled(in, 1), launch();
    must(cudaMallocAsync(&in, bytes, 0));
    filled(in, 1), launch();
    must(cudaGetSymbolAddress((void **)&in, variable));
    filled(in, 1), launch();
}

WAY(halves_of_one_allocation)
{
    filled(out, 1);
    bump<<<blocks, threads>>>(out, out + n / 2, n / 2);
}

WAY(nothing_to_do)
{
    bump<<<1, threads>>>(nullptr, nullptr, 0);
    bump<<<0, threads>>>(out, in, n);
    printf("%s\n", cudaGetLastError() == cudaSuccess ? "accepted" : "rejected");
}

WAY(block_too_large)
{
    void *too_many[] = {&out, &in, &n};
    cudaLaunchKernel((void *)bump, 1, dim3(2048), too_many, 0, 0);
    printf("%s\n", cudaGetLastError() == cudaSuccess ? "accepted" : "rejected");
}

WAY(past_the_end)
{
    launch();
    bump<<<1, threads>>>(out + 1, in, n);
}

WAY(overlapping)
{
    bump<<<1, 1>>>(out, out + 1, n - 1);
}

WAY(freed)
{
    must(cudaFree(in));
    launch();
}

WAY(two_dimensional)
{
    bump<<<dim3(4, 2), threads>>>(out, in, n);
}

WAY(templates)
{
    hydro::flux<float, 1><<<blocks, threads>>>(out, n);
    hydro::flux<float, 2><<<blocks, threads>>>(out, n);
}

WAY(by_value)
{
    hidden<<<blocks, threads>>>(out, Grid{2, 0.25, n});
}

WAY(extern_c)
{
    plain<<<blocks, threads>>>(out, in, n);
}

WAY(exit_seven)
{
    launch();
    exit(7);
}

// Long enough for the host to be gone before what follows it starts.
__global__ void dawdle(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

static cudaStream_t lone_stream()
{
    cudaStream_t stream;
    must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void launch_late(cudaStream_t stream)
{
    dawdle<<<1, 1, 0, stream>>>(getenv("CYCLES") ? atoll(getenv("CYCLES")) : 0);
    launch(stream);
}

WAY(exit_stream_destroyed)
{
    cudaStream_t stream = lone_stream();
    launch_late(stream);
    cudaStreamDestroy(stream);
    exit(7);
}

WAY(exit_graph)
{
    cudaStream_t stream = lone_stream();
    cudaGraphLaunch(instantiate(capture(stream, [=] { launch_late(stream); })), stream);
    exit(7);
}

WAY(exit_thread)
{
    std::thread([] { launch_late(cudaStreamPerThread); }).join();
    exit(7);
}

WAY(exit_reset)
{
    launch_late(lone_stream());
    cudaDeviceReset();
    exit(7);
}

WAY(exit_handler)
{
    atexit([] { launch_late(0); });
    exit(7);
}

WAY(exit_beside_kernel)
{
    cudaStream_t stream = lone_stream();
    launch(stream);
    must(cudaStreamSynchronize(stream));
    dawdle<<<1, 1, 0, lone_stream()>>>(1LL << 36);
    exit(7);
}

WAY(exit_before_kernel)
{
    launch();
    dawdle<<<1, 1>>>(1LL << 36);
    exit(7);
}

// The second allocation has the first one's address, if the pool reuses that.
WAY(pooled_shrunk)
{
    for (int length : {n, n / 2}) {
        float *pooled;
        must(cudaMallocAsync(&pooled, length * sizeof(float), 0));
        bump<<<blocks, threads>>>(pooled, in, n);
        bump<<<blocks, threads>>>(pooled, in, n);
        must(cudaFreeAsync(pooled, 0));
    }
}

WAY(pooled_freed)
{
    float *pooled;
    must(cudaMallocAsync(&pooled, n * sizeof(float), 0));
    bump<<<blocks, threads>>>(pooled, in, n);
    must(cudaDeviceSynchronize());
    must(cudaFree(pooled));
    bump<<<blocks, threads>>>(pooled, in, n);
}

WAY(killed)
{
    launch();
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    std::string way = argc > 1 ? argv[1] : "";
    if (way == "fork_first") {
        in_child([] { set_up(), launch(), report(out); });
        way = "chevrons";
    }
    if (!ways.count(way)) {
        printf("no CUDA today\n");
        return 0;
    }
    set_up();
    ways[way]();
    report(out);
    return 0;
}
