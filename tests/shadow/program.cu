// Launches what its argument names, then prints a hash of all that its kernels can write.
#include "../cpu/expect.h"
#include "kernels.cuh"

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

static int n = 1000;
static std::vector<std::pair<void *, size_t>> buffers;

#define OVER(count, ...) <<<((count) + 63) / 64, 64, ##__VA_ARGS__>>>

template <typename T> static T *upload(const std::vector<T> &host)
{
    T *buffer;
    MUST(cudaMalloc(&buffer, host.size() * sizeof(T)));
    MUST(cudaMemcpy(buffer, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return buffer;
}

// Element i is 1 + i * slope.
template <typename T> static T *ramp(double slope = 0, int count = n)
{
    std::vector<T> host(count);
    for (int i = 0; i < count; i++) {
        host[i] = T(1 + i * slope);
    }
    buffers.push_back({upload(host), count * sizeof(T)});
    return static_cast<T *>(buffers.back().first);
}

static void accumulate_steps(cudaStream_t stream, double *out, const double *in)
{
    for (int step = 1; step <= 10; step++) {
        accumulate OVER(n, 0, stream)(out, in, step, n);
    }
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void in_graph()
{
    double *out = ramp<double>(), *in = ramp<double>(1);
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    accumulate OVER(n)(out, in, 0, n);
    MUST(cudaDeviceSynchronize());
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    accumulate_steps(stream, out, in);
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&exec, graph, 0));
    MUST(cudaGraphLaunch(exec, stream));
}

// Draining the GPU for the second launch would break the capture.
static void beside_capture()
{
    double *out = ramp<double>(), *in = ramp<double>(1);
    cudaStream_t captured = new_stream(), other = new_stream();
    cudaGraph_t graph;
    MUST(cudaDeviceSynchronize());
    accumulate OVER(n, 0, other)(out, in, 1, n);
    MUST(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    dawdle<<<1, 1, 0, captured>>>(out, 1);
    accumulate OVER(n, 0, other)(out, in, 2, n);
    MUST(cudaStreamEndCapture(captured, &graph));
}

// Another stream is still writing the last element of the same allocation.
static void beside_stream()
{
    double *out = ramp<double>(0, n + 1), *in = ramp<double>(1);
    MUST(cudaDeviceSynchronize());
    dawdle<<<1, 1, 0, new_stream()>>>(out + n, 100000);
    accumulate_steps(new_stream(), out, in);
}

// Takes nearly all of the GPU's memory, which must not have gone to a shadow's copies.
static void fill_gpu()
{
    n = 1 << 25;
    double *out = ramp<double>(), *in = ramp<double>(1);
    size_t free, size;
    void *rest;
    MUST(cudaMemGetInfo(&free, &size));
    accumulate OVER(n)(out, in, 1, n);
    MUST(cudaMalloc(&rest, free - n * sizeof(double)));
    accumulate OVER(n)(out, in, 2, n);
}

static void through_variable()
{
    double *buffer = ramp<double>();
    MUST(cudaMemcpyToSymbol(hidden, &buffer, sizeof buffer));
    touch OVER(n)(n);
}

static void count_twice()
{
    buffers.push_back({nullptr, sizeof(int)});
    MUST(cudaGetSymbolAddress(&buffers.back().first, tally));
    count<<<2, 32>>>();
    count<<<2, 32>>>();
}

static void place_atoms()
{
    Atom *atoms = reinterpret_cast<Atom *>(ramp<double>(0, 2 * n));
    place OVER(n)(atoms, n);
}

static void split_one_allocation()
{
    double *both = ramp<double>(0, 2 * n);
    split OVER(n)(both, both + n, ramp<double>(1), n);
}

static void take_tickets()
{
    n = 1 << 14;
    queue OVER(n)(ramp<int>(0, n + 1), ramp<int>(0, 1), n);
}

static void add_up()
{
    n = 1 << 14;
    total OVER(n)(ramp<double>(0, 1), ramp<double>(0.123456789), n);
}

static const std::map<std::string, std::function<void()>> cases = {
    {"accumulate", [] { accumulate_steps(0, ramp<double>(), ramp<double>(1)); }},
    {"idle", [] { accumulate OVER(n)(ramp<double>(), ramp<double>(), -1, n); }},
    {"split", [] { split OVER(n)(ramp<double>(), ramp<double>(), ramp<double>(1), n); }},
    {"settle",
     [] {
         settle OVER(n)({n, ramp<float>(), ramp<int>()});
     }},
    {"spread",
     [] {
         spread OVER(n)(upload<double *>({ramp<double>(), ramp<double>()}), n);
     }},
    {"divide", [] { divide OVER(n)(ramp<float>(), ramp<float>(0.37), ramp<float>(0.11), n); }},
    {"shrink", [] { shrink OVER(n)(ramp<float>(), ramp<float>(0.01), n); }},
    {"blend", [] { blend OVER(n)(ramp<double>(), ramp<double>(0.001), n); }},
    {"halves", split_one_allocation},
    {"place", place_atoms},
    {"label", [] { label OVER(n)(upload(std::vector<double>(2 * n)), n); }},
    {"count", count_twice},
    {"touch", through_variable},
    {"total", add_up},
    {"queue", take_tickets},
    {"graph", in_graph},
    {"capture", beside_capture},
    {"stream", beside_stream},
    {"full", fill_gpu},
};

int main(int argc, char **argv)
{
    EXPECT(argc, 2);
    cases.at(argv[1])();
    MUST(cudaGetLastError());
    MUST(cudaDeviceSynchronize());
    uint64_t hash = 0;
    for (const auto &[buffer, bytes] : buffers) {
        std::vector<uint32_t> words(bytes / 4);
        MUST(cudaMemcpy(words.data(), buffer, bytes, cudaMemcpyDeviceToHost));
        for (uint32_t word : words) {
            hash = (hash ^ word) * 0x100000001b3 + 1;
        }
    }
    printf("hash %016llx\n", (unsigned long long)hash);
}
