// Times the two sides of a pair, and compares their outputs.
#ifndef BENCH_MEASURE_CUH
#define BENCH_MEASURE_CUH

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <string>
#include <unistd.h>
#include <vector>

#define CHECK(call) check(call, #call)

inline void check(cudaError_t error, const char *call)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(error));
        exit(2);
    }
}

template <typename F> __global__ void generate(F value, decltype(value(0)) *out, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = value(i);
    }
}

__global__ void count_differences(const unsigned *a, const unsigned *b, int n, unsigned *count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && a[i] != b[i]) {
        atomicAdd(count, 1);
    }
}

inline unsigned blocks(int threads, int each)
{
    return (threads + each - 1) / each;
}

// Waits until no thread of the process is at work, such as the one that compiles for --specialize.
inline void wait_until_idle()
{
    for (clock_t before = -CLOCKS_PER_SEC; clock() - before > CLOCKS_PER_SEC / 100;) {
        before = clock();
        usleep(60000);
    }
}

struct Options {
    int rounds = 41;
    bool tiny = false;
    cudaLibrary_t ports = nullptr; // only to count their registers
    std::vector<std::string> only;
};

struct Timing {
    double median, spread; // ms; and the interquartile range, in percent of it

    explicit Timing(std::vector<float> times)
    {
        std::sort(times.begin(), times.end());
        const size_t n = times.size();
        median = times[n / 2];
        spread = 100 * (times[3 * n / 4] - times[n / 4]) / median;
    }
};

class Bench
{
  public:
    explicit Bench(const Options &options) : options(options)
    {
        printf("%-18s %8s %6s %8s %6s %6s %9s %10s %10s  %s\n", "kernel", "nvcc ms", "IQR %",
               "Rust ms", "IQR %", "ratio", "registers", "nvcc GB/s", "Rust GB/s", "output");
    }

    int size(int full, int tiny) const
    {
        return options.tiny ? tiny : full;
    }

    // Frees the last pair's buffers, and says whether this one is wanted.
    bool begin(const std::string &pair)
    {
        for (const Buffer &buffer : buffers) {
            CHECK(cudaFree(buffer.data));
        }
        buffers.clear();
        name = pair;
        return options.only.empty() || std::count(options.only.begin(), options.only.end(), pair);
    }

    template <typename T> T *output(int n)
    {
        return static_cast<T *>(allocate(n * sizeof(T), true));
    }

    template <typename T, typename F> const T *input(int n, F value)
    {
        T *data = static_cast<T *>(allocate(n * sizeof(T), false));
        generate<<<blocks(n, 256), 256>>>(value, data, n);
        return data;
    }

    // One line of the table. `track` is "" or "_raw".
    template <typename... P, typename... A>
    void run(const char *track, void (*nvcc)(P...), void (*port)(P...), dim3 grid, dim3 block,
             A... arguments)
    {
        const Launch sides[] = {[=] { nvcc<<<grid, block>>>(arguments...); },
                                [=] { port<<<grid, block>>>(arguments...); }};
        report(name + track, (const void *)nvcc, sides);
    }

    // Prints the summary, and returns the exit status.
    int finish() const
    {
        if (ratios.empty()) {
            fprintf(stderr, "no pair has that name\n");
            return 2;
        }
        double logs = 0;
        for (double ratio : ratios) {
            logs += log(ratio);
        }
        printf("%zu safe kernels, Rust time over nvcc time: geometric mean %.3f, worst %.3f\n",
               ratios.size(), exp(logs / ratios.size()),
               *std::max_element(ratios.begin(), ratios.end()));
        printf("%d identical, %d different\n", identical, different);
        return different != 0;
    }

  private:
    using Launch = std::function<void()>;

    struct Buffer {
        void *data;
        size_t bytes;
        bool is_output;
    };

    void *allocate(size_t bytes, bool is_output)
    {
        void *data;
        CHECK(cudaMalloc(&data, bytes));
        buffers.push_back({data, bytes, is_output});
        return data;
    }

