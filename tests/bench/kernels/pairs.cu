// pairs [--tiny] [--rounds N] [--registers K.ptx] [PAIR...], under ferry run. See run.sh.
#include "kernels.cuh"
#include "measure.cuh"

#include <cstring>

__device__ inline unsigned scramble(unsigned x)
{
    for (int i = 0; i < 3; i++) {
        x = (x ^ x >> 15) * 2654435761u + 1;
    }
    return x >> 8;
}

// Numbers from 0.5 to 1.5.
template <typename T> struct Random {
    unsigned seed;
    __device__ T operator()(int i) const
    {
        return T(0.5) + T(scramble(i + (seed << 28))) / T(16777259);
    }
};

struct RandomBody {
    __device__ float4 operator()(int i) const
    {
        const Random<float> random{1};
        return {random(4 * i), random(4 * i + 1), random(4 * i + 2), random(4 * i + 3)};
    }
};

// Atoms near the points of a cubic lattice.
struct Lattice {
    int side;
    __device__ float4 operator()(int i) const
    {
        const float4 noise = RandomBody{}(i);
        return {i % side + 0.2f * noise.x, i / side % side + 0.2f * noise.y,
                i / side / side + 0.2f * noise.z, 0};
    }
};

// The other atoms of a 5 x 5 x 3 box round each.
struct Neighbours {
    static constexpr int MOST = 74;
    int side, n;
    __device__ int operator()(int at) const
    {
        const int k = at / n + (at / n >= MOST / 2);
        return (at % n + n + k % 5 - 2 + side * (k / 5 % 5 - 2 + side * (k / 25 - 1))) % n;
    }
};

struct NeighbourCount {
    __device__ int operator()(int i) const
    {
        return Neighbours::MOST - scramble(i) % 8;
    }
};

// Rows of 9 to 23 entries, within a band.
struct RowStart {
    __device__ int operator()(int row) const
    {
        return 16 * row + scramble(row) % 8;
    }
};

struct Column {
    int rows;
    __device__ int operator()(int k) const
    {
        return (k / 16 + k % 16 * 64 + scramble(k) % 4) % rows;
    }
};

#define SAFE(name, ...) bench.run("", name##_nvcc, name, __VA_ARGS__)
#define BOTH(name, ...)                                                                            \
    SAFE(name, __VA_ARGS__);                                                                       \
    bench.run("_raw", name##_nvcc, name##_raw, __VA_ARGS__)

template <typename T> static const T *random(Bench &bench, int n, unsigned seed = 0)
{
    return bench.input<T>(n, Random<T>{seed});
}

static void run_streams(Bench &bench)
{
    if (const int n = bench.size(1 << 26, 700); bench.begin("triad")) {
        SAFE(triad, blocks(n, THREADS), THREADS, bench.output<double>(n), random<double>(bench, n),
             random<double>(bench, n, 1), 0.4, n);
    }
    if (const int n = bench.size(1 << 24, 700); bench.begin("euler_flux")) {
        SAFE(euler_flux, blocks(n, THREADS), THREADS, bench.output<double>(5 * (n - 1)),
             random<double>(bench, 5 * n), 1.4, n);
    }
    if (const int n = bench.size(1 << 25, 700); bench.begin("equation_of_state")) {
        SAFE(equation_of_state, blocks(n, THREADS), THREADS, bench.output<double>(n),
             bench.output<double>(n), random<double>(bench, n), random<double>(bench, n, 1), 1.4,
             n);
    }
    const int n = bench.size(1 << 27, 3000), grid = bench.size(4096, 3);
    if (bench.begin("reduction")) {
        SAFE(reduction, grid, THREADS, bench.output<double>(grid), random<double>(bench, n), n,
             grid);
    }
    if (bench.begin("histogram")) {
        SAFE(histogram, grid, THREADS, bench.output<unsigned>(BINS), random<float>(bench, n), 0.51f,
             260.0f, n);
    }
}

static void run_grids(Bench &bench)
{
    const int nx = bench.size(448, 37), ny = bench.size(400, 9), nz = bench.size(360, 5);
    const int cells = nx * ny * nz;
    const dim3 brick(64, 2, 2), bricks(blocks(nx, 64), blocks(ny, 2), blocks(nz, 2));
    if (bench.begin("stencil")) {
        SAFE(stencil, bricks, brick, bench.output<double>(cells), random<double>(bench, cells), 0.1,
             nx, ny, nz);
    }
    if (bench.begin("periodic")) {
        SAFE(periodic, bricks, brick, bench.output<float>(cells), random<float>(bench, cells), 0.1f,
             nx, ny, nz);
    }
    if (const int n = bench.size(2000, 35); bench.begin("matmul")) {
        float *c = bench.output<float>(n * n);
        const float *a = random<float>(bench, n * n), *b = random<float>(bench, n * n, 1);
        BOTH(matmul, dim3(blocks(n, TILE), blocks(n, TILE)), dim3(TILE, TILE), c, a, b, n);
    }
    if (const int w = bench.size(6000, 41), h = bench.size(4000, 13); bench.begin("convolution")) {
        const int width = 7;
        float *out = bench.output<float>(w * h);
        const float *image = random<float>(bench, (w + width - 1) * (h + width - 1));
        const float *weights = random<float>(bench, width * width, 1);
        BOTH(convolution, dim3(blocks(w, 32), blocks(h, 8)), dim3(32, 8), out, image, weights, w, h,
             width);
    }
}

static void run_gathers(Bench &bench)
{
    if (const int n = bench.size(67000, 70); bench.begin("n_body")) {
        SAFE(n_body, blocks(n, THREADS), THREADS, bench.output<float4>(n),
             bench.input<float4>(n, RandomBody{}), 0.01f, n);
    }
    if (const int side = bench.size(140, 6), n = side * side * side; bench.begin("lennard_jones")) {
        float4 *force = bench.output<float4>(n);
        const float4 *atoms = bench.input<float4>(n, Lattice{side});
        const int *neighbours = bench.input<int>(n * Neighbours::MOST, Neighbours{side, n});
        const int *counts = bench.input<int>(n, NeighbourCount{});
        BOTH(lennard_jones, blocks(n, 128), 128, force, atoms, neighbours, counts, 6.25f, n,
             Neighbours::MOST);
    }
    if (const int rows = bench.size(1 << 22, 300); bench.begin("spmv")) {
        const int entries = 16 * rows + 8;
        double *y = bench.output<double>(rows);
        const int *starts = bench.input<int>(rows + 1, RowStart{});
        const int *columns = bench.input<int>(entries, Column{rows});
        const double *values = random<double>(bench, entries), *x = random<double>(bench, rows, 1);
        BOTH(spmv, blocks(rows, 128), 128, y, starts, columns, values, x, rows, entries);
    }
}

int main(int argc, char **argv)
{
    Options options;
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "--tiny")) {
            options.tiny = true;
            options.rounds = 1;
        } else if (!strcmp(argv[i], "--rounds") && i + 1 < argc) {
            options.rounds = std::max(1, atoi(argv[++i]));
        } else if (!strcmp(argv[i], "--registers") && i + 1 < argc) {
            CHECK(cudaLibraryLoadFromFile(&options.ports, argv[++i], nullptr, nullptr, 0, nullptr,
                                          nullptr, 0));
        } else {
            options.only.push_back(argv[i]);
        }
    }
    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    printf("%s, medians of %d interleaved launches\n", device.name, options.rounds);
    Bench bench(options);
    run_streams(bench);
    run_grids(bench);
    run_gathers(bench);
    return bench.finish();
}