    // The launches are queued back to back, as ABBA ABBA..., with an event between each two.
    std::pair<Timing, Timing> time(const Launch sides[2]) const
    {
        for (int i = 0; i < 10; i++) {
            sides[1]();
        }
        CHECK(cudaDeviceSynchronize());
        wait_until_idle();
        const int warm_up = size(16, 0), launches = 2 * options.rounds;
        const auto side = [](int launch) { return (launch + 1) / 2 % 2; };
        std::vector<cudaEvent_t> events(launches + 1);
        for (cudaEvent_t &event : events) {
            CHECK(cudaEventCreate(&event));
        }
        for (int i = 0; i < warm_up; i++) {
            sides[side(i)]();
        }
        CHECK(cudaEventRecord(events[0]));
        for (int i = 0; i < launches; i++) {
            sides[side(i)]();
            CHECK(cudaEventRecord(events[i + 1]));
        }
        CHECK(cudaDeviceSynchronize());
        std::vector<float> times[2];
        for (int i = 0; i < launches; i++) {
            times[side(i)].push_back(0);
            CHECK(cudaEventElapsedTime(&times[side(i)].back(), events[i], events[i + 1]));
        }
        return {Timing(times[0]), Timing(times[1])};
    }

    // The number of 32-bit words that differ, when both sides start from the same poison.
    unsigned compare(const Launch sides[2], const Buffer &output) const
    {
        const int words = output.bytes / 4;
        unsigned *first, count;
        CHECK(cudaMalloc(&first, output.bytes + sizeof count));
        CHECK(cudaMemset(first + words, 0, sizeof count));
        CHECK(cudaMemset(output.data, 0xff, output.bytes));
        sides[0]();
        CHECK(cudaMemcpy(first, output.data, output.bytes, cudaMemcpyDeviceToDevice));
        CHECK(cudaMemset(output.data, 0xff, output.bytes));
        sides[1]();
        count_differences<<<blocks(words, 256), 256>>>(first, (unsigned *)output.data, words,
                                                       first + words);
        CHECK(cudaMemcpy(&count, first + words, sizeof count, cudaMemcpyDeviceToHost));
        CHECK(cudaGetLastError());
        CHECK(cudaFree(first));
        return count;
    }

    static std::string registers(const void *kernel)
    {
        cudaFuncAttributes attributes;
        CHECK(cudaFuncGetAttributes(&attributes, kernel));
        return std::to_string(attributes.numRegs) + (attributes.localSizeBytes ? "+" : "");
    }

    std::string port_registers(const std::string &port) const
    {
        if (!options.ports) {
            return "-";
        }
        cudaKernel_t kernel;
        CHECK(cudaLibraryGetKernel(&kernel, options.ports, port.c_str()));
        return registers(kernel);
    }

    void report(const std::string &port, const void *original, const Launch sides[2])
    {
        const auto [nvcc, rust] = time(sides);
        double megabytes = 0;
        unsigned differences = 0;
        for (const Buffer &buffer : buffers) {
            megabytes += buffer.bytes / 1e6;
            differences += buffer.is_output ? compare(sides, buffer) : 0;
        }
        ++(differences ? different : identical);
        if (port == name) {
            ratios.push_back(rust.median / nvcc.median);
        }
        const std::string verdict =
            differences ? "DIFFERS in " + std::to_string(differences) + " words" : "identical";
        printf("%-18s %8.4f %6.2f %8.4f %6.2f %6.3f %4s %4s %10.0f %10.0f  %s\n", port.c_str(),
               nvcc.median, nvcc.spread, rust.median, rust.spread, rust.median / nvcc.median,
               registers(original).c_str(), port_registers(port).c_str(), megabytes / nvcc.median,
               megabytes / rust.median, verdict.c_str());
        fflush(stdout);
    }

    const Options &options;
    std::string name;
    std::vector<Buffer> buffers;
    std::vector<double> ratios;
    int identical = 0, different = 0;
};

#endif
